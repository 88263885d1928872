"""How soon sdh_tactile publishes a frame, and what it costs, as a process of its own.

    python -m benchmarks.sdh_latency [--seconds 30] [--image]

The emulator sends a held bottle's frames at 115200 baud, a millisecond's bytes at a time, as a USB
adapter does. Latency runs from just before the last bytes are written to the middleware's own
timestamp of the publication.
"""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from rclpy.node import Node

from active_tactile.hardware.sdh.port import BYTE_S
from active_tactile.hardware.sdh.tactile_protocol import Id
from active_tactile.nodes.clients.stack import open_stack
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.sdh_tactile import IMAGE
from active_tactile.simulation.hand_emulator import still_bottle
from active_tactile.simulation.tactile_emulator import TactileEmulator

PIECE_BYTES = 12


class TricklingEmulator(TactileEmulator):
    def __init__(self, path):
        self.sent_ns = {}
        super().__init__(path, still_bottle(), paced=False)

    def transmit(self, data):
        for start in range(0, len(data), PIECE_BYTES):
            time.sleep(PIECE_BYTES * BYTE_S)
            if data[3] == Id.FRAME:
                self.sent_ns[int.from_bytes(data[6:10], "little")] = time.time_ns()
            super().transmit(data[start : start + PIECE_BYTES])


def cpu_s(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(stack, emulator, driver, seconds, image):
    listener = stack.add(lambda **options: Node("listener", **options))
    published = []

    def on_frame(frame, info):
        published.append((frame.controller_time_ms, info["source_timestamp"]))

    topics.FRAMES.subscribe(listener, on_frame)
    if image:
        IMAGE.subscribe(listener, lambda _: None)
    if not stack.spin_until(lambda: len(published) > 30, 60):
        raise SystemExit("sdh_tactile published no frames")
    published.clear()
    started_s, started_cpu_s = time.monotonic(), cpu_s(driver)
    stack.spin_until(lambda: False, seconds)
    wall_s = time.monotonic() - started_s
    share = (cpu_s(driver) - started_cpu_s) / wall_s
    latency_ms = np.array([at_ns - emulator.sent_ns[time_ms] for time_ms, at_ns in published]) / 1e6
    median, p99, worst = np.percentile(latency_ms, [50, 99, 100])
    print(f"{len(published)} frames, {len(published) / wall_s:.1f} a second")
    print(f"latency: median {median:.2f} ms, 99th percentile {p99:.2f} ms, worst {worst:.2f} ms")
    print(
        f"processor: {share:.1%} of a core; the machine's load average is {os.getloadavg()[0]:.1f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--image", action="store_true", help="subscribe to the picture too")
    arguments = parser.parse_args()
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    namespace = f"latency_{os.getpid()}"
    with (
        tempfile.TemporaryDirectory() as folder,
        TricklingEmulator(Path(folder, "port")) as emulator,
        open_stack(namespace) as stack,
    ):
        command = [
            sys.executable,
            "-c",
            "from active_tactile.nodes.sdh_tactile import main; main()",
        ]
        command += ["--ros-args", "-p", f"port:={emulator.port}", "--log-level", "warn"]
        command += ["-r", f"__ns:=/{namespace}", "-r", "/diagnostics:=diagnostics"]
        with subprocess.Popen(command) as driver:
            try:
                measure(stack, emulator, driver, arguments.seconds, arguments.image)
            finally:
                driver.send_signal(signal.SIGINT)


if __name__ == "__main__":
    main()
