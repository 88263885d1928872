"""A real hand's frames through the preprocessor: they hold no shake, so the belief must not change.

    python -m benchmarks.sdh_recordings FOLDER_OF_DSA_FILES

First every frame is published at its recorded stamp, and nothing else. Then, as a harder test, each
recording's first seconds come in the middle of a run, with a shake announced and the arm standing
still. Simulated shakes before and after show that the same nodes do update a belief.
"""

import argparse
import os
from functools import partial

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from active_tactile.hardware.shake import ShakeProfile
from active_tactile.msg import ShakeStatus
from active_tactile.nodes.belief_estimator import BeliefEstimator
from active_tactile.nodes.clients.stack import ISOLATION, open_stack
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.preprocessor import Preprocessor
from active_tactile.simulation.rig import SimulatedGrasp
from benchmarks.sdh_files import read_recordings

PROFILE = ShakeProfile()
PERIOD_NS = round(PROFILE.period_s * 1e9)
PATIENCE_S = 120


class Feeder(Node):
    """Publishes samples as fast as the preprocessor takes them, and keeps all that comes back."""

    def __init__(self, stack, **options):
        super().__init__("feeder", **options)
        self.stack = stack
        self.frames, self.joints, self.status = (
            topic.publisher(self) for topic in (topics.FRAMES, topics.JOINT_STATES, topics.STATUS)
        )
        self.features, self.beliefs, self.receipts = [], [], []
        self.report = {}
        self.samples = self.attempts = 0
        topics.FEATURES.subscribe(self, self.features.append)
        topics.BELIEF.subscribe(self, self.beliefs.append)
        topics.RECEIPT.subscribe(self, self.receipts.append)
        topics.DIAGNOSTICS.subscribe(self, self.on_diagnostics)

    def on_diagnostics(self, diagnostics: DiagnosticArray):
        for status in diagnostics.status:
            if status.name.endswith("preprocessor"):
                self.report = {pair.key: pair.value for pair in status.values}

    def wait(self, done):
        if not self.stack.spin_until(done, PATIENCE_S):
            raise SystemExit(f"the nodes stalled; the preprocessor last said {self.report}")

    def send(self, frame_stamps_ns, texels, joint_stamps_ns=(), angles_rad=()):
        samples = [
            (stamp, self.frames, topics.frame_message(stamp, counts))
            for stamp, counts in zip(frame_stamps_ns, texels, strict=True)
        ]
        for stamp, angle in zip(joint_stamps_ns, angles_rad, strict=True):
            header = Header(stamp=topics.to_stamp(stamp))
            state = JointState(header=header, name=["joint_7"], position=[float(angle)])
            samples.append((stamp, self.joints, state))
        for _, publisher, message in sorted(samples, key=lambda sample: sample[0]):
            publisher.publish(message)
            self.samples += 1
            self.wait(lambda: len(self.receipts) >= self.samples // topics.SAMPLES_PER_RECEIPT)

    def shake(self, step, frequency_hz, start_ns, *samples):
        """Announce a shake, send its samples, and return the preprocessor's verdict."""
        status = ShakeStatus(run_id="run", step=step, attempt=self.attempts, joint="joint_7")
        status.header.stamp, status.frequency_hz = topics.to_stamp(start_ns), frequency_hz
        self.attempts += 1
        self.status.publish(status)
        self.send(*samples)
        self.wait(lambda: len(self.features) == self.attempts)
        return self.features[-1]

    def simulated_shake(self, grasp, step, frequency_hz, origin_ns):
        start_s = step * (PROFILE.period_s + 1)
        felt = grasp.advance(
            lambda times: PROFILE.motion(frequency_hz, times - start_s)[0], PROFILE.period_s + 1
        )
        frames = (origin_ns + felt.frame_stamps_ns, felt.texels)
        joints = (origin_ns + felt.joint_stamps_ns, felt.angles_rad)
        self.shake(step, frequency_hz, origin_ns + round(start_s * 1e9), *frames, *joints)
        self.wait(lambda: self.beliefs and len(self.beliefs[-1].shakes) == step + 1)

    def describe_belief(self):
        belief = self.beliefs[-1]
        low, high = belief.interval_cst
        return f"{belief.viscosity_cst:.1f} cSt ({low:.1f} to {high:.1f})"


def frames_alone(feeder, recordings):
    total = sum(len(recording.texels) for recording in recordings)
    for recording in recordings:
        feeder.send(recording.stamps_ms * 1_000_000, recording.texels)
    feeder.wait(
        lambda: int(feeder.report.get("frames", 0)) + int(feeder.report.get("warnings", 0)) >= total
    )
    print(f"Published {total:,} frames of {len(recordings)} recordings.")
    print(f"The preprocessor reports {feeder.report}.")
    print(f"Features: {len(feeder.features)}. Beliefs: {len(feeder.beliefs)}.\n")
    return feeder.report["state"] == "no shake seen" and not feeder.features + feeder.beliefs


def during_a_run(feeder, recordings):
    grasp = SimulatedGrasp(30.0, seed=0)
    origin_ns = (recordings[0].stamps_ms[0] - 60_000) * 1_000_000
    feeder.simulated_shake(grasp, 0, 0.5, origin_ns)
    feeder.simulated_shake(grasp, 1, 0.9, origin_ns)
    before = list(feeder.beliefs)
    print(f"After two simulated shakes of 30 cSt: {feeder.describe_belief()}")

    reasons = []
    for recording in recordings:
        stamps_ns = recording.stamps_ms * 1_000_000
        kept = stamps_ns < stamps_ns[0] + PERIOD_NS
        joint_stamps_ns = np.arange(stamps_ns[0], stamps_ns[0] + PERIOD_NS, 20_000_000)
        samples = (stamps_ns[kept], recording.texels[kept], joint_stamps_ns, 0 * joint_stamps_ns)
        reasons.append(feeder.shake(2, 0.7, stamps_ns[0], *samples).dropped)
    for reason in sorted(set(reasons)):
        print(f"{reasons.count(reason)} announced shakes: {reason or 'ACCEPTED'}")
    feeder.stack.spin_until(lambda: feeder.beliefs != before, 0.5)
    unchanged = feeder.beliefs == before
    print(f"After the real frames: {feeder.describe_belief()}")

    feeder.simulated_shake(grasp, 2, 0.7, (recordings[-1].stamps_ms[-1] + 60_000) * 1_000_000)
    print(f"After a third simulated shake: {feeder.describe_belief()}")
    return all(reasons) and unchanged


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder")
    recordings = read_recordings(parser.parse_args().folder)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    passed = True
    for check in (frames_alone, during_a_run):
        namespace = f"{check.__name__}_{os.getpid()}"
        with open_stack(namespace, remappings=ISOLATION, log_level="fatal") as stack:
            stack.add(Preprocessor, model="sim")
            stack.add(BeliefEstimator, model="sim")
            feeder = stack.add(partial(Feeder, stack))
            feeder.wait(
                lambda feeder=feeder: feeder.report and feeder.status.get_subscription_count()
            )
            passed &= check(feeder, recordings)
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
