"""Demonstrations from a table with a step in each row, as in process mining or video annotation."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from active_tactile.errors import InputError
from active_tactile.tables.cells import Row, key, words
from active_tactile.tables.event_order import Groups, Ordering, Timing, is_time
from active_tactile.wording import counted, listed

STEP_HEADINGS = {"step", "action", "activity", "event", "label", "concept"}
# A case is one run of a process, whoever takes part in it.
_CASE_HEADINGS = {"case", "case concept", "trace"}
GROUP_HEADINGS = _CASE_HEADINGS | {
    *("demonstration", "demo", "recording", "run", "trial", "session", "video", "episode", "take"),
    *("repeat", "repetition", "attempt", "participant", "subject", "person", "teacher", "user"),
}
# BORIS and ELAN name a demonstration so, but another log may have a file for each step.
_SOURCE_HEADINGS = {"observation", "file", "filename"}
_STARTS = {"start", "started", "begin", "began", "onset", "on", "press", "pressed", "enter"}
_STARTS |= {"running", "in progress", "in"}
_STOPS = {"stop", "stopped", "end", "ended", "offset", "off", "release", "released", "exit"}
_STOPS |= {"finish", "finished", "complete", "completed", "done", "success", "succeeded", "out"}
_BETWEEN = {"pause", "paused", "suspend", "resume", "resumed"}
_NOT_DONE = {"skip", "skipped", "omitted", "not done", "scheduled", "planned", "queued", "pending"}
_STATUS_HEADINGS = {"status", "state", "result", "outcome", "type", "event type"}
_DONE_HEADINGS, _NO = {"done", "completed", "performed"}, {"no", "n", "false"}
NO_COLUMN = "none"


def heading(cell: str) -> str:
    """A column's name in lower-case words, less those that only say that it names something."""
    fillers = "id", "uid", "name", "number", "no"
    return " ".join(word for word in words(cell).split() if word not in fillers)


