"""Reading a ROS parameter file, with each value still the text that was typed.

Only a parameter's declared type says whether `0308` is a number or a folder.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from active_tactile.errors import InputError
from active_tactile.tables.text import read_text

_MARK = "ros__parameters"
_LAYOUT = f"write `/**:`, below it `  {_MARK}:`, and below that `    NAME: VALUE`"
_MOST_CHARACTERS = 1_000_000
_MOST_SETTINGS = 20_000
_DEEPEST = 20


@dataclass(frozen=True)
class Setting:
    """A value for the nodes that match `heading`, and the `place` where it was given."""

    heading: str
    name: str
    value: str | tuple[str, ...]
    place: str

    @property
    def node(self) -> str:
        """The node's name in the heading; empty for a wildcard."""
        last = self.heading.rpartition("/")[2]
        return "" if last in ("*", "**") else last

    def reaches(self, namespace: str, node: str) -> bool:
        """As in ROS, `*` stands for one part of a name, and `**` for any number."""
        wildcards = {"*": r"/\w+", "**": r"(/\w+)*"}
        parts = filter(None, self.heading.split("/"))
        pattern = "".join(wildcards.get(part, "/" + re.escape(part)) for part in parts)
        return bool(re.fullmatch(pattern, str(Path("/", namespace, node))))


def read_settings(path: Path) -> list[Setting]:
    """Every setting of a file, in its order."""
    text = read_text(path)
    if len(text) > _MOST_CHARACTERS:
        raise InputError(f"{path} is over 1 MB, too long for a parameter file")
    try:
        root = yaml.compose(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark else ""
        cause = getattr(error, "problem", "it holds what YAML cannot")
        raise InputError(f"{path}{line} is not YAML: {cause}") from None
    settings: dict[tuple[str, str], Setting] = {}
    for count, setting in enumerate(_leaves(root, [], path) if root else []):
        if count > _MOST_SETTINGS:
            raise InputError(f"{path} has over {_MOST_SETTINGS} settings")
        first = settings.setdefault((setting.heading, setting.name), setting)
        if first.value != setting.value:
            raise InputError(
                f"{setting.place} sets `{setting.name}` again, after {first.place}: keep one"
            )
    return list(settings.values())


def _leaves(node: yaml.Node, keys: list[str], path: Path) -> Iterator[Setting]:
    place = f"{path}, line {node.start_mark.line + 1}"
    if len(keys) > _DEEPEST:
        raise InputError(f"{place} is nested more than {_DEEPEST} deep")
    if isinstance(node, yaml.MappingNode):
        for key, child in node.value:
            yield from _leaves(child, [*keys, str(key.value)], path)
    elif _MARK in keys[1:-1]:
        split = keys.index(_MARK, 1)
        heading, name = "/".join(keys[:split]), ".".join(keys[split + 1 :])
        yield Setting(heading, name, _value(node, f"{place}: `{name}`"), place)
    elif keys[-1:] != [_MARK] or node.value:  # A heading may be empty.
        raise InputError(f"{place} is not under a node's heading and `{_MARK}`: {_LAYOUT}")


def _value(node: yaml.Node, what: str) -> str | tuple[str, ...]:
    if isinstance(node, yaml.ScalarNode):
        if not node.value and not node.style:
            raise InputError(f"{what} has no value")
        return node.value
    if not all(isinstance(item, yaml.ScalarNode) for item in node.value):
        raise InputError(f"{what} has a list of lists or mappings, which ROS cannot take")
    return tuple(item.value for item in node.value)
