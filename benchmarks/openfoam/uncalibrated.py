"""What an uncalibrated model makes of OpenFOAM's liquids, felt by the simulated pads."""

import argparse
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from active_tactile.features.pipeline import GraspFeatures
from active_tactile.features.windows import ShakeCutter
from active_tactile.inference import Model
from active_tactile.probing import Reading
from active_tactile.simulation.conditions import GRASPED_AT_S, Conditions, draw_grasp
from active_tactile.simulation.pads import Pads, pad_loads
from active_tactile.simulation.recording import cut_window
from active_tactile.simulation.rig import Samples
from active_tactile.viscosity import Viscometer
from active_tactile.viscosity.containers import parse_container
from active_tactile.viscosity.modes import DENSITY, GRAVITY, slosh_modes
from active_tactile.viscosity.physical_model import container_model
from benchmarks.markdown import table
from benchmarks.openfoam.runs import SAMPLE_S, Run, kept
from benchmarks.viscosity_scores import HEADER, Measured, Scores

_USUAL = Conditions()


def felt(run: Run, moments_nm: NDArray[np.float64], seed: int) -> Iterator[Samples]:
    """Each shake's samples, with the pads' nuisances and the bottle's own inertia."""
    grip_n, pads = draw_grasp(seed, _USUAL).grip_n, Pads(seed, start_s=GRASPED_AT_S)
    before_s = np.arange(GRASPED_AT_S, 0, SAMPLE_S)
    pads.sense(before_s, pad_loads(0 * before_s, grip_n))
    times_s, angles = run.times_s, run.angles_rad(run.times_s)
    speeds = np.gradient(angles, SAMPLE_S)
    loads_n = pad_loads(
        moments_nm - _USUAL.bottle.inertia_kgm2 * np.gradient(speeds, SAMPLE_S), grip_n
    )
    ends = np.cumsum([round(shake.period_s / SAMPLE_S) for shake in run.shakes])
    for steps in np.split(np.arange(len(times_s)), ends[:-1] + 1):
        pads.begin_shake(times_s[steps[0]])
        stamps_ns = np.round(times_s[steps] * 1e9).astype(np.int64)
        frames = pads.sense(times_s[steps], loads_n[steps])
        yield Samples(*frames, stamps_ns, angles[steps], speeds[steps])


def read(model: Model, run: Run, moments_nm: NDArray[np.float64], seed: int) -> Reading:
    meter, cutter = Viscometer(model), ShakeCutter(None)
    features = GraspFeatures(meter.pipeline)
    for step, samples in enumerate(felt(run, moments_nm, seed)):
        window = cut_window(samples, run.shakes[step], cutter)
        meter.update(run.shakes[step], features.extract(window, opening=step == 0))
    return meter.reading


def newtonian(name: str, grasps: int) -> str:
    runs = kept(name)
    model = container_model(container := runs[0][0].container)
    measured = [
        Measured(run.viscosity_cst, run.fill, run.duration_s, read(model, run, moments_nm, seed))
        for index, (run, moments_nm) in enumerate(runs)
        for seed in range(index * grasps, (index + 1) * grasps)
    ]
    groups = {
        "All": measured,
        "Under 200 cSt": [each for each in measured if each.viscosity_cst < 200],
        "Thicker": [each for each in measured if each.viscosity_cst >= 200],
    }
    rows = [[name, *Scores.of(each).row()] for name, each in groups.items()]
    return table([container, *HEADER], rows)


def shear_rates_per_s(run: Run, moments_nm: NDArray[np.float64]) -> NDArray[np.float64]:
    """At the wall: the liquid's speed over its boundary layer's thickness, √(ν/ω).

    The speed is a root mean square over the liquid, from the moment's rate of change. The first
    rate is of its mean over the run, and the second of one that is weighted by the flow's energy.
    """
    (mode,) = slosh_modes(container := parse_container(run.container), run.fill)
    squares = np.square(np.gradient(moments_nm, SAMPLE_S) / GRAVITY)
    squares /= mode.mass_kg * DENSITY * run.fill * container.volume_m3
    means = np.array([squares.mean(), np.average(squares, weights=squares)])
    return (means * mode.rad_s / (1e-6 * run.viscosity_cst)) ** (1 / (1 + run.flow_index))


def thinning(grasps: int) -> str:
    rows = []
    for run, moments_nm in kept("thinning"):
        model = container_model(run.container)
        readings = [read(model, run, moments_nm, seed) for seed in range(grasps)]
        found = np.array([(one.viscosity_cst, *one.interval_cst) for one in readings])
        shown = "{:.0f} ({:.0f} to {:.0f})".format(*np.median(found, axis=0))
        flagged = sum(one.outside_model for one in readings)
        rows.append([run.viscosity_cst, run.flow_index, shown, flagged])
        for rate in shear_rates_per_s(run, moments_nm):
            cst = run.viscosity_cst * rate ** (run.flow_index - 1)
            held = ((found[:, 1] <= cst) & (cst <= found[:, 2])).sum()
            rows[-1].append(f"{cst:.0f} at {rate:.1f}/s; {held} of {grasps} hold")
    header = ["cSt at 1/s", "Flow index", "Read", "Flagged", "At the mean rate", "While it moves"]
    return table(header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", choices=["judging", "third", "thinning"], default="judging")
    parser.add_argument("--grasps", type=int, default=5, help="draws of the pads for each run")
    name, grasps = vars(parser.parse_args()).values()
    print(thinning(grasps) if name == "thinning" else newtonian(name, grasps))


if __name__ == "__main__":
    main()
