"""Plays a bag's sensor topics into the preprocessor and the belief estimator.

It publishes frames, joint states, shake statuses and the clock, and so nothing that moves an arm.
"""

import dataclasses
import json
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

from rclpy.node import Node
from rosgraph_msgs.msg import Clock

from active_tactile import setups
from active_tactile.errors import InputError, RunError
from active_tactile.msg import Belief, Features, Run, ShakeStatus
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.interfaces.beliefs import measurement_of
from active_tactile.nodes.sensing.sensor_input import CHANNELS, SensorSettings
from active_tactile.nodes.settings.parameters import declare, parameter
from active_tactile.nodes.settings.shake_settings import ShakeSettings
from active_tactile.nodes.support.health import Health, wall_timer
from active_tactile.nodes.support.process import spin
from active_tactile.recordings.bag_recording import BagRecording
from active_tactile.recordings.options import STAMPS, ReadOptions
from active_tactile.recordings.playback import Pace, interleaved, samples_of
from active_tactile.recordings.reading import open_bag
from active_tactile.recordings.shakes import RecordedGrasp
from active_tactile.resources import SHIPPED_MODELS
from active_tactile.sensors.sdh import MATRIX_ORDERS, SdhPads
from active_tactile.viscosity.known import known_in, vouched_for

# Samples sent but not yet receipted. The preprocessor's queues hold far more, so none is lost.
_IN_FLIGHT = 16 * topics.SAMPLES_PER_RECEIPT
_TICK_S = 0.01
# Having found this node, the other two may not have found each other yet.
_TICKS_TO_SETTLE = 50
_PATIENCE_S = 60.0
_RING_DOWN = "a free ring-down is not replayed: give the bag to `active-tactile estimate`"

# A piece of the replay. It yields whenever it has to wait for the other nodes or for the clock.
Script = Iterator[None]


@dataclass(frozen=True)
class Settings(ShakeSettings, SensorSettings):
    bag: str = parameter("", "The bag to play")
    model: str = parameter("", "With a simulator's, the results of another rig's bag are flagged")
    rate: float = parameter(
        1.0, "Times real time; 0 is as fast as the nodes can take it", low=0, high=1e6
    )
    known_fill: float = parameter(
        0.0, "A weighed fill to vouch for; 0 keeps what each run knew", low=0, high=0.99
    )
    rocking_joint: str = parameter("joint_7", "The name that the preprocessor has for the joint")
    frames_topic: str = parameter("", "The bag's tactile topic, if it has several")
    joints_topic: str = parameter("", "The bag's topic of the arm's joints, if it has several")
    matrix_order: str = parameter(
        "ros", "The order of the pads in a ROS 1 driver's bag", choices=tuple(MATRIX_ORDERS)
    )
    stamps: str = parameter("header", "What times the samples", choices=STAMPS)


@dataclass
class Replayed:
    """What the nodes made of one grasp. `belief` is None if no shake was usable."""

    grasp: RecordedGrasp
    belief: Belief | None = None
    dropped: list[str] = field(default_factory=list)


def in_words(belief: Belief) -> str:
    reading = measurement_of(belief).reading
    found = [
        "{} {:.4g} (95%: {:.4g} to {:.4g})".format(name, estimate.value, *estimate.interval)
        for name, estimate in reading.estimates.items()
        if not estimate.is_unknown
    ]
    found[:0] = [f"contents {reading.contents}"] if reading.contents else []
    if classes := reading.classification:
        found += [f"{name} {share:.0%}" for name, share in classes.probabilities.items()]
    return "; ".join([*found, *(f"not to be trusted: {cause}" for cause in reading.causes)])


