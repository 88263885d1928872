import numpy as np
import pytest

from active_tactile.errors import InputError
from active_tactile.inference import Estimator
from active_tactile.inference.channels import trend_terms
from active_tactile.inference.gp import correlation
from toy_models import BIASED, SLOPED, Toy, fit, fitted, sloped


@pytest.mark.parametrize("rows", [100, 700])
def test_the_plain_gp_is_the_textbook_one_with_or_without_pseudo_inputs(rows):
    states, actions, observations, _ = Toy(lambda s, x: np.sin(s + 3 * x), rows=rows).table()
    points, targets = np.c_[1000 + 50 * states, actions / 1000], 7 + observations[:, 0] / 100
    gp = fit(points[:, :1], points[:, 1:], targets[:, None], preset="paper").model.plain
    assert (len(gp.inputs) == rows) == (rows <= 500)
    assert np.sqrt(gp.noise_variance) == pytest.approx([0.05 / 100], rel=0.2)

    asked = (points[:20] + points[20:40]) / 2
    k, kernel = (
        gp.signal_variance * correlation(a, points, gp.length_scales)[0] for a in (asked, points)
    )
    solved = np.linalg.solve(kernel + gp.noise_variance * np.eye(rows), k.T).T
    mean, variance = gp.predict(asked)
    assert mean[:, 0] == pytest.approx(gp.offset + solved @ (targets - gp.offset), abs=1e-5)
    own = gp.signal_variance - (solved * k).sum(axis=1)
    assert variance[:, 0] - gp.noise_variance == pytest.approx(own, rel=0.02)


def test_the_same_rows_and_seed_give_the_same_model_whatever_the_groups_are_called():
    *table, groups = BIASED.table()
    assert fit(*table, [f"cell {99 - g}" for g in groups]).model.hash == fitted(BIASED).model.hash


def test_groups_keep_the_coverage_that_is_lost_without_them():
    without = fit(*BIASED.table(), preset="paper").model
    assert BIASED.trial(40, model=without)[1] < 0.75 < 0.88 < BIASED.trial(40)[1]


def test_held_out_figures_foretell_fresh_runs():
    held_out = fitted(BIASED).held_out
    mse, *_ = BIASED.trial(100, steps=8)
    assert (held_out.grouped, held_out.runs, held_out.steps) == (True, 30, 8)
    assert 0.4 * mse < held_out.mse[0] < 2.5 * mse
    assert held_out.prior_mse[0] == pytest.approx(1 / 3, rel=0.4)
    assert held_out.coverage[0] > 0.9


