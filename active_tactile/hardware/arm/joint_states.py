"""What the joint states say: where the arm is, whether it rests, and how old that news is.

Stamps are only ever compared with each other, since the arm's host keeps its own clock.
"""

from collections import deque
from collections.abc import Sequence
from statistics import median

import numpy as np

from active_tactile.hardware.arm.limits import POSE_TOLERANCE_RAD, Arm
from active_tactile.hardware.arm.sources import Sources
from active_tactile.hardware.arm.trajectory import Array

STILL_RAD = 0.002  # an arm that stays within this for STILL_S is at rest
STILL_S = 0.2
LEAST_RATE_HZ = 15.0  # joint_state_publisher's made-up states come at 10 Hz
_NOISE_REACH = 5.5  # standard deviations, which one state in 25 million exceeds
_JITTER_S = 0.02  # of stamps that a driver takes on arrival
_OVER_LIMITS = 2.0  # what only a false state can show, as a multiple of the arm's limits
_FORGETTING = 0.1  # seconds of a steady delay that are put down to the clocks, each second


class JointStates:
    """The arm's newest state, read by name from messages in any order and with other joints.

    In a simulation, time runs at any speed and each grasp begins with a jump.
    """

    def __init__(self, arm: Arm, timeout_s: float, simulated: bool = False) -> None:
        self.joints, self._timeout_s, self._simulated = arm.joints, timeout_s, simulated
        self._top_speeds, self._top_accelerations = _OVER_LIMITS * arm.rate_limits
        self._rocking = arm.rocking
        self.sources = Sources()
        self.positions = np.full(len(arm.joints), np.nan)
        self.stamp_ns = 0
        self.clock_ns = 0  # follows the stamps, but stands still when they step back
        self.heard_s = -np.inf
        self.moved_s = np.full(len(arm.joints), -np.inf)  # when each joint was last seen to move
        self.flaw = ""  # why the last message was of no use
        self._late_s = 0.0  # how much longer the newest state took to come than the quickest
        self._steps_s: deque[float] = deque(maxlen=9)
        self._still_at, self._still_since_ns = self.positions, 0
        self._disputed_ns = 0
        self._recent: deque[tuple[int, float]] = deque(maxlen=256)  # the rocking joint's, by clock
        self._noises_rad: deque[float] = deque(maxlen=256)
        # The last two states to arrive, each with the time since the one before.
        self._latest = (self.positions, 0.0), (self.positions, 0.0)

    @property
    def heard(self) -> bool:
        """Whether any message has come, of use or not."""
        return self.heard_s > -np.inf or bool(self.flaw)

    @property
    def at_rest(self) -> bool:
        return self.clock_ns - max(self._still_since_ns, self._disputed_ns) >= STILL_S * 1e9

    @property
    def rest_rad(self) -> Array:
        """The newest state of an arm at rest, with the rocking joint's noise averaged out."""
        positions = self.positions.copy()
        positions[self._rocking] = self._lately_rad().mean()
        return positions

    @property
    def unrest_rad(self) -> float:
        """How far from its rest the rocking joint may read, by its noise and by any fine motion."""
        noise_rad = 1.48 * median(self._noises_rad or [0.0])  # a robust standard deviation
        return float(max(_NOISE_REACH * noise_rad, np.ptp(self._lately_rad())))

    def _lately_rad(self) -> Array:
        since_ns = self.clock_ns - STILL_S * 1e9
        lately = [angle for clock_ns, angle in self._recent if clock_ns >= since_ns]
        return np.array(lately or [self.positions[self._rocking]])

    @property
    def rate_hz(self) -> float:
        return 1 / median(self._steps_s) if self._steps_s else np.inf

    @property
    def doubt(self) -> str:
        """Why these states must move no arm, or nothing."""
        if self.sources.doubt or self.rate_hz >= LEAST_RATE_HZ or not self.at_rest:
            return self.sources.doubt
        return (
            f"the arm's joint states come only {self.rate_hz:.0f} times a second: take them from "
            "its driver, at 30 Hz or more"
        )

    def age_s(self, now_s: float) -> float:
        """How old the newest state is at least, its wait in any queue included."""
        return now_s - self.heard_s + self._late_s

    def note_rest(self, confirmed: bool, now_s: float) -> None:
        """Let a rest end what doubts it can. `confirmed` says that the controller agrees."""
        if self.rate_hz >= LEAST_RATE_HZ and now_s - self.heard_s <= self._timeout_s:
            self.sources.rests_at(self.positions, confirmed, now_s)

    def add(
        self,
        stamp_ns: int,
        names: Sequence[str],
        values: Sequence[float],
        now_s: float,
        number: int | None = None,
    ) -> bool:
        """Take one message, and say whether it was news of the arm.

        `number` is the message's place among its publisher's, where the middleware tells it.
        """
        by_name = dict(zip(names, values, strict=False))
        missing = [joint for joint in self.joints if joint not in by_name]
        if len(missing) < len(self.joints):
            self.sources.count(number, now_s)
        else:
            self.sources.bystander(names, now_s)
        if missing:
            self.flaw = f"they lack {', '.join(missing)} and name {', '.join(names[:20]) or 'none'}"
            return False
        positions = np.array([by_name[joint] for joint in self.joints])
        if not np.isfinite(positions).all():
            self.flaw = "they hold NaN"
            return False
        if self.heard_s > -np.inf and not self._follows_on(stamp_ns, positions, now_s):
            self.flaw = "their stamps do not advance"
            return False
        if (moved := ~(np.abs(positions - self._still_at) <= STILL_RAD)).any():
            self._still_at = np.where(moved, positions, self._still_at)
            self._still_since_ns, self.moved_s[moved] = self.clock_ns, now_s
        self.positions, self.stamp_ns, self.heard_s, self.flaw = positions, stamp_ns, now_s, ""
        self._recent.append((self.clock_ns, float(positions[self._rocking])))
        if self.at_rest and len(self._recent) >= 5:
            # A fourth difference leaves almost nothing of a shake, and √70 times the white noise.
            a, b, c, d, e = (self._recent[-back][1] for back in range(1, 6))
            self._noises_rad.append(abs(a - 4 * b + 6 * c - 4 * d + e) / 70**0.5)
        return True

    def _follows_on(self, stamp_ns: int, positions: Array, now_s: float) -> bool:
        """Compare a state with the newest, and move the clock on if it is newer."""
        step_s, waited_s = (stamp_ns - self.stamp_ns) / 1e9, now_s - self.heard_s
        # After a silence, an earlier stamp is a driver that restarted or a clock that was set.
        set_back = step_s < 0 and max(-step_s, waited_s) > self._timeout_s
        if not self._simulated:
            self._compare(step_s, set_back, positions, now_s)
        if step_s <= 0 and not set_back:
            return False
        if step_s > 0:
            self._steps_s.append(step_s)
            self.clock_ns += stamp_ns - self.stamp_ns
        late_s = self._late_s + waited_s - step_s - _FORGETTING * min(waited_s, step_s)
        self._late_s = 0.0 if set_back or self._simulated else max(late_s, 0.0)
        return True

    def _compare(self, step_s: float, set_back: bool, positions: Array, now_s: float) -> None:
        age_s = self.age_s(now_s)
        if set_back or step_s - age_s > self._timeout_s:
            self.sources.stamps_stepped(step_s - now_s + self.heard_s, now_s)
        # The most time between the two. A stamp that is stuck, or was set, says nothing of it.
        between_s = min(step_s, age_s + _JITTER_S) if step_s > 0 else -step_s or age_s
        if set_back:
            between_s = age_s
        (earlier, _), (last, last_between_s) = self._latest
        self._latest = (last, last_between_s), (positions, between_s)
        if np.abs(positions - earlier).max() <= STILL_RAD:  # There and back, as with two sources.
            span_s = last_between_s + between_s + _JITTER_S
            self._bound(positions - last, self._top_accelerations * span_s**2 / 8, now_s)
        if np.abs(positions - self.positions).max() <= POSE_TOLERANCE_RAD:
            return
        reach = self._top_speeds * (between_s + _JITTER_S)
        still_s = (self.clock_ns - self._still_since_ns) / 1e9
        if step_s <= 0 and not set_back:
            self._disputed_ns = self.clock_ns
            if 0 < -step_s < still_s - _JITTER_S:  # The arm is known to have stood still then.
                reach = 0 * reach
        elif still_s >= STILL_S:
            reach = np.minimum(reach, self._top_accelerations * (between_s + _JITTER_S) ** 2 / 2)
        self._bound(positions - self.positions, reach, now_s)

    def _bound(self, change_rad: Array, reach_rad: Array, now_s: float) -> None:
        if (excess := np.abs(change_rad) - reach_rad).max() > POSE_TOLERANCE_RAD + STILL_RAD:
            joint = int(excess.argmax())
            self.sources.jumped(self.joints[joint], abs(change_rad[joint]), now_s)
