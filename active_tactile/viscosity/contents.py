"""What a container holds when nothing sloshes: something still, nothing, or it cannot be told."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.constants import g

from active_tactile.hardware.shake import Shake
from active_tactile.probing.reading import Contents
from active_tactile.viscosity.detection import chance_of_hiding, knows_pose, least_distance_m
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.physical_model import PhysicalModel
from active_tactile.viscosity.quantities import WIDTH
from active_tactile.viscosity.response import Array
from active_tactile.viscosity.slosh_grid import FARTHEST_LYING_M, FARTHEST_UPRIGHT_M
from active_tactile.viscosity.weighing import Weighing

# Contents are still only if a liquid this thick would have shown, but for this chance. A thinner
# one hides far less often.
STILL_FROM_CST, _MOST_HIDDEN = 500.0, 0.05
_TRIED_CST = np.array([1, 10, 30, 100, 200, 300, 500, 700, 1000, 1500, 2000, 3000])
_SIZES, _DISTANCES = 10, 4
_DEPTHS_OVER_WIDTH = (4.0, 0.5)  # from a tall bottle's to a pan's
_LEVEL = 0.5  # An axis within 30° of the vertical mostly spins the container.
# The rocking's pull and its tilt cancel at g/ω², under 4 cm below the axis for any deep liquid.
_NEAR_AXIS_M = 0.08
PATIENCE_S = 18.5  # A further long shake would begin another window of the fit.


class Stillness(NamedTuple):
    """`cause` says why there is no viscosity. `settled` means that more shakes would not help."""

    contents: Contents
    cause: str
    settled: bool


def judge_stillness(
    model: PhysicalModel, run: RunValues, shakes: Sequence[Shake], weighing: Weighing
) -> Stillness:
    """Of a run in which nothing sloshes."""
    if weighing.is_empty:
        return Stillness("empty", "nothing sloshes, and nothing but the container is weighed", True)
    if obstacle := _obstacle(model, run):
        return Stillness("", f"nothing sloshes, but {obstacle}", True)
    long = sum(shake.period_s for shake in shakes) > PATIENCE_S
    if run.force_noise_n and not knows_pose(run):
        cause = "nothing sloshes, but only a slow shake would show whether a liquid was driven"
        return Stillness("", cause, long)
    if run.opened and not model.pipeline.band.shallow:
        cause = "nothing sloshes, but the rig's friction, play or filters could hide a thick liquid"
        return Stillness("", cause, long)
    shown_cst = _thickest_shown_cst(model, run, shakes, weighing)
    if shown_cst >= STILL_FROM_CST:
        empty = "empty, " if weighing.may_be_empty else ""
        cause = (
            f"nothing sloshes, though a liquid of up to {shown_cst:g} cSt would have shown: the "
            f"container may be {empty}brimful, or hold a solid, grains or a paste"
        )
        if model.pipeline.band.shallow:
            cause += ", or be another than the model's"
        return Stillness("still", cause, True)
    liquid = f"a liquid of over {shown_cst:g} cSt" if shown_cst else "even a thin liquid"
    remedy = "hold it farther below the sensor, or use a quieter one"
    if model.observation_model.second == WIDTH:
        liquid, remedy = f"{liquid} in a narrow container", f"name its size, {remedy}"
    cause = f"nothing sloshes, but {liquid} could have stayed unseen: {remedy}"
    return Stillness("", cause, long)


def _obstacle(model: PhysicalModel, run: RunValues) -> str:
    """Why no liquid would have shown, however long the run."""
    deep = not model.pipeline.band.shallow
    if run.is_ring_down:
        return "without the arm's motion it is not known whether anything stirred the container"
    if deep and not run.force_noise_n:
        return "this sensor may not feel so small a slosh: use a force-torque sensor"
    if knows_pose(run) and run.level < _LEVEL:
        return "this joint only spins the container: rock it about a level axis"
    if knows_pose(run) and deep and abs(run.lever_m) < _NEAR_AXIS_M:
        return (
            "the container is too near the rocking axis for its liquid to be driven: hold it from "
            "above, and rock a joint that is 18 cm or more higher"
        )
    if knows_pose(run) and not deep and least_distance_m(run) > FARTHEST_LYING_M:
        return "it hangs far below the axis: if it stands, name it with `--container upright`"
    return ""


def _thickest_shown_cst(
    model: PhysicalModel, run: RunValues, shakes: Sequence[Shake], weighing: Weighing
) -> float:
    seconds = _possible_seconds(model, weighing)
    nearest_m = np.maximum(abs(run.lever_m) - _rise_m(model, run, weighing, seconds), 0)
    farthest_m = np.maximum(nearest_m, 0 if model.pipeline.band.shallow else FARTHEST_UPRIGHT_M)
    shares = (np.arange(_DISTANCES)[:, None, None] + 0.5) / _DISTANCES
    expected = model.observation_model.expected(np.log10(_TRIED_CST), seconds)
    poles = np.exp(expected.decay[-1]), np.exp(expected.resonance[-1])
    distances_m = nearest_m + shares * (farthest_m - nearest_m)
    hidden = chance_of_hiding(run, shakes, *poles, model.mode_at(seconds).mass_kg, distances_m)
    shown = np.logical_and.accumulate(hidden.mean(axis=(0, 2)) <= _MOST_HIDDEN)
    return float(_TRIED_CST[shown].max(initial=0))


def _rise_m(model: PhysicalModel, run: RunValues, weighing: Weighing, seconds: Array) -> Array:
    """How much nearer to the axis the slosh may be than the centre of the whole load.

    A container hangs below the hand, but it sloshes at the top of its liquid.
    """
    if model.observation_model.second == WIDTH:
        areas_m2 = np.pi * (seconds / 200) ** 2
        weighed = len(weighing.volumes_ml)
        depths_m = 1e-6 * np.median(weighing.volumes_ml) / areas_m2 if weighed else seconds / 50
        masses_kg = 1e3 * areas_m2 * depths_m
    else:
        depths_m, masses_kg = model.mode_at(seconds).level_m, 1e3 * seconds * (model.volume_m3 or 0)
    load_kg = np.linalg.norm([run.force_x_n, run.force_y_n, run.force_z_n]) / g
    return masses_kg / np.maximum(load_kg, masses_kg + 1e-9) * depths_m / 2


def _possible_seconds(model: PhysicalModel, weighing: Weighing) -> Array:
    """Equally likely fills; or widths in cm, of containers that could hold what was weighed."""
    observed, ends = model.observation_model, np.array(model.observation_model.likely)
    if observed.second == WIDTH and len(weighing.volumes_ml):
        volumes_ml = np.quantile(weighing.volumes_ml, [0.25, 0.75])
        ends = np.cbrt(4 * volumes_ml / np.pi / _DEPTHS_OVER_WIDTH).clip(*ends)
    return ends[0] * (ends[1] / ends[0]) ** ((np.arange(_SIZES) + 0.5) / _SIZES)
