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


@dataclass(frozen=True)
class ReadOptions:
    """The defaults suit a bag of ours, and any other that has one candidate for each choice.

    `corrections` maps a grasp's run id or a bag's name to a viscosity in cSt, or to None to leave
    it out. `viscosity_cst` labels the grasps that have no label. `profile` serves for bags that do not
    store theirs.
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
    """A YAML file whose lines are `GRASP: CST` or `GRASP: leave out`."""
    try:
        # All values stay text: a run id of digits is still a name.
        content = yaml.load(Path(path).expanduser().read_bytes(), yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(content, dict) or not all(isinstance(v, str) for v in content.values()):
        raise InputError(f"{path} must hold lines like `GRASP: 130` or `GRASP: {LEAVE_OUT}`")
    corrections: dict[str, float | None] = {}
    for name, value in content.items():
        try:
            leave_out = value.casefold().replace("-", " ").split() == LEAVE_OUT.split()
            corrections[name.strip()] = None if leave_out else parse_viscosity(value)
        except InputError as error:
            raise InputError(f"{path}, {name}: {error}; or write `{LEAVE_OUT}`") from error
    return corrections
