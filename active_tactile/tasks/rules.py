"""Rules and answers by the steps' names, as sentences for people."""

from collections.abc import Sequence
from dataclasses import dataclass

from active_tactile.tasks.models.guide import Guide
from active_tactile.tasks.models.rulebook import clause_of
from active_tactile.tasks.questions import PREREQUISITE, Question, RuleQuery
from active_tactile.tasks.steps import Steps

# A rule that holds, and one that the teacher has denied.
_SENTENCES = {
    "order": ("{0} comes before {1}", "{0} need not come before {1}"),
    "together": ("{0} and {1} are never both done", "{0} and {1} may both be done"),
    "needs": ("whenever {0} is done, so is {1}", "{0} may be done without {1}"),
    "always": ("{0} is always done", "{0} may be left out"),
    "once": ("{0} is done only once", "{0} may be repeated"),
    "one_of": ("{either} must be done", "a run may do without {either}"),
    PREREQUISITE: ("{1} needs {0} before it", "{1} does not need {0} before it"),
}


@dataclass(frozen=True)
class Rule:
    """A rule in force. Its `kind` is that of the question about it, so one of `together` says that
    its steps are never both done. A `one_of` may hold only `when` another step is done, and
    a `once` until it is."""

    kind: str
    steps: tuple[str, ...]
    text: str
    when: str | None = None
    probability: float = 1.0
    told: bool = False

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Statement:
    """The teacher's latest word on a question, and the `conflict`, if something contradicts it."""

    question: Question
    answer: str
    in_file: bool = False
    conflict: str = ""


def sentence(rule: RuleQuery, steps: Steps, holds: bool = True) -> str:
    """It begins in lower case, or with a name, and has no full stop."""
    names = [steps.name(column) for column in rule.columns]
    text = _SENTENCES[rule.kind][not holds].format(*names, either=joined(names, "or"))
    return text if rule.when is None else f"with {steps.name(rule.when)}, {text}"


def named(rule: RuleQuery, steps: Steps, guide: Guide) -> Rule:
    rules, text = guide.rules, sentence(rule, steps)
    told = rules.words.get(rule, False)
    if rule.kind == "once":
        text, chance = _how_often(rule, steps, guide), 1.0
    elif rule.kind == "one_of":
        chances, wanted = rules.selection.chances, clause_of(rule, len(steps))
        choices = rules.cautious.clauses.choices
        chance = max(chances[one] for one in choices if {*one.others} == {*wanted.others})
    else:
        chance = 1.0 if told else rules.probability(rule)
    when = None if rule.when is None else steps.name(rule.when)
    return Rule(rule.kind, tuple(map(steps.name, rule.columns)), text, when, chance, told)


def _how_often(rule: RuleQuery, steps: Steps, guide: Guide) -> str:
    (step,), repeats = rule.columns, guide.repeats
    if rule.when is not None:
        return f"{steps.name(rule.when)} comes between one {steps.name(step)} and the next"
    if (times := int(repeats.least[step])) == 1:
        return sentence(rule, steps)
    return (
        f"{steps.name(step)} is done {'at least ' * int(repeats.most[step] > times)}{times} times"
    )


def joined(words: Sequence[str], by: str = "and", most: int = 5) -> str:
    *first, last = [*words[: most - 1], f"{len(words) - most + 1} more"] if words[most:] else words
    return f"{', '.join(first)} {by} {last}" if first else last
