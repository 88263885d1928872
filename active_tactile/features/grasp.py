"""A recorded grasp: the shakes of one bottle from picking it up to putting it down."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from active_tactile.features.pipeline import FeaturePipeline, GraspFeatures
from active_tactile.features.trace import Trace
from active_tactile.features.windows import ShakeWindow, UnusableShake


class Dropped(NamedTuple):
    """A shake that could not be used, with its window if it had one."""

    reason: str
    window: ShakeWindow | None


@dataclass(frozen=True, eq=False)
class Grasp:
    """`windows` begin with the opening shake, and are empty if it is missing."""

    run_id: str
    viscosity_cst: float | None
    windows: tuple[ShakeWindow, ...]
    dropped: tuple[Dropped, ...] = ()
    setup: dict[str, Any] = field(default_factory=dict)


def grasp_traces(grasp: Grasp) -> list[Trace]:
    """The shakes through which the grip held, in order."""
    features, traces = GraspFeatures(None), []
    for index, window in enumerate(grasp.windows):
        with suppress(UnusableShake):
            traces.append(features.trace(window, opening=index == 0))
    return traces


def grasp_features(
    grasp: Grasp, pipeline: FeaturePipeline
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The frequencies (n,) and features (n, outputs) of `grasp_traces`."""
    traces = grasp_traces(grasp)
    return np.array([trace.frequency_hz for trace in traces]), pipeline.values(traces)
