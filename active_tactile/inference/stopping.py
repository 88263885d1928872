"""When a run has measured enough."""

from dataclasses import dataclass
from numbers import Real
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from active_tactile.errors import InputError
from active_tactile.inference.arrays import Array, as_each
from active_tactile.inference.belief import Belief

# One reading can always be explained by some state, so it takes a second to check the model.
_MIN_STEPS = 2
# From the third step on a glitch is forgiven, so a run that is still outside will stay so.
_MIN_STEPS_OUTSIDE = 3
# 0.05 nats narrow an interval by 5%. A run with a target goes on for longer.
_LITTLE_NATS, _LITTLE_NATS_WITH_TARGET = 0.05, 0.002


def should_stop(
    steps: int, *, outside: bool, precise: bool, little_left: bool
) -> Literal["precise", "little_left", ""]:
    """The rule of every run, by shakes or by hand: why it has measured enough, if it has.

    `precise`: the answer is as precise as was asked, which counts for nothing `outside` the model.
    `little_left`: no further step is expected to tell much.
    """
    if steps < _MIN_STEPS:
        return ""
    if precise and not outside:
        return "precise"
    return "little_left" if little_left else ""


@dataclass(frozen=True)
class Targets:
    """See `Estimator.stop_reason`."""

    state_names: tuple[str, ...]
    width: ArrayLike | None
    probability: float
    min_information: float | None

    def __post_init__(self) -> None:
        if (self._widths <= 0).any():
            raise InputError(f"the width to stop at must be positive, not {self.width!r}")
        if not (isinstance(self.probability, Real) and 0 < self.probability < 1):
            raise InputError(f"a probability lies between 0 and 1, unlike {self.probability!r}")

    def reason(self, belief: Belief, steps: int, information: Array, costs: Array) -> str | None:
        if belief.probabilities:
            aiming, precise = True, max(belief.probabilities.values()) >= self.probability
        else:
            aiming = self.width is not None
            precise = aiming and bool((np.diff(belief.interval())[:, 0] <= self._widths).all())
        least = _LITTLE_NATS_WITH_TARGET if aiming else _LITTLE_NATS
        needed = least if self.min_information is None else self.min_information * costs
        outside = belief.outside_model
        little_left = steps >= _MIN_STEPS_OUTSIDE if outside else bool((information < needed).all())
        reached = "the answer is as sure" if belief.probabilities else "the interval is as narrow"
        return {
            "precise": f"{reached} as asked",
            "little_left": "; ".join(belief.causes) or "more would tell little",
        }.get(should_stop(steps, outside=outside, precise=precise, little_left=little_left))

    @property
    def _widths(self) -> Array:
        return as_each(1 if self.width is None else self.width, self.state_names, "the width")
