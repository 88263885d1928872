"""A physical model of liquids: the theory of a bottle, corrected by whatever was recorded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

from active_tactile.errors import InputError
from active_tactile.features.trace import Trace
from active_tactile.training.correction import corrected_law
from active_tactile.viscosity import damping
from active_tactile.viscosity.checks import MEASURABLE_CST, MEASURABLE_FILLS, flaws_of_signal
from active_tactile.viscosity.damping import BottleSize
from active_tactile.viscosity.fit.features import RunFeatures, RunValues
from active_tactile.viscosity.fit.unknowns import UNKNOWNS, USUAL_RAD_S, RigPrior
from active_tactile.viscosity.observation_model import ObservationModel
from active_tactile.viscosity.physical_model import PhysicalModel
from active_tactile.viscosity.posterior import Posterior

Array = NDArray[np.float64]
Progress = Callable[[int, int], None]

_FOLDS = 4
_MOST_DETUNING = 0.25  # of the logarithm; about what lies between fills of 0.5 and 0.75
_DENSITY = 1000.0
_USUAL_BOTTLE = BottleSize()
_ADVISED_CST, _ADVISED_FILLS = (1.0, 1300.0), (0.3, 0.7)


@dataclass(frozen=True, eq=False)
class Specimen:
    """One grasp of a known liquid."""

    name: str
    viscosity_cst: float
    fill: float
    traces: Sequence[Trace]


@dataclass(frozen=True)
class HeldOutLiquids:
    """How the grasps are read by models that never saw their liquid. Errors are in log10 cSt."""

    grasps: int
    squared_error: float
    held: int  # by their 95% intervals
    median_ratio: float  # of an interval's ends
    fill_error: float | None  # root mean square; None if one fill was recorded, and taken as known


@dataclass(frozen=True, eq=False)
class PhysicalFit:
    model: PhysicalModel
    held_out: HeldOutLiquids | None
    left_out: dict[str, str]  # why, by a grasp's name
    record_next: tuple[float, float]  # the viscosity and fill of which the model is least sure


def fit_physical_model(
    specimens: Sequence[Specimen],
    bottle: BottleSize | None = None,
    progress: Progress | None = None,
) -> PhysicalFit:
    """With no specimen it is theory alone. With no bottle, the resonance gives one."""
    report = progress or (lambda *_: None)
    report(0, 3)
    ring_downs = any(each.traces[0].is_ring_down for each in specimens)
    left_out = {each.name: why for each in specimens if (why := _unmeasurable(each))}
    specimens = [each for each in specimens if each.name not in left_out]
    if len({each.traces[0].is_ring_down for each in specimens}) > 1:
        raise InputError("ring-downs and shakes decay differently: train a model on one kind")
    untrained = RunFeatures(untrained_prior(bottle or _USUAL_BOTTLE))
    pipeline = untrained.trained_on([each.traces for each in specimens])
    report(1, 3)

    kept, runs = [], []
    for each in specimens:
        run = RunValues(*pipeline.values(each.traces)[-1].tolist())
        if flaws := flaws_of_signal(run):
            left_out[each.name] = flaws[0]
        else:
            kept.append((each.viscosity_cst, each.fill))
            runs.append(run)
    if len(left_out) > len(kept):
        name, why = next(iter(left_out.items()))
        raise InputError(
            f"most grasps show no slosh that physics explains. In {name!r}, {why}"
            + ("" if ring_downs else ". `--features fourier` assumes no physics")
        )
    liquids_cst, fills = np.reshape(kept, (-1, 2)).T
    states = np.c_[np.log10(liquids_cst), fills]
    size = bottle or _bottle_that_rings_so(states, runs)
    if bottle and ring_downs:
        _check_size(bottle, states, runs)

    def law_from(rows: NDArray[np.bool_]) -> ObservationModel:
        chosen = [runs[row] for row in np.flatnonzero(rows)]
        return corrected_law(size, states[rows], chosen, guessed=bottle is None)

    law = law_from(np.ones(len(runs), dtype=bool))
    report(2, 3)
    held_out = _held_out(states, runs, law_from)
    report(3, 3)
    model = PhysicalModel(
        pipeline, law, str(bottle or ""), tuple(np.unique(liquids_cst).tolist()), ring_downs
    )
    return PhysicalFit(model, held_out, left_out, _least_known(states))


def untrained_prior(bottle: BottleSize) -> RigPrior:
    """The rig's unknowns for this bottle half full. Against a small one, the hand looms larger."""

    def static_moment(size: BottleSize) -> float:
        return _DENSITY * damping.GRAVITY * 2 * size.radius_m * size.length_m**3 / 12

    section, looming = (
        damping.section(0.5, bottle.radius_m),
        static_moment(_USUAL_BOTTLE) / static_moment(bottle),
    )
    depth = np.pi * section.depth_m / bottle.length_m
    faster = damping.inviscid_rad_s(0.5, bottle) / USUAL_RAD_S
    weight = (
        _DENSITY
        * damping.GRAVITY
        * bottle.volume_m3
        / 2
        * section.centroid_m
        / static_moment(bottle)
    )
    scale = max(looming, 1)
    return RigPrior.untrained(
        log_depth=(float(np.log(depth / faster**2)), UNKNOWNS["log_depth"].spread),
        lever_s2=(float(section.lever_m / damping.GRAVITY), UNKNOWNS["lever_s2"].spread),
        weight=(float(weight), UNKNOWNS["weight"].spread * scale),
        inertia_s2=(UNKNOWNS["inertia_s2"].mean, UNKNOWNS["inertia_s2"].spread * scale),
    )


