"""The driver of the SDH's joints: grasp, hold and release."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.task import Future
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from active_tactile.action import Grasp
from active_tactile.hardware.sdh.fingers import GripPlan, Touch
from active_tactile.hardware.sdh.hand import Hand, HandReading, Request
from active_tactile.hardware.sdh.joint_link import JointLink
from active_tactile.hardware.sdh.joint_protocol import JOINTS
from active_tactile.hardware.sdh.pads import TEXELS
from active_tactile.hardware.sdh.port import LinkError
from active_tactile.msg import HandState, Run, TactileFrame
from active_tactile.nodes.devices.driver import Driver, DriverSettings
from active_tactile.nodes.interfaces import hand_topics, topics
from active_tactile.nodes.settings.parameters import parameter
from active_tactile.nodes.support.process import spin

_MOVING_TICK_S, _IDLE_TICK_S = 0.01, 0.05
# After the last sign of a run the arm may still be braking, so the fingers wait. A request is
# refused if the run goes on.
_ARM_AT_REST_S, _RUN_ENDING_S = 1.0, 0.2


@dataclass(frozen=True)
class Settings(DriverSettings):
    open_pose_deg: tuple[float, ...] = parameter(
        GripPlan.open_pose_deg,
        "The knuckle, then the proximal and distal axes of finger 0, the thumb and finger 2",
        unit="deg",
        low=-90,
        high=90,
    )
    closed_pose_deg: tuple[float, ...] = parameter(
        GripPlan.closed_pose_deg,
        "The farthest that a grasp closes; a finger with its open angles here stays out of it",
        unit="deg",
        low=-90,
        high=90,
    )
    grip_counts: float = parameter(
        GripPlan.grip_counts, "The least load on each finger", unit="counts", low=500, high=30_000
    )
    current_a: float = parameter(
        GripPlan.current_a, "The limit of each motor's current", unit="A", low=0.05, high=1
    )
    temperature_limit_c: float = parameter(
        65.0, "Where shaking stops, until the hand is 5 °C cooler", unit="°C", low=30, high=80
    )


@dataclass(frozen=True)
class _Job:
    request: Request
    goal: ServerGoalHandle
    finished: Future
    asked_s: float


class SdhHand(Driver[Settings]):
    """Reports a problem unless the hand is cool and grips, which keeps the arm from shaking."""

    def __init__(self, **options: Any) -> None:
        super().__init__("sdh_hand", Settings, **options)
        settings = self.settings
        self._plan = GripPlan(
            settings.open_pose_deg,
            settings.closed_pose_deg,
            settings.grip_counts,
            settings.current_a,
        )
        self.health.setup = {
            "closed_pose_deg": list(settings.closed_pose_deg),
            "grip_counts": settings.grip_counts,
            "current_a": settings.current_a,
        }
        self._touch = Touch()
        self._job: _Job | None = None
        self._run_seen_s = -np.inf
        self._motors_on = False
        self._joint_states = hand_topics.JOINT_STATES.publisher(self)
        self._state = hand_topics.STATE.publisher(self)
        topics.FRAMES.subscribe(self, self._on_frame)
        topics.RUN.subscribe(self, self._on_run)
        self._server = ActionServer(
            self, Grasp, hand_topics.GRASP.name, self._execute, cancel_callback=self._on_cancel
        )
        self.autostart()

    def serve(self) -> None:
        reason = "sdh_hand was stopped"
        try:
            with JointLink(self.settings.port, self.report_fault) as link:
                hand = Hand(link, self._plan, self._touch, self.settings.temperature_limit_c)
                self.soon(self.health.values.update, {"firmware": link.firmware})
                try:
                    self._drive(hand)
                except LinkError as error:
                    reason = str(error)
                    raise
                finally:
                    hand.abandon(reason)
        except LinkError as error:
            reason = str(error)
            raise
        finally:
            if job := self._job:
                if job.request.outcome is None:
                    job.request.outcome = reason
                self.soon(self._finish, job)

    def stop(self, timeout_s: float | None = None) -> None:
        was_active = self.active
        super().stop(timeout_s)
        if was_active and self._motors_on:
            self.get_logger().warning(
                "the hand's motors stay on, so that nothing is dropped, and now nothing watches "
                "their heat: start sdh_hand and run `active-tactile hand release`, or take the "
                "bottle and switch the hand off"
            )

    def destroy_node(self) -> None:
        self._server.destroy()
        super().destroy_node()

    def _drive(self, hand: Hand) -> None:
        begun = shown = None
        while not self.stopping.wait(_MOVING_TICK_S if hand.moving else _IDLE_TICK_S):
            job = self._job
            if job and job is not begun and job.request.outcome is None:
                if time.monotonic() - self._run_seen_s > _ARM_AT_REST_S:
                    hand.begin(job.request)
                    begun = job
                elif self._run_seen_s - job.asked_s > _RUN_ENDING_S:
                    job.request.outcome = "the arm is shaking: end that run first"
            hand.tick()
            outcome = job.request.outcome if job else None
            # The problem goes out before the result, so a goal that follows a grasp is accepted.
            if hand.reading is not shown or outcome is not None:
                shown = hand.reading
                self._publish(shown, hand.holding)
                self.soon(self._show, shown, hand.problem)
            if job and outcome is not None:
                self.soon(self._finish, job)

    def _publish(self, reading: HandReading, holding: bool) -> None:
        self._motors_on = bool(reading.powered.any())
        header = Header(stamp=self.get_clock().now().to_msg())
        self._joint_states.publish(
            JointState(
                header=header,
                name=JOINTS,
                position=np.radians(reading.angles_deg).tolist(),
                velocity=np.radians(reading.speeds_deg_s).tolist(),
            )
        )
        self._state.publish(
            HandState(
                header=header,
                motors_on=self._motors_on,
                holding=holding,
                temperatures_c=reading.temperatures_c.tolist(),
            )
        )

    def _show(self, reading: HandReading, problem: str) -> None:
        loads = self._touch.loads.tolist()
        self.health.values |= {
            "motors on": self._motors_on,
            "hottest [°C]": reading.temperatures_c.max(),
            "finger loads [counts]": loads,
        }
        self.health.problem = problem
        if self._job and not self.stopping.is_set():
            self._job.goal.publish_feedback(Grasp.Feedback(load_counts=loads))

    def _finish(self, job: _Job) -> None:
        if job is self._job:
            self._job = None
            job.finished.set_result(job.request.outcome)

    def _on_frame(self, frame: TactileFrame) -> None:
        if len(frame.texels) == TEXELS:
            self._touch.feel(np.asarray(frame.texels))
        else:
            self.health.warn(f"ignored a frame of {len(frame.texels)} texels, not {TEXELS}")

    def _on_run(self, run: Run) -> None:
        if run.running:
            self._run_seen_s = time.monotonic()

    def _on_cancel(self, goal: ServerGoalHandle) -> CancelResponse:
        if self._job and self._job.goal is goal:
            self._job.request.cancelled = True
        return CancelResponse.ACCEPT

    async def _execute(self, goal: ServerGoalHandle) -> Grasp.Result:
        # A rejected goal carries no reason, so every goal is accepted and may then be aborted.
        if not self.active:
            reason = self.health.problem
        elif self._job:
            reason = "the fingers are already moving: wait, or cancel that goal"
        else:
            request = Request(goal.request.release, cancelled=goal.is_cancel_requested)
            self._job = job = _Job(request, goal, Future(executor=self.executor), time.monotonic())
            reason = await job.finished
        if not reason:
            goal.succeed()
        elif goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.abort()
        return Grasp.Result(reason=reason)


def main() -> None:
    spin(SdhHand)
