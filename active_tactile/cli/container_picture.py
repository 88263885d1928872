"""A container and its level, drawn in characters."""

import math

import numpy as np

from active_tactile.errors import InputError
from active_tactile.probing import Reading
from active_tactile.viscosity.containers import Container, parse_container
from active_tactile.viscosity.quantities import FILL, VOLUME, WIDTH

_MOST_ROWS, _MOST_COLUMNS = 7, 20
_CELL_ASPECT = 2.0  # A character's height over its width.


def picture(name: str, reading: Reading) -> list[str]:
    """Rows of one length, or none if the name gives no shape.

    A level that is not known is a question mark. A container of unknown height is left open.
    """
    try:
        container = parse_container(name)
    except InputError:
        return []
    width_m, height_m = np.ptp(container.outline_m, axis=0)
    level_m = _level_m(container, reading)
    if not container.sized:
        width_m = _known(reading, WIDTH.name) / 100 or width_m
        height_m = max(height_m, 1.2 * level_m)
    row_m = max(height_m / _MOST_ROWS, _CELL_ASPECT * width_m / _MOST_COLUMNS)
    rows, columns = max(round(height_m / row_m), 3), max(round(_CELL_ASPECT * width_m / row_m), 4)
    wet = max(round(rows * level_m / height_m), 1) if level_m else 0
    surface, body = "##" if reading.contents == "still" else "~:"
    inside = [mark * columns for mark in " " * (rows - wet) + (surface + body * rows)[:wet]]
    if not wet and reading.contents != "empty":
        inside[rows // 2] = "?".center(columns)
    top = f".{'-' * columns}." if container.sized else f":{' ' * columns}:"
    return [f" {row}   " for row in (top, *(f"|{row}|" for row in inside), f"'{'-' * columns}'")]


def _level_m(container: Container, reading: Reading) -> float:
    """0 if it is not known, or there is none."""
    if reading.contents == "empty":
        return 0.0
    if container.sized:
        fill = _known(reading, FILL.name)
        return fill and container.level_m(min(fill, 0.999))
    area_cm2 = math.pi / 4 * _known(reading, WIDTH.name) ** 2
    return area_cm2 and _known(reading, VOLUME.name) / area_cm2 / 100


def _known(reading: Reading, name: str) -> float:
    estimate = reading.estimates.get(name)
    return estimate.value if estimate and estimate.value > 0 else 0.0
