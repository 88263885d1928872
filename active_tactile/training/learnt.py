"""Models that are learnt from labelled grasps with no physics: of numbers, or of one class."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from active_tactile.errors import InputError
from active_tactile.features.kinds import kind_named
from active_tactile.features.pipeline import FeaturePipeline
from active_tactile.features.windows import FREQUENCY_TOLERANCE
from active_tactile.probing import Quantity, stored
from active_tactile.training.classes import ClassFit, fit_classes
from active_tactile.training.fit import Fit, fit_model
from active_tactile.training.grasps import TrainingSet
from active_tactile.viscosity.quantities import FILL, VISCOSITY

_CONTENDERS = {"default": ("oscillator", "fourier", "response"), "paper": ("paper",)}
_ACTIONS = ("frequency_hz", "amplitude_rad", "duration_s", "rest_s")
_PROGRESS_STEPS = 100
_VISCOSITY_POWER = 0.25  # Damping grows as √ν, so the GP takes a power of ν for its input.

Progress = Callable[[int, int], None]


def train_on_grasps(
    grasps: TrainingSet,
    quantities: tuple[Quantity, ...],
    features: type[FeaturePipeline] | None = None,
    preset: str = "default",
    progress: Progress | None = None,
) -> tuple[Fit | ClassFit, dict[str, float]]:
    """The best fit, and each kind of features' error on held-out grasps as a share of a guess's."""
    for run_id, traces in zip(grasps.run_ids, grasps.traces, strict=True):
        if traces[0].is_ring_down:
            raise InputError(
                f"{run_id!r} is a free ring-down, from which only a liquid's viscosity and "
                "fill can be learnt: record the shakes' angles too"
            )
    wanted = [features] if features else [kind_named(name) for name in _CONTENDERS[preset]]
    if not (kinds := [kind for kind in wanted if _open_at(grasps, kind.opening_hz)]):
        raise InputError(
            f"`{wanted[0].kind}` features need every grasp to open at {wanted[0].opening_hz} Hz"
        )

    def report(finished: int, done: int, total: int) -> None:
        if progress:
            steps = _PROGRESS_STEPS * (finished * total + done) // total
            progress(steps, _PROGRESS_STEPS * len(kinds))

    fits = {
        kind.kind: _fit(grasps, quantities, kind(), preset, partial(report, finished))
        for finished, kind in enumerate(kinds)
    }
    errors = {kind: _error(fit) for kind, fit in fits.items()}
    return fits[min(errors, key=errors.__getitem__)], errors


def train_learnt_model(
    grasps: TrainingSet,
    pipeline: FeaturePipeline,
    preset: str = "default",
    progress: Progress | None = None,
) -> Fit:
    """Of the viscosity at one fill, over log10 cSt and the frequency."""
    liquids_cst, fills = (np.unique(column).tolist() for column in grasps.liquids().T)
    profiles = {(one.commanded or one.shake).profile for traces in grasps.traces for one in traces}
    if len(liquids_cst) < 2:
        raise InputError(f"`{pipeline.kind}` features need grasps of at least two liquids")
    if len(fills) > 1 or len(profiles) > 1:
        raise InputError(
            f"`{pipeline.kind}` features need one fill, and shakes that differ only in frequency: "
            "record with `active-tactile record --viscosity …`"
        )
    rows, named = _rows(grasps, (VISCOSITY,), pipeline)
    named["metadata"] |= {"liquids_cst": liquids_cst}
    named["metadata"] |= {} if grasps.without_fill else {FILL.name: fills[0]}
    named |= {"state_names": ["log10_cst"], "state_warp": _VISCOSITY_POWER}
    return fit_model(*rows, preset=preset, progress=progress, **named)


def _open_at(grasps: TrainingSet, frequency_hz: float | None) -> bool:
    return frequency_hz is None or all(
        abs(traces[0].frequency_hz / frequency_hz - 1) <= FREQUENCY_TOLERANCE
        for traces in grasps.traces
    )


def _fit(
    grasps: TrainingSet,
    quantities: tuple[Quantity, ...],
    untrained: FeaturePipeline,
    preset: str,
    progress: Progress,
) -> Fit | ClassFit:
    (states, *rest), named = _rows(grasps, quantities, untrained)
    if names := quantities[0].classes:
        labels = [names[int(state)] for state in states[:, 0]]
        return fit_classes(labels, *rest, state_name=quantities[0].name, progress=progress, **named)
    named["state_names"] = [f"{'log10_' * one.logarithmic}{one.name}" for one in quantities]
    return fit_model(states, *rest, preset=preset, progress=progress, **named)


def _rows(
    grasps: TrainingSet, quantities: tuple[Quantity, ...], untrained: FeaturePipeline
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Each shake's state, action, features and grasp; and the names and metadata of a model."""
    pipeline = untrained.trained_on(grasps.traces)
    groups = np.repeat(np.arange(len(grasps.traces)), list(map(len, grasps.traces)))
    made = [trace.reported_shake for traces in grasps.traces for trace in traces]
    distinct = stored.distinct(made)
    varied = [name for name in _ACTIONS if len({getattr(one, name) for one in distinct}) > 1]
    if not varied:
        raise InputError("every shake is the same, so none can be chosen: record several kinds")
    actions = [[getattr(shake, name) for name in varied] for shake in made]
    values = np.concatenate([pipeline.values(traces) for traces in grasps.traces])
    states = np.array([[one.state_in(labels) for one in quantities] for labels in grasps.labels])
    metadata = grasps.metadata | stored.describe(quantities, made, grasps.temperatures_c)
    return (states[groups], actions, values, groups), {
        "action_names": varied,
        "output_names": pipeline.output_names,
        "metadata": metadata | {"features": pipeline.to_dict()},
    }


def _error(fit: Fit | ClassFit) -> float:
    if isinstance(fit, ClassFit):
        return float(np.mean(1 - fit.held_out.accuracy) / (1 - fit.held_out.prior_accuracy))
    return float(np.mean(fit.held_out.mse / fit.held_out.prior_mse))
