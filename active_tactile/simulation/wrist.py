"""A force-torque sensor between the flange and the hand, with the errors of real ones.

A wrench is the force in N and then the torque in N·m that the hand puts on the sensor, whose z runs
along the fingers. It reports at 100 Hz, to which the features average a faster sensor anyway.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from active_tactile.simulation.filters import Filter
from active_tactile.simulation.scanner import Scanner

Array = NDArray[np.float64]

RATE_HZ = 100.0
HUM_HZ = 40.0
RESOLUTION = np.array([0.01, 0.01, 0.01, 0.001, 0.001, 0.001])
# Standard deviations. The drift is what a UR10e's user reports: 0.2 N a minute.
BIAS = np.array([2.0, 2.0, 2.0, 0.1, 0.1, 0.06])
DRIFT_PER_S, WALK_IN_1_S = BIAS / 600, BIAS / 200
CROSSTALK = 0.01  # of each channel into each, as shares of their ranges
_RANGES = np.array([300.0, 300.0, 300.0, 30.0, 30.0, 30.0])
_INTERVAL_SPREAD_S = 0.0002


@dataclass(frozen=True)
class WristModel:
    """The noise is the white noise at 500 Hz that has as much power from 2 to 6 Hz.

    Forces across z read `across_gain` times too large, give or take `across_spread`.
    """

    noise_n: float
    noise_nm: float
    across_gain: float = 1.0
    across_spread: float = 0.0
    gain_spread: float = 0.0  # of every channel, besides the crosstalk's 1%
    low_pass_hz: float = 50.0
    hum_per_rad_s: float = 0.0  # at HUM_HZ while the arm turns, in units of the noise
    friction_nm: float = 0.0
    joint_torque: bool = False  # It has one channel, the torque about the rocking axis.


# Noise, hum and friction are measured on recordings of each, and the UR10e's gains are its user's.
# The other gains and the filters are our guesses.
WRISTS = {
    "ur5e": WristModel(0.2, 0.006, across_spread=0.05, gain_spread=0.015),
    "ur10e": WristModel(0.4, 0.01, across_gain=1.25, across_spread=0.1, gain_spread=0.015),
    "ati": WristModel(0.05, 0.001, low_pass_hz=np.inf, hum_per_rad_s=80.0),
    "panda": WristModel(0.0, 0.035, gain_spread=0.015, friction_nm=0.278, joint_torque=True),
}


class Wrist:
    """The sensor during one grasp that closes at `start_s`. Stamps are `delay_s` late.

    It takes true wrenches `step_s` apart, and `filtered` is what its driver adds.
    """

    def __init__(
        self,
        seed: int,
        model: WristModel,
        step_s: float,
        delay_s: float,
        start_s: float,
        filtered: Filter,
    ) -> None:
        rng, clock_rng, self._noise_rng = (
            np.random.default_rng([seed, 4, stream]) for stream in range(3)
        )
        self._scanner = Scanner(clock_rng, RATE_HZ, _INTERVAL_SPREAD_S, delay_s, start_s)
        self._smoothed, self._filtered = Filter(1 / step_s, model.low_pass_hz), filtered
        self._noise = np.repeat([model.noise_n, model.noise_nm], 3) * np.sqrt(RATE_HZ / 500)
        self._mixing = np.eye(6) + rng.normal(0, CROSSTALK, (6, 6)) * _RANGES / _RANGES[:, None]
        self._bias, self._drift = rng.normal(0, [BIAS, DRIFT_PER_S])
        self._mixing *= rng.normal(1, model.gain_spread, 6)
        self._mixing[:, :2] *= rng.normal(model.across_gain, model.across_spread, 2)
        self._start_s = self._read_s = start_s
        self._offset = np.zeros(6)

    def follow(self, other: "Wrist", gap_s: float = 0.0) -> None:
        """Be the same sensor as `other`, starting `gap_s` after its last reading, or before it.

        Its bias comes as an offset in whole steps, so the seed still fixes all else.
        """
        self._mixing, self._drift = other._mixing, other._drift
        walked = np.sqrt(abs(gap_s)) * self._noise_rng.normal(0, WALK_IN_1_S)
        drifted = (gap_s + self._read_s - self._start_s) * self._drift
        offset = other._offset + other._bias + drifted + walked - self._bias
        self._offset = self._filtered.steady_gain * np.round(offset / RESOLUTION) * RESOLUTION

    def sense(self, times_s: Array, wrenches: Array) -> tuple[NDArray[np.int64], Array]:
        """Take the next true wrenches, (n, 6); give the readings now due."""
        scans = self._scanner.scan(times_s, self._smoothed(wrenches))
        noise, steps = self._noise_rng.normal(size=(len(scans.times_s), 2, 6)).swapaxes(0, 1)
        read_s = np.r_[self._read_s, scans.times_s]
        changes = WALK_IN_1_S / np.sqrt(RATE_HZ) * steps + np.diff(read_s)[:, None] * self._drift
        bias = np.vstack([self._bias, changes]).cumsum(axis=0)
        self._bias, self._read_s = bias[-1], read_s[-1]
        readings = self._filtered(scans.values @ self._mixing + bias[1:] + self._noise * noise)
        readings = np.round(readings / RESOLUTION) * RESOLUTION + self._offset
        return scans.stamps_ns[scans.arrives], readings[scans.arrives]
