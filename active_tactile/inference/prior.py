"""What is believed of the state before any observation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from active_tactile.errors import InputError
from active_tactile.inference.arrays import Array, as_each
from active_tactile.inference.belief import Belief, Marginal, stratified
from active_tactile.inference.model import Model


@dataclass(frozen=True, eq=False)
class Prior:
    """Independent in each dimension: Gaussian, or level on the trained range with fading tails."""

    trained_range: Array  # (dθ, 2)
    gaussian: tuple[Array, Array] | None = None  # mean and deviation, (dθ,) each

    @classmethod
    def of(cls, model: Model, gaussian: tuple[ArrayLike, ArrayLike] | None = None) -> "Prior":
        """The default prior, or a user's (mean, std), in which one number may serve all states."""
        if gaussian is None:
            return cls(model.state_range)
        try:
            mean, std = gaussian
        except (TypeError, ValueError):
            raise InputError("the prior must be a pair (mean, std)") from None
        mean = as_each(mean, model.state_names, "the prior's mean")
        std = as_each(std, model.state_names, "the prior's std")
        if (std <= 1e-12 * np.abs(mean)).any():
            raise InputError(f"the prior's std must be positive, but is {std.tolist()}")
        return cls(model.state_range, (mean, std))

    @cached_property
    def bounds(self) -> Array:
        """Where the prior ends: (dθ, 2)."""
        if self.gaussian is None:
            return self.trained_range + np.diff(self.trained_range) * [-0.5, 0.5]
        mean, std = self.gaussian
        return mean[:, None] + std[:, None] * [-6, 6]

    @property
    def mean(self) -> Array:
        return self.trained_range.mean(axis=1) if self.gaussian is None else self.gaussian[0]

    @property
    def std(self) -> Array:
        return self.belief.std if self.gaussian is None else self.gaussian[1]

    @cached_property
    def belief(self) -> Belief:
        points = np.linspace(self.bounds[:, 0], self.bounds[:, 1], 257)
        return Belief.from_marginals(
            [Marginal(*pair) for pair in zip(points.T, np.exp(self._logs(points)).T, strict=True)]
        )

    @cached_property
    def search_density(self) -> tuple[Marginal, ...]:
        """Where to look for the state: wider than the prior, and over the trained range too."""
        wider = [Marginal(own.points, np.sqrt(own.heights)) for own in self.belief.marginals]
        if self.gaussian is None:
            return tuple(wider)
        trained = Prior(self.trained_range).search_density
        mixed = [Marginal.mixture((1, a), (1, b)) for a, b in zip(wider, trained, strict=True)]
        kept = [
            (m.points >= a) & (m.points <= b) for m, (a, b) in zip(mixed, self.bounds, strict=True)
        ]
        return tuple(Marginal(m.points[k], m.heights[k]) for m, k in zip(mixed, kept, strict=True))

    def log_density(self, states: Array) -> Array:
        """Up to a constant, for states (k, dθ): (k,). Finite, and very low, beyond the bounds."""
        beyond = (states < self.bounds[:, 0]) | (states > self.bounds[:, 1])
        return (self._logs(states) - 1e6 * beyond).sum(axis=1)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """(count, dθ) states, stratified in each dimension."""
        return stratified(self.belief.marginals, count, rng)

    def _logs(self, states: Array) -> Array:
        if self.gaussian is not None:
            return -0.5 * ((states - self.gaussian[0]) / self.gaussian[1]) ** 2
        # Exponential tails with a rounded shoulder, which leave 80% on the trained range.
        return -(np.hypot(distance_outside(states, self.trained_range), 0.05) - 0.05) / 0.09


def distance_outside(points: Array, ranges: Array) -> Array:
    """How far each coordinate of (k, d) lies beyond its range (d, 2), in widths of that range."""
    low, high = ranges.T
    return np.maximum(np.maximum(low - points, points - high), 0) / (high - low)
