"""An arm behind a trajectory controller, with the faults that real ones have. It has no clock."""

from collections import deque

import numpy as np
from numpy.typing import ArrayLike

from active_tactile.hardware.arm.limits import Arm
from active_tactile.hardware.arm.trajectory import Array, Trajectory
from active_tactile.simulation.controller import TrajectoryController

_STEP_S, _MEMORY_S = 0.004, 1.0  # of the joints' path under friction


class ArmEmulator:
    """It stands in the middle of each joint's range, unless given a pose.

    | Fault | Effect |
    |---|---|
    | `loss` | This share of the messages to and from the controller never arrives |
    | `active` | If false, the controller drops every trajectory and reports nothing |
    | `open_loop` | The joint states are the command, wherever the arm is |
    | `sag_rad` | Every joint hangs this far below its command |
    | `dead_band_rad` | Friction holds a joint until its command is this far away |
    | `block`, `scale_speed` | The arm stands still; the controller's time runs slow |
    """

    def __init__(self, arm: Arm, rng: np.random.Generator, pose_rad: Array | None = None) -> None:
        self.pose_rad = arm.range_rad.mean(axis=0) if pose_rad is None else pose_rad
        self.controller = TrajectoryController(arm.joints, self.pose_rad)
        self.loss, self.active, self.open_loop, self.sag_rad = 0.0, True, False, 0.0
        self.dead_band_rad = 0.0
        self._stuck: deque[tuple[float, Array]] = deque(maxlen=round(_MEMORY_S / _STEP_S))
        self._rng = rng
        self._blocked_at: Array | None = None
        # From each of these times on: the controller's time then, and how fast it runs.
        self._paces = deque([(0.0, 0.0, 1.0)], maxlen=8)

    @property
    def speed_scale(self) -> float:
        return self._paces[-1][2]

    @property
    def still_s(self) -> float:
        """From this time on the command no longer changes."""
        since_s, its_s, scale = self._paces[-1]
        left_s = self.controller.still_s - its_s
        return since_s + (left_s if left_s <= 0 else left_s / scale if scale else np.inf)

    def scale_speed(self, scale: float, now_s: float) -> None:
        self._paces.append((now_s, float(self._controller_time(now_s)[0]), scale))

    def block(self, now_s: float) -> None:
        self._blocked_at = self.positions(now_s)[0]

    def unblock(self) -> None:
        self._blocked_at = None

    def loses_message(self) -> bool:
        return bool(self._rng.random() < self.loss)

    def receive(self, trajectory: Trajectory, now_s: float, measured: Array | None = None) -> None:
        """As `TrajectoryController.receive`, if the trajectory gets that far."""
        if self.active and not self.loses_message():
            self.controller.receive(trajectory, float(self._controller_time(now_s)[0]), measured)
            while self._stuck and self._stuck[-1][0] > now_s:
                self._stuck.pop()

    def commanded(self, times_s: ArrayLike) -> Array:
        """(times, joints): the controller's command."""
        return self.controller.command(self._controller_time(times_s))[0]

    def positions(self, times_s: ArrayLike) -> Array:
        """(times, joints): where the arm goes, after whatever lag the caller gives it."""
        path = self._against_friction if self.dead_band_rad else self.commanded
        free = path(times_s) - self.sag_rad
        return free if self._blocked_at is None else np.tile(self._blocked_at, (len(free), 1))

    def _against_friction(self, times_s: ArrayLike) -> Array:
        """Where a joint is depends on its path, so ask in order, give or take half a second."""
        t = np.atleast_1d(np.asarray(times_s, dtype=float))
        if not len(t):
            return self.commanded(t)
        path = list(self._stuck) or [(t.min(), self.commanded(t.min())[0])]
        steps_s = np.arange(path[-1][0], t.max() + _STEP_S, _STEP_S)[1:]
        band = self.dead_band_rad
        for time_s, command in zip(steps_s, self.commanded(steps_s), strict=True):
            path.append((time_s, np.clip(path[-1][1], command - band, command + band)))
        self._stuck = deque(path, self._stuck.maxlen)
        known_s, positions = (np.array(column) for column in zip(*path, strict=True))
        return np.column_stack([np.interp(t, known_s, joint) for joint in positions.T])

    def _controller_time(self, times_s: ArrayLike) -> Array:
        t, paces = np.atleast_1d(np.asarray(times_s, dtype=float)), np.array(self._paces)
        since_s, its_s, scale = paces[np.searchsorted(paces[1:, 0], t, side="right")].T
        return its_s + scale * (t - since_s)
