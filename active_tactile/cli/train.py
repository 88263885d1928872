"""`active-tactile train`: a model from recordings, from a bottle's size, or from a table."""

import argparse
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from active_tactile.cli.bag_options import add_bag_options, grasps_of, note
from active_tactile.cli.progress import progress_bar
from active_tactile.cli.train_labels import estimates_another_label, train_on_labels
from active_tactile.cli.train_table import (
    TABLE_SUFFIXES,
    add_table_options,
    names_table_columns,
    show_held_out,
    train_on_table,
)
from active_tactile.errors import InputError
from active_tactile.wording import counted, printable

if TYPE_CHECKING:
    from active_tactile.features.grasp import Grasp
    from active_tactile.inference import Model
    from active_tactile.training.physical import PhysicalFit

_LISTED_LIQUIDS = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", nargs="*", type=Path, metavar="DATA", help="bags, traces, folders, or one table")
    add("-o", "--output", type=Path, metavar="MODEL.npz", required=True)
    add("--bottle", metavar="25x8", help="its inner length and width in cm; enough with no DATA")
    add("--preset", choices=["default", "paper"], default="default", help="`paper`: Saal et al.'s")
    add(
        "--features",
        metavar="KIND",
        help="learn from these features in place of physics: slosh, oscillator, fourier, paper, "
        "or your own as module:Class",
    )
    add_table_options(parser)
    add_bag_options(parser)


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output
    if output.is_dir() or not os.access(output.parent, os.W_OK):
        raise InputError(f"cannot write the model to {output}: name a file in a writable folder")
    if output.exists() and output.suffix != ".npz":
        raise InputError(f"{output} exists and is no model: give -o a name ending in .npz")
    if not (arguments.data or arguments.bottle):
        raise InputError("give recordings or a table to train on, or --bottle 25x8 to use none")
    if _is_table(arguments):
        train_on_table(arguments)
        return
    features = arguments.features or ("paper" if arguments.preset == "paper" else "run")
    if estimates_another_label(arguments):
        model = train_on_labels(arguments)
    else:
        model = _physical(arguments) if features == "run" else _learnt(arguments, features)
    model.save(output)
    print(f"Wrote {output} ({model.hash}).")


def _is_table(arguments: argparse.Namespace) -> bool:
    """Traces are tables too, but hold no labels of their own."""
    labelled = arguments.corrections or arguments.label or arguments.viscosity or arguments.bottle
    alone = len(arguments.data) == 1 and arguments.data[0].suffix.lower() in TABLE_SUFFIXES
    return bool(arguments.data and names_table_columns(arguments)) or (alone and not labelled)


def _physical(arguments: argparse.Namespace) -> "Model":
    from active_tactile.training.viscosity import USUAL_FILL, TrainingSet, train_physical_model
    from active_tactile.viscosity.damping import BottleSize

    bottle = BottleSize.parse(arguments.bottle) if arguments.bottle else None
    recorded = TrainingSet.of(_labelled_grasps(arguments) if arguments.data else ())
    if recorded.without_fill:
        grasps = counted(recorded.without_fill, "grasp")
        note(f"no fill is labelled on {grasps}, so {USUAL_FILL:g} is taken; --corrections sets it")
    if recorded.unsound_shakes:
        note(f"left out for an unsound grip or sensor: {recorded.unsound_shakes} of the shakes")
    with progress_bar("Training") as progress:
        model, fit = train_physical_model(recorded, bottle, progress)
    _show_physical(fit)
    return model


def _show_physical(fit: "PhysicalFit") -> None:
    for name, why in fit.left_out.items():
        note(f"{name} is left out: {why}")
    bottle = f"a bottle of {fit.model.bottle} cm"
    if not fit.model.liquids_cst:
        print(f"Uncalibrated: the theory of {bottle}, for any rig and sensor.")
        print("Thin liquids get little more than an upper bound. `record` calibrates it.")
        return
    bottle = bottle if fit.model.bottle else "a bottle that rings like this one"
    print(f"The theory of {bottle}, corrected by {counted(len(fit.model.liquids_cst), 'liquid')}.")
    if held := fit.held_out:
        fill = "known" if held.fill_error is None else f"{100 * held.fill_error:.1f} points off"
        print("On liquids held out whole:")
        print(f"  mean squared error {held.squared_error:.2g} in log10 cSt, with the fill {fill}")
        print(
            f"  {held.held} of {held.grasps} intervals hold the truth; "
            f"the usual one spans a factor of {held.median_ratio:.2g}"
        )
    viscosity_cst, share = fit.record_next
    print(f"Record next: a liquid of about {viscosity_cst:g} cSt, at a fill of {share:g}.")


def _learnt(arguments: argparse.Namespace, features: str) -> "Model":
    from active_tactile.features.kinds import kind_named
    from active_tactile.meters import own_features
    from active_tactile.training.viscosity import TrainingSet, train_learnt_model

    if arguments.bottle:
        raise InputError(f"--bottle is for physics, which `{features}` features do not use")
    pipeline = (own_features if ":" in features else kind_named)(features)()
    recorded = TrainingSet.of(_labelled_grasps(arguments), pipeline)
    with progress_bar("Training") as progress:
        fit = train_learnt_model(recorded, pipeline, arguments.preset, progress)
    show_held_out(fit.held_out, ("log10 cSt",))
    print(
        f"Record next: a liquid of about {float(f'{10 ** fit.held_out.record_next[0]:.2g}'):g} cSt."
    )
    return fit.model


def _labelled_grasps(arguments: argparse.Namespace) -> Iterator["Grasp"]:
    """The grasps that have sound shakes, one at a time. There is at least one."""
    liquids_cst: Counter[float] = Counter()
    reasons: Counter[str] = Counter()
    shakes = 0
    with progress_bar("Reading") as progress:
        for grasp in grasps_of(arguments.data, arguments, progress):
            reasons.update(printable(dropped.reason) for dropped in grasp.dropped)
            if not grasp.windows:
                continue
            if grasp.viscosity_cst is None:
                raise InputError(
                    f"the grasp {grasp.run_id!r} has no label: give --viscosity CST, or "
                    "--label NAME=CST for a grasp or a bag, or --leave-out NAME"
                )
            liquids_cst[grasp.viscosity_cst] += 1
            shakes += len(grasp.windows)
            yield grasp
    if not shakes:
        raise InputError(
            ": ".join(["there is no sound shake to train on", *list(reasons)[:1]])
            + ". `active-tactile inspect BAG` shows what a bag holds"
        )
    if reasons:
        note(f"{reasons.total()} unusable shakes are left out; `active-tactile inspect` says why")
    listed = ", ".join(f"{cst:g}" for cst in sorted(liquids_cst))
    if len(liquids_cst) > _LISTED_LIQUIDS:
        listed = f"{min(liquids_cst):g} to {max(liquids_cst):g}"
    grasps = counted(liquids_cst.total(), "grasp")
    print(f"Read {counted(shakes, 'shake')} in {grasps} of {listed} cSt.")
