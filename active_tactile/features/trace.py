"""A shake reduced to two series over time: all that any kind of features needs of it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from active_tactile.features.windows import ShakeWindow

_ANGLE_STEP_S = 0.01


@dataclass(frozen=True, eq=False)
class Trace:
    """What the pads felt at each frame, and how the arm moved. Time 0 is the first joint state."""

    frequency_hz: float
    times_s: NDArray[np.float64]
    signal: NDArray[np.float64]
    even_angles_rad: NDArray[np.float64]

    @classmethod
    def of(cls, window: ShakeWindow, signal: NDArray[np.float64]) -> "Trace":
        """Joint states of any rate are brought to one, so that the features do not depend on it."""
        origin_ns = window.joint_stamps_ns[0]
        joint_times_s = (window.joint_stamps_ns - origin_ns) / 1e9
        even_times_s = np.arange(0, joint_times_s[-1], _ANGLE_STEP_S)
        angles = _cubic(even_times_s, joint_times_s, window.angles_rad)
        pose = angles[-round(0.15 / _ANGLE_STEP_S) :].mean()
        times_s = (window.frame_stamps_ns - origin_ns) / 1e9
        return cls(window.frequency_hz, times_s, signal, angles - pose)

    def angles_at(self, times_s: ArrayLike) -> NDArray[np.float64]:
        """The angle from the pose, at which a window ends."""
        steps = np.arange(len(self.even_angles_rad))
        return np.interp(np.divide(times_s, _ANGLE_STEP_S), steps, self.even_angles_rad)


def _cubic(
    at_s: NDArray[np.float64], times_s: NDArray[np.float64], values: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Straight lines, bowed by the curvature. scipy.interpolate would add 30 MB to a node."""
    after = np.searchsorted(times_s, at_s, side="right").clip(1, len(times_s) - 1)
    # Taken over 50 ms at least, or close stamps would turn the encoder's noise into curvature.
    apart_s = max(float(np.median(np.diff(times_s))), 0.05)
    before, now, later = (
        np.interp(at_s + step, times_s, values) for step in (-apart_s, 0, apart_s)
    )
    curvature = (before - 2 * now + later) / apart_s**2
    return now + curvature / 2 * (at_s - times_s[after - 1]) * (at_s - times_s[after])
