"""The moment on a rocked bottle, from OpenFOAM's two-phase Navier-Stokes solver `interFoam`.

It needs conda-forge's `openfoam` (2412) on PATH. Half of the bottle is meshed, in 4,736 cells. The
liquid has no surface tension, and so none of the damping that belongs to the bottle's wall.
"""

import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

SCHEMES = """ddtSchemes{default Euler;} gradSchemes{default Gauss linear;}
divSchemes{div(rhoPhi,U) Gauss vanLeerV; div(phi,alpha) Gauss vanLeer;
  div(phirb,alpha) Gauss linear; div(((rho*nuEff)*dev2(T(grad(U))))) Gauss linear;}
laplacianSchemes{default Gauss linear corrected;} interpolationSchemes{default linear;}
snGradSchemes{default corrected;}"""
# Without the momentum predictor, 1300 cSt decays 30% too slowly at this step.
SOLVERS = """solvers{"alpha.water.*"{nAlphaCorr 1; nAlphaSubCycles 1; cAlpha 1;}
"pcorr.*"{solver PCG; preconditioner DIC; tolerance 1e-5; relTol 0;}
p_rgh{solver PCG; preconditioner DIC; tolerance 1e-8; relTol 0.05;} p_rghFinal{$p_rgh; relTol 0;}
"U.*"{solver PBiCGStab; preconditioner DILU; tolerance 1e-7; relTol 0;}}
PIMPLE{momentumPredictor yes; nCorrectors 2; nNonOrthogonalCorrectors 0; correctPhi no;
pRefPoint (0.001 0.001 %g); pRefValue 0;}"""
# The air is more viscous than it should be: with 1.5e-5, runs of 35 cSt and less diverge.
FLUIDS = """phases (water air); water{transportModel %s rho 1000;}
air{transportModel Newtonian; nu 2e-4; rho 1.2;} sigma 0;"""
NEWTONIAN = "Newtonian; nu %g;"
POWER_LAW = "powerLaw; powerLawCoeffs{k %g; n %g; nuMin 1e-6; nuMax 0.01;}"
MOTION = """dynamicFvMesh dynamicMotionSolverFvMesh; motionSolver solidBody;
solidBodyMotionFunction tabulated6DoFMotion; CofG (%g 0 0);
timeDataFileName "<constant>/motion.dat";"""
CONTROL = """application interFoam; startFrom startTime; startTime 0; stopAt endTime; endTime %g;
deltaT 0.001; writeControl adjustable; writeInterval 1000; adjustTimeStep yes;
maxCo 0.5; maxAlphaCo 0.5; maxDeltaT %g;
functions{forces{type forces; libs (forces); patches (walls); rho rho; CofR (0 0 0); log no;}}"""
# Each block of the cross-section: its corners, its cells, and how they shrink towards the wall.
BLOCKS = [
    ((0, 1, 2, 3), (4, 10), 1.0),
    ((0, 4, 5, 1), (6, 4), 0.2),
    ((1, 5, 6, 2), (6, 10), 0.2),
    ((2, 6, 7, 3), (6, 4), 0.2),
]
CELLS_ALONG = 32
TOWARDS_THE_ENDS = "((0.5 0.5 3) (0.5 0.5 0.333))"


def listed(values: Iterable[object]) -> str:
    return "(" + " ".join(map(str, values)) + ")"


def mesh(length_m: float, radius_m: float, refine: float) -> str:
    a, r, ends = 0.475 * radius_m, radius_m / 2**0.5, (-length_m / 2, length_m / 2)
    section = [(0, -a), (a, -a), (a, a), (0, a), (0, -radius_m), (r, -r), (r, r), (0, radius_m)]
    vertices = [listed((x, *point)) for x in ends for point in section]
    blocks = [
        f"hex {listed([*quad, *(i + 8 for i in quad)])} "
        f"{listed(round(n * refine) for n in (*cells, CELLS_ALONG))} "
        f"simpleGrading ({shrink} 1 {TOWARDS_THE_ENDS})"
        for quad, cells, shrink in BLOCKS
    ]
    arcs = [
        f"arc {i + 8 * end} {i + 8 * end + 1} "
        + listed((x, radius_m * np.cos(angle), radius_m * np.sin(angle)))
        for end, x in enumerate(ends)
        for i, angle in ((4, -3 * np.pi / 8), (5, 0), (6, 3 * np.pi / 8))
    ]
    caps = [listed(i + shift for i in quad) for quad, _, _ in BLOCKS for shift in (0, 8)]
    wall, middle = (
        [listed((i, j, j + 8, i + 8)) for i, j in edges]
        for edges in ([(4, 5), (5, 6), (6, 7)], [(0, 3), (0, 4), (3, 7)])
    )
    return (
        f"vertices {listed(vertices)}; blocks {listed(blocks)}; edges {listed(arcs)};"
        f"boundary (walls {{type wall; faces {listed(caps + wall)};}}"
        f" mid {{type symmetryPlane; faces {listed(middle)};}});"
    )


