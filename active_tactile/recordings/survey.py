"""What a recording holds, for `inspect`."""

import csv
import io
import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from active_tactile.features.grasp import Labels
from active_tactile.features.pipeline import FeaturePipeline, GraspFeatures
from active_tactile.features.trace import Trace
from active_tactile.features.windows import ShakeWindow, UnusableShake
from active_tactile.recordings.bag_recording import BagRecording
from active_tactile.recordings.recording import Progress, Recording
from active_tactile.recordings.shakes import RecordedGrasp
from active_tactile.sensors.channels import flaws
from active_tactile.sensors.sdh import SdhPads
from active_tactile.viscosity.fit.mode import Mode, fit_mode
from active_tactile.wording import listed

# An interval between frames is a gap if it is this many times the usual one.
_GAP_FACTOR = 4
# A longer one is a pause, such as that between two grasps.
_PAUSE_NS = 10 * 10**9

# Is told each sound shake's title, trace and fit.
ShakeWatcher = Callable[[str, Trace, Mode], None]


class FrameStatistics:
    """The frames' mean, rate and gaps, in constant memory."""

    def __init__(self, channels: int) -> None:
        self._sum = np.zeros(channels)
        self._whole_frames = 0
        self.frames = self._pauses = 0
        self._last_ns: int | None = None
        self._intervals_us: Counter[int] = Counter()

    def add(self, stamp_ns: int, channels: NDArray[Any]) -> None:
        self.frames += 1
        if len(channels) == len(self._sum):
            self._sum += channels
            self._whole_frames += 1
        interval_ns = 0 if self._last_ns is None else stamp_ns - self._last_ns
        if interval_ns > _PAUSE_NS:
            self._pauses += 1
        elif interval_ns > 0:
            step_us = 10 if interval_ns < 10**7 else 100
            self._intervals_us[max(round(interval_ns / 1000 / step_us), 1) * step_us] += 1
        self._last_ns = stamp_ns

    @property
    def mean(self) -> list[float] | None:
        return (self._sum / self._whole_frames).tolist() if self._whole_frames else None

    def summary(self) -> dict[str, Any]:
        summary: dict[str, Any]
        summary = {"frame_rate_hz": None, "gaps": 0, "longest_gap_s": None, "pauses": self._pauses}
        if self._intervals_us:
            intervals_us, counts = np.array(sorted(self._intervals_us.items())).T
            usual_us = intervals_us[np.searchsorted(counts.cumsum(), counts.sum() / 2)]
            gap = intervals_us > _GAP_FACTOR * usual_us
            summary["frame_rate_hz"] = 1e6 / np.average(intervals_us[~gap], weights=counts[~gap])
            summary["gaps"] = int(counts[gap].sum())
            summary["longest_gap_s"] = intervals_us[-1] / 1e6 if gap.any() else None
        return summary


class FeatureTable:
    """Writes a row for each sound shake, as CSV that `train` reads."""

    def __init__(self, file: BinaryIO, pipeline: FeaturePipeline) -> None:
        self.pipeline = pipeline
        self._file = file
        self._write(["grasp", "log10_cst", "frequency_hz", *pipeline.output_names])

    def add(self, run_id: str, labels: Labels, traces: list[Trace]) -> None:
        # A spreadsheet would run a cell that starts with one of these as a formula.
        name = f"'{run_id}" if run_id.lstrip()[:1] in "=+-@" else run_id
        label = math.log10(float(labels["viscosity_cst"])) if "viscosity_cst" in labels else ""
        for trace in traces:
            # Alone, since a table's rows count as separate evidence.
            (values,) = self.pipeline.values([trace])
            self._write([name, label, trace.frequency_hz, *values.tolist()])

    def _write(self, row: list[Any]) -> None:
        line = io.StringIO()
        csv.writer(line).writerow(row)
        self._file.write(line.getvalue().encode())


