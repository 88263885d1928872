"""The one reader of recordings: bags, traces and free ring-downs all give grasps."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from active_tactile.errors import InputError
from active_tactile.features.grasp import Grasp
from active_tactile.recordings.bag import Bag
from active_tactile.recordings.bag_recording import BagRecording
from active_tactile.recordings.labels import REPEATED
from active_tactile.recordings.options import ReadOptions
from active_tactile.recordings.paths import find_recordings, is_table
from active_tactile.recordings.recording import Progress, Recording
from active_tactile.recordings.traces import TraceRecording

_DEFAULTS = ReadOptions()


def read_grasps(
    paths: Iterable[str | Path],
    options: ReadOptions = _DEFAULTS,
    *,
    progress: Progress | None = None,
    notify: Callable[[str], None] | None = None,
) -> Iterator[Grasp]:
    """The grasps of these recordings, with the corrections applied. A run is given once.

    `notify` is told of all that could not be read. A bag without a sensor or joint states is
    refused.
    """
    notify = notify or (lambda _: None)
    with ExitStack() as opened:
        found = find_recordings(paths)
        recordings = [opened.enter_context(open_recording(parts, options)) for parts in found]
        names = [recording.name for recording in recordings]
        summaries = {one.summary: one for one in recordings if isinstance(one, TraceRecording)}
        for summary in filter(None, summaries):  # Once for all the files of one logger.
            notify(f"{summaries[summary].name}: {summary}")
        for recording in recordings:
            recording.require_sensors()
            if isinstance(recording, BagRecording) and recording.sources.candidates:
                taken = recording.sources.candidates[0].name
                notify(f"{recording.name}: {taken} is taken for the sensor, as the only candidate")
            if names.count(recording.name) > 1:
                recording.name = str(recording.path)  # Such as oil/1.csv and water/1.csv.
        total, done = sum(recording.size for recording in recordings), 0
        seen: set[str] = set()

        def report(read: int, _: int) -> None:
            if progress:
                progress(done + read, total)

        for recording in recordings:
            for grasp in recording.grasps(report):
                if grasp.run_id in seen:
                    notify(f"{recording.name}: grasp {grasp.run_id} was read before; skipped")
                elif why := grasp.labels.get(REPEATED):
                    notify(f"{recording.name}: grasp {grasp.run_id} failed, so is left out: {why}")
                else:
                    seen.add(grasp.run_id)
                    yield grasp.as_grasp()
            done += recording.size
            for problem in recording.problems():
                notify(f"{recording.name}: {problem}")
        check_corrections(options, recordings)


def open_recording(parts: Sequence[Path], options: ReadOptions = _DEFAULTS) -> Recording:
    """One of `find_recordings`."""
    if is_table(parts[0]):
        return TraceRecording(parts[0], options)
    with ExitStack() as on_failure:
        recording = BagRecording(on_failure.enter_context(Bag(*parts)), options)
        on_failure.pop_all()
    return recording


def open_one(path: str | Path, options: ReadOptions = _DEFAULTS) -> Recording:
    """Raises InputError for a folder of several recordings."""
    first, *others = find_recordings([path])
    if others:
        raise InputError(f"{path} holds {1 + len(others)} recordings: give one, such as {first[0]}")
    return open_recording(first, options)


def open_bag(path: str | Path, options: ReadOptions = _DEFAULTS) -> BagRecording:
    """Raises InputError for a trace."""
    recording = open_one(path, options)
    if not isinstance(recording, BagRecording):
        raise InputError(f"{path} is a trace, and only bags are replayed: give it to `estimate`")
    return recording


def check_corrections(options: ReadOptions, recordings: Sequence[Recording]) -> None:
    """Refuse a correction that met no grasp, since the wrong label would stay. Call it last."""
    names = {name for recording in recordings for name in recording.names}
    if unknown := [name for name in options.corrections if name not in names]:
        raise InputError(
            f"no grasp or recording is named {unknown[0]!r}: `active-tactile inspect` lists them"
        )
