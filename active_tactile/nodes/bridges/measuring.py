"""Shows the stack's run, its belief and its sensor on the pages."""

import time
from collections import deque
from typing import Any

import numpy as np
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from active_tactile.console import measuring_views as views
from active_tactile.console.task_views import View
from active_tactile.console.watch import ESTIMATOR, SELECTOR, RunWatch
from active_tactile.msg import Belief, HandState, Run, ShakeSignal
from active_tactile.nodes.bridges.bridge import Bridge
from active_tactile.nodes.interfaces import beliefs, hand_topics, topics
from active_tactile.nodes.sensing.sensor_views import LIVE_SIGNAL, RAW_CHANNEL
from active_tactile.probing.loop import MAX_SHAKES
from active_tactile.probing.reading import JointDensity

# The console must never slow the sensor's other readers down.
_LOSSY = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
# With the time, a reading that equals the last one is still news.
_STREAMS = (
    (topics.FRAMES, "frame", lambda frame: [time.monotonic(), frame.texels.tolist()]),
    (LIVE_SIGNAL, "sample", lambda sample: [time.monotonic(), sample.data, False]),
    (RAW_CHANNEL, "sample", lambda sample: [time.monotonic(), sample.data, True]),
)


def _tare(tare: Any) -> View:
    return {"age_s": round(tare.age_s), "heard_s": round(time.monotonic())}


class Measuring:
    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self.run = RunWatch(bridge.silent_ticks)
        self.hand = HandState()
        self._signals: deque[tuple[float, ShakeSignal]] = deque(maxlen=MAX_SHAKES)
        self._streams: list[Subscription] = []
        bridge.server.publish("layout", views.layout())
        bridge.follow(topics.LAST_RUN, bridge.relay("run", self._on_run))
        bridge.follow(topics.BELIEF, bridge.relay("belief", self._on_belief))
        bridge.follow(topics.SIGNAL, bridge.relay("signal", self._on_signal))
        bridge.follow(topics.INFORMATION, bridge.relay("information", views.information))
        bridge.follow(topics.FEATURES, bridge.relay("features", views.features))
        bridge.follow(topics.TARED, bridge.relay("tare", _tare))
        bridge.follow(hand_topics.STATE, self._on_hand)

    def tick(self, fallen_silent: list[str]) -> None:
        if ESTIMATOR in fallen_silent:
            self.run.outdate("the stack that measured it has ended, or was cut off since")
        self.run.tick(SELECTOR in self._bridge.stack, time.monotonic())
        self._bridge.relay("run", RunWatch.view)(self.run)
        self._follow_sensor()

    def _on_run(self, run: Run) -> View:
        if run.running:
            self._bridge.stack.crashed.clear()
        self.run.hear(run, time.monotonic())
        return self.run.view()

    def _on_belief(self, belief: Belief) -> View:
        self.run.hear_result(belief.run_id)
        joint = None
        if belief.joint_density:
            first, second = np.asarray(belief.joint_first), np.asarray(belief.joint_second)
            density = np.asarray(belief.joint_density, float).reshape(len(first), len(second))
            joint = JointDensity(first, second, density)
        view = views.belief(beliefs.measurement_of(belief), joint, belief.container)
        return view | {"run_id": belief.run_id, "method": belief.method}

    def _on_signal(self, signal: ShakeSignal) -> View:
        if self._signals and self._signals[-1][1].run_id != signal.run_id:
            self._signals.clear()
        stamp_s = topics.to_nanoseconds(signal.header.stamp) / 1e9
        if not self._signals or self._signals[-1][0] != stamp_s:
            self._signals.append((stamp_s, signal))
        return views.signal(self._signals)

    def _on_hand(self, state: Any) -> None:
        if not state.holding:
            self.run.outdate("the hand has let go of that container")
        self.hand = state

    def _follow_sensor(self) -> None:
        """Take the sensor's readings only while someone is looking."""
        node, relay = self._bridge.node, self._bridge.relay
        if self._bridge.server.pages and not self._streams:
            self._streams = [
                node.create_subscription(topic.type, topic.name, relay(channel, view), _LOSSY)
                for topic, channel, view in _STREAMS
            ]
        while self._streams and not self._bridge.server.pages:
            node.destroy_subscription(self._streams.pop())
