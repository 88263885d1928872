"""Where the hand holds a container, and the wrench that the two put on the wrist.

Places count from the rocking axis in a frame that turns with the hand: x along the motion, y along
a level axis, and z up. A positive angle lowers the side at +x.
"""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from active_tactile.simulation.lying import GRAVITY

Array = NDArray[np.float64]
Grasp = Literal["above", "side"]

REACH_M = 0.21  # from the flange to the container, in a grasp from the side
HAND_KG = 1.95
HAND_CENTRE_M = np.array([0.002, 0.001, 0.07])  # in the sensor's frame
HAND_INERTIA_KGM2 = 0.003
# The sensor's axes, as rows, and its place. From above it lies as below a UR5e's fifth joint.
_SENSORS = {
    "side": (np.array([[0.0, 0, -1], [-1, 0, 0], [0, 1, 0]]), np.array([0, -REACH_M, 0])),
    "above": (np.diag([1.0, -1, -1]), np.array([0, 0, -0.1])),
}


def wrench_at(place_m: ArrayLike, forces_n: Array) -> Array:
    """(n, 6): of forces, (n, 3), that act at one place."""
    x, y, z = np.asarray(place_m).tolist()
    return np.hstack([forces_n, forces_n @ [[0, z, -y], [-z, 0, x], [y, -x, 0]]])


class Hand:
    """It turns about an axis that rises by `axis_tilt_rad`, and is `off_level_rad` from upright."""

    def __init__(
        self, grasp: Grasp = "side", axis_tilt_rad: float = 0.0, off_level_rad: float = 0.0
    ) -> None:
        self._axes, self._sensor_m = _SENSORS[grasp]
        self._off_level_rad = off_level_rad
        self.axis = np.array([0, math.cos(axis_tilt_rad), math.sin(axis_tilt_rad)])
        self._turn = wrench_at(self.axis, np.eye(3))[:, 3:]  # r @ this is the axis × r

    def pulls(self, place_m: Array, motion: Array) -> Array:
        """(n, 3) in m/s²: gravity less the acceleration of a place.

        `motion` is (3, n): the angle, its speed and its acceleration.
        """
        angles, speeds, accelerations = motion
        angles, gravity = angles + self._off_level_rad, np.array([0, 0, -GRAVITY])
        swung, moved = gravity @ self._turn, place_m @ self._turn
        terms = np.array([np.sin(angles), 1 - np.cos(angles), accelerations, speeds**2])
        return gravity + terms.T @ [-swung, swung @ self._turn, -moved, -moved @ self._turn]

    def sensed(self, place_m: Array, forces_n: Array, moments_nm: Array) -> Array:
        """(n, 6) at the sensor: of forces and moments, both (n, 3), at a place."""
        wrenches = wrench_at(self._axes @ (place_m - self._sensor_m), forces_n @ self._axes.T)
        wrenches[:, 3:] += moments_nm @ self._axes.T
        return wrenches

    def own_wrench(self, motion: Array) -> Array:
        """(n, 6): the weight and the inertia of the hand alone."""
        centre_m = self._sensor_m + HAND_CENTRE_M @ self._axes
        moments_nm = np.outer(-HAND_INERTIA_KGM2 * motion[2], self.axis)
        return self.sensed(centre_m, HAND_KG * self.pulls(centre_m, motion), moments_nm)

    def joint_torques(self, wrenches: Array) -> Array:
        """(n,): the torque of the sensor's wrenches about the rocking axis."""
        moved = self._sensor_m @ self._turn
        return wrenches @ np.r_[self._axes @ moved, self._axes @ self.axis]
