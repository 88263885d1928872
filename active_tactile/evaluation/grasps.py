"""From recorded grasps to a comparison of methods and policies, with its caveats."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

import numpy as np
from joblib import Parallel, delayed

from active_tactile import meters
from active_tactile.errors import InputError
from active_tactile.evaluation.closed_loops import Options, run_closed_loops
from active_tactile.evaluation.comparison import Specimen
from active_tactile.evaluation.evaluation import DroppedShake, Evaluation
from active_tactile.evaluation.recorded import RecordedRig, RecordedShakes, doubt_about, nearest
from active_tactile.features.grasp import Dropped, Grasp
from active_tactile.features.pipeline import FeaturePipeline
from active_tactile.hardware.shake import Shake
from active_tactile.inference import POLICIES, Model
from active_tactile.inference.arrays import Array
from active_tactile.probing import ActionSpace, ClosedLoop, Limits, Quantity, Reading, stored
from active_tactile.probing.policies import Policy
from active_tactile.sensors.sdh import SdhPads

# Frames are held for this many grasps at a time.
_GRASPS_AT_ONCE = 16
# A fixed policy soon spills over to the nearest shakes, so neighbours would differ little.
_MOST_FIXED_SHAKES = 5


@dataclass(frozen=True)
class LabelledShakes:
    recorded: RecordedShakes
    state: Array  # NaN for a quantity that has no label


@dataclass
class GraspSet:
    """The usable grasps by run id, and what was set aside."""

    quantities: tuple[Quantity, ...]
    usable: dict[str, LabelledShakes] = field(default_factory=dict)
    dropped: list[DroppedShake] = field(default_factory=list)
    unlabelled: list[str] = field(default_factory=list)
    unusable: list[str] = field(default_factory=list)
    mismatches: list[str] = field(default_factory=list)


def read_grasp_set(model: Model, grasps: Iterable[Grasp], jobs: int = -1) -> GraspSet:
    """Reduce every grasp to its traces. Raises InputError if none can be used."""
    pipeline, remaining = stored.pipeline_of(model), iter(grasps)
    found = GraspSet(meters.open_meter(model).quantities)
    with Parallel(n_jobs=jobs) as parallel:
        while batch := list(islice(remaining, _GRASPS_AT_ONCE)):
            reduced = parallel(delayed(_reduce)(grasp, pipeline) for grasp in batch)
            for grasp, (recorded, dropped) in zip(batch, reduced, strict=True):
                found.dropped += dropped
                state = np.array([one.state_in(grasp.labels) for one in found.quantities])
                if not recorded.shakes:
                    found.unusable.append(grasp.run_id)
                elif math.isnan(state[0]):
                    found.unlabelled.append(grasp.run_id)
                else:
                    found.usable[grasp.run_id] = LabelledShakes(recorded, state)
                    reason = doubt_about(grasp, model)
                    if reason and reason not in found.mismatches:
                        found.mismatches.append(reason)
    if found.usable:
        return found
    if found.unlabelled:
        raise InputError(f"no grasp has a label: {_how_to_label(found.quantities[0])}")
    example = f" ({found.dropped[0].reason})" if found.dropped else ""
    raise InputError(f"no grasp has a usable shake{example}: see `active-tactile inspect BAG`")


def evaluate(model: Model, grasps: GraspSet, options: Options) -> Evaluation:
    """Every strategy on every grasp, in the loop that runs on the rig."""
    usable = list(grasps.usable.values())
    starts = {
        name: (grasp.state, partial(_start, grasp.recorded, options.limits, options.known))
        for name, grasp in grasps.usable.items()
    }
    choosing = not all(grasp.recorded.traces[0].is_ring_down for grasp in usable)
    found = run_closed_loops(model, starts, options, _fixed_shakes(usable), choosing=choosing)
    return replace(
        found,
        warnings=[*_warnings(model, grasps, found, options), *found.warnings],
        dropped=grasps.dropped,
        model=model,
        specimens=_specimens(model, usable),
    )


def _start(
    recorded: RecordedShakes,
    limits: Limits,
    known: meters.Known,
    model: Model,
    method: str,
    policy: str | Policy | Shake,
    seed: int,
) -> tuple[ClosedLoop, RecordedRig]:
    """Whatever a policy asks for, it gets the grasp's first shake and then the nearest unused."""
    if isinstance(policy, str) and policy in POLICIES:
        return meters.open_loop(model, limits, method, policy, seed, known), RecordedRig(recorded)
    wish = policy if isinstance(policy, Shake) else meters.own_policy(policy)

    def choose(space: ActionSpace, shakes: Sequence[Shake], reading: Reading) -> Shake | None:
        if not shakes:
            return space.shakes[0]
        wanted = wish if isinstance(wish, Shake) else wish(space, shakes, reading)
        return nearest(space.shakes, wanted) if wanted else None

    meter = meters.open_meter(model, method, "active", seed, known)
    return ClosedLoop(meter, limits, choose), RecordedRig(recorded)


