"""Finding the sensor and the rocking joint in a bag, and decoding them."""

import struct
from collections import defaultdict, deque
from collections.abc import Mapping
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from active_tactile.errors import InputError
from active_tactile.hardware.shake import ShakeProfile
from active_tactile.recordings import schema
from active_tactile.recordings.bag import Bag
from active_tactile.recordings.options import ReadOptions
from active_tactile.recordings.sequential_readers import Topic
from active_tactile.sensors.fields import numeric_fields, stamp_of
from active_tactile.sensors.kinds import ChannelReader, kinds, sensor_for
from active_tactile.sensors.sdh import SdhPads
from active_tactile.sensors.twist import TwistAsWrench

_STAMP = struct.Struct("<4xiI")
_ANGLE = struct.Struct("<d")
_LOOKED_AT = 200
_TICK_NS = 7 * 10**7  # Under half a cycle of the fastest shake.
# Packages whose messages are numbers, but no sensor's.
_NO_SENSORS = ("active_tactile/", "rosgraph_msgs/", "rcl_interfaces/", "tf/", "tf2_", "trajectory_")


class Sources:
    """A bag's topic of the sensor and that of the arm's joints. Either may be None."""

    def __init__(self, bag: Bag, options: ReadOptions, recorded: Mapping[str, Any]) -> None:
        """`recorded` holds the parameters of the preprocessor that ran, if the bag has them."""
        self._bag, wanted = bag, options.frames_topic
        self.candidates: list[Topic] = []  # Topics of numbers, in a bag with no known sensor.
        stored = any(topic.name == schema.stored_name(schema.SENSOR) for topic in bag.counts)
        renamed = stored and wanted == recorded.get("sensor_topic")
        self.frames = self._find_sensor(None if renamed else wanted)
        recorded_fields = tuple(map(str, recorded.get("sensor_fields", ())))
        type_ = self.frames.type if self.frames else schema.FRAME
        ours = self.frames and self.frames.name == schema.stored_name(schema.SENSOR)
        self.sensor = sensor_for(type_, options.fields or (recorded_fields if ours else ()))
        if isinstance(self.sensor, SdhPads):
            self.sensor = SdhPads(matrix_order=options.matrix_order)
        self.channels = ChannelReader(self.sensor)
        self.joints: Topic | None = None
        self.joint = ""
        self._layout = (b"", 0, 0)
        if self.frames:
            self._check_fields(self.frames)
            status = next(bag.decoded(self.companions(schema.STATUS)), None)
            self._find_joint(options, options.joint or (status.joint if status else ""))

    def companions(self, type_: str) -> list[Topic]:
        """The topic of this type that is nearest to the sensor's namespace, if there is one."""
        above = set(PurePosixPath(self.frames.name if self.frames else "").parents)
        shared = {t: above & set(PurePosixPath(t.name).parents) for t in self._bag.of_type(type_)}
        return sorted(shared, key=lambda topic: -len(shared[topic]))[:1]

    def frame(self, data: bytes) -> tuple[int, NDArray[Any]] | None:
        """The stamp and the channels; None for a message about something else.

        Raises SerdeError or InputError.
        """
        assert self.frames
        message = self._bag.decode(self.frames, data)
        channels = self.channels(message)
        return None if channels is None else (stamp_of(message), channels)

    def angle(self, data: bytes) -> tuple[int, float] | None:
        """The stamp and the rocking joint's angle; None for a message about other joints."""
        # Joint states are three in four of a bag's messages, and their names rarely change. While
        # the bytes from the stamp to the positions stay the same, so does the angle's place.
        names, size, offset = self._layout
        if len(data) == size and data.startswith(names, _STAMP.size):
            seconds, nanoseconds = _STAMP.unpack_from(data)
            return seconds * 10**9 + nanoseconds, _ANGLE.unpack_from(data, offset)[0]
        assert self.joints
        message = self._bag.decode(self.joints, data)
        if self.joint not in message.name[: len(message.position)]:
            return None
        index = message.name.index(self.joint)
        if not self._bag.ros1 and data[:2] == b"\0\1":
            start = _positions_start(message)
            self._layout = (data[_STAMP.size : start], len(data), start + _ANGLE.size * index)
        return stamp_of(message), float(message.position[index])

    def _find_sensor(self, wanted: str | None) -> Topic | None:
        """The named topic; or ours, or the pads, or a known sensor, or a lone topic of numbers."""
        bag = self._bag
        topics = [topic for topic, count in bag.counts.items() if count]
        if wanted:
            return self._choose(topics, wanted, "--frames-topic")
        topics = [topic for topic in topics if not topic.name.startswith(schema.FURTHER)]
        known = {type_ for type_, kind in kinds().items() if kind.found_by_type}
        choices = (
            lambda topic: topic.name == schema.stored_name(schema.SENSOR),
            lambda topic: topic.type in SdhPads.types,
            lambda topic: topic.type in known or topic.type == schema.CHANNELS,
        )
        if found := next(filter(None, (list(filter(suits, topics)) for suits in choices)), None):
            return self._choose(found, None, "--frames-topic")
        self.candidates = [
            topic
            for topic in topics
            if not topic.type.startswith(_NO_SENSORS)
            and topic.type != schema.JOINT_STATE
            and any(any(numeric_fields(first)) for first in islice(bag.decoded([topic]), 1))
        ]
        named_only = kinds().keys() - set(TwistAsWrench.types)
        lone = len(self.candidates) == 1 and self.candidates[0].type not in named_only
        return self.candidates[0] if lone else None

    def _check_fields(self, topic: Topic) -> None:
        """Raise InputError unless one of the first messages has the sensor's fields."""
        problem = "the bag holds no definition of it: record with ROS 2 Iron or later, or in MCAP"
        if self._bag.store(topic.type):
            problem = ""
            for message in islice(self._bag.decoded([topic]), _LOOKED_AT):
                try:
                    self.channels(message)
                    return
                except InputError as error:
                    problem = problem or str(error)
        if problem:
            raise InputError(
                f"{self._bag.path}: {topic.name} is of type {topic.type}, and {problem}"
            )

    def _find_joint(self, options: ReadOptions, joint: str) -> None:
        topics = self._bag.of_type(schema.JOINT_STATE)
        if not options.joints_topic:
            topics = [topic for topic in topics if not topic.name.startswith(schema.FURTHER)]
            topics = [topic for topic in topics if topic != self.frames] or topics
            # The hand reports its own joints, often on a second topic.
            names = {topic: self._joint_names(topic) for topic in topics}
            arms = [t for t in topics if not all(name.startswith("sdh_") for name in names[t])]
            topics = [topic for topic in arms if joint in names[topic]] or arms
        self.joints = self._choose(topics, options.joints_topic, "--joints-topic")
        if not self.joints:
            return
        if options.joint and joint not in (known := self._joint_names(self.joints)):
            raise InputError(
                f"{self._bag.path} has no joint {joint!r}; it has {', '.join(sorted(known))}"
            )
        self.joint = joint or self._rocking_joint(self.joints, options.profile)

    def _joint_names(self, topic: Topic) -> set[str]:
        states = islice(self._bag.decoded([topic]), _LOOKED_AT)
        return {name for state in states for name in state.name}

    def _rocking_joint(self, topic: Topic, profile: ShakeProfile) -> str:
        """The first joint that rocks as widely as the usual shake, or else the widest."""
        length = round(profile.duration_s * 2e9 / _TICK_NS)  # Either clock may tick.
        angles: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=length))
        ticks: dict[str, tuple[int, int]] = {}
        best_rad, best = 0.0, ""
        for _, logged_ns, state in self._bag.timed([topic]):
            tick = (logged_ns // _TICK_NS, stamp_of(state) // _TICK_NS)
            for name, angle in zip(state.name, state.position, strict=False):
                if ticks.get(name) != tick:
                    ticks[name], recent = tick, angles[name]
                    recent.append(angle)
                    span = max(recent) - min(recent)
                    if 0.0008 < span < max(0.5, 4 * profile.amplitude_rad):
                        path = np.abs(np.diff(recent)).sum()
                        if span > profile.amplitude_rad and path > 2.5 * span:
                            return name
                        if (there_and_back := path - abs(angle - recent[0])) > max(best_rad, span):
                            best_rad, best = there_and_back, name
        return best

    def _choose(self, topics: list[Topic], wanted: str | None, option: str) -> Topic | None:
        listed = ", ".join(topic.name for topic in topics) or "none"
        if wanted:
            ending = f"/{wanted.strip('/')}"
            exact = [topic for topic in topics if f"/{topic.name.strip('/')}" == ending]
            # A name that is relative, as in a sensor's file, may stand in any namespace.
            topics = exact or [t for t in topics if wanted[0] != "/" and t.name.endswith(ending)]
            if not topics:
                raise InputError(
                    f"{self._bag.path} has no topic {wanted} for {option}; it has: {listed}"
                )
        if len(topics) > 1:
            listed = ", ".join(topic.name for topic in topics)
            raise InputError(f"{self._bag.path} has {listed}: choose one with {option}")
        return topics[0] if topics else None


def _positions_start(state: Any) -> int:
    """Where the positions begin in CDR, which aligns each number to its size."""
    end = 8  # the stamp
    for index, text in enumerate([state.header.frame_id, *state.name]):
        end += -end % 4 + 4 + len(text.encode()) + 1
        if index == 0:
            end += -end % 4 + 4  # the number of names
    end += -end % 4 + 4  # the number of positions
    return 4 + end + -end % 8
