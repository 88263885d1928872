"""What is believed of the state, as users read it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from active_tactile.errors import InputError
from active_tactile.inference.arrays import Array

# Ways to split what an interval leaves out between its tails. An uneven split must gain a little,
# or the spacing of the points would decide.
_LOWER_TAILS = np.linspace(0.01, 0.99, 99)
_OFF_CENTRE = 1 + 0.03 * np.abs(_LOWER_TAILS - 0.5)

OpenEnd = Literal["", "low", "high"]


@dataclass(frozen=True, eq=False)
class Marginal:
    """The density of one dimension at rising points, in any scale."""

    points: Array
    heights: Array

    @classmethod
    def mixture(cls, *parts: tuple[float, "Marginal"]) -> "Marginal":
        """From pairs of a share and a marginal."""
        points = np.unique(np.concatenate([part.points for _, part in parts]))
        return cls(points, np.sum([share * part.at(points) for share, part in parts], axis=0))

    @cached_property
    def cumulative(self) -> Array:
        areas = np.diff(self.points) * (self.heights[1:] + self.heights[:-1]) / 2
        return np.concatenate([[0.0], np.cumsum(areas)])

    @property
    def density(self) -> Array:
        return self.heights / self.cumulative[-1]

    def at(self, points: ArrayLike) -> Array:
        """The density at any points."""
        return np.interp(np.asarray(points, float), self.points, self.density, 0, 0)

    def quantile(self, levels: ArrayLike) -> Array:
        return np.interp(np.multiply(levels, self.cumulative[-1]), self.cumulative, self.points)

    def shortest_interval(self, level: float) -> Array:
        """Of those that hold this share of the mass: (2,)."""
        ends = self.quantile((1 - level) * _LOWER_TAILS + [[0], [level]])
        ends = ends[:, ((ends[1] - ends[0]) * _OFF_CENTRE).argmin()]
        # A hard bound that is likelier than the interval's other end belongs in it.
        likelier = self.density[[0, -1]] > 1.05 * self.at(ends[::-1])
        return np.where(likelier, self.points[[0, -1]], ends)

    def cut(self, low: float, high: float) -> "Marginal":
        """The part between two limits; or, if there is none, a spike at the nearer limit."""
        points = np.unique(self.points.clip(low, high))
        if len(points) > 1 and (heights := self.at(points)).any():
            return Marginal(points, heights)
        spike = points[0] + 1e-9 * (self.points[-1] - self.points[0]) * np.array([-1, 1])
        return Marginal(np.nextafter(spike, [-np.inf, np.inf]).clip(low, high), np.ones(2))

    def estimate(self, mean: float) -> float:
        """The mean; or the median, if a far tail has dragged the mean out of the 95% interval."""
        low, high = self.shortest_interval(0.95)
        return mean if low <= mean <= high else float(self.quantile(0.5))

    def moments(self) -> tuple[float, float]:
        """The mean and the standard deviation."""
        masses = self.heights * cell_widths(self.points) / self.cumulative[-1]
        mean = masses @ self.points
        return float(mean), float(np.sqrt(masses @ (self.points - mean) ** 2))


@dataclass(frozen=True, eq=False)
class Belief:
    """A posterior over the state. With `outside_model`, the observations fit no trained state.

    A belief in classes has `probabilities` and an `answer`, and no dimensions.
    """

    mean: Array  # (dθ,); geometric for a logarithmic state
    std: Array  # (dθ,)
    marginals: tuple[Marginal, ...]  # of the log10 of a logarithmic state
    outside_model: bool = False
    causes: tuple[str, ...] = ()  # why it is outside the model
    probabilities: Mapping[str, float] = field(default_factory=dict)
    logarithmic: tuple[int, ...] = ()  # dimensions
    samples: tuple[Array, Array] | None = None  # (k, dθ) and weights, which show how they covary
    # By dimension, where one end of the interval is no bound. With "low", read it as "at most".
    open_ends: Mapping[int, OpenEnd] = field(default_factory=dict)

    @classmethod
    def from_marginals(cls, marginals: Sequence[Marginal]) -> "Belief":
        mean, std = np.array([marginal.moments() for marginal in marginals]).T
        return cls(mean, std, tuple(marginals))

    @classmethod
    def from_gaussian(cls, mean: Array, std: Array) -> "Belief":
        z = np.linspace(-6, 6, 481)
        heights = np.exp(-0.5 * z**2)
        marginals = (Marginal(m + s * z, heights) for m, s in zip(mean, std, strict=True))
        return cls(mean, std, tuple(marginals))

    @classmethod
    def from_samples(cls, samples: Array, weights: Array) -> "Belief":
        """From samples (k, dθ) and weights that sum to 1."""
        mean = weights @ samples
        std = np.sqrt(weights @ (samples - mean) ** 2)
        marginals = tuple(_marginal_of(column, weights) for column in samples.T)
        return cls(mean, std, marginals, samples=(samples, weights))

    @property
    def answer(self) -> str | None:
        """The likeliest class, or None if it is none of these."""
        if not self.probabilities:
            raise InputError("this state is a number, not a class: read `mean` and `interval()`")
        return (
            None
            if self.outside_model
            else max(self.probabilities, key=self.probabilities.__getitem__)
        )

    def interval(self, level: float = 0.95) -> Array:
        """The shortest interval that holds the state with this probability: (dθ, 2)."""
        if not 0 < level < 1:
            raise InputError(f"an interval's level lies between 0 and 1, such as 0.95, not {level}")
        self._marginal(0)
        ends = [marginal.shortest_interval(level) for marginal in self.marginals]
        return np.array([self._in_units(index, pair) for index, pair in enumerate(ends)])

    def density(self, dimension: int = 0) -> tuple[Array, Array]:
        """Rising, unevenly spaced points in one dimension, and the density at each."""
        marginal = self._marginal(dimension)
        points = self._in_units(dimension, marginal.points)
        stretch = points * np.log(10) if dimension in self.logarithmic else 1
        return points, marginal.density / stretch

    def joint_density(self, first: int = 0, second: int = 1) -> tuple[Array, Array, Array]:
        """For a picture: 48 points of each dimension, and heights (48, 48) whose highest is 1."""
        pair = self._marginal(first), self._marginal(second)
        xs, ys = (np.linspace(own.quantile(0.001), own.quantile(0.999), 48) for own in pair)
        if self.samples is None:
            heights = np.outer(pair[0].at(xs), pair[1].at(ys))
        else:
            states, weights = self.samples
            across, along = (
                np.exp(-0.5 * ((axis[:, None] - states[:, index]) / (np.ptp(axis) / 24)) ** 2)
                for axis, index in [(xs, first), (ys, second)]
            )
            heights = (across * weights) @ along.T
        return self._in_units(first, xs), self._in_units(second, ys), heights / heights.max()

    def within(self, bounds: Array) -> "Belief":
        """Cut to hard bounds (dθ, 2), with each estimate inside its interval."""
        marginals, mean, std = list(self.marginals), self.mean.copy(), self.std.copy()
        for index, (low, high) in enumerate(bounds):
            if marginals[index].points[0] < low or marginals[index].points[-1] > high:
                marginals[index] = marginals[index].cut(low, high)
                mean[index], std[index] = marginals[index].moments()
            mean[index] = marginals[index].estimate(mean[index])
        return replace(self, mean=mean, std=std, marginals=tuple(marginals))

    def opened(self, ends: NDArray[np.bool_]) -> "Belief":
        """With these ends (dθ, 2) open. An interval that is open at both gives no bound to name."""
        open_ends: dict[int, OpenEnd] = {
            index: "low" if low else "high" for index, (low, high) in enumerate(ends) if low != high
        }
        return self if self.outside_model else replace(self, open_ends=open_ends)

    def flagged(self, causes: Sequence[str], prior: "Belief") -> "Belief":
        """This belief marked as outside the model: the same best guess, but half the prior."""
        pairs = zip(self.marginals, prior.marginals, strict=True)
        marginals = [Marginal.mixture((0.5, own), (0.5, wide)) for own, wide in pairs]
        variance = (self.std**2 + prior.std**2 + (prior.mean - self.mean) ** 2) / 2
        mean = [marginal.estimate(x) for marginal, x in zip(marginals, self.mean, strict=True)]
        return Belief(np.array(mean), np.sqrt(variance), tuple(marginals), True, tuple(causes))

    def _marginal(self, dimension: int) -> Marginal:
        if self.probabilities:
            raise InputError("this state is a class: read `probabilities` and `answer`")
        if not 0 <= dimension < len(self.marginals):
            raise InputError(f"the state's dimensions are 0 to {len(self.marginals) - 1}")
        return self.marginals[dimension]

    def _in_units(self, dimension: int, values: Array) -> Array:
        return 10**values if dimension in self.logarithmic else values


def cell_widths(points: Array) -> Array:
    """The trapezoid rule's weights for rising points."""
    padded = np.concatenate([points[:1], points, points[-1:]])
    return (padded[2:] - padded[:-2]) / 2


