import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from active_tactile.hardware.arm import Arm
from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.shake import ShakeProfile
from active_tactile.hardware.shaker import ShakeState, Turn
from arm_bench import ARM, POSE, PROFILE, Bench


@pytest.fixture
def bench():
    return Bench()


def test_a_command_moves_nothing_until_its_run_names_it(bench):
    bench.command(step=1)
    bench.name(step=0)
    bench.wait(0.5)
    assert not bench.shakes
    bench.name(step=1)
    assert len(bench.shakes) == 1


def test_a_command_left_without_its_run_expires(bench):
    bench.command()
    bench.wait(2.5)
    bench.name()
    bench.wait(0.5)
    assert not bench.shakes


def test_the_next_goals_command_may_overtake_the_end_of_the_last(bench):
    bench.shake()
    bench.wait(2.2)
    bench.shake(step=1)
    bench.command(run_id="next")
    bench.cancel()
    bench.name(run_id="next")
    bench.wait(0.5)
    assert bench.outcomes == [ShakeState.STARTED] * 2


def test_late_and_repeated_messages_change_nothing(bench):
    bench.shake(step=1)
    bench.wait(1)
    bench.command(step=1)
    bench.command(step=0)
    bench.command(run_id="other")
    bench.shaker.on_run(Turn("run", 0, 0), True, bench.wall_s)
    bench.shaker.on_run(Turn("other", 0, 0), False, bench.wall_s)
    bench.wait(2)
    bench.cancel()
    bench.shake(step=2)
    bench.wait(1)
    assert (len(bench.shakes + bench.brakes), bench.outcomes) == (1, [ShakeState.STARTED])


@pytest.mark.parametrize("speed", [None, 50])
def test_the_next_shake_waits_for_the_rest(speed):
    bench = Bench(speed=speed)
    bench.shake()
    bench.wait(2.2)
    bench.shake(step=1)
    bench.wait(3)
    assert bench.outcomes == [ShakeState.STARTED] * 2
    assert np.diff(bench.shakes) == pytest.approx([PROFILE.period_s], abs=0.03)


def test_simulated_time_may_stand_still_between_shakes_and_during_one():
    bench = Bench(speed=50)
    bench.shake()
    bench.wait(PROFILE.period_s)
    bench.wall_s += 60
    bench.shake(step=1)
    bench.wait(1)
    for _ in range(600):
        bench.wall_s += 0.1
        bench.name(step=1)
        bench.shaker.tick(bench.wall_s)
    bench.wait(2)
    assert (len(bench.shakes + bench.brakes), bench.outcomes) == (2, [ShakeState.STARTED] * 2)


def test_a_simulation_that_is_ahead_of_its_joint_states_gets_time_to_brake():
    bench = Bench(speed=50)
    bench.shake()
    bench.wait(0.3)
    read_s, bench.time_s = bench.time_s, bench.controller.end_s
    bench.cancel()
    bench.time_s = read_s
    bench.shake(run_id="next")
    bench.wait(7)
    assert bench.outcomes == [ShakeState.STARTED] * 2
    assert bench.shakes[1] - bench.brakes[0] > PROFILE.rest_s


@pytest.mark.parametrize(
    ("stuck_s", "outcome"), [(0, ShakeState.FAILED), (0.8, ShakeState.REFUSED)]
)
def test_only_an_arm_that_never_set_off_may_try_again(bench, stuck_s, outcome):
    bench.shake()
    bench.wait(stuck_s)
    bench.arm.block(bench.time_s)
    bench.wait(1.5)
    assert bench.outcomes == [ShakeState.STARTED, outcome]


def test_a_run_that_fell_silent_is_never_resumed_but_the_next_one_works(bench):
    bench.shake()
    bench.goal = None
    bench.wait(3)
    bench.shake(step=1)
    bench.wait(1)
    assert bench.outcomes == [ShakeState.STARTED, ShakeState.REFUSED]
    bench.shake(run_id="next")
    assert bench.outcomes[-1] == ShakeState.STARTED


def test_one_late_tick_is_no_silence(bench):
    bench.shake()
    bench.wall_s += 0.5
    bench.shaker.tick(bench.wall_s)
    bench.wait(1)
    assert bench.outcomes == [ShakeState.STARTED]


