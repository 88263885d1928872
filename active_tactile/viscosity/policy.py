"""Rating shakes by what they should tell of the liquid, for their robot time."""

import cmath
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.constants import g

from active_tactile.hardware.shake import Shake
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.observation_model import Expected
from active_tactile.viscosity.physical_model import PhysicalModel
from active_tactile.viscosity.planner import Guess, covariances
from active_tactile.viscosity.quantities import FILL
from active_tactile.viscosity.response import Array

# A shake of 2.5 s more would narrow the viscosity's interval by under a tenth.
ENOUGH_NATS_PER_S = 0.04
# An upright container's answer is wanted within this time, and each second beyond costs this many
# more. The arm holds its pose before each fast shake.
_BUDGET_S, _OVERTIME, _HOLD_S = 10.0, 2.5, 0.2
# Charged to each shake. Without it the greedy choice is always the shortest, which a longer beats.
# `python -m benchmarks.viscosity tuning` compares other values.
OVERHEAD_CYCLES = 2.0
# Of the likely fills or widths, an error of a fiftieth counts as much as one of 10% in viscosity.
_SECOND_WEIGHT = 2.0
_PRIOR_STDS = np.array([1.0, 0.3])
# Before the first shake: the pads' noise in radians, and a UR5e's with a cup held from above.
_USUAL_NOISE_RAD, _USUAL_NOISE_NM = 5e-4, 2.7e-4
_USUAL_DISTANCE_M, _USUAL_ARM_M = 0.25, 0.15  # of the liquid below the axis, and below the sensor
# Log10 cSt, and the way from the lowest likely fill or width to the highest, on a log scale.
_FIRST_GUESSES = [(0.5, 0.17), (0.5, 0.8), (1.5, 0.5), (2.5, 0.8), (3.0, 0.4)]
_APART = np.array([0.05, 0.04])


class Ratings(NamedTuple):
    """For each candidate: the Fisher information that it adds in a second, and the nats in all."""

    per_second: Array
    nats: Array
    enough: bool = False  # that none would tell much


def rate(
    model: PhysicalModel,
    state: Array,
    run: RunValues | None,
    done: Sequence[Shake],
    candidates: Sequence[Shake],
    fill_known: bool = False,
) -> Ratings:
    """For a liquid at this state. The fit's real errors are taken to shrink as the linear ones."""
    observed = model.observation_model
    parts = observed.expected(*np.c_[state, state + _APART * [1, np.ptp(observed.likely)]])
    expected = Expected(*(each[len(each) // 2] for each in parts))
    decay, resonance = np.exp(expected.decay), expected.resonance
    changes = [[each[1, 0] - each[0, 0], each[0, 1] - each[0, 0]] for each in (decay, resonance)]
    slopes, cycle_s = changes / _APART, np.exp(-resonance[0, 0])
    wall = np.exp(parts.decay[:, 0, 0]).var()
    floor = np.diag(
        [decay[0, 0] ** 2 * expected.decay_variance[0, 0] + wall, expected.resonance_variance[0, 0]]
    )
    guess = _guess(model, state, decay[0, 0], 1 / cycle_s, run)
    before, after = covariances(model.pipeline.prior, guess, done, candidates)
    fits, real = np.concatenate([before[None], after]), np.ones(2)
    if run and run.sloshes:
        stds = observed.fit_scales * [run.decay_std_per_s, run.log_resonance_std]
        real = stds / np.sqrt(np.diag(before))
    prior = np.diag(
        (_PRIOR_STDS * [1, 1e-3 if fill_known and observed.second == FILL else 1]) ** -2
    )

    def of_states(errors: Array) -> Array:
        return np.linalg.inv(slopes.T @ np.linalg.inv(errors) @ slopes + prior)

    # The model's own errors are the same after any shake, and would only blunt the comparison.
    loss = np.einsum("kii,i->k", of_states(fits), [1, _SECOND_WEIGHT**2])
    left = np.log(of_states(fits * np.outer(real, real) + floor)[:, 0, 0])
    costs_s = np.array([shake.period_s for shake in candidates])
    if not model.pipeline.band.shallow:
        left_s = _BUDGET_S - sum(shake.period_s + _HOLD_S for shake in done) - _HOLD_S
        costs_s += _OVERTIME * (costs_s - max(left_s, 0)).clip(0)
    cycles = costs_s / cycle_s
    nats = np.maximum(left[0] - left[1:], 0) / 2
    return Ratings(
        (1 / loss[1:] - 1 / loss[0]) / (cycles + OVERHEAD_CYCLES) / cycle_s,
        nats,
        bool((nats / cycles / cycle_s).max() < ENOUGH_NATS_PER_S),
    )


@lru_cache(maxsize=16)
def rate_first(model: PhysicalModel, candidates: tuple[Shake, ...]) -> Ratings:
    """Before anything is known: by the mean nats over thin and thick liquids."""
    low, high = model.observation_model.likely
    states = np.array([(cst, low * (high / low) ** way) for cst, way in _FIRST_GUESSES])
    nats = np.mean([rate(model, state, None, (), candidates).nats for state in states], axis=0)
    overhead_s = OVERHEAD_CYCLES * 2 * np.pi / model.mode_at((low + high) / 2).rad_s
    return Ratings(nats / [shake.period_s + overhead_s for shake in candidates], nats)


def _guess(
    model: PhysicalModel, state: Array, decay: float, resonance_hz: float, run: RunValues | None
) -> Guess:
    seen = run if run and run.sloshes else None
    noise_rad = seen.noise_rad if seen else _USUAL_NOISE_RAD
    if model.pipeline.band.shallow:
        wave = seen and cmath.rect(seen.wave_rad, seen.wave_phase_rad)
        return Guess(decay, resonance_hz, noise_rad, wave=wave or None)
    mode = model.mode_at(state[1])
    noise_nm = (run and run.torque_noise_nm) or _USUAL_NOISE_NM
    noise_nm *= _USUAL_DISTANCE_M / _USUAL_ARM_M
    noise_rad = noise_nm * mode.rad_s**2 / (mode.mass_kg * g**2)
    return Guess(decay, resonance_hz, float(noise_rad), _USUAL_DISTANCE_M / g)
