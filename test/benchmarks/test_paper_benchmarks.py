import sys

import numpy as np
import pytest

from benchmarks import decision_speed, markdown
from benchmarks.decision_floors import ExactBayes
from benchmarks.decision_rivals import Table
from benchmarks.paper_runs import PROBLEMS, Trials, best_fixed_action, run_trials
from benchmarks.problems import BUMP, Problem


@pytest.fixture(scope="module")
def model():
    return BUMP.fit(seed=0, points=120)


def test_strategies_meet_the_same_states(model):
    active, fixed = (
        run_trials(model, BUMP, 0, Trials(name, runs=20, steps=5, drawn=True))
        for name in ("joint/active", "joint/fixed")
    )
    np.testing.assert_array_equal(active.states, fixed.states)
    assert np.ptp(fixed.actions) == 0
    assert active.mse[-1] < fixed.mse[-1]


def test_the_best_fixed_action_is_the_one_that_tells_most():
    def function(states, actions):
        return states * np.exp(-((actions - 0.25) ** 2) / 0.01)

    unit = np.array([[0.0, 1.0]])
    problem = Problem("peak", function, unit, unit, training_points=0, noise_std=0.1)
    assert best_fixed_action(problem, steps=10, drawn=True) == pytest.approx(0.25)


def test_the_rivals_table_is_close_to_the_true_function(model):
    table = Table(model, BUMP.state_range, "outputs")
    truth = np.array([BUMP.function(np.array([[s]]), table.candidates) for s in table.states])
    assert np.sqrt(np.mean((table.mean - truth) ** 2)) < 0.1
    assert np.median(table.std) == pytest.approx(BUMP.noise_std, rel=0.15)
    assert table.row(np.array([-1, table.states[7] - 1e-3, 9])).tolist() == [0, 7, 511]


def test_knowing_the_true_function_reaches_the_cramer_rao_bound(model):
    player = ExactBayes(Table(model, BUMP.state_range, "truth"))
    errors = [decision_speed.play(player, 0, run)[1] for run in range(200)]
    # The envelope's steepest slope is √(2/e), and 23 sines have squares that sum to 11.5.
    information = decision_speed.STEPS * 11.5 * (2 / np.e) / BUMP.noise_std**2
    assert np.mean(errors) == pytest.approx(1 / information, rel=0.4)


def test_the_race_names_the_tools_that_are_absent(model, monkeypatch):
    for module in ("pyro", "numba"):
        monkeypatch.setitem(sys.modules, module, None)
    text = decision_speed.race({0: model}, states=1)
    assert "| gaussian/active | 1 |" in text
    assert "Pyro nmc_eig: not measured, because pyro is absent" in text
    assert "optbayesexpt, 500: not measured" in text


def test_an_error_is_shown_to_the_places_of_its_value():
    assert markdown.with_error(0.000997, 0.00012) == "0.0010 ± 0.0001"
    assert markdown.with_error(95.2, 1.4) == "95 ± 1"


def test_a_sharp_peak_in_two_dimensions_is_not_lost_to_the_vague_outside():
    problem = PROBLEMS["iii, low"]
    trials = Trials("joint/active", runs=5, steps=8, drawn=False)
    outcome = run_trials(problem.fit(7000), problem, 7000, trials)
    assert not outcome.outside_model[:, -1].any()
    assert outcome.squared_errors[:, -1].max() < 0.05
