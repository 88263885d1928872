"""The slosh modes of any container, by potential flow: one solver for every shape.

The potential φ is a sum of harmonic polynomials, less their means over the free surface S (the
Trefftz method). With Aᵢⱼ = ∮ φᵢ ∂ₙφⱼ and Bᵢⱼ = ∫_S φᵢφⱼ, the modes solve Ac = κBc, and ω² = gκ.
Every integral is over the liquid's surface, so the inside needs no mesh of its own.
"""

from collections.abc import Iterable
from contextlib import ContextDecorator
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from active_tactile.viscosity.containers import Container, cut

Array = NDArray[np.float64]

GRAVITY = 9.81
DENSITY = 1000.0  # of the masses here, in kg/m³
_DEGREE = 10
_POINTS_PER_RADIUS = 6
_RANK_TOLERANCE = 1e-9
_DEEP = 1.75  # in lengths of the surface. Below this depth a mode has under 0.5% of its speed.
_SAME_MODE = 0.03  # Modes whose κ are this close, as a round container's pairs, ring as one.
# On a busy computer, BLAS threads that wait for each other make the solver tens of times slower.
_ON_ONE_THREAD: ContextDecorator = threadpool_limits.wrap(limits=1)


class Mode(NamedTuple):
    """A mode that rocking drives, as a mass on a spring. `mode_table` gives arrays of each field.

    The integrals are for ∫|∇φ|² = 1 over the liquid.
    """

    rad_s: Array  # without viscosity
    mass_kg: Array  # of water
    height_m: Array  # of that mass above the bottom, for the torque of the liquid's pressure
    wall_per_m: Array  # ∫|∇φ|² over the wall
    bulk_per_m2: Array  # ∮ ∂ₙ|∇φ|²
    level_m: Array  # the surface's height above the bottom
    length_m: Array  # and its length along the motion


@_ON_ONE_THREAD
def slosh_modes(container: Container, fill: float, count: int = 1) -> list[Mode]:
    """The modes that hold most mass, the heaviest first. Only the first two or three are exact."""
    level_m = container.level_m(fill)
    wall, waterline = cut(container.triangles, level_m)
    length_m, middle = np.ptp(waterline[..., 0]), waterline.mean(axis=(0, 1))
    # Polynomials that had to stay flat down a long column would have little left for the wave.
    floor_m = level_m - _DEEP * np.ptp(waterline, axis=(0, 1)).max()
    above, rim = cut(-wall[:, ::-1], -floor_m)
    wall = -np.concatenate([above, _fan(rim, -np.r_[middle[:2], floor_m])])[:, ::-1]
    centre = (wall.min(axis=(0, 1)) + wall.max(axis=(0, 1))) / 2
    size = np.linalg.norm(wall - centre, axis=-1).max()
    (wet, wet_areas), (free, free_areas) = (
        _quadrature((part - centre) / size) for part in (wall, _fan(waterline, middle))
    )
    points, areas = np.r_[wet, free], np.r_[wet_areas, free_areas]
    on_wall, on_surface, surface = slice(len(wet)), slice(len(wet), None), free_areas[:, 2]

    values, slopes = _harmonics(points), _derivatives()
    basis = values[:, 1:] - surface @ values[on_surface, 1:] / surface.sum()
    energy = np.sum([(basis.T * areas[:, k]) @ values @ slopes[k][:, 1:] for k in range(3)], 0)
    scales = 1 / np.sqrt(np.diag(energy))
    sizes, turn = np.linalg.eigh((energy + energy.T) / 2 * np.outer(scales, scales))
    kept = sizes > _RANK_TOLERANCE * sizes.max()
    white = scales[:, None] * turn[:, kept] / np.sqrt(sizes[kept])
    waves = basis[on_surface] @ white
    inverse_kappas, shapes = np.linalg.eigh((waves.T * surface) @ waves)
    real = inverse_kappas > 1e-3 * inverse_kappas.max()  # The rest leave the surface level.
    kappas, shapes = 1 / inverse_kappas[real], shapes[:, real]
    pushes = kappas * ((surface * free[:, 0]) @ waves @ shapes)  # κ ∫_S xφ, the root of the mass

    modes = []
    for _ in range(count):
        same = np.abs(kappas / kappas[np.abs(pushes).argmax()] - 1) < _SAME_MODE
        push = np.linalg.norm(pushes[same])
        shares, pushes = pushes[same] / push, pushes * ~same
        weights = white @ shapes[:, same] @ shares
        flow = slopes[:, :, 1:] @ weights
        speeds, shears = values @ flow.T, np.tensordot(values, slopes @ flow.T, (1, 1))
        spin = (basis @ weights) @ np.cross(points, areas)[:, 1]
        fields = (
            np.sqrt(GRAVITY * shares**2 @ kappas[same] / size),
            DENSITY * push**2 * size**3,
            centre[2] + size * spin / push,
            np.linalg.norm(wet_areas, axis=1) @ np.square(speeds[on_wall]).sum(axis=1) / size,
            2 * np.einsum("pi,pij,pj->", areas, shears, speeds) / size**2,
        )
        modes.append(Mode(*np.array([*fields, level_m, length_m])))
    return modes


