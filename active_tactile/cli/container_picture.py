"""A container and its level, drawn in characters."""

import math

import numpy as np

from active_tactile.console.container_view import container_view
from active_tactile.probing import Reading

_MOST_ROWS, _MOST_COLUMNS = 7, 20
_CELL_ASPECT = 2.0  # A character's height over its width.


def picture(name: str, reading: Reading) -> list[str]:
    """Rows of one length, or none for no name.

    A level that is not known is a question mark. A container of unknown height is left open.
    """
    if not (view := container_view(name, reading)):
        return []
    width, height = np.ptp(view["outline"], axis=0)
    cell = max(height / _MOST_ROWS, _CELL_ASPECT * width / _MOST_COLUMNS)
    rows, columns = max(round(height / cell), 3), max(round(_CELL_ASPECT * width / cell), 4)
    level = view["levels"][1] if view["levels"] else 0.0
    wet = min(math.ceil(rows * level / height), rows)  # The surface is drawn in its row's middle.
    surface, body = "##" if reading.contents == "still" else "~:"
    inside = [mark * columns for mark in " " * (rows - wet) + (surface + body * rows)[:wet]]
    if not view["levels"]:
        inside[rows // 2] = "?".center(columns)
    top = f":{' ' * columns}:" if view["open"] else f".{'-' * columns}."
    return [f" {row}   " for row in (top, *(f"|{row}|" for row in inside), f"'{'-' * columns}'")]
