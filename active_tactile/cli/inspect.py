"""`active-tactile inspect`: what a bag holds."""

import argparse
import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from active_tactile.cli.bag_options import add_bag_options, read_options
from active_tactile.cli.progress import progress_bar
from active_tactile.errors import InputError
from active_tactile.recordings.bag import Bag, find_bags
from active_tactile.recordings.reading import Recording, check_corrections
from active_tactile.recordings.survey import FeatureTable, survey
from active_tactile.resources import model_path
from active_tactile.storage import replacing
from active_tactile.wording import counted, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", metavar="BAG", help="a rosbag2 folder or file, or a ROS 1 bag")
    parser.add_argument("--export", metavar="TABLE.csv", help="write the features, a row a shake")
    parser.add_argument("--model", default="sim", help="whose features to export (default: sim)")
    parser.add_argument("--json", action="store_true", help="print JSON alone")
    add_bag_options(parser)


def run(arguments: argparse.Namespace) -> None:
    options = read_options(arguments)
    path, *others = find_bags([arguments.bag])
    if others:
        raise InputError(f"{arguments.bag} holds {1 + len(others)} bags: give one, such as {path}")
    with ExitStack() as opened, progress_bar("Reading") as progress:
        recording = Recording(opened.enter_context(Bag(path)), options)
        table = _open_table(arguments, recording, opened) if arguments.export else None
        found = survey(recording, table, progress)
        check_corrections(options, [recording])
        if table and not found["shakes"]:
            raise InputError(f"{path} has no sound shake to export; without --export it says why")
    if arguments.json:
        print(json.dumps(found))
    else:
        _show(found, arguments.export)


def _open_table(arguments: argparse.Namespace, bag: Recording, opened: ExitStack) -> FeatureTable:
    from active_tactile.inference import load_model
    from active_tactile.viscosity import pipeline_of

    if Path(arguments.export).suffix.lower() != ".csv":
        raise InputError("--export writes a table: give a name ending in .csv")
    bag.require_sensors()
    pipeline = pipeline_of(load_model(model_path(arguments.model)))
    return FeatureTable(opened.enter_context(replacing(arguments.export)), pipeline)


def _show(found: dict[str, Any], export: str | None) -> None:
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)

    def say(text: str, style: str = "") -> None:
        console.print(Text(printable(text), style))

    topics = [(name, str(count), found["types"][name]) for name, count in found["topics"].items()]
    console.print(_table(("Topic", "Messages", "Type"), topics) if topics else "No topics.")
    console.print()
    say(_frames_in_words(found))
    if found["tactile_frames"]:
        joint = f", by {found['joint']}" if found["joint"] else ""
        say(f"Shakes: {found['shakes']} sound and {found['dropped_shakes']} unusable{joint}")
    if found["setup"]:
        say("Set-up: " + ", ".join(f"{key} = {value}" for key, value in found["setup"].items()))
    if found["grasps"]:
        heads = ("Grasp", "Label", "Live estimate", "Sound shakes")
        console.print()
        console.print(_table(heads, [_grasp_row(grasp) for grasp in found["grasps"]]))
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
    words = f"Tactile frames: {found['tactile_frames']}"
    if found["frame_rate_hz"]:
        words += f" at {found['frame_rate_hz']:.1f} Hz, with {counted(found['gaps'], 'gap')}"
    if found["gaps"]:
        words += f" (the longest {found['longest_gap_s']:.3g} s)"
    if found["pauses"]:
        words += f" and {counted(found['pauses'], 'pause')} of over 10 s"
    return words


def _grasp_row(grasp: dict[str, Any]) -> tuple[str, ...]:
    label, live = (
        f"{grasp[key]:.4g} cSt" if grasp[key] else "none"
        for key in ("viscosity_cst", "live_estimate_cst")
    )
    sound = sum(not shake["dropped"] for shake in grasp["shakes"])
    return grasp["run_id"], f"{label} {grasp['liquid']}", live, f"{sound} of {len(grasp['shakes'])}"


def _table(heads: tuple[str, ...], rows: list[Any]) -> Table:
    table = Table(box=None, pad_edge=False)
    for head in heads:
        table.add_column(head, overflow="fold", no_wrap=head == heads[0])
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table
