"""The moments of the paper's Gaussian method, summed over all training points as it writes them.

This is the yardstick of the speed benchmark, and the slow, obvious version for the tests.
"""

import numpy as np

from active_tactile.inference.arrays import Array
from active_tactile.inference.gp import GaussianProcess


def closed_form_moments(
    gp: GaussianProcess, mean: Array, covariance: Array, action: Array
) -> tuple[Array, Array, Array]:
    """m (dy,), S (dy, dy) and C (dy, dθ) for θ ~ N(mean, covariance) and one action."""
    states, outputs = len(mean), len(gp.offset)
    gaps = gp.inputs - np.concatenate([mean, action])
    precisions = gp.length_scales**-2
    log_kernels = np.log(gp.signal_variance)[:, None] - 0.5 * precisions @ (gaps**2).T
    pulls = gaps[:, :states] * precisions[:, None, :states]

    def tilted(precision: Array) -> tuple[float, Array]:
        widening = covariance * precision[:states] + np.eye(states)
        return np.linalg.det(widening) ** -0.5, np.linalg.solve(widening, covariance)

    def own_terms(output: int, spread: Array) -> Array:
        return log_kernels[output] + 0.5 * np.sum(pulls[output] @ spread * pulls[output], axis=1)

    m, s, c = np.empty(outputs), np.empty((outputs, outputs)), np.empty((outputs, states))
    for a in range(outputs):
        scale, spread = tilted(precisions[a])
        terms = gp.weights[a] * scale * np.exp(own_terms(a, spread))
        m[a], c[a] = terms.sum(), terms @ pulls[a] @ spread
        for b in range(a + 1):
            scale, spread = tilted(precisions[a] + precisions[b])
            q = np.dot(pulls[a] @ spread, pulls[b].T)
            q += own_terms(a, spread)[:, None]
            q += own_terms(b, spread)
            np.exp(q, out=q)
            s[a, b] = s[b, a] = scale * gp.weights[a] @ q @ gp.weights[b] - m[a] * m[b]
        explained = scale * np.vdot(gp.precision[a], q)
        s[a, a] += gp.signal_variance[a] - explained + gp.noise_variance[a]
    return m + gp.offset, s, c
