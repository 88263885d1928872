"""A trace: one grasp as a logger's table of times, a sensor's channels and perhaps joint angles."""

from collections.abc import Iterator
from heapq import merge
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from active_tactile.errors import InputError
from active_tactile.features.windows import MIN_FRAME_RATE_HZ
from active_tactile.recordings.options import ReadOptions
from active_tactile.recordings.recording import FrameWatcher, Progress, Recording
from active_tactile.recordings.ring_downs import ring_down, still_from_ns
from active_tactile.recordings.shakes import RecordedGrasp, ShakeSorter
from active_tactile.recordings.trace_columns import ANGLE, TIME, TIME_HEADINGS, TraceColumns, Values
from active_tactile.sensors.sensor import Sensor
from active_tactile.sensors.tare import Pose
from active_tactile.sensors.wrench import Wrench
from active_tactile.tables.cells import read_cells
from active_tactile.tables.sheet import Sheet
from active_tactile.wording import listed

Samples = tuple[NDArray[np.int64], Values]  # Stamps that rise, and (stamps, columns) values.
_UR_FORCE, _UR_ROTATION = "actual_tcp_force_0", [f"actual_tcp_pose_{at}" for at in (3, 4, 5)]


class TraceRecording(Recording):
    """Its grasp is named as the file is. Empty cells are samples that were not taken.

    `summary` says which columns were used, unless all were, under our own names.
    """

    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, [path], options)
        expected = [*TIME_HEADINGS, *filter(None, (options.time, options.angle)), *options.fields]
        cells = read_cells(path, expected, options.worksheet, options.decimal)
        sheet = Sheet(path, cells, expected)
        if len(sheet) < 2:
            raise InputError(f"{path} has too few rows for a trace")
        columns = TraceColumns(sheet, options)
        time, times_s = columns.time()
        joints = columns.joints()
        self.channel_names, channels, is_wrench = columns.channels(bool(joints))
        in_base = is_wrench and self.channel_names[0] == _UR_FORCE
        if turned := in_base and all(name in sheet for name in _UR_ROTATION):
            channels = _in_tool_frame(channels, sheet)
        self.sensor, self.size = Wrench() if is_wrench else Sensor(), len(sheet)
        self.origin_ns = round(times_s[0] * 1e9)
        self._frames = _samples(sheet, time, times_s, channels)
        self._joints, self.joint = list(joints), next(iter(joints), "")
        angles_rad = np.column_stack(list(joints.values())) if joints else None
        self._poses = None if angles_rad is None else _samples(sheet, time, times_s, angles_rad)
        self._notes = [f"skipped {lines}" for lines in sheet.skipped]
        self.along_base = in_base and not turned
        if self.along_base and joints:
            self._notes.append(
                "a UR gives actual_TCP_force along its base's axes, where no weight is seen to "
                "swing: record actual_TCP_pose too, and the wrench is turned with the tool"
            )
        self.summary = ""
        if time != TIME or self.joint not in (ANGLE, "") or columns.left_out or any(sheet.units):
            parts = [
                f"the time is {repr(time) if time else 'counted in rows'}",
                f"the angle is {self.joint!r}" if joints else "no angle is read",
                f"the {'wrench' if is_wrench else 'sensor'} is {listed(self.channel_names, 6)}",
                *(f"not read ({why}): {listed(one, 4)}" for why, one in columns.left_out.items()),
            ]
            self.summary = "; ".join(parts)

    def require_sensors(self) -> None:
        pass

    def problems(self) -> list[str]:
        return self._notes

    def close(self) -> None:
        pass

    def frames(self) -> Iterator[tuple[int, NDArray[Any]]]:
        return zip(self._frames[0].tolist(), self._frames[1], strict=True)

    def poses(self) -> Iterator[tuple[int, Pose]]:
        for stamp_ns, angles in zip(*self._poses or (), strict=True):
            yield int(stamp_ns), dict(zip(self._joints, angles.tolist(), strict=True))

    def _stored_grasps(
        self, progress: Progress | None, watch: FrameWatcher | None
    ) -> Iterator[RecordedGrasp]:
        frames = list(self.frames())
        if watch:
            for frame in frames:
                watch(*frame)
        grasp, from_ns = RecordedGrasp(self.name), None
        if self._poses:
            stamps_ns, angles_rad = self._poses[0], self._poses[1][:, :1]
            known = np.isfinite(angles_rad[:, 0])
            stamps_ns, angles_rad = stamps_ns[known], angles_rad[known]
            sorter = ShakeSorter(None, self.sensor, announced=False)
            angles = zip(stamps_ns.tolist(), angles_rad[:, 0].tolist(), strict=True)
            samples: Iterator[tuple[int, Any]] = merge(angles, frames, key=lambda one: one[0])
            for stamp_ns, value in samples:
                (sorter.add_angle if isinstance(value, float) else sorter.add_frame)(
                    stamp_ns, value
                )
            sorter.finish()
            grasp.shakes = [shake for found in sorter.finished for shake in found.shakes]
            from_ns = still_from_ns(stamps_ns, angles_rad)
        if not any(shake.window for shake in grasp.shakes):
            free = ring_down(frames, self.sensor, from_ns)
            grasp.shakes = [free] if free.window else [*grasp.shakes, free]
        yield grasp


