"""How the cost of training, loading and deciding grows with the data, the steps and the dimensions.

    python -m benchmarks.scaling [--full]

Times are the processor's, on one core. `--full` adds 20,000 rows, and takes a few minutes.
"""

import argparse
import resource
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from active_tactile.inference import Estimator, Model, load_model
from active_tactile.inference.arrays import Array
from benchmarks.markdown import table
from benchmarks.problems import BUMP, Problem, table_problem


def _unrelated_waves(states: Array, actions: Array) -> Array:
    """23 outputs that no mixing can gather into fewer: the worst case for speed."""
    rates = np.random.default_rng(0).uniform(-1, 1, (2, 23))
    return np.sin(5 * rates[0] * states + 20 * rates[1] * actions + np.arange(23))


def _three_states(states: Array, actions: Array) -> Array:
    return np.sin(states + actions)


WAVES = replace(BUMP, name="23 unrelated waves", function=_unrelated_waves, noise_std=0.3)
CUBE = Problem(
    "three states", _three_states, np.array([[-1.0, 1.0]] * 3), np.array([[-1.0, 1.0]]), 500, 0.05
)


def decision_times(problem: Problem, model: Model, runs: int, steps: int) -> Array:
    """Seconds for one choice and one update: (runs, steps)."""
    rng, times = np.random.default_rng(1), np.empty((runs, steps))
    for run, state in enumerate(problem.draw_states(runs, rng)):
        estimator = Estimator(model)
        action = estimator.next_action()
        for step in range(steps):
            observation = problem.observe(state, action, rng)
            start = time.process_time()
            estimator.update(action, observation)
            action = estimator.next_action()
            times[run, step] = time.process_time() - start
    return times


def measure(problem: Problem, rows: int, folder: Path) -> list[str]:
    start = time.process_time()
    problem.fit(seed=7000, points=rows).save(folder / "model.npz")
    trained = time.process_time()
    model = load_model(folder / "model.npz")
    loaded = time.process_time()
    Estimator(model)
    ready = time.process_time()
    early, long = decision_times(problem, model, 30, 10), decision_times(problem, model, 1, 2100)[0]
    decisions = [early.mean(), long[100:300].mean(), long[1900:].mean()]
    return [
        problem.name,
        f"{rows:,}",
        f"{len(model.channels.gp.offset)} of {problem.outputs}",
        f"{trained - start:.1f} s",
        *(f"{1000 * seconds:.0f} ms" for seconds in (loaded - trained, ready - loaded)),
        *(f"{1000 * seconds:.2f} ms" for seconds in decisions),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true")
    cases = [
        (BUMP, 270),
        (BUMP, 2700),
        (WAVES, 270),
        (table_problem("iii", "low"), 1000),
        (CUBE, 500),
    ]
    if parser.parse_args().full:
        cases += [(WAVES, 20_000)]
    BUMP.fit(seed=0, points=20)  # imports torch, which is no part of the times
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        rows = [measure(*case, Path(folder)) for case in cases]
    header = ["Problem", "Rows", "Channels", "Training", "Loading", "First estimator"]
    print(table([*header, "Decision, steps 1–10", "Near step 200", "Near step 2,000"], rows))
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2:.2f} GB")


if __name__ == "__main__":
    main()
