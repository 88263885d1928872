"""From rows of states, actions and observations to a calibrated model."""

import itertools
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import threadpool_limits

from active_tactile.errors import InputError
from active_tactile.inference.arrays import Array, as_vector
from active_tactile.inference.model import Model
from active_tactile.training.calibration import (
    HeldOut,
    assign_folds,
    calibrate,
    held_out_runs,
    summarise,
)
from active_tactile.training.dataset import Dataset, ranges_of
from active_tactile.training.observation_models import PlainFit, fit_channels

PRESETS = ("default", "paper")
# Kernels that have seen fewer groups than this flatter each of them, so each fold gets its own.
_MANY_GROUPS = 20


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    held_out: HeldOut


def fit_model(
    states: ArrayLike,
    actions: ArrayLike,
    observations: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    state_names: Sequence[str],
    action_names: Sequence[str],
    output_names: Sequence[str],
    preset: str = "default",
    state_warp: float | Sequence[float] | None = None,
    metadata: Mapping[str, Any] | None = None,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Fit:
    """Fit a model to rows of states (n, dθ), actions (n, dx) and observations (n, dy).

    Rows with one label in `groups` come from one specimen, and share its bias. `state_warp` = a
    gives the GP 10^(aθ) in place of θ. The preset "paper" stops at the paper's independent GPs:
    no mixing, bias, warp or calibration. `progress(done, total)` is called as the work goes on.
    """
    if preset not in PRESETS:
        raise InputError(f"unknown preset {preset!r}: choose from {', '.join(PRESETS)}")
    names = tuple(state_names), tuple(action_names), tuple(output_names)
    data = Dataset.checked([states, actions, observations], names, groups)
    exponents = np.zeros(len(names[0]))
    if state_warp is not None and preset == "default":
        each = np.full(len(exponents), state_warp) if np.ndim(state_warp) == 0 else state_warp
        exponents = as_vector(each, names[0], "state_warp")
    try:
        stored = json.loads(json.dumps(dict(metadata or {})))
    except (TypeError, ValueError) as error:
        raise InputError(f"a model's metadata must be JSON: {error}") from None

    rng = np.random.default_rng(seed)
    folds, sample = assign_folds(data, rng), _kernel_sample(data, rng)
    rows, fold_count, paper = np.arange(len(folds)), int(folds.max()) + 1, preset == "paper"
    refit = data.groups is not None and data.groups.max() + 1 < _MANY_GROUPS
    fits = 1 if paper else 2 + refit * fold_count
    total, counter = fits * len(names[2]) + fold_count + 1, itertools.count(1)

    def advance() -> None:
        if progress is not None:
            progress(next(counter), total)

    # These matrices are too small to gain from threads, which crawl when the cores are busy.
    with threadpool_limits(1):
        plain = PlainFit.of(data, sample, advance)
        if paper:
            whole, *without_fold = plain.as_channels(folds)
        else:
            whole, *without_fold = fit_channels(
                plain, exponents, rows, None if refit else folds, advance
            )
        ranges = ranges_of(data.states), ranges_of(data.actions)
        model = Model(
            *names,
            *ranges,
            _candidates(data.actions),
            plain.gp(optimise=paper),
            whole,
            metadata=stored,
        )
        runs = []
        for fold in range(fold_count):
            channels, *_ = without_fold[fold:] or fit_channels(
                plain, exponents, rows[folds != fold], None, advance
            )
            runs += held_out_runs(replace(model, channels=channels), data, rows[folds == fold], rng)
            advance()
        if not paper:
            model = replace(model, calibration=calibrate(runs))
        held_out = summarise(model, runs, grouped=data.groups is not None)
        advance()
    return Fit(model, held_out)


def _kernel_sample(data: Dataset, rng: np.random.Generator) -> NDArray[np.intp]:
    """The rows that the kernels are fitted to: as many as their cubic cost allows."""
    rows, limit = len(data.states), 1000 if data.observations.shape[1] <= 4 else 600
    order = rng.permutation(rows)
    if data.groups is not None:
        # A bias shows only among rows of one group, so keep some groups' rows together.
        kept = max(60, limit * (data.groups.max() + 1) // rows + 1)
        order = order[
            np.argsort(
                rng.permutation(data.groups.max() + 1)[data.groups[order]] >= kept, kind="stable"
            )
        ]
    return np.sort(order[:limit])


def _candidates(actions: Array) -> Array:
    """The recorded actions if they are few, as a rig may allow no others; else an even spread."""
    recorded, dimensions = np.unique(actions, axis=0), actions.shape[1]
    if len(recorded) <= (33 if dimensions == 1 else 256):
        return recorded
    if dimensions > 3:
        return recorded[np.random.default_rng(0).permutation(len(recorded))[:256]]
    axes = [
        np.linspace(low, high, {1: 33, 2: 13, 3: 6}[dimensions]) for low, high in ranges_of(actions)
    ]
    return np.array(list(itertools.product(*axes)))
