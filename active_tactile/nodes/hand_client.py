"""Asking a running sdh_hand to grasp or release."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient, get_action_names_and_types
from rclpy.node import Node

from active_tactile.action import Grasp
from active_tactile.errors import InputError, RunError
from active_tactile.nodes import hand_topics
from active_tactile.nodes.process import interruptions
from active_tactile.nodes.stack import Stack

_DISCOVERY_S = 5.0
_SETTLE_S = 1.0
# sdh_hand sends feedback ten times a second.
_SILENCE_S = 3.0


class HandClient:
    """The hand in `namespace`, or the only one there is. Its node lives on `stack`."""

    def __init__(self, stack: Stack, namespace: str | None = None) -> None:
        self._stack = stack
        node = stack.add(lambda **options: Node(f"hand_client_{os.getpid()}", **options))
        self.namespace = self._find(node) if namespace is None else f"/{namespace.strip('/')}"
        name = f"{self.namespace.rstrip('/')}/{hand_topics.GRASP.name}"
        self._client = ActionClient(node, Grasp, name)
        if not stack.spin_until(self._client.server_is_ready, _DISCOVERY_S):
            raise InputError(f"no sdh_hand runs in {self.namespace}: start robot.launch.xml")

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

    def _find(self, node: Node) -> str:
        def namespaces() -> list[str]:
            suffix = f"/{hand_topics.GRASP.name}"
            names = (name for name, _ in get_action_names_and_types(node))
            return sorted(
                name.removesuffix(suffix) or "/" for name in names if name.endswith(suffix)
            )

        if not self._stack.spin_until(namespaces, _DISCOVERY_S):
            raise InputError("no sdh_hand is running: start robot.launch.xml")
        if self._stack.spin_until(lambda: len(namespaces()) > 1, _SETTLE_S):
            raise InputError(f"hands run in {', '.join(namespaces())}: pick one with --namespace")
        return namespaces()[0]
