"""What was learned, as steps and arrows: the same for the terminal, ROS and files."""

from dataclasses import dataclass

import numpy as np

from active_tactile.tasks.learner import TaskLearner
from active_tactile.tasks.outline import Choice
from active_tactile.tasks.questions import UNKNOWN
from active_tactile.tasks.steps import END, Steps

# A habit that nobody showed is kept if it is this likely; less will do if an answer named it.
_LIKELY, _LIKELY_IF_NAMED = 0.25, 0.1
_HABITS_PER_STEP = 6
_HOW_OFTEN = {
    "once": "",
    "optional": "optional",
    "several": "several times",
    "unseen": "never shown",
}


@dataclass(frozen=True)
class Edge:
    """`before` is None for the start. `count` is how often a habit was demonstrated."""

    before: str | None
    after: str
    probability: float
    count: int = 0


def prerequisites(learner: TaskLearner) -> list[Edge]:
    """The likely direct ones."""
    table, column = learner.prerequisite_table(), Steps(learner.steps).column
    return [Edge(a, b, float(table[column(a), column(b)])) for a, b in learner.prerequisites()]


def order(learner: TaskLearner) -> list[Edge]:
    """The direct rules of order, those of optional steps too."""
    rules = (rule for rule in learner.rules() if rule.kind == "order")
    return [Edge(rule.steps[0], rule.steps[1], rule.probability) for rule in rules]


def title(index: int, choice: Choice) -> str:
    """Choices are lettered, and their branches numbered."""
    return f"{_letter(index)}: {'exactly' if choice.required else 'at most'} one"


def notes(learner: TaskLearner) -> dict[str, str]:
    """For each step its innermost branch, as in "choice A2", and how often it is done there."""
    branches = {
        step: (f"choice {_letter(index)}{number}", branch)
        for index, choice in enumerate(learner.choices())
        for number, branch in enumerate(choice.branches, 1)
        for step in branch
    }
    needs, column, found = learner.guide.rules.cautious.needs, Steps(learner.steps).column, {}
    for step, kind in learner.repeats().items():
        place, branch = branches.get(step, ("", ()))
        if kind == "optional" and branch and needs[list(map(column, branch)), column(step)].all():
            kind = "once"
        found[step] = ", ".join(filter(None, (place, _HOW_OFTEN[kind])))
    return found


def habits(learner: TaskLearner) -> list[Edge]:
    """The transitions that were shown or that answers made likely, each step's likeliest first."""
    steps, chances, counts = Steps(learner.steps), learner.table(), learner.counts
    named = np.zeros(counts.shape, bool)
    for question, answer in learner.answered:
        if question.is_habit and answer != UNKNOWN:
            named[steps.row(question.after), list(map(steps.column, question.options))] = True
    known = ((counts > 0) | named).any(1, keepdims=True)
    worth = (counts > 0) | (known & (chances >= np.where(named, _LIKELY_IF_NAMED, _LIKELY)))
    ranked = np.argsort(np.where(worth, -chances, 0), kind="stable")[:, :_HABITS_PER_STEP]
    names = (*learner.steps, END)
    return [
        Edge(steps.after(row), names[column], float(chances[row, column]), int(counts[row, column]))
        for row, columns in enumerate(ranked.tolist())
        for column in columns
        if worth[row, column]
    ]


def _letter(index: int) -> str:
    return chr(ord("A") + index % 26) * (index // 26 + 1)
