"""Cutting the streams of a sensor's samples and joint angles into shakes, by their stamps alone."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from active_tactile.features import motion
from active_tactile.features.finding import GAIN_RANGE, ShakeFinder
from active_tactile.features.glitches import glitched_frames
from active_tactile.features.motion import MAX_MISFIT, START_MARGIN_S, Motion
from active_tactile.features.refusals import BadSample, UnusableShake
from active_tactile.features.streams import MAX_GAP_S, JointStream, Stream
from active_tactile.hardware.shake import Shake, ShakeProfile
from active_tactile.sensors.sdh import SdhPads
from active_tactile.sensors.sensor import Frames, Sensor

__all__ = ["START_MARGIN_S", "BadSample", "ShakeCutter", "ShakeWindow", "UnusableShake"]

MAX_LEFT_OUT_S = 1.0
MIN_FRAME_RATE_HZ = 12.0
MIN_JOINT_RATE_HZ = 9.0
FREQUENCY_TOLERANCE = 0.05
_PATIENCE_S = 5.0
_SILENCE_NS = 25 * 10**9
_LOOK_EVERY_NS = 200_000_000
_PADS = SdhPads()


@dataclass(frozen=True, eq=False)
class ShakeWindow:
    """One shake and its rest. `channels` is (frames, channels), as the sensor gives them.

    `shake` has the measured frequency and amplitude, and began at `onset_ns`. A free ring-down
    has no angles, and a shake that is all rest. `left_out` counts the glitches of both streams.
    """

    frame_stamps_ns: NDArray[np.int64]
    channels: Frames
    joint_stamps_ns: NDArray[np.int64]
    angles_rad: NDArray[np.float64]
    shake: Shake
    commanded: Shake
    onset_ns: int
    end_ns: int
    sensor: Sensor = _PADS
    left_out: int = 0

    @property
    def frequency_hz(self) -> float:
        return self.shake.frequency_hz

    @classmethod
    def ring_down(
        cls, stamps_ns: NDArray[np.int64], channels: Frames, sensor: Sensor
    ) -> "ShakeWindow":
        """Raises UnusableShake if the sensor froze for too long."""
        start_ns, end_ns = int(stamps_ns[0]), int(stamps_ns[-1])
        rest = Shake(0.0, 0.0, 0.0, (end_ns - start_ns) / 1e9)
        none = stamps_ns[:0], np.empty(0)
        *frames, left_out = _sound_frames(stamps_ns, channels, sensor)
        return cls(frames[0], frames[1], *none, rest, rest, start_ns, end_ns, sensor, left_out)

    def with_rest(self, rest_s: float) -> "ShakeWindow":
        """The window that a shorter rest would have given."""
        end_ns = self.end_ns - round((self.shake.rest_s - rest_s) * 1e9)
        frames, joints = self.frame_stamps_ns <= end_ns, self.joint_stamps_ns <= end_ns
        return replace(
            self,
            frame_stamps_ns=self.frame_stamps_ns[frames],
            channels=self.channels[frames],
            joint_stamps_ns=self.joint_stamps_ns[joints],
            angles_rad=self.angles_rad[joints],
            shake=replace(self.shake, rest_s=rest_s),
            commanded=replace(self.commanded, rest_s=rest_s),
            end_ns=end_ns,
        )


@dataclass
class _Search:
    """How far the search for one shake has come. The motion's times count from `moved_ns`."""

    after_ns: int
    shake: Shake
    look_at_ns: int
    moved_ns: int | None = None
    found: Motion | None = None


