"""The most probable unknowns of a fit window, in which the slosh that a shake leaves is signal.

The unknowns are the shared ones, the first three modes at the start, the logarithm of the gain, and
its step at each later shake. Frames count for less where the model leaves smooth residuals, so a
poor fit reports a wide covariance.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from active_tactile.viscosity.fit import forward
from active_tactile.viscosity.fit.forward import MODES
from active_tactile.viscosity.fit.hypotheses import Hypothesis
from active_tactile.viscosity.fit.unknowns import (
    AT,
    HELD,
    SHARED,
    Array,
    Gaussian,
    inverse,
    slosh_of,
)
from active_tactile.viscosity.fit.window import FitWindow

START = slice(SHARED, SHARED + 6)  # a₁ to a₃, then b₁ to b₃
GAIN = START.stop
_OF_WAVES = np.isin(np.arange(GAIN), np.r_[: AT["lever_s2"] + 1, AT["backlash_rad"], START])
_SHAPE = [0, 1, START.start, START.start + 3]
_OF_GAIN = [AT["settling_gain"], AT["drifting_gain_per_s"]]
_RIGID = np.r_[AT["weight"], AT["inertia_s2"], AT["viscous_friction_s"] : AT["third_tap"]]
_NUDGE = 1e-7
_STEPS, _TRIES = 10, 5
_MARQUARDT = 1e-4
_USUAL_STEPS = np.array([0.4, 0.05, 0.5])  # of the first two unknowns, and of the gain
_SETTLED = 0.5  # in chi-squared
_RESONATORS_PER_S, _RUNG_OUT_S = (1.0, 4.0), 4.0  # their decays


@dataclass(frozen=True, eq=False)
class Solution:
    """With the model as linearised there. `columns` and `errors` are divided by the noise."""

    solver: "Solver"
    unknowns: Array
    cost: float  # twice the negative log posterior, comparable between fits of the same frames
    noise: Array  # (frames,): the white noise that would hide as much as the residuals
    errors: Array  # (frames,)
    columns: Array  # (unknowns, frames); zero for those that are held
    sign: float  # of the signal against the model

    @cached_property
    def residuals(self) -> Array:
        return self.sign * self.errors * self.noise

    @cached_property
    def covariance(self) -> Array:
        return inverse(self.columns @ self.columns.T + self.solver.precision)

    @cached_property
    def log_mass(self) -> float:
        """Of this peak of the posterior. A sharp resonance fits noise better, but in fewer ways."""
        spread = self.covariance[np.ix_(_SHAPE, _SHAPE)]
        return float(np.linalg.slogdet(spread)[1] - self.cost) / 2

    @cached_property
    def tilts(self) -> Array:
        """(2, frames): the surface's tilt as the sensor feels it, and its rate over ω."""
        window, omega = self.solver.window, self.slosh[1]
        tilts = waves(self.unknowns[None], window)[0][0]
        places = (window.times_s - self.unknowns[AT["delay_s"]]) / window.step_s
        both = np.array([tilts, np.gradient(tilts, window.step_s) / omega])
        return forward.interpolated(both, places[None])[0]

    @cached_property
    def resonators(self) -> Array:
        """(poles, 2, frames): both phases of oscillators that the arm drives, across the band."""
        window, band = self.solver.window, self.solver.hypothesis.band
        low, high = band.searched_rad_s[0], math.tau * band.high_hz
        poles = np.concatenate([1j * np.arange(low, high, 2 * d) - d for d in _RESONATORS_PER_S])
        count = 1 << (window.arm.shape[1] + round(_RUNG_OUT_S / window.step_s)).bit_length()
        s = 1j * math.tau * np.fft.fftfreq(count, window.step_s)
        rings = np.fft.ifft(np.fft.fft(window.arm[2], count) / (s - poles[:, None]))
        places = (window.times_s - self.unknowns[AT["delay_s"]]) / window.step_s
        phases = np.stack([rings.real, rings.imag], axis=1).reshape(-1, count)
        return forward.interpolated(phases, places[None])[0].reshape(len(poles), 2, -1)

    @property
    def slosh(self) -> tuple[float, float]:
        """γ and ω."""
        decay, omega = slosh_of(self.unknowns)
        return float(decay), float(omega)

    @property
    def steepening_shortfall(self) -> float:
        """Against the prior's. Its sign does not show in the signal."""
        expected = self.solver.hypothesis.rig.means(self.unknowns[:2])[AT["steepening"] - 2]
        return float(expected - abs(self.unknowns[AT["steepening"]]))

    @property
    def power(self) -> float:
        """The signal's sum of squares."""
        return float(np.square(self.solver.window.signal).sum())

    @cached_property
    def white(self) -> float:
        return self.solver.window.white(self.residuals)

    @cached_property
    def misfit(self) -> float:
        """The share of the signal's variance that is neither fitted nor, by far, noise."""
        count = len(self.errors)
        noise = self.white**2 * (count + 5 * np.sqrt(count))
        return max(float(self.residuals @ self.residuals - noise), 0) / (self.power + 1e-30)


