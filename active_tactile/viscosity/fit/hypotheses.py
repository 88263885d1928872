"""What a fit may assume: the rig as the model knows it, an open one, or none, in a ring-down."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from active_tactile.viscosity.fit.unknowns import (
    AT,
    DEEP,
    FLAWS,
    GAIN_STEP,
    HELD,
    UNKNOWNS,
    WITHOUT_RUBBER,
    Array,
    Band,
    Gaussian,
    RigPrior,
    place_of,
)

ANY_RESONANCE = Band(0.5, 5.0, shallow=False)
FIRST_SWING_RAD = 0.1  # what a ring-down's is called, since nothing gives its scale
_DECAYS_PER_S = (-0.15, 40.0)
_TABLE = UNKNOWNS | FLAWS
# Of a₁ to a₃ and of b₁ to b₃: the slosh that picking the container up has left.
_SHALLOW_START_RAD, _DEEP_START_RAD = (0.05, 0.01, 0.005) * 2, (0.1, HELD, 0.003) * 2
# A wrench feels the hand as well, and forces, whose share depends on the direction that is found.
_LEAST_OF_WRENCH = {"weight": 4.0, "inertia_s2": 0.02, "reach_s2": 0.015}
# Deep liquid's loads are this much larger, in its radians, and its shakes this much smaller.
_OPEN_OF_DEEP = {
    "viscous_friction_s": 100.0,
    "sliding_friction": 10.0,
    "sticking_friction": 10.0,
    "backlash_rad": 0.0005,
    "second_tap": 3.0,
    "third_tap": 3.0,
    "fourth_tap": 3.0,
    "memory": 1.0,
    "reach_s2": HELD,
}
# Knocked bottles lose up to some 2 /s more in their first swing (benchmarks/real_liquids.py), their
# pitch moves by some 4%, and their overtones are up to a third of it.
_RING_DOWN = dict.fromkeys(_TABLE, (0.0, HELD)) | {
    "log_depth": DEEP["log_depth"],
    "log_dead_band": DEEP["log_dead_band"],
    "eddies_per_s_rad": (1.0 / FIRST_SWING_RAD, 1.0 / FIRST_SWING_RAD),
    "contact_line_rad_per_s": (0.0, 0.02 * FIRST_SWING_RAD),
    "softening_per_rad2": (0.0, 0.1 / FIRST_SWING_RAD**2),
    "square_per_rad": (0.0, 0.3 / FIRST_SWING_RAD),
    "cube_per_rad2": (0.0, 0.3 / FIRST_SWING_RAD**2),
}


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """A prior over UNKNOWNS and FLAWS, and the spreads of the unknowns that each window has."""

    rig: RigPrior
    band: Band
    start_spreads_rad: tuple[float, ...]
    gain_spread: float = 30.0
    gain_step: float = HELD
    is_open: bool = False

    @cached_property
    def gaussian(self) -> Gaussian:
        return self.rig.gaussian()

    @cached_property
    def bounds(self) -> Array:
        """(2, shared unknowns)."""
        slosh = place_of(np.array(_DECAYS_PER_S), np.array(self.band.searched_rad_s))
        return np.c_[slosh, np.array([unknown[-2:] for unknown in _TABLE.values()]).T]


@lru_cache(maxsize=16)
def of_shakes(rig: RigPrior, band: Band, wrench: bool) -> tuple[Hypothesis, Hypothesis]:
    """The rig as the model knows it, and an open one. A wrench's sensor has no rubber."""
    trends = np.r_[rig.trends, np.zeros((len(FLAWS), 3))]
    known = np.r_[rig.spreads, [HELD] * len(FLAWS)]
    opened = np.array([unknown.open_spread for unknown in _TABLE.values()])
    rubber = band.shallow and not wrench
    if not rubber:
        for name, (mean, _) in WITHOUT_RUBBER.items():
            trends[AT[name] - 2], known[AT[name] - 2] = (mean, 0, 0), HELD
    if not band.shallow:
        for name, spread in {**dict.fromkeys(DEEP, HELD), **_OPEN_OF_DEEP}.items():
            opened[AT[name] - 2] = spread
    elif wrench and known[AT["reach_s2"] - 2] <= HELD:  # It was not calibrated with one.
        for name, spread in _LEAST_OF_WRENCH.items():
            known[AT[name] - 2] = max(known[AT[name] - 2], spread)
    start = _SHALLOW_START_RAD if band.shallow else _DEEP_START_RAD
    step = GAIN_STEP if rubber else HELD
    open_rig = RigPrior(trends, np.maximum(known, opened))
    return (
        Hypothesis(RigPrior(trends, known), band, start, gain_step=step),
        Hypothesis(
            open_rig, band, start, gain_step=GAIN_STEP if band.shallow else HELD, is_open=True
        ),
    )


def of_ring_down() -> Hypothesis:
    means, spreads = np.array(list(_RING_DOWN.values())).T
    rig = RigPrior(np.c_[means, np.zeros((len(means), 2))], spreads)
    return Hypothesis(rig, ANY_RESONANCE, (FIRST_SWING_RAD, HELD, HELD) * 2, gain_spread=HELD)
