"""The closed loop and a goal, around a meter whose every answer is known."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from active_tactile.errors import InputError, RunError
from active_tactile.features.refusals import UnusableShake
from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.shake import Shake, ShakeProfile
from active_tactile.meters import own_policy
from active_tactile.probing import ActionSpace, Choice, ClosedLoop, Estimate, Limits, Reading
from active_tactile.probing.goal import Goal
from active_tactile.probing.policies import listed
from active_tactile.viscosity.quantities import FILL, VISCOSITY

SPACE = ActionSpace.product([0.5, 1.0, 2.0], [0.01, 0.08], [1.0, 8.0], [2.0])


class HalvingMeter:
    """Its interval's ratio goes 1 + 1, 1 + 1/2, …, and it always wants the longest shake."""

    def __init__(self, enough_after=3, causes=()):
        self.steps, self._enough_after, self._causes = 0, enough_after, causes

    def update(self, shake, values):
        self.steps += 1

    def safe(self, space, made):
        return space

    def choose(self, space, seconds_left):
        longest = max(space.shakes, key=lambda shake: shake.period_s)
        return Choice(longest, "it is long", self.steps >= self._enough_after)

    @property
    def reading(self):
        estimate = Estimate(VISCOSITY, 1, (1, 1 + 2 / 2**self.steps), [], [])
        return Reading({"viscosity_cst": estimate}, causes=self._causes)


class Rig:
    space = SPACE

    def __init__(self, *drops):
        self._drops = list(drops)

    def measure(self, shake):
        if self._drops and self._drops.pop(0):
            raise UnusableShake("it slipped")
        return shake, []


def finished(limits=None, meter=None, rig=None, policy=None):
    loop = ClosedLoop(meter or HalvingMeter(), limits, policy)
    assert len(list(loop.run(rig or Rig()))) == len(loop.shakes)
    return loop


@pytest.mark.parametrize(
    ("limits", "shakes", "ending"),
    [
        (Limits(), 3, "tell little"),
        (Limits(usual_shakes=2), 2, "allowed"),
        (Limits(shakes=12), 12, "allowed"),
        (Limits(interval_ratio=1.1), 5, "narrow"),
        (Limits(interval_ratio=1 + 1e-9), 10, "allowed"),
        (Limits(seconds=127), 14, "time"),
        (Limits(shakes=4, seconds=20), 2, "time"),
    ],
)
def test_a_run_ends_at_its_first_limit_and_by_itself_only_without_one(limits, shakes, ending):
    loop = finished(limits)
    assert len(loop.shakes) == shakes
    assert ending in loop.ending


def test_no_run_stops_early_on_one_shake_or_for_a_narrow_result_that_is_flagged():
    assert len(finished(Limits(interval_ratio=5)).shakes) == 2
    assert len(finished(meter=HalvingMeter(enough_after=0)).shakes) == 2
    assert len(finished(Limits(interval_ratio=5), HalvingMeter(causes=("odd",))).shakes) == 10


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.floats(3, 90), st.lists(st.booleans(), max_size=2))
def test_the_time_allowed_is_used_but_never_overrun_and_dropped_shakes_count(seconds, drops):
    loop = finished(Limits(seconds=seconds), rig=Rig(*drops))
    assert seconds - 3 < loop.seconds <= seconds + 1e-6
    if drops[:1] == [True]:
        assert loop.seconds >= sum(shake.period_s for shake in loop.shakes) + 3


def test_a_shake_gets_three_tries():
    assert len(finished(rig=Rig(1, 1, 0, 1, 1, 0)).shakes) == 3
    with pytest.raises(RunError, match="shake 2 was dropped 3 times: it slipped"):
        finished(rig=Rig(0, 1, 1, 1))


def test_a_users_policy_is_not_asked_once_no_shake_is_safe():
    meter = HalvingMeter()
    meter.safe = lambda space, made: replace(space, shakes=()) if made else space
    loop = finished(meter=meter, policy=own_policy(lambda space, *_: space.shakes[0]))
    assert len(loop.shakes) == 1
    assert "tilt the surface too far" in loop.ending


