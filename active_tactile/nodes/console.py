"""Shows the graph in a browser, and turns the page's buttons into service calls and goals."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rclpy.node import Node

from active_tactile.console.pages import Request
from active_tactile.console.server import ConsoleServer
from active_tactile.console.watch import ESTIMATOR
from active_tactile.errors import InputError
from active_tactile.nodes.bridges.bridge import MOST_WAITING, Bridge
from active_tactile.nodes.bridges.measuring import Measuring
from active_tactile.nodes.bridges.motion import Motion
from active_tactile.nodes.bridges.teaching import Teaching
from active_tactile.nodes.settings.parameters import declare, parameter
from active_tactile.nodes.support.health import BEAT_S, is_starting, wall_timer
from active_tactile.nodes.support.process import spin
from active_tactile.sensors.wrench import Wrench

_PAGE_BEAT_S = 0.2
_CATCH_UP_S, _ROLL_CALL_S = 1.0, 2.0  # `ros2 launch` allows 5 s before it sends a harder signal.
_SHOWN_SETUP = ("rig", "only_records", "simulated_contents")
_EXPIRED = "It took too long on its way, so it was not done."


@dataclass(frozen=True)
class Settings:
    host: str = parameter("127.0.0.1", "Where to listen; a tablet needs this computer's address")
    port: int = parameter(0, "The port; 0 takes a free one", low=0, high=65535)
    link_timeout_s: float = parameter(
        1.5,
        "After this, a page's link or a node counts as silent, and a command as too old",
        unit="s",
        low=1,
        high=60,
    )


class Console(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("console", **options)
        settings = declare(self, Settings)
        self._requests: deque[Request] = deque()
        self._wake = self.create_guard_condition(self._obey)
        self._server = ConsoleServer(settings.host, settings.port, self._on_request)
        self._bridge = Bridge(self, self._server, settings.link_timeout_s)
        self._teaching, self._measuring = Teaching(self._bridge), Measuring(self._bridge)
        self._motion = Motion(self._bridge, self._measuring.run)
        self._on_tick()
        wall_timer(self, BEAT_S, self._on_tick)
        wall_timer(self, _PAGE_BEAT_S, self._beat)
        self.url = self._server.url
        # Not through the logger, whose /rosout would hand the token to the whole network.
        print(f"The console is at {self.url}", flush=True)

    def destroy_node(self) -> None:
        self._bridge.closing = True
        self._motion.close(self._find_crash)
        self._server.publish("run", self._measuring.run.view())
        self._server.publish("status", self._status())
        self._motion.destroy()
        self._server.close()
        super().destroy_node()

    def _find_crash(self) -> str:
        """A launch ends all its nodes once one has died, and does not tell them which."""
        if not self._server.pages:
            return ""
        stack, began_s = self._bridge.stack, time.monotonic()
        # Beats that are still queued may be a dead node's.
        self._spin_until(lambda: self._bridge.caught_up_s > began_s, _CATCH_UP_S)
        stack.call_roll()
        self._spin_until(lambda: not stack.unaccounted, _ROLL_CALL_S)
        stack.crashed |= stack.unaccounted
        return " and ".join(sorted(stack.crashed)) + " crashed" if stack.crashed else ""

    def _spin_until(self, is_done: Callable[[], bool], timeout_s: float) -> None:
        deadline = time.monotonic() + timeout_s
        while not is_done() and time.monotonic() < deadline:
            self.executor.spin_once(timeout_sec=0.02)

    def _beat(self) -> None:
        if not self._bridge.was_stalled:
            self._server.beat()

    def _on_tick(self) -> None:
        if self._bridge.was_stalled:
            self._bridge.skip_backlog()
            self._measuring.run.resume()
        self._bridge.tick()
        self._measuring.tick(self._bridge.stack.tick())
        self._motion.tick()
        self._server.publish("status", self._status())
        self._bridge.health.values["pages"] = self._server.pages

    def _status(self) -> dict[str, Any]:
        stack, setup, hand = self._bridge.stack, self._bridge.stack.setup, self._measuring.hand
        grip = "holding" if hand.holding else "closed" if hand.motors_on else "open"
        return {
            "namespace": self.get_namespace(),
            "timeout_s": self._bridge.timeout_s,
            "teaching": self._teaching.is_served,
            "measuring": ESTIMATOR in stack or "sdh_tactile" in stack or self._motion.arm.is_served,
            "can_start": self._motion.arm.is_served,
            "can_record": not any(rig in stack for rig in ("sim_rig", "gazebo_rig")),
            "can_weigh": setup.get("sensor") == Wrench.kind,
            "busy": self._motion.is_busy,
            "hand": self._motion.hand.is_served
            and ("moving" if self._motion.hand.is_busy else grip),
            "problems": [one for one in stack.problems if not is_starting(one)],
            "starting": next(filter(is_starting, stack.problems), ""),
            "crashed": sorted(stack.crashed),
        } | {name: str(setup.get(name, "")) for name in _SHOWN_SETUP}

    def _on_request(self, request: Request) -> None:
        """Runs on the server's thread, and hands over to the executor's."""
        crowded = len(self._requests) >= MOST_WAITING or self._bridge.is_crowded
        if crowded and not (_is_stop(request) and len(self._requests) < 2 * MOST_WAITING):
            request.reply("Too many commands are waiting. Try again in a moment.")
        else:
            self._requests.append(request)
            self._wake.trigger()

    def _obey(self) -> None:
        while self._requests:
            request = self._requests.popleft()
            try:
                self._carry_out(request)
            except (InputError, OSError) as error:
                request.reply(str(error))

    def _carry_out(self, request: Request) -> None:
        if self._bridge.closing:
            raise InputError("The console is shutting down.")
        if request.age_s > self._bridge.timeout_s and not _is_stop(request):
            raise InputError(_EXPIRED)
        part = self._teaching if request.fields.get("verb") in Teaching.VERBS else self._motion
        part.obey(request)


def _is_stop(request: Request) -> bool:
    """A stop is obeyed however late it comes."""
    return request.fields.get("verb") == "stop"


def main() -> None:
    spin(Console)
