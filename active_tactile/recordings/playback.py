"""A bag's samples as the graph's messages, and the pace at which to send them."""

from collections.abc import Iterator
from contextlib import suppress
from heapq import merge
from itertools import islice

import numpy as np
from rosbags.serde import SerdeError

from active_tactile.recordings import schema
from active_tactile.recordings.encoding import encode_frame, encode_joints
from active_tactile.recordings.reading import Recording
from active_tactile.recordings.writing import Entry

# A longer stretch without samples, such as that between two grasps, is cut to this.
_LONGEST_SILENCE_NS = 10**9
_SAMPLES_PER_BLOCK = 2000
_JOINTS = "joint_states"


def samples_of(recording: Recording, joint: str) -> Iterator[Entry]:
    """The samples that `Shake.position` counts, with the rocking joint under the name `joint`.

    Messages that are already of the graph's types and names pass through unchanged.
    """
    bag, sensors = recording.bag, recording.sensors
    for topic, data in bag.messages([topic for topic in (sensors.frames, sensors.joints) if topic]):
        with suppress(SerdeError):
            if topic == sensors.frames:
                stamp_ns, texels = sensors.frame(data)
                if topic.type == schema.FRAME and not bag.ros1:
                    yield Entry("tactile/frames", stamp_ns, data)
                else:
                    yield encode_frame(stamp_ns, texels)
            elif sample := sensors.angle(data):
                if sensors.joint == joint and not bag.ros1:
                    yield Entry(_JOINTS, sample[0], data)
                else:
                    yield encode_joints(sample[0], [joint], np.array([sample[1]]))


def interleaved(samples: Iterator[Entry]) -> Iterator[Entry]:
    """Frames and joint states in turn by their stamps, though a simulator sent them in bursts.

    Each topic keeps its own order, so a late or repeated sample stays one.
    """
    while block := list(islice(samples, _SAMPLES_PER_BLOCK)):
        streams = ([s for s in block if s.topic == topic] for topic in (_JOINTS, "tactile/frames"))
        yield from merge(*streams, key=lambda sample: sample.time_ns)


class Pace:
    """When each sample is due, in wall seconds from the first. A rate of 0 means at once."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self.clock_ns: int | None = None
        self._played_ns = 0

    def due_s(self, sample: Entry) -> float:
        """The simulated clock follows the joint states, but for those that are slightly late."""
        step_ns = 0 if self.clock_ns is None else sample.time_ns - self.clock_ns
        if sample.topic == _JOINTS and not -_LONGEST_SILENCE_NS < step_ns < 0:
            self.clock_ns = sample.time_ns
            self._played_ns += min(max(step_ns, 0), _LONGEST_SILENCE_NS)
        return self._played_ns / 1e9 / self._rate if self._rate else 0.0
