"""ROS ignores a setting that reaches no node, so a limit or an amplitude would keep its default.

A file may also serve other packages, hosts and rigs. What tells a mistake from a setting of theirs
is how much it is like one of ours.
"""

import pkgutil
from collections.abc import Collection, Sequence
from dataclasses import fields
from difflib import get_close_matches
from functools import cache
from importlib import import_module
from types import ModuleType

from rclpy.node import Node

from active_tactile import nodes
from active_tactile.errors import InputError
from active_tactile.tables.parameter_file import Setting

NODES = tuple(module.name for module in pkgutil.iter_modules(nodes.__path__) if not module.ispkg)
_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")
_LIKENESS = 0.8  # `polcy` is this much like `policy`; other packages' names are less.
_SOME_LIKENESS = 0.6
# Names that drivers and controllers use too, so that they do not mark a heading as ours.
_COMMON = ("frame_id", "joint_states_topic", "trajectory_topic")


def node_modules() -> list[ModuleType]:
    """Every module of `nodes`. Slow, since it imports them."""
    found = pkgutil.walk_packages(nodes.__path__, f"{nodes.__name__}.")
    return [import_module(module.name) for module in found]


def settings_of(node: str) -> type:
    return import_module(f"{nodes.__name__}.{node}").Settings


@cache
def parameters_of(node: str) -> frozenset[str]:
    return frozenset(field.name for field in fields(settings_of(node)))


def is_ros_own(name: str) -> bool:
    """Whether every ROS node has this parameter."""
    return name.startswith(_ROS_OWN)


def known_parameters() -> frozenset[str]:
    """The parameters of all our nodes."""
    return frozenset().union(*map(parameters_of, NODES))


def meant_by(name: str, known: Collection[str], likeness: float = _LIKENESS) -> str | None:
    """The known name that was misspelt, cut short, or given with another unit."""
    name = name.lower().replace("-", "_")
    stem = name.rpartition("_")[0]
    alike = [
        one
        for one in known
        if (len(name) >= 3 and one.startswith(name))
        or (stem == one.rpartition("_")[0] and name.endswith(("_deg", "_rad", "_ms", "_sec")))
    ]
    found = get_close_matches(name, known, 1, likeness) or get_close_matches(name, alike, 1, 0)
    return found[0] if found else None


def refuse_strays(settings: Sequence[Setting], namespace: str) -> list[Setting]:
    """Raise InputError if one file's setting was meant for us and reaches none of our nodes.

    Returns those that could be ours but are left, for other packages or other rigs.
    """
    # A file with a heading for this very namespace may have headings for other rigs too.
    names_this_rig = any(
        not setting.heading.lstrip("/").startswith("*") and _reached(setting, namespace)
        for setting in settings
    )
    left = []
    for setting in settings:
        if reached := _reached(setting, namespace):
            if not _is_taken(setting, reached):
                left.append(setting)
            continue
        beside = [one.name for one in settings if one.heading == setting.heading]
        if not (heading := _heading_meant(setting.node, beside)):
            continue
        names_a_rig = "/" in setting.heading.strip("/") and setting.node in ("", *NODES)
        if not (names_a_rig and names_this_rig):
            raise InputError(
                f"{setting.place}: `{setting.name}` is under `{setting.heading}`, which matches no "
                f"node in the namespace {namespace}; write `{heading}`"
            )
        left.append(setting)
    return left


def _reached(setting: Setting, namespace: str) -> list[str]:
    return [node for node in NODES if setting.reaches(namespace, node)]


def _is_taken(setting: Setting, reached: list[str]) -> bool:
    name = setting.name
    if is_ros_own(name) or any(name in parameters_of(node) for node in reached):
        return True
    start = f"{setting.place}: {setting.node or 'no node'} has{' no' * bool(setting.node)}"
    start += f" parameter `{name}`"
    if owners := [node for node in NODES if name in parameters_of(node)]:
        raise InputError(f"{start}; put it under `/**`, to reach {' and '.join(owners)}")
    own = frozenset().union(*map(parameters_of, reached), _ROS_OWN[:2])
    if setting.node:
        raise InputError(
            f"{start}; the nearest is `{meant_by(name, own) or meant_by(name, own, 0)}`"
        )
    if meant := meant_by(name, own):
        raise InputError(
            f"{start}; write `{meant}`, or, if it is another package's, put it under that node"
        )
    return False


def _heading_meant(node: str, names: list[str]) -> str | None:
    """The heading that was meant, if the parameters under one that matches nothing are ours."""
    names = [name for name in names if not is_ros_own(name)]
    known = known_parameters()
    ours = [name for name in names if name in known or meant_by(name, known)]
    if not ours:
        return None
    if not node or node in NODES:
        return f"/**/{node}".rstrip("/")
    all_ours = len(ours) == len(names)
    meant = meant_by(node, NODES, _SOME_LIKENESS if all_ours else _LIKENESS)
    if meant and any(meant_by(name, parameters_of(meant)) for name in ours):
        return f"/**/{meant}"
    telling = any(name in known and "_" in name and name not in _COMMON for name in ours)
    return "/**" if (all_ours and telling) or meant_by(node, ["active_tactile"]) else None


def refuse_misspelt(node: Node) -> None:
    """Raise InputError if a node that was run by itself got something very like its parameters."""
    declared = node.get_parameters_by_prefix("")
    own = [name for name in declared if "." not in name]
    # rclpy offers no public way to list what a node was given and did not declare.
    for name in sorted(node._parameter_overrides.keys() - declared.keys()):
        if (meant := meant_by(name, own)) and name not in known_parameters():
            raise InputError(f"{node.get_name()} has no parameter `{name}`; write `{meant}`")
