"""Redraw Table 1 and Figures 1, 2 and 4 of Saal, Ting and Vijayakumar (2010).

    python -m benchmarks.paper [--output build/paper]

The paper's numbers stand beside our rerun of its methods and our default. Two more tables show the
default's intervals, and its active policy against the others. Everything is simulated.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
from joblib import Memory, Parallel, delayed
from matplotlib.figure import Figure

from active_tactile.cli.progress import progress_bar
from active_tactile.evaluation import comparison, plots
from active_tactile.evaluation.outcome import Outcome, beliefs_after
from active_tactile.evaluation.simulated import Setting, closed_loop
from active_tactile.evaluation.strategies import evaluate
from active_tactile.meters import open_model
from active_tactile.probing import Limits
from benchmarks import paper_figures, paper_tables
from benchmarks.paper_runs import PROBLEMS, TABLE, Trials, draw_run, fit, measure, run_trials

STEPS, EARLY_STEPS = 200, 10
LIQUIDS_CST = (1, 30, 130, 1300)
_SLOW = "particle/active"
_NO_GAUSSIAN = [name for name in comparison.STRATEGIES if not name.startswith("gaussian")]


def plan(problem: str, runs: int, slow_runs: int) -> dict[str, list[Trials]]:
    """The three experiments on one training set. Early errors have heavy tails: more runs."""

    def trials(strategies, factor: int, steps: int, drawn: bool) -> list[Trials]:
        counts = (factor * (slow_runs if name == _SLOW else runs) for name in strategies)
        return [Trials(*pair, steps, drawn) for pair in zip(strategies, counts, strict=True)]

    affordable = 10 if len(PROBLEMS[problem].state_range) == 1 else 3
    experiments = {"early": trials(_NO_GAUSSIAN, affordable, EARLY_STEPS, drawn=True)}
    if problem in TABLE:
        experiments["table"] = trials(comparison.STRATEGIES, 1, STEPS, drawn=False)
        experiments["late"] = trials(_NO_GAUSSIAN, 1, STEPS, drawn=True)
    return experiments


def run_training_set(
    problem: str, seed: int, arguments: argparse.Namespace
) -> list[tuple[str, str, str, Outcome]]:
    memory = Memory(arguments.cache, verbose=0)
    model = memory.cache(fit)(problem, seed)
    run = memory.cache(_run, ignore=["model"])
    return [
        (experiment, problem, trials.strategy, run(model, problem, seed, trials))
        for experiment, planned in plan(problem, arguments.runs, arguments.slow_runs).items()
        for trials in planned
    ]


def _run(model, problem: str, seed: int, trials: Trials) -> Outcome:
    return run_trials(model, PROBLEMS[problem], seed, trials)


def synthetic(arguments: argparse.Namespace) -> tuple[dict[str, str], dict[str, Figure]]:
    seeds = range(arguments.seed, arguments.seed + arguments.sets)
    jobs = [delayed(run_training_set)(name, seed, arguments) for seed in seeds for name in PROBLEMS]
    results = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    with progress_bar("Training sets") as progress:
        for done, rows in enumerate(Parallel(arguments.jobs, return_as="generator")(jobs), 1):
            for experiment, problem, strategy, outcome in rows:
                results[experiment][problem][strategy].append(outcome)
            progress(done, len(jobs))

    problem, examples = TABLE["ii, high"], {}
    model = Memory(arguments.cache, verbose=0).cache(fit)(problem.name, seeds[0])
    for strategy in ("particle/random", "particle/active", "joint/active"):
        estimator = comparison.estimator_for(model, strategy, seeds[0], problem.prior)
        rows = measure(problem, problem.true_state, estimator, draw_run(problem, seeds[0], 0)[1])
        examples[strategy] = beliefs_after(estimator, rows, (1, 2, 3, 4, 5, 6, 10, STEPS))
    tables = {
        "Table 1: squared error after 200 steps": paper_tables.table_one(results["table"]),
        "Policies of `joint`, states drawn at random": paper_tables.policy_table(results["early"]),
        "95% intervals, states drawn at random": paper_tables.interval_table(
            results["early"], results["late"]
        ),
    }
    return tables, {
        "figure-1": paper_figures.figure_one(results["table"], examples, problem.true_state[0]),
        "figure-2": paper_figures.figure_two(results["table"]),
    }


def viscosity(arguments: argparse.Namespace) -> tuple[dict[str, str], dict[str, Figure]]:
    """The shipped models on the same grasps of the paper's four liquids, known to be half full."""
    results = defaultdict(list)
    for seed in range(arguments.seed, arguments.seed + arguments.liquid_sets):
        options = {"steps": EARLY_STEPS, "known_fill": 0.5, "jobs": arguments.jobs}
        found = [
            evaluate(
                ["paper", "sim"],
                arguments.grasps,
                setting=Setting(viscosity_cst=cst),
                seed=comparison.seed_of(seed, cst),
                **options,
            ).outcomes
            for cst in LIQUIDS_CST
        ]
        for name in found[0]:
            model, strategy = name.split("/", 1)
            if (model == "sim") == strategy.startswith("joint"):
                results[strategy].append(Outcome.pool([one[name] for one in found]))

    model, examples = open_model("paper"), {}
    glycerine = Setting(Limits(EARLY_STEPS), viscosity_cst=LIQUIDS_CST[-1], fill=0.5)
    for strategy in ("gaussian/random", "gaussian/active", "particle/active"):
        method, policy = strategy.split("/")
        run = closed_loop(model, replace(glycerine, method=method, policy=policy), arguments.seed)
        rows = zip(([shake.frequency_hz] for shake in run.shakes), run.values, strict=True)
        estimator = comparison.estimator_for(model, strategy, arguments.seed)
        examples[strategy] = beliefs_after(estimator, rows, range(1, EARLY_STEPS + 1))
    return {"Viscosity after 10 shakes": paper_tables.viscosity_table(results)}, {
        "figure-4": paper_figures.figure_four(results, examples, np.log10(LIQUIDS_CST[-1]))
    }


def main() -> None:
    parts = {"synthetic": synthetic, "viscosity": viscosity}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--output", type=Path, default=Path("build/paper"), help="a folder")
    parser.add_argument("--sets", type=int, default=10, help="training sets for each problem")
    parser.add_argument("--runs", type=int, default=10, help="for each training set")
    parser.add_argument("--slow-runs", type=int, default=2, help=f"the same, for {_SLOW}")
    parser.add_argument("--liquid-sets", type=int, default=5, help="sets of grasps for Figure 4")
    parser.add_argument("--grasps", type=int, default=5, help="of each liquid in such a set")
    parser.add_argument("--seed", type=int, default=9000, help="of the first training set")
    parser.add_argument("--only", choices=parts, help="leave out the other part")
    parser.add_argument("--jobs", type=int, default=-1, help="processes (default: one a core)")
    parser.add_argument("--cache", help="a folder that keeps models and runs, so as to resume")
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)

    for name in [arguments.only] if arguments.only else parts:
        with matplotlib.rc_context(plots.STYLE):
            tables, figures = parts[name](arguments)
            for stem, figure in figures.items():
                figure.savefig(arguments.output / f"paper-{stem}.png", dpi=130)
        text = "\n".join(f"### {title}\n\n{table}" for title, table in tables.items())
        (arguments.output / f"{name}.md").write_text(text, encoding="utf-8")
        print(text)


if __name__ == "__main__":
    main()
