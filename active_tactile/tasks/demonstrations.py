"""Past demonstrations, from a table in any of the layouts that people use."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile, zip_longest
from pathlib import Path

from active_tactile.errors import InputError
from active_tactile.tables.cells import MAX_TITLE_ROWS, Row, key, numbered_header, read_cells
from active_tactile.tables.event_order import is_time
from active_tactile.tables.numbers import is_number
from active_tactile.tasks.event_log import GROUP_HEADINGS, STEP_HEADINGS, EventLog, heading
from active_tactile.tasks.steps import END, Steps
from active_tactile.wording import counted, listed, printable

LAYOUTS = ("rows", "columns")
_PLACE = re.compile(rf"({'|'.join(STEP_HEADINGS)}) ?\d+|first|second|1st|2nd")
_DEMONSTRATION = re.compile(rf"({'|'.join(GROUP_HEADINGS)}) ?(\d+| \w)")

Placed = list[tuple[int, str]]  # The line and the text of each of a demonstration's cells.


@dataclass(frozen=True)
class Demonstrations:
    """Each demonstration's steps, and a sentence that says how the table was read."""

    orders: list[list[str]]
    summary: str


def read_demonstrations(
    path: str | Path,
    steps: Steps,
    *,
    layout: str | None = None,
    by: Sequence[str] | None = None,
    order_by: str | None = None,
    step_column: str | None = None,
    worksheet: str | None = None,
) -> Demonstrations:
    """Read a step in each row, or a demonstration in each row or column.

    The options are for tables that read two ways, and the InputError for such a table names one.
    """
    expected = [*steps.names, *STEP_HEADINGS, *GROUP_HEADINGS]
    rows, source = read_cells(path, expected, worksheet).rows, str(path)
    if not layout and _lacks_header(rows, steps):
        rows = [numbered_header(max(len(row.cells) for row in rows)), *rows]
    found = None if layout else _event_header(rows, steps, step_column, source)
    if found:
        start, column = found
        log = EventLog(source, rows[start], rows[start + 1 :], column)
        placed, how = log.demonstrations(by, order_by), log.how
        skipped = [*_titles(rows[:start]), *log.skipped]
        placed = [part for cells in placed for part in _split_at_ends(cells)]
    elif by or order_by or step_column:
        raise InputError(
            f"{source} has no header with a column of steps, which --by, --order-by and "
            "--step-column are for; check its name, or leave these options out"
        )
    else:
        placed, how, skipped = _read_lists(rows, steps, layout, source)
    _refuse_unknown((cell for cells in placed for cell in cells), steps, source)
    orders = [order for cells in placed if (order := _named(cells, steps, source))]
    if found and not orders and log.skipped:
        raise InputError(f"{source} holds no step that was done; it has {', '.join(log.skipped)}")
    if not orders:
        raise InputError(f"{source} holds no demonstration; write one a row, a step in each cell")
    return Demonstrations(orders, _summary(orders, how, skipped))


def _summary(orders: list[list[str]], how: list[str], skipped: list[str]) -> str:
    shortest, longest = min(map(len, orders)), max(map(len, orders))
    size = f"{shortest} to " * (shortest < longest) + counted(longest, "step")
    read = ", ".join([f"{counted(len(orders), 'demonstration')} of {size}", *how])
    return printable(read + (f"; skipped {' and '.join(skipped)}" if skipped else ""))


def _lacks_header(rows: list[Row], steps: Steps) -> bool:
    """Whether the very first row is an event: the one column of steps, beside numbers or times."""
    if not rows or len(_columns_of_steps(rows, steps)) != 1:
        return False
    others = [cell for cell in rows[0].cells if cell not in steps]
    return len(others) < len(rows[0].cells) and any(cell[:1].isdecimal() for cell in others)


def _event_header(
    rows: list[Row], steps: Steps, step_column: str | None, source: str
) -> tuple[int, int] | None:
    """The index of the header and that of the column of steps, if each row holds one step."""
    for index, (_, cells) in enumerate(rows[:MAX_TITLE_ROWS]):
        if step_column:
            if key(step_column) in (keys := [key(cell) for cell in cells]):
                return index, keys.index(key(step_column))
            continue
        if all(cell in steps for cell in cells if cell):
            return None
        headings = [heading(cell) for cell in cells]
        named = [column for column, one in enumerate(headings) if one in STEP_HEADINGS]
        below = rows[index + 1 : index + 2]
        begins = any(cell in steps for row in below for cell in row.cells)
        timed = any(map(is_time, headings)) and not any(cell[:1].isdecimal() for cell in cells)
        is_header = (named and GROUP_HEADINGS & {*headings}) or (timed and len(cells) > 2)
        if sum(map(bool, cells)) < 2 or not (begins or is_header):
            continue
        if not named and any(cell in steps for cell in cells):
            return None
        holding = _columns_of_steps(rows[index + 1 :], steps)
        if len(both := [column for column in named if column in holding]) > 1:
            names = listed([cells[column] for column in both])
            raise InputError(f"{source}: {names} all hold steps; choose with --step-column")
        if both or (named and not holding):
            return index, (both or named)[0]
        if len(holding) == 1 and holding[0] < len(cells):
            return index, holding[0]
        if begins:
            return None
    return None


