"""Records the graph into a bag, from the first message on."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy
from std_msgs.msg import String

from active_tactile.errors import InputError, RunError
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.sensing.intake import Intake, checked_topic, offered
from active_tactile.nodes.sensing.sensor_input import SensorSettings
from active_tactile.nodes.settings.parameters import declare, parameter
from active_tactile.nodes.support.health import BEAT_S, Health, wall_timer
from active_tactile.nodes.support.process import spin
from active_tactile.recordings import schema
from active_tactile.recordings.writing import BagWriter, Entry

_RECORDED = [
    topic
    for topic in vars(topics).values()
    if isinstance(topic, topics.Topic) and topic.name in schema.TYPES and topic != topics.WRENCH
]
_FLUSH_S = 1.0
_STARTING, _START_S = "the recorder is starting", 15.0


@dataclass(frozen=True)
class Settings(SensorSettings):
    bag: str = parameter("", "The bag to make: a folder that does not exist yet")
    resume: bool = parameter(False, "Add to the bag if it exists; nothing in it is changed")
    further_topics: tuple[str, ...] = parameter((), "Other topics to keep, of any type")


class Recorder(Node):
    """Until it hears every publisher, and once the disk is full, its health refuses goals.

    Without a `sensor_topic` of its own, it records that of the running preprocessor.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__("recorder", **options)
        settings = declare(self, Settings)
        if not settings.bag:
            raise InputError("the recorder needs the parameter `bag`, the folder to record into")
        further = [checked_topic(name, "further_topics") for name in settings.further_topics]
        # Others' topics, by their names in the bag. Each is subscribed to once it appears.
        self._foreign = {
            schema.further_name(name): name for name in map(self.resolve_topic_name, further)
        }
        if sensor_topic := settings.checked_topic():
            self._foreign[schema.SENSOR] = sensor_topic
        try:
            self._bag = BagWriter(settings.bag, resume=settings.resume)
        except OSError as error:
            raise InputError(f"cannot record to {settings.bag}: {error.strerror}") from error
        self.failure = ""
        self.health = Health(self, _STARTING)
        self._explain_at = time.monotonic() + _START_S
        self._taken: list[Entry] = []
        self._inputs = {
            # Features end a shake. All of it goes to the file before anything else happens.
            topic.name: self._intake(
                topic.name, self._write if topic == topics.FEATURES else None
            ).listen(topic, raw=True)
            for topic in _RECORDED
        }
        topics.PARAMETERS.subscribe(self, self._on_parameters)
        self._flushed_at = time.monotonic()
        wall_timer(self, BEAT_S, self._on_timer)

    def close(self) -> None:
        """Finish the bag. Nothing more is recorded."""
        self._write()
        self.failure = self.failure or "the recording is over"
        self._bag.close()

    def destroy_node(self) -> None:
        try:
            self.close()
        finally:
            super().destroy_node()

    def _intake(self, name: str, after: Callable[[], None] | None = None) -> Intake:
        take = partial(self._take, name)
        return Intake(self, take, after or (lambda: None), BEAT_S if after is None else BEAT_S / 10)

    def _take(self, name: str, data: bytes, arrival_ns: int) -> None:
        self._taken.append(Entry(name, arrival_ns, data))

    def _on_parameters(self, text: String) -> None:
        with suppress(ValueError, LookupError, TypeError):
            record = json.loads(text.data)
            if record["node"] == "preprocessor" and (topic := record["parameters"]["sensor_topic"]):
                self._foreign.setdefault(schema.SENSOR, checked_topic(topic, "sensor_topic"))

    def _on_timer(self) -> None:
        self._write()
        if self.failure:
            return
        try:
            self._connect()
        except InputError as error:
            self.health.problem = str(error)
            return
        if self.health.problem and not self._unheard():
            self.health.problem = ""
        elif self.health.problem == _STARTING and time.monotonic() > self._explain_at:
            self.health.problem = (
                f"cannot hear all publishers of {self._unheard()}; check that they run. A "
                "best-effort one needs the parameter `qos_overrides.TOPIC.subscription.reliability`"
            )

    def _connect(self) -> None:
        for name, topic in self._foreign.items():
            if name not in self._inputs and (offer := offered(self, topic)):
                latched = offer.qos.durability == DurabilityPolicy.TRANSIENT_LOCAL
                self._bag.add_topic(name, offer.type_name, offer.definitions, latched)
                self._inputs[name] = self._intake(name).accept(topic, offer)

    def _unheard(self) -> str:
        required = {topics.JOINT_STATES.name, topics.STATUS.name, *self._foreign}
        if schema.SENSOR not in required:
            required.add(topics.FRAMES.name)
        absent = [topic for name, topic in self._foreign.items() if name not in self._inputs]
        return ", ".join(
            absent
            + [
                source.topic_name
                for name, intake in self._inputs.items()
                if (source := intake.subscription)
                and source.get_publisher_count()
                < max(self.count_publishers(source.topic_name), name in required)
            ]
        )

    def _write(self) -> None:
        for intake in self._inputs.values():
            intake.drain()
        entries, self._taken = sorted(self._taken, key=lambda entry: entry.time_ns), []
        if self.failure:
            return
        try:
            for entry in entries:
                self._bag.write(*entry)
            shake_ended = any(entry.topic == topics.FEATURES.name for entry in entries)
            if shake_ended or time.monotonic() - self._flushed_at >= _FLUSH_S:
                self._bag.flush()
                self._flushed_at = time.monotonic()
        except RunError as error:
            self.failure = self.health.problem = str(error)


def main() -> None:
    spin(Recorder)