def _unmeasurable(specimen: Specimen) -> str:
    (thinnest, thickest), (lowest, highest) = MEASURABLE_CST, MEASURABLE_FILLS
    if not thinnest <= specimen.viscosity_cst <= thickest:
        return f"the viscosity is outside {thinnest:g} to {thickest:g} cSt"
    if not lowest <= specimen.fill <= highest:
        return f"the fill is outside {lowest:g} to {highest:g}"
    return ""


def _check_size(bottle: BottleSize, states: Array, runs: Sequence[RunValues]) -> None:
    expected_hz = np.median(damping.slosh_mode(10 ** states[:, 0], states[:, 1], bottle)[1])
    measured_hz = np.median([run.resonance_hz for run in runs])
    if abs(np.log(measured_hz / expected_hz)) > _MOST_DETUNING:
        raise InputError(
            f"the recordings ring at {measured_hz:.2f} Hz, and a bottle of {bottle} cm would ring "
            f"at {expected_hz:.2f}: check its size and the fills, or leave out --bottle"
        )


def _bottle_that_rings_so(states: Array, runs: Sequence[RunValues]) -> BottleSize:
    """Of the usual bottle's shape."""
    if not runs:
        raise InputError("a model needs recordings, or the bottle's size as --bottle 25x8")
    measured = np.log([run.resonance_hz for run in runs])

    def scaled(scale: float) -> BottleSize:
        return BottleSize(_USUAL_BOTTLE.radius_m * scale, _USUAL_BOTTLE.length_m * scale)

    def misfit(scale: float) -> float:
        mode = damping.slosh_mode(10 ** states[:, 0], states[:, 1], scaled(scale))
        return float(np.abs(np.log(mode.resonance_hz) - measured).sum())

    return scaled(minimize_scalar(misfit, bounds=(0.2, 4.0), method="bounded").x)


def _held_out(
    states: Array,
    runs: Sequence[RunValues],
    law_from: Callable[[NDArray[np.bool_]], ObservationModel],
) -> HeldOutLiquids | None:
    liquids, liquid_of = np.unique(states[:, 0], return_inverse=True)
    if len(liquids) < 2:
        return None
    known_fill = float(states[0, 1]) if np.ptp(states[:, 1]) == 0 else None
    means, intervals = np.empty_like(states), np.empty_like(states)
    for fold in range(min(_FOLDS, len(liquids))):
        unseen = liquid_of % _FOLDS == fold
        law = law_from(~unseen)
        for row in np.flatnonzero(unseen).tolist():
            posterior = Posterior(law, known_fill, runs[row])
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
        None if known_fill else float(np.sqrt(errors[1])),
    )


def _least_known(states: Array) -> tuple[float, float]:
    """The state in the usual range that is farthest from all recorded ones."""
    nodes = np.stack(
        np.meshgrid(np.log10(np.geomspace(*_ADVISED_CST, 13)), np.linspace(*_ADVISED_FILLS, 3)), -1
    ).reshape(-1, 2)
    apart = np.linalg.norm((nodes[:, None] - states) / [0.5, 0.2], axis=2).min(axis=1, initial=99)
    log10_cst, fill = nodes[apart.argmax()]
    return float(f"{10**log10_cst:.2g}"), float(fill)
