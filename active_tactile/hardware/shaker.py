"""When the arm may shake and when it must brake: the whole decision, with no I/O and no clock.

A shake begins only when a running goal has just named the command, the joint states are fresh and
beyond doubt, the last trajectory is over, the arm is at rest and the motion fits its limits. Any
doubt ends in a brake, and the arm is watched until it rests.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from active_tactile.hardware.arm.braking import Braking
from active_tactile.hardware.arm.limits import Arm, UnsafeMotion, start_s
from active_tactile.hardware.arm.readiness import Readiness
from active_tactile.hardware.arm.tracking import STRAY_RAD, Following, strayed
from active_tactile.hardware.arm.trajectory import Array, Trajectory
from active_tactile.hardware.arm.turns import PATIENCE_S, Command, Turn, Turns
from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.shake import Shake, ShakeProfile

__all__ = ["Command", "ShakeState", "Shaker", "Timing", "Turn"]

_LAG_S = 0.25  # the most by which an arm may trail its trajectory
_OVERRUN_S = 1.0  # this long after a shake should have ended, a brake would be a move of its own
_END_SLACK_S = 0.02  # the last joint state of a trajectory may be stamped just before its end


class ShakeState(Enum):
    STARTED = 0
    FAILED = 1  # the arm never set off, so the shake may be repeated
    REFUSED = 2  # ends the run


@dataclass(frozen=True)
class Timing:
    """How long, by the wall clock, a silence may last."""

    joint_timeout_s: float = 0.25
    run_timeout_s: float = 0.4
    # A simulator's time runs at any speed, and may stand still. Its silence is left to the
    # nodes that keep its clock.
    simulated: bool = False


@dataclass(frozen=True)
class _Sent:
    clock_ns: int
    wall_s: float
    duration_s: float


class Shaker:
    """Feed it messages and ticks; it calls `send` with trajectories and `report` with outcomes.

    `profile` is the rig's usual shake. Without a `ceiling`, only the arm's limits bound a shake.
    """

    def __init__(
        self,
        arm: Arm,
        profile: ShakeProfile,
        timing: Timing,
        send: Callable[[Trajectory], None],
        report: Callable[[Command, ShakeState, str], None],
        ceiling: Ceiling | None = None,
    ) -> None:
        self.arm, self.profile, self.timing = arm, profile, timing
        self._send, self._report = send, report
        self.readiness = Readiness(arm, profile, ceiling, timing.joint_timeout_s, timing.simulated)
        self.joints = self.readiness.joints
        self.external = False  # whether the controller shakes by itself, and begins at once
        self._turns = Turns()
        self._run_pose_rad: Array | None = None
        self._idle_since_s = -np.inf  # since the wanted shake could have begun
        self._sent: _Sent | None = None
        self._shake: tuple[Command, Following, Array] | None = None  # and its commanded pose
        self._braking: tuple[Command, Braking] | None = None
        self._doubted, self._lasting_doubt = False, ""

    @property
    def pose_rad(self) -> Array | None:
        """Where the arm last came to rest."""
        return self.readiness.pose.commanded_rad

    @property
    def busy(self) -> bool:
        """Whether a trajectory is still running."""
        return self._sent is not None

    @property
    def braking(self) -> bool:
        """Whether a brake was sent and the arm is not yet seen to rest."""
        return self._braking is not None and not self._braking[1].confirmed

    @property
    def emergency(self) -> str:
        """Why the arm may be moving against its brake, or nothing."""
        return self._braking[1].failure if self._braking else ""

    @property
    def problem(self) -> str:
        """Why no shake could begin, as of the last tick."""
        # Between goals the pose must be known, since a goal is checked against it.
        idle = not (self._turns.wanted or self._sent)
        reasons = [self._lasting_doubt, self.emergency]
        return "; ".join(filter(None, reasons)) or self.readiness.hindrance * idle

    def start_s(self, command: Command) -> float:
        """How long after it is sent this shake's sine begins."""
        return 0.0 if self.external else start_s(self._shake_of(command))

    def on_joints(
        self,
        stamp_ns: int,
        names: Sequence[str],
        positions: Sequence[float],
        now_s: float,
        number: int | None = None,
    ) -> bool:
        """Take a joint state, and say whether it was news of the arm that can be believed."""
        news = self.joints.add(stamp_ns, names, positions, now_s, number)
        if doubt := self.joints.sources.doubt:
            self.stop(doubt, now_s)
        elif news:
            self._watch(now_s)
        if news:
            self._advance(now_s)
        return news and not doubt

    def on_run(self, turn: Turn, running: bool, now_s: float, age_s: float = 0.0) -> None:
        """Take the goal's state, which may have been on its way for `age_s`."""
        wanted = self._turns.wanted
        if turn.run_id in self._turns.ended:
            return
        if not running:
            self._end(turn.run_id, now_s)
        elif wanted and turn.run_id != wanted.run_id:
            reason = "a second goal began during another: run only one stack"
            self.stop(reason, now_s)
            self._refuse(turn, reason, now_s)
        elif wanted is None or turn >= wanted:
            if turn != wanted:
                self._idle_since_s = now_s
                # A simulation outruns its messages: a shake that seems under way is finished.
                if not self.timing.simulated:
                    self._brake(now_s)
            self._turns.name(turn, now_s, now_s - age_s)
            self._advance(now_s)

    def on_command(self, command: Command, now_s: float) -> None:
        self._turns.keep(command, now_s)
        self._advance(now_s)

    def tick(self, now_s: float) -> None:
        """Act on silences. Call it every few hundredths of a second, or faster if `braking`."""
        doubt = self.readiness.doubt(now_s)
        # A goal's first word is old if its planning took long. That starts no shake, but gives
        # fresh word the usual time to come.
        timeout_s = self.timing.run_timeout_s
        young = now_s - self._turns.first_heard_s <= timeout_s and not self._sent
        reason = ("" if young else self._run_silence(now_s, timeout_s)) or doubt
        # If this process was itself held up, what seems a silence is waiting in its queues. So a
        # doubt must last for two ticks.
        if reason and self._doubted:
            self.stop(reason, now_s)
        self._lasting_doubt, self._doubted = doubt * self._doubted, bool(reason)
        self._advance(now_s)

    def stop(self, reason: str, now_s: float) -> None:
        """Brake, and refuse the rest of the running goal."""
        if self._turns.wanted:
            self._refuse(self._turns.wanted, reason, now_s)

    def _refuse(self, turn: Turn, reason: str, now_s: float) -> None:
        self._end(turn.run_id, now_s)
        self._report(Command(turn, 0.0), ShakeState.REFUSED, reason)

    def _end(self, run_id: str, now_s: float) -> None:
        self._turns.ended.append(run_id)
        if self._turns.wanted and self._turns.wanted.run_id == run_id:
            self._brake(now_s)
            self._turns.wanted = self._run_pose_rad = None

    def _run_silence(self, now_s: float, longest_s: float) -> str:
        silent = self._turns.wanted and now_s - self._turns.heard_s > longest_s
        reason = "action_selector fell silent, or its messages came late: check it and the network"
        return reason if silent else ""

    def _elapsed_s(self, sent: _Sent, now_s: float) -> float:
        """The least time that can have passed for the arm, should either clock have jumped."""
        stamped_s = (self.joints.clock_ns - sent.clock_ns) / 1e9
        return stamped_s if self.timing.simulated else min(stamped_s, now_s - sent.wall_s)

    def _watch(self, now_s: float) -> None:
        if not self._shake:
            return
        command, following, _ = self._shake
        if reason := following.fault():
            if following.moved:  # It may have hit something, so it does not try again.
                self.stop(reason, now_s)
            else:
                self._brake(now_s)
                self._report(command, ShakeState.FAILED, reason)

    def _advance(self, now_s: float) -> None:
        """Note the end of a trajectory and the pose, then begin the wanted shake if it is due."""
        self._pursue_brake(now_s)
        sent = self._sent
        if sent and self._elapsed_s(sent, now_s) < sent.duration_s - _END_SLACK_S:
            return
        if sent:
            self._sent = self._shake = None
            self._idle_since_s = now_s
        self.readiness.update(now_s)
        if not (command := self._turns.due()):
            return
        waiting_for = self._run_silence(now_s, self.timing.run_timeout_s / 2)
        if not (waiting_for := waiting_for or self.readiness.delay(self._shake_of(command), now_s)):
            self._begin(command, now_s)
        elif now_s - self._idle_since_s > max(PATIENCE_S, self.timing.run_timeout_s):
            self.stop(waiting_for, now_s)

    def _shake_of(self, command: Command) -> Shake:
        return (command.profile or self.profile).at(command.frequency_hz)

    def _begin(self, command: Command, now_s: float) -> None:
        pose, self._turns.served = self.readiness.pose, command.turn
        assert pose.commanded_rad is not None
        if self._run_pose_rad is None:
            self._run_pose_rad = pose.commanded_rad
        offsets = pose.commanded_rad - self._run_pose_rad
        if np.abs(offsets).max() > STRAY_RAD:
            self.stop(strayed(self.arm, offsets, int(np.abs(offsets).argmax())), now_s)
            return
        shake = self._shake_of(command)
        command = replace(command, profile=shake.profile)
        try:
            trajectory = self.readiness.trajectory(shake)
        except UnsafeMotion as error:
            self.stop(str(error), now_s)
            return
        # Delays count from the newest joint state, which may be as old as is tolerated.
        max_delay_s = min(self.timing.joint_timeout_s + _LAG_S, PATIENCE_S)
        delays_s = self.start_s(command), start_s(shake) + max_delay_s
        centre_rad = self.readiness.centre_rad()
        following = Following(self.arm, shake, self.joints, centre_rad, delays_s)
        self._shake, self._braking = (command, following, pose.commanded_rad), None
        self._report(command, ShakeState.STARTED, "")
        self._start(trajectory, now_s)

    def _brake(self, now_s: float) -> None:
        if not (self._shake and self._sent):
            return
        (command, following, pose_rad), sent, self._shake = self._shake, self._sent, None
        elapsed_s, duration_s = self._elapsed_s(sent, now_s), following.shake.duration_s
        if elapsed_s >= duration_s + following.delay_s:
            return

        def send(brake_s: float, at_s: float, delay_s: float = 0.0) -> None:
            self._start(self.arm.brake(pose_rad, self.profile.rest_s, brake_s), at_s, delay_s)

        if self.timing.simulated:  # It may already have reached the shake's end, and brake there.
            send(0.0, now_s, sent.duration_s - elapsed_s)
        elif now_s < (ends_s := sent.wall_s + start_s(following.shake) + duration_s + _OVERRUN_S):
            self._braking = command, Braking(following, send, now_s, ends_s)
            self._pursue_brake(now_s)

    def _pursue_brake(self, now_s: float) -> None:
        if self._braking:
            (command, braking), known = self._braking, self.emergency
            braking.step(now_s)
            if braking.failure not in ("", known):
                self._refuse(command.turn, braking.failure, now_s)
            if braking.over:
                self._braking = None

    def _start(self, trajectory: Trajectory, now_s: float, delay_s: float = 0.0) -> None:
        self._sent = _Sent(self.joints.clock_ns, now_s, delay_s + trajectory.duration_s)
        self.readiness.pose.just_commanded = True
        self._send(trajectory)
