"""Estimating a liquid's viscosity, and its fill, from the features of its shakes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from active_tactile import probing
from active_tactile.errors import InputError
from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.shake import Shake, ShakeProfile
from active_tactile.inference import Model
from active_tactile.probing import ActionSpace, Choice, Meter
from active_tactile.probing.stored import pipeline_of
from active_tactile.viscosity.learnt_meter import LearntMeter
from active_tactile.viscosity.migration import migrated
from active_tactile.viscosity.quantities import FILL, VISCOSITY


@dataclass(frozen=True, eq=False)
class Reading(probing.Reading):
    """What is known of the liquid. An interval holds the truth with a probability of 95%.

    Only a liquid has a viscosity: that of other contents is NaN.
    """

    @property
    def viscosity_cst(self) -> float:
        return self.estimates[VISCOSITY.name].value

    @property
    def interval_cst(self) -> tuple[float, float]:
        return self.estimates[VISCOSITY.name].interval

    @property
    def log10_cst(self) -> NDArray[np.float64]:
        """Where `density` is given."""
        return self.estimates[VISCOSITY.name].states

    @property
    def density(self) -> NDArray[np.float64]:
        return self.estimates[VISCOSITY.name].density


class Viscometer:
    """The meter of one container. `known={"fill": 0.5}` vouches for its fill and its size."""

    def __init__(
        self,
        model: Model,
        method: str = "joint",
        policy: str = "active",
        seed: int = 0,
        known: Mapping[str, float] | None = None,
    ) -> None:
        self._usual = ShakeProfile.from_setup(model.metadata.get("setup", {}))
        model = migrated(model)
        self.pipeline = pipeline_of(model)
        if not measures_viscosity(model):
            raise InputError(f"this model estimates {model.state_names[0]}, not a viscosity")
        known = dict(known or {})
        self._meter: Meter
        if "physics" in model.metadata:
            # Not at the top, or all who name a quantity would load scipy's splines.
            from active_tactile.viscosity.meter import PhysicalMeter
            from active_tactile.viscosity.physical_model import physical_model

            if method != "joint":
                raise InputError(
                    f"a physical model has only the method `joint`, not {method!r}: the paper's "
                    "`gaussian` and `particle` need a learnt model, such as `--model paper`"
                )
            self._meter = PhysicalMeter(physical_model(model), policy, seed, known)
        elif others := set(known) - {FILL.name}:
            raise InputError(f"with a learnt model only the fill can be known, not {min(others)}")
        else:
            self._meter = LearntMeter(model, method, policy, seed, known.get(FILL.name))
        self.quantities, self.space = self._meter.quantities, self._meter.space

    def update(self, shake: Shake | float, values: ArrayLike) -> None:
        """Take in one shake and its features. A number is the usual shake at that frequency."""
        self._meter.update(shake if isinstance(shake, Shake) else self._usual.at(shake), values)

    def safe(self, space: ActionSpace, made: Sequence[Shake]) -> ActionSpace:
        """What is left of it that cannot tilt the surface too far, after the shakes `made`."""
        return self._meter.safe(space, made)

    def choose(self, space: ActionSpace, seconds_left: float = math.inf) -> Choice:
        """The next shake. `space` is this meter's, `within` the rig's ceiling."""
        return self._meter.choose(space, seconds_left)

    def next_frequency(self) -> float:
        """The choice for a rig that makes only its usual shake, at up to 1.1 Hz."""
        usual = self._usual
        ceiling = Ceiling(usual.amplitude_rad, duration_s=usual.duration_s, only=usual)
        return self.choose(self.space.within(ceiling)).shake.frequency_hz

    @property
    def reading(self) -> Reading:
        return Reading(**vars(self._meter.reading))


def measures_viscosity(model: Model) -> bool:
    return model.state_names[0] == "log10_cst"
