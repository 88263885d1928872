"""All that is believed of a task's rules: which are in force, and which are worth a question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from active_tactile.tasks.models import freedoms, rulebook
from active_tactile.tasks.models.chain import Array
from active_tactile.tasks.models.clauses import Clause, Clauses
from active_tactile.tasks.models.evidence import is_variation
from active_tactile.tasks.models.orders import Order
from active_tactile.tasks.models.partial_order import Relation
from active_tactile.tasks.models.precedence import Precedence
from active_tactile.tasks.models.presence import Presence
from active_tactile.tasks.models.rulebook import Rulebook, Words
from active_tactile.tasks.questions import RuleQuery

# A robot keeps a rule of this probability: to break a true one costs more than to keep a false one.
# An alarm needs more. These, and the stakes, were chosen with `teaching_choices --tuning`.
CAUTION, ALARM = 0.25, 0.5
# An exclusion stands for all those between two branches.
_EXCLUSION_STAKE = 1.8
# The order of two steps that never met is mostly guessed right, or moot.
_GUESS_STAKE = 0.3


@dataclass(frozen=True)
class Word:
    """Whether the teacher last said that a rule `holds`; and the answers for, less against."""

    holds: bool
    votes: int


class Selection:
    """Which steps make a whole run. It changes only with a finished demonstration or a word."""

    def __init__(
        self, orders: Sequence[Order], existed: Relation, words: Mapping[RuleQuery, Word]
    ) -> None:
        self.size = size = existed.shape[1]
        self._existed = existed
        words = {rule: word for rule, word in words.items() if rule.kind not in ("order", "once")}
        self.words, self.clashes = rulebook.agreed(
            {rule: word.holds for rule, word in words.items()},
            lambda some: rulebook.presence_clash(some, size),
        )
        needs_votes, apart_votes = votes = np.zeros((2, size + 1, size + 1))
        for rule, word in words.items():
            step, others, apart = rulebook.clause_of(rule, size)
            if not others[1:]:
                votes[int(apart), step, others[0]] = word.votes
        self.belief = belief = Presence(orders, existed, needs_votes, apart_votes + apart_votes.T)

        # A choice is made of the exclusions that stand, so those are settled first.
        self.chances = _likely(belief.own_needs, False) | _likely(np.triu(belief.apart), True)
        pairs = self._book(self._fitting())
        self.chances |= belief.choices(
            np.pad(pairs.apart, (0, 1)), np.pad(pairs.needs, ((0, 0), (0, 1)))
        )
        self.in_force = self._fitting()
        self.chances |= {rulebook.clause_of(rule, size): 1.0 for rule in self.words}
        self.cautious = self._book(self.in_force)
        self.sure = self._book([one for one in self.in_force if self.chances[one] > ALARM])

    @cached_property
    def doubts(self) -> dict[str, Array]:
        """For each kind, the probability that a rule is wrongly in force or wrongly out of it."""
        belief, book, size = self.belief, self.cautious, self.size
        by_needs, by_apart = belief.implied()
        needs = np.maximum(belief.needs, by_needs)[:, :-1]
        apart = np.maximum(belief.apart, by_apart)[:-1, :-1]
        wrong = np.where(book.needs, 1 - needs, belief.own_needs[:, :-1])
        # That a step is always done is asked in place of each need of it.
        wrong[:-1, book.needs[-1]] = wrong[:-1][book.needs[-1]] = 0
        wrong[np.diag_indices(size)] = 0
        together = np.triu(np.where(book.apart, 1 - apart, belief.apart[:-1, :-1]), 1)
        return {"needs": wrong[:-1], "always": wrong[-1], "together": together}

    @cached_property
    def untested(self) -> list[RuleQuery]:
        done = self.belief.done[:, :-1]
        found = freedoms.of_presence(self.cautious, done, self._existed & ~done, self.words)
        return list(islice(found, self.size))

    def _fitting(self) -> list[Clause]:
        learned = sorted(self.chances, key=self.chances.__getitem__, reverse=True)
        learned = [clause for clause in learned if self.chances[clause] > CAUTION]
        shown = np.flatnonzero(self.belief.done[:, :-1].any(0)).tolist()
        return rulebook.presence_in_force(self.words, learned, shown, self.size)

    def _book(self, clauses: list[Clause]) -> Rulebook:
        return Rulebook(Clauses(self.size, clauses), np.zeros((self.size,) * 2, bool))


class Rules:
    """A robot keeps the `cautious` rules, and an alarm needs one of the `sure` ones.

    The teacher's latest word on a rule stands whatever was demonstrated, unless it `clashes` with
    later words. The probabilities still allow for wrong answers, and so tell which to ask again.
    """

    def __init__(
        self,
        orders: Sequence[Order],
        begun: Order,
        words: Mapping[RuleQuery, Word],
        selection: Selection,
    ) -> None:
        self.selection, size = selection, selection.size
        words = {rule: word for rule, word in words.items() if rule.kind == "order"}
        votes = np.zeros((size, size))
        for rule, word in words.items():
            votes[rule.columns] = word.votes
        self.precedence = Precedence(orders, begun, votes)
        self._said = {rule: word.holds for rule, word in words.items()}

    @cached_property
    def _agreed(self) -> tuple[Words, dict[RuleQuery, list[RuleQuery]]]:
        clauses = self.selection.cautious.clauses
        return rulebook.agreed(self._said, lambda some: rulebook.order_clash(some, clauses))

    @property
    def words(self) -> Words:
        """Those that stand."""
        return {**self.selection.words, **self._agreed[0]}

    @property
    def clashes(self) -> dict[RuleQuery, list[RuleQuery]]:
        """The words that were set aside, each with the later ones that it cannot hold with."""
        return self.selection.clashes | self._agreed[1]

    @cached_property
    def order_chances(self) -> Array:
        """Of the rules of order. Two steps that never met have one, until the teacher says not."""
        precedes = self.precedence.precedes
        unknown = self.precedence.never_met & (np.maximum(precedes, precedes.T) < ALARM)
        lateness = precedes.sum(0) - precedes.sum(1) + np.linspace(0, 1e-3, len(precedes))
        guess = np.where(unknown, ALARM * (lateness[:, None] < lateness), precedes)
        kept = self.precedence.kept
        return guess * ~(self.selection.cautious.apart | is_variation(kept.T, kept))

    @cached_property
    def cautious(self) -> Rulebook:
        chances, clauses = self.order_chances, self.selection.cautious.clauses
        learned = chances * (chances > CAUTION) * (chances >= chances.T)
        return Rulebook(clauses, rulebook.order_in_force(self._agreed[0], learned, clauses))

    @cached_property
    def sure(self) -> Rulebook:
        firm = self.order_chances > ALARM
        for rule in self._agreed[0]:
            firm[rule.columns] = True
        return Rulebook(self.selection.sure.clauses, self.cautious.order & firm)

    def doubts(self) -> dict[str, Array]:
        """For each kind, the probability that a rule is wrongly in force or wrongly out of it, and
        that this matters. `always` is by step, the others by pair."""
        chances, order = self.order_chances, self.cautious.order
        wrong = np.where(order, 1 - chances, chances) * self.precedence.direct
        meet = ~self.selection.cautious.apart
        return {"order": wrong * meet, **self.selection.doubts}

    def untested(self) -> list[RuleQuery]:
        """Some rules that are not in force, and that no demonstration broke or answer denied."""
        found = freedoms.of_order(self.cautious, self.precedence.kept > 0, self.words)
        return [*self.selection.untested, *islice(found, self.selection.size)]

    def stakes(self) -> dict[str, Array]:
        """In proportion to the runs that a wrong rule would spoil; laid out as `doubts`."""
        done = self.selection.belief.done[:, :-1].astype(float)
        share, kept = (done.sum(0) + 1) / (len(done) + 2), self.precedence.kept
        both = np.maximum(np.outer(share, share), (done.T @ done + 0.5) / (len(done) + 2))
        # How often an order that is no rule would be reversed: a Beta posterior's mean.
        reversal = np.where(self.cautious.order, (kept.T + 1.5) / (kept + kept.T + 3), 0.5)
        # The root favours rare pairs, which further demonstrations are slow to settle.
        return {
            "order": np.sqrt(both) * reversal * _GUESS_STAKE**self.precedence.never_met,
            "needs": np.outer(share, np.ones(len(share))),
            "always": np.ones(len(share)),
            "together": np.outer(share, share) * _EXCLUSION_STAKE,
        }

    def prerequisite_chances(self) -> Array:
        """[a, b]: the probability that b is never done without a before it."""
        order, needs = self.order_chances.copy(), self.selection.belief.needs[:-1, :-1].T.copy()
        if not self.selection.belief.done.size:
            needs[:] = 1
        for (kind, columns, _), holds in self.words.items():
            if kind == "order":
                order[columns] = holds
            elif kind == "needs":
                needs[columns[::-1]] = holds
        return order * needs

    def probability(self, rule: RuleQuery) -> float:
        """That a rule holds, allowing for wrong answers."""
        if rule.kind == "order":
            return float(self.precedence.precedes[rule.columns])
        belief = self.selection.belief
        step, others, apart = rulebook.clause_of(rule, self.selection.size)
        return float((belief.apart if apart else belief.needs)[step, others[0]])


def _likely(chances: Array, apart: bool) -> dict[Clause, float]:
    steps, others = np.nonzero(chances > CAUTION)
    found = zip(steps.tolist(), others.tolist(), chances[steps, others].tolist(), strict=True)
    return {Clause(step, (other,), apart): chance for step, other, chance in found}
