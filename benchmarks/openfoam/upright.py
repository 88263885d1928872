"""Eight jars and cartons in OpenFOAM, under the fixed sweep. Their wrenches are kept in `moments/`.

The mesh's x is up. Run this as `runs.py` says; a simulated second costs about 5 s of one core.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.openfoam.runs import KEPT
from benchmarks.openfoam.solver import FLUIDS, MOTION, NEWTONIAN, listed, solve
from benchmarks.upright import sweep

SOLVERS = """solvers{"alpha.water.*"{nAlphaCorr 1; nAlphaSubCycles 1; cAlpha 1;}
"pcorr.*"{solver PCG; preconditioner DIC; tolerance 1e-5; relTol 0;}
p_rgh{solver PCG; preconditioner DIC; tolerance 1e-8; relTol 0.05;} p_rghFinal{$p_rgh; relTol 0;}
"U.*"{solver smoothSolver; smoother symGaussSeidel; tolerance 1e-7; relTol 0;}}
PIMPLE{momentumPredictor no; nCorrectors 2; nNonOrthogonalCorrectors 1; correctPhi no;
pRefPoint (%g 0.001 0.001); pRefValue 0;}"""
CONTROL = """application interFoam; startFrom startTime; startTime 0; stopAt endTime; endTime %g;
deltaT 0.003; writeControl timeStep; writeInterval 1000000; adjustTimeStep no;
maxCo 1; maxAlphaCo 1; maxDeltaT 1;
functions{forces{type forces; libs (forces); patches (walls); rho rho; CofR (%g 0 0); log no;}}"""
LAYERS = 28
BLOCKS = [
    ((0, 1, 2, 3), (3, 8), 1),
    ((0, 4, 5, 1), (7, 3), 0.15),
    ((1, 5, 6, 2), (7, 8), 0.15),
    ((2, 6, 7, 3), (7, 3), 0.15),
]


class Upright(NamedTuple):
    """A jar if `across_m` is 0. `scale` lowers the sweep, to keep the surface's tilt under 0.2."""

    viscosity_cst: float
    along_m: float
    across_m: float
    depth_m: float
    pivot_m: float  # above the bottom
    scale: float

    @property
    def mass_kg(self) -> float:
        return 1000 * self.depth_m * self.along_m * (self.across_m or np.pi / 4 * self.along_m)

    @property
    def width_cm(self) -> float:
        """Of the round container that rings alike."""
        return 100 * self.along_m * (2 * 1.8412 / np.pi if self.across_m else 1)

    @property
    def top_m(self) -> float:
        return self.depth_m + 0.21 * self.along_m

    @property
    def grading(self) -> str:
        """Fine at the bottom and around the surface."""
        band = 0.09 * self.along_m
        half = (self.depth_m - band) / 2
        return f"(({half} 6 4) ({half} 7 0.2) ({2 * band} 12 1) ({0.12 * self.along_m} 3 2))"


RUNS = (
    Upright(10, 0.095, 0.0, 0.09, 0.3, 0.4),
    Upright(25, 0.07, 0.075, 0.14, 0.36, 0.4),
    Upright(50, 0.064, 0.0, 0.11, 0.3, 0.5),
    Upright(90, 0.09, 0.06, 0.1, 0.34, 0.6),
    Upright(150, 0.08, 0.0, 0.08, 0.28, 0.8),
    Upright(250, 0.057, 0.057, 0.12, 0.36, 1.0),
    Upright(400, 0.105, 0.0, 0.1, 0.32, 1.0),
    Upright(700, 0.095, 0.065, 0.15, 0.4, 1.0),
)


def _boundary(walls: Iterable[str], middle: Iterable[str]) -> str:
    return (
        f"boundary (walls {{type wall; faces {listed(walls)};}}"
        f" mid {{type symmetryPlane; faces {listed(middle)};}});"
    )


def _jar(run: Upright) -> str:
    radius, ends = run.along_m / 2, (0, run.top_m)
    a, r = 0.475 * radius, radius / 2**0.5
    section = [(0, -a), (a, -a), (a, a), (0, a), (0, -radius), (r, -r), (r, r), (0, radius)]
    vertices = [listed((x, *point)) for x in ends for point in section]
    blocks = [
        f"hex {listed([*quad, *(i + 8 for i in quad)])} {listed((*cells, LAYERS))} "
        f"simpleGrading ({shrink} 1 {run.grading})"
        for quad, cells, shrink in BLOCKS
    ]
    arcs = [
        f"arc {i + 8 * end} {i + 8 * end + 1} "
        + listed((x, radius * np.cos(angle), radius * np.sin(angle)))
        for end, x in enumerate(ends)
        for i, angle in ((4, -3 * np.pi / 8), (5, 0), (6, 3 * np.pi / 8))
    ]
    caps = [listed(i + shift for i in quad) for quad, _, _ in BLOCKS for shift in (0, 8)]
    wall, middle = (
        [listed((i, j, j + 8, i + 8)) for i, j in edges]
        for edges in ([(4, 5), (5, 6), (6, 7)], [(0, 3), (0, 4), (3, 7)])
    )
    shape = f"vertices {listed(vertices)}; blocks {listed(blocks)}; edges {listed(arcs)};"
    return shape + _boundary(caps + wall, middle)


def _carton(run: Upright) -> str:
    z, y = run.along_m / 2, run.across_m / 2
    section = [(0, -z), (y, -z), (y, z), (0, z)]
    vertices = [listed((x, *point)) for x in (0, run.top_m) for point in section]
    block = (
        f"hex (0 1 2 3 4 5 6 7) (8 20 {LAYERS}) "
        f"simpleGrading (0.12 ((0.5 0.5 7) (0.5 0.5 0.143)) {run.grading})"
    )
    walls = ["(0 1 2 3)", "(4 5 6 7)", "(0 1 5 4)", "(1 2 6 5)", "(2 3 7 6)"]
    return f"vertices {listed(vertices)}; blocks ({block});" + _boundary(walls, ["(0 3 7 4)"])


def wrench(run: Upright) -> NDArray[np.float64]:
    """(2, times): the sideways force in the container's frame, and the torque about the pivot."""
    dictionaries = {
        "constant/transportProperties": FLUIDS % (NEWTONIAN % (run.viscosity_cst * 1e-6)),
        "constant/dynamicMeshDict": MOTION % run.pivot_m,
        "system/blockMeshDict": (_carton if run.across_m else _jar)(run),
        "system/setAlphaFieldDict": 'field "alpha.water"; type plane; '
        f"origin ({run.depth_m + 1e-7} 0 0); normal (-1 0 0);",
        "system/fvSolution": SOLVERS % (run.top_m - 0.001),
        "system/controlDict": CONTROL % (sweep.TIMES_S[-1] - 0.05, run.pivot_m),
    }
    angles = run.scale * sweep.MOTION[0]
    up, _, back, _, about, _ = solve(dictionaries, "(-9.81 0 0)", sweep.TIMES_S, angles)
    return np.array([-back * np.cos(angles) - up * np.sin(angles), about])


if __name__ == "__main__":
    wrenches = []
    for each in RUNS:
        print(each, flush=True)
        wrenches.append(wrench(each))
        np.save(KEPT / "upright.npy", np.array(wrenches, dtype=np.float32))
