import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from active_tactile.errors import InputError
from active_tactile.tables.cells import read_cells
from active_tactile.tables.measurements import read_table

HEADER = ["cell", "charge", "log_hz", "real_ohm", "imag_ohm"]
ROWS = [
    [f"c{row % 3}", f"{10 * (row % 4)}", f"{row / 8 - 1}", f"{0.11 + row**2 / 7}", f"{-row / 3e5}"]
    for row in range(12)
]


def as_text(header=HEADER, rows=ROWS, separator=","):
    return "".join(separator.join(cells) + "\n" for cells in [header, *rows])


def read(folder, content, **options):
    path = folder / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    options = {"state": ["charge"], "action": ["log_hz"], "group": "cell", **options}
    return read_table(path, **options)


def with_column(name, cells):
    return as_text([*HEADER, name], [[*row, str(c)] for row, c in zip(ROWS, cells, strict=True)])


def with_cell(text, column=3):
    rows = [list(row) for row in ROWS]
    rows[4][column] = text
    return as_text(rows=rows)


SAVED_AS = {
    "clean": as_text(),
    "semicolons and decimal commas": as_text(separator=";").replace(".", ","),
    "tabs": as_text(separator="\t"),
    "quoted decimal commas": as_text(rows=[[f'"{c}"'.replace(".", ",") for c in r] for r in ROWS]),
    "byte-order mark": as_text().encode("utf-8-sig"),
    "UTF-16": as_text(separator="\t").encode("utf-16"),
    "aligned with spaces": "# " + as_text(separator="   "),
    "an instrument's settings": "".join(f"Gain {n} : low = 1, high = 2\n" for n in range(150))
    + as_text(separator="\t"),
    "units and a footer": as_text(rows=[["", "%", "", "Ω", "Ω"], *ROWS, ["End of data"]]),
    "two tables joined": as_text(rows=[*ROWS[:5], ["# second day"], HEADER, *ROWS[5:]]),
    "Windows line ends": as_text().replace("\n", "\r\n"),
    "a title": "Zellen bei 25 °C; Lauf 3, Prüfstand 2\n\n".encode("cp1252") + as_text().encode(),
    "empty rows": as_text().replace("\n", "\n\n,,,,\n"),
    "case and spaces": as_text([" Cell", "CHARGE ", "Log Hz", " Real Ohm ", "IMAG_OHM"]),
    "trailing separators": as_text().replace("\n", ",\n"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, form):
    table = read(tmp_path, SAVED_AS[form])
    expected = np.array([row[1:] for row in ROWS], dtype=float)
    assert np.array_equal(np.c_[table.states, table.actions, table.observations], expected)
    assert table.output_names == ("real_ohm", "imag_ohm")
    assert table.groups.tolist() == [0, 1, 2] * 4
    assert table.left_out == {}


@given(st.lists(st.floats(-1e300, 1e300), min_size=12, max_size=12, unique=True), st.booleans())
def test_numbers_come_back_exactly(tmp_path_factory, values, commas):
    text = with_column("x", values)
    text = text.replace(",", ";").replace(".", ",") if commas else text
    table = read(tmp_path_factory.mktemp("table"), text, observe=["x"])
    assert table.observations[:, 0].tolist() == values


@pytest.mark.parametrize(
    ("name", "cells", "why"),
    [
        ("", range(12), "row number"),
        ("trial", range(1, 13), "row number"),
        ("Time (s)", np.arange(12) * 0.37, "time stamp"),
        ("logged", 1.7e9 + np.arange(12) ** 2, "time stamp"),
        ("when", [f"2024-03-{day:02} 10:00" for day in range(1, 13)], "no numbers"),
        ("kelvin", [293.15] * 12, "constant"),
        ("notes", [""] * 12, "empty"),
    ],
)
def test_a_column_that_is_no_observation_is_left_out_by_name(tmp_path, name, cells, why):
    table = read(tmp_path, with_column(name, cells))
    assert table.output_names == ("real_ohm", "imag_ohm")
    (reason,) = table.left_out.values()
    assert why in reason


def test_observe_takes_a_column_that_looks_like_a_time(tmp_path):
    table = read(tmp_path, with_column("time", range(12)), observe=["Time", "real_ohm"])
    assert table.output_names == ("real_ohm", "time")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_cell(""), "row 6, column 'real_ohm': the cell is empty"),
        (with_cell("n/a"), "row 6, column 'real_ohm': 'n/a' is not a number"),
        (with_cell('"1\n2"'), "row 7, column 'real_ohm'.*is not a number"),
        (with_cell("1_0"), "row 6, column 'real_ohm': '1_0' is not a number"),
        (with_cell("NaN"), "row 6, column 'real_ohm'"),
        (with_cell("1e999"), "row 6, column 'real_ohm'"),
        (with_cell('"0,5"'), "row 6.*decimal mark"),
        (with_cell("0,5"), "row 6: 6 cells"),
        (with_cell("", column=0), "row 6, column 'cell'"),
        (as_text() + "Total,180,-3.75,73.6,0", "row 14: a row of 'total'"),
        (as_text(rows=ROWS[:3]), "too few rows: 3"),
        (as_text().replace("charge", "soc"), "no column 'charge'.*'soc'"),
        (as_text().replace("imag_ohm", "Real Ohm"), "2 columns named"),
        (as_text(rows=[["a", *row[1:]] for row in ROWS]), "group column 'cell' is 'a' in every"),
        (as_text(rows=[[row[0], "5", *row[2:]] for row in ROWS]), "'charge' is 5 in every row"),
        ("", "is empty"),
        (b"PK\x03\x04\0\0\x81\x8d" * 40, "save it as CSV UTF-8"),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)
