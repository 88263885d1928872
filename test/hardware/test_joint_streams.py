"""No stream of joint states makes a trajectory leave the arm's true pose, and sound ones shake."""

from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from active_tactile.hardware.shaker import Command, Shaker, Timing, Turn
from arm_bench import ARM, POSE, PROFILE

END_S = 4.0
# False states that are nearer than this cannot be told from noise, or from an arm that was moved.
SLACK_RAD = 0.007


@dataclass(frozen=True)
class Source:
    """A publisher of the arm's pose, or of a false one. Its faults are spans of time."""

    name: str = "/driver"
    rate_hz: float = 50
    clock_s: float = 0.0
    error_rad: tuple = (0, 0, 0)
    joints: tuple = ARM.joints
    life: tuple = (0, END_S)
    stall: tuple = (0, 0)  # sent, but held back until its end
    gap: tuple = (0, 0)  # not sent
    jump: tuple = (0, 0)  # all zeros
    clock_step: tuple = (0, 0)  # from when, and by how much
    reordered: bool = False

    def messages(self, truth, rng):
        """When each arrives, its stamp, names, positions and number."""
        times_s = np.arange(*self.life, 1 / self.rate_hz)
        times_s = times_s[(times_s < self.gap[0]) | (times_s >= self.gap[1])]
        held = (self.stall[0] <= times_s) & (times_s < self.stall[1])
        arrivals_s = np.where(held, self.stall[1], times_s + rng.uniform(0, 0.004, len(times_s)))
        if self.reordered:  # A driver whose threads overtake each other.
            times_s[5::7], times_s[6::7] = (
                times_s[5::7] + 1 / self.rate_hz,
                times_s[6::7] - 1 / self.rate_hz,
            )
        arrivals_s = np.maximum.accumulate(arrivals_s)
        for number, arrival_s, time_s in zip(count(1), arrivals_s, times_s, strict=False):
            positions = truth(time_s) + self.error_rad + rng.normal(0, 1e-4, 3)
            positions *= not self.jump[0] <= time_s < self.jump[1]
            stamp_s = (
                5000 + time_s + self.clock_s + self.clock_step[1] * (time_s > self.clock_step[0])
            )
            order = rng.permutation(len(self.joints))
            names = [self.joints[i] for i in order]
            yield arrival_s, round(stamp_s * 1e9), names, positions[order], number


@dataclass
class Played:
    shakes: list = field(default_factory=list)  # when each began, and its positions
    reasons: list = field(default_factory=list)
    problem: str = ""


def play(sources, goals_s, truth=lambda _: POSE, numbered=True, confirming=False):
    """Stream the sources, and send a goal at each of these times that lasts until it shakes."""
    played, rng, now_s, turn = Played(), np.random.default_rng(0), 0.0, None

    def send(trajectory):
        if len(trajectory.times_s) > 2:
            played.shakes.append((now_s, trajectory.positions))

    shaker = Shaker(ARM, PROFILE, Timing(), send, lambda *report: played.reasons.append(report[2]))
    controller = shaker.readiness.controller
    controller.name = "/controller" * confirming
    events = [message for source in sources for message in source.messages(truth, rng)]
    events += [(time_s,) for time_s in np.arange(0, END_S, 0.03)]
    goals_s = sorted(goals_s)
    for now_s, *message in sorted(events, key=lambda event: event[0]):
        if message:
            *state, number = message
            shaker.on_joints(*state, now_s, number if numbered else None)
        else:
            alive = [one.name for one in sources if one.life[0] <= now_s < one.life[1]]
            shaker.joints.sources.published_by({name: name for name in alive}, now_s)
            controller.add(ARM.joints, truth(now_s), truth(now_s), now_s)
            if goals_s and goals_s[0] <= now_s:
                if turn:
                    shaker.on_run(turn, False, now_s)
                turn = Turn(f"{len(goals_s)}: {goals_s.pop(0)}", 0, 0)
                shaker.on_command(Command(turn, 1.1), now_s)
            if turn:
                shaker.on_run(turn, True, now_s)
            shaker.tick(now_s)
        if played.shakes:
            break
    played.problem = shaker.problem
    return played


def spans(earliest_s):
    some = st.tuples(st.floats(earliest_s, 3), st.floats(0.02, 4))
    return st.just((0, 0)) | some.map(lambda span: (span[0], sum(span)))


CLOCKS = st.sampled_from([0, 0.01, -0.1, 0.1, 0.24, 2, -3600]) | st.floats(-1, 1)
RATES = st.sampled_from([30, 50, 125])
GOALS = st.lists(st.floats(0, 3.5), min_size=1, max_size=5)
GRIPPERS = st.lists(
    st.builds(
        Source, st.just("/gripper"), RATES, CLOCKS, joints=st.just(("left", "right")), life=spans(0)
    ),
    max_size=1,
)
# Were a false source the only one ever heard, nothing but the controller could expose it. So the
# driver is sound at first.
DRIVERS = st.builds(
    Source,
    rate_hz=RATES,
    clock_s=CLOCKS,
    stall=spans(0.4),
    gap=spans(0.4),
    jump=spans(0.4),
    clock_step=st.tuples(st.floats(0.4, 3), CLOCKS),
    reordered=st.booleans(),
)
ERRORS = st.sampled_from([tuple(-POSE), (0, 0.05, 0), (0, 0, -0.15), (0.3, 0, 0), (0, 0, 0)])
OTHERS = st.builds(
    Source,
    st.sampled_from(["/joint_state_publisher", "/bridge"]),
    st.sampled_from([1, 10, 30, 100]),
    CLOCKS,
    ERRORS,
    life=st.tuples(st.floats(0, 0.2), st.floats(0.4, 2 * END_S)),
)
ZEROS = Source("/joint_state_publisher", 10, error_rad=tuple(-POSE))
NEARLY = Source("/bridge", 100, error_rad=(0, 0.05, 0))


