"""Is this a task that remembers, or a chain? Predictions are averaged over four predictors.

They are the chain alone, which suits loops; the chain without the steps that are done or blocked,
which suits a fixed routine; the memory as it was fitted to people who slip; and the memory made
sharper. Each is weighted by how well it predicts demonstrations that were left out, and the
execution so far.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import betaln, log_softmax, softmax

from active_tactile.tasks.models.chain import Array
from active_tactile.tasks.models.memory import Memory, moments
from active_tactile.tasks.models.orders import Order, evenly, tallies
from active_tactile.tasks.models.precedence import Precedence
from active_tactile.tasks.models.repeats import Repeats

_PRIOR = np.array([0.5, 0.02, 0.45, 0.03])
_SHARPNESS = np.array([1.0, 1.8])
# Bounds on the work: demonstrations left out, moments of each, and latest steps of an execution.
_MOST_LEFT_OUT, _MOST_MOMENTS, _RECENT = 6, 40, 12
# No predictor is ever ruled out by more than this, so an execution can still speak for it.
_MOST_LOG_ODDS = 8.0
# In judging, plain counts with these Dirichlet strengths stand in for the chain, which is too
# costly to refit.
_STRENGTHS = np.array([0.1, 0.5, 2.0])
# The chain beats that stand-in by about this many nats a step, through its prior and the answers.
_STAND_IN_HANDICAP = 0.15
# A chain is a loop if this share of its demonstrations go round more often than is usual.
_LOOPS = 0.3
# Beta priors of the share of steps that are left out or repeated: in a chain, and with memory.
_IRREGULAR = np.array([(6.0, 5.0), (1.0, 3.0), (0.6, 6.0), (0.6, 6.0)])


class Mixture:
    """Rests on finished demonstrations. Unless it `remembers`, it predicts by the chain alone."""

    def __init__(self, orders: Sequence[Order], size: int, remembers: bool) -> None:
        self._loops = Repeats(orders, size).loops
        self._orders, self._size, self._remembers = list(orders), size, remembers

    def probabilities(self, order: Order, habits: Array, rules: Precedence) -> Array:
        """Of each step and "end", after `order`, for whose last step the chain gives `habits`."""
        if not (self._remembers and self._orders):
            return habits
        now = moments(order, self._size, [len(order)])
        (scores,) = self._judge.memory.scores(*now, habits[None], rules)
        routine = habits * self._judge.memory.openness(now[0], rules)[0]
        remembered = softmax(np.outer(_SHARPNESS, scores), 1)
        return self._weights(order) @ np.vstack([habits, routine / routine.sum(), remembered])

    @property
    def loop_share(self) -> float:
        """How surely the task is a loop, of which prerequisites say little."""
        by_chain = self._weights([])[:2].sum() if self._loops and self._remembers else 1
        return float(by_chain * min(self._loops / _LOOPS, 1))

    def _weights(self, order: Order) -> Array:
        log_weights = self._log_weights
        if order:
            recent = range(len(order))[-_RECENT:]
            log_weights = log_weights + _by_predictor(self._judge.log_likelihoods(order, recent))
        return softmax(log_weights)

    @cached_property
    def _judge(self) -> "_Judge":
        return _Judge(self._orders, self._size)

    @cached_property
    def _log_weights(self) -> Array:
        orders, log_weights = self._orders, np.log(_PRIOR) + self._irregularity()
        if len(orders) > 1:
            orders = evenly(orders, 5 * _MOST_LEFT_OUT)
            scores = [
                _Judge([*orders[:index], *orders[index + 1 :]], self._size).log_likelihoods(
                    orders[index], evenly(range(len(orders[index]) + 1), _MOST_MOMENTS)
                )
                for index in evenly(range(len(orders)), _MOST_LEFT_OUT)
            ]
            log_weights += _by_predictor(len(orders) * np.mean(scores, axis=0))
        return np.maximum(log_weights - log_weights.max(), -_MOST_LOG_ODDS)

    def _irregularity(self) -> Array:
        """The log likelihood of an average demonstration's counts. It speaks from the first on."""
        if not self._orders:
            return np.zeros(len(_PRIOR))
        counts = tallies(self._orders, self._size)
        irregular = (counts != 1).sum(1).mean()
        first, second = _IRREGULAR.T
        return betaln(first + irregular, second + self._size - irregular) - betaln(first, second)


class _Judge:
    """Scores an order by other demonstrations alone, with no answers."""

    def __init__(self, orders: Sequence[Order], size: int) -> None:
        self.memory = Memory(orders, size)
        self._rules = Precedence(orders, [], np.zeros((size, size)))
        self._counts = np.zeros((size + 1, size + 1))
        for order in orders:
            np.add.at(self._counts, (np.array([-1, *order]) + 1, np.array([*order, size])), 1)

    def log_likelihoods(self, order: Order, which: Sequence[int]) -> Array:
        """Of the steps at some places of an order: by predictor, the chain's by strength."""
        size = len(self._counts) - 1
        done, last = moments(order, size, which)
        counts = self._counts[last + 1] + _STRENGTHS[:, None, None] / (size + 1)
        habits = counts / counts.sum(-1, keepdims=True)
        routines = habits * self.memory.openness(done, self._rules)
        habits = np.vstack([habits, routines / routines.sum(-1, keepdims=True)])
        scores = self.memory.scores(done, last, habits[1], self._rules)
        logs = np.vstack(
            [
                np.log(habits) + _STAND_IN_HANDICAP,
                log_softmax(_SHARPNESS[:, None, None] * scores, -1),
            ]
        )
        return logs[:, np.arange(len(last)), np.array([*order, size])[list(which)]].sum(1)


def _by_predictor(scores: Array) -> Array:
    return np.append(
        scores[: 2 * len(_STRENGTHS)].reshape(2, -1).max(1), scores[-len(_SHARPNESS) :]
    )
