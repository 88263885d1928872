"""Features from physics: the damped oscillator that best explains the signal.

With φ the arm's angle, the signal is fitted by a·q + b·φ + e^(−γt)(c cos ωt + d sin ωt) + drift,
where q″ + 2γq′ + ω₀²q = ω₀²φ and ω₀² = ω² + γ². The free term takes up slosh left from before.
Only γ and ω are searched for; the rest follows from them by linear least squares.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from active_tactile.features.pipeline import FeaturePipeline
from active_tactile.features.trace import Trace
from active_tactile.hardware.shake import OPENING_FREQUENCY_HZ

# In 1/s and rad/s. Beyond these a window of seconds cannot tell values apart.
_LOWEST = np.array([0.005, 1.0])
_HIGHEST_DECAY_PER_S = 20.0
_SCANS = ((0.4, 0.7), (2.5, 3.0))  # a decay, and the rad/s between its trials
_NUDGE = 1e-5
_NUDGES = np.array([[0, 0], [_NUDGE, 0], [0, _NUDGE]])
_MAX_STEPS = 25
_LATEST_S = 0.5
_LONGEST_INTERVAL_S = 0.05


@dataclass(frozen=True)
class OscillatorFeatures(FeaturePipeline):
    """A delay looks like drag, so a model that is trained now fits the sensor's delay too."""

    kind = "oscillator"
    output_names = ("log_decay", "log_resonance")
    opening_hz = OPENING_FREQUENCY_HZ

    fits_delay: bool = False

    def extract(self, trace: Trace) -> NDArray[np.float64]:
        fit = fit_oscillator(trace)
        decay, omega = (
            _delayed(trace, fit) if self.fits_delay else (fit.decay_per_s, fit.omega_rad_s)
        )
        return np.log([decay, np.hypot(decay, omega)])

    def trained_on(self, grasps: Sequence[Sequence[Trace]]) -> Self:
        return type(self)(fits_delay=True)

    def constants(self) -> dict[str, Any]:
        return {"fits_delay": True} if self.fits_delay else {}

    @classmethod
    def from_constants(cls, constants: Mapping[str, Any]) -> Self:
        return cls(bool(constants.get("fits_delay")))


@dataclass(frozen=True, eq=False)
class Oscillator:
    """The best fit, in the signal's units."""

    decay_per_s: float
    omega_rad_s: float
    static_gain: float  # a + b
    ringing: complex  # c − id
    response: NDArray[np.float64]  # (frames,), without the drift
    misfit: float  # the deviation of what is left

    @property
    def resonance_rad_s(self) -> float:
        return float(np.hypot(self.decay_per_s, self.omega_rad_s))


def fit_oscillator(trace: Trace, highest_rad_s: float = 25.0) -> Oscillator:
    """Scan for the resonance, then refine it by Gauss-Newton steps."""
    problem = _Problem(trace)
    starts = np.array(
        [(decay, at) for decay, apart in _SCANS for at in np.arange(3, highest_rad_s - 3, apart)]
    )
    poles = starts[np.square(problem.residuals(starts)).sum(axis=1).argmin()]
    residuals = problem.residuals(poles + _NUDGES)
    step = _descent(residuals)
    for _ in range(_MAX_STEPS):
        trial = np.clip(poles + step, _LOWEST, [_HIGHEST_DECAY_PER_S, highest_rad_s])
        if np.abs(trial - poles).max() < 1e-4:
            break
        trial_residuals = problem.residuals(trial + _NUDGES)
        if np.square(trial_residuals[0]).sum() < np.square(residuals[0]).sum():
            poles, residuals = trial, trial_residuals
            step = _descent(residuals)
        else:
            step = step / 4
    return problem.oscillator(poles)