class Survey:
    """Reads a whole recording, and describes it in values that JSON can hold."""

    def __init__(
        self,
        recording: Recording,
        table: FeatureTable | None = None,
        watch: ShakeWatcher | None = None,
    ) -> None:
        self._recording, self._table, self._watch = recording, table, watch
        self._flawed: dict[str, set[int]] = {}

    def run(self, progress: Progress | None = None) -> dict[str, Any]:
        recording = self._recording
        frames = FrameStatistics(len(recording.channel_names))
        grasps: list[dict[str, Any]] = [
            {
                "run_id": grasp.run_id,
                "viscosity_cst": grasp.labels.get("viscosity_cst"),
                "labels": grasp.labels,
                "liquid": grasp.liquid,
                "live_estimate_cst": grasp.live_estimate_cst,
                "shakes": list(self._checked_shakes(grasp)),
            }
            for grasp in recording.grasps(progress, frames.add)
        ]
        shakes = [shake for grasp in grasps for shake in grasp["shakes"]]
        bag = recording if isinstance(recording, BagRecording) else None
        stored = sorted(bag.bag.counts.items()) if bag else []
        counts: Counter[str] = Counter()
        for topic, count in stored:
            counts[topic.name] += count
        return {
            "topics": dict(counts),
            "types": dict(topic for topic, _ in stored),
            "sensor": recording.sensor.name,
            "sensor_topic": bag.sources.frames.name if bag and bag.sources.frames else None,
            "channels": recording.channel_names,
            "tactile_frames": frames.frames,
            "shakes": sum(not shake["dropped"] for shake in shakes),
            "dropped_shakes": sum(bool(shake["dropped"]) for shake in shakes),
            "mean_texels": frames.mean if isinstance(recording.sensor, SdhPads) else None,
            **frames.summary(),
            "joint": recording.joint or None,
            "setup": recording.setup,
            "grasps": grasps,
            "left_out": recording.left_out,
            "problems": recording.problems() + list(self._channel_problems()),
        }

    def _checked_shakes(self, grasp: RecordedGrasp) -> Iterator[dict[str, Any]]:
        """Each shake, with the verdict of the checks on the grip that the live node applies."""
        features = GraspFeatures(self._table.pipeline if self._table else None)
        traces: list[Trace] = []
        for number, recorded in enumerate(grasp.shakes, 1):
            window, dropped, mode = recorded.window, recorded.dropped, None
            if window is not None and not dropped:
                self._note_flaws(window)
                try:
                    trace = features.trace(window, opening=not traces)
                    mode = fit_mode(trace)
                except UnusableShake as error:
                    dropped = error.reason
                else:
                    traces.append(trace)
                    if self._watch:
                        self._watch(f"{grasp.run_id}, shake {number}", trace, mode)
            shake = window.shake if window else recorded.commanded
            shape = ("frequency_hz", "amplitude_rad", "duration_s", "rest_s")
            yield {
                **{name: _known(getattr(shake, name, None)) for name in shape},
                "ring_down": bool(window and not len(window.angles_rad)),
                "resonance_hz": mode.resonance_hz if mode else None,
                "ringing_hz": mode.ringing_hz if mode else None,
                "decay_per_s": mode.decay_per_s if mode else None,
                "r2": mode.r2 if mode else None,
                "dropped": dropped or None,
            }
        if self._table and traces:
            self._table.add(grasp.run_id, grasp.labels, traces)

    def _note_flaws(self, window: ShakeWindow) -> None:
        if not window.sensor.channels_alike:
            for flaw, flawed in flaws(window.channels).items():
                self._flawed.setdefault(flaw, set()).update(np.flatnonzero(flawed).tolist())

    def _channel_problems(self) -> Iterator[str]:
        names = dict(enumerate(self._recording.channel_names))
        for flaw, channels in self._flawed.items():
            if channels:
                yield f"{flaw}: {listed([names.get(at, at) for at in sorted(channels)], 6)}"


def _known(value: float | None) -> float | None:
    return value if value is not None and 0 < value < math.inf else None
