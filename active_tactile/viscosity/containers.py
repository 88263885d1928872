"""Containers: from a name or a mesh to the inside in its pose. No other file knows a shape.

An inside is a closed surface of triangles, (triangles, corners, xyz) in metres, anticlockwise as
seen from outside. The motion is along x, the rocking axis along y, and z is up from the bottom.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import brentq

from active_tactile.errors import InputError

Array = NDArray[np.float64]

ANY_UPRIGHT = "upright"
UPRIGHT_WIDTHS_CM = (4.0, 15.0)
MOST_TRIANGLES = 20_000
_MOST_MESH_BYTES = 400 * MOST_TRIANGLES  # as text
_MESH_SIZES_M = (0.03, 0.5)
_SIDES = 32  # of the polygon that stands for a circle
_OUTLINE_LEVELS = 33
_NAMES = "upright, upright:6.4x20, box:7x7.5x20 or lying:25x8"
# What each size is, and its limits in cm.
_SIZES: dict[str, dict[str, tuple[float, float]]] = {
    "upright": {"width": UPRIGHT_WIDTHS_CM, "height": (4, 50)},
    "box": {"length along the motion": (4, 35), "width across it": (3, 20), "height": (4, 50)},
    "lying": {"length": (12, 35), "width": (2, 21)},
}
# The limits of the second size over the first.
_PROPORTIONS = {"upright": (0.7, 10), "box": (0.1, 5), "lying": (0.15, 0.6)}


@dataclass(frozen=True)
class Container:
    """If it is not `sized`, the inside is only a usual one of its kind."""

    name: str
    triangles: Array = field(compare=False, repr=False)
    sized: bool = True
    volume_m3: float = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "volume_m3", volume_of(self.triangles))

    def __str__(self) -> str:
        return self.name

    @property
    def kind(self) -> str:
        """`upright`, `box`, `lying` or `mesh`."""
        kind = self.name.partition(":")[0]
        return kind if kind in _SIZES else "mesh"

    @property
    def sizes_m(self) -> tuple[float, ...]:
        """Those in its name, if it has any."""
        sizes = self.name.partition(":")[2] if self.kind in _SIZES else ""
        return tuple(float(size) / 100 for size in sizes.split("x") if size)

    @property
    def height_m(self) -> float:
        return float(self.triangles[..., 2].max())

    def level_m(self, fill: float) -> float:
        """The surface's height, when this share of the volume is filled."""

        def excess(level_m: float) -> float:
            wall, _ = cut(self.triangles, level_m)
            return volume_of(wall - [0, 0, level_m]) / self.volume_m3 - fill

        return float(brentq(excess, 0, (1 + 1e-6) * self.height_m, xtol=1e-7))

    @cached_property
    def outline_m(self) -> Array:
        """(corners, 2): x and z of the polygon that is seen along the rocking axis."""
        levels = self.height_m * np.linspace(1e-6, 1 - 1e-6, _OUTLINE_LEVELS)
        waterlines = [cut(self.triangles, level)[1][..., 0] for level in levels]
        right, left = np.array([(each.max(), each.min()) for each in waterlines]).T
        return np.r_[np.c_[right, levels], np.c_[left, levels][::-1]]

    def stretched(self, factors: ArrayLike) -> "Container":
        """By one factor, or by one along each axis. It has no name."""
        return Container("", self.triangles * np.asarray(factors), self.sized)


def parse_container(name: str) -> Container:
    """From a name with inner sizes in cm. Sizes alone, such as `25x8`, are a lying bottle's."""
    text = name.strip().lower()
    if text == ANY_UPRIGHT:
        return Container(text, parse_container("upright:8x20").triangles, sized=False)
    if text.endswith(".stl"):
        raise InputError(
            "only `train` reads a mesh: run `active-tactile train --container FILE.stl -o "
            "model.npz`, and use that model"
        )
    kind, _, numbers = text.partition(":") if ":" in text else ("lying", "", text)
    number = r"\s*(\d{1,6}(?:[.,]\d{1,9})?)\s*(?:cm)?\s*"
    limits = _SIZES.get(kind := kind.strip(), {})
    match = re.fullmatch("[x×*]".join([number] * len(limits)), numbers[:100])
    if not (limits and match):
        raise InputError(f"a container is {_NAMES}, with inner sizes in cm, not {name[:40]!r}")
    sizes = [float(f"{float(each.replace(',', '.')):g}") for each in match.groups()]
    name = f"{kind}:" + "x".join(f"{size:g}" for size in sizes)
    if not _possible(kind, sizes):
        raise InputError(f"the container {name} {_why_impossible(kind, sizes)}")
    return Container(name, _inside(kind, np.array(sizes) / 100))


def read_container(text: str) -> Container:
    """From a name, or from an STL file of the inside, in metres with z up."""
    if not text.lower().endswith(".stl"):
        return parse_container(text)
    path = Path(text)
    triangles = _read_mesh(path)
    low, high = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    # Without colons its name cannot pass for one with sizes.
    return Container(path.name.replace(":", " "), triangles - [*(low + high)[:2] / 2, low[2]])


def revolved(radii_m: ArrayLike, heights_m: ArrayLike, name: str = "") -> Container:
    """An upright container with these radii at these heights, which rise from 0."""
    turn = np.arange(_SIDES) * (step := 2 * np.pi / _SIDES)
    circle = np.c_[np.cos(turn), np.sin(turn)] * np.sqrt(step / np.sin(step))  # of the same area
    return Container(name, _lofted(circle, np.asarray(radii_m), np.asarray(heights_m)))