class Player(Node):
    """Plays `recording`, or else the bag that its parameters name.

    `goal_of` gives a run's container and known values, in place of the recorded ones.
    """

    def __init__(
        self,
        recording: BagRecording | None = None,
        on_grasp: Callable[[Replayed], None] | None = None,
        on_finish: Callable[[], None] = lambda: None,
        progress: Callable[[int, int], None] = lambda done, total: None,
        goal_of: Callable[[str], tuple[str, dict[str, float]]] | None = None,
        **options: Any,
    ) -> None:
        super().__init__("player", **options)
        self._settings = declare(self, Settings)
        self._goal_of = goal_of
        self._recording = recording or self._open()
        self._recording.require_sensors()
        self._on_grasp, self._on_finish = on_grasp or self._log, on_finish
        self._progress = progress
        self.finished = False
        self.sent = self._receipted = 0
        self._samples = samples_of(self._recording, self._settings.rocking_joint)
        self._pace, self._started_at = Pace(self._settings.rate), 0.0
        self._features, self._belief = Features(), Belief()

        self._health = Health(self)
        frames = topics.FRAMES if isinstance(self._recording.sensor, SdhPads) else CHANNELS
        self._outputs = {
            topic.name: topic.publisher(self)
            for topic in (frames, topics.JOINT_STATES, topics.STATUS, topics.RECORDED_RUN)
        }
        self._clock_output = topics.CLOCK.publisher(self)
        self._inputs = [
            topics.RECEIPT.subscribe(self, self._on_receipt),
            topics.FEATURES.subscribe(self, partial(setattr, self, "_features")),
            topics.BELIEF.subscribe(self, partial(setattr, self, "_belief")),
        ]
        self._script = self._play()
        wall_timer(self, _TICK_S, self._advance)

    def _open(self) -> BagRecording:
        settings = self._settings
        if not settings.bag:
            raise InputError("the player needs the parameter `bag`, the recording to play")
        options = ReadOptions(
            frames_topic=settings.frames_topic or settings.sensor_topic or None,
            fields=settings.sensor_fields,
            stamps=settings.stamps,
            joints_topic=settings.joints_topic or None,
            matrix_order=settings.matrix_order,
            profile=settings.profile,
        )
        recording = open_bag(settings.bag, options)
        recorded = dataclasses.asdict(recording.profile)
        if names := setups.differences(recorded, dataclasses.asdict(settings.profile)):
            raise InputError(
                f"{settings.bag} was recorded with {names[0]} = {recorded[names[0]]}: "
                "set that for all nodes, or use `active-tactile replay`, which does"
            )
        return recording

    def _on_receipt(self, _: Any) -> None:
        self._receipted += topics.SAMPLES_PER_RECEIPT
        self._advance()

    def _advance(self) -> None:
        clock_ns = self._pace.clock_ns
        next(self._script, None)
        if self._pace.clock_ns not in (None, clock_ns):
            self._clock_output.publish(Clock(clock=topics.to_stamp(self._pace.clock_ns or 0)))
            self._health.values["samples sent"] = self.sent

    def _play(self) -> Script:
        yield from self._wait(self._connected, "the nodes did not connect")
        for _ in range(_TICKS_TO_SETTLE):
            yield
        if any(self.count_publishers(output.topic_name) > 1 for output in self._outputs.values()):
            raise InputError(
                f"a rig or another replay is running in {self.get_namespace()}: "
                "choose a namespace of the replay's own"
            )
        self._started_at = time.monotonic()
        for grasp in self._recording.grasps():
            yield from self._play_grasp(grasp)
        yield from self._send(None)
        yield from self._wait(self._all_taken, "the preprocessor stopped taking samples")
        for problem in self._recording.problems():
            self._health.warn(problem)
        self.finished = True
        self._on_finish()

    def _play_grasp(self, grasp: RecordedGrasp) -> Script:
        result = Replayed(grasp)
        step = attempt = 0
        # A simulator's model is only the default, so the estimator is to doubt that it suits.
        unnamed = {"rig": "not named"} if self._settings.model in SHIPPED_MODELS else {}
        as_recorded = (
            grasp.container,
            known_in(grasp.known) | vouched_for(self._settings.known_fill),
        )
        container, known = self._goal_of(grasp.run_id) if self._goal_of else as_recorded
        run = Run(run_id=grasp.run_id, container=container, known=json.dumps(known))
        run.setup = json.dumps(unnamed | grasp.setup)
        self._outputs[topics.RECORDED_RUN.name].publish(run)
        for shake in grasp.shakes:
            yield from self._send(max(shake.position - self.sent, 0))
            if shake.dropped or not (shake.commanded and shake.commanded.frequency_hz):
                result.dropped.append(shake.dropped or _RING_DOWN)
                continue
            # The status follows its samples. Sent first, it could overtake the previous shake's.
            status = ShakeStatus(
                run_id=grasp.run_id,
                step=step,
                attempt=attempt,
                state=ShakeStatus.STARTED,
                joint=self._settings.rocking_joint,
                **dataclasses.asdict(shake.commanded),
            )
            status.header.stamp = topics.to_stamp(shake.after_ns)
            self._outputs[topics.STATUS.name].publish(status)
            yield from self._wait(partial(self._answered, status), "a shake got no answer")
            if self._features.dropped:
                result.dropped.append(self._features.dropped)
                attempt += 1
            else:
                result.belief = self._belief
                step, attempt = step + 1, 0
        self._on_grasp(result)

    def _send(self, count: int | None) -> Script:
        for sample in interleaved(islice(self._samples, count)):
            if not self._has_room():
                self._progress(self.sent, self._recording.size)
                yield from self._wait(self._has_room, "the preprocessor stopped taking samples")
            due_at = self._started_at + self._pace.due_s(sample)
            while time.monotonic() < due_at:
                self._progress(self.sent, self._recording.size)
                yield
            self._outputs[sample.topic].publish(sample.data)
            self.sent += 1

    def _wait(self, done: Callable[[], bool], complaint: str) -> Script:
        deadline = time.monotonic() + _PATIENCE_S
        while not done():
            if self._started_at and not self._connected():
                raise RunError("the replay stopped: the preprocessor or the estimator has ended")
            if time.monotonic() > deadline:
                raise RunError(f"the replay stopped: {complaint}; see the other nodes' output")
            yield

    def _connected(self) -> bool:
        return all(output.get_subscription_count() for output in self._outputs.values()) and all(
            source.get_publisher_count() for source in self._inputs
        )

    def _has_room(self) -> bool:
        return self.sent - self._receipted < _IN_FLIGHT

    def _all_taken(self) -> bool:
        return self.sent - self._receipted < topics.SAMPLES_PER_RECEIPT

    def _answered(self, status: ShakeStatus) -> bool:
        shake, belief = self._features, self._belief
        if topics.shake_id(shake) != topics.shake_id(status):
            return False
        believed = belief.run_id == status.run_id and len(belief.shakes) > status.step
        return bool(shake.dropped) or believed

    def _log(self, result: Replayed) -> None:
        name, belief = repr(result.grasp.run_id), result.belief
        for reason in dict.fromkeys(result.dropped):
            self.get_logger().warning(f"{name}: a shake is unusable: {reason}")
        if belief:
            self.get_logger().info(f"{name}: {in_words(belief)}")


def main() -> None:
    spin(partial(Player, on_finish=sys.exit))
