"""Turns a running goal's commands into trajectories, watches the arm follow, and brakes it."""

import time
from dataclasses import asdict, dataclass
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import JointState

from active_tactile.hardware.arm.braking import COPY_EVERY_S
from active_tactile.hardware.arm.trajectory import Trajectory
from active_tactile.hardware.ceiling import POSTURE_KEY, Ceiling
from active_tactile.hardware.shake import Shake
from active_tactile.hardware.shaker import Command, Shaker, ShakeState, Turn
from active_tactile.msg import Run, ShakeCommand, ShakeStatus
from active_tactile.nodes.devices.arm_driver import ArmDriver
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.interfaces.trajectories import trajectory_message
from active_tactile.nodes.sensing.intake import Intake
from active_tactile.nodes.settings.arm_settings import ArmSettings
from active_tactile.nodes.settings.parameters import declare
from active_tactile.nodes.support.health import Health, wall_timer
from active_tactile.nodes.support.leases import age_s
from active_tactile.nodes.support.process import spin

_TICK_S = 0.03
_DISCOVERY_S = 3.0
_FAREWELL_S = 2.0  # how long a node that is shut down waits to see the arm rest


@dataclass(frozen=True)
class Settings(ArmSettings):
    pass


class ArmShaker(Node):
    """The only node that moves the arm. It also relays the arm's joint states into the stack."""

    def __init__(self, **options: Any) -> None:
        super().__init__("arm_shaker", **options)
        self.settings = settings = declare(self, Settings)
        self.health = Health(self, "arm_shaker is waiting for the arm's joint states")
        self.health.setup.update(asdict(settings.profile))
        self._trajectories = None
        self._stated: Ceiling | None = None
        usual, ceiling = settings.profile, settings.ceiling
        self._shaker = Shaker(
            settings.arm, usual, settings.timing, self._send, self._report, ceiling
        )
        self._driver = ArmDriver(self, settings, self._shaker.readiness)
        self._began_s = time.monotonic()
        self._status = topics.STATUS.publisher(self)
        if settings.controller == "trajectory":
            self._trajectories = settings.trajectories.publisher(self)
        else:  # That controller sets off by itself, and waiting would only miss the start.
            self._shaker.readiness.fresh_s = settings.joint_timeout_s
            self._shaker.external = True
        self._intake = Intake(self, self._on_joints, lambda: None).listen(settings.joint_states)
        self._relay = topics.JOINT_STATES.publisher(self) if self._driver.relays else None
        topics.RUN.subscribe(self, self._on_run)
        topics.COMMAND.subscribe(self, self._on_command)
        wall_timer(self, _TICK_S, self._tick)
        self._brake_timer = wall_timer(self, COPY_EVERY_S, self._tick_brake)

    def destroy_node(self) -> None:
        if self._trajectories:
            self._shaker.stop("arm_shaker was shut down", time.monotonic())
            deadline_s = time.monotonic() + _FAREWELL_S
            while self._shaker.braking and time.monotonic() < deadline_s:
                self.executor.spin_once(timeout_sec=COPY_EVERY_S)
            if self._shaker.busy:
                self._trajectories.wait_for_all_acked(Duration(seconds=0.3))
        super().destroy_node()

    def _on_joints(self, state: JointState, _: int) -> None:
        stamp_ns = topics.to_nanoseconds(state.header.stamp)
        number = self._intake.number
        sound = self._shaker.on_joints(
            stamp_ns, state.name, state.position, time.monotonic(), number
        )
        if sound and self._relay:
            self._relay.publish(state)

    def _on_run(self, run: Run) -> None:
        turn = Turn(*topics.shake_id(run))
        self._shaker.on_run(turn, run.running, time.monotonic(), age_s(run.arm_clock_s))

    def _on_command(self, message: ShakeCommand) -> None:
        shake = Shake.of(message, self.settings.profile)
        command = Command(Turn(*topics.shake_id(message)), shake.frequency_hz, shake.profile)
        self._shaker.on_command(command, time.monotonic())

    def _tick(self) -> None:
        self._intake.drain()
        self._driver.poll()
        shaker, now_s = self._shaker, time.monotonic()
        shaker.tick(now_s)
        self.health.setup |= self._driver.setup()
        if (ceiling := shaker.readiness.ceiling) and ceiling is not self._stated:
            self.health.setup |= ceiling.to_setup()
            posture = shaker.arm.posture(shaker.pose_rad)
            self.health.setup[POSTURE_KEY] = posture.fault if posture else ""
            self._stated = ceiling
        self.health.values["pose_rad"] = self.health.setup.get("pose_rad")
        # Discovery takes a moment, and an emulator longer. That is no fault of a start.
        if self.settings.isolated and not shaker.joints.heard:
            self._began_s = now_s
        if not shaker.problem or not self.health.problem or now_s - self._began_s > _DISCOVERY_S:
            self.health.problem = shaker.problem

    def _tick_brake(self) -> None:
        self._shaker.tick(time.monotonic())
        if not self._shaker.braking:
            self._brake_timer.cancel()

    def _send(self, trajectory: Trajectory) -> None:
        if self._trajectories:
            self._trajectories.publish(trajectory_message(trajectory))
            if self._shaker.braking and self._brake_timer.is_canceled():
                self._brake_timer.reset()

    def _report(self, command: Command, outcome: ShakeState, reason: str) -> None:
        if reason and reason == self._shaker.joints.sources.doubt:  # The culprit may be new.
            self._driver.name_publishers(time.monotonic())
            reason = self._shaker.joints.sources.doubt
        status = ShakeStatus(
            **command.turn._asdict(),
            **asdict(command.profile or self.settings.profile),
            state=getattr(ShakeStatus, outcome.name),
            reason=self.health.explain(reason),
            joint=self.settings.rocking_joint,
            frequency_hz=command.frequency_hz,
        )
        start_ns = round(1e9 * self._shaker.start_s(command))
        status.header.stamp = topics.to_stamp(self._shaker.joints.stamp_ns + start_ns)
        self._status.publish(status)
        if reason and reason == self._shaker.emergency:
            self.get_logger().error(reason)
        elif reason:
            self.health.warn(status.reason)


def main() -> None:
    spin(ArmShaker)
