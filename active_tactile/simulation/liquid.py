"""Liquid in a bottle that lies on its side and is rocked: nonlinear, dispersive shallow water.

The forces on the flow are those of the shallow-water equations, on a staggered grid. They are
resolved into sine modes, and each mode answers with the inertia and drag that `lying`
gives it. So small waves follow that theory, and large ones steepen into undular bores.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from active_tactile.features.compiled import compiled
from active_tactile.simulation.lying import (
    GRAVITY,
    BottleSize,
    impedance,
    inviscid_rad_s,
    section,
)
from active_tactile.simulation.wall import Wall, wall_decay_per_s

DENSITY = 1000.0
STEP_S = 0.005
CELLS = 32

Array = NDArray[np.float64]

_CLEAN = Wall()
_ORDERS = np.arange(1, CELLS)
# From the faces between cells to the modes, and back: the matrix is its own inverse.
_SINES = np.sqrt(2 / CELLS) * np.sin(np.pi * np.outer(_ORDERS, _ORDERS) / CELLS)
_PLACES = (np.arange(CELLS) + 0.5) / CELLS - 0.5  # of the cells, in bottle lengths
_LARGEST_COURANT = 0.45  # Below a half, no cell gives more than it holds.

# Fading memories reproduce a mode's impedance from the slowest shake to the overtones.
_FADING = np.exp(-STEP_S * np.array([0.8, 3.0, 10.0, 32.0, 100.0]))
_MATCHED = 2j * np.pi * np.geomspace(0.2, 16.0, 24)

# The level in radii, against the wetted share. At the roof it goes on in a narrow slot
# (Preissmann's), whose level stands for the pressure in a cell that is full.
_SLOT_RADII = 1.0
_SHARES = np.linspace(0, 2, 1025)
_LEVELS = section(np.clip(_SHARES, 1e-9, 1 - 1e-9), 1.0).level_m
_RISES = np.where(_LEVELS[1:] < np.sqrt(1 - _SLOT_RADII**2 / 4), np.diff(_LEVELS), np.nan)
_LEVELS = np.cumsum(np.r_[-1, np.nan_to_num(_RISES, nan=np.pi * _SHARES[1] / _SLOT_RADII)])


@dataclass(frozen=True)
class Bottle(BottleSize):
    """A cylinder, with the share of it that is filled and its inertia when empty.

    `surface_decay_per_s` is what the line where the surface meets its wall adds to a slosh's decay.
    """

    fill: float = 0.5
    inertia_kgm2: float = 0.004
    surface_decay_per_s: float = 0.05
    empty_kg: float = 0.1
    density: float = DENSITY

    @property
    def contents_kg(self) -> float:
        return self.density * self.fill * self.volume_m3

    @property
    def frozen_inertia_kgm2(self) -> float:
        """Of contents that cannot move, about the axis of the rocking."""
        height_m = float(section(self.fill, self.radius_m).centroid_m)
        return self.contents_kg * (self.length_m**2 / 12 + height_m**2)


class Load(NamedTuple):
    """What the contents do to the hand, beyond their weight, at each step."""

    moment_nm: Array  # about the bottle's centre
    push_n: Array  # along its axis, towards the end that a positive tilt lowers


def frozen_load(bottle: Bottle, tilts_rad: Array, accelerations: Array) -> Load:
    """Of contents that cannot move: a pendulum that hangs below the axis."""
    mass_kg, height_m = bottle.contents_kg, section(bottle.fill, bottle.radius_m).centroid_m
    return Load(
        mass_kg * GRAVITY * height_m * np.sin(tilts_rad)
        - bottle.frozen_inertia_kgm2 * accelerations,
        -mass_kg * height_m * accelerations,
    )


def drag_terms(impedances: NDArray[np.complex128]) -> Array:
    """m, r and the wⱼ of Z(s) ≈ m s + r + Σ wⱼ s/(s + λⱼ), for each column of Z at `_MATCHED`.

    In this form the drag can be integrated in time, so every frequency in the flow meets its own Z
    and the simulator need not be told that of the shake. The terms are fitted as they are stepped.
    """
    half = _MATCHED[:, None] * STEP_S / 2
    memories = 2 * np.sinh(half) * (_FADING / (np.exp(2 * half) - _FADING) + 0.5)
    weights = np.abs(half) ** -0.5
    basis = weights * np.hstack([2 * np.sinh(half) / STEP_S, np.ones_like(half), memories])
    wanted = weights * impedances
    rows, columns = np.vstack([basis.real, basis.imag]), np.vstack([wanted.real, wanted.imag])
    return np.linalg.lstsq(rows, columns, rcond=None)[0].astype(np.float64)


class _Modes(NamedTuple):
    """Constants for each mode."""

    share: Array  # of the shallow-water force that moves it; the rest lifts the liquid
    lever_m: Array
    step_inertia: Array
    drag: Array
    memory_drag: Array  # (memories, modes)
    rad_s: float  # of the first mode,
    speed_per_rad: float  # and its speed when it tilts the surface by 1


class Liquid:
    """The contents of one bottle, at rest to begin with where gravity pulls by `slope` along it.

    `surface_rad` is the surface's tilt at each of the last steps.
    """

    def __init__(
        self, viscosity_cst: float, bottle: Bottle, wall: Wall = _CLEAN, slope: float = 0.0
    ) -> None:
        self._bottle, self._wall, self.surface_rad = bottle, wall, np.zeros(0)
        fill, cut = bottle.fill, section(bottle.fill, bottle.radius_m)
        wavenumbers = np.pi * _ORDERS / bottle.length_m
        on_grid = 2 * CELLS / bottle.length_m * np.sin(np.pi * _ORDERS / (2 * CELLS))
        surface = bottle.surface_decay_per_s
        inertia, drag, *memory_drag = drag_terms(
            impedance(_MATCHED[:, None], viscosity_cst, fill, bottle, surface, _ORDERS)
        )
        # A short wave stirs only the top of the liquid.
        unstirred_m = cut.depth_m - 2 / wavenumbers * np.tanh(wavenumbers * cut.depth_m / 2)
        rad_s = float(inviscid_rad_s(fill, bottle))
        self._tilt_per_shift = float(12 * cut.depth_m / (fill * bottle.length_m))
        self._modes = _Modes(
            share=inviscid_rad_s(fill, bottle, _ORDERS) ** 2 / (GRAVITY * cut.depth_m * on_grid**2),
            lever_m=cut.lever_m - unstirred_m,
            # The drag is taken at the middle of the step, which is stable for any viscosity.
            step_inertia=inertia / STEP_S + (drag + np.sum(memory_drag, axis=0)) / 2,
            drag=drag,
            memory_drag=np.array(memory_drag),
            rad_s=rad_s,
            speed_per_rad=float(
                np.sqrt(CELLS / 2) * np.pi * bottle.length_m**2 * rad_s / (24 * cut.depth_m)
            ),
        )
        self._wetted = _settled(bottle, slope)
        self._flux = np.zeros(CELLS + 1)
        self._speeds = np.zeros(CELLS + 1)
        self._flow = np.zeros((1 + len(_FADING), CELLS - 1))  # each mode's speed and memories

    def advance(self, tilts_rad: Array, accelerations: Array) -> Load:
        """Take one STEP_S for each tilt."""
        bottle = self._bottle
        shifted, swung, pushed = _advance(
            self._wetted,
            self._flux,
            self._speeds,
            self._flow,
            self._modes,
            self._wall,
            bottle.radius_m,
            bottle.length_m / CELLS,
            np.stack([GRAVITY * np.sin(tilts_rad), accelerations]),
        )
        self.surface_rad = self._tilt_per_shift * shifted
        frozen = frozen_load(bottle, tilts_rad, accelerations)
        weight_nm = bottle.density * bottle.volume_m3 * GRAVITY * bottle.length_m
        return Load(
            frozen.moment_nm + weight_nm * shifted + bottle.contents_kg * swung,
            frozen.push_n - bottle.contents_kg * pushed,
        )


def _settled(bottle: Bottle, slope: float) -> Array:
    """Each cell's wetted share under a flat surface."""
    if not slope:
        return np.full(CELLS, bottle.fill)
    rises = slope * _PLACES * bottle.length_m / bottle.radius_m
    levels = np.linspace(-2, 4, 601)
    fills = np.interp(levels[:, None] + rises, _LEVELS, _SHARES).mean(axis=1)
    return np.interp(np.interp(bottle.fill, fills, levels) + rises, _LEVELS, _SHARES)


