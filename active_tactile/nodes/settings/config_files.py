"""What parameter files give each node. Later files win, and in one file a node's own heading."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, get_type_hints

import yaml

from active_tactile.errors import InputError
from active_tactile.hardware.checks.findings import Finding
from active_tactile.nodes.settings.parameters import Rule
from active_tactile.nodes.settings.unknown_parameters import (
    is_ros_own,
    meant_by,
    refuse_strays,
    settings_of,
)
from active_tactile.resources import share_path, user_path
from active_tactile.tables.parameter_file import Setting, read_settings
from active_tactile.wording import printable


@dataclass(frozen=True)
class Value:
    """A parameter's checked value, and where it was given."""

    value: Any
    place: str


def profile_path(kind: str, name_or_path: str | Path) -> Path:
    """The file of an `arm` or a `sensor`: a shipped one by its name, or the user's own."""
    shipped = {file.stem: file for file in sorted(share_path(f"config/{kind}s").glob("*.yaml"))}
    path = shipped.get(str(name_or_path)) or user_path(name_or_path)
    if not path.is_file():
        meant = meant_by(str(name_or_path), shipped)
        remedy = f"write `{meant}`" if meant else f"give a file, or one of {', '.join(shipped)}"
        raise InputError(f"there is no {kind} `{name_or_path}`; {remedy}")
    return path


def in_order(settings: Iterable[Setting]) -> list[Setting]:
    """One file's settings, the weakest first: a name beats a wildcard, then a later line wins."""
    return sorted(settings, key=lambda one: (bool(one.node), "*" not in one.heading.rstrip("*")))


def values_for(node: str, namespace: str, settings: Iterable[Setting]) -> dict[str, Value]:
    """What a node takes of `settings`, of which the last wins."""
    declared = settings_of(node)
    kinds = get_type_hints(declared) | {"use_sim_time": bool}
    rules = {field.name: field.metadata["rule"] for field in fields(declared)}
    rules["use_sim_time"] = Rule("Follow /clock")
    values = {}
    for name, setting in {
        one.name: one for one in settings if one.reaches(namespace, node)
    }.items():
        if rule := rules.get(name):
            try:
                values[name] = Value(rule.parse(kinds[name], setting.value), setting.place)
            except (ValueError, TypeError, OverflowError):
                raise InputError(
                    f"{setting.place}: `{name}` of {node} must be {rule.wanted(kinds[name])}, "
                    f"not {json.dumps(setting.value, ensure_ascii=False)}"
                ) from None
        elif is_ros_own(name):
            values[name] = Value(yaml.safe_load(str(setting.value)), setting.place)
    return values


def as_parameter_file(parameters: dict[str, dict[str, Value]]) -> str:
    """A file with one heading for each node, and all text quoted so that ROS leaves it text."""
    lines = []
    for node, values in parameters.items():
        lines += [f"/**/{node}:", "  ros__parameters:"] * bool(values)
        for name, one in sorted(values.items()):
            value = json.dumps(one.value, ensure_ascii=False)
            lines.append(f"    {name}: {value}  # {printable(one.place)}")
    return "".join(f"{line}\n" for line in lines)


def given_to(name: str, namespace: str, files: Sequence[Path]) -> dict[str, Any]:
    """The settings that the files would give to the node of this name."""
    given = [setting for file in files for setting in in_order(read_settings(file))]
    values = values_for(name, namespace, given)
    return {key: one.value for key, one in values.items() if not is_ros_own(key)}


def check_readable(config: Path) -> None:
    """Raise InputError or OSError unless this is a parameter file."""
    read_settings(config)


def check_names(config: Path, namespace: str) -> Iterator[Finding]:
    """What would stop a launch, and what it would leave for other packages."""
    try:
        left = refuse_strays(read_settings(config), namespace)
    except InputError as error:
        text, _, remedy = str(error).rpartition("; ")
        yield Finding("config", "problem", text, remedy)
        return
    for setting in left:
        text = f"{setting.place} sets `{setting.name}`, which reaches no node of this rig"
        yield Finding("config", "warning", text, "see the reference for the names")
