"""From bags to grasps, in one pass and in bounded memory."""

import dataclasses
import json
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rosbags.serde import SerdeError

from active_tactile.errors import InputError
from active_tactile.features.grasp import Grasp
from active_tactile.hardware.shake import ShakeProfile
from active_tactile.recordings import schema
from active_tactile.recordings.bag import Bag, find_bags
from active_tactile.recordings.options import ReadOptions
from active_tactile.recordings.sensors import Sensors, stamp_of
from active_tactile.recordings.shakes import RecordedGrasp, Shake, ShakeSorter

Progress = Callable[[int, int], None]
FrameWatcher = Callable[[int, NDArray[np.uint16]], None]

_DEFAULTS = ReadOptions()
_MESSAGES_PER_REPORT = 2000
_JUMP_NS = 10**9 // 2


def read_grasps(
    paths: Iterable[str | Path],
    options: ReadOptions = _DEFAULTS,
    *,
    progress: Progress | None = None,
    notify: Callable[[str], None] | None = None,
) -> Iterator[Grasp]:
    """The grasps of these bags, with the corrections applied. A run is given once.

    `notify` is told of all that could not be read. A bag without tactile frames or joint states is
    refused.
    """
    notify = notify or (lambda _: None)
    with ExitStack() as opened:
        recordings = [Recording(opened.enter_context(Bag(p)), options) for p in find_bags(paths)]
        for recording in recordings:
            recording.require_sensors()
        total, done = sum(recording.size for recording in recordings), 0
        seen: set[str] = set()

        def report(read: int, _: int) -> None:
            if progress:
                progress(done + read, total)

        for recording in recordings:
            for grasp in recording.grasps(report):
                if grasp.run_id in seen:
                    notify(f"{recording.bag.name}: grasp {grasp.run_id} was read before; skipped")
                else:
                    seen.add(grasp.run_id)
                    yield grasp.as_grasp()
            done += recording.size
            for problem in recording.problems():
                notify(f"{recording.bag.name}: {problem}")
        check_corrections(options, recordings)


def check_corrections(options: ReadOptions, recordings: list["Recording"]) -> None:
    """Refuse a correction that met no grasp, since the wrong label would stay. Call it last."""
    names = {name for recording in recordings for name in recording.names}
    if unknown := [name for name in options.corrections if name not in names]:
        raise InputError(
            f"no grasp or bag is named {unknown[0]!r}: `active-tactile inspect BAG` lists them"
        )


