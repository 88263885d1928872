"""Accuracy and honesty of the viscosity estimate, in closed loop on the built-in simulator.

python -m benchmarks.viscosity shipped|protocols|outside|fill [--grasps N] [--sets N]
"""

import argparse
from collections import defaultdict

import numpy as np
from joblib import Memory, Parallel, delayed

from active_tactile.evaluation.outcome import Outcome, standard_error
from active_tactile.inference import load_model
from active_tactile.resources import model_path
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.liquid import Bottle
from active_tactile.training.viscosity import train_viscosity_model
from benchmarks.markdown import table, with_error
from benchmarks.viscosity_fill import fill_as_a_state
from benchmarks.viscosity_runs import PAPER, SIX_LIQUIDS, Protocol, beliefs, closed_loop

# Development used seeds below this.
SEED = 3_000_000
FIXED_HZ = (0.5, 0.7, 0.9)
ACTIVE, RANDOM = "Default, active", "Default, random"
INDEPENDENT = "Active's shakes, the paper's likelihood"
STRANGERS = {
    "Empty bottle": (None, Conditions(contents="empty")),
    "Solid": (None, Conditions(contents="solid")),
    "Bottle 20 cm long, not 25": (None, Conditions(bottle=Bottle(length_m=0.2))),
    "Bottle 6 cm wide, not 8": (None, Conditions(bottle=Bottle(radius_m=0.03))),
    "Filled to 45%, not 50%": (None, Conditions(bottle=Bottle(fill=0.45))),
    "10,000 cSt": (1e4, Conditions()),
    "100,000 cSt": (1e5, Conditions()),
    "Arm 20% small and 120 ms late": (None, Conditions(arm_gain=0.8, arm_lag_s=(0.12, 0.12))),
    "Encoder noise of 0.2 mrad": (None, Conditions(encoder_noise_rad=2e-4)),
    "Stamps 10 ms later than in training": (None, Conditions(tactile_delay_s=0.03)),
}


def one_rig(protocol: Protocol, seed: int, grasps: int) -> tuple[str, dict[str, Outcome]]:
    """Train on a rig with its own tactile delay, then give every strategy the same fresh grasps."""
    rig = Conditions(tactile_delay_s=np.random.default_rng(seed).uniform(0.01, 0.03))
    training, liquids_cst = (
        list(protocol.training_set(seed, rig)),
        protocol.test_liquids(grasps, seed),
    )
    fit = train_viscosity_model(training)
    papers = train_viscosity_model(training, "paper").model
    strategies = {
        ACTIVE: (fit.model, "joint/active"),
        RANDOM: (fit.model, "joint/random"),
        **{f"Default, always {hz} Hz": (fit.model, hz) for hz in FIXED_HZ},
        "Paper's pipeline, gaussian, active": (papers, "gaussian/active"),
        "Paper's pipeline, gaussian, random": (papers, "gaussian/random"),
    }
    outcomes = {}
    for name, (model, strategy) in strategies.items():
        runs = closed_loop(model, strategy, liquids_cst, seed + 1000, rig)
        outcomes[name] = beliefs(
            model, runs, liquids_cst, "gaussian" if model is papers else "joint"
        )
        if name == ACTIVE:
            outcomes[INDEPENDENT] = beliefs(model, runs, liquids_cst, "particle")
    return fit.features, outcomes


def accuracy_table(outcomes: dict[str, Outcome]) -> str:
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
    return f"{table(header, rows)}\n{summary}\n"


def shipped(arguments: argparse.Namespace) -> None:
    model = load_model(model_path(arguments.model))
    liquids_cst = SIX_LIQUIDS.test_liquids(arguments.grasps or 100, arguments.seed)
    outcomes = {
        name: beliefs(model, closed_loop(model, strategy, liquids_cst, arguments.seed), liquids_cst)
        for name, strategy in [(ACTIVE, "joint/active"), (RANDOM, "joint/random")]
    }
    print(accuracy_table(outcomes))


def protocols(arguments: argparse.Namespace) -> None:
    run = Memory(arguments.cache, verbose=0).cache(one_rig)
    for number, protocol in enumerate([PAPER, SIX_LIQUIDS]):
        seeds = arguments.seed + 100_000 * (number + 1) + 10_000 * np.arange(arguments.sets)
        rigs = Parallel(arguments.jobs)(
            delayed(run)(protocol, int(seed), arguments.grasps or 48) for seed in seeds
        )
        pieces: dict[str, list[Outcome]] = defaultdict(list)
        print(f"Trained on {protocol.training_cst} cSt")
        for words, outcomes in rigs:
            print(words)
            for name, outcome in outcomes.items():
                pieces[name].append(outcome)
        print(accuracy_table(_with_best_fixed({k: Outcome.pool(v) for k, v in pieces.items()})))


def _with_best_fixed(outcomes: dict[str, Outcome]) -> dict[str, Outcome]:
    """The best fixed frequency is chosen on the test grasps themselves, which flatters it."""
    fixed = sorted(
        (name for name in outcomes if "always" in name), key=lambda n: outcomes[n].mse[-1]
    )
    return {name: outcome for name, outcome in outcomes.items() if name not in fixed[1:]}


def outside(arguments: argparse.Namespace) -> None:
    model, count, rows = load_model(model_path(arguments.model)), arguments.grasps or 20, []
    for name, (viscosity_cst, conditions) in STRANGERS.items():
        usual = SIX_LIQUIDS.test_liquids(count, arguments.seed)
        liquids_cst = [viscosity_cst] * count if viscosity_cst else usual
        runs = closed_loop(model, "joint/active", liquids_cst, arguments.seed, conditions)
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
    parser.add_argument("--sets", type=int, default=5, help="training sets")
    parser.add_argument("--model", default="sim", help="for `shipped` and `outside`")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--jobs", type=int, default=-1, help="processes (default: one a core)")
    parser.add_argument("--cache", help="a folder that keeps finished rigs, so as to resume")
    arguments = parser.parse_args()
    parts[arguments.part](arguments)


if __name__ == "__main__":
    main()
