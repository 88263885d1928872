"""What a user may have to say about a bag: which topics to read, and what its labels should be."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from active_tactile.errors import InputError
from active_tactile.hardware.shake import ShakeProfile

LEAVE_OUT = "leave out"
# Where each pad of the wire stands in a message of the ROS 1 driver. Since September 2012 it
# lists the thumb first, and the message does not say so.
MATRIX_ORDERS = {"ros": (4, 5, 0, 1, 2, 3), "wire": (0, 1, 2, 3, 4, 5)}


@dataclass(frozen=True)
class ReadOptions:
    """The defaults suit a bag of ours, and any other that has one candidate for each choice.

    `corrections` maps a grasp's run id or a bag's name to a viscosity in cSt, or to None to leave
    it out. `viscosity_cst` labels the grasps that have no label. `profile` serves for bags that do
    not store theirs.
    """

    frames_topic: str | None = None
    joints_topic: str | None = None
    joint: str | None = None
    matrix_order: str = "ros"
    profile: ShakeProfile = field(default_factory=ShakeProfile)
    viscosity_cst: float | None = None
    corrections: Mapping[str, float | None] = field(default_factory=dict)


def parse_viscosity(text: Any) -> float:
    """A positive, finite number of cSt."""
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except (TypeError, ValueError):
        pass
    raise InputError(f"a viscosity must be a positive number of cSt, such as 130, not {text!r}")


def read_corrections(path: str | Path) -> dict[str, float | None]:
    """A YAML file whose lines are `NAME: CST` or `NAME: leave out`."""
    try:
        # Composed, not loaded: a run id of digits stays a name, and a repeated one shows.
        root = yaml.compose(Path(path).expanduser().read_bytes())
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from error
    pairs: list[tuple[Any, Any]]
    pairs = root.value if isinstance(root, yaml.MappingNode) else [(root, None)] if root else []
    corrections: dict[str, float | None] = {}
    for name, value in pairs:
        try:
            if not all(isinstance(node, yaml.ScalarNode) for node in (name, value)):
                raise InputError("this is no correction")
            if name.value in corrections:
                raise InputError(f"{name.value!r} is corrected twice")
            leave_out = value.value.casefold().replace("-", " ").split() == LEAVE_OUT.split()
            corrections[name.value] = None if leave_out else parse_viscosity(value.value)
        except InputError as error:
            raise InputError(
                f"{path}, line {name.start_mark.line + 1}: {error}; "
                f"write `NAME: CST` or `NAME: {LEAVE_OUT}`"
            ) from error
    return corrections
