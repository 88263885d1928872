"""An emulated arm on the topics of its profile, as unkind as the real drivers."""

import time
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, String
from trajectory_msgs.msg import JointTrajectory

from active_tactile.errors import InputError
from active_tactile.hardware.arm.trajectory import Array, Trajectory
from active_tactile.hardware.shake import Shake
from active_tactile.hardware.shaker import Command, Shaker, Turn
from active_tactile.msg import ControllerPoint, ControllerState, Run, ShakeCommand
from active_tactile.nodes.devices.arm_driver import best_effort
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.interfaces.trajectories import trajectory_from
from active_tactile.nodes.settings.arm_settings import ArmSettings
from active_tactile.nodes.settings.parameters import parameter
from active_tactile.simulation import rig
from active_tactile.simulation.arm_emulator import ArmEmulator
from active_tactile.simulation.controller import RefusedTrajectory

_DESCRIPTION = (
    '<robot name="emulated"><ros2_control name="arm" type="system"><hardware>'
    '<param name="open_loop">{}</param></hardware></ros2_control></robot>'
)
_STATES_PER_REPORT = 2


@dataclass(frozen=True)
class DriverSettings(ArmSettings):
    emulated_loss: float = parameter(
        0.0, "The share of messages to and from the controller that is lost", low=0, high=1
    )
    emulated_inactive: bool = parameter(False, "The controller is loaded but not active")
    emulated_open_loop: bool = parameter(False, "The joint states are the command")
    emulated_speed_scale: float = parameter(1.0, "The controller's speed slider", low=0, high=1)
    emulated_sag_rad: float = parameter(
        0.0, "How far each joint hangs below its command", unit="rad", low=0, high=0.1
    )
    hand_down_deg: tuple[float, ...] = parameter(
        (), "A pose with the hand pointing down, where it holds an upright container", unit="°"
    )


class EmulatedDriver:
    """Beside the faults of its `arm`, it can stop `reporting`, and change the joints' `order`."""

    def __init__(
        self, node: Node, settings: DriverSettings, seed: int, hand_down: bool = False
    ) -> None:
        self._node, self._settings, self._rocking = node, settings, settings.arm.rocking
        if settings.hand_down_deg and len(settings.hand_down_deg) != len(settings.joints):
            raise InputError("`hand_down_deg` needs a number for each of the arm's joints")
        pose_rad = (
            np.radians(settings.hand_down_deg) if hand_down and settings.hand_down_deg else None
        )
        self.arm = arm = ArmEmulator(settings.arm, np.random.default_rng(seed), pose_rad)
        arm.dead_band_rad = settings.dead_band_rad
        arm.loss, arm.sag_rad = settings.emulated_loss, settings.emulated_sag_rad
        arm.active, arm.open_loop = not settings.emulated_inactive, settings.emulated_open_loop
        if settings.emulated_speed_scale != 1:
            arm.scale_speed(settings.emulated_speed_scale, time.monotonic())
        self._rest_rad = arm.pose_rad[self._rocking] - arm.sag_rad
        self.reporting, self.order = True, list(range(len(settings.joints)))
        self._count = 0
        self._joint_states = settings.joint_states.publisher(node)
        self._slider = settings.speed_scaling.publisher(node) if settings.speed_scaling else None
        if settings.description:
            description = String(data=_DESCRIPTION.format(arm.open_loop))
            settings.description.publisher(node).publish(description)
        self._shaker = self._states = None
        if settings.controller == "external":
            self._shaker = Shaker(
                settings.arm, settings.profile, settings.timing, self._receive, lambda *_: None
            )
            topics.RUN.subscribe(node, self._on_run)
            topics.COMMAND.subscribe(node, self._on_command)
        else:
            # The real one takes the system's default, which is this on Fast DDS.
            topic = settings.trajectories.name
            node.create_subscription(JointTrajectory, topic, self._on_trajectory, best_effort(1))
            self._states = node.create_publisher(
                ControllerState, settings.controller_state_topic, best_effort(100)
            )

    def tilt(self, origin_s: float) -> rig.Command:
        """The bottle's angle, before the arm's lag, against the time since `origin_s`."""

        def angles(times_s: ArrayLike) -> Array:
            positions = self.arm.positions(origin_s + np.asarray(times_s))
            return positions[:, self._rocking] - self._rest_rad

        return angles

    def report(self, samples: rig.Samples, origin_s: float, origin_ns: int) -> None:
        """Publish the joint states of samples whose time counts from these two clocks' readings."""
        times_s, now_s = origin_s + samples.joint_stamps_ns / 1e9, time.monotonic()
        commands, positions = self.arm.commanded(times_s), self.arm.positions(times_s)
        speeds = np.zeros_like(positions)
        positions[:, self._rocking] = self._rest_rad + samples.angles_rad
        speeds[:, self._rocking] = samples.speeds_rad_s
        if self.arm.open_loop:
            positions = commands
        stamps_ns = (origin_ns + samples.joint_stamps_ns).tolist()
        for row in zip(stamps_ns, commands, positions, speeds, strict=True):
            self._publish(*row, now_s)
        if self._slider:
            self._slider.publish(Float64(data=100 * self.arm.speed_scale))
        if self._shaker:
            self._shaker.tick(now_s)

    def _publish(
        self, stamp_ns: int, command: Array, position: Array, speed: Array, now_s: float
    ) -> None:
        joints, arm = self._settings.joints, self.arm
        state = JointState(name=[joints[index] for index in self.order])
        state.header.stamp = topics.to_stamp(stamp_ns)
        state.position, state.velocity = position[self.order].tolist(), speed[self.order].tolist()
        if self.reporting:
            self._joint_states.publish(state)
            if self._shaker:
                self._shaker.on_joints(stamp_ns, state.name, state.position, now_s)
        self._count += 1
        due = self._count % _STATES_PER_REPORT == 0
        if self._states and due and arm.active and not arm.loses_message():
            self._states.publish(
                ControllerState(
                    header=state.header,
                    joint_names=joints,
                    reference=ControllerPoint(positions=command.tolist()),
                    feedback=ControllerPoint(positions=position.tolist()),
                    speed_scaling_factor=arm.speed_scale,
                )
            )

    def _on_trajectory(self, message: JointTrajectory) -> None:
        self._receive(trajectory_from(message))

    def _receive(self, trajectory: Trajectory) -> None:
        try:
            self.arm.receive(trajectory, time.monotonic())
        except RefusedTrajectory as reason:
            self._node.get_logger().error(f"ignored a trajectory: {reason}")

    def _on_run(self, run: Run) -> None:
        assert self._shaker
        self._shaker.on_run(Turn(*topics.shake_id(run)), run.running, time.monotonic())

    def _on_command(self, message: ShakeCommand) -> None:
        """Unless the shakes are free it reads the frequency alone, as the contract allows."""
        assert self._shaker
        shake = Shake.of(message, self._settings.profile)
        profile = shake.profile if self._settings.free_shakes else None
        command = Command(Turn(*topics.shake_id(message)), shake.frequency_hz, profile)
        self._shaker.on_command(command, time.monotonic())
