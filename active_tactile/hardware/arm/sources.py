"""Whether a stream of joint states can be believed, and what must happen before it is again."""

from collections import deque
from collections.abc import Mapping, Sequence

import numpy as np

from active_tactile.hardware.arm.limits import POSE_TOLERANCE_RAD
from active_tactile.hardware.arm.pose import within
from active_tactile.hardware.arm.trajectory import Array

_HOLD_S = 1.0  # no doubt ends sooner after its last sign
_NEWCOMER_S = 0.15  # a new publisher has this long to show its joints; less than a rest takes
_RECENT_S = 2.0


class Sources:
    """`doubt` names the reason not to believe the stream, or is empty.

    A stream may contradict itself once and then go on, steady and wrong, because the true source
    has stalled. So a quiet spell ends no doubt that concerns the pose.
    """

    def __init__(self) -> None:
        self._publishers: Mapping[object, str] = {}
        self._believed_rad: Array | None = None  # where the arm last rested, beyond doubt
        self._interleaved, self._jump, self._stamps = False, "", ""
        self._noted_s = self._left_s = -np.inf  # the last sign of a fault; a publisher's leaving
        self._number: int | None = None
        self._interrupted: deque[int] = deque(maxlen=8)
        self._bystanders: dict[frozenset[str], float] = {}  # other joints, and when last heard
        self._accounted_s, self._unaccounted = np.inf, False

    @property
    def doubt(self) -> str:
        if not (self._interleaved or self._jump or self._stamps or self._unaccounted):
            return ""
        names = " and ".join(sorted(self._publishers.values()))
        if self._unaccounted:
            return (
                f"{names} may report the same joints, and this middleware cannot tell them apart: "
                "stop all but the arm's driver, or use rmw_fastrtps_cpp"
            )
        if self._interleaved:
            among = f" ({names})" if names else ""
            return f"two sources report the same joints{among}: stop all but the arm's driver"
        remedy = "check the driver, and restart the launch" if self._jump else "check its clock"
        if len(self._publishers) > 1:
            remedy = f"let only the driver report these joints, {remedy}"
        sent_by = f" from {names}" if names else ""
        return f"the joint states{sent_by} {self._jump or self._stamps}: {remedy}"

    def published_by(self, publishers: Mapping[object, str], now_s: float) -> None:
        """Take the names of the topic's publishers, by their ids. A gripper's may be among them."""
        if self._publishers.keys() - publishers.keys():
            self._left_s = now_s
        self._publishers = publishers

    def bystander(self, joints: Sequence[str], now_s: float) -> None:
        """Take a message with none of the arm's joints, such as a gripper's."""
        self._bystanders = {k: s for k, s in self._bystanders.items() if now_s - s < _RECENT_S}
        self._bystanders[frozenset(joints)] = now_s

    def count(self, number: int | None, now_s: float) -> None:
        """Take a message's number. Each publisher counts its own, so only two can interleave.

        Cyclone DDS gives no numbers. There, each publisher but one must be heard as a bystander.
        """
        if number is None:
            others = sum(now_s - heard_s < _RECENT_S for heard_s in self._bystanders.values())
            if len(self._publishers) <= others + 1 or now_s < self._accounted_s:
                self._accounted_s = now_s
            self._unaccounted = now_s - self._accounted_s > _NEWCOMER_S
            return
        last, self._number = self._number, number
        if last is None or number == last + 1:
            return
        if number - 1 in self._interrupted:
            self._interrupted.remove(number - 1)
            self._interleaved, self._noted_s = True, now_s
        self._interrupted.append(last)

    def jumped(self, joint: str, by_rad: float, now_s: float) -> None:
        self._jump, self._noted_s = f"jumped, {joint} by {np.degrees(by_rad):.1f}°", now_s

    def stamps_stepped(self, by_s: float, now_s: float) -> None:
        self._stamps, self._noted_s = f"have stamps that disagree, by {abs(by_s):.2f} s", now_s

    def rests_at(self, positions: Array, confirmed: bool, now_s: float) -> None:
        """End what doubts can end. `confirmed` says that the controller has the same pose."""
        if self.doubt and now_s - self._noted_s > _HOLD_S:
            self._stamps = ""
            # The last messages of a publisher may be read after it has gone.
            if self._left_s > self._noted_s - _HOLD_S / 2 or len(self._publishers) < 2:
                self._interleaved = False
            returned = within(positions, self._believed_rad, POSE_TOLERANCE_RAD)
            if (confirmed or returned) and not self._interleaved:
                self._jump = ""
        if not self.doubt:
            self._believed_rad = positions
