"""Synthetic problems: the three functions of the paper's Table 1, and the bump problem."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from active_tactile.inference.arrays import Array
from active_tactile.inference.model import Model

# The share of the observations' variance that the signal explains.
EXPLAINED = {"low": 0.995, "high": 0.95}


@dataclass(frozen=True, eq=False)
class Problem:
    """y = function(states (k, dθ), actions (k, dx)) + noise, of shape (k, dy)."""

    name: str
    function: Callable[[Array, Array], Array]
    state_range: Array
    action_range: Array
    training_points: int
    noise_std: float
    true_state: Array | None = None
    prior: tuple[float, float] | None = None

    def draw_states(self, count: int, rng: np.random.Generator) -> Array:
        return rng.uniform(*self.state_range.T, (count, len(self.state_range)))

    def draw_actions(self, count: int, rng: np.random.Generator) -> Array:
        return rng.uniform(*self.action_range.T, (count, len(self.action_range)))

    @cached_property
    def outputs(self) -> int:
        return self.function(self.state_range.T, self.action_range.T).shape[1]

    def observe(self, state: Array, action: Array, rng: np.random.Generator) -> Array:
        """One observation (dy,). Generators with one seed give every policy the same noise."""
        clean = self.function(np.atleast_2d(state), np.atleast_2d(action))[0]
        return clean + self.noise_std * rng.standard_normal(len(clean))

    def training_set(self, seed: int, points: int | None = None) -> tuple[Array, Array, Array]:
        """States, actions and observations, drawn uniformly."""
        rng, count = np.random.default_rng(seed), points or self.training_points
        states, actions = self.draw_states(count, rng), self.draw_actions(count, rng)
        clean = self.function(states, actions)
        return states, actions, clean + self.noise_std * rng.standard_normal(clean.shape)

    def fit(self, seed: int, points: int | None = None, preset: str = "default") -> Model:
        from active_tactile.training.fit import fit_model

        return fit_model(
            *self.training_set(seed, points),
            state_names=[f"state_{i}" for i in range(len(self.state_range))],
            action_names=[f"action_{i}" for i in range(len(self.action_range))],
            output_names=[f"output_{i}" for i in range(self.outputs)],
            preset=preset,
            seed=seed,
        ).model


def _first(states: Array, actions: Array) -> Array:
    return np.exp(-((states - actions) ** 2))


def _second(states: Array, actions: Array) -> Array:
    return np.cos(states) * np.sin(states * actions)


def _third(states: Array, actions: Array) -> Array:
    return np.exp(-((states - actions) ** 2) * [1, 0.5]).sum(axis=1, keepdims=True)


def _bump(states: Array, actions: Array) -> Array:
    envelope = np.exp(-(((actions - 0.4 - 0.2 * states) / 0.2) ** 2))
    return np.sin(6 * actions + np.arange(23)) * envelope


def table_problem(name: str, noise: str) -> Problem:
    """Function "i", "ii" or "iii" with "low" or "high" noise. The ranges are ours."""
    function, reach, truth = {
        "i": (_first, 4.0, [0.9]),
        "ii": (_second, 4.0, [0.9]),
        "iii": (_third, 2.0, [0.9, -0.5]),
    }[name]
    ranges = np.array([[-reach, reach]] * len(truth))
    signal = function(*np.random.default_rng(0).uniform(-reach, reach, (2, 100_000, len(truth))))
    noise_std = float(np.sqrt((1 / EXPLAINED[noise] - 1) * signal.var()))
    return Problem(
        f"{name}, {noise}", function, ranges, ranges, 1000, noise_std, np.array(truth), (0.0, 2.0)
    )


BUMP = Problem("bump", _bump, np.array([[0.0, 3.1]]), np.array([[0.3, 1.1]]), 270, 0.3)
