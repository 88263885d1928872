"""How a liquid sloshes along a cylinder that lies on its side, by linear theory.

Mode n has the wavenumber k = nπ/L and, without drag, the frequency ω = √(gk tanh kH), where H is
the wetted area over the surface's width. It rings at the roots s of s Z(s) + ω² = 0, with

    Z(s) = P(s) + a √(νω)/R + b (νk/R) / (1 + c sν/gR) − d s tanh²(kH) + 2γₛ.

P is the impedance of oscillating pipe flow (Womersley), in the pipe of radius R that has the same
area over wetted perimeter. It gives most of the drag. The next two terms are for the vertical flow
along the walls, which a thick liquid resists until it acts as a spring, and d is for the round
section. These four constants are fitted to OpenFOAM: see benchmarks/results/liquid.md. γₛ is the
decay at the line where the surface meets the wall, which belongs to the bottle.

Viscosities and fills may be arrays, which broadcast.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import jve

from active_tactile.errors import InputError
from active_tactile.viscosity.containers import parse_container

GRAVITY = 9.81

_A, _B, _C, _D = 0.31, 4.0, 15.5, 0.085

_ARCS = np.linspace(0, np.pi, 2049)  # half the angle that the wetted wall spans
_FILLS = (_ARCS - np.sin(_ARCS) * np.cos(_ARCS)) / np.pi
_STEPS = 12
_LARGEST_DAMPING_RATIO = 0.65
_POISEUILLE_INERTIA = 4 / 3


@dataclass(frozen=True)
class BottleSize:
    """The inside of a cylinder."""

    radius_m: float = 0.04
    length_m: float = 0.25

    @classmethod
    def parse(cls, text: str) -> Self:
        """From length × width in cm, such as `25x8`."""
        container = parse_container(text)
        if container.kind != "lying":
            raise InputError(f"a bottle lies on its side, as in 25x8; {container} is a container")
        length_m, width_m = container.sizes_m
        return cls(radius_m=width_m / 2, length_m=length_m)

    def __str__(self) -> str:
        return f"{100 * self.length_m:g}x{200 * self.radius_m:g}"

    @property
    def volume_m3(self) -> float:
        return np.pi * self.radius_m**2 * self.length_m


class Section(NamedTuple):
    """The liquid's cross-section at rest. Heights count upwards from the bottle's axis."""

    depth_m: NDArray[np.float64]  # area over the surface's width
    hydraulic_radius_m: NDArray[np.float64]  # twice the area over the wetted perimeter
    level_m: NDArray[np.float64]
    centroid_m: NDArray[np.float64]

    @property
    def lever_m(self) -> NDArray[np.float64]:
        """ℓ: rocking by φ drives the slosh with gφ + ℓφ″, and a slosh X has the moment gX + ℓX″."""
        return self.level_m - 2 * self.centroid_m


class SloshMode(NamedTuple):
    """γ and ω₀/2π of q″ + 2γq′ + ω₀²q = 0, which rings at √(ω₀² − γ²)."""

    decay_per_s: NDArray[np.float64]
    resonance_hz: NDArray[np.float64]


def section(fill: ArrayLike, radius_m: float) -> Section:
    """Of a circle whose share `fill` is wetted."""
    area = np.pi * np.asarray(fill, dtype=float)  # in radii squared
    arc = np.interp(area / np.pi, _FILLS, _ARCS)
    return Section(
        depth_m=radius_m * area / (2 * np.sin(arc)),
        hydraulic_radius_m=radius_m * area / arc,
        level_m=-radius_m * np.cos(arc),
        centroid_m=-radius_m * 2 / 3 * np.sin(arc) ** 3 / area,
    )


def inviscid_rad_s(
    fill: ArrayLike, bottle: BottleSize, order: ArrayLike = 1
) -> NDArray[np.float64]:
    """The angular frequency of a mode without any drag."""
    wavenumber = np.pi * np.asarray(order) / bottle.length_m
    depth_m = section(fill, bottle.radius_m).depth_m
    return np.sqrt(GRAVITY * wavenumber * np.tanh(wavenumber * depth_m))


def impedance(
    s: ArrayLike,
    viscosity_cst: ArrayLike,
    fill: ArrayLike,
    bottle: BottleSize,
    surface_decay_per_s: ArrayLike = 0.0,
    order: ArrayLike = 1,
) -> NDArray[np.complex128]:
    """Z(s) in 1/s. At s = iω, Re Z is the drag rate and Im Z / ω the inertia factor."""
    s = np.asarray(s, dtype=complex)
    viscosity = 1e-6 * np.asarray(viscosity_cst, dtype=float)
    depth_m, radius_m, _, _ = section(fill, bottle.radius_m)
    wavenumber = np.pi * np.asarray(order) / bottle.length_m
    z = radius_m * np.sqrt(-s / viscosity)
    return (
        # 1 − 2J₁/(zJ₀) = −J₂/J₀, which does not cancel for thick liquids.
        -s * jve(0, z) / jve(2, z)
        + _A * np.sqrt(viscosity * inviscid_rad_s(fill, bottle, order)) / radius_m
        + _B * viscosity * wavenumber / (radius_m + _C * s * viscosity / GRAVITY)
        - _D * s * np.tanh(wavenumber * depth_m) ** 2
        + 2 * np.asarray(surface_decay_per_s)
    )


def slosh_mode(
    viscosity_cst: ArrayLike,
    fill: ArrayLike,
    bottle: BottleSize,
    surface_decay_per_s: ArrayLike = 0.0,
) -> SloshMode:
    """The oscillator with the roots of the first mode: what a fit to a small ring-down finds.

    A liquid too thick to ring gets the oscillator that matches it at a damping ratio of 0.65.
    """
    inviscid = inviscid_rad_s(fill, bottle)
    decay, omega = np.zeros_like(inviscid), inviscid
    for _ in range(_STEPS):
        ratio = np.minimum(decay / omega, _LARGEST_DAMPING_RATIO)
        root = omega * (1j * np.sqrt(1 - ratio**2) - ratio)
        # The chord m s + r of Z, through the root and its conjugate, gives the next root.
        value = impedance(root, viscosity_cst, fill, bottle, surface_decay_per_s)
        inertia = value.imag / root.imag
        omega = np.sqrt(omega**2 + (inviscid**2 - inertia * omega**2) / _POISEUILLE_INERTIA)
        decay = (value.real - inertia * root.real) * (omega / inviscid) ** 2 / 2
    return SloshMode(decay, omega / (2 * np.pi))
