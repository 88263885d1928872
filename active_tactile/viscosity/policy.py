"""Choosing the shake that tells most of the viscosity and the fill, for its robot time."""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from active_tactile.hardware.shake import Shake
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.fit.unknowns import RigPrior
from active_tactile.viscosity.observation_model import Expected, ObservationModel
from active_tactile.viscosity.planner import Slosh, covariances

Array = NDArray[np.float64]

# Ten seconds more would narrow the intervals by under a tenth.
ENOUGH_NATS_PER_S = 0.01
# An error of one point of fill counts as much as one of 0.04 in log10 cSt, which is 10%.
FILL_WEIGHT = 4.0
_PRIOR_STDS = np.array([1.0, 0.15])
_USUAL_NOISE_RAD = 5e-4
_FIRST_GUESSES = [(0.5, 0.3), (0.5, 0.6), (1.5, 0.45), (2.5, 0.6), (3.0, 0.4)]
# Charged to each shake. Without it the greedy choice is always the shortest, which a longer beats.
_OVERHEAD_S = 2.0
_APART = np.array([0.05, 0.02])


@dataclass(frozen=True, eq=False)
class Ratings:
    """For each candidate: the Fisher information that it adds in a second, and the nats in all."""

    per_second: Array
    nats: Array


def rate(
    law: ObservationModel,
    rig: RigPrior,
    state: Array,
    run: RunValues | None,
    done: Sequence[Shake],
    candidates: Sequence[Shake],
) -> Ratings:
    """For a liquid at this state. The fit's real errors are taken to shrink as the linear ones."""
    log10_cst, fills = np.c_[state, state + _APART]
    parts = law.expected(log10_cst, fills, same_bottle=True)
    expected = Expected(*(each[len(each) // 2] for each in parts))
    decay, resonance = np.exp(expected.decay), expected.resonance
    slopes = (
        np.array(
            [[each[1, 0] - each[0, 0], each[0, 1] - each[0, 0]] for each in (decay, resonance)]
        )
        / _APART
    )
    floor = np.diag(
        [decay[0, 0] ** 2 * expected.decay_variance[0, 0], expected.resonance_variance[0, 0]]
    )
    slosh = Slosh(decay[0, 0], np.exp(resonance[0, 0]), run.noise_rad if run else _USUAL_NOISE_RAD)
    if run:
        slosh = replace(slosh, wave=cmath.rect(run.wave_rad, run.wave_phase_rad))
    before, after = covariances(rig, slosh, done, candidates)
    fits = np.concatenate([before[None], after])
    if run:
        real = (
            law.fit_scales * [run.decay_std_per_s, run.log_resonance_std] / np.sqrt(np.diag(before))
        )
    else:
        real = np.ones(2)
    prior = np.diag(_PRIOR_STDS**-2)

    def of_states(errors: Array) -> Array:
        return np.linalg.inv(slopes.T @ np.linalg.inv(errors) @ slopes + prior)

    # The law's own errors are the same after any shake, and would only blunt the comparison.
    loss = np.einsum("kii,i->k", of_states(fits), [1, FILL_WEIGHT**2])
    left = np.linalg.slogdet(of_states(fits * np.outer(real, real) + floor))[1]
    periods_s = np.array([shake.period_s for shake in candidates])
    return Ratings(
        (1 / loss[1:] - 1 / loss[0]) / (periods_s + _OVERHEAD_S),
        np.maximum(left[0] - left[1:], 0) / 2,
    )


@lru_cache(maxsize=8)
def rate_first(law: ObservationModel, rig: RigPrior, candidates: tuple[Shake, ...]) -> Ratings:
    """Before anything is known: by the mean nats over thin and thick liquids."""
    states = np.array(_FIRST_GUESSES)
    each = [rate(law, rig, state, None, (), candidates) for state in states]
    nats = np.mean([one.nats for one in each], axis=0)
    return Ratings(nats / [shake.period_s + _OVERHEAD_S for shake in candidates], nats)


def between_candidates(shakes: Sequence[Shake], ratings: Array) -> Shake:
    """The best of shakes that differ in frequency alone, moved to the top of a parabola."""
    best = int(ratings.argmax())
    if (
        not 0 < best < len(shakes) - 1
        or len({one.profile for one in shakes[best - 1 : best + 2]}) > 1
    ):
        return shakes[best]
    near_hz = [shake.frequency_hz for shake in shakes[best - 1 : best + 2]]
    curve, slope, _ = np.polyfit(near_hz, ratings[best - 1 : best + 2], 2)
    top_hz = np.clip(-slope / min(2 * curve, -1e-12), min(near_hz), max(near_hz))
    return replace(shakes[best], frequency_hz=float(top_hz))
