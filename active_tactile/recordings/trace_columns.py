"""Which of a logger's columns are the time, the arm's angles and the sensor, and in what units.

Patterns are matched with a heading's `words`. Where they leave a choice, an option is named.
"""

import re
from fnmatch import fnmatchcase
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray
from scipy.constants import foot, inch, kgf, lbf

from active_tactile.errors import InputError
from active_tactile.features.windows import MIN_FRAME_RATE_HZ
from active_tactile.recordings.options import RADIANS_IN, SECONDS_IN, ReadOptions
from active_tactile.sensors.sensor import MAX_CHANNELS
from active_tactile.tables.cells import key, without_unit, words
from active_tactile.tables.numbers import is_number
from active_tactile.tables.sheet import Sheet
from active_tactile.tables.times import readings
from active_tactile.wording import listed

Values = NDArray[np.float64]

TIME, ANGLE = "time_s", "angle_rad"
# Those that show which line is the header. `%time` is rostopic's, and `X_Value` LabVIEW's.
TIME_HEADINGS = (TIME, "time", "time_ms", "timestamp", "%time", "x_value")
_TIMES = (
    r"time( ?stamp)?|x value|seconds elapsed|elapsed( time)?|date ?time|zeit|temps|tiempo",
    r"t|(.* )?(time|timestamp|stamp)",
)
_ANGLE = r"(joint |wrist )?angle"
# The UR's RTDE, a JointState by PlotJuggler and by rostopic, and one's own script.
_JOINT = r"actual q \d|.*\bjoints?\b.*\b(position|pos|angle)( \d+)?|field position \d+"
_SETPOINT = r".*\b(target|set ?point|cmd|command(ed)?|desired|goal)\b.*"
_OF_THE_ARM = (
    rf"{_SETPOINT}|(.* )?(qdd?|dq|theta|encoder|joint|pos|position|rotation)( \d+)?"
    r"|([qja]|axis|wrist) \d|wrist|tilt|roll|pitch|yaw"
)
_POSE = re.compile(r"\b(position|pose|orientation|angle|theta|encoder|q \d)\b")
_NO_SIGNAL = {
    "counters and stamps": r"(.* )?(header|time|timestamp|stamp|elapsed|x value|seq|sequence"
    r"|n(ano)?secs?|secs?|counter|covariance)( .*)?|(.* )?(id|idx|status|mode)"
    r"|(sample|frame|row|line|packet)( (no|nr|number|count))?|unnamed \d+",
    "setpoints": _SETPOINT,
    "speeds": r".*\b(qdd?|dq|vel|velocity|speed)\b.*",
    "the surroundings": r"(.* )?(temp|temperature|humidity|batt?|battery|rssi)( .*)?",
    "the arm's pose": rf"{_ANGLE}|{_JOINT}|(.* )?tcp pose \d",
}
_WRENCH = re.compile(
    r"(?P<sensor>.*?) ?\b(?:(?P<part>f|t|m|force|torque|moment) ?(?P<axis>[xyz])"
    r"|(?:tcp force|wrench) (?P<index>[0-5]))"
)
_NEWTONS_IN = {"n": 1.0, "mn": 1e-3, "dan": 10.0, "kn": 1e3, "kgf": kgf, "ozf": lbf / 16}
_NEWTONS_IN |= dict.fromkeys(("lbf", "lb", "lbs"), lbf)
_NEWTON_METRES_IN = {
    name: newtons * metres
    for force, newtons in _NEWTONS_IN.items()
    for length, metres in {"m": 1.0, "cm": 0.01, "mm": 1e-3, "in": inch, "ft": foot}.items()
    for name in (force + length, length + force)[: 1 + (length in ("in", "ft"))]
}
_SPELLINGS = {
    **dict.fromkeys(("sec", "secs", "seconds"), "s"),
    **dict.fromkeys(("msec", "millis", "milliseconds"), "ms"),
    **dict.fromkeys(("μs", "usec", "micros", "microseconds"), "us"),
    **dict.fromkeys(("nanos", "nanoseconds"), "ns"),
    **dict.fromkeys(("°", "degree", "degrees"), "deg"),
    "radians": "rad",
    "rev": "turns",
}
_UNITS = {*SECONDS_IN, *RADIANS_IN, *_NEWTONS_IN, *_NEWTON_METRES_IN, *_SPELLINGS}
_EPOCH_S = (1e9, 4e9)  # Seconds since 1970, from 2001 to 2096.
_STILL_RAD, _WIDEST_RAD = 0.004, 1.0  # A held joint spans under the one, a shake under the other.


