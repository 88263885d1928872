"""Simulated people, who demonstrate a known chain and answer questions about it."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import rel_entr

from active_tactile.tasks.learner import TaskLearner
from active_tactile.tasks.models.chain import Array
from active_tactile.tasks.models.partial_order import Relation, closure
from active_tactile.tasks.questions import Question, is_negative


@dataclass
class Record:
    """What each demonstration took, and the error that was left after it.

    `negatives` counts the denials among the answers about habits.
    """

    steps: list[int] = field(default_factory=list)
    questions: list[int] = field(default_factory=list)
    negatives: list[int] = field(default_factory=list)
    errors: list[float] = field(default_factory=list)


class SimulatedTeacher:
    """Follows `table`, laid out as `TaskLearner.table`, over steps named "0", "1", ….

    Whatever happens at most `cutoff` of the time is "never"; 0 makes a literal teacher. A share
    `wrong` of the answers is replaced by another. Questions never change what is demonstrated.
    """

    def __init__(self, table: Array, seed: int, cutoff: float = 0, wrong: float = 0) -> None:
        self.table, self.cutoff, self.wrong = table, cutoff, wrong
        self.steps = [str(index) for index in range(len(table) - 1)]
        self._doing, self._slipping = np.random.default_rng(seed).spawn(2)
        onward = np.column_stack([np.zeros(len(table)), table[:, :-1]])
        visits = np.linalg.inv(np.eye(len(table)) - onward)[0]
        self._visits = visits / visits.sum()

    def demonstrate(self) -> list[str]:
        """One run through the chain."""
        steps, row = [], 0
        while (column := self._doing.choice(len(self.table), p=self.table[row])) < len(self.steps):
            steps.append(str(column))
            row = column + 1
        return steps

    def answer(self, question: Question) -> str:
        """The honest answer, or now and then another."""
        answer = self.honest_answer(question)
        if self._slipping.random() < self.wrong:
            return str(self._slipping.choice([a for a in question.answers[:-1] if a != answer]))
        return answer

    def honest_answer(self, question: Question) -> str:
        """What the chain and the cutoff imply."""
        if not question.is_habit:
            return "yes" if self._is_true(question.kind, *map(int, question.options)) else "no"
        chances = self.chances(question)
        used = chances > self.cutoff
        if question.adverb is None:
            return ("neither", "first", "second", "either")[used[0] + 2 * used[1]]
        always = 1 - chances[0] <= self.cutoff + 1e-12
        fitting = "always" if always else "sometimes" if used[0] else "never"
        return "yes" if question.adverb == fitting else "no"

    def _is_true(self, kind: str, first: int, second: int = 0) -> bool:
        """The answer about a rule, from the ways that lead through the chain."""
        a, b, end = first + 1, second + 1, len(self.table)
        anyhow = self._ways()
        if kind == "together":
            return bool(anyhow[a, b] or anyhow[b, a])
        if kind == "needs":
            return not (self._ways(b)[0, a] and self._ways(b)[a, end])
        return not (
            self._ways(a)[0, b] and anyhow[b, a] if kind == "order" else self._ways(a)[0, end]
        )

    def _ways(self, without: int | None = None) -> Relation:
        """What leads to what, among the start, the steps and the end."""
        leads = np.pad(self.table > self.cutoff, ((0, 1), (1, 0)))
        if without is not None:
            leads[without] = False
        return closure(leads)

    def chances(self, question: Question) -> Array:
        """The true probabilities of a question's options."""
        row = 0 if question.after is None else int(question.after) + 1
        return self.table[row, [-1 if name == "end" else int(name) for name in question.options]]

    def error(self, table: Array) -> float:
        """KL(truth ‖ table) of a step in nats, each row weighted by how often it is visited."""
        return float(self._visits @ rel_entr(self.table, table).sum(1))

    def teach(self, learner: TaskLearner, demonstrations: int) -> Record:
        """Demonstrate, and answer every question."""
        record = Record()
        for _ in range(demonstrations):
            steps, questions, negatives = self.demonstrate(), 0, 0
            for step in steps:
                if question := learner.observe(step):
                    learner.answer(answer := self.answer(question))
                    questions += 1
                    negatives += question.is_habit and is_negative(question.adverb, answer)
            learner.finish()
            record.steps.append(len(steps))
            record.questions.append(questions)
            record.negatives.append(negatives)
            record.errors.append(self.error(learner.table()))
        return record
