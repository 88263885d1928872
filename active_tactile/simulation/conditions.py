"""How a simulated rig is built, and what differs from one grasp to the next."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from active_tactile.errors import InputError
from active_tactile.simulation.hand import Grasp
from active_tactile.simulation.liquid import Bottle
from active_tactile.simulation.rubber import PadLaw
from active_tactile.simulation.upright import Upright
from active_tactile.simulation.wall import Wall
from active_tactile.simulation.wrist import WRISTS
from active_tactile.viscosity.containers import ANY_UPRIGHT, parse_container

Contents = Literal["liquid", "solid", "empty", "nothing"]

FILL_LIMITS = (0.1, 0.9)
GRIP_SPREAD = 0.2
FILL_SPREAD = 0.01
SURFACE_DECAY_SPREAD = 0.1
PICKUP_SPREAD_RAD = 0.03
PICKUP_DURATION_S = 0.5
PICKUP_END_S = (-2.0, -1.0)
GRASPED_AT_S = PICKUP_END_S[0] - PICKUP_DURATION_S
_USUAL_UPRIGHT = "upright:6.4x20"
# An upright container's usual rig. The losses are water's in real containers: the film's in a
# cylinder on a robot, the contact line's in a smooth tank, and the eddies' in knocked bottles.
_STANDING = {
    "grasp": "above",
    "below_axis_m": 0.25,
    "grip_hz": 20.0,
    "film_ratio": 0.0037,
    "contact_friction_rad": 1e-4,
    "eddies_per_rad": 0.2,
}


@dataclass(frozen=True)
class Conditions:
    """The defaults are the rig that the shipped model knows; the rest are ways to leave it."""

    bottle: Bottle | Upright = field(default_factory=Bottle)
    contents: Contents = "liquid"  # "empty" is the container alone, and "nothing" the hand alone
    grip_n: float = 3.4
    slip_texels_per_s: float = 0.0
    tactile_delay_s: float = 0.02  # how late either sensor's stamps are; it may be negative
    arm_lag_s: tuple[float, float] = (0.02, 0.06)
    arm_gain: float = 1.0
    encoder_noise_rad: float = 0.0
    pad_law: PadLaw = "dead_band"
    sensor: Literal["sdh", "wrist"] = "sdh"
    wrist: str = "ur5e"

    # Where the centre of an upright container's contents is, or that of a lying bottle.
    grasp: Grasp = "side"
    below_axis_m: float = 0.0
    beside_axis_m: float = 0.0  # along the motion
    off_level_rad: float = 0.0  # how far the container leans along the motion
    axis_tilt_rad: float = 0.0  # At π/2 the joint only spins it.
    grip_hz: float = math.inf  # at which it would sway in the fingers, were its contents solid

    # The wall's losses, as `Wall` defines them.
    film_ratio: float = 0.0
    contact_friction_rad: float = 0.0
    eddies_per_rad: float = 0.0
    foam_per_s: float = 0.0

    # The sensor's filters, and the order of the wrist's six channels or of the three fingertips.
    low_pass_hz: float = math.inf
    high_pass_hz: float = 0.0
    average_s: float = 0.0
    channel_order: tuple[int, ...] = ()

    # Torques about the rocking axis that the sensor feels and no liquid causes.
    friction_nm: float = 0.0
    drag_nm_s: float = 0.0
    tone_nm: float = 0.0
    tone_hz: float = 1.0

    backlash_rad: float = 0.0  # the whole play between the encoder and the hand
    knock_rad: float = 0.0  # the wave left by a sideways knock, which the joint does not show
    knock_at_s: float = 3.0

    def __post_init__(self) -> None:
        low, high = FILL_LIMITS
        if not low <= self.bottle.fill <= high:
            raise InputError(
                f"the fill is the share of the bottle that is filled, from {low:g} to {high:g}, "
                f"not {self.bottle.fill:g}"
            )
        if self.wrist not in WRISTS:
            raise InputError(f"the wrist is one of {', '.join(WRISTS)}, not {self.wrist[:40]!r}")

    @classmethod
    def holding(cls, name: str, **changes: Any) -> "Conditions":
        """A wrist with a named container; plain `upright` is a bottle of 6.4 by 20 cm.

        `changes` are fields of the conditions, or the container's `fill`, `empty_kg` and `density`.
        """
        container = parse_container(_USUAL_UPRIGHT if name.strip() == ANY_UPRIGHT else name)
        own = {key: changes.pop(key) for key in ("fill", "empty_kg", "density") if key in changes}
        if container.kind == "lying":
            return cls(replace(Bottle.parse(name), **own), **{"sensor": "wrist", **changes})
        width_m, *across_m, height_m = container.sizes_m
        usual: dict[str, Any] = {"sensor": "wrist", **_STANDING}
        if changes.get("grasp") == "side":
            usual["below_axis_m"] = 0.0
        return cls(Upright(width_m, height_m, *across_m, **own), **usual | changes)

    def filled(self, fill: float) -> "Conditions":
        """The same rig, with another share of its bottle filled."""
        return replace(self, bottle=replace(self.bottle, fill=fill))


def true_labels(viscosity_cst: float, conditions: Conditions) -> dict[str, float | str]:
    """What a lab would write on this bottle."""
    bottle = conditions.bottle
    return {
        "viscosity_cst": float(viscosity_cst),
        "fill": bottle.fill,
        "mass_kg": round(bottle.contents_kg, 4),
        "bottle": str(bottle),
    }


@dataclass(frozen=True)
class GraspDraw:
    """What chance decided for one grasp. Time 0 is the start of its opening shake."""

    grip_n: float
    grip_hz: float
    bottle: Bottle | Upright
    wall: Wall
    arm_lag_s: float
    pickup_rad: float
    pickup_end_s: float

    @property
    def fill(self) -> float:
        """The true fill, which is a little off the one that was meant."""
        return self.bottle.fill

    def pickup_tilt(self, times_s: NDArray[np.float64]) -> NDArray[np.float64]:
        """The jolt of picking the bottle up, which leaves the liquid sloshing."""
        progress = np.clip(1 + (times_s - self.pickup_end_s) / PICKUP_DURATION_S, 0, 1)
        return self.pickup_rad * np.sin(np.pi * progress)


def draw_grasp(seed: int, conditions: Conditions) -> GraspDraw:
    """The same seed gives the same grasp, whatever the liquid."""
    rng, bottle = np.random.default_rng([seed, 0]), conditions.bottle
    grip = rng.lognormal(0, GRIP_SPREAD)
    bottle = replace(bottle, fill=bottle.fill * rng.normal(1, FILL_SPREAD))
    wetting = np.random.default_rng([seed, 3]).lognormal(0, SURFACE_DECAY_SPREAD)
    if isinstance(bottle, Bottle):
        bottle = replace(bottle, surface_decay_per_s=wetting * bottle.surface_decay_per_s)
    losses = conditions.film_ratio, conditions.contact_friction_rad, conditions.eddies_per_rad
    film, friction_rad, eddies_per_rad = (float(wetting * loss) for loss in losses)
    return GraspDraw(
        grip_n=conditions.grip_n * grip,
        grip_hz=conditions.grip_hz * math.sqrt(grip),
        bottle=bottle,
        wall=Wall(film, friction_rad, eddies_per_rad, float(conditions.foam_per_s)),
        arm_lag_s=rng.uniform(*conditions.arm_lag_s),
        pickup_rad=rng.normal(0, PICKUP_SPREAD_RAD),
        pickup_end_s=rng.uniform(*PICKUP_END_S),
    )