def mode_table(container: Container, fills: Iterable[float]) -> Mode:
    """The heaviest mode at each fill."""
    return Mode(*np.transpose([slosh_modes(container, fill)[0] for fill in fills]))


def scaled(mode: Mode, factors: Array | float) -> Mode:
    """The same mode in containers that are larger by these factors."""
    powers = Mode(*np.array([-0.5, 3, 1, -1, -2, 1, 1]))
    return Mode(*(value * factors**power for value, power in zip(mode, powers, strict=True)))


def _fan(edges: Array, apex: Array) -> Array:
    """Triangles whose signed areas cover any plane figure with these edges."""
    return np.concatenate([np.broadcast_to(apex, (len(edges), 1, 3)), edges], axis=1)


def _quadrature(triangles: Array) -> tuple[Array, Array]:
    """Gauss points, and each one's area along the normal. Longer sides get more of them."""
    sides = np.linalg.norm(np.roll(triangles, 1, axis=1) - np.roll(triangles, -1, axis=1), axis=2)
    order = (sides.argmin(axis=1)[:, None] + np.arange(3)) % 3
    a, b, c = np.take_along_axis(triangles, order[..., None], axis=1).swapaxes(0, 1)
    counts = (2 + _POINTS_PER_RADIUS * np.c_[sides.max(axis=1), sides.min(axis=1)]).astype(int)
    points, areas = [], []
    for along, across in np.unique(counts, axis=0).tolist():
        (u, du), (v, dv) = _gauss(along), _gauss(across)
        own = (counts == (along, across)).all(axis=1)
        out, over = (b - a)[own], (c - b)[own]
        steps = np.stack([np.repeat(u, across), np.outer(u, v).ravel()], axis=1)
        points.append(a[own, None] + steps @ np.stack([out, over], axis=1))
        areas.append(np.cross(out, over)[:, None] * np.outer(u * du, dv).reshape(-1, 1))
    return np.concatenate(points, axis=None).reshape(-1, 3), np.concatenate(
        areas, axis=None
    ).reshape(-1, 3)


@cache
def _gauss(count: int) -> tuple[Array, Array]:
    """Points and weights from 0 to 1."""
    points, weights = np.polynomial.legendre.leggauss(count)
    return (points + 1) / 2, weights / 2


def _harmonics(points: Array) -> Array:
    """(points, polynomials): the real solid harmonics up to _DEGREE, the constant first."""
    x, y, z = points.T.copy()
    squares, columns = x * x + y * y + z * z, []
    for m in range(_DEGREE + 1):
        turning = (x + 1j * y) ** m
        parts = [turning.real.copy(), turning.imag.copy()][: 1 + (m > 0)]
        before, legendre = 0 * z, 1 + 0 * z
        for n in range(m, _DEGREE + 1):
            columns += [legendre * part for part in parts]
            after = ((2 * n + 1) * z * legendre - (n + m) * squares * before) / (n - m + 1)
            before, legendre = legendre, after
    return np.array(columns).T


@cache
def _derivatives() -> Array:
    """(3, polynomials, polynomials): a harmonic's derivatives are sums of the others."""
    points, step = np.random.default_rng(0).normal(size=(400, 3)), 1e-5
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    changes = [_harmonics(points + each) - _harmonics(points - each) for each in step * np.eye(3)]
    return np.linalg.pinv(_harmonics(points)) @ changes / (2 * step)