class ShakeCutter:
    """Gives each shake's window once both streams have passed its end.

    It looks for one shake after each `expect`, or for all of them if they are `unannounced`.
    `profile` is the usual shake, if there is one.
    """

    def __init__(
        self, profile: ShakeProfile | None, unannounced: bool = False, sensor: Sensor = _PADS
    ) -> None:
        self._profile = profile
        self.use(sensor)
        self._angles = JointStream()
        self._finder = ShakeFinder(self._angles, profile) if unannounced else None
        self._search: _Search | None = None
        self._failure = ""
        self._ended_ns: int | None = None  # the previous shake's motion
        self._final = False

    def use(self, sensor: Sensor) -> None:
        """Take another sensor's samples from now on."""
        self.sensor, self.frames = sensor, Stream(sensor.noun, sensor.averaged_ns)

    def add_frame(self, stamp_ns: int, channels: ArrayLike) -> None:
        """Keep one sample of the sensor, or raise BadSample."""
        values = np.array(channels)
        if flaw := self.sensor.sample_flaw(values):
            raise BadSample(flaw)
        if (kept := self.frames.values) and len(values) != len(kept[-1]):
            raise BadSample(f"the sensor's channels changed from {len(kept[-1])} to {len(values)}")
        if self.sensor.averaged_ns and values.dtype.kind != "f":
            values = values.astype(float)
        if self.frames.add(int(stamp_ns), values):
            self._clock_set_back(int(stamp_ns))

    def add_angle(self, stamp_ns: int, angle_rad: float) -> None:
        """Keep an angle of the rocking joint, or raise BadSample."""
        if not math.isfinite(angle_rad):
            raise BadSample("a joint state's angle is NaN or infinite")
        if self._angles.add(int(stamp_ns), float(angle_rad)):
            self._clock_set_back(int(stamp_ns))
            if self._finder:
                self._finder = ShakeFinder(self._angles, self._profile)

    def expect(
        self, after_ns: int, shake: Shake | float | None = None, frequency_hz: float = 0.0
    ) -> None:
        """Look for a shake that begins no earlier than `after_ns`, in place of any awaited one.

        A frequency stands for the usual shake at that frequency.
        """
        if not isinstance(shake, Shake):
            shake = (self._profile or ShakeProfile()).at(float(shake or frequency_hz))
        self._search, self._failure = _Search(int(after_ns), shake, int(after_ns)), ""

    def ends_within(self, seconds: float) -> bool:
        """Whether the awaited window needs no more than this much of further joint states."""
        search = self._search
        if not (search and search.found):
            return False
        return self._angles.reaches(search.look_at_ns - round(seconds * 1e9))

    def finish(self) -> None:
        """No more samples will come, which ends the rest of an unannounced shake."""
        self._final = True
        self.frames.finish()
        self._angles.finish()

    def poll(self) -> ShakeWindow | None:
        """The awaited window if it is complete. Raises UnusableShake, once, if it is unsound."""
        if self._failure:
            reason, self._failure, self._search = self._failure, "", None
            raise UnusableShake(reason)
        if self._finder and not self._search and (found := self._finder.next(self._final)):
            self.expect(*found)
        search, self._search = self._search, None
        window = self._pursue(search) if search else None
        if window is None:
            self._search = search
        return window

    def _pursue(self, search: _Search) -> ShakeWindow | None:
        if not self._angles.reaches(search.look_at_ns):
            return None
        if search.moved_ns is None:
            search.moved_ns = self._find_movement(search)
        if search.moved_ns is None:
            return None
        if search.found is None:
            search.look_at_ns = search.moved_ns + round(_matched_span_s(search.shake) * 1e9)
            if not self._angles.reaches(search.look_at_ns):
                return None
            search.found = self._match(search.shake, search.moved_ns, search.look_at_ns)
        onset_ns = search.moved_ns + round(search.found.start_s * 1e9)
        end_ns = onset_ns + round((search.shake.period_s - motion.margins_s(search.shake)[1]) * 1e9)
        search.look_at_ns = end_ns
        frames_in = self.frames.reaches(end_ns) or self._angles.reaches(end_ns + _SILENCE_NS)
        if not (self._angles.reaches(end_ns) and (frames_in or (self._final and self._finder))):
            return None
        window = self._cut(search.shake, search.found, onset_ns, end_ns)
        # The rest counts for a second at most, or a long one would hide a flaw.
        times_s = (window.joint_stamps_ns - search.moved_ns) / 1e9
        early = times_s < search.found.end_s + 1
        strays = np.abs(window.angles_rad[~early] - search.found.pose_rad)
        if search.found.misfit(times_s[early], window.angles_rad[early]) > MAX_MISFIT or (
            strays.max(initial=0) > search.shake.amplitude_rad / 2
        ):
            raise UnusableShake("the arm did not follow: it left the shake before its end")
        self._ended_ns = onset_ns + round(search.shake.duration_s * 1e9)
        return window

    def _find_movement(self, search: _Search) -> int | None:
        deadline_ns = search.after_ns + round(max(_PATIENCE_S, search.shake.duration_s) * 1e9)
        newest_ns = self._angles.stamps[-1]
        # A lagging arm may still be finishing the shake before.
        ended_ns = self._ended_ns or search.after_ns
        from_ns = ended_ns if 0 < ended_ns - search.after_ns < 10**9 else search.after_ns
        stamps, angles, _ = self._angles.sound(from_ns, min(newest_ns, deadline_ns))
        change_rad = motion.MOVED_SHARE * search.shake.amplitude_rad
        if search.shake.frequency_hz > motion.FAST_HZ:
            least_rad = change_rad * motion.filtered_gain(search.shake.frequency_hz)
            change_rad = np.clip(motion.least_change_rad(angles), least_rad, 3 * change_rad)
        index = motion.first_movement((stamps - from_ns) / 1e9, angles, change_rad)
        if index is None and newest_ns >= deadline_ns:
            raise UnusableShake("the arm did not follow: its joint states show no shake")
        search.look_at_ns = newest_ns + _LOOK_EVERY_NS
        return None if index is None else int(stamps[index])

    def _match(self, asked: Shake, moved_ns: int, until_ns: int) -> Motion:
        self._angles.check(moved_ns, until_ns, _joint_rate_hz(asked))
        stamps, angles, _ = self._angles.sound(moved_ns, until_ns)
        if len(stamps) < 3:
            raise UnusableShake("the joint states jump to and fro: check their driver")
        times_s = (stamps - moved_ns) / 1e9
        found = motion.match_shake(asked, times_s, angles)
        gain, found_hz = found.gain(asked), found.shake.frequency_hz
        # A short shake's frequency cannot be measured to a few percent, and a filter lowers it.
        passed = motion.filtered_gain(asked.frequency_hz)
        width_hz = 0.165 / math.sqrt(asked.duration_s**3 * passed)
        tolerance_hz = max(FREQUENCY_TOLERANCE * asked.frequency_hz, width_hz)
        if found.misfit(times_s, angles) > MAX_MISFIT:
            fault = "its motion was not a whole shake"
        elif not GAIN_RANGE[0] * passed <= gain <= GAIN_RANGE[1]:
            fault = f"it shook by {gain:.0%} of {asked.amplitude_rad:g} rad"
        elif abs(found_hz - asked.frequency_hz) > tolerance_hz:
            fault = f"it shook at {found_hz:.2f} Hz, not {asked.frequency_hz:.2f} Hz"
        else:
            return found
        raise UnusableShake(f"the arm did not follow: {fault}")

    def _cut(self, commanded: Shake, found: Motion, onset_ns: int, end_ns: int) -> ShakeWindow:
        start_ns = onset_ns + round(motion.margins_s(commanded)[0] * 1e9)
        self.frames.check(start_ns, end_ns, MIN_FRAME_RATE_HZ)
        self._angles.check(start_ns, end_ns, _joint_rate_hz(commanded))
        frames_ns, frames, wild = _sound_frames(*self.frames.between(start_ns, end_ns), self.sensor)
        # A gap at either end is bridged from the states beyond it.
        around_ns = round(MAX_GAP_S * 1e9)
        joints_ns, angles, _ = self._angles.sound(start_ns - around_ns, end_ns + around_ns)
        times_s, angles = replace(found, start_s=0.0).filled((joints_ns - onset_ns) / 1e9, angles)
        joints_ns = onset_ns + np.round(times_s * 1e9).astype(np.int64)
        inside = (joints_ns >= start_ns) & (joints_ns <= end_ns)
        samples = frames_ns, frames, joints_ns[inside], angles[inside]
        left_out = wild + self._angles.sound(start_ns, end_ns)[2]
        return ShakeWindow(
            *samples, found.shake, commanded, onset_ns, end_ns, self.sensor, left_out
        )

    def _clock_set_back(self, stamp_ns: int) -> None:
        search, self._ended_ns = self._search, None
        if search and search.after_ns <= stamp_ns and search.moved_ns is None:
            search.look_at_ns = search.after_ns
        elif search or (self._finder and self._finder.moving):
            self._failure = "the stamps jumped back during the shake"


