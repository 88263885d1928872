"""What can happen while teaching. A learner is a function of its task and a list of these."""

from dataclasses import dataclass

from active_tactile.tasks.questions import Question


@dataclass(frozen=True)
class Shown:
    """A step, or "end", and the question that it prompted."""

    step: str
    question: Question | None = None


@dataclass(frozen=True)
class Answered:
    """An answer to the question of the step before."""

    answer: str


@dataclass(frozen=True)
class Added:
    """A step that the task did not list."""

    step: str
    phrase: str = ""


@dataclass(frozen=True)
class Recalled:
    """Whole demonstrations from the past, about which nothing was asked."""

    demonstrations: tuple[tuple[str, ...], ...]


Event = Shown | Answered | Added | Recalled
