"""The teacher's answers as they stand, and what contradicts them, in sentences."""

from collections.abc import Iterable

from active_tactile.errors import InputError
from active_tactile.tasks.asking import is_well_kept
from active_tactile.tasks.belief import TaskBelief
from active_tactile.tasks.events import Told
from active_tactile.tasks.history import Standing, gist, one_of
from active_tactile.tasks.models.rulebook import shut_out
from active_tactile.tasks.questions import (
    UNKNOWN,
    Query,
    RuleQuery,
    Stated,
    locate,
    rule_question,
    word,
)
from active_tactile.tasks.rules import Statement, joined, sentence
from active_tactile.tasks.steps import Steps


def checked(rules: Iterable[Stated], steps: Steps) -> list[Told]:
    """A task's own rules, or why they cannot all hold."""
    told: dict[tuple[object, ...], Told] = {}
    for kind, names, answer in rules:
        rule = Told(rule_question(kind, names, steps), one_of(("yes", "no"), answer, "answer"))
        if told.setdefault(gist(rule.question), rule).answer != answer:
            raise InputError(f"the rules say both yes and no to: {rule.question.text} Remove one")
    if told:
        belief = TaskBelief(Standing(steps.phrases, (), told.values()), "paper", "never")
        for aside in belief.rules.clashes:
            raise InputError(f"{_clash(aside, belief, steps)}; remove one")
    return list(told.values())


def check(told: Told, belief: TaskBelief, before: TaskBelief, steps: Steps) -> None:
    """Refuse a statement that has made the words clash, or that the task file overrides."""
    rule = locate(told.question, steps)
    source = belief.testimony.sources.get(rule) if isinstance(rule, RuleQuery) else None
    if isinstance(rule, RuleQuery) and source and source.time is None:
        said = sentence(rule, steps, belief.testimony.words[rule].holds)
        raise InputError(f"the task file says that {said}; change it there")
    for aside, rivals in belief.rules.clashes.items():
        known = {aside, *rivals} in [{one, *its} for one, its in before.rules.clashes.items()]
        if told.answer != UNKNOWN and not known:
            raise InputError(f"{_clash(aside, belief, steps)}; withdraw one first")


def standing(lesson: Standing, belief: TaskBelief, by_preference: bool) -> list[Statement]:
    """In the order of the first answers, so that a later one changes no number."""
    steps = lesson.steps
    found: dict[tuple[object, ...], Statement | None] = {}
    conflicts = {
        gist(source.question): text
        for rule, source in belief.testimony.sources.items()
        if (text := _conflict(rule, belief, steps))
    }
    for one in (*lesson.in_file, *lesson.exchanges):
        key, in_file = gist(one.question), one in lesson.in_file
        if (earlier := found.setdefault(key, None)) and earlier.in_file:
            continue
        if one.answer not in (None, UNKNOWN):
            question = word(locate(one.question, steps), steps, by_preference)
            found[key] = Statement(question, str(one.answer), in_file, conflicts.get(key, ""))
    return list(filter(None, found.values()))


def reason(query: Query | RuleQuery, belief: TaskBelief, steps: Steps) -> str:
    """Why a question is put again; empty if it is put for the first time."""
    if isinstance(query, Query) or (said := belief.testimony.words.get(query)) is None:
        return ""
    if conflict := _conflict(query, belief, steps):
        return conflict
    claim = f"You said that {sentence(query, steps, said.holds)}"
    if not said.holds and is_well_kept(query, belief.testimony):
        return f"{claim}, which none of {belief.testimony.kept(query)} demonstrations showed."
    return f"{claim}, and I want to be sure."


def _conflict(rule: RuleQuery, belief: TaskBelief, steps: Steps) -> str:
    if rule in belief.rules.clashes:
        text = _clash(rule, belief, steps)
        return f"{text[0].upper()}{text[1:]}."
    if not (belief.testimony.words[rule].holds and (numbers := belief.testimony.breaches(rule))):
        return ""
    which = f"demonstration{'s' * (len(numbers) > 1)} {joined(list(map(str, numbers)))}"
    return f"You said that {sentence(rule, steps)}, but {which} did otherwise."


def _clash(rule: RuleQuery, belief: TaskBelief, steps: Steps) -> str:
    words = {one: belief.testimony.words[one].holds for one in (rule, *belief.rules.clashes[rule])}
    said = joined([f"“{sentence(one, steps, holds)}”" for one, holds in words.items()], most=12)
    lost = [steps.name(step) for step in shut_out(words, len(steps))]
    why = f", since {joined(lost)} could then never be done" if lost else ""
    return f"these cannot all hold: {said}{why}"