def test_a_bad_table_is_refused_with_the_place_and_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(("mark", "other"), [",.", ".,"])
def test_a_mark_that_could_be_for_thousands_is_not_guessed(tmp_path, mark, other):
    rows = [[f"c{n % 3}", f"{n % 4}", f"{n}", f"1{mark}2{n:02}"] for n in range(12)]
    text = as_text(HEADER[:4], rows, ";")
    with pytest.raises(InputError, match=f"'1{mark}200' is ambiguous; give --decimal"):
        read(tmp_path, text)
    assert read(tmp_path, text, decimal=mark).observations[0, 0] == 1.2
    assert read(tmp_path, text, decimal=other).observations[0, 0] == 1200


def test_rows_keep_their_line_numbers_and_may_be_ragged(tmp_path):
    (tmp_path / "steps.csv").write_text("bread; 肌傅\n\n;;\nbread;butter;ham\n", "utf-8")
    assert read_cells(tmp_path / "steps.csv").rows == [
        (1, ["bread", "肌傅"]),
        (4, ["bread", "butter", "ham"]),
    ]


def test_every_line_that_is_not_read_is_reported(tmp_path):
    rows = [["", "%", "", "Ω", "Ω"], *ROWS[:5], HEADER, *ROWS[5:], ["End"]]
    table = read(tmp_path, "Cells\n" + as_text(rows=rows))
    assert table.lines == [4, 5, 6, 7, 8, *range(10, 17)]
    for skipped in ("1 line above the header", "line 3 (", "line 9 (", "line 17 ("):
        assert skipped in table.summary


def test_a_wrong_name_lists_the_tables_columns_and_not_the_settings(tmp_path):
    with pytest.raises(InputError, match="its columns are 'cell', 'charge', 'log_hz'"):
        read(tmp_path, SAVED_AS["an instrument's settings"], state=["a"], action=["b"], group=None)


@pytest.mark.parametrize("name", ["T", "NO"])
def test_a_temperature_or_a_gas_is_told_from_bookkeeping_by_its_values(tmp_path, name):
    assert name.lower() in read(tmp_path, with_column(name, np.cos(range(12)))).output_names
    assert name.lower() not in read(tmp_path, with_column(name, [1, 2, 3] * 4)).output_names
    with pytest.raises(InputError, match=r"only rises.*--observe"):
        read(tmp_path, with_column(name, np.arange(12) * 0.37))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_names_keep_their_accents(tmp_path, encoding):
    text = as_text(["cell", "température °C", "log_hz", "µA", "größe"], ROWS)
    table = read(tmp_path, text.encode(encoding), state=["Température °C"])
    assert (*table.state_names, *table.output_names) == ("température_°c", "µa", "größe")


def test_classes_and_named_actions_become_indices(tmp_path):
    text = with_column("probe", ["Tap", "rub", "tap ", "Rub"] * 3)
    table = read(tmp_path, text, state=["cell"], action=["probe"], group=None, classes=True)
    assert table.choices == {"cell": ("c0", "c1", "c2"), "probe": ("Tap", "rub")}
    assert table.states[:, 0].tolist() == [0, 1, 2] * 4
    assert table.actions[:, 0].tolist() == [0, 1] * 6


def test_a_workbook_reads_like_text_and_asks_which_sheet(tmp_path):
    book, path = Workbook(), tmp_path / "cells.xlsx"
    for row in [["Cells"], [], HEADER, *([row[0], *map(float, row[1:])] for row in ROWS)]:
        book.active.append(row)
    book.create_sheet("Notes").append(["to do"])
    book.save(path)
    assert read_table(path, ["charge"], ["log_hz"]).lines[0] == 4
    book["Notes"].append(HEADER)
    book.save(path)
    with pytest.raises(InputError, match=r"'Sheet', 'Notes'.*--sheet"):
        read_table(path, ["charge"], ["log_hz"])
    table = read_table(path, ["charge"], ["log_hz"], worksheet="sheet")
    assert table.observations == pytest.approx(read(tmp_path, as_text()).observations)
    assert table.lines[0] == 4
    path.write_text(as_text())
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        read_table(path, ["charge"], ["log_hz"])
