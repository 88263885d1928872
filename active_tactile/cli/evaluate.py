"""`active-tactile evaluate`: compare methods and policies on recorded shakes."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING

from active_tactile.cli import bag_options
from active_tactile.cli.arguments import seed, whole_number
from active_tactile.errors import InputError
from active_tactile.resources import model_path

if TYPE_CHECKING:
    from active_tactile.evaluation.grasps import Evaluation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("bags", metavar="BAG", nargs="+", help="labelled grasps that the model has not seen")
    add("--model", metavar="M", required=True, help="a model's file, or `sim` or `gazebo`")
    add("--report", metavar="FILE.html", type=Path, help="also write a self-contained page")
    add(
        "--steps", metavar="N", type=whole_number(1, 1000), default=10, help="a grasp (default: 10)"
    )
    add("--seed", metavar="N", type=seed, default=0, help="of the random choices (default: 0)")
    add("--jobs", metavar="N", type=whole_number(1, 1024), help="processes (default: all cores)")
    add("--json", action="store_true", help="print the errors and coverage after every shake")
    bag_options.add_bag_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from active_tactile.cli.progress import progress_bar
    from active_tactile.evaluation.grasps import evaluate, read_grasp_set
    from active_tactile.inference import load_model

    if arguments.report:
        _check_report(arguments.report)
    model, jobs = load_model(model_path(arguments.model)), arguments.jobs or -1
    with progress_bar("Reading") as bar:
        grasps = read_grasp_set(model, bag_options.grasps_of(arguments.bags, arguments, bar), jobs)
    with progress_bar("Comparing") as bar:
        evaluation = evaluate(model, grasps, arguments.steps, arguments.seed, jobs, bar)
    for warning in evaluation.warnings:
        bag_options.note(warning)
    (_print_json if arguments.json else _print_table)(evaluation)
    if arguments.report:
        from active_tactile.evaluation.report import write_report

        write_report(arguments.report, evaluation, [Path(bag).name for bag in arguments.bags])
        bag_options.note(f"the report is in {arguments.report}")


def _check_report(path: Path) -> None:
    """Refuse before the work is done. The suffix keeps a slip from replacing a bag or a model."""
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise InputError(f"--report takes a file that ends in .html, not {path}")
    if not path.parent.is_dir():
        raise InputError(f"the report's folder {path.parent} does not exist: create it")


def _print_json(evaluation: "Evaluation") -> None:
    results = {
        strategy: {
            "mse": outcome.mse.tolist(),
            "mse_standard_error": outcome.mse_error.tolist(),
            "coverage": outcome.coverage.tolist(),
            "interval_width": outcome.width.tolist(),
        }
        for strategy, outcome in evaluation.outcomes.items()
    }
    summary = {
        "results": results,
        "model": evaluation.model.hash,
        "grasps": len(evaluation.grasps.specimens),
        "dropped_shakes": len(evaluation.grasps.dropped),
        "warnings": evaluation.warnings,
    }
    print(json.dumps(summary))


def _print_table(evaluation: "Evaluation") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    last = len(next(iter(evaluation.outcomes.values())).mse)
    grasps = len(evaluation.grasps.specimens)
    steps = sorted({min(2, last), min(4, last), last})
    titles = [f"After {step}" for step in steps] + ["Held"]
    table = Table(
        "Method/policy",
        *(Column(title, justify="right") for title in titles),
        title=f"Squared error in log10 cSt by shakes; grasps: {grasps}",
        caption="± one standard error. Held: the 95% intervals that hold the truth. "
        "Fixed: the frequency that is best with hindsight.",
        box=box.SIMPLE_HEAD,
        padding=(0, 0, 0, 1),
        show_edge=False,
    )
    for strategy, outcome in evaluation.outcomes.items():
        errors = [f"{outcome.mse[n - 1]:.4f}" for n in steps]
        if grasps > 1:  # One has no spread, and ± 0 would claim certainty.
            spreads = (outcome.mse_error[n - 1] for n in steps)
            errors = [f"{mse} ± {spread:.4f}" for mse, spread in zip(errors, spreads, strict=True)]
        table.add_row(strategy, *errors, f"{outcome.coverage[-1]:.0%}")
    Console().print(table)
