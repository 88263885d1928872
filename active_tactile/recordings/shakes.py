"""Sorting a stream of samples into grasps and shakes, with the cutter that the live node uses."""

from collections import Counter, deque
from dataclasses import dataclass, field
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from active_tactile.features.grasp import Dropped, Grasp
from active_tactile.features.windows import (
    FREQUENCY_TOLERANCE,
    BadSample,
    ShakeCutter,
    ShakeWindow,
    UnusableShake,
)
from active_tactile.hardware.shake import OPENING_FREQUENCY_HZ, ShakeProfile

NO_OPENING = "the grasp lacks a sound opening shake at 0.5 Hz, which the others are measured by"
_UNFINISHED = "the recording ends or moves on before the shake is over"
_SUPERSEDED = "the live run repeated this shake"
# Without run ids, a grasp ends when the pads keep less than this share of their load, or when an
# opening shake follows a pause this long.
_RELEASED_LOAD = 0.1
_PAUSE_NS = 10 * 10**9
# A grasp is held in memory. Past this many shakes an opening shake ends it, and any at twice that.
_LONG_GRASP = 250


@dataclass(eq=False)
class Shake:
    """A shake as announced or found. It was settled after `position` samples of the bag."""

    after_ns: int
    frequency_hz: float
    step: int = 0
    attempt: int = 0
    window: ShakeWindow | None = None
    dropped: str = ""
    position: int = 0


@dataclass
class RecordedGrasp:
    """All that a bag says about one grasp."""

    run_id: str
    shakes: list[Shake] = field(default_factory=list)
    viscosity_cst: float | None = None
    liquid: str = ""
    live_estimate_cst: float | None = None
    setup: dict[str, Any] = field(default_factory=dict)

    def as_grasp(self) -> Grasp:
        """The grasp as training and evaluation take it."""
        windows = tuple(s.window for s in self.shakes if s.window is not None and not s.dropped)
        dropped = tuple(Dropped(s.dropped, s.window) for s in self.shakes if s.dropped)
        return Grasp(self.run_id, self.viscosity_cst, windows, dropped, self.setup)


