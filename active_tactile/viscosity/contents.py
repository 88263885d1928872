"""What a container holds when nothing sloshes: something still, nothing, or it cannot be told."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.constants import g
from scipy.special import ndtr, softmax

from active_tactile.hardware.shake import Shake
from active_tactile.probing.reading import Contents
from active_tactile.viscosity.detection import expected_evidence, knows_pose, least_distance_m
from active_tactile.viscosity.fit.features import LEAST_SLOSH_EVIDENCE, RunValues
from active_tactile.viscosity.observation_model import FILLS
from active_tactile.viscosity.physical_model import PhysicalModel
from active_tactile.viscosity.quantities import WIDTH
from active_tactile.viscosity.response import Array
from active_tactile.viscosity.slosh_grid import FARTHEST_LYING_M, FARTHEST_UPRIGHT_M, Modes
from active_tactile.viscosity.tilt import rings_steadily
from active_tactile.viscosity.weighing import Weighing

# Contents are still only if, of all liquids up to this viscosity, at most this share would have
# shown as little as the run did. They are log-uniform from 1 cSt, in any likely size and place.
STILL_UP_TO_CST, _MOST_HIDDEN = 500.0, 0.001
_MOST_HIDDEN_AT_LIMIT = 0.05  # of the liquids at the viscosity that is stated
_TRIED_CST = np.array([1, 3, 10, 30, 60, 100, 150, 200, 300, 400, 500, 700, 1000, 1500, 2000, 3000])
_SIZES, _DISTANCES = 24, 6
# A fit finds this share of a faint slosh's evidence, and its root scatters by this much, as
# measured on simulated liquids. Less evidence than noise gives says no more.
_FOUND_SHARE, _NOISE_EVIDENCE, _SCATTER = 0.6, 3.0, 1.2
# Log-normal. 95% lie between a wide jar's 0.6 and a full wine bottle's 3.3.
_DEPTH_OVER_WIDTH, _DEPTH_SPREAD = 1.4, 0.44
_SPOONFULS_ML = 50.0  # A deep liquid in the narrowest container.
_LEVEL = 0.5  # An axis within 30° of the vertical mostly spins the container.
# The rocking's pull and its tilt cancel at g/ω², under 4 cm below the axis for any deep liquid.
_NEAR_AXIS_M = 0.08
PATIENCE_S = 18.5  # A further long shake would begin another window of the fit.


class Stillness(NamedTuple):
    """`cause` says why there is no viscosity. `settled` means that more shakes would not help."""

    contents: Contents
    cause: str
    settled: bool


class Liquids(NamedTuple):
    """What a container might hold. The arrays broadcast to (distances, viscosities, sizes)."""

    modes: Modes
    distances_m: Array
    chances: Array  # which sum to 1 at any viscosity


def judge_stillness(
    model: PhysicalModel, run: RunValues, shakes: Sequence[Shake], weighing: Weighing, found: float
) -> Stillness:
    """Of a run in which nothing sloshes. `found` is the most evidence that a fit of it has had."""
    if weighing.is_empty:
        most_g = np.quantile(weighing.masses_g, 0.975)
        cause = f"nothing sloshes, and at most {most_g:.0f} g are weighed beside the container"
        return Stillness("empty", cause, True)
    if len(weighing.volumes_ml) and np.quantile(weighing.volumes_ml, 0.975) < _least_ml(model):
        return Stillness("", "nothing sloshes, but so little liquid would not have shown", True)
    if obstacle := _obstacle(model, run):
        # In a poor pose, two shakes after the opening and the slow one may still show a liquid.
        settled = not knows_pose(run) or len(shakes) >= 4
        return Stillness("", f"nothing sloshes, but {obstacle}", settled)
    long = sum(shake.period_s for shake in shakes) > PATIENCE_S
    if run.force_noise_n and not knows_pose(run):
        cause = "nothing sloshes, but only a slow shake would show whether a liquid was driven"
        return Stillness("", cause, long)
    if run.opened and not model.pipeline.band.shallow:
        cause = "nothing sloshes, but the rig's friction, play or filters could hide a thick liquid"
        return Stillness("", cause, long)
    if found >= LEAST_SLOSH_EVIDENCE:
        cause = "nothing sloshes for sure, but something swung: grip firmly, and measure again"
        return Stillness("", cause, long)
    if not model.pipeline.band.shallow and rings_steadily(run, shakes):
        cause = "nothing sloshes for sure; a thin liquid or a hum may ring on: stop any vibration"
        return Stillness("", cause, long)
    hidden = chances_of_hiding(model, run, shakes, weighing, found)
    shown_cst = _TRIED_CST[np.logical_and.accumulate(hidden <= _MOST_HIDDEN_AT_LIMIT)].max(
        initial=0
    )
    if hidden @ viscosity_shares(STILL_UP_TO_CST) <= _MOST_HIDDEN:
        empty = "empty or nearly so, " if weighing.may_be_empty else ""
        cause = (
            f"nothing sloshes, though a liquid of up to {shown_cst:g} cSt would have shown: the "
            f"container may be {empty}brimful, or hold a solid, grains or a paste"
        )
        if model.pipeline.band.shallow:
            cause += ", or be another than the model's"
        return Stillness("still", cause, True)
    hidden_by = "narrow or shallow" if model.observation_model.second == WIDTH else "shallow"
    liquid = (
        f"a {hidden_by} liquid, or one of over {shown_cst:g} cSt," if shown_cst else "any liquid"
    )
    remedy = "hold it farther below the sensor, or use a quieter one"
    if model.observation_model.second == WIDTH:
        remedy = f"name its size, {remedy}"
    cause = f"nothing sloshes, but {liquid} could have stayed unseen: {remedy}"
    return Stillness("", cause, long)


def _least_ml(model: PhysicalModel) -> float:
    """That the model has a slosh for."""
    return max(1e6 * FILLS[0] * (model.volume_m3 or 0), _SPOONFULS_ML)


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
            "the container seems too near the rocking axis for its liquid to be driven: hold it "
            "from above, and rock a joint that is 18 cm or more higher, or else sample faster"
        )
    if knows_pose(run) and not deep and least_distance_m(run) > FARTHEST_LYING_M:
        return "it hangs far below the axis: if it stands, name it with `--container upright`"
    return ""


def chances_of_hiding(
    model: PhysicalModel, run: RunValues, shakes: Sequence[Shake], weighing: Weighing, found: float
) -> Array:
    """At each viscosity, that a liquid would have given no more evidence than was `found`."""
    liquids = possible_liquids(model, run, weighing)
    evidence = expected_evidence(liquids.modes, liquids.distances_m, run, shakes)[0]
    apart = np.sqrt(max(found, _NOISE_EVIDENCE)) - np.sqrt(_FOUND_SHARE * evidence)
    return (ndtr(apart / _SCATTER) * liquids.chances).sum(axis=(0, 2))


def possible_liquids(model: PhysicalModel, run: RunValues, weighing: Weighing) -> Liquids:
    """Of the fills, or the widths, that could hold what was weighed."""
    seconds, modes = _modes_of(model)
    chances = np.ones(_SIZES)
    if len(volumes_ml := weighing.volumes_ml):
        volumes_ml = np.quantile(volumes_ml, np.linspace(0.05, 0.95, 10)).clip(1)[:, None]
        usual_ml = np.pi / 4 * seconds**3 * _DEPTH_OVER_WIDTH
        if model.observation_model.second != WIDTH:
            usual_ml = 1e6 * seconds * model.volume_m3 if model.volume_m3 else 1 + 0 * seconds
        apart = np.log(volumes_ml / usual_ml) / _DEPTH_SPREAD
        chances = softmax(-(apart**2) / 2, axis=1).sum(axis=0)
    nearest_m = np.maximum(
        abs(run.lever_m) * knows_pose(run) - _rise_m(model, run, weighing, seconds), 0
    )
    farthest_m = np.maximum(nearest_m, 0 if model.pipeline.band.shallow else FARTHEST_UPRIGHT_M)
    shares = (np.arange(_DISTANCES)[:, None, None] + 0.5) / _DISTANCES
    distances_m = nearest_m + shares * (farthest_m - nearest_m)
    return Liquids(modes, distances_m, chances / chances.sum() / _DISTANCES)


def viscosity_shares(thickest_cst: float) -> Array:
    """Of a log-uniform prior up to this, at the viscosities of `Liquids`."""
    shares = np.gradient(np.log(_TRIED_CST.clip(max=thickest_cst)))
    return shares / shares.sum()


@lru_cache(maxsize=16)
def _modes_of(model: PhysicalModel) -> tuple[Array, Modes]:
    """The likely fills, or widths in cm, and their modes on a wall that damps the most."""
    low, high = model.observation_model.likely
    # A wide, shallow liquid rings so slowly that the rocking's pull and its tilt may cancel.
    shallowest = model.volume_m3 and not model.pipeline.band.shallow
    seconds = np.geomspace(FILLS[0] if shallowest else low, high, _SIZES)
    expected = model.observation_model.expected(np.log10(_TRIED_CST), seconds)
    decays, resonances_hz = np.exp(expected.decay[-1]), np.exp(expected.resonance[-1])
    # Less of a thick liquid rings, by the Navier-Stokes equations (`benchmarks.upright_liquid`).
    masses_kg = model.mode_at(seconds).mass_kg * np.exp(-decays / (2 * np.pi * resonances_hz))
    return seconds, Modes(decays, resonances_hz, masses_kg)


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