class TraceColumns:
    """Each method settles one role. `left_out` then lists the other columns by the reason."""

    def __init__(self, sheet: Sheet, options: ReadOptions) -> None:
        self._sheet, self._options = sheet, options
        self._words, self._units = zip(*map(_named, sheet.headings, sheet.units), strict=True)
        self._fields = [at for field in options.fields for at in self._find_all(field)]
        self._taken = set(self._fields)
        self._numbers = cache(partial(sheet.numbers, missing=True))
        self.left_out: dict[str, list[str]] = {}

    def time(self) -> tuple[str, Values]:
        """The column's name, and each row's time in seconds."""
        sheet, options = self._sheet, self._options
        if (rate_hz := options.sample_rate_hz) is not None:
            if not MIN_FRAME_RATE_HZ <= rate_hz <= 1e6:
                raise InputError(f"--sample-rate must be {MIN_FRAME_RATE_HZ:g} to 1000000 Hz")
            return "", np.arange(len(sheet)) / rate_hz
        columns = self._chosen(options.time, TIME, _TIMES)
        if not columns:
            raise InputError(
                f"{sheet.path} has no column of times among {listed(sheet.names, 12)}: "
                "name it with --time, or give --sample-rate"
            )
        times_s, *others = map(self._seconds, columns)
        if any(np.ptp(other - times_s) > 1 / MIN_FRAME_RATE_HZ for other in others):
            raise self._several("times that disagree", columns, "--time")
        self._taken.update(columns)
        return sheet.names[columns[0]], times_s

    def joints(self) -> dict[str, Values]:
        """Each joint's angle in radians, NaN in rows without one. The one that rocks is first."""
        sheet, options = self._sheet, self._options
        columns = self._chosen(options.angle, ANGLE, (_ANGLE, _JOINT))
        self._taken.update(columns)
        if options.ring_down:
            return {}
        angles = {at: self._radians(at) for at in columns if self._has_numbers(at)}
        spans = {at: np.nanmax(values) - np.nanmin(values) for at, values in angles.items()}
        if len(moving := [at for at in angles if spans[at] > _STILL_RAD]) > 1:
            raise self._several("joints that move", moving, "--angle")
        in_degrees = [at for at, unit in enumerate(self._units) if unit in RADIANS_IN]
        suspects = {*self._matching(_OF_THE_ARM), *in_degrees} - self._taken
        for at in sorted(suspects) if not angles and len(sheet.names) > 2 else ():
            if len(set(sheet.texts(at)) - {""}) > 1:
                raise InputError(
                    f"{sheet.path}: {sheet.title(at)} may be motion, but no column is a known "
                    "angle: name it with --angle, or give --ring-down if nothing moved the bottle"
                )
        return {sheet.names[at]: angles[at] for at in sorted(angles, key=lambda at: -spans[at])}

    def channels(self, has_arm: bool) -> tuple[list[str], Values, bool]:
        """Their names, their (rows, channels) values, and whether they are a wrench in SI units."""
        sheet = self._sheet
        others = [at for at, name in enumerate(sheet.names) if name and at not in self._taken]
        why = {} if self._fields else {at: self._why_no_signal(at, has_arm) for at in others}
        columns = self._fields or [at for at in others if not why[at]]
        wrench = self._wrench(columns)
        if wrench and len(self._fields) in (0, 6):
            why |= {at: "beside the wrench" for at in columns if at not in wrench}
            columns = list(wrench)
        else:
            wrench = {}
        for at in filter(why.get, why):
            self.left_out.setdefault(why[at], []).append(sheet.names[at])
        if not 0 < len(columns) <= MAX_CHANNELS:
            raise InputError(
                f"{sheet.path} has {len(columns)} columns of numbers that may be the sensor, among "
                f"{listed(sheet.names, 12)}: name 1 to {MAX_CHANNELS} with --field"
            )
        values = [self._numbers(at) * wrench.get(at, 1) for at in columns]
        return [sheet.names[at] for at in columns], np.column_stack(values), bool(wrench)

    def _seconds(self, column: int) -> Values:
        sheet, cells = self._sheet, self._sheet.texts(column)
        if ":" in cells[0]:
            times_s = readings(cells)[0]
            for row in np.flatnonzero(np.isnan(times_s)).tolist():
                raise InputError(f"{sheet.place(row, column)} is not a time: correct it")
            return times_s
        times = sheet.numbers(column)
        unit = "ns" if sheet.names[column] == "%time" else self._units[column] or "s"
        if unit == "s":  # No recording is 30,000 years long, whatever its heading says.
            low, high = _EPOCH_S
            unit = next((u for u, s in SECONDS_IN.items() if low < times[0] * s < high), unit)
        if (unit := self._options.time_unit or unit) not in SECONDS_IN:
            raise InputError(f"{sheet.path}: {unit!r} is no known unit of time: give --time-unit")
        return times * SECONDS_IN[unit]

    def _radians(self, column: int) -> Values:
        sheet, stated = self._sheet, self._options.angle_unit
        is_a_drivers = re.fullmatch(_JOINT, self._words[column]) and not self._units[column]
        unit = stated or ("rad" if is_a_drivers else self._units[column])
        where = f"{sheet.path}: {sheet.title(column)}"
        if unit not in RADIANS_IN:
            raise InputError(f"{where} may be in radians or degrees: give --angle-unit")
        angles = self._numbers(column) * RADIANS_IN[unit]
        known = np.isfinite(angles)
        angles[known] = np.unwrap(angles[known])  # An encoder may count from 0 to a full turn.
        if (span := np.nanmax(angles) - np.nanmin(angles)) > _WIDEST_RAD and not stated:
            raise InputError(
                f"{where} spans {span:.3g} rad, far more than a shake. Give --angle-unit deg "
                f"if it is in degrees, or --angle-unit {unit} if the arm did move so far"
            )
        return angles

    def _why_no_signal(self, column: int, has_arm: bool) -> str:
        if not self._has_numbers(column):
            return "no numbers"
        for why, pattern in _NO_SIGNAL.items():
            if re.fullmatch(pattern, self._words[column]):
                return why
        if has_arm and (self._units[column] in RADIANS_IN or _POSE.search(self._words[column])):
            return "the arm's pose"
        values = self._numbers(column)
        steps = np.diff(values[np.isfinite(values)])
        # A counter may wrap around, and a clock's whole seconds rise in few rows.
        rises, falls = np.sum(steps > 0), np.sum(steps < 0)
        is_stamp = not falls and np.nanmin(values) > _EPOCH_S[0]
        return "counters and stamps" if is_stamp or rises > 0.9 * len(steps) > 0 else ""

    def _wrench(self, columns: list[int]) -> dict[int, float]:
        """The columns of force and torque along x, y and z, each with its factor to SI units."""
        sensors: dict[str, dict[int, int]] = {}
        for at in columns:
            if match := _WRENCH.fullmatch(self._words[at]):
                part, axis = match["part"], match["axis"]
                index = "xyz".index(axis) + 3 * (part[0] != "f") if axis else int(match["index"])
                if sensors.setdefault(match["sensor"], {}).setdefault(index, at) != at:
                    return {}
        whole = [[axes[i] for i in range(6)] for axes in sensors.values() if len(axes) == 6]
        if len(whole) > 1 and not self._fields:
            firsts = [axes[0] for axes in whole]
            raise self._several("wrenches", firsts, "--field, as in --field 'left*'")
        factors = {
            at: self._to_si(at, "force" if index < 3 else "torque")
            for index, at in enumerate(whole[0] if whole else [])
        }
        return factors if all(factors.values()) else {}

    def _to_si(self, column: int, part: str) -> float:
        """By its heading, or a line such as `Force Units: lbf` above it. 0 if it is not known."""
        stated = re.search(rf"\b{part} units?\W+([^\s,;]+)", self._sheet.title_text.lower())
        unit = self._units[column] or _named("", stated[1] if stated else "")[1]
        return (_NEWTONS_IN if part == "force" else _NEWTON_METRES_IN).get(unit, 0) if unit else 1

    def _chosen(self, named: str | None, ours: str, patterns: tuple[str, ...]) -> list[int]:
        """The column that the user named, or else ours, or else those of the first pattern."""
        if named or (ours in self._sheet and self._sheet.find(ours) not in self._taken):
            return [self._sheet.find(named or ours)]
        setpoints = self._matching(_SETPOINT)
        found = ([at for at in self._matching(one) if at not in setpoints] for one in patterns)
        return next(filter(None, found), [])

    def _matching(self, pattern: str) -> list[int]:
        found = (at for at, name in enumerate(self._words) if re.fullmatch(pattern, name))
        return [at for at in found if at not in self._taken and any(self._sheet.texts(at))]

    def _find_all(self, field: str) -> list[int]:
        names = enumerate(self._sheet.names if "*" in field else [])
        found = [at for at, name in names if fnmatchcase(key(name), key(field))]
        return found or [self._sheet.find(field)]

    def _has_numbers(self, column: int) -> bool:
        """Accountants' negative numbers count, so that they are refused and not passed over."""
        return any(is_number(cell.strip("()-")) for cell in self._sheet.texts(column) if cell)

    def _several(self, what: str, columns: list[int], option: str) -> InputError:
        names = listed([self._sheet.names[at] for at in columns], 6)
        return InputError(f"{self._sheet.path} has {what} in {names}: choose with {option}")


def _named(heading: str, unit: str) -> tuple[str, str]:
    """A heading's words and its unit, which may be the last of them."""
    bare = without_unit(heading)[0]
    ending = re.split(r"[\s_/]", bare)[-1]
    if ending.lower() in _UNITS:  # The capital of `daN` starts no word.
        bare = bare.removesuffix(ending) + ending.lower()
    name = words(bare)
    first, _, last = name.rpartition(" ")
    unit = re.sub(r"[·⋅*.-]", "", key(unit))
    if first and last in _UNITS:
        name, unit = first, unit if unit and unit in _UNITS else last
    return name, _SPELLINGS.get(unit, unit)