@compiled()
def _advance(
    wetted: Array,
    flux: Array,
    speeds: Array,
    flow: Array,
    modes: _Modes,
    wall: Wall,
    radius_m: float,
    cell_m: float,
    drive: Array,
) -> Array:
    """Step the first four in place, by gravity's pull and the angular acceleration in `drive`.

    Gives (3, steps): the mean of the wetted share times the place, and the flow's mean acceleration
    with and without its lever. The flow leads the level by half a step.
    """
    results = np.zeros((3, drive.shape[1]))
    uniform = np.zeros(CELLS - 1)
    for face in range(CELLS - 1):
        for mode in range(CELLS - 1):
            uniform[mode] += _SINES[face, mode]
    heads, forces = np.empty(CELLS), np.empty(CELLS - 1)
    fastest = _LARGEST_COURANT * cell_m / STEP_S

    for step in range(drive.shape[1]):
        for cell in range(CELLS):
            results[0, step] += wetted[cell] * _PLACES[cell] / CELLS
            place = wetted[cell] / _SHARES[1]
            below = min(max(int(place), 0), len(_LEVELS) - 2)  # Nothing else checks this index.
            level = _LEVELS[below] + (place - below) * (_LEVELS[below + 1] - _LEVELS[below])
            heads[cell] = GRAVITY * radius_m * level

        for mode in range(CELLS - 1):
            forces[mode] = uniform[mode] * (drive[0, step] + modes.lever_m[mode] * drive[1, step])
        for face in range(1, CELLS):
            # Upwind advection that conserves momentum gives bores their true speed and loss.
            carried = max(flux[face - 1] + flux[face], 0.0) * (speeds[face] - speeds[face - 1])
            carried += min(flux[face] + flux[face + 1], 0.0) * (speeds[face + 1] - speeds[face])
            advection = carried / (wetted[face - 1] + wetted[face] + 1e-9)
            force = (heads[face - 1] - heads[face] - advection) / cell_m
            for mode in range(CELLS - 1):
                forces[mode] += _SINES[face - 1, mode] * force

        for face in range(1, CELLS):
            speeds[face] = 0.0
        for mode in range(CELLS - 1):
            force = modes.share[mode] * forces[mode] - modes.drag[mode] * flow[0, mode]
            for memory in range(len(_FADING)):
                force -= flow[1 + memory, mode]
            lost = 0.0
            if mode == 0:
                lost = 2 * wall_decay_per_s(wall, modes.rad_s, flow[0, 0] / modes.speed_per_rad)
            change = (force - lost * flow[0, mode]) / (modes.step_inertia[mode] + lost)
            flow[0, mode] += change
            for memory in range(len(_FADING)):
                flow[1 + memory, mode] += modes.memory_drag[memory, mode] * change
                flow[1 + memory, mode] *= _FADING[memory]
            acceleration = uniform[mode] * change / (CELLS * STEP_S)
            results[1, step] += modes.lever_m[mode] * acceleration
            results[2, step] += acceleration
            speed = flow[0, mode]
            for face in range(1, CELLS):
                speeds[face] += _SINES[mode, face - 1] * speed

        for face in range(1, CELLS):
            speed = min(max(speeds[face], -fastest), fastest)
            flux[face] = speed * (wetted[face - 1] if speed > 0 else wetted[face])
        for cell in range(CELLS):
            wetted[cell] -= (flux[cell + 1] - flux[cell]) * STEP_S / cell_m
    return results