def test_error_that_the_model_cannot_hold_lowers_the_temper():
    """Each group is recorded twice, and each sitting has an offset that no label shows."""
    rng, rows = np.random.default_rng(0), np.arange(480)
    states, actions = np.linspace(-1, 1, 24)[rows // 20, None], (rows % 10 / 9)[:, None]
    offsets = rng.normal(0, 0.1, 48)[rows // 10, None]
    observations = states * (1 + actions) + offsets + rng.normal(0, 0.02, (480, 1))
    assert fit(states, actions, observations, rows // 20).model.calibration.power(10) < 0.7
    assert fitted(SLOPED).model.calibration.power(200) == 1


def test_noise_that_outputs_share_is_cancelled():
    def readings(states, rng):
        shared = rng.normal(0, 0.5, states.shape)
        return np.c_[states + shared, shared] + rng.normal(0, 0.02, (len(states), 2))

    (states, actions, *_), rng = SLOPED.table(), np.random.default_rng(0)
    estimator = Estimator(fit(states, actions, readings(states, rng)).model)
    estimator.update(0.5, readings(np.array([[0.3]]), rng)[0])
    assert estimator.belief.std[0] < 0.12
    assert estimator.belief.mean[0] == pytest.approx(0.3, abs=0.2)


def test_outputs_are_turned_into_fewer_channels_only_if_that_leaves_many_quiet():
    mixing = np.abs(fitted(SLOPED).model.channels.mixing)
    assert (mixing.diagonal() > 5 * np.fliplr(mixing).diagonal()).all()
    echoes = Toy(lambda s, x: s * (1 + x) * [1, -2, 0.5, 1])
    assert len(fitted(echoes).model.channels.gp.offset) == 1


def test_noisy_actions_are_learnt_and_avoided():
    states, actions, *_ = SLOPED.table()
    noise = 0.02 * 10**actions * np.random.default_rng(0).standard_normal(states.shape)
    model = fit(states, actions, states + noise).model
    logs = (
        trend_terms(np.array([[0.0], [1.0]]), model.action_range)
        @ model.channels.noise_action_trend[0]
    )
    assert np.exp((logs[1] - logs[0]) / 2) == pytest.approx(10, rel=0.4)
    assert Estimator(model).next_action()[0] < 0.2


def test_a_warped_state_stays_in_the_users_units():
    toy = Toy(lambda s, x: 10**s * (1 + x), rows=60)
    model = fit(*toy.table(), state_warp=1.0).model
    assert model.channels.gp.inputs[:, 0].max() > 5
    assert toy.run(0.6, model=model).belief.mean == pytest.approx([0.6], abs=0.01)


def test_what_is_known_beforehand_binds_the_channels_alone():
    model = fit(*SLOPED.table(), shortest_state_scale=5, mix_outputs=False).model
    assert (model.channels.gp.length_scales[:, 0] > 4.99 * np.ptp(model.state_range)).all()
    assert np.count_nonzero(model.channels.mixing) == 2
    assert np.array_equal(model.plain.weights, fitted(SLOPED).model.plain.weights)


def test_it_advises_recording_in_the_gap():
    rng = np.random.default_rng(0)
    states, actions = rng.choice([-1, -0.8, -0.6, -0.4, 1], (100, 1)), rng.random((100, 1))
    observations = np.sin(3 * states + actions) + rng.normal(0, 0.05, (100, 1))
    assert 0 < fit(states, actions, observations).held_out.record_next[0] < 0.7


@pytest.mark.parametrize(
    ("preset", "groups"), [("default", None), ("default", [0, 1] * 5), ("paper", None)]
)
def test_the_smallest_table_trains_and_progress_reaches_its_total(preset, groups):
    calls = []
    *table, _ = Toy(sloped, rows=10).table()
    model = fit(*table, groups, preset=preset, progress=lambda *call: calls.append(call)).model
    assert calls == [(done + 1, len(calls)) for done in range(len(calls))]
    assert Estimator(model).next_action() in table[1]


def test_outputs_that_repeat_each_other_count_once():
    states, actions, observations, _ = SLOPED.table()
    once, twice = (
        fitted(SLOPED).model,
        fit(states, actions, np.c_[observations, 3 * observations]).model,
    )
    widths = []
    for model, reading in [(once, [0.6, 0.95]), (twice, [0.6, 0.95, 1.8, 2.85])]:
        estimator = Estimator(model)
        estimator.update(0.5, reading)
        widths.append(estimator.belief.std[0])
    assert widths[1] == pytest.approx(widths[0], rel=0.15)


def test_outputs_of_pure_noise_leave_the_prior():
    toy = Toy(lambda s, x: 0 * np.c_[s, x], rows=60)
    assert toy.run(0.5).belief.std[0] > 0.5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s, x, y: (s[:9], x[:9], y[:9]), "too few rows to train on: 9"),
        (lambda s, x, y: (s, x[:50], y), "differ in their rows"),
        (lambda s, x, y: (0 * s + 30, x, y), "'state0' is 30 in every row"),
        (lambda s, x, y: (s, x, y * [1, 0]), "'output1' is 0 in every row"),
        (lambda s, x, y: (s, x, y * [1, np.nan]), "observations must be finite"),
        (lambda s, x, y: (s, x, y[:, :0]), "at least one observation column"),
        (lambda s, x, y: (s, x, np.tile(y, 101)), "too many observation columns"),
        (lambda s, x, y: (s, x, y, ["a"] * len(s)), "every row is in the group 'a'"),
        (lambda s, x, y: (s, x, y, [1, 2]), "one label for each"),
    ],
)
def test_unusable_rows_are_named(change, message):
    with pytest.raises(InputError, match=message):
        fit(*change(*SLOPED.table()[:3]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "best"}, "choose from default, paper"),
        ({"metadata": {"a": {1}}}, "must be JSON"),
    ],
)
def test_wrong_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        fit(*SLOPED.table(), **options)
