"""The channels expanded once over a basis of actions, so that no step touches the training set."""

from functools import reduce
from weakref import WeakKeyDictionary

import numpy as np

from active_tactile.inference.anchors import Anchors
from active_tactile.inference.arrays import Array
from active_tactile.inference.channels import trend_terms, warp
from active_tactile.inference.curves import Curves
from active_tactile.inference.gp import correlation
from active_tactile.inference.model import Model
from active_tactile.inference.prior import Prior

# Where the table has entries beyond each end of the trained range, in widths of that range.
_BEYOND = np.array([0.05, 0.12, 0.25, 0.5, 1.0, 3.0])
_SCATTERED_STATES = 512
# Bounds on the basis, which keep a step affordable with many channels or action dimensions.
_MAX_BASIS, _MAX_COVARIANCE_ENTRIES = 128, 40_000


class Tabulation:
    """Gives the `Curves` of any states, and the basis of any actions.

    The kernel is a product k_θ · k_x, so means are exact at any state. The GP's covariance is dear,
    but need only be roughly right: it is interpolated from a table, with positive weights so that
    it stays a covariance.
    """

    def __init__(self, model: Model) -> None:
        self._channels = channels = model.channels
        self._state_range, self._action_range = model.state_range, model.action_range
        gp, split = channels.gp, len(model.state_names)
        self._inputs, self._scales = gp.inputs[:, :split], gp.length_scales[:, :split]
        self._anchors = anchors = _action_anchors(model)

        def covariance(length_scales: Array, variance: Array) -> Array:
            kernel = variance[:, None, None] * correlation(
                anchors.points, anchors.points, length_scales
            )
            return anchors.projection @ kernel @ anchors.projection.T

        action_scales = gp.length_scales[:, split:]
        loadings = anchors.projection @ correlation(
            anchors.points, gp.inputs[:, split:], action_scales
        )
        loadings *= gp.signal_variance[:, None, None]
        self._mean_weights = loadings * gp.weights[:, None]
        self._bias = sum(map(covariance, _bias_scales(model), channels.bias_variance.T))

        self._axis, self._states = _table_states(model.state_range)
        table = np.repeat(
            covariance(action_scales, gp.signal_variance)[..., None], len(self._states), -1
        )
        for channel, kernels in enumerate(self._state_kernels(self._states)):
            for start in range(0, len(kernels), 32):
                k = loadings[channel] * kernels[start : start + 32, None]
                explained = (k.reshape(-1, k.shape[2]) @ gp.precision[channel]).reshape(k.shape)
                table[channel, ..., start : start + 32] -= (
                    explained @ k.transpose(0, 2, 1)
                ).transpose(1, 2, 0)
        # Single precision halves the time of a step, but only serves while noise hides rounding.
        self._dtype = np.float32 if anchors.strengths.sum() < 2000 else np.float64
        self._table = ((table + table.transpose(0, 2, 1, 3)) / 2).astype(self._dtype)
        self.entries_per_state = table[..., 0].size
        self._last_basis = (b"", np.empty(0))
        self._last_start: tuple[bytes, Curves] | None = None

    def curves(self, states: Array) -> Curves:
        """Before any observation, at states (n, dθ)."""
        channels, terms = self._channels, trend_terms(states, self._state_range).T
        mean = self._mean_weights @ self._state_kernels(states).transpose(0, 2, 1)
        blend = self._blend(states).astype(self._dtype)
        covariance = (self._table.reshape(-1, len(blend)) @ blend).reshape(
            *self._table.shape[:3], -1
        )
        if channels.bias_variance.any():
            factor = np.exp(channels.bias_state_trend @ terms).astype(self._dtype)
            covariance += np.asarray(self._bias, self._dtype)[..., None] * factor[:, None, None]
        noise = channels.gp.noise_variance[:, None] * np.exp(channels.noise_state_trend @ terms)
        return Curves(
            mean.astype(self._dtype),
            covariance,
            noise.astype(self._dtype),
            squares=np.zeros(noise.shape),
            log_spread=np.zeros(len(states)),
        )

    def starting_curves(self, states: Array) -> Curves:
        """`curves`, remembered, since most runs start from the same states."""
        start = self._last_start
        if start is None or start[0] != states.tobytes():
            start = self._last_start = (states.tobytes(), self.curves(states))
        return start[1].copy()

    def candidate_basis(self, actions: Array) -> Array:
        """φ over the noise's action factor, (m, k, b); remembered, as candidates recur."""
        last = self._last_basis
        if last[0] != actions.tobytes():
            basis, scale = self._basis(actions)
            last = self._last_basis = (actions.tobytes(), basis * scale[:, :, None])
        return last[1]

    def row(self, action: Array, observation: Array) -> tuple[Array, Array]:
        """An observation as a row for `Curves`, and the readings of the quiet channels."""
        channels = self._channels
        # Anything this far out is outside the model, and more would overflow single precision.
        readings = np.minimum(
            np.maximum(channels.mixing @ (observation - channels.centre), -1e8), 1e8
        )
        basis, scale = self._basis(action[None])
        row = np.empty((len(scale), basis.shape[1] + 1))
        row[:, :-1], row[:, -1] = basis, readings[: len(row)] - channels.gp.offset
        return row * scale, readings[len(row) :]

    def _basis(self, actions: Array) -> tuple[Array, Array]:
        """φ (k, b), and one over the action's factor of the noise deviation (m, k)."""
        basis = self._anchors.basis(actions)
        trend = self._channels.noise_action_trend @ trend_terms(actions, self._action_range).T
        # What the basis misses counts as noise, so an action far from any trained one says nothing.
        return basis, (np.exp(trend) + self._anchors.error(basis)) ** -0.5

    def _state_kernels(self, states: Array) -> Array:
        return correlation(warp(states, self._channels.state_warp), self._inputs, self._scales)

    def _blend(self, states: Array) -> Array:
        """The weight of each of the table's states for each of these: (table, n)."""
        low, width = self._state_range[:, 0], np.diff(self._state_range)[:, 0]
        if self._axis is None:  # Shepard's interpolation
            table, wanted = (self._states - low) / width, (states - low) / width
            squares = (table**2).sum(1)[:, None] - 2 * table @ wanted.T + (wanted**2).sum(1)
            squares = np.maximum(squares, 1e-12, dtype=np.float32)
            weights = np.square(np.square(np.maximum(squares.min(axis=0) / squares, 1e-3)))
            return weights / weights.sum(axis=0)
        entries = np.arange(len(self._axis))
        places = np.interp((states - low) / width, self._axis, entries)
        tents = [np.maximum(1 - np.abs(entries[:, None] - place), 0) for place in places.T]
        return reduce(lambda a, b: (a[:, None] * b).reshape(-1, len(states)), tents)