def assert_at_the_true_pose(played, truth=lambda _: POSE):
    for began_s, positions in played.shakes:
        offsets = np.abs(positions - truth(began_s)).max(axis=0)
        assert (offsets <= np.eye(3)[2] * PROFILE.amplitude_rad + SLACK_RAD).all()


@settings(max_examples=150)
@given(DRIVERS, st.lists(OTHERS, max_size=2), GRIPPERS, GOALS, st.booleans(), st.booleans())
@example(Source(clock_s=-0.1), [ZEROS], [], [0, 1, 2, 3], False, False)
@example(Source(gap=(0.5, 9)), [replace(ZEROS, rate_hz=100)], [], [1, 2, 3], True, False)
@example(Source(gap=(0.8, 9)), [replace(NEARLY, clock_s=2)], [], [2.5], False, False)
@example(Source(gap=(0.8, 9)), [NEARLY], [], [2.5], False, False)
@example(Source(jump=(0.5, 9)), [], [], [1, 2, 3], True, False)
def test_no_stream_leads_away_from_the_true_pose(
    driver, others, grippers, goals_s, numbered, confirming
):
    played = play([driver, *others, *grippers], goals_s, numbered=numbered, confirming=confirming)
    assert_at_the_true_pose(played)


@given(RATES, st.floats(0.4, 1), st.floats(0.05, 2), st.booleans(), GOALS)
def test_an_arm_that_moved_during_a_stall_is_not_pulled_back(rate_hz, at_s, for_s, lost, goals_s):
    def truth(time_s):
        share = np.clip((time_s - at_s) / 0.6, 0, 1)
        return POSE + 0.15 * (1 - np.cos(np.pi * share)) / 2

    driver = Source(rate_hz=rate_hz, **{"gap" if lost else "stall": (at_s, at_s + for_s)})
    played = play([driver], [max(goal_s, at_s) for goal_s in goals_s] + [END_S - 0.3], truth)
    assert_at_the_true_pose(played, truth)
    assert played.shakes


@given(RATES, CLOCKS, st.booleans(), GRIPPERS, st.floats(0.1, 3), st.booleans(), st.booleans())
def test_every_sound_stream_shakes(
    rate_hz, clock_s, reordered, grippers, goal_s, numbered, confirming
):
    driver = Source(rate_hz=rate_hz, clock_s=clock_s, reordered=reordered)
    played = play([driver, *grippers], [goal_s], numbered=numbered, confirming=confirming)
    assert played.shakes[0][0] < goal_s + 0.35
    assert_at_the_true_pose(played)


@pytest.mark.parametrize("lag_s", [0, 0.1, 0.2, 5])
@pytest.mark.parametrize("numbered", [True, False])
def test_a_second_publisher_of_zeros_refuses_the_goal_and_both_are_named(lag_s, numbered):
    played = play([Source(clock_s=-lag_s), ZEROS], [1], numbered=numbered)
    assert not played.shakes
    for text in (played.reasons[-1], played.problem):
        assert "/driver and /joint_state_publisher" in text


@pytest.mark.parametrize("joints", [ARM.joints, ("c",)])
def test_a_second_source_is_refused_even_while_it_agrees(joints):
    played = play([Source(), Source("/bridge", joints=joints)], [1])
    assert not played.shakes
    assert "two sources report the same joints (/bridge and /driver)" in played.reasons[-1]


def test_without_numbers_each_other_publisher_must_show_that_it_is_a_grippers():
    gripper = Source("/gripper", joints=("left",))
    assert play([Source(), gripper], [1], numbered=False).shakes
    for others in ([Source("/bridge")], [Source("/bridge"), gripper]):
        played = play([Source(), *others], [0, 1], numbered=False)
        assert not played.shakes
        assert "/bridge and /driver" in played.reasons[-1]
    assert play([Source(), Source("/bridge", life=(0, 1))], [1.5], numbered=False).shakes


@pytest.mark.parametrize(
    "sources",
    [
        [Source(), Source("/bridge", life=(0, 1))],
        [Source(), replace(ZEROS, life=(0.6, 1))],
        [Source(jump=(0.6, 1))],
        [Source(clock_step=(1, -60))],
        [Source(life=(0, 0.5)), Source("/restarted", life=(1.2, END_S), clock_s=-1)],
    ],
)
def test_a_stream_that_is_mended_shakes_again(sources):
    played = play([*sources, Source("/gripper", joints=("left",))], [2.6])
    assert played.shakes
    assert_at_the_true_pose(played)


@pytest.mark.parametrize(
    "sources", [[Source(jump=(0, 0.5))], [Source(), replace(ZEROS, life=(0, 1))]]
)
def test_a_pose_that_was_never_beyond_doubt_needs_the_controller_or_a_restart(sources):
    assert "restart the launch" in play(sources, [2.6]).reasons[-1]
    assert play(sources, [2.6], confirming=True).shakes


def test_made_up_states_alone_are_too_slow_to_believe():
    played = play([ZEROS], [0.15, 1])
    assert not played.shakes
    assert "only 10 times a second" in played.problem
