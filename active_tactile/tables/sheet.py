"""A table of numbers under a header, found among whatever else its file holds."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from active_tactile.errors import InputError
from active_tactile.tables.cells import (
    MAX_TITLE_ROWS,
    Cells,
    Row,
    among,
    key,
    numbered_header,
    read_cells,
    without_unit,
)
from active_tactile.tables.numbers import decimal_mark, is_number, parse_column, reads_two_ways
from active_tactile.wording import counted, listed

MAX_COLUMNS = 10_000
_SUMMARIES = {"total", "totals", "sum", "mean", "average"}
_MISSING = {"", "nan", "-nan", "na", "n/a", "#n/a"}
_VOTING_CELLS = 20_000
_LABVIEW_TAG = "***End_of_Header***"

Column = str | int


def read_sheet(
    path: str | Path,
    columns: Sequence[str] = (),
    decimal: str | None = None,
    worksheet: str | None = None,
) -> "Sheet":
    """The table whose header names `columns`. Raises InputError if one is missing."""
    sheet = Sheet(path, read_cells(path, columns, worksheet, decimal), columns)
    for name in columns:
        sheet.find(name)
    return sheet


class Sheet:
    """The cells below the header. A column is given by its name, in any case, or its index.

    `headings` are as written, and `names` in lower case, with underscores. `units` are those in
    brackets or in a row of their own. `lines` holds each row's line in the file, and `skipped`
    says in words which lines are not part of the table.
    """

    def __init__(self, path: str | Path, cells: Cells, expected: Sequence[str] = ()) -> None:
        if not cells.rows:
            raise InputError(f"{path} is empty: it needs a header and rows of numbers")
        self.path, self._cells = path, cells
        start = _header_index(cells.rows, {key(name) for name in expected})
        above, rows = cells.rows[:start], cells.rows[start:]
        if _is_numbers(rows[0]):
            rows.insert(0, numbered_header(len(rows[0].cells)))
        self.headings = header = rows[0].cells
        if len(header) > MAX_COLUMNS:
            raise InputError(f"{path} has more than {MAX_COLUMNS} columns: keep fewer")
        self.names = ["_".join((cell.lstrip("#") or cell).lower().split()) for cell in header]
        self._keys = [key(cell) for cell in header]
        self.title_text = "\n".join(" ".join(row.cells) for row in above)
        self.skipped = [f"{counted(start, 'line')} above the header"] if start else []
        below = rows[1].cells if len(rows) > 1 and not _has_number(rows[1]) else [""]
        below = [] if below[0].startswith("#") else below
        self.units = [
            without_unit(heading)[1] or unit.strip("()[]")
            for heading, unit in zip(header, below + [""] * len(header), strict=False)
        ]
        self._rows = self._body(rows[1:], header, {row.cells[0] for row in above})
        self.lines = [row.line for row in self._rows]

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        return key(name) in self._keys

    def find(self, column: Column) -> int:
        if isinstance(column, int):
            return column
        keys = self._keys if column in self else [key(without_unit(h)[0]) for h in self.headings]
        count = keys.count(wanted := key(column))
        if not count:
            names = listed([name for name in self.names if name], 40)
            raise InputError(f"{self.path} has no column {column!r}; its columns are {names}")
        if count > 1:
            raise InputError(f"{self.path} has {count} columns named {column!r}: rename them")
        return keys.index(wanted)

    def title(self, column: Column) -> str:
        index = self.find(column)
        return repr(self.names[index]) if self.names[index] else f"number {index + 1}"

    def place(self, row: int, column: Column | None = None) -> str:
        """Where a row or a cell is, for messages."""
        cell = "" if column is None else f", column {self.title(column)}"
        return f"{self.path}, row {self.lines[row]}{cell}"

    def texts(self, column: Column) -> Sequence[str]:
        return self._columns[self.find(column)]

    def numbers(self, column: Column, missing: bool = False) -> NDArray[np.float64]:
        """Finite numbers. With `missing`, an empty cell or a `NaN` is NaN, and no error."""
        cells = self.texts(column)
        decimal = self._decimal or self._unopposed_point(column)
        values = parse_column(cells, decimal)
        for row in np.flatnonzero(~np.isfinite(values)).tolist():
            cell = cells[row]
            if missing and cell.lower() in _MISSING:
                continue
            what = f"{cell[:40]!r} is not a number" if cell else "the cell is empty"
            if is_number(cell) and np.isnan(values[row]):
                what += f" with {decimal!r} as the decimal mark"
            raise InputError(f"{self.place(row, column)}: {what}; correct it or remove the row")
        return values

    def categories(self, column: Column) -> tuple[NDArray[np.int64], tuple[str, ...]]:
        """Each row's index among the column's names, and those names as first written."""
        cells = self.texts(column)
        if "" in cells:
            place = self.place(cells.index(""), column)
            raise InputError(f"{place}: the cell is empty; fill it in")
        indices: dict[str, int] = {}
        codes = [indices.setdefault(" ".join(c.casefold().split()), len(indices)) for c in cells]
        firsts = np.unique(codes, return_index=True)[1]
        return np.array(codes), tuple(cells[row] for row in firsts)

    @cached_property
    def _columns(self) -> list[Sequence[str]]:
        return list(zip(*map(self._fitted, self._rows), strict=True)) or [()] * len(self.names)

    @cached_property
    def _decimal(self) -> str | None:
        """A spread of rows mostly settles it, and otherwise all are asked."""
        stride = 1 + len(self) * len(self.names) // _VOTING_CELLS
        return (
            self._cells.decimal
            or decimal_mark(cells[::stride] for cells in self._columns)
            or decimal_mark(self._columns)
        )

    def _unopposed_point(self, column: Column) -> str:
        """Where no number shows the mark, a point serves only if nothing speaks against it."""
        cells = self.texts(column)
        doubtful = next((row for row, cell in enumerate(cells) if reads_two_ways(cell)), None)
        if doubtful is None or (self._cells.separator == "," and all("." in c for c in cells)):
            return "."
        cell = cells[doubtful]
        raise InputError(
            f"{self.place(doubtful, column)}: the {'comma' if ',' in cell else 'point'} in "
            f"{cell!r} is ambiguous; give --decimal with the decimal mark, `.` or `,`"
        )

    def _body(self, rows: list[Row], header: list[str], tags: set[str]) -> list[Row]:
        # LabVIEW may write its settings again before each block of samples.
        tags = tags - {""} if _LABVIEW_TAG in tags else set()

        def is_aside(row: Row) -> bool:
            is_comment = row.cells[0].startswith("#") and not any(map(is_number, row.cells[1:]))
            return is_comment or row.cells == header or row.cells[0] in tags

        self._skip([row for row in rows if is_aside(row)], "a comment or the header again")
        rows = [row for row in rows if not is_aside(row)]
        for row in rows[-len(_SUMMARIES) :]:
            if summary := _SUMMARIES.intersection(key(cell).rstrip(":") for cell in row.cells):
                raise InputError(
                    f"{self.path}, row {row.line}: a row of {summary.pop()!r} is no measurement; "
                    "remove it"
                )
        first = next((i for i, row in enumerate(rows) if _has_number(row)), 0)
        end = next((i + 1 for i in reversed(range(len(rows))) if _has_number(rows[i])), len(rows))
        self._skip(rows[:first], "no numbers, below the header")
        self._skip(rows[end:], "no numbers, below the table")
        return rows[first:end]

    def _skip(self, rows: list[Row], why: str) -> None:
        if rows:
            lines = listed([row.line for row in rows], 5)
            self.skipped.append(f"line{'s' * (len(rows) > 1)} {lines} ({why})")

    def _fitted(self, row: Row) -> list[str]:
        width = len(self.names)
        if len(row.cells) == width:
            return row.cells
        if any(row.cells[width:]):
            raise InputError(
                f"{self.path}, row {row.line}: {len(row.cells)} cells stand under {width} column "
                "names; with decimal commas, separate the cells by semicolons"
            )
        return row.cells[:width] + [""] * (width - len(row.cells))


def _has_number(row: Row) -> bool:
    return any(map(is_number, row.cells))


def _is_numbers(row: Row) -> bool:
    return is_number(row.cells[0]) and is_number(row.cells[-1])


def _header_index(rows: list[Row], expected: set[str]) -> int:
    """The first row with most of the expected names; among equals, one like a header.

    That holds no number, is as wide as the table, and has numbers close below it.
    """
    width = Counter(sum(map(bool, row.cells)) for row in rows[-20:]).most_common(1)[0][0]

    def likeness(index: int) -> tuple[int, bool, int, bool]:
        cells = rows[index].cells
        if _is_numbers(rows[index]):
            return 0, False, 0, False
        filled = sum(map(bool, cells))
        return (
            len(set(among(cells, expected))),
            not _has_number(rows[index]),
            min(filled, width),
            any(is_number(next(filter(None, row.cells))) for row in rows[index + 1 : index + 3]),
        )

    return max(range(min(len(rows), MAX_TITLE_ROWS)), key=likeness)
