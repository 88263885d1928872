"""The cells of a delimited text file or a workbook, as people and instruments save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from active_tactile.errors import InputError
from active_tactile.tables.numbers import is_number
from active_tactile.tables.text import checked_path, read_text
from active_tactile.wording import listed

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_TITLE_ROWS = 1000
MAX_WORKBOOK_CELLS = 20_000_000
# The comma comes last, since it is also a decimal mark.
_SEPARATORS = "\t;|,"
_SAMPLE_CHARACTERS = 300_000
_UNIT = re.compile(r"[\s_]*(?:[(\[]([^()\[\]]*[^\d()\[\]][^()\[\]]*)[)\]]| / (\S+))$")
_AS_CSV = "export it as CSV"
# How the files begin that are taken for tables, and are none.
_OTHER_FORMATS = {
    rb"(<[?!][^>]*>\s*)*<log\b": f"an XES event log, which is not read: {_AS_CSV}",
    rb"(<[?!][^>]*>\s*)*<ANNOTATION_DOC": "an ELAN file: export it as tab-delimited text",
    rb"<(\?xml|!DOCTYPE|html)": f"XML or HTML, which is not read: {_AS_CSV}",
    rb'(\[\s*)?\{\s*"|\[\s*\[': f"JSON, which is not read: {_AS_CSV}",
    rb"header: ?\r?\n +(stamp|seq):": "a topic echoed as YAML: record a bag, which is read",
    rb"TDSm": f"a LabVIEW TDMS file, which is not read: {_AS_CSV}, or log to an .lvm file",
    rb"MATLAB \d\.\d MAT": f"a MATLAB file, which is not read: {_AS_CSV}",
    rb"\x89HDF": f"an HDF5 file, which is not read: {_AS_CSV}",
    rb"PAR1\x15": f"a Parquet file, which is not read: {_AS_CSV}",
    rb"PK\x03\x04": "a zip archive or a misnamed workbook: unpack it, or save it as CSV UTF-8",
}


class Row(NamedTuple):
    """The line that a row ends on, counted from 1, and its cells without outer spaces."""

    line: int
    cells: list[str]


@dataclass(frozen=True)
class Cells:
    """Every row that holds something. Rows may differ in length, and no header is assumed."""

    rows: list[Row]
    separator: str = ""
    decimal: str | None = None


def key(name: str) -> str:
    """What a name is matched by: not its letter case, spaces, underscores or a comment's `#`."""
    return re.sub(r"^#+(?=.)|[\s_]", "", unicodedata.normalize("NFKC", name).casefold())


def without_unit(heading: str) -> tuple[str, str]:
    """`Time (s)`, `Time [s]` and `Time / s` are all `Time` and `s`."""
    match = _UNIT.search(heading[:200])
    return (heading[: match.start()], match[1] or match[2]) if match else (heading, "")


def words(heading: str) -> str:
    """In lower case, between spaces: `actualTCP_force0` is `actual tcp force 0`."""
    return " ".join(
        re.findall(r"[^\W\d_]+|\d+", re.sub("(?<=[a-z])(?=[A-Z])", " ", heading).lower())
    )


def among(cells: Iterable[str], keys: set[str]) -> list[str]:
    """The keys that these cells have, with their units or without."""
    return [one for cell in cells for one in {key(cell), key(without_unit(cell)[0])} & keys]


def numbered_header(width: int) -> Row:
    """Names for the columns of a table that has none."""
    return Row(0, [f"column_{number + 1}" for number in range(width)])


def other_format(head: bytes) -> str:
    """What a file that begins so is, and what to do with it; empty if it may be a table."""
    head = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    return next((what for start, what in _OTHER_FORMATS.items() if re.match(start, head)), "")


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(2048)


def read_cells(
    path: str | Path,
    expected: Collection[str] = (),
    worksheet: str | None = None,
    decimal: str | None = None,
) -> Cells:
    """The separator and the worksheet are those that show `expected` cells, such as headings."""
    keys = {key(name) for name in expected}
    if Path(path).suffix.lower() in WORKBOOK_SUFFIXES:
        return _read_workbook(checked_path(path), keys, worksheet, decimal or ".")
    if what := other_format(head_of(checked_path(path))):
        raise InputError(f"{path} is {what}")
    text = read_text(path)
    separator = _separator(text[:_SAMPLE_CHARACTERS], keys)
    return Cells(list(_split(path, io.StringIO(text, newline=""), separator)), separator, decimal)


def _split(path: str | Path, lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == " ":
        lines = (line.strip().removeprefix("#").lstrip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if any(cells := list(map(str.strip, cells))):
                yield Row(reader.line_num, cells)
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}; check its quotes") from error


def _separator(sample: str, expected: set[str]) -> str:
    lines = list(islice(filter(None, map(str.strip, sample.splitlines())), 2 * MAX_TITLE_ROWS))
    worded = [line for line in lines if re.search(r"[^\d\s.,;|eE+-]", line)] or lines
    unmarked = [line for line in worded if not any(mark in line for mark in _SEPARATORS)]

    def found(mark: str, some: list[str]) -> int:
        return len(among((cell.strip(' "') for one in some for cell in one.split(mark)), expected))

    def in_most_lines(mark: str) -> bool:
        last = lines[-20:]  # An instrument's settings may fill all the others.
        return 2 * sum(mark in line for line in last) > len(last)

    counts = {mark: found(mark, worded) for mark in _SEPARATORS}
    last = lines[-2].split() if len(lines) > 1 else []  # The very last may be cut short.
    spaced = len(last) > 1 and all(is_number(cell) and cell[-1] != "," for cell in last)
    marked = any(counts.values()) or any(map(in_most_lines, "\t;|"))
    if not marked and (spaced or found(" ", unmarked)):
        return " "
    return max(_SEPARATORS, key=lambda mark: (counts[mark], in_most_lines(mark) or mark == ","))


def _read_workbook(path: Path, expected: set[str], worksheet: str | None, decimal: str) -> Cells:
    def rows(sheet: CalamineSheet, most: int | None = None) -> list[Row]:
        if (sheet.total_height + 1) * (sheet.total_width + 1) > MAX_WORKBOOK_CELLS:
            raise InputError(f"{path} spans more than {MAX_WORKBOOK_CELLS:,} cells: keep fewer")
        lines = enumerate(sheet.to_python(nrows=most), sheet.start[0] + 1)  # type: ignore[index]
        found = (Row(at, [_as_text(value, decimal) for value in values]) for at, values in lines)
        return [row for row in found if any(row.cells)]

    def shows_expected(sheet: CalamineSheet) -> bool:
        return any(among(row.cells, expected) for row in rows(sheet, MAX_TITLE_ROWS))

    try:
        with CalamineWorkbook.from_path(path) as book:
            names = [name for name in book.sheet_names if key(name) == key(worksheet or name)]
            sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
            filled = [sheet for sheet in sheets if sheet.height]
            if len(filled) > 1:
                filled = list(filter(shows_expected, filled)) or filled
            if len(filled) > 1 or not names:
                raise InputError(
                    f"{path} has the worksheets {listed(book.sheet_names)}: choose with --sheet"
                )
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook ({error}): save it again") from error
    return Cells(rows(filled[0]) if filled else [], decimal=decimal)


def _as_text(value: object, decimal: str) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", decimal)
    return str(value).strip()
