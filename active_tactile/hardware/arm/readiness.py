"""Whether the arm could shake now, about which pose, and how hard."""

from dataclasses import replace

import numpy as np

from active_tactile.hardware.arm.joint_states import JointStates
from active_tactile.hardware.arm.limits import MAX_FREQUENCY_HZ, Arm, UnsafeMotion, malformation
from active_tactile.hardware.arm.pose import ControllerState, Pose
from active_tactile.hardware.arm.tracking import unwatchable
from active_tactile.hardware.arm.trajectory import Array, Trajectory
from active_tactile.hardware.ceiling import STATES_A_CYCLE, Ceiling
from active_tactile.hardware.shake import FREQUENCY_RANGE_HZ, Shake, ShakeProfile

MOVING = "the arm is not at rest: wait, or stop whatever moves it"
_FRESH_S = 0.06  # an arm that set off this long ago is at most 1° from its pose
_VOUCHED_S = 0.2


class Readiness:
    """What is known of the arm. `arm_shaker` and `doctor` both judge by it.

    Feed `joints` and `controller`, and set `obstacle` to what else forbids motion. Call `update`
    while none of our trajectories runs; `hindrance` then says why the arm cannot shake.
    """

    def __init__(
        self,
        arm: Arm,
        profile: ShakeProfile,
        ceiling: Ceiling | None,
        timeout_s: float,
        simulated: bool = False,
    ) -> None:
        self._arm, self._profile, self._owners = arm, profile, ceiling
        self._timeout_s, self._simulated = timeout_s, simulated
        self.joints = JointStates(arm, timeout_s, simulated)
        self.controller = ControllerState(arm.joints)
        self.pose = Pose(len(arm.joints))
        self.ceiling = self._cut_to_limits()  # the owner's, and what the limits leave
        self.obstacle = ""
        self.fresh_s = _FRESH_S  # how old the joint state may be that a shake begins from
        self._unsettled, self._unfit = MOVING, ""

    @property
    def hindrance(self) -> str:
        return self._unsettled or self._unfit

    def doubt(self, now_s: float) -> str:
        """Why the arm must not move, even in the middle of a shake."""
        return self._silence(now_s) or self.joints.doubt or self.obstacle

    def delay(self, shake: Shake, now_s: float) -> str:
        """What a shake that is due has to wait for."""
        if reason := self.doubt(now_s) or self._unsettled:
            return reason
        # On a busy computer the joint states queue, while only the controller's newest is kept.
        vouched = self.controller.name and now_s - self.controller.heard_s <= _FRESH_S
        oldest_s = max(self.fresh_s, _VOUCHED_S if vouched else 0)
        if not (self._simulated or self.joints.age_s(now_s) <= oldest_s):
            return "the arm's joint states come late: check its driver and the network"
        return "" if self._simulated or malformation(shake) else unwatchable(shake, self.joints)

    def update(self, now_s: float) -> None:
        joints, controller = self.joints, self.controller
        if not joints.at_rest:
            # A simulation stands still at the end of a rest, however short that was.
            self._unsettled = "" if self._simulated and self.pose.just_commanded else MOVING
            return
        objection = controller.objection(joints.positions, now_s)
        confirmed = bool(controller.name) and not objection
        joints.note_rest(confirmed, now_s)
        self._unsettled = joints.doubt or objection
        # Rounded, so that a simulated run does not depend on which noisy sample this is.
        measured = joints.positions.round(3) if self._simulated else joints.positions
        commanded = controller.commanded_rad if confirmed else None
        if self._unsettled:
            return
        new_rate = self.ceiling and self.ceiling.joint_rate_hz != self._scant_rate_hz()
        if self.pose.update(measured, commanded) or new_rate:
            self.ceiling = self._cut_to_limits()
            self._unfit = self._misfit()

    def centre_rad(self) -> Array:
        """About where the joints will be seen to shake: as they rest, but for friction."""
        assert self.pose.commanded_rad is not None
        resting = self.joints.rest_rad if self.joints.at_rest else self.pose.measured_rad
        band = np.eye(len(resting))[self._arm.rocking] * (self._owners or Ceiling()).dead_band_rad
        return resting + np.clip(self.pose.commanded_rad - resting, -band, band)

    def trajectory(self, shake: Shake) -> Trajectory:
        """The shake about the present pose; raises UnsafeMotion."""
        assert self.pose.commanded_rad is not None
        trajectory = self._arm.shake(self.pose.commanded_rad, shake, self.pose.gap_rad)
        if self.ceiling and (flaw := self.ceiling.flaw(shake)):
            raise UnsafeMotion(flaw)
        return trajectory

    def _silence(self, now_s: float) -> str:
        joints = self.joints
        paused = self._simulated and joints.heard_s > -np.inf
        if paused or now_s - joints.heard_s <= self._timeout_s:
            return ""
        if joints.heard_s == -np.inf and joints.flaw:
            return f"the arm's joint states are unusable, {joints.flaw}: check the arm's profile"
        what = "have stopped" if joints.heard_s > -np.inf else "have not arrived"
        detail = f" ({joints.flaw})" if joints.flaw else ""
        return f"the arm's joint states {what}{detail}: check its driver and the network"

    def _cut_to_limits(self) -> Ceiling | None:
        if self._owners is None:
            return None
        speed, acceleration = self._arm.headroom(self.pose.gap_rad)[:, self._arm.rocking].tolist()
        limited = replace(self._owners, speed_rad_s=speed, acceleration_rad_s2=acceleration)
        return replace(limited, joint_rate_hz=self._scant_rate_hz())

    def _scant_rate_hz(self) -> float:
        """The joint states' rate, or infinity if it will do for any shake."""
        rate_hz = float(np.round(self.joints.rate_hz))
        return rate_hz if rate_hz < STATES_A_CYCLE * MAX_FREQUENCY_HZ else np.inf

    def _misfit(self) -> str:
        """Why the slowest usual shake, or the widest that may be chosen, does not fit the pose."""
        assert self.pose.commanded_rad is not None
        slowest_hz, fastest_hz = FREQUENCY_RANGE_HZ
        shakes = [self._profile.at(slowest_hz), self._profile.at(fastest_hz)]
        if (ceiling := self.ceiling) and not ceiling.only:
            usual = map(self._profile.at, np.linspace(slowest_hz, ceiling.frequency_hz, 5).tolist())
            shakes[1:] = [replace(s, amplitude_rad=ceiling.largest_amplitude_rad(s)) for s in usual]
        try:
            for shake in shakes:
                self._arm.check(self.pose.commanded_rad, shake, self.pose.gap_rad)
        except UnsafeMotion as error:
            return str(error)
        return ""
