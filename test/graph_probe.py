"""A node with which tests publish into a stack and listen to it."""

from collections import defaultdict

from rclpy.node import Node

from active_tactile.nodes.interfaces import topics

PATIENCE_S = 60


class Probe:
    def __init__(self, stack, *listened_to):
        self._stack = stack
        self._node = stack.add(lambda **options: Node("probe", **options))
        self._publishers = {}
        self._heard = defaultdict(list)
        for topic in (topics.DIAGNOSTICS, *listened_to):
            topic.subscribe(self._node, self._heard[topic.name].append)

    def heard(self, topic):
        return self._heard[topic.name]

    def until(self, condition):
        assert self._stack.spin_until(condition, PATIENCE_S), "it never happened"

    def publish(self, topic, *messages):
        if topic.name not in self._publishers:
            self._publishers[topic.name] = topic.publisher(self._node)
            self.until(self._publishers[topic.name].get_subscription_count)
        for message in messages:
            self._publishers[topic.name].publish(message)

    def until_diagnosed(self, words):
        """Wait for `words` in some node's diagnostics."""

        def diagnosed():
            reports = self.heard(topics.DIAGNOSTICS)
            return any(words in status.message for one in reports for status in one.status)

        self.until(diagnosed)
