"""States scattered where the belief is, for more dimensions or shapes than a grid can follow."""

import numpy as np

from active_tactile.inference.arrays import Array
from active_tactile.inference.belief import Belief, stratified
from active_tactile.inference.prior import Prior

_KERNELS = 32
# The share of the particles that stays spread over the prior, so that a faded peak can come back.
_SEARCH_SHARE = 1 / 8
# Particles are redrawn when their effective number falls below this share.
_MIN_EFFECTIVE_SHARE = 1 / 6


class Cloud:
    """Particles from a known density (population Monte Carlo), with the same methods as `Grid`.

    Each draw is weighted by the whole history afresh, so particles never collapse onto copies.
    """

    def __init__(
        self, prior: Prior, rng: np.random.Generator, around: tuple[Array, Array] | None = None
    ) -> None:
        """`around` holds states (n, dθ) and log weights; without it, the prior is searched."""
        self._prior, self._rng = prior, rng
        dimensions = len(prior.bounds)
        count = 512 if dimensions <= 2 else 1024
        searching = count if around is None else int(count * _SEARCH_SHARE)
        self.states = stratified(prior.search_density, searching, rng)
        log_counts = []
        if around is not None:
            centres, factors = _local_gaussians(*around, rng)
            # Mirrored pairs cancel much of the sampling error of the mean.
            draws = rng.standard_normal(
                (_KERNELS, dimensions, (count - searching) // _KERNELS // 2)
            )
            drawn = centres[:, :, None] + factors @ np.concatenate([draws, -draws], axis=2)
            self.states = np.vstack([self.states, *drawn.transpose(0, 2, 1)])
            z = np.linalg.inv(factors) @ (self.states.T - centres[:, :, None])
            log_norms = np.log(np.sqrt(2 * np.pi) * factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
            log_counts = list(np.log(drawn.shape[2]) - log_norms[:, None] - (z**2).sum(axis=1) / 2)
        search = [m.at(x) for m, x in zip(prior.search_density, self.states.T, strict=True)]
        log_counts.append(np.log(searching) + np.log(np.maximum(search, 1e-300)).sum(axis=0))
        self.log_volumes = -np.logaddexp.reduce(log_counts, axis=0)

    def strain(self, log_density: Array, weights: Array) -> float:
        return float(_MIN_EFFECTIVE_SHARE * len(weights) * (weights @ weights))

    def redrawn(self, log_density: Array, weights: Array) -> "Cloud":
        return Cloud(self._prior, self._rng, (self.states, log_density + self.log_volumes))

    def belief(self, log_density: Array, weights: Array) -> Belief:
        return Belief.from_samples(self.states, weights)


def normalised(log_weights: Array) -> Array:
    # The floor keeps single precision clear of subnormal numbers, which are very slow.
    weights = np.exp(np.maximum(log_weights - log_weights.max(), -50))
    return weights / weights.sum()


def _local_gaussians(
    states: Array, log_weights: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Centres (k, dθ) and Cholesky factors (k, dθ, dθ) of Gaussians that cover weighted states.

    Each takes its shape from a share of the mass nearest to it, and so follows ridges and peaks.
    """
    weights = normalised(log_weights)
    while 1 / (weights @ weights) < len(weights) / 5:
        log_weights = log_weights * 0.7
        weights = normalised(log_weights)
    offsets = states - weights @ states
    overall = (offsets.T * weights) @ offsets
    ridge = np.diag(1e-9 * overall.diagonal() + 1e-24 * np.square(states).max(axis=0))
    levels = (np.arange(_KERNELS) + rng.random()) / _KERNELS
    order = np.argsort(states[:, 0])
    centres = states[
        order[np.searchsorted(np.cumsum(weights[order]), levels).clip(max=len(order) - 1)]
    ]
    offsets = states - centres[:, None]
    distances = np.einsum("knd,knd->kn", offsets @ np.linalg.inv(overall + ridge), offsets)
    nearest = np.argsort(distances, axis=1)
    shares = weights[nearest]
    reach = np.resize([0.05, 0.15, 0.3], _KERNELS)[:, None]
    shares *= (np.cumsum(shares, axis=1) < reach) | (np.arange(len(states)) < 4 * states.shape[1])
    offsets = np.take_along_axis(offsets, nearest[:, :, None], axis=1)
    local = (
        offsets.transpose(0, 2, 1) * (shares / shares.sum(axis=1, keepdims=True))[:, None]
    ) @ offsets
    return centres, np.linalg.cholesky(local + ridge)
