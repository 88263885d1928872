import numpy as np
import pytest
import torch
from scipy.stats import multivariate_normal

from active_tactile.inference.gp import correlation
from active_tactile.training.pseudo_inputs import _lower_bound, optimise_pseudo_inputs

RNG = np.random.default_rng(0)
POINTS = RNG.uniform(-3, 3, (300, 2))
TARGETS = np.sin(POINTS[:, 0]) * np.cos(POINTS[:, 1]) + 0.1 * RNG.standard_normal(300)
LENGTHS = np.array([[1.5, 1.5]])


def reproduced_kernel(pseudo, points, lengths):
    crossed = correlation(pseudo, points, lengths)[0]
    return crossed.T @ np.linalg.solve(correlation(pseudo, pseudo, lengths)[0], crossed)


def test_the_bound_differs_from_its_definition_by_a_constant():
    gaps = []
    for pseudo in (POINTS[:5], POINTS[5:14]):
        q = reproduced_kernel(pseudo, POINTS, np.ones((1, 2)))
        exact = multivariate_normal(cov=q + 0.01 * np.eye(300)).logpdf(TARGETS)
        ours = _lower_bound(*map(torch.from_numpy, (pseudo, POINTS, TARGETS)), 0.01)
        gaps.append(float(ours) - exact - np.trace(q) / 0.02)
    assert gaps[0] == pytest.approx(gaps[1], abs=0.01)


def test_moved_pseudo_inputs_predict_better_in_any_units():
    def error(pseudo):
        q = reproduced_kernel(pseudo, POINTS, LENGTHS)
        mean = q @ np.linalg.solve(q + 0.01 * np.eye(300), TARGETS)
        return np.mean((mean - np.sin(POINTS[:, 0]) * np.cos(POINTS[:, 1])) ** 2)

    start, units = POINTS[:14] / 2, np.array([1e4, 1e-3])
    variances = np.array([1e6]), np.array([1e4])
    moved = optimise_pseudo_inputs(
        start * units, POINTS * units, 1e3 * TARGETS[:, None], LENGTHS * units, *variances
    )
    assert error(moved / units) < error(start) / 2
