"""Finding shakes that nobody announced, of any shape, in the joint's angles alone."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from active_tactile.features import motion
from active_tactile.features.glitches import LONGEST_FALSE_NS
from active_tactile.features.motion import MAX_MISFIT, Motion, Series
from active_tactile.features.refusals import UnusableShake
from active_tactile.features.streams import MAX_GAP_S, JointStream
from active_tactile.hardware.shake import Shake, ShakeProfile

MAX_DURATION_S = 21.0
MAX_REST_S = 20.0
GAIN_RANGE = (0.5, 1.5)
# Announcing a shake this long before its start never hides its first movement.
NOTICE_S = 0.3
_LOOK_EVERY_NS = 500_000_000
_SAME_MOVEMENT_NS = 1_500_000_000
# A change that counts as movement, from a clean encoder and from the noisiest.
_CHANGE_RANGE_RAD = (0.0002, 0.007)
_STEP_S = 0.01
_QUIET_S, _QUIET_SHARE = 0.2, 0.08
_PLAIN_MISFIT = 0.05


class Announcement(NamedTuple):
    """A shake that begins no earlier than `after_ns`."""

    after_ns: int
    shake: Shake


class ShakeFinder:
    """Announces each shake once the length of its rest is known.

    A rest lasts until the joint moves again or its samples break off, up to MAX_REST_S. A shake
    with the shape of `usual` has that profile's rest at most.
    """

    def __init__(self, angles: JointStream, usual: ShakeProfile | None) -> None:
        self._angles, self._usual = angles, usual
        self._from_ns: int | None = None
        self._look_at_ns = -math.inf
        self._other_movement_ns = -math.inf
        self._found: tuple[int, Motion] | None = None
        self._change_rad = _CHANGE_RANGE_RAD[1]
        self._most_misfit = MAX_MISFIT
        self.moving = False

    def next(self, final: bool) -> Announcement | None:
        """`final` says that no more angles will come. Raises UnusableShake for other movements."""
        stamps = self._angles.stamps
        if not stamps or not (final or stamps[-1] >= self._look_at_ns):
            return None
        while self._from_ns is None or self._from_ns < stamps[-1]:
            before = self._from_ns, self._found
            if announcement := self._look(final):
                return announcement
            if before == (self._from_ns, self._found):
                break
        self._look_at_ns = stamps[-1] + _LOOK_EVERY_NS
        return None

    def _look(self, final: bool) -> Announcement | None:
        from_ns = self._angles.stamps[0] if self._from_ns is None else self._from_ns
        stamps, angles, _ = self._angles.sound(from_ns, self._angles.stamps[-1])
        if not len(stamps):
            return None
        gaps = np.flatnonzero(np.diff(stamps) > MAX_GAP_S * 1e9)
        beyond_ns = int(stamps[gaps[0] + 1] if len(gaps) else stamps[-1])
        if len(gaps):
            stamps, angles, final = stamps[: gaps[0] + 1], angles[: gaps[0] + 1], True
        if not self._found and len(angles) > 20:
            self._change_rad = float(np.clip(motion.least_change_rad(angles), *_CHANGE_RANGE_RAD))
        index = motion.first_movement((stamps - stamps[0]) / 1e9, angles, self._change_rad)
        moved_ns = None if index is None else int(stamps[index])
        if self._found:
            return self._announce(moved_ns, int(stamps[-1]), final)
        self.moving = moved_ns is not None
        if moved_ns is None:
            self._from_ns = beyond_ns if final else max(from_ns, beyond_ns - 10**9)
        else:
            self._from_ns = from_ns
            # With no stillness before it, this may be the second half of a shake.
            self._most_misfit = (
                MAX_MISFIT if index or from_ns > self._angles.stamps[0] else _PLAIN_MISFIT
            )
            self._identify(moved_ns, (stamps[index:] - moved_ns) / 1e9, angles[index:], final)
        return None

    def _identify(self, moved_ns: int, times_s: Series, angles: Series, final: bool) -> None:
        moving_s = self._moving_s(times_s, angles)
        # A joint state that froze at the pose looks like a rest, until it goes on.
        settled_s = MAX_DURATION_S + 1 if moving_s is None else moving_s + LONGEST_FALSE_NS / 1e9
        if not final and times_s[-1] < settled_s:
            return
        moving_s = moving_s or float(times_s[-1])
        kept = times_s <= moving_s + _QUIET_S
        found = self._shake_in(times_s[kept], angles[kept], moving_s)
        if found and found.end_s > times_s[-1] and not final:
            return
        self.moving = found is not None
        if found:
            self._found = moved_ns, found
            self._from_ns = moved_ns + round(min(found.end_s, times_s[-1]) * 1e9)
            return
        # A long movement that is no shake is refused once, not at every pause in it.
        continues = moved_ns - self._other_movement_ns < _SAME_MOVEMENT_NS
        self._other_movement_ns = self._from_ns = moved_ns + round(moving_s * 1e9)
        if not continues:
            raise UnusableShake("the arm did not follow: its motion was not a whole shake")

    def _moving_s(self, times_s: Series, angles: Series) -> float | None:
        """Until the joint lingers at the pose that it left, or stands still elsewhere."""
        even_s, intervals_s = np.arange(0, times_s[-1], _STEP_S), np.diff(times_s)
        away = np.interp(even_s, times_s, angles) - angles[0]
        brief, long, first = (round(span_s / _STEP_S) for span_s in (_QUIET_S, 1.0, 0.6))
        if len(away) < first + brief:
            return None
        near = np.maximum(_QUIET_SHARE * np.maximum.accumulate(np.abs(away)), self._change_rad / 2)
        # A line across a gap may pass along the pose while the joint swung.
        gaps = intervals_s > max(3 * np.median(intervals_s), _QUIET_S / 2)
        seen = ~gaps[np.searchsorted(times_s, even_s, side="right").clip(max=len(gaps)) - 1]
        quiet = sliding_window_view(seen & (np.abs(away) < near), brief).sum(axis=1) == brief
        if len(away) >= long:
            still = np.ptp(sliding_window_view(away, long), axis=1) < self._change_rad
            quiet[: len(still)] |= still
        return (first + int(quiet[first:].argmax())) * _STEP_S if quiet[first:].any() else None

    def _shake_in(self, times_s: Series, angles: Series, moving_s: float) -> Motion | None:
        if len(times_s) < 8 or moving_s < 0.5:
            return None
        usual, usual_misfit = None, math.inf
        if self._usual and abs(moving_s / self._usual.duration_s - 1) < 0.3:
            usual = motion.match_shake(self._usual.at(0.0), times_s, angles)
            gain = usual.shake.amplitude_rad / self._usual.amplitude_rad
            if GAIN_RANGE[0] <= gain <= GAIN_RANGE[1]:
                usual = replace(usual, shake=self._usual.at(usual.shake.frequency_hz))
                sized = replace(usual.shake, amplitude_rad=gain * self._usual.amplitude_rad)
                usual_misfit = replace(usual, shake=sized).misfit(times_s, angles)
        if usual_misfit < _PLAIN_MISFIT:
            return usual
        free = motion.match_any_shake(times_s, angles, moving_s)
        misfit = free.misfit(times_s, angles)
        if usual_misfit < min(2 * misfit, MAX_MISFIT):
            return usual
        # A move to another pose, or a slow one there and back, can pass for part of a sine.
        returns = abs(angles[-1] - angles[0]) < 0.2 * np.ptp(angles)
        whole = returns and free.end_s < moving_s + free.shake.fade_s and free.start_s > -5
        cycles = free.shake.frequency_hz * free.shake.duration_s
        if whole and misfit <= self._most_misfit and free.shake.amplitude_rad > 0 and cycles > 0.2:
            return replace(free, shake=replace(free.shake, rest_s=MAX_REST_S))
        return None

    def _announce(self, next_ns: int | None, newest_ns: int, final: bool) -> Announcement | None:
        assert self._found
        origin_ns, found = self._found
        shake, end_ns = found.shake, origin_ns + round(found.end_s * 1e9)
        still_s = ((newest_ns if next_ns is None else next_ns) - end_ns) / 1e9
        rest_s = still_s + (motion.margins_s(shake)[1] if next_ns is None else motion.LOOK_AHEAD_S)
        if rest_s < shake.rest_s and next_ns is None and not final:
            return None
        if rest_s < shake.rest_s - NOTICE_S / 2 or (next_ns is None and rest_s < shake.rest_s):
            shake = replace(shake, rest_s=max(rest_s - 0.05, 0.0))
        self._found, self.moving = None, False
        return Announcement(origin_ns + round((found.start_s - NOTICE_S) * 1e9), shake)
