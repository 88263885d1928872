"""Questions: as indices for the chains, and as sentences for people."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from active_tactile.errors import InputError
from active_tactile.tasks.steps import Steps

ADVERBS = ("never", "sometimes", "always")
FREQUENCY_ANSWERS = ("yes", "no")
DISAMBIGUATION_ANSWERS = ("first", "second", "either", "neither")
UNKNOWN = "unknown"
RULES = ("order", "together", "needs", "always", "once", "one_of")
# What logs of version 2 asked. Its yes is an order and a need in one.
PREREQUISITE = "prerequisite"
_OF_ONE = ("always", "once")
_RULE_QUESTIONS = {
    "order": "When you do both, do you have to {0} before you {1}?",
    "together": "May you both {0} and {1} in the same run?",
    "needs": "Whenever you {0}, do you also have to {1}?",
    "always": "Do you have to {0} every time?",
    "once": "Do you {0} at most once in a run?",
    "one_of": "Do you have to do at least one of these every time: {either}?",
    PREREQUISITE: "Do you have to {0} before you {1}?",
}
# A kind of rule, its steps, and the answer.
Stated = tuple[str, Sequence[str], str]


class Query(NamedTuple):
    """A question about one row: one column and an adverb, or two columns in rising order."""

    row: int
    columns: tuple[int, ...]
    adverb: str | None = None


class RuleQuery(NamedTuple):
    """A rule about some columns. A learned `one_of` may hold only `when` another step is done."""

    kind: str
    columns: tuple[int, ...]
    when: int | None = None


@dataclass(frozen=True)
class Question:
    """About a rule of the `options`; or about habits: what follows `after`, which is None for the
    first step. `text` begins with the reason, if the question is put again."""

    kind: str
    options: tuple[str, ...]
    after: str | None = None
    adverb: str | None = None
    text: str = field(default="", compare=False)

    @property
    def is_habit(self) -> bool:
        """Whether it is of the kind `frequency` or `disambiguation`."""
        return self.kind in ("frequency", "disambiguation")

    @property
    def answers(self) -> tuple[str, ...]:
        """The answers that the question takes."""
        choosing = self.kind == "disambiguation"
        return (*(DISAMBIGUATION_ANSWERS if choosing else FREQUENCY_ANSWERS), UNKNOWN)

    @property
    def labels(self) -> tuple[str, ...]:
        """The answers as a person reads them."""
        if self.kind != "disambiguation":
            return ("Yes", "No", "I don't know")
        return (*(f"Only {name}" for name in self.options), "Either", "Neither", "I don't know")


def is_negative(adverb: str | None, answer: str) -> bool:
    """Whether the teacher had to deny something, or to dwell on what they never do."""
    return answer != UNKNOWN and (adverb == "never" or answer in ("no", "neither"))


def imposes(kind: str, answer: str) -> bool:
    """Whether a yes or no restricts the task. Only of `together` it is the no that does."""
    return (answer == "yes") != (kind == "together")


def kind_and_answer(words: str) -> tuple[str, str]:
    """Of a rule as people write it: `order` is a yes, and `not together` a no."""
    kind = "_".join(words.lower().split())
    return kind.removeprefix("not_"), "no" if kind.startswith("not_") else "yes"


def names_enough(kind: str, steps: Sequence[object]) -> bool:
    count = 1 if kind in _OF_ONE else max(len(steps), 2) if kind == "one_of" else 2
    return len(set(steps)) == len(steps) == count


def rule_question(kind: str, names: Iterable[str], steps: Steps) -> Question:
    """The question that a stated rule answers, or why there is none."""
    if kind not in RULES:
        raise InputError(f"unknown rule {str(kind)[:40]!r}; choose from: {', '.join(RULES)}")
    columns = tuple(map(steps.column, [names] if isinstance(names, str) else names))
    if len(steps) in columns or not names_enough(kind, columns):
        wanted = {"one_of": "two or more different steps"} | dict.fromkeys(_OF_ONE, "one step")
        raise InputError(f"the rule `{kind}` names {wanted.get(kind, 'two different steps')}")
    return word(RuleQuery(kind, columns), steps)


def word(query: Query | RuleQuery, steps: Steps, by_preference: bool = False) -> Question:
    """Put a query into words, such that each answer has one meaning.

    The paper offers two steps `by_preference`; otherwise the question is which ever happen.
    """
    options = tuple(steps.name(column) for column in query.columns)
    deeds = [steps.phrase(name) for name in options]
    if isinstance(query, RuleQuery):
        text = _RULE_QUESTIONS[query.kind].format(*deeds, either=", or ".join(deeds))
        return Question(query.kind, options, text=text)
    after = steps.after(query.row)
    deed = (", or to " if by_preference else ", or ").join(deeds)
    when = "At the very start" if after is None else f"Right after you {steps.phrase(after)}"
    text = {
        # "Do you never…?" leaves a yes unclear, and "do you sometimes…?" a no.
        "never": f"you never {deed}. Is that right?",
        "sometimes": f"does it vary whether you {deed}?",
        "always": f"do you always {deed}?",
        None: f"do you {'prefer to' if by_preference else 'ever'} {deed}?",
    }[query.adverb]
    kind = "frequency" if query.adverb else "disambiguation"
    return Question(kind, options, after, query.adverb, f"{when}, {text}")


def locate(question: Question, steps: Steps) -> Query | RuleQuery:
    """The query behind a question."""
    columns = tuple(steps.column(name) for name in question.options)
    if question.is_habit:
        return Query(steps.row(question.after), columns, question.adverb)
    symmetric = question.kind in ("together", "one_of")
    return RuleQuery(question.kind, tuple(sorted(columns)) if symmetric else columns)
