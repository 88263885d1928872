"""The recent past of one stream of stamped samples."""

import math
from bisect import bisect_left, bisect_right
from typing import Any

import numpy as np

from active_tactile.features.glitches import LONGEST_FALSE_NS, false_angles
from active_tactile.features.refusals import BadSample, UnusableShake

KEPT_NS = 50_000_000_000
MAX_SAMPLES = 150_000
MAX_GAP_S = 0.5
# Samples that were held up for longer than this, and stamped when they came, spoil a shake.
MAX_HOLD_UP_S = 0.04
_BUNCH_NS = 100_000_000
_JUMP_NS = 500_000_000  # A sample that is no later than this is sorted into its place.
_SAMPLES_TO_BELIEVE_A_JUMP = 5


class Stream:
    """Keeps samples in the order of their stamps, for KEPT_NS or up to MAX_SAMPLES.

    Those within one step of `averaged_ns` become one, with their mean stamp and mean value.
    """

    def __init__(self, noun: str, averaged_ns: int = 0) -> None:
        self._noun, self._averaged_ns = noun, averaged_ns
        self.stamps: list[int] = []
        self.values: list[Any] = []
        self._counts: list[int] = []
        self._recent: list[int] = []  # each sample's own stamp, for as long as one may be late
        self._disorder_ns = self._disordered_ns = 0  # how late a sample came, and when
        self._strays: list[tuple[int, Any]] = []

    def reaches(self, stamp_ns: int) -> bool:
        """Whether every sample up to this stamp has come, even if it is as late as others were."""
        return bool(self.stamps) and self.stamps[-1] >= stamp_ns + self._disorder_ns

    def finish(self) -> None:
        """No late sample is to be waited for."""
        self._disorder_ns = 0

    def add(self, stamp_ns: int, value: Any) -> bool:
        """Keep a sample. True if the stream has begun anew because its clock was set back."""
        stamps, values, counts, step = self.stamps, self.values, self._counts, self._averaged_ns
        recent, at = self._recent, len(stamps)
        if not recent or stamp_ns > recent[-1]:
            recent.append(stamp_ns)
        elif recent[-1] - stamp_ns > _JUMP_NS:
            self._refuse_or_restart(stamp_ns, value)
            return True
        else:
            self._note_late(stamp_ns)
            at = bisect_left(stamps, stamp_ns - stamp_ns % step + step if step else stamp_ns)
        self._strays.clear()
        if step and at and stamp_ns // step == stamps[at - 1] // step:
            at -= 1
            counts[at] += 1
            stamps[at] += (stamp_ns - stamps[at]) // counts[at]
            values[at] = values[at] + (value - values[at]) / counts[at]
        else:
            stamps.insert(at, stamp_ns)
            values.insert(at, value)
            counts.insert(at, 1)
        # Old samples go in blocks, so that a call costs the same on average however many are kept.
        if stamp_ns - recent[0] > 2 * _JUMP_NS or len(recent) > MAX_SAMPLES:
            del recent[: max(bisect_left(recent, stamp_ns - _JUMP_NS), len(recent) // 4)]
            self._disorder_ns *= stamp_ns - self._disordered_ns < KEPT_NS
            if stamp_ns - stamps[0] > KEPT_NS * 1.2 or len(stamps) > MAX_SAMPLES * 1.2:
                old = max(bisect_left(stamps, stamp_ns - KEPT_NS), len(stamps) - MAX_SAMPLES)
                del stamps[:old], values[:old], counts[:old]
        return False

    def between(self, start_ns: int, end_ns: int) -> tuple[Any, Any]:
        """Arrays of the stamps and values from `start_ns` to `end_ns`, both included."""
        span = self._span(start_ns, end_ns)
        return np.array(self.stamps[span], dtype=np.int64), np.array(self.values[span])

    def check(self, start_ns: int, end_ns: int, min_rate_hz: float) -> None:
        """Raise UnusableShake unless samples came steadily throughout."""
        span, nouns = self._span(start_ns, end_ns), f"{self._noun}{'e' * (self._noun[-1] == 'h')}s"
        stamps = np.array(self.stamps[span], dtype=np.int64)
        needed = max(math.ceil(min_rate_hz * (end_ns - start_ns) / 1e9), 2)
        if len(stamps) < needed:
            raise UnusableShake(f"too few {nouns}: {len(stamps)}, where a shake needs {needed}")
        gap_s = np.diff(stamps, prepend=start_ns, append=end_ns).max() / 1e9
        if gap_s > MAX_GAP_S:
            raise UnusableShake(f"the {nouns} have a gap of {gap_s:.1f} s")
        # Lost samples leave a gap. Those that were held up also come in a bunch after it.
        before = np.r_[0, np.cumsum(self._counts[span])]
        bunches = before[np.searchsorted(stamps, stamps + _BUNCH_NS)] - before[:-1]
        usual = np.percentile(bunches, 75)
        held_s = (bunches.max() - usual - 1) / usual * _BUNCH_NS / 1e9
        if held_s > MAX_HOLD_UP_S:
            raise UnusableShake(
                f"the timing was disturbed: {nouns} were held up for {held_s:.2f} s or more, and "
                "stamped late. Is their computer overloaded?"
            )

    def _span(self, start_ns: int, end_ns: int) -> slice:
        return slice(bisect_left(self.stamps, start_ns), bisect_right(self.stamps, end_ns))

    def _note_late(self, stamp_ns: int) -> None:
        at, newest_ns = bisect_left(self._recent, stamp_ns), self._recent[-1]
        if self._recent[at] == stamp_ns:
            raise BadSample(f"a {self._noun} repeats the stamp of one before")
        self._recent.insert(at, stamp_ns)
        self._disorder_ns = max(self._disorder_ns, newest_ns - stamp_ns)
        self._disordered_ns = newest_ns

    def _refuse_or_restart(self, stamp_ns: int, value: Any) -> None:
        """One old stamp is a late message; a steady run of them is a clock that was set back."""
        if self._strays and stamp_ns <= self._strays[-1][0]:
            self._strays.clear()
        self._strays.append((stamp_ns, value))
        if len(self._strays) < _SAMPLES_TO_BELIEVE_A_JUMP:
            raise BadSample(f"a {self._noun} came over {_JUMP_NS / 1e9:g} s late")
        strays, self._strays = self._strays, []
        self.stamps, self.values, self._counts, self._recent = [], [], [], []
        self._disorder_ns = 0
        for stray in strays:
            self.add(*stray)


class JointStream(Stream):
    """The rocking joint's angles."""

    def __init__(self) -> None:
        super().__init__("joint state")

    def sound(self, start_ns: int, end_ns: int) -> tuple[Any, Any, int]:
        """As `between` without the false states, and how many those were."""
        stamps, angles = self.between(start_ns - LONGEST_FALSE_NS, end_ns + LONGEST_FALSE_NS)
        inside, false = (stamps >= start_ns) & (stamps <= end_ns), false_angles(stamps, angles)
        return stamps[inside & ~false], angles[inside & ~false], int(false[inside].sum())
