"""Trained Gaussian processes with squared-exponential kernels, in numpy alone."""

from dataclasses import dataclass

import numpy as np

from active_tactile.inference.arrays import Array


def correlation(left: Array, right: Array, length_scales: Array) -> Array:
    """exp(−½ Σ d²/ℓ²) between points (a, d) and (b, d), for each row of ℓ (m, d): (m, a, b)."""
    gaps = np.subtract(left.T[:, :, None], right.T[:, None], order="C").reshape(left.shape[1], -1)
    exponents = np.dot(-0.5 / length_scales**2, np.square(gaps, out=gaps))
    # The floor keeps later products clear of subnormal numbers, which are very slow.
    np.maximum(exponents, -60.0, out=exponents)
    return np.exp(exponents, out=exponents).reshape(-1, len(left), len(right))


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    """An independent GP for each of m outputs, over inputs z = (state, action).

    With k = signal_variance · correlation(z, inputs), an output's mean at z is
    offset + kᵀ weights, and its variance is signal_variance − kᵀ precision k, plus noise.
    When `inputs` are the training points, precision = (K + σ²I)⁻¹ and weights = precision · t;
    when they are pseudo-inputs, both are the sparse equivalents.
    """

    inputs: Array  # (n, d), state columns first
    length_scales: Array  # (m, d)
    signal_variance: Array  # (m,)
    noise_variance: Array  # (m,)
    offset: Array  # (m,)
    weights: Array  # (m, n)
    precision: Array  # (m, n, n)

    def __post_init__(self) -> None:
        (n, d), m = self.inputs.shape, len(self.offset)
        positive = (self.length_scales, self.signal_variance, self.noise_variance)
        shapes = [array.shape for array in (*positive, self.weights, self.precision)]
        if shapes != [(m, d), (m,), (m,), (m, n), (m, n, n)]:
            raise ValueError("the arrays of a GP do not fit together")
        if any((array <= 0).any() for array in positive):
            raise ValueError("a GP's scales must be positive")

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The mean and variance, noise included, of an observation at points (k, d): (k, m)."""
        k = correlation(points, self.inputs, self.length_scales)
        k *= self.signal_variance[:, None, None]
        mean = self.offset + (k @ self.weights[:, :, None])[:, :, 0].T
        explained = np.einsum("mkn,mkn->km", k @ self.precision, k)
        return mean, np.maximum(self.signal_variance - explained, 0) + self.noise_variance