class EventLog:
    """Sorts rows into demonstrations. `how` and `skipped` then say what it did."""

    def __init__(self, source: str, header: Row, rows: Sequence[Row], step_column: int) -> None:
        self._source, self._names, self._step = source, header.cells, step_column
        self._headings = [heading(cell) for cell in header.cells]
        self.how: list[str] = []
        self.skipped: list[str] = []
        width = len(header.cells)
        self._rows = [Row(line, cells + [""] * (width - len(cells))) for line, cells in rows]
        self._drop([row.cells[:width] == header.cells for row in self._rows], "like the header")
        self._drop_unperformed()
        for row in self._rows:
            if not row.cells[step_column]:
                raise self._error(row, "the step is missing; fill it in")
        self._join_starts_and_stops()

    def demonstrations(
        self, by: Sequence[str] | None, order_by: str | None
    ) -> list[list[tuple[int, str]]]:
        """The line and the step of each row, by demonstration."""
        if by is None:
            columns = self._columns(_CASE_HEADINGS) or self._columns(GROUP_HEADINGS)
            for column in self._columns(_SOURCE_HEADINGS):
                cells = self._cells(column)
                if all(cells) and 2 * len(set(cells)) <= len(cells):
                    fewer = self._repeats(self._groups([*columns, column]))
                    columns += [column] * (fewer < self._repeats(self._groups(columns)))
            self._refuse_other_groupings(columns)
        else:
            columns = [] if list(by) == [NO_COLUMN] else [self._find(name) for name in by]
        if columns:
            self.how.append(f"by {' and '.join(self._names[column] for column in columns)}")
        lines, steps = [row.line for row in self._rows], self._cells(self._step)
        others = [at for at in range(len(self._names)) if at not in (self._step, *columns)]
        timings = [Timing(self._names[at], self._headings[at], self._cells(at)) for at in others]
        ordering = Ordering(self._source, lines, steps, self._groups(columns))
        name, groups = ordering.by(timings, order_by)
        self.how.append(f"in the order of {name or 'the rows'}")
        runs = [len(list(run)) for group in groups for _, run in groupby(group, steps.__getitem__)]
        if 2 * runs.count(1) < len(runs):
            self.how.append("with most steps done twice or more in a row")
        return [[(lines[row], steps[row]) for row in group] for group in groups]

    def _join_starts_and_stops(self) -> None:
        """A step that has a row for its start and one for its stop is kept at its start."""
        for column in sorted(set(range(len(self._names))) - {self._step}):
            marks = [words(cell) for cell in self._cells(column)]
            pairs = [(mark in _STARTS) - (mark in _STOPS) for mark in marks]
            if not {-1, 1} <= set(pairs):
                continue
            unpaired: Counter[str] = Counter()
            for step, change in zip(self._cells(self._step), pairs, strict=True):
                unpaired[key(step)] += change
            if 2 * sum(map(bool, unpaired.values())) > len(unpaired):  # It tells of a lamp, say.
                continue
            for row in reversed(self._rows):
                if more := unpaired[key(step := row.cells[self._step])]:
                    lacks = "stop" if more > 0 else "start"
                    problem = (
                        f"a {step!r} here or above has no {lacks} under {self._names[column]!r}"
                    )
                    raise self._error(row, f"{problem}; add that row, or remove the other")
            self._drop([mark in _STOPS | _BETWEEN for mark in marks], "for the stop of a step")

    def _repeats(self, groups: Groups) -> int:
        steps = [key(cell) for cell in self._cells(self._step)]
        return sum(len(group) - len({steps[row] for row in group}) for group in groups)

    def _drop_unperformed(self) -> None:
        for column in self._columns({"lifecycle", "lifecycle transition"}):
            stages = [cell.lower() for cell in self._cells(column)]
            if "complete" in stages:
                self._drop(
                    [stage not in ("complete", "") for stage in stages], "not marked `complete`"
                )
        for column in self._columns(_STATUS_HEADINGS | _DONE_HEADINGS):
            marks = _NOT_DONE | (_NO if self._headings[column] in _DONE_HEADINGS else set())
            self._drop([words(cell) in marks for cell in self._cells(column)], "marked as not done")
        if len(timed := self._columns(set(filter(is_time, self._headings)))) > 1:
            never = re.compile(r"-1([.,]0*)?")
            marked = [all(never.fullmatch(row.cells[at]) for at in timed) for row in self._rows]
            self._drop(marked, "with -1 as start and end")

    def _drop(self, marked: list[bool], why: str) -> None:
        if any(marked):
            self.skipped.append(f"{counted(sum(marked), 'row')} {why}")
            self._rows = [row for row, gone in zip(self._rows, marked, strict=True) if not gone]

    def _groups(self, columns: list[int]) -> Groups:
        groups: dict[tuple[str, ...], list[int]] = {}
        names = ("",) * len(columns)
        for index, row in enumerate(self._rows):
            # Merged cells leave a name in its first row only.
            names = tuple(
                unicodedata.normalize("NFKC", row.cells[column]).casefold() or above
                for column, above in zip(columns, names, strict=True)
            )
            if columns and not any(names):
                raise self._error(row, "the demonstration is not named; fill it in")
            groups.setdefault(names, []).append(index)
        return list(groups.values())

    def _refuse_other_groupings(self, columns: list[int]) -> None:
        """A column tells demonstrations apart if the same steps come again when it changes."""
        steps, repeats = [key(cell) for cell in self._cells(self._step)], self._repeats
        groups = self._groups(columns)
        for column in columns if len(columns) > 1 else ():
            fewer = [other for other in columns if other != column]
            joined = self._groups(fewer)
            if len(joined) < len(groups) and repeats(joined) == repeats(groups):
                raise self._two_groupings(column, fewer)
        if not repeats(groups) or "end" in steps:
            return
        for column in sorted(set(range(len(self._names))) - {self._step, *columns}):
            cells = self._cells(column)
            runs = [list(run) for group in groups for _, run in groupby(group, cells.__getitem__)]
            once_each = len(runs) == sum(len({cells[row] for row in group}) for group in groups)
            shared = repeats(groups) - repeats(runs)
            if once_each and 2 * len(runs) <= len(steps) and 4 * shared >= len(steps):
                raise self._two_groupings(column, columns)
        if not columns:
            raise InputError(
                f"{self._source}: it is unclear where a demonstration ends; name the columns that "
                f"tell them apart with --by, or give --by {NO_COLUMN} if the table holds one"
            )

    def _two_groupings(self, column: int, others: list[int]) -> InputError:
        without = [self._names[other] for other in others]
        return InputError(
            f"{self._source}: it is unclear whether {self._names[column]!r} tells demonstrations "
            f"apart; give --by {','.join([*without, self._names[column]])!r} if it does, "
            f"or else --by {','.join(without) or NO_COLUMN!r}"
        )

    def _columns(self, headings: set[str]) -> list[int]:
        return [i for i, one in enumerate(self._headings) if one in headings and i != self._step]

    def _cells(self, column: int) -> list[str]:
        return [row.cells[column] for row in self._rows]

    def _find(self, name: str) -> int:
        keys = [key(cell) for cell in self._names]
        if key(name) not in keys:
            raise InputError(
                f"{self._source} has no column {name!r}; its columns are {listed(self._names, 40)}"
            )
        return keys.index(key(name))

    def _error(self, row: Row, problem: str) -> InputError:
        return InputError(f"{self._source}, line {row.line}: {problem}")
