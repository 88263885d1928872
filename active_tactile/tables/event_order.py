"""The order of an event log's rows. Where their times read two ways, the user is asked."""

import re
from dataclasses import dataclass
from itertools import pairwise, permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from active_tactile.errors import InputError
from active_tactile.tables.cells import key
from active_tactile.tables.times import is_amount, is_clock, readings
from active_tactile.wording import listed

FILE_ORDER = "rows"
_UNIT = r"( (s|sec|seconds|ms|msec|ns|utc|hh|mm|ss))*"
_START = re.compile(
    rf"((start|begin|onset) ?)?(time ?stamp|date ?time|time|frame)?( timestamp| start)?{_UNIT}"
    rf"|stamp{_UNIT}|t{_UNIT}|date|order|position|sequence|seq|step order"
)
_END = re.compile(rf"(end|stop|complete|finish) ?(time ?stamp|time|frame)?{_UNIT}")
_MAY_BE_A_DURATION = re.compile(rf"(time|t){_UNIT}")
_NO_TIME = re.compile(
    r"\b(duration|length|score|confidence|probability|rating|cost|price|amount|weight|count)\b"
)
_HOUR = re.compile(r"(?<![\d:])(\d\d?):\d\d")
_BARE_CLOCK = re.compile(r"([01]\d|2[0-3])([0-5]\d){1,2}")  # 2358, or 235807
_HALF_OF_DAY = re.compile(r"\d ?[ap]\.?m\b", re.IGNORECASE)
_OFFSET = re.compile(r":\d\d([.,]\d+)? ?(Z|UTC|GMT|[+-]\d)")

Groups = list[list[int]]
Times = NDArray[np.float64]


class Timing(NamedTuple):
    """A column that may be the time, with its name as written and in plain words."""

    name: str
    heading: str
    cells: list[str]


def is_time(heading: str) -> bool:
    return bool(heading and (_START.fullmatch(heading) or _END.fullmatch(heading)))


@dataclass(frozen=True)
class Ordering:
    """`groups` holds each demonstration's rows, as indices into `lines` and `steps`."""

    source: str
    lines: list[int]
    steps: list[str]
    groups: Groups

    def by(self, columns: list[Timing], order_by: str | None) -> tuple[str, Groups]:
        """The deciding column's name, or none, and the rows in its order."""
        if order_by == FILE_ORDER:
            return "", self.groups
        if order_by:
            named = [one for one in columns + _dated(columns) if key(one.name) == key(order_by)]
            if not named:
                names = listed([one.name for one in columns], 40) or "no other"
                raise InputError(f"{self.source} has no column {order_by!r} of times, but {names}")
            if self._only_falls(named[0]):
                return named[0].name, [group[::-1] for group in self.groups]
            return self._agreed(list(filter(self._varies, named[:1])), trusted=True)
        starts = [one for one in columns if one.heading and _START.fullmatch(one.heading)]
        ends = [one for one in columns if _END.fullmatch(one.heading)]
        known = next(filter(None, ([*filter(self._varies, _dated(c))] for c in (starts, ends))), [])
        for column in filter(self._only_falls, [] if known else starts + ends):
            raise InputError(
                f"{self.source}: by {column.name!r} the newest rows stand first, so the steps may "
                f"too; give --order-by {column.name!r} if they do, or --order-by {FILE_ORDER}"
            )
        name, order = self._agreed(known)
        if any(one.heading != "date" for one in known):
            return name, order
        rest = [one for one in columns if not _NO_TIME.search(one.heading) and one not in known]
        return self._unless_others_differ(list(filter(self._varies, rest)), name, order)

    def _varies(self, column: Timing) -> bool:
        return any(len({column.cells[row] for row in group} - {""}) > 1 for group in self.groups)

    def _only_falls(self, column: Timing) -> bool:
        """From one demonstration to the next, while it says nothing of their steps' order."""
        if self._varies(column) or not any(column.cells):
            return False
        gaps = [np.diff(times[~np.isnan(times)]) for times in readings(column.cells)]
        return any(one.any() and (one <= 0).all() for one in gaps)

    def _agreed(self, columns: list[Timing], trusted: bool = False) -> tuple[str, Groups]:
        orders = [(one.name, self._sorted(one, trusted)) for one in columns] or [("", self.groups)]
        (name, order), *others = orders
        for other in (other for other, its_order in others if its_order != order):
            raise InputError(
                f"{self.source}: {name!r} and {other!r} put the steps in different orders; "
                f"choose with --order-by COLUMN, or --order-by {FILE_ORDER}"
            )
        return name, order

    def _unless_others_differ(
        self, columns: list[Timing], name: str, order: Groups
    ) -> tuple[str, Groups]:
        """Columns of other names are asked about, unless they are plainly starts and ends."""
        found = []
        for column in columns:
            stamped = sum(is_amount(cell) or _is_moment(cell) for cell in column.cells)
            pairs = set(zip(self.steps, column.cells, strict=True))
            of_the_step = len(pairs) == len(set(self.steps)) < len(self.steps) / 2
            if 2 * stamped > len(column.cells) and not of_the_step:
                found.append((column, readings(column.cells)[0]))
        differing = [column for column, times in found if _by_time(order, times) != order]
        if not differing:
            return name, order
        clocks = [(one, times) for one, times in found if _is_moment(one.cells[0])]
        spans = any((start < end).all() for (_, start), (_, end) in permutations(clocks[:8], 2))
        if spans:
            return self._agreed([column for column, _ in clocks])
        raise InputError(
            f"{self.source}: {differing[0].name!r} may be the time, and the rows are not in its "
            f"order; give --order-by {differing[0].name!r} if it is, or --order-by "
            f"{repr(name) if name else FILE_ORDER}"
        )

    def _sorted(self, column: Timing, trusted: bool) -> Groups:
        name, _, cells = column
        times, *rivals = readings(cells)
        keep = f"give --order-by {FILE_ORDER}"
        for row in np.flatnonzero(np.isnan(times)):
            raise InputError(
                f"{self.source}, line {self.lines[row]}: {cells[row][:40]!r} under {name!r} is "
                f"not a time; correct it, or {keep}"
            )
        order = _by_time(self.groups, times)
        if any(_by_time(self.groups, rival) != order for rival in rivals):
            raise InputError(
                f"{self.source}: the times under {name!r} read two ways, which give different "
                f"orders; write them as 2024-03-01 14:00+01:00 or as 1.2500, or {keep}"
            )
        moved = [rows for rows, its in zip(self.groups, order, strict=True) if rows != its]
        if moved and not trusted and (doubt := _doubt(column, moved, times)):
            raise InputError(
                f"{self.source}: the rows are not in the order of {name!r}, which {doubt}; "
                f"{keep} to keep them so, or --order-by {name!r} to sort by it as written"
            )
        return order


