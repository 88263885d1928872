"""Fitting a model's two parts: the paper's plain GPs, and the channels of the `joint` method."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from active_tactile.inference.arrays import Array
from active_tactile.inference.channels import Channels, trend_terms, warp
from active_tactile.inference.gp import GaussianProcess
from active_tactile.training.conditioning import (
    MAX_INPUTS,
    condition,
    kernel_of,
    pick_inputs,
    values_of,
)
from active_tactile.training.dataset import Dataset, ranges_of
from active_tactile.training.hyperparameters import Design, OutputModel, fit_output, invert, scan
from active_tactile.training.mixing import find_mixing
from active_tactile.training.pseudo_inputs import optimise_pseudo_inputs

Rows = NDArray[np.intp]

# The log evidence over white noise that makes a channel worth a GP.
_MIN_GAIN = 4.0


@dataclass(frozen=True, eq=False)
class Assumptions:
    """What is known of the problem beforehand; see `fit_model`."""

    state_warp: Array  # (dθ,)
    shortest_state_scale: float = 0.0
    mix_outputs: bool = True


@dataclass(frozen=True, eq=False)
class PlainFit:
    """An independent GP for each output, with kernels fitted to a sample of the rows."""

    data: Dataset
    sample: Rows
    outputs: list[OutputModel]
    residuals: Array  # (sample, dy): leave-one-out, in units of each output's deviation

    @classmethod
    def of(cls, data: Dataset, sample: Rows, advance: Callable[[], None]) -> "PlainFit":
        design, targets = _design(data, data.states).rows(sample), data.standardised[sample]
        outputs, residuals = [], []
        for column, starts in zip(targets.T, scan(design, targets), strict=True):
            outputs.append(fit_output(design, column, starts, detailed=False))
            inverse, _ = invert(outputs[-1].forward(design).numpy())
            residuals.append(inverse @ column / inverse.diagonal())
            advance()
        return cls(data, sample, outputs, np.transpose(residuals))

    def odd_cells(self) -> tuple[tuple[int, int], ...]:
        """The rows and outputs whose leave-one-out error dwarfs nearly all of their column's."""
        sizes = np.abs(self.residuals)
        usual = np.maximum(12 * np.median(sizes, axis=0), 3 * np.sort(sizes, axis=0)[-3])
        rows, columns = np.nonzero(sizes > np.maximum(usual, 0.5))
        return tuple(zip(self.sample[rows].tolist(), columns.tolist(), strict=True))[:5]

    def gp(self, *, optimise: bool) -> GaussianProcess:
        """In the user's units. With `optimise`, pseudo-inputs that fall short are moved, and many
        outputs rest on pseudo-inputs sooner: each stores a matrix of the inputs' number squared.
        """
        data, design = self.data, _design(self.data, self.data.states)
        inputs = design.points
        matrices = len(self.outputs) if optimise else 1
        if matrices * len(inputs) ** 2 > MAX_INPUTS**2:
            inducing = pick_inputs(design, self.outputs)
            inputs = inducing.points
            if optimise and not inducing.exact:
                kernel = kernel_of(self.outputs)
                inputs = optimise_pseudo_inputs(inputs, design.points, data.standardised, *kernel)
        (gp,) = condition(design, data.standardised, self.outputs, inputs)
        spread = data.observations.std(axis=0)
        return replace(
            _over(gp, np.c_[data.states, data.actions]),
            signal_variance=gp.signal_variance * spread**2,
            noise_variance=gp.noise_variance * spread**2,
            offset=data.observations.mean(axis=0),
            weights=gp.weights / spread[:, None],
            precision=gp.precision / spread[:, None, None] ** 2,
        )

    def as_channels(self, folds: Rows) -> list[Channels]:
        """These GPs for `joint`, with nothing added: given all rows, then without each fold."""
        (count, states), mixing = self.data.states.shape, np.eye(len(self.outputs))
        return _channels(self.data, np.zeros(states), mixing, self.outputs, np.arange(count), folds)


def fit_channels(
    plain: PlainFit, known: Assumptions, rows: Rows, folds: Rows | None, advance: Callable[[], None]
) -> list[Channels]:
    """Mixing, kernels and GPs from these rows; then, keeping the kernels, without each fold."""
    data, used = plain.data, np.isin(plain.sample, rows)
    sample = plain.sample[used]
    warped = warp(data.states, known.state_warp)
    design = _design(data, warped, known.shortest_state_scale).rows(sample)
    mixing = np.eye(len(plain.outputs))
    if known.mix_outputs:
        mixing = find_mixing(data.standardised[sample], plain.residuals[used], design.groups)
    targets = data.standardised[sample] @ mixing.T
    starts = scan(design, targets)
    gains = np.array([found[0].gain for found in starts])
    telling = gains >= min(_MIN_GAIN, gains.max())
    outputs = []
    for index in range(mixing.shape[1]):
        if index < len(mixing) and telling[index]:
            outputs.append(fit_output(design, targets[:, index], starts[index], detailed=True))
        advance()
    mixing = np.vstack([mixing[telling], mixing[~telling]])
    return _channels(data, known.state_warp, mixing, outputs, rows, folds)


def _channels(
    data: Dataset,
    exponents: Array,
    mixing: Array,
    outputs: list[OutputModel],
    rows: Rows,
    folds: Rows | None,
) -> list[Channels]:
    def fitted(name: str, size: int, otherwise: float = 0.0) -> Array:
        if name in dict(outputs[0].named_parameters()):
            return values_of(outputs, name)
        return np.full((len(outputs), size), otherwise)

    warped, states, actions = warp(data.states, exponents), len(exponents), data.actions.shape[1]
    design = _design(data, warped).rows(rows)
    targets = data.standardised[rows] @ mixing[: len(outputs)].T
    bias_scales = np.exp(fitted("bias_action_kernel.raw_lengthscale", actions))
    return [
        Channels(
            centre=data.observations.mean(axis=0),
            mixing=mixing / data.observations.std(axis=0),
            state_warp=exponents,
            gp=_over(gp, np.c_[warped, data.actions]),
            noise_state_trend=fitted("noise_state_trend", 2 * states),
            noise_action_trend=fitted("noise_action_trend", 2 * actions),
            bias_variance=np.exp(fitted("log_bias", 2, -np.inf)),
            bias_length_scales=bias_scales * np.ptp(data.actions, axis=0),
            bias_state_trend=fitted("bias_state_trend", 2 * states),
        )
        for gp in condition(design, targets, outputs, pick_inputs(design, outputs).points, folds)
    ]


def _design(data: Dataset, gp_states: Array, shortest_state_scale: float = 0.0) -> Design:
    points = np.c_[gp_states, data.actions]
    points = (points - points.min(axis=0)) / np.ptp(points, axis=0)
    # Between a few recorded levels, nothing shows a wiggle shorter than their spacing.
    spacings = np.array([1 / (len(np.unique(column.round(2))) - 1) for column in points.T])
    shortest = np.maximum(0.6 * spacings, 0.015)
    shortest[: gp_states.shape[1]] = shortest[: gp_states.shape[1]].clip(min=shortest_state_scale)
    return Design(
        points,
        gp_states.shape[1],
        shortest,
        trend_terms(data.states, ranges_of(data.states)),
        trend_terms(data.actions, ranges_of(data.actions)),
        data.groups,
    )


def _over(gp: GaussianProcess, points: Array) -> GaussianProcess:
    """A GP over the unit box, moved to the box of these points."""
    low, width = points.min(axis=0), np.ptp(points, axis=0)
    return replace(gp, inputs=low + width * gp.inputs, length_scales=width * gp.length_scales)
