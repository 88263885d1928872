"""The probing graph's topics: name, type, quality of service and meaning, each stated once."""

from array import array
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import WrenchStamped
from numpy.typing import ArrayLike
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.subscription import Subscription
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Empty, String
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory

from active_tactile import msg
from active_tactile.action import EstimateViscosity

EVENTS = QoSProfile(depth=100)
# Deep enough for a whole shake, which a simulator or a replay sends far faster than real time.
STREAM = QoSProfile(depth=2000)
# After a cut link only the last trajectory, the brake, may still be delivered.
NEWEST = QoSProfile(depth=1)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LATCHED_ALL = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


@dataclass(frozen=True)
class Interface:
    """A service or an action. The reference page lists each one that a module here declares."""

    name: str
    type: Any
    description: str


@dataclass(frozen=True)
class Topic(Interface):
    """A topic. All are reliable; `qos_overrides` parameters can make a subscription best-effort."""

    qos: QoSProfile

    def publisher(self, node: Node) -> Publisher:
        return node.create_publisher(self.type, self.name, self.qos)

    def subscribe(self, node: Node, callback: Callable[..., None], **options: Any) -> Subscription:
        overridable = QoSOverridingOptions([QoSPolicyKind.RELIABILITY])
        qos = QoSProfile(depth=self.qos.depth, durability=self.qos.durability)  # rclpy alters it.
        return node.create_subscription(
            self.type, self.name, callback, qos, qos_overriding_options=overridable, **options
        )


FRAMES = Topic("tactile/frames", msg.TactileFrame, "The pads, 31.6 times a second", STREAM)
LAYOUT = Topic("tactile/layout", msg.TactileLayout, "Which pad is on which finger", LATCHED)
WRENCH = Topic("wrist/wrench", WrenchStamped, "A simulated wrist's force and torque", STREAM)
JOINT_STATES = Topic("joint_states", JointState, "The arm's measured joints", STREAM)
TRAJECTORY = Topic("joint_trajectory", JointTrajectory, "Motion for the arm's controller", NEWEST)
RUN = Topic("run", msg.Run, "The goal's state; the arm moves only while it says `running`", EVENTS)
# A topic of its own, so that a node which moves something never hears an old `run`.
LAST_RUN = Topic("last_run", msg.Run, "The newest `run`, for displays; it moves nothing", LATCHED)
RECORDED_RUN = Topic("recorded/run", msg.Run, "In a replay, what a goal named and knew", EVENTS)
COMMAND = Topic("shake/command", msg.ShakeCommand, "The next shake", EVENTS)
STATUS = Topic("shake/status", msg.ShakeStatus, "A shake began, failed or was refused", EVENTS)
FEATURES = Topic("features", msg.Features, "A shake's features, or why it was dropped", EVENTS)
SIGNAL = Topic("shake/signal", msg.ShakeSignal, "The last shake's signal and its fit", LATCHED)
BELIEF = Topic("belief", msg.Belief, "What is known, and the shakes that led to it", LATCHED)
INFORMATION = Topic("information", msg.Information, "Why the shake was chosen", LATCHED)
LABEL = Topic("label", msg.Label, "The true viscosity, for recordings", LATCHED)
RECEIPT = Topic("samples_taken", Empty, "One for every 64 samples taken; it paces a replay", EVENTS)
SAMPLES_PER_RECEIPT = 64
PARAMETERS = Topic("parameters", String, "Each node's parameters as JSON, for bags", LATCHED_ALL)
HEARTBEAT = Topic("heartbeat", msg.Heartbeat, "Each node's readiness and set-up, at 10 Hz", EVENTS)
DIAGNOSTICS = Topic("/diagnostics", DiagnosticArray, "Each node's health, at 1 Hz", EVENTS)
CLOCK = Topic("/clock", Clock, "Simulated time", EVENTS)
TARED = Topic("tare/state", msg.Tare, "The last tare and its age, at 10 Hz", LATCHED)
TARE = Interface("tare", Trigger, "Weighs the empty hand for 2 s; it moves nothing")
ESTIMATE = Interface("estimate_viscosity", EstimateViscosity, "Shakes, and gives the belief")


def to_stamp(nanoseconds: int) -> Time:
    seconds, rest = divmod(int(nanoseconds), 10**9)
    return Time(sec=seconds, nanosec=rest)


def to_nanoseconds(stamp: Time) -> int:
    return stamp.sec * 10**9 + stamp.nanosec


def frame_message(stamp_ns: int, texels: ArrayLike) -> msg.TactileFrame:
    frame = msg.TactileFrame(controller_time_ms=int(stamp_ns) // 10**6 % 2**32)
    frame.header.stamp = to_stamp(stamp_ns)
    # rclpy takes an `array` as it is, and checks anything else value by value.
    frame.texels = array("H", np.asarray(texels, dtype=np.uint16).tobytes())
    return frame


def wrench_message(stamp_ns: int, wrench: ArrayLike) -> WrenchStamped:
    """Of a force and a torque, as six numbers."""
    message = WrenchStamped()
    message.header.stamp, message.header.frame_id = to_stamp(stamp_ns), "wrist"
    force, torque = message.wrench.force, message.wrench.torque
    force.x, force.y, force.z, torque.x, torque.y, torque.z = np.asarray(wrench, float).tolist()
    return message


def shake_id(message: Any) -> tuple[str, int, int]:
    """Which shake a Run, ShakeCommand, ShakeStatus or Features is about."""
    return message.run_id, message.step, message.attempt


def is_best_effort(node: Node, topic: str) -> bool:
    """Whether a publisher of `topic` is best-effort, which a reliable subscriber cannot hear."""
    return any(
        publisher.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT
        for publisher in node.get_publishers_info_by_topic(topic)
    )
