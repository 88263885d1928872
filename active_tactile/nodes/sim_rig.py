"""The built-in simulator, in place of the arm and the hand."""

from typing import Any

from active_tactile.nodes.devices.rig import Command, RigNode, RigSettings
from active_tactile.nodes.settings.parameters import declare
from active_tactile.nodes.support.process import spin
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.rig import Samples, SimulatedGrasp

Settings = RigSettings


class SimRig(RigNode):
    rig = "sim"

    def __init__(self, **options: Any) -> None:
        super().__init__("sim_rig", **options)
        self._settings = declare(self, Settings)
        # The wrist that later grasps keep. Holding a liquid compiles its loops before any goal.
        self._grasp = SimulatedGrasp(1.0, self._settings.seed, self._settings.holding())
        self.start(self._settings)

    def new_grasp(self, seed: int, conditions: Conditions) -> None:
        grasp = SimulatedGrasp(self._settings.viscosity_cst, seed, conditions)
        if self._settings.empty_between_goals:
            grasp.follow(self._grasp)
        self._grasp = grasp

    def put_down(self) -> None:
        self._grasp.put_down()

    def advance(self, commanded: Command, duration_s: float) -> Samples:
        return self._grasp.advance(commanded, duration_s)


def main() -> None:
    spin(SimRig)
