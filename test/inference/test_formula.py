import json
import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from active_tactile.errors import InputError
from active_tactile.inference import Estimator, FormulaModel

CENTRE, ACTIONS = {"centre": (1, 5)}, {"x": (0, 6)}
SHAPED = CENTRE | {"height": (0.5, 2), "width": (0.1, 1)}
WAVE = {"frequency": (1, 10), "phase": (0, 2 * np.pi), "amplitude": (0.5, 2)}


def peak(states, action):
    height, width = states[:, 1:].T if states.shape[1] > 1 else (1, 0.3)
    return (height / (1 + ((action[0] - states[:, 0]) / width) ** 2))[:, None]


def line(states, action):
    return states[:, :1] * [action[0], 1] + states[:, 1:] * [1, 0]


def sine(states, action):
    frequency, phase, amplitude = states.T if states.shape[1] > 1 else (states[:, 0], 1, 1)
    return (amplitude * np.sin(frequency * action[0] + phase))[:, None]


def run(model, truth, steps=20, noise=0.05, seed=0, formula=peak, spoil=None, **options):
    estimator, rng = Estimator(model, seed=seed, **options), np.random.default_rng(seed)
    for step in range(steps):
        action = estimator.next_action()
        reading = rng.normal(formula(np.array([truth], float), action)[0], noise)
        estimator.update(action, spoil(step, reading) if spoil else reading)
    return estimator


def test_the_posterior_of_a_line_with_missing_values_is_the_exact_one():
    model = FormulaModel(line, {"slope": (-5, 5), "offset": (-5, 5)}, ACTIONS, noise=[0.1, 0.3])
    estimator = Estimator(model)
    for x, reading in [(0, [1.0, 0.7]), (2, [2.1, None]), (2, [1.9, 0.2]), (5, {"y0": 3.6})]:
        estimator.update([x], reading)
    rows = np.array([[0, 1], [2, 1], [2, 1], [5, 1], [1 / 3, 0], [1 / 3, 0]]) / 0.1
    targets = np.array([1.0, 2.1, 1.9, 3.6, 0.7 / 3, 0.2 / 3]) / 0.1
    covariance = np.linalg.inv(rows.T @ rows)
    std = np.sqrt(covariance.diagonal())
    assert (np.abs(estimator.belief.mean - covariance @ rows.T @ targets) < 0.15 * std).all()
    assert estimator.belief.std == pytest.approx(std, rel=0.1)
    told = np.array([[6, 1], [1 / 3, 0]]) / 0.1
    nats = np.linalg.slogdet(np.eye(2) + told @ covariance @ told.T)[1] / 2
    assert estimator.information([6]) == pytest.approx([nats], rel=0.15)


@pytest.mark.parametrize("told", [0.01, None])
@pytest.mark.parametrize(("states", "runs"), [(CENTRE, 40), (SHAPED, 12)])
def test_intervals_are_narrow_and_hold_whether_or_not_the_noise_is_known(states, runs, told):
    model, held = FormulaModel(peak, states, ACTIONS, told), []
    for seed in range(runs):
        truth = np.random.default_rng([seed, 5]).uniform(*model.state_range.T)
        belief = run(model, truth, noise=0.01, seed=seed).belief
        low, high = belief.interval().T
        assert not belief.outside_model
        assert (high - low < 0.1).all()
        assert (np.abs(belief.mean - truth) < 5 * belief.std).all()
        held.append((low <= truth) & (truth <= high))
    assert np.mean(held) >= 0.85


@pytest.mark.parametrize(
    ("states", "longest_s", "noise"),
    [
        (WAVE, 5, 0.01),
        (WAVE | {"frequency": (1, 20)}, 10, 0.05),
        ({"frequency": (1, 25)}, 30, 0.05),
    ],
)
def test_a_sine_is_found_among_its_many_aliases(states, longest_s, noise):
    model, held = FormulaModel(sine, states, {"t": (0, longest_s)}, noise), []
    for seed in range(4):
        truth = np.random.default_rng([seed, 5]).uniform(*model.state_range.T)
        belief = run(model, truth, 16, noise, seed, sine).belief
        low, high = belief.interval().T
        assert not belief.outside_model
        assert high[0] - low[0] < 0.2
        assert (np.abs(belief.mean - truth) < 4 * belief.std).all()
        held.append((low <= truth) & (truth <= high))
    assert np.mean(held) >= 0.8


@pytest.mark.parametrize("steps", [3, 8], ids=["many peaks", "a phase at both ends"])
def test_the_posterior_of_a_sine_is_that_of_a_dense_grid(steps):
    model, times = FormulaModel(sine, WAVE, {"t": (0, 5)}, 0.1), [4.9, 1.3, 3.4, 0, 2.2, 5, 0.6, 4]
    axes = [
        low + (high - low) * (np.arange(n) + 0.5) / n
        for (low, high), n in zip(WAVE.values(), (450, 160, 30), strict=True)
    ]
    grid = np.array(np.meshgrid(*axes)).reshape(3, -1).T
    estimator, logs = Estimator(model), 0
    for time in times[:steps]:
        reading = sine(np.array([[7, 0.03, 1.2]]), [time])[0]
        estimator.update([time], reading)
        logs -= ((sine(grid, [time]) - reading)[:, 0] / 0.1) ** 2 / 2
    exact, (states, weights) = np.exp(logs - logs.max()), estimator.belief.samples
    for index, ends in enumerate(WAVE.values()):
        wanted = np.histogram(grid[:, index], 10, ends, weights=exact / exact.sum())[0]
        found = np.histogram(states[:, index], 10, ends, weights=weights)[0]
        # A peak's share varies by 0.07 between seeds.
        assert found == pytest.approx(wanted, abs=0.15)
        assert (found > wanted / 3)[wanted > 0.01].all()


