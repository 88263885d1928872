"""A force-torque sensor between the flange and the hand, with the flaws of a cheap one.

Its frame has z along the fingers, which is the axis of the rocking, y along the bottle, and x down.
A wrench is the force in N and then the torque in N·m that the hand puts on the sensor.
"""

import numpy as np
from numpy.typing import NDArray

from active_tactile.simulation.scanner import Scanner
from active_tactile.viscosity.damping import GRAVITY

RATE_HZ = 100.0
REACH_M = 0.21  # from the flange to the bottle's axis
EMPTY_BOTTLE_KG = 0.1
HAND_KG = 1.95
HAND_CENTRE_M = np.array([0.002, 0.001, 0.07])
HAND_INERTIA_KGM2 = 0.003

NOISE = np.array([0.1, 0.1, 0.1, 0.005, 0.005, 0.003])
RESOLUTION = np.array([0.01, 0.01, 0.01, 0.001, 0.001, 0.001])
# In units of NOISE: the bias of a grasp, its steady drift in a second, and its walk in a second.
BIAS, DRIFT, WALK = 20.0, 0.02, 0.1
CROSSTALK = 0.01  # of each channel into each, as shares of their ranges
_RANGES = np.array([300.0, 300.0, 300.0, 30.0, 30.0, 30.0])
_INTERVAL_SPREAD_S = 0.0002


def weight_n(mass_kg: float, tilts_rad: NDArray[np.float64]) -> NDArray[np.float64]:
    """(n, 3), in the frame that tilts."""
    directions = [np.cos(tilts_rad), -np.sin(tilts_rad), np.zeros_like(tilts_rad)]
    return mass_kg * GRAVITY * np.stack(directions, axis=1)


def wrench_at(place_m: NDArray[np.float64], forces_n: NDArray[np.float64]) -> NDArray[np.float64]:
    """(n, 6): of forces, (n, 3), that act at one place."""
    return np.hstack([forces_n, np.cross(place_m, forces_n)])


def hand_wrench(
    tilts_rad: NDArray[np.float64], accelerations: NDArray[np.float64]
) -> NDArray[np.float64]:
    """(n, 6): the weight and the inertia of the hand alone."""
    wrench = wrench_at(HAND_CENTRE_M, weight_n(HAND_KG, tilts_rad))
    wrench[:, 5] -= HAND_INERTIA_KGM2 * accelerations
    return wrench


class Wrist:
    """The sensor during one grasp that closes at `start_s`. Stamps are `delay_s` late."""

    def __init__(self, seed: int, delay_s: float = 0.02, start_s: float = 0.0) -> None:
        rng, clock_rng, self._noise_rng = (
            np.random.default_rng([seed, 4, stream]) for stream in range(3)
        )
        self._scanner = Scanner(clock_rng, RATE_HZ, _INTERVAL_SPREAD_S, delay_s, start_s)
        self._mixing = np.eye(6) + rng.normal(0, CROSSTALK, (6, 6)) * _RANGES / _RANGES[:, None]
        self._bias = rng.normal(0, BIAS, 6)
        self._drift = rng.normal(0, DRIFT, 6)

    def sense(
        self, times_s: NDArray[np.float64], wrenches: NDArray[np.float64]
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Take the next true wrenches, (n, 6); give the readings now due."""
        scans = self._scanner.scan(times_s, wrenches)
        noise, steps = self._noise_rng.normal(size=(len(scans.times_s), 2, 6)).swapaxes(0, 1)
        walk = np.vstack([self._bias, WALK / np.sqrt(RATE_HZ) * steps]).cumsum(axis=0)
        self._bias = walk[-1]
        errors = NOISE * (noise + walk[1:] + scans.times_s[:, None] * self._drift)
        readings = np.round((scans.values @ self._mixing + errors) / RESOLUTION) * RESOLUTION
        return scans.stamps_ns[scans.arrives], readings[scans.arrives]
