"""JointTrajectory messages to arrays and back."""

import numpy as np
from builtin_interfaces.msg import Duration
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from active_tactile.hardware.arm.trajectory import Array, Trajectory


def trajectory_message(trajectory: Trajectory) -> JointTrajectory:
    """The message of a trajectory that starts on receipt."""
    message = JointTrajectory(joint_names=list(trajectory.joints))
    rows = trajectory.states.swapaxes(0, 1).tolist()
    for time_s, row in zip(trajectory.times_s.tolist(), rows, strict=True):
        sec, nanosec = divmod(round(time_s * 1e9), 10**9)
        fields = dict(zip(("positions", "velocities", "accelerations"), row, strict=False))
        message.points.append(
            JointTrajectoryPoint(time_from_start=Duration(sec=sec, nanosec=nanosec), **fields)
        )
    return message


def trajectory_from(message: JointTrajectory) -> Trajectory:
    """Whatever the message holds, sound or not: judging it is the controller's job."""

    def table(field: str) -> Array | None:
        rows = [getattr(point, field) for point in message.points]
        lengths = {len(row) for row in rows}
        if lengths <= {0}:
            return None
        return np.array(rows, dtype=float) if len(lengths) == 1 else np.empty((len(rows), 0))

    positions = table("positions")
    return Trajectory(
        tuple(message.joint_names),
        np.array([_seconds(point.time_from_start) for point in message.points]),
        np.empty((0, 0)) if positions is None else positions,
        table("velocities"),
        table("accelerations"),
        table("effort"),
        _seconds(message.header.stamp),
    )


def _seconds(time: Duration) -> float:
    return time.sec + time.nanosec / 1e9
