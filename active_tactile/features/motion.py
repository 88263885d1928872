"""Finding a shake in the measured joint angles: when it began, how fast and how large it was."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from active_tactile.hardware.shake import ShakeProfile

LOOK_AHEAD_FADES = 0.25
# A quarter into its fade a shake has not passed 0.15 of its amplitude, so a still arm never
# qualifies; the slowest shake at half its size still does.
_MOVED_SHARE = 0.18
_SCANNED_HZ = np.arange(0.15, 2.0, 0.04)
_SCANNED_LEADS = np.linspace(0.0, 1.5, 26)  # in fades
_SCAN_POINTS = 80
_FITTED_POINTS = 400
_REFINEMENTS = 5


@dataclass(frozen=True)
class Motion:
    """The profile's shake that best matches the angles, with times from the first of them."""

    start_s: float
    frequency_hz: float
    gain: float
    pose_rad: float

    def misfit(
        self, profile: ShakeProfile, times_s: NDArray[np.float64], angles_rad: NDArray[np.float64]
    ) -> float:
        """What the shake leaves unexplained, as a share of the angles' deviation."""
        shake = self.gain * profile.motion(self.frequency_hz, times_s - self.start_s)[0]
        return float(np.std(angles_rad - shake) / max(np.std(angles_rad), 1e-12))


def first_movement(
    profile: ShakeProfile, stamps_ns: list[int], angles_rad: list[float]
) -> int | None:
    """The first stamp after which the angle soon changes.

    It looks only ahead, so it is the same however much stillness comes before.
    """
    stamps, angles = np.array(stamps_ns, dtype=np.int64), np.array(angles_rad)
    ahead = np.searchsorted(stamps, stamps + round(LOOK_AHEAD_FADES * profile.fade_s * 1e9))
    ahead = ahead[ahead < len(stamps)]
    moved = np.abs(angles[ahead] - angles[: len(ahead)]) > _MOVED_SHARE * profile.amplitude_rad
    return int(stamps[moved.argmax()]) if moved.any() else None


def matched_span_s(profile: ShakeProfile) -> float:
    """How much motion `match_shake` wants, from the first movement on."""
    return profile.duration_s - profile.fade_s


def match_shake(
    profile: ShakeProfile, times_s: NDArray[np.float64], angles_rad: NDArray[np.float64]
) -> Motion:
    """Scan for the start and the frequency, then refine them by Gauss-Newton steps."""
    scan_times, shapes = _shapes(profile)
    scores = shapes @ np.interp(scan_times, times_s, angles_rad)
    row, column = np.unravel_index(scores.argmax(), scores.shape)
    frequency_hz, start_s = _SCANNED_HZ[row], -_SCANNED_LEADS[column] * profile.fade_s

    stride = max(len(times_s) // _FITTED_POINTS, 1)
    times, angles = times_s[::stride], angles_rad[::stride]
    gain, pose_rad, nudge_hz = 1.0, 0.0, 1e-6
    for _ in range(_REFINEMENTS):
        (shake, faster), (speed, _), _ = profile.motion(
            [[frequency_hz], [frequency_hz + nudge_hz]], times - start_s
        )
        columns = np.stack(
            [shake, np.ones_like(shake), (faster - shake) / nudge_hz, -speed], axis=1
        )
        gain, pose_rad, *steps = np.linalg.lstsq(columns, angles, rcond=None)[0]
        step_hz, step_s = np.clip(np.divide(steps, max(gain, 0.1)), -0.1, 0.1)
        frequency_hz, start_s = frequency_hz + step_hz, start_s + step_s
        if max(abs(step_hz), abs(step_s)) < 1e-4:
            break
    return Motion(float(start_s), float(frequency_hz), float(gain), float(pose_rad))


@lru_cache(maxsize=4)
def _shapes(profile: ShakeProfile) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Times, and (frequencies, leads, times) shakes of zero mean and unit norm."""
    times = np.linspace(0, matched_span_s(profile), _SCAN_POINTS)
    since_start = times + _SCANNED_LEADS[:, None] * profile.fade_s
    shapes = profile.motion(_SCANNED_HZ[:, None, None], since_start)[0]
    shapes = shapes - shapes.mean(axis=-1, keepdims=True)
    return times, shapes / np.linalg.norm(shapes, axis=-1, keepdims=True)
