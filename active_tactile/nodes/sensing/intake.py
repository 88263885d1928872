"""Taking fast topics in batches. A turn of rclpy's executor costs ten times what a message does."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, Self

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from rclpy.timer import Timer
from rclpy.validate_topic_name import validate_topic_name
from rosbags.typesys import TypesysError
from rosbags.typesys.store import Typestore

from active_tactile.errors import InputError
from active_tactile.nodes.interfaces.message_types import definitions_of, message_class
from active_tactile.nodes.interfaces.topics import Topic
from active_tactile.nodes.support.health import wall_timer
from active_tactile.sensors.clocks import ArrivalClock

# Twenty seconds at 1 kHz, for when the node computes or the disk stalls.
QUEUE_DEPTH = 20_000
_BATCH_S = 0.015


class Offer(NamedTuple):
    """What a topic's publishers send, and a quality of service that hears them all."""

    type_name: str
    type: Any
    definitions: Typestore
    qos: QoSProfile


def checked_topic(name: str, parameter: str) -> str:
    """Raises InputError unless it is a topic's name."""
    try:
        validate_topic_name(name)
    except InvalidTopicNameException:
        raise InputError(f"`{parameter}` holds {name!r}, which is no ROS topic") from None
    return name


def offered(node: Node, topic: str) -> Offer | None:
    """None until the topic has a publisher. Raises InputError if its type is not installed."""
    publishers = node.get_publishers_info_by_topic(node.resolve_topic_name(topic))
    if not publishers:
        return None
    name = publishers[0].topic_type
    try:
        type_, definitions = message_class(name), definitions_of(name)
    except TypesysError:
        raise InputError(f"{topic} is of type {name}, which cannot be decoded") from None
    except (ImportError, AttributeError):
        raise InputError(
            f"{topic} is of type {name}, which is not installed here: source its workspace"
        ) from None
    qos = QoSProfile(depth=QUEUE_DEPTH)
    if any(p.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for p in publishers):
        qos.reliability = ReliabilityPolicy.BEST_EFFORT
    if all(p.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for p in publishers):
        qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
    return Offer(name, type_, definitions, qos)


class Intake(MutuallyExclusiveCallbackGroup):
    """One subscription's callback group. While messages come fast, a timer takes them instead.

    `take` gets each message with its time of arrival, and `after` is called after each batch.
    While it is in a `hurry`, no message waits for the timer.
    """

    def __init__(
        self,
        node: Node,
        take: Callable[[Any, int], None],
        after: Callable[[], None],
        batch_s: float = _BATCH_S,
    ) -> None:
        super().__init__()
        self.subscription: Subscription | None = None
        self.number: int | None = None  # Of the message being taken, among its publisher's.
        self._node, self._receive, self._after = node, take, after
        self._batching = self.hurry = False
        self._woken_at, self._arrivals = 0.0, ArrivalClock()
        self._batch_s = batch_s
        self._timer: Timer | None = None

    def listen(self, topic: Topic, raw: bool = False) -> Self:
        """Subscribe to a topic of the graph."""
        deep = replace(topic, qos=QoSProfile(depth=QUEUE_DEPTH, durability=topic.qos.durability))
        self.subscription = deep.subscribe(self._node, self._wake, callback_group=self, raw=raw)
        return self

    def accept(self, topic: str, offer: Offer) -> Self:
        """Subscribe to another's topic, whose messages are then taken as bytes."""
        self.subscription = self._node.create_subscription(
            offer.type, topic, self._wake, offer.qos, callback_group=self, raw=True
        )
        return self

    def can_execute(self, entity: Any) -> bool:
        return (self.hurry or not self._batching) and super().can_execute(entity)

    def _wake(self, message: Any, info: dict[str, Any]) -> None:
        self._take(message, info, True)
        if self.drain() or time.monotonic() - self._woken_at < self._batch_s / 2:
            self._batching = True
            self._timer = self._timer or wall_timer(self._node, self._batch_s, self._on_timer)
            self._timer.reset()
        self._woken_at = time.monotonic()
        self._after()

    def _take(self, message: Any, info: dict[str, Any], first_of_batch: bool) -> None:
        self.number = info["publication_sequence_number"]
        arrival_ns, sent_ns = info["received_timestamp"], info["source_timestamp"]
        if self.number is None and sent_ns:  # Cyclone DDS, whose `received` means taken.
            arrival_ns = self._arrivals.arrival_ns(sent_ns, arrival_ns, first_of_batch)
        self._receive(message, arrival_ns)

    def drain(self) -> int:
        """Take all that waits, and say how many that was."""
        count, source = 0, self.subscription
        if source:
            with source.handle:
                while count < QUEUE_DEPTH and (
                    taken := source.handle.take_message(source.msg_type, source.raw)
                ):
                    self._take(taken[0], taken[1], count == 0)
                    count += 1
        return count

    def _on_timer(self) -> None:
        if self.drain() < 2 and self._timer:
            self._batching = False
            self._timer.cancel()
        self._after()
