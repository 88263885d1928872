"""Asking a running sdh_hand to grasp or release."""

import os
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.validate_full_topic_name import validate_full_topic_name

from active_tactile.action import Grasp
from active_tactile.errors import InputError, RunError
from active_tactile.nodes.clients.discovery import DISCOVERY_S, find_namespace
from active_tactile.nodes.clients.stack import Stack
from active_tactile.nodes.interfaces import hand_topics
from active_tactile.nodes.support.process import interruptions

# sdh_hand sends feedback ten times a second.
_SILENCE_S = 3.0


class HandClient:
    """The hand in `namespace`, or the only one there is. Its node lives on `stack`."""

    def __init__(self, stack: Stack, namespace: str | None = None) -> None:
        self._stack = stack
        namespace = find_namespace(stack, "sdh_hand") if namespace is None else namespace
        name = str(PurePosixPath("/", namespace.strip("/"), hand_topics.GRASP.name))
        try:
            validate_full_topic_name(name)
        except InvalidTopicNameException:
            raise InputError(f"{namespace!r} is no namespace: give one such as /lab") from None
        node = stack.add(lambda **options: Node(f"hand_client_{os.getpid()}", **options))
        self._client = ActionClient(node, Grasp, name)
        if not stack.spin_until(self._client.server_is_ready, DISCOVERY_S):
            raise InputError(f"nothing serves {name}: start robot.launch.xml, or check --namespace")

    def move(
        self, *, release: bool, on_loads: Callable[[Sequence[float]], None] = lambda _: None
    ) -> None:
        """Grasp or release, or raise RunError with the reason. Ctrl-C stops the fingers."""
        heard: list[Any] = []
        with interruptions() as interrupted:
            accepted = self._client.send_goal_async(Grasp.Goal(release=release), heard.append)
            self._wait(accepted.done)
            result = accepted.result().get_result_async()
            while not result.done() and not interrupted:
                self._wait(lambda: heard or interrupted or result.done())
                if heard:
                    on_loads(heard[-1].feedback.load_counts)
                    heard.clear()
            if interrupted:
                accepted.result().cancel_goal_async()
                self._stack.spin_until(result.done, 1.0)
                raise KeyboardInterrupt
        if result.result().status != GoalStatus.STATUS_SUCCEEDED:
            raise RunError(result.result().result.reason)

    def _wait(self, done: Callable[[], object]) -> None:
        if not self._stack.spin_until(done, _SILENCE_S):
            raise RunError("sdh_hand fell silent, and the fingers have stopped: start it again")
