"""Faults in the middle of a shake, timed by the emulator's clock."""

import re

import numpy as np
import pytest

from active_tactile.hardware.shake import ShakeProfile
from active_tactile.hardware.shaker import ShakeState
from arm_bench import POSE, Bench

LONG = ShakeProfile(duration_s=8.0, fade_s=0.5, rest_s=0.5)


def setting(name, value):
    return lambda bench: setattr(bench, name, value)


def freeze_stamps(bench):
    add, stamp_ns = bench.shaker.on_joints, bench.shaker.joints.stamp_ns
    bench.shaker.on_joints = lambda _, *rest: add(stamp_ns, *rest)


def cancel_late(bench):
    """action_selector takes up to half a second to miss a node, or the goal's owner."""
    bench.wait(0.5)
    bench.cancel()


FAULTS = {
    "cancel": (Bench.cancel, ""),
    "a node or the owner dies": (cancel_late, ""),
    "moves on": (lambda b: b.name(attempt=1), ""),
    "link cut": (setting("goal", None), "fell silent"),
    "second goal": (lambda b: b.name(run_id="other"), "second goal"),
    "joints stop": (setting("streaming", False), "have stopped"),
    "joint missing": (setting("order", [0, 1]), "lack c"),
    "nan": (setting("measure", lambda q: q * np.nan), "NaN"),
    "zeros": (setting("measure", lambda q: q * 0), "jumped, b by 57.3°"),
    "frozen stamps": (freeze_stamps, "do not advance"),
    "clock set back": (setting("skew_s", 1000), "stamps that disagree, by 2.0"),
    "clock set ahead": (setting("skew_s", 1004), "stamps that disagree, by 2.0"),
    "pushed": (setting("measure", lambda q: q + np.eye(3)[1] / 20), "b by 2.9°"),
    "slider moved": (lambda b: setattr(b.shaker.readiness, "obstacle", "slowed"), "slowed"),
    "shutdown": (lambda b: b.shaker.stop("shutting down", b.wall_s), "shutting down"),
}


def time_to_rest(fault, seed, loss):
    """From the fault until the arm itself is still at its pose, and what was reported."""
    rng = np.random.default_rng(seed)
    bench = Bench(profile=LONG, lag_s=rng.uniform(0.02, 0.06), seed=seed)
    bench.shake(rng.uniform(0.3, 1.1))
    bench.arm.loss = loss
    bench.wait(rng.uniform(0.1, 1))
    began_s = bench.time_s
    FAULTS[fault][0](bench)
    bench.wait(began_s + 1 - bench.time_s)
    assert bench.commanded == pytest.approx(POSE), (fault, seed)
    return bench.arm.still_s + bench.lag_s - began_s, " ".join(text for _, text in bench.reports)


@pytest.mark.parametrize("fault", FAULTS)
def test_with_one_trajectory_in_five_lost_the_arm_rests_within_a_second(fault):
    """14 runs of each of the 15 faults."""
    first = 14 * list(FAULTS).index(fault)
    for seed in range(first, first + 14):
        seconds, reported = time_to_rest(fault, seed, loss=0.2)
        assert seconds < 1, seed
        assert re.search(FAULTS[fault][1], reported), seed


def shaking(frequency_hz=1.1, **options):
    bench = Bench(profile=LONG, **options)
    bench.shake(frequency_hz)
    bench.wait(0.8)
    return bench


@pytest.mark.parametrize("from_measured", [False, True])
def test_a_brake_that_is_obeyed_is_confirmed_and_sent_no_more(from_measured):
    bench = shaking()
    bench.from_measured = from_measured
    bench.cancel()
    bench.wait(2)
    assert np.ptp(bench.brakes) < 0.06
    assert not (bench.shaker.braking or bench.shaker.problem)


@pytest.mark.parametrize("streaming", [True, False])
@pytest.mark.parametrize("frequency_hz", [0.3, 1.1])
def test_a_brake_is_sent_again_after_an_outage(frequency_hz, streaming):
    bench = shaking(frequency_hz)
    bench.arm.loss, bench.streaming = 1, streaming
    bench.cancel()
    bench.wait(0.7)
    bench.arm.loss = 0
    bench.wait(1.2)
    assert bench.arm.still_s < bench.time_s
    assert ("no joint state confirms the brake" in bench.shaker.problem) != streaming


def test_an_arm_that_never_obeys_is_an_error_until_it_rests():
    bench = shaking()
    bench.arm.loss = 1
    bench.cancel()
    bench.wait(2)
    assert bench.outcomes == [ShakeState.STARTED, ShakeState.REFUSED]
    assert "emergency stop" in bench.reason
    assert "emergency stop" in bench.shaker.problem
    bench.wait(2)
    assert bench.brakes[-1] > bench.time_s - 0.6
    bench.arm.loss = 0
    bench.wait(2)
    assert not bench.shaker.problem


def test_a_slowed_controller_is_noticed_and_braked():
    bench = shaking()
    bench.arm.scale_speed(0.5, bench.time_s)
    bench.wait(4)
    assert "at full speed" in bench.reason
    assert bench.arm.still_s < bench.time_s
    assert bench.commanded == pytest.approx(POSE)


def test_a_blocked_arm_is_braked():
    bench = shaking()
    bench.arm.block(bench.time_s)
    bench.wait(1)
    assert "did not follow" in bench.reason
    assert bench.arm.still_s < bench.time_s


@pytest.mark.parametrize("speeds", [(0.05, 0.05, 0.05), (0, 0, 1.0)])
def test_whoever_moves_the_arm_after_a_brake_is_not_pulled_back(speeds):
    bench = shaking()
    bench.cancel()
    bench.wait(1)
    began_s = bench.time_s
    bench.measure = lambda q: q + np.multiply(speeds, (bench.time_s - began_s) ** 2)
    bench.wait(2)
    assert max(bench.brakes) < began_s


def test_a_process_that_wakes_long_after_its_shake_sends_nothing():
    bench = shaking()
    bench.wall_s += 60  # The arm may be anywhere by now, and the queued joint states are old.
    bench.cancel()
    bench.wait(1)
    assert not bench.brakes
