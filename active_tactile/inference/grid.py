"""States on a grid that follows the belief, for one or two dimensions."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from active_tactile.inference.arrays import Array
from active_tactile.inference.belief import Belief, Marginal, cell_widths
from active_tactile.inference.prior import Prior

# By dimension: nodes on an axis, and the power that widens the posterior before they follow it.
_NODES = {1: 64, 2: 20}
_POWER = {1: 1 / 9, 2: 1 / 4}
# The share of the nodes that stays spread over the prior, so that a faded peak can come back.
_SEARCH_SHARE = 0.25
# (spacing / deviation)² up to which interpolation between the nodes recovers a peak.
_MAX_ROUGHNESS = 4.0

_BETWEEN = np.arange(8) / 8
_HERMITE = np.array([[1, 0, -3, 2], [0, 0, 3, -2], [0, 1, -2, 1], [0, 0, -1, 1]]) @ (
    _BETWEEN ** np.arange(4)[:, None]
)


class Grid:
    """A product of unevenly spaced axes. `log_density` is any posterior's at `states`: (n,)."""

    def __init__(self, prior: Prior, densities: Sequence[Marginal] | None = None) -> None:
        self._prior = prior
        levels = np.linspace(0, 1, _NODES[len(prior.bounds)])
        self._axes = [density.quantile(levels) for density in densities or prior.search_density]
        self._widths = [cell_widths(axis) for axis in self._axes]
        self._volumes = reduce(np.multiply.outer, self._widths)
        mesh = np.meshgrid(*self._axes, indexing="ij")
        self.states = np.stack(mesh, axis=-1).reshape(-1, len(mesh))
        self.log_volumes = np.log(self._volumes).ravel()

    def strain(self, log_density: Array, weights: Array) -> float:
        """Above 1 when the posterior is too sharp for these states."""
        logs, shares = (a.reshape(self._volumes.shape) for a in (log_density, weights))
        roughness = 0.0
        for axis, widths in zip(self._axes[::-1], self._widths[::-1], strict=True):
            slopes = (logs[..., 1:] - logs[..., :-1]) / (axis[1:] - axis[:-1])
            bends = np.abs(slopes[..., 1:] - slopes[..., :-1]) * widths[1:-1]
            at_ends = np.abs(slopes[..., [0, -1]]) * widths[[0, -1]] * shares[..., [0, -1]]
            roughness = max(roughness, np.vdot(bends, shares[..., 1:-1]) + at_ends.sum())
            logs, shares = logs.T, shares.T
        return float(roughness / _MAX_ROUGHNESS)

    def redrawn(self, log_density: Array, weights: Array) -> "Grid":
        # A peak between nodes looks lower than it is, by up to roughness / 8: the power hides that.
        roughness = _MAX_ROUGHNESS * self.strain(log_density, weights)
        power = min(_POWER[len(self._axes)], 2 / roughness)
        pairs = zip(
            self._marginal_logs(power * log_density),
            self._prior.search_density,
            self._axes,
            strict=True,
        )
        return Grid(
            self._prior,
            [
                Marginal.mixture(
                    (1 - _SEARCH_SHARE, _interpolated(axis, logs)), (_SEARCH_SHARE, search)
                )
                for logs, search, axis in pairs
            ],
        )

    def belief(self, log_density: Array, weights: Array) -> Belief:
        return Belief.from_marginals(
            list(map(_interpolated, self._axes, self._marginal_logs(log_density)))
        )

    def _marginal_logs(self, log_density: Array) -> list[Array]:
        if len(self._axes) == 1:
            return [log_density]
        logs, (first, second) = log_density.reshape(self._volumes.shape), self._widths
        return [
            np.logaddexp.reduce(a + np.log(b), axis=1) for a, b in [(logs, second), (logs.T, first)]
        ]


def _interpolated(axis: Array, logs: Array) -> Marginal:
    """Cubic interpolation of a log density, which is exact for a Gaussian peak."""
    steps = axis[1:] - axis[:-1]
    secants = (logs[1:] - logs[:-1]) / steps
    inner = (secants[:-1] * steps[1:] + secants[1:] * steps[:-1]) / (steps[1:] + steps[:-1])
    slopes = np.concatenate([secants[:1], inner, secants[-1:]])
    fine = np.array([logs[:-1], logs[1:], slopes[:-1] * steps, slopes[1:] * steps]).T @ _HERMITE
    # A resolved peak rises no further between nodes; more would be the cubic's overshoot.
    fine = np.minimum(fine, np.maximum(logs[:-1], logs[1:])[:, None] + _MAX_ROUGHNESS / 4)
    points = np.append(axis[:-1, None] + steps[:, None] * _BETWEEN, axis[-1])
    return Marginal(points, np.exp(np.maximum(np.append(fine, logs[-1]) - logs.max(), -200)))
