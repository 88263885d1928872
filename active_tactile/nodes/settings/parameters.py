"""Node parameters, declared once as the fields of a frozen dataclass."""

import dataclasses
import json
import math
from dataclasses import dataclass
from types import NoneType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import InvalidParameterValueException
from rclpy.node import Node
from std_msgs.msg import String

from active_tactile.errors import InputError
from active_tactile.nodes.interfaces import topics

T = TypeVar("T")
MAX_SEED = 2**32 - 1
_KINDS = {float: "a number", int: "a whole number", bool: "true or false", str: "text"}
_TRUTHS = dict.fromkeys(["true", "yes", "y", "on", "1"], True)
_TRUTHS |= dict.fromkeys(["false", "no", "n", "off", "0"], False)


@dataclass(frozen=True)
class Rule:
    """What a parameter means and may be. For a list, the limits hold for each item."""

    description: str
    unit: str = ""
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()

    @property
    def limits(self) -> str:
        """The allowed values, in words."""
        if self.choices:
            return f"one of {', '.join(self.choices)}"
        if self.low is None or self.high is None:
            return ""
        return f"{self.low:.10g} to {self.high:.10g} {self.unit}".strip()

    def convert(self, kind: Any, value: Any) -> Any:
        """`value` as a `kind`. People type `30` for `30.0`."""
        if value is None and NoneType in get_args(kind):
            return None
        kind = required(kind)
        if get_origin(kind) is tuple:
            if isinstance(value, str):
                raise ValueError
            return tuple(self.convert(get_args(kind)[0], item) for item in value)
        converted = kind(value)
        if kind is not str and (converted != value or not math.isfinite(converted)):
            raise ValueError
        if self.choices and converted not in self.choices:
            raise ValueError
        if self.low is not None and not self.low <= converted <= self.high:
            raise ValueError
        return converted

    def parse(self, kind: Any, typed: str | tuple[str, ...]) -> Any:
        """What was typed in a file or on a command line, as a `kind`."""
        kind = required(kind)
        if (get_origin(kind) is tuple) != isinstance(typed, tuple):
            raise ValueError
        if isinstance(typed, tuple):
            return tuple(self.parse(get_args(kind)[0], item) for item in typed)
        if kind is bool:
            return self.convert(kind, _TRUTHS.get(typed.lower()))
        return self.convert(kind, typed if kind is str else float(typed))

    def wanted(self, kind: Any) -> str:
        """What a value must be, in words."""
        kind = required(kind)
        if get_origin(kind) is tuple:
            return f"a list, each item {self.wanted(get_args(kind)[0])}"
        return self.limits or _KINDS[kind]


def required(kind: Any) -> Any:
    """`float` for `float | None`, the type of a parameter that may be left unset."""
    return get_args(kind)[0] if NoneType in get_args(kind) else kind


def parameter(default: T, description: str, **rule: Any) -> T:
    """A field of a node's settings. The keywords are `Rule`'s; `low` and `high` go together."""
    return dataclasses.field(default=default, metadata={"rule": Rule(description, **rule)})


def declare(node: Node, settings: type[T]) -> T:
    """Declare each field of `settings` as a read-only parameter, and return the checked values."""
    kinds = get_type_hints(settings)
    values = {}
    for field in dataclasses.fields(settings):  # type: ignore[arg-type]
        rule, kind = field.metadata["rule"], kinds[field.name]
        try:
            given = node.declare_parameter(field.name, field.default, _descriptor(rule, kind)).value
            values[field.name] = rule.convert(kind, field.default if given is None else given)
        except (InvalidParameterValueException, TypeError, ValueError, OverflowError):
            raise InputError(
                f"the parameter `{field.name}` of {node.get_name()} must be {rule.wanted(kind)}"
            ) from None
    record = json.dumps({"node": node.get_name(), "parameters": values})
    topics.PARAMETERS.publisher(node).publish(String(data=record))
    return settings(**values)


def _descriptor(rule: Rule, kind: Any) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=rule.description + (f" [{rule.unit}]" if rule.unit else ""),
        additional_constraints=rule.limits,
        read_only=True,
        dynamic_typing=True,
    )
    if rule.low is not None and rule.high is not None:
        if required(kind) is float:
            limits = FloatingPointRange(from_value=float(rule.low), to_value=float(rule.high))
            descriptor.floating_point_range = [limits]
        elif required(kind) is int:
            limits = IntegerRange(from_value=int(rule.low), to_value=int(rule.high))
            descriptor.integer_range = [limits]
    return descriptor
