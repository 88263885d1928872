"""Consecutive shakes on one time axis, and what can be said of their signal with no slosh."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from active_tactile.features.trace import ANGLE_STEP_S, Trace
from active_tactile.viscosity.fit import forward
from active_tactile.viscosity.fit.unknowns import DELAYS_S, Array

_MARGIN_S = 0.7  # of motion before the first frame, for a late sensor
_FRAME_S = 0.025  # Faster samples are averaged.
_EDGE_S = 0.05  # A sensor's gain may still jump here, if its stamps are late.
_DRIFT_DEGREE_EVERY_S = 5.0
_NEIGHBOURHOOD_S = 2.0
_SMOOTHED_STEPS = 5
MISFIT_WEIGHT = 3.0
_TONES_HZ = (0.3, 12.0)
# The angle is smoothed on a grid this much finer than the steps, by a local quartic over eight
# steps (Savitzky-Golay). Its value, speed and acceleration follow.
_FINE = 3
_AROUND = np.arange(-4 * _FINE, 4 * _FINE + 1) / _FINE
_SMOOTHERS = np.linalg.pinv(np.vander(_AROUND, 5, increasing=True))[:3] * [[1], [1], [2]]
_PLAY_SHARE, _STILL_SHARE = 0.03, 0.01  # of the largest angle, and of the largest speed


class Tone(NamedTuple):
    """The steady sine that explains a series best, and the sum of squares that it takes out."""

    frequency_hz: float
    phase_rad: float
    squares: float

    def columns(self, times_s: Array) -> Array:
        """(3, times): any phase of it, and what an error in its frequency would add."""
        phases = math.tau * self.frequency_hz * times_s + self.phase_rad
        return np.array([np.cos(phases), np.sin(phases), times_s * np.sin(phases)])


class FitWindow:
    """Times count from `margin_s` before the first trace. `signal` is without its `drift`.

    `before` is the trace that adjoins the first, which a late sensor still feels.
    """

    def __init__(self, traces: Sequence[Trace], step_s: float, before: Trace | None = None) -> None:
        self.traces, self.step_s, self.tone_hz = traces, step_s, 0.0
        # A ring-down's clock starts just before its first frame.
        ringing_s = 2 * step_s - traces[0].times_s[0]
        self.margin_s = ringing_s if traces[0].is_ring_down else _MARGIN_S
        frames = [self._frames(trace) for trace in traces]
        self.times_s, self._read, *wrench = np.concatenate(frames).T.copy()
        self.wrench = np.transpose(wrench) if wrench else None
        self.shake_of_frame = np.repeat(np.arange(len(frames)), list(map(len, frames)))
        self.interval_s = float(np.median(np.diff(self.times_s)))
        self.drift = self._polynomials = np.concatenate(list(self._drifts())).T
        self.signal = self.less_drift(self._read)
        self.arm = self._arm([before, *traces] if before else traces)

    def start_of(self, trace: Trace) -> float:
        return trace.seconds_after(self.traces[0]) + self.margin_s

    def reading(self, signal: Array) -> Self:
        """The same window with another signal."""
        other = copy.copy(self)
        other._read, other.signal = signal, self.less_drift(signal)
        return other

    def without(self, tone: Tone) -> Self:
        """The same window with a steady tone, near this one, as part of the drift."""
        waves = tone.columns(self.times_s).T
        other = copy.copy(self)
        other.drift, other.tone_hz = np.linalg.qr(np.c_[self._polynomials, waves])[0], tone[0]
        return other.reading(self._read)

    def less_drift(self, series: Array) -> Array:
        return series - series @ self.drift @ self.drift.T

    def whitener(self, noise: Array) -> Callable[[Array], Array]:
        """What scales series by the noise, and then takes the drift out of them."""
        basis = self.drift / noise[:, None]
        dual = np.linalg.solve(basis.T @ basis, basis.T)

        def whiten(series: Array) -> Array:
            scaled = series / noise
            return scaled - scaled @ basis @ dual

        return whiten

    def white(self, residuals: Array) -> float:
        """The deviation of the sensor's own noise."""
        # A third difference has 20 times the variance of white noise, and little of anything else.
        white = np.abs(np.diff(residuals, 3)).mean() * math.sqrt(math.pi / 2 / 20)
        return max(white, 1e-3 * math.sqrt(self.signal @ self.signal / len(residuals)), 1e-15)

    def noise(self, residuals: Array, omega_rad_s: float) -> Array:
        """At each frame, the sensor's noise, raised where residuals are smooth and so hide more."""
        white = self.white(residuals) ** 2
        smooth = self._smooth_power(residuals, 1 / omega_rad_s)[0]
        return np.sqrt(white + MISFIT_WEIGHT * np.maximum(smooth - 1.3 * white, 0))

    def deviance(self, residuals: Array) -> float:
        """Twice the negative log likelihood of their smooth part, whose size may vary in time.

        Its differences are those of chi-squared where the residuals are white.
        """
        power, width = self._smooth_power(residuals, _SMOOTHED_STEPS * self.step_s)
        return float(np.log(power + 1e-6 * self.signal.var() + 1e-30).sum() / width)

    def motion(self, delays_s: Array) -> Array:
        """(delays, 6, frames): the rows of `arm` as a sensor feels them."""
        return forward.interpolated(self.arm, (self.times_s - delays_s[:, None]) / self.step_s)

    def tone(self, fitted: Array) -> Tone:
        """In what this fit leaves of the signal, a tone that is part of the drift included."""
        left = self._read - fitted
        return self.peak(left - left @ self._polynomials @ self._polynomials.T)

    def peak(self, residuals: Array, near_hz: float = 0.0) -> Tone:
        """The highest of their periodogram, or the highest within a tenth of `near_hz`."""
        frequencies_hz, (spectrum,) = self.spectra(residuals[None])
        near = np.abs(frequencies_hz - near_hz) < near_hz / 10 if near_hz else True
        peak = np.argmax(np.abs(spectrum) * near)
        finer_hz = frequencies_hz[peak] + np.linspace(-0.5, 0.5, 9) * np.diff(frequencies_hz[:2])
        finer = np.exp(-1j * math.tau * np.outer(finer_hz, self.times_s)) @ residuals
        peak = np.abs(finer).argmax()
        squares = 2 * abs(finer[peak]) ** 2 / len(residuals)
        return Tone(float(finer_hz[peak]), float(np.angle(finer[peak])), float(squares))

    def spectra(self, rows: Array) -> tuple[Array, NDArray[np.complex128]]:
        """The frequencies that a tone may have, and there the Fourier transform of each row."""
        step_s = self.interval_s / 3
        places = np.round(self.times_s / step_s).astype(int)
        even = np.zeros((len(rows), 2 << int(places[-1]).bit_length()))
        even[:, places] = rows
        frequencies_hz = np.fft.rfftfreq(even.shape[1], step_s).astype(float)
        first, last = np.searchsorted(frequencies_hz, _TONES_HZ)
        return frequencies_hz[first:last], np.fft.rfft(even)[:, first:last]

    def _smooth_power(self, residuals: Array, seconds: float) -> tuple[Array, int]:
        """Near each frame, the variance of white noise that has as much power once averaged."""
        width = min(max(round(seconds / self.interval_s), 2), 8)
        smooth = width * _running_mean(residuals, width) ** 2
        return _running_mean(smooth, round(_NEIGHBOURHOOD_S / self.interval_s)), width

    def _frames(self, trace: Trace) -> Array:
        """(frames, 2 or 8): time, signal and wrench. An average across a gap is left out."""
        wrench = [] if trace.wrench is None else [trace.wrench]
        rows = np.column_stack([trace.times_s + self.start_of(trace), trace.signal, *wrench])
        rows = rows[trace.times_s >= trace.times_s[0] + _EDGE_S * (not trace.is_ring_down)]
        interval_s = float(np.median(np.diff(self.traces[0].times_s)))
        size = max(int(_FRAME_S / interval_s + 0.25), 1)
        groups = rows[: len(rows) // size * size].reshape(-1, size, rows.shape[1])
        whole = groups[:, -1, 0] - groups[:, 0, 0] <= (size + 1) * interval_s
        return groups[whole].mean(axis=1)

    def _drifts(self) -> list[Array]:
        """For each shake, orthonormal polynomials that are zero outside it."""
        drifts = []
        for shake in np.unique(self.shake_of_frame):
            own = self.shake_of_frame == shake
            times_s = self.times_s[own] - self.times_s[own].mean()
            terms = min(2 + int(np.ptp(times_s) / _DRIFT_DEGREE_EVERY_S), len(times_s))
            drifts.append(np.zeros((terms, len(own))))
            drifts[-1][:, own] = np.linalg.qr(np.vander(times_s, terms))[0].T
        return drifts

    def _arm(self, traces: Sequence[Trace]) -> Array:
        """(6, steps): the angle, its speed and its acceleration; then the slack within a backlash,
        that slack's acceleration, and the sign of the speed.
        """
        steps = math.ceil((self.times_s[-1] - DELAYS_S[0]) / self.step_s)
        fine_s = (np.arange((steps + 8) * _FINE) / _FINE - 4) * self.step_s
        angles = sum(_angles(trace, fine_s - self.start_of(trace)) for trace in traces) + 0 * fine_s
        speeds = np.gradient(_running_mean(angles, 2 * _FINE + 1))
        signs = np.tanh(speeds / (_STILL_SHARE * np.abs(speeds).max() + 1e-30))
        slack = forward.slack(angles, _PLAY_SHARE * np.abs(angles).max() + 1e-30)
        around = np.lib.stride_tricks.sliding_window_view([angles, slack], len(_AROUND), axis=1)
        smooth = around[:, ::_FINE] @ _SMOOTHERS.T / self.step_s ** np.arange(3)
        sharp = [
            _running_mean(each, _FINE)[4 * _FINE : -4 * _FINE : _FINE] for each in (slack, signs)
        ]
        return np.array([*smooth[0].T, sharp[0], smooth[1, :, 2], sharp[1]])


def _angles(trace: Trace, times_s: Array) -> Array:
    """Zero outside the trace's shake. It may begin late, and the known shape fills that gap."""
    measured = trace.even_angles_rad
    if not len(measured):
        return np.zeros_like(times_s)
    early = max(math.ceil(-trace.onset_s / ANGLE_STEP_S), 0) + 2
    own_s = np.arange(-early, len(measured)) * ANGLE_STEP_S
    shape = (trace.commanded or trace.shake).motion(own_s[: early + 20] - trace.onset_s)[0]
    gain = shape[early:] @ measured[:20] / (shape[early:] @ shape[early:] + 1e-30)
    series = np.r_[np.clip(gain, 0, 1.5) * shape[:early], measured, measured[-1]]
    angles, inside = np.zeros_like(times_s), (times_s >= own_s[0]) & (times_s <= own_s[-1])
    places = times_s[inside] / ANGLE_STEP_S + early
    angles[inside] = forward.interpolated(series[None], places[None]).ravel()
    return angles


def _running_mean(series: Array, width: int) -> Array:
    width = min(width, len(series))
    means = np.convolve(series, np.ones(width) / width, "valid")
    return means[(np.arange(len(series)) - (width - 1) // 2).clip(0, len(means) - 1)]
