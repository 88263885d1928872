import numpy as np
import pytest

from active_tactile.inference import Estimator
from active_tactile.inference.channels import trend_terms
from active_tactile.inference.gp import correlation
from active_tactile.inference.joint.expansion import expansion_of
from active_tactile.inference.prior import Prior
from toy_models import BIASED, CUBE, MIRRORED, NARROW, PLANE, RIDGE, SLOPED, Toy, fitted


def slow_posterior(model, states, actions, observations):
    """Weights of states from the dense covariance of all observations, with no basis or table."""
    channels, gp, count = model.channels, model.channels.gp, len(actions)
    degrees = model.calibration.tail_degrees
    readings = channels.mixing @ (observations - channels.centre).T
    curves = correlation(actions, actions, channels.bias_length_scales)
    noise = np.exp(channels.noise_action_trend @ trend_terms(actions, model.action_range).T)
    logs = np.zeros(len(states))
    for i, (state, terms) in enumerate(
        zip(states, trend_terms(states, model.state_range), strict=True)
    ):
        points = np.c_[np.tile(state, (count, 1)), actions]
        own, cross = (correlation(points, z, gp.length_scales) for z in (points, gp.inputs))
        for c, signal in enumerate(gp.signal_variance):
            k = signal * cross[c]
            bias = channels.bias_variance[c, 0] + channels.bias_variance[c, 1] * curves[c]
            covariance = signal * own[c] - k @ gp.precision[c] @ k.T
            covariance += bias * np.exp(channels.bias_state_trend[c] @ terms)
            level = gp.noise_variance[c] * np.exp(channels.noise_state_trend[c] @ terms)
            covariance += np.diag(level * noise[c])
            miss = readings[c] - k @ gp.weights[c]
            squares = miss @ np.linalg.solve(covariance, miss)
            logs[i] -= (degrees + count) * np.log1p(squares / degrees) / 2
            logs[i] -= np.linalg.slogdet(covariance)[1] / 2
    logs = model.calibration.power(count) * logs + Prior.of(model).log_density(states)
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


def fed(toy, state, actions, seed=0):
    actions = np.array(actions, float).reshape(-1, toy.actions)
    clean = toy.function(np.tile(state, (len(actions), 1)), actions)
    observations = clean + np.random.default_rng(seed).normal(0, toy.noise, clean.shape)
    estimator = Estimator(fitted(toy).model)
    for row in zip(actions, observations, strict=True):
        estimator.update(*row)
    return estimator, actions, observations


@pytest.mark.parametrize(
    ("toy", "steps", "tolerance"),
    [(SLOPED, 1, 0.03), (SLOPED, 80, 0.05), (BIASED, 6, 0.03), (PLANE, 12, 0.1), (RIDGE, 5, 0.2)],
)
def test_the_fast_posterior_is_the_dense_one(toy, steps, tolerance, monkeypatch):
    # Open ends are added to the posterior afterwards, and are tested in test_outside_model.py.
    monkeypatch.setattr(Prior, "_open_ended", lambda _, belief: belief)
    actions = np.random.default_rng(2).random((steps, toy.actions))
    estimator, *seen = fed(toy, [0.3, -0.4][: toy.states], actions)
    belief = estimator.belief
    axes = belief.mean[:, None] + belief.std[:, None] * np.linspace(-5, 5, 41)
    if toy is RIDGE:  # along the ridge and, more finely, across it
        along, across = np.meshgrid(np.linspace(-2, 2, 41), np.linspace(-0.1, 0.1, 31))
        states = np.c_[(across + along).ravel(), (across - along).ravel()] + belief.mean
    else:
        states = np.stack(np.meshgrid(*axes), -1).reshape(-1, toy.states)
    weights = slow_posterior(estimator.model, states, *seen)
    mean = weights @ states
    std = np.sqrt(weights @ (states - mean) ** 2)
    assert belief.mean == pytest.approx(mean, abs=tolerance * std.min())
    assert belief.std == pytest.approx(std, rel=tolerance)


@pytest.mark.parametrize("toy", [SLOPED, BIASED, NARROW])
def test_intervals_hold_the_truth_and_alarms_are_rare(toy):
    _, coverage, false_alarms = toy.trial(100)
    assert coverage >= 0.88
    assert false_alarms < 0.05


@pytest.mark.parametrize("toy", [PLANE, CUBE])
def test_several_states_and_actions(toy):
    mse, coverage, _ = toy.trial(12)
    assert mse < 0.003
    assert coverage > 0.8


def test_choosing_beats_chance_where_few_actions_tell():
    assert NARROW.trial(40, steps=4)[0] < 0.3 * NARROW.trial(40, steps=4, policy="random")[0]


def test_repeating_an_action_does_not_average_away_a_bias():
    few, many = (fed(BIASED, [0.3], [0.8] * steps)[0] for steps in (4, 400))
    assert many.belief.std[0] > 0.6 * few.belief.std[0]
    assert many.information([0.8])[0] < 0.1 * few.information([0.8])[0]


def test_two_peaks_stay_until_the_data_decide():
    estimator, *_ = fed(MIRRORED, [0.6], [0.2] * 30)
    low, high = estimator.belief.interval()[0]
    assert (low, high) == pytest.approx((-0.6, 0.6), abs=0.08)
    points, density = estimator.belief.density()
    assert np.interp(0, points, density) < 1e-6 * density.max()

    action = estimator.next_action()
    assert action[0] > 0.8
    estimator.update(action, MIRRORED.function(np.array([[0.6]]), action[None])[0])
    assert estimator.belief.interval()[0] == pytest.approx([0.6, 0.6], abs=0.05)


def test_two_sharp_peaks_in_a_plane_stay_until_the_data_decide():
    toy = Toy(lambda s, x: np.c_[MIRRORED.function(s[:, :1], x), s[:, 1]], 2, noise=0.004, rows=200)
    for seed in range(5):
        estimator, *_ = fed(toy, [0.6, -0.2], [0.2] * 5, seed)
        assert estimator.belief.interval()[0] == pytest.approx([-0.6, 0.6], abs=0.15)
        estimator.update(1.0, toy.function(np.array([[0.6, -0.2]]), np.ones((1, 1)))[0])
        assert estimator.belief.interval()[0] == pytest.approx([0.6, 0.6], abs=0.02)


def test_noiseless_data_and_a_long_run_stay_accurate():
    toy = Toy(SLOPED.function, noise=0.0, rows=80)
    belief = toy.run(0.37, steps=1000).belief
    assert belief.mean == pytest.approx([0.37], abs=1e-3)
    assert not belief.outside_model


def test_a_run_too_long_for_single_precision_goes_on_in_double():
    toy = Toy(SLOPED.function, noise=0.07, rows=80)
    table = expansion_of(fitted(toy).model)
    assert (table.precision(0), table.precision(2000)) == (np.float32, np.float64)
    low, high = toy.run(0.37, steps=2000).belief.interval(0.999)[0]
    assert 0.3 < low < 0.37 < high < 0.44


def test_an_action_far_from_any_trained_one_says_nothing():
    estimator = SLOPED.run(0.5)
    before = estimator.belief
    assert estimator.information([500.0])[0] < 1e-6
    estimator.update(500.0, [-1.0, 0.5])
    assert estimator.belief.mean == pytest.approx(before.mean, abs=0.1 * before.std[0])
