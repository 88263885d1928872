"""A learner whose every change is on disk before it is acknowledged."""

from collections.abc import Callable, Sequence
from pathlib import Path

from active_tactile.errors import InputError
from active_tactile.tasks import remarks
from active_tactile.tasks.events import Event, Recalled
from active_tactile.tasks.learner import TaskLearner
from active_tactile.tasks.log import Entry, TaskLog
from active_tactile.tasks.steps import END, Steps, tidy
from active_tactile.tasks.task_file import Task
from active_tactile.wording import counted

_REPEATED = "That was taken already."


class Lesson:
    """What the terminal and the node share. Each change returns a sentence for the teacher.

    A change that names the `request_id` of an earlier one is ignored, so senders may retry.
    """

    def __init__(
        self,
        task: Task,
        log: Path | None = None,
        preset: str = "default",
        asking: str = "threshold",
        seed: int = 0,
    ) -> None:
        self.task = task
        self._log = TaskLog(log or task.log, task.name)
        self.path = self._log.path
        history: list[Event] = []
        for entry in self._log.entries:
            if entry.event is not None:
                history.append(entry.event)
            elif history:
                history.pop()
        try:
            self.learner = TaskLearner(task.steps, preset, asking, seed, history)
        except InputError as error:
            self.close()
            raise InputError(
                f"{self.path} does not fit the task ({error}); restore the task or use another log"
            ) from None
        self._request_ids = {entry.request_id for entry in self._log.entries} - {""}
        # The teacher has moved on since the last run's question.
        self.learner.dismiss()

    @property
    def revision(self) -> int:
        """How many changes the log holds, undoing included."""
        return len(self._log.entries)

    def show(self, step: str, request_id: str = "") -> str:
        """Demonstrate a step, or "end"."""
        if request_id in self._request_ids:
            return _REPEATED
        learner, steps = self.learner, Steps(self.learner.steps)
        step = steps.name(steps.column(step))
        if step == END and not learner.demonstration:
            raise InputError("this demonstration has no steps yet; show one first")
        chance = learner.probabilities(next(reversed(learner.demonstration), None))[step]
        self._keep(lambda: learner.observe(step), request_id)
        return remarks.on_step(step, chance, learner.surprising, learner.demonstrations)

    def answer(self, answer: str) -> str:
        """Answer the open question."""
        if (question := self.learner.question) is None:
            raise InputError("no question is open; show the next step")
        before = self.learner.probabilities(question.after)
        self._keep(lambda: self.learner.answer(answer))
        after = self.learner.probabilities(question.after)
        return remarks.on_answer(question, answer.strip().lower(), before, after)

    def add(self, step: str, request_id: str = "") -> str:
        """Add a step, given as `name` or `name: what you do`."""
        if request_id in self._request_ids:
            return _REPEATED
        name, _, phrase = step.partition(": ")
        self._keep(lambda: self.learner.add_step(tidy(name), tidy(phrase)), request_id)
        return f"Added the step {tidy(name)}."

    def recall(self, demonstrations: Sequence[Sequence[str]]) -> str:
        """Learn from past demonstrations. A file that was read before does not count twice."""
        fresh = [tuple(steps) for steps in demonstrations]
        known = [e.demonstrations for e in self.learner.history if isinstance(e, Recalled)]
        for earlier in known:
            # The file may have grown since, and then only its new rows are new.
            if tuple(fresh[: len(earlier)]) == earlier:
                fresh = fresh[len(earlier) :]
        if fresh:
            self._keep(lambda: self.learner.recall(fresh))
        repeated = len(demonstrations) - len(fresh)
        learned = f"Learned from {counted(len(fresh), 'past demonstration')}"
        return f"{learned}; the log had the other {repeated}." if repeated else f"{learned}."

    def undo(self, request_id: str = "") -> str:
        """Take back the latest change."""
        if request_id in self._request_ids:
            return _REPEATED
        if not self.learner.history:
            raise InputError("there is nothing to undo")
        self._append(None, request_id)
        return remarks.on_undo(self.learner.undo())

    def close(self) -> None:
        self._log.close()

    def _keep(self, change: Callable[[], object], request_id: str = "") -> None:
        change()
        try:
            self._append(self.learner.history[-1], request_id)
        except OSError:
            self.learner.undo()
            raise

    def _append(self, event: Event | None, request_id: str) -> None:
        self._log.append(Entry(event, request_id))
        if request_id:
            self._request_ids.add(request_id)