def test_joint_states_may_change_their_order_at_any_time(bench):
    bench.shake()
    for order in ([2, 0, 1], [1, 2, 0], [0, 2, 1]):
        bench.order = order
        bench.wait(0.9)
    assert (len(bench.shakes + bench.brakes), bench.outcomes) == (1, [ShakeState.STARTED])


@pytest.mark.parametrize("frequency_hz", [0.3, 0.7, 1.1])
def test_an_arm_that_is_late_and_a_fifth_short_still_follows(frequency_hz):
    bench = Bench(profile=ShakeProfile(), lag_s=0.15)
    bench.measure = lambda q: POSE + 0.8 * (q - POSE)
    bench.shake(frequency_hz)
    bench.wait(6.2)
    assert bench.outcomes == [ShakeState.STARTED]


def sagging(sag_rad):
    bench = Bench()
    for bench.arm.sag_rad in np.linspace(0, sag_rad, 6):
        bench.wait(0.04)
    return bench


@pytest.mark.parametrize("from_measured", [False, True])
@pytest.mark.parametrize(("sag_rad", "offered"), [(0.003, False), (0.012, False), (0.014, True)])
def test_an_arm_that_sags_does_not_sink_shake_by_shake(sag_rad, offered, from_measured):
    bench = sagging(sag_rad)
    bench.from_measured = from_measured
    if offered:
        bench.offer_state()
    for step in range(3):
        bench.wait(0.3)
        bench.shake(step=step)
        bench.wait(2.6)
    assert bench.outcomes == [ShakeState.STARTED] * 3
    assert bench.commanded == pytest.approx(POSE, abs=1e-9 if offered else sag_rad + 1e-9)


def test_the_controllers_own_state_is_asked_before_a_shake():
    far, inactive, contradicted = sagging(0.03), Bench(), Bench()
    inactive.arm.active = False
    for offset in np.linspace(0, 0.015, 6):
        contradicted.measure = lambda q, offset=offset: q + offset * np.eye(3)[1]
        contradicted.wait(0.04)
    for bench, reason in [
        (far, "put a at 15.5°, but /lab/controller commands 17.2°: declare"),
        (inactive, "--activate controller -c /lab/controller_manager"),
        (contradicted, "put b at -56.4°, but /lab/controller measures -57.3°"),
    ]:
        bench.offer_state()
        bench.wait(0.3)
        assert reason in bench.shaker.problem
        bench.shake()
        bench.wait(2.1)
        assert (bench.shakes, bench.outcomes) == ([], [ShakeState.REFUSED])
        assert reason in bench.reason


@pytest.mark.parametrize(("age_s", "starts"), [(0.15, True), (0.3, False), (np.inf, False)])
def test_a_goal_that_waited_on_its_way_starts_no_shake(bench, age_s, starts):
    bench.command()
    for _ in range(3):
        bench.shaker.on_run(Turn("run", 0, 0), True, bench.wall_s, age_s)
        bench.wait(0.02)
    assert bool(bench.shakes) == starts


@pytest.mark.parametrize(
    ("after_s", "outcome"), [(0.3, ShakeState.STARTED), (0.6, ShakeState.REFUSED)]
)
def test_a_goal_whose_planning_took_long_starts_once_fresh_word_comes(bench, after_s, outcome):
    bench.command()
    bench.shaker.on_run(Turn("run", 0, 0), True, bench.wall_s, np.inf)
    bench.wait(after_s)
    assert not bench.shakes
    bench.name()
    assert bench.outcomes == [outcome]


def test_a_command_carries_its_own_shake(bench):
    bench.shake(2.0, ShakeProfile(0.02, 1.0, 0.25, 0.3))
    bench.wait(1.1)
    bench.shake(step=1)
    bench.wait(0.5)
    angles = bench.arm.commanded(bench.shakes[0] + np.linspace(0, 1, 200))[:, 2]
    assert np.ptp(angles) == pytest.approx(0.04, rel=0.02)
    assert bench.outcomes == [ShakeState.STARTED] * 2
    assert np.diff(bench.shakes) == pytest.approx([1.3], abs=0.03)


