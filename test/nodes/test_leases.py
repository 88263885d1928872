import time
from functools import partial

from rclpy.node import Node

from active_tactile.hardware.load import OVERLOADED, ThreadLoad
from active_tactile.msg import Heartbeat, Lease
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.support.health import BEAT_S, Health
from active_tactile.nodes.support.leases import LeaseHolder, Leases, age_s
from graph_probe import Probe


def test_a_backlog_of_heartbeats_does_not_date_a_lease(stack):
    holder, probe = LeaseHolder(stack.add(partial(Node, "sender"))), Probe(stack)
    sent_s = [time.monotonic() - 60 + 10 * BEAT_S * beat for beat in range(5)]
    probe.publish(topics.HEARTBEAT, *(Heartbeat(node="action_selector", clock_s=s) for s in sent_s))
    probe.until(lambda: holder.take().clock_s >= sent_s[-1])
    assert not holder.ready

    Health(stack.add(partial(Node, "action_selector")))
    probe.until(lambda: holder.ready)
    assert age_s(holder.take().clock_s) < 10


def test_a_goal_that_came_late_names_the_load_if_there_is_one(stack, monkeypatch):
    leases = Leases(stack.add(partial(Node, "action_selector")), 0.4, print)
    refusal = leases.refusal(Lease(owner="someone", clock_s=time.monotonic() - 1))
    monkeypatch.setattr(ThreadLoad, "is_overloaded", lambda _: True)
    assert ThreadLoad().explain(refusal).startswith(OVERLOADED)
