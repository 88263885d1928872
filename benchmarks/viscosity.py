"""Accuracy and honesty of the viscosity estimate, in closed loop on the built-in simulator.

python -m benchmarks.viscosity shipped|protocols|outside|fill [--grasps N] [--sets N]
"""

import argparse

import numpy as np
from joblib import Parallel, delayed

from active_tactile.evaluation.outcome import Outcome, standard_error
from active_tactile.hardware.shake import RECORDED_HZ
from active_tactile.inference import load_model
from active_tactile.resources import model_path
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.liquid import Bottle
from benchmarks.markdown import table, with_error
from benchmarks.viscosity_fill import fill_as_a_state
from benchmarks.viscosity_rigs import GRASPS, SEED, SETS, by_strategy, run_rigs
from benchmarks.viscosity_runs import PAPER, SIX_LIQUIDS, beliefs, closed_loop

ACTIVE, RANDOM = "joint/active", "joint/random"
STRANGERS = {
    "Empty bottle": (None, Conditions(contents="empty")),
    "Solid": (None, Conditions(contents="solid")),
    "Bottle 20 cm long, not 25": (None, Conditions(bottle=Bottle(length_m=0.2))),
    "Bottle 6 cm wide, not 8": (None, Conditions(bottle=Bottle(radius_m=0.03))),
    "Filled to 45%, not 50%": (None, Conditions(bottle=Bottle(fill=0.45))),
    "Filled to 55%": (None, Conditions(bottle=Bottle(fill=0.55))),
    "10,000 cSt": (1e4, Conditions()),
    "100,000 cSt": (1e5, Conditions()),
    "Arm 20% small and 120 ms late": (None, Conditions(arm_gain=0.8, arm_lag_s=(0.12, 0.12))),
    "Encoder noise of 0.2 mrad": (None, Conditions(encoder_noise_rad=2e-4)),
    "Stamps 10 ms later than in training": (None, Conditions(tactile_delay_s=0.03)),
}


def accuracy_table(rigs: list[dict[str | float, Outcome]]) -> str:
    results, fixed_hz = by_strategy(rigs)
    outcomes = {name: Outcome.pool(pieces) for name, pieces in results.items()}
    header = ["", "Error, 4 shakes", "Error, 10", "Coverage", "By decade", "Width"]
    header += ["At equal coverage", "Flagged"]
    rows = []
    for name, outcome in outcomes.items():
        decades, covered = np.minimum(outcome.states[:, 0] // 1, 2), outcome.covered[:, -1]
        rows.append(
            [
                name,
                *(with_error(outcome.mse[step], outcome.mse_error[step]) for step in (3, -1)),
                f"{covered.mean():.1%}",
                " / ".join(f"{covered[decades == each].mean():.0%}" for each in np.unique(decades)),
                f"{outcome.width[-1]:.2f}",
                f"{outcome.width_at(outcomes[ACTIVE].coverage[-1]):.2f}",
                f"{outcome.outside_model[:, -1].mean():.1%}",
            ]
        )
    gains = outcomes[ACTIVE].squared_errors - outcomes[RANDOM].squared_errors
    paired = [f"{gains[:, k].mean():+.4f} ± {standard_error(gains[:, k]):.4f}" for k in (3, -1)]
    summary = f"{len(gains)} grasps. Active less random, after 4 and 10: {', '.join(paired)}."
    return f"{table(header, rows)}\n{summary} Fixed is {fixed_hz} Hz.\n"


def shipped(arguments: argparse.Namespace) -> None:
    model = load_model(model_path(arguments.model))
    seed = arguments.seed + 600_000
    liquids_cst = SIX_LIQUIDS.test_liquids(arguments.grasps or 200, seed)
    outcomes = {
        each: beliefs(model, closed_loop(model, each, liquids_cst, seed), liquids_cst)
        for each in [ACTIVE, RANDOM, *RECORDED_HZ.tolist()]
    }
    print(accuracy_table([outcomes]))


def protocols(arguments: argparse.Namespace) -> None:
    for number, protocol in enumerate([PAPER, SIX_LIQUIDS]):
        seed, grasps = arguments.seed + 100_000 * number, arguments.grasps or GRASPS
        rigs = run_rigs(protocol, seed, arguments.sets, grasps, arguments.jobs, arguments.cache)
        print(f"Trained on {protocol.training_cst} cSt", *(rig.features for rig in rigs), sep="\n")
        print(accuracy_table([rig.outcomes for rig in rigs]))


def outside(arguments: argparse.Namespace) -> None:
    model, count, rows = load_model(model_path(arguments.model)), arguments.grasps or 20, []
    seed = arguments.seed + 300_000
    usual = SIX_LIQUIDS.test_liquids(count, seed)
    for name, (viscosity_cst, conditions) in STRANGERS.items():
        liquids_cst = [viscosity_cst] * count if viscosity_cst else usual
        runs = closed_loop(model, ACTIVE, liquids_cst, seed, conditions)
        outcome = beliefs(model, runs, liquids_cst)
        flagged = outcome.outside_model[:, -1]
        trusted = outcome.squared_errors[~flagged, -1]
        error = f"{trusted.mean():.2g}" if len(trusted) else ""
        rows.append([name, f"{flagged.sum()} of {count}", f"{outcome.width[-1]:.2f}", error])
    print(table(["", "Flagged", "Width", "Error where not flagged"], rows))


def fill(arguments: argparse.Namespace) -> None:
    seeds = arguments.seed + 500_000 + 10_000 * np.arange(arguments.sets)
    rigs = Parallel(arguments.jobs)(
        delayed(fill_as_a_state)(int(seed), arguments.grasps or 40) for seed in seeds
    )
    errors = {name: np.concatenate([rig[name] for rig in rigs]) for name in rigs[0]}
    rows = [[name, with_error(own.mean(), standard_error(own))] for name, own in errors.items()]
    print(table(["", "Error, 10 shakes"], rows))


def main() -> None:
    parts = {part.__name__: part for part in (shipped, protocols, outside, fill)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=parts)
    parser.add_argument("--grasps", type=int, help="test grasps for each training set or case")
    parser.add_argument("--sets", type=int, default=SETS, help="training sets")
    parser.add_argument("--model", default="sim", help="for `shipped` and `outside`")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--jobs", type=int, default=-1, help="processes (default: one a core)")
    parser.add_argument("--cache", help="a folder that keeps finished rigs, so as to resume")
    arguments = parser.parse_args()
    parts[arguments.part](arguments)


if __name__ == "__main__":
    main()
