"""Why a physical model's result is not to be trusted, and what qualifies one that stands."""

import numpy as np
from scipy.constants import g

from active_tactile.viscosity.fit import checks
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.observation_model import mass_ratio
from active_tactile.viscosity.physical_model import PhysicalModel
from active_tactile.viscosity.posterior import Posterior
from active_tactile.viscosity.quantities import WIDTH

# Beyond these the slosh says little, and the theory is untested.
MEASURABLE_CST = (0.2, 3000.0)
MEASURABLE_FILLS = (0.15, 0.85)
_FAR_FACTOR = 3.0
MOST_DISTANCE = 20.0  # in chi-squared. Of sound runs the model expects 1 in 200 to exceed it.
_WIDTH_MARGIN = 1.1
# Times water's mode: a density of 1.4, at 33 cm from the axis for the fit's 25, and some error.
_HEAVIEST = 2.1
_LONGEST_CARTON = 10.0  # times the round container that rings alike; a box of 4 by 20 cm gives 7
# Sound runs of `benchmarks.flaws`, `containers` and `viscosity` stay within these.
_MOST_SHORTFALL, _LEAST_MASS_RATIO, _MOST_LOSS_ODDS = 0.4, 0.2, 12.0


def causes_of(model: PhysicalModel, run: RunValues, posterior: Posterior) -> tuple[str, ...]:
    """That nothing sloshes is an answer, and no cause."""
    if (of_signal := checks.causes(run)) or not run.sloshes:
        return of_signal
    recorded, felt = (
        "ring-downs" if free else "shakes" for free in (model.ring_downs, run.is_ring_down)
    )
    found = {
        f"the model was calibrated on {recorded}, which decay differently from {felt}": (
            model.liquids_cst and recorded != felt
        ),
        unlike_container(model, run, posterior.seconds): (
            posterior.distance > MOST_DISTANCE or _at_an_end(model, posterior)
        ),
        f"the liquid may be thicker than {MEASURABLE_CST[1]:g} cSt, the most that slosh can tell": (
            10 ** posterior.marginals[0].quantile(0.75) > MEASURABLE_CST[1]
        ),
        "more mass swings than any slosh in this container could: it may be a solid in a soft "
        "grip": _too_heavy(model, run, posterior),
        "its waves do not steepen as a liquid's do: it may be a solid in a soft grip": (
            run.steepening_shortfall > _MOST_SHORTFALL and not run.unchecked
        ),
        "too little swings for a container that rings so: it may be a tube or a cable, very "
        "little liquid, or a flat box, whose size must be named": (
            model.observation_model.second == WIDTH and mass_ratio(run) < _LEAST_MASS_RATIO
        ),
        "it dies away faster than a liquid that rings so: check for foam, and the fill": (
            posterior.loss_odds > _MOST_LOSS_ODDS and not run.is_ring_down
        ),
        "the slosh dies away more slowly than any liquid's: check the container's size": (
            10 ** posterior.best[0] < MEASURABLE_CST[0]
        ),
    }
    return tuple(cause for cause, holds in found.items() if holds)


def notes_of(model: PhysicalModel, run: RunValues | None, posterior: Posterior) -> tuple[str, ...]:
    notes = list(checks.notes(run)) if run else []
    if run and not run.sloshes:
        return tuple(notes)
    if not model.liquids_cst:
        notes.append(
            "the model is uncalibrated, so a thin liquid gets little more than an upper bound"
        )
    elif run:
        low, high = min(model.liquids_cst), max(model.liquids_cst)
        if not low / _FAR_FACTOR < 10 ** posterior.best[0] < high * _FAR_FACTOR:
            notes.append(
                f"this is far outside the calibrated {low:g} to {high:g} cSt, and rests on theory"
            )
    if run and run.is_ring_down:
        notes.append("a knock has losses of its own, so this is mainly an upper bound")
    if len(posterior.seconds) > 1 and model.observation_model.tells_fill:
        notes.append(f"the fill is for {_named(model)}")
    return tuple(notes)


def unlike_container(model: PhysicalModel, run: RunValues, seconds: np.ndarray) -> str:
    """`seconds` are the second states that were open: one, if the fill was given."""
    observed, known = model.observation_model, len(seconds) == 1
    likely = seconds if known else np.linspace(*observed.likely, 9)
    resonances_hz = np.exp(observed.expected(np.ones(1), likely, True).resonance)
    span = " to ".join(dict.fromkeys(f"{end(resonances_hz):.2f}" for end in (np.min, np.max)))
    name = f"{_named(model)} at this fill" if known else _named(model)
    check = "how it stands" if observed.second == WIDTH else "the fill"
    return (
        f"it rings at {run.resonance_hz:.2f} Hz, which fits no liquid in {name}, where a thin one "
        f"rings at {span} Hz: check the container's size and {check}"
    )


def _too_heavy(model: PhysicalModel, run: RunValues, posterior: Posterior) -> bool:
    """A lying bottle's slosh is most of its contents, so there the mass cannot tell."""
    if model.pipeline.band.shallow or not run.sloshes_clearly:
        return False
    unknown = _LONGEST_CARTON * model.mode_at(posterior.best[1]).mass_kg
    most_kg = _HEAVIEST * np.max(model.modes.mass_kg) if model.volume_m3 else unknown
    return bool(run.least_slosh_n_per_rad > g * most_kg)


def _at_an_end(model: PhysicalModel, posterior: Posterior) -> bool:
    """Of the second states. A deep liquid rings alike however full it is."""
    observed, (low, high) = model.observation_model, MEASURABLE_FILLS
    if observed.second == WIDTH:
        low, high = observed.likely[0] / _WIDTH_MARGIN, observed.likely[1] * _WIDTH_MARGIN
    elif not observed.tells_fill:
        high = 1.0
    return len(posterior.seconds) > 1 and not low < posterior.best[1] < high


def _named(model: PhysicalModel) -> str:
    return f"the container `{model.container}`" if model.container else "the model's container"