class Recording:
    """The shakes of one bag."""

    def __init__(self, bag: Bag, options: ReadOptions = _DEFAULTS) -> None:
        self.bag = bag
        self.sensors = Sensors(bag, options)
        self.left_out: list[str] = []
        self._options = options
        self._bag_names = [bag.name, str(bag.path), f"{bag.path}/"]
        self.names = list(self._bag_names)
        events = (schema.STATUS, schema.RUN, schema.LABEL, schema.FEATURES, schema.BELIEF)
        self._topics = [topic for topic in (self.sensors.frames, self.sensors.joints) if topic]
        self._topics += [topic for type_ in events for topic in self.sensors.companions(type_)]
        self.size = sum(bag.counts[topic] for topic in self._topics)
        runs = bag.decoded(self.sensors.companions(schema.RUN))
        self.setup = next(filter(None, (_setup_of(run) for run in runs)), {})
        self.profile = _profile_of(self.setup, options.profile)
        self._sorter = ShakeSorter(self.profile, bool(self.sensors.companions(schema.STATUS)))
        self._labels: dict[str, Any] = {}
        self._setups: dict[str, dict[str, Any]] = {}
        self._estimates: dict[str, float] = {}
        self._undecodable = 0
        self._jumps = 0

    def require_sensors(self) -> None:
        """Raise InputError unless the bag holds frames and joint states."""
        if not (self.sensors.frames and self.sensors.joints):
            lacking = "joint states of an arm" if self.sensors.frames else "tactile frames"
            raise InputError(
                "; ".join([f"{self.bag.path} holds no {lacking}", *self.bag.damage])
                + f". Give a bag that does; this one's topics are: {self.bag.list_topics()}"
            )

    def grasps(
        self, progress: Progress | None = None, watch: FrameWatcher | None = None
    ) -> Iterator[RecordedGrasp]:
        """Read the bag, once. `watch` sees every frame."""
        sensors, sorter = self.sensors, self._sorter
        newest_ns = 0
        for read, (topic, data) in enumerate(self.bag.messages(self._topics)):
            try:
                if topic == sensors.joints:
                    if sample := sensors.angle(data):
                        sorter.add_angle(*sample)
                elif topic == sensors.frames:
                    stamp_ns, texels = sensors.frame(data)
                    self._jumps += stamp_ns < newest_ns - _JUMP_NS
                    newest_ns = stamp_ns
                    if watch:
                        watch(stamp_ns, texels)
                    sorter.add_frame(stamp_ns, texels)
                else:
                    self._take(topic.type, self.bag.decode(topic, data))
            except SerdeError:
                self._undecodable += 1
            if sorter.finished:
                yield from self._corrected()
            if progress and read % _MESSAGES_PER_REPORT == 0:
                progress(read, self.size)
        sorter.finish()
        yield from self._corrected()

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
        """What went wrong in reading, apart from single shakes."""
        problems = list(self.bag.damage)
        if self._undecodable:
            problems.append(f"{self._undecodable} messages cannot be decoded")
        if self._jumps:
            problems.append(f"the frames' stamps jump back {self._jumps} times")
        problems += [f"{n} samples were refused: {why}" for why, n in self._sorter.refused.items()]
        if self.sensors.joints and not self.sensors.joint:
            problems.append(
                f"no joint rocks by about {self.profile.amplitude_rad} rad; "
                "if one should, give --joint or --profile"
            )
        return problems

    def _take(self, type_: str, message: Any) -> None:
        run_id = message.run_id
        if type_ == schema.LABEL:
            self._labels[run_id] = message
        elif type_ == schema.BELIEF:
            self._estimates[run_id] = message.viscosity_cst
        elif type_ == schema.RUN:
            self._setups[run_id] = self._setups.get(run_id) or _setup_of(message)
        elif type_ == schema.STATUS and message.state == schema.STARTED:
            shake = Shake(stamp_of(message), message.frequency_hz, message.step, message.attempt)
            self._sorter.start(run_id, shake)
        elif type_ == schema.STATUS:
            reason = message.reason or "the arm did not finish the shake"
            self._sorter.drop(run_id, message.step, message.attempt, reason)
        elif message.dropped:
            self._sorter.drop(run_id, message.step, message.attempt, message.dropped)

    def _corrected(self) -> Iterator[RecordedGrasp]:
        corrections = self._options.corrections
        while self._sorter.finished:
            grasp = self._sorter.finished.popleft()
            self.names.append(grasp.run_id)
            grasp.setup = self._setups.pop(grasp.run_id, self.setup)
            if _profile_of(grasp.setup, self.profile) != self.profile:
                for shake in grasp.shakes:
                    shake.dropped = "its shape differs from that of the bag's first shakes"
            grasp.live_estimate_cst = self._estimates.pop(grasp.run_id, None) or None
            grasp.viscosity_cst = self._options.viscosity_cst
            if label := self._labels.pop(grasp.run_id, None):
                grasp.liquid = label.liquid
                if 0 < label.viscosity_cst < math.inf:
                    grasp.viscosity_cst = label.viscosity_cst
            for name in (grasp.run_id, *self._bag_names):
                if name in corrections:
                    grasp.viscosity_cst = corrections[name]
                    if grasp.viscosity_cst is None:
                        self.left_out.append(grasp.run_id)
                    break
            if self.left_out[-1:] != [grasp.run_id]:
                yield grasp


def _setup_of(run: Any) -> dict[str, Any]:
    try:
        return dict(json.loads(run.setup))
    except (ValueError, TypeError):
        return {}


def _profile_of(setup: dict[str, Any], otherwise: ShakeProfile) -> ShakeProfile:
    stored = {name: setup[name] for name in dataclasses.asdict(otherwise) if name in setup}
    return dataclasses.replace(otherwise, **stored)
