"""The sentences in which the learner tells its teacher what just happened."""

from collections.abc import Mapping, Sequence

from active_tactile.tasks.events import (
    Added,
    Answered,
    Discarded,
    Event,
    Recalled,
    Removed,
    Renamed,
    Shown,
    Told,
)
from active_tactile.tasks.forecast import FEWEST_DEMONSTRATIONS
from active_tactile.tasks.learner import TaskLearner
from active_tactile.tasks.questions import PREREQUISITE, Question, RuleQuery, imposes, locate
from active_tactile.tasks.rules import Rule, joined, sentence
from active_tactile.tasks.steps import END, Steps
from active_tactile.tasks.words import breaks
from active_tactile.wording import counted


def on_step(step: str, chance: float, surprising: bool, demonstrations: int) -> str:
    """`chance` is what the learner gave the step before it saw it."""
    seen = f"Demonstration {demonstrations} is finished." if step == END else f"Saw {step}."
    return f"{seen} That surprised me: I gave it {percent(chance)}." if surprising else seen


def on_habit(question: Question, before: Mapping[str, float], after: Mapping[str, float]) -> str:
    """Name the options' changes, and the largest other one if it is larger than theirs."""
    largest = max(after, key=lambda step: abs(after[step] - before[step]))
    changes = [
        f"{step} {percent(before[step])} → {percent(after[step])}"
        for step in dict.fromkeys((*question.options, largest))
        if percent(before[step]) != percent(after[step])
    ]
    place = "At the start" if question.after is None else f"After {question.after}"
    if not changes:
        changes = [f"{step} stays at {percent(after[step])}" for step in question.options]
    return f"{place}: {', '.join(changes)}."


def on_rule(learner: TaskLearner, question: Question, answer: str) -> str:
    steps, holds = Steps(learner.steps), imposes(question.kind, answer)
    rule = locate(question, steps)
    assert isinstance(rule, RuleQuery)
    noted = f"Noted: {sentence(rule, steps, holds)}."
    orders = [list(map(steps.column, one)) for one in learner.finished] if holds else []
    broken = sum(breaks(order, rule) for order in orders if rule.kind != PREREQUISITE)
    return f"{noted} {counted(broken, 'earlier demonstration')} did otherwise." if broken else noted


def conflicts(learner: TaskLearner, known: Sequence[str] = ()) -> list[str]:
    """What contradicts the teacher's answers, apart from what is `known`."""
    return [one.conflict for one in learner.statements if one.conflict not in ("", *known)]


def on_followed(
    step: str, skipped: Sequence[str], broken: Sequence[Rule], verb: str = "Saw"
) -> str:
    if step == END:
        said = f"The run ended without {joined(skipped)}." if skipped else "The task is done."
    else:
        said = f"{verb} {step}. It skipped {joined(skipped)}." if skipped else f"{verb} {step}."
    rules = joined([f"“{rule}”" for rule in broken], most=3) if broken else ""
    return f"{said} That breaks the rule{'s' * (len(broken) > 1)} {rules}." if broken else said


def advice(learner: TaskLearner) -> str:
    """What teaching still lacks."""
    unseen = [step for step, kind in learner.repeats().items() if kind == "unseen"]
    if not learner.demonstrations:
        return "Show me the whole task, and then end it."
    if said := [one for one in learner.statements if one.conflict and not one.in_file]:
        return f"{said[0].conflict} Please answer again: {said[0].question.text}"
    if unseen:
        them = "them" if unseen[1:] else "it"
        return f"I have not seen {joined(unseen)} yet: show or remove {them}."
    if (lacking := FEWEST_DEMONSTRATIONS - learner.demonstrations) > 0:
        return f"I need at least {counted(lacking, 'more demonstration')}."
    if doubts := learner.doubts():
        return f"Show another way to do it, or tell me: {doubts[0].text}"
    return "That is enough." if learner.can_stop else "More would help me to learn your habits."


def on_undo(event: Event) -> str:
    match event:
        case Shown(step):
            return "Reopened the demonstration." if step == END else f"Took back {step}."
        case Answered() | Told():
            return "Took back your answer."
        case Added(step):
            return f"Removed the step {step}."
        case Recalled(demonstrations, replaces=replaces):
            taken = f"Took back {counted(len(demonstrations), 'past demonstration')}"
            return f"{taken}; the earlier table counts again." if replaces else f"{taken}."
        case Discarded():
            return "Brought the demonstration back."
        case Renamed(step, name):
            return f"{name} is called {step} again."
        case Removed(step):
            return f"Brought back the step {step}."


def percent(probability: float) -> str:
    if probability >= 0.995:
        return "over 99%"
    return f"{probability:.0%}" if probability >= 0.005 else "under 1%"
