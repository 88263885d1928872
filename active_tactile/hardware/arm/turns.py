"""Which shake a goal wants now, from messages that may come late, twice or out of order."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from active_tactile.hardware.shake import ShakeProfile

PATIENCE_S = 2.0  # how long a command waits for its run, or for the arm to settle


class Turn(NamedTuple):
    """One try at one shake of one goal."""

    run_id: str
    step: int
    attempt: int


@dataclass(frozen=True)
class Command:
    """Asks for one shake. With no `profile` it is the rig's usual one."""

    turn: Turn
    frequency_hz: float
    profile: ShakeProfile | None = None


class Turns:
    """Pairs the goal's state with its commands. A run that has ended never resumes."""

    def __init__(self) -> None:
        self.wanted: Turn | None = None
        self.heard_s = -np.inf  # the latest time at which the goal is known to have run
        self.first_heard_s = -np.inf  # when word of this goal first came, however old
        self.served: Turn | None = None
        self.ended: deque[str] = deque(maxlen=256)
        self._named_s = -np.inf
        self._commands: deque[tuple[Command, float]] = deque(maxlen=16)  # and when each came

    def name(self, turn: Turn, now_s: float, sent_s: float) -> None:
        if turn != self.wanted:
            self._named_s = now_s
        if not self.wanted:
            self.first_heard_s = now_s
        self.heard_s = max(self.heard_s, sent_s) if self.wanted else sent_s
        self.wanted = turn

    def keep(self, command: Command, now_s: float) -> None:
        """A command may overtake the message of its run, so it is kept for a moment."""
        if all(command.turn != earlier.turn for earlier, _ in self._commands):
            self._commands.append((command, now_s))

    def due(self) -> Command | None:
        for command, came_s in self._commands:
            if command.turn == self.wanted != self.served and came_s > self._named_s - PATIENCE_S:
                return command
        return None