class Solver:
    """`earlier` is the likelihood of the windows before, and the grasp began at `grasped_s`."""

    def __init__(
        self,
        window: FitWindow,
        hypothesis: Hypothesis,
        earlier: Gaussian | None = None,
        grasped_s: float = 0.0,
    ) -> None:
        self.window, self.hypothesis = window, hypothesis
        held_s = np.maximum(window.times_s - grasped_s, 0)
        since = window.shake_of_frame >= np.arange(len(window.traces))[:, None]
        self._gain_shapes = np.vstack([np.exp(-held_s / forward.CREEP_TIMES_S[-1]), held_s, since])
        steps = [hypothesis.gain_step] * (len(since) - 1)
        self.own_spreads = np.array([*hypothesis.start_spreads_rad, hypothesis.gain_spread, *steps])
        count = SHARED + len(self.own_spreads)
        shared = hypothesis.gaussian.times(earlier) if earlier else hypothesis.gaussian
        self.precision, self.mean = np.zeros((count, count)), np.zeros(count)
        self.precision[:SHARED, :SHARED] = shared.precision
        self.precision[SHARED:, SHARED:] = np.diag(self.own_spreads**-2)
        self.mean[:SHARED] = inverse(shared.precision) @ shared.shift
        self.bounds = np.c_[hypothesis.bounds, np.outer([-6, 6], self.own_spreads)]
        self.free = np.r_[1, 1, hypothesis.rig.spreads, self.own_spreads] > HELD
        self._gains = np.r_[_OF_GAIN, GAIN:count]

    def solve(self, start: Array) -> Solution:
        """Levenberg-Marquardt within the bounds, with the noise estimated anew at each step.

        `start` may lack the later gains. The signal's sign is that of the start's best match.
        """
        window, (lowest, highest) = self.window, self.bounds
        unknowns = np.r_[start, np.zeros(len(self.mean) - len(start))].clip(lowest, highest)
        unknowns = np.where(self.free, unknowns, self.mean)
        first = window.less_drift(self.predict(unknowns))
        match = float(first @ window.signal / (first @ first + 1e-30)) if self.free[GAIN] else 1.0
        unknowns[GAIN] += np.log(max(abs(match), 1e-9))
        sign = 1.0 if match >= 0 else -1.0
        residuals, damping = sign * window.signal - abs(match) * first, 0.05
        for step in range(_STEPS + 1):
            noise = window.noise(residuals, float(slosh_of(unknowns)[1]))
            whiten = window.whitener(noise)
            errors, columns = whiten(residuals), np.zeros((len(unknowns), len(noise)))
            columns[self.free] = whiten(self.jacobian(unknowns, self.free))
            slope = columns @ errors + self.precision @ (self.mean - unknowns)
            stopped = np.where(slope < 0, unknowns <= lowest, unknowns >= highest)
            moved = np.flatnonzero(self.free & ~stopped)
            prior = self.precision[moved][:, moved]
            precision, slope = columns[moved] @ columns[moved].T + prior, slope[moved]
            if step == _STEPS or slope @ inverse(precision) @ slope < _SETTLED:
                break
            cost = errors @ errors + self.surprise(unknowns)
            restraint = prior + np.diag(self._restraints(columns)[moved])
            for attempt in range(_TRIES):
                change = np.zeros_like(unknowns)
                change[moved] = inverse(precision + damping * restraint) @ slope
                trial = _stepped(unknowns, change).clip(lowest, highest)
                left = whiten(sign * window.signal - self.predict(trial))
                if left @ left + self.surprise(trial) < cost:
                    unknowns, residuals, damping = trial, left * noise, damping / 5
                    break
                damping = max(damping * 10, 2.0 * attempt, 0.5)
            else:
                break
        return Solution(
            self, unknowns, self.cost(unknowns, errors * noise), noise, errors, columns, sign
        )

    def surprise(self, unknowns: Array) -> float:
        """The squared distance from the prior."""
        return float((unknowns - self.mean) @ self.precision @ (unknowns - self.mean))

    def cost(self, unknowns: Array, residuals: Array) -> float:
        return self.window.deviance(residuals) + self.surprise(unknowns)

    def predict(self, unknowns: Array) -> Array:
        """(frames,), before the drift is taken out."""
        trial = unknowns[None]
        return sensed(trial, waves(trial, self.window)[0], self.window)[0] * self._gain(unknowns)

    def jacobian(self, unknowns: Array, wanted: NDArray[np.bool_]) -> Array:
        """(wanted, frames), by differences. Only those that move the waves need their own."""
        nudged = np.setdiff1d(np.flatnonzero(wanted[:GAIN]), _OF_GAIN, assume_unique=True)
        trials = np.tile(unknowns, (1 + len(nudged), 1))
        trials[1 + np.arange(len(nudged)), nudged] += _NUDGE
        own = np.r_[True, _OF_WAVES[nudged]]
        moments = waves(trials[own], self.window)[0][(np.cumsum(own) - 1) * own]
        signals = sensed(trials, moments, self.window) * self._gain(unknowns)
        columns = np.empty((len(unknowns), signals.shape[1]))
        columns[nudged] = (signals[1:] - signals[0]) / _NUDGE
        columns[self._gains] = self._gain_shapes * signals[0]
        return columns[wanted]

    def _restraints(self, columns: Array) -> Array:
        """What damps a step, beside the prior. The loads are linear, and need none."""
        restraints = _MARQUARDT * np.einsum("ij,ij->i", columns, columns)
        restraints[[*_RIGID, GAIN]] = 0
        restraints[[0, 1, GAIN]] += _USUAL_STEPS**-2
        return restraints

    def _gain(self, unknowns: Array) -> Array:
        return np.exp(unknowns[self._gains] @ self._gain_shapes)


