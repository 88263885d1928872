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
from active_tactile.inference.channels import Channels, trend_terms, warp
from active_tactile.inference.gp import GaussianProcess
from active_tactile.inference.model import Model
from active_tactile.training.calibration import (
    HeldOut,
    assign_folds,
    calibrate,
    held_out_runs,
    summarise,
)
from active_tactile.training.conditioning import (
    MAX_INPUTS,
    condition,
    kernel_of,
    pick_inputs,
    values_of,
)
from active_tactile.training.dataset import Dataset
from active_tactile.training.hyperparameters import Design, OutputModel, fit_output, invert, scan
from active_tactile.training.mixing import find_mixing
from active_tactile.training.pseudo_inputs import optimise_pseudo_inputs

PRESETS = ("default", "paper")
# The log evidence over white noise that makes a channel worth a GP.
_MIN_GAIN = 4.0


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
    total, counter = 2 * len(names[2]) + int(folds.max()) + 4, itertools.count(1)

    def advance() -> None:
        if progress is not None:
            progress(next(counter), total)

    # These matrices are too small to gain from threads, which crawl when the cores are busy.
    with threadpool_limits(1):
        plain, residuals = _fit_plain(data, sample, advance, optimise=preset == "paper")
        mixing = (
            None
            if preset == "paper"
            else find_mixing(
                _standard(data.observations)[sample],
                residuals,
                None if data.groups is None else data.groups[sample],
            )
        )
        whole, *without_fold = _fit_channels(data, sample, folds, mixing, exponents, advance)
        ranges = _ranges(data.states), _ranges(data.actions)
        model = Model(*names, *ranges, _candidates(data.actions), plain, whole, metadata=stored)
        runs = []
        for fold, channels in enumerate(without_fold):
            runs += held_out_runs(
                replace(model, channels=channels), data, np.flatnonzero(folds == fold), rng
            )
            advance()
        if preset == "default":
            model = replace(model, calibration=calibrate(runs))
        held_out = summarise(model, runs, grouped=data.groups is not None)
        advance()
    return Fit(model, held_out)


def _fit_plain(
    data: Dataset, sample: NDArray[np.intp], advance: Callable[[], None], *, optimise: bool
) -> tuple[GaussianProcess, Array]:
    """The paper's GPs, and their leave-one-out residuals on the sample, in standard units."""
    design, targets = _design(data, data.states), _standard(data.observations)
    small = design.rows(sample)
    outputs, residuals = [], []
    for column, starts in zip(targets[sample].T, scan(small, targets[sample]), strict=True):
        outputs.append(fit_output(small, column, starts, detailed=False))
        inverse, _ = invert(outputs[-1].forward(small).numpy())
        residuals.append(inverse @ column / inverse.diagonal())
        advance()
    inputs = design.points
    if len(inputs) > MAX_INPUTS:
        anchors = pick_inputs(design, outputs)
        inputs = anchors.points
        if optimise and not anchors.exact:
            inputs = optimise_pseudo_inputs(inputs, design.points, targets, *kernel_of(outputs))
    (gp,) = condition(design, targets, outputs, inputs)
    advance()
    spread = data.observations.std(axis=0)
    return replace(
        _over(gp, np.c_[data.states, data.actions]),
        signal_variance=gp.signal_variance * spread**2,
        noise_variance=gp.noise_variance * spread**2,
        offset=data.observations.mean(axis=0),
        weights=gp.weights / spread[:, None],
        precision=gp.precision / spread[:, None, None] ** 2,
    ), np.transpose(residuals)


def _fit_channels(
    data: Dataset,
    sample: NDArray[np.intp],
    folds: NDArray[np.intp],
    mixing: Array | None,
    exponents: Array,
    advance: Callable[[], None],
) -> list[Channels]:
    """The channels given all rows, then without each fold. With no mixing, the paper's model."""
    warped, outputs_count = warp(data.states, exponents), data.observations.shape[1]
    design, detailed = _design(data, warped), mixing is not None
    mixing = np.eye(outputs_count) if mixing is None else mixing
    targets, small = _standard(data.observations) @ mixing.T, design.rows(sample)
    starts = scan(small, targets[sample])
    gains = np.array([found[0].gain for found in starts])
    telling = (gains >= min(_MIN_GAIN, gains.max())) | (not detailed)
    outputs: list[OutputModel] = []
    for index in range(outputs_count):
        if index < len(telling) and telling[index]:
            outputs.append(
                fit_output(small, targets[sample, index], starts[index], detailed=detailed)
            )
        advance()
    gps = condition(
        design, targets[:, telling], outputs, pick_inputs(design, outputs).points, folds
    )
    advance()

    def fitted(name: str, size: int, otherwise: float = 0.0) -> Array:
        if name in dict(outputs[0].named_parameters()):
            return values_of(outputs, name)
        return np.full((len(outputs), size), otherwise)

    states, actions = data.states.shape[1], data.actions.shape[1]
    return [
        Channels(
            centre=data.observations.mean(axis=0),
            mixing=np.vstack([mixing[telling], mixing[~telling]]) / data.observations.std(axis=0),
            state_warp=exponents,
            gp=_over(gp, np.c_[warped, data.actions]),
            noise_state_trend=fitted("noise_state_trend", 2 * states),
            noise_action_trend=fitted("noise_action_trend", 2 * actions),
            bias_variance=np.exp(fitted("log_bias", 2, -np.inf)),
            bias_length_scales=np.exp(fitted("bias_action_kernel.raw_lengthscale", actions))
            * np.ptp(data.actions, axis=0),
            bias_state_trend=fitted("bias_state_trend", 2 * states),
        )
        for gp in gps
    ]


def _design(data: Dataset, gp_states: Array) -> Design:
    points = np.c_[gp_states, data.actions]
    points = (points - points.min(axis=0)) / np.ptp(points, axis=0)
    # Between a few recorded levels, nothing shows a wiggle shorter than their spacing.
    spacings = np.array([1 / (len(np.unique(column.round(2))) - 1) for column in points.T])
    return Design(
        points,
        gp_states.shape[1],
        np.maximum(0.6 * spacings, 0.015),
        trend_terms(data.states, _ranges(data.states)),
        trend_terms(data.actions, _ranges(data.actions)),
        data.groups,
    )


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
    axes = np.linspace(*_ranges(actions).T, {1: 33, 2: 13, 3: 6}[dimensions]).T
    return np.array(list(itertools.product(*axes)))


def _over(gp: GaussianProcess, points: Array) -> GaussianProcess:
    """A GP over the unit box, moved to the box of these points."""
    low, width = points.min(axis=0), np.ptp(points, axis=0)
    return replace(gp, inputs=low + width * gp.inputs, length_scales=width * gp.length_scales)


def _ranges(values: Array) -> Array:
    return np.c_[values.min(axis=0), values.max(axis=0)]


def _standard(values: Array) -> Array:
    return (values - values.mean(axis=0)) / values.std(axis=0)
