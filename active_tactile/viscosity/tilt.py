"""The limit on the surface's tilt, for every liquid that is still possible."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.constants import g

from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.shake import Shake
from active_tactile.probing.space import ActionSpace
from active_tactile.viscosity.detection import expected_evidence, knows_pose, least_distance_m
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.fit.unknowns import USUAL_LEVER_M
from active_tactile.viscosity.shakes import SMALLEST_SHAKE_RAD
from active_tactile.viscosity.slosh_grid import Mask, SloshGrid

STEEPEST_RAD = 0.2
# It is the tilt of the plane that fits the surface best, and a little of it is kept for the higher
# modes. Shallow waves steepen, and larger ones would strike a lying bottle's roof.
_LARGEST_DEEP_RAD, _LARGEST_SHALLOW_RAD = 0.175, 0.12
# A slow shake, which leaves under this share of its wave behind, may go this much further.
_PASSING_SHARE, _PASSING_RAD = 0.3, 0.015
# A little liquid in a wide container rings as slowly as a deep one, and is far less visible.
# It is taken to be this much, or this share of what was weighed.
_LIGHTEST_KG, _SLOSHING_SHARE = 0.05, 0.4
# A fit finds about half of a faint slosh's evidence, and noise alone gives it this much.
_FOUND_SHARE, _NOISE_EVIDENCE = 0.5, 7.0
_SURE_STDS = 2.5
# With less evidence, the resonance may be a peak in the noise: solids have given up to 41.
_SURE_EVIDENCE = 45.0
_LIKE_A_TONE_PER_S = 0.3  # as in the fit's summary
# A point of the grid stands for the liquids around it, which may show this many times less.
_BETWEEN_POINTS = 1.5


def still_possible(
    grid: SloshGrid, run: RunValues, least_ml: float, done: Sequence[Shake], before: Mask
) -> Mask:
    """The points that would not surely have shown more, and that ring as any slosh found does.

    `least_ml` is what the container was weighed to hold at least, or 0. A faint slosh may be noise,
    so it leaves all that was possible `before` it.
    """
    far_enough = np.r_[grid.distances_m[1:] > least_distance_m(run), [[[True]]]]
    if grid.shallow and run.sloshes:  # It is measured, and its evidence shrinks as it steepens.
        return far_enough & grid.like(run)
    evidence = expected_evidence(grid, grid.distances_m, run, done)[0] / _BETWEEN_POINTS
    if not grid.shallow:
        lightest_kg = max(_LIGHTEST_KG, _SLOSHING_SHARE * least_ml / 1e3)
        evidence *= knows_pose(run) * np.minimum(lightest_kg / grid.masses_kg, 1) ** 2
    # The root of a chi-squared scatters by 1 about its expectation.
    sure = np.sqrt(max(run.most_evidence, _NOISE_EVIDENCE) / _FOUND_SHARE) + _SURE_STDS
    possible = evidence < sure**2
    possible[:, -1] = True
    if run.sloshes:
        possible = (possible & grid.like(run)) | (before & (run.slosh_evidence < _SURE_EVIDENCE))
    if not grid.shallow and rings_steadily(run, done):
        possible |= grid.like(run)
    return far_enough & possible


def rings_steadily(run: RunValues, done: Sequence[Shake]) -> bool:
    """A fit discounts such a slosh, which might be a hum. So its wave counts, not its evidence."""
    felt_rad = run.wave_rad * USUAL_LEVER_M / g * (2 * np.pi * run.resonance_hz) ** 2
    evidence = (felt_rad / run.noise_rad) ** 2 / 2 * sum(shake.period_s for shake in done)
    return run.decay_per_s < _LIKE_A_TONE_PER_S and (run.sloshes or evidence > _SURE_EVIDENCE)


def safe_shakes(
    grid: SloshGrid,
    space: ActionSpace,
    made: Sequence[Shake],
    possible: Mask,
    ringing_rad: float = math.inf,
    lever_m: float = 0.0,
) -> ActionSpace:
    """Each made small enough, or left out if it cannot be.

    `ringing_rad` is a measured wave, and `lever_m` the load's measured distance from the axis.
    """
    limit_rad = _LARGEST_SHALLOW_RAD if grid.shallow else _LARGEST_DEEP_RAD
    limit_rad /= max(1, lever_m / grid.distances_m.max())
    left_rad = np.minimum(grid.left_ringing(made), ringing_rad)
    room = np.where(possible, limit_rad - left_rad, np.inf)
    ceiling, kept = space.ceiling or Ceiling(), []
    least_rad = max(SMALLEST_SHAKE_RAD, ceiling.smallest_amplitude_rad)
    largest: dict[tuple[float, ...], float] = {}
    for shake in space.shakes:
        if (motion := (shake.frequency_hz, shake.duration_s, shake.fade_s)) not in largest:
            waves = grid.waves(shake)
            passing = _PASSING_RAD * (waves.left[:, 0].max() < _PASSING_SHARE * waves.largest.max())
            most_rad = ((room.clip(0 if passing else -np.inf) + passing) / waves.largest).min(
                initial=1
            )
            largest[motion] = math.floor(1e4 * most_rad) / 1e4
        if shake.amplitude_rad <= largest[motion]:
            kept.append(shake)
        elif largest[motion] >= least_rad and not ceiling.only:
            kept.append(replace(shake, amplitude_rad=largest[motion]))
    return replace(space, shakes=tuple(dict.fromkeys(kept)))
