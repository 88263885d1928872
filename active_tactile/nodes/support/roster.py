"""Whether the other nodes of a stack are alive, ready and in agreement."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from rclpy.node import Node

from active_tactile import setups
from active_tactile.msg import Heartbeat
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.support.health import BEAT_S, Watchdog, wall_timer

# A node that was just heard for the first time may not have found all the others yet.
_BEATS_TO_SETTLE = 5


@dataclass
class _Member:
    watchdog: Watchdog
    beats: int = 0
    problem: str = ""
    setup: dict[str, Any] = field(default_factory=dict)


def setup_of(beat: Heartbeat) -> dict[str, Any] | None:
    """A heartbeat's set-up, or None if it is malformed."""
    try:
        setup = json.loads(beat.setup or "{}")
        comparable = isinstance(setup, dict) and not setups.differences(setup, setup)
    except (ValueError, TypeError, OverflowError, RecursionError):
        return None
    return setup if comparable else None


class Roster:
    """Listens to heartbeats, and calls `on_change` whenever `problem` may have changed.

    The `required` nodes must be there. Any other, such as a recorder, counts while it is heard.
    """

    def __init__(
        self, node: Node, required: Sequence[str], silence_s: float, on_change: Callable[[], None]
    ) -> None:
        self._required = required
        self._silence_s = silence_s
        self._on_change = on_change
        self._own_name = node.get_name()
        self._logger = node.get_logger()
        self._members = {name: _Member(Watchdog(silence_s)) for name in required}
        topics.HEARTBEAT.subscribe(node, self._on_heartbeat)
        wall_timer(node, BEAT_S, self._on_tick)

    @property
    def setup(self) -> dict[str, Any]:
        return {key: value for one in self._members.values() for key, value in one.setup.items()}

    def problem(self) -> str:
        """The first reason why no goal can run, or nothing. Causes come before their effects."""
        for name, member in self._members.items():
            if not member.watchdog.heard:
                return f"{name} has not started; see the output of the launch"
            if member.watchdog.silent:
                return f"{name} has fallen silent: it has died or hung, or the network is cut"
        for name, member in self._members.items():
            if member.problem:
                return f"{name}: {member.problem}"
        merged = self.setup
        for name, member in self._members.items():
            for key in setups.differences(member.setup, merged):
                return (
                    f"the nodes disagree on `{key}`: {name} has {member.setup[key]} and another "
                    f"has {merged[key]}. Give all of them the same parameters and model"
                )
        starting = [name for name in self._required if self._members[name].beats < _BEATS_TO_SETTLE]
        return f"{starting[0]} is starting; try again in a second" if starting else ""

    def _on_heartbeat(self, beat: Heartbeat) -> None:
        if beat.node == self._own_name:
            return
        if (setup := setup_of(beat)) is None:
            self._logger.warning(
                f"refused a heartbeat of {beat.node!r}: its `setup` is no JSON object of settings",
                throttle_duration_sec=10,
            )
            return
        member = self._members.setdefault(beat.node, _Member(Watchdog(self._silence_s)))
        member.beats = 1 if member.watchdog.silent else member.beats + 1
        member.watchdog.feed()
        member.setup = setup
        if beat.problem != member.problem:
            member.problem = beat.problem
            self._on_change()

    def _on_tick(self) -> None:
        for name, member in list(self._members.items()):
            member.watchdog.tick()
            if member.watchdog.silent and name not in self._required:
                del self._members[name]
        self._on_change()
