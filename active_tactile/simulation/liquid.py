"""Liquid in bottles that lie on their sides and are rocked: nonlinear shallow water in a pipe."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import jve

GRAVITY = 9.81
DENSITY = 1000.0
STEP_S = 0.005
CELLS = 32

# Four fading memories reproduce the pipe's impedance from the slowest shake to the overtones.
_MEMORY_RATES = np.array([0.6, 2.5, 9.0, 35.0])
_MATCHED_RAD_S = 2 * np.pi * np.geomspace(0.2, 4.0, 24)

# The wetted share of a circle against the level, which is in radii above the axis.
_ARC = np.linspace(-np.pi / 2, np.pi / 2, 129)
_LEVELS = np.sin(_ARC)
_WETTED = 0.5 + (_ARC + np.sin(_ARC) * np.cos(_ARC)) / np.pi


@dataclass(frozen=True)
class Bottle:
    """A cylinder, with the share of it that is filled and its inertia when empty."""

    radius_m: float = 0.04
    length_m: float = 0.25
    fill: float = 0.5
    inertia_kgm2: float = 0.004


def pipe_impedance(
    viscosity_cst: ArrayLike, omega_rad_s: ArrayLike, radius_m: float
) -> NDArray[np.complex128]:
    """Z of oscillating pipe flow: Re Z is the drag rate in 1/s, and Im Z / ω the inertia factor."""
    omega = np.asarray(omega_rad_s, dtype=float)
    z = 1j**1.5 * radius_m * np.sqrt(omega / (1e-6 * np.asarray(viscosity_cst, dtype=float)))
    # 1 − 2J₁/(zJ₀) = −J₂/J₀, which does not cancel for thick liquids.
    return -1j * omega * jve(0, z) / jve(2, z)


def drag_terms(viscosity_cst: float, radius_m: float) -> NDArray[np.float64]:
    """m, r and the wⱼ of Z(s) ≈ m s + r + Σ wⱼ s/(s + λⱼ).

    In this form the drag can be integrated in time, so every frequency in the flow meets its own Z
    and the simulator need not be told that of the shake.
    """
    impedance = pipe_impedance(viscosity_cst, _MATCHED_RAD_S, radius_m)
    s = 1j * _MATCHED_RAD_S[:, None]
    basis = np.hstack([s, np.ones_like(s), s / (s + _MEMORY_RATES)])
    rows, wanted = np.vstack([basis.real, basis.imag]), np.r_[impedance.real, impedance.imag]
    return np.linalg.lstsq(rows, wanted, rcond=None)[0]


class Liquid:
    """A batch of bottles of one shape, each with its own viscosity and fill."""

    def __init__(self, viscosities_cst: Sequence[float], fills: ArrayLike, bottle: Bottle) -> None:
        count = len(viscosities_cst)
        self._cell_m = bottle.length_m / CELLS
        self._level_heads = GRAVITY * bottle.radius_m * _LEVELS / self._cell_m
        cell_weight = DENSITY * GRAVITY * np.pi * bottle.radius_m**2 * self._cell_m
        self._cell_moments = cell_weight * self._cell_m * (np.arange(CELLS) - (CELLS - 1) / 2)

        terms = np.array([drag_terms(each, bottle.radius_m) for each in viscosities_cst]).T
        self._inertia = terms[0]
        self._drag = terms[1]
        self._memory_drag = terms[2:, None, :]
        self._fading = np.exp(-_MEMORY_RATES * STEP_S)[:, None, None]

        # A staggered grid: the wetted share in each cell, and flow at the faces between cells.
        self._wetted = np.ones((CELLS, count)) * np.asarray(fills, dtype=float)
        self._speed = np.zeros((CELLS + 1, count))
        self._flux = np.zeros((CELLS + 1, count))
        self._memory = np.zeros((len(_MEMORY_RATES), CELLS - 1, count))

    def advance(self, tilts_rad: NDArray[np.float64]) -> NDArray[np.float64]:
        """Take one STEP_S for each column of (bottles, steps), giving gravity's moments in N·m."""
        moments = np.empty(tilts_rad.shape)
        for step, pull in enumerate(GRAVITY * np.sin(tilts_rad.T)):
            # The flow leads the level by half a step, so the level belongs to this tilt's instant.
            moments[:, step] = np.einsum("c,cb->b", self._cell_moments, self._wetted)
            self._accelerate(pull)
            self._transport()
        return moments

    def _accelerate(self, pull: NDArray[np.float64]) -> None:
        wetted, speed, inner = self._wetted, self._speed, self._speed[1:-1]
        head = np.interp(wetted, _WETTED, self._level_heads)
        # Upwind advection that conserves momentum gives bores their true speed and loss.
        carried = (self._flux[1:] + self._flux[:-1]) * (speed[1:] - speed[:-1])
        forward = (self._flux[1:] + self._flux[:-1]) > 0
        advection = carried[:-1] * forward[:-1] + carried[1:] * ~forward[1:]
        advection /= (wetted[1:] + wetted[:-1]) * self._cell_m + 1e-9
        force = pull - (head[1:] - head[:-1]) - advection - self._drag * inner
        force -= self._memory.sum(axis=0)
        # The drag is taken at the middle of the step, which is stable for any viscosity.
        change = force / (self._inertia / STEP_S + (self._drag + self._memory_drag.sum(axis=0)) / 2)
        inner += change
        self._memory += self._memory_drag * change
        self._memory *= self._fading

    def _transport(self) -> None:
        wetted, inner = self._wetted, self._speed[1:-1]
        self._flux[1:-1] = inner * np.where(inner > 0, wetted[:-1], wetted[1:])
        wetted -= (self._flux[1:] - self._flux[:-1]) * (STEP_S / self._cell_m)
