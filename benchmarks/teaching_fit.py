"""Fit the weights of the task learner's clues, on random tasks and half of the recipes.

    python -m benchmarks.teaching_fit DATA

It prints the three tables `WEIGHTS` of tasks/models. `benchmarks.recipes` says what DATA holds.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
from scipy.special import expit

from active_tactile.tasks import TaskLearner
from active_tactile.tasks.models import memory, precedence, presence
from active_tactile.tasks.models.orders import places
from active_tactile.tasks.models.partial_order import reduction
from active_tactile.tasks.models.precedence import Precedence
from active_tactile.tasks.models.presence import Presence
from benchmarks import recipes
from benchmarks.random_tasks import demonstrate, draw_task, steps_of
from benchmarks.teaching_choices import mistaken

_RIDGE = 3.0
_RANDOM_TASKS = 300


def drawn(rng, recordings):
    return [recordings[index] for index in rng.permutation(len(recordings))]


def answered(orders, truth, votes, rng):
    """With truthful answers to the most doubtful pairs, a third as many as steps."""
    belief = Precedence(orders, [], votes)
    doubt = np.minimum(belief.precedes, 1 - belief.precedes) * belief.direct
    worth = doubt * (votes == 0) * np.isfinite(truth) * rng.uniform(0.5, 1, doubt.shape)
    asked = worth > np.sort(worth, axis=None)[-1 - len(votes) // 3]
    return np.where(asked, 2 * truth - 1, votes)


def recipe_lessons(recipe, rng):
    """Demonstrations, answers and the true order, from sound and from all recordings."""
    truth = 1.0 * recipe.needs
    for recordings, sizes in [(recipe.sound, (1, 2, 3, 5))] * 6 + [(recipe.recordings, (3, 9))] * 3:
        orders, votes = drawn(rng, recordings), np.zeros(truth.shape)
        for size in sizes:
            votes = answered(orders[:size], truth, votes, rng)
            yield orders[:size], votes, truth


def random_lesson(rng):
    """Twelve demonstrations of a random task, some with slips, and many sound ones.

    No branch of those tasks has a consequence after the choice is over, as taking out a tea bag is.
    So every third task gets a last step that goes with an earlier one.
    """
    task = draw_task(rng)
    steps, slips = sorted(steps_of(task)), rng.choice([0, 0.1])
    cause = rng.choice(steps) if rng.random() < 1 / 3 else None
    runs = [(mistaken if rng.random() < slips else demonstrate)(task, rng) for _ in range(12)]
    runs += [demonstrate(task, rng) for _ in range(300)]
    orders = [[*map(steps.index, run), *[len(steps)] * (cause in run)] for run in runs if run]
    return orders[:12], places(orders[12:], len(steps) + (cause is not None), 1)[..., 0]


def random_order_lessons(orders, first, rng):
    done = np.isfinite(first)
    led = ((first[:, :, None] < first[:, None]) & done[:, None]).any(0)
    truth, votes = np.where(led | led.T, led & ~led.T, np.nan), np.zeros(led.shape)
    for size in (2, 3, 5, 9):
        votes = answered(orders[:size], truth, votes, rng)
        yield orders[:size], votes, truth


def regression(cases, names):
    """The weights of a logistic regression. A case is clues, labels, and which of them count."""
    rows = [[np.broadcast_to(c[name], y.shape)[at] for name in names] for c, y, at in cases]
    clues, labels = np.hstack(rows).T, np.concatenate([y[at] for _, y, at in cases])
    weights = np.zeros(len(names))
    for _ in range(15):
        chances = expit(clues @ weights)
        curvature = (clues.T * chances * (1 - chances)) @ clues + _RIDGE * np.eye(len(names))
        weights += np.linalg.solve(curvature, (labels - chances) @ clues - _RIDGE * weights)
    return dict(zip(names, weights.round(2).tolist(), strict=True))


def fit_precedence(lessons):
    """On the pairs that no third step orders. The clues depend on the weights, so it repeats."""
    for _ in range(3):
        cases = []
        for orders, votes, truth in lessons:
            belief, true = Precedence(orders, [], votes), truth == 1
            chosen = (belief.kept > 0) & (votes == 0) & (reduction(true) | (truth == 0))
            cases.append((belief.clues(), true, chosen))
        precedence.WEIGHTS.update(regression(cases, list(precedence.WEIGHTS)))
    return precedence.WEIGHTS


def fit_presence(lessons):
    cases = {kind: [] for kind in presence.WEIGHTS}
    for (orders, first), count in product(lessons, (1, 2, 3, 5, 8, 12)):
        size = first.shape[1]
        done = np.column_stack([np.isfinite(first), np.ones(len(first))])
        both, none = done.T @ done, np.zeros((size + 1, size + 1))
        needs = both == both.diagonal()[:, None]
        belief = Presence(orders[:count], np.ones((count, size), bool), none, none)
        is_run, possible = np.arange(size + 1) == size, belief.possible
        pairs = np.outer(~is_run, ~is_run) & ~np.eye(size + 1, dtype=bool)
        for kind, truth, chosen in (
            ("always", needs, np.outer(is_run, ~is_run)),
            ("needs", needs, pairs & ~needs[-1]),
            ("apart", both == 0, np.triu(pairs)),
        ):
            cases[kind].append((belief.clues[kind], truth, chosen & possible[kind]))
    return {kind: regression(cases[kind], list(presence.WEIGHTS[kind])) for kind in cases}


def choices(recipe, rng):
    """The clues at each moment of a recording that was not shown, and the step that came."""
    size = len(recipe.needs)
    for shown in (1, 2, 3, 5, 10) * 10:
        orders = drawn(rng, recipe.recordings)
        learner = TaskLearner(recipe.steps, asking="never")
        learner.recall(map(str, order) for order in orders[:shown])
        table, remembered = learner.table(), memory.Memory(orders[:shown], size)
        rules = Precedence(orders[:shown], [], np.zeros((size, size)))
        for order in orders[shown : shown + 4]:
            done, last = memory.moments(order, size, range(len(order) + 1))
            named = remembered.clues(done, last, table[last + 1], rules)
            clues = np.stack([named[name] for name in memory.WEIGHTS], -1)
            yield from zip(np.dstack([clues, clues / shown**0.5]), [*order, size], strict=True)


def fit_memory(tuning, rng):
    """A conditional logit, by Newton's method."""
    options, taken = zip(*(one for recipe in tuning for one in choices(recipe, rng)), strict=True)
    sizes = np.array([len(clues) for clues in options])
    clues, starts = np.concatenate(options), sizes.cumsum() - sizes
    weights = np.zeros(clues.shape[1])
    for stride in (0.5, 0.5, *[1] * 6):
        odds = np.exp(clues @ weights)
        weighted = clues * (odds / np.add.reduceat(odds, starts).repeat(sizes))[:, None]
        means = np.add.reduceat(weighted, starts)
        curvature = weighted.T @ clues - means.T @ means + _RIDGE * np.eye(len(weights))
        slope = (clues[starts + taken] - means).sum(0) - _RIDGE * weights
        weights += stride * np.linalg.solve(curvature, slope)
    pairs = map(tuple, weights.reshape(2, -1).T.round(2).tolist())
    return dict(zip(memory.WEIGHTS, pairs, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    tuning, rng = recipes.load(parser.parse_args().data, tuning=True), np.random.default_rng(0)
    tasks = [random_lesson(rng) for _ in range(_RANDOM_TASKS)]
    lessons = [one for recipe in tuning for one in recipe_lessons(recipe, rng)]
    lessons += [one for task in tasks for one in random_order_lessons(*task, rng)]
    print("presence.WEIGHTS =", fit_presence(tasks))
    print("precedence.WEIGHTS =", fit_precedence(lessons), flush=True)
    print("memory.WEIGHTS =", fit_memory(tuning, rng))


if __name__ == "__main__":
    main()