def _in_tool_frame(wrenches: Values, sheet: Sheet) -> Values:
    """The UR's wrench is along the base's axes, and its pose holds the tool's rotation vector."""
    to_tool = Rotation.from_rotvec(np.column_stack(list(map(sheet.numbers, _UR_ROTATION)))).inv()
    return np.hstack([to_tool.apply(wrenches[:, :3]), to_tool.apply(wrenches[:, 3:])])


def _samples(sheet: Sheet, time: str, times_s: Values, values: Values) -> Samples:
    """At the times of the fullest column. Those in rows of their own are interpolated there."""
    taken, times_s = np.isfinite(values), times_s - times_s[0]
    if not taken.any():
        raise InputError(f"{sheet.path} has no numbers in the chosen columns: choose others")
    fullest = taken[:, taken.sum(axis=0).argmax()]
    _check_times(sheet, time, times_s, np.flatnonzero(fullest))
    at_s = np.unique(times_s[fullest])
    samples = np.full((len(at_s), values.shape[1]), np.nan)
    for column in np.flatnonzero(taken.any(axis=0)):
        own_s, moment = np.unique(times_s[taken[:, column]], return_inverse=True)
        means = np.bincount(moment, values[taken[:, column], column]) / np.bincount(moment)
        before = own_s[np.maximum(np.searchsorted(own_s, at_s, "right") - 1, 0)]
        after = own_s[np.minimum(np.searchsorted(own_s, at_s), len(own_s) - 1)]
        near = np.maximum(after, at_s) - np.minimum(before, at_s) <= 1 / MIN_FRAME_RATE_HZ
        samples[near, column] = np.interp(at_s[near], own_s, means)
    return np.round(at_s * 1e9).astype(np.int64), samples


def _check_times(sheet: Sheet, time: str, times_s: Values, rows: NDArray[np.intp]) -> None:
    def refusal(step: np.intp, what: str) -> InputError:
        column = sheet.names.index(time) if time else None
        return InputError(f"{sheet.place(int(rows[step + 1]), column)}: the time {what}")

    if len(rows) < 2:
        return
    steps_s = np.diff(times_s[rows])
    for step in np.flatnonzero(steps_s < 0):
        raise refusal(step, "runs backwards; a trace is one grasp, in the order of time")
    step_s = float(np.median(steps_s[steps_s > 0])) if steps_s.any() else np.inf
    if step_s > 1 / MIN_FRAME_RATE_HZ and np.median(steps_s) == 0:
        raise refusal(steps_s.argmin(), "repeats; save more decimals, or give --sample-rate")
    if step_s > 1 / MIN_FRAME_RATE_HZ:
        raise InputError(
            f"{sheet.path}: {time} rises by {step_s:g} s a sample, which is under "
            f"{MIN_FRAME_RATE_HZ:g} Hz. If it is in milliseconds, give --time-unit ms; likewise "
            "us or ns"
        )
    if np.abs(times_s[rows]).max() > 10**6:
        raise refusal(steps_s.argmax(), "leaps by days")
