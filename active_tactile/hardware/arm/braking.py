"""A brake that is sent until the arm is seen to rest.

A controller may subscribe best-effort, and it acknowledges nothing. The joint states show a lost
brake too late for a stop within a second, so each brake goes out several times, all with one end.
"""

from collections.abc import Callable

import numpy as np

from active_tactile.hardware.arm.joint_states import STILL_RAD, STILL_S
from active_tactile.hardware.arm.limits import LONGEST_BRAKE_S, SHORTEST_BRAKE_S
from active_tactile.hardware.arm.tracking import Following

COPY_EVERY_S = 0.01
_COPIES_S = LONGEST_BRAKE_S - SHORTEST_BRAKE_S
_LEAST_COPIES = 3
_SETTLE_S = 0.5  # by then an arm that got the brake is still
_GIVE_UP_S = 1.4
_SEEN_S = 0.25  # older joint states confirm nothing


class Braking:
    """Call `step` at every tick and joint state until `over`.

    It calls `send` with a brake's length and the time. A slow shake looks like rest at each of
    its turns. So the arm is watched until it rests at its pose, where the shake would not have it,
    or until `ends_s`, when the shake would have ended by itself.
    """

    def __init__(
        self,
        following: Following,
        send: Callable[[float, float], None],
        now_s: float,
        ends_s: float,
    ) -> None:
        self._following, self._send = following, send
        self._first_s, self._ends_s = now_s, ends_s
        self._began_s, self._sent_s, self._copies = now_s, -np.inf, 0
        # Rest is judged finely enough for this shake, which may be smaller than STILL_RAD.
        self._still_rad = min(STILL_RAD, following.tolerance_rad)
        self._still_at_rad, self._moved_s = np.nan, now_s
        self.confirmed = self.over = False
        self.failure = ""

    def step(self, now_s: float) -> None:
        following, settled_s = self._following, self._began_s + _SETTLE_S
        joints, rocking = following.joints, following.arm.rocking
        if not abs(joints.positions[rocking] - self._still_at_rad) <= self._still_rad:
            self._still_at_rad, self._moved_s = joints.positions[rocking], joints.heard_s
        left_shake = bool(following.fault())
        if now_s < settled_s:
            self._copy(now_s)
            return
        overdue = now_s - self._first_s > _GIVE_UP_S
        if joints.age_s(now_s) < _SEEN_S and not joints.doubt:
            moved_s = max(self._moved_s, joints.moved_s[rocking])
            # A brake would take the arm from whoever moves its other joints, or has moved it away.
            taken = np.delete(joints.moved_s, rocking).max(initial=-np.inf) > settled_s
            again = bool(moved_s > settled_s and not taken and following.is_near)
            rests = joints.at_rest and joints.heard_s - moved_s >= STILL_S and not again
            self.confirmed = rests and left_shake
            if self.confirmed:
                self.failure = ""
            elif again and overdue:
                self.failure = "the arm does not obey its brake: press the emergency stop"
            stopped = self.confirmed and following.is_back
            slowed = now_s - moved_s < _SETTLE_S and following.is_near
            self.over = stopped or (now_s > self._ends_s and not slowed)
        else:
            again = not (self.confirmed or overdue)
            if overdue and not (self.confirmed or self.failure):
                self.failure = "no joint state confirms the brake: see that the arm has stopped"
            self.over = now_s > self._ends_s
        if again and not self.over:
            self._began_s, self._copies = now_s, 0
            self._copy(now_s)

    def _copy(self, now_s: float) -> None:
        since_s = now_s - self._began_s
        wanted = since_s <= _COPIES_S or (self._copies < _LEAST_COPIES and since_s < _SETTLE_S / 2)
        if wanted and now_s - self._sent_s > 0.7 * COPY_EVERY_S:
            self._sent_s, self._copies = now_s, self._copies + 1
            self._send(LONGEST_BRAKE_S - since_s, now_s)
