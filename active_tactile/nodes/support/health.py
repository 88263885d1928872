"""How a node says that it is alive and ready, and notices that another is not."""

import json
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidHandle
from rclpy.node import Node
from rclpy.timer import Timer

from active_tactile.hardware.load import OVERLOADED, ThreadLoad
from active_tactile.msg import Heartbeat
from active_tactile.nodes.interfaces import topics

BEAT_S = 0.1
_BEATS_PER_REPORT = 10
_WARNING_SHOWN_S = 10.0
_START_S = 5.0  # Until then nodes are finding each other, which is no news for the log.
LONGEST_COMPUTATION_S = 10.0
_STARTING = re.compile(r"\b(waiting for|connecting to|is starting|has not started)\b")
_IN_THIS_PROCESS: WeakSet["Health"] = WeakSet()


def is_starting(problem: str) -> bool:
    """Whether a heartbeat's problem is one that every start passes through."""
    return bool(_STARTING.search(problem))


def announce_leaving(node: Node) -> None:
    """Tell the others that this node ends on purpose, so that they report no crash."""
    for health in _IN_THIS_PROCESS:
        if health.node is node:
            health.leave()


def wall_timer(node: Node, period_s: float, callback: Callable[[], None]) -> Timer:
    """A timer that runs on while simulated time stands still."""
    return node.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


class Health:
    """A node's heartbeat and diagnostics.

    While `problem` is set, goals are refused and a running one ends, with that reason. `setup`
    holds the settings that a model depends on, and `values` are shown in the diagnostics.

    The executor beats from a timer. While it computes, a thread beats in its place; while it is
    blocked, nothing does, so a node that hangs falls silent like one that has died.
    """

    def __init__(self, node: Node, problem: str = "") -> None:
        self.setup: dict[str, Any] = {}
        self.values: dict[str, Any] = {}
        self.node = node
        self._problem = problem
        self._was_ready = not problem
        self._warning, self._warned_at = "", -_WARNING_SHOWN_S
        self._logged: str | None = None
        self._beats = 0
        self._load: ThreadLoad | None = None
        self._overloaded = self.leaving = False
        self._last_beat, self._beaten_at = Heartbeat(), 0.0
        self._beating = threading.Lock()
        self._heartbeat = topics.HEARTBEAT.publisher(node)
        self._diagnostics = topics.DIAGNOSTICS.publisher(node)
        wall_timer(node, BEAT_S, self._on_timer)
        _IN_THIS_PROCESS.add(self)

    @property
    def problem(self) -> str:
        return self._problem

    @problem.setter
    def problem(self, reason: str) -> None:
        if reason != self._problem:
            self._problem, self._was_ready = reason, self._was_ready or not reason
            self._beat()
            self._report()

    def leave(self) -> None:
        self.leaving = True
        with suppress(InvalidHandle):  # The node was destroyed.
            self._beat()

    def explain(self, failure: str) -> str:
        """A failure that bad timing could cause, with the load named if there is one."""
        return self._load.explain(failure) if self._load else failure

    def warn(self, reason: str) -> None:
        """Report something that the node survived. A flood is counted, and shown once a second."""
        self.values["warnings"] = self.values.get("warnings", 0) + 1
        self.values["last warning"] = self._warning = reason
        if time.monotonic() - self._warned_at >= 1:
            self._warned_at = time.monotonic()
            self.node.get_logger().warning(reason)
            self._report()

    def _on_timer(self) -> None:
        if self._load is None:
            self._load = ThreadLoad()
            self._beat()  # The thread repeats the last beat, so there must be one.
            threading.Thread(target=self._stand_in, args=[self._load], daemon=True).start()
        self._watch_load(self._load)
        self._beat()
        if self._beats % _BEATS_PER_REPORT == 0:
            self._report()
        self._beats += 1

    def _beat(self) -> None:
        self._log_problem()
        name, setup = self.node.get_name(), json.dumps(self.setup)
        problem = self.explain(self._problem) if self._was_ready else self._problem
        with self._beating:
            self._last_beat = Heartbeat(node=name, problem=problem, setup=setup)
            self._beaten_at = time.monotonic()
            self._publish(self._last_beat)

    def _publish(self, beat: Heartbeat) -> None:
        beat.clock_s, beat.leaving = time.monotonic(), self.leaving
        self._heartbeat.publish(beat)

    def _stand_in(self, executor: ThreadLoad) -> None:
        with suppress(InvalidHandle):  # The node was destroyed.
            while self._heartbeat in self.node.publishers:
                used_s = executor.cpu_s()
                time.sleep(BEAT_S)
                with self._beating:
                    away_s = time.monotonic() - self._beaten_at
                    if away_s > LONGEST_COMPUTATION_S:
                        self._last_beat.problem = (
                            f"{self._last_beat.node} has been stuck in one computation for "
                            f"{LONGEST_COMPUTATION_S:g} s"
                        )
                    if away_s > BEAT_S and executor.cpu_s() > used_s:
                        self._publish(self._last_beat)

    def _watch_load(self, load: ThreadLoad) -> None:
        overloaded = load.is_overloaded() and self._beats * BEAT_S > _START_S
        if overloaded and not self._overloaded:
            self.node.get_logger().warning(
                f"{OVERLOADED}: close other programs, or shakes may be dropped and goals end",
                throttle_duration_sec=60,
            )
        self._overloaded = overloaded
        self.values["time spent waiting for a core"] = f"{load.waiting_share:.0%}"

    def _log_problem(self) -> None:
        starting = self._beats * BEAT_S < _START_S
        if self._problem != self._logged and not (starting and self._problem):
            self._logged = self._problem
            if self._problem:
                self.node.get_logger().warning(f"not ready: {self._problem}")
            else:
                self.node.get_logger().info("ready")

    def _report(self) -> None:
        level, message = DiagnosticStatus.OK, "ready"
        if self._problem:
            starting = not self._was_ready and is_starting(self._problem)
            level = DiagnosticStatus.WARN if starting else DiagnosticStatus.ERROR
            message = self._problem
        elif time.monotonic() - self._warned_at < _WARNING_SHOWN_S:
            level, message = DiagnosticStatus.WARN, self._warning
        status = DiagnosticStatus(
            level=level,
            name=self.node.get_fully_qualified_name(),
            message=message,
            hardware_id="active_tactile",
            values=[KeyValue(key=key, value=str(value)) for key, value in self.values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.node.get_clock().now().to_msg()
        self._diagnostics.publish(report)


class Watchdog:
    """Notices silence. Call `feed` for each message, and `tick` from a wall timer of `BEAT_S`.

    It counts ticks, so a watcher that was itself kept from running blames nobody. Given a clock,
    that clock must have moved on as well, so a paused simulation times nothing out.
    """

    def __init__(self, timeout_s: float, clock: Clock | None = None) -> None:
        self._timeout_s = timeout_s
        self._clock = clock
        self._quiet_ticks = 0
        self._quiet_since_ns = 0
        self.heard = False
        self.silent = True

    def feed(self) -> None:
        self._quiet_ticks = 0
        self.heard, self.silent = True, False

    def tick(self) -> None:
        now_ns = self._clock.now().nanoseconds if self._clock else 0
        if self._quiet_ticks == 0:
            self._quiet_since_ns = now_ns
        clock_agrees = not self._clock or (now_ns - self._quiet_since_ns) / 1e9 >= self._timeout_s
        if self._quiet_ticks * BEAT_S >= self._timeout_s and clock_agrees:
            self.silent = True
        self._quiet_ticks += 1
