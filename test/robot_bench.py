"""robot.launch.xml, unchanged, against emulators that a test can reach into."""

import os
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import yaml
from rclpy.node import Node

from active_tactile.nodes.clients.goal import GoalClient
from active_tactile.nodes.clients.stack import open_stack
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.robot_emulator import RobotEmulator
from active_tactile.resources import share_path
from graph_probe import PATIENCE_S
from launching import launched

SHORT_SHAKES = {"duration_s": 2.0, "fade_s": 0.4, "rest_s": 0.5}
# For tests that are not about silences, so that a busy computer ends no goal.
PATIENT = dict.fromkeys(["silence_s", "sensor_timeout_s", "joint_timeout_s", "run_timeout_s"], 5.0)


def config_file(folder, parameters):
    (folder / "rig.yaml").write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
    return folder / "rig.yaml"


@contextmanager
def emulated(folder, namespace="/", arm="lbr", config=None, **parameters):
    """A RobotEmulator on a thread of its own, so that it runs on whatever the test is doing."""
    files = [share_path(f"config/arms/{arm}.yaml"), *filter(None, [config])]
    with open_stack(namespace, files) as stack:
        emulator = stack.add(RobotEmulator, ports=str(folder), **parameters)
        done = threading.Event()
        thread = threading.Thread(target=stack.spin_until, args=[done.is_set])
        thread.start()
        try:
            yield emulator
        finally:
            done.set()
            thread.join()


class EmulatorClock:
    """It stands still while the slowest thread of a rig waits for a core."""

    def __init__(self):
        self._waits_s, self._lost_s = {}, 0.0

    def lost_s(self, pids=()):
        """How far it is behind the wall clock, for this process and those others."""
        waits_s = {}
        for pid in [os.getpid(), *pids]:
            with suppress(OSError):  # It has ended.
                for file in Path(f"/proc/{pid}/task").glob("*/schedstat"):
                    waits_s[file] = int(file.read_text().split()[1]) / 1e9
        self._lost_s += max(new - self._waits_s.get(file, new) for file, new in waits_s.items())
        self._waits_s = waits_s
        return self._lost_s


class Bench:
    """A launched stack, its emulated hardware, and a user who sends goals and reads diagnostics."""

    def __init__(self, cleanup, folder, namespace, arm, parameters, **arguments):
        self.namespace, self.config = namespace, config_file(folder, parameters)
        sensor = arguments.get("sensor", "sdh")
        emulator = emulated(folder, namespace, arm, self.config, sensor=sensor)
        self.emulator = cleanup.enter_context(emulator)
        self.hand, self.arm = self.emulator.hand, self.emulator.driver.arm
        ports = {"tactile_port": folder / "tactile", "hand_port": folder / "hand"}
        self.launch = cleanup.enter_context(
            launched(
                "robot.launch.xml",
                separately=True,
                namespace=namespace,
                arm=arm,
                config=self.config,
                **(ports if self.hand else {}),
                **arguments,
            )
        )
        self.stack = cleanup.enter_context(open_stack(namespace))
        self.client = self.stack.add(GoalClient)
        self.diagnostics, self._clock = [], EmulatorClock()
        self.node = self.stack.add(partial(Node, "observer"))
        topics.DIAGNOSTICS.subscribe(self.node, self._on_diagnostics)
        self.wait_until_ready()

    def _on_diagnostics(self, report):
        self.diagnostics += [status.message for status in report.status]

    def wait(self, condition):
        assert self.stack.spin_until(condition, PATIENCE_S), self.client.problem

    def wait_until_ready(self):
        """Ready for half a second on end, so that old heartbeats have been read."""
        since_s = time.monotonic()
        self.client.problem = "not heard yet"

        def steady():
            nonlocal since_s
            if self.client.problem:
                since_s = time.monotonic()
            return time.monotonic() - since_s > 0.5

        self.wait(steady)
        self.client.wait_until_ready(self.stack, PATIENCE_S)

    def shake_once(self):
        """Run a goal of the opening shake alone."""
        return self.client.estimate(self.stack, max_shakes=1, frequencies_hz=[0.5])

    def lost_s(self, pids=()):
        return self._clock.lost_s(pids or [one.pid for one in self.launch.processes.values()])

    def is_mid_shake(self):
        """Whether the arm is well under way, with more than a second of its shake to go."""
        controller, now_s = self.emulator.controller, time.monotonic()
        return controller.still_s - now_s > 1.2 and abs(controller.command(now_s)[0]).max() > 0.025


@contextmanager
def robot_bench(folder, namespace, arm="lbr", parameters=SHORT_SHAKES, **arguments):
    with ExitStack() as cleanup:
        yield Bench(cleanup, folder, namespace, arm, parameters, **arguments)