def field(kind: str, dimensions: str, value: str, wall: str) -> tuple[str, str]:
    return f"vol{kind}Field", (
        f"dimensions [{dimensions}]; internalField uniform {value}; boundaryField{{"
        f"mid{{type symmetryPlane;}} walls{{type {wall}; value uniform {value};}}}}"
    )


def moment_nm(
    viscosity_cst: float,
    fill: float,
    length_m: float,
    radius_m: float,
    times_s: NDArray[np.float64],
    angles_rad: NDArray[np.float64],
    refine: float = 1.0,
    step_s: float = 0.01,
    flow_index: float = 1.0,
) -> NDArray[np.float64]:
    """The liquid's whole moment about the bottle's centre, at times that start from 0.

    With a `flow_index` n under 1 it thins as the shear rate to the power n − 1, from
    `viscosity_cst` at 1/s.
    """
    arc = np.linspace(-np.pi / 2, np.pi / 2, 999)
    wetted = 0.5 + (arc + np.sin(arc) * np.cos(arc)) / np.pi
    level = radius_m * np.interp(fill, wetted, np.sin(arc)) + 1e-7
    viscosity = viscosity_cst * 1e-6
    liquid = NEWTONIAN % viscosity if flow_index == 1 else POWER_LAW % (viscosity, flow_index)
    dictionaries = {
        "constant/transportProperties": FLUIDS % liquid,
        "constant/dynamicMeshDict": MOTION % 0,
        "system/blockMeshDict": mesh(length_m, radius_m, refine),
        "system/setAlphaFieldDict": 'field "alpha.water"; type plane; '
        f"origin (0 0 {level}); normal (0 0 -1);",
        "system/fvSolution": SOLVERS % (0.9 * radius_m),
        "system/controlDict": CONTROL % (times_s[-1] - 0.05, step_s),
    }
    return solve(dictionaries, "(0 0 -9.81)", times_s, angles_rad)[4]


def solve(
    dictionaries: dict[str, str],
    gravity: str,
    times_s: NDArray[np.float64],
    angles_rad: NDArray[np.float64],
) -> NDArray[np.float64]:
    """(6, times): twice the force and moment on the meshed half, which rocks about y."""
    dictionaries = dictionaries | {
        "constant/turbulenceProperties": "simulationType laminar;",
        "system/fvSchemes": SCHEMES,
    }
    files = {name: ("dictionary", text) for name, text in dictionaries.items()} | {
        "0/U": field("Vector", "0 1 -1 0 0 0 0", "(0 0 0)", "movingWallVelocity"),
        "0/p_rgh": field("Scalar", "1 -1 -2 0 0 0 0", "0", "fixedFluxPressure"),
        "0/alpha.water": field("Scalar", "0 0 0 0 0 0 0", "0", "zeroGradient"),
        "constant/g": (
            "uniformDimensionedVectorField",
            f"dimensions [0 1 -2 0 0 0 0]; value {gravity};",
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        case = Path(folder)
        for name, (kind, text) in files.items():
            head = f"FoamFile{{version 2.0; format ascii; class {kind}; object {Path(name).name};}}"
            (case / name).parent.mkdir(exist_ok=True)
            (case / name).write_text(f"{head}\n{text}\n")
        poses = zip(times_s, np.degrees(angles_rad), strict=True)
        motion = (f"({time:.4f} ((0 0 0) (0 {angle:.9f} 0)))\n" for time, angle in poses)
        (case / "constant/motion.dat").write_text(listed(motion))
        for program in ("blockMesh", "setAlphaField", "interFoam"):
            subprocess.run(program, cwd=case, check=True, stdout=subprocess.DEVNULL)
        tables = [
            np.loadtxt(case / f"postProcessing/forces/0/{name}.dat") for name in ("force", "moment")
        ]
    return np.array(
        [np.interp(times_s, table[:, 0], 2 * table[:, at]) for table in tables for at in (1, 2, 3)]
    )
