"""The recent past of one stream of stamped samples."""

from bisect import bisect_left, bisect_right
from typing import Generic, TypeVar

from active_tactile.features.refusals import BadSample

KEPT_NS = 30_000_000_000
MAX_SAMPLES = 150_000
_JUMP_NS = 500_000_000
_SAMPLES_TO_BELIEVE_A_JUMP = 5

Value = TypeVar("Value")


class Stream(Generic[Value]):
    """Keeps samples in the order of their stamps, for KEPT_NS or up to MAX_SAMPLES."""

    def __init__(self, noun: str) -> None:
        self._noun = noun
        self.stamps: list[int] = []
        self.values: list[Value] = []
        self._strays: list[tuple[int, Value]] = []

    def reaches(self, stamp_ns: int) -> bool:
        """Whether every sample up to this stamp has come."""
        return bool(self.stamps) and self.stamps[-1] >= stamp_ns

    def add(self, stamp_ns: int, value: Value) -> bool:
        """Keep a sample. True if the stream has begun anew because its clock was set back."""
        stamps = self.stamps
        if stamps and stamp_ns <= stamps[-1]:
            self._refuse_or_restart(stamp_ns, value)
            return True
        self._strays.clear()
        stamps.append(stamp_ns)
        self.values.append(value)
        # Old samples go in blocks, so that a call costs the same on average however many are kept.
        if stamp_ns - stamps[0] > KEPT_NS * 1.25 or len(stamps) > MAX_SAMPLES * 1.25:
            old = max(bisect_left(stamps, stamp_ns - KEPT_NS), len(stamps) - MAX_SAMPLES)
            del stamps[:old], self.values[:old]
        return False

    def between(self, start_ns: int, end_ns: int) -> tuple[list[int], list[Value]]:
        """The stamps and values from `start_ns` to `end_ns`, both included."""
        span = slice(bisect_left(self.stamps, start_ns), bisect_right(self.stamps, end_ns))
        return self.stamps[span], self.values[span]

    def _refuse_or_restart(self, stamp_ns: int, value: Value) -> None:
        """One old stamp is a late message; a steady run of them is a clock that was set back."""
        late_ns = self.stamps[-1] - stamp_ns
        if late_ns == 0:
            raise BadSample(f"a {self._noun} repeats the stamp of the one before")
        if late_ns > _JUMP_NS:
            if self._strays and stamp_ns <= self._strays[-1][0]:
                self._strays.clear()
            self._strays.append((stamp_ns, value))
        if len(self._strays) < _SAMPLES_TO_BELIEVE_A_JUMP:
            raise BadSample(f"a {self._noun} came late, after a newer one")
        self.stamps = [stamp for stamp, _ in self._strays]
        self.values = [stray for _, stray in self._strays]
        self._strays.clear()