def _reduce(grasp: Grasp, pipeline: FeaturePipeline) -> tuple[RecordedShakes, list[DroppedShake]]:
    recorded, dropped = RecordedShakes.of(grasp, pipeline)
    return recorded, [_shown(grasp.run_id, shake) for shake in dropped]


def _shown(run_id: str, dropped: Dropped) -> DroppedShake:
    reason, window = dropped
    if window is None or not len(window.channels):
        return DroppedShake(run_id, reason)
    frames, tenth = window.channels, math.ceil(len(window.channels) / 10)
    ends = np.array([frames[:tenth].mean(axis=0), frames[-tenth:].mean(axis=0)])
    times_s = (window.frame_stamps_ns - window.frame_stamps_ns[0]) / 1e9
    pads = ends if isinstance(window.sensor, SdhPads) else None
    return DroppedShake(run_id, reason, pads, np.column_stack([times_s, frames.sum(axis=1)]))


def _fixed_shakes(grasps: Sequence[LabelledShakes]) -> Sequence[Shake]:
    """The distinct recorded shakes, thinned evenly if there are many."""
    shakes = stored.distinct(shake for grasp in grasps for shake in grasp.recorded.shakes)
    return shakes[:: math.ceil(len(shakes) / _MOST_FIXED_SHAKES)]


def _specimens(model: Model, grasps: Sequence[LabelledShakes]) -> list[Specimen]:
    """For drawing a learnt model of one state over the test shakes."""
    if not model.channels or len(model.state_names) > 1 or model.action_names != ("frequency_hz",):
        return []
    return [
        Specimen(grasp.state, np.c_[[one.frequency_hz for one in grasp.recorded.shakes]], values)
        for grasp in grasps
        if (values := grasp.recorded.values) is not None
    ]


def _warnings(model: Model, grasps: GraspSet, found: Evaluation, options: Options) -> list[str]:
    steps = next(iter(found.outcomes.values())).spent.shape[1]
    trained = set(model.metadata.get("groups", ()))
    seen = [run_id for run_id in grasps.usable if run_id in trained]
    shakes = np.array([len(grasp.recorded.shakes) for grasp in grasps.usable.values()])
    short, cramped, total = np.sum(shakes < steps), np.sum(shakes < 1.5 * steps), len(shakes)
    reasons = list(dict.fromkeys(shake.reason for shake in grasps.dropped))
    warnings = {
        f"{len(seen)} of {total} grasps were in the model's training set ({_some(seen)}), so the "
        "errors are too low: record other test grasps (a simulator takes --seed)": seen,
        f"{cramped} of {total} grasps have too few spare shakes for {steps} steps, so the policies "
        f"end up with much the same ones: record with --shakes {3 * (steps - 1)}": (
            cramped and steps > 1
        ),
        f"{short} of {total} grasps have fewer than {steps} usable shakes: their last belief "
        "stands for the remaining steps": short,
        f"grasps without a label are left out ({_some(grasps.unlabelled)}): "
        f"{_how_to_label(grasps.quantities[0])}": grasps.unlabelled,
        f"grasps without a usable shake are left out ({_some(grasps.unusable)})": grasps.unusable,
        f"{len(grasps.dropped)} of the shakes had to be dropped ({_some(reasons)})": reasons,
        "your policies get the nearest recorded shake: --rig sim frees them": options.policies,
    }
    return [text for text, applies in warnings.items() if applies] + grasps.mismatches


def _how_to_label(quantity: Quantity) -> str:
    if quantity.name == "viscosity_cst":
        return "give --viscosity CST, or --label NAME=CST"
    among = f" (one of {', '.join(quantity.classes)})" if quantity.classes else ""
    return f"give --corrections FILE, with lines `NAME: {{{quantity.name}: …}}`{among}"


def _some(names: list[str]) -> str:
    return "; ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
