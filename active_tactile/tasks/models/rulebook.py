"""Rules that hold together: the teacher's words first, and then what was learned and still fits.

A word either imposes a rule, or denies one. A denial demands that some whole run breaks the rule,
and every step that was shown demands a whole run that has it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise

import numpy as np

from active_tactile.tasks.models.chain import Array
from active_tactile.tasks.models.clauses import Clause, Clauses, bits, flags, members, rows
from active_tactile.tasks.models.partial_order import Relation, closure, path
from active_tactile.tasks.questions import RuleQuery

# For each rule, whether the teacher imposed it or denied it; the latest word first.
Words = Mapping[RuleQuery, bool]
# Steps that some whole run must have, and steps that it must lack.
_Demand = tuple[int, int]
_Pair = tuple[int, int]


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
    words: Words, clash: Callable[[Words], list[RuleQuery]]
) -> tuple[Words, dict[RuleQuery, list[RuleQuery]]]:
    """The words that fit with all later ones; and for each other, those that it clashes with.
    `clash` finds some that cannot all hold, the latest first."""
    kept, clashes = dict(words), {}
    while found := clash(kept):
        while among_later := clash(dict(islice(kept.items(), [*kept].index(found[-1])))):
            found = among_later
        clashes[found[-1]] = found[:-1]
        del kept[found[-1]]
    return kept, clashes


def presence_clash(words: Words, size: int) -> list[RuleQuery]:
    """The fewest words that leave no whole run for a denial, or for a step that they name."""

    def fit(some: Words) -> bool:
        told = Clauses(size, _imposed(some, size))
        return all(told.complete(*demand) for demand in _demands(some, (), size))

    if fit(words):
        return []
    for rule in reversed([*words]):
        if not fit(fewer := {one: words[one] for one in words if one != rule}):
            words = fewer
    return [*words]


def shut_out(words: Words, size: int) -> list[int]:
    """The steps that words name and leave in no whole run, although they leave some run."""
    presence = {rule: holds for rule, holds in words.items() if rule.kind != "order"}
    told, named = Clauses(size, _imposed(presence, size)), {s for r in presence for s in r.columns}
    return [step for step in sorted(named) if told.complete() and not told.complete(1 << step)]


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
                    other = more.complete(run, barred, closed=run & ~(1 << clause.step))
                    if not (other := other or more.complete(steps, barred)):
                        continue
                    run = other
                clauses.add(clause)
                fitting.append(clause)
            learned = fitting
        possible |= run
    return [*told, *learned]


def order_clash(words: Words, clauses: Clauses) -> list[RuleQuery]:
    """Words of order that close a cycle, or that imply a denied one, along with it."""
    for links, ends in _chains(words, np.zeros((clauses.size,) * 2), clauses):
        return [rule for rule in words if rule.columns in (*links, ends)]
    return []


def order_in_force(words: Words, learned: Array, clauses: Clauses) -> Relation:
    """The order of words that agree, and that of the `learned` probabilities which fits. Where a
    chain closes a cycle or implies a denied rule, its weakest link gives way."""
    strength = learned.copy()
    for links, _ in _chains(words, strength, clauses):
        strength[min(links, key=strength.__getitem__)] = 0
    return strength > 0


def _chains(words: Words, strength: Array, clauses: Clauses) -> Iterator[tuple[list[_Pair], _Pair]]:
    """Write the words into `strength`. Then yield the links and the ends of a cycle, or of a chain
    that implies a denied rule, for as long as it holds one."""
    for rule, holds in words.items():
        strength[rule.columns] = np.inf if holds else 0
    reach = closure(strength > 0)
    cycles = [(step, step) for step in np.flatnonzero(reach.diagonal()).tolist()]
    denied = [rule.columns for rule, holds in words.items() if not holds and reach[rule.columns]]
    for first, last in [*cycles, *denied]:
        run = clauses.complete(1 << first | 1 << last) if first != last else None
        within = flags(run, clauses.size) if run else first == last
        while steps := path((strength > 0) & within, first, last):
            yield list(pairwise(steps)), (first, last)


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
