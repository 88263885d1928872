"""A run's readings, summed up by action, and whether the formula explains them."""

import math
from dataclasses import dataclass

import numpy as np

from active_tactile.inference.arrays import Array
from active_tactile.inference.formula.model import FormulaModel

# In deviations of a Gaussian. Chance passes it once in 10,000 looks, and a run takes many.
_ALARM = 3.72
# A stated noise variance may be too low by this factor, which leaves 93% in a 95% interval.
_NOISE_SLACK = 1.2


@dataclass(eq=False)
class _Repeats:
    """The readings of one action: (dy,) each."""

    action: Array
    count: Array
    mean: Array


class Readings:
    """Sufficient statistics, so that a repeated action costs one call of the formula."""

    def __init__(self, model: FormulaModel) -> None:
        self._model = model
        self._by_action: dict[bytes, _Repeats] = {}
        self.count = np.zeros(len(model.output_names))  # (dy,), without missing values
        self._distinct = np.zeros_like(self.count)  # the actions among them
        self._scatter = np.zeros_like(self.count)  # the squares about each action's own mean

    @property
    def actions(self) -> Array:
        """The distinct ones: (k, dx)."""
        return np.array([own.action for own in self._by_action.values()])

    def add(self, action: Array, observation: Array) -> None:
        """Welford's update."""
        seen = ~np.isnan(observation)
        own = self._by_action.setdefault(
            action.tobytes(), _Repeats(action, *np.zeros((2, len(seen))))
        )
        gap = np.where(seen, observation - own.mean, 0)
        self.count += seen
        self._distinct += seen & (own.count == 0)
        own.count += seen
        step = gap / np.maximum(own.count, 1)
        own.mean += step
        self._scatter += gap * (gap - step)

    def squares(self, states: Array) -> Array:
        """The sum of each output's squared errors at these states: (n, dy)."""
        total = np.tile(self._scatter, (len(states), 1))
        for own in self._by_action.values():
            total += own.count * (self._model.predict(states, own.action) - own.mean) ** 2
        return total

    def misfit(self, squares: Array) -> bool:
        """Whether the best state's squares (dy,) are too large for the noise.

        Repeated actions show the noise by themselves, so the F test for lack of fit needs none.
        """
        actions = self._distinct
        lack, repeats = squares - self._scatter, self.count - actions
        if (noise := self._model.noise) is not None:
            tests = [(squares, self.count.sum()), (lack, actions.sum())]
            return any(
                _too_large(np.sum(sums / noise**2) / _NOISE_SLACK / count, count, math.inf)
                for sums, count in tests
            )
        return any(
            _too_large(
                lack[m] / actions[m] / (self._scatter[m] / repeats[m]), actions[m], repeats[m]
            )
            for m in np.flatnonzero((repeats > 1) & (self._scatter > 0))
        )

    def beyond(self, best: Array, variance: Array, limits: Array) -> Array:
        """For each state: 1 or −1 if the readings put it above or below its limits, or else 0.

        One Gauss-Newton step from the `best` state within the limits (dθ, 2) finds the fit that
        has none. `variance` (dy,) is the noise's.
        """
        width = limits[:, 1] - limits[:, 0]
        nudges = np.where(best < limits.mean(axis=1), 1e-6, -1e-6)
        states = np.vstack([best, best + np.diag(nudges * width)])
        errors = np.hstack(
            [
                (own.mean - self._model.predict(states, own.action)) * np.sqrt(own.count / variance)
                for own in self._by_action.values()
            ]
        )
        slopes = (errors[0] - errors[1:]) / nudges[:, None]  # for a step of one width
        covariance = np.linalg.pinv(slopes @ slopes.T + np.eye(len(best)), hermitian=True)
        free = best + width * (covariance @ slopes @ errors[0])
        excess = (free - free.clip(*limits.T)) / width
        evidence = excess**2 / np.maximum(covariance.diagonal(), 1e-200)
        if self._model.noise is None:  # The misfit has swollen the noise: a likelihood ratio.
            left = np.maximum(1 - evidence / self.count.sum(), 1e-6)
            evidence = -max(self.count.sum() - len(best) - 1, 0) * np.log(left)
        return np.sign(excess) * (evidence > _ALARM**2)


def _too_large(ratio: float, degrees: float, degrees_below: float) -> bool:
    """Of a ratio of two variances, by Paulson's (1942) approximation of the F distribution."""
    above, below, root = 2 / (9 * degrees), 2 / (9 * degrees_below), np.cbrt(max(ratio, 0))
    return bool((1 - below) * root - (1 - above) > _ALARM * np.sqrt(above + below * root**2))
