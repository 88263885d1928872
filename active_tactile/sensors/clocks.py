"""Noticing, live, that the sensor and the arm stamp their samples by different clocks."""

from collections import deque

# Up to this, an offset passes for the sensor's delay, which the features estimate.
MAX_OFFSET_S = 0.25
_CHECKS = 20
_BATCHES = 64


def offset_in_words(ahead_s: float, arm: str = "the arm", sensor: str = "the sensor") -> str:
    way = "ahead of" if ahead_s > 0 else "behind"
    return (
        f"the clock of {arm} is {abs(ahead_s):.4g} s {way} that of {sensor}: "
        "synchronise their computers with chrony or PTP"
    )


class ClockOffset:
    """Compares each stream's stamps with their arrival. A stall changes neither for long."""

    def __init__(self) -> None:
        self._frame_lag_ns: int | None = None
        self._angle_lag_ns: int | None = None
        self._ahead_s: deque[float] = deque(maxlen=_CHECKS)

    def add_frame(self, stamp_ns: int, arrival_ns: int) -> None:
        self._frame_lag_ns = arrival_ns - stamp_ns

    def add_angle(self, stamp_ns: int, arrival_ns: int) -> None:
        self._angle_lag_ns = arrival_ns - stamp_ns

    def check(self) -> str:
        """Call it at a steady rate. It names an offset that all of the recent calls have seen."""
        if self._frame_lag_ns is not None and self._angle_lag_ns is not None:
            self._ahead_s.append((self._frame_lag_ns - self._angle_lag_ns) / 1e9)
            self._frame_lag_ns = self._angle_lag_ns = None
        least_s = min(self._ahead_s, key=abs, default=0.0)
        if len(self._ahead_s) < _CHECKS or abs(least_s) < MAX_OFFSET_S:
            return ""
        return offset_in_words(round(least_s, 1))


class ArrivalClock:
    """When messages arrived, for a middleware that only tells when they were sent and taken.

    A message that waited in a queue is taken late. The quickest of the last batches gives the
    time on the way, with any offset between the two computers' clocks.
    """

    def __init__(self) -> None:
        self._transits_ns: deque[int] = deque(maxlen=_BATCHES)

    def arrival_ns(self, sent_ns: int, taken_ns: int, first_of_batch: bool) -> int:
        if first_of_batch or not self._transits_ns:
            self._transits_ns.append(taken_ns - sent_ns)
        self._transits_ns[-1] = min(self._transits_ns[-1], taken_ns - sent_ns)
        return sent_ns + min(self._transits_ns)