def test_a_run_stops_heeds_costs_and_resumes():
    model = FormulaModel(peak, SHAPED, ACTIONS, 0.05)
    assert run(model, [3, 1, 0.4], steps=1).stop_reason(width=10) is None
    estimator = run(model, [3, 1, 0.4], steps=12)
    assert "narrow" in estimator.stop_reason(width=0.5)
    assert estimator.stop_reason(width=0.001) is None
    assert estimator.next_action(costs=lambda x: 1 if x[0] < 2 else 1e9)[0] < 2
    resumed = Estimator(model, history=json.loads(json.dumps(estimator.history)))
    assert resumed.belief.interval().tolist() == estimator.belief.interval().tolist()
    assert resumed.next_action() == estimator.next_action()


def test_the_formula_gets_no_state_beyond_its_ranges_or_the_bounds():
    def decay(states, action):
        assert 0 < states.min() <= states.max() < 5
        return np.exp(-action[0] / states)

    model = FormulaModel(decay, {"tau": (0, 5)}, ACTIONS, 0.3)
    belief = run(model, [2], 3, 0.3, formula=decay, bounds=(1.9, 7), prior=(2, 10)).belief
    assert 1.9 <= belief.interval()[0, 0] < belief.interval()[0, 1] <= 5
    with pytest.raises(InputError, match="leave nothing"):
        Estimator(model, bounds=(6, 7))


@pytest.mark.parametrize("told", [0.05, None])
def test_a_state_beyond_its_range_and_a_wrong_formula_are_flagged(told):
    model = FormulaModel(peak, SHAPED, ACTIONS, told)
    beyond = run(model, [5.3, 1, 0.5], steps=30)
    assert "centre seems to lie above its range" in beyond.stop_reason()
    assert np.diff(beyond.belief.interval()[0]) > 2
    narrow = FormulaModel(peak, CENTRE, ACTIONS, told)
    wrong = run(narrow, [3, 1.6, 0.8], steps=30).belief
    assert "no state explains the readings" in wrong.causes[0]


@pytest.mark.parametrize("costs", [None, lambda action: 1 + action[0] / 6])
def test_a_run_does_not_stop_before_it_has_tested_the_formula(costs):
    def decay(states, action):
        return np.exp(-action[0] / states)

    model, rng = FormulaModel(decay, {"tau": (0.1, 5)}, ACTIONS, 0.01), np.random.default_rng(0)
    for offset, tau in product([0, 0.15], [1.2, 2, 2.6]):
        estimator = Estimator(model)
        while not estimator.stop_reason(width=0.3):
            action = estimator.next_action(costs=costs)
            estimator.update(action, rng.normal(decay(tau, action) + offset, 0.01))
        assert estimator.belief.outside_model == bool(offset)


def test_a_state_at_the_end_of_its_range_has_an_open_end_unless_a_bound_vouches_for_it():
    model = FormulaModel(peak, CENTRE, ACTIONS, 0.05)
    assert run(model, [5]).belief.open_ends == {0: "high"}
    assert run(model, [3]).belief.open_ends == {}
    assert run(model, [4], bounds=(0, 4)).belief.open_ends == {}


def test_one_overloaded_reading_is_forgiven_and_two_are_not():
    model = FormulaModel(peak, CENTRE, ACTIONS, 0.05)
    once = run(model, [3], spoil=lambda step, y: y + 9.9e37 * (step == 5)).belief
    assert not once.outside_model
    assert once.mean == pytest.approx([3], abs=0.03)
    assert run(model, [3], spoil=lambda step, y: y + 9.9e37 * (step in (5, 9))).belief.outside_model


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        (lambda s, x: s[:, 3], "raised IndexError"),
        (lambda s, x: np.sqrt(3 - s), r"returned NaN at centre = [34]"),
        (lambda s, x: s * (np.nan if 2 < x[0] < 3 else 1), r"returned NaN at .* x = 2\."),
        (lambda s, x: s.T, r"returned the shape \(1, 7\)"),
        (lambda s, x: s - s[:, 0], r"returned the shape \(5, 5\)"),
        (lambda s, x: 1.0, r"returned the shape \(\)"),
        (lambda s, x: None, "must return real numbers"),
        (lambda s, x: s * 1j, "must return real numbers"),
    ],
)
def test_a_faulty_formula_is_named_in_one_line(formula, cause):
    with pytest.raises(InputError, match=f"^the formula <lambda> {cause}[^\n]*$"):
        Estimator(FormulaModel(formula, CENTRE, ACTIONS, 0.1)).next_action()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"states": {"centre": (5, 1)}}, "unlike 'centre'"),
        ({"actions": [0, 6]}, "the actions must map"),
        ({"noise": 0}, "positive"),
        ({"noise": [1, 2]}, "must hold 1 value"),
        ({"outputs": ["a", "b"]}, r"return \(7, 2\)"),
    ],
)
def test_a_mistake_in_its_description_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        FormulaModel(peak, **{"states": CENTRE, "actions": ACTIONS} | options)


def test_the_papers_methods_refuse_a_formula():
    with pytest.raises(InputError, match="formulas take the method `joint`"):
        Estimator(FormulaModel(peak, CENTRE, ACTIONS), "gaussian")


def test_the_manuals_formula_finds_its_peak():
    page = (Path(__file__).parents[2] / "docs/method.md").read_text()
    (code,), names = re.findall(r"```python\n(.*?)```", page, re.DOTALL), {}
    exec(code, names)
    low, high = names["belief"].interval().T
    assert ((low < [3.2, 1.4]) & (high > [3.2, 1.4])).all()
    assert (high - low <= [0.05, 0.2]).all()
