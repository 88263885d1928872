"""What is believed of the state before any observation, and where the model holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from active_tactile.inference.arrays import Array
from active_tactile.inference.belief import Belief, Marginal, stratified
from active_tactile.inference.formula.model import FormulaModel
from active_tactile.inference.model import Model

# States this far beyond the trained range, in widths of it, still count as inside.
_MARGIN = 0.1
# The probability of being inside below which a run is outside the model.
_MIN_INSIDE = 0.05
# With less than this on the trained range itself, the 95% interval does not reach it.
_MIN_TRAINED = 0.025
# An end is fully open once a belief has one part in this many beyond it. At the 2.5% where its
# interval first passes the end, that interval covers a fifth of the open stretch.
_OPENING = 10.0
# An earlier belief leaves this share to the default prior, in case the specimen has changed.
_CHANGED = 0.01


@dataclass(frozen=True, eq=False)
class Prior:
    """Independent in each dimension, and in the model's units.

    It is a Gaussian, an earlier belief, or else level on the trained range with fading tails.
    """

    trained_range: Array  # (dθ, 2)
    names: tuple[str, ...] = ()
    bounds: Array | None = None  # (dθ, 2): hard limits, which may be infinite
    gaussian: tuple[Array, Array] | None = None  # mean and deviation, (dθ,) each
    earlier: tuple[Marginal, ...] = ()
    levels: tuple[int, ...] = ()  # how many values of each state were recorded

    @classmethod
    def of(cls, model: Model) -> "Prior":
        """The default, with no bounds. A formula has no recorded levels."""
        if isinstance(model, FormulaModel):
            return cls(model.state_range, model.state_names)
        states = model.gps[0].inputs.T[: len(model.state_names)]
        levels = tuple(len(np.unique(column)) for column in states)
        return cls(model.state_range, model.state_names, levels=levels)

    @cached_property
    def extent(self) -> Array:
        """Where the prior ends: (dθ, 2)."""
        extent = self.trained_range + np.diff(self.trained_range) * [-0.5, 0.5]
        if self.gaussian is not None:
            extent = self.gaussian[0][:, None] + self.gaussian[1][:, None] * [-6, 6]
        return extent if self.bounds is None else extent.clip(*np.hsplit(self.bounds, 2))

    @property
    def mean(self) -> Array:
        return self.belief.mean if self.gaussian is None else self.gaussian[0]

    @property
    def std(self) -> Array:
        return self.belief.std if self.gaussian is None else self.gaussian[1]

    @cached_property
    def belief(self) -> Belief:
        points = np.linspace(self.extent[:, 0], self.extent[:, 1], 257)
        heights = np.exp(self._logs(points))
        marginals = [Marginal(*pair) for pair in zip(points.T, heights.T, strict=True)]
        for index, earlier in enumerate(self.earlier):
            kept = earlier.cut(*self.extent[index])
            marginals[index] = Marginal.mixture((_CHANGED, marginals[index]), (1 - _CHANGED, kept))
        return Belief.from_marginals(marginals)

    @cached_property
    def search_density(self) -> tuple[Marginal, ...]:
        """Where to look for the state: wider than the prior, and over the trained range too."""
        wider = [Marginal(own.points, np.sqrt(own.heights)) for own in self.belief.marginals]
        if self.gaussian is None:
            return tuple(wider)
        parts = zip(wider, Prior(self.trained_range).search_density, self.extent, strict=True)
        return tuple(Marginal.mixture((1, a), (1, b)).cut(*ends) for a, b, ends in parts)

    def log_density(self, states: Array) -> Array:
        """Up to a constant, for states (k, dθ) within its extent: (k,)."""
        if not self.earlier:
            return self._logs(states).sum(axis=1)
        columns = zip(self.belief.marginals, states.T, strict=True)
        return np.sum([np.interp(x, m.points, np.log(m.heights)) for m, x in columns], axis=0)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """(count, dθ) states, stratified in each dimension."""
        return stratified(self.belief.marginals, count, rng)

    def clip(self, states: Array) -> Array:
        return states.clip(*self.extent.T)

    def beyond(self, states: Array) -> Array:
        """How far states (k, dθ) lie outside the trained range, in widths of it: (k,)."""
        return np.abs(self._excess(states)).max(axis=1)

    def nearly_trained(self, states: Array) -> NDArray[np.bool_]:
        return self.beyond(states) <= _MARGIN

    def out_of_range(self, states: Array, weights: Array) -> tuple[str, ...]:
        """A cause, if these weighted states have left the trained range."""
        beyond = self.beyond(states)
        inside = weights @ (beyond <= _MARGIN)
        if inside >= 0.5 or (inside >= _MIN_INSIDE and weights @ (beyond == 0) >= _MIN_TRAINED):
            return ()
        excess = self._excess(states)
        worst = int((weights @ np.abs(excess)).argmax())
        above = weights @ np.sign(excess[:, worst])
        side = "above" if above > 0.5 else "below" if above < -0.5 else "outside"
        return (f"{self.names[worst]} seems to lie {side} the trained range",)

    def checked(self, belief: Belief, causes: Sequence[str]) -> Belief:
        """A posterior as users get it: within the bounds, and widened if there are causes."""
        unbounded = np.tile([-np.inf, np.inf], (len(belief.mean), 1))
        belief = belief.within(unbounded if self.bounds is None else self.bounds)
        if not causes:
            return self._open_ended(belief)
        return belief.flagged(causes, replace(self, gaussian=None, earlier=()).belief)

    def _open_ended(self, belief: Belief) -> Belief:
        """Widened where it reaches an end of the trained range. The estimate stays.

        Past that end the readings may stop changing, so that all states there read alike. After n
        levels that did differ, that has a chance of 1 / (n + 1) right at the end, by Laplace's rule
        of succession. They tell nothing of further out, so a belief that lies there opens fully.
        """
        marginals, std = list(belief.marginals), belief.std.copy()
        opened = np.zeros((len(marginals), 2), bool)
        for index, levels in enumerate(self.levels):
            (low, high), extent = self.trained_range[index], self.extent[index]
            half, own = (high - low) / 2, marginals[index]
            below, within = np.interp([low, high], own.points, own.cumulative / own.cumulative[-1])
            stretches = np.clip([(low - half, low), (high, high + half)], *extent)
            parts = [(1.0, own)]
            for (start, end), outside in zip(stretches, (below, 1 - within), strict=True):
                height = own.at(np.r_[start, own.points, end].clip(start, end)).max() / (levels + 1)
                height = max(height, min(_OPENING * outside, 1) ** 2 / half)
                if height * (end - start) > 1e-3:
                    beyond = self._beyond_end(index, start, end)
                    parts.append((height * beyond.cumulative[-1], beyond))
            if len(parts) > 1:
                marginals[index] = Marginal.mixture(*parts)
                std[index] = marginals[index].moments()[1]
                ends = marginals[index].shortest_interval(0.95)
                unbounded = True if self.bounds is None else np.isinf(self.bounds[index])
                opened[index] = np.array([ends[0] < low, ends[1] > high]) & unbounded
        mean = [marginal.estimate(x) for marginal, x in zip(marginals, belief.mean, strict=True)]
        belief = replace(belief, mean=np.array(mean), std=std, marginals=tuple(marginals))
        return belief.opened(opened)

    def _beyond_end(self, index: int, start: float, end: float) -> Marginal:
        """Level at 1, unless a Gaussian prior says how states there grow rare."""
        points = start + (end - start) * np.r_[0, np.linspace(1e-9, 1 - 1e-9, 33), 1]
        logs = self._logs(points[1:-1, None])[:, index] if self.gaussian else np.zeros(33)
        return Marginal(points, np.pad(np.exp(logs - logs.max()), 1))

    def _excess(self, states: Array) -> Array:
        low, high = self.trained_range.T
        return (states - states.clip(low, high)) / (high - low)

    def _logs(self, states: Array) -> Array:
        if self.gaussian is not None:
            return -0.5 * ((states - self.gaussian[0]) / self.gaussian[1]) ** 2
        # Exponential tails with a rounded shoulder, which leave 80% on the trained range.
        return -(np.hypot(self._excess(states), 0.05) - 0.05) / 0.09
