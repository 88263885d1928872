"""`active-tactile estimate RECORDING`: the closed loop on a file, with no ROS."""

import argparse
import json
from typing import Any

from active_tactile.cli.as_recorded import AsRecorded
from active_tactile.cli.bag_options import grasps_of, note, read_options
from active_tactile.cli.narration import Narration
from active_tactile.errors import InputError
from active_tactile.evaluation.recorded import RecordedShakes, doubt_about, measurements
from active_tactile.probing import Limits
from active_tactile.probing.stored import pipeline_of
from active_tactile.recordings.paths import find_recordings
from active_tactile.recordings.reading import open_one, open_recording
from active_tactile.recordings.tares import RecordedTare
from active_tactile.viscosity.known import container_of
from active_tactile.viscosity.results import summary
from active_tactile.wording import printable


def run(arguments: argparse.Namespace) -> None:
    recorded, tare = _settings(arguments)
    limits = Limits(arguments.shakes, arguments.seconds, arguments.interval_ratio)
    narration, reasons = Narration(arguments.json), []
    runs: list[dict[str, Any]] = []
    for grasp in grasps_of([arguments.recording], arguments):
        model = recorded.model_of(grasp.run_id)
        pipeline = pipeline_of(model)
        if pipeline.opening_hz and grasp.windows and not grasp.windows[0].shake.duration_s:
            raise InputError(
                f"{arguments.recording} is a free ring-down, and the model's `{pipeline.kind}` "
                "features need shakes: give --container, or train one on ring-downs"
            )
        shakes, dropped = RecordedShakes.of(grasp, pipeline)
        reasons += [shake.reason for shake in dropped]
        for reason in dict.fromkeys(shake.reason for shake in dropped if shakes.shakes or runs):
            note(f"{grasp.run_id}: a shake is left out: {reason}")
        if not shakes.shakes:
            continue
        tared = tare.known_at(grasp.windows[0].onset_ns) if tare else {}
        meter = recorded.open_meter(grasp.run_id, tared)
        found = measurements(meter, shakes, limits, doubt_about(grasp, model))
        narration.begin("\n" * bool(runs) + printable(grasp.run_id))
        for measurement in found:
            narration.progress(measurement)
        result = found[-1], container_of(model)
        narration.conclude(*result)
        runs.append({"run_id": grasp.run_id, **summary(*result), "labels": grasp.labels})
    if not runs:
        why = printable(reasons[0]) if reasons else "it holds no shake"
        raise InputError(
            f"{arguments.recording} gives no estimate: {why}. `active-tactile inspect` shows more"
        )
    if arguments.json:
        print(json.dumps(runs[-1] | {"runs": runs}))


def _settings(arguments: argparse.Namespace) -> tuple[AsRecorded, RecordedTare | None]:
    options, tare = read_options(arguments), None
    first, *others = find_recordings([arguments.recording])
    if others and arguments.tare:
        raise InputError(f"a tare serves one recording, and {arguments.recording} holds several")
    with open_recording(first, options) as recording:
        recording.require_sensors()
        recorded = AsRecorded.of(recording, arguments)
        if arguments.tare:
            with open_one(arguments.tare, options) as empty:
                tare = RecordedTare(empty, recording)
    for parts in others:
        recorded = recorded.beside(parts, options)
    return recorded, tare
