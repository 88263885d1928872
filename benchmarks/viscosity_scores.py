"""How a set of closed-loop runs ended."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from joblib import Parallel, cpu_count, delayed
from numpy.typing import NDArray

from active_tactile.evaluation.simulated import Setting, closed_loop
from active_tactile.inference import Model
from active_tactile.inference.arrays import Array
from active_tactile.viscosity import Reading
from benchmarks.markdown import with_error

# Development and training used seeds below this.
SEED = 6_000_000
HEADER = ["Error", "Median factor", "Held", "By decade", "Interval", "Fill, points", "Fill held"]
HEADER += ["Flagged", "Seconds"]


class Measured(NamedTuple):
    """One run's truth and its last reading."""

    viscosity_cst: float
    fill: float
    seconds: float
    reading: Reading

    def numbers(self) -> list[float]:
        """In the order of the fields of Scores."""
        (low, high), fill = self.reading.interval_cst, self.reading.estimates.get("fill")
        estimated = fill is not None and len(fill.states) > 0
        return [
            self.viscosity_cst,
            np.log10(np.nan_to_num(self.reading.viscosity_cst / self.viscosity_cst, nan=3)) ** 2,
            np.nan_to_num(high / low, nan=np.inf),
            fill.value - self.fill if estimated else np.nan,
            self.seconds,
            low <= self.viscosity_cst <= high,
            estimated and fill.interval[0] <= self.fill <= fill.interval[1],
            self.reading.outside_model,
        ]


@dataclass(frozen=True, eq=False)
class Scores:
    """Each has an entry for each run. Flagged runs count, and one with no viscosity errs by 3."""

    viscosities_cst: Array
    squared_errors: Array  # in log10 cSt
    ratios: Array  # of the interval's ends
    fill_errors: Array
    seconds: Array
    held: NDArray[np.bool_]
    fill_held: NDArray[np.bool_]
    flagged: NDArray[np.bool_]

    @classmethod
    def of(cls, runs: Sequence[Measured]) -> Self:
        columns = np.array([run.numbers() for run in runs], dtype=float).T
        return cls(*columns[:5], *columns[5:].astype(bool))

    @property
    def error(self) -> str:
        errors = self.squared_errors
        return with_error(errors.mean(), errors.std(ddof=1) / np.sqrt(len(errors)))

    def less(self, other: "Scores") -> str:
        """The difference in error from other runs of the same grasps."""
        apart = self.squared_errors - other.squared_errors
        return f"{apart.mean():+.4f} ± {apart.std(ddof=1) / np.sqrt(len(apart)):.4f}"

    def row(self) -> list[str]:
        """Under HEADER."""
        decades = np.digitize(self.viscosities_cst, [10, 100])
        estimated = np.isfinite(self.fill_errors).any()
        return [
            self.error,
            f"{10 ** np.sqrt(np.median(self.squared_errors)):.2f}",
            f"{self.held.mean():.1%}",
            " / ".join(f"{100 * self.held[decades == k].mean():.0f}" for k in np.unique(decades)),
            f"×{np.median(self.ratios):.2f}",
            f"{100 * np.sqrt(np.nanmean(self.fill_errors**2)):.1f}" if estimated else "",
            f"{self.fill_held.mean():.1%}" if estimated else "",
            f"{self.flagged.mean():.1%}",
            f"{self.seconds.mean():.0f}",
        ]


def measure(model: Model, setting: Setting, runs: int, seed: int = SEED) -> list[Measured]:
    """Of the seeds that follow `seed`. LOKY_MAX_CPU_COUNT limits the cores."""
    seeds, size = range(seed, seed + runs), math.ceil(runs / cpu_count())
    chunks = [seeds[first : first + size] for first in range(0, runs, size)]
    return list(chain(*Parallel(-1)(delayed(_measure)(model, setting, each) for each in chunks)))


def scores(model: Model, setting: Setting, runs: int, seed: int = SEED) -> Scores:
    return Scores.of(measure(model, setting, runs, seed))


def _measure(model: Model, setting: Setting, seeds: range) -> list[Measured]:
    runs = (closed_loop(model, setting, seed) for seed in seeds)
    return [
        Measured(run.viscosity_cst, run.fill, run.seconds[-1], run.readings[-1]) for run in runs
    ]
