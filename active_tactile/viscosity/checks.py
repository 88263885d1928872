"""Why a physical model's result is not to be trusted, and what qualifies one that stands."""

from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.physical_model import PhysicalModel
from active_tactile.viscosity.posterior import Posterior

# Beyond these the slosh says little, and the theory is untested.
MEASURABLE_CST = (0.2, 3000.0)
MEASURABLE_FILLS = (0.15, 0.85)
_FAR_FACTOR = 3.0
# Each is a chi-squared, or a share of the signal's variance.
MOST_UNEXPLAINED = 0.15
MOST_UNEXPLAINED_OF_RING_DOWN = 0.6
MOST_RIG_SURPRISE = 80.0
MOST_DISTANCE = 20.0


def flaws_of_signal(run: RunValues) -> tuple[str, ...]:
    """What is wrong whatever the liquid."""
    if not run.sloshes:
        return ("nothing sloshes: the bottle may be empty or full, or hold a solid or a paste",)
    if run.unexplained > (MOST_UNEXPLAINED_OF_RING_DOWN if run.is_ring_down else MOST_UNEXPLAINED):
        return ("the signal is not that of a slosh: check that nothing else touches the bottle",)
    if run.rig_surprise > MOST_RIG_SURPRISE:
        return ("the rig answers unlike the model's: check the bottle and the sensor's clock",)
    return ()


def causes_of(model: PhysicalModel, run: RunValues, posterior: Posterior) -> tuple[str, ...]:
    if flaws := flaws_of_signal(run):
        return flaws
    viscosity_cst, fill = 10 ** posterior.best[0], posterior.best[1]
    rings = f"it rings at {run.resonance_hz:.2f} Hz"
    recorded, felt = (
        "ring-downs" if free else "shakes" for free in (model.ring_downs, run.is_ring_down)
    )
    found = {
        f"the model was calibrated on {recorded}, which decay differently from {felt}": (
            model.liquids_cst and recorded != felt
        ),
        f"{rings}, which fits no liquid at this fill: check the fill and the bottle's size": (
            posterior.distance > MOST_DISTANCE
            or (len(posterior.fills) > 1 and not MEASURABLE_FILLS[0] < fill < MEASURABLE_FILLS[1])
        ),
        f"the liquid may be thicker than {MEASURABLE_CST[1]:g} cSt, the most that slosh can tell": (
            10 ** posterior.marginals[0].quantile(0.75) > MEASURABLE_CST[1]
        ),
        "the slosh dies away more slowly than any liquid's: check the bottle's size": (
            viscosity_cst < MEASURABLE_CST[0]
        ),
    }
    return tuple(cause for cause, holds in found.items() if holds)


def notes_of(model: PhysicalModel, run: RunValues | None, posterior: Posterior) -> tuple[str, ...]:
    notes = []
    if not model.liquids_cst:
        notes.append(
            "the model is uncalibrated, so a thin liquid gets little more than an upper bound"
        )
    elif run and run.sloshes:
        low, high = min(model.liquids_cst), max(model.liquids_cst)
        if not low / _FAR_FACTOR < 10 ** posterior.best[0] < high * _FAR_FACTOR:
            notes.append(
                f"this is far outside the calibrated {low:g} to {high:g} cSt, and rests on theory"
            )
    if run and run.is_ring_down:
        notes.append("a knock has losses of its own, so this is mainly an upper bound")
    if len(posterior.fills) > 1:
        size = f" of {model.bottle} cm" if model.bottle else ""
        notes.append(f"the fill is for the model's bottle{size}")
    return tuple(notes)
