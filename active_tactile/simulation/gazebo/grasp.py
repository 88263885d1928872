"""One grasp in Gazebo, with the built-in simulator's sensors and its variation between grasps."""

import math
from typing import Self

import numpy as np
from numpy.typing import NDArray

from active_tactile.errors import InputError
from active_tactile.hardware.shake import Shake
from active_tactile.simulation.conditions import GRASPED_AT_S, Conditions, draw_grasp
from active_tactile.simulation.gazebo.processes import Server, new_partition
from active_tactile.simulation.gazebo.world import (
    PAD_JOINTS,
    POSE_RAD,
    ROCKING_JOINT,
    SHEAR_JOINTS,
    STEP_S,
    World,
)
from active_tactile.simulation.hand import Hand
from active_tactile.simulation.liquid import Bottle
from active_tactile.simulation.pads import Pads, ShakeOnsets
from active_tactile.simulation.rig import (
    Command,
    Samples,
    check_viscosity,
    new_sensor,
    shake_command,
)

_STEP_NS = round(STEP_S * 1e9)
_STEPS_PER_JOINT_STATE = round(0.01 / STEP_S)
_USUAL = Conditions()


class GazeboGrasp:
    """A liquid just picked up at time 0, in a Gazebo server of its own. Close it after use.

    It advances as `SimulatedGrasp` does. Callers that must not block use `command` and `samples`.
    Of the conditions, the bottle holds a liquid and the arm has no flaw but its lag. `additions` is
    more SDF for the world.
    """

    def __init__(
        self,
        viscosity_cst: float,
        seed: int,
        conditions: Conditions = _USUAL,
        *,
        partition: str = "",
        additions: str = "",
    ) -> None:
        check_viscosity(viscosity_cst)
        self.conditions = conditions
        self.draw = draw_grasp(seed, conditions)
        if not isinstance(self.draw.bottle, Bottle) or conditions.contents != "liquid":
            raise InputError("Gazebo holds only a lying bottle of liquid: use the rig `sim`")
        self._world = World(viscosity_cst, self.draw.bottle, self.draw.grip_n)
        self._sensor = new_sensor(seed, conditions, STEP_S)
        self._delayed = np.zeros(round(self.draw.arm_lag_s / STEP_S))
        self._now_ns = 0
        self._next_step = round(GRASPED_AT_S / STEP_S)
        self._onsets = ShakeOnsets(STEP_S)
        self._last_angles_rad = np.zeros(2)
        self._awaited: NDArray[np.int64] | None = None
        self.server = Server(
            self._world.sdf(additions),
            POSE_RAD,
            ROCKING_JOINT,
            PAD_JOINTS + (SHEAR_JOINTS if conditions.sensor == "wrist" else ()),
            partition or new_partition(),
        )

    @property
    def now_s(self) -> float:
        return self._now_ns / 1e9

    @property
    def busy(self) -> bool:
        """Whether the samples of a command are still to be fetched."""
        return self._awaited is not None

    def shake(self, shake: Shake) -> Samples:
        """Shake once, and let the liquid rest."""
        return self.advance(shake_command(shake, self.now_s), shake.period_s)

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
        if isinstance(self._sensor, Pads):
            changes = np.diff(commands, prepend=self._delayed[-1])
            for time_s in self._onsets.times_s(shaking, changes):
                self._sensor.begin_shake(time_s)
        lagged, self._delayed = np.split(np.r_[self._delayed, commands], [len(commands)])
        self.server.drive(np.r_[self.draw.pickup_tilt(_seconds(picking_up)), lagged])
        self._awaited = steps

    def samples(self, wait_s: float) -> Samples | None:
        """What the last command brought, or None while Gazebo is starting, working or paused."""
        steps = self._awaited
        if steps is None or (positions := self.server.positions(wait_s)) is None:
            return None
        self._awaited = None
        angles, springs_m = np.r_[self._last_angles_rad, positions[:, 0]], positions[:, 1:]
        self._last_angles_rad = angles[-2:]
        if isinstance(self._sensor, Pads):
            loads = self._world.pad_loads(springs_m)
        else:
            loads = self._world.wrench(springs_m)
            rates = np.diff(angles[1:]) / STEP_S, np.diff(angles, 2) / STEP_S**2
            loads += Hand().own_wrench(np.array([angles[2:], *rates]))
        stamps, channels = self._sensor.sense(_seconds(steps), loads)
        reported = (steps >= 0) & (steps % _STEPS_PER_JOINT_STATE == 0)
        return Samples(
            stamps[stamps >= 0],
            channels[stamps >= 0],
            steps[reported] * _STEP_NS,
            angles[2:][reported],
            np.diff(angles[1:])[reported] / STEP_S,
        )

    def close(self) -> None:
        self.server.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _seconds(steps: NDArray[np.int64]) -> NDArray[np.float64]:
    return steps.astype(np.float64) * STEP_S
