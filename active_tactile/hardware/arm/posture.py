"""Whether rocking a joint in a pose can drive a slosh, from the directions of the joints' axes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from active_tactile.errors import InputError
from active_tactile.hardware.arm.trajectory import Array

_AXES = {
    sign + name: scale * np.eye(3)[index]
    for index, name in enumerate("xyz")
    for sign, scale in (("", 1), ("-", -1))
}
_STEEP = np.cos(np.radians(30))  # a steeper axis tilts the hand by less than half of its angle


@dataclass(frozen=True)
class Posture:
    """Each number is the sine of an axis's slope: 0 if it is level, 1 if it is vertical."""

    rocking_joint: str
    wrist_joint: str  # the last but one, which swings the hand
    rocking_slope: float
    hand_slope: float  # of the last joint's axis, along which the hand points
    rolls: bool  # whether the rocking joint is the last

    @classmethod
    def of(
        cls, joints: Sequence[str], axes: Sequence[str], rocking: int, pose_rad: Array
    ) -> "Posture":
        """`axes` gives each joint's direction with the arm at zero, where z is up."""
        slopes = np.abs(axis_directions(axes, pose_rad)[:, 2]).tolist()
        last = len(joints) - 1
        return cls(joints[rocking], joints[last - 1], slopes[rocking], slopes[-1], rocking == last)

    @property
    def fault(self) -> str:
        """Why no shake would tilt the container, with the remedy; or nothing."""
        if self.rocking_slope < _STEEP:
            return ""
        if self.rolls:
            remedy = f"add the line `rocking_joint: {self.wrist_joint}` to the `config:=` file"
        else:
            remedy = "point the hand down, with that axis level"
        return (
            f"{self.rocking_joint} stands {np.degrees(np.arccos(min(self.rocking_slope, 1))):.0f}° "
            f"from the vertical, so it turns the container without rocking it: {remedy}"
        )

    @property
    def from_the_side(self) -> bool:
        """Whether an upright container stands beside the rocking axis, and not below it."""
        return self.rolls or self.hand_slope < 0.5


def check_axes(axes: Sequence[str], joints: int) -> None:
    if axes and (len(axes) != joints or not set(axes) <= set(_AXES)):
        raise InputError(
            f"`joint_axes` needs one of {', '.join(_AXES)} for each of {joints} joints"
        )


def axis_directions(axes: Sequence[str], pose_rad: Array) -> Array:
    """(joints, 3): where each axis points in this pose. Each joint turns all those after it."""
    directions = np.array([_AXES[name] for name in axes])
    for joint, angle in enumerate(pose_rad):
        axis, later = directions[joint], directions[joint + 1 :]
        along = np.outer(later @ axis, axis)  # Rodrigues' formula
        later[:] = along + (later - along) * np.cos(angle) + np.cross(axis, later) * np.sin(angle)
    return directions
