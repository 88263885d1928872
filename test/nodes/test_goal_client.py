import threading
import time
from functools import partial

import pytest
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.node import Node

from active_tactile.errors import InputError, RunError
from active_tactile.nodes.clients import goal as goal_client
from active_tactile.nodes.clients.goal import GoalClient
from active_tactile.nodes.clients.stack import open_stack
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.support.health import Health
from graph_probe import PATIENCE_S


def test_a_stack_that_is_not_ready_is_the_users_to_mend(stack):
    Health(stack.add(partial(Node, "action_selector")), "the hand holds nothing")
    client = stack.add(GoalClient)
    assert stack.spin_until(lambda: "hand" in client.problem, PATIENCE_S)
    with pytest.raises(InputError, match="the hand holds nothing"):
        client.wait_until_ready(stack, 0.1)


def test_a_goal_that_is_not_answered_in_time_is_cancelled(stack, namespace, monkeypatch):
    cancelled = threading.Event()

    def accept_late(goal):
        time.sleep(1)
        return GoalResponse.ACCEPT

    def cancel(handle):
        cancelled.set()
        return CancelResponse.ACCEPT

    with open_stack(namespace) as theirs:
        selector = theirs.add(partial(Node, "action_selector"))
        Health(selector)
        callbacks = {"goal_callback": accept_late, "cancel_callback": cancel}
        callbacks["handle_accepted_callback"] = lambda handle: None
        ActionServer(selector, topics.ESTIMATE.type, topics.ESTIMATE.name, print, **callbacks)
        serving = threading.Thread(target=theirs.spin_until, args=[cancelled.is_set, PATIENCE_S])
        serving.start()
        client = stack.add(GoalClient)
        client.wait_until_ready(stack, PATIENCE_S)
        monkeypatch.setattr(goal_client, "_SILENCE_S", 0.3)
        with pytest.raises(RunError, match="did not answer"):
            client.estimate(stack)
        serving.join()
    assert cancelled.is_set()