class ShakeSorter:
    """Takes a bag's messages in order. Grasps appear in `finished` once the next one has begun.

    With `announced`, shakes and grasps are those that ShakeStatus names. Without, they are found
    in the arm's motion and the pads' load.
    """

    def __init__(self, profile: ShakeProfile, announced: bool) -> None:
        self.finished: deque[RecordedGrasp] = deque()
        self.refused: Counter[str] = Counter()
        self.position = 0
        self._profile, self._announced = profile, announced
        self._cutter = ShakeCutter(profile, unannounced=not announced)
        self._open: deque[RecordedGrasp] = deque()
        self._pending: deque[Shake] = deque()
        self._run_ids: set[str] = set()
        self._newest_ns = self._cut_until_ns = 0
        self._held_load = 0.0
        self._break_ns: int | None = None

    def add_frame(self, stamp_ns: int, texels: NDArray[np.uint16]) -> None:
        self.position += 1
        try:
            self._cutter.add_frame(stamp_ns, texels)
        except BadSample as error:
            self._refuse(error.reason)
        else:
            self._newest_ns = stamp_ns
            if self._held_load and self._break_ns is None and texels.sum() < self._held_load:
                self._break_ns = stamp_ns
        self._collect()

    def add_angle(self, stamp_ns: int, angle_rad: float) -> None:
        self.position += 1
        try:
            self._cutter.add_angle(stamp_ns, angle_rad)
        except BadSample as error:
            self._refuse(error.reason)

    def start(self, run_id: str, shake: Shake) -> None:
        """A shake was announced. A late or repeated announcement changes nothing."""
        self._collect()
        if run_id not in self._run_ids:
            self._begin(run_id)
        elif self._open[-1].run_id != run_id:
            return
        shakes = self._open[-1].shakes
        if shakes and (shake.step, shake.attempt) <= (shakes[-1].step, shakes[-1].attempt):
            return
        if shakes and shakes[-1].step == shake.step:
            self.drop(run_id, shake.step, shakes[-1].attempt, _SUPERSEDED)
        shakes.append(shake)
        self._pending.append(shake)
        # An announcement may overtake the end of the previous shake, but not a whole shake.
        if len(self._pending) > 2:
            self._settle(None, _UNFINISHED)
        elif len(self._pending) == 1:
            self._expect(shake)

    def drop(self, run_id: str, step: int, attempt: int, reason: str) -> None:
        """The live run gave up on this shake."""
        self._collect()
        for shake in next((grasp.shakes for grasp in self._open if grasp.run_id == run_id), ()):
            if (shake.step, shake.attempt) == (step, attempt):
                shake.dropped = reason if shake.dropped in ("", _SUPERSEDED) else shake.dropped
                if self._pending and self._pending[0] is shake:
                    self._settle(None, reason)

    def finish(self) -> None:
        """The bag is over."""
        self._collect()
        while self._pending:
            self._settle(None, _UNFINISHED)
            self._collect()
        while self._open:
            self._close_oldest()

    def _begin(self, run_id: str) -> None:
        self._run_ids.add(run_id)
        self._open.append(RecordedGrasp(run_id))
        self._break_ns = None

    def _expect(self, shake: Shake) -> None:
        # The clock was set back, and no sample has shown it yet: those kept are another shake's.
        if (
            shake.after_ns + self._profile.period_s * 1e9 / 2
            < self._cut_until_ns
            <= self._newest_ns
        ):
            self._cutter = ShakeCutter(self._profile)
        self._cutter.expect(shake.after_ns, shake.frequency_hz)

    def _collect(self) -> None:
        while self._pending or not self._announced:
            try:
                window, reason = self._cutter.poll(), ""
            except UnusableShake as error:
                window, reason = None, error.reason
            if window is None and not reason:
                return
            if not self._announced:
                self._pending.append(self._found(window, reason))
            self._settle(window, reason)

    def _settle(self, window: ShakeWindow | None, reason: str) -> None:
        shake = self._pending.popleft()
        shake.window, shake.dropped, shake.position = window, shake.dropped or reason, self.position
        if window is not None:
            self._cut_until_ns = window.end_ns
        if self._pending:
            self._expect(self._pending[0])
        while len(self._open) > 1 and self._open[0].shakes[-1] not in self._pending:
            self._close_oldest()

    def _found(self, window: ShakeWindow | None, reason: str) -> Shake:
        shake = Shake(0, 0.0)
        if window is not None:
            start_ns = window.end_ns - round(self._profile.period_s * 1e9)
            shake = Shake(start_ns, window.frequency_hz)
        if not self._open or (not reason and self._begins_grasp(shake)):
            # Named by its content, so that the name is the same in any copy of the bag.
            content = window.texels.tobytes() if window else f"{self.position}".encode()
            name = f"found-{crc32(content):08x}"
            self._begin(f"{name}-{len(self._run_ids)}" if name in self._run_ids else name)
        shakes = self._open[-1].shakes
        shake.step = sum(not earlier.dropped for earlier in shakes)
        shakes.append(shake)
        if window is not None and not reason:
            self._held_load = _RELEASED_LOAD * window.texels.sum() / len(window.texels)
        return shake

    def _begins_grasp(self, shake: Shake) -> bool:
        sound = [earlier for earlier in self._open[-1].shakes if not earlier.dropped]
        if not sound:
            return False
        pause_ns = shake.after_ns - sound[-1].after_ns - self._profile.period_s * 1e9
        jumped_back = shake.after_ns <= sound[-1].after_ns
        released = self._break_ns is not None and self._break_ns < shake.after_ns
        may_end = pause_ns > _PAUSE_NS or len(sound) >= _LONG_GRASP
        must_end = jumped_back or released or len(sound) >= 2 * _LONG_GRASP
        return must_end or (may_end and _opens(shake))

    def _close_oldest(self) -> None:
        grasp = self._open.popleft()
        sound = [shake for shake in grasp.shakes if not shake.dropped]
        if sound and not (sound[0].step == 0 and _opens(sound[0])):
            for shake in sound:
                shake.dropped = NO_OPENING
        self.finished.append(grasp)

    def _refuse(self, reason: str) -> None:
        # Reasons may hold numbers, so only the first few kinds are kept apart.
        self.refused[reason if reason in self.refused or len(self.refused) < 5 else "other"] += 1


def _opens(shake: Shake) -> bool:
    return abs(shake.frequency_hz / OPENING_FREQUENCY_HZ - 1) <= FREQUENCY_TOLERANCE