def cut(triangles: Array, level_m: float) -> tuple[Array, Array]:
    """The triangles below a level, and the waterline's (edges, ends, xyz), anticlockwise."""
    wet = triangles[..., 2] < level_m
    count = wet.sum(axis=1)
    crossed = (count == 1) | (count == 2)
    tip_wet = count[crossed] == 1
    # Each crossed triangle is turned so that a is the corner that is alone on its side.
    order = ((wet[crossed] == tip_wet[:, None]).argmax(axis=1)[:, None] + np.arange(3)) % 3
    a, b, c = np.take_along_axis(triangles[crossed], order[..., None], axis=1).swapaxes(0, 1)
    ab, ac = (a + (end - a) * (level_m - a[:, 2:]) / (end - a)[:, 2:] for end in (b, c))
    pieces = [((a, ab, ac), tip_wet), ((ab, b, c), ~tip_wet), ((ab, c, ac), ~tip_wet)]
    wall = [triangles[count == 3], *(np.stack(corners, 1)[kept] for corners, kept in pieces)]
    edges = np.stack([ab, ac], axis=1)
    return np.concatenate(wall), np.where(tip_wet[:, None, None], edges[:, ::-1], edges)


def volume_of(triangles: Array) -> float:
    """Of a closed surface, or of one whose only opening is in a plane through the origin."""
    return float(np.linalg.det(triangles).sum() / 6)


def _possible(kind: str, sizes: list[float]) -> bool:
    (least, most), limits = _PROPORTIONS[kind], _SIZES[kind].values()
    within = all(low <= size <= high for size, (low, high) in zip(sizes, limits, strict=True))
    return within and least <= sizes[1] / sizes[0] <= most


def _why_impossible(kind: str, sizes: list[float]) -> str:
    wanted = ", then its ".join(
        f"{name}, {low:g} to {high:g} cm" for name, (low, high) in _SIZES[kind].items()
    )
    least, most = _PROPORTIONS[kind]
    wanted += f", the second size being {least:g} to {most:g} times the first"
    if _possible(kind, sizes[::-1]):
        return (
            f"has its sizes in the wrong order, or an unusual shape: give its {wanted}; or train "
            "on a mesh of it"
        )
    for unit, cm in {"millimetres": 0.1, "metres": 100}.items():
        if _possible(kind, [size * cm for size in sizes]):
            return f"seems to be in {unit}: give its {wanted}"
    return f"is not one that the theory covers: give its {wanted}; or train on a mesh of it"


def _inside(kind: str, sizes_m: Array) -> Array:
    if kind == "box":
        corners = np.array([[1, -1], [1, 1], [-1, 1], [-1, -1]]) * sizes_m[:2] / 2
        return _lofted(corners, np.ones(2), np.array([0, sizes_m[2]]))
    width_m, length_m = sizes_m if kind == "upright" else sizes_m[::-1]
    standing = revolved([width_m / 2] * 2, [0, length_m]).triangles
    if kind == "upright":
        return standing
    lying = np.roll(standing, 1, axis=-1)
    return lying - [length_m / 2, 0, lying[..., 2].min()]


def _lofted(section: Array, scales: Array, heights_m: Array) -> Array:
    """A polygon about the origin, scaled at each height, with flat ends."""
    scales, heights_m = np.r_[0, scales, 0], np.r_[heights_m[0], heights_m, heights_m[-1]]
    rings = np.dstack([scales[:, None, None] * section, np.outer(heights_m, np.ones(len(section)))])
    ahead = np.roll(rings, -1, axis=1)
    lower = np.stack([rings[:-1], ahead[:-1], ahead[1:]], axis=2)[1:]
    upper = np.stack([rings[:-1], ahead[1:], rings[1:]], axis=2)[:-1]
    return np.concatenate([lower, upper]).reshape(-1, 3, 3)


def _read_mesh(path: Path) -> Array:
    too_fine = f"{path} has over {MOST_TRIANGLES:,} triangles: simplify it; 2,000 are plenty"
    if not path.is_file():
        raise InputError(f"the mesh {path} does not exist: check the path")
    if path.stat().st_size > _MOST_MESH_BYTES:
        raise InputError(too_fine)
    import trimesh  # It takes a second, which a named container need not wait for.

    try:
        mesh = trimesh.load_mesh(path, file_type="stl")
    except OSError as error:
        raise InputError(f"cannot read the mesh {path}: {error.strerror}") from None
    except (ValueError, ImportError):  # The second, when it would guess a text's encoding.
        mesh = trimesh.Trimesh()
    if not len(mesh.faces):
        raise InputError(f"{path} is truncated, empty or no STL file: export it again")
    if len(mesh.faces) > MOST_TRIANGLES:
        raise InputError(too_fine)
    (least, most), sizes = _MESH_SIZES_M, " x ".join(f"{size:.3g}" for size in mesh.extents)
    if not least <= mesh.extents.min() <= mesh.extents.max() <= most:
        unit = "millimetres" if mesh.extents.max() > 100 * most else "another unit"
        raise InputError(
            f"{path} measures {sizes}, as if in {unit}: export it in metres, with every side "
            f"between {least:g} and {most:g}"
        )
    if not mesh.is_watertight:
        raise InputError(f"{path} is open: close its top and any holes, to enclose the inside")
    if not mesh.is_winding_consistent or mesh.volume <= 0:
        raise InputError(f"{path} is inside out, in whole or in part: turn its normals outwards")
    if mesh.body_count > 1 or mesh.volume < mesh.convex_hull.volume / 2:
        raise InputError(f"{path} is hollow or in pieces: export the inside alone, as one solid")
    return np.array(mesh.triangles)