def _columns_of_steps(rows: list[Row], steps: Steps) -> list[int]:
    cells = (cell for row in rows[:MAX_TITLE_ROWS] for cell in enumerate(row.cells))
    return sorted({column for column, cell in set(cells) if cell in steps})


def _read_lists(
    rows: list[Row], steps: Steps, layout: str | None, source: str
) -> tuple[list[Placed], list[str], list[str]]:
    """A table whose cells are all steps, but for titles, headings and demonstrations' names."""
    first = next((i for i, row in enumerate(rows) if any(c in steps for c in row.cells)), 0)
    above, body = rows[:first], rows[first:]
    # What an empty line sets apart is a title, whatever commas it holds.
    attached = [row for i, row in enumerate(above) if rows[first].line - row.line == first - i]
    wide = [row for row in attached if sum(map(bool, row.cells)) > 1]
    header = above[-1].cells if above else []
    shown = _layout_of(header)
    if wide and (layout or shown):
        wide.pop()
    if wide:
        cells = [(row.line, cell) for row in wide for cell in row.cells if cell]
        advice = "if that line holds headings, give --layout rows or --layout columns"
        _refuse_unknown(cells, steps, source, f"; {advice}" * (len(wide) == 1 and not layout))
    layout = layout or shown
    labels = len(list(takewhile(lambda cell: _is_label(cell, layout), header))) if layout else 0
    table = [[(line, cell) for cell in cells[labels:]] for line, cells in body]
    by_row = [[cell for cell in cells if cell[1]] for cells in table]
    by_column = [[cell for cell in cells if cell and cell[1]] for cells in zip_longest(*table)]
    skipped = _titles(above[:-1] if shown else above)
    if layout == "columns":
        return by_column, ["one a column"], skipped
    if not layout and len(by_row) > 1 and all(len(cells) == 1 for cells in by_row):
        cells = [cell for (cell,) in by_row]
        if all(key(text) != END for _, text in cells):
            raise InputError(
                f"{source} has one step in each row, so it is unclear where a demonstration ends; "
                "put `end` after each, or give --layout columns if the table holds one"
            )
        return _split_at_ends(cells), ["each closed by `end`"], skipped
    if not layout and len(by_row) > 1 and _stutter(by_row) > max(1 / 3, _stutter(by_column)):
        raise InputError(
            f"{source} repeats its steps along the rows, so each column may be a demonstration; "
            "give --layout rows or --layout columns"
        )
    return by_row, ["one a row"], skipped


def _layout_of(header: list[str]) -> str | None:
    headings = [heading(cell) for cell in header if cell]
    if len(headings) > 1 and any(map(_DEMONSTRATION.fullmatch, headings)):
        return "columns"
    if any(map(_PLACE.fullmatch, headings)) or (headings and headings[0] in GROUP_HEADINGS):
        return "rows" if len(header) > 1 else None
    return None


def _is_label(cell: str, layout: str | None) -> bool:
    """Whether this heading stands over demonstrations' names or steps' numbers."""
    headings = STEP_HEADINGS | {"order", "position"} if layout == "columns" else GROUP_HEADINGS
    return not is_number(cell) and heading(cell) in headings | {""}


def _stutter(demonstrations: list[Placed]) -> float:
    """The share of steps that repeat the one before."""
    same = Counter(key(a[1]) == key(b[1]) for one in demonstrations for a, b in pairwise(one))
    return same[True] / max(same.total(), 1)


def _titles(rows: list[Row]) -> list[str]:
    if not rows:
        return []
    text = ", ".join(filter(None, rows[0].cells))
    return [f"{counted(len(rows), 'line')} at the top, from {text[:40]!r}"]


def _split_at_ends(cells: Placed) -> list[Placed]:
    return [list(run) for ends, run in groupby(cells, lambda c: key(c[1]) == END) if not ends]


def _refuse_unknown(
    cells: Iterable[tuple[int, str]], steps: Steps, source: str, advice: str = ""
) -> None:
    lines: dict[str, int] = {}
    for line, text in cells:
        lines.setdefault(text, line)
    unknown = [text for text in lines if text not in steps and key(text) != END]
    if unknown:
        raise InputError(
            f"{source}, line {lines[unknown[0]]}: unknown step{'s' * (len(unknown) > 1)} "
            f"{listed([text[:60] for text in unknown])}; the steps are: {', '.join(steps.names)}"
            + advice
        )


def _named(cells: Placed, steps: Steps, source: str) -> list[str]:
    names = [steps.name(steps.column(text)) for _, text in cells]
    if END in names[:-1]:
        line = cells[names.index(END) + 1][0]
        raise InputError(
            f'{source}, line {line}: the demonstration goes on after "end"; split it there'
        )
    return [name for name in names if name != END]
