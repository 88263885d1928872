"""What `train --bottle` makes of OpenFOAM's liquids, felt by the simulated pads."""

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
from active_tactile.training.viscosity import TrainingSet, train_physical_model
from active_tactile.viscosity import Viscometer
from active_tactile.viscosity.damping import BottleSize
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", choices=["judging", "third", "large"], default="judging")
    parser.add_argument("--grasps", type=int, default=5, help="draws of the pads for each run")
    arguments = parser.parse_args()
    runs = kept(arguments.runs)
    bottle = BottleSize(runs[0][0].radius_m, runs[0][0].length_m)
    model, _ = train_physical_model(TrainingSet(), bottle)
    measured = [
        Measured(run.viscosity_cst, run.fill, run.duration_s, read(model, run, moments_nm, seed))
        for index, (run, moments_nm) in enumerate(runs)
        for seed in range(index * arguments.grasps, (index + 1) * arguments.grasps)
    ]
    groups = {
        "All": measured,
        "Under 200 cSt": [each for each in measured if each.viscosity_cst < 200],
        "Thicker": [each for each in measured if each.viscosity_cst >= 200],
    }
    print(
        table(
            [str(bottle), *HEADER],
            [[name, *Scores.of(each).row()] for name, each in groups.items()],
        )
    )


if __name__ == "__main__":
    main()