def _stepped(unknowns: Array, change: Array) -> Array:
    """The same to first order as adding the change, but straight in the loads times the gain.

    A rigid load that dwarfs the slosh would otherwise bend the valley in which the gain moves.
    """
    factor = max(1 + change[GAIN], 0.2)
    moved = unknowns + change
    moved[GAIN] = unknowns[GAIN] + np.log(factor)
    moved[_RIGID] = (unknowns[_RIGID] * (1 + change[GAIN]) + change[_RIGID]) / factor
    return moved


def waves(trials: Array, window: FitWindow, until_s: float | None = None) -> tuple[Array, Array]:
    """`forward.slosh` for rows of unknowns, through the window or until this time."""
    tanks, arm = trials[:, [*range(AT["lever_s2"] + 1), AT["backlash_rad"]]].copy(), window.arm
    (tanks[:, 0], tanks[:, 1]), tanks[:, 2] = slosh_of(trials), np.exp(tanks[:, 2])
    tanks[:, 3] *= 4 / (np.pi * tanks[:, 2])
    starts = np.zeros((len(trials), 2, MODES))
    starts[:, :, :3] = trials[:, START].reshape(-1, 2, 3)
    if until_s is not None:
        steps = round(until_s / window.step_s) + 1
        arm = np.c_[arm[:, :steps], np.zeros((len(arm), max(steps - arm.shape[1], 0)))]
    return forward.slosh(tanks, starts, np.ascontiguousarray(arm), window.step_s)


def sensed(trials: Array, moments: Array, window: FitWindow, times_s: Array | None = None) -> Array:
    """`forward.sensed` for rows of unknowns, at the window's frames or at these times."""
    (decay, omega), rigs = slosh_of(trials), trials.copy()
    rigs[:, AT["reach_s2"]] += rigs[:, AT["lever_s2"]]
    rigs[:, AT["lever_s2"]] = omega
    rigs[:, AT["memory"]] *= decay / omega
    rigs[:, AT["log_dead_band"]] = np.exp(rigs[:, AT["log_dead_band"]])
    at_s = window.times_s if times_s is None else times_s
    return forward.sensed(
        rigs[:, AT["lever_s2"] : SHARED].copy(), moments, window.arm, window.step_s, at_s
    )
