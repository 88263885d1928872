"""A column of times, as numbers that sort: seconds, frames, clock readings or dates."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np
from dateutil import parser
from numpy.typing import NDArray

from active_tactile.tables.numbers import is_number, parse_column

_CLOCK = re.compile(r"\d+(:\d\d){1,3}([.,]\d+)?|\d+(:\d\d){2}:\d{3}")
_DOTTED_CLOCK = re.compile(r"\d\d?(\.[0-5]\d){2}([.,]\d+)?")  # It may be a date as well.
_DAY_AND_MONTH = re.compile(r"(\d\d?)[./-](\d\d?)[./-]\d{2,4}\b")
# dateutil reads `UTC+2` as POSIX does, two hours behind.
_BEFORE_OFFSET = re.compile(r"(UTC|GMT) ?(?=[+-]\d)")
_WIDEST_OFFSET_S = 14 * 3600
_WITH_UNIT = re.compile(r"([\d.,]+) ?(ms|s|sec|min|h)", re.IGNORECASE)
_UNITS_S = {"ms": 1e-3, "s": 1.0, "sec": 1.0, "min": 60.0, "h": 3600.0}


def is_clock(cell: str) -> bool:
    """Whether it is a time of day or a time into a video, with no date."""
    return bool(_CLOCK.fullmatch(cell))


def is_amount(cell: str) -> bool:
    """Whether it is a number, bare or with a unit of time."""
    return is_number(cell) or bool(_WITH_UNIT.fullmatch(cell))


def readings(cells: Sequence[str]) -> list[NDArray[np.float64]]:
    """The times by each convention that fits best, such as day or month first. NaN for no time."""
    if 2 * sum(map(is_number, cells)) > len(cells):
        found = [parse_column(cells, mark) for mark in ".,"]
    elif 2 * sum(map(is_amount, cells)) > len(cells):
        parts = [_WITH_UNIT.fullmatch(cell) for cell in cells]
        units_s = [_UNITS_S[part[2].lower()] if part else np.nan for part in parts]
        found = [each * units_s for each in readings([part[1] if part else "0" for part in parts])]
    elif 2 * sum(map(is_clock, cells)) > len(cells):
        found = [np.array([_clock_seconds(cell) for cell in cells])]
    else:
        orders = (False, True) if any(map(_DAY_AND_MONTH.match, cells)) else (False,)
        found = [times for day_first in orders for times in _dated(cells, day_first)]
        if all(map(_DOTTED_CLOCK.fullmatch, cells)):
            found += readings([cell.replace(".", ":", 2) for cell in cells])
    fewest = min(np.isnan(times).sum() for times in found)
    return [times for times in found if np.isnan(times).sum() == fewest]


def _clock_seconds(cell: str) -> float:
    if not is_clock(cell):
        return np.nan
    parts = [float(part) for part in cell.replace(",", ".").split(":")]
    fraction = parts.pop() / 1000 if len(parts) == 4 else 0  # milliseconds, or a video's frame
    return fraction + sum(part * 60.0**power for power, part in enumerate(reversed(parts)))


def _dated(cells: Sequence[str], day_first: bool) -> list[NDArray[np.float64]]:
    """Beside other times, those that state no offset from UTC may be far earlier or later."""
    moments = [_moment(cell, day_first) for cell in cells]
    times = np.array([seconds for seconds, _ in moments])
    zones = {zone for _, zone in moments}
    unsure = [zone for zone in zones if zone is not None][:4] if len(zones) > 1 else []
    shifts = [_WIDEST_OFFSET_S * np.array([its == zone for _, its in moments]) for zone in unsure]
    return [times, *(times + sign * shift for shift in shifts for sign in (-1, 1))]


def _moment(cell: str, day_first: bool) -> tuple[float, str | None]:
    """Seconds since 1970, and the zone's name, if any, unless its offset is known."""
    # dateutil would swap an impossible month with the day, in this one cell.
    if (date := _DAY_AND_MONTH.match(cell)) and int(date[2 if day_first else 1]) > 12:
        return np.nan, None
    names = []

    def zone(name: str | None, offset_s: int | None) -> int | None:
        names.append(name or "")
        return offset_s

    try:
        moment = parser.parse(
            _BEFORE_OFFSET.sub("", cell),
            default=datetime(2000, 1, 1),
            dayfirst=day_first and bool(date),
            tzinfos=zone,
        )
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return np.nan, None
    return seconds, None if moment.tzinfo else names[0]
