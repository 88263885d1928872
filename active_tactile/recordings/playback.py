"""A bag's samples as the graph's messages, and the pace at which to send them."""

from collections.abc import Iterator
from heapq import merge
from itertools import islice

from active_tactile.recordings.bag_recording import BagRecording
from active_tactile.recordings.encoding import encode
from active_tactile.recordings.writing import Entry
from active_tactile.sensors.sdh import SdhPads

# A longer stretch without samples, such as that between two grasps, is cut to this.
_LONGEST_SILENCE_NS = 10**9
_SAMPLES_PER_BLOCK = 2000
_JOINTS = "joint_states"


def samples_of(recording: BagRecording, joint: str) -> Iterator[Entry]:
    """The samples that `RecordedShake.position` counts, with the rocking joint named `joint`."""
    sensor = recording.sensor
    described = {"kind": sensor.kind, "fields": list(sensor.fields)}
    for _, stamp_ns, content in recording.items():
        if isinstance(content, float):
            yield encode(_JOINTS, stamp_ns, name=[joint], position=[content])
        elif isinstance(sensor, SdhPads):
            yield encode("tactile/frames", stamp_ns, texels=content)
        else:
            yield encode("tactile/channels", stamp_ns, values=content, **described)


def interleaved(samples: Iterator[Entry]) -> Iterator[Entry]:
    """Frames and joint states in turn by their stamps, though a simulator sent them in bursts.

    Each topic keeps its own order, so a late or repeated sample stays one.
    """
    while block := list(islice(samples, _SAMPLES_PER_BLOCK)):
        streams = ([s for s in block if (s.topic == _JOINTS) == joints] for joints in (True, False))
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
