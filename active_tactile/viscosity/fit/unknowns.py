"""What a fit across a grasp estimates beside the slosh's decay and resonance, and their prior.

The prior is Gaussian, with means that are linear in the decay and the resonance, because the fill
moves them all. Training learns it from the fits themselves (empirical Bayes), without labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# The first two unknowns are log(γ + DECAY_OFFSET) and log(ω / USUAL_RAD_S). Noise may make a small
# γ negative.
DECAY_OFFSET_PER_S = 0.5
USUAL_RAD_S = 6.8
GAIN_STEP = 0.04  # how far the logarithm of a sensor's gain may move between shakes


class Unknown(NamedTuple):
    """Where learning starts, and the least spread between grasps that it may conclude."""

    mean: float
    spread: float
    least_spread: float
    lowest: float
    highest: float


# Loads are in radians: the tilt whose settled liquid has the same moment.
UNKNOWNS = {
    "log_depth": Unknown(-0.94, 0.3, 0.05, -2.5, 1.0),  # log kH
    "steepening": Unknown(0.8, 0.4, 0.05, -1.0, 2.5),  # ε over its theoretical 4/πkH
    "log_eddies": Unknown(-0.7, 1.0, 0.2, -6.0, 3.5),  # log κ
    "lever_s2": Unknown(0.003, 0.002, 0.0002, -0.02, 0.02),  # ℓ/g
    "memory": Unknown(0.0, 0.3, 0.01, -2.0, 2.0),  # the boundary layer's, per unit of γ/ω
    "weight": Unknown(-0.1, 0.4, 0.015, -50.0, 50.0),  # of a mass off the joint's axis
    "inertia_s2": Unknown(0.007, 0.008, 0.002, -0.5, 0.5),
    "delay_s": Unknown(0.02, 0.06, 0.05, -0.25, 0.25),  # of the sensor's stamps
    "log_dead_band": Unknown(-5.0, 0.6, 0.3, -7.5, -3.0),
    "narrow_hysteresis": Unknown(0.0, 0.15, 0.06, -0.5, 0.8),
    "hysteresis": Unknown(0.1, 0.25, 0.06, -0.5, 0.8),
    "wide_hysteresis": Unknown(0.0, 0.1, 0.03, -0.5, 0.8),
    "quick_creep": Unknown(0.0, 0.1, 0.05, -1.0, 1.0),
    "slow_creep": Unknown(0.1, 0.2, 0.05, -1.0, 2.0),
    "square_per_rad": Unknown(0.0, 0.5, 0.05, -10.0, 10.0),
    "cube_per_rad2": Unknown(0.0, 3.0, 0.3, -50.0, 50.0),
    "settling_gain": Unknown(0.0, 0.1, 0.02, -1.0, 1.0),  # while the grip creeps
    "drifting_gain_per_s": Unknown(0.0, 0.003, 0.0005, -0.05, 0.05),
}
AT = {name: index for index, name in enumerate(UNKNOWNS, 2)}
SHARED = 2 + len(UNKNOWNS)
_MEANS, _SPREADS, _LEAST_SPREADS, _LOWEST, _HIGHEST = np.array(list(UNKNOWNS.values())).T
LOWEST, HIGHEST = np.r_[np.log(0.35), -1.5, _LOWEST], np.r_[np.log(40), 1.3, _HIGHEST]
_SLOSH_SPREADS = np.array([3.0, 1.0])
_EM_STEPS = 10
_PRIOR_GRASPS = 1 / 3  # what the spreads before any grasp count for


def slosh_of(unknowns: Array) -> tuple[Array, Array]:
    """γ and ω, from the first two unknowns."""
    return np.exp(unknowns[..., 0]) - DECAY_OFFSET_PER_S, USUAL_RAD_S * np.exp(unknowns[..., 1])


def place_of(decay_per_s: Array | float, omega_rad_s: Array | float) -> Array:
    """The reverse of `slosh_of`: (..., 2)."""
    return np.log(np.array([decay_per_s + DECAY_OFFSET_PER_S, omega_rad_s / USUAL_RAD_S])).T


class Band(NamedTuple):
    """The resonances that a container may have. Shallow liquid steepens, and deep liquid does not.

    The default is a lying bottle's, which is what every model of version 1 knew.
    """

    low_hz: float = 0.5
    high_hz: float = 2.5
    shallow: bool = True


class Gaussian(NamedTuple):
    mean: Array
    precision: Array


@dataclass(frozen=True, eq=False)
class RigPrior:
    """An unknown's mean is its row of `trends` times (1, the first unknown, the second)."""

    trends: Array  # (unknowns, 3)
    spreads: Array  # (unknowns,)

    @classmethod
    def untrained(cls, **changes: tuple[float, float]) -> Self:
        """`changes` give another mean and spread for some unknowns."""
        rows = [changes.get(name, unknown[:2]) for name, unknown in UNKNOWNS.items()]
        means, spreads = np.array(rows).T
        trends = np.c_[means, np.zeros((len(means), 2))]
        trends[0, 2] = 2  # ω² grows as the depth.
        return cls(trends, spreads)

    def gaussian(self) -> Gaussian:
        """Over all the shared unknowns."""
        rows = np.eye(SHARED)
        rows[2:, :2] = -self.trends[:, 1:]
        rows /= np.r_[_SLOSH_SPREADS, self.spreads][:, None]
        return Gaussian(np.r_[0, 0, self.trends[:, 0]], rows.T @ rows)

    def means(self, slosh: Array) -> Array:
        """(..., unknowns), given the first two (..., 2)."""
        return self.trends[:, 0] + slosh @ self.trends[:, 1:].T

    def learnt(self, fits: Sequence[Gaussian], start: "RigPrior") -> Self:
        """The prior that explains best these posteriors, which were reached under this one.

        `start` is the prior before any grasp, and few grasps move it little.
        """
        own = self.gaussian()
        precisions = np.array([fit.precision - own.precision for fit in fits])
        shifts = np.array([fit.precision @ fit.mean - own.precision @ own.mean for fit in fits])
        inputs = np.array([[1, *fit.mean[:2]] for fit in fits])
        held = np.repeat(start.spreads**-2, 3)
        prior = self
        for _ in range(_EM_STEPS):
            mean, precision = prior.gaussian()
            covariances = np.linalg.inv(precisions + precision)
            means = np.einsum("gij,gj->gi", covariances, shifts + precision @ mean)
            departures = means[:, 2:] - prior.means(means[:, :2])
            rows = np.c_[-prior.trends[:, 1:], np.eye(len(UNKNOWNS))]
            unsure = rows @ covariances @ rows.T
            # A Newton step for the trends, where EM would crawl: a grasp's information about
            # them is the variance that it removed.
            weights = prior.spreads**-2
            information = np.diag(weights) - weights[:, None] * unsure * weights
            curvature = np.einsum("gij,ga,gb->iajb", information, inputs, inputs, optimize=True)
            slope = ((departures * weights).T @ inputs).ravel()
            slope += held * (start.trends - prior.trends).ravel()
            step = np.linalg.solve(curvature.reshape(len(held), -1) + np.diag(held), slope)
            # MacKay's update for the spreads, in which a grasp counts by how much it could tell.
            told = np.einsum("gii->i", information) / weights
            variances = (np.square(departures).sum(axis=0) + _PRIOR_GRASPS * start.spreads**2) / (
                told + _PRIOR_GRASPS
            )
            spreads = np.sqrt(variances).clip(_LEAST_SPREADS, 3 * start.spreads)
            prior = type(self)(prior.trends + step.reshape(-1, 3), spreads)
        return prior
