"""One grasp in Gazebo, with the built-in simulator's pads and its variation between grasps."""

import math
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from active_tactile.simulation.conditions import GRASPED_AT_S, Conditions, draw_grasp
from active_tactile.simulation.gazebo.processes import Server, new_partition
from active_tactile.simulation.gazebo.world import (
    PAD_JOINTS,
    POSE_RAD,
    ROCKING_JOINT,
    STEP_S,
    World,
)
from active_tactile.simulation.pads import Pads, ShakeOnsets
from active_tactile.simulation.rig import Command, Samples, check_viscosity

_STEP_NS = round(STEP_S * 1e9)
_STEPS_PER_JOINT_STATE = round(0.01 / STEP_S)
_USUAL = Conditions()


class GazeboGrasp:
    """A liquid just picked up at time 0, in a Gazebo server of its own. Close it after use.

    It advances as `SimulatedGrasp` does. Callers that must not block use `command` and `samples`.
    `additions` is more SDF for the world.
    """

    def __init__(
        self,
        viscosity_cst: float,
        seed: int,
        *,
        grip_n: float = _USUAL.grip_n,
        partition: str = "",
        additions: str = "",
    ) -> None:
        check_viscosity(viscosity_cst)
        self._draw = draw_grasp(seed, replace(_USUAL, grip_n=grip_n))
        bottle = replace(_USUAL.bottle, fill=self._draw.fill)
        self._world = World(viscosity_cst, bottle, self._draw.grip_n)
        self._pads = Pads(seed, _USUAL.tactile_delay_s, GRASPED_AT_S)
        self._delayed = np.zeros(round(self._draw.arm_lag_s / STEP_S))
        self._now_ns = 0
        self._next_step = round(GRASPED_AT_S / STEP_S)
        self._onsets = ShakeOnsets(STEP_S)
        self._angle_rad = 0.0
        self._awaited: NDArray[np.int64] | None = None
        self.server = Server(
            self._world.sdf(additions),
            POSE_RAD,
            ROCKING_JOINT,
            PAD_JOINTS,
            partition or new_partition(),
        )

    @property
    def now_s(self) -> float:
        return self._now_ns / 1e9

    @property
    def busy(self) -> bool:
        """Whether the samples of a command are still to be fetched."""
        return self._awaited is not None

    def advance(self, commanded_angle: Command, duration_s: float) -> Samples:
        """Follow the command for a while. How time is cut into calls changes nothing."""
        self.command(commanded_angle, duration_s)
        while (samples := self.samples(math.inf)) is None:
            pass
        return samples

    def command(self, commanded_angle: Command, duration_s: float) -> None:
        """Set Gazebo to work on the next `duration_s`."""
        self._now_ns += round(duration_s * 1e9)
        steps = np.arange(self._next_step, self._now_ns // _STEP_NS + 1)
        self._next_step += len(steps)
        picking_up, shaking = steps[steps < 0], steps[steps >= 0]

        commands = np.broadcast_to(commanded_angle(_seconds(shaking)), shaking.shape)
        for time_s in self._onsets.times_s(shaking, np.diff(commands, prepend=self._delayed[-1])):
            self._pads.begin_shake(time_s)
        lagged, self._delayed = np.split(np.r_[self._delayed, commands], [len(commands)])
        self.server.drive(np.r_[self._draw.pickup_tilt(_seconds(picking_up)), lagged])
        self._awaited = steps

    def samples(self, wait_s: float) -> Samples | None:
        """What the last command brought, or None while Gazebo is starting, working or paused."""
        steps = self._awaited
        if steps is None or (positions := self.server.positions(wait_s)) is None:
            return None
        self._awaited = None
        angles = np.r_[self._angle_rad, positions[:, 0]]
        self._angle_rad = angles[-1]
        stamps, texels = self._pads.sense(_seconds(steps), self._world.pad_loads(positions[:, 1:]))
        reported = (steps >= 0) & (steps % _STEPS_PER_JOINT_STATE == 0)
        return Samples(
            stamps[stamps >= 0],
            texels[stamps >= 0],
            steps[reported] * _STEP_NS,
            angles[1:][reported],
            np.diff(angles)[reported] / STEP_S,
        )

    def close(self) -> None:
        self.server.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _seconds(steps: NDArray[np.int64]) -> NDArray[np.float64]:
    return steps.astype(np.float64) * STEP_S
