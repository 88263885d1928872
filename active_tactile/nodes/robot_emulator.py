"""The real rig's three controllers, emulated in real time around the built-in simulator.

Unlike `sim_rig` it replaces no driver: the hand answers on two pseudo-terminals, and the arm on the
topics of its profile. With another sensor there is no hand, and a wrist's wrench is published.
"""

import os
import time
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from rclpy.node import Node

from active_tactile.errors import InputError
from active_tactile.msg import Label, Run
from active_tactile.nodes.devices.emulated_driver import DriverSettings, EmulatedDriver
from active_tactile.nodes.devices.held import HeldSettings
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.settings.parameters import MAX_SEED, declare, parameter
from active_tactile.nodes.support.health import Health, wall_timer
from active_tactile.nodes.support.process import spin
from active_tactile.recordings.labels import labels_of
from active_tactile.simulation.conditions import FILL_LIMITS
from active_tactile.simulation.hand_emulator import HandEmulator
from active_tactile.simulation.rig import REVISION, VISCOSITY_LIMITS_CST, SimulatedGrasp
from active_tactile.viscosity.containers import parse_container

_TICK_S = 0.02
_LOW_CST, _HIGH_CST = VISCOSITY_LIMITS_CST
# Picking the bottle up takes a while to simulate, which would hold up the streams at each goal.
_just_grasped = lru_cache(maxsize=4)(SimulatedGrasp)


@dataclass(frozen=True)
class Settings(DriverSettings, HeldSettings):
    ports: str = parameter("", "The folder in which the ports `tactile` and `hand` appear")
    seed: int = parameter(0, "Of the grasp; each new grasp adds 1", low=0, high=MAX_SEED)
    holding: bool = parameter(  # type: ignore[assignment]
        True, "Whether the hand starts with the bottle in its grip"
    )


class RobotEmulator(Node):
    """Tests cause faults through `driver`, its `arm`, and `hand`."""

    def __init__(self, **options: Any) -> None:
        super().__init__("robot_emulator", **options)
        self.settings = settings = declare(self, Settings)
        names = [field.name for field in fields(HeldSettings)]
        self._contents = HeldSettings(**{name: getattr(settings, name) for name in names})
        upright = bool(settings.container) and parse_container(settings.container).kind != "lying"
        self.driver = EmulatedDriver(self, settings, settings.seed, hand_down=upright)
        self.controller = self.driver.arm.controller
        self._seed, self._run = settings.seed, Run()
        self._cleanup = ExitStack()
        folder = self._claim(settings.ports)
        self.hand: HandEmulator | None = None
        if settings.sensor == "sdh":
            hand = HandEmulator(folder / "tactile", folder / "hand", None, holding=settings.holding)
            self.hand = self._cleanup.enter_context(hand)
        else:
            self._wrenches = topics.WRENCH.publisher(self)
        self._held = settings.holding
        self._setup: dict[str, Any] = {}
        if settings.isolated:  # In a dry run, nothing recorded may pass for the robot's.
            self._setup = Health(self).setup
            self._setup.update(rig="sim", simulator_revision=REVISION)
        self._grasp = _just_grasped(settings.viscosity_cst, self._seed, self._contents.holding())
        self._new_grasp()
        topics.RUN.subscribe(self, self._on_run)
        topics.LABEL.subscribe(self, self._on_label)
        wall_timer(self, _TICK_S, self._tick)

    def destroy_node(self) -> None:
        self._cleanup.close()
        super().destroy_node()

    def _claim(self, ports: str) -> Path:
        if not ports:
            raise InputError("robot_emulator needs the parameter `ports`, a folder for its ports")
        folder = Path(ports)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.lstat().st_uid != os.getuid():
            raise InputError(f"{folder} belongs to another user: choose another namespace")
        try:
            self._cleanup.enter_context(FileLock(folder / "lock", timeout=0))
        except Timeout:
            raise InputError(f"another dry run uses {folder}: choose another namespace") from None
        return folder

    def _new_grasp(self) -> None:
        contents, run = self._contents, self._run
        conditions = contents.holding(run.container) if run.running else contents.idle()
        grasp = deepcopy(_just_grasped(contents.viscosity_cst, self._seed, conditions))
        if contents.empty_between_goals:
            grasp.follow(self._grasp)
        self._grasp = grasp
        self._origin_s = self._advanced_s = time.monotonic()
        self._origin_ns = self.get_clock().now().nanoseconds
        liquid = f"{contents.viscosity_cst:g} cSt, {contents.fill:.0%} full"
        self._setup["simulated_contents"] = {"liquid": liquid}.get(
            contents.contents, contents.contents
        )

    def _on_label(self, label: Label) -> None:
        """A rehearsed recording gets the liquids that it asks for."""
        before, fill = self._contents, labels_of(label).get("fill")
        if _LOW_CST <= label.viscosity_cst <= _HIGH_CST:
            self._contents = replace(self._contents, viscosity_cst=label.viscosity_cst)
        if isinstance(fill, float) and FILL_LIMITS[0] <= fill <= FILL_LIMITS[1]:
            self._contents = replace(self._contents, fill=fill)
        if self._contents != before:
            self._new_grasp()

    def _on_run(self, run: Run) -> None:
        before = self._run
        if run.running and run.run_id != before.run_id:
            self._run = run
            self._new_grasp()  # The simulator's models know a bottle that was just picked up.
        elif before.running and not run.running and run.run_id == before.run_id:
            self._run = run
            if self._contents.empty_between_goals:
                self._grasp.put_down()

    def _tick(self) -> None:
        held = self.hand.joints.holding if self.hand else self._held
        if self._held and not held:
            self._seed += 1
            self._new_grasp()
        self._held, now_s = held, time.monotonic()
        samples = self._grasp.advance(self.driver.tilt(self._origin_s), now_s - self._advanced_s)
        self._advanced_s = now_s
        for stamp_ns, channels in zip(samples.frame_stamps_ns, samples.channels, strict=True):
            if self.hand:
                self.hand.scan(channels, self._origin_s + stamp_ns / 1e9)
            else:
                self._wrenches.publish(topics.wrench_message(self._origin_ns + stamp_ns, channels))
        self.driver.report(samples, self._origin_s, self._origin_ns)


def main() -> None:
    spin(RobotEmulator)
