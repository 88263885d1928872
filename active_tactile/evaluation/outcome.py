"""What a strategy concluded, step by step, over many runs, and the statistics of that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike, NDArray

from active_tactile.inference import Belief, Estimator
from active_tactile.inference.arrays import Array

INTERVAL_MASS = 0.95


@dataclass(frozen=True)
class Outcome:
    """The beliefs of one strategy. Statistics hold one value a step."""

    states: Array  # (runs, dθ), the truth
    actions: Array  # (runs, steps, dx), NaN once a run has nothing left to measure
    means: Array  # (runs, steps, dθ)
    stds: Array  # (runs, steps, dθ)
    intervals: Array  # (runs, steps, dθ, 2)
    outside_model: NDArray[np.bool_]  # (runs, steps)

    @classmethod
    def pool(cls, outcomes: Sequence["Outcome"]) -> "Outcome":
        """The runs of several outcomes as one."""
        return cls(*(np.concatenate([getattr(o, f.name) for o in outcomes]) for f in fields(cls)))

    @property
    def squared_errors(self) -> Array:
        """(runs, steps), summed over the state's dimensions."""
        return np.sum((self.means - self.states[:, None]) ** 2, axis=-1)

    @property
    def covered(self) -> Array:
        """(runs, steps): the share of the state's dimensions whose interval holds the truth."""
        truth = self.states[:, None]
        return np.mean((self.intervals[..., 0] <= truth) & (truth <= self.intervals[..., 1]), -1)

    @property
    def mse(self) -> Array:
        return self.squared_errors.mean(axis=0)

    @property
    def mse_error(self) -> Array:
        return standard_error(self.squared_errors)

    @property
    def coverage(self) -> Array:
        return self.covered.mean(axis=0)

    @property
    def width(self) -> Array:
        return np.mean(self.intervals[..., 1] - self.intervals[..., 0], axis=(0, 2))

    def width_at(self, coverage: float, step: int = -1) -> float:
        """The mean width once one factor stretches all intervals of a step to that coverage."""
        low, high = np.moveaxis(self.intervals[:, step], -1, 0)
        widths = np.maximum(high - low, np.finfo(float).eps)
        factors = np.abs(2 * self.states - low - high) / widths
        return float(np.quantile(factors, coverage, method="inverted_cdf") * widths.mean())


def standard_error(values: Array) -> Array:
    """Of the mean over the first axis; zero for a single run."""
    return values.std(axis=0) / np.sqrt(max(len(values) - 1, 1))


def follow(
    estimator: Estimator, measurements: Iterable[tuple[Array, Array]], state: ArrayLike, steps: int
) -> Outcome:
    """One run. `measurements` yields (action, observation), and may ask the estimator in between.

    If it ends early, the last belief stands for the remaining steps.
    """
    rows = []
    for _, (action, observation) in zip(range(steps), measurements, strict=False):
        estimator.update(action, observation)
        belief = estimator.belief
        interval = belief.interval(INTERVAL_MASS)
        rows.append((action, belief.mean, belief.std, interval, belief.outside_model))
    rows += [(rows[-1][0] * np.nan, *rows[-1][1:])] * (steps - len(rows))
    columns = [np.array(column)[None] for column in zip(*rows, strict=True)]
    return Outcome(np.array(state, float, ndmin=2), *columns)


def beliefs_after(
    estimator: Estimator, measurements: Iterable[tuple[Array, Array]], steps: Sequence[int]
) -> dict[int, Belief]:
    """One run's whole belief after each of some steps, counted from 1."""
    beliefs = {}
    for step, row in zip(range(1, max(steps) + 1), measurements, strict=False):
        estimator.update(*row)
        if step in steps:
            beliefs[step] = estimator.belief
    return beliefs
