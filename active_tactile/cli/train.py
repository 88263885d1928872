"""`active-tactile train`: a model from recordings, from a container's shape, or from a table."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from active_tactile.cli.bag_options import add_bag_options, note
from active_tactile.cli.progress import progress_bar
from active_tactile.cli.train_labels import (
    estimates_another_label,
    read_training_set,
    shakes_in,
    train_on_labels,
)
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
    from active_tactile.features.pipeline import FeaturePipeline
    from active_tactile.inference import Model
    from active_tactile.training.grasps import TrainingSet
    from active_tactile.training.physical import PhysicalFit

_LISTED_LIQUIDS = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", nargs="*", type=Path, metavar="DATA", help="bags, traces, folders, or one table")
    add("-o", "--output", type=Path, metavar="MODEL.npz", required=True)
    add(
        "--container",
        "--bottle",
        metavar="NAME",
        help="upright, upright:6.4x20, box:7x7.5x20 or lying:25x8, with inner sizes in cm; or "
        "FILE.stl, its inside in metres. It is enough with no DATA",
    )
    add("--preset", choices=["default", "paper"], default="default", help="`paper`: Saal et al.'s")
    add(
        "--features",
        metavar="KIND",
        help="learn from these features in place of physics: oscillator, fourier, paper, "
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
    if not (arguments.data or arguments.container):
        raise InputError("give recordings or a table to train on, or a --container to use none")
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
    labelled = any(
        [arguments.corrections, arguments.label, arguments.viscosity, arguments.container]
    )
    alone = len(arguments.data) == 1 and arguments.data[0].suffix.lower() in TABLE_SUFFIXES
    return bool(arguments.data and names_table_columns(arguments)) or (alone and not labelled)


def _physical(arguments: argparse.Namespace) -> "Model":
    from active_tactile.training.grasps import USUAL_FILL, TrainingSet
    from active_tactile.training.physical import train_physical_model
    from active_tactile.viscosity.containers import read_container

    container = read_container(arguments.container) if arguments.container else None
    recorded = _read_liquids(arguments) if arguments.data else TrainingSet()
    if recorded.without_fill:
        grasps = counted(recorded.without_fill, "grasp")
        note(f"no fill is labelled on {grasps}, so {USUAL_FILL:g} is taken; --corrections sets it")
    with progress_bar("Training") as progress:
        model, fit = train_physical_model(recorded, container, progress)
    _show_physical(fit)
    return model


def _show_physical(fit: "PhysicalFit") -> None:
    for name, why in fit.left_out.items():
        note(f"{name} is left out: {why}")
    model, shallow = fit.model, fit.model.observation_model.shallow
    container = f"the container {printable(model.container)}"
    if not model.liquids_cst:
        print(f"Uncalibrated: the theory of {container}, for any rig and sensor.")
        print("Thin liquids get little more than an upper bound. `record` calibrates it.")
        return
    if not model.container:
        kind = "a lying bottle" if shallow else "an upright container"
        container = f"{kind} that rings like this one"
    print(f"The theory of {container}, corrected by {counted(len(model.liquids_cst), 'liquid')}.")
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
    from active_tactile.training.learnt import train_learnt_model

    if arguments.container:
        raise InputError(f"--container is for physics, which `{features}` features do not use")
    pipeline = (own_features if ":" in features else kind_named)(features)()
    recorded = _read_liquids(arguments, pipeline)
    with progress_bar("Training") as progress:
        fit = train_learnt_model(recorded, pipeline, arguments.preset, progress)
    show_held_out(fit.held_out, ("log10 cSt",))
    print(
        f"Record next: a liquid of about {float(f'{10 ** fit.held_out.record_next[0]:.2g}'):g} cSt."
    )
    return fit.model


def _read_liquids(
    arguments: argparse.Namespace, pipeline: "FeaturePipeline | None" = None
) -> "TrainingSet":
    recorded = read_training_set(arguments, pipeline)
    liquids_cst = sorted(set(recorded.liquids()[:, 0]))
    listed = ", ".join(f"{cst:g}" for cst in liquids_cst)
    if len(liquids_cst) > _LISTED_LIQUIDS:
        listed = f"{liquids_cst[0]:g} to {liquids_cst[-1]:g}"
    print(f"Read {shakes_in(recorded)} of {listed} cSt.")
    return recorded
