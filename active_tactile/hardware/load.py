"""Whether a thread is computing, and whether other programs keep it from doing so."""

import re
import threading
import time
from collections import deque
from pathlib import Path

OVERLOADED = "the computer is overloaded"
# Reasons travel between nodes as text. These are the words of those that say a message was late.
_OF_TIMING = re.compile(
    r"\b(silent|late|stalled|in time|a gap|states have stopped|stopped coming|not answer|"
    r"no (answer|stack answers|frames|samples|usable|states))\b"
)
_WINDOW_S = 3.0
# Of that window, this is about as long as a heartbeat may be missed.
_OVERLOADED_SHARE = 0.15


class ThreadLoad:
    """Watches the thread that made it.

    Linux counts how long a thread was ready to run but had no core. Unlike the load average, that
    follows within a second, and allows for priorities and for the cores that a container has.
    """

    def __init__(self) -> None:
        self._cpu_clock = time.pthread_getcpuclockid(threading.get_ident())
        self._statistics = Path(f"/proc/self/task/{threading.get_native_id()}/schedstat")
        self._waits: deque[tuple[float, float]] = deque()
        self.waiting_share = 0.0

    def cpu_s(self) -> float:
        """The processor time that the thread has used; none once it has ended."""
        try:
            return time.clock_gettime(self._cpu_clock)
        except OSError:
            return 0.0

    def explain(self, failure: str) -> str:
        """Name the load first, if there is one and this failure is one of timing."""
        if _OF_TIMING.search(failure) and OVERLOADED not in failure and self.is_overloaded():
            return f"{OVERLOADED}, which may have caused this: {failure}"
        return failure

    def is_overloaded(self) -> bool:
        """Whether it spent much of the last seconds waiting for a core."""
        self.sample()
        return self.waiting_share > _OVERLOADED_SHARE

    def sample(self) -> None:
        """Bring `waiting_share` up to date. Call it several times a second."""
        try:
            waited_s = int(self._statistics.read_text().split()[1]) / 1e9
        except OSError:  # The thread has ended, or the kernel keeps no statistics.
            return
        now_s = time.monotonic()
        self._waits.append((now_s, waited_s))
        while len(self._waits) > 2 and now_s - self._waits[1][0] > _WINDOW_S:
            self._waits.popleft()
        then_s, waited_then_s = self._waits[0]
        self.waiting_share = (waited_s - waited_then_s) / max(now_s - then_s, _WINDOW_S)
