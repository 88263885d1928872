"""Six channels at 1 kHz: the nodes' share of a core, the samples lost, and reading hours of them.

python -m benchmarks.fast_sensor live [--seconds S] [--joint-hz HZ]
python -m benchmarks.fast_sensor read [--hours H]
"""

import argparse
import json
import os
import resource
import struct
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from active_tactile.hardware.shake import Shake
from active_tactile.recordings import schema
from active_tactile.recordings.bag import Bag
from active_tactile.recordings.encoding import encode
from active_tactile.recordings.writing import BagWriter

RATE_HZ = 1000
SHAKE = Shake(0.8)
SHAKES_A_GRASP = 10
WRENCH = "wrist/wrench"
_STAMP = struct.Struct("<iI")


def one_shake(joint_hz):
    """(offset in ns, topic, message) of a shake and its rest."""
    rng, found = np.random.default_rng(0), []
    joints = [f"joint_{number}" for number in range(1, 8)]
    for tick in range(round(SHAKE.period_s * RATE_HZ)):
        angle, _, acceleration = SHAKE.motion(tick / RATE_HZ)
        force, torque = (
            dict(zip("xyz", rng.normal([0, 0, mean], 0.002).tolist(), strict=True))
            for mean in (9, angle - 0.01 * acceleration)
        )
        entries = [encode(WRENCH, 0, wrench={"force": force, "torque": torque})]
        if tick % (RATE_HZ // joint_hz) == 0:
            entries.append(encode("joint_states", 0, name=joints, position=[0] * 6 + [angle]))
        found += [(tick * 10**9 // RATE_HZ, entry.topic, entry.data) for entry in entries]
    return found


def stream(shakes, start_ns, joint_hz):
    """(stamp, topic, message) of shake after shake, each announced."""
    samples = one_shake(joint_hz)
    for number in range(shakes):
        origin_ns = start_ns + round(number * SHAKE.period_s * 1e9)
        run, step = divmod(number, SHAKES_A_GRASP)
        status = {"run_id": f"run-{run}", "step": step, "joint": "joint_7", **asdict(SHAKE)}
        yield origin_ns, "shake/status", encode("shake/status", origin_ns, **status).data
        for offset_ns, topic, data in samples:
            stamp = _STAMP.pack(*divmod(origin_ns + offset_ns, 10**9))
            yield origin_ns + offset_ns, topic, data[:4] + stamp + data[12:]


def cpu_s(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def live(seconds, joint_hz, folder):
    from rclpy.node import Node
    from rclpy.qos import qos_profile_sensor_data

    from active_tactile.nodes.clients.stack import open_stack
    from active_tactile.nodes.interfaces import topics

    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    namespace, bag = f"/fast_{os.getpid()}", folder / "bag"
    shakes = round(seconds / SHAKE.period_s)
    with open_stack(namespace, log_level="fatal") as stack, ExitStack() as running:
        nodes = {}
        for name, own in {"preprocessor": "model:=none", "recorder": f"bag:={bag}"}.items():
            code = f"from active_tactile.nodes.{name} import main; main()"
            ros = ["--log-level", "error", "-r", f"__ns:={namespace}", "-p", own]
            ros += ["-p", f"sensor_topic:={WRENCH}"]
            nodes[name] = subprocess.Popen([sys.executable, "-c", code, "--ros-args", *ros])
            running.callback(nodes[name].wait)
            running.callback(nodes[name].terminate)
        node, features, frames = stack.add(partial(Node, "rig")), [], [0]
        outputs = {t.name: t.publisher(node) for t in (topics.JOINT_STATES, topics.STATUS)}
        outputs[WRENCH] = node.create_publisher(topics.WRENCH.type, WRENCH, qos_profile_sensor_data)
        topics.FEATURES.subscribe(node, features.append)
        topics.DIAGNOSTICS.subscribe(node, partial(_count_frames, frames))
        stack.spin_until(lambda: all(o.get_subscription_count() == 2 for o in outputs.values()), 60)
        messages = list(stream(shakes, time.time_ns() + 5 * 10**9, joint_hz))
        time.sleep(max(messages[0][0] - time.time_ns(), 0) / 1e9)
        before, started = {name: cpu_s(one) for name, one in nodes.items()}, time.monotonic()
        for stamp_ns, topic, data in messages:
            time.sleep(max(stamp_ns - time.time_ns(), 0) / 1e9)
            outputs[topic].publish(data)
        took_s = time.monotonic() - started
        shares = {name: (cpu_s(one) - before[name]) / took_s for name, one in nodes.items()}
        sent = sum(topic == WRENCH for _, topic, _ in messages)
        stack.spin_until(lambda: frames[0] == sent and len(features) == shakes, 5)
    with Bag(bag) as stored:
        (topic,) = stored.of_type(schema.TYPES[WRENCH])
        taken = {"preprocessor": frames[0], "recorder": stored.counts[topic]}
    print(f"{sent} samples, best-effort, beside joint states at {joint_hz} Hz")
    for name, share in shares.items():
        print(f"{name}: {share:.1%} of a core, {sent - taken[name]} samples lost")
    print(f"{sum(not one.dropped for one in features)} of {shakes} shakes were sound")


def _count_frames(frames, report):
    for status in report.status:
        frames[0] = next((int(v.value) for v in status.values if v.key == "frames"), frames[0])


def read(hours, joint_hz, folder):
    shakes = round(hours * 3600 / SHAKE.period_s)
    with BagWriter(folder / "bag") as bag:
        for stamp_ns, topic, data in stream(shakes, 10**9, joint_hz):
            bag.write(topic, stamp_ns, data)
    command = [sys.executable, "-c", "from active_tactile.cli.main import main; main()"]
    done = subprocess.run([*command, "inspect", folder / "bag", "--json"], stdout=subprocess.PIPE)
    found, used = json.loads(done.stdout), resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = used.ru_utime + used.ru_stime
    print(
        f"{hours:g} h, {found['tactile_frames']} samples, {found['shakes']} of {shakes} shakes: "
        f"inspect took {used.ru_maxrss / 1024:.0f} MB, at {hours * 3600 / cpu:.0f} times real time"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=("live", "read"))
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--hours", type=float, default=10)
    parser.add_argument("--joint-hz", type=int, default=100)
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        if given.part == "live":
            live(given.seconds, given.joint_hz, Path(scratch))
        else:
            read(given.hours, given.joint_hz, Path(scratch))