_TABULATIONS: WeakKeyDictionary[Model, Tabulation] = WeakKeyDictionary()


def tabulation_of(model: Model) -> Tabulation:
    """One for each model, shared by its estimators."""
    if model not in _TABULATIONS:
        _TABULATIONS[model] = Tabulation(model)
    return _TABULATIONS[model]


def _bias_scales(model: Model) -> list[Array]:
    """The length scales of the bias's constant and of its curve."""
    curve = model.channels.bias_length_scales
    return [np.full_like(curve, np.inf), curve]


def _action_anchors(model: Model) -> Anchors:
    gp, (low, high) = model.channels.gp, model.action_range.T
    scales = np.vstack([gp.length_scales[:, -len(low) :], *_bias_scales(model)])
    variances = np.vstack([gp.signal_variance, model.channels.bias_variance.T])
    strengths = (variances / gp.noise_variance).ravel()
    # A margin, as measured actions stray a little from those that were asked for.
    unit = np.random.default_rng(0).uniform(-0.06, 1.06, (2000, len(low))).clip(-0.03, 1.03)
    pool = np.vstack([model.candidates, low + (high - low) * unit])
    limit = min(_MAX_BASIS, int(np.sqrt(_MAX_COVARIANCE_ENTRIES / len(gp.offset))))
    # In units of the noise's variance. Above one dimension, a closer fit doubles a step's cost.
    tolerance = 0.003 if len(low) == 1 else 0.03
    return Anchors.pick(pool, scales[strengths > 0], strengths[strengths > 0], tolerance, limit)


def _table_states(ranges: Array) -> tuple[Array | None, Array]:
    """The table's axis in widths of the range (None if it has none), and its states."""
    if len(ranges) > 2:
        return None, Prior(ranges).sample(_SCATTERED_STATES, np.random.default_rng(0))
    inside = np.linspace(0, 1, 49 if len(ranges) == 1 else 9)
    axis = np.concatenate([-_BEYOND[::-1], inside, 1 + _BEYOND])
    axes = [low + (high - low) * axis for low, high in ranges]
    return axis, np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(ranges))