@pytest.mark.parametrize(
    ("ceiling", "frequency_hz", "profile", "reason"),
    [
        (Ceiling(), 1.2, None, "add the line `max_frequency_hz: 1.5`"),
        (Ceiling(), 1.0, ShakeProfile(0.041), "amplitude_rad is 0.041, above"),
        (Ceiling(), 1.0, ShakeProfile(duration_s=6), "duration_s is 6, above"),
        (Ceiling(0.1, 3), 2.5, ShakeProfile(0.05), "°/s²"),
        (Ceiling(only=PROFILE), 1.0, ShakeProfile(0.02), "only a shake's frequency"),
        (Ceiling(), 1.0, ShakeProfile(rest_s=np.nan), "rest_s"),
    ],
)
def test_a_shake_above_the_ceiling_or_the_limits_is_refused(ceiling, frequency_hz, profile, reason):
    bench = Bench(ceiling=ceiling)
    bench.shake(frequency_hz, profile)
    assert (bench.shakes, bench.outcomes) == ([], [ShakeState.REFUSED])
    assert reason in bench.reason


def test_an_arm_that_something_else_moves_is_not_shaken(bench):
    bench.measure = lambda q: q + 0.05 * bench.time_s
    bench.wait(0.1)
    assert "not at rest" in bench.shaker.problem
    bench.shake()
    bench.wait(2.5)
    assert not bench.shakes
    assert "not at rest" in bench.reason


def test_stale_joint_states_and_a_pose_at_a_limit_are_problems_before_any_goal(bench):
    assert bench.shaker.problem == ""
    bench.streaming = False
    bench.wait(1)
    assert "have stopped" in bench.shaker.problem
    bench.streaming = True
    bench.measure = lambda q: np.array([0, 2.08, 0])
    bench.wait(0.3)
    assert "away from that limit" in bench.shaker.problem
    bench.shake()
    assert (bench.shakes, bench.outcomes) == ([], [ShakeState.REFUSED])


TURNS = {"step": st.integers(0, 2), "attempt": st.integers(0, 1), "run_id": st.sampled_from("xyz")}
FREQUENCIES = st.floats(0.3, 1.1) | st.floats(0.3, 5) | st.floats(allow_nan=True)
SHAKES = st.tuples(st.just("shake"), st.fixed_dictionaries({"frequency_hz": FREQUENCIES, **TURNS}))
EVENTS = st.one_of(
    SHAKES,
    SHAKES,
    st.tuples(st.sampled_from(["name", "command"]), st.fixed_dictionaries(TURNS)),
    st.tuples(st.just("cancel"), st.just({})),
    st.tuples(st.just("goal"), st.none()),
    st.tuples(st.just("streaming"), st.booleans()),
    st.tuples(st.just("skew_s"), st.floats(990, 1010)),
    st.tuples(st.just("order"), st.permutations([0, 1, 2])),
)


@settings(max_examples=80)
@given(
    limits=st.tuples(st.floats(30, 175), st.floats(30, 250), st.floats(200, 3000)),
    place=st.floats(-0.95, 0.95),
    amplitude_rad=st.floats(0.01, 0.15) | st.floats(0.001, 0.005),
    fade_s=st.floats(0.25, 0.8),
    lag_s=st.floats(0, 0.2),
    loss=st.sampled_from([0, 0.2]),
    events=st.lists(st.tuples(EVENTS, st.floats(0, 1.2)), min_size=3, max_size=10),
)
def test_no_sequence_of_events_leaves_the_limits_or_jumps(
    limits, place, amplitude_rad, fade_s, lag_s, loss, events
):
    arm = Arm(ARM.joints, "c", *((limit,) * 3 for limit in limits))
    bench = Bench(
        arm, ShakeProfile(amplitude_rad, 1.6, fade_s, 0.5), place * arm.range_rad[1], lag_s
    )
    trace = []

    def extend_trace():  # The controller remembers only its last few trajectories.
        done = sum(map(len, trace))
        trace.append(bench.arm.commanded(np.arange(done, int(bench.time_s / 0.002)) * 0.002))

    bench.on_send, bench.arm.loss = extend_trace, loss
    bench.shake(run_id="x")
    for (name, value), pause_s in events:
        bench.wait(pause_s)
        if isinstance(value, dict):
            getattr(bench, name)(**value)
        else:
            setattr(bench, name, value)
    bench.goal = None
    bench.wait(1)
    assert bench.controller.still_s <= bench.time_s
    extend_trace()
    for order, limit in enumerate([arm.range_rad[1], *arm.rate_limits]):
        assert (np.abs(np.diff(np.concatenate(trace), order, axis=0)) / 0.002**order <= limit).all()
