"""Motion needs a living owner, and a message that is fresh.

A message shows its age by carrying the receiver's own clock, which the sender reckons from the
receiver's heartbeats. So the computers' clocks need not agree.
"""

import time
import uuid
from collections import deque
from collections.abc import Callable

from rclpy.node import Node

from active_tactile.msg import Heartbeat, Lease
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.support.health import BEAT_S, Watchdog, wall_timer

LEASE = topics.Topic(
    "lease", Lease, "A goal's sender is still there, ten times a second", topics.EVENTS
)
LAPSED = "the program that sent the goal has died, stalled or lost its link"
_LATE = "the goal came late, so its sender may be gone; send it again"


class PeerClock:
    """Another node's steady clock, which this never reads later than it is."""

    def __init__(self, node: Node, peer: str) -> None:
        self._peer, self._newest_s = peer, 0.0
        # Whether two heartbeats came as far apart as they were sent. Those of a backlog do not,
        # and they make the clock seem earlier than it is.
        self.steady = False
        # The quickest heartbeat of the last minute tells most, and so long the clocks hardly drift.
        self._leads_s: deque[float] = deque(maxlen=600)
        topics.HEARTBEAT.subscribe(node, self._on_heartbeat)

    def now_s(self) -> float:
        """Zero until the peer has been heard."""
        return time.monotonic() + max(self._leads_s) if self._leads_s else 0.0

    def _on_heartbeat(self, beat: Heartbeat) -> None:
        if beat.node == self._peer:
            lead_s, apart_s = beat.clock_s - time.monotonic(), beat.clock_s - self._newest_s
            if apart_s < 0:  # It now runs on another computer.
                self._leads_s.clear()
            if self._leads_s and abs(lead_s - self._leads_s[-1]) < BEAT_S / 2 < apart_s:
                self.steady = True
            self._newest_s = beat.clock_s
            self._leads_s.append(lead_s)


def age_s(clock_s: float) -> float:
    """How long a message with this reading of our clock was on its way. Any nonsense is old."""
    return abs(time.monotonic() - clock_s) if clock_s > 0 else float("inf")


class LeaseHolder:
    """The sender's end. Put `take()` in the goal, and keep the node spinning until `release`."""

    def __init__(self, node: Node) -> None:
        self._selector = PeerClock(node, "action_selector")
        self._publisher = LEASE.publisher(node)
        self._owner = ""
        wall_timer(node, BEAT_S, self._renew)

    @property
    def ready(self) -> bool:
        return self._selector.steady

    def take(self) -> Lease:
        self._owner = uuid.uuid4().hex
        return self._lease()

    def release(self) -> None:
        self._owner = ""

    def _lease(self) -> Lease:
        return Lease(owner=self._owner, clock_s=self._selector.now_s())

    def _renew(self) -> None:
        if self._owner:
            self._publisher.publish(self._lease())


class Leases:
    """action_selector's end. It calls `on_lapse` once if the running goal loses its owner."""

    def __init__(self, node: Node, silence_s: float, on_lapse: Callable[[str], None]) -> None:
        self._silence_s, self._on_lapse = silence_s, on_lapse
        self._arm = PeerClock(node, "arm_shaker")
        self._held, self._watchdog = Lease(), Watchdog(silence_s)
        LEASE.subscribe(node, self._on_lease)
        wall_timer(node, BEAT_S, self._on_tick)

    @property
    def arm_clock_s(self) -> float:
        """For `Run`. While the owner is in doubt it is zero, which starts no shake."""
        return 0.0 if self.refusal(self._held) else self._arm.now_s()

    def refusal(self, lease: Lease) -> str:
        """Why a goal with this lease must not start, or nothing."""
        return _LATE if lease.owner and age_s(lease.clock_s) > self._silence_s else ""

    def begin(self, lease: Lease) -> None:
        self._held = lease
        self._watchdog.feed()

    def end(self) -> None:
        self._held = Lease()

    def _on_lease(self, lease: Lease) -> None:
        if lease.owner == self._held.owner and not self.refusal(lease):
            self.begin(lease)

    def _on_tick(self) -> None:
        self._watchdog.tick()
        if self._held.owner and self._watchdog.silent:
            self.end()
            self._on_lapse(LAPSED)
