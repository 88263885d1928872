"""Questions: as indices for the chains, and as sentences for people."""

from dataclasses import dataclass
from typing import NamedTuple

from active_tactile.tasks.steps import Steps

ADVERBS = ("never", "sometimes", "always")
FREQUENCY_ANSWERS = ("yes", "no")
DISAMBIGUATION_ANSWERS = ("first", "second", "either", "neither")
UNKNOWN = "unknown"


class Query(NamedTuple):
    """A question about one row: one column and an adverb, or two columns in rising order."""

    row: int
    columns: tuple[int, ...]
    adverb: str | None = None


@dataclass(frozen=True)
class Question:
    """A question about what follows `after`, or about the first step if that is None."""

    after: str | None
    options: tuple[str, ...]
    adverb: str | None
    text: str = ""

    @property
    def kind(self) -> str:
        """`frequency` or `disambiguation`."""
        return "frequency" if self.adverb else "disambiguation"

    @property
    def answers(self) -> tuple[str, ...]:
        """The answers that the question takes."""
        return (*(FREQUENCY_ANSWERS if self.adverb else DISAMBIGUATION_ANSWERS), UNKNOWN)

    @property
    def labels(self) -> tuple[str, ...]:
        """The answers as a person reads them."""
        if self.adverb:
            return ("Yes", "No", "I don't know")
        return (*(f"Only {name}" for name in self.options), "Either", "Neither", "I don't know")


def is_negative(adverb: str | None, answer: str) -> bool:
    """Whether the teacher had to deny something, or to dwell on what they never do."""
    return answer != UNKNOWN and (adverb == "never" or answer in ("no", "neither"))


def word(query: Query, steps: Steps) -> Question:
    """Put a query into words."""
    after = steps.after(query.row)
    options = tuple(steps.name(column) for column in query.columns)
    deed = ", or ".join(steps.phrase(name) for name in options)
    when = "At the very start" if after is None else f"Right after you {steps.phrase(after)}"
    if query.adverb == "never":
        # "Do you never…?" leaves people unsure what a yes means.
        text = f"{when}, you never {deed}. Is that right?"
    else:
        text = f"{when}, do you {query.adverb or 'ever'} {deed}?"
    return Question(after, options, query.adverb, text)


def locate(question: Question, steps: Steps) -> Query:
    """The query behind a question."""
    columns = tuple(steps.column(name) for name in question.options)
    return Query(steps.row(question.after), columns, question.adverb)
