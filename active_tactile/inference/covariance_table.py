"""Covariance matrices that depend on the state: worked out at some states, blended for the rest."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from active_tactile.inference.arrays import Array
from active_tactile.inference.curves import Floats
from active_tactile.inference.prior import Prior

# Where the table has entries beyond each end of the trained range, in widths of that range.
_BEYOND = np.array([0.05, 0.12, 0.25, 0.5, 1.0, 3.0])
# Entries along the trained range, by dimension. With more dimensions, entries are scattered.
_INSIDE, _SCATTERED = {1: 49, 2: 9}, 512


class CovarianceTable:
    """Blends with positive weights, so that the result is a covariance too."""

    def __init__(self, exact: Callable[[Array], Floats], ranges: Array) -> None:
        """`exact` gives the matrices (m, n, b, b) of states (n, dθ)."""
        self._low, self._width = ranges[:, 0], np.diff(ranges)[:, 0]
        if len(ranges) in _INSIDE:
            self._axis = np.r_[-_BEYOND[::-1], np.linspace(0, 1, _INSIDE[len(ranges)]), 1 + _BEYOND]
            mesh = np.meshgrid(*[self._axis] * len(ranges), indexing="ij")
            self._places = np.stack(mesh, axis=-1).reshape(-1, len(ranges))
        else:
            unit = Prior(np.array([[0.0, 1.0]] * len(ranges)))
            self._places = unit.sample(_SCATTERED, np.random.default_rng(0))
        batches = np.array_split(self._low + self._width * self._places, len(self._places) // 16)
        matrices = np.concatenate([exact(states) for states in batches], axis=1)
        self._matrices = np.ascontiguousarray(matrices.transpose(0, 2, 3, 1))

    def at(self, states: Array) -> Floats:
        """For states (n, dθ): (m, b, b, n)."""
        places = (states - self._low) / self._width
        weights = self._linear(places) if places.shape[1] in _INSIDE else self._shepard(places)
        blend = self._matrices.reshape(-1, len(weights)) @ weights.astype(self._matrices.dtype)
        return blend.reshape(*self._matrices.shape[:3], -1)

    def _linear(self, places: Array) -> Array:
        entries = np.arange(len(self._axis))
        indices = np.interp(places, self._axis, entries)
        tents = [np.maximum(1 - np.abs(entries[:, None] - index), 0) for index in indices.T]
        return reduce(lambda a, b: (a[:, None] * b).reshape(-1, len(places)), tents)

    def _shepard(self, places: Array) -> Floats:
        """Weights that fall with the eighth power of the distance."""
        squares = (
            (self._places**2).sum(1)[:, None] - 2 * self._places @ places.T + (places**2).sum(1)
        )
        squares = np.maximum(squares, 1e-12, dtype=np.float32)
        weights = np.square(np.square(np.maximum(squares.min(axis=0) / squares, 1e-3)))
        return weights / weights.sum(axis=0)
