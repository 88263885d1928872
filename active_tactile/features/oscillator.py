"""Features from physics: the damped oscillator that best explains the signal.

With φ the arm's angle, the signal is fitted by a·q + b·φ + e^(−γt)(c cos ωt + d sin ωt) + drift,
where q″ + 2γq′ + ω₀²q = ω₀²φ and ω₀² = ω² + γ². The free term takes up slosh left from before.
Only γ and ω are searched for; the rest follows from them by linear least squares.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from active_tactile.features.windows import ShakeWindow

# In 1/s and rad/s. Beyond these a window of seconds cannot tell values apart.
_LOWEST = np.array([0.005, 1.0])
_HIGHEST = np.array([20.0, 25.0])
_STARTS = np.array(
    [(0.4, omega) for omega in np.arange(3.0, 22.0, 0.7)]
    + [(2.5, omega) for omega in np.arange(3.0, 22.0, 3.0)]
)
_NUDGE = 1e-5
_NUDGES = np.array([[0, 0], [_NUDGE, 0], [0, _NUDGE]])
_MAX_STEPS = 25
_LONGEST_INTERVAL_S = 0.05


@dataclass(frozen=True)
class Oscillator:
    """The best fit. `misfit` is the deviation of what it leaves, in the signal's units."""

    decay_per_s: float
    natural_rad_s: float
    gain: float
    misfit: float


def fit_oscillator(window: ShakeWindow, signal: NDArray[np.float64]) -> Oscillator:
    """Scan for the resonance, then refine it by Gauss-Newton steps."""
    problem = _Problem(window, signal)
    poles = _STARTS[np.square(problem.solve(_STARTS)[0]).sum(axis=1).argmin()]
    residuals, weights = problem.solve(poles + _NUDGES)
    step = _descent(residuals)
    for _ in range(_MAX_STEPS):
        trial = np.clip(poles + step, _LOWEST, _HIGHEST)
        if np.abs(trial - poles).max() < 1e-4:
            break
        trial_residuals, trial_weights = problem.solve(trial + _NUDGES)
        if np.square(trial_residuals[0]).sum() < np.square(residuals[0]).sum():
            poles, residuals, weights = trial, trial_residuals, trial_weights
            step = _descent(residuals)
        else:
            step = step / 4
    return Oscillator(poles[0], np.hypot(*poles), weights[0, 0], residuals[0].std())


def _descent(residuals: NDArray[np.float64]) -> NDArray[np.float64]:
    slopes = (residuals[1:] - residuals[0]) / _NUDGE
    return np.linalg.solve(slopes @ slopes.T + 1e-15 * np.eye(2), -slopes @ residuals[0])


class _Problem:
    """The linear part of the fit, for many values of (γ, ω) at once."""

    def __init__(self, window: ShakeWindow, signal: NDArray[np.float64]) -> None:
        times = window.frame_times_s
        # The arm's motion while frames were lost still drives the liquid.
        bridges = [
            np.arange(times[gap], times[gap + 1] - 1e-3, _LONGEST_INTERVAL_S / 2)
            for gap in np.flatnonzero(np.diff(times) > _LONGEST_INTERVAL_S)
        ]
        self._times = np.unique(np.concatenate([times, *bridges]))
        self._frames = np.searchsorted(self._times, times)
        angles = window.angles_at(self._times)
        self._speeds = np.diff(angles) / np.diff(self._times)
        self._fixed = np.linalg.qr(np.stack([np.ones_like(times), times, angles[self._frames]], 1))[
            0
        ]
        self._signal = self._less_fixed(signal)

    def solve(self, poles: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """For (k, 2) poles, the residuals (k, frames) and the weights a, c and d (k, 3)."""
        pole = -poles[:, :1] + 1j * poles[:, 1:]
        ringing = np.exp(pole * self._times)
        # Exact for an angle that is linear between samples: q − φ = Im ∫ e^(λ(t−s)) φ′(s) ds λ*/ω.
        driven = np.zeros_like(ringing)
        np.cumsum(np.diff(1 / ringing) * self._speeds, axis=1, out=driven[:, 1:])
        lag = (driven * ringing * (-pole.conj() / pole / pole.imag)).imag
        columns = np.stack([lag, ringing.real, ringing.imag], axis=1)[:, :, self._frames]
        columns = self._less_fixed(columns)
        gram = columns @ columns.transpose(0, 2, 1) + 1e-14 * np.eye(3)
        weights = np.linalg.solve(gram, (columns @ self._signal)[:, :, None])[:, :, 0]
        return self._signal - np.einsum("kc,kcn->kn", weights, columns), weights

    def _less_fixed(self, series: NDArray[np.float64]) -> NDArray[np.float64]:
        return series - series @ self._fixed @ self._fixed.T
