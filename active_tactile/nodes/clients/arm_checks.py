"""What `doctor` makes of the arm. It only listens, and reads the controller's parameters."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import JointState

from active_tactile.hardware.arm.limits import POSE_TOLERANCE_RAD, UnsafeMotion
from active_tactile.hardware.arm.pose import inactive
from active_tactile.hardware.arm.readiness import Readiness
from active_tactile.hardware.checks.findings import Finding, problem
from active_tactile.nodes.clients.stack import Stack
from active_tactile.nodes.devices.arm_driver import ArmDriver, best_effort, full_name
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.settings.arm_settings import ArmSettings

_WAIT_S, _LISTEN_S = 2.0, 1.5
_LEAST_RATE_HZ = 29.0  # 30, as a timer keeps it
_CLOCK_TOLERANCE_S = 0.03  # 12° of phase at 1.1 Hz
_TOLERATED_LOSS = 0.05
_CONTROLLERS_FILE = "in the driver's controllers YAML and restart the driver, as it is read-only"


def check_arm(
    stack: Stack, node: Node, settings: ArmSettings
) -> tuple[list[Finding], dict[str, Any], Readiness | None]:
    """The findings, the set-up that a model depends on, and all that was seen of the arm."""
    try:
        checks = _Checks(stack, node, settings)
    except UnsafeMotion as reason:
        return [problem("arm", str(reason), "correct the file given as --config")], {}, None
    return list(checks.findings()), checks.driver.setup(), checks.readiness


class _Checks:
    def __init__(self, stack: Stack, node: Node, settings: ArmSettings) -> None:
        self._stack, self._node, self._settings = stack, node, settings
        self.readiness = Readiness(
            settings.arm, settings.profile, settings.ceiling, _WAIT_S, settings.simulated
        )
        self.driver = ArmDriver(node, settings, self.readiness, self._on_controller)
        self._stamps_s: list[float] = []
        self._ages_s: list[float] = []
        self._controller_stamps_s: list[float] = []
        self._managed: dict[str, str] = {}  # what the controller manager says of each controller
        self._topic = node.create_subscription(
            JointState, settings.joint_states.name, self._on_joints, best_effort(1000)
        ).topic_name
        topics.DIAGNOSTICS.subscribe(node, self._on_diagnostics)

    def findings(self) -> Iterator[Finding]:
        self._listen()
        yield from self._check_joint_states()
        for obstacle in self.driver.obstacles():
            found = problem("controller", obstacle, "")
            if obstacle.startswith("no controller"):
                others = self._others("trajectory_msgs/msg/JointTrajectory")
                found = Finding(found.subject, found.level, found.text, found.remedy + others)
            yield found
        if self.driver.listeners:
            yield from self._check_controller()
        if self._settings.description:
            yield from self._check_open_loop(self._settings.description.name)
        if len(self._stamps_s) > 1:
            yield from self._check_pose()

    def _listen(self) -> None:
        """Nothing is judged later than this, so time spent asking ages no state."""
        readiness = self.readiness
        if self._stack.spin_until(lambda: self._stamps_s or readiness.joints.flaw, _WAIT_S):
            until_s = time.monotonic() + _LISTEN_S
            while time.monotonic() < until_s:
                self.driver.poll()
                self._stack.spin_until(lambda: False, 0.03)
            # A state that is only late, on a busy computer, is worth waiting for.
            self._stack.spin_until(self._is_complete, _WAIT_S)
        self.driver.poll()
        readiness.update(time.monotonic())

    def _is_complete(self) -> bool:
        self.driver.poll()
        controller, driver = self.readiness.controller, self.driver
        heard = not controller.name or time.monotonic() - controller.heard_s < 0.1
        return (
            heard and not self.readiness.obstacle and bool(self._managed or not driver.unreadable)
        )

    def _on_joints(self, state: JointState, info: dict[str, Any]) -> None:
        stamp_ns = topics.to_nanoseconds(state.header.stamp)
        number, joints = info["publication_sequence_number"], self.readiness.joints
        if joints.add(stamp_ns, state.name, state.position, time.monotonic(), number):
            self._stamps_s.append(stamp_ns / 1e9)
            self._ages_s.append(time.time() - stamp_ns / 1e9)

    def _on_controller(self, state: Any) -> None:
        self._controller_stamps_s.append(topics.to_nanoseconds(state.header.stamp) / 1e9)

    def _on_diagnostics(self, report: DiagnosticArray) -> None:
        for status in report.status:
            if status.name.endswith("Controllers Activity"):
                self._managed |= {
                    one.key.removesuffix(".state"): one.value for one in status.values
                }

    def _check_joint_states(self) -> Iterator[Finding]:
        topic, joints = self._topic, self.readiness.joints
        if len(self._stamps_s) < 2:
            if joints.flaw:
                text = f"the joint states on {topic} are unusable: {joints.flaw}"
                yield Finding("arm", "problem", text, "choose another --arm, or set `joints`")
            else:
                remedy = "start the arm's driver" + self._others("sensor_msgs/msg/JointState")
                yield Finding("arm", "problem", f"no joint states on {topic}", remedy)
            return
        if joints.sources.doubt:
            yield problem("arm", joints.sources.doubt, "")
            return
        rate_hz = 1 / float(np.median(np.diff(self._stamps_s)))
        text = f"{topic} names all {len(joints.joints)} joints, {rate_hz:.0f} times a second"
        if rate_hz < _LEAST_RATE_HZ:
            yield Finding("arm", "problem", text, "publish them at 30 Hz or more")
        else:
            yield Finding("arm", "ok", text)
        if topics.is_best_effort(self._node, topic):
            remedy = (
                f"unless you have, set `qos_overrides.{topic}.subscription.reliability` to match"
            )
            yield Finding("arm", "warning", f"{topic} is best-effort", remedy)
        if abs(offset_s := min(self._ages_s)) > _CLOCK_TOLERANCE_S:
            text = f"its stamps are {abs(offset_s):.2f} s off this computer's clock"
            yield Finding("arm", "warning", text, "synchronise the computers with chrony or PTP")

    def _check_controller(self) -> Iterator[Finding]:
        driver, state = self.driver, self.readiness.controller
        owner = state.name or driver.trajectories.rpartition("/")[0]
        listener = max(driver.listeners, key=lambda one: full_name(one) == owner)
        name = full_name(listener)
        text = f"{name} listens on {driver.trajectories}"
        if listener.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT:
            text += ", best-effort: a lost shake is repeated, and each brake is sent several times"
        managed = self._managed.get(listener.node_name)
        if self._controller_stamps_s or managed == "active":
            yield Finding("controller", "ok", text)
        elif state.name or managed:
            yield problem("controller", inactive(name), "")
        else:
            text = f"{name} listens on {driver.trajectories}, but may not be an active controller"
            yield Finding("controller", "warning", text, "see `ros2 control list_controllers`")
        if driver.unreadable:
            text = "its state cannot be read here, so the joint states are not compared with it"
            remedy = f"install {driver.unreadable} (ros-jazzy-control-msgs), and source it"
            yield Finding("controller", "warning", text, remedy)
        if (loss := max(_lost(self._controller_stamps_s), _lost(self._stamps_s))) > _TOLERATED_LOSS:
            remedy = "run this package on the controller's computer, or on a wire to it"
            yield Finding("controller", "warning", f"{loss:.0%} of its messages are lost", remedy)
        yield from self._check_parameters(name)

    def _check_parameters(self, name: str) -> Iterator[Finding]:
        client = self._node.create_client(GetParameters, f"{name}/get_parameters")
        if not self._stack.spin_until(client.service_is_ready, _WAIT_S / 2):
            return

        def value_of(key: str) -> Any:
            """None if it has none. One unknown name would spoil a request for several."""
            answer = client.call_async(GetParameters.Request(names=[key]))
            if self._stack.spin_until(answer.done, _WAIT_S) and answer.result().values:
                return parameter_value_to_python(answer.result().values[0])
            return None

        joints = value_of("joints")
        if isinstance(joints, list) and sorted(joints) != sorted(self._settings.joints):
            text = f"it drives {', '.join(joints)}, and would ignore every trajectory"
            yield Finding("controller", "problem", text, "set `joints` to exactly those names")
        if value_of("interpolation_method") == "none":
            remedy = f"set `interpolation_method` to splines {_CONTROLLERS_FILE}"
            yield Finding("controller", "problem", "it would step from point to point", remedy)
        smooth = {
            key: value_of(key) for key in ("interpolate_from_desired_state", "open_loop_control")
        }
        unset = [key for key, value in smooth.items() if value is False]
        if unset and True not in smooth.values():
            text = "it starts a brake from the measured state, which jolts an arm that lags"
            remedy = f"set `{unset[0]}` to true {_CONTROLLERS_FILE}"
            yield Finding("controller", "warning", text, remedy)

    def _check_open_loop(self, topic: str) -> Iterator[Finding]:
        remedy = "see that `open_loop` is false in the driver's lbr_system_config.yaml"
        if self.driver.open_loop is False:
            yield Finding("arm", "ok", "the driver reports measured angles")
        elif self.driver.open_loop and self._settings.allow_open_loop:
            text = "its joint states are only the command, so a blocked arm goes unseen"
            yield Finding("arm", "warning", text, remedy)
        elif self._stamps_s and not self._node.count_publishers(topic):
            text = f"without {topic}, its joint states may be only the command"
            yield Finding("arm", "warning", text, remedy)

    def _check_pose(self) -> Iterator[Finding]:
        readiness, pose, settings = self.readiness, self.readiness.pose, self._settings
        if readiness.joints.doubt or (readiness.controller.name and not self._controller_stamps_s):
            return  # Both were named above.
        if readiness.hindrance or pose.commanded_rad is None or readiness.ceiling is None:
            yield problem("arm", readiness.hindrance, "correct the file given as --config")
            return
        sags_rad = np.abs(pose.commanded_rad - pose.measured_rad)
        if sags_rad.max() > POSE_TOLERANCE_RAD:
            joint = settings.joints[int(sags_rad.argmax())]
            text = f"{joint} sags {np.degrees(sags_rad.max()):.1f}° from its command"
            remedy = "declare the hand and the bottle as the payload, or raise that joint's gains"
            yield Finding("arm", "warning", text, remedy)
        ceiling, fastest_hz = readiness.ceiling, readiness.ceiling.frequency_hz
        widest_rad = ceiling.largest_amplitude_rad(settings.profile.at(fastest_hz))
        text = (
            f"shakes of up to {ceiling.amplitude_rad:g} rad, {fastest_hz:g} Hz and "
            f"{ceiling.duration_s:g} s fit at this pose, with their brakes"
        )
        if widest_rad < ceiling.amplitude_rad:
            text += f"; its limits leave {widest_rad:.2g} rad at {fastest_hz:g} Hz"
        if ceiling.dead_band_rad:
            text += f"; its friction rules out those under {ceiling.smallest_amplitude_rad:.2g} rad"
        yield Finding("arm", "ok", text)

    def _others(self, type_: str) -> str:
        found, ours = (
            self._node.get_topic_names_and_types(),
            (self._topic, self.driver.trajectories),
        )
        others = [name for name, types in found if type_ in types and name not in ours]
        return f", or choose the --arm that uses {' or '.join(others)}" if others else ""


def _lost(stamps_s: list[float]) -> float:
    """The share of a regular stream that is missing."""
    steps_s = np.diff(stamps_s)
    if len(steps_s) < 20 or (period_s := np.median(steps_s)) <= 0:
        return 0.0
    return max(0.0, 1 - len(steps_s) * float(period_s / steps_s.sum()))
