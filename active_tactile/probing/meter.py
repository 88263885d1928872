"""What the closed loop asks of whatever keeps the belief."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from numpy.typing import ArrayLike

from active_tactile.hardware.shake import Shake
from active_tactile.probing.quantity import Quantity
from active_tactile.probing.reading import Reading
from active_tactile.probing.space import ActionSpace


@dataclass(frozen=True)
class Choice:
    """The next shake, and why. `enough` says that even this one is expected to tell little.

    The two curves give the most that a shake at each frequency should tell, if that is known.
    """

    shake: Shake
    reason: str
    enough: bool = False
    frequencies_hz: tuple[float, ...] = ()
    information_nats: tuple[float, ...] = ()


class Meter(Protocol):
    """The belief about one grasp. Choosing never changes it, so a replay gives the live result."""

    @property
    def quantities(self) -> tuple[Quantity, ...]:
        """What it estimates, the main one first."""

    @property
    def space(self) -> ActionSpace:
        """The shakes that its model knows."""

    @property
    def reading(self) -> Reading:
        """What is known now, checked for being outside the model."""

    def update(self, shake: Shake, values: ArrayLike) -> None:
        """Take in a shake, with its frequency as measured, and its features."""

    def safe(self, space: ActionSpace, made: Sequence[Shake]) -> ActionSpace:
        """The shakes that cannot upset the object, after those `made`, dropped ones included."""

    def choose(self, space: ActionSpace, seconds_left: float) -> Choice:
        """The first or next shake. `space` is not empty, and all of it fits in the time left."""
