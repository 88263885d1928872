"""What the arm's driver tells beside its joint states, for `arm_shaker` and `doctor` alike."""

import math
import re
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.topic_endpoint_info import TopicEndpointInfo
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from active_tactile.hardware.arm.readiness import Readiness
from active_tactile.hardware.arm.sources import Sources
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.settings.arm_settings import ArmSettings

OPEN_LOOP = (
    "the driver runs open-loop, so its joint states are the command and would hide a blocked arm: "
    "set `open_loop` to false in its lbr_system_config.yaml and restart it, "
    "or set `allow_open_loop`"
)
_OPEN_LOOP = re.compile(r"""<param\s+name=["']open_loop["']\s*>\s*true\s*<""", re.IGNORECASE)
_ONLOOKERS = ("_ros2cli", "rosbag2_recorder", "recorder")
_SPEED_TOLERANCE = 0.01
_GRAPH_EVERY_S = 0.2


def best_effort(depth: int) -> QoSProfile:
    """A subscription like this hears either kind of publisher."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


def full_name(endpoint: TopicEndpointInfo) -> str:
    return f"{endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"


def _named(publishers: list[TopicEndpointInfo]) -> dict[object, str]:
    return {bytes(one.endpoint_gid): full_name(one) for one in publishers}


class _Polled(MutuallyExclusiveCallbackGroup):
    """A subscription that never wakes the executor. States come at up to 1 kHz."""

    def __init__(self, node: Node, type_: Any, topic: str, depth: int) -> None:
        super().__init__()
        self._source = node.create_subscription(
            type_, topic, lambda _: None, best_effort(depth), callback_group=self
        )

    def can_execute(self, entity: Any) -> bool:
        return False

    def take(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        """Each message that waits, with what the middleware knows of it."""
        with self._source.handle:
            while taken := self._source.handle.take_message(self._source.msg_type, False):
                yield taken


class _RelayGuard:
    """Notices another publisher of the rocking joint on the topic that arm_shaker relays to."""

    def __init__(self, node: Node, topic: str, joint: str) -> None:
        self._node, self._topic, self._joint = node, topic, joint
        self._states: _Polled | None = None
        self._others: list[str] = []
        self._relayed, self._sources, self._clashes = False, Sources(), False

    @property
    def clash(self) -> str:
        return self._clashes * (
            f"{' or '.join(self._others)} reports {self._joint} on {self._topic} too, "
            "which would mix with the driver's: launch with `namespace:=tactile`"
        )

    def look_at_graph(self, now_s: float) -> None:
        publishers = self._node.get_publishers_info_by_topic(self._topic)
        others = sorted(full_name(one) for one in publishers if one.node_name != "arm_shaker")
        self._relayed = len(others) < len(publishers)
        if others != self._others:
            self._others, self._sources, self._clashes = others, Sources(), False
            self._states = self._states or _Polled(self._node, JointState, self._topic, 100)
        self._sources.published_by(_named(publishers), now_s)

    def poll(self, now_s: float) -> None:
        for state, info in self._states.take() if self._states and self._others else ():
            if self._joint in state.name:
                self._sources.count(info["publication_sequence_number"], now_s)
                self._clashes = bool(self._sources.doubt) or not self._relayed
            else:
                self._sources.bystander(state.name, now_s)


class ArmDriver:
    """Keeps a `Readiness` informed. Call `poll` every few hundredths of a second.

    `on_state` gets every state of the controller. Without it only the newest is kept.
    """

    def __init__(
        self,
        node: Node,
        settings: ArmSettings,
        readiness: Readiness,
        on_state: Callable[[Any], None] | None = None,
    ) -> None:
        self._node, self._settings, self._readiness = node, settings, readiness
        self._on_state, self._rocking_number = on_state, settings.arm.rocking + 1
        self.listeners: list[TopicEndpointInfo] = []  # those that may be the controller
        self.unreadable = ""  # the package that the controller's state needs, if it is missing
        self.open_loop: bool | None = None
        self._slider = self._factor = 1.0
        self._reports: _Polled | None = None
        self._looked_s = -math.inf
        self._joint_states = node.resolve_topic_name(settings.joint_states.name)
        self.trajectories = node.resolve_topic_name(settings.trajectories.name)
        self._states = node.resolve_topic_name(settings.controller_state_topic)
        ours = node.resolve_topic_name(topics.JOINT_STATES.name)
        self.relays = ours != self._joint_states  # whether arm_shaker passes the states on
        self._guard = _RelayGuard(node, ours, settings.rocking_joint)
        slider = settings.speed_scaling
        self._percentages = slider and _Polled(node, slider.type, slider.name, 1)
        if settings.description:
            settings.description.subscribe(node, self._on_description)

    def poll(self) -> None:
        now_s = time.monotonic()
        if now_s - self._looked_s > _GRAPH_EVERY_S:
            self._look_at_graph(now_s)
        self._guard.poll(now_s)
        for percent, _ in self._percentages.take() if self._percentages else ():
            self._slider = percent.data / 100
        for state, _ in self._reports.take() if self._reports else ():
            commanded, measured = state.reference.positions, state.feedback.positions
            self._readiness.controller.add(state.joint_names, commanded, measured, now_s)
            # Releases from before speed scaling lack the field. A paused robot reports zero.
            self._factor = getattr(state, "speed_scaling_factor", 1.0)
            if self._on_state:
                self._on_state(state)
        self._readiness.obstacle = next(iter(self.obstacles()), "")

    def obstacles(self) -> list[str]:
        """Each as `cause: remedy`."""
        settings, found = self._settings, []
        if settings.controller == "trajectory" and not self.listeners:
            found.append(
                f"no controller listens on {self.trajectories}: start the arm's driver and its "
                "trajectory controller"
            )
        shares = self._slider, self._factor
        for scale in [share for share in shares if not abs(share - 1) <= _SPEED_TOLERANCE][:1]:
            found.append(
                f"the controller runs at {scale:.0%} of its speed, which would change every shake "
                "and brake: set the speed slider to 100%, with the robot's program running"
            )
        if (described := settings.description) and not settings.allow_open_loop:
            if self.open_loop:
                found.append(OPEN_LOOP)
            elif self.open_loop is None and self._node.count_publishers(described.name):
                found.append(f"{described.name} has not arrived: wait, or check the network")
        return found + [self._guard.clash] * bool(self._guard.clash)

    def setup(self) -> dict[str, Any]:
        """What is known so far of how the arm stands, as far as a model depends on it."""
        pose_rad, found = self._readiness.pose.commanded_rad, dict[str, Any]()
        if pose_rad is not None:
            found["pose_rad"] = pose_rad.round(4).tolist()
        if not self._settings.isolated:  # A simulated bottle rocks alike on every arm.
            found["rocking_joint_number"] = self._rocking_number
            if self.open_loop is not None:
                found["open_loop"] = self.open_loop
        return found

    def name_publishers(self, now_s: float) -> None:
        publishers = self._node.get_publishers_info_by_topic(self._joint_states)
        self._readiness.joints.sources.published_by(_named(publishers), now_s)

    def _look_at_graph(self, now_s: float) -> None:
        self._looked_s = now_s
        self.name_publishers(now_s)
        if self.relays:
            self._guard.look_at_graph(now_s)
        if self._settings.controller == "trajectory":
            found = self._node.get_subscriptions_info_by_topic(self.trajectories)
            self.listeners = [one for one in found if not one.node_name.startswith(_ONLOOKERS)]
            publishers = self._node.get_publishers_info_by_topic(self._states)
            if publishers and not (self._reports or self.unreadable):
                self._subscribe(publishers[0].topic_type)
            offered = publishers and self._reports
            self._readiness.controller.name = full_name(publishers[0]) if offered else ""

    def _subscribe(self, type_name: str) -> None:
        # The emulator has a type of ours with the same fields, as PyPI has no control_msgs.
        package = "active_tactile" if type_name.startswith("active_tactile/") else "control_msgs"
        try:
            type_ = getattr(import_module(f"{package}.msg"), type_name.split("/")[-1])
        except (ImportError, AttributeError):
            self.unreadable = package
        else:
            self._reports = _Polled(self._node, type_, self._states, 1000 if self._on_state else 1)

    def _on_description(self, description: String) -> None:
        self.open_loop = bool(_OPEN_LOOP.search(description.data))
