"""The sentences in which the learner tells its teacher what just happened."""

from collections.abc import Mapping

from active_tactile.tasks.events import Added, Answered, Event, Recalled, Shown
from active_tactile.tasks.questions import UNKNOWN, Question
from active_tactile.tasks.steps import END
from active_tactile.wording import counted


def on_step(step: str, chance: float, surprising: bool, demonstrations: int) -> str:
    """`chance` is what the learner gave the step before it saw it."""
    seen = f"Demonstration {demonstrations} is finished." if step == END else f"Saw {step}."
    return f"{seen} That surprised me: I gave it {percent(chance)}." if surprising else seen


def on_answer(
    question: Question, answer: str, before: Mapping[str, float], after: Mapping[str, float]
) -> str:
    """Name the options' changes, and the largest other one if it is larger than theirs."""
    if answer == UNKNOWN:
        return "That's fine. Nothing changed."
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


def on_undo(event: Event) -> str:
    match event:
        case Shown(step):
            return "Reopened the demonstration." if step == END else f"Took back {step}."
        case Answered():
            return "Took back your answer."
        case Added(step):
            return f"Removed the step {step}."
        case Recalled(demonstrations):
            return f"Took back {counted(len(demonstrations), 'past demonstration')}."


def percent(probability: float) -> str:
    return f"{probability:.0%}" if probability >= 0.005 else "under 1%"
