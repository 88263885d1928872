"""A container that stands, and the modes in which its liquid sloshes.

The modes are the closed forms of potential flow, and their decay is that of the wall's boundary
layer and of the bulk (Case and Parkinson 1957; Keulegan 1959). A table corrects both to the
linearised Navier-Stokes equations. None of it is shared with the estimator's solver.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from active_tactile.simulation.lying import GRAVITY

Array = NDArray[np.float64]

_BESSEL_ROOTS = np.array([1.8412, 5.3314, 8.5363])
_ODD = np.array([1.0, 3.0, 5.0])

# Against the bulk's damping ratio, 2νk²/ω: factors on the decay, the resonance and the mass. Each
# has a row for deep liquid and one for tanh kh = 0.8. From `benchmarks.upright_liquid --table`,
# but for the second rows' last entries: that liquid no longer rings.
_BULK_RATIOS = np.log([0.0003, 0.003, 0.015, 0.044, 0.118, 0.29, 0.56])
_SHALLOW_TANH = 0.8
_CREEPING_RATIO = 2.0  # Of 0.5, 1 and 2, this follows the equations' force best.
_FACTORS = np.array(
    [
        [[1.18, 1.28, 1.28, 1.21, 1.09, 0.95, 0.88], [1.10, 1.20, 1.23, 1.20, 1.18, 1.20, 1.20]],
        [
            [0.998, 0.990, 0.984, 0.983, 0.986, 0.981, 0.963],
            [0.996, 0.986, 0.975, 0.968, 0.973, 0.995, 0.995],
        ],
        [[1.00, 0.99, 0.97, 0.94, 0.86, 0.68, 0.54], [0.99, 0.98, 0.95, 0.92, 0.87, 0.78, 0.70]],
    ]
)


@dataclass(frozen=True)
class Upright:
    """The inside of a cylinder, or of a box if it has a size `across_m` the motion."""

    width_m: float = 0.064
    height_m: float = 0.2
    across_m: float | None = None
    fill: float = 0.5
    empty_kg: float = 0.03
    density: float = 1000.0

    def __str__(self) -> str:
        sizes = (self.width_m, self.across_m, self.height_m)
        centimetres = "x".join(f"{100 * size:g}" for size in sizes if size)
        return f"{'box' if self.across_m else 'upright'}:{centimetres}"

    @property
    def volume_m3(self) -> float:
        return self.width_m * (self.across_m or np.pi * self.width_m / 4) * self.height_m

    @property
    def contents_kg(self) -> float:
        return self.density * self.fill * self.volume_m3

    @property
    def depth_m(self) -> float:
        return self.fill * self.height_m

    @property
    def inertia_kgm2(self) -> float:
        """Of the empty container, a thin shell, about its centre."""
        return self.empty_kg * (self.height_m**2 / 12 + self.width_m**2 / 8)

    @property
    def frozen_inertia_kgm2(self) -> float:
        """Of contents that cannot move, about their centre."""
        sideways_m2 = self.width_m**2 / (12 if self.across_m else 16)
        return self.contents_kg * (self.depth_m**2 / 12 + sideways_m2)

    @property
    def round_width_m(self) -> float:
        """The width of the deep cylinder that rings alike."""
        return self.width_m * (2 * _BESSEL_ROOTS[0] / np.pi if self.across_m else 1.0)


class Modes(NamedTuple):
    """Each is a mass on a spring, `above_m` the centre of the liquid."""

    mass_kg: Array
    above_m: Array
    rad_s: Array
    decay_per_s: Array


def slosh_modes(viscosity_cst: float, container: Upright) -> Modes:
    """The three lowest that a sideways push drives, with a clean wall.

    The mass that the first loses in a thick liquid still creeps to the level, as a fourth.
    """
    width, depth, viscosity = container.width_m, container.depth_m, 1e-6 * viscosity_cst
    k = np.pi * _ODD / width if container.across_m else 2 * _BESSEL_ROOTS / width
    tanh, floor = np.tanh(k * depth), 2 * k / np.sinh(np.minimum(2 * k * depth, 50))
    if container.across_m:
        shares = 8 * tanh / ((np.pi * _ODD) ** 2 * k * depth)
        wall_per_m = 2 / container.across_m + 2 / width + floor * (1 - 2 * depth / width)
    else:
        shares = 2 * tanh / ((_BESSEL_ROOTS**2 - 1) * k * depth)
        side = (_BESSEL_ROOTS**2 + 1) / (_BESSEL_ROOTS**2 - 1)
        wall_per_m = 2 * side / width + floor * (1 - 2 * depth / width)
    rad_s, bulk = np.sqrt(GRAVITY * k * tanh), 2 * viscosity * k**2
    shallowness = np.minimum((1 - tanh) / (1 - _SHALLOW_TANH), 1)
    decay, resonance, mass = (
        (1 - shallowness) * np.interp(np.log(bulk / rad_s), _BULK_RATIOS, deep)
        + shallowness * np.interp(np.log(bulk / rad_s), _BULK_RATIOS, shallow)
        for deep, shallow in _FACTORS
    )
    decay *= np.sqrt(viscosity * rad_s / 8) * wall_per_m + bulk
    above_m = depth / 2 - 2 / k * np.tanh(k * depth / 2)
    return Modes(
        container.contents_kg * np.r_[mass * shares, (1 - mass[0]) * shares[0]],
        np.r_[above_m, above_m[0]],
        np.r_[resonance * rad_s, rad_s[0]],
        np.r_[decay, _CREEPING_RATIO * rad_s[0]],
    )
