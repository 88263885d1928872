"""Demonstrations from a table with a step in each row, as in process mining or video annotation."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from active_tactile.errors import InputError
from active_tactile.tables.cells import Row, key, words
from active_tactile.tables.event_order import Groups, Ordering, Timing, is_time
from active_tactile.tasks.marks import BETWEEN, FAILED, STARTS, STOPS, is_status, mark, were_done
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
_COUNT_HEADINGS = {"repetitions", "repeats", "reps", "times", "count", "occurrences"}
NO_COLUMN = "none"


def heading(cell: str) -> str:
    """A column's name in lower-case words, less those that only say that it names something."""
    fillers = "id", "uid", "name", "number", "no"
    return " ".join(word for word in words(cell).split() if word not in fillers)


def _stretches(rows: list[int]) -> Groups:
    """The rows that stand next to each other."""
    parts = groupby(enumerate(rows), lambda pair: pair[1] - pair[0])
    return [[row for _, row in part] for _, part in parts]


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
        self._every_row = self._rows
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
        others = self._others(*columns)
        timings = [Timing(self._names[at], self._headings[at], self._cells(at)) for at in others]
        ordering = Ordering(self._source, lines, steps, self._groups(columns))
        name, groups = ordering.by(timings, order_by)
        self._refuse_other_pairs(groups, others)
        self._refuse_counts([at for at in others if self._names[at] != name])
        if name and not order_by:
            self._refuse_copies(groups, name)
        self.how.append(f"in the order of {name or 'the rows'}")
        runs = [len(list(run)) for group in groups for _, run in groupby(group, steps.__getitem__)]
        if 2 * runs.count(1) < len(runs):
            self.how.append("with most steps done twice or more in a row")
        return [[(lines[row], steps[row]) for row in group] for group in groups]

    def _join_starts_and_stops(self) -> None:
        """A step that has a row for its start and one for its stop is kept at its start."""
        for column in self._others():
            marks = self._marks(column)
            pairs = [(one in STARTS) - (one in STOPS) for one in marks]
            if not {-1, 1} <= set(pairs):
                continue
            unpaired: Counter[str] = Counter()
            for step, change in zip(self._cells(self._step), pairs, strict=True):
                unpaired[key(step)] += change
            if 2 * sum(map(bool, unpaired.values())) > len(unpaired):
                if is_status(self._headings[column]):
                    raise self._unclear(pairs.index(1), column)
                continue  # It tells of a lamp, say.
            for row in reversed(self._rows):
                if more := unpaired[key(step := row.cells[self._step])]:
                    lacks = "stop" if more > 0 else "start"
                    problem = (
                        f"a {step!r} here or above has no {lacks} under {self._names[column]!r}"
                    )
                    raise self._error(row, f"{problem}; add that row, or remove the other")
            self._drop([one in STOPS | BETWEEN for one in marks], "for the stop of a step")

    def _refuse_other_pairs(self, groups: Groups, columns: list[int]) -> None:
        """Starts and stops may go by any two marks that every step alternates, as 1 and 0."""
        for column in columns:
            if len(set(marks := self._marks(column))) != 2:
                continue
            turns = defaultdict(list)
            for number, group in enumerate(groups):
                for row in group:
                    turns[number, key(self._rows[row].cells[self._step])].append(marks[row])
            pair = [*dict.fromkeys(marks[row] for row in groups[0])]
            if pair[1:] and all(one == pair * (len(one) // 2) for one in turns.values()):
                raise InputError(
                    f"{self._source}: {self._names[column]!r} may mark where each step starts and "
                    "stops; write `start` and `stop` there if it does, or else remove the column"
                )

    def _refuse_counts(self, columns: list[int]) -> None:
        for column in (at for at in columns if self._headings[at] in _COUNT_HEADINGS):
            for row in self._rows:
                if re.fullmatch(r"(0|[2-9]|[1-9]\d)([.,]0*)?", cell := row.cells[column]):
                    raise self._error(
                        row,
                        f"{cell} under {self._names[column]!r} may say how often the step was "
                        "done; remove the column, and write a row for each time if it does",
                    )

    def _refuse_copies(self, groups: Groups, time: str) -> None:
        """A row that repeats another, time and all, may be a logger's echo or a quick repeat."""
        for group in groups:
            lines: dict[tuple[str, ...], int] = {}
            for row in (self._rows[index] for index in group):
                if (first := lines.setdefault(tuple(row.cells), row.line)) != row.line:
                    raise self._error(
                        row,
                        f"the row repeats line {first}, time and all; remove it, or give "
                        f"--order-by {time!r} if the step was done twice",
                    )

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
        naming = self._columns(GROUP_HEADINGS | _SOURCE_HEADINGS)
        for column in self._others(*naming):
            done = were_done(self._headings[column], marks := self._marks(column))
            if None in done:
                raise self._unclear(done.index(None), column)
            for start in self._failed_starts(marks) if not all(done) else ():
                done[start] = False
            self._drop([not one for one in done], f"marked as not done under {self._names[column]}")
        if len(timed := self._columns(set(filter(is_time, self._headings)))) > 1:
            never = re.compile(r"-1([.,]0*)?")
            marked = [all(never.fullmatch(row.cells[at]) for at in timed) for row in self._rows]
            self._drop(marked, "with -1 as start and end")

    def _failed_starts(self, marks: list[str]) -> Iterator[int]:
        """The rows that began what another row gives up."""
        edges = STARTS | STOPS | FAILED
        rows = [row for row, one in enumerate(marks) if one in edges]
        newest_first = rows and marks[rows[-1]] in STARTS and marks[rows[0]] not in STARTS
        begun: defaultdict[str, list[int]] = defaultdict(list)
        for row in reversed(rows) if newest_first else rows:
            starts = begun[key(self._rows[row].cells[self._step])]
            if marks[row] in STARTS:
                starts.append(row)
            elif marks[row] in FAILED and starts[1:]:
                problem = "it is unclear which start this gives up; remove the row and its start"
                raise self._error(self._rows[row], problem)
            elif marks[row] in FAILED and starts:
                yield starts.pop()
            else:
                del starts[-1:]

    def _unclear(self, row: int, column: int) -> InputError:
        cell = self._rows[row].cells[column][:40]
        return self._error(
            self._rows[row],
            f"it is unclear whether a step with {repr(cell) if cell else 'nothing'} under "
            f"{self._names[column]!r} was done; write `done` or `not done` in such rows, or call "
            "the column `note` if it does not say so",
        )

    def _drop(self, marked: list[bool], why: str) -> None:
        if any(marked):
            self.skipped.append(f"{counted(sum(marked), 'row')} {why}")
            self._rows = [row for row, gone in zip(self._rows, marked, strict=True) if not gone]

    def _groups(self, columns: list[int]) -> Groups:
        groups: dict[tuple[str, ...], list[int]] = {}
        names = ("",) * len(columns)
        indices = {row.line: index for index, row in enumerate(self._rows)}
        for row in self._every_row:
            # Merged cells leave a name in its first row only, which may have been dropped.
            names = tuple(
                unicodedata.normalize("NFKC", row.cells[column]).casefold() or above
                for column, above in zip(columns, names, strict=True)
            )
            if row.line not in indices:
                continue
            if columns and not any(names):
                raise self._error(row, "the demonstration is not named; fill it in")
            groups.setdefault(names, []).append(indices[row.line])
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
        for column in self._others(*columns):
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
        runs = [run for group in groups for run in _stretches(group)]
        if 2 * len(runs) <= len(steps) <= 4 * (repeats(groups) - repeats(runs)):
            names = ",".join(self._names[column] for column in columns)
            raise InputError(
                f"{self._source}: a name under {names!r} comes back further down with the same "
                f"steps; give each demonstration its own, or --by {names!r} if it is the same one"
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

    def _others(self, *columns: int) -> list[int]:
        return [at for at in range(len(self._names)) if at not in (self._step, *columns)]

    def _marks(self, column: int) -> list[str]:
        return list(map(mark, self._cells(column)))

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
