"""The shape of a round, for steps that are repeated a varying number of times."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from active_tactile.tasks.models.evidence import SLIP_SHARE
from active_tactile.tasks.models.orders import Order
from active_tactile.tasks.models.partial_order import closure


class Loops:
    """What at least `fewest` demonstrations kept, slips apart. For a looping step a, and any b:

    `between[a, b]`: b comes between each a and the next.
    `calls[a, b]`: once a has been done, each b is followed by another a.
    `ends[a, b]`: no a comes after b.
    """

    def __init__(self, orders: Sequence[Order], looping: NDArray[np.bool_], fewest: int) -> None:
        self._looping, size = set(np.flatnonzero(looping).tolist()), len(looping)
        met, kept = np.zeros((2, 3, size, size))
        for order in map(np.array, orders):
            for step in self._looping.intersection(order.tolist()):
                at, steps = np.flatnonzero(order == step), np.arange(size)
                gaps = [np.isin(steps, order[one + 1 : other]) for one, other in pairwise(at)]
                before, later, after = (
                    np.isin(steps, part)
                    for part in (order[: at[-1] + 1], order[at[0] + 1 :], order[at[-1] :])
                )
                met[:, step] += [np.full(size, bool(gaps)), later, before | after]
                kept[0, step] += np.all(gaps, 0) if gaps else 0
                kept[1:, step] += [later & ~after, after & ~before]
        holds = (kept >= fewest) & (met - kept <= SLIP_SHARE * met)
        self.between, self.calls, self.ends = holds
        self.calls &= ~closure(self.calls).T  # Steps that called for each other would never end.

    def pending(self, done: Order) -> dict[int, int]:
        """The steps that the round in progress lacks, each with the step that calls for it."""
        looping = self._looping.intersection(done)
        return {a: b for a in sorted(looping) for b in _since(done, a) if self.calls[a, b]}

    def awaited(self, done: Order, step: int) -> list[int]:
        """The steps that must come before a step that was done is done again."""
        since = _since(done, step)
        return [one for one in np.flatnonzero(self.between[step]).tolist() if one not in since]


def _since(done: Order, step: int) -> Order:
    return done[len(done) - done[::-1].index(step) :]
