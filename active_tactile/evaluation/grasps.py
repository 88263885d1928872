"""From recorded grasps to a comparison of viscosity estimates, with its caveats."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
from joblib import Parallel, delayed

from active_tactile.errors import InputError
from active_tactile.evaluation.comparison import Specimen, compare
from active_tactile.evaluation.outcome import Outcome
from active_tactile.features.grasp import Grasp
from active_tactile.features.pipeline import FeaturePipeline, GraspFeatures
from active_tactile.features.windows import ShakeWindow, UnusableShake
from active_tactile.inference import Model
from active_tactile.inference.arrays import Array
from active_tactile.setups import mismatch
from active_tactile.viscosity import pipeline_of

# Frames are held for this many grasps at a time.
_GRASPS_AT_ONCE = 16


@dataclass(frozen=True)
class DroppedShake:
    """Why a shake is not used, and what the pads felt if it has frames."""

    run_id: str
    reason: str
    pads: Array | None = None  # (2, 486): the mean of the first and of the last tenth of the frames
    load: Array | None = None  # (frames, 2): seconds, and the sum of all texels

    @classmethod
    def of(cls, run_id: str, reason: str, window: ShakeWindow | None) -> "DroppedShake":
        if window is None or not len(window.texels):
            return cls(run_id, reason)
        texels, tenth = window.texels, math.ceil(len(window.texels) / 10)
        pads = np.array([texels[:tenth].mean(axis=0), texels[-tenth:].mean(axis=0)])
        times_s = (window.frame_stamps_ns - window.frame_stamps_ns[0]) / 1e9
        return cls(run_id, reason, pads, np.column_stack([times_s, texels.sum(axis=1)]))


@dataclass
class GraspSet:
    """The usable grasps by run id, and what was set aside."""

    specimens: dict[str, Specimen] = field(default_factory=dict)
    dropped: list[DroppedShake] = field(default_factory=list)
    unlabelled: list[str] = field(default_factory=list)
    unusable: list[str] = field(default_factory=list)
    mismatches: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Evaluation:
    """States are in log10 cSt, and the outcomes' runs are in the order of the specimens."""

    model: Model
    grasps: GraspSet
    outcomes: Mapping[str, Outcome]
    warnings: list[str]
    seed: int


def read_grasp_set(model: Model, grasps: Iterable[Grasp], jobs: int = -1) -> GraspSet:
    """Extract the model's features from every grasp. Raises InputError if none can be used."""
    pipeline, found, remaining = pipeline_of(model), GraspSet(), iter(grasps)
    with Parallel(n_jobs=jobs) as parallel:
        while batch := list(islice(remaining, _GRASPS_AT_ONCE)):
            extracted = parallel(delayed(_extract)(grasp, pipeline) for grasp in batch)
            for grasp, (frequencies_hz, values, dropped) in zip(batch, extracted, strict=True):
                found.dropped += dropped
                if not len(values):
                    found.unusable.append(grasp.run_id)
                elif grasp.viscosity_cst is None or not 0 < grasp.viscosity_cst < math.inf:
                    found.unlabelled.append(grasp.run_id)
                else:
                    state = np.log10([grasp.viscosity_cst])
                    found.specimens[grasp.run_id] = Specimen(state, frequencies_hz, values, 1)
                    reason = mismatch(model.metadata.get("setup", {}), grasp.setup)
                    if reason and reason not in found.mismatches:
                        found.mismatches.append(reason)
    if found.specimens:
        return found
    if found.unlabelled:
        raise InputError("no grasp has a label: give --viscosity CST, or --label NAME=CST")
    example = f" ({found.dropped[0].reason})" if found.dropped else ""
    raise InputError(f"no grasp has a usable shake{example}: see `active-tactile inspect BAG`")


def evaluate(
    model: Model,
    grasps: GraspSet,
    steps: int = 10,
    seed: int = 0,
    jobs: int = -1,
    progress: Callable[[int, int], None] | None = None,
) -> Evaluation:
    """Every strategy on every grasp. As on the rig, a policy repeats no frequency needlessly."""
    specimens = list(grasps.specimens.values())
    outcomes = compare(
        model, specimens, steps=steps, in_rounds=True, seed=seed, jobs=jobs, progress=progress
    )
    return Evaluation(model, grasps, outcomes, _warnings(model, grasps, steps), seed)


def _extract(grasp: Grasp, pipeline: FeaturePipeline) -> tuple[Array, Array, list[DroppedShake]]:
    features, frequencies_hz, values = GraspFeatures(pipeline), [], []
    dropped = [DroppedShake.of(grasp.run_id, *shake) for shake in grasp.dropped]
    for index, window in enumerate(grasp.windows):
        try:
            values.append(features.extract(window, opening=index == 0))
            frequencies_hz.append([window.frequency_hz])
        except UnusableShake as refusal:
            dropped.append(DroppedShake.of(grasp.run_id, refusal.reason, window))
    return np.array(frequencies_hz), np.array(values), dropped


def _warnings(model: Model, grasps: GraspSet, steps: int) -> list[str]:
    trained = set(model.metadata.get("groups", ()))
    seen = [run_id for run_id in grasps.specimens if run_id in trained]
    shakes = np.array([len(specimen.actions) for specimen in grasps.specimens.values()])
    short, cramped, total = np.sum(shakes < steps), np.sum(shakes < 1.5 * steps), len(shakes)
    reasons = list(dict.fromkeys(shake.reason for shake in grasps.dropped))
    warnings = {
        f"{len(seen)} of {total} grasps were in the model's training set ({_some(seen)}), so the "
        "errors are too low: record test grasps with another --seed": seen,
        f"{cramped} of {total} grasps have too few spare shakes for {steps} steps, so the policies "
        f"end up with much the same ones: record with --shakes {3 * (steps - 1)}": (
            cramped and steps > 1
        ),
        f"{short} of {total} grasps have fewer than {steps} usable shakes: their last belief "
        "stands for the remaining steps": short,
        f"grasps without a label are left out ({_some(grasps.unlabelled)}): give --viscosity CST, "
        "or --label NAME=CST": grasps.unlabelled,
        f"grasps without a usable shake are left out ({_some(grasps.unusable)})": grasps.unusable,
        f"{len(grasps.dropped)} of the shakes had to be dropped ({_some(reasons)})": reasons,
    }
    return [text for text, applies in warnings.items() if applies] + grasps.mismatches


def _some(names: list[str]) -> str:
    return "; ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
