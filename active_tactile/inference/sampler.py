"""Weighted states that follow a posterior: tempered population Monte Carlo (Cappé et al., 2004)."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from active_tactile.inference.arrays import Array
from active_tactile.inference.belief import Belief, stratified
from active_tactile.inference.prior import Prior

_MAX_REDRAWS = 24
# Below 1, so that the next observation does not call for new states at once.
_SETTLED = 0.7
# States this coarse have collapsed, and each observation is a new chance to resolve them.
_COLLAPSED = 8.0
# The Gaussians that particles are drawn from.
_KERNELS = 32
# The share of the particles that stays spread over the prior, so that a faded peak can come back.
_SEARCH_SHARE = 1 / 8
# Effective shares of the particles: what a posterior needs, and what a tempered one keeps.
_RESOLVED_SHARE, _TEMPERED_SHARE, _FIRST_SHARE = 1 / 6, 1 / 10, 1 / 3
_POWERS = np.r_[0.6 ** np.arange(80), 0]


class Support(ABC):
    """States that stand for the whole prior. Methods take the log likelihood (n,) of each."""

    states: Array  # (n, dθ)
    log_masses: Array  # (n,): how much of the prior each state stands for
    tolerated = 1.0  # the coarseness up to which redrawing is not worth trying

    def weights(self, log_likelihood: Array) -> Array:
        return normalised(self.log_masses + log_likelihood)

    @abstractmethod
    def coarseness(self, log_likelihood: Array, weights: Array) -> float:
        """Above 1 when the posterior is too sharp for these states."""

    @abstractmethod
    def redrawn(self, log_likelihood: Array, weights: Array) -> "Support":
        """New states, closer to the posterior."""

    @abstractmethod
    def belief(self, log_likelihood: Array, weights: Array) -> Belief:
        """The posterior, as users read it."""

    def follow(self, logs: Array, weights: Array, move_to: Callable[["Support"], Array]) -> None:
        """Redraw until the posterior is resolved. `move_to` adopts new states, and gives theirs."""
        support, coarseness = self, self.coarseness(logs, weights)
        if coarseness <= self.tolerated:
            return
        for _ in range(_MAX_REDRAWS):
            support = support.redrawn(logs, weights)
            logs = move_to(support)
            weights = support.weights(logs)
            if (coarseness := support.coarseness(logs, weights)) < _SETTLED:
                break
        support.tolerated = min(max(1.0, 1.5 * coarseness), _COLLAPSED)


class Particles(Support):
    """Draws from a known density, weighted by all observations, so they never collapse on copies.

    Each generation is drawn around the last one, under the highest power of the likelihood that
    leaves enough of it effective.
    """

    def __init__(
        self,
        prior: Prior,
        rng: np.random.Generator,
        count: int,
        kernels: tuple[Array, Array] | None = None,
    ) -> None:
        """`kernels` holds Gaussians' centres (k, dθ) and Cholesky factors (k, dθ, dθ)."""
        self._prior, self._rng, self._count = prior, rng, count
        searching = count if kernels is None else int(count * _SEARCH_SHARE)
        states = stratified(prior.search_density, searching, rng)
        density, self._from_prior = np.zeros(count), kernels is None
        if kernels is not None:
            centres, factors = kernels
            # Mirrored pairs cancel much of the sampling error of the mean.
            draws = rng.standard_normal((*centres.shape, (count - searching) // _KERNELS // 2))
            drawn = centres[:, :, None] + factors @ np.concatenate([draws, -draws], axis=2)
            states = np.vstack([states, *drawn.transpose(0, 2, 1)])
            states = states[(prior.clip(states) == states).all(axis=1)]
            z = np.linalg.inv(factors) @ (states.T.copy() - centres[:, :, None])
            norms = np.prod(np.sqrt(2 * np.pi) * factors.diagonal(axis1=1, axis2=2), axis=1)
            squares = np.minimum(np.einsum("kdn,kdn->kn", z, z), 600)
            density = drawn.shape[2] / norms @ np.exp(-squares / 2)
        search = [m.at(x) for m, x in zip(prior.search_density, states.T, strict=True)]
        density += searching * np.prod(search, axis=0)
        # Sorted, which stratifies a systematic sample and speeds up `CovarianceTable`.
        order = np.argsort(states[:, 0])
        self.states = states[order]
        self.log_masses = prior.log_density(self.states) - np.log(density[order])
        self._trained = prior.beyond(self.states) == 0

    def coarseness(self, log_likelihood: Array, weights: Array) -> float:
        needs = self._needs(log_likelihood)
        return float(_RESOLVED_SHARE * self._count * (needs @ needs))

    def redrawn(self, log_likelihood: Array, weights: Array) -> "Particles":
        # The first step from the prior is a short one: a sharp peak's few particles need company.
        kept = _FIRST_SHARE if self._from_prior else _TEMPERED_SHARE
        for power in _POWERS:
            needs = self._needs(power * log_likelihood)
            if kept * self._count * (needs @ needs) < 1:
                break
        kernels = _local_gaussians(
            self.states, needs, np.diff(self._prior.trained_range), self._rng
        )
        return Particles(self._prior, self._rng, self._count, kernels)

    def belief(self, log_likelihood: Array, weights: Array) -> Belief:
        """Never sharper than the particles can show: if they have collapsed, it is tempered."""
        for power in _POWERS[1:]:
            if _RESOLVED_SHARE * self._count * (weights @ weights) < _COLLAPSED:
                break
            weights = self.weights(power * log_likelihood)
        return Belief.from_samples(self.states, weights)

    def _needs(self, log_likelihood: Array) -> Array:
        """Where particles are needed: (n,), summing to 1.

        Beyond the trained range the model is vague, and outweighs a sharp peak that no particle
        has met yet. So the trained range is always searched on its own account.
        """
        logs = self.log_masses + log_likelihood
        weights = normalised(logs)
        needs = _with_leverage(self.states, weights)
        if weights @ self._trained < 0.5 and self._trained.sum() > self._count / 64:
            own = normalised(logs[self._trained])
            needs[self._trained] += _with_leverage(self.states[self._trained], own)
        return needs / needs.sum()


def normalised(log_weights: Array) -> Array:
    # The floor keeps single precision clear of subnormal numbers, which are very slow.
    weights = np.exp(np.maximum(log_weights - log_weights.max(), -50))
    return weights / weights.sum()


def systematic(weights: Array, count: int, offset: float) -> NDArray[np.intp]:
    """Systematic resampling: the indices of `count` draws, from one offset in [0, 1)."""
    return np.searchsorted(np.cumsum(weights)[:-1], (np.arange(count) + offset) / count)


def _with_leverage(states: Array, weights: Array) -> Array:
    """Half by mass, half by share of the variance, so a small, far peak keeps its particles."""
    offsets = states - weights @ states
    covariance = invertible((offsets.T * weights) @ offsets, states)
    leverage = np.einsum("nd,nd->n", offsets @ np.linalg.inv(covariance), offsets)
    return weights * (1 + leverage / states.shape[1]) / 2


def _local_gaussians(
    states: Array, needs: Array, widths: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Centres and Cholesky factors. Each is shaped by its nearest states, so follows a ridge."""
    counts = np.bincount(systematic(needs, 256, rng.random()))
    states, shares = states[np.flatnonzero(counts)], counts[counts > 0] / 256
    centres = states[systematic(shares, _KERNELS, 0.5)]
    offsets = states.T.copy() - centres[:, :, None]
    squares = np.square(offsets / widths).sum(axis=1)
    nearest, each = np.argsort(squares), np.arange(_KERNELS)
    fewest = min(3 * states.shape[1], len(states) - 1)
    wanted = np.resize([0.05, 0.15, 0.3], (_KERNELS, 1))
    sizes = np.sum(np.cumsum(shares[nearest], axis=1) < wanted, axis=1).clip(min=fewest)
    # A Gaussian does not bridge a gap ten times wider than its nearest states' distance.
    reach = np.minimum(squares[each, nearest[each, sizes]], 100 * squares[each, nearest[:, fewest]])
    near = shares * (squares <= reach[:, None])
    near /= near.sum(axis=1, keepdims=True)
    covariances = (offsets * near[:, None]) @ offsets.swapaxes(1, 2)
    return centres, np.linalg.cholesky(invertible(covariances, states)).astype(float)


def invertible(covariances: Array, states: Array) -> Array:
    """Padded to be invertible, whatever the shape and the units of the states."""
    identity = np.eye(states.shape[1])
    return covariances * (1 + 1e-9 * identity) + identity * (1e-24 * states[0] ** 2 + 1e-200)
