"""`active-tactile record`: labelled shakes, from the simulator, Gazebo or the robot."""

from __future__ import annotations

import argparse
import json
import secrets
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from active_tactile.cli.arguments import number, seed, whole_number
from active_tactile.cli.progress import progress_bar
from active_tactile.errors import InputError
from active_tactile.resources import user_path
from active_tactile.wording import counted

if TYPE_CHECKING:
    from active_tactile.recordings.plan import Plan

_VISCOSITY = number(lambda cst: cst > 0, "each as a positive number of cSt, such as 1,130,1300")
_FILL = number(lambda share: 0 < share < 1, "each as a share of the bottle, such as 0.3,0.5")
_LONGEST_LABEL = 2000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--rig", choices=["sim", "gazebo", "robot"], required=True)
    add("-o", "--output", type=user_path, metavar="BAG", help="a new folder")
    add("--plan", action="store_true", help="print what would be recorded, and record nothing")
    add("--seed", type=seed, metavar="N", help="(default: a fresh one)")
    add("--json", action="store_true", help="print JSON alone")

    add = parser.add_argument_group("the specimens (with none named, a calibration's)").add_argument
    add("--viscosity", type=_each(_VISCOSITY), metavar="CST[,CST]", help="e.g. 1,130,1300")
    add("--fill", type=_each(_FILL), metavar="SHARE[,SHARE]", help="each liquid at each of these")
    add("--bottle", metavar="LxW", help="inner length and width in cm (simulators: 25x8)")
    add("--container", metavar="C", help="in its place: upright:6.4x20, box:7x7.5x20, lying:25x8")
    add("--temperature", metavar="C", help="at which the labels hold")
    add(
        "--label",
        action="append",
        default=[],
        metavar="NAME=VALUE[,VALUE]",
        help="any other quantity or class, for all specimens or for each: mass_kg=0.2,0.4",
    )

    add = parser.add_argument_group("the shakes").add_argument
    add("--calibration", action="store_true", help="three fills, and the shakes that tell most")
    minutes = number(lambda minutes: 0 < minutes <= 1e5, "a positive number of minutes")
    add("--minutes", type=minutes, metavar="M", help="the most shaking in a calibration (15)")
    add("--grasps", type=whole_number(1, 10_000), metavar="N", help="of each (5; calibration: 1)")
    add("--shakes", type=whole_number(0, 200), metavar="N", help="usual ones, after the first (9)")

    add = parser.add_argument_group("on a simulator").add_argument
    add("--sensor", choices=["sdh", "wrist"], help="the pads, or a wrist (as --container has)")

    add = parser.add_argument_group("on the robot").add_argument
    add("--resume", action="store_true", help="go on with an interrupted recording")
    add("--namespace", help="of the running stack")
    add("--topic", action="append", default=[], metavar="NAME", help="a further topic to keep")
    add("--attended", type=float, help=argparse.SUPPRESS)  # For console/calibration.py.


def run(arguments: argparse.Namespace) -> None:
    if arguments.seed is None:
        # With a fixed default, a test recording would repeat the grasps of the training one.
        arguments.seed = secrets.randbelow(2**31)
    _refuse_options_of_other_rigs(arguments)
    plan, bag = _plan(arguments), arguments.output
    if arguments.plan:
        _show(plan, arguments)
        return
    if bag is None:
        raise InputError("name the folder to record into with -o, or add --plan to only look")
    if arguments.rig == "robot":
        from active_tactile.cli import record_robot

        shakes = record_robot.run(plan, arguments)
        ending = f". Next: active-tactile train {bag} -o model.npz"
    else:
        shakes = _simulate(plan, arguments)
        ending = f", simulated with seed {plan.seed}."
    held = f"{bag} holds {counted(shakes, 'shake')} in {counted(plan.total, 'grasp')}"
    counts = {"bag": str(bag), "grasps": plan.total, "shakes": shakes, "seed": plan.seed}
    print(json.dumps(counts) if arguments.json else held + ending)


def _refuse_options_of_other_rigs(arguments: argparse.Namespace) -> None:
    if arguments.rig == "robot":
        if arguments.sensor:
            raise InputError("--sensor is for a simulator; the robot's is set by its launch")
    elif arguments.resume:
        raise InputError("--resume is for --rig robot; record a simulation again under a new name")
    elif option := "--namespace" if arguments.namespace else arguments.topic and "--topic":
        raise InputError(f"{option} is for --rig robot; a simulation is recorded with no stack")


