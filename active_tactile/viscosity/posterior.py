"""The belief about a liquid's viscosity, and its fill or its container's width, on a grid."""

from functools import cached_property, lru_cache

import numpy as np
from scipy.special import expit

from active_tactile.inference.belief import Marginal
from active_tactile.probing.reading import JointDensity
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.observation_model import (
    LOG10_CST,
    Array,
    Expected,
    ObservationModel,
    loss_chance,
)
from active_tactile.viscosity.quantities import FILL

# The prior is level between these, and falls to a lower level on either side. Few liquids are
# thinner, but many are thicker.
LIKELY_CST = (0.8, 2000.0)
_SHOULDER_LOG10_CST, _SHOULDER_NODES = 0.1, 0.8
_LOWER_LEVELS = ((0.003, 0.3), (0.05, 0.05))
# In log10 cSt: where a liquid becomes too thick for its slosh to show.
_STILL_FROM, _STILL_WIDTH = 2.8, 0.15
_VISCOSITIES = np.linspace(LOG10_CST[0], LOG10_CST[-1], 441)
_SECONDS = 97
_NEGLIGIBLE = 1e-4
_JOINT_POINTS = 48


class Posterior:
    """`masses` is (viscosities, seconds), with one fill if it is known. With no run, the prior.

    `fills` is what something else, such as a weighing, says of the fill. It replaces that prior.
    Neither it nor `known_fill` matters where the second state is the width.
    """

    def __init__(
        self,
        model: ObservationModel,
        known_fill: float | None,
        run: RunValues | None,
        fills: Marginal | None = None,
    ) -> None:
        known_fill = known_fill if model.second == FILL else None
        self.viscosities, self.seconds, self.expected, prior, second = _grid(model, known_fill)
        if fills and model.second == FILL and known_fill is None:
            # Fills beyond the tables count for the nearest node.
            edges = np.r_[-np.inf, (self.seconds[1:] + self.seconds[:-1]) / 2, np.inf]
            shares = np.diff(np.interp(edges, fills.points, fills.cumulative))
            second = shares / shares.sum() + _NEGLIGIBLE / len(shares)
        masses = np.outer(prior, second)
        self.distance = 0.0  # squared, from the run to the nearest state
        self.loss_odds = 0.0  # the Bayes factor for a loss that is not viscous
        if run and not run.sloshes:
            masses *= expit((self.viscosities[:, None] - _STILL_FROM) / _STILL_WIDTH)
        elif run:
            distances, viscous, lossy = model.compare(run, self.expected)
            self.loss_odds = float((masses * lossy).sum() / (masses * viscous).sum())
            chance = loss_chance(run, known_fill is not None)
            masses *= (1 - chance) * viscous + chance * lossy
            self.distance = float(distances.min())
            if run.is_ring_down:  # Its decay rules out little, so some remote state is near.
                self.distance = float(np.average(distances, weights=masses))
        self.masses = masses / masses.sum()
        self._cells = np.gradient(self.seconds) if len(self.seconds) > 1 else np.ones(1)

    @cached_property
    def marginals(self) -> tuple[Marginal, Marginal]:
        """Of log10 cSt and of the second state."""
        return (
            Marginal(self.viscosities, self.masses.sum(axis=1)),
            Marginal(self.seconds, self.masses.sum(axis=0) / self._cells),
        )

    @cached_property
    def best(self) -> Array:
        """Of each state."""
        viscosity, second = self.marginals
        return np.array(
            [best_of(viscosity), best_of(second) if len(self.seconds) > 1 else self.seconds[0]]
        )

    def joint(self) -> JointDensity:
        """Cut to where the mass is."""
        kept = []
        for heights in (marginal.heights for marginal in self.marginals):
            first, last = np.flatnonzero(heights > _NEGLIGIBLE * heights.max())[[0, -1]]
            kept.append(slice(max(first - 1, 0), last + 2, 1 + (last - first) // _JOINT_POINTS))
        density = self.masses / (np.diff(self.viscosities[:2]) * self._cells)
        return JointDensity(self.viscosities[kept[0]], self.seconds[kept[1]], density[*kept])


def best_of(marginal: Marginal) -> float:
    """The middle of its shortest half. A mean would follow the long tail of an upper bound."""
    return float(marginal.shortest_interval(0.5).mean())


@lru_cache(maxsize=8)
def _grid(
    model: ObservationModel, known_fill: float | None
) -> tuple[Array, Array, Expected, Array, Array]:
    """The states, what is expected at them, and each state's prior masses."""
    # A mixture costs more at each state, and leaves a wide belief, which needs fewer.
    viscosities = _VISCOSITIES[:: 1 if model.means.shape[1] == 1 else 4]
    places = np.arange(len(model.nodes))
    seconds = (np.linspace if model.second == FILL else np.geomspace)(
        model.nodes[0], model.nodes[-1], _SECONDS
    )
    if known_fill is not None:
        seconds = np.array([known_fill])
    own, likely = (np.interp(each, model.nodes, places) for each in (seconds, model.likely))
    return (
        viscosities,
        seconds,
        model.expected(viscosities, seconds, same_container=known_fill is not None),
        _prior(viscosities, np.log10(LIKELY_CST), _SHOULDER_LOG10_CST, _LOWER_LEVELS[0]),
        _prior(own, likely, _SHOULDER_NODES, _LOWER_LEVELS[1]),
    )


def _prior(states: Array, level: Array, shoulder: float, lower: tuple[float, float]) -> Array:
    beyond = states - states.clip(*level)
    return np.maximum(np.exp(-0.5 * (beyond / shoulder) ** 2), np.where(beyond < 0, *lower))
