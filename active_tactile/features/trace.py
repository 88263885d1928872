"""A shake reduced to two series over time: all that any kind of features needs of it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from active_tactile.features.windows import START_MARGIN_S, ShakeWindow
from active_tactile.hardware.shake import Shake

ANGLE_STEP_S = 0.01
_SETTLED_REST_S = 0.6

Series = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Trace:
    """What the sensor felt at each frame, and how the arm moved.

    Time 0 is the first joint state, stamped `start_ns`, and the shake began at `onset_s`. Angles
    are ANGLE_STEP_S apart, and count from `pose_rad`. A free ring-down has no angles.
    """

    shake: Shake
    times_s: Series
    signal: Series
    even_angles_rad: Series
    start_ns: int = 0
    onset_s: float = -START_MARGIN_S
    pose_rad: float = 0.0
    commanded: Shake | None = None
    units_per_rad: float = 1.0  # A signal of 1 is so much in the sensor's own units,
    load: float = 0.0  # in which this is the size of its mean reading in the grasp's first shake.
    wrench: Series | None = None  # (frames, 6) in N and N·m, bias included, if the sensor gives one
    left_out: int = 0  # samples of the sensor or of the joint that were dropped as glitches

    @classmethod
    def of(cls, window: ShakeWindow, signal: Series) -> "Trace":
        """Joint states of any rate are brought to one, so that the features do not depend on it.

        Frames whose signal is NaN are left out.
        """
        moved = len(window.joint_stamps_ns) > 0
        origin_ns = int((window.joint_stamps_ns if moved else window.frame_stamps_ns)[0])
        onset_s, angles, pose_rad = (window.onset_ns - origin_ns) / 1e9, np.empty(0), 0.0
        if moved:
            joint_times_s = (window.joint_stamps_ns - origin_ns) / 1e9
            even_times_s = np.arange(0, joint_times_s[-1], ANGLE_STEP_S)
            angles = _cubic(even_times_s, joint_times_s, window.angles_rad)
            if window.shake.rest_s >= _SETTLED_REST_S:
                pose_rad = float(angles[-round(0.15 / ANGLE_STEP_S) :].mean())
            else:
                pose_rad = float(np.mean(angles - window.shake.motion(even_times_s - onset_s)[0]))
        felt = np.isfinite(signal)
        times_s = (window.frame_stamps_ns[felt] - origin_ns) / 1e9
        series = times_s, signal[felt], angles - pose_rad
        wrench = window.sensor.wrenches(window.channels[felt])
        trace = cls(window.shake, *series, origin_ns, onset_s, pose_rad, window.commanded)
        return replace(trace, wrench=wrench, left_out=window.left_out)

    @property
    def frequency_hz(self) -> float:
        return self.shake.frequency_hz

    @property
    def reported_shake(self) -> Shake:
        """What a meter is told: the commanded shake, at the measured frequency."""
        return replace(self.commanded or self.shake, frequency_hz=self.frequency_hz)

    def seconds_after(self, earlier: "Trace") -> float:
        """From the start of that trace to the start of this. A float would round a whole stamp."""
        return (self.start_ns - earlier.start_ns) / 1e9

    @property
    def is_ring_down(self) -> bool:
        return not len(self.even_angles_rad)

    def angles_at(self, times_s: ArrayLike) -> Series:
        """The angle from the pose, at which a window ends."""
        if self.is_ring_down:
            return np.zeros(np.shape(times_s))
        steps = np.arange(len(self.even_angles_rad))
        return np.interp(np.divide(times_s, ANGLE_STEP_S), steps, self.even_angles_rad)


def _cubic(at_s: Series, times_s: Series, values: Series) -> Series:
    """Straight lines, bowed by the curvature. A spline would pass the encoder's noise on."""
    after = np.searchsorted(times_s, at_s, side="right").clip(1, len(times_s) - 1)
    # Taken over 50 ms at least, or close stamps would turn the encoder's noise into curvature.
    apart_s = max(float(np.median(np.diff(times_s))), 0.05)
    before, now, later = (
        np.interp(at_s + step, times_s, values) for step in (-apart_s, 0, apart_s)
    )
    curvature = (before - 2 * now + later) / apart_s**2
    return now + curvature / 2 * (at_s - times_s[after - 1]) * (at_s - times_s[after])
