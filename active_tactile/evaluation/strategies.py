"""Comparing models and policies on the same grasps, recorded or simulated."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from active_tactile import meters, setups
from active_tactile.errors import InputError
from active_tactile.evaluation import grasps as recorded
from active_tactile.evaluation import simulated
from active_tactile.evaluation.closed_loops import Options, run_closed_loops
from active_tactile.evaluation.comparison import seed_of
from active_tactile.evaluation.evaluation import Evaluation
from active_tactile.evaluation.simulated import Setting
from active_tactile.features.grasp import Grasp
from active_tactile.inference import Model
from active_tactile.probing import ClosedLoop, Limits
from active_tactile.probing.loop import MAX_SHAKES, USUAL_SHAKES, Rig
from active_tactile.probing.policies import Policy
from active_tactile.simulation.conditions import Conditions, true_labels
from active_tactile.simulation.recording import simulated_setup
from active_tactile.viscosity.known import container_of, vouched_for

USUAL_GRASPS, MAX_GRASPS = 20, 10_000

Item = TypeVar("Item")


def evaluate(
    models: Sequence[str | Path] | Mapping[str, str | Path | Model],
    grasps: int | Iterable[Grasp] | Callable[[], Iterable[Grasp]] = USUAL_GRASPS,
    policies: Sequence[str | Policy] | Mapping[str, str | Policy] = (),
    *,
    steps: int = 0,
    seconds: float = 0.0,
    known_fill: float = 0.0,
    setting: Setting | None = None,
    seed: int = 0,
    jobs: int = -1,
    progress: Callable[[int, int], None] | None = None,
) -> Evaluation:
    """Each model's methods and policies, and the user's `policies`, on the same grasps.

    `grasps` is how many to simulate in closed loop, with the rig and liquids of a `setting`; or
    recorded ones, or a function that reads them afresh for each model. A run ends after `steps`
    shakes or `seconds` of robot time, or after ten shakes with neither.
    """
    opened = {
        name: model if isinstance(model, Model) else meters.open_model(str(model))
        for name, model in _by_name(models, "model").items()
    }
    if not opened:
        raise InputError("name at least one model, such as `sim` or `paper`")
    # No shake with its rest takes under half a second.
    limits = Limits(steps or int(min(2 * seconds, MAX_SHAKES)) or USUAL_SHAKES, seconds)
    own, known = _by_name(policies, "policy"), vouched_for(known_fill)
    options = Options(limits, own, known, seed, jobs, progress)
    if isinstance(grasps, int):
        if not 1 <= grasps <= MAX_GRASPS:
            raise InputError(f"simulate 1 to {MAX_GRASPS} grasps, not {grasps}")
        setting = setting or Setting()
        parts = {
            name: _simulate(model, grasps, _suited(setting, model, opened.values()), options)
            for name, model in opened.items()
        }
    else:
        read = grasps if callable(grasps) else partial(iter, list(grasps))
        parts = {
            name: recorded.evaluate(model, recorded.read_grasp_set(model, read(), jobs), options)
            for name, model in opened.items()
        }
    return Evaluation.merged(parts)


def _by_name(items: Sequence[Item] | Mapping[str, Item], noun: str) -> dict[str, Item]:
    if isinstance(items, Mapping):
        return dict(items)
    listed: Any = [items] if isinstance(items, str | Path | Model) or callable(items) else items
    names = [
        one.hash if isinstance(one, Model) else getattr(one, "__name__", str(one)) for one in listed
    ]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(
            f"the {noun} {twice[0]} is given twice: give each once, under its own name"
        )
    return dict(zip(names, listed, strict=True))


def _suited(setting: Setting, model: Model, models: Iterable[Model]) -> Setting:
    """Unless the rig is given: the first container that a model names, and this model's sensor."""
    if setting.conditions != Conditions():
        return setting
    container = next(filter(None, map(container_of, models)), "")
    conditions = Conditions.holding(container) if container else Conditions()
    setup = model.metadata.get("setup", {})
    on_pads = "rig" in setup and "sensor" not in setup
    return replace(setting, conditions=replace(conditions, sensor="sdh" if on_pads else "wrist"))


def _simulate(model: Model, count: int, setting: Setting, options: Options) -> Evaluation:
    fill = setting.fill or options.known.get("fill")
    setting = replace(
        setting, limits=options.limits, fill=fill, known=options.known or setting.known
    )
    quantities, grasps = meters.open_meter(model).quantities, {}
    for number in range(count):
        seed = seed_of(options.seed, number)
        viscosity_cst, grasp = setting.grasp(seed)
        labels = true_labels(viscosity_cst, grasp.conditions.filled(grasp.draw.fill))
        state = np.array([quantity.state_in(labels) for quantity in quantities])
        if np.isnan(state[0]):
            raise InputError(
                f"the simulator does not know the true {quantities[0].name}: evaluate this model "
                "on labelled recordings"
            )
        grasps[f"sim-{seed:08x}"] = state, partial(_start, setting, seed)
    found = run_closed_loops(model, grasps, options)
    setup = simulated_setup(sensor=grasp.conditions.sensor)
    doubt = setups.doubt(model.metadata.get("setup", {}), setup)
    return replace(found, warnings=[*found.warnings, *filter(None, [doubt])])


def _start(
    setting: Setting, grasp_seed: int, model: Model, method: str, policy: Any, seed: int
) -> tuple[ClosedLoop, Rig]:
    setting = replace(setting, method=method, policy=policy)
    return simulated.start(model, setting, setting.grasp(grasp_seed)[1], seed)
