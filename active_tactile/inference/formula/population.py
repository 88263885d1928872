"""Weighted states that follow a posterior: sequential Monte Carlo (Del Moral et al., 2006).

It asks for many more likelihoods than `Particles` does, which a formula can afford. In return it
needs no density that fits the posterior, so it keeps the hundreds of thin peaks of a periodic one.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from active_tactile.inference.arrays import Array
from active_tactile.inference.prior import Prior
from active_tactile.inference.sampler import invertible, normalised, systematic

# A Gaussian posterior needs few states, and one of many peaks needs some in each.
_FEWEST, _MOST = 2048, 32768
_EFFECTIVE_SHARE = 0.3
# Shares of one Gaussian's draws that a posterior accepts: for the fewest states, and the most.
_NEARLY_GAUSSIAN, _FAR_FROM_GAUSSIAN = 0.6, 0.15
_WALKS_PER_DIMENSION = 4

# Of states (n, dθ): their log likelihoods (2, n), without and with some readings.
Likelihoods = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class Population:
    """Resampled before its weights grow uneven, and spread again by Metropolis moves."""

    prior: Prior
    states: Array  # (n, dθ). Descendants of one state stand side by side.
    weights: Array  # (n,), summing to 1

    @classmethod
    def of(cls, prior: Prior, rng: np.random.Generator) -> "Population":
        return cls(prior, prior.sample(_MOST, rng), np.full(_MOST, 1 / _MOST))

    def tempered(
        self, logs: Array, likelihoods: Likelihoods, stages: int, rng: np.random.Generator
    ) -> tuple["Population", bool]:
        """Moved from the first likelihood to the second, and whether the stages were enough.

        `logs` are the `likelihoods` of the present states. The readings come in by powers.
        """
        population, power = self, 0.0
        for _ in range(stages):
            step, population = population._weighed(logs[1] - logs[0], 1 - power)
            if step == 1 - power:
                return population, True
            power += step
            chains = _Chains(population, logs, likelihoods, power, rng)
            chains.mix()
            logs, count = chains.logs, len(chains.states)
            population = Population(self.prior, chains.states, np.full(count, 1 / count))
        return population, False

    def _weighed(self, gains: Array, power: float) -> tuple[float, "Population"]:
        """By log likelihoods (n,), to this power or a lower one that leaves enough effective."""
        gains, logs = gains - gains.max(), np.log(self.weights)
        weights = normalised(logs + power * gains)
        while _EFFECTIVE_SHARE * len(weights) * (weights @ weights) > 1 and power > 1e-300:
            # The limit saves hundreds of halvings after a wild reading.
            power = min(power / 2, 100 / max(-float(np.median(gains)), 1))
            weights = normalised(logs + power * gains)
        return power, Population(self.prior, self.states, weights)


class _Chains:
    """Metropolis chains that start at draws from a population, and keep its tempered posterior."""

    def __init__(
        self,
        start: Population,
        logs: Array,
        likelihoods: Likelihoods,
        power: float,
        rng: np.random.Generator,
    ) -> None:
        self._start, self._start_logs, self._likelihoods = start, logs, likelihoods
        self._powers, self._rng = np.array([1 - power, power]), rng
        self._mean = start.weights @ start.states
        offsets = start.states - self._mean
        covariance = invertible((offsets.T * start.weights) @ offsets, start.states)
        self._factor = np.linalg.cholesky(covariance)
        self._kin = start.states[np.unique(systematic(start.weights, len(offsets), 0.5))]
        self._draw(_FEWEST)

    def mix(self) -> None:
        """The worse one Gaussian fits, the more chains. Where it fits badly, they only walk."""
        accepted = self._leap()
        if accepted < _NEARLY_GAUSSIAN:
            self._draw(int(_MOST / max(accepted / _FAR_FROM_GAUSSIAN, 1) ** 2))
        leaps = int(1.5 / accepted) if accepted > _FAR_FROM_GAUSSIAN else 0
        for _ in range(leaps):
            self._leap()
        for _ in range(1 if leaps else _WALKS_PER_DIMENSION * len(self._mean)):
            self._walk()

    def _draw(self, count: int) -> None:
        picks = systematic(self._start.weights, count, self._rng.random())
        self.states, self.logs = self._start.states[picks], self._start_logs[:, picks]
        self._heights = self._start.prior.log_density(self.states) + self._powers @ self.logs

    def _leap(self) -> float:
        """To fresh draws from the Gaussian."""
        draws = self._rng.standard_normal(self.states.shape)
        own = (self.states - self._mean) @ np.linalg.inv(self._factor).T
        return self._propose(self._mean + draws @ self._factor.T, (draws**2 - own**2).sum(1) / 2)

    def _walk(self) -> float:
        """By part of the gap between two states (ter Braak, 2006).

        Most pairs are close kin. These share a peak, so their gap has its size and direction.
        """
        rng, kin, count = self._rng, self._kin, len(self.states)
        first = rng.integers(len(kin), size=count)
        second = first - (len(kin) ** rng.random(count) ** 2).astype(int)
        parts = np.minimum(10 ** rng.uniform(-1.2, 0.3, count), 1) * rng.choice([-1, 1], count)
        return self._propose(self.states + parts[:, None] * (kin[first] - kin[second]))

    def _propose(self, states: Array, hastings: Array | float = 0) -> float:
        """Metropolis's rule, with the log of Hastings's ratio. Returns the share accepted."""
        inside = self._start.prior.clip(states)
        logs = self._likelihoods(inside)
        heights = self._start.prior.log_density(inside) + self._powers @ logs
        taken = heights - self._heights + hastings > -self._rng.standard_exponential(len(states))
        taken &= (inside == states).all(axis=1)
        self.states = np.where(taken[:, None], states, self.states)
        self.logs = np.where(taken, logs, self.logs)
        self._heights = np.where(taken, heights, self._heights)
        return float(taken.mean())
