"""`active-tactile evaluate`: compare models, methods and policies on the same specimens."""

import argparse
import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from active_tactile.cli import bag_options
from active_tactile.cli.arguments import number, seed, viscosity_cst, whole_number
from active_tactile.cli.evaluate_table import evaluation_of_table
from active_tactile.cli.goal_options import add_known_fill_option
from active_tactile.cli.progress import progress_bar
from active_tactile.cli.train_table import add_table_options
from active_tactile.errors import InputError

if TYPE_CHECKING:
    from active_tactile.evaluation.evaluation import Evaluation
    from active_tactile.evaluation.simulated import Setting


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("bags", metavar="DATA", nargs="*", help="labelled grasps new to the models, or a table")
    several = partial(add, action="append", default=[])
    several("--model", metavar="M", help="a file, `sim`, `gazebo` or `paper`; repeat it for more")
    add("--container", metavar="C", help="needs no model; --rig sim holds it at a wrist")
    several("--policy", metavar="MODULE:FUNCTION", help="your own, beside ours; repeat it for more")
    several("--features", metavar="MODULE:CLASS", help="your own, if a model has them")
    add("--steps", metavar="N", type=whole_number(1, 1000), default=0, help="a grasp (default: 10)")
    seconds = number(lambda seconds: 0 < seconds <= 1e4, "up to 10000 seconds, such as 20")
    add("--seconds", metavar="S", type=seconds, default=0.0, help="of robot time, in their place")
    add("--seed", metavar="N", type=seed, default=0, help="of all that is random (default: 0)")
    add("--jobs", metavar="N", type=whole_number(1, 1024), help="processes (default: all cores)")
    add("--report", metavar="FILE.html", type=Path, help="also write a self-contained page")
    add("--json", action="store_true", help="print the errors and coverage after every shake")
    add_known_fill_option(add)
    add = parser.add_argument_group("in closed loop, in place of DATA").add_argument
    add("--rig", choices=["sim"], help="simulate 1 to 1300 cSt at fills of 0.3 to 0.7")
    add("--grasps", metavar="N", type=whole_number(1, 10_000), help="(default: 20)")
    add_table_options(parser)
    bag_options.add_bag_options(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.report:
        check_report(arguments.report)
    if bool(arguments.rig) == bool(arguments.bags):
        raise InputError("give either recordings or a table, or --rig sim to simulate the grasps")
    if arguments.bags and (arguments.grasps or (arguments.container and arguments.model)):
        raise InputError("--grasps, and --container beside --model, are for --rig sim")
    if not (arguments.rig or arguments.container) and (of_table := evaluation_of_table(arguments)):
        show(of_table, arguments, [Path(arguments.bags[0]).name], specimens=len(of_table.names))
    else:
        _evaluate_grasps(arguments)


def _evaluate_grasps(arguments: argparse.Namespace) -> None:
    from active_tactile import meters
    from active_tactile.evaluation.strategies import USUAL_GRASPS, evaluate
    from active_tactile.inference import POLICIES
    from active_tactile.viscosity.containers import ANY_UPRIGHT, parse_container

    for name in arguments.features:
        meters.own_features(name)
    models = {name: meters.open_model(name) for name in arguments.model}
    if not models and arguments.container:
        held = parse_container(arguments.container)
        told = held.name if held.kind == "lying" or arguments.bags else ANY_UPRIGHT
        models = {told: meters.open_container(told)}
    models = models or {"sim": meters.open_model("sim")}
    read = partial(bag_options.grasps_of, arguments.bags, arguments)
    with progress_bar("Comparing") as bar:
        evaluation = evaluate(
            models,
            partial(read, bar) if arguments.bags else arguments.grasps or USUAL_GRASPS,
            {name: name for name in arguments.policy if name not in POLICIES},
            steps=arguments.steps,
            seconds=arguments.seconds,
            known_fill=arguments.known_fill,
            setting=_setting(arguments) if arguments.rig else None,
            seed=arguments.seed,
            jobs=arguments.jobs or -1,
            progress=bar,
        )
    hashes = {name: model.hash for name, model in models.items()}
    sources = [Path(bag).resolve().name for bag in arguments.bags] or ["the built-in simulator"]
    counts = {"grasps": len(evaluation.names), "dropped_shakes": len(evaluation.dropped)}
    show(evaluation, arguments, sources, model=next(iter(hashes.values())), models=hashes, **counts)


def _setting(arguments: argparse.Namespace) -> "Setting":
    from active_tactile.evaluation.simulated import Setting
    from active_tactile.simulation.conditions import Conditions

    if arguments.sensor or arguments.label or arguments.corrections or arguments.leave_out:
        raise InputError("--sensor and labels are for recordings: each model gets its own sensor")
    try:
        liquid_cst = viscosity_cst(arguments.viscosity) if arguments.viscosity else None
    except argparse.ArgumentTypeError as error:
        raise InputError(f"--viscosity: {error}") from None
    conditions = Conditions.holding(arguments.container) if arguments.container else Conditions()
    return Setting(conditions=conditions, viscosity_cst=liquid_cst)


def show(
    evaluation: "Evaluation", arguments: argparse.Namespace, sources: list[str], **facts: Any
) -> None:
    """As `--json` and `--report` ask. `facts` go into the JSON."""
    from active_tactile.evaluation import scores

    for warning in evaluation.warnings:
        bag_options.note(warning)
    if arguments.report:
        from active_tactile.evaluation.report import write_report

        write_report(arguments.report, evaluation, sources)
        bag_options.note(f"the report is in {arguments.report}")
    if arguments.json:
        print(json.dumps(scores.summary(evaluation) | facts))
    else:
        scores.print_scores(evaluation)


def check_report(path: Path) -> None:
    """Refuse before the work is done. The suffix keeps a slip from replacing a bag or a model."""
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise InputError(f"--report takes a file that ends in .html, not {path}")
    if not path.parent.is_dir():
        raise InputError(f"the report's folder {path.parent} does not exist: create it")
