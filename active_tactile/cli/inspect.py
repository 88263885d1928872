"""`active-tactile inspect`: what a recording holds."""

import argparse
import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from active_tactile.cli.bag_options import add_bag_options, note, read_options
from active_tactile.cli.progress import progress_bar
from active_tactile.errors import InputError
from active_tactile.recordings.labels import in_words
from active_tactile.recordings.reading import check_corrections, open_one
from active_tactile.recordings.recording import Recording
from active_tactile.recordings.survey import FeatureTable, Survey
from active_tactile.recordings.traces import TraceRecording
from active_tactile.resources import user_path
from active_tactile.storage import replacing
from active_tactile.viscosity.fit.mode import ModeFeatures
from active_tactile.wording import counted, listed, printable

_PICTURES = (".png", ".svg", ".pdf")
# More are neither drawn nor listed; --json has them all.
_MOST_DRAWN, _MOST_LISTED = 12, 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("recording", metavar="RECORDING", help="a rosbag2 folder or file, a ROS 1 bag, or a trace")
    add("--plot", metavar="FILE", help="draw the first shakes' signal, fit and spectrum")
    add("--export", metavar="TABLE.csv", help="write the features, a row a shake")
    add("--model", help="whose features to export (default: the decay and the resonance)")
    add("--json", action="store_true", help="print JSON alone")
    add_bag_options(parser)


def run(arguments: argparse.Namespace) -> None:
    options = read_options(arguments)
    if arguments.plot and Path(arguments.plot).suffix.lower() not in _PICTURES:
        raise InputError(f"--plot writes a picture: give a name ending in {', '.join(_PICTURES)}")
    drawn: list[Any] = []

    def keep(*shake: Any) -> None:
        if len(drawn) < _MOST_DRAWN:
            drawn.append(shake)

    with ExitStack() as opened, progress_bar("Reading") as progress:
        recording = opened.enter_context(open_one(arguments.recording, options))
        if isinstance(recording, TraceRecording) and recording.summary:
            note(recording.summary)
        table = _open_table(arguments, recording, opened) if arguments.export else None
        found = Survey(recording, table, keep).run(progress)
        check_corrections(options, [recording])
        if (table or arguments.plot) and not found["shakes"]:
            option = "--export" if table else "--plot"
            raise InputError(
                f"{recording.path} has no sound shake to {option[2:]}; without {option} it says why"
            )
    if arguments.plot:
        from active_tactile.cli.shake_plot import draw_shakes

        with replacing(arguments.plot) as file:
            draw_shakes(file, Path(arguments.plot).suffix[1:].lower(), drawn)
        if len(drawn) < found["shakes"]:
            note(f"{arguments.plot} shows the first {len(drawn)} of {found['shakes']} shakes")
    if arguments.json:
        print(json.dumps(found))
    else:
        _show(found, arguments.export)


def _open_table(
    arguments: argparse.Namespace, source: Recording, opened: ExitStack
) -> FeatureTable:
    from active_tactile.meters import open_model
    from active_tactile.probing.stored import pipeline_of

    if Path(arguments.export).suffix.lower() != ".csv":
        raise InputError("--export writes a table: give a name ending in .csv")
    if user_path(arguments.export).resolve() == source.path.resolve():
        raise InputError(f"--export would overwrite {source.path}: choose another name")
    source.require_sensors()
    pipeline = pipeline_of(open_model(arguments.model)) if arguments.model else ModeFeatures()
    return FeatureTable(opened.enter_context(replacing(arguments.export)), pipeline)


def _show(found: dict[str, Any], export: str | None) -> None:
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)

    def say(text: str, style: str = "") -> None:
        console.print(Text(printable(text), style))

    topics = [(name, str(count), found["types"][name]) for name, count in found["topics"].items()]
    if topics:
        console.print(_table(("Topic", "Messages", "Type"), topics))
        console.print()
    if found["sensor"] != "sdh":
        where = f" of {found['sensor_topic']}" if found["sensor_topic"] else ""
        say(f"Channels{where}: {listed(found['channels'], 8)}")
    say(_frames_in_words(found))
    if found["tactile_frames"]:
        joint = f", by {found['joint']}" if found["joint"] else ""
        say(f"Shakes: {found['shakes']} sound and {found['dropped_shakes']} unusable{joint}")
    if found["setup"]:
        say("Set-up: " + ", ".join(f"{key} = {value}" for key, value in found["setup"].items()))
    if found["grasps"]:
        heads: tuple[str, ...] = ("Grasp", "Label", "Live estimate", "Sound shakes")
        console.print()
        console.print(_table(heads, [_grasp_row(grasp) for grasp in found["grasps"]]))
    shakes = [
        _shake_row(grasp["run_id"], number, shake)
        for grasp in found["grasps"]
        for number, shake in enumerate(grasp["shakes"], 1)
        if not shake["dropped"]
    ]
    if shakes:
        heads = ("Grasp", "Shake", "Motion", "Rest", "Resonance", "Decay", "r²")
        console.print()
        console.print(_table(heads, shakes[:_MOST_LISTED]))
    if len(shakes) > _MOST_LISTED:
        say(f"and {len(shakes) - _MOST_LISTED} more, which --json lists", "dim")
    for grasp in found["grasps"]:
        for number, shake in enumerate(grasp["shakes"], 1):
            if shake["dropped"]:
                say(f"{grasp['run_id']}, shake {number}: {shake['dropped']}", "yellow")
    if found["left_out"]:
        say(f"Left out: {', '.join(found['left_out'])}")
    for problem in found["problems"]:
        say(f"Problem: {problem}", "red")
    if export:
        say(
            f"Wrote {counted(found['shakes'], 'row')}. To train on them: active-tactile train "
            f"{export} --state log10_cst --action frequency_hz --group grasp -o model.npz"
        )


def _frames_in_words(found: dict[str, Any]) -> str:
    words = (
        f"{'Tactile frames' if found['sensor'] == 'sdh' else 'Samples'}: {found['tactile_frames']}"
    )
    if found["frame_rate_hz"]:
        words += f" at {found['frame_rate_hz']:.1f} Hz, with {counted(found['gaps'], 'gap')}"
    if found["gaps"]:
        words += f" (the longest {found['longest_gap_s']:.3g} s)"
    if found["pauses"]:
        words += f" and {counted(found['pauses'], 'pause')} of over 10 s"
    return words


def _grasp_row(grasp: dict[str, Any]) -> tuple[str, ...]:
    label = in_words(grasp["labels"]) or "none"
    live = f"{grasp['live_estimate_cst']:.4g} cSt" if grasp["live_estimate_cst"] else "none"
    sound = sum(not shake["dropped"] for shake in grasp["shakes"])
    return grasp["run_id"], f"{label} {grasp['liquid']}", live, f"{sound} of {len(grasp['shakes'])}"


def _shake_row(run_id: str, number: int, shake: dict[str, Any]) -> tuple[str, ...]:
    motion = "{frequency_hz:.2f} Hz {amplitude_rad:.3f} rad {duration_s:.1f} s"
    return (
        run_id,
        str(number),
        "free ring-down" if shake["ring_down"] else motion.format(**shake),
        f"{shake['rest_s'] or 0:.1f} s",
        f"{shake['resonance_hz']:.3f} Hz",
        f"{shake['decay_per_s']:.2f}/s",
        f"{shake['r2']:.2f}",
    )


def _table(heads: tuple[str, ...], rows: list[Any]) -> Table:
    table = Table(box=None, pad_edge=False)
    for head in heads:
        table.add_column(head, overflow="fold", no_wrap=head == heads[0])
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table
