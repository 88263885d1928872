"""Gazebo, in place of the arm and the hand."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from active_tactile.errors import RunError
from active_tactile.nodes.devices.rig import Command, RigNode, RigSettings
from active_tactile.nodes.settings.parameters import declare, parameter
from active_tactile.nodes.support.process import spin
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.gazebo.grasp import GazeboGrasp
from active_tactile.simulation.gazebo.processes import Window, new_partition, require_gazebo
from active_tactile.simulation.gazebo.world import POSE_RAD
from active_tactile.simulation.rig import Samples

# Long enough for a step at real time, and short enough not to hold up the executor.
_WAIT_S = 0.005


@dataclass(frozen=True)
class Settings(RigSettings):
    grip_n: float = parameter(
        Conditions().grip_n, "Each finger's force, on average over grasps", unit="N", low=0, high=20
    )
    gui: bool = parameter(False, "Open Gazebo's window")
    partition: str = parameter("", "The GZ_PARTITION; empty makes one that no other run has")


class GazeboRig(RigNode):
    """Each grasp has a Gazebo server of its own, so that nothing carries over from the last."""

    rig = "gazebo"
    pose_rad = tuple(POSE_RAD.values())

    def __init__(self, **options: Any) -> None:
        require_gazebo()
        super().__init__("gazebo_rig", **options)
        self._settings = declare(self, Settings)
        self._partition = self._settings.partition or new_partition()
        self._window = Window(self._partition) if self._settings.gui else None
        self._grasp: GazeboGrasp | None = None
        self._failure = ""
        self.start(self._settings)
        self._await_first_step()
        self.health.values["GZ_PARTITION"] = self._partition
        self.get_logger().info(f"Gazebo runs with GZ_IP=127.0.0.1 GZ_PARTITION={self._partition}")

    def new_grasp(self, seed: int, conditions: Conditions) -> None:
        self._release()
        self._grasp = GazeboGrasp(
            self._settings.viscosity_cst,
            seed,
            replace(conditions, grip_n=self._settings.grip_n),
            partition=self._partition,
            additions=self._window.additions if self._window else "",
        )

    def advance(self, commanded: Command, duration_s: float) -> Samples | None:
        if self._grasp is None:
            raise RunError(self._failure)
        try:
            if not self._grasp.busy:
                self._grasp.command(commanded, duration_s)
            samples = self._grasp.samples(_WAIT_S)
        except RunError as error:
            self._release()
            self._failure = f"{error}; start the simulation again"
            raise RunError(self._failure) from None
        self.health.values.update(paused=self._grasp.server.paused, pid=self._grasp.server.pid)
        return samples

    def destroy_node(self) -> None:
        self._release()
        if self._window:
            self._window.close()
        super().destroy_node()

    def _await_first_step(self) -> None:
        """A Gazebo that cannot start fails here, and not as a stack that never gets ready."""
        try:
            while self.advance(np.zeros_like, 0.0) is None:
                pass
        except BaseException:
            self.destroy_node()
            raise

    def _release(self) -> None:
        if self._grasp:
            self._grasp.close()
            self._grasp = None


def main() -> None:
    spin(GazeboRig)
