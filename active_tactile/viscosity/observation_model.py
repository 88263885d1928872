"""The decay and resonance to expect at each state, and the likelihood of those of a run.

The states are log10 of the viscosity in cSt, and a second: the fill, or if the container's size is
not known, its width in cm.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.constants import g
from scipy.interpolate import CubicSpline
from scipy.special import ndtr

from active_tactile.errors import InputError
from active_tactile.probing.quantity import Quantity
from active_tactile.viscosity.containers import UPRIGHT_WIDTHS_CM
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.fit.unknowns import USUAL_LEVER_M
from active_tactile.viscosity.quantities import FILL, WIDTH

Array = NDArray[np.float64]

# The nodes of a model's tables. They are part of its format.
LOG10_CST = np.linspace(-1, 4.5, 45)
FILLS = np.linspace(0.1, 0.9, 17)
WIDTHS_CM = np.geomspace(3, 20, len(FILLS))
PARTS = 5

# Shallow liquid is read best at middling fills, which the manual asks for.
_LIKELY_SHALLOW_FILLS, _LIKELY_DEEP_FILLS = (0.25, 0.75), (0.15, 0.9)
_TABLES = ("means", "deviations", "size_effects", "fit_scales")
_DEGREES_OF_FREEDOM = 8
# A loss that no model holds, such as foam's, only ever adds to the decay. Nobody measured the knock
# of a ring-down, and real ones of thin liquids have died as fast as oil's: the median and that
# chance are round figures from benchmarks/results/real_liquids.md.
_MEDIAN_LOSS_PER_S = 0.4
_LOSS_CHANCE, _RING_DOWN_LOSS_CHANCE = 0.01, 0.5
# At a known fill the resonance can refute such a loss, so it may be given a real chance. This one
# widens a calibrated run by under a tenth. Half of it misses 10% of `benchmarks.flaws`' foam.
_REFUTABLE_LOSS_CHANCE = 0.1
# A container of unknown size has a round one's tables. In theory a box's decay goes as about this
# power of its width across the motion, and so of its slosh's mass, and a square one's is a fifth
# higher. The power and the usual section are chosen on `benchmarks.containers usual --seed 0`.
_SECTION_POWER, _USUAL_SECTION, _MASS_RATIOS = -0.4, 0.1, (0.4, 2.5)
_TELLING_EVIDENCE = 27.0  # of the force, at which the mass is known to 30%, as shapes differ
_ROUND_SLOSH_KG_PER_M3 = 8912.0  # of (g/ω²)³: 2πρξ²/(ξ² − 1), with the Bessel root ξ = 1.8412
_USUAL_SENSOR_M = 0.1  # a UR5e's, below the axis. 5 cm more would change a viscosity by a tenth.


class Expected(NamedTuple):
    """Of the logarithms of the decay and the resonance. Each is (parts, viscosities, seconds)."""

    decay: Array
    resonance: Array
    decay_variance: Array
    resonance_variance: Array
    covariance: Array


@dataclass(frozen=True, eq=False)
class ObservationModel:
    """Tables over LOG10_CST and `nodes`. Each holds the decay's first, then the resonance's.

    Where the decay that the wall adds is poorly known, the model is a mixture of equal parts, from
    the least such decay to the most. Otherwise it has one part.
    """

    means: Array  # (2, parts, viscosities, nodes), of the logarithms
    deviations: Array  # the same shape: the model's own error, and the scatter between grasps
    size_effects: Array  # (2, 2, 1, viscosities, nodes): of a container a little wider, or longer
    fit_scales: Array  # (2,): how much a fit understates its errors
    second: Quantity = FILL
    shallow: bool = True

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], second: Quantity, shallow: bool) -> Self:
        means, deviations, effects, scales = (arrays[name] for name in _TABLES)
        table = (len(LOG10_CST), len(FILLS))
        shapes = [[(2, parts, *table)] * 2 + [(2, 2, 1, *table), (2,)] for parts in (1, PARTS)]
        if [arrays[name].shape for name in _TABLES] not in shapes or (deviations <= 0).any():
            raise InputError("the model's tables of the liquid are damaged: train it again")
        return cls(means, deviations, effects, scales, second, shallow)

    def to_arrays(self) -> dict[str, Array]:
        return {name: getattr(self, name) for name in _TABLES}

    @property
    def nodes(self) -> Array:
        return WIDTHS_CM if self.second == WIDTH else FILLS

    @property
    def likely(self) -> tuple[float, float]:
        """The second states between which the prior is level."""
        if self.second == WIDTH:
            return UPRIGHT_WIDTHS_CM
        return _LIKELY_SHALLOW_FILLS if self.shallow else _LIKELY_DEEP_FILLS

    @cached_property
    def tells_fill(self) -> bool:
        """Whether the resonance changes over the middle half of the fills by more than its error.

        In a deep upright container it does not.
        """
        middle = self.expected(np.zeros(1), np.linspace(*_LIKELY_SHALLOW_FILLS, 5), False)
        change, error = np.ptp(middle.resonance[0]), np.sqrt(middle.resonance_variance.mean())
        return self.second == FILL and bool(self.shallow or change > 4 * error)

    def at_nodes(self, seconds: ArrayLike) -> Array:
        """(..., nodes): the weights that interpolate a table at these second states."""
        return self._splines[1](np.clip(seconds, self.nodes[0], self.nodes[-1]))

    def expected(self, log10_cst: Array, seconds: Array, same_container: bool = True) -> Expected:
        """On the grid of these states. Unless `same_container`, its size is a little open."""
        rows, columns = self._splines[0](log10_cst), self.at_nodes(seconds).T
        effects = rows @ self.size_effects @ columns * (not same_container)
        variances = np.exp(2 * rows @ np.log(self.deviations) @ columns)
        variances += np.square(effects).sum(axis=0)
        decay, resonance = rows @ self.means @ columns
        return Expected(decay, resonance, variances[0], variances[1], effects.prod(1).sum(0))

    def compare(self, run: RunValues, expected: Expected) -> tuple[Array, Array, Array]:
        """At each state: the squared Mahalanobis distance, the Student-t likelihood, and that
        likelihood with a loss that the model does not hold."""
        offset = decay_offset(run.decay_per_s, run.decay_std_per_s)
        section = _of_section(run) if self.second == WIDTH else 0.0
        decay, measured = np.exp(expected.decay + section), run.decay_per_s + offset
        share = decay / (decay + offset)
        first = np.log(measured / (decay + offset))
        second = np.log(run.resonance_hz) - expected.resonance
        stds = self.fit_scales * [run.decay_std_per_s / measured, run.log_resonance_std]
        a = share**2 * expected.decay_variance + stds[0] ** 2
        b = share * expected.covariance + run.correlation * stds.prod()
        c = expected.resonance_variance + stds[1] ** 2
        determinant = a * c - b**2
        distances = (c * first**2 - 2 * b * first * second + a * second**2) / determinant
        viscous = (_student(distances, 2) / np.sqrt(determinant)).mean(axis=0)

        # With an unknown loss, the decay is only a bound. Such losses have a Lomax distribution.
        detuning, excess = second[0] ** 2 / c[0], np.maximum(run.decay_per_s - decay[0], 0)
        scale = _MEDIAN_LOSS_PER_S + run.decay_std_per_s
        lossy = ndtr(first[0] / np.sqrt(a[0])) * measured * scale / (scale + excess) ** 2
        lossy *= _student(detuning, 1) / np.sqrt(c[0])
        distance = distances.min(axis=0)
        if run.is_ring_down:
            distance = np.where(excess > 0, detuning, distance)
        return distance, viscous, lossy

    @cached_property
    def _splines(self) -> list[CubicSpline]:
        return [CubicSpline(nodes, np.eye(len(nodes))) for nodes in (LOG10_CST, self.nodes)]


def mass_ratio(run: RunValues) -> float:
    """What swings, over deep water's slosh in the round container that rings alike, or else 1.

    A fit's waves are those of a liquid at the usual lever, and the slosh's torque tells its own.
    """
    pendulum_m = g / (math.tau * run.resonance_hz) ** 2
    drive = (run.slosh_arm_m + _USUAL_SENSOR_M) / abs(USUAL_LEVER_M - pendulum_m)
    return run.slosh_n_per_rad / g / drive / (_ROUND_SLOSH_KG_PER_M3 * pendulum_m**3) or 1.0


def _of_section(run: RunValues) -> float:
    """What an unknown cross-section adds to the logarithm of the decay.

    The less swings at a resonance, the more wall it has, as in a flat carton. That mass rests on
    the force, which is noisier than the torque that gives most of the evidence.
    """
    if not (run.slosh_n_per_rad and run.torque_noise_nm):
        return _USUAL_SECTION
    noisier = 1 + (run.slosh_arm_m * run.force_noise_n / run.torque_noise_nm) ** 2
    told = run.slosh_evidence / (run.slosh_evidence + _TELLING_EVIDENCE * noisier)
    measured = _SECTION_POWER * np.log(np.clip(mass_ratio(run), *_MASS_RATIOS))
    return float(told * measured + (1 - told) * _USUAL_SECTION)


def decay_offset(decay_per_s: Array | float, std_per_s: Array | float) -> Array:
    """Decays are compared as log(γ + this), since noise may bring a small one near or below 0."""
    return np.maximum(np.minimum(4 * std_per_s, 0.5), 0.02 - 2 * decay_per_s)


def loss_chance(run: RunValues, fill_known: bool) -> float:
    """The prior probability of a loss that is linear in the wave, and not viscous."""
    shaken = _REFUTABLE_LOSS_CHANCE if fill_known else _LOSS_CHANCE
    return _RING_DOWN_LOSS_CHANCE if run.is_ring_down else shaken


def draw_ring_down_loss(rng: np.random.Generator) -> float:
    """In 1/s. A calibration's ring-downs have them too, or one would pass for the wall's decay."""
    return _MEDIAN_LOSS_PER_S * rng.pareto(1) * (rng.random() < _RING_DOWN_LOSS_CHANCE)


def _student(distances: Array, dimensions: int) -> Array:
    """The density at these squared distances."""
    scale, power = _DEGREES_OF_FREEDOM - 1, (_DEGREES_OF_FREEDOM + dimensions) / 2
    norm = math.gamma(power) / math.gamma(_DEGREES_OF_FREEDOM / 2)
    return norm / (math.pi * scale) ** (dimensions / 2) * (1 + distances / scale) ** -power
