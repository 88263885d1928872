"""The options of every command that reads recordings."""

import argparse
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from active_tactile.cli.table_options import add_sheet_option
from active_tactile.errors import InputError
from active_tactile.hardware.shake import ShakeProfile
from active_tactile.recordings.labels import parse_labels
from active_tactile.recordings.options import (
    RADIANS_IN,
    SECONDS_IN,
    STAMPS,
    ReadOptions,
    read_corrections,
    read_sensor_file,
)
from active_tactile.sensors.sdh import MATRIX_ORDERS
from active_tactile.wording import printable

if TYPE_CHECKING:
    from active_tactile.features.grasp import Grasp

_LABEL = re.compile(r"(.+?)=([^=]*|[^\W\d]\w*=.*)")


def add_bag_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `read_options` reads."""
    add = parser.add_argument_group("labels (the recording itself is never changed)").add_argument
    add("--viscosity", metavar="CST", help="the label of every grasp that has none")
    add(
        "--label",
        metavar="NAME=CST",
        action="append",
        default=[],
        help="correct the labels of a grasp or a whole recording, also as NAME=fill=0.5,mass_kg=1; "
        "`inspect` lists the names",
    )
    add("--leave-out", metavar="NAME", action="append", default=[], help="skip it")
    add(
        "--corrections",
        metavar="FILE",
        help="YAML, with lines `NAME: 130`, `NAME: {viscosity_cst: 130, fill: 0.5}` or "
        "`NAME: leave out`",
    )

    add = parser.add_argument_group("traces, and bags from other recorders").add_argument
    add("--sensor", metavar="NAME|FILE", help="a sensor's file, in place of the next two options")
    add("--frames-topic", metavar="TOPIC", help="the sensor's topic, if there are several")
    add(
        "--field",
        metavar="PATH",
        action="append",
        default=[],
        help="a field of the sensor, or a trace's column (`*` is any text), to read; repeat it",
    )
    add("--joints-topic", metavar="TOPIC", help="the arm's joint states, if there are several")
    add("--joint", help="the joint that rocks the bottle (default: found in the motion)")
    add(
        "--stamps",
        choices=STAMPS,
        default="header",
        help="`arrival` times the samples by the recorder's clock, if the drivers' disagree",
    )
    add("--ring-down", action="store_true", help="look for no shake: the liquid rings freely")
    add(
        "--matrix-order",
        choices=MATRIX_ORDERS,
        default="ros",
        help="of the ROS 1 driver: `ros` (default), or `wire` if it dates from before Sept. 2012",
    )
    add(
        "--profile",
        metavar="RAD,S,S,S",
        help="the usual shake's amplitude, duration, fade and rest (default: 0.04,5,1,1)",
    )

    traces = parser.add_argument_group("if a trace's headings leave it open")
    add = traces.add_argument
    add("--time", metavar="COLUMN", help="the column of times")
    add("--time-unit", choices=SECONDS_IN, help="the unit of that column")
    add("--sample-rate", metavar="HZ", type=float, help="rows a second, in place of a time")
    add("--angle", metavar="COLUMN", help="the measured angle of the joint that rocks")
    add("--angle-unit", choices=RADIANS_IN, help="the unit of that column")
    if "--decimal" not in parser.format_usage():  # The options of tables have both.
        add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark")
        add_sheet_option(traces)


def read_options(arguments: argparse.Namespace) -> ReadOptions:
    """What the options of `add_bag_options` ask for."""
    corrections = read_corrections(arguments.corrections) if arguments.corrections else {}
    for label in arguments.label:
        if not (match := _LABEL.fullmatch(label)):
            raise InputError(f"--label takes NAME=CST, not {label!r}; or use --viscosity CST")
        corrections[match[1]] = {**(corrections.get(match[1]) or {}), **parse_labels(match[2])}
    corrections.update(dict.fromkeys(arguments.leave_out))
    sensor = read_sensor_file(arguments.sensor) if arguments.sensor else {}
    return ReadOptions(
        frames_topic=arguments.frames_topic or sensor.get("sensor_topic"),
        fields=tuple(arguments.field or sensor.get("sensor_fields", ())),
        joints_topic=arguments.joints_topic,
        joint=arguments.joint,
        matrix_order=arguments.matrix_order,
        stamps=arguments.stamps,
        ring_down=arguments.ring_down,
        decimal=arguments.decimal,
        worksheet=arguments.sheet,
        time=arguments.time,
        time_unit=arguments.time_unit,
        sample_rate_hz=arguments.sample_rate,
        angle=arguments.angle,
        angle_unit=arguments.angle_unit,
        profile=_parse_profile(arguments.profile) if arguments.profile else ShakeProfile(),
        labels=parse_labels(arguments.viscosity) if arguments.viscosity else {},
        corrections=corrections,
    )


def grasps_of(
    paths: Iterable[str | Path],
    arguments: argparse.Namespace,
    progress: Callable[[int, int], None] | None = None,
) -> Iterator["Grasp"]:
    """The recordings' grasps under these options. What cannot be read is told on standard error."""
    from active_tactile.recordings.reading import read_grasps

    return read_grasps(paths, read_options(arguments), progress=progress, notify=note)


def note(text: str) -> None:
    """Print a remark on standard error."""
    print(f"note: {printable(text)}", file=sys.stderr)


def _parse_profile(text: str) -> ShakeProfile:
    try:
        amplitude_rad, duration_s, fade_s, rest_s = map(float, text.split(","))
        if 0 < amplitude_rad <= 1 and 0 < 2 * fade_s <= duration_s <= 20 and 0 < rest_s <= 20:
            return ShakeProfile(amplitude_rad, duration_s, fade_s, rest_s)
    except ValueError:
        pass
    raise InputError(
        f"--profile takes amplitude, duration, fade and rest, such as 0.04,5,1,1, not {text!r}"
    )
