"""The width of `joint`'s intervals beside the paper's likelihood, rescaled to the same coverage.

python -m benchmarks.interval_width [--sets 2] [--runs 30]
"""

import argparse

import numpy as np

from active_tactile.inference import Estimator
from benchmarks.markdown import table
from benchmarks.paper_likelihood import PaperLikelihood, as_is_and_rescaled
from benchmarks.paper_runs import PROBLEMS, draw_run, measure

STEPS = {"i, high": 50, "ii, high": 50, "bump": 10}


def compare_widths(name: str, seeds: range, runs: int) -> list[str]:
    problem, ours, theirs = PROBLEMS[name], [], []
    for seed in seeds:
        model = problem.fit(seed)
        likelihood = PaperLikelihood(model, points=3000)
        for run in range(runs):
            (state, rng), estimator = draw_run(problem, seed, run), Estimator(model)
            rows = measure(problem, state, estimator, rng)
            theirs.append(likelihood.follow(estimator, rows, state, STEPS[name]))
            low, high = estimator.belief.interval()[0]
            ours.append([low <= state[0] <= high, high - low])
    coverage, width = np.mean(ours, axis=0)
    pairs = [(coverage, width), *(found[1:] for found in as_is_and_rescaled(theirs, coverage))]
    return [name, str(STEPS[name]), *(f"{share:.0%}, {size:.3f}" for share, size in pairs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=2, help="training sets")
    parser.add_argument("--runs", type=int, default=30, help="states drawn for each")
    parser.add_argument("--seed", type=int, default=9000)
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.sets)
    header = ["Problem", "Steps", "`joint`: coverage, width", "The paper's", "The same, rescaled"]
    print(table(header, [compare_widths(name, seeds, arguments.runs) for name in STEPS]))


if __name__ == "__main__":
    main()