def _plan(arguments: argparse.Namespace) -> Plan:
    from active_tactile.recordings import plan
    from active_tactile.recordings.labels import TEMPERATURE, parse_label

    given = [("viscosity_cst", arguments.viscosity)] if arguments.viscosity else []
    given += map(_column, arguments.label)
    if arguments.temperature is not None:
        given.append((TEMPERATURE, [parse_label(TEMPERATURE, arguments.temperature)]))
    if arguments.bottle is not None or arguments.container is not None:
        given.append((plan.BOTTLE, [_container(arguments)]))
    columns: dict[str, list[Any]] = {}
    for name, values in given:
        if name in columns or (name == "fill" and arguments.fill):
            raise InputError(f"{name} is given twice")
        columns[name] = values

    named = bool(arguments.viscosity or arguments.label)
    calibrating = bool(arguments.calibration or arguments.minutes or not named)
    if calibrating and arguments.shakes is not None:
        raise InputError("a calibration plans its own shakes; --shakes goes with --viscosity alone")
    if not named:
        if arguments.rig == "robot" and not arguments.plan:
            suggested = ",".join(f"{cst:g}" for cst in plan.CALIBRATION_CST)
            raise InputError(
                "name the liquids that you have, as in "
                f"`--calibration --viscosity {suggested}`, or other specimens with --label"
            )
        columns = {"viscosity_cst": list(plan.CALIBRATION_CST), **columns}
    varies_fill = calibrating and "viscosity_cst" in columns and "fill" not in columns
    fills = arguments.fill or (plan.CALIBRATION_FILLS if varies_fill else ())
    return plan.Plan(
        plan.specimens_of(columns, fills),
        grasps=arguments.grasps or (1 if calibrating else 5),
        shakes=9 if arguments.shakes is None else arguments.shakes,
        minutes=(arguments.minutes or plan.CALIBRATION_MINUTES) if calibrating else None,
        seed=arguments.seed,
    )


def _container(arguments: argparse.Namespace) -> str:
    """As a bag's label has it."""
    from active_tactile.simulation.conditions import Conditions
    from active_tactile.simulation.liquid import Bottle

    if arguments.container is None:
        return str(Bottle.parse(arguments.bottle or str(Bottle())))
    if arguments.bottle is not None:
        raise InputError("--bottle and --container both name the container: give one")
    if arguments.rig == "robot" and ":" not in arguments.container:
        raise InputError("give the container's inner sizes in cm, as in upright:6.4x20")
    return str(Conditions.holding(arguments.container).bottle)


def _show(plan: Plan, arguments: argparse.Namespace) -> None:
    from dataclasses import asdict

    from active_tactile.hardware.ceiling import Ceiling
    from active_tactile.hardware.shake import ShakeProfile
    from active_tactile.recordings.plan import BOTTLE, describe
    from active_tactile.simulation.rig import CEILING

    upright = str(plan.specimens[0].get(BOTTLE)).startswith(("upright", "box"))
    real = Ceiling(frequency_hz=CEILING.frequency_hz) if upright else Ceiling()
    ceiling = real if arguments.rig == "robot" else CEILING
    shakes = plan.schedule(plan.specimens[0], 0, ceiling, ShakeProfile())
    seconds = plan.total * sum(shake.period_s for shake in shakes)
    if arguments.json:
        listed = {"specimens": plan.specimens, "schedule": [asdict(shake) for shake in shakes]}
        counts = {"grasps": plan.total, "shakes": plan.total * len(shakes), "seconds": seconds}
        print(json.dumps(counts | listed))
        return
    print(f"{counted(plan.grasps, 'grasp')} of each of these:")
    print(*(f"  {describe(specimen)}" for specimen in plan.specimens), sep="\n")
    settings = " at a real rig's default settings" if arguments.rig == "robot" else ""
    settings += " and `max_frequency_hz: 5.0`" * bool(settings and upright)
    print(f"The first grasp's shakes{settings}:")
    for shake in shakes:
        digits = 3 if shake.amplitude_rad >= 0.01 else 4
        print(
            f"  {shake.frequency_hz:.2f} Hz, {shake.amplitude_rad:.{digits}f} rad for "
            f"{shake.duration_s:g} s, then {shake.rest_s:g} s of rest"
        )
    print(f"That is {seconds / 60:.1f} minutes of shaking in {counted(plan.total, 'grasp')}.")


def _simulate(plan: Plan, arguments: argparse.Namespace) -> int:
    from active_tactile.recordings.simulated import record_simulated
    from active_tactile.simulation.conditions import Conditions
    from active_tactile.viscosity.containers import ANY_UPRIGHT, parse_container

    container, told = parse_container(_container(arguments)), ""
    if arguments.container:
        told = container.name if container.kind == "lying" else ANY_UPRIGHT
    sensor = arguments.sensor or ("wrist" if told else "sdh")
    conditions = Conditions.holding(container.name, sensor=sensor)
    with progress_bar("Simulating") as progress:
        return record_simulated(arguments.output, arguments.rig, plan, conditions, progress, told)


def _each(parse: Callable[[str], float]) -> Callable[[str], list[float]]:
    return lambda text: [parse(each) for each in text.split(",")]


def _column(text: str) -> tuple[str, list[float | str]]:
    """A --label: numbers, or the names of classes."""
    from active_tactile.recordings.labels import parse_label

    name, named, listed = (part.strip() for part in text.partition("="))
    if not named or len(text) > _LONGEST_LABEL or not text.isprintable():
        raise InputError(
            "--label takes NAME=VALUE[,VALUE], such as mass_kg=0.2,0.4 or drink=milk,oil; "
            f"got {text[:80]!r}"
        )
    if name == "bottle":
        raise InputError("a recording is of one bottle: give its size with --bottle or --container")
    values = [parse_label(name, value) for value in listed.split(",")]
    if len(set(map(type, values))) > 1:
        raise InputError(f"give {name} as numbers or as names, not as both: {listed[:80]!r}")
    return name, values
