import json
from functools import cache

import numpy as np
import pytest

from active_tactile.errors import InputError
from active_tactile.inference import Estimator, load_model
from active_tactile.training.classes import fit_classes

LIQUIDS = {"water": 0, "milk": 1, "oil": 2, "syrup": 3, "honey": 4}
MOTIONS = {"tap": 0.05, "shake": 1.0, "tilt": 0.3}


def reading(level, strength, bias, rng):
    clean = strength * np.array([level, np.sin(2 * level), 0.0])
    return clean + bias + rng.normal(0, 0.25, 3)


def table(named=True, scale=1.0, seed=0):
    """Eight specimens of each liquid, with a bias each, and nine readings of each."""
    rng, rows = np.random.default_rng(seed), []
    for specimen, (liquid, level) in enumerate(8 * list(LIQUIDS.items())):
        bias = rng.normal(0, 0.15, 3)
        for name, strength in 3 * list(MOTIONS.items()):
            action = name if named else (strength := rng.random())
            rows.append((liquid, action, reading(level, scale * strength, bias, rng), specimen))
    return [list(column) for column in zip(*rows, strict=True)]


def fit(*columns):
    return fit_classes(*columns, state_name="liquid", action_names=["motion"], output_names="abc")


@cache
def fitted(named=True):
    return fit(*table(named))


def run(level, seed=0, steps=3, named=True, **options):
    estimator, rng = (
        Estimator(fitted(named).model, seed=seed, **options),
        np.random.default_rng(seed),
    )
    bias = rng.normal(0, 0.15, 3)
    for _ in range(steps):
        action = estimator.next_action()
        estimator.update(action, reading(level, MOTIONS[action] if named else action[0], bias, rng))
    return estimator


def trial(**options):
    """For fresh specimens: whether the answer was right, its probability, and the flag."""
    figures = []
    for seed, (liquid, level) in enumerate(40 * list(LIQUIDS.items())):
        belief = run(level, seed, **options).belief
        sure = max(belief.probabilities.values())
        figures.append([belief.answer == liquid, sure, belief.outside_model])
    return np.transpose(figures)


@pytest.mark.parametrize("named", [True, False])
def test_it_names_the_class_with_honest_probabilities_and_choosing_helps(named):
    active, random = (trial(named=named, policy=p, steps=2) for p in ("active", "random"))
    assert active[0].mean() > 0.93
    assert 1 - active[0].mean() < 0.5 * (1 - random[0].mean())
    for right, sure, flagged in (active, random):
        assert right.mean() == pytest.approx(sure.mean(), abs=0.08)
        assert right[sure > 0.95].mean() > 0.95
        assert flagged.mean() < 0.03


def test_held_out_figures_foretell_fresh_runs():
    held_out = fitted().held_out
    assert held_out.accuracy[0] == pytest.approx(trial(steps=1)[0].mean(), abs=0.07)
    assert (held_out.prior_accuracy, held_out.better_than_prior, held_out.suspects) == (
        0.2,
        True,
        {},
    )


def test_a_specimen_of_another_class_is_none_of_these():
    estimator = run(8.0)
    assert (estimator.belief.answer, estimator.belief.outside_model) == (None, True)
    assert max(estimator.belief.probabilities.values()) < 0.7
    assert estimator.stop_reason() == "the readings fit none of the classes"


def test_one_broken_reading_neither_alarms_nor_changes_the_answer():
    estimator = run(2)
    estimator.update("shake", [9.9e37, 0, 0])
    assert estimator.belief.answer == "oil"


def test_repeating_an_action_does_not_make_an_unclear_specimen_certain():
    estimator = Estimator(fitted().model)
    for _ in range(200):
        estimator.update("tilt", 0.3 * np.array([0.45, 0.41, 0.0]))
    assert max(estimator.belief.probabilities.values()) < 0.9


def test_an_action_that_was_not_tried_on_a_class_is_no_evidence_against_it():
    rows = [row for row in zip(*table(), strict=True) if row[:2] != ("honey", "shake")]
    estimator = Estimator(fit(*zip(*rows, strict=True)).model)
    estimator.update("shake", [4.0, 1.0, 0.0])
    assert estimator.belief.probabilities["honey"] >= 0.2


def test_an_action_far_from_the_trained_ones_says_nothing():
    estimator = Estimator(fitted(False).model)
    estimator.update(50.0, [4.0, 1.0, 0.0])
    assert estimator.information([50.0]) == 0
    assert estimator.belief.probabilities == pytest.approx(dict.fromkeys(LIQUIDS, 0.2))


def test_costs_priors_missing_values_stopping_and_resuming_work_with_names(tmp_path):
    fitted().model.save(tmp_path / "m.npz")
    estimator = Estimator(load_model(tmp_path / "m.npz"), prior={"oil": 1, "honey": 3})
    assert estimator.belief.probabilities["honey"] == 0.75
    assert estimator.next_action() == "shake"
    assert estimator.next_action(costs={"tap": 1, "shake": 30, "tilt": 1}) == "tilt"
    assert estimator.next_action(["tap"]) == "tap"
    estimator.update("shake", {"a": 2.0})
    estimator.update("tilt", [0.6, None, 0.1])
    assert (estimator.belief.answer, estimator.belief.probabilities["water"]) == ("oil", 0)
    assert estimator.stop_reason(probability=0.9) == "the answer is as sure as asked"
    history = json.loads(json.dumps(estimator.history))
    resumed = Estimator(estimator.model, prior={"oil": 1, "honey": 3}, history=history)
    assert resumed.belief.probabilities == estimator.belief.probabilities
    carried = Estimator(estimator.model, prior=estimator.belief).belief
    assert carried.probabilities == pytest.approx(estimator.belief.probabilities)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda m: Estimator(m).update("stir", [0, 0, 0]),
            "unknown action 'stir': choose from 'tap'",
        ),
        (lambda m: Estimator(m).next_action(costs={"tap": 1}), "lack the action 'shake'"),
        (lambda m: Estimator(m).belief.interval(), "read `probabilities`"),
        (lambda m: Estimator(m, prior={"tea": 1}), "unknown class 'tea'"),
        (lambda m: Estimator(m, prior=(0, 1)), "must map classes"),
        (lambda m: Estimator(m, bounds=(0, 1)), "no bounds"),
        (lambda m: Estimator(m, "particle"), "classes and formulas take the method `joint`"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call(fitted().model)


def test_classes_that_read_alike_are_no_better_than_the_prior():
    assert not fit(*table(scale=0)).held_out.better_than_prior


def test_a_mislabelled_specimen_and_a_misspelt_class_are_named():
    labels, *rest = table()
    labels[:9] = ["honey"] * 9
    assert fit(labels, *rest).held_out.suspects == {0: "water"}
    labels[:9] = ["watre"] * 9
    with pytest.raises(InputError, match="'watre' has too few specimens"):
        fit(labels, *rest)
