"""Small waves in an upright container of revolution, by the linearised Navier-Stokes equations.

It shares no approximation with potential flow and boundary layers, so it can judge them. The wall
has no slip and the surface no tension. Taylor-Hood elements hold the flow that varies as cos θ.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import trapezoid
from scipy.optimize import brentq
from scipy.sparse.linalg import splu
from skfem import Basis, BilinearForm, ElementTriP1, ElementTriP2, FacetBasis, LinearForm, MeshTri

Array = NDArray[np.float64]

G, BESSEL_ROOT, DENSITY = 9.81, 1.8412, 1000.0
_CELLS, _FINEST_M = 12, 1e-4
_FASTEST_RAD_S = 250


def _graded(cells: int, first: float, length: float) -> Array:
    growth = brentq(lambda q: first * (q**cells - 1) / (q - 1) - length, 1.0001, 5)
    points = np.r_[0, np.cumsum(growth ** np.arange(cells))]
    return points / points[-1] * length


def _strains(u: Any, v: Any, w: Any, r: Any) -> Array:
    """The normal ones, then twice the shearing ones, of the radial, turning and vertical speeds."""
    normal = [u.grad[0], (u + v) / r, w.grad[1]]
    return np.array([*normal, u.grad[1] + w.grad[0], v.grad[0] - (u + v) / r, v.grad[1] - w / r])


# A form takes the trial's three speeds and pressure, then the test's, and last the place.
def _viscous(*f: Any) -> Any:
    r = f[8].x[0]
    return r * np.tensordot([2, 2, 2, 1, 1, 1], _strains(*f[:3], r) * _strains(*f[4:7], r), 1)


def _pressure(*f: Any) -> Any:
    r = f[8].x[0]
    return -r * (f[3] * _strains(*f[4:7], r)[:3].sum(0) + f[7] * _strains(*f[:3], r)[:3].sum(0))


def _inertia(*f: Any) -> Any:
    return f[8].x[0] * (f[0] * f[4] + f[1] * f[5] + f[2] * f[6])


def _lift(*f: Any) -> Any:
    return f[8].x[0] * f[2] * f[6]


class Liquid:
    """`radius_m` is a function of the height. `wall_ratio` is a damping ratio that is added."""

    def __init__(
        self,
        radius_m: Callable[[Any], Any],
        depth_m: float,
        viscosity_cst: float,
        wall_ratio: float = 0.0,
    ) -> None:
        self.radius_m, self.depth_m, top = radius_m, depth_m, radius_m(depth_m)
        self.rad_s = np.sqrt(G * BESSEL_ROOT / top * np.tanh(BESSEL_ROOT * depth_m / top))
        lower = _graded(_CELLS // 2 + 2, 3 * _FINEST_M, depth_m / 2)
        heights = np.r_[lower[:-1], depth_m - _graded(_CELLS, _FINEST_M, depth_m / 2)[::-1]]
        unit = MeshTri.init_tensor(1 - _graded(_CELLS, _FINEST_M, top)[::-1] / top, heights)
        surface = unit.facets_satisfying(lambda x: x[1] > depth_m - 1e-9, boundaries_only=True)
        wall = unit.facets_satisfying(
            lambda x: (x[0] > 1 - 1e-9) | (x[1] < 1e-9), boundaries_only=True
        )
        mesh = MeshTri(np.array([unit.p[0] * radius_m(unit.p[1]), unit.p[1]]), unit.t)
        element = ElementTriP2() * ElementTriP2() * ElementTriP2() * ElementTriP1()
        body = Basis(mesh, element, intorder=5)
        free = np.setdiff1d(np.arange(body.N), body.get_dofs(wall).all(["u^1", "u^2", "u^3"]))

        def matrix(form: Callable[..., Any], basis: Any = body) -> Any:
            return np.pi * BilinearForm(form).assemble(basis)[free][:, free].tocsc()

        self._mass, self._pressure = matrix(_inertia), matrix(_pressure)
        self._spring = G * matrix(_lift, FacetBasis(mesh, element, facets=surface, intorder=5))
        self._drag = (
            1e-6 * viscosity_cst * matrix(_viscous) + 2 * wall_ratio / self.rad_s * self._spring
        )
        sideways = LinearForm(lambda u, v, w, q, at: at.x[0] * (u - v))
        turning = LinearForm(lambda u, v, w, q, at: at.x[0] * (at.x[1] * (u - v) - at.x[0] * w))
        self._loads = np.pi * np.c_[sideways.assemble(body), turning.assemble(body)][free]

    def pole(self) -> tuple[float, float]:
        """The decay in 1/s and the resonance in Hz of the mode that a sideways push rings most."""
        drag, spring, loads = self._reduced
        roots, shapes = np.linalg.eig(np.block([[0 * drag, np.eye(len(drag))], [-spring, -drag]]))
        push = loads[:, 0]
        residues = push @ shapes[: len(drag)] * np.linalg.solve(shapes, np.r_[0 * push, push])
        root = roots[np.argmax(np.abs(residues) * (roots.imag > 1))]
        return float(-root.real), float(abs(root) / (2 * np.pi))

    def wrench(
        self, times_s: Array, angles_rad: Array, pivot_m: float
    ) -> tuple[float, Array, Array]:
        """For rocking about y through a point `pivot_m` above the bottom, from rest, at even times.

        Returns the liquid's mass, and the force along x and the torque about the pivot that it
        puts on the container.
        """
        z = np.linspace(0, self.depth_m, 400)
        slices, arms = DENSITY * np.pi * self.radius_m(z) ** 2, z - pivot_m
        mass, moment, inertia = (
            trapezoid(slices * x, z) for x in (1, arms, arms**2 + self.radius_m(z) ** 2 / 4)
        )
        # A Laplace transform, so that the ringing does not wrap round.
        count, fading = 2 * len(times_s), 4 / times_s[-1]
        s = fading + 2j * np.pi * np.fft.rfftfreq(count, times_s[1])
        s = s[abs(s) < _FASTEST_RAD_S]
        motion = np.fft.rfft(angles_rad * np.exp(-fading * times_s), count)[: len(s)]
        (drag, spring, loads), each = self._reduced, s[:, None, None]
        pushes = np.c_[G + pivot_m * s * s, -s * s] @ loads.T
        flows = np.linalg.solve(each * np.eye(len(drag)) + drag + spring / each, pushes[..., None])
        momentum, spin = DENSITY * (flows[..., 0] @ loads).T
        force = mass * G - moment * s * s - s * momentum
        torque = G * moment - inertia * s * s - s * (spin - pivot_m * momentum) + G * momentum / s
        felt = np.fft.irfft([force * motion, torque * motion], count)[:, : len(times_s)]
        return mass, *(felt * np.exp(fading * times_s))

    @cached_property
    def _reduced(self) -> tuple[Array, Array, Array]:
        """Drag, spring and loads on a few flows (rational Krylov), each of unit mass."""
        flows = []
        for s in self.rad_s * np.array([0.15 + 0.3j, 0.02 + 1j, 0.05 + 1.8j, 0.3 + 3j]):
            solve = splu(s * self._mass + self._drag + self._pressure + self._spring / s).solve
            first = solve(self._loads.astype(complex))
            second = solve((self._mass - self._spring / s**2) @ first)
            flows += [first.real, first.imag, second.real, second.imag]
        basis = np.hstack(flows)
        basis /= np.sqrt((basis * (self._mass @ basis)).sum(0))
        sizes, turn = np.linalg.eigh(basis.T @ (self._mass @ basis))
        kept = sizes > 1e-11 * sizes.max()
        basis = basis @ turn[:, kept] / np.sqrt(sizes[kept])
        drag, spring = (basis.T @ (each @ basis) for each in (self._drag, self._spring))
        return drag, spring, basis.T @ self._loads
