"""What arm_shaker costs, and how soon it stops an arm whose controller loses trajectories.

PYTHONPATH=test python -m benchmarks.arm_shaker [--runs 200]
"""

import argparse
import tempfile
import time
from collections import defaultdict
from functools import partial
from statistics import median

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import JointState

from active_tactile.hardware.shake import ShakeProfile
from active_tactile.msg import Run, ShakeCommand
from active_tactile.nodes.arm_shaker import ArmShaker
from active_tactile.nodes.clients.stack import ISOLATION, open_stack
from active_tactile.nodes.interfaces import topics
from active_tactile.resources import share_path
from robot_bench import EmulatorClock, emulated

SHAKES, STATES_A_SHAKE = 20, 620
LOSS, LONGEST_LAG_S = 0.2, 0.06
# action_selector takes up to 0.5 s to miss a node or the goal's owner, and then ends the run.
FAULTS = ["cancelled", "a node or the owner dies", "link cut", "joint states stop"]


def costs():
    files = [share_path("config/arms/sim.yaml")]
    with open_stack("benchmark", files, ISOLATION, "error") as stack:
        node = stack.add(ArmShaker, joint_states_topic="arm/joint_states")
        joints, source = node.settings.joints, node.settings.joint_states.publisher(node)
        topics.TRAJECTORY.subscribe(node, lambda _: None, raw=True)
        stack.spin_until(source.get_subscription_count)
        count = 0

        def play(angles):
            """The cost of each state, from its queue to the relay."""
            nonlocal count
            for angle in angles:
                count += 1
                state = JointState(name=joints, position=[0.0] * 6 + [float(angle)])
                state.header.stamp = topics.to_stamp(count * 10**7)
                source.publish(state)
            began_s = time.process_time()
            assert stack.spin_until(lambda: node._shaker.joints.stamp_ns == count * 10**7, 30)
            return (time.process_time() - began_s) / len(angles)

        play([0] * 30)
        stack.spin_until(lambda: not node.health.problem)
        commands_s, states_s = [], []
        for step, frequency_hz in enumerate(np.linspace(0.3, 1.1, SHAKES)):
            node._on_run(Run(run_id="run", running=True, step=step, arm_clock_s=time.monotonic()))
            began_s = time.process_time()
            node._on_command(ShakeCommand(run_id="run", step=step, frequency_hz=frequency_hz))
            commands_s.append(time.process_time() - began_s)
            times_s = np.arange(STATES_A_SHAKE) / 100
            states_s.append(play(ShakeProfile().motion(frequency_hz, times_s)[0]))
        assert "warnings" not in node.health.values, node.health.values
    print(f"a command, checked and published: {median(commands_s) * 1e3:.1f} ms")
    print(f"a joint state, watched and relayed: {median(states_s) * 1e3:.2f} ms")


class Operator(Node):
    """Stands in for action_selector."""

    def __init__(self, **options):
        super().__init__("operator", **options)
        self.run, self.linked = Run(), True
        self._runs, self._commands = topics.RUN.publisher(self), topics.COMMAND.publisher(self)
        self.create_timer(0.1, self.tell)

    def tell(self):
        if self.linked:
            self.run.arm_clock_s = time.monotonic()
            self._runs.publish(self.run)

    def shake(self, frequency_hz):
        self.run, self.linked = Run(run_id=str(time.monotonic()), running=True), True
        self.tell()
        self._commands.publish(ShakeCommand(run_id=self.run.run_id, frequency_hz=frequency_hz))

    def end(self):
        self.run.running = False
        self.tell()


def stopping_times(runs):
    rng, times_s = np.random.default_rng(0), defaultdict(list)
    clock = EmulatorClock()
    with (
        tempfile.TemporaryDirectory() as folder,
        emulated(folder, "benchmark", sensor="wrist", emulated_loss=LOSS) as emulator,
        open_stack("benchmark", [share_path("config/arms/lbr.yaml")], ISOLATION, "fatal") as stack,
    ):
        shaker, operator = stack.add(ArmShaker, rest_s=0.25), stack.add(Operator)
        arm, pause = emulator.driver.arm, partial(stack.spin_until, lambda: False)
        while (done := sum(map(len, times_s.values()))) < runs:
            fault = FAULTS[done % len(FAULTS)]
            stack.spin_until(lambda: not (shaker.health.problem or shaker._shaker.busy))
            operator.shake(rng.uniform(0.3, 1.1))
            pause(rng.uniform(0.3, 1))
            lost_before_s, caused_s = clock.lost_s(), time.monotonic()
            if arm.still_s > caused_s + 2:  # Otherwise the shake itself was lost.
                operator.linked, emulator.driver.reporting = fault != FAULTS[2], fault != FAULTS[3]
                pause(0.5 * (fault == FAULTS[1]))
                if fault in FAULTS[:2]:
                    operator.end()
                stack.spin_until(lambda: time.monotonic() > arm.still_s)
                taken_s = arm.still_s + LONGEST_LAG_S - caused_s
                times_s[fault].append((taken_s, clock.lost_s() - lost_before_s))
            emulator.driver.reporting = True
            operator.end()
            pause(0.1)
    for fault, pairs in times_s.items():
        taken_s, lost_s = np.transpose(pairs)
        print(f"{fault}: {taken_s.min():.2f} to {taken_s.max():.2f} s in {len(pairs)} runs")
        for taken, lost in zip(taken_s[taken_s >= 1], lost_s[taken_s >= 1], strict=True):
            print(f"  late: {taken:.2f} s, of which it waited {lost:.2f} s for a core")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    costs()
    stopping_times(parser.parse_args().runs)
