"""The emulated robot on one host and the estimation on another: two network namespaces."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from commands import result_of, start
from launching import launched

pytestmark = [pytest.mark.load, pytest.mark.timeout(900)]

ON_THE_LINK = ["env", "ROS_AUTOMATIC_DISCOVERY_RANGE=SUBNET"]
LOSS, CUT = "numgen random mod 100 < 1 drop", "drop"
WATCH_ARM = """
import time
from rclpy.node import Node
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.clients.stack import open_stack

with open_stack("dry_run") as stack:
    node = stack.add(lambda **options: Node("watcher", **options))
    show = lambda state: print(time.monotonic(), state.position[-1], flush=True)
    topics.JOINT_STATES.subscribe(node, show)
    stack.spin_until(lambda: False, 600)
"""


def ip(*words):
    subprocess.run(["ip", *words], check=True)


@pytest.fixture
def hosts():
    """The names of two hosts joined by a link that loses 1% of the packets each way."""
    names = f"robot{os.getpid()}", f"desk{os.getpid()}"
    with ExitStack() as cleanup:
        for name in names:
            ip("netns", "add", name)
            cleanup.callback(ip, "netns", "delete", name)
        ip("-n", names[0], "link", "add", "wire", "type", "veth", "peer", "wire", "netns", names[1])
        for number, name in enumerate(names, 1):
            ip("-n", name, "address", "add", f"192.0.2.{number}/24", "dev", "wire")
            ip("-n", name, "link", "set", "lo", "up")
            ip("-n", name, "link", "set", "wire", "up")
            firewall(name, LOSS)
        yield names


def firewall(host, verdict):
    chain = f'chain input {{ type filter hook input priority 0; iifname "wire" {verdict}; }}'
    rules = f"flush ruleset\ntable inet link {{\n{chain}\n}}\n"
    nft = ["ip", "netns", "exec", host, "nft", "-f", "-"]
    subprocess.run(nft, input=rules, text=True, check=True)


def estimate_once_ready(prefix, *options):
    """`estimate` waits a few seconds for a stack to get ready; a lossy link may need longer."""
    for _ in range(10):
        goal = start("estimate", "--json", "--namespace", "dry_run", *options, prefix=prefix)
        if "Shaking" in (line := goal.stderr.readline()):
            return goal
        goal.communicate()
    pytest.fail(line)


@pytest.mark.parametrize("clock_offset_s", ["+2", "-2"])
def test_goals_cross_a_lossy_link_and_cutting_it_stops_the_arm(hosts, clock_offset_s):
    (library,) = Path("/usr/lib").glob("*/faketime/libfaketime.so.1")
    skew = [f"LD_PRELOAD={library}", f"FAKETIME={clock_offset_s}", "DONT_FAKE_MONOTONIC=1"]
    robot, desk = (["ip", "netns", "exec", name, *ON_THE_LINK] for name in hosts)
    desk += skew
    assert abs(float(subprocess.check_output([*desk, "date", "+%s.%N"])) - time.time()) > 1.5
    options = {"separately": True, "dry_run": True, "viscosity": 200}
    with (
        launched("robot.launch.xml", prefix=robot, part="drivers", **options),
        launched("robot.launch.xml", prefix=desk, part="estimation", **options),
    ):
        result = result_of(estimate_once_ready(desk, "--shakes", "10"))
        print(result)
        assert len(result["shakes"]) == 10
        assert 150 < result["viscosity_cst"] < 270

        watch = [*robot, sys.executable, "-c", WATCH_ARM]
        with subprocess.Popen(watch, stdout=subprocess.PIPE, text=True) as watcher:
            try:
                samples = (tuple(map(float, line.split())) for line in watcher.stdout)
                next(samples)
                goal = estimate_once_ready(desk)
                next(angle for _, angle in samples if abs(angle) > 0.03)
                for host in hosts:
                    firewall(host, CUT)
                cut_s, after = time.monotonic(), []
                while not after or after[-1][0] < cut_s + 7:
                    after.append(next(samples))
            finally:
                watcher.kill()
        times_s, angles = np.array(after).T
        moved_s = times_s[np.abs(angles - angles[-1]) > 0.001].max() - cut_s
        print(f"at rest {moved_s:.2f} s after the cut")
        assert moved_s < 1
        assert "the network is cut" in goal.communicate()[1]
        assert goal.returncode == 1

        for host in hosts:
            firewall(host, LOSS)
        assert len(result_of(estimate_once_ready(desk, "--shakes", "2"))["shakes"]) == 2
