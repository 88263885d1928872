"""A recorded grasp: the shakes of one bottle from picking it up to putting it down."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from active_tactile.features.pipeline import FeaturePipeline, GraspFeatures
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


def grasp_features(
    grasp: Grasp, pipeline: FeaturePipeline
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The frequencies (n,) and features (n, outputs) of the grasp's usable shakes, in order."""
    features, frequencies_hz, rows = GraspFeatures(pipeline), [], []
    for index, window in enumerate(grasp.windows):
        with suppress(UnusableShake):
            rows.append(features.extract(window, opening=index == 0))
            frequencies_hz.append(window.frequency_hz)
    return np.array(frequencies_hz), np.reshape(rows, (len(rows), len(pipeline.output_names)))
