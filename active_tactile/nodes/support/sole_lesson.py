"""Two lessons in one namespace would each learn the other's steps, so the later one must leave."""

import socket
import time
import uuid

from rclpy.node import Node
from std_msgs.msg import String

from active_tactile.errors import InputError
from active_tactile.nodes.interfaces import task_topics


class SoleLesson:
    """Raises InputError: at once for a lesson on this computer, and from a callback for one on
    another, as soon as the two find each other."""

    def __init__(self, node: Node) -> None:
        self._node, self._began = node, f"{time.time_ns():020} {uuid.uuid4()}"
        topic = node.resolve_topic_name(task_topics.STEPS.name)
        claim = uuid.uuid5(uuid.NAMESPACE_URL, f"{node.context.get_domain_id()}{topic}")
        # An abstract socket's name is a lock that dies with its process. Nothing connects to it.
        self._lock = socket.socket(socket.AF_UNIX)
        try:
            self._lock.bind(f"\0active_tactile lesson {claim}")
        except OSError:
            self.close()
            raise self._taken() from None
        self._publisher = task_topics.LESSON.publisher(node)
        self._publisher.publish(String(data=self._began))
        task_topics.LESSON.subscribe(node, self._on_lesson)

    def close(self) -> None:
        self._lock.close()

    def _on_lesson(self, began: String) -> None:
        if began.data < self._began:
            sources = self._node.get_publishers_info_by_topic(self._publisher.topic_name)
            if not any(source.node_name == "rosbag2_player" for source in sources):
                raise self._taken()

    def _taken(self) -> InputError:
        return InputError(
            f"someone else is teaching in the namespace {self._node.get_namespace()}; "
            "give this lesson one of its own with namespace:=NAME"
        )
