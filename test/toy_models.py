"""Small problems with models trained on them, each once for a whole test run."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from active_tactile.inference import Estimator
from active_tactile.training.fit import fit_model


@dataclass(frozen=True)
class Toy:
    """States lie in [−1, 1] and actions in [0, 1]. With `bias`, groups of 8 rows share one."""

    function: object
    states: int = 1
    actions: int = 1
    noise: float = 0.05
    bias: float = 0.0
    rows: int = 160

    def table(self, seed=0):
        rng, size = np.random.default_rng(seed), 8 if self.bias else 1
        groups = np.arange(self.rows) // size
        states = rng.uniform(-1, 1, (self.rows, self.states))[groups]
        actions = rng.uniform(0, 1, (self.rows, self.actions))
        clean = self.function(states, actions)
        errors = self.noise * rng.standard_normal(clean.shape)
        errors += self.bias * rng.standard_normal(clean.shape)[groups]
        return states, actions, clean + errors, groups if self.bias else None

    def run(self, state, steps=10, seed=0, spoil=lambda step, y: y, model=None, **options):
        rng = np.random.default_rng(seed)
        estimator = Estimator(model or fitted(self).model, seed=seed, **options)
        bias = self.bias * rng.standard_normal(len(estimator.model.output_names))
        for step in range(steps):
            action = estimator.next_action()
            clean = self.function(np.array(state, float, ndmin=2), action[None])[0]
            estimator.update(
                action, spoil(step, clean + bias + rng.normal(0, self.noise, len(bias)))
            )
        return estimator

    def trial(self, runs, **options):
        """Squared error, coverage and false alarms over states spread across the range."""
        figures = []
        for seed, state in enumerate(np.random.default_rng(1).uniform(-1, 1, (runs, self.states))):
            belief = self.run(state, seed=seed, **options).belief
            low, high = belief.interval().T
            covered = np.mean((low <= state) & (state <= high))
            figures.append([np.mean((belief.mean - state) ** 2), covered, belief.outside_model])
        return np.mean(figures, axis=0)


def fit(states, actions, observations, groups=None, **options):
    names = {
        f"{kind}_names": [f"{kind}{i}" for i in range(np.shape(values)[1])]
        for kind, values in [("state", states), ("action", actions), ("output", observations)]
    }
    return fit_model(states, actions, observations, groups, **names | options)


@cache
def fitted(toy):
    return fit(*toy.table())


def sloped(s, x):
    return np.c_[s * (1 + x), np.sin(s + 3 * x)]


SLOPED = Toy(sloped)
BIASED = Toy(sloped, bias=0.1, rows=240)
# Only actions near 0.7 tell anything.
NARROW = Toy(lambda s, x: s * np.exp(-(((x - 0.7) / 0.15) ** 2)))
# The sign of the state shows only at actions above 0.5.
MIRRORED = Toy(lambda s, x: np.c_[s**2, 8 * s * np.maximum(x - 0.5, 0) ** 2], rows=240)
PLANE = Toy(lambda s, x: s[:, :1] * x[:, :1] + s[:, 1:] * x[:, 1:], states=2, actions=2)
RIDGE = Toy(lambda s, x: s.sum(axis=1, keepdims=True) * (1 + x), states=2, rows=100)
CUBE = Toy(lambda s, x: s * (1 + x), states=3, rows=60)
