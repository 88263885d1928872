"""Whether the arm follows a shake."""

import numpy as np

from active_tactile.hardware.arm.joint_states import STILL_RAD, JointStates
from active_tactile.hardware.arm.limits import POSE_TOLERANCE_RAD, SLOW_HZ, Arm
from active_tactile.hardware.arm.trajectory import Array
from active_tactile.hardware.shake import Shake

STRAY_RAD = 0.02  # how far a joint may be from where any shake would put it
FOLLOWING_SHARE = 0.4  # of the amplitude; at 1.1 Hz a filtered command arrives a fifth smaller
# That filter, as in lbr_fri_ros2_stack, has a time constant of 0.1 s and leaves a third at 5 Hz.
# So a small, fast shake may arrive through any of these, which are at most 30% apart in gain.
_FILTERS_S = (0.02, 0.04, 0.065, 0.1)
_SMALL_RAD = 2 * POSE_TOLERANCE_RAD
_MOST_UNREST = 0.7  # of the amplitude; with more, a blocked joint could pass for one that follows
_TICK_S = 0.002


def unwatchable(shake: Shake, joints: JointStates) -> str:
    """Why this shake could not be told from the joint's rest, or nothing."""
    if (unrest_rad := joints.unrest_rad) <= _MOST_UNREST * np.abs(_angles(shake)).max():
        return ""
    return (
        f"at rest the rocking joint wavers by {1e3 * unrest_rad:.2g} mrad, which would hide a "
        f"shake of {1e3 * shake.amplitude_rad:.2g} mrad: stop whatever moves it, and take the "
        "joint states from the arm's driver"
    )


class Following:
    """Checks that one delay and filter, of the many possible, explain every angle of a shake."""

    def __init__(
        self,
        arm: Arm,
        shake: Shake,
        joints: JointStates,
        centre_rad: Array,
        delays_s: tuple[float, float],
    ) -> None:
        self.arm, self.shake, self.joints = arm, shake, joints
        self._centre_rad, self._began_ns = centre_rad, joints.clock_ns
        self._reach_rad = np.eye(len(arm.joints))[arm.rocking] * shake.amplitude_rad
        angles, unrest_rad = _angles(shake), joints.unrest_rad
        small = shake.frequency_hz > SLOW_HZ and shake.amplitude_rad <= _SMALL_RAD
        filtered = (_low_pass(angles, filter_s) for filter_s in _FILTERS_S * small)
        visible = (one for one in filtered if unrest_rad <= _MOST_UNREST * np.abs(one).max())
        self._angles = np.array([angles, *visible])  # (filters, ticks)
        shares_rad = FOLLOWING_SHARE * np.abs(self._angles).max(axis=1)
        self._tolerances_rad = np.maximum(shares_rad, min(unrest_rad, STILL_RAD))
        first, last = (round(delay_s / _TICK_S) for delay_s in delays_s)
        # Each pair of a filter and a delay that is still possible.
        self._filters, self._delays = np.mgrid[: len(self._angles), first : last + 1].reshape(2, -1)
        self.tolerance_rad = float(self._tolerances_rad.min())  # the finest among them
        self.moved = False

    @property
    def delay_s(self) -> float:
        """The middle of the delays still possible, or infinity if none is."""
        return float(self._delays.mean()) * _TICK_S if len(self._delays) else np.inf

    @property
    def is_near(self) -> bool:
        """Whether the arm is so near the shake that a brake to its pose is no jump."""
        offsets = np.abs(self.joints.positions - self._centre_rad)
        return bool((offsets - self._reach_rad).max() <= 3 * STRAY_RAD)

    @property
    def is_back(self) -> bool:
        return bool(np.abs(self.joints.positions - self._centre_rad).max() <= self._moved_rad)

    @property
    def _moved_rad(self) -> float:
        return min(POSE_TOLERANCE_RAD + STILL_RAD, self.tolerance_rad)

    def fault(self) -> str:
        """Rule out what the newest state contradicts, and say so if nothing is left."""
        offsets = self.joints.positions - self._centre_rad
        elapsed_s = (self.joints.clock_ns - self._began_ns) / 1e9
        if (excess := np.abs(offsets) - self._reach_rad).max() > STRAY_RAD:
            self.moved = True
            return strayed(self.arm, offsets, int(excess.argmax()))
        angle_rad = offsets[self.arm.rocking]
        self.moved |= bool(abs(angle_rad) > self._moved_rad)
        ticks = np.clip(round(elapsed_s / _TICK_S) - self._delays, 0, self._angles.shape[1] - 1)
        errors_rad = np.abs(self._angles[self._filters, ticks] - angle_rad)
        kept = errors_rad <= self._tolerances_rad[self._filters]
        self._filters, self._delays = self._filters[kept], self._delays[kept]
        if kept.any():
            self.tolerance_rad = float(self._tolerances_rad[self._filters].min())
            return ""
        return (
            f"the arm did not follow the shake with {self.arm.rocking_joint}: check that its "
            "controller is active and at full speed, and that nothing is in its way"
            + ". A soft controller cannot overcome the joint's friction in so small a shake"
            * (self.shake.amplitude_rad <= _SMALL_RAD)
        )


def strayed(arm: Arm, offsets: Array, joint: int) -> str:
    return (
        f"the arm left its pose, {arm.joints[joint]} by {np.degrees(offsets[joint]):.1f}°: "
        "check that nothing else moves it"
    )


def _angles(shake: Shake) -> Array:
    """At every tick, until the slowest filter has settled."""
    return shake.motion(np.arange(0, shake.duration_s + 5 * max(_FILTERS_S), _TICK_S))[0]


def _low_pass(angles: Array, filter_s: float) -> Array:
    weights = np.exp(-np.arange(0, 5 * filter_s, _TICK_S) / filter_s)
    return np.convolve(angles, weights / weights.sum())[: len(angles)]
