"""`active-tactile train` on recordings whose labels name something other than a viscosity."""

import argparse
from typing import TYPE_CHECKING

from active_tactile.cli.bag_options import grasps_of, note, read_options
from active_tactile.cli.progress import progress_bar
from active_tactile.cli.train_table import show_held_out, show_held_out_classes
from active_tactile.errors import InputError
from active_tactile.wording import counted

if TYPE_CHECKING:
    from active_tactile.features.pipeline import FeaturePipeline
    from active_tactile.inference import Model
    from active_tactile.training.grasps import TrainingSet

_OF_A_LIQUID = {"fill", "bottle", "temperature_c"}


def estimates_another_label(arguments: argparse.Namespace) -> bool:
    """Whether the options name one, or the first grasp has one and no viscosity."""
    from active_tactile.recordings.reading import read_grasps

    if arguments.classes or arguments.state:
        return arguments.state not in (["viscosity_cst"], ["viscosity_cst", "fill"])
    grasps = read_grasps(arguments.data, read_options(arguments))
    labels = next((grasp.labels for grasp in grasps if grasp.windows), {})
    return "viscosity_cst" not in labels and bool(labels.keys() - _OF_A_LIQUID)


def read_training_set(
    arguments: argparse.Namespace, pipeline: "FeaturePipeline | None" = None
) -> "TrainingSet":
    from active_tactile.training.grasps import TrainingSet

    with progress_bar("Reading") as progress:
        grasps = TrainingSet.of(grasps_of(arguments.data, arguments, progress), pipeline)
    if unusable := len(grasps.unusable):
        note(f"{unusable} unusable shakes are left out; `active-tactile inspect` says why")
    return grasps


def shakes_in(grasps: "TrainingSet") -> str:
    shakes = counted(sum(map(len, grasps.traces)), "shake")
    return f"{shakes} in {counted(len(grasps.traces), 'grasp')}"


def train_on_labels(arguments: argparse.Namespace) -> "Model":
    """Read, fit and say how the model did. Raises InputError if it is of no use."""
    from active_tactile.features.kinds import kind_named
    from active_tactile.meters import own_features
    from active_tactile.training.classes import ClassFit
    from active_tactile.training.learnt import train_on_grasps
    from active_tactile.viscosity.results import RESULT_KEYS

    if arguments.container or arguments.features == "run":
        raise InputError("--container and `run` features are for a viscosity, and no other label")
    if arguments.classes and (arguments.state or arguments.preset != "default"):
        raise InputError("--classes goes with neither --state nor --preset")
    name = arguments.features
    features = (own_features if ":" in name else kind_named)(name) if name else None
    grasps = read_training_set(arguments)
    names = [arguments.classes] if arguments.classes else arguments.state or ()
    quantities = grasps.quantities(names, classes=bool(arguments.classes))
    if taken := RESULT_KEYS & {quantity.name for quantity in quantities}:
        raise InputError(
            f"a result has a key {min(taken)!r} of its own: give the label another name"
        )
    print(f"Read {shakes_in(grasps)}.")

    with progress_bar("Training") as progress:
        fit, errors = train_on_grasps(grasps, quantities, features, arguments.preset, progress)
    if len(errors) > 1:
        shares = ", ".join(f"{kind} {error:.2g}" for kind, error in errors.items())
        kept = fit.model.metadata["features"]["kind"]
        print(f"Features: {kept}. Error on held-out grasps, as a share of a guess's: {shares}.")
    if isinstance(fit, ClassFit):
        show_held_out_classes(fit.held_out)
    else:
        show_held_out(
            fit.held_out, tuple(f"{'log10 ' * q.logarithmic}{q.name}" for q in quantities)
        )
    if not fit.held_out.better_than_prior:
        raise InputError(
            "the model is no better than guessing, so none was written: check the labels, "
            "or record more grasps"
        )
    return fit.model
