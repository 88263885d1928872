"""What a user may have to say about a recording: what to read, and what its labels should be."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from active_tactile.errors import InputError
from active_tactile.features.grasp import Labels
from active_tactile.hardware.shake import ShakeProfile
from active_tactile.recordings.labels import parse_label, parse_labels
from active_tactile.resources import share_path, user_path
from active_tactile.tables.text import read_text

LEAVE_OUT = "leave out"
STAMPS = ("header", "arrival")
SECONDS_IN = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
RADIANS_IN = {"rad": 1.0, "mrad": 1e-3, "deg": math.pi / 180, "turns": math.tau}


@dataclass(frozen=True)
class ReadOptions:
    """The defaults suit a bag of ours, and any other that has one candidate for each choice.

    `corrections` maps a grasp's run id or a recording's name to labels that replace the stored
    ones, or to None to leave it out. `labels` serve where a grasp lacks them, and `profile` for
    bags that do not store theirs.
    """

    frames_topic: str | None = None
    fields: tuple[str, ...] = ()
    joints_topic: str | None = None
    joint: str | None = None
    matrix_order: str = "ros"
    stamps: str = "header"
    ring_down: bool = False
    decimal: str | None = None
    worksheet: str | None = None
    time: str | None = None
    time_unit: str | None = None
    sample_rate_hz: float | None = None
    angle: str | None = None
    angle_unit: str | None = None
    profile: ShakeProfile = field(default_factory=ShakeProfile)
    labels: Labels = field(default_factory=dict)
    corrections: Mapping[str, Labels | None] = field(default_factory=dict)


def read_corrections(path: str | Path) -> dict[str, Labels | None]:
    """YAML, with lines `NAME: CST`, `NAME: {QUANTITY: VALUE, ...}` or `NAME: leave out`."""
    # Composed, not loaded: a run id of digits stays a name, and a repeated one shows.
    root = _yaml(path, yaml.compose)
    pairs: list[tuple[Any, Any]]
    pairs = root.value if isinstance(root, yaml.MappingNode) else [(root, None)] if root else []
    corrections: dict[str, Labels | None] = {}
    for name, value in pairs:
        try:
            if _text(name) in corrections:
                raise InputError(f"{name.value!r} is corrected twice")
            corrections[name.value] = _correction(value)
        except InputError as error:
            raise InputError(f"{path}, line {name.start_mark.line + 1}: {error}") from error
    return corrections


def read_sensor_file(name: str) -> dict[str, Any]:
    """The topic and the fields in a shipped sensor's file, or in the user's own."""
    shipped = {path.stem: path for path in share_path("config/sensors").glob("*.yaml")}
    path = shipped.get(name) or user_path(name)
    if not path.is_file():
        raise InputError(
            f"there is no sensor {name!r}: give a file, or {', '.join(sorted(shipped))}"
        )
    try:
        sections = [node["ros__parameters"] for node in _yaml(path, yaml.safe_load).values()]
        found = {key: value for section in sections for key, value in section.items()}
        topic, fields = found["sensor_topic"], found.get("sensor_fields", [])
        if isinstance(fields, list) and all(isinstance(one, str) for one in [topic, *fields]):
            return {"sensor_topic": topic, "sensor_fields": fields}
    except (AttributeError, TypeError, KeyError):
        pass
    raise InputError(
        f"{path} must set `sensor_topic`, and any `sensor_fields` as a list, under `/**` and "
        "`ros__parameters`: see config/sensors/wrist.yaml"
    )


def _yaml(path: str | Path, read: Any) -> Any:
    try:
        return read(read_text(path))
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error


def _correction(node: Any) -> Labels | None:
    if not isinstance(node, yaml.MappingNode):
        leave_out = _text(node).casefold().replace("-", " ").split() == LEAVE_OUT.split()
        return None if leave_out else parse_labels(node.value)
    if any(_text(key).isdigit() for key, _ in node.value):
        raise InputError("inside braces a comma separates labels: write decimals with a point")
    labels = {_text(key): parse_label(key.value, _text(value)) for key, value in node.value}
    if len(labels) < len(node.value):
        raise InputError("a quantity is given twice")
    return labels


def _text(node: Any) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise InputError(
            "this is no correction; write `NAME: 130`, `NAME: {viscosity_cst: 130, fill: 0.5}` "
            f"or `NAME: {LEAVE_OUT}`"
        )
    return str(node.value)
