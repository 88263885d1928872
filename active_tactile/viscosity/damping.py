"""How a viscous liquid's slosh mode decays and rings, in any container.

The mode rings at the roots s of s Z(s) + ω² = 0, where ω is its frequency without viscosity, and

    Z(s) = P(s) + ν ∮ ∂ₙ|∇φ|².

The second term is the loss in the bulk. P is the impedance of oscillating pipe flow (Womersley), in
the pipe whose wall has the same ∫|∇φ|². For a thin liquid that is the wall's boundary layer, and
for a thick one, Poiseuille flow. Losses that are not viscous are left out.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import jve

from active_tactile.viscosity.modes import Array, Mode

# The Navier-Stokes equations differ from this theory where the surface clings to the wall: the wall
# takes more, and a thick liquid's surface is stiffer. `python -m benchmarks.upright.damping` fits
# both numbers to upright and lying containers together.
WALL_FACTOR = 1.35
STIFFENING_LIMIT = 0.35

_STEPS = 12
_LARGEST_DAMPING_RATIO = 0.65
_POISEUILLE_INERTIA = 4 / 3


class Pole(NamedTuple):
    """γ and ω₀/2π of q″ + 2γq′ + ω₀²q = 0, which rings at √(ω₀² − γ²)."""

    decay_per_s: Array
    resonance_hz: Array


def pole(
    mode: Mode,
    viscosity_cst: ArrayLike,
    wall_factor: float = WALL_FACTOR,
    stiffening_limit: float = STIFFENING_LIMIT,
) -> Pole:
    """What a fit to a small ring-down finds. The mode's fields and the viscosity broadcast.

    A liquid too thick to ring gets the oscillator that matches it at a damping ratio of 0.65.
    """
    viscosity = 1e-6 * np.asarray(viscosity_cst, dtype=float)
    bulk = viscosity * mode.bulk_per_m2 / 2
    wall, omega, inertia = 0 * bulk, mode.rad_s, 1.0
    for _ in range(_STEPS):
        ratio = np.minimum((wall + bulk * omega**2 / mode.rad_s**2) / omega, _LARGEST_DAMPING_RATIO)
        root = omega * (1j * np.sqrt(1 - ratio**2) - ratio)
        z = 2 / mode.wall_per_m * np.sqrt(-root / viscosity)
        pipe = -root * jve(0, z) / jve(2, z)  # 1 − 2J₁/(zJ₀) = −J₂/J₀, which does not cancel.
        # The chord of P through the root and its conjugate gives the next root.
        inertia = pipe.imag / root.imag
        omega = np.sqrt(omega**2 + (mode.rad_s**2 - inertia * omega**2) / _POISEUILLE_INERTIA)
        wall = (pipe.real - inertia * root.real) * (omega / mode.rad_s) ** 2 / 2
    stiffening = 1 / (mode.rad_s / bulk + 1 / stiffening_limit)
    return Pole(
        wall_factor * wall + bulk * (omega / mode.rad_s) ** 2,
        omega * (1 + stiffening) / (2 * np.pi),
    )
