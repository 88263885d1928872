import numpy as np
import pytest

from active_tactile.inference import METHODS, Belief
from active_tactile.inference.prior import Prior
from toy_models import BIASED, CUBE, PLANE, SLOPED, Toy, fitted


def is_flagged(belief):
    return (
        belief.outside_model
        and (np.diff(belief.interval()) > 1.5).all()
        and (belief.std > 0.4).all()
    )


@pytest.mark.parametrize("toy", [SLOPED, BIASED])
@pytest.mark.parametrize("state", [-3.0, 1.8])
@pytest.mark.parametrize("method", METHODS)
def test_a_state_far_beyond_the_range_is_flagged_with_a_wide_interval(toy, state, method):
    belief = toy.run(state, method=method).belief
    assert is_flagged(belief)
    assert belief.interval()[0, 0] <= belief.mean[0] <= belief.interval()[0, 1]


def test_the_cause_names_the_state_and_the_side():
    assert SLOPED.run(-1.4).belief.causes[-1] == "state0 seems to lie below the trained range"
    assert SLOPED.run(0.0).belief.causes == ()


@pytest.mark.parametrize("method", METHODS)
def test_an_overloaded_reading_is_flagged_at_first_and_forgiven_among_others(method):
    def spoil(step, y):
        return [9.9e37, y[1]] if step == 1 else y

    assert is_flagged(SLOPED.run(0.2, steps=2, spoil=spoil, method=method).belief)
    belief = SLOPED.run(0.2, steps=6, spoil=spoil, method=method).belief
    assert belief.mean == pytest.approx([0.2], abs=0.04)
    assert not belief.outside_model


def test_an_estimate_just_past_the_margin_is_flagged_when_its_interval_misses_the_range():
    assert all(SLOPED.run(1.22, steps=3, seed=seed).belief.outside_model for seed in range(10))


@pytest.mark.parametrize("state", [-1.0, 1.0])
def test_the_ends_of_the_range_are_inside(state):
    assert not any(SLOPED.run(state, seed=seed).belief.outside_model for seed in range(10))


@pytest.mark.parametrize("toy", [SLOPED, PLANE, CUBE])
@pytest.mark.parametrize("size", [3.0, 1e30])
def test_readings_that_no_state_gives_are_flagged(toy, size):
    def spoil(step, y):
        return y + size * (-1) ** step

    assert is_flagged(toy.run([0.2] * toy.states, steps=5, spoil=spoil).belief)


def test_outputs_that_stop_agreeing_are_flagged_though_their_channel_tells_nothing():
    twins = Toy(lambda s, x: np.c_[s * (1 + x), s * (1 + x)])
    assert len(fitted(twins).model.channels.gp.offset) == 1
    assert not twins.run(0.2).belief.outside_model
    assert is_flagged(twins.run(0.2, spoil=lambda step, y: y + np.array([0.3, -0.3])).belief)


def test_one_glitch_neither_alarms_nor_moves_the_estimate():
    clean = SLOPED.run(0.2).belief
    glitched = SLOPED.run(0.2, spoil=lambda step, y: y + 2.0 * (step == 5)).belief
    assert not glitched.outside_model
    assert glitched.mean == pytest.approx(clean.mean, abs=clean.std[0])


def open_ended_interval(**options):
    """Of a sharp belief at the upper end of the range 0 to 1, after five recorded states."""
    prior = Prior(np.array([[0.0, 1.0]]), levels=(5,), **options)
    return prior.checked(Belief.from_gaussian(np.ones(1), np.full(1, 0.01)), ()).interval()[0]


def test_an_end_stays_open_only_as_far_as_a_gaussian_prior_allows():
    assert open_ended_interval()[1] > 1.4
    assert open_ended_interval(gaussian=(np.full(1, 0.5), np.full(1, 10.0)))[1] > 1.4
    assert 1.03 < open_ended_interval(gaussian=(np.full(1, 0.5), np.full(1, 0.2)))[1] < 1.2


def test_an_open_end_keeps_within_bounds_that_start_beyond_it():
    low, high = open_ended_interval(bounds=np.array([[1.02, 1.2]]))
    assert 1.02 <= low < high <= 1.2


FLOORED = Toy(lambda s, x: np.maximum(s, -1.05) * (1 + x), noise=0.01, rows=400)


@pytest.mark.parametrize("method", METHODS)
def test_where_the_readings_stop_changing_beyond_the_range_the_end_is_open(method):
    belief = FLOORED.run(-1.8, method=method).belief
    assert not belief.outside_model
    assert belief.open_ends == {0: "low"}
    low, high = belief.interval()[0]
    assert low < -1.8 < high < -1


def test_an_end_is_closed_within_the_range_and_by_a_bound():
    for belief in FLOORED.run(-0.9).belief, FLOORED.run(-1.04, bounds=(-1.1, None)).belief:
        assert belief.open_ends == {}
        assert np.diff(belief.interval()) < 0.1
