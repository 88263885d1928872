"""What both simulators share: they stand in for the arm's controller and for a sensor."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from active_tactile.errors import RunError
from active_tactile.hardware.arm.trajectory import Trajectory
from active_tactile.msg import Label, Run
from active_tactile.nodes.devices.held import HeldSettings
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.interfaces.trajectories import trajectory_from
from active_tactile.nodes.settings.parameters import MAX_SEED, parameter
from active_tactile.nodes.support.health import Health, wall_timer
from active_tactile.recordings.labels import label_fields
from active_tactile.simulation.conditions import Conditions, true_labels
from active_tactile.simulation.controller import JOINTS, RefusedTrajectory, TrajectoryController
from active_tactile.simulation.rig import REVISION, Samples

Command = Callable[[ArrayLike], NDArray[np.float64]]

_SENSORS: dict[str, tuple[topics.Topic, Callable[[int, ArrayLike], Any]]] = {
    "sdh": (topics.FRAMES, topics.frame_message),
    "wrist": (topics.WRENCH, topics.wrench_message),
}
_TICK_S = 0.02
_QUANTUM_NS = 10_000_000  # Time moves in whole periods of the joint states.
_REGRASP_NS = 60_000_000  # Frames are stamped late; this gap keeps two grasps' stamps in order.
# How long time waits for a trajectory. Then it runs on, so that a lost message cannot hang a goal.
_HOLD_BEFORE_GOAL_S = 1.0
_HOLD_AFTER_SHAKE_S = 10.0


@dataclass(frozen=True)
class RigSettings(HeldSettings):
    seed: int = parameter(0, "Of the first goal's grasp; each goal adds 1", low=0, high=MAX_SEED)
    speed: float = parameter(1.0, "Simulated seconds a second, during a goal", low=0.1, high=1000)


class RigNode(Node):
    """Trajectories in; joint states, frames and the clock out.

    Each goal gets a fresh grasp, and time waits at the end of each of its trajectories. So the same
    seed gives the same samples, however fast the other nodes are.
    """

    rig: ClassVar[str]
    pose_rad: ClassVar[tuple[float, ...]] = (0.0,) * len(JOINTS)

    def new_grasp(self, seed: int, conditions: Conditions) -> None:
        """Pick the bottle up anew. Time within a grasp counts from zero."""
        raise NotImplementedError

    def put_down(self) -> None:
        """Go on with an empty hand, if this simulator can."""

    def advance(self, commanded: Command, duration_s: float) -> Samples | None:
        """Move on by `duration_s`, or return None to be asked the same again. It must not block."""
        raise NotImplementedError

    def start(self, settings: RigSettings) -> None:
        """Begin to simulate; a subclass calls this at the end of its `__init__`."""
        self.health = Health(self)
        self.health.setup.update(rig=self.rig, simulator_revision=REVISION)
        self._rig_settings = settings
        self._run = Run()
        self._grasped_for = ""
        self._goals = 0
        self._waiting: Trajectory | None = None
        self._origin_ns = self._elapsed_ns = self._step_ns = 0
        self._paced_at, self._held_until = time.monotonic(), -math.inf
        topic, self._frame_message = _SENSORS[settings.idle().sensor]
        self._frames = topic.publisher(self)
        self._joint_states = topics.JOINT_STATES.publisher(self)
        self._sim_clock = topics.CLOCK.publisher(self)
        self._label = topics.LABEL.publisher(self)
        topics.RUN.subscribe(self, self._on_run)
        topics.TRAJECTORY.subscribe(self, self._on_trajectory)
        self._regrasp(settings.seed, settings.idle())
        wall_timer(self, _TICK_S, self._on_tick)

    def _on_run(self, run: Run) -> None:
        if run.run_id != self._run.run_id:
            self._held_until = time.monotonic() + _HOLD_BEFORE_GOAL_S
        if self._run.running and not run.running and self._rig_settings.empty_between_goals:
            self.put_down()
        self._run = run

    def _on_trajectory(self, trajectory: JointTrajectory) -> None:
        self._waiting = trajectory_from(trajectory)

    def _on_tick(self) -> None:
        try:
            if not self._step_ns:
                self._accept_trajectory()
                self._step_ns = self._due_ns()
            if self._step_ns:
                commanded = self._controller.angle_of(JOINTS[-1])
                samples = self.advance(commanded, self._step_ns / 1e9)
                if samples is not None:
                    self._elapsed_ns += self._step_ns
                    self._step_ns = 0
                    if self._elapsed_ns == self._end_ns:
                        self._held_until = time.monotonic() + _HOLD_AFTER_SHAKE_S
                    self._publish(samples)
                    self.health.problem = ""
        except RunError as error:
            self.health.problem = str(error)
        self._sim_clock.publish(Clock(clock=topics.to_stamp(self._origin_ns + self._elapsed_ns)))

    def _regrasp(self, seed: int, conditions: Conditions) -> None:
        self._origin_ns += self._elapsed_ns + _REGRASP_NS
        self._elapsed_ns = self._end_ns = 0
        self._controller = TrajectoryController(JOINTS, self.pose_rad)
        self.new_grasp(seed, conditions)

    def _accept_trajectory(self) -> None:
        if self._waiting is None:
            return
        # The last goal's brake can come after the next goal has begun. It names one pose only.
        is_brake = bool((self._waiting.positions == self._waiting.positions[:1]).all())
        if self._run.running and self._run.run_id != self._grasped_for and not is_brake:
            self._grasped_for = self._run.run_id
            conditions = self._rig_settings.holding(self._run.container)
            self._regrasp(self._rig_settings.seed + self._goals, conditions)
            self._goals += 1
            truth = true_labels(self._rig_settings.viscosity_cst, conditions)
            label = Label(run_id=self._run.run_id, **label_fields(truth))
            label.header.stamp = topics.to_stamp(self._origin_ns)
            self._label.publish(label)
        now_s = self._elapsed_ns / 1e9
        if now_s >= self._controller.still_s and self._elapsed_ns < self._end_ns:
            return  # How early in the rest it came depends on the computer, so let the rest end.
        trajectory, self._waiting = self._waiting, None
        try:
            self._controller.receive(trajectory, now_s)
        except RefusedTrajectory as reason:
            self.health.warn(f"ignored a trajectory: {reason}")
        else:
            quanta = math.ceil(self._controller.end_s * 1e9 / _QUANTUM_NS - 1e-6)
            self._end_ns = 0 if is_brake else quanta * _QUANTUM_NS
            self._held_until = -math.inf

    def _due_ns(self) -> int:
        """How far time moves now: at `speed` through a shake, else in real time or not at all."""
        now = time.monotonic()
        remaining_ns = self._end_ns - self._elapsed_ns
        if remaining_ns <= 0 and self._run.running and now < self._held_until:
            self._paced_at = now
            return 0
        speed = self._rig_settings.speed if remaining_ns > 0 else 1.0
        self._paced_at = max(self._paced_at, now - 0.1)  # A slow computer runs up no debt.
        due_ns = int((now - self._paced_at) * speed * 1e9 / _QUANTUM_NS) * _QUANTUM_NS
        self._paced_at += due_ns / 1e9 / speed
        return min(due_ns, remaining_ns) if remaining_ns > 0 else due_ns

    def _publish(self, samples: Samples) -> None:
        state = JointState(name=JOINTS, position=self.pose_rad, velocity=[0.0] * len(JOINTS))
        for stamp_ns, angle, speed in zip(
            samples.joint_stamps_ns, samples.angles_rad, samples.speeds_rad_s, strict=True
        ):
            state.header.stamp = topics.to_stamp(self._origin_ns + stamp_ns)
            state.position[-1], state.velocity[-1] = angle, speed
            self._joint_states.publish(state)
        for stamp_ns, frame in zip(samples.frame_stamps_ns, samples.channels, strict=True):
            self._frames.publish(self._frame_message(self._origin_ns + stamp_ns, frame))
