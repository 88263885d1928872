import numpy as np
import pytest

from active_tactile.viscosity.containers import parse_container
from active_tactile.viscosity.correction import corrected
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.posterior import Posterior
from active_tactile.viscosity.theory import theory_of

THEORY = theory_of(parse_container("25x8"))
WALL_PER_S = 0.08


def grasps(count, seed, noise_rad=1e-4):
    """Of a bottle that damps a fifth more than theory says, and rings 3% higher."""
    rng = np.random.default_rng(seed)
    states = rng.uniform([0, 0.3], [3, 0.7], (count, 2))
    decays, resonances_hz = THEORY.pole_at(states)
    decays = (1.2 * decays + WALL_PER_S) * rng.lognormal(0, 0.04, count)
    resonances_hz = 1.03 * resonances_hz * rng.lognormal(0, 0.005, count)
    return states, [
        RunValues(decay, hz, 0.02 * decay, 0.002, 0, noise_rad, 0, 1e4, 0)
        for decay, hz in zip(decays, resonances_hz, strict=True)
    ]


def read(model, count=150):
    """The errors of unseen grasps, their intervals' widths, and the share that hold."""
    states, runs = grasps(count, seed=99)
    beliefs = [Posterior(model, fill, run) for fill, run in zip(states[:, 1], runs, strict=True)]
    low, high = np.transpose([one.marginals[0].shortest_interval(0.95) for one in beliefs])
    errors = [one.best[0] for one in beliefs] - states[:, 0]
    return errors, high - low, np.mean((low < states[:, 0]) & (states[:, 0] < high))


@pytest.fixture(scope="module")
def calibrated():
    return corrected(THEORY, *grasps(40, seed=0))


def test_a_calibration_finds_what_theory_got_wrong(calibrated):
    states = np.array([[0.3, 0.5], [1.5, 0.5], [2.7, 0.5]])
    decays, resonances_hz = THEORY.pole_at(states)
    expected = calibrated.expected(states[:, 0], np.array([0.5]), same_container=True)
    assert np.exp(expected.decay[0, :, 0]) == pytest.approx(1.2 * decays + WALL_PER_S, rel=0.04)
    assert np.exp(expected.resonance[0, :, 0]) == pytest.approx(1.03 * resonances_hz, rel=0.006)


def test_more_grasps_narrow_the_intervals_which_hold_all_along(calibrated):
    (_, few_widths, few_held) = read(corrected(THEORY, *grasps(3, seed=1)))
    errors, widths, held = read(calibrated)
    assert min(few_held, held) >= 0.9
    assert np.median(widths) < 0.75 * np.median(few_widths)
    assert np.median(np.abs(errors)) < np.median(np.abs(read(THEORY.uncalibrated())[0])) / 3


def test_the_model_is_less_sure_away_from_its_grasps(calibrated):
    expected = calibrated.expected(np.array([2.0, 4.3]), np.array([0.5]), same_container=True)
    near, far = expected.decay_variance[0, :, 0]
    assert far > 1.5 * near


def test_one_lossy_ring_down_does_not_pass_for_the_wall():
    states, runs = grasps(8, seed=2, noise_rad=0)
    thinnest = int(states[:, 0].argmin())
    runs[thinnest] = runs[thinnest]._replace(decay_per_s=2.0)
    expected = corrected(THEORY, states, runs).expected(np.zeros(1), np.array([0.5]), True)
    assert np.exp(expected.decay.mean()) < 0.25
