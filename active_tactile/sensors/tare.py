"""The tare: what a wrist reads of the empty hand, against which a container is weighed."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from active_tactile.errors import InputError
from active_tactile.sensors.sensor import Sensor

Pose = Mapping[str, float]  # the angles of joints, by their names

TARE_S = 2.0  # A UR5e's noise averages to under 1 g in this time, and its drift is as small.
_SHORTEST_S = 0.5
_BLOCKS = 8  # Their means' scatter shows slow noise and touches, which that of samples would not.
_STILL_RAD = 0.002
_N_PER_G = 9.81e-3
_NO_FORCES = (
    "weighing needs all six axes of a force-torque sensor, in known units such as N and N·m, and "
    "this sensor gives no wrench"
)


@dataclass(frozen=True)
class Tare:
    """`force_n` is the mean force with the sensor's bias, and `std_n` its standard error."""

    force_n: tuple[float, float, float]
    std_n: float
    stamp_ns: int  # of its middle
    pose: Pose

    @classmethod
    def of(
        cls,
        sensor: Sensor,
        frames: Sequence[tuple[int, NDArray[Any]]],
        poses: Sequence[tuple[int, Pose]],
    ) -> Self:
        """From the last TARE_S of stamped samples in which the arm rests. Raises InputError."""
        if not frames:
            raise InputError("the sensor sent no samples to weigh the hand with: check its driver")
        if (wrenches := sensor.wrenches(np.array([values for _, values in frames]))) is None:
            raise InputError(_NO_FORCES)
        pose = {joint: angle for _, one in poses for joint, angle in one.items()}
        stamps_ns = np.array([stamp_ns for stamp_ns, _ in frames])
        moved_ns = [stamp_ns for stamp_ns, one in poses if moved_rad(pose, one) > _STILL_RAD]
        at_rest = stamps_ns > max([stamps_ns[-1] - round(TARE_S * 1e9), *moved_ns])
        if not (read := at_rest & wrenches.any(axis=1)).any() and at_rest.any():
            raise InputError("the sensor sends only zeros: check its driver")
        stamps_ns, forces_n = stamps_ns[read], wrenches[read, :3]
        if len(stamps_ns) < _BLOCKS or np.ptp(stamps_ns) < _SHORTEST_S * 1e9:
            raise InputError(
                f"a tare must end with {_SHORTEST_S} s or more of samples in which the arm rests"
            )
        means_n = np.array([block.mean(axis=0) for block in np.array_split(forces_n, _BLOCKS)])
        std_n = math.sqrt(means_n.var(axis=0, ddof=1).mean() / _BLOCKS)
        x_n, y_n, z_n = forces_n.mean(axis=0).tolist()
        return cls((x_n, y_n, z_n), std_n, (int(stamps_ns[0]) + int(stamps_ns[-1])) // 2, pose)

    @property
    def precision(self) -> str:
        return f"to within {max(2 * self.std_n / _N_PER_G, 1):.0f} g"


def moved_rad(first: Pose, second: Pose) -> float:
    """The largest difference of a joint that both have; NaN if they share none."""
    return max(
        (abs(first[joint] - second[joint]) for joint in first.keys() & second), default=math.nan
    )


def as_known(
    force_n: Sequence[float], std_n: float, age_s: float, moved_rad: float
) -> dict[str, float]:
    """A tare among a run's known values. An age or a movement of NaN is not known."""
    known = {f"tare_{axis}_n": force for axis, force in zip("xyz", force_n, strict=True)}
    known |= {"tare_std_n": std_n, "tare_age_s": age_s, "tare_moved_rad": moved_rad}
    return {name: float(value) for name, value in known.items() if math.isfinite(value)}
