"""The belief about a liquid's viscosity and fill, on a grid, given a physical model."""

from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from active_tactile.inference.belief import Marginal
from active_tactile.probing.reading import JointDensity
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.observation_model import FILLS, LOG10_CST, Expected, ObservationModel
from active_tactile.viscosity.ring_downs import compare_ring_down

Array = NDArray[np.float64]

# The prior is level between these, and falls to a lower level on either side. Few liquids are
# thinner, but many are thicker.
LIKELY_CST = (0.8, 2000.0)
LIKELY_FILLS = (0.25, 0.75)
_SHOULDERS = (0.1, 0.04)
_LOWER_LEVELS = ((0.003, 0.3), (0.05, 0.05))
# In log10 cSt: where a liquid becomes too thick for its slosh to show.
_STILL_FROM, _STILL_WIDTH = 2.8, 0.15
_VISCOSITIES = np.linspace(LOG10_CST[0], LOG10_CST[-1], 441)
_FILLS = np.linspace(FILLS[0], FILLS[-1], 81)
_NEGLIGIBLE = 1e-4
_JOINT_POINTS = 48


class Posterior:
    """`masses` is (viscosities, fills), with one fill if it is known. With no run, the prior."""

    def __init__(
        self, law: ObservationModel, known_fill: float | None, run: RunValues | None
    ) -> None:
        self.viscosities, self.fills, self.expected, masses = _grid(law, known_fill)
        self.distance = 0.0  # squared, from the run to the nearest state
        if run and not run.sloshes:
            masses = masses * expit((self.viscosities[:, None] - _STILL_FROM) / _STILL_WIDTH)
        elif run:
            compare = compare_ring_down if run.is_ring_down else ObservationModel.compare
            distances, likelihood = compare(law, run, self.expected)
            self.distance, masses = float(distances.min()), masses * likelihood
            if run.is_ring_down:  # Its decay rules out little, so some remote state is near.
                self.distance = float(np.average(distances, weights=masses))
        self.masses = masses / masses.sum()

    @cached_property
    def marginals(self) -> tuple[Marginal, Marginal]:
        return Marginal(self.viscosities, self.masses.sum(axis=1)), Marginal(
            self.fills, self.masses.sum(axis=0)
        )

    @cached_property
    def best(self) -> Array:
        """Of each state."""
        viscosity, fill = self.marginals
        return np.array(
            [best_of(viscosity), best_of(fill) if len(self.fills) > 1 else self.fills[0]]
        )

    def joint(self) -> JointDensity:
        """Cut to where the mass is."""
        kept = []
        for marginal in self.marginals:
            first, last = np.flatnonzero(marginal.heights > _NEGLIGIBLE * marginal.heights.max())[
                [0, -1]
            ]
            kept.append(slice(max(first - 1, 0), last + 2, 1 + (last - first) // _JOINT_POINTS))
        cell = np.diff(self.viscosities[:2]) * np.diff(self.fills[:2])
        return JointDensity(
            self.viscosities[kept[0]], self.fills[kept[1]], self.masses[*kept] / cell
        )

    def as_gaussian(self) -> tuple[Marginal, ...]:
        """The marginals of the Gaussian with the same moments."""
        own = self.marginals[: 1 + (len(self.fills) > 1)]
        z = np.linspace(-6, 6, 481)
        return tuple(
            Marginal(mean + std * z, np.exp(-z * z / 2)) for mean, std in map(Marginal.moments, own)
        )

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """(count, 2) particles, by systematic resampling."""
        cells = np.searchsorted(np.cumsum(self.masses), (np.arange(count) + rng.random()) / count)
        rows, columns = np.unravel_index(cells.clip(max=self.masses.size - 1), self.masses.shape)
        steps = [self.viscosities[1] - self.viscosities[0], _FILLS[1] - _FILLS[0]]
        return np.c_[self.viscosities[rows], self.fills[columns]] + steps * rng.uniform(
            -0.5, 0.5, (count, 2)
        )


def best_of(marginal: Marginal) -> float:
    """The middle of its shortest half. A mean would follow the long tail of an upper bound."""
    return float(marginal.shortest_interval(0.5).mean())


@lru_cache(maxsize=4)
def _grid(law: ObservationModel, known_fill: float | None) -> tuple[Array, Array, Expected, Array]:
    # A mixture costs more at each state, and leaves a wide belief, which needs fewer.
    viscosities = _VISCOSITIES[:: 1 if law.means.shape[1] == 1 else 4]
    fills = _FILLS if known_fill is None else np.array([known_fill])
    prior = _prior(viscosities, np.log10(LIKELY_CST), _SHOULDERS[0], _LOWER_LEVELS[0])[:, None]
    prior = prior * _prior(fills, np.array(LIKELY_FILLS), _SHOULDERS[1], _LOWER_LEVELS[1])
    return (
        viscosities,
        fills,
        law.expected(viscosities, fills, same_bottle=known_fill is not None),
        prior,
    )


def _prior(states: Array, level: Array, shoulder: float, lower: tuple[float, float]) -> Array:
    beyond = states - states.clip(*level)
    return np.maximum(np.exp(-0.5 * (beyond / shoulder) ** 2), np.where(beyond < 0, *lower))