def _is_moment(cell: str) -> bool:
    return bool(_HOUR.search(cell) or re.match(r"\d{1,4}([./-])\d\d?\1\d{1,4}\b", cell))


def _dated(columns: list[Timing]) -> list[Timing]:
    """A date and a time of day count together."""
    dates = [one for one in columns if one.heading == "date" and any(one.cells)]
    clocks = [one for one in columns if any(":" in cell[:3] for cell in one.cells)]
    if not (dates and clocks):
        return columns
    date, clock = dates[0], clocks[0]
    cells = list(map("{} {}".format, date.cells, clock.cells))
    others = [one for one in columns if one not in (date, clock)]
    return [*others, Timing(f"{date.name} and {clock.name}", "date time", cells)]


def _by_time(groups: Groups, times: Times) -> Groups:
    """Equal times keep the rows' order, which is read upwards if the newest stand first."""
    gaps = np.concatenate([np.diff(times[group]) for group in groups])
    direction = -1 if (gaps <= 0).all() and gaps.any() else 1
    return [sorted(group[::direction], key=lambda row: times[row]) for group in groups]


def _doubt(column: Timing, groups: Groups, times: Times) -> str:
    """Why the rows of these groups may be right, though their times are out of order."""
    cells = column.cells
    if all(map(_BARE_CLOCK.fullmatch, cells)) and any(cell[0] == "0" for cell in cells):
        cells = [f"{cell[:2]}:{cell[2:4]}" for cell in cells]
    clocks = [_HOUR.search(cell) for cell in cells]
    if all(clocks) and len({cell.count(":") for cell in cells}) == 1:
        hours = [int(clock[1]) for clock in clocks if clock]
        # A clock has begun again if the way round is shorter than the gap between two readings.
        gap = max(np.diff(sorted(hours[row] for row in group)).max() for group in groups)
        has_date = ":" not in cells[0][:3]
        if gap > 6 and min(hours) >= 1 and max(hours) <= 12 and not _HALF_OF_DAY.search(cells[0]):
            return "may be a 12-hour clock with no AM or PM"
        longest_s = max(np.diff(np.sort(times[group])).max() for group in groups)
        if not has_date and (gap > 12 or longest_s > 12 * 3600):
            return "may pass midnight" if max(hours) < 24 else "may pass a full hour"
        steps = (times[[a, b]] for group in groups for a, b in pairwise(group))
        if has_date and not _OFFSET.search(cells[0]) and any(_set_back(*two) for two in steps):
            return "may pass the end of summer time"
    is_short = is_amount(cells[0]) or (is_clock(cells[0]) and cells[0].startswith("0"))
    if is_short and times.min() < 1e9 and _MAY_BE_A_DURATION.fullmatch(column.heading):
        return "may be how long each step took"
    return ""


def _set_back(before_s: float, after_s: float) -> bool:
    """The hour that comes twice is one of these, depending on the country."""
    hour = after_s // 3600
    return after_s < before_s and before_s // 3600 == hour and hour % 24 in (23, 0, 1, 2, 3)
