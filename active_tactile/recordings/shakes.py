"""Sorting a stream of samples into grasps and shakes, with the cutter that the live node uses."""

from collections import Counter, deque
from dataclasses import dataclass, field, replace
from typing import Any
from zlib import crc32

from numpy.typing import NDArray

from active_tactile.features.finding import MAX_REST_S, NOTICE_S
from active_tactile.features.grasp import Dropped, Grasp
from active_tactile.features.windows import (
    FREQUENCY_TOLERANCE,
    BadSample,
    ShakeCutter,
    ShakeWindow,
    UnusableShake,
)
from active_tactile.hardware.shake import OPENING_FREQUENCY_HZ, Shake, ShakeProfile
from active_tactile.sensors.sensor import Sensor

_UNFINISHED = "the recording ends or moves on before the shake is over"
_SUPERSEDED = "the live run repeated this shake"
# Without run ids, a usual shake at the opening frequency begins a grasp after a pause this long.
_PAUSE_S = 10.0
# A grasp is held in memory. Past this many shakes an opening shake ends it, and any at twice that.
_LONG_GRASP = 250


@dataclass(eq=False)
class RecordedShake:
    """A shake as announced or found. It was settled after `position` samples of the bag."""

    after_ns: int = 0
    commanded: Shake | None = None
    step: int = 0
    attempt: int = 0
    window: ShakeWindow | None = None
    dropped: str = ""
    position: int = 0

    @classmethod
    def found(cls, window: ShakeWindow) -> "RecordedShake":
        return cls(window.onset_ns - round(NOTICE_S * 1e9), window.commanded, window=window)


@dataclass
class RecordedGrasp:
    """All that a recording says about one grasp. `known` is the JSON of its goal's known values."""

    run_id: str
    shakes: list[RecordedShake] = field(default_factory=list)
    labels: dict[str, float | str] = field(default_factory=dict)
    liquid: str = ""
    live_estimate_cst: float | None = None
    setup: dict[str, Any] = field(default_factory=dict)
    known: str = ""
    container: str = ""  # as its goal named it

    def as_grasp(self) -> Grasp:
        """The grasp as training and evaluation take it."""
        windows = tuple(s.window for s in self.shakes if s.window is not None and not s.dropped)
        dropped = tuple(Dropped(s.dropped, s.window) for s in self.shakes if s.dropped)
        return Grasp(self.run_id, self.labels, windows, dropped, self.setup)


