"""What a run knows before it shakes: the values that its goal vouches for, and a tare."""

import json

from active_tactile.errors import InputError
from active_tactile.inference import Model
from active_tactile.viscosity.quantities import FILL

HEAVIEST_G = 10_000.0


def vouched_for(fill: float = 0.0, empty_g: float = 0.0) -> dict[str, float]:
    """Of a goal with this fill and this mass of the container itself, where 0 is not known."""
    if not 0 <= fill < 1:
        raise InputError(f"known_fill is the share that is filled, such as 0.5, not {fill:g}")
    if not 0 <= empty_g <= HEAVIEST_G:
        raise InputError(f"empty_g is the container's own mass in g, such as 25, not {empty_g:g}")
    return {name: value for name, value in [(FILL.name, fill), ("empty_g", empty_g)] if value}


def known_in(text: str) -> dict[str, float]:
    """The values in a message's `known`. Raises InputError if it is malformed."""
    try:
        return {name: float(value) for name, value in json.loads(text or "{}").items()}
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        raise InputError("a run's known values are no JSON object of numbers") from None


def can_weigh(model: Model) -> bool:
    """Whether its meter takes a tare. Only a physical model's does."""
    return "physics" in model.metadata


def container_of(model: Model) -> str:
    """The name of the container that a model is of, if it has one."""
    physics = model.metadata.get("physics", {})
    return str(physics.get("container") or physics.get("bottle", ""))
