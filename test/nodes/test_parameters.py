from dataclasses import dataclass

import pytest
from rclpy.node import Node

from active_tactile.errors import InputError
from active_tactile.nodes.settings.parameters import declare, parameter


@dataclass(frozen=True)
class Settings:
    speed: float = parameter(1.0, "How fast", unit="m/s", low=0, high=5)
    count: int = parameter(1, "How many")
    mode: str = parameter("slow", "Which way", choices=("slow", "fast"))
    name: str = parameter("", "Any text")
    limits: tuple[float, ...] = parameter((), "One a joint", low=0, high=9)
    on: bool = parameter(False, "Whether")
    ceiling: float | None = parameter(None, "If any", low=0, high=5)


class Configured(Node):
    def __init__(self, **options):
        super().__init__("configured", **options)
        self.settings = declare(self, Settings)


def test_values_are_taken_as_people_type_them(stack):
    node = stack.add(Configured, speed=3, name=7, limits=[1, 2])
    assert node.settings == Settings(speed=3.0, name="7", limits=(1.0, 2.0))
    assert isinstance(node.settings.speed, float)
    assert stack.add(Configured, ceiling=2).settings.ceiling == 2.0
    assert node.describe_parameter("speed").floating_point_range[0].to_value == 5


@pytest.mark.parametrize(
    ("name", "value", "remedy"),
    [
        ("speed", 6.0, "0 to 5 m/s"),
        ("speed", 6, "0 to 5 m/s"),
        ("speed", float("nan"), "0 to 5 m/s"),
        ("speed", "quick", "0 to 5 m/s"),
        ("count", 1.5, "whole number"),
        ("mode", "medium", "one of slow, fast"),
        ("limits", [1.0, 10.0], "0 to 9"),
        ("limits", "12", "0 to 9"),
        ("on", "no", "true or false"),
        ("ceiling", 6.0, "0 to 5"),
    ],
)
def test_a_bad_value_is_named_with_what_is_allowed(stack, name, value, remedy):
    with pytest.raises(InputError, match=f"`{name}` of configured must be .*{remedy}"):
        stack.add(Configured, **{name: value})
