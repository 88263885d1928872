"""A node that carries a taught task out, and leaves the lesson as it is.

    ros2 launch active_tactile teach.launch.xml task:=tea.yaml follow:=true
    python examples/carry_out.py

Put your robot's skills into `perform`.
"""

import rclpy
from rclpy.node import Node

from active_tactile.srv import TaskFollow

PATIENCE_S = 30.0


class Robot(Node):
    def __init__(self) -> None:
        super().__init__("robot")
        self._follow = self.create_client(TaskFollow, "task/follow")

    def perform(self, step: str) -> None:
        print(f"Doing {step}", flush=True)

    def carry_out(self) -> None:
        run = self._send("start")
        while run.next_step != "end":
            # Any of `run.ready` would do. This is the one that the teacher would likeliest take.
            self.perform(run.next_step)
            run = self._send("step", run.next_step)
        print(self._send("step", "end").remark)

    def _send(self, verb: str, name: str = ""):
        if not self._follow.wait_for_service(PATIENCE_S):
            raise SystemExit("Nothing serves task/follow. Is teach.launch.xml running?")
        call = self._follow.call_async(TaskFollow.Request(verb=verb, name=name))
        rclpy.spin_until_future_complete(self, call, timeout_sec=PATIENCE_S)
        if (reply := call.result()) is None or not reply.accepted:
            raise SystemExit(reply.message if reply else "No reply came from task/follow.")
        return reply.run


if __name__ == "__main__":
    rclpy.init()
    Robot().carry_out()
    rclpy.shutdown()