def _joint_rate_hz(shake: Shake) -> float:
    return max(MIN_JOINT_RATE_HZ, 3.5 * shake.frequency_hz)


def _sound_frames(
    stamps_ns: NDArray[np.int64], frames: Frames, sensor: Sensor
) -> tuple[NDArray[np.int64], Frames, int]:
    """Without the glitches, and how many those were."""
    glitched = glitched_frames(stamps_ns, frames, sensor.channels_alike)
    if not glitched.any():
        return stamps_ns, frames, 0
    lost_s = float(np.gradient(stamps_ns - stamps_ns[0])[glitched].sum() / 1e9)
    span_s = (stamps_ns[-1] - stamps_ns[0]) / 1e9
    gap_s = np.diff(stamps_ns[~glitched], append=stamps_ns[-1]).max() / 1e9
    if gap_s > MAX_LEFT_OUT_S or lost_s > 0.6 * span_s:
        raise UnusableShake(f"the sensor's readings froze for {lost_s:.1f} s: check its driver")
    return stamps_ns[~glitched], frames[~glitched], int(glitched.sum())


def _matched_span_s(shake: Shake) -> float:
    """How much motion is fitted, from the first movement on. All of it lies in the window."""
    wanted_s = max(shake.duration_s - shake.fade_s, min(shake.duration_s, 2.5))
    shape = replace(shake, amplitude_rad=1.0, rest_s=0.0)
    available_s = (
        shake.period_s - motion.margins_s(shake)[1] - motion.latest_first_movement_s(shape)
    )
    return max(min(wanted_s, available_s), motion.LOOK_AHEAD_S)
