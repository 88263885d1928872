"""What the console's parts share: showing a topic on the pages, and answering their requests."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.client import Client
from rclpy.node import Node
from rclpy.subscription import Subscription
from rclpy.task import Future

from active_tactile.console.pages import Request
from active_tactile.console.server import ConsoleServer
from active_tactile.console.watch import StackWatch
from active_tactile.errors import InputError
from active_tactile.msg import Heartbeat
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.support.health import BEAT_S, Health
from active_tactile.nodes.support.roster import setup_of

MOST_WAITING = 64
# After so long without a tick, what has queued up for the console is the past.
STALL_S = 1.0
REPLY_TIMEOUT_S = 10.0
NO_REPLY = "No reply came, so it may or may not be done. Check the page before you try again."


class Bridge:
    def __init__(self, node: Node, server: ConsoleServer, timeout_s: float) -> None:
        self.node, self.server, self.timeout_s = node, server, timeout_s
        self.silent_ticks = round(timeout_s / BEAT_S)
        self.health = Health(node)
        self.stack = StackWatch(self.silent_ticks)
        self._waiting: dict[Future, tuple[Client, Request, float]] = {}
        self._followed: list[tuple[topics.Topic, Callable[[Any], None], Subscription]] = []
        self._ticked_s = time.monotonic()
        self.closing = False
        self.caught_up_s = 0.0  # When the console sent the last of its own beats that it has heard.
        self.follow(topics.HEARTBEAT, self._on_heartbeat)

    @property
    def was_stalled(self) -> bool:
        """A closing console reads its backlog while it can, since that tells who said farewell."""
        return time.monotonic() - self._ticked_s > (self.timeout_s if self.closing else STALL_S)

    def follow(self, topic: topics.Topic, callback: Callable[[Any], None]) -> None:
        """Subscribe, and skip whatever queues up while the console is stalled."""

        def if_fresh(message: Any) -> None:
            if not self.was_stalled:
                callback(message)

        self._followed.append((topic, if_fresh, topic.subscribe(self.node, if_fresh)))

    def skip_backlog(self) -> None:
        """A new subscription starts with nothing queued, and gets what is latched."""
        for index, (topic, callback, old) in enumerate(self._followed):
            self.node.destroy_subscription(old)
            new = self.node.create_subscription(topic.type, topic.name, callback, old.qos_profile)
            self._followed[index] = topic, callback, new
        self.stack.resume()

    def relay(self, channel: str, view: Callable[[Any], object]) -> Callable[[Any], None]:
        """A callback that shows each message on a channel. A malformed one clears the channel."""

        def show(message: Any) -> None:
            try:
                self.server.publish(channel, view(message))
            except (ValueError, TypeError, IndexError) as error:
                self.health.warn(f"ignored a malformed {channel} message: {error}")
                self.server.publish(channel, None)

        return show

    def call(self, client: Client, message: Any, request: Request) -> None:
        """Call a service now or not at all. The page gets its receipt when the reply comes."""
        if not client.service_is_ready():
            raise InputError(f"Nothing serves {client.srv_name}. Is its node running?")

        def on_reply(future: Future) -> None:
            if self._waiting.pop(future, None):
                reply = future.result()
                is_done = getattr(reply, "accepted", getattr(reply, "success", True))
                request.reply("" if is_done else reply.message)

        future = client.call_async(message)
        self._waiting[future] = client, request, time.monotonic() + REPLY_TIMEOUT_S + self.timeout_s
        future.add_done_callback(on_reply)

    @property
    def is_crowded(self) -> bool:
        return len(self._waiting) >= MOST_WAITING

    def tick(self) -> None:
        self._ticked_s = time.monotonic()
        for future, (client, request, deadline) in list(self._waiting.items()):
            if time.monotonic() > deadline:
                client.remove_pending_request(future)
                del self._waiting[future]
                request.reply(NO_REPLY)

    def _on_heartbeat(self, beat: Heartbeat) -> None:
        if beat.node == self.node.get_name():
            self.caught_up_s = beat.clock_s
        if beat.node:
            self.stack.hear(beat.node, beat.problem, setup_of(beat) or {}, beat.leaving)
