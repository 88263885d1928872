"""The limit on the surface's tilt, for every liquid that is still possible."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.constants import g

from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.shake import Shake
from active_tactile.probing.space import ActionSpace
from active_tactile.viscosity.checks import MEASURABLE_FILLS
from active_tactile.viscosity.detection import would_show
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.fit.unknowns import Band
from active_tactile.viscosity.physical_model import PhysicalModel
from active_tactile.viscosity.quantities import WIDTH
from active_tactile.viscosity.response import Array, Transform
from active_tactile.viscosity.shakes import SMALLEST_SHAKE_RAD

STEEPEST_RAD = 0.2
# A mode's steepest slope is up to 1.33 times its equivalent tilt, and a little is kept for the
# higher modes. Shallow waves steepen, and larger ones would strike a lying bottle's roof.
_LARGEST_DEEP_RAD, _LARGEST_SHALLOW_RAD = 0.14, 0.12
# The liquid's greatest distance below the rocking axis.
FARTHEST_UPRIGHT_M, FARTHEST_LYING_M = 0.35, 0.1
_UPRIGHT_HZ = (2.45, 4.85)  # the resonances of containers 15 and 4 cm wide
_TOKEN_WAVE_RAD = 0.004  # A shake that adds no more than this is always allowed.
_DECAYS_PER_S = np.array([0.04, 0.2, 0.45, 0.9, 1.7, 3.2, 6.0])
_RESONANCE_STEP = 0.03
_STEPS_A_CYCLE = 10
_SURE_STDS = 3.0

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class _Grid:
    """All that a container of this band might do: a grid of distances, decays and resonances."""

    band: Band

    @cached_property
    def distances_m(self) -> Array:
        farthest_m = FARTHEST_LYING_M if self.band.shallow else FARTHEST_UPRIGHT_M
        return np.linspace(0, farthest_m, 2 if self.band.shallow else 6)[:, None, None]

    @property
    def decays_per_s(self) -> Array:
        return _DECAYS_PER_S[:, None]

    @cached_property
    def resonances_hz(self) -> Array:
        low, high = np.log([self.band.low_hz, self.band.high_hz])
        return np.exp(np.arange(low - _RESONANCE_STEP, high + 2 * _RESONANCE_STEP, _RESONANCE_STEP))

    def like(self, run: RunValues) -> Mask:
        """Those that ring as the run does, or as near to it as the grid has."""
        slowest = run.decay_per_s - _SURE_STDS * run.decay_std_per_s
        decays = np.r_[_DECAYS_PER_S[1:], np.inf][:, None] > slowest
        apart = np.abs(np.log(self.resonances_hz / run.resonance_hz))
        return decays & (
            apart <= apart.min() + _RESONANCE_STEP + _SURE_STDS * run.log_resonance_std
        )

    def left_ringing(self, made: Sequence[Shake]) -> Array:
        """The largest wave that these shakes can have left by the end of the last rest."""
        left = np.zeros(1)
        for shake in made:
            # The pauses between shakes are not known, so their waves may add up.
            since_s = max(shake.rest_s - 0.5 / self.band.low_hz, 0)
            own = shake.amplitude_rad * _waves(self, *_motion_of(shake))[1]
            left = left * np.exp(-self.decays_per_s * shake.period_s)
            left = left + own * np.exp(-self.decays_per_s * since_s)
        return left


class TiltLimit:
    """Keeps the surface under STEEPEST_RAD, whatever the container of this model holds."""

    def __init__(self, model: PhysicalModel) -> None:
        own = resonances_of(model)
        if not own.shallow:  # Its name may be wrong, and the first shake must be safe even so.
            own = Band(min(own.low_hz, _UPRIGHT_HZ[0]), max(own.high_hz, _UPRIGHT_HZ[1]), False)
        self._grid, modes = _grid_of(own), model.modes
        # The mass of the mode that rings at each resonance, or of a lighter one.
        faster = 2 * np.pi * self._grid.resonances_hz[:, None] <= modes.rad_s
        self._masses_kg = np.where(faster, modes.mass_kg, modes.mass_kg.min()).max(axis=1)
        if own.shallow or model.observation_model.second != WIDTH:
            self._masses_kg = modes.mass_kg.min()

    def safe(
        self,
        space: ActionSpace,
        made: Sequence[Shake],
        run: RunValues | None,
        measured: Sequence[Shake],
    ) -> ActionSpace:
        """Its shakes made small enough, or left out if they cannot be.

        `run` is of the `measured` shakes, which are those that were `made` less any dropped ones.
        """
        grid, possible, left = self._grid, np.True_, self._grid.left_ringing(made)
        if run and run.sloshes and not run.is_ring_down:
            possible = grid.like(run)
            if grid.band.shallow and len(made) == len(measured):  # Steep waves die sooner.
                left = np.minimum(left, run.wave_rad)
        elif run and not run.is_ring_down and (run.force_noise_n or grid.band.shallow):
            slosh = grid.decays_per_s, grid.resonances_hz, self._masses_kg, grid.distances_m
            possible = (would_show(run, measured, *slosh) < 1) | (slosh[0] == _DECAYS_PER_S[-1])
        limit_rad = _LARGEST_SHALLOW_RAD if grid.band.shallow else _LARGEST_DEEP_RAD
        room = np.where(possible, np.maximum(limit_rad - left, _TOKEN_WAVE_RAD), np.inf)
        motions = {_motion_of(shake) for shake in space.shakes}
        largest = {each: _rounded_down((room / _waves(grid, *each)[0]).min()) for each in motions}
        ceiling, kept = space.ceiling or Ceiling(), []
        least_rad = max(SMALLEST_SHAKE_RAD, ceiling.smallest_amplitude_rad)
        for shake in space.shakes:
            if shake.amplitude_rad <= (most_rad := largest[_motion_of(shake)]):
                kept.append(shake)
            elif most_rad >= least_rad and not ceiling.only:
                kept.append(replace(shake, amplitude_rad=most_rad))
        return replace(space, shakes=tuple(dict.fromkeys(kept)))


@lru_cache(maxsize=16)
def resonances_of(model: PhysicalModel) -> Band:
    """Those of a thin liquid, at the likely widths or at any fill that can be read."""
    observed = model.observation_model
    seconds = np.linspace(*(observed.likely if observed.second == WIDTH else MEASURABLE_FILLS), 5)
    hz = np.exp(observed.expected(np.zeros(1), seconds).resonance)
    return Band(round(float(hz.min()), 2), round(float(hz.max()), 2), model.pipeline.band.shallow)


_grid_of = lru_cache(maxsize=16)(_Grid)


def _motion_of(shake: Shake) -> tuple[float, float, float]:
    return round(shake.frequency_hz, 2), shake.duration_s, shake.fade_s


def _rounded_down(amplitude_rad: float) -> float:
    return math.floor(min(amplitude_rad, 1) * 1e4) / 1e4


@lru_cache(maxsize=1024)
def _waves(grid: _Grid, frequency_hz: float, duration_s: float, fade_s: float) -> Array:
    """(2, *the grid): a unit shake's largest wave, and its largest after the motion."""
    step_s = 1 / (_STEPS_A_CYCLE * max(grid.band.high_hz, frequency_hz))
    times_s = np.arange(0, duration_s + 0.6 / grid.band.low_hz, step_s)
    transform = Transform(len(times_s), step_s)
    drives = transform.forward(Shake(frequency_hz, 1, duration_s, 0, fade_s).motion(times_s)[::2])
    resonators = transform.resonator(grid.decays_per_s, 2 * np.pi * grid.resonances_hz)
    tilted, swung = transform.inverse(drives[:, None, None] * resonators)
    waves = np.abs(tilted + (grid.distances_m / g).astype(np.float32)[..., None] * swung)
    return np.array([waves.max(axis=-1), waves[..., times_s >= duration_s].max(axis=-1)])
