"""A tare from one recording, as it holds for the grasps of another."""

import math
import re
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from active_tactile.errors import InputError
from active_tactile.recordings.recording import Recording
from active_tactile.sensors.tare import TARE_S, Pose, Tare, as_known, moved_rad

T = TypeVar("T")
# A recording does not say which joints are the arm's. These are a gripper's, which must move.
_OF_A_GRIPPER = re.compile("finger|knuckle|gripper|jaw|thumb|^sdh_")


class RecordedTare:
    """`empty` ends with the empty hand at rest, and `loaded` holds the grasps to be weighed."""

    def __init__(self, empty: Recording, loaded: Recording) -> None:
        if empty.along_base != loaded.along_base:
            raise InputError(
                f"the forces of {empty.path} and {loaded.path} are along different axes: record "
                "actual_TCP_pose in both"
            )
        try:
            self._tare = Tare.of(empty.sensor, _end_of(empty.frames()), _end_of(_poses(empty)))
        except InputError as error:
            raise InputError(f"{empty.path} gives no tare: {error}") from None
        self._lead_ns = loaded.origin_ns - empty.origin_ns
        self._poses = list(_poses(loaded))
        # Files whose times overlap were timed by clocks of their own, as when each counts from 0.
        (empty_from, empty_to), (loaded_from, loaded_to) = _span_ns(empty), _span_ns(loaded)
        self._one_clock = empty_to <= loaded_from or loaded_to <= empty_from

    def known_at(self, stamp_ns: int) -> dict[str, float]:
        """For a grasp that first moves at this stamp of the loaded recording."""
        tare, poses = self._tare, self._poses
        at = min(bisect_left(poses, stamp_ns, key=lambda stamped: stamped[0]), len(poses) - 1)
        moved = moved_rad(tare.pose, poses[at][1] if poses else {})
        age_s = abs(stamp_ns + self._lead_ns - tare.stamp_ns) / 1e9
        return as_known(tare.force_n, tare.std_n, age_s if self._one_clock else math.nan, moved)


def _span_ns(recording: Recording) -> tuple[int, int]:
    stamps_ns = [recording.origin_ns + stamp_ns for stamp_ns, _ in recording.frames()]
    return min(stamps_ns, default=0), max(stamps_ns, default=0)


def _poses(recording: Recording) -> Iterator[tuple[int, Pose]]:
    for stamp_ns, pose in recording.poses():
        if arm := {joint: pose[joint] for joint in pose if not _OF_A_GRIPPER.search(joint)}:
            yield stamp_ns, arm


def _end_of(stamped: Iterable[tuple[int, T]]) -> list[tuple[int, T]]:
    kept: deque[tuple[int, Any]] = deque()
    for sample in stamped:
        kept.append(sample)
        while sample[0] - kept[0][0] > TARE_S * 1e9:
            kept.popleft()
    return list(kept)
