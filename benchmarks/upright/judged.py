"""What `--container upright` makes of other solvers' liquids, and of thin simulated ones."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from active_tactile.features.grasp import Grasp, grasp_traces
from active_tactile.recordings.reading import read_grasps
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.recording import simulate_grasps
from active_tactile.viscosity import Reading, Viscometer
from active_tactile.viscosity.physical_model import container_model
from benchmarks.markdown import table
from benchmarks.openfoam import upright
from benchmarks.openfoam.runs import KEPT, MEASURING
from benchmarks.upright.sweep import SHAKES
from benchmarks.upright.traces import SHAPES, judged_trace, write_trace

SEED = 1000  # Development used the seeds below this.
HEADER = ["Runs", "No viscosity", "Flagged", "Median factor", "Median interval", "Held"]
HEADER += ["Width, median error", "Width held"]
# As large as in real ring-downs. A damping ratio is friction / tilt + eddies · tilt.
ROUGH_WALL = {"contact_friction_rad": 1e-4, "eddies_per_rad": 0.2}


class Read(NamedTuple):
    shape: str
    viscosity_cst: float
    width_cm: float
    reading: Reading


def read(grasp: Grasp, container: str = "upright") -> Reading:
    meter, traces = Viscometer(container_model(container)), grasp_traces(grasp)
    for trace, values in zip(traces, meter.pipeline.values(traces), strict=True):
        meter.update(trace.reported_shake, values)
    return meter.reading


def row(runs: list[Read]) -> list[str]:
    """Under HEADER. A run with no viscosity counts in that column alone."""
    told = [run for run in runs if np.isfinite(run.reading.viscosity_cst)]

    def scores(name: str) -> tuple[float, float, float]:
        pairs = [(getattr(run, name), run.reading.estimates[name]) for run in told]
        truth, value, low, high = np.reshape(
            [(x, e.value, *e.interval) for x, e in pairs], (-1, 4)
        ).T
        factor = np.exp(np.median(np.abs(np.log(value / truth))))
        return factor, np.median(high / low), np.mean((low <= truth) & (truth <= high))

    factor, interval, held = scores("viscosity_cst")
    cells = [len(runs), len(runs) - len(told), sum(run.reading.outside_model for run in told)]
    cells += [f"{factor:.2f}", f"×{interval:.2f}", f"{held:.1%}"]
    if not all(run.width_cm for run in runs):
        return [*cells, "", ""]
    factor, _, held = scores("width_cm")
    return [*cells, f"{factor - 1:.1%}", f"{held:.0%}"]


def by_linear_equations(folder: Path, seeds: range) -> str:
    runs = [
        Read(*truth[:3], read(*read_grasps([path])))
        for path, truth in (judged_trace(folder, seed) for seed in seeds)
    ]
    groups = {
        "All": runs,
        "Under 50 cSt": [run for run in runs if run.viscosity_cst < 50],
        "From 50 cSt up": [run for run in runs if run.viscosity_cst >= 50],
        "Under 500 cSt": [run for run in runs if run.viscosity_cst < 500],
    } | {f"{shape.title()}s": [run for run in runs if run.shape == shape] for shape in SHAPES}
    return table(["Linear equations", *HEADER], [[name, *row(own)] for name, own in groups.items()])


def by_openfoam(folder: Path) -> str:
    runs, rng = [], np.random.default_rng(SEED)
    for run, loads in zip(upright.RUNS, np.load(KEPT / "upright.npy"), strict=True):
        write_trace(path := folder / "openfoam.csv", run.scale, run.mass_kg, *loads, rng)
        shape = "carton" if run.across_m else "jar"
        runs.append(Read(shape, run.viscosity_cst, run.width_cm, read(*read_grasps([path]))))

    def shown(run: Read, name: str) -> list[str]:
        found = run.reading.estimates[name]
        interval = " to ".join(f"{end:.3g}" for end in found.interval)
        return [f"{getattr(run, name):.3g}", f"{found.value:.3g} ({interval})"]

    rows = [[run.shape, *shown(run, "viscosity_cst"), *shown(run, "width_cm")] for run in runs]
    return table(["OpenFOAM", "cSt", "Read", "Width, cm", "Read"], rows) + table(
        HEADER, [row(runs)]
    )


def thin(container: str, seeds: range, roughness: float = 1.0) -> Iterator[Read]:
    """1 to 30 cSt in the simulator, with friction at the contact line and with eddies."""
    stands = container == "upright"
    for seed in seeds:
        rng = np.random.default_rng(seed)
        viscosity_cst, fill = 30 ** rng.random(), rng.uniform(0.3, 0.7)
        name = f"upright:{rng.uniform(5, 11):.1f}x20" if stands else container
        wall = {key: roughness * value * rng.uniform(0.5, 1.5) for key, value in ROUGH_WALL.items()}
        conditions = Conditions.holding(name, fill=fill, **wall)
        shakes = SHAKES if stands else MEASURING
        (grasp,) = simulate_grasps([viscosity_cst], [shakes], [seed], conditions=conditions)
        yield Read(name, viscosity_cst, 0.0, read(grasp, container))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["linear", "openfoam", "thin"])
    parser.add_argument("--traces", type=Path, help="a folder that keeps the solved traces")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--roughness", type=float, default=1.0, help="of the thin liquids' wall")
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.runs)
    with TemporaryDirectory() as scratch:
        if "linear" in arguments.parts:
            print(by_linear_equations(arguments.traces or Path(scratch), seeds))
        if "openfoam" in arguments.parts:
            print(by_openfoam(Path(scratch)))
    if "thin" in arguments.parts:
        rows = [
            [
                f"`{name}`, ×{arguments.roughness:g}",
                *row(list(thin(name, seeds, arguments.roughness))),
            ]
            for name in ("upright", "lying:25x8")
        ]
        print(table(["Thin, on a rough wall", *HEADER], rows))


if __name__ == "__main__":
    main()
