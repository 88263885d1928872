"""A trace: one grasp as a table of `time_s`, perhaps `angle_rad`, and a column for each channel."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from active_tactile.errors import InputError
from active_tactile.features.windows import MIN_FRAME_RATE_HZ
from active_tactile.recordings.options import ReadOptions
from active_tactile.recordings.recording import FrameWatcher, Progress, Recording
from active_tactile.recordings.ring_downs import ring_down, still_from_ns
from active_tactile.recordings.shakes import RecordedGrasp, ShakeSorter
from active_tactile.sensors.sensor import MAX_CHANNELS, Sensor
from active_tactile.sensors.tare import Pose
from active_tactile.sensors.wrench import Wrench
from active_tactile.tables.numbers import is_number
from active_tactile.tables.sheet import Sheet, read_sheet
from active_tactile.wording import listed

TIME, ANGLE = "time_s", "angle_rad"
WRENCH = ("fx", "fy", "fz", "tx", "ty", "tz")  # in N and N·m
_WIDEST_RAD = 1.0


class TraceRecording(Recording):
    """Its grasp is named as the file is. Empty cells are samples that were not taken."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, [path], options)
        sheet = read_sheet(path, [TIME], options.decimal)
        self._notes = [f"skipped {lines}" for lines in sheet.skipped]
        self._stamps_ns = _stamps_ns(sheet)
        self._angles_rad = _angles_rad(sheet) if ANGLE in sheet and not options.ring_down else None
        self.origin_ns = round(sheet.numbers(TIME)[0] * 1e9)
        is_wrench = not options.fields and all(name in sheet for name in WRENCH)
        columns = list(map(sheet.find, WRENCH)) if is_wrench else self._channel_columns(sheet)
        self._channels = np.column_stack([sheet.numbers(at, missing=True) for at in columns])
        self.sensor, self.size = Wrench() if is_wrench else Sensor(), len(sheet)
        self.channel_names = [sheet.names[at] for at in columns]
        self.joint = "" if self._angles_rad is None else ANGLE

    def require_sensors(self) -> None:
        pass

    def problems(self) -> list[str]:
        return self._notes

    def close(self) -> None:
        pass

    def frames(self) -> Iterator[tuple[int, NDArray[Any]]]:
        felt = np.isfinite(self._channels).any(axis=1)
        return zip(self._stamps_ns[felt].tolist(), self._channels[felt], strict=True)

    def poses(self) -> Iterator[tuple[int, Pose]]:
        if self._angles_rad is not None:
            for row in np.flatnonzero(np.isfinite(self._angles_rad)):
                yield int(self._stamps_ns[row]), {ANGLE: float(self._angles_rad[row])}

    def _channel_columns(self, sheet: Sheet) -> list[int]:
        if self.options.fields:
            return [sheet.find(name) for name in self.options.fields]
        taken = [sheet.find(name) for name in (TIME, ANGLE) if name in sheet]
        others = [at for at in range(len(sheet.names)) if at not in taken and sheet.names[at]]
        columns = [at for at in others if any(map(is_number, sheet.texts(at)))]
        if motion := [name for name in sheet.names if name in ("angle", "angle_deg")]:
            raise InputError(f"{self.path} has `{motion[0]}`: give it in radians, as `{ANGLE}`")
        if texts := [sheet.names[at] for at in others if at not in columns]:
            self._notes.append(f"columns without numbers are not read: {listed(texts, 5)}")
        if not 0 < len(columns) <= MAX_CHANNELS:
            raise InputError(
                f"{self.path} has {len(columns)} columns of numbers beside {TIME} and {ANGLE}; "
                f"a trace needs 1 to {MAX_CHANNELS}, one for each channel"
            )
        return columns

    def _stored_grasps(
        self, progress: Progress | None, watch: FrameWatcher | None
    ) -> Iterator[RecordedGrasp]:
        felt, frames = np.isfinite(self._channels).any(axis=1), list(self.frames())
        if watch:
            for frame in frames:
                watch(*frame)
        grasp, from_ns = RecordedGrasp(self.name), None
        if self._angles_rad is not None:
            moved = np.isfinite(self._angles_rad)
            sorter = ShakeSorter(None, self.sensor, announced=False)
            for row, stamp_ns in enumerate(self._stamps_ns.tolist()):
                if moved[row]:
                    sorter.add_angle(stamp_ns, self._angles_rad[row])
                if felt[row]:
                    sorter.add_frame(stamp_ns, self._channels[row])
            sorter.finish()
            grasp.shakes = [shake for found in sorter.finished for shake in found.shakes]
            from_ns = still_from_ns(self._stamps_ns[moved], self._angles_rad[moved, None])
        if not any(shake.window for shake in grasp.shakes):
            free = ring_down(frames, self.sensor, from_ns)
            grasp.shakes = [free] if free.window else [*grasp.shakes, free]
        yield grasp


def _stamps_ns(sheet: Sheet) -> NDArray[np.int64]:
    times_s = sheet.numbers(TIME)
    if len(times_s) < 2:
        raise InputError(f"{sheet.path} has too few rows for a trace")
    steps_s = np.diff(times_s)
    if len(wrong := np.flatnonzero(steps_s <= 0)):
        row = int(wrong[0]) + 1
        what, remedy = "runs backwards", "a trace is one grasp, in the order of time"
        if steps_s[row - 1] == 0:
            what, remedy = "repeats", "save it with more decimals, and one row for each moment"
        raise InputError(f"{sheet.place(row, TIME)}: the time {what}; {remedy}")
    if (step_s := float(np.median(steps_s))) > 1 / MIN_FRAME_RATE_HZ:
        raise InputError(
            f"{sheet.path}: {TIME} rises by {step_s:g} a row, which is under "
            f"{MIN_FRAME_RATE_HZ:g} Hz. If it is in milliseconds, divide it by 1000"
        )
    if times_s[-1] - times_s[0] > 10**6:
        raise InputError(f"{sheet.place(int(steps_s.argmax()) + 1, TIME)}: the time leaps by days")
    return np.round((times_s - times_s[0]) * 1e9).astype(np.int64)


def _angles_rad(sheet: Sheet) -> NDArray[np.float64] | None:
    angles = sheet.numbers(ANGLE, missing=True)
    if not np.isfinite(angles).any():
        return None
    if (span := np.nanmax(angles) - np.nanmin(angles)) > _WIDEST_RAD:
        raise InputError(
            f"{sheet.path}: {ANGLE} spans {span:.3g}, far more than a shake. "
            "If it is in degrees, convert it to radians"
        )
    return angles
