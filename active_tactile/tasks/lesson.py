"""A learner whose every change is on disk before it is acknowledged."""

from collections.abc import Callable, Sequence
from pathlib import Path

from active_tactile.errors import InputError
from active_tactile.tasks import remarks
from active_tactile.tasks.events import Added, Event, Removed, Renamed, Told
from active_tactile.tasks.history import Standing
from active_tactile.tasks.imports import reconcile
from active_tactile.tasks.learner import TaskLearner
from active_tactile.tasks.log import Entry, TaskLog
from active_tactile.tasks.questions import UNKNOWN, Question, rule_question
from active_tactile.tasks.steps import END, Steps, key_of, tidy
from active_tactile.tasks.task_file import Task
from active_tactile.wording import counted

REPEATED = "That was taken already."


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
        mends: Sequence[Renamed | Removed] = (),
        read_only: bool = False,
    ) -> None:
        """`mends` come first, since the log may not fit a changed task file without them."""
        self.task = task
        self._log = TaskLog(log or task.log, task.name, list(task.steps), read_only)
        self.path = self._log.path
        history: list[Event] = []
        for entry in self._log.entries:
            if entry.event is not None:
                history.append(entry.event)
            elif history:
                history.pop()
        try:
            needed = _needed(mends, task, history)
            needed += (
                [] if read_only else _newly_listed(task, self._log.first_steps, [*history, *needed])
            )
            self.learner = self._resumed([*history, *needed], preset, asking, seed)
            for mend in needed:
                self._log.append(Entry(mend))
        except BaseException:
            self.close()
            raise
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
            return REPEATED
        learner, step = self.learner, self._named(step)
        if step == END and not learner.demonstration:
            raise InputError("this demonstration has no steps yet; show one first")
        chance, known = learner.expected()[step], remarks.conflicts(learner) if step == END else []
        self._keep(lambda: learner.observe(step), request_id)
        said = remarks.on_step(step, chance, learner.surprising, learner.demonstrations)
        return " ".join([said, *remarks.conflicts(learner, known)]) if step == END else said

    def answer(self, answer: str) -> str:
        """Answer the open question."""
        learner = self.learner
        if (question := learner.question) is None:
            raise InputError("no question is open; show the next step")
        return self._said(question, answer, lambda: learner.answer(answer))

    def tell(self, kind: str, steps: Sequence[str], answer: str, request_id: str = "") -> str:
        """State a rule; "unknown" withdraws it."""
        if request_id in self._request_ids:
            return REPEATED
        learner = self.learner
        question = rule_question(kind, steps, Steps(learner.steps))
        return self._said(question, answer, lambda: learner.tell(kind, steps, answer), request_id)

    def revise(self, number: int, answer: str, request_id: str = "") -> str:
        """Change one of the learner's `statements`, counted from 1."""
        if request_id in self._request_ids:
            return REPEATED
        learner = self.learner
        question = learner.statement(number).question
        return self._said(question, answer, lambda: learner.revise(number, answer), request_id)

    def add(self, step: str, phrase: str = "", request_id: str = "") -> str:
        if request_id in self._request_ids:
            return REPEATED
        self._keep(lambda: self.learner.add_step(tidy(step), tidy(phrase)), request_id)
        return f"Added the step {tidy(step)}."

    def rename(self, step: str, name: str, request_id: str = "") -> str:
        if request_id in self._request_ids:
            return REPEATED
        step = self._named(step)
        self._keep(lambda: self.learner.rename_step(step, tidy(name)), request_id)
        return f"{step} is now called {tidy(name)}."

    def remove(self, step: str, request_id: str = "") -> str:
        if request_id in self._request_ids:
            return REPEATED
        step = self._named(step)
        self._keep(lambda: self.learner.remove_step(step), request_id)
        return f"Removed the step {step}."

    def discard(self, number: int = 0, request_id: str = "") -> str:
        """Forget a finished demonstration, counted from 1, or for 0 the one in progress."""
        if request_id in self._request_ids:
            return REPEATED
        if not (number or self.learner.demonstration):
            raise InputError("no demonstration is in progress; give the number of a finished one")
        self._keep(lambda: self.learner.discard(number or None), request_id)
        return f"Discarded {f'demonstration {number}' if number else 'this demonstration'}."

    def recall(self, rows: Sequence[Sequence[str]], source: str = "", mode: str = "auto") -> str:
        """Learn from the past demonstrations of a file. See `imports.MODES`."""
        earlier = self.learner.tables
        table = reconcile(rows, source, earlier, mode)
        fresh, gone = table.demonstrations, [earlier[index] for index in table.replaces]
        if fresh:
            self._keep(lambda: self.learner.recall(fresh, source, table.replaces))
        learned = f"Learned from {counted(len(fresh), 'past demonstration')}"
        if gone:
            names = " and ".join(dict.fromkeys(one.source or "an earlier table" for one in gone))
            learned += (
                f", in place of the {sum(len(one.demonstrations) for one in gone)} of {names}"
            )
        repeated = len(rows) - len(fresh)
        return f"{learned}; the log had the other {repeated}." if repeated else f"{learned}."

    def undo(self, request_id: str = "") -> str:
        """Take back the latest change."""
        if request_id in self._request_ids:
            return REPEATED
        learner = self.learner
        if not learner.history:
            raise InputError("there is nothing to undo")
        if isinstance(learner.history[-1], Renamed | Removed):  # The task file may rely on it.
            self._resumed(learner.history[:-1], learner.preset, learner.asking, 0)
        self._append(None, request_id)
        return remarks.on_undo(learner.undo())

    def close(self) -> None:
        self._log.close()

    def _resumed(self, history: list[Event], preset: str, asking: str, seed: int) -> TaskLearner:
        try:
            return TaskLearner(self.task.steps, preset, asking, seed, history, self.task.rules)
        except InputError as error:
            raise InputError(
                f"{self.path} does not fit the task ({error}); run `active-tactile teach` on it "
                "with `--rename OLD NEW` or `--remove STEP`, or restore the task"
            ) from None

    def _named(self, step: str) -> str:
        steps = Steps(self.learner.steps)
        return steps.name(steps.column(step))

    def _said(
        self, question: Question, answer: str, change: Callable[[], object], request_id: str = ""
    ) -> str:
        learner, answer = self.learner, answer.strip().lower()
        habits, known = learner.probabilities(question.after), remarks.conflicts(learner)
        self._keep(change, request_id)
        if answer == UNKNOWN:
            stated = isinstance(learner.history[-1], Told)
            return "No answer stands to that now." if stated else "That's fine. Nothing changed."
        if question.is_habit:
            return remarks.on_habit(question, habits, learner.probabilities(question.after))
        remark = remarks.on_rule(learner, question, answer)
        return " ".join([remark, *remarks.conflicts(learner, known)])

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


def _newly_listed(task: Task, first: Sequence[str], history: list[Event]) -> list[Event]:
    """The steps that the task file has gained, which earlier demonstrations did not leave out."""
    known = {*first, *(one.step for one in history if isinstance(one, Added))}
    known.update(one.name for one in history if isinstance(one, Renamed))
    keys = set(map(key_of, known))
    return [Added(*step) for step in task.steps.items() if key_of(step[0]) not in keys]


def _needed(mends: Sequence[Renamed | Removed], task: Task, history: list[Event]) -> list[Event]:
    """Without those that were made before, so that a command can be run again."""
    needed: list[Event] = []
    for mend in mends:
        standing = Standing(task.steps, [*history, *needed])
        shown = {key_of(step) for one in (*standing.past, standing.begun) for step in one.mentions}
        if mend.step not in standing.steps and key_of(mend.step) not in shown:
            if mend in history:
                continue
            standing.steps.column(mend.step)
        if isinstance(mend, Renamed) and mend.step in standing.steps:
            standing.steps.without(mend.step).add(mend.name)
        needed.append(mend)
    return needed