class ShakeSorter:
    """Takes a recording's samples in order. Grasps appear in `finished` once the next has begun.

    With `announced`, shakes and grasps are those that ShakeStatus names. Without, they are found
    in the arm's motion and the sensor's load.
    """

    def __init__(self, profile: ShakeProfile | None, sensor: Sensor, announced: bool) -> None:
        self.finished: deque[RecordedGrasp] = deque()
        self.refused: Counter[str] = Counter()
        self.position = 0
        self._profile, self._sensor, self._announced = profile, sensor, announced
        self._cutter = ShakeCutter(profile, not announced, sensor)
        self._open: deque[RecordedGrasp] = deque()
        self._pending: deque[RecordedShake] = deque()
        self._run_ids: set[str] = set()
        self._newest_ns = 0
        self._last: ShakeWindow | None = None

    def add_frame(self, stamp_ns: int, channels: NDArray[Any]) -> None:
        self.position += 1
        try:
            self._cutter.add_frame(stamp_ns, channels)
        except BadSample as error:
            self._refuse(error.reason)
        else:
            self._newest_ns = stamp_ns
        self._collect()

    def add_angle(self, stamp_ns: int, angle_rad: float) -> None:
        self.position += 1
        try:
            self._cutter.add_angle(stamp_ns, angle_rad)
        except BadSample as error:
            self._refuse(error.reason)

    def start(self, run_id: str, shake: RecordedShake) -> None:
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

    def stop(self, run_id: str, reason: str) -> None:
        """The live run ended early, which explains any shake of it that is not over."""
        self._collect()
        for shake in next((grasp.shakes for grasp in self._open if grasp.run_id == run_id), ()):
            if shake in self._pending:
                why = f"the run was stopped during this shake: {reason}"
                self.drop(run_id, shake.step, shake.attempt, why)

    def finish(self) -> None:
        """The recording is over."""
        self._cutter.finish()
        self._collect()
        while self._pending:
            self._settle(None, _UNFINISHED)
            self._collect()
        self.finished += self._open
        self._open.clear()

    def _begin(self, run_id: str) -> None:
        self._run_ids.add(run_id)
        self._open.append(RecordedGrasp(run_id))

    def _expect(self, shake: RecordedShake) -> None:
        # The clock was set back, and no sample has shown it yet: those kept are another shake's.
        last = self._last
        if last and shake.after_ns <= last.onset_ns and last.end_ns <= self._newest_ns:
            self._cutter = ShakeCutter(self._profile, sensor=self._sensor)
        self._cutter.expect(shake.after_ns, shake.commanded)

    def _collect(self) -> None:
        while self._pending or not self._announced:
            try:
                window, reason = self._cutter.poll(), ""
            except UnusableShake as error:
                window, reason = None, error.reason
            if window is None and not reason:
                return
            if not self._announced:
                window = window and self._while_held(window)
                self._pending.append(self._found(window))
            self._settle(window, reason)

    def _settle(self, window: ShakeWindow | None, reason: str) -> None:
        shake = self._pending.popleft()
        shake.window, shake.dropped, shake.position = window, shake.dropped or reason, self.position
        self._last = window or self._last
        if self._pending:
            self._expect(self._pending[0])
        while len(self._open) > 1 and self._open[0].shakes[-1] not in self._pending:
            self.finished.append(self._open.popleft())

    def _while_held(self, window: ShakeWindow) -> ShakeWindow:
        """The joint's stillness may outlast the grasp, so a long rest is halved until it holds."""
        imprint = window.channels[: len(window.channels) // 10 + 1].mean(axis=0)
        while window.shake.rest_s > 2 and (
            self._sensor.has_let_go(window.channels[-1], imprint)
            or self._sensor.grip_flaw(window.channels, imprint)
        ):
            window = window.with_rest(window.shake.rest_s / 2)
        return window

    def _found(self, window: ShakeWindow | None) -> RecordedShake:
        shake = RecordedShake.found(window) if window else RecordedShake()
        if not self._open or (window and self._begins_grasp(window)):
            # Named by its content, so that the name is the same in any copy of the bag.
            content = window.channels.tobytes() if window else f"{self.position}".encode()
            name = f"found-{crc32(content):08x}"
            self._begin(f"{name}-{len(self._run_ids)}" if name in self._run_ids else name)
        shakes = self._open[-1].shakes
        shake.step = sum(not earlier.dropped for earlier in shakes)
        shakes.append(shake)
        return shake

    def _begins_grasp(self, window: ShakeWindow) -> bool:
        sound = sum(not earlier.dropped for earlier in self._open[-1].shakes)
        if not (sound and self._last and self._profile):
            return False
        last, shake = self._last, window.commanded
        imprint = last.channels.mean(axis=0)
        between = self._cutter.frames.between(last.end_ns, window.onset_ns)[1]
        released = any(self._sensor.has_let_go(frame, imprint) for frame in between)
        if released or window.onset_ns <= last.onset_ns or sound >= 2 * _LONG_GRASP:
            return True
        still_s = (window.onset_ns - last.onset_ns) / 1e9 - last.shake.duration_s
        opens = abs(shake.frequency_hz / OPENING_FREQUENCY_HZ - 1) <= FREQUENCY_TOLERANCE
        if opens and replace(shake.profile, rest_s=self._profile.rest_s) == self._profile:
            return still_s > _PAUSE_S + last.shake.rest_s or sound >= _LONG_GRASP
        return still_s > MAX_REST_S + 2

    def _refuse(self, reason: str) -> None:
        # Reasons may hold numbers, so only the first few kinds are kept apart.
        self.refused[reason if reason in self.refused or len(self.refused) < 5 else "other"] += 1
