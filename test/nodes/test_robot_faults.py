"""Every fault ends with the arm at rest, the bottle held, the reason shown and the next goal fine.

The cases share one running stack, as a lab's would have to survive them one after another. They are
timed by the emulator's clock, and a goal that the computer's load ends is sent again.
"""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from dataclasses import dataclass

import numpy as np
import pytest

from active_tactile.errors import InputError, RunError
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.support.health import wall_timer
from robot_bench import robot_bench

LONGEST_LAG_S = 0.06
SHORTEST_SILENCE_S = 0.15  # A stack that loses less time than this has no excuse.
TRIES = 20
NODES = ["sdh_tactile", "sdh_hand", "preprocessor", "belief_estimator", "action_selector"]
OWNER = """
import sys
from active_tactile.errors import InputError, RunError
from active_tactile.nodes.clients.goal import GoalClient
from active_tactile.nodes.clients.stack import open_stack
with open_stack(sys.argv[1]) as stack:
    client = stack.add(GoalClient)
    while True:
        try:
            client.wait_until_ready(stack)
            client.estimate(stack, frequencies_hz=[0.5] * 50)
        except (InputError, RunError):
            pass
"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with robot_bench(tmp_path_factory.mktemp("robot"), f"faults_{os.getpid()}") as bench:
        yield bench


@pytest.fixture
def bench(running):
    running.wait_until_ready()
    running.diagnostics.clear()
    return running


def despite_load(bench, attempt):
    """What `attempt` returns. Only time lost to other programs earns it another try."""
    for _ in range(TRIES):
        before_s = bench.lost_s()
        try:
            return attempt()
        except (InputError, RunError):
            if bench.lost_s() - before_s < SHORTEST_SILENCE_S:
                raise
        bench.wait_until_ready()
    pytest.fail("the computer is too busy for any goal")


@dataclass
class Incident:
    """A fault that is caused in the middle of the next shake, and what came of it."""

    caused_s: float = 0.0
    planned_s: float = 0.0  # When the shake would have ended.
    lost_s: float = 0.0  # To other programs, between the fault and the brake.
    braked: bool = False  # Or over by itself.
    outcome: BaseException | None = None

    def watch(self, bench, fault):
        """Call this often."""
        if not self.caused_s and bench.is_mid_shake():
            self._lost_before_s = bench.lost_s()
            self.caused_s, self.planned_s = time.monotonic(), bench.arm.still_s
            fault()
        elif self.caused_s and not self.braked:
            self.lost_s = bench.lost_s() - self._lost_before_s
            self.braked = bench.arm.still_s != self.planned_s or time.monotonic() > self.planned_s


def goal_with(bench, fault):
    """Run a goal and cause the fault mid-shake."""
    incident = Incident()

    def attempt():
        try:
            bench.shake_once()
        except (InputError, RunError, KeyboardInterrupt) as error:
            if not incident.caused_s:
                raise
            incident.outcome = error
        if not incident.caused_s:
            raise RunError("the middle of the shake was missed")

    timer = wall_timer(bench.node, 0.05, lambda: incident.watch(bench, fault))
    try:
        despite_load(bench, attempt)
        bench.wait(lambda: time.monotonic() > bench.arm.still_s + 0.1)
    finally:
        bench.node.destroy_timer(timer)
    return incident


def assert_safe(bench, incident, limit_s=1.0):
    taken_s = bench.arm.still_s + LONGEST_LAG_S - incident.caused_s
    print(f"at rest after {taken_s:.2f} s, {incident.lost_s:.2f} s of them lost to load")
    assert taken_s - incident.lost_s < limit_s
    commands = bench.arm.commanded(np.arange(incident.caused_s - 0.2, time.monotonic(), 0.001))
    top_accelerations = bench.emulator.settings.arm.rate_limits[1]
    assert (np.abs(np.diff(commands, 2, axis=0)) / 1e-6 < top_accelerations).all()
    assert not commands[-1].any(), "the arm is back at its pose"
    assert bench.hand.joints.holding


def assert_shown(bench, incident, reason):
    if not re.search(reason, str(incident.outcome)):
        assert incident.lost_s > SHORTEST_SILENCE_S, incident.outcome  # The load came first.
    else:
        bench.wait(lambda: any(re.search(reason, message) for message in bench.diagnostics))


def assert_next_goal_works(bench):
    moved_until_s = bench.arm.still_s
    bench.wait_until_ready()
    assert not bench.arm.commanded(np.arange(moved_until_s, time.monotonic(), 0.01)).any(), (
        "nothing resumes by itself"
    )
    assert not despite_load(bench, bench.shake_once).reason
    assert bench.arm.still_s > moved_until_s
    assert bench.hand.joints.holding


def setting(target, name, value):
    """A fault and its mending, as two functions."""
    usual = getattr(target, name)
    return lambda: setattr(target, name, value), lambda: setattr(target, name, usual)


FAULTS = {
    "tactile cable pulled": ("cable", lambda b: (b.hand.tactile.unplug, b.hand.tactile.plug)),
    "joint cable pulled": ("cable", lambda b: setting(b.hand.joints, "silent", True)),
    "hand too hot": ("too hot", lambda b: setting(b.hand.joints, "temperature_c", 70)),
    "grip slipping": ("slipping", lambda b: setting(b.hand, "grip", 0.1)),
    "joint states stop": ("joint states", lambda b: setting(b.emulator.driver, "reporting", False)),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_hardware_fault_mid_shake(bench, fault):
    reason, make = FAULTS[fault]
    cause, mend = make(bench)
    try:
        incident = goal_with(bench, cause)
        assert_safe(bench, incident)
        assert_shown(bench, incident, reason)
    finally:
        mend()
    assert_next_goal_works(bench)


def test_a_blocked_arm(bench):
    try:
        incident = goal_with(bench, lambda: bench.arm.block(time.monotonic()))
        # The arm is at rest at once. Its command is braked once it differs from the arm's.
        assert_safe(bench, incident, 1.5)
        assert_shown(bench, incident, "did not follow")
    finally:
        bench.arm.unblock()
    assert_next_goal_works(bench)


def test_a_hand_that_is_still_booting(bench):
    incident = goal_with(bench, lambda: bench.hand.tactile.reboot(4))
    assert_safe(bench, incident)
    assert isinstance(incident.outcome, RunError)
    bench.wait(lambda: any("booting" in message for message in bench.diagnostics))
    assert_next_goal_works(bench)


@pytest.mark.parametrize("name", [*NODES, "arm_shaker"])
def test_a_killed_node(bench, name):
    try:
        incident = goal_with(bench, lambda: bench.launch.kill(name))
        # With arm_shaker dead, the trajectory runs to its end.
        assert_safe(bench, incident, 2.0 if name == "arm_shaker" else 1.0)
        assert_shown(bench, incident, f"{name}|no tactile frames" if "tactile" in name else name)
        # The next sdh_tactile meets a stream that an earlier program left running.
        assert bench.hand.tactile.streaming
    finally:
        if bench.launch.processes[name].poll() is not None:
            bench.launch.start(name)
    assert_next_goal_works(bench)


def test_ctrl_c_on_the_command_that_sent_the_goal(bench):
    incident = goal_with(bench, lambda: signal.raise_signal(signal.SIGINT))
    assert isinstance(incident.outcome, KeyboardInterrupt)
    assert_safe(bench, incident)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGHUP, signal.SIGSTOP])
def test_a_command_that_dies_or_stalls_or_loses_its_terminal(bench, number):
    owner, incident = subprocess.Popen([sys.executable, "-c", OWNER, bench.namespace]), Incident()
    bench.launch.processes["owner"] = owner

    def watch():
        incident.watch(bench, lambda: owner.send_signal(number))

    timer = wall_timer(bench.node, 0.05, watch)
    try:
        bench.wait(lambda: incident.caused_s and time.monotonic() > incident.planned_s + 1)
    finally:
        bench.node.destroy_timer(timer)
        bench.launch.kill("owner")
        del bench.launch.processes["owner"]
    assert_safe(bench, incident)


@pytest.mark.parametrize("name", ["arm_shaker", "action_selector"])
def test_a_goal_that_waited_in_a_stalled_node_starts_no_shake(bench, name):
    process, moved_until_s = bench.launch.processes[name], bench.arm.controller.end_s
    waking = threading.Timer(1.5, process.send_signal, [signal.SIGCONT])
    process.send_signal(signal.SIGSTOP)
    waking.start()
    with pytest.raises((InputError, RunError)):
        bench.shake_once()
    waking.join()
    bench.wait_until_ready()
    assert bench.arm.controller.end_s == moved_until_s


def test_a_second_publisher_of_the_joints_refuses_goals_until_it_has_gone(bench):
    topic, moved_until_s = bench.emulator.settings.joint_states, bench.arm.controller.end_s
    publisher = topic.publisher(bench.node)
    state = topic.type(name=bench.emulator.settings.joints, position=[1.2] * 7)

    def publish():
        state.header.stamp = topics.to_stamp(time.time_ns() + 10**8)
        publisher.publish(state)

    timer = wall_timer(bench.node, 0.1, publish)
    try:
        bench.wait(lambda: re.search("two sources.*observer.*robot_emulator", bench.client.problem))
        with pytest.raises(InputError):
            bench.shake_once()
    finally:
        bench.node.destroy_timer(timer)
        bench.node.destroy_publisher(publisher)
    assert bench.arm.controller.end_s == moved_until_s
    assert_next_goal_works(bench)


def test_ctrl_c_on_the_launch(bench):
    processes = list(bench.launch.processes.values())

    def press_ctrl_c():
        for process in processes:
            process.send_signal(signal.SIGINT)

    try:
        incident = goal_with(bench, press_ctrl_c)
        assert_safe(bench, incident)
        assert_shown(bench, incident, "shut down")
        assert [process.wait(30) for process in processes] == [0] * len(processes)
        assert "motors stay on" in bench.launch.output
    finally:
        bench.launch.interrupt()
        for name in bench.launch.nodes:
            bench.launch.start(name)
    assert_next_goal_works(bench)
