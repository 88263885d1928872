"""The options of every command that reads bags."""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from active_tactile.cli.arguments import viscosity_cst
from active_tactile.errors import InputError
from active_tactile.hardware.shake import ShakeProfile
from active_tactile.recordings.options import (
    MATRIX_ORDERS,
    ReadOptions,
    parse_viscosity,
    read_corrections,
)
from active_tactile.wording import printable

if TYPE_CHECKING:
    from active_tactile.features.grasp import Grasp


def add_bag_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that `read_options` reads."""
    add = parser.add_argument_group("labels (the bag itself is never changed)").add_argument
    add(
        "--viscosity",
        type=viscosity_cst,
        metavar="CST",
        help="the label of every grasp that has none",
    )
    add(
        "--label",
        metavar="NAME=CST",
        action="append",
        default=[],
        help="correct the label of a grasp, or of a whole bag; `inspect` lists the names",
    )
    add("--leave-out", metavar="NAME", action="append", default=[], help="skip a grasp or a bag")
    add("--corrections", metavar="FILE", help="YAML, with lines `NAME: CST` or `NAME: leave out`")

    add = parser.add_argument_group("bags from other recorders").add_argument
    add("--frames-topic", metavar="TOPIC", help="the tactile topic, if there are several")
    add("--joints-topic", metavar="TOPIC", help="the arm's joint states, if there are several")
    add("--joint", help="the joint that rocks the bottle (default: found in the motion)")
    add(
        "--matrix-order",
        choices=MATRIX_ORDERS,
        default="ros",
        help="of the ROS 1 driver: `ros` (default), or `wire` if it dates from before Sept. 2012",
    )
    add(
        "--profile",
        metavar="RAD,S,S,S",
        help="the shakes' amplitude, duration, fade and rest (default: 0.04,5,1,1)",
    )


def read_options(arguments: argparse.Namespace) -> ReadOptions:
    """What the options of `add_bag_options` ask for."""
    corrections = read_corrections(arguments.corrections) if arguments.corrections else {}
    for label in arguments.label:
        name, _, viscosity = label.rpartition("=")
        if not name:
            raise InputError(f"--label takes NAME=CST, not {label!r}; or use --viscosity CST")
        corrections[name] = parse_viscosity(viscosity)
    corrections.update(dict.fromkeys(arguments.leave_out))
    return ReadOptions(
        frames_topic=arguments.frames_topic,
        joints_topic=arguments.joints_topic,
        joint=arguments.joint,
        matrix_order=arguments.matrix_order,
        profile=_parse_profile(arguments.profile) if arguments.profile else ShakeProfile(),
        viscosity_cst=arguments.viscosity,
        corrections=corrections,
    )


def grasps_of(
    paths: Iterable[str | Path],
    arguments: argparse.Namespace,
    progress: Callable[[int, int], None] | None = None,
) -> Iterator["Grasp"]:
    """The bags' grasps under these options. What cannot be read is told on standard error."""
    from active_tactile.recordings.reading import read_grasps

    return read_grasps(paths, read_options(arguments), progress=progress, notify=note)


def note(text: str) -> None:
    """Print a remark on standard error."""
    print(f"note: {printable(text)}", file=sys.stderr)


def _parse_profile(text: str) -> ShakeProfile:
    try:
        amplitude_rad, duration_s, fade_s, rest_s = map(float, text.split(","))
        if 0 < amplitude_rad <= 1 and 0 < 2 * fade_s <= duration_s <= 20 and 0 < rest_s <= 10:
            return ShakeProfile(amplitude_rad, duration_s, fade_s, rest_s)
    except ValueError:
        pass
    raise InputError(
        f"--profile takes amplitude, duration, fade and rest, such as 0.04,5,1,1, not {text!r}"
    )
