"""The likeliest order: the most typical demonstration, mended where it slipped."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from active_tactile.tasks.models.chain import Array
from active_tactile.tasks.models.clauses import flags
from active_tactile.tasks.models.guide import Guide
from active_tactile.tasks.models.orders import Order, evenly, tallies
from active_tactile.tasks.models.partial_order import Relation

_MOST_ORDERS = 100


def likeliest(table: Array, guide: Guide) -> list[int]:
    """It holds every step that most demonstrations do and that fits, and breaks no rule.

    The chain's own likeliest path would be a shortcut, since every step more costs probability.
    """
    if not (orders := evenly(guide.repeats.orders, _MOST_ORDERS)):
        return []
    book, size = guide.rules.cautious, len(table) - 1
    counts = tallies(orders, size)
    usual_counts = np.log((counts[:, None] == counts).mean(1)).sum(1)
    length = counts.sum(1).mean() + 1
    habits = [np.log(table[np.array([-1, *order]) + 1, [*order, -1]]).mean() for order in orders]
    sequence = list(orders[int(np.argmax(usual_counts + length * np.array(habits)))])

    usual, chosen = guide.repeats.usual(), 0
    for step in dict.fromkeys([*sequence, *np.flatnonzero(usual).tolist()]):
        chosen |= 1 << step if book.clauses.complete(chosen | 1 << step) else 0
    wanted = flags(book.clauses.complete(chosen) or chosen, size)
    sequence = [step for step in sequence if wanted[step]]
    for step in np.flatnonzero(wanted).tolist():
        while sequence.count(step) < min(max(usual[step], 1), guide.repeats.most[step]):
            sequence.insert(_usual_place(step, sequence, orders), step)
    return _sorted(sequence, book.order & wanted[:, None])


def _usual_place(step: int, sequence: list[int], orders: Sequence[Order]) -> int:
    """Where a step's next occurrence agrees best with the demonstrations that have it."""
    own = _occurrences(sequence)
    missing = (step, sequence.count(step))
    votes = np.zeros(len(sequence) + 1)
    for order in orders:
        if missing in (theirs := _occurrences(order)):
            votes[1:] += [
                np.sign(theirs[missing] - theirs.get(one, theirs[missing])) for one in own
            ]
    return int(votes.cumsum().argmax())


def _occurrences(order: Order) -> dict[tuple[int, int], int]:
    """The place of each (step, times done before)."""
    seen: Counter[int] = Counter()
    found = {}
    for place, step in enumerate(order):
        found[step, seen[step]] = place
        seen[step] += 1
    return found


def _sorted(sequence: list[int], needs: Relation) -> list[int]:
    """A stable topological sort: a step waits until its prerequisites are done."""
    missing, result = needs.copy(), []
    while sequence:
        result.append(next(step for step in sequence if not missing[:, step].any()))
        sequence.remove(result[-1])
        missing[result[-1]] = False
    return result
