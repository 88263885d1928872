"""Every method and policy on several simulated rigs, each with a training set of its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from joblib import Memory, Parallel, delayed

from active_tactile.evaluation.comparison import FIXED, STRATEGIES, estimator_for
from active_tactile.evaluation.outcome import Outcome, beliefs_after
from active_tactile.hardware.shake import RECORDED_HZ
from active_tactile.inference import Belief
from active_tactile.simulation.conditions import Conditions
from active_tactile.training.viscosity import train_viscosity_model
from benchmarks.viscosity_runs import STEPS, Protocol, beliefs, closed_loop

# Development used seeds below this.
SEED = 4_000_000
SETS, GRASPS = 5, 48
GLYCERINE_CST = 1300
INDEPENDENT = "joint/active's shakes, the paper's likelihood"
CHOOSING = [strategy for strategy in STRATEGIES if strategy != FIXED]
_SHOWN = ("gaussian/random", "gaussian/active", "joint/active")


@dataclass(frozen=True)
class Rig:
    """Outcomes are by "method/policy", or by the frequency that was always asked for."""

    features: str
    outcomes: dict[str | float, Outcome]
    on_glycerine: dict[str, dict[int, Belief]]


def run_rigs(
    protocol: Protocol, seed: int, sets: int, grasps: int, jobs: int, cache: str | None
) -> list[Rig]:
    run = Memory(cache, verbose=0).cache(_one_rig)
    seeds = range(seed, seed + 10_000 * sets, 10_000)
    return Parallel(jobs)(delayed(run)(protocol, each, grasps) for each in seeds)


def by_strategy(
    rigs: Sequence[dict[str | float, Outcome]],
) -> tuple[dict[str, list[Outcome]], float]:
    """Each strategy's outcomes, rig by rig, and the frequency of the best fixed one among them.

    That frequency is chosen on the test grasps themselves, which flatters it.
    """
    results = {name: [rig[name] for rig in rigs] for name in rigs[0]}
    fixed_hz = [name for name in results if not isinstance(name, str)]
    best_hz = min(fixed_hz, key=lambda hz: Outcome.pool(results[hz]).mse[-1])
    return {
        name if isinstance(name, str) else FIXED: outcomes
        for name, outcomes in results.items()
        if name == best_hz or isinstance(name, str)
    }, best_hz


def _one_rig(protocol: Protocol, seed: int, grasps: int) -> Rig:
    """Train on a rig with its own tactile delay, then give every strategy the same fresh grasps.

    The paper's methods take the paper's features.
    """
    rig = Conditions(tactile_delay_s=np.random.default_rng(seed).uniform(0.01, 0.03))
    training = list(protocol.training_set(seed, rig))
    fit, papers = (train_viscosity_model(training, preset) for preset in ("default", "paper"))
    liquids_cst, outcomes, examples = protocol.test_liquids(grasps, seed), {}, {}
    for strategy in [*CHOOSING[:2], *RECORDED_HZ.tolist(), *CHOOSING[2:]]:
        method = strategy.split("/")[0] if isinstance(strategy, str) else "joint"
        model = fit.model if method == "joint" else papers.model
        runs = closed_loop(model, strategy, liquids_cst, seed + 1000, rig)
        outcomes[strategy] = beliefs(model, runs, liquids_cst, method)
        if strategy == "joint/active":
            outcomes[INDEPENDENT] = beliefs(model, runs, liquids_cst, "particle")
        if strategy in _SHOWN and GLYCERINE_CST in liquids_cst:
            estimator = estimator_for(model, strategy, seed)
            glycerine = runs[liquids_cst.index(GLYCERINE_CST)]
            examples[strategy] = beliefs_after(estimator, glycerine, range(1, STEPS + 1))
    return Rig(fit.features, outcomes, {name: examples[name] for name in _SHOWN if examples})
