"""All that a container's liquid might do: a grid of distances, decays and resonances."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.constants import g

from active_tactile.hardware.shake import Shake
from active_tactile.viscosity.checks import MEASURABLE_FILLS
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.fit.unknowns import Band
from active_tactile.viscosity.physical_model import PhysicalModel
from active_tactile.viscosity.quantities import WIDTH
from active_tactile.viscosity.response import Array, Transform

# The liquid's greatest distance below the rocking axis.
FARTHEST_UPRIGHT_M, FARTHEST_LYING_M = 0.33, 0.1
_UPRIGHT_HZ = (1.9, 4.85)  # the resonances of a shallow pan, and of a container 4 cm wide
# The least is the wall's boundary layer at 0.5 cSt, in the widest container.
_DAMPING_RATIOS = np.array([0.0018, 0.008, 0.016, 0.032, 0.06, 0.1, 0.17, 0.3])
_WIDEST_HZ = 2.45  # of a deep liquid 15 cm wide
BESSEL_ROOT = 1.8412  # A deep, round container of radius R has ω² = g times this over R.
_RESONANCE_STEP = 0.03
_STEPS_A_CYCLE = 10
_SURE_STDS = 3.0

Mask = NDArray[np.bool_]


class Waves(NamedTuple):
    """What a shake of one radian does at each point of the grid."""

    largest: Array
    left: Array  # the largest once the motion is over


@dataclass(frozen=True, eq=False)
class Modes:
    """Slosh modes. The arrays broadcast."""

    decays_per_s: Array
    resonances_hz: Array
    masses_kg: Array

    @cached_property
    def poles(self) -> NDArray[np.complex128]:
        """A mode too thick to ring is taken to ring slowly."""
        omega = 2 * np.pi * self.resonances_hz
        ringing = np.sqrt(np.maximum(omega**2 - self.decays_per_s**2, 0.1 * omega**2))
        return 1j * ringing - self.decays_per_s


@dataclass(frozen=True, eq=False)
class SloshGrid(Modes):
    """The arrays broadcast to (distances, decays, resonances). The masses are deep liquid's."""

    shallow: bool
    distances_m: Array

    def like(self, run: RunValues) -> Mask:
        """The points that ring as the run does, and their neighbours."""
        slowest = run.decay_per_s - _SURE_STDS * run.decay_std_per_s
        decays = np.r_[self.decays_per_s[1:], np.inf * self.decays_per_s[:1]] > slowest
        apart = np.abs(np.log(self.resonances_hz / run.resonance_hz))
        return decays & (
            apart <= apart.min() + _RESONANCE_STEP + _SURE_STDS * run.log_resonance_std
        )

    def waves(self, shake: Shake) -> Waves:
        return _waves(self, round(shake.frequency_hz, 2), shake.duration_s, shake.fade_s)

    def left_ringing(self, made: Sequence[Shake]) -> Array:
        """The largest wave that these shakes can have left by the end of the last rest."""
        left = np.zeros(1)
        for shake in made:
            # The pauses between shakes are not known, so their waves may add up.
            since_s = np.maximum(shake.rest_s - 0.5 / self.resonances_hz, 0)
            own = (
                shake.amplitude_rad * self.waves(shake).left * np.exp(-self.decays_per_s * since_s)
            )
            left = own + left * np.exp(-self.decays_per_s * shake.period_s)
        return left


def round_mode_kg(resonance_hz: Array | float) -> Array:
    """The mass that sloshes in a deep, round container of water with this resonance."""
    radius_m = BESSEL_ROOT * g / np.square(2 * np.pi * resonance_hz)
    return 1e3 * np.pi * radius_m**3 * 2 / (BESSEL_ROOT * (BESSEL_ROOT**2 - 1))


@lru_cache(maxsize=16)
def resonances_of(model: PhysicalModel) -> Band:
    """Those of a thin liquid, at the likely widths or at any fill that can be read."""
    observed = model.observation_model
    seconds = np.linspace(*(observed.likely if observed.second == WIDTH else MEASURABLE_FILLS), 5)
    hz = np.exp(observed.expected(np.zeros(1), seconds).resonance)
    return Band(round(float(hz.min()), 2), round(float(hz.max()), 2), model.pipeline.band.shallow)


@lru_cache(maxsize=16)
def grid_of(model: PhysicalModel) -> SloshGrid:
    low_hz, high_hz, shallow = resonances_of(model)
    distances_m = np.linspace(0, FARTHEST_LYING_M, 2)
    if not shallow:  # Its name may be wrong, and the first shake must be safe even so.
        low_hz, high_hz = min(low_hz, _UPRIGHT_HZ[0]), max(high_hz, _UPRIGHT_HZ[1])
        distances_m = np.r_[0, np.linspace(0.1, FARTHEST_UPRIGHT_M, 9)]
    steps = round(np.log(high_hz / low_hz) / _RESONANCE_STEP)
    resonances_hz = np.geomspace(low_hz, high_hz, steps + 1)
    omega, modes = 2 * np.pi * resonances_hz, model.modes
    masses_kg = 0 * omega + modes.mass_kg.min() if shallow else round_mode_kg(resonances_hz)
    decays = _DAMPING_RATIOS[:, None] * omega * (2 if shallow else 1)
    if not shallow:  # A narrower container damps more.
        decays[0] *= (resonances_hz / _WIDEST_HZ).clip(1) ** 1.5
    return SloshGrid(decays, resonances_hz, masses_kg, shallow, distances_m[:, None, None])


@lru_cache(maxsize=1024)
def _waves(grid: SloshGrid, frequency_hz: float, duration_s: float, fade_s: float) -> Waves:
    step_s = 1 / (_STEPS_A_CYCLE * max(grid.resonances_hz[-1], frequency_hz))
    times_s = np.arange(0, duration_s + 0.6 / grid.resonances_hz[0], step_s)
    transform, moving = Transform(len(times_s), step_s), round(duration_s / step_s)
    drives = transform.forward(Shake(frequency_hz, 1, duration_s, 0, fade_s).motion(times_s)[::2])
    resonators = transform.resonator(grid.decays_per_s, 2 * np.pi * grid.resonances_hz)
    tilted, swung = transform.inverse(drives[:, None, None] * resonators)
    waves = np.abs(tilted + (grid.distances_m / g).astype(np.float32)[..., None] * swung)
    return Waves(waves.max(axis=-1), waves[..., moving:].max(axis=-1))
