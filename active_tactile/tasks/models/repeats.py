"""How often each step is done in one execution: once, optionally, or several times."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import compress, pairwise

import numpy as np
from numpy.typing import NDArray

from active_tactile.tasks.models.chain import Array
from active_tactile.tasks.models.evidence import SLIP_SHARE
from active_tactile.tasks.models.loops import Loops
from active_tactile.tasks.models.orders import Order, places, sample, tallies

# Repeats of a step beyond this many are not told apart.
DEPTH = 12
# A robot keeps a round's shape at once. An alarm needs so many demonstrations of it.
_SURE_DEMONSTRATIONS = 4


def is_whole(orders: Sequence[Order]) -> NDArray[np.bool_]:
    """An abandoned one has under half the usual length, and ends where no other does."""
    lengths = sorted(map(len, orders))
    endings = Counter(order[-1] for order in orders)
    found = [2 * len(one) >= lengths[len(lengths) // 2] or endings[one[-1]] > 1 for one in orders]
    return np.array(found, bool)


def whole(orders: Sequence[Order]) -> list[Order]:
    return list(compress(orders, is_whole(orders)))


def in_one_round(order: Order, step: int) -> Order:
    """A demonstration without the repeats of a step, and those that went round with it."""
    at = [place for place, one in enumerate(order) if one == step]
    if not at[1:]:
        return order
    head, tail, rounds = order[: at[0] + 1], order[at[-1] + 1 :], list[int]()
    for first, last in pairwise(at):
        known = {*head, *rounds, *tail}
        rounds += [one for one in order[first:last] if one not in known]
    return [*head, *rounds, *tail]


class Repeats:
    """A step that is done at all is done between `least` and `most` times, slips apart.

    `once` is what the teacher said of some steps, and `orders` the whole demonstrations cut to it.
    `again[s, k]` is the chance that step s is done once more, when it has been done k times.
    """

    def __init__(self, orders: Sequence[Order], size: int, once: Mapping[int, bool] = {}) -> None:
        self.shown: NDArray[np.bool_] = tallies(orders, size).sum(0) > 0
        self.orders = whole(orders)
        for step in compress(once, once.values()):
            self.orders = [in_one_round(order, step) for order in self.orders]
        self._counts = counts = tallies(self.orders, size)
        ranked = np.sort(counts, axis=0).clip(1) if orders else np.ones((1, size))
        having, steps = (counts > 0).sum(0).clip(1), np.arange(size)
        # A slip is as likely in a rare branch as anywhere, but the other times must outnumber it.
        one_slip = (SLIP_SHARE * len(counts) >= 1) & (having > 2)
        slips = np.maximum((SLIP_SHARE * having).astype(int), one_slip)
        self.least, self.most = ranked[slips - having, steps], ranked[-1 - slips, steps]
        # Where the number of rounds varies, the fewest that were shown are no slip.
        self.least = np.where(self.least < self.most, ranked[-having, steps], self.least)
        for step, single in once.items():
            self.least[step] = 1 if single else self.least[step]
            self.most[step] = 1 if single else max(self.most[step], self.least[step] + 1)

        reached = (counts[..., None] >= np.arange(DEPTH + 2)).sum(0)
        went_on, could = reached[:, 1:], reached[:, :-1]
        # A step's prior is what the task's other steps do, and theirs is "once".
        prior = np.where(np.arange(DEPTH + 1) == 0, 0.9, 0.05)
        pooled = (went_on[self.shown].sum(0) + prior) / (could[self.shown].sum(0) + 1)
        self.again: Array = (went_on + pooled) / (could + 1)

    def usual(self) -> Array:
        """How many times more than half of the whole demonstrations do each step."""
        return np.sort(self._counts, axis=0)[(len(self._counts) - 1) // 2]

    def may_repeat(self, done: Array) -> NDArray[np.bool_]:
        """Whether each step's next repeat is in its place, given how often each step is done: all
        that came before that repeat in every demonstration has come. True of a first time."""
        steps = np.flatnonzero((done > 0) & (done < np.minimum(self.most, DEPTH)))
        allowed = np.ones(len(done), bool)
        for step in steps.tolist():
            allowed[step] = (done >= self.waits_for(step, int(done[step]) + 1)).all()
        return allowed

    def waits_for(self, step: int, count: int) -> Array:
        """How often each step had been done, in every demonstration, before this one's first,
        second, … time. Before a first time only repeats count, since rules cover the rest."""
        if count == 1:
            return self._repeats_before[:, step]
        repeat = self._places[:, step, min(count, DEPTH) - 1]
        before = (self._places < repeat[:, None, None]).sum(-1)[np.isfinite(repeat)]
        return np.minimum(before.min(0), self.most) if len(before) else np.zeros(len(self.most))

    def owed(self, done: Array) -> NDArray[np.bool_]:
        """[a, b]: step b waits for a repeat of a, which came before it in every demonstration."""
        return (done[:, None] < self._repeats_before) & (done[:, None] > 0) & (done == 0)

    @cached_property
    def entangled(self) -> NDArray[np.bool_]:
        """[a, b]: if both are done, one's first time waits for a repeat of the other."""
        return np.asarray(self._repeats_before + self._repeats_before.T > 0)

    @cached_property
    def cautious(self) -> Loops:
        return Loops(sample(self.orders), self.least < self.most, 1)

    @cached_property
    def sure(self) -> Loops:
        return Loops(sample(self.orders), self.least < self.most, _SURE_DEMONSTRATIONS)

    @cached_property
    def loops(self) -> float:
        """The share of the demonstrations that repeat a step more often than is usual."""
        usual = np.maximum(self.usual(), 1) if len(self._counts) > 1 else 1
        return float((self._counts > usual).any(1).sum() / max(len(self._counts), 1))

    @cached_property
    def _repeats_before(self) -> Array:
        times, first = np.zeros((len(self.shown),) * 2), self._places[:, :, 0, None]
        for step in np.flatnonzero(self.least > 1).tolist():
            counted = (self._places[:, None, step] < first).sum(-1)
            both = np.isfinite(self._places[:, step, :1]) & np.isfinite(first[..., 0])
            before = np.where(both, counted, DEPTH).min(0) * both.any(0)
            times[step] = np.where(before > 1, np.minimum(before, self.least[step]), 0)
        return times

    @cached_property
    def _places(self) -> Array:
        return places(sample(self.orders), len(self.shown), DEPTH)
