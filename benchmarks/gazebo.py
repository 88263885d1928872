"""Closed-loop accuracy in Gazebo, with the fill unknown. `make gazebo-bench` runs it.

Runs take 20 s. They go without the nodes, which change no sample and no decision.
"""

import argparse
import sys
from contextlib import suppress

import numpy as np

from active_tactile.errors import RunError
from active_tactile.evaluation.simulated import RANGE_CST, RANGE_FILL, SimulatedRig
from active_tactile.inference import Model, load_model
from active_tactile.probing import ClosedLoop, Limits
from active_tactile.resources import model_path
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.gazebo.grasp import GazeboGrasp
from active_tactile.simulation.rig import CEILING
from active_tactile.viscosity import Viscometer
from benchmarks.markdown import table
from benchmarks.viscosity_scores import HEADER, Measured, Scores


def measure(model: Model, viscosity_cst: float, fill: float, seed: int) -> Measured:
    meter = Viscometer(model, seed=seed)
    loop = ClosedLoop(meter, Limits(seconds=20))
    with GazeboGrasp(viscosity_cst, seed, Conditions().filled(fill)) as grasp, suppress(RunError):
        list(loop.run(SimulatedRig(grasp, model, meter.space.within(CEILING))))
    found = meter.reading.estimates["viscosity_cst"]
    said = (viscosity_cst, fill, found.value, *found.interval)
    print("{:.3g} cSt at {:.2f}: {:.3g} ({:.3g} to {:.3g})".format(*said), file=sys.stderr)
    return Measured(viscosity_cst, grasp.draw.fill, loop.seconds, meter.reading)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["gazebo"], metavar="MODEL")
    parser.add_argument("--grasps", type=int, default=20)
    parser.add_argument("--seed", type=int, default=3000)
    arguments = parser.parse_args()

    # One liquid from each of equal slices of the logarithmic range, and so for the fills.
    rng, count = np.random.default_rng(arguments.seed), arguments.grasps
    shares = (np.array([np.arange(count), rng.permutation(count)]) + rng.random((2, count))) / count
    liquids = np.exp(np.interp(shares[0], [0, 1], np.log(RANGE_CST))).tolist()
    fills = np.interp(shares[1], [0, 1], RANGE_FILL).tolist()
    runs = list(zip(liquids, fills, range(arguments.seed, arguments.seed + count), strict=True))
    rows = []
    for name in arguments.models:
        model = load_model(model_path(name))
        rows.append([name, *Scores.of([measure(model, *run) for run in runs]).row()])
    print(table(["Model", *HEADER], rows))


if __name__ == "__main__":
    main()
