"""A force-torque sensor at the wrist."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from active_tactile.sensors.fields import field_reader
from active_tactile.sensors.sensor import Frames, Reader, Sensor

AXES = tuple(f"{part}.{axis}" for part in ("force", "torque") for axis in "xyz")
# The weight of 200 g. A sensor drifts by far less during a grasp.
_LOST_N = 2.0
_PARTS = 3


@dataclass(frozen=True)
class Wrench(Sensor):
    """The slosh is sought in the torques, which feel where the liquid lies. Forces check the load.

    With `fields`, those alone are read.
    """

    kind = "wrench"
    types = ("geometry_msgs/msg/WrenchStamped", "geometry_msgs/msg/Wrench")
    noun = "wrench"

    def reader(self, example: Any) -> Reader:
        inside = "wrench." if hasattr(example, "wrench") else ""
        return field_reader(self.fields or [inside + axis for axis in AXES], example)

    def names(self, example: Any) -> list[str]:
        return super().names(example) if self.fields else list(AXES)

    def signal_channels(self, count: int) -> NDArray[np.bool_]:
        return np.arange(count) >= (0 if self.fields else 3)

    def wrenches(self, frames: Frames) -> NDArray[np.float64] | None:
        """An axis that the sensor lacks, and fills with NaN, reads 0."""
        return None if self.fields else np.nan_to_num(np.asarray(frames, dtype=float))

    def grip_flaw(self, frames: Frames, imprint: NDArray[np.float64]) -> str:
        if self.fields:
            return ""
        parts = np.array_split(np.nan_to_num(frames[:, :3] - imprint[:3]), _PARTS)
        shift_n = max(np.linalg.norm(np.median(part, axis=0)) for part in parts)
        swing_n = np.median([np.linalg.norm(part.std(axis=0)) for part in parts])
        if shift_n > _LOST_N + 3 * swing_n:
            return f"the load changed by {shift_n:.1f} N: the bottle was dropped or touched"
        return ""
