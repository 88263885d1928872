"""From a sensor's channels to one signal over time, in units that do not depend on the grip."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from active_tactile.features.refusals import UnusableShake
from active_tactile.features.trace import Series, Trace
from active_tactile.features.windows import ShakeWindow
from active_tactile.sensors.channels import noise_of, saturated, unreadable
from active_tactile.sensors.sensor import Frames

# Of the signal's power: what a first shake may lose by leaving out its clipped channels, and what
# may lie in channels that clip or stick later on.
MAX_LEFT_OUT_SHARE = 0.75
MAX_SPOILT_SHARE = 0.2
# Over the median of a periodogram. White noise reaches this once in some thousand shakes.
_LEAST_PEAK = 20.0
_WEIGHT_OVER_NOISE = 3.0


def drift_basis(times_s: Series, degree: int = 1) -> Series:
    """(times, degree + 1) orthonormal polynomials, which take up a sensor's offset and creep."""
    return np.linalg.qr(np.vander(times_s - times_s.mean(), degree + 1))[0]


def detrended(series: ArrayLike, times_s: Series, degree: int = 1) -> Series:
    """Series of shape (times, ...) less their polynomial trend."""
    basis, values = drift_basis(times_s, degree), np.asarray(series, dtype=float)
    return values - basis @ (basis.T @ values)


def first_component(frames: ArrayLike, times_s: Series, degree: int = 2) -> Series:
    """The unit direction over channels in which (times, channels) vary most once detrended."""
    values = np.asarray(frames)
    varying = np.flatnonzero(values.max(axis=0) > values.min(axis=0))
    direction = np.zeros(values.shape[1])
    if len(varying):
        changes = detrended(values[:, varying], times_s, degree)
        direction[varying] = np.linalg.svd(changes, full_matrices=False)[2][0]
    return direction


@dataclass(frozen=True, eq=False)
class Grip:
    """What a grasp's first shake tells: its imprint, and how the channels answer the arm.

    `shares` is each channel's part in the signal's power.
    """

    imprint: Series
    direction: Series
    shares: Series
    units_per_rad: float = 1.0

    @classmethod
    def from_opening(cls, window: ShakeWindow) -> "Grip":
        """Raises UnusableShake if the grip or the sensor is unsound."""
        sensor, frames = window.sensor, window.channels
        readable = ~unreadable(frames)
        whole = np.isfinite(frames[:, readable]).all(axis=1)
        wanted = sensor.signal_channels(len(readable)) & readable
        if not wanted.any() or whole.mean() < 0.5:
            raise UnusableShake("the sensor's channels read NaN: check its driver")
        frames = np.where(readable, frames[whole], 0)
        imprint = frames.mean(axis=0)
        _check_grip(window, imprint)
        times_s = (window.frame_stamps_ns[whole] - window.frame_stamps_ns[0]) / 1e9
        # A parabola would take up a shake of under one cycle.
        degree = 0 if 0 < window.frequency_hz * times_s[-1] < 1 else 2
        noise = np.ones(len(wanted)) if sensor.channels_alike else noise_of(frames)
        scaled = (frames - frames[0].astype(float)) * wanted / noise
        if not sensor.channels_alike and (clipped := saturated(frames) & wanted).any():
            shares = first_component(scaled, times_s, degree) ** 2
            _check_saturation(clipped, shares, MAX_LEFT_OUT_SHARE)
            scaled *= ~clipped
        arm = Trace.of(window, np.where(whole, 0.0, np.nan))
        angles = detrended(arm.angles_at(arm.times_s), times_s, degree)
        if not (sensor.channels_alike or arm.is_ring_down):
            scaled = _with_little_weight(scaled, angles)
        component = first_component(scaled, times_s, degree)
        grip = cls(imprint, component / noise, component**2)
        signal = detrended(grip.signal(frames), times_s, degree)
        # A wrench that feels nothing may still weigh an empty hand, so its fit is left to judge.
        if not sensor.channels_alike and arm.wrench is None and _only_noise(signal, len(wanted)):
            raise UnusableShake("the sensor feels only noise: check its fields, and the grasp")
        sign = 1 if signal @ angles >= 0 else -1
        scale = (signal.std() or 1.0) / (1.0 if arm.is_ring_down else angles.std())
        return replace(grip, direction=sign * grip.direction, units_per_rad=float(scale))

    def check(self, window: ShakeWindow) -> None:
        """Raise UnusableShake unless the bottle sat, and the sensor read, as in the first shake."""
        frames = window.channels
        _check_grip(window, self.imprint)
        if len(lost := np.flatnonzero(unreadable(frames) & (self.shares > 0))):
            raise UnusableShake(f"channel {lost[0]} of the sensor has begun to read NaN")
        if not window.sensor.channels_alike:
            _check_saturation(saturated(frames), self.shares, MAX_SPOILT_SHARE)
            if (stuck := self.shares * (np.ptp(frames, axis=0) == 0)).sum() > MAX_SPOILT_SHARE:
                raise UnusableShake(f"channel {stuck.argmax()} of the sensor is stuck")

    def trace(self, window: ShakeWindow) -> Trace:
        """The signal is in radians: the tilt that gave as much in the first shake."""
        trace = Trace.of(window, self.signal(window.channels))
        gain = self.units_per_rad / float(np.linalg.norm(self.direction) or 1)
        return replace(trace, units_per_rad=gain, load=float(np.linalg.norm(self.imprint)))

    def signal(self, frames: Frames) -> Series:
        used = np.flatnonzero(self.direction)
        return frames[:, used] @ self.direction[used] / self.units_per_rad


def _only_noise(signal: Series, channels: int) -> bool:
    """By the whole shake, in which a tone far under the noise of single samples still stands out.

    The first component of many channels may gather the peaks of some of them.
    """
    powers = np.abs(np.fft.rfft(signal, 2 * len(signal))) ** 2
    return bool(powers.max() < (_LEAST_PEAK + np.log2(channels)) * np.median(powers))


def _with_little_weight(frames: Series, angles: Series) -> Series:
    """Frames in units of their noise, with what merely follows the angle shrunk.

    The weight of a hand can swamp the channels that feel the contents. Enough of it is kept to
    stand out of the noise's first component, for an object in which nothing moves.
    """
    weight = np.outer(angles, angles @ frames) / (angles @ angles)
    enough = _WEIGHT_OVER_NOISE * np.sqrt(frames.shape).sum()
    return frames - weight * (1 - enough / max(float(np.linalg.norm(weight)), enough))


def _check_grip(window: ShakeWindow, imprint: Series) -> None:
    frames, sensor = window.channels, window.sensor
    if frames.shape[1] != len(imprint):
        raise UnusableShake(
            f"the sensor's channels changed from {len(imprint)} to {len(frames[0])}"
        )
    if flaw := sensor.grip_flaw(frames, imprint):
        raise UnusableShake(flaw)
    felt = np.nan_to_num(frames[:, sensor.signal_channels(len(imprint))])
    if (felt[0] == felt).all():
        raise UnusableShake("the sensor's readings do not change: it is stuck")


def _check_saturation(clipped: NDArray[np.bool_], shares: Series, most: float) -> None:
    if shares[clipped].sum() > most:
        raise UnusableShake(
            f"channel {(shares * clipped).argmax()} of the sensor is saturated: "
            "shake more gently, or widen its range"
        )
