"""Consecutive shakes on one time axis, and what can be said of their signal with no model."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.linalg import block_diag

from active_tactile.features.signal import drift_basis
from active_tactile.features.trace import ANGLE_STEP_S, Trace
from active_tactile.viscosity.fit.forward import STEP_S, Array
from active_tactile.viscosity.fit.ringdown import thinned

MARGIN_S = 0.3  # of motion before and after the frames, for any delay
_EDGE_S = 0.05  # A sensor's gain may still jump here, if its stamps are late.
_DRIFT_DEGREE_EVERY_S = 5.0
_SMOOTHING_S = 0.15
_NEIGHBOURHOOD_S = 2.0
_MISFIT_WEIGHT = 3.0
_AROUND_S = np.linspace(-0.1, 0.1, 21)
# Savitzky-Golay: the value and the second derivative of a local quartic.
_SMOOTHERS = np.linalg.pinv(np.vander(_AROUND_S, 5, increasing=True))[[0, 2]] * [[1], [2]]


class FitWindow:
    """Times count from MARGIN_S before the first trace. `signal` is without its drift."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        self.first = traces[0]
        times, signals = zip(*map(self._frames, traces), strict=True)
        self.times_s = np.concatenate(times)
        self.shake_of_frame = np.repeat(np.arange(len(times)), list(map(len, times)))
        self.interval_s = float(np.median(np.diff(self.times_s)))
        degrees = (1 + int(np.ptp(own) / _DRIFT_DEGREE_EVERY_S) for own in times)
        self.drift = block_diag(*map(drift_basis, times, degrees))
        self.signal = self.less_drift(np.concatenate(signals))
        self.arm = self._arm(traces)  # (2, steps): the angle and its acceleration

    def start_of(self, trace: Trace) -> float:
        return trace.seconds_after(self.first) + MARGIN_S

    def less_drift(self, series: Array) -> Array:
        return series - series @ self.drift @ self.drift.T

    def whitener(self, noise: Array) -> Callable[[Array], Array]:
        """What scales series by the noise, and then takes the drift out of them."""
        basis = np.linalg.qr(self.drift / noise[:, None])[0]
        return lambda series: series / noise - series / noise @ basis @ basis.T

    def noise(self, residuals: Array) -> Array:
        """At each frame, the sensor's noise, raised where residuals are smooth and so hide more."""
        # A third difference has 20 times the variance of white noise, and little of anything else.
        white = np.mean(np.abs(np.diff(residuals, 3))) ** 2 * np.pi / 2 / 20
        white = max(white, 1e-6 * self.signal.var(), 1e-30)
        width = max(round(_SMOOTHING_S / self.interval_s), 1)
        smooth = width * _running_mean(residuals, width) ** 2
        local = _running_mean(smooth, round(_NEIGHBOURHOOD_S / self.interval_s))
        return np.sqrt(white + _MISFIT_WEIGHT * np.maximum(local - 1.3 * white, 0))

    def motion(self, delays_s: Array) -> Array:
        """(delays, 3, frames): the angle, its speed and its acceleration as a sensor feels them."""
        steps_s, (angle, acceleration) = np.arange(self.arm.shape[1]) * STEP_S, self.arm
        series = angle, np.gradient(angle, STEP_S), acceleration
        felt_s = self.times_s - delays_s[:, None]
        return np.stack([np.interp(felt_s, steps_s, each) for each in series], axis=1)

    def rigid_misfit(self) -> float:
        """The sum of squares that is left by a body that only turns with the arm, at any delay."""
        columns = self.less_drift(self.motion(np.linspace(-0.2, 0.2, 21)))
        gram, right = columns @ columns.transpose(0, 2, 1), columns @ self.signal
        weights = np.linalg.solve(gram + 1e-12 * np.eye(3), right[..., None])[..., 0]
        return float(self.signal @ self.signal - (weights * right).sum(axis=1).max())

    def _frames(self, trace: Trace) -> tuple[Array, Array]:
        inside = trace.times_s > trace.times_s[0] + _EDGE_S
        times_s = trace.times_s[inside] + self.start_of(trace)
        return thinned(times_s, trace.signal[inside], STEP_S)

    def _arm(self, traces: Sequence[Trace]) -> Array:
        times, angles = [], []
        for trace in traces:
            # A trace begins a little after its shake, whose known shape fills the gap.
            early_s = np.linspace(min(trace.onset_s, 0) - ANGLE_STEP_S, 0, 10, endpoint=False)
            own_s = np.r_[early_s, np.arange(len(trace.even_angles_rad)) * ANGLE_STEP_S]
            shake = trace.commanded or trace.shake
            times.append(own_s + self.start_of(trace))
            angles += [shake.motion(early_s - trace.onset_s)[0], trace.even_angles_rad]
        around_s = np.arange(0, self.times_s[-1] + MARGIN_S, STEP_S) + _AROUND_S[:, None]
        return _SMOOTHERS @ np.interp(around_s, np.concatenate(times), np.concatenate(angles), 0, 0)


def _running_mean(series: Array, width: int) -> Array:
    width = min(width, len(series))
    means = np.convolve(series, np.ones(width) / width, "valid")
    return np.pad(means, [((width - 1) // 2, width // 2)], "edge")
