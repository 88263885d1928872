"""A container from the side, with the level of its contents, in centimetres."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from active_tactile.errors import InputError
from active_tactile.probing import Estimate, Reading
from active_tactile.viscosity.containers import ANY_UPRIGHT, Container, parse_container
from active_tactile.viscosity.quantities import FILL, VOLUME, WIDTH

_FILLS = np.linspace(0.001, 0.999, 21)
_HEADROOM = 1.25


def container_view(name: str, reading: Reading) -> dict[str, Any] | None:
    """`levels` are the highest, the best and the lowest, or none if the amount is not known.

    A container whose height is not known is `open`.
    """
    if not name:
        return None
    container, heights_cm = _shape(name)
    known = {name: one for name, one in reading.estimates.items() if not one.is_unknown}
    outline, levels = 100 * container.outline_m, []
    if FILL.name in known:
        levels = np.interp(_three(known[FILL.name]), _FILLS, heights_cm).tolist()
    elif not container.sized and VOLUME.name in known and WIDTH.name in known:
        volumes, widths = _three(known[VOLUME.name]), _three(known[WIDTH.name])[::-1]
        levels = [v / (math.pi * max(w, 1) ** 2 / 4) for v, w in zip(volumes, widths, strict=True)]
        width, height = np.ptp(outline, axis=0)
        outline *= [widths[1] / width, max(_HEADROOM * levels[0], 1.5 * widths[1]) / height]
    return {
        "outline": outline.round(2).tolist(),
        "levels": [0.0] * 3 if reading.contents == "empty" else levels,
        "open": not container.sized,
    }


def _three(estimate: Estimate) -> list[float]:
    return [estimate.interval[1], estimate.value, estimate.interval[0]]


@lru_cache(maxsize=8)
def _shape(name: str) -> tuple[Container, list[float]]:
    try:
        container = parse_container(name)
    except InputError:  # A mesh, of which only the model has the shape.
        container = parse_container(ANY_UPRIGHT)
    return container, [100 * container.level_m(fill) for fill in _FILLS]
