import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from functools import partial

from rclpy.clock import ROSClock
from rclpy.node import Node
from rclpy.time import Time

from active_tactile.hardware.load import ThreadLoad
from active_tactile.msg import Heartbeat
from active_tactile.nodes.clients.stack import open_stack
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.support import health
from active_tactile.nodes.support.health import Health, Watchdog
from active_tactile.nodes.support.roster import Roster
from graph_probe import PATIENCE_S, Probe


def tick(watchdog, times):
    for _ in range(times):
        watchdog.tick()


def test_a_watchdog_notices_silence_and_recovery():
    watchdog = Watchdog(0.5)
    assert watchdog.silent
    watchdog.feed()
    tick(watchdog, 5)
    assert not watchdog.silent
    tick(watchdog, 1)
    assert watchdog.silent
    watchdog.feed()
    assert not watchdog.silent


def test_paused_time_times_nothing_out():
    clock = ROSClock()
    clock._set_ros_time_is_active(True)
    watchdog = Watchdog(0.5, clock)
    watchdog.feed()
    tick(watchdog, 100)
    assert not watchdog.silent
    clock.set_ros_time_override(Time(seconds=1))
    tick(watchdog, 1)
    assert watchdog.silent


@contextmanager
def worker_that(namespace, work):
    """A node on a thread of its own, whose executor is kept in `work(done)` after one beat."""
    done, working = threading.Event(), threading.Event()
    with open_stack(namespace) as stack:
        worker = Health(stack.add(partial(Node, "worker")))

        def run():
            stack.spin_until(lambda: worker.values)
            working.set()
            work(done)

        thread = threading.Thread(target=run)
        thread.start()
        try:
            working.wait()
            yield
        finally:
            done.set()
            thread.join()


def compute(done):
    while not done.is_set():
        sum(range(1000))


def test_a_node_that_computes_is_heard_until_it_is_named_as_stuck(stack, namespace, monkeypatch):
    probe = Probe(stack, topics.HEARTBEAT)
    beats = probe.heard(topics.HEARTBEAT)
    monkeypatch.setattr(health, "LONGEST_COMPUTATION_S", PATIENCE_S)
    with worker_that(namespace, compute):
        probe.until(lambda: len(beats) > 5)
        assert not any(beat.problem for beat in beats)
        monkeypatch.setattr(health, "LONGEST_COMPUTATION_S", 0.5)
        probe.until(lambda: "stuck in one computation" in beats[-1].problem)


def test_a_node_that_is_blocked_falls_silent(stack, namespace):
    probe = Probe(stack, topics.HEARTBEAT)
    with worker_that(namespace, threading.Event.wait):
        blocked_s = time.monotonic()
        stack.spin_until(lambda: False, 1.5)
        # The thread that stands in may still answer for the work just before the block.
        assert sum(beat.clock_s > blocked_s for beat in probe.heard(topics.HEARTBEAT)) <= 1


def test_a_failure_names_the_load_when_the_node_has_waited_for_a_core(stack):
    watched = Health(stack.add(partial(Node, "watched")))
    assert stack.spin_until(lambda: watched.values, PATIENCE_S)
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    rivals = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(2)]
    try:
        deadline = time.monotonic() + PATIENCE_S
        while watched.explain("no frames") == "no frames" and time.monotonic() < deadline:
            pass
    finally:
        os.sched_setaffinity(0, cores)
        for rival in rivals:
            rival.kill()
            rival.wait()
    reason = watched.explain("no frames")
    assert reason == "the computer is overloaded, which may have caused this: no frames"
    assert watched.explain(reason) == reason
    for unrelated in ("the hand holds nothing: grasp the bottle", "`rest_s` must be 0.25 to 20"):
        assert watched.explain(unrelated) == unrelated


def test_a_thread_that_has_not_waited_blames_no_load():
    assert ThreadLoad().explain("no frames") == "no frames"


def test_a_malformed_heartbeat_changes_nothing(stack):
    roster = Roster(stack.add(partial(Node, "watcher")), ["a"], PATIENCE_S, lambda: None)
    malformed = ["{", "[]", "3", '{"x": [[1], 2]}', '{"x": NaN}', "[" * 100_000]
    probe = Probe(stack)
    probe.publish(
        topics.HEARTBEAT,
        *(Heartbeat(node="b", problem="broken", setup=setup) for setup in malformed),
        *[Heartbeat(node="a", setup='{"x": 1}')] * 5,
    )
    probe.until(lambda: not roster.problem())
    assert roster.setup == {"x": 1}
