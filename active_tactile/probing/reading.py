"""What a meter says of the object, in the quantities' own units."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from active_tactile.hardware.shake import Shake
from active_tactile.probing.quantity import Quantity

Array = NDArray[np.float64]
Contents = Literal["", "liquid", "still", "empty"]


@dataclass(frozen=True, eq=False)
class Estimate:
    """One quantity's best value, an interval that holds the truth at 95%, and its marginal."""

    quantity: Quantity
    value: float
    interval: tuple[float, float]
    states: Array  # rising; log10 of the values for a logarithmic quantity
    density: Array  # over the states
    open_end: Literal["", "low", "high"] = ""  # an end of the interval that is no real bound

    @classmethod
    def from_states(
        cls, quantity: Quantity, best: float, interval: Array, states: Array, density: Array
    ) -> "Estimate":
        """A skewed belief's mean can lie beside its shortest interval, which then grows to it."""
        ends = [min(best, interval[0]), best, max(best, interval[1])]
        low, value, high = np.clip(quantity.from_state(ends), *quantity.bounds).tolist()
        return cls(quantity, value, (low, high), states, density)

    @classmethod
    def known(cls, quantity: Quantity, value: float) -> "Estimate":
        """A value that the user vouches for. It has no density."""
        return cls(quantity, value, (value, value), np.empty(0), np.empty(0))

    @classmethod
    def unknown(cls, quantity: Quantity) -> "Estimate":
        """For what cannot be told, or does not exist, as a solid's viscosity. It is NaN."""
        return cls.known(quantity, math.nan)

    @property
    def is_unknown(self) -> bool:
        return math.isnan(self.value)


@dataclass(frozen=True, eq=False)
class Classification:
    """Which of some classes the object is of."""

    quantity: Quantity
    probabilities: Mapping[str, float]

    @property
    def likeliest(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)


@dataclass(frozen=True, eq=False)
class JointDensity:
    """Of a reading's first two quantities, on a grid of their states that covers the belief."""

    first: Array  # (a,)
    second: Array  # (b,)
    density: Array  # (a, b), in any scale


@dataclass(frozen=True, eq=False)
class Reading:
    """`estimates` are by their quantity's name, the main one first.

    `causes` say why the result is not to be trusted, and what to check. `notes` qualify a result
    that stands. Both are sentences without the full stop.
    """

    estimates: Mapping[str, Estimate] = field(default_factory=dict)
    classification: Classification | None = None
    joint: JointDensity | None = None
    causes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    temperature_c: tuple[float, float] | None = None  # the lowest and highest of the calibration
    contents: Contents = ""  # of a container; empty text if they are not known

    @property
    def outside_model(self) -> bool:
        return bool(self.causes)

    def doubted(self, cause: str) -> Self:
        """With one more cause, unless it is empty."""
        return replace(self, causes=(cause, *self.causes)) if cause else self

    @property
    def main(self) -> Estimate | None:
        return next(iter(self.estimates.values()), None)


@dataclass(frozen=True, eq=False)
class Measurement:
    """A run so far: its reading, the sound shakes behind it, and the robot time that it took."""

    reading: Reading
    shakes: tuple[Shake, ...]
    seconds: float
    ending: str = ""  # why it took no more shakes; empty while it goes on
