"""How quickly the ROS graph answers, as separate processes on the built-in simulator."""

import argparse
import bisect
import time

import numpy as np
from rclpy.node import Node

from active_tactile import meters
from active_tactile.features.pipeline import GraspFeatures
from active_tactile.features.windows import ShakeCutter
from active_tactile.hardware.sdh.pads import FRAME_RATE_HZ
from active_tactile.hardware.shake import ShakeProfile
from active_tactile.nodes.clients.goal import GoalClient
from active_tactile.nodes.clients.stack import open_stack
from active_tactile.nodes.interfaces import topics
from active_tactile.probing import Limits
from active_tactile.probing.stored import pipeline_of
from active_tactile.simulation.recording import cut_window
from active_tactile.simulation.rig import CEILING, SimulatedGrasp
from commands import result_of, start
from launching import launched

NAMESPACE = "graph_benchmark"


class Stopwatch(Node):
    """From the publication of the last sample that a shake needs to that of the next command."""

    def __init__(self, **options):
        super().__init__("stopwatch", **options)
        self.frames, self.joint_states, self.commands, self.ends = [], [], {}, {}
        topics.FRAMES.subscribe(self, lambda frame, info: self.keep(self.frames, frame, info))
        topics.JOINT_STATES.subscribe(
            self, lambda state, info: self.keep(self.joint_states, state, info)
        )
        topics.FEATURES.subscribe(self, self.on_features)
        topics.COMMAND.subscribe(self, self.on_command)

    def keep(self, stream, sample, info):
        stream.append((topics.to_nanoseconds(sample.header.stamp), info["source_timestamp"]))

    def on_features(self, shake, info):
        end_ns = topics.to_nanoseconds(shake.header.stamp)
        self.ends[shake.run_id, shake.step + 1] = end_ns, info["source_timestamp"]

    def on_command(self, command, info):
        self.commands[command.run_id, command.step] = info["source_timestamp"]

    def completed_ns(self, end_ns):
        streams = self.frames, self.joint_states
        return max(stream[bisect.bisect_left(stream, (end_ns,))][1] for stream in streams)

    def delays_ms(self):
        """(shakes, 2): to the features, and from them to the command."""
        times_ns = [
            (self.completed_ns(end_ns), features_ns, self.commands[key])
            for key, (end_ns, features_ns) in self.ends.items()
            if key in self.commands
        ]
        return np.diff(times_ns) / 1e6


def computing_ms(runs):
    """Processor time from each window to the next choice, which no other program can lengthen."""
    model, spent_s = meters.open_model("sim"), []
    for seed, viscosity_cst in enumerate(np.geomspace(1, 1300, runs)):
        loop = meters.open_loop(model, Limits(seconds=60))
        space, features = loop.meter.space.within(CEILING), GraspFeatures(pipeline_of(model))
        grasp, cutter = SimulatedGrasp(viscosity_cst, seed), ShakeCutter(ShakeProfile())
        choice = loop.choose(space)
        while choice:
            window = cut_window(grasp.shake(choice.shake), choice.shake, cutter)
            began = time.thread_time()
            loop.take(choice.shake, features.extract(window, opening=not loop.shakes))
            choice = loop.choose(space)
            spent_s.append(time.thread_time() - began)
    return 1e3 * np.array(spent_s)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--goals", type=int, default=40, help="each gives about three delays")
    parser.add_argument("--speed", type=float, default=5, help="of the simulator")
    arguments = parser.parse_args()

    spent_ms = computing_ms(arguments.goals)
    median, worst = np.percentile(spent_ms, [50, 99])
    print(
        f"Computing alone, {len(spent_ms)} shakes: median {median:.1f} ms, "
        f"99th percentile {worst:.1f} ms",
        flush=True,
    )

    began = time.monotonic()
    result_of(start("demo", "--json"))
    print(f"`demo`, start to end: {time.monotonic() - began:.1f} s")

    options = {"separately": True, "namespace": NAMESPACE, "speed": arguments.speed}
    with launched("sim.launch.xml", **options) as launch, open_stack(NAMESPACE) as stack:
        stopwatch, client = stack.add(Stopwatch), stack.add(GoalClient)
        client.wait_until_ready(stack, 60)
        for _ in range(arguments.goals):
            client.estimate(stack)
        peaks_mb = {name: launch.memory_kb(name, "VmHWM") // 1000 for name in launch.nodes}
        began = time.monotonic()
        launch.interrupt()
        ending_s = time.monotonic() - began
    delays_ms = stopwatch.delays_ms()
    median, worst = np.percentile(delays_ms.sum(axis=1), [50, 99])
    print(
        f"Last sample to next command, {len(delays_ms)} shakes: median {median:.1f} ms, "
        f"99th percentile {worst:.1f} ms, or {worst * FRAME_RATE_HZ / 1000:.2f} of a frame"
    )
    features_ms, choice_ms = np.median(delays_ms, axis=0)
    print(f"Medians: {features_ms:.1f} ms for the features, {choice_ms:.1f} ms for the choice")
    slow = delays_ms[delays_ms.sum(axis=1) > 1000 / FRAME_RATE_HZ].round()
    print(f"Over a frame, as ms for the features and the choice: {slow.tolist()}")
    print(f"Peak memory in MB: {peaks_mb}")
    print(f"Ctrl-C to the end of every node: {ending_s:.2f} s")


if __name__ == "__main__":
    main()
