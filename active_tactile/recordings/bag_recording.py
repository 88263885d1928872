"""From a bag to grasps, in one pass and in bounded memory."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rosbags.serde import SerdeError

from active_tactile.errors import InputError
from active_tactile.hardware.shake import Shake, ShakeProfile
from active_tactile.recordings import schema
from active_tactile.recordings.bag import Bag
from active_tactile.recordings.clocks import read_clocks
from active_tactile.recordings.labels import labels_of
from active_tactile.recordings.options import ReadOptions
from active_tactile.recordings.recording import FrameWatcher, Progress, Recording
from active_tactile.recordings.ring_downs import ring_down, still_from_ns
from active_tactile.recordings.sequential_readers import Topic
from active_tactile.recordings.shakes import RecordedGrasp, RecordedShake, ShakeSorter
from active_tactile.recordings.sources import Sources
from active_tactile.sensors.fields import stamp_of
from active_tactile.sensors.sdh import SdhPads
from active_tactile.sensors.tare import Pose
from active_tactile.wording import listed

_MESSAGES_PER_REPORT = 2000
_JUMP_NS = 10**9 // 2
_RING_DOWN_STATES = 120_000
_EVENTS = (schema.STATUS, schema.RUN, schema.LABEL, schema.FEATURES, schema.BELIEF)

# The topic, the time, and the channels, the angle or a whole message.
Item = tuple[Topic, int, Any]


class BagRecording(Recording):
    """The shakes of one bag."""

    def __init__(self, bag: Bag, options: ReadOptions) -> None:
        super().__init__(bag.path, bag.parts, options)
        self.bag = bag
        self.sources = sources = Sources(bag, options, self.parameters().get("preprocessor", {}))
        self.sensor, self.channel_names = sources.sensor, sources.channels.names
        self.joint = sources.joint
        self.clocks = read_clocks(bag, sources.frames, sources.joints, options.stamps == "arrival")
        self._events = [topic for type_ in _EVENTS for topic in sources.companions(type_)]
        self.size = sum(bag.counts[topic] for topic in (sources.frames, sources.joints) if topic)
        runs = bag.decoded(sources.companions(schema.RUN))
        self.setup = next(filter(None, (_setup_of(run) for run in runs)), {})
        self.profile = self._profile_of(self.setup)
        self._announced = bool(sources.companions(schema.STATUS))
        self._sorter = ShakeSorter(self.profile, self.sensor, self._announced)
        self._told: dict[str, RecordedGrasp] = {}
        self._refused: Counter[str] = Counter()
        self._jumps = self._windows = 0

    def require_sensors(self) -> None:
        sources = self.sources
        if not (sources.frames and (sources.joints or self.options.ring_down)):
            lacking = (
                "joint states of an arm" if sources.frames else "tactile frames or other sensor"
            )
            hint = ", or --ring-down if nothing moved the bottle" if sources.frames else ""
            hint = hint or ", or name one with --frames-topic" * bool(sources.candidates)
            raise InputError(
                "; ".join([f"{self.path} holds no {lacking}", *self.bag.damage])
                + f". Give a bag that does{hint}; this one's topics are: {self.bag.list_topics()}"
            )
        if self.clocks.fault:
            raise InputError(f"{self.path}: {self.clocks.fault}")

    def parameters(self) -> dict[str, dict[str, Any]]:
        """Each recorded node's parameters."""
        found = {}
        topics = [t for t in self.bag.of_type(schema.TEXT) if t.name.endswith("/parameters")]
        for message in islice(self.bag.decoded(topics), sum(self.bag.counts[t] for t in topics)):
            with suppress(ValueError, LookupError, TypeError):
                content = json.loads(message.data)
                found[content["node"]] = dict(content["parameters"])
        return found

    def problems(self) -> list[str]:
        sources, clocks = self.sources, self.clocks
        problems = [*self.bag.damage, *clocks.notes, *filter(None, [clocks.fault])]
        problems += [f"{count} messages {why}" for why, count in self._refused.items()]
        if self._jumps:
            problems.append(f"the frames' stamps jump back {self._jumps} times")
        problems += [f"{n} samples were refused: {why}" for why, n in self._sorter.refused.items()]
        if sources.candidates and not sources.frames:
            names = listed([topic.name for topic in sources.candidates], 8)
            problems.append(f"the sensor may be any of {names}: name it with --frames-topic")
        if sources.frames and not self._windows:
            if not sources.joints:
                problems.append("there are no joint states of an arm, so shakes cannot be found")
            elif not sources.joint:
                problems.append("no joint rocks to and fro: name it with --joint")
        return problems

    def close(self) -> None:
        self.bag.close()

    def frames(self) -> Iterator[tuple[int, NDArray[Any]]]:
        return ((ns, item) for _, ns, item in self.items() if isinstance(item, np.ndarray))

    def poses(self) -> Iterator[tuple[int, Pose]]:
        joints = self.sources.joints
        for _, logged_ns, state in self.bag.timed([joints] if joints else []):
            stamp_ns = logged_ns if joints in self.clocks.by_arrival else stamp_of(state)
            yield stamp_ns, dict(zip(state.name, state.position.tolist(), strict=False))

    def items(self, events: bool = False) -> Iterator[Item]:
        """The samples in the order of recording. A frame is an array, and an angle is a float."""
        sources, arrival = self.sources, self.clocks.by_arrival
        frames, joints = sources.frames, sources.joints
        frames_logged, joints_logged = frames in arrival, joints in arrival
        topics = {*filter(None, [frames, joints]), *(self._events if events else [])}
        for topic, logged_ns, data in self.bag.messages(topics):
            try:
                if topic == joints and (angle := sources.angle(data)):
                    yield topic, logged_ns if joints_logged else angle[0], angle[1]
                if topic == frames:
                    if frame := sources.frame(data):
                        yield topic, logged_ns if frames_logged else frame[0], frame[1]
                elif topic != joints:
                    message = self.bag.decode(topic, data)
                    yield topic, logged_ns if joints_logged else stamp_of(message), message
            except SerdeError:
                self._refused["cannot be decoded"] += events
            except InputError as error:
                self._refused[f"were refused: {error}"] += events

    def _stored_grasps(
        self, progress: Progress | None, watch: FrameWatcher | None
    ) -> Iterator[RecordedGrasp]:
        unsound: list[RecordedGrasp] = []
        for grasp in self._sorted_grasps(progress, watch):
            self._windows += sum(shake.window is not None for shake in grasp.shakes)
            unsound.append(self._completed(grasp))
            if self._windows or self._announced:
                yield from unsound
                unsound.clear()
        free = None if self._windows or self._announced else self._ring_down()
        if free and (free.window or not unsound):
            self._windows += free.window is not None
            unsound = [self._completed(RecordedGrasp(self.name, [free]))]
        yield from unsound

    def _sorted_grasps(
        self, progress: Progress | None, watch: FrameWatcher | None
    ) -> Iterator[RecordedGrasp]:
        sorter, newest_ns = self._sorter, 0
        sorting = not (self.clocks.fault or self.options.ring_down)
        for read, (topic, stamp_ns, content) in enumerate(self.items(events=True)):
            if isinstance(content, np.ndarray):
                self._jumps += stamp_ns < newest_ns - _JUMP_NS
                newest_ns = stamp_ns
                if watch:
                    watch(stamp_ns, content)
                if sorting:
                    sorter.add_frame(stamp_ns, content)
            elif sorting and isinstance(content, float):
                sorter.add_angle(stamp_ns, content)
            elif sorting:
                self._take(topic.type, stamp_ns, content)
            while sorter.finished:
                yield sorter.finished.popleft()
            if progress and read % _MESSAGES_PER_REPORT == 0:
                progress(min(read, self.size), self.size)
        sorter.finish()
        yield from sorter.finished

    def _take(self, type_: str, stamp_ns: int, message: Any) -> None:
        run_id = message.run_id
        told = self._told.get(run_id) or self._told.setdefault(run_id, RecordedGrasp(run_id))
        if type_ == schema.LABEL:
            told.labels, told.liquid = labels_of(message), message.liquid
        elif type_ == schema.BELIEF:
            told.live_estimate_cst = message.viscosity_cst if message.viscosity_cst > 0 else None
        elif type_ == schema.RUN:
            told.setup, told.known = told.setup or _setup_of(message), told.known or message.known
            told.container = told.container or message.container
            if message.reason and not message.running:
                self._sorter.stop(run_id, message.reason)
        elif type_ == schema.STATUS and message.state == schema.STARTED:
            commanded = Shake.of(message, self._profile_of(told.setup or self.setup))
            shake = RecordedShake(stamp_ns, commanded, message.step, message.attempt)
            self._sorter.start(run_id, shake)
        elif type_ == schema.STATUS:
            reason = message.reason or "the arm did not finish the shake"
            self._sorter.drop(run_id, message.step, message.attempt, reason)
        elif message.dropped:
            self._sorter.drop(run_id, message.step, message.attempt, message.dropped)

    def _completed(self, grasp: RecordedGrasp) -> RecordedGrasp:
        told = self._told.pop(grasp.run_id, None) or RecordedGrasp(grasp.run_id)
        told.shakes, told.setup = grasp.shakes, told.setup or self.setup
        if not isinstance(self.sensor, SdhPads):
            told.setup = told.setup | self.sensor.setup(len(self.channel_names))
        return told

    def _ring_down(self) -> RecordedShake | None:
        """Only if the arm is seen to move and then stand, or the user vouches for it."""
        joints, from_ns = self.sources.joints, None
        if joints and self.bag.counts[joints] <= _RING_DOWN_STATES:
            poses = list(self.poses())
            states = [(ns, [*one.values()]) for ns, one in poses if [*one] == [*poses[0][1]]]
            if states:
                from_ns = still_from_ns(*map(np.array, zip(*states, strict=True)))
        if self.clocks.fault or (from_ns is None and not self.options.ring_down):
            return None
        return ring_down(self.frames(), self.sensor, from_ns)

    def _profile_of(self, setup: dict[str, Any]) -> ShakeProfile:
        return ShakeProfile.from_setup(vars(self.options.profile) | setup)


def _setup_of(run: Any) -> dict[str, Any]:
    try:
        return dict(json.loads(run.setup))
    except (ValueError, TypeError):
        return {}
