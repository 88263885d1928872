"""Past demonstrations, from the cells of a table."""

from collections.abc import Sequence
from itertools import chain, groupby

from active_tactile.errors import InputError
from active_tactile.tasks.steps import END, Steps

Rows = Sequence[tuple[int, list[str]]]
_STEP_HEADINGS = {"step", "action"}
_GROUP_HEADINGS = {"demonstration", "demo", "recording", "run", "trial", "session"}


def parse_demonstrations(rows: Rows, steps: Steps, source: str) -> list[list[str]]:
    """Read numbered rows of cells, in one of three layouts.

    With the headings `demonstration` and `step`, a row is one step, and other columns are ignored.
    A single column lists steps, with "end" after each demonstration. Otherwise a row is one
    demonstration. A title or headings above the first must name no step.
    """
    for index, (_, cells) in enumerate(rows[:20]):
        headings = [_heading(cell) for cell in cells]
        named = [i for i, heading in enumerate(headings) if heading in _STEP_HEADINGS]
        grouped = [i for i, heading in enumerate(headings) if heading in _GROUP_HEADINGS]
        if len(named) == 1 and grouped and not all(cell in steps for cell in cells):
            demonstrations = _by_step(rows[index + 1 :], grouped[0], named[0], steps, source)
            break
    else:
        demonstrations = _by_row(rows, steps, source)
    if not any(demonstrations):
        raise InputError(f"{source} holds no demonstration; write one a row, a step in each cell")
    return list(filter(None, demonstrations))


def _heading(cell: str) -> str:
    words = cell.lower().replace("_", " ").split()
    return " ".join(word for word in words if word not in ("id", "name", "number"))


def _by_step(rows: Rows, group: int, column: int, steps: Steps, source: str) -> list[list[str]]:
    groups: dict[str, list[tuple[int, str]]] = {}
    current = ""
    for line, cells in rows:
        if len(cells) <= column or not cells[column]:
            raise InputError(f"{source}, line {line}: the step is missing; fill it in")
        # Merged cells leave the demonstration's name in its first row only.
        current = "".join(cells[group : group + 1]).casefold() or current
        if not current:
            raise InputError(f"{source}, line {line}: the demonstration is not named; fill it in")
        groups.setdefault(current, []).append((line, cells[column]))
    return [_named(cells, steps, source) for cells in groups.values()]


def _by_row(rows: Rows, steps: Steps, source: str) -> list[list[str]]:
    first = next((i for i, (_, cells) in enumerate(rows) if any(c in steps for c in cells)), 0)
    labelled = first > 0 and _heading(rows[first - 1][1][0]) in _GROUP_HEADINGS
    filled = [[(line, cell) for cell in cells[labelled:] if cell] for line, cells in rows[first:]]
    if len(filled) < 2 or labelled or any(len(cells) > 1 for cells in filled):
        return [_named(cells, steps, source) for cells in filled]
    runs = groupby(chain(*filled), key=lambda cell: cell[1].lower() == END)
    demonstrations = [_named(list(cells), steps, source) for ends, cells in runs if not ends]
    if not any(cell.lower() == END for _, cell in chain(*filled)):
        raise InputError(
            f"{source} has one step in each row, so it is unclear where a demonstration ends; "
            "put `end` after each, or add a column headed `demonstration` beside one headed `step`"
        )
    return demonstrations


def _named(cells: list[tuple[int, str]], steps: Steps, source: str) -> list[str]:
    names: list[str] = []
    for line, cell in cells:
        try:
            if names[-1:] == [END]:
                raise InputError('the demonstration goes on after "end"; split it there')
            names.append(steps.name(steps.column(cell)))
        except InputError as error:
            raise InputError(f"{source}, line {line}: {error}") from None
    return [name for name in names if name != END]
