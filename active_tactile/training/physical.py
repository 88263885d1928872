"""A physical model of liquids: the theory of a container, corrected by whatever was recorded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from active_tactile.errors import InputError
from active_tactile.hardware.shake import ShakeProfile
from active_tactile.inference import Model
from active_tactile.recordings.plan import BOTTLE
from active_tactile.training.grasps import TrainingSet
from active_tactile.viscosity.checks import MEASURABLE_CST, MEASURABLE_FILLS
from active_tactile.viscosity.containers import ANY_UPRIGHT, Container, parse_container
from active_tactile.viscosity.correction import corrected
from active_tactile.viscosity.fit import checks
from active_tactile.viscosity.fit.features import RunFeatures, RunValues
from active_tactile.viscosity.observation_model import ObservationModel
from active_tactile.viscosity.physical_model import PhysicalModel
from active_tactile.viscosity.posterior import Posterior
from active_tactile.viscosity.theory import (
    FASTEST_LYING_HZ,
    Theory,
    theory_of,
    theory_that_rings_so,
)

Array = NDArray[np.float64]
Progress = Callable[[int, int], None]

_FOLDS = 4
# Of the logarithm: what a quarter more liquid does to a shallow container, or a quarter more width
# to a deep one.
_MOST_SHALLOW_DETUNING, _MOST_DEEP_DETUNING = 0.25, 0.11
_ADVISED_CST, _ADVISED_FILLS = (1.0, 1300.0), (0.3, 0.7)
_SCOUTED_GRASPS = 5


@dataclass(frozen=True)
class HeldOutLiquids:
    """How the grasps are read by models that never saw their liquid. Errors are in log10 cSt."""

    grasps: int
    squared_error: float
    held: int  # by their 95% intervals
    median_ratio: float  # of an interval's ends
    fill_error: float | None  # root mean square; None if the fill was taken as known


@dataclass(frozen=True, eq=False)
class PhysicalFit:
    model: PhysicalModel
    held_out: HeldOutLiquids | None
    left_out: dict[str, str]  # why, by a grasp's name
    record_next: tuple[float, float]  # the viscosity and fill of which the model is least sure


def train_physical_model(
    recorded: TrainingSet, container: Container | None = None, progress: Progress | None = None
) -> tuple[Model, PhysicalFit]:
    """With no grasps it is theory alone.

    The container defaults to the one in the labels. Unless its size is known, the resonance gives
    one, since a calibration holds for one container only.
    """
    container = container or _labelled_container(recorded)
    if recorded.traces:
        fit = _calibrated(recorded, container, progress or (lambda *_: None))
    elif container:
        fit = PhysicalFit(
            PhysicalModel.of(theory_of(container)), None, {}, _least_known(np.empty((0, 2)))
        )
    else:
        raise InputError("a model needs recordings, or a container such as --container lying:25x8")
    # It understands any shake, so the rig's usual one is no part of its set-up.
    setup = {key: value for key, value in recorded.setup.items() if key not in vars(ShakeProfile())}
    return fit.model.to_model(recorded.metadata | {"setup": setup}), fit


def _labelled_container(recorded: TrainingSet) -> Container | None:
    names = {str(labels[BOTTLE]) for labels in recorded.labels if BOTTLE in labels}
    containers = sorted(set(map(parse_container, names)), key=str)
    if len(containers) > 1:
        raise InputError(
            f"the grasps are of several containers ({', '.join(map(str, containers))}): "
            "train one model for each"
        )
    return containers[0] if containers else None


def _calibrated(
    recorded: TrainingSet, container: Container | None, report: Progress
) -> PhysicalFit:
    report(0, 3)
    liquids, names = recorded.liquids(), recorded.run_ids
    left_out = {
        name: why for name, row in zip(names, liquids, strict=True) if (why := _unmeasurable(*row))
    }
    grasps = {row: recorded.traces[row] for row, name in enumerate(names) if name not in left_out}
    kinds = {traces[0].is_ring_down for traces in grasps.values()}
    if len(kinds) > 1:
        raise InputError("ring-downs and shakes decay differently: train a model on one kind")

    def fitted(pipeline: RunFeatures, row: int) -> RunValues:
        return RunValues(*pipeline.values(grasps[row])[-1].tolist())

    theory = theory_of(container or parse_container("lying:25x8"))
    if not container:
        upright = theory_of(parse_container(ANY_UPRIGHT))
        thinnest = sorted(grasps, key=lambda row: liquids[row, 0])[:_SCOUTED_GRASPS]
        if _stands(
            [[fitted(each.pipeline(), row) for each in (theory, upright)] for row in thinnest]
        ):
            theory = upright
    pipeline = theory.pipeline().trained_on(list(grasps.values()))
    report(1, 3)

    sound = {}
    for row in grasps:
        run = fitted(pipeline, row)
        if causes := checks.causes(run) or (() if run.sloshes else ("nothing sloshes",)):
            left_out[names[row]] = causes[0]
        else:
            sound[row] = run
    if len(left_out) > len(sound):
        name, why = next(iter(left_out.items()))
        raise InputError(
            f"most grasps show no slosh that physics explains. In {name!r}, {why}"
            + ("" if True in kinds else ". `--features fourier` assumes no physics")
        )
    (liquids_cst, fills), runs = liquids[list(sound)].T, list(sound.values())
    states, resonances_hz = np.c_[np.log10(liquids_cst), fills], [run.resonance_hz for run in runs]
    if container and container.sized:
        _check_size(theory, states, np.array(resonances_hz))
    else:
        theory = theory_that_rings_so(states, np.array(resonances_hz), not theory.shallow)

    def model_from(rows: NDArray[np.bool_]) -> ObservationModel:
        return corrected(theory, states[rows], [runs[row] for row in np.flatnonzero(rows)])

    observed, warmth = model_from(np.ones(len(runs), dtype=bool)), recorded.temperatures_c
    report(2, 3)
    held_out = _held_out(states, runs, model_from, observed.tells_fill)
    report(3, 3)
    model = replace(
        PhysicalModel.of(theory),
        pipeline=replace(pipeline, band=theory.pipeline().band),
        observation_model=observed,
        liquids_cst=tuple(np.unique(liquids_cst).tolist()),
        ring_downs=True in kinds,
        temperature_c=(min(warmth), max(warmth)) if warmth else None,
    )
    return PhysicalFit(model, held_out, left_out, _least_known(states))


def _stands(fits: Sequence[Sequence[RunValues]]) -> bool:
    """From some grasps, each fitted as a lying container and as an upright one."""
    best = [max(pair, key=lambda run: run.slosh_evidence) for pair in fits]
    return 2 * sum(run.resonance_hz > FASTEST_LYING_HZ for run in best) > len(best)


def _unmeasurable(viscosity_cst: float, fill: float) -> str:
    (thinnest, thickest), (lowest, highest) = MEASURABLE_CST, MEASURABLE_FILLS
    if not thinnest <= viscosity_cst <= thickest:
        return f"the viscosity is outside {thinnest:g} to {thickest:g} cSt"
    if not lowest <= fill <= highest:
        return f"the fill is outside {lowest:g} to {highest:g}"
    return ""


def _check_size(theory: Theory, states: Array, resonances_hz: Array) -> None:
    expected_hz, measured_hz = np.median([theory.pole_at(states).resonance_hz, resonances_hz], 1)
    most = _MOST_SHALLOW_DETUNING if theory.shallow else _MOST_DEEP_DETUNING
    if abs(np.log(measured_hz / expected_hz)) > most:
        raise InputError(
            f"the recordings ring at {measured_hz:.2f} Hz, and `{theory.container}` would ring "
            f"at {expected_hz:.2f}: check its size and the fills, or leave out --container"
        )


def _held_out(
    states: Array,
    runs: Sequence[RunValues],
    model_from: Callable[[NDArray[np.bool_]], ObservationModel],
    tells_fill: bool,
) -> HeldOutLiquids | None:
    liquids, liquid_of = np.unique(states[:, 0], return_inverse=True)
    if len(liquids) < 2:
        return None
    known = np.ptp(states[:, 1]) == 0 or not tells_fill
    means, intervals = np.empty_like(states), np.empty_like(states)
    for fold in range(min(_FOLDS, len(liquids))):
        unseen = liquid_of % _FOLDS == fold
        model = model_from(~unseen)
        for row in np.flatnonzero(unseen).tolist():
            posterior = Posterior(model, states[row, 1] if known else None, runs[row])
            means[row], intervals[row] = (
                posterior.best,
                posterior.marginals[0].shortest_interval(0.95),
            )
    errors = np.square(means - states).mean(axis=0)
    low, high = intervals.T
    return HeldOutLiquids(
        len(runs),
        float(errors[0]),
        int(((low <= states[:, 0]) & (states[:, 0] <= high)).sum()),
        float(10 ** np.median(high - low)),
        None if known else float(np.sqrt(errors[1])),
    )


def _least_known(states: Array) -> tuple[float, float]:
    """The state in the usual range that is farthest from all recorded ones."""
    nodes = np.stack(
        np.meshgrid(np.log10(np.geomspace(*_ADVISED_CST, 13)), np.linspace(*_ADVISED_FILLS, 3)), -1
    ).reshape(-1, 2)
    apart = np.linalg.norm((nodes[:, None] - states) / [0.5, 0.2], axis=2).min(axis=1, initial=99)
    log10_cst, fill = nodes[apart.argmax()]
    return float(f"{10**log10_cst:.2g}"), float(fill)
