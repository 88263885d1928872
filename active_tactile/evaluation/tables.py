"""Comparing methods and policies on a table, with whole specimens held out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from active_tactile.errors import InputError
from active_tactile.evaluation.comparison import STRATEGIES, estimator_for, run_strategies
from active_tactile.evaluation.evaluation import Evaluation, Terms
from active_tactile.evaluation.outcome import INTERVAL_MASS, ClassOutcome, Outcome
from active_tactile.inference import Model
from active_tactile.inference.arrays import Array
from active_tactile.inference.units import Units
from active_tactile.probing import Quantity
from active_tactile.training.tables import Experiment
from active_tactile.wording import counted, listed

Rows = NDArray[np.intp]
Progress = Callable[[int, int], None]

# With up to this many groups each is held out alone; more are dealt into five folds.
_MOST_FOLDS, _FOLDS = 8, 5
MAX_SPECIMENS = 500
# Fixed actions to try: runs on classes are cheap.
_MOST_FIXED, _MOST_FIXED_FOR_CLASSES = 16, 64


@dataclass(frozen=True, eq=False)
class _Specimen:
    """Rows of one group and state, and a model that has not seen them."""

    name: str
    model: Model
    state: Array  # (dθ,): in log10 if logarithmic, and a class by its number
    actions: NDArray[Any]  # as an Estimator takes them
    places: Array  # (k, dx): the same as numbers, a named action by its number
    observations: Array

    def nearest(self, place: Array, rows: Rows) -> int:
        """Among these rows. Named actions are all equally far apart."""
        gaps = (self.places[rows] - place) / (np.ptp(self.places, axis=0) + 1e-100)
        distances = gaps.any(axis=1) if self.model.action_column else np.square(gaps).sum(axis=1)
        return int(rows[distances.argmin()])


def held_out_models(
    experiment: Experiment, seed: int, progress: Progress | None = None
) -> list[tuple[Model, Rows]]:
    """For each fold of groups, a model trained without it, and its rows."""
    states, rows = experiment.table.states, np.arange(len(experiment.table.lines))
    groups = rows if experiment.groups is None else experiment.groups
    sizes = np.bincount(groups)
    # Dealt in the order of their states, so that each fold spans the range.
    order = np.lexsort(
        [np.random.default_rng(seed).random(len(sizes)), np.bincount(groups, states[:, 0]) / sizes]
    )
    count = len(sizes) if len(sizes) <= _MOST_FOLDS else _FOLDS
    folds, models = (np.argsort(order) % count)[groups], []
    for fold in range(count):
        try:
            models.append((experiment.fit(rows[folds != fold]).model, rows[folds == fold]))
        except InputError as error:
            raise InputError(f"too little is left once specimens are held out: {error}") from None
        if progress:
            progress(fold + 1, count)
    return models


def evaluate_table(
    experiment: Experiment,
    models: Sequence[tuple[Model, Rows]],
    description: str,
    steps: int = 10,
    seed: int = 0,
    jobs: int = -1,
    progress: Progress | None = None,
) -> Evaluation:
    """Each model estimates each specimen among its rows, using a row at most once in a run."""
    table, first = experiment.table, models[0][0]
    quantities = tuple(
        replace(
            Quantity.named(name), logarithmic=name in first.logarithmic, classes=first.class_names
        )
        for name in first.state_names
    )
    specimens = [
        one
        for model, rows in models
        for one in _specimens(experiment, quantities, model, rows, seed)
    ]
    warnings = []
    if unknown := len(table.lines) - sum(len(one.actions) for one in specimens):
        warnings.append(f"{counted(unknown, 'row')} of actions new to the model are left out")
    for model, rows in models if len(models) == 1 else ():
        trained = model.metadata.get("source", {}).get("fingerprints", [])
        if len(seen := rows[np.isin(experiment.fingerprints[rows], trained)]):
            warnings.append(
                f"the model was trained on at least {len(seen)} of these {len(rows)} rows, such as "
                f"row {table.lines[seen[0]]}, which flatters it: remove their specimens"
            )
    if len(specimens) > MAX_SPECIMENS:
        warnings.append(f"{MAX_SPECIMENS} of the {len(specimens)} specimens were drawn for this")
        kept = np.random.default_rng(seed).permutation(len(specimens))[:MAX_SPECIMENS]
        specimens = [specimens[index] for index in np.sort(kept)]
    if experiment.groups is None:
        warnings.append(
            "rows were held out, not specimens: new specimens may do worse; give --group"
        )
    longest = max(len(one.actions) for one in specimens)
    if 1 < longest <= steps:
        warnings.append(
            f"no specimen has over {longest} rows, so all policies end with the same ones: "
            f"compare them with --steps {longest // 2}"
        )
    strategies = [
        name
        for name in STRATEGIES
        # With one row a specimen there is nothing to choose, and the paper has no classes.
        if (longest > 1 or name.endswith("/active"))
        and (name.startswith("joint") or not first.class_names)
    ]
    distinct = np.unique(np.concatenate([one.places for one in specimens]), axis=0)
    most = _MOST_FIXED_FOR_CLASSES if first.class_names else _MOST_FIXED
    fixed = list(distinct[:: -(-len(distinct) // most)])
    run = partial(_run, quantities, min(steps, longest))
    outcomes = run_strategies(run, specimens, strategies, fixed, seed, jobs, progress)
    names, terms = [one.name for one in specimens], Terms(action=_first_action(experiment, first))
    return Evaluation(quantities, names, outcomes, description, warnings, terms)


def _first_action(experiment: Experiment, model: Model) -> Quantity:
    if model.action_column:
        return Quantity(model.action_column, classes=tuple(map(str, np.unique(experiment.actions))))
    name = model.action_names[0]
    return replace(Quantity.named(name), logarithmic=name in model.logarithmic)


def _run(
    quantities: Sequence[Quantity],
    steps: int,
    strategy: str,
    fixed: Array | None,
    seed: int,
    specimen: _Specimen,
) -> Outcome:
    estimator, classes = estimator_for(specimen.model, strategy, seed), quantities[0].classes
    unused, rows = np.arange(len(specimen.actions)), []
    for step in range(1, min(steps, len(unused)) + 1):
        if fixed is None:
            offered = specimen.actions[unused]
            wanted = estimator.next_action(offered)
            same = (
                offered == wanted
                if isinstance(wanted, str)
                else np.isclose(offered, wanted, 1e-11, 0).all(axis=1)
            )
            row = int(unused[same.argmax()])
        else:
            row = specimen.nearest(fixed, unused)
        unused = unused[unused != row]
        estimator.update(specimen.actions[row], specimen.observations[row])
        belief, place = estimator.belief, specimen.places[row]
        if classes:
            shares = np.array([belief.probabilities[name] for name in classes])
            rows.append(ClassOutcome.row(place, shares, belief.outside_model, float(step)))
        else:
            means = [own.to_state(x) for own, x in zip(quantities, belief.mean, strict=True)]
            stds = [marginal.moments()[1] for marginal in belief.marginals]
            ends = [marginal.shortest_interval(INTERVAL_MASS) for marginal in belief.marginals]
            rows.append((place, means, stds, ends, belief.outside_model, float(step)))
    return (ClassOutcome if classes else Outcome).of_run(specimen.state, rows, steps)


def _specimens(
    experiment: Experiment, quantities: Sequence[Quantity], model: Model, rows: Rows, seed: int
) -> list[_Specimen]:
    table, states, actions = experiment.table, experiment.states, experiment.actions
    places = table.actions
    if experiment.named_actions:
        places = np.unique(actions, return_inverse=True)[1][:, None].astype(float)
        rows = rows[np.isin(actions[rows], model.action_names)]
        if not len(rows):
            raise InputError(
                f"the model knows none of these actions, only {listed(model.action_names)}"
            )
    Units(model).actions(actions[rows])
    columns = [table.output_names.index(name) for name in model.output_names]
    groups = np.zeros(len(states)) if experiment.groups is None else experiment.groups
    member = np.unique(np.c_[groups, table.states][rows], axis=0, return_inverse=True)[1].ravel()
    rng, specimens = np.random.default_rng(seed), []
    for number in range(member.max() + 1):
        own = rows[member == number]
        labels = dict(zip(model.state_names, np.atleast_1d(states[own[0]]), strict=True))
        state = np.array([quantity.state_in(labels) for quantity in quantities])
        name = (
            f"row {table.lines[own[0]]}"
            if table.groups is None
            else table.group_names[table.groups[own[0]]]
        )
        if np.isnan(state).any():
            raise InputError(
                f"{experiment.source}, row {table.lines[own[0]]}: the model cannot give the state "
                f"{listed([str(label) for label in labels.values()])}; remove such rows"
            )
        own = rng.permutation(own)
        specimens.append(
            _Specimen(
                name, model, state, actions[own], places[own], table.observations[own][:, columns]
            )
        )
    return specimens
