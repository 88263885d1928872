"""Listening to the rig's sensor, whatever its type, and stamping its samples."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node
from rosbags.serde import SerdeError

from active_tactile import msg
from active_tactile.errors import InputError
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.sensing.intake import Intake, checked_topic, offered
from active_tactile.nodes.settings.parameters import parameter
from active_tactile.sensors.fields import stamp_of
from active_tactile.sensors.kinds import ChannelReader, sensor_for, sensor_of_kind
from active_tactile.sensors.sdh import SdhPads
from active_tactile.sensors.sensor import Sensor

CHANNELS = topics.Topic(
    "tactile/channels", msg.TactileChannels, "In a replay, any sensor but the pads", topics.STREAM
)


@dataclass(frozen=True)
class SensorSettings:
    """Set these under `/**`, so that the recorder agrees."""

    sensor: str = parameter(
        "sdh", "The sensor's name. Only with `sdh` are the hand's nodes started"
    )
    sensor_topic: str = parameter("", "The sensor's topic, of any type; empty for the SDH's pads")
    sensor_fields: tuple[str, ...] = parameter(
        (), "The paths of its numbers, such as `data[6]`, or the joints whose efforts to read"
    )

    def checked_topic(self) -> str:
        """Raises InputError unless the settings name a sensor."""
        if self.sensor != "sdh" and not self.sensor_topic:
            raise InputError(f"the sensor `{self.sensor}` needs the parameter `sensor_topic`")
        return self.sensor_topic and checked_topic(self.sensor_topic, "sensor_topic")


class SensorInput:
    """Gives each sample to `take`, with its stamp. Call `connect` now and then.

    `flaw` says why the last message gave no sample. A message without a stamp gets the time of
    its arrival.
    """

    def __init__(
        self,
        node: Node,
        settings: SensorSettings,
        take: Callable[[int, NDArray[Any]], None],
        after: Callable[[], None] = lambda: None,
    ) -> None:
        self._node, self._take, self._fields = node, take, settings.sensor_fields
        self.intake = Intake(node, self._on_message, after)
        self._topic = settings.checked_topic()
        self.topic = node.resolve_topic_name(self._topic or topics.FRAMES.name)
        self.reader = ChannelReader(Sensor() if self._topic else SdhPads())
        self._decode: Callable[[Any], Any] = lambda message: message
        self.flaw = ""
        self.stamped = True
        self.messages = 0
        self.arrival_ns = 0
        if not self._topic:
            self.intake.listen(topics.FRAMES)
            self._replayed = Intake(node, self._on_replayed, after).listen(CHANNELS)
        self.connect()

    def connect(self) -> None:
        """Subscribe once the sensor's driver has appeared, in its type and quality of service."""
        try:
            offer = None if self.intake.subscription else offered(self._node, self._topic)
        except InputError as error:
            self.flaw, offer = str(error), None
        if offer:
            self.reader = ChannelReader(sensor_for(offer.type_name, self._fields))
            # rosbags decodes several times as fast as rclpy, and as it does a recording.
            self._decode = partial(offer.definitions.deserialize_cdr, typename=offer.type_name)
            self.intake.accept(self._topic, offer)

    def _on_replayed(self, message: msg.TactileChannels, arrival_ns: int) -> None:
        self.messages += 1
        self.reader.sensor = sensor_of_kind(message.kind, tuple(message.fields))
        self._take(stamp_of(message), np.asarray(message.values))

    def _on_message(self, message: Any, arrival_ns: int) -> None:
        self.messages += 1
        try:
            message = self._decode(message)
            channels = self.reader(message)
        except (InputError, SerdeError) as error:
            self.flaw = str(error)
            return
        if channels is not None:
            stamp_ns = stamp_of(message)
            self.flaw, self.stamped, self.arrival_ns = "", stamp_ns != 0, arrival_ns
            if not stamp_ns and (clock := self._node.get_clock()).ros_time_is_active:
                arrival_ns = clock.now().nanoseconds
            self._take(stamp_ns or arrival_ns, channels)
