"""The most probable unknowns of a stretch of shakes, in which carried-over slosh is signal.

The unknowns are the shared ones, the first three modes at the start, the logarithm of the gain, and
its step at each later shake. Frames count for less where the model leaves smooth residuals, so a
poor fit reports a wide covariance.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from active_tactile.viscosity.fit import forward
from active_tactile.viscosity.fit.forward import MODES, STEP_S, Array
from active_tactile.viscosity.fit.unknowns import (
    AT,
    GAIN_STEP,
    HIGHEST,
    LOWEST,
    SHARED,
    Gaussian,
    slosh_of,
)
from active_tactile.viscosity.fit.window import FitWindow

_START_SPREADS_RAD = np.array([0.05, 0.01, 0.005] * 2)
START = slice(SHARED, SHARED + len(_START_SPREADS_RAD))  # a₁ to a₃, then b₁ to b₃
GAIN = START.stop
_OF_SENSOR = slice(AT["lever_s2"], AT["settling_gain"])
_OF_WAVES = np.r_[: AT["lever_s2"] + 1, START]
_NUDGE = 1e-6
_STEPS, _TRIES = 10, 6
_SETTLED = 0.5  # in chi-squared


@dataclass(frozen=True, eq=False)
class Solution:
    unknowns: Array
    shared: Gaussian  # the posterior of the model as linearised there
    cost: float  # twice the negative log posterior, comparable between fits of the same stretch
    noise: Array  # (frames,): the white noise that would hide as much as the residuals
    residuals: Array  # (frames,)


class Solver:
    """`prior` is over the shared unknowns, and the grasp's first shake began at `grasped_s`."""

    def __init__(self, stretch: FitWindow, prior: Gaussian, grasped_s: float) -> None:
        self.stretch = stretch
        held_s = np.maximum(stretch.times_s + grasped_s, 0)
        since = stretch.shake_of_frame >= np.unique(stretch.shake_of_frame)[:, None]
        self._gain_shapes = np.vstack([np.exp(-held_s / forward.CREEP_TIMES_S[-1]), held_s, since])
        spreads = np.r_[_START_SPREADS_RAD, 30, [GAIN_STEP] * (len(since) - 1)]
        precision = block_diag(prior.precision, np.diag(spreads**-2))
        self.prior = Gaussian(np.r_[prior.mean, 0 * spreads], precision)
        self.bounds = np.r_[LOWEST, -6 * spreads], np.r_[HIGHEST, 6 * spreads]
        self._gains = np.r_[AT["settling_gain"] : SHARED, GAIN : len(precision)]

    def solve(self, start: Array) -> Solution:
        """Levenberg-Marquardt, with the noise estimated anew at each step.

        `start` may lack the later gains. The signal's sign is that of the start's best match.
        scipy's solver is slower even for one pass at a given noise: benchmarks/viscosity_solver.py.
        """
        stretch, (mean, held) = self.stretch, self.prior
        unknowns = np.r_[start, np.zeros(len(mean) - len(start))].clip(*self.bounds)
        first = stretch.less_drift(self.predict(unknowns))
        match = float(first @ stretch.signal / (first @ first + 1e-30))
        unknowns[GAIN] += np.log(max(abs(match), 1e-9))
        sign = np.copysign(1, match)
        residuals, damping = sign * stretch.signal - abs(match) * first, 0.05
        for step in range(_STEPS + 1):
            noise = stretch.noise(residuals)
            whiten = stretch.whitener(noise)
            errors, columns = whiten(residuals), whiten(self.jacobian(unknowns))
            precision = columns @ columns.T + held
            slope = columns @ errors + held @ (mean - unknowns)
            cost = errors @ errors + (unknowns - mean) @ held @ (unknowns - mean)
            remaining = np.linalg.solve(precision, slope)
            if step == _STEPS or slope @ remaining < _SETTLED:
                break
            restraint = held + 1e-3 * np.diag(np.diag(precision))
            for _ in range(_TRIES):
                change = np.linalg.solve(precision + damping * restraint, slope)
                trial = (unknowns + change).clip(*self.bounds)
                left = whiten(sign * stretch.signal - self.predict(trial))
                if left @ left + (trial - mean) @ held @ (trial - mean) < cost:
                    unknowns, residuals, damping = trial, left * noise, damping / 5
                    break
                damping = max(damping * 10, 2.0)
            else:
                break
        covariance = np.linalg.inv(precision)[:SHARED, :SHARED]
        shared = Gaussian((unknowns + remaining)[:SHARED], np.linalg.inv(covariance))
        cost += 2 * np.log(noise).sum()
        return Solution(unknowns, shared, cost, noise, sign * errors * noise)

    def predict(self, unknowns: Array) -> Array:
        """(frames,), before the drift is taken out."""
        arm, trial = self.stretch.arm, unknowns[None]
        return felt(trial, waves(trial, arm)[0], arm, self.stretch.times_s)[0] * self._gain(
            unknowns
        )

    def jacobian(self, unknowns: Array) -> Array:
        """(unknowns, frames), by differences. Only those that move the waves need their own."""
        arm, times_s = self.stretch.arm, self.stretch.times_s
        trials = unknowns + np.eye(GAIN + 1, len(unknowns), -1) * _NUDGE
        moments = waves(trials[np.r_[0, 1 + _OF_WAVES]], arm)[0]
        rows = np.zeros(len(trials), dtype=int)
        rows[1 + _OF_WAVES] = 1 + np.arange(len(_OF_WAVES))
        signals = felt(trials, moments[rows], arm, times_s) * self._gain(unknowns)
        columns = np.empty((len(unknowns), len(times_s)))
        columns[:GAIN] = (signals[1:] - signals[0]) / _NUDGE
        columns[self._gains] = self._gain_shapes * signals[0]
        return columns

    def state_at(self, unknowns: Array, time_s: float) -> Array:
        """The unknowns of START for a stretch whose origin is at this time."""
        steps = round(time_s / STEP_S) + 1
        arm = np.pad(self.stretch.arm, [(0, 0), (0, steps)])[:, :steps]
        return waves(unknowns[None], arm)[1][0, :, :3].ravel()

    def steepest(self, unknowns: Array) -> float:
        """The largest wave in radians, times the steepening over kH."""
        largest = np.abs(waves(unknowns[None], self.stretch.arm)[0]).max()
        return float(largest * abs(unknowns[AT["steepening"]]) / np.exp(unknowns[AT["log_depth"]]))

    def _gain(self, unknowns: Array) -> Array:
        return np.exp(unknowns[self._gains] @ self._gain_shapes)


def waves(trials: Array, arm: Array) -> tuple[Array, Array]:
    """`forward.slosh` for rows of unknowns."""
    log_depth, steepening, log_eddies, lever = trials[:, AT["log_depth"] : AT["lever_s2"] + 1].T
    depth = np.exp(log_depth)
    tanks = [*slosh_of(trials), depth, steepening * 4 / (np.pi * depth), np.exp(log_eddies)]
    starts = np.zeros((len(trials), 2, MODES))
    starts[:, :, :3] = trials[:, START].reshape(-1, 2, 3)
    return forward.slosh(np.stack(tanks, axis=1), starts, arm[0] + lever[:, None] * arm[1])


def felt(trials: Array, moments: Array, arm: Array, times_s: Array) -> Array:
    """`forward.felt` for rows of unknowns."""
    (decay, omega), own = slosh_of(trials), trials.copy()
    own[:, AT["memory"]] *= decay / omega
    own[:, AT["log_dead_band"]] = np.exp(own[:, AT["log_dead_band"]])
    return forward.felt(
        np.concatenate([omega[:, None], own[:, _OF_SENSOR]], axis=1), moments, arm, times_s
    )
