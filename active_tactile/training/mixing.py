"""Mixing correlated outputs into channels whose errors are independent."""

import numpy as np
from numpy.typing import NDArray

from active_tactile.inference.arrays import Array

# Groups for each output that it takes to tell how the outputs' biases go together.
_MIN_GROUPS_PER_OUTPUT = 3
# A channel with less than this many times the noise's variance holds little else.
_QUIET_POWER = 1.5


def find_mixing(targets: Array, residuals: Array, groups: NDArray[np.intp] | None) -> Array:
    """A matrix (channels, dy) that gives channels of unit variance, from (n, dy) arrays.

    Whitening the noise leaves a rotation free. With enough groups it makes their biases independent
    too. Otherwise it gathers the signal into the first channels, if that leaves half of them quiet.
    If not, each channel stays closest to one output, whose shape one kernel suits better.
    """
    biases = None
    if groups is not None:
        _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        if _MIN_GROUPS_PER_OUTPUT * targets.shape[1] <= len(sizes) <= len(targets) / 2:
            biases = np.stack([np.bincount(member, column) / sizes for column in residuals.T], 1)
            residuals = residuals - biases[member]
    variances, axes = np.linalg.eigh(_shrunk_covariance(residuals))
    whitener = axes / np.sqrt(variances)
    white = (targets if biases is None else biases) @ whitener
    powers, rotation = np.linalg.eigh(white.T @ white / len(white))
    gathers = np.mean(powers < _QUIET_POWER) >= 0.5
    mixing = (whitener @ (rotation[:, ::-1] if gathers or biases is not None else axes.T)).T
    spread = (targets @ mixing.T).std(axis=0)
    # An output that merely repeats others leaves a channel that is always zero.
    varying = spread > 1e-4 * np.linalg.norm(mixing, axis=1)
    return mixing[varying] / spread[varying, None]


def _shrunk_covariance(residuals: Array) -> Array:
    """Correlations are shrunk by their own uncertainty (Schäfer and Strimmer, 2005)."""
    count, outputs = residuals.shape
    spread = np.sqrt(np.mean(residuals**2, axis=0)) + 1e-6
    standard = residuals / spread
    correlations = standard.T @ standard / count
    uncertainty = (np.square(standard).T @ np.square(standard) / count - correlations**2) / count
    pairs = ~np.eye(outputs, dtype=bool)
    share = np.clip(uncertainty[pairs].sum() / (np.sum(correlations[pairs] ** 2) + 1e-12), 1e-3, 1)
    return np.where(pairs, (1 - share) * correlations, 1) * np.outer(spread, spread)
