"""A Gazebo server that steps only when told to: `python server.py DESCRIPTOR`.

It runs as a child process, so that a crash in Gazebo cannot take a node with it. The commands
come over a socket and not over gz-transport: no step is ever lost or repeated, and the end of the
socket, however the parent died, is the end of this process.

The parent first sends (SDF, {joint: angle to start at}, the joint to drive, joints to watch).
Each later message is a list of angles, one a step, and is answered by the watched positions after
each step. While Gazebo is paused the answer is preceded by None, as a sign of life.
"""

import os
import sys
import tempfile
import time
from collections import deque
from importlib import import_module
from importlib.util import find_spec
from multiprocessing.connection import Connection
from typing import Any

# The bindings have lost their version since Jetty; Ionic's is 9 and Harmonic's 8.
BINDINGS = ("gz.sim", "gz.sim9", "gz.sim8")
_SIGN_OF_LIFE_S = 0.2


def find_bindings() -> str | None:
    """The name of the installed gz-sim module, found without loading Gazebo."""
    return next(filter(find_spec, BINDINGS), None) if find_spec("gz") else None


class _LockStep:
    """A Gazebo system that drives one joint of the model `arm` and watches others."""

    def __init__(
        self, sim: Any, parent: Connection, pose: dict[str, float], driven: str, watched: list[str]
    ) -> None:
        self._sim = sim
        self._parent = parent
        self._pose, self._driven_name, self._watched_names = pose, driven, watched
        self._driven: Any = None
        self._watched: list[Any] = []
        self._targets: deque[float] = deque()
        self._positions: list[list[float]] | None = None  # None until the first command
        self._last_sign_s = 0.0
        self._iterations = 0

    def before_step(self, info: Any, ecm: Any) -> None:
        if info.iterations < self._iterations:
            print("its world was reset", flush=True)
            os._exit(1)
        self._iterations = info.iterations
        try:
            if info.paused:
                self._give_sign_of_life()
            elif self._driven is None:
                self._take_pose(ecm)
            else:
                self._drive(info.dt.total_seconds(), ecm)
        except (EOFError, ConnectionError):
            os._exit(0)  # At once: Gazebo has nothing to save, and its threads are slow to join.

    def _give_sign_of_life(self) -> None:
        if time.monotonic() > self._last_sign_s + _SIGN_OF_LIFE_S:
            self._last_sign_s = time.monotonic()
            self._parent.send(None)

    def _take_pose(self, ecm: Any) -> None:
        sim = self._sim
        arm = sim.Model(sim.World(sim.world_entity(ecm)).model_by_name(ecm, "arm"))

        def joint(name: str) -> Any:
            return sim.Joint(arm.joint_by_name(ecm, name))

        for name, angle in self._pose.items():
            joint(name).reset_position(ecm, [angle])
        self._driven = joint(self._driven_name)
        self._watched = [joint(name) for name in (self._driven_name, *self._watched_names)]
        for watched in self._watched:
            watched.enable_position_check(ecm, True)

    def _drive(self, step_s: float, ecm: Any) -> None:
        positions = [joint.position(ecm)[0] for joint in self._watched]
        if self._positions is not None:
            self._positions.append(positions)
        while not self._targets:
            if self._positions is not None:
                self._parent.send(self._positions)
            self._targets.extend(self._parent.recv())
            self._positions = []
        self._driven.set_velocity(ecm, [(self._targets.popleft() - positions[0]) / step_s])


def main() -> None:
    parent = Connection(int(sys.argv[1]))
    sdf, *joints = parent.recv()
    sim = import_module(find_bindings() or BINDINGS[0])
    system = _LockStep(sim, parent, *joints)
    # The bindings read worlds only from files. One without a name is never left behind.
    with tempfile.TemporaryFile("w", encoding="utf-8") as world:
        world.write(sdf)
        world.flush()
        fixture = sim.TestFixture(f"/dev/fd/{world.fileno()}")
        fixture.on_pre_update(system.before_step)
        fixture.finalize()
    fixture.server().run(True, 0, False)
    os._exit(0)


if __name__ == "__main__":
    main()
