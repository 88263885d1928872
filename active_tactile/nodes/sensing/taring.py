"""Serves `tare`, and keeps saying how old the tare is and how far the arm has moved from it."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger

from active_tactile import msg
from active_tactile.errors import InputError
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.support.health import BEAT_S, wall_timer
from active_tactile.sensors.sensor import Sensor
from active_tactile.sensors.tare import TARE_S, Pose, Tare, moved_rad

PATIENCE_S = 10.0
_RUNNING = "a goal is running, so the hand is not empty: tare before picking the container up"


@dataclass
class _Request:
    deadline_s: float
    frames: list[tuple[int, NDArray[Any]]] = field(default_factory=list)
    poses: list[tuple[int, Pose]] = field(default_factory=list)
    answer: Future = field(default_factory=Future)


class Taring:
    """Give it every sample and joint state, and keep `running` true while a goal is.

    Only `joints` count for the pose, if there are any: a gripper's change when it grasps.
    """

    def __init__(self, node: Node, joints: Sequence[str]) -> None:
        self.running = False
        self._node, self._joints = node, joints
        self._request: _Request | None = None
        self._tare: Tare | None = None
        self._sensor = Sensor()
        self._pose: Pose = {}
        self._newest_ns = self._aged_ns = self._age_ns = 0
        self._state = topics.TARED.publisher(node)
        # The callback waits, which in the node's own group would stop its timers.
        group = MutuallyExclusiveCallbackGroup()
        node.create_service(topics.TARE.type, topics.TARE.name, self._serve, callback_group=group)
        wall_timer(node, BEAT_S, self._on_tick)

    def add_frame(self, sensor: Sensor, stamp_ns: int, channels: NDArray[Any]) -> None:
        self._sensor, self._newest_ns = sensor, stamp_ns
        if self._request:
            self._request.frames.append((stamp_ns, channels))

    def add_pose(self, stamp_ns: int, pose: Pose) -> None:
        self._pose = pose
        if self._request:
            self._request.poses.append((stamp_ns, self._of_the_arm(pose)))

    def _of_the_arm(self, pose: Pose) -> Pose:
        return {joint: pose[joint] for joint in self._joints if joint in pose} or pose

    async def _serve(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        request = self._request = _Request(time.monotonic() + PATIENCE_S)
        await request.answer
        try:
            if self.running:
                raise InputError(_RUNNING)
            if request.frames and not request.poses:
                raise InputError("no joint states came during the tare: check the arm's driver")
            self._tare = tare = Tare.of(self._sensor, request.frames, request.poses)
        except InputError as refusal:
            response.message = str(refusal)
        else:
            self._aged_ns, self._age_ns = tare.stamp_ns, 0
            self._publish(tare)
            response.success, response.message = (
                True,
                f"the empty hand is weighed, {tare.precision}",
            )
        return response

    def _on_tick(self) -> None:
        if request := self._request:
            span_ns = self._newest_ns - request.frames[0][0] if request.frames else 0
            if self.running or span_ns >= TARE_S * 1e9 or time.monotonic() > request.deadline_s:
                self._request = None
                request.answer.set_result(None)
                self._node.executor.wake()
        if self._tare:
            self._publish(self._tare)

    def _publish(self, tare: Tare) -> None:
        self._age_ns += abs(self._newest_ns - self._aged_ns)  # A clock set back makes it no newer.
        self._aged_ns = self._newest_ns
        moved = moved_rad(tare.pose, self._pose)
        state = msg.Tare(force_n=tare.force_n, std_n=tare.std_n, age_s=self._age_ns / 1e9)
        state.moved_rad = moved if math.isfinite(moved) else math.pi
        self._state.publish(state)
