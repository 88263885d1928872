"""Rules that hold together: the teacher's words first, and then what was learned and still fits.

A word either imposes a rule, or denies one. A denial demands that some whole run breaks the rule,
and every step that was shown demands a whole run that has it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from active_tactile.tasks.models.chain import Array
from active_tactile.tasks.models.clauses import Clause, Clauses, bits, flags, members, rows
from active_tactile.tasks.models.partial_order import Relation, closure, path
from active_tactile.tasks.questions import RuleQuery

# For each rule, whether the teacher imposed it or denied it; the latest word first.
Words = Mapping[RuleQuery, bool]
# Steps that some whole run must have, and steps that it must lack.
_Demand = tuple[int, int]


@dataclass(frozen=True)
class Rulebook:
    """`order[a, b]` says that a comes before b if both are done. It has no cycle, and need not be
    transitive, since the step between two may be left out."""

    clauses: Clauses
    order: Relation

    @cached_property
    def before(self) -> list[int]:
        """For each step, those that must not come after it."""
        return rows(self.order.T)

    def earlier(self, steps: int, within: int) -> int:
        """The steps of a set that must come before some of these, directly or through others."""
        found = 0
        while steps:
            reached = 0
            for step in members(steps):
                reached |= self.before[step]
            steps = reached & within & ~found
            found |= steps
        return found

    @property
    def needs(self) -> Relation:
        """[a, b]: b is done whenever a is. The last row is of the run itself."""
        return self.clauses.tables[0][:, :-1]

    @property
    def apart(self) -> Relation:
        """[a, b]: they, or steps that they need, are never both done."""
        return self.clauses.tables[1][:-1, :-1]

    @cached_property
    def prerequisites(self) -> Relation:
        """[a, b]: b is never done without a before it. This order is transitive."""
        return closure(self.order & self.needs[:-1].T)


def clause_of(rule: RuleQuery, size: int) -> Clause:
    if rule.kind in ("always", "one_of"):
        return Clause(size, rule.columns)
    return Clause(rule.columns[0], rule.columns[1:], rule.kind == "together")


def rule_of(clause: Clause, size: int) -> RuleQuery:
    step, others, apart = clause
    if apart:
        return RuleQuery("together", tuple(sorted((step, *others))))
    if others[1:]:
        return RuleQuery("one_of", tuple(sorted(others)), None if step == size else step)
    return RuleQuery("always", others) if step == size else RuleQuery("needs", (step, *others))


def agreed(
    words: Words, fit: Callable[[Words], bool]
) -> tuple[Words, dict[RuleQuery, list[RuleQuery]]]:
    """The words that `fit` with all later ones; and for each other, the fewest it clashes with."""
    if fit(words):
        return words, {}
    kept: dict[RuleQuery, bool] = {}
    clashes = {}
    for rule, holds in words.items():
        if fit(rivals := {**kept, rule: holds}):
            kept[rule] = holds
            continue
        for other in kept:
            if not fit(fewer := {one: rivals[one] for one in rivals if one != other}):
                rivals = fewer
        clashes[rule] = [one for one in rivals if one != rule]
    return kept, clashes


def presence_fits(words: Words, size: int) -> bool:
    """Whether the words leave a whole run for each denial, and for each step that they name."""
    told = Clauses(size, _imposed(words, size))
    return all(told.complete(*demand) for demand in _demands(words, (), size))


def presence_in_force(
    words: Words, learned: Sequence[Clause], shown: Iterable[int], size: int
) -> list[Clause]:
    """The words' clauses, and those of the `learned` that fit. The last of these give way first."""
    told = _imposed(words, size)
    clauses, possible = Clauses(size, [*told, *learned]), 0
    for steps, barred in _demands(words, shown, size):
        if not (barred or steps & steps - 1) and steps & possible:
            continue
        if (run := clauses.complete(steps, barred)) is None:
            clauses, fitting = Clauses(size, told), []
            run = clauses.complete(steps, barred) or 0
            for clause in learned:
                if not clause.allows(run):
                    # Adding to the run at hand mostly saves a search from the start.
                    more = clauses.and_also(clause)
                    if not (other := more.complete(run, barred) or more.complete(steps, barred)):
                        continue
                    run = other
                clauses.add(clause)
                fitting.append(clause)
            learned = fitting
        possible |= run
    return [*told, *learned]


def order_in_force(words: Words, learned: Array, clauses: Clauses) -> Relation | None:
    """The words' order, and that of the `learned` probabilities which fits; None if the words do
    not fit. Where a chain closes a cycle or implies a denied rule, its weakest link gives way."""
    strength, everything = learned.copy(), np.ones(clauses.size, bool)
    for rule, holds in words.items():
        strength[rule.columns] = np.inf if holds else 0
    in_cycles: list[int] = np.flatnonzero(closure(strength > 0).diagonal()).tolist()
    chains: list[tuple[int, int, Relation]] = [(step, step, everything) for step in in_cycles]
    for (_, (first, second), _), holds in words.items():
        if not holds and (run := clauses.complete(1 << first | 1 << second)):
            chains.append((first, second, flags(run, clauses.size)))
    for first, last, within in chains:
        while steps := path((strength > 0) & within, first, last):
            weakest = min(pairwise(steps), key=strength.__getitem__)
            if strength[weakest] == np.inf:
                return None
            strength[weakest] = 0
    return strength > 0


def _imposed(words: Words, size: int) -> list[Clause]:
    return [clause_of(rule, size) for rule, holds in words.items() if holds]


def _demands(words: Words, shown: Iterable[int], size: int) -> list[_Demand]:
    denied = [clause_of(rule, size) for rule, holds in words.items() if not holds]
    broken = [
        (bits((step, *others)), 0) if apart else (1 << step, bits(others))
        for step, others, apart in denied
    ]
    named = {step for rule in words for step in rule.columns}
    return broken + [(1 << step, 0) for step in sorted(named.union(shown))]
