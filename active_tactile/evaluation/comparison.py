"""Running every method and policy on the same recorded specimens."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike, NDArray

from active_tactile.evaluation.outcome import Outcome, follow
from active_tactile.inference import Estimator, Model
from active_tactile.inference.arrays import Array

FIXED = "joint/fixed"
STRATEGIES = (
    "joint/active",
    "joint/random",
    FIXED,
    "gaussian/active",
    "gaussian/random",
    "particle/active",
    "particle/random",
)
# Measured actions closer than this share of the trained range count as the same action.
_SAME_ACTION = 0.01
_MOST_FIXED_ACTIONS = 33
_SPECIMENS_PER_JOB = 20
# Runs of a random policy on each specimen. Their mean has a third of one run's luck.
REPEATS = 3

Action = TypeVar("Action")
Subject = TypeVar("Subject")


@dataclass(frozen=True)
class Specimen:
    """Everything measured on one object of known state, such as the shakes of one grasp."""

    state: Array  # (dθ,)
    actions: Array  # (k, dx)
    observations: Array  # (k, dy)
    opening: int = 0  # so many leading rows come first, whatever the policy


def compare(
    model: Model,
    specimens: Sequence[Specimen],
    strategies: Sequence[str] = STRATEGIES,
    *,
    steps: int = 10,
    seed: int = 0,
    jobs: int = -1,
    progress: Callable[[int, int], None] | None = None,
) -> dict[str, Outcome]:
    """Run each strategy, named "method/policy", on every specimen.

    A policy chooses among the specimen's actions, and gets the nearest unused row. The policy
    "fixed" always asks for one action: that which does best on these specimens, which flatters it.
    """

    def run(strategy: str, fixed: Array | None, own_seed: int, specimen: Specimen) -> Outcome:
        estimator = estimator_for(model, strategy, own_seed)
        rows = measure(model, specimen, estimator, fixed)
        return follow(estimator, rows, specimen.state, steps)

    fixed = list(fixed_actions(model, specimens))
    return run_strategies(run, specimens, strategies, fixed, seed, jobs, progress)


def run_strategies(
    run: Callable[[str, Action | None, int, Subject], Outcome],
    subjects: Sequence[Subject],
    strategies: Sequence[str],
    fixed_actions: Sequence[Action],
    seed: int = 0,
    jobs: int = -1,
    progress: Callable[[int, int], None] | None = None,
) -> dict[str, Outcome]:
    """Call `run(strategy, fixed action, seed, subject)` for each, and keep the best fixed one.

    No two runs of a strategy share a seed, so the scatter between subjects holds all of its luck.
    """
    variants = [
        (name, action)
        for name in strategies
        for action in (fixed_actions if name.endswith("/fixed") else [None])
    ]
    starts = range(0, len(subjects), _SPECIMENS_PER_JOB)

    def run_batch(name: str, action: Action | None, start: int, batch: list[Subject]) -> Outcome:
        repeats = REPEATS if name.endswith("/random") else 1
        runs = [
            run(name, action, seed_of(seed, number, repeat), subject)
            for number, subject in enumerate(batch, start)
            for repeat in range(1, repeats + 1)
        ]
        return replace(Outcome.pool(runs), repeats=repeats)

    batches = []
    for batch in Parallel(n_jobs=jobs, return_as="generator")(
        delayed(run_batch)(*variant, start, list(subjects[start : start + _SPECIMENS_PER_JOB]))
        for variant in variants
        for start in starts
    ):
        batches.append(batch)
        if progress:
            progress(len(batches), len(variants) * len(starts))

    best: dict[str, Outcome] = {}
    for index, (name, _) in enumerate(variants):
        outcome = Outcome.pool(batches[index * len(starts) : (index + 1) * len(starts)])
        if name not in best or outcome.of(0).mse[-1] < best[name].of(0).mse[-1]:
            best[name] = outcome
    return best


def seed_of(*numbers: int) -> int:
    """Unrelated to that of any other numbers."""
    return int(np.random.SeedSequence(numbers).generate_state(1)[0])


def estimator_for(
    model: Model, strategy: str, seed: int, prior: tuple[ArrayLike, ArrayLike] | None = None
) -> Estimator:
    """A fresh estimator for "method/policy". A fixed policy never asks it to choose."""
    method, policy = strategy.split("/")
    policy = "random" if policy == "fixed" else policy
    return Estimator(model, method=method, policy=policy, seed=seed, prior=prior)


def measure(
    model: Model,
    specimen: Specimen,
    estimator: Estimator,
    fixed: Array | None = None,
) -> Iterator[tuple[Array, Array]]:
    """Yield each row of a specimen at most once, in the order that the estimator asks for."""
    actions, span = specimen.actions, np.ptp(model.action_range, axis=1)
    kinds = _first_of_kind(actions / span)
    unused = np.ones(len(actions), dtype=bool)
    for step in range(len(actions)):
        if step < specimen.opening:
            row = step
        else:
            offered = np.unique(kinds)
            wanted = estimator.next_action(actions[offered]) if fixed is None else fixed
            distances = np.sum(((actions - wanted) / span) ** 2, axis=1)
            row = int(np.argmin(np.where(unused, distances, np.inf)))
        unused[row] = False
        yield actions[row], specimen.observations[row]


def fixed_actions(model: Model, specimens: Sequence[Specimen]) -> Array:
    """The distinct recorded actions, thinned evenly if there are many: (k, dx)."""
    actions = np.unique(np.concatenate([specimen.actions for specimen in specimens]), axis=0)
    distinct = actions[np.unique(_first_of_kind(actions / np.ptp(model.action_range, axis=1)))]
    return distinct[:: -(-len(distinct) // _MOST_FIXED_ACTIONS)]


def _first_of_kind(points: Array) -> NDArray[np.intp]:
    """For each point, the first row that counts as the same action."""
    kinds = np.full(len(points), -1)
    while (unsorted := np.flatnonzero(kinds < 0)).size:
        close = np.abs(points[unsorted] - points[unsorted[0]]).max(axis=1) < _SAME_ACTION
        kinds[unsorted[close]] = unsorted[0]
    return kinds
