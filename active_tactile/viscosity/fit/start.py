"""Where a fit starts: the best of many linear sloshes and delays, over the first seconds."""

import numpy as np

from active_tactile.viscosity.fit.forward import STEP_S, Array
from active_tactile.viscosity.fit.solver import START, Solver, felt, waves
from active_tactile.viscosity.fit.unknowns import AT, place_of
from active_tactile.viscosity.fit.window import MARGIN_S

_SCANNED_S = 7.0
_DECAYS, _OMEGAS = np.transpose(
    [
        (decay, omega)
        for decay, count in [(0.3, 30), (1.2, 14), (3.0, 7), (7.0, 7)]
        for omega in np.geomspace(3, 18, count)
    ]
)
_DELAYS_S = np.array([-0.1, -0.05, 0.0, 0.05, 0.1])
_RIGID = [AT["weight"], AT["inertia_s2"]]
_USUAL_START_RAD = 0.04
_USUAL_NOISE_RAD = 0.006


def scanned_start(solver: Solver) -> Array:
    """For each trial, the gain, the slosh at the start and the rigid load are solved for."""
    stretch, (mean, precision) = solver.stretch, solver.prior
    frames = stretch.times_s < _SCANNED_S
    times_s = stretch.times_s[frames]
    arm = stretch.arm[:, : round((_SCANNED_S + MARGIN_S) / STEP_S)].copy()

    places, others = place_of(_DECAYS, _OMEGAS), np.linalg.inv(precision[2:, 2:])
    trials = np.c_[places, mean[2:] - (places - mean[:2]) @ precision[:2, 2:] @ others]
    linear = trials.clip(*solver.bounds)
    linear[:, [AT["steepening"], AT["log_eddies"]]] = 0, -9
    moments = waves(linear, arm)[0]
    ringing = np.sqrt(np.maximum(_OMEGAS**2 - _DECAYS**2, 1))
    free = np.exp((1j * ringing - _DECAYS)[:, None] * times_s)

    columns = np.empty((len(_DELAYS_S), len(trials), 5, len(times_s)))
    columns[:, :, 0] = [felt(linear, moments, arm, times_s - delay_s) for delay_s in _DELAYS_S]
    columns[:, :, 1], columns[:, :, 2] = free.real, -free.imag
    motion = stretch.motion(mean[AT["delay_s"]] + _DELAYS_S)[:, None, ::2, frames]
    columns[:, :, 3:] = motion * [[1], [-1]]
    drift = np.linalg.qr(stretch.drift[frames][:, stretch.drift[frames].any(axis=0)])[0]
    flat = columns.reshape(-1, len(times_s))
    flat -= flat @ drift @ drift.T

    spreads = np.r_[
        1e3, _USUAL_START_RAD, _USUAL_START_RAD, np.sqrt(np.diag(others))[np.subtract(_RIGID, 2)]
    ]
    gram = columns @ columns.swapaxes(-1, -2) + np.diag((_USUAL_NOISE_RAD / spreads) ** 2)
    right = columns @ stretch.signal[frames]
    weights = np.linalg.solve(gram, right[..., None])[..., 0]
    delay, best = np.unravel_index((weights * right).sum(axis=-1).argmax(), right.shape[:2])

    start, shares = trials[best], weights[delay, best, 1:] / (weights[delay, best, 0] + 1e-12)
    start[AT["delay_s"]] += _DELAYS_S[delay]
    start[_RIGID] += shares[2:]
    wave = complex(*shares[:2]) * np.exp(1j * ringing[best] * start[AT["delay_s"]])
    start[START.start], start[START.start + 3] = wave.real, wave.imag
    return start
