"""What is known to be true of a grasp: from a quantity's name to a number, or to a class."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from active_tactile.errors import InputError
from active_tactile.features.grasp import Labels
from active_tactile.tables.numbers import is_number, parse_number
from active_tactile.viscosity.quantities import FILL, VISCOSITY

TEMPERATURE = "temperature_c"
REPEATED = "repeated_because"  # of a grasp that failed, and that `record` asked for again
_NAME = re.compile(r"[^\W\d]\w*")
# Each with what it must be.
_RANGES = {
    VISCOSITY.name: (math.ulp(0), math.inf, "a positive number of cSt, such as 130"),
    FILL.name: (0, 1, "a share from 0 to 1, such as 0.5"),
    TEMPERATURE: (-100, 250, "in degrees Celsius, such as 21.5"),
}


def parse_label(name: str, text: str) -> float | str:
    """A label's value as a user typed it. Raises InputError."""
    text = text.strip()
    if not _NAME.fullmatch(name):
        raise InputError(f"{name!r} is no name for a quantity: write one such as mass_kg")
    if not text:
        raise InputError(f"{name} has no value")
    if name not in _RANGES:
        return parse_number(text) if is_number(text) else text
    low, high, wanted = _RANGES[name]
    if is_number(text) and low <= (value := parse_number(text)) <= high:
        return value
    raise InputError(f"{name} must be {wanted}, not {text!r}")


def parse_labels(text: str) -> dict[str, float | str]:
    """`130` is a viscosity. Other quantities are named: `viscosity_cst=130,fill=0.5`."""
    if "=" not in text:
        return {VISCOSITY.name: parse_label(VISCOSITY.name, text)}
    pairs = (pair.partition("=") for pair in re.split(r"[,;\s]\s*(?=[^\W\d]\w*\s*=)", text))
    return {name.strip(): parse_label(name.strip(), value) for name, _, value in pairs}


def label_fields(labels: Labels) -> dict[str, Any]:
    """The fields of the Label message that holds these."""
    others = {name: value for name, value in labels.items() if name != VISCOSITY.name}
    return {
        "viscosity_cst": float(labels.get(VISCOSITY.name, 0.0)),
        "others": json.dumps(others) if others else "",
    }


def labels_of(message: Any) -> dict[str, float | str]:
    """The reverse of `label_fields`. What is neither text nor a finite number is left out."""
    found: dict[str, Any] = {}
    with suppress(ValueError, TypeError, RecursionError):
        found = dict(json.loads(message.others))
    if message.viscosity_cst > 0:
        found[VISCOSITY.name] = message.viscosity_cst
    return {
        name: value if isinstance(value, str) else float(value)
        for name, value in found.items()
        if isinstance(value, str) or (isinstance(value, int | float) and abs(value) < 1e300)
    }


def in_words(labels: Mapping[str, float | str]) -> str:
    return ", ".join(
        f"{value:.4g} cSt"
        if name == VISCOSITY.name
        else f"{name} {value if isinstance(value, str) else format(value, '.4g')}"
        for name, value in labels.items()
    )
