import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from active_tactile.inference import Belief
from active_tactile.inference.cloud import Cloud, normalised
from active_tactile.inference.grid import Grid
from active_tactile.inference.prior import Prior


def resolved(support, log_density):
    for _ in range(20):
        logs = log_density(support.states)
        weights = normalised(logs + support.log_volumes)
        if support.strain(logs, weights) < 0.7:
            return support, support.belief(logs, weights)
        support = support.redrawn(logs, weights)
    pytest.fail("the states never resolved the density")


def box(dimensions):
    return Prior(np.array([[-1.0, 1.0]] * dimensions))


def assert_resolves_a_gaussian(grid, mean, std):
    _, belief = resolved(grid, lambda states: -(((states - mean) / std) ** 2).sum(1) / 2)
    assert belief.mean == pytest.approx(mean, abs=0.03 * std)
    assert belief.interval()[0] - mean == pytest.approx([-1.96 * std, 1.96 * std], abs=0.1 * std)


@given(st.floats(-1.5, 1.5), st.floats(-6, -1.2))
def test_a_line_grid_finds_a_gaussian_of_any_width(mean, log_std):
    assert_resolves_a_gaussian(Grid(box(1), 64), mean, 10**log_std)


@pytest.mark.parametrize(("mean", "std"), [(0.3, 0.05), (-0.71, 0.01), (1.2, 1e-3)])
def test_a_plane_grid_finds_a_gaussian(mean, std):
    assert_resolves_a_gaussian(Grid(box(2), 20), mean, std)


@pytest.mark.parametrize(("dimensions", "std"), [(1, 0.001), (2, 0.01), (3, 0.04)])
def test_two_sharp_peaks_keep_their_shares(dimensions, std):
    def log_density(states):
        peaks = [-(((states - mean) / std) ** 2).sum(1) / 2 for mean in (-0.513, 0.487)]
        return np.logaddexp(peaks[0] + np.log(0.3), peaks[1] + np.log(0.7))

    prior = box(dimensions)
    support = Grid(prior, 40) if dimensions < 3 else Cloud(prior, np.random.default_rng(0))
    assert resolved(support, log_density)[1].mean == pytest.approx(
        0.187, abs=0.08 if dimensions == 3 else 0.02
    )


def test_a_grid_follows_a_peak_that_jumps_out_of_its_fine_part():
    def peak_at(mean):
        return lambda states: -(((states[:, 0] - mean) / 1e-4) ** 2) / 2

    grid, _ = resolved(Grid(box(1), 64), peak_at(0.3))
    assert resolved(grid, peak_at(0.302))[1].mean == pytest.approx([0.302], abs=2e-5)


def test_weighted_samples_give_the_interval_of_their_density():
    points = np.linspace(-6, 6, 20_001)[:, None]
    belief = Belief.from_samples(3 + 2 * points, normalised(-0.5 * points[:, 0] ** 2))
    exact = Belief.from_gaussian(np.array([3.0]), np.array([2.0]))
    assert exact.interval(0.95)[0] == pytest.approx([3 - 3.92, 3 + 3.92], abs=0.01)
    assert belief.interval(0.95) == pytest.approx(exact.interval(0.95), abs=0.04)


def test_collapsed_samples_give_a_point():
    belief = Belief.from_samples(np.full((5, 1), 7.0), np.full(5, 0.2))
    assert belief.interval()[0] == pytest.approx([7, 7])