def _marginal_of(values: Array, weights: Array) -> Marginal:
    """Far samples get bins of their own, so that a faint second peak does not blur the first."""
    order = np.argsort(values)
    low, middle, high = np.interp([0.25, 0.5, 0.75], np.cumsum(weights[order]), values[order])
    far = np.abs(values - middle) > 5 * (high - low)
    parts = [
        (share, _histogram(values[part], weights[part] / share, (high - low) / 2))
        for part in (~far, far)
        if (share := float(weights @ part)) > 1e-6
    ]
    return Marginal.mixture(*parts)


def _histogram(values: Array, weights: Array, least_std: float) -> Marginal:
    """Bins a twentieth of a deviation wide, lightly smoothed, which widens intervals by 0.5%.

    Without `least_std`, a lone sample would be a needle that dwarfs the rest of a plot.
    """
    mean = float(weights @ values)
    std = max(float(np.sqrt(weights @ (values - mean) ** 2)), least_std, 1e-9 * abs(mean), 1e-100)
    edges = mean + std * np.linspace(-10, 10, 401)
    masses, _ = np.histogram(np.clip(values, edges[0], edges[-1]), edges, weights=weights)
    kernel = np.exp(-0.5 * (np.arange(-6, 7) / 2) ** 2)
    heights = np.convolve(masses, kernel, "same")
    heights[[0, -1]] = 0  # or a mixture would bridge the gap to the next peak
    return Marginal((edges[1:] + edges[:-1]) / 2, heights)


def stratified(marginals: Sequence[Marginal], count: int, rng: np.random.Generator) -> Array:
    """A Latin hypercube sample of independent marginals: (count, dθ)."""
    columns = [m.quantile((rng.permutation(count) + rng.random(count)) / count) for m in marginals]
    return np.stack(columns, axis=1)
