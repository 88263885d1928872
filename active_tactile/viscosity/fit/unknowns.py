"""What a fit estimates beside the slosh's decay and resonance, and the prior that a model holds.

The prior is Gaussian, with means that are linear in the decay and the resonance, because the fill
moves them all.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# The first two unknowns are log(γ + DECAY_OFFSET) and log(ω / USUAL_RAD_S). Noise may make a small
# γ negative.
DECAY_OFFSET_PER_S = 0.5
USUAL_RAD_S = 6.8
GAIN_STEP = 0.04  # how far the logarithm of a rubber pad's gain may move between shakes
HELD = 1e-6  # the spread of an unknown that stays at its mean
DELAYS_S = (-0.7, 2.2)  # how early and how late a sensor's stamps may be
_SLOSH_SPREADS = np.array([3.0, 1.0])


class Unknown(NamedTuple):
    """Its prior for a lying bottle in rubber pads, before any calibration, and its bounds."""

    mean: float
    spread: float
    least_spread: float  # that a calibration may conclude
    open_spread: float  # the least on a rig that is not as the model knows it
    lowest: float = -math.inf
    highest: float = math.inf


# Loads are in radians: the tilt whose settled liquid has the same moment. `forward` has the maths.
UNKNOWNS = {
    "log_depth": Unknown(-0.94, 0.3, 0.05, 0.3, -2.5, 1.0),  # log kH
    "steepening": Unknown(0.8, 0.4, 0.05, 0.4, -1.0, 2.5),  # ε over its theoretical 4/πkH
    "bores_per_s_rad": Unknown(0.5, 0.7, 0.05, 0.05, 0.0),  # β
    "eddies_per_s_rad": Unknown(0.0, 2.5, 0.05, 0.3, 0.0),  # κ
    "contact_line_rad_per_s": Unknown(0.0, 0.002, 0.00005, 0.0003, 0.0),  # f
    "softening_per_rad2": Unknown(0.0, HELD, 0.1, HELD),  # σ
    "lever_s2": Unknown(0.003, 0.002, 0.0002, 0.008, -0.05, 0.05),  # ℓ/g
    "reach_s2": Unknown(0.0, HELD, 0.0002, 0.01, -0.2, 0.2),  # the sensor's lever, less that
    "memory": Unknown(0.0, 0.3, 0.01, 0.3, -3.0, 3.0),  # the boundary layer's, per unit of γ/ω
    "weight": Unknown(-0.1, 0.4, 0.015, 3.0),  # of a mass off the joint's axis
    "inertia_s2": Unknown(0.007, 0.008, 0.002, 0.05),
    "delay_s": Unknown(0.02, 0.06, 0.05, 0.9, *DELAYS_S),  # of the stamps
    "log_dead_band": Unknown(-5.0, 0.6, 0.3, 0.6, -7.5, -3.0),
    "narrow_hysteresis": Unknown(0.0, 0.15, 0.06, 0.15, -0.5, 0.8),
    "hysteresis": Unknown(0.1, 0.25, 0.06, 0.25, -0.5, 0.8),
    "wide_hysteresis": Unknown(0.0, 0.1, 0.03, 0.1, -0.5, 0.8),
    "quick_creep": Unknown(0.0, 0.1, 0.05, 0.5),
    "slow_creep": Unknown(0.1, 0.2, 0.05, 0.5),
    "square_per_rad": Unknown(0.0, 0.5, 0.05, 0.5),
    "cube_per_rad2": Unknown(0.0, 3.0, 0.3, 3.0),
    "second_tap": Unknown(0.0, HELD, 0.01, 1.0),  # of a smooth filter, or of the hand's spring
    "fourth_tap": Unknown(0.0, HELD, 0.01, 0.3),
    "settling_gain": Unknown(0.0, 0.1, 0.02, 0.1, -1.0, 1.0),  # while the grip creeps
    "drifting_gain_per_s": Unknown(0.0, 0.003, 0.0005, 0.003, -0.05, 0.05),
}
# What a sound rig lacks. A calibration does not learn these; each run looks for them anew.
FLAWS = {
    "backlash_rad": Unknown(0.0, HELD, HELD, 0.002),
    "viscous_friction_s": Unknown(0.0, HELD, HELD, 0.2),
    "sliding_friction": Unknown(0.0, HELD, HELD, 0.03),
    "sticking_friction": Unknown(0.0, HELD, HELD, 0.03),
    "third_tap": Unknown(0.0, HELD, HELD, 0.5),
    "high_pass_per_s": Unknown(0.0, HELD, HELD, 2.0, 0.0, 20.0),
}
AT = {name: index for index, name in enumerate(UNKNOWNS | FLAWS, 2)}
LEARNT, SHARED = 2 + len(UNKNOWNS), 2 + len(AT)
RUBBER = [*list(UNKNOWNS)[AT["narrow_hysteresis"] - 2 : AT["second_tap"] - 2], *list(UNKNOWNS)[-2:]]
WITHOUT_RUBBER = dict.fromkeys(RUBBER, (0.0, HELD)) | {"log_dead_band": (-5.0, HELD)}

# Deep liquid is linear, and the hand's load dwarfs it. The lever and the gain cannot be told apart,
# so waves are those of a liquid this far below the axis.
USUAL_LEVER_M = 0.25
DEEP = WITHOUT_RUBBER | {
    "log_depth": (1.0, HELD),
    "steepening": (0.0, HELD),
    "bores_per_s_rad": (0.0, HELD),
    "eddies_per_s_rad": (0.0, 4.0),
    "contact_line_rad_per_s": (0.0, 0.003),
    "softening_per_rad2": (0.3, 0.7),
    "lever_s2": (USUAL_LEVER_M / 9.81, HELD),
    "weight": (0.0, 1e4),
    "inertia_s2": (0.0, 200.0),
    "second_tap": (0.0, 0.3),
    "fourth_tap": (0.0, 0.03),
}


class Band(NamedTuple):
    """The resonances that a container may have. Shallow liquid steepens, and deep liquid does not.

    The default is a lying bottle's, which is what every model of version 1 knew.
    """

    low_hz: float = 0.5
    high_hz: float = 2.5
    shallow: bool = True

    @property
    def searched_rad_s(self) -> tuple[float, float]:
        """Wider, so that a container that is not the named one shows its own resonance."""
        return math.tau * self.low_hz / 1.5, math.tau * self.high_hz * 1.4

    @property
    def step_s(self) -> float:
        """Of the fit's clock. A shallow liquid's overtones need the finer one."""
        steps_a_cycle = 16 if self.shallow else 15
        return min(max(1 / (steps_a_cycle * self.high_hz), 0.0125), 0.025)


def slosh_of(unknowns: Array) -> tuple[Array, Array]:
    """γ and ω, from the first two unknowns."""
    return np.exp(unknowns[..., 0]) - DECAY_OFFSET_PER_S, USUAL_RAD_S * np.exp(unknowns[..., 1])


def place_of(decay_per_s: Array | float, omega_rad_s: Array | float) -> Array:
    """The reverse of `slosh_of`: (..., 2)."""
    return np.log(np.array([decay_per_s + DECAY_OFFSET_PER_S, omega_rad_s / USUAL_RAD_S])).T


class Gaussian(NamedTuple):
    """In information form, so that it may be flat in some directions, as a likelihood is."""

    precision: Array
    shift: Array  # the precision times the mean

    def times(self, other: "Gaussian") -> "Gaussian":
        return Gaussian(self.precision + other.precision, self.shift + other.shift)

    def marginal(self, count: int) -> "Gaussian":
        """Of the first unknowns."""
        precision, shift = self
        carried = precision[:count, count:] @ inverse(precision[count:, count:])
        return Gaussian(
            precision[:count, :count] - carried @ precision[count:, :count],
            shift[:count] - carried @ shift[count:],
        )


def inverse(precision: Array) -> Array:
    """Of (..., n, n) matrices whose unknowns differ greatly in scale."""
    scales = np.einsum("...ii->...i", precision) ** -0.5
    scales = scales[..., None] * scales[..., None, :]
    return np.linalg.inv(precision * scales + 1e-13 * np.eye(precision.shape[-1])) * scales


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
        trends[0, 2] = 2 * (spreads[0] > HELD)  # ω² grows as the depth.
        return cls(trends, spreads)

    def gaussian(self) -> Gaussian:
        """Over the first two unknowns and these."""
        rows = np.eye(2 + len(self.spreads))
        rows[2:, :2] = -self.trends[:, 1:]
        rows /= np.r_[_SLOSH_SPREADS, self.spreads][:, None]
        return Gaussian(rows.T @ rows, rows[2:].T @ (self.trends[:, 0] / self.spreads))

    def means(self, slosh: Array) -> Array:
        """(..., unknowns), given the first two (..., 2)."""
        return self.trends[:, 0] + slosh @ self.trends[:, 1:].T
