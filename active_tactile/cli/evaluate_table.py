"""`active-tactile evaluate` on a table of measurements."""

import argparse
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING

from active_tactile.cli.progress import progress_bar
from active_tactile.cli.train_table import names_table_columns, read_experiment
from active_tactile.errors import InputError
from active_tactile.resources import model_path

if TYPE_CHECKING:
    from active_tactile.evaluation.evaluation import Evaluation
    from active_tactile.inference import Model


def evaluation_of_table(arguments: argparse.Namespace) -> "Evaluation | None":
    """Of each `--model` on a new table, or of models that hold groups out. None for recordings."""
    from active_tactile.evaluation.evaluation import Evaluation
    from active_tactile.inference import load_model

    models = {name: load_model(model_path(name)) for name in arguments.model}
    if not names_table_columns(arguments):
        if not models:
            raise InputError("give --model for recordings, or --state and --action for a table")
        if any("features" in model.metadata for model in models.values()):
            return None
    if arguments.policy or arguments.seconds:
        raise InputError("--policy and --seconds are for shakes, and a table has none")
    if not models:
        return _evaluation(None, arguments)
    return Evaluation.merged(
        {name: _evaluation(one, copy(arguments)) for name, one in models.items()}
    )


def _evaluation(model: "Model | None", arguments: argparse.Namespace) -> "Evaluation":
    import numpy as np

    from active_tactile.evaluation.tables import evaluate_table, held_out_models

    if model:
        _take_columns(arguments, model)
    experiment = read_experiment([Path(path) for path in arguments.bags], arguments, aside=True)
    if model:
        if model.metadata.get("source", {}).get("table_sha256") == experiment.table.digest:
            raise InputError(
                "the model was trained on this very table, which would flatter it: give --state "
                "and --action in place of --model, to hold specimens out"
            )
        models = [(model, np.arange(len(experiment.table.lines)))]
        description = f"Model {model.hash}, seed {arguments.seed}."
    else:
        with progress_bar("Training") as bar:
            models = held_out_models(experiment, arguments.seed, bar)
        description = (
            f"Each specimen is estimated by the one of {len(models)} models that was trained "
            f"without it. Seed {arguments.seed}."
        )
    with progress_bar("Comparing") as bar:
        options = arguments.steps or 10, arguments.seed, arguments.jobs or -1
        return evaluate_table(experiment, models, description, *options, bar)


def _take_columns(arguments: argparse.Namespace, model: "Model") -> None:
    options = "state", "classes", "action", "observe", "log", "bounds"
    if given := [name for name in options if getattr(arguments, name)]:
        raise InputError(f"the model fixes --{given[0]}: leave out either that or --model")
    if model.class_names:
        arguments.classes = model.state_names[0]
    else:
        arguments.state = list(model.state_names)
    named = [model.action_column] if model.action_column else model.action_names
    arguments.action = list(model.metadata.get("source", {}).get("actions", named))
    arguments.observe, arguments.log = list(model.output_names), list(model.logarithmic) or ["none"]
