"""What a strategy concluded, step by step, over many runs, and the statistics of that."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from active_tactile.errors import RunError
from active_tactile.hardware.shake import Shake
from active_tactile.inference import Belief, Estimator
from active_tactile.inference.arrays import Array
from active_tactile.inference.belief import Marginal
from active_tactile.probing import ClosedLoop, Estimate, Quantity, Reading
from active_tactile.probing.loop import Rig

INTERVAL_MASS = 0.95


@dataclass(frozen=True)
class Outcome:
    """The beliefs of one strategy, in log10 for a logarithmic quantity. Statistics are by step.

    A random strategy has `repeats` consecutive runs on each specimen.
    """

    states: Array  # (runs, dθ), the truth
    actions: Array  # (runs, steps, dx), NaN once a run has nothing left to measure
    means: Array  # (runs, steps, dθ)
    stds: Array  # (runs, steps, dθ)
    intervals: Array  # (runs, steps, dθ, 2)
    outside_model: NDArray[np.bool_]  # (runs, steps)
    spent: Array  # (runs, steps): the robot time so far, or the count of steps
    repeats: int = field(default=1, kw_only=True)

    @classmethod
    def of_run(cls, state: ArrayLike, rows: Sequence[Sequence[Any]], steps: int) -> Self:
        """Each row holds a step's fields but the first. The last stands for missing ones."""
        rows = [*rows, *[(np.multiply(rows[-1][0], np.nan), *rows[-1][1:])] * (steps - len(rows))]
        columns: list[Any] = [np.array(column)[None] for column in zip(*rows, strict=True)]
        return cls(np.array(state, float, ndmin=2), *columns)

    @staticmethod
    def pool(outcomes: Sequence["Outcome"]) -> "Outcome":
        """The runs of several outcomes as one."""
        arrays: dict[str, Any] = {
            name: np.concatenate([vars(one)[name] for one in outcomes])
            for name in outcomes[0]._arrays
        }
        return replace(outcomes[0], **arrays)

    @property
    def _arrays(self) -> dict[str, Any]:
        return {name: values for name, values in vars(self).items() if name != "repeats"}

    @property
    def specimens(self) -> int:
        return len(self.states) // self.repeats

    def by_specimen(self, values: Array) -> Array:
        """Values of the runs (runs, …), averaged over each specimen's: (specimens, …)."""
        return values.reshape(-1, self.repeats, *values.shape[1:]).mean(axis=1)

    def among(self, specimens: ArrayLike) -> Self:
        """The runs of the specimens with these numbers."""
        runs = np.arange(len(self.states)).reshape(-1, self.repeats)[np.asarray(specimens)].ravel()
        return replace(self, **{name: values[runs] for name, values in self._arrays.items()})

    def until(self, steps: int) -> Self:
        return replace(self, **{name: values[:, :steps] for name, values in self._by_step.items()})

    @property
    def _by_step(self) -> dict[str, Any]:
        return {name: values for name, values in self._arrays.items() if name != "states"}

    def only(self, dimensions: list[int]) -> Self:
        parts = {
            name: vars(self)[name][:, :, dimensions] for name in ("means", "stds", "intervals")
        }
        return replace(self, states=self.states[:, dimensions], **parts)

    def of(self, dimension: int) -> Self:
        """One quantity's part, of the runs in which its truth is known."""
        return self.only([dimension]).among(np.isfinite(self.states[:: self.repeats, dimension]))

    def at(self, budgets: ArrayLike) -> Self:
        """As if the steps were these budgets: each run's last belief within each, or its first."""
        within = self.spent[:, :, None] <= np.asarray(budgets) * (1 + 1e-9)
        steps, runs = np.maximum(within.sum(axis=1) - 1, 0), np.arange(len(within))[:, None]
        return replace(self, **{name: own[runs, steps] for name, own in self._by_step.items()})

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
        return standard_error(self.by_specimen(self.squared_errors))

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


@dataclass(frozen=True)
class ClassOutcome(Outcome):
    """States and means are classes' numbers, and an error is 1 for an answer that is not right.

    In place of an interval stand the fewest classes whose probabilities reach 95%.
    """

    probabilities: Array  # (runs, steps, classes)

    @staticmethod
    def row(
        action: ArrayLike, probabilities: Array, outside: bool, spent: float
    ) -> tuple[Any, ...]:
        """One step, for `of_run`."""
        answer = np.array([float(probabilities.argmax())])
        return action, answer, 0 * answer, np.tile(answer, (1, 2)), outside, spent, probabilities

    @property
    def squared_errors(self) -> Array:
        return ((self.means[..., 0] != self.states) | self.outside_model).astype(float)

    @property
    def covered(self) -> Array:
        truth = self.states.astype(int)[:, None]
        return np.take_along_axis(self._plausible, truth, axis=2)[..., 0].astype(float)

    @property
    def width(self) -> Array:
        return self._plausible.sum(axis=2).mean(axis=0)

    @property
    def _plausible(self) -> NDArray[np.bool_]:
        own, others = self.probabilities[..., :, None], self.probabilities[..., None, :]
        return np.sum(others * (others > own), axis=-1) < INTERVAL_MASS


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
    for step, (action, observation) in zip(range(1, steps + 1), measurements, strict=False):
        estimator.update(action, observation)
        belief = estimator.belief
        interval = belief.interval(INTERVAL_MASS)
        rows.append((action, belief.mean, belief.std, interval, belief.outside_model, float(step)))
    return Outcome.of_run(state, rows, steps)


@contextmanager
def despite_lost_grip(loop: ClosedLoop) -> Iterator[None]:
    """A run whose shakes are dropped counts with what it knew then. A policy's fault is raised."""
    try:
        yield
    except RunError as failure:
        if len(loop.drops) < loop.limits.attempts:
            raise
        loop.ending = str(failure)


def score_run(
    loop: ClosedLoop, rig: Rig, quantities: Sequence[Quantity], state: Array, steps: int
) -> Outcome:
    """One run of the closed loop, of at most `steps` shakes. Its actions are their fields.

    Where a reading gives no value, as when it takes a liquid for a solid, the prior's stands.
    """
    prior, rows = loop.reading, []

    def row(shake: Array, reading: Reading) -> tuple[Any, ...]:
        if classes := reading.classification:
            shares = np.array([classes.probabilities[name] for name in classes.quantity.classes])
            return ClassOutcome.row(shake, shares, reading.outside_model, loop.seconds)
        found = {name: one for name, one in reading.estimates.items() if not one.is_unknown}
        estimates = [found.get(one.name) or prior.estimates[one.name] for one in quantities]
        means, stds, intervals = zip(*map(_in_states, estimates, state), strict=True)
        return shake, means, stds, intervals, reading.outside_model, loop.seconds

    with despite_lost_grip(loop):
        for reading in loop.run(rig):
            rows.append(row(np.array(astuple(loop.shakes[-1])), reading))
    rows = rows or [row(np.full(len(astuple(Shake(1.0))), np.nan), prior)]
    return (ClassOutcome if prior.classification else Outcome).of_run(state, rows, steps)


def _in_states(estimate: Estimate, truth: float) -> tuple[float, float, Array]:
    """An open end is no bound, so it reaches any truth beyond it."""
    std = Marginal(estimate.states, estimate.density).moments()[1] if len(estimate.states) else 0.0
    low, value, high = estimate.quantity.to_state(
        [estimate.interval[0], estimate.value, estimate.interval[1]]
    )
    low = np.fmin(low, truth) if estimate.open_end == "low" else low
    high = np.fmax(high, truth) if estimate.open_end == "high" else high
    return value, std, np.array([low, high])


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