def _delayed(trace: Trace, start: Oscillator) -> NDArray[np.float64]:
    """γ and ω, with the delay as a third unknown."""
    from scipy.optimize import least_squares  # Not at the top: every node imports this file.

    def residuals(unknowns: NDArray[np.float64]) -> NDArray[np.float64]:
        on_time = replace(trace, times_s=trace.times_s - unknowns[2])
        return _Problem(on_time).residuals(unknowns[None, :2])[0]

    bounds = np.r_[_LOWEST, -_LATEST_S], [_HIGHEST_DECAY_PER_S, np.inf, _LATEST_S]
    # A delay can hide all of a slight decay, and at that bound the search would stall.
    guess = max(start.decay_per_s, 0.2), start.omega_rad_s, 0.02
    scales = {"diff_step": 1e-3, "x_scale": [1, 1, 0.1], "ftol": 1e-3}
    return least_squares(residuals, guess, bounds=bounds, **scales).x[:2]


def _descent(residuals: NDArray[np.float64]) -> NDArray[np.float64]:
    slopes = (residuals[1:] - residuals[0]) / _NUDGE
    return np.linalg.solve(slopes @ slopes.T + 1e-15 * np.eye(2), -slopes @ residuals[0])


class _Problem:
    """The linear part of the fit, for many values of (γ, ω) at once."""

    def __init__(self, trace: Trace) -> None:
        times = trace.times_s
        # The arm's motion while frames were lost still drives the liquid.
        bridges = [
            np.arange(times[gap], times[gap + 1] - 1e-3, _LONGEST_INTERVAL_S / 2)
            for gap in np.flatnonzero(np.diff(times) > _LONGEST_INTERVAL_S)
        ]
        self._times = np.unique(np.concatenate([times, *bridges]))
        self._origin_s = times[0] if trace.is_ring_down else 0.0
        self._frames = np.searchsorted(self._times, times)
        angles = trace.angles_at(self._times)
        self._speeds = np.diff(angles) / np.diff(self._times)
        self._fixed = np.stack([angles[self._frames], np.ones_like(times), times])
        self._fixed_basis = np.linalg.qr(self._fixed[int(trace.is_ring_down) :].T)[0]
        self._signal = trace.signal

    def residuals(self, poles: NDArray[np.float64]) -> NDArray[np.float64]:
        """(k, frames) for (k, 2) values of γ and ω."""
        columns, signal = self._less_fixed(self._columns(poles)), self._less_fixed(self._signal)
        gram = columns @ columns.transpose(0, 2, 1) + 1e-14 * np.eye(3)
        weights = np.linalg.solve(gram, (columns @ signal)[:, :, None])[:, :, 0]
        return signal - np.einsum("kc,kcn->kn", weights, columns)

    def oscillator(self, poles: NDArray[np.float64]) -> Oscillator:
        columns = np.vstack([self._columns(poles[None])[0], self._fixed])
        weights = np.linalg.lstsq(columns.T, self._signal, rcond=None)[0]
        return Oscillator(
            decay_per_s=poles[0],
            omega_rad_s=poles[1],
            static_gain=weights[3],
            ringing=complex(weights[1], -weights[2]),
            response=weights[:4] @ columns[:4],
            misfit=np.std(self._signal - weights @ columns),
        )

    def _columns(self, poles: NDArray[np.float64]) -> NDArray[np.float64]:
        """(k, 3, frames): q − φ and the two free terms."""
        pole = -poles[:, :1] + 1j * poles[:, 1:]
        ringing = np.exp(pole * (self._times - self._origin_s))
        # q − φ = Im(λ* ∫ e^(λ(t−s)) φ′(s) ds) / ω, summed exactly for a piecewise linear φ.
        driven = np.zeros_like(ringing)
        np.cumsum(np.diff(1 / ringing) * self._speeds, axis=1, out=driven[:, 1:])
        lag = (driven * ringing * (-pole.conj() / pole / pole.imag)).imag
        return np.stack([lag, ringing.real, ringing.imag], axis=1)[:, :, self._frames]

    def _less_fixed(self, series: NDArray[np.float64]) -> NDArray[np.float64]:
        return series - series @ self._fixed_basis @ self._fixed_basis.T
