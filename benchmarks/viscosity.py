"""Accuracy and honesty of calibrated models of the lying bottle, in closed loop on the simulator.

python -m benchmarks.viscosity PART [--runs N]
"""

import argparse
from dataclasses import replace
from itertools import chain
from unittest.mock import patch

import numpy as np

from active_tactile import meters
from active_tactile.evaluation.simulated import Setting, closed_loop
from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.shake import ShakeProfile
from active_tactile.inference import Model
from active_tactile.probing import Limits
from active_tactile.recordings.plan import (
    CALIBRATION_CST,
    CALIBRATION_FILLS,
    CALIBRATION_MINUTES,
    Plan,
    specimens_of,
)
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.liquid import Bottle
from active_tactile.simulation.recording import simulate_grasps
from active_tactile.simulation.rig import SimulatedGrasp
from active_tactile.training.grasps import TrainingSet
from active_tactile.training.physical import train_physical_model
from active_tactile.viscosity import planner, policy
from active_tactile.viscosity.theory import LENGTH_SPREAD, WIDTH_SPREAD
from benchmarks import viscosity_baselines as baselines
from benchmarks.markdown import table
from benchmarks.viscosity_scores import HEADER, SEED, Measured, Scores, measure, scores

BRIEF = Setting(Limits(seconds=20))
MODEL = meters.open_model("sim")


def true_fill(grasp: SimulatedGrasp) -> dict[str, float]:
    """As a lab would know it, to about a hundredth."""
    return {"fill": grasp.conditions.bottle.fill}


def varied_bottle(seed: int) -> Conditions:
    """Its size is drawn as the model allows."""
    usual, (wider, longer) = Bottle(), np.random.default_rng([seed, 96]).normal(size=2)
    radius_m = usual.radius_m * (1 + WIDTH_SPREAD * wider)
    return Conditions(
        Bottle(radius_m=radius_m, length_m=usual.length_m * (1 + LENGTH_SPREAD * longer))
    )


def accuracy(runs: int) -> str:
    settings = {
        "10 s": Setting(Limits(seconds=10)),
        "20 s": BRIEF,
        "Until it stops by itself": Setting(),
        "Fill known, 20 s": replace(BRIEF, known=true_fill),
        "A real rig's ceiling, 20 s": replace(BRIEF, ceiling=Ceiling()),
        "Bottles that vary, 20 s": replace(BRIEF, conditions=varied_bottle),
    }
    rows = [[name, *scores(MODEL, setting, runs).row()] for name, setting in settings.items()]
    return table(["Run", *HEADER], rows)


def policies(runs: int) -> str:
    """The rivals were tuned on other seeds, by `benchmarks.viscosity_baselines`."""
    rivals = {"Random frequencies": baselines.BEST_RANDOM, "Fixed schedule": baselines.BEST_FIXED}
    active = scores(MODEL, BRIEF, runs)
    rows = [["Active", active.error, ""]]
    for name, schedule in rivals.items():
        own = scores(MODEL, replace(BRIEF, schedule=schedule), runs)
        rows.append([name, own.error, active.less(own)])
    return table(["Policy", "Error at 20 s", "Active − it"], rows)


def calibrated(conditions: Conditions, ceiling: Ceiling, seed: int) -> Model:
    """The model of the calibration that `record` plans by default, on this rig."""
    specimens = specimens_of({"viscosity_cst": CALIBRATION_CST}, CALIBRATION_FILLS)
    plan, grasps = Plan(specimens, minutes=CALIBRATION_MINUTES, seed=seed), []
    for own_seed, specimen in enumerate(specimens, seed):
        shakes = plan.schedule(specimen, 0, ceiling, ShakeProfile())
        rig = conditions.filled(specimen["fill"])
        grasps += simulate_grasps([specimen["viscosity_cst"]], [shakes], [own_seed], conditions=rig)
    return train_physical_model(TrainingSet.of(grasps))[0]


def calibration(runs: int) -> str:
    """Each row pools two calibrations."""
    rows = []
    for name, rig in {"Pads": Conditions(), "A UR5e's wrist": Conditions(sensor="wrist")}.items():
        setting, seeds = replace(BRIEF, conditions=rig), (SEED, SEED + runs)
        models = {seed: calibrated(rig, setting.ceiling, seed + 500_000) for seed in seeds}
        each = (measure(model, setting, runs // 2, seed) for seed, model in models.items())
        rows.append([name, *Scores.of(list(chain(*each))).row()])
    return table(["Sensor", *HEADER], rows)


def tuning(runs: int) -> str:
    """The planner's tuned numbers beside other values, on seeds that no figure uses."""
    rows = []
    for module, name in [(planner, "WAVE_RISK"), (policy, "OVERHEAD_CYCLES")]:
        for value in getattr(module, name) * np.array([0, 0.5, 1, 2]):
            with patch.object(module, name, value):
                policy.rate_first.cache_clear()
                made = [closed_loop(MODEL, BRIEF, seed) for seed in range(runs)]
            ends = [Measured(r.viscosity_cst, r.fill, r.seconds[-1], r.readings[-1]) for r in made]
            rows.append([name, value, Scores.of(ends).error])
    return table(["Number", "Value", "Error at 20 s"], rows)


def main() -> None:
    parts = {accuracy: 400, policies: 400, calibration: 200, tuning: 200}
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=named)
    parser.add_argument("--runs", type=int, help="for each row")
    arguments = parser.parse_args()
    part = named[arguments.part]
    print(part(arguments.runs or parts[part]))


if __name__ == "__main__":
    main()
