"""Which recordings a user's paths name."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections import deque
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from active_tactile.errors import InputError
from active_tactile.recordings.bag import Bag, is_storage, natural_order
from active_tactile.resources import user_path
from active_tactile.tables.cells import WORKBOOK_SUFFIXES, head_of, other_format

_TABLE_SUFFIXES = {".csv", ".tsv", ".lvm", *WORKBOOK_SUFFIXES}
# `rosbag record --split` numbers its files, and may put the time of day before the number.
_PART = re.compile(r"(.*?)_?(?:\d{4}(?:-\d\d){5})?_(\d+)\.(?:bag|mcap|db3).*", re.IGNORECASE)
_SEAM_NS = 10**9


def find_recordings(paths: Iterable[str | Path]) -> list[list[Path]]:
    """Each recording once, as its file or folder, or as the files that it was split into.

    A folder stands for all the bags in it, or if there are none, for all its tables.
    """
    found: dict[Path, Path] = {}
    for given in paths:
        path = user_path(given)
        if path.name == "metadata.yaml":
            path = path.parent
        inside = []
        if path.is_dir() and not _is_rosbag2(path):
            inside = sorted(path.iterdir(), key=natural_order)
        bags = [p for p in inside if is_storage(p) or _is_rosbag2(p)]
        tables = [
            p for p in inside if p.suffix.lower() in _TABLE_SUFFIXES and p.name[0] not in ".~"
        ]
        for one in bags or tables or [path]:
            found.setdefault(one.resolve(), one)
    return _joined(list(found.values()))


def is_table(path: Path) -> bool:
    """Whether it is for the reader of tables: text under any name, or a format that that names."""
    if path.suffix.lower() in _TABLE_SUFFIXES or not path.is_file() or is_storage(path):
        return path.suffix.lower() in _TABLE_SUFFIXES and not path.is_dir()
    head = head_of(path)
    is_text = b"\0" not in head or head.startswith((BOM_UTF16_BE, BOM_UTF16_LE))
    return is_text or bool(other_format(head))


def _joined(paths: list[Path]) -> list[list[Path]]:
    """Numbered files are one recording if each begins when the one before it ends."""
    recordings = {path: [path] for path in paths}
    parts = sorted(
        (path.resolve().parent, match[1], int(match[2]), path)
        for path in paths
        if (match := _PART.fullmatch(path.name)) and path.is_file()
    )
    spans = {part[-1]: _span_ns(part[-1]) for part in parts} if len(parts) > 1 else {}
    for *series, number, path in reversed(parts):
        for *other, next_number, after in parts:
            follows = (other, next_number) == (series, number + 1) and after in recordings
            timed = follows and spans[path] and spans[after]
            if timed and abs(spans[after][0] - spans[path][-1]) < _SEAM_NS:
                recordings[path] += recordings.pop(after)
                break
    return list(recordings.values())


def _span_ns(path: Path) -> list[int]:
    try:
        with Bag(path) as bag:
            # A latched message is repeated in each part under its old time, so use the busiest.
            times = (ns for _, ns, _ in bag.messages([t for t, _ in bag.counts.most_common(1)]))
            return [*islice(times, 1), *deque(times, 1)]
    except InputError:
        return []


def _is_rosbag2(path: Path) -> bool:
    """Whether a folder is one recording, finished or not, and not a collection of them."""
    if not path.is_dir():
        return False
    own_name = re.compile(rf"{re.escape(path.resolve().name)}(_\d+)?\.(mcap|db3|bag).*")
    return any(
        inside.name in ("metadata.yaml", "resumed-1") or own_name.fullmatch(inside.name)
        for inside in path.iterdir()
    )
