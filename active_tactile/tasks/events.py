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
    """An answer to the latest step's question."""

    answer: str


@dataclass(frozen=True)
class Told:
    """An answer that nobody asked for. It replaces the earlier ones, which "unknown" withdraws."""

    question: Question
    answer: str


@dataclass(frozen=True)
class Added:
    """A step that the task did not have during the earlier demonstrations."""

    step: str
    phrase: str = ""


@dataclass(frozen=True)
class Recalled:
    """Whole demonstrations from the past, about which nothing was asked.

    They come from the file `source`, and take the place of the tables at the indices `replaces` of
    the history.
    """

    demonstrations: tuple[tuple[str, ...], ...]
    source: str = ""
    replaces: tuple[int, ...] = ()


@dataclass(frozen=True)
class Discarded:
    """A finished demonstration, counted from 1, or for 0 the one in progress. Answers stay."""

    number: int


@dataclass(frozen=True)
class Renamed:
    """A step's new name, under which all that was taught of it counts."""

    step: str
    name: str


@dataclass(frozen=True)
class Removed:
    """A step that leaves the task, its demonstrations and their questions."""

    step: str


Event = Shown | Answered | Told | Added | Recalled | Discarded | Renamed | Removed
