import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from active_tactile.inference.joint.grid import Grid
from active_tactile.inference.prior import Prior
from active_tactile.inference.sampler import Particles


def box(dimensions):
    return Prior(np.array([[-2.0, 2.0]] * dimensions), bounds=np.array([[-2.0, 2.0]] * dimensions))


def gaussian(mean, std):
    return lambda states: -(((states - mean) / std) ** 2).sum(1) / 2


def two_peaks(means, std, share, sharper=1):
    """The first has this share of the mass, and is so many times sharper."""
    first, second = gaussian(means[0], std / sharper), gaussian(means[1], std)
    return lambda states: np.logaddexp(
        first(states) + np.log(share * sharper ** states.shape[1]),
        second(states) + np.log1p(-share),
    )


def followed(dimensions, *log_likelihoods, seed=0):
    """The belief under the last likelihood, of states that have followed each in turn."""
    prior, rng = box(dimensions), np.random.default_rng(seed)
    count = 512 if dimensions == 2 else 1024
    supports = [Grid(prior, 64) if dimensions == 1 else Particles(prior, rng, count)]
    for likelihood in log_likelihoods:

        def move_to(support, likelihood=likelihood):
            supports.append(support)
            return likelihood(support.states)

        logs = likelihood(supports[-1].states)
        supports[-1].follow(logs, supports[-1].weights(logs), move_to)
    logs = log_likelihoods[-1](supports[-1].states)
    return supports[-1].belief(logs, supports[-1].weights(logs))


def assert_is_gaussian(belief, mean, std, tolerances=(0.03, 0.1)):
    assert belief.mean == pytest.approx(mean, abs=tolerances[0] * std)
    assert (belief.interval()[0] - mean) / std == pytest.approx([-1.96, 1.96], abs=tolerances[1])


@given(st.floats(-1.5, 1.5), st.floats(-6, -1.2))
def test_a_line_grid_finds_a_gaussian_of_any_width(mean, log_std):
    belief = followed(1, gaussian(mean, 10**log_std))
    assert_is_gaussian(belief, mean, 10**log_std)


@given(st.floats(-1.5, 1.5), st.floats(-8, -1.2), st.sampled_from([2, 3]))
def test_particles_find_a_gaussian_of_any_width(mean, log_std, dimensions):
    belief = followed(dimensions, gaussian(mean, 10**log_std))
    # About four standard errors of the 120 effective particles that a cloud settles for.
    assert_is_gaussian(belief, mean, 10**log_std, tolerances=(0.35, 0.9))


def test_a_grid_follows_a_peak_that_jumps_out_of_its_fine_part():
    belief = followed(1, gaussian(0.3, 1e-4), gaussian(0.302, 1e-4))
    assert belief.mean == pytest.approx([0.302], abs=2e-5)


def test_a_void_beside_a_peak_holds_no_mass():
    grid = Grid(box(1), 18, np.r_[-2, np.linspace(-3.5e-5, 3.5e-5, 16), 2])
    logs = gaussian(0, 1e-5)(grid.states)
    assert_is_gaussian(grid.belief(logs, grid.weights(logs)), 0, 1e-5)


def test_a_grid_gives_two_sharp_peaks_their_shares():
    belief = followed(1, two_peaks((-0.513, 0.487), 0.001, 0.3))
    assert belief.mean == pytest.approx(0.187, abs=0.02)


@pytest.mark.parametrize("share", [1 / 2, 1 / 17], ids=["equal masses", "equal heights"])
def test_two_peaks_in_a_plane_both_survive_though_one_is_four_times_sharper(share):
    kept = 0
    for seed in range(100):
        means = np.random.default_rng(seed).uniform(0.1, 1.5, (2, 2)) * [[-1], [1]]
        states, weights = followed(2, two_peaks(means, 1e-3, share, 4), seed=seed).samples
        kept += 2 / 3 < weights @ (states[:, 0] < 0) / share < 3 / 2
    assert kept >= 95


def test_a_sharp_peak_is_found_though_a_vague_plateau_beyond_the_range_first_outweighs_it():
    prior, peak = Prior(np.array([[-1.0, 1.0]] * 2)), gaussian(0.3, 1e-3)
    supports = [Particles(prior, np.random.default_rng(0), 512)]

    def move_to(support):
        supports.append(support)
        return np.where(prior.beyond(support.states) > 0.1, -30, peak(support.states))

    logs = move_to(supports[0])
    supports[0].follow(logs, supports[0].weights(logs), move_to)
    weights = supports[-1].weights(move_to(supports[-1]))
    assert weights @ supports[-1].states == pytest.approx([0.3, 0.3], abs=1e-3)


@pytest.mark.parametrize("std", [1e-2, 1e-4])
@pytest.mark.parametrize("dimensions", [2, 3, 5])
def test_particles_give_two_sharp_peaks_their_shares(dimensions, std):
    for seed in range(5):
        belief = followed(dimensions, two_peaks((-0.513, 0.487), std, 0.3), seed=seed)
        assert belief.mean == pytest.approx(0.187, abs=0.08)


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_a_peak_that_fades_while_both_sharpen_can_come_back(dimensions):
    stages = [(0.03, 0.3), (0.01, 1e-3), (0.003, 1e-4), (0.001, 1e-3), (0.001, 0.7)]
    densities = [two_peaks((-0.513, 0.487), *stage) for stage in stages]
    for seed in range(5):
        assert followed(dimensions, *densities, seed=seed).mean == pytest.approx(-0.213, abs=0.08)


def thin_sheets(states):
    """More peaks than the particles can resolve."""
    return -((np.sin(states @ [[40, 7, 3], [5, 31, 9], [11, 2, 37]]) / 0.01) ** 2).sum(1) / 2


def test_particles_that_cannot_resolve_a_posterior_do_not_report_a_narrow_one():
    for seed in range(3):
        assert (followed(3, thin_sheets, seed=seed).std > 0.5).all()


def test_particles_that_have_collapsed_recover_once_one_peak_is_left():
    for seed in range(3):
        belief = followed(3, thin_sheets, gaussian(0.3, 0.01), seed=seed)
        assert_is_gaussian(belief, 0.3, 0.01, tolerances=(0.35, 0.9))
