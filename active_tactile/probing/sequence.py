"""Telling the next message of a run from a late, repeated or stale one."""

from collections import deque
from typing import Any

_RUNS_REMEMBERED = 1000


class RunSequence:
    """Follows one run at a time. A run that another has replaced never comes back."""

    def __init__(self) -> None:
        self.is_new_run = False
        self._runs: deque[str] = deque(maxlen=_RUNS_REMEMBERED)
        self._last = (-1, -1)

    def admit(self, message: Any) -> str:
        """Move on to `message` and return nothing, or return why it must change nothing."""
        position = (message.step, message.attempt)
        if message.run_id not in self._runs:
            if message.step != 0:
                return f"the opening shake of run {message.run_id} was missed"
            self._runs.append(message.run_id)
            self.is_new_run = True
        elif message.run_id != self._runs[-1]:
            return f"run {message.run_id} is over"
        elif position <= self._last:
            return f"shake {message.step + 1} came {'twice' if position == self._last else 'late'}"
        else:
            self.is_new_run = False
        self._last = position
        return ""
