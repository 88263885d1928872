"""Following a taught task, run after run, as the terminal and the node offer it."""

from collections import deque
from collections.abc import Sequence

from active_tactile.errors import InputError
from active_tactile.tasks import remarks
from active_tactile.tasks.learner import TaskLearner
from active_tactile.tasks.lesson import REPEATED
from active_tactile.tasks.steps import END, Steps

MAX_RUN_STEPS = 10_000
_RECENT_REQUESTS = 1000


class Follower:
    """Each change returns a sentence. One that repeats a recent `request_id` is ignored."""

    def __init__(self, learner: TaskLearner) -> None:
        if not (learner.demonstrations or learner.statements):
            raise InputError("there is nothing to follow yet; teach a whole demonstration first")
        self._learner, self._steps = learner, Steps(learner.steps)
        self._request_ids: deque[str] = deque(maxlen=_RECENT_REQUESTS)
        self.run = learner.follow()
        self.skipped: list[str] = []  # By the latest step.

    def start(self, request_id: str = "", wanted: Sequence[str] = ()) -> str:
        if self._is_repeat(request_id):
            return REPEATED
        self.run, self.skipped = self._learner.follow(wanted), []
        return self._taken(request_id, "A new run begins.")

    def show(self, step: str, request_id: str = "") -> str:
        """Note a step, or "end". After "end", a step begins a new run."""
        if self._is_repeat(request_id):
            return REPEATED
        step = self._steps.name(self._steps.column(step))
        if self.run.finished and step != END:
            self.start()
        if len(self.run.done) >= MAX_RUN_STEPS and step != END:
            raise InputError(f"a run can have at most {MAX_RUN_STEPS} steps; end it")
        self.skipped = self.run.observe(step)
        return self._taken(request_id, remarks.on_followed(step, self.skipped, self.run.broken))

    def begin(self, step: str, by: str = "", request_id: str = "") -> str:
        """Take a step on. After "end", that begins a new run."""
        if self._is_repeat(request_id):
            return REPEATED
        step, run = self._steps.name(self._steps.column(step)), self.run
        run = self._learner.follow() if run.finished else run
        run.start(step, by)
        self.run, self.skipped = run, []
        verb = f"{run.started[step] or 'Someone'} is doing"
        return self._taken(request_id, remarks.on_followed(step, [], run.broken, verb))

    def fail(self, step: str, request_id: str = "") -> str:
        if self._is_repeat(request_id):
            return REPEATED
        self.run.fail(step)
        step, self.skipped = self._steps.name(self._steps.column(step)), []
        return self._taken(request_id, f"{step} failed, and is free again.")

    def undo(self, request_id: str = "") -> str:
        if self._is_repeat(request_id):
            return REPEATED
        step, self.skipped = self.run.undo(), []
        return self._taken(request_id, f"Took back {step}.")

    def _is_repeat(self, request_id: str) -> bool:
        return bool(request_id) and request_id in self._request_ids

    def _taken(self, request_id: str, remark: str) -> str:
        self._request_ids.append(request_id)
        return remark
