"""The rules in force as a person would draw them: a few arrows, and choices between branches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from active_tactile.tasks.models.clauses import Clauses, bits
from active_tactile.tasks.models.partial_order import Relation, closure, reduction
from active_tactile.tasks.models.rulebook import Rulebook, rule_of
from active_tactile.tasks.questions import RuleQuery


@dataclass(frozen=True)
class Choice:
    """A run takes at most one of the `branches`. If `required`, one that comes here takes one."""

    branches: tuple[tuple[str, ...], ...]
    required: bool


def essential(book: Rulebook) -> list[RuleQuery]:
    """The rules from which the others follow."""
    size, always = book.clauses.size, book.needs[-1]
    needs = book.needs[:-1] & ~always & ~np.eye(size, dtype=bool)
    # Of steps that all need each other, the first stands for the rest.
    alike = needs & needs.T
    leads = ~np.tril(alike).any(1)
    among_leaders = needs & ~alike & np.outer(leads, leads)
    wider = among_leaders.astype(np.float32) @ book.apart > 0
    pairs = {
        # Without those along which a picture already leads through other steps.
        "order": book.order & reduction(closure(book.order)),
        "together": np.triu(book.apart & np.outer(leads, leads) & ~wider & ~wider.T),
        "needs": reduction(among_leaders) | alike & (leads | leads[:, None]),
    }
    rules = [
        RuleQuery(kind, (a, b)) for kind in pairs for a, b in np.argwhere(pairs[kind]).tolist()
    ]
    rules += [RuleQuery("always", (step,)) for step in np.flatnonzero(always).tolist()]
    kept = Clauses(size)
    kept.needs, kept.apart = book.clauses.needs, book.clauses.apart
    for choice in sorted(book.clauses.choices, key=lambda one: (one.step != size, len(one.others))):
        if kept.complete(1 << choice.step, bits(choice.others)):
            kept.add(choice)
    return rules + [rule_of(choice, size) for choice in kept.choices]


def choices(book: Rulebook, names: Sequence[str]) -> list[Choice]:
    """The outer ones first. Exclusions that form no branches are left to `essential`."""
    found = []
    for branches in _splits(book.apart, np.arange(len(names))):
        steps = np.concatenate(branches)
        # The steps of the outer branches that lead here.
        around = book.needs[steps].all(0)
        around[steps] = False
        rivals = book.apart[steps].all(0)
        here, away = bits(np.flatnonzero(around).tolist()), bits(np.flatnonzero(rivals).tolist())
        required = book.clauses.complete(here, bits(steps.tolist()) | away) is None
        found.append(Choice(tuple(tuple(names[s] for s in one) for one in branches), required))
    return found


def _splits(apart: Relation, steps: np.ndarray) -> Iterator[list[np.ndarray]]:
    """Steps that exclusions link fall into branches, if each excludes all of the others."""
    for linked in _components(apart, steps):
        if len(branches := _components(~apart, linked)) > 1:
            yield branches
            for branch in branches:
                yield from _splits(apart, branch)


def _components(relation: Relation, steps: np.ndarray) -> list[np.ndarray]:
    count, labels = connected_components(relation[np.ix_(steps, steps)], directed=False)
    return [steps[labels == label] for label in range(count)]
