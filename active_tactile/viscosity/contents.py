"""What a container holds when nothing sloshes: something still, nothing, or it cannot be told."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from active_tactile.hardware.shake import Shake
from active_tactile.probing.reading import Contents
from active_tactile.viscosity.detection import would_show
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.physical_model import PhysicalModel
from active_tactile.viscosity.quantities import WIDTH
from active_tactile.viscosity.response import Array
from active_tactile.viscosity.weighing import Weighing

# Contents are still only if any liquid up to this would have shown, in a container this narrow.
STILL_FROM_CST, NARROWEST_CM = 500.0, 5.0
_TRIED_CST = np.array([1, 10, 30, 100, 200, 300, 400, 500, 700, 1000, 1500, 2000, 3000])
_SECONDS = 4
_LEVEL = 0.5  # An axis within 30° of the vertical mostly spins the container.
# The rocking's pull and its tilt cancel at g/ω², under 4 cm below the axis for any deep liquid.
_NEAR_AXIS_M = 0.08
_HOPELESS_CST = 30.0


class Stillness(NamedTuple):
    """`cause` says why there is no viscosity. `settled` means that more shakes would not help."""

    contents: Contents
    cause: str
    settled: bool


def hardest_state(model: PhysicalModel) -> Array:
    """Of the liquids that must show, the one that shows least: the thickest and the smallest."""
    return np.array([np.log10(STILL_FROM_CST), _seconds(model)[0]])


def judge_stillness(
    model: PhysicalModel, run: RunValues, shakes: Sequence[Shake], weighing: Weighing
) -> Stillness:
    """Of a run in which nothing sloshes."""
    if weighing.is_empty:
        return Stillness("empty", "nothing sloshes, and nothing but the container is weighed", True)
    if obstacle := _obstacle(model, run):
        return Stillness("", f"nothing sloshes, but {obstacle}", True)
    shown_cst = _thickest_shown_cst(model, run, shakes)
    wide = model.observation_model.second == WIDTH
    liquid = f"a liquid of up to {shown_cst:g} cSt" if shown_cst else "no liquid"
    shown = f"{liquid} would have shown" + wide * f" in a container {NARROWEST_CM:g} cm or wider"
    if shown_cst >= STILL_FROM_CST:
        empty = weighing.may_be_empty * "empty, "
        kinds = f"the container may be {empty}brimful, or hold a solid, grains or a paste"
        return Stillness("still", f"nothing sloshes, though {shown}: {kinds}", True)
    remedy = "shake for longer or harder, or use a quieter sensor"
    hopeless = shown_cst < _HOPELESS_CST and len(shakes) > 2
    return Stillness(
        "", f"nothing sloshes, but {bool(shown_cst) * 'only '}{shown}: {remedy}", hopeless
    )


def _obstacle(model: PhysicalModel, run: RunValues) -> str:
    """Why no liquid would have shown, however long the run."""
    deep = not model.pipeline.band.shallow
    if run.is_ring_down:
        return "without the arm's motion it is not known whether anything stirred the container"
    if not run.force_noise_n:
        return deep * "this sensor may not feel so small a slosh: use a force-torque sensor"
    if run.level < _LEVEL:
        return "this joint only spins the container: rock it about a level axis"
    if deep and abs(run.lever_m) < _NEAR_AXIS_M:
        return (
            "the container is too near the rocking axis for its liquid to be driven: hold it from "
            "above, and rock a joint that is 18 cm or more higher"
        )
    return ""


def _seconds(model: PhysicalModel) -> Array:
    low, high = model.observation_model.likely
    return np.linspace(
        NARROWEST_CM if model.observation_model.second == WIDTH else low, high, _SECONDS
    )


def _thickest_shown_cst(model: PhysicalModel, run: RunValues, shakes: Sequence[Shake]) -> float:
    seconds = _seconds(model)
    expected = model.observation_model.expected(np.log10(_TRIED_CST), seconds)
    poles = np.exp(expected.decay[-1]), np.exp(expected.resonance[-1])
    # A container hangs beyond the hand, so it is at least as far from the axis as the whole load.
    shown = would_show(run, shakes, *poles, model.mode_at(seconds).mass_kg, run.lever_m) >= 1
    return float(_TRIED_CST[np.logical_and.accumulate(shown.all(axis=1))].max(initial=0))
