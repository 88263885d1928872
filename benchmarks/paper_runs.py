"""Closed-loop runs of any strategy on the synthetic problems."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from active_tactile.evaluation.comparison import estimator_for
from active_tactile.evaluation.outcome import Outcome, follow
from active_tactile.inference import Estimator, Model
from active_tactile.inference.arrays import Array
from benchmarks.problems import BUMP, EXPLAINED, Problem, table_problem

TABLE = {p.name: p for p in (table_problem(*key) for key in product(("i", "ii", "iii"), EXPLAINED))}
PROBLEMS = TABLE | {BUMP.name: BUMP}


@dataclass(frozen=True)
class Trials:
    """What to run on one training set."""

    strategy: str
    runs: int
    steps: int
    drawn: bool  # states drawn uniformly from the range, rather than the problem's one true state


def fit(problem: str, seed: int, points: int | None = None) -> Model:
    return PROBLEMS[problem].fit(seed, points)


def draw_run(problem: Problem, seed: int, run: int) -> tuple[Array, np.random.Generator]:
    """A state and a source of noise that every strategy meets alike."""
    rng = np.random.default_rng([seed, run])
    return problem.draw_states(1, rng)[0], rng


def run_trials(model: Model, problem: Problem, seed: int, trials: Trials) -> Outcome:
    fixed = None
    if trials.strategy.endswith("/fixed"):
        fixed = best_fixed_action(problem, trials.steps, trials.drawn)
    runs = []
    for run in range(trials.runs):
        state, rng = draw_run(problem, seed, run)
        state = state if trials.drawn else problem.true_state
        estimator = estimator_for(model, trials.strategy, 1000 * seed + run, problem.prior)
        rows = measure(problem, state, estimator, rng, fixed)
        runs.append(follow(estimator, rows, state, trials.steps))
    return Outcome.pool(runs)


def measure(
    problem: Problem,
    state: Array,
    estimator: Estimator,
    rng: np.random.Generator,
    fixed: Array | None = None,
) -> Iterator[tuple[Array, Array]]:
    while True:
        action = estimator.next_action() if fixed is None else fixed
        yield action, problem.observe(state, action, rng)


@cache
def best_fixed_action(problem: Problem, steps: int, drawn: bool) -> Array:
    """The action to repeat, for someone who knows the true function and how states are drawn."""
    rng, flat = np.random.default_rng(0), len(problem.state_range) == 1
    grid = _grid(problem.state_range, 1000 if flat else 50)
    states = problem.draw_states(300, rng) if drawn else np.tile(problem.true_state, (300, 1))
    noise = rng.standard_normal((len(states), problem.outputs))
    log_prior = 0.0
    if problem.prior:
        log_prior = -0.5 * np.sum(((grid - problem.prior[0]) / problem.prior[1]) ** 2, axis=1)

    def squared_error(action: Array) -> float:
        scale = np.sqrt(steps) / problem.noise_std
        seen = scale * problem.function(states, action[None]) + noise
        misfit = cdist(seen, scale * problem.function(grid, action[None]), "sqeuclidean")
        return np.mean((softmax(log_prior - misfit / 2, axis=1) @ grid - states) ** 2)

    return min(_grid(problem.action_range, 33 if flat else 9), key=squared_error)


def _grid(ranges: Array, count: int) -> Array:
    return np.array(list(product(*np.linspace(*ranges.T, count).T)))