def test_a_policy_may_stop_but_not_leave_the_space():
    assert finished(policy=listed(SPACE.shakes[:5])).shakes == list(SPACE.shakes[:5])
    for wild in (Shake(3.0, rest_s=2), Shake(1.0, 0.2, rest_s=2), Shake(math.nan, rest_s=2)):
        with pytest.raises(RunError, match="beyond the model or the ceiling"):
            finished(policy=listed([wild]))


@pytest.mark.parametrize(
    "limits", [{"shakes": 1001}, {"seconds": -1}, {"seconds": math.nan}, {"interval_ratio": 1}]
)
def test_limits_that_make_no_sense_are_refused(limits):
    with pytest.raises(InputError):
        Limits(**limits)


def begun(limits):
    goal = Goal(ClosedLoop(HalvingMeter(), limits), SPACE)
    goal.advance()
    return goal


def test_a_goal_repeats_a_dropped_shake_and_shortens_it_when_time_is_short():
    goal = begun(Limits(seconds=24))
    goal.advance("it slipped")
    assert (len(goal.loop.shakes), len(goal.loop.drops), goal.choice.shake.period_s) == (0, 1, 10)
    goal.advance("it slipped")
    assert (len(goal.loop.shakes), len(goal.loop.drops), goal.choice.shake.period_s) == (0, 2, 3)
    goal.measured(goal.choice.shake, [], 0)
    assert (goal.choice, goal.failure, goal.loop.seconds) == (None, "", 23)


def test_a_goal_that_fails_names_the_first_cause_beside_the_last():
    goal = begun(Limits())
    goal.advance("it was late")
    goal.measured(goal.choice.shake, [], 0)
    for reason in ("the grip is weak", "it slipped", "it fell"):
        goal.advance(reason)
    assert goal.failure == "shake 2 was dropped 3 times: the grip is weak; then it fell"


def test_a_goal_counts_the_pauses_between_its_shakes():
    goal = begun(Limits(seconds=30))
    for start_s in (100, 115):
        goal.started(start_s)
        goal.measured(goal.choice.shake, [], start_s + 10)
    assert (len(goal.loop.shakes), goal.loop.seconds, goal.choice.shake.period_s) == (2, 25, 3)


def test_a_goal_with_no_time_for_a_sound_shake_fails():
    with pytest.raises(InputError, match="shortest shake takes 3 s"):
        Goal(ClosedLoop(HalvingMeter(), Limits(seconds=2)), SPACE)
    goal = begun(Limits(seconds=4))
    goal.advance("it slipped")
    assert "it slipped" in goal.failure


def test_a_space_is_lowered_to_the_ceiling_as_far_as_the_model_knows():
    cut = SPACE.within(Ceiling())
    assert not any(map(Ceiling().flaw, cut.shakes))
    assert cut.ranges["frequency_hz"] == (0.5, 1.1)
    assert (cut.ranges["amplitude_rad"], cut.ranges["duration_s"]) == ((0.01, 0.04), (1, 5))
    assert not SPACE.within(Ceiling(amplitude_rad=0.005))
    usual = ShakeProfile(rest_s=2)
    assert SPACE.within(Ceiling(only=usual)).shakes == tuple(map(usual.at, [0.5, 1.0, 1.1]))


def test_an_estimate_lies_in_its_interval_and_in_its_bounds():
    estimate = Estimate.from_states(VISCOSITY, 2.1, np.array([1.9, 2.0]), [], [])
    assert estimate.interval == pytest.approx((10**1.9, estimate.value))
    assert Estimate.from_states(FILL, 0.99, np.array([0.9, 1.1]), [], []).interval == (0.9, 1)


def test_numbers_get_the_digits_that_their_interval_needs():
    assert VISCOSITY.span(28.04, 1234.5) == "28 to 1230 cSt"
    assert VISCOSITY.span(2.8701e9, 2.8703e9) == "2.8701e+09 to 2.8703e+09 cSt"
    assert FILL.span(0.484, 0.512) == "48.4 to 51.2%"
