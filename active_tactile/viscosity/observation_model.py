"""A physical model: the slosh to expect of each viscosity and fill, and how surely."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

from active_tactile.errors import InputError
from active_tactile.viscosity.fit.features import RunValues

Array = NDArray[np.float64]

# The nodes of a model's tables. They are part of its format.
LOG10_CST = np.linspace(-1, 4.5, 45)
FILLS = np.linspace(0.1, 0.9, 17)
PARTS = 5
_DEGREES_OF_FREEDOM = 8
_ACROSS_VISCOSITIES, _ACROSS_FILLS = (CubicSpline(x, np.eye(len(x))) for x in (LOG10_CST, FILLS))


class Expected(NamedTuple):
    """Of the logarithms of the decay and the resonance. Each is (parts, viscosities, fills)."""

    decay: Array
    resonance: Array
    decay_variance: Array
    resonance_variance: Array
    covariance: Array


@dataclass(frozen=True, eq=False)
class ObservationModel:
    """Tables over LOG10_CST and FILLS. Each holds the decay's first, then the resonance's.

    Where the decay that the bottle's wall adds is poorly known, the law is a mixture of equal
    parts, from the least such decay to the most. Otherwise it has one part.
    """

    means: Array  # (2, parts, viscosities, fills), of the logarithms
    deviations: Array  # the same shape: the law's own error, and the scatter between grasps
    size_effects: Array  # (2, 2, 1, viscosities, fills): of a bottle a little wider, or longer
    fit_scales: Array  # (2,): how much a fit understates its errors

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        found = [arrays.get(field.name, np.empty(0)) for field in fields(cls)]
        table = (len(LOG10_CST), len(FILLS))
        mixed = [(2, parts, *table) for parts in (1, PARTS)]
        shapes = [[own, own, (2, 2, 1, *table), (2,)] for own in mixed]
        if [each.shape for each in found] not in shapes or (found[1] <= 0).any():
            raise InputError("the model's tables of the liquid are damaged: train it again")
        return cls(*found)

    def expected(self, log10_cst: Array, fills: Array, same_bottle: bool) -> Expected:
        """On the grid of these rising states. Unless `same_bottle`, its size is a little open."""

        def at(tables: Array) -> Array:
            return _ACROSS_VISCOSITIES(log10_cst) @ tables @ _ACROSS_FILLS(fills).T

        effects = at(self.size_effects) * (not same_bottle)
        variances = np.exp(2 * at(np.log(self.deviations))) + np.square(effects).sum(axis=0)
        decay, resonance = at(self.means)
        return Expected(decay, resonance, variances[0], variances[1], effects.prod(1).sum(0))

    def compare(self, run: RunValues, expected: Expected) -> tuple[Array, Array]:
        """At each state, the squared Mahalanobis distance and the Student-t likelihood."""
        offset = decay_offset(run.decay_per_s, run.decay_std_per_s)
        decay = np.exp(expected.decay)
        share = decay / (decay + offset)
        first = np.log((run.decay_per_s + offset) / (decay + offset))
        second = np.log(run.resonance_hz) - expected.resonance
        stds = self.fit_scales * [
            run.decay_std_per_s / (run.decay_per_s + offset),
            run.log_resonance_std,
        ]
        a = share**2 * expected.decay_variance + stds[0] ** 2
        b = share * expected.covariance + run.correlation * stds.prod()
        c = expected.resonance_variance + stds[1] ** 2
        determinant = a * c - b**2
        distance = (c * first**2 - 2 * b * first * second + a * second**2) / determinant
        tails = (1 + distance / (_DEGREES_OF_FREEDOM - 1)) ** -(_DEGREES_OF_FREEDOM / 2 + 1)
        return distance.min(axis=0), (tails / np.sqrt(determinant)).mean(axis=0)


def decay_offset(decay_per_s: Array | float, std_per_s: Array | float) -> Array:
    """Decays are compared as log(γ + this), since noise may bring a small one near or below 0."""
    return np.maximum(np.minimum(4 * std_per_s, 0.5), 0.02 - 2 * decay_per_s)
