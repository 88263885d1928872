"""A force-torque sensor whose driver sends a Twist, as some for ATI's sensors do."""

from dataclasses import dataclass
from typing import Any

from active_tactile.sensors.fields import field_reader
from active_tactile.sensors.sensor import Reader
from active_tactile.sensors.wrench import Wrench


@dataclass(frozen=True)
class TwistAsWrench(Wrench):
    """`linear` is the force and `angular` the torque. Most Twists are speeds, so none is sought."""

    types = ("geometry_msgs/msg/TwistStamped", "geometry_msgs/msg/Twist")
    found_by_type = False

    def reader(self, example: Any) -> Reader:
        inside = "twist." if hasattr(example, "twist") else ""
        axes = [f"{inside}{part}.{axis}" for part in ("linear", "angular") for axis in "xyz"]
        return field_reader(self.fields or axes, example)
