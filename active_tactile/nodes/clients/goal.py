"""Sending a goal to a running stack, for the commands."""

import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from rclpy.action.client import ClientGoalHandle
from rclpy.node import Node
from unique_identifier_msgs.msg import UUID

from active_tactile.action import EstimateViscosity
from active_tactile.errors import InputError, RunError
from active_tactile.hardware.load import ThreadLoad
from active_tactile.msg import Heartbeat
from active_tactile.nodes.clients.discovery import DISCOVERY_S, find_namespace
from active_tactile.nodes.clients.stack import Stack, open_stack
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.sensing.taring import PATIENCE_S
from active_tactile.nodes.support.health import BEAT_S, Watchdog, wall_timer
from active_tactile.nodes.support.leases import LeaseHolder
from active_tactile.nodes.support.process import interruptions

_SILENCE_S = 5.0
_CANCEL_S = 1.0
_SILENT = "action_selector has fallen silent: it has died, or the network is cut"
_WHY_NONE = "see whether its launch has ended, and check --namespace"
_UNREACHED = "the stack's action server cannot be reached"
_UNANSWERED = "the stack did not answer the goal, so it was cancelled; try again"


class GoalClient(Node):
    """Add it to a `Stack`, with `namespace` bound by `functools.partial` if it is another one."""

    def __init__(self, **options: Any) -> None:
        super().__init__(f"goal_client_{os.getpid()}", **options)
        self.problem = _SILENT  # Why the stack would refuse a goal now.
        self._selector = Watchdog(_SILENCE_S)
        self._load = ThreadLoad()
        self._lease = LeaseHolder(self)
        self._client = ActionClient(self, topics.ESTIMATE.type, topics.ESTIMATE.name)
        self._tare = self.create_client(topics.TARE.type, topics.TARE.name)
        topics.HEARTBEAT.subscribe(self, self._on_heartbeat)
        wall_timer(self, BEAT_S, self._on_tick)

    def destroy_node(self) -> None:
        self._client.destroy()
        super().destroy_node()

    def _on_heartbeat(self, beat: Heartbeat) -> None:
        if beat.node == "action_selector":
            self.problem = beat.problem
            self._selector.feed()

    def _on_tick(self) -> None:
        self._selector.tick()
        self._load.sample()
        if self._selector.silent:
            self.problem = _SILENT

    def _is_ready(self) -> bool:
        return not self.problem and self._lease.ready and self._client.server_is_ready()

    def wait_until_ready(self, stack: Stack, timeout_s: float = DISCOVERY_S) -> None:
        """Give a stack that is starting the time to get ready."""
        if stack.spin_until(self._is_ready, timeout_s):
            return
        if not self._selector.heard:
            raise InputError(
                self._load.explain(f"no stack answers in {self.get_namespace()}; {_WHY_NONE}")
            )
        if self.problem and not self._selector.silent:
            raise InputError(self.problem)
        raise RunError(self._load.explain(self.problem or _UNREACHED))

    def tare(self, stack: Stack) -> str:
        """Weigh the empty hand, and say how well. Raises InputError if the stack refuses."""
        if not stack.spin_until(self._tare.service_is_ready, _SILENCE_S):
            raise RunError(
                self._load.explain("the preprocessor's service `tare` cannot be reached")
            )
        answer = self._tare.call_async(topics.TARE.type.Request())
        if not stack.spin_until(answer.done, PATIENCE_S + _SILENCE_S):
            raise RunError(self._load.explain("the preprocessor did not answer; try again"))
        if not answer.result().success:
            raise InputError(answer.result().message)
        return str(answer.result().message)

    def estimate(
        self,
        stack: Stack,
        max_shakes: int = 0,
        interval_ratio: float = 0.0,
        frequencies_hz: Sequence[float] = (),
        on_feedback: Callable[[EstimateViscosity.Feedback], None] = lambda feedback: None,
        **fields: Any,
    ) -> EstimateViscosity.Result:
        """Run one goal to its end; `fields` are its other fields. It ends if this process does.

        Ctrl-C cancels it, and is raised once that is confirmed.
        """
        goal = EstimateViscosity.Goal(
            max_shakes=max_shakes,
            interval_ratio=float(interval_ratio),
            frequencies_hz=[float(hz) for hz in frequencies_hz],
            lease=self._lease.take(),
            **fields,
        )
        try:
            return self._pursue(stack, goal, on_feedback)
        finally:
            self._lease.release()

    def _pursue(
        self,
        stack: Stack,
        goal: EstimateViscosity.Goal,
        on_feedback: Callable[[EstimateViscosity.Feedback], None],
    ) -> EstimateViscosity.Result:
        with interruptions() as interrupted:
            goal_id = UUID(uuid=list(uuid.uuid4().bytes))
            sent = self._client.send_goal_async(
                goal, lambda update: on_feedback(update.feedback), goal_id
            )
            if not stack.spin_until(sent.done, _SILENCE_S):
                # Only the answer may be lost, and the arm be shaking for nobody.
                cancelled = ClientGoalHandle(self._client, goal_id, None).cancel_goal_async()
                stack.spin_until(cancelled.done, _CANCEL_S)
                raise RunError(self._load.explain(_UNANSWERED))
            ended = sent.result().get_result_async()
            try:
                stack.spin_until(lambda: ended.done() or interrupted or self._selector.silent)
            finally:
                if not ended.done():
                    sent.result().cancel_goal_async()
                    stack.spin_until(ended.done, _CANCEL_S)
        if interrupted:
            raise KeyboardInterrupt
        if not ended.done():
            raise RunError(self._load.explain(_SILENT))
        result = ended.result().result
        if ended.result().status != GoalStatus.STATUS_SUCCEEDED:
            # A goal that never ran was the user's to mend.
            raise (RunError if result.run_id else InputError)(result.reason)
        return result


@contextmanager
def running_stack(namespace: str | None = None) -> Iterator[tuple[GoalClient, Stack]]:
    """A client of the stack in this namespace, or of the only one that runs, once it is ready."""
    with open_stack(namespace) as stack:
        client = stack.add(partial(GoalClient, namespace=namespace or find_namespace(stack)))
        client.wait_until_ready(stack)
        yield client, stack
