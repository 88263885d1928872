"""The guards at the fast shakes of an upright container, which are as small as 1 mrad."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from active_tactile.hardware.ceiling import Ceiling, slosh_refusal
from active_tactile.hardware.shake import ShakeProfile
from active_tactile.hardware.shaker import ShakeState
from arm_bench import POSE, Bench

LONG = ShakeProfile(0.001, duration_s=6.0, fade_s=0.25, rest_s=0.5)
FREQUENCIES_HZ = st.floats(2.5, 5)
# From an ideal encoder to a poor one. A UR's and a Franka's have about 2e-5 rad.
NOISES_RAD = st.sampled_from([0, 2e-5, 8e-5])
SEEDS = st.integers(0, 2**32)


def resting(noise_rad=0.0, seed=0, filter_s=0.0, **options):
    bench, rng = Bench(profile=LONG, seed=seed, **options), np.random.default_rng(seed)
    past_s = np.arange(0, 6 * filter_s + 1e-9, 0.004)
    weights = np.exp(-past_s / (filter_s or 1))

    def measure(positions):
        if filter_s:
            path = bench.arm.positions(bench.time_s - bench.lag_s - past_s)
            positions = weights @ path / weights.sum()
        return positions + rng.normal(0, noise_rad, 3)

    bench.measure = measure
    bench.wait(1.0)
    return bench


@settings(max_examples=12)
@given(FREQUENCIES_HZ, st.floats(0.5, 2), st.floats(0, 0.2), NOISES_RAD, SEEDS)
def test_a_sound_arm_makes_one_after_another(frequency_hz, duration_s, lag_s, noise_rad, seed):
    bench = resting(noise_rad, seed, lag_s=lag_s)
    for step, amplitude_rad in enumerate([0.003, 0.0013]):
        bench.shake(frequency_hz, ShakeProfile(amplitude_rad, duration_s, 0.25, 0.5), step=step)
        bench.wait(duration_s + 0.75)
    assert (bench.outcomes, bench.brakes) == ([ShakeState.STARTED] * 2, [])


@settings(max_examples=8)
@given(FREQUENCIES_HZ, st.floats(0.01, 0.1), SEEDS)
def test_a_filtered_command_is_followed_until_its_joint_is_blocked(frequency_hz, filter_s, seed):
    bench = resting(2e-5, seed, filter_s)
    bench.shake(frequency_hz)
    bench.wait(2)
    assert bench.outcomes == [ShakeState.STARTED]
    bench.arm.block(bench.time_s)
    bench.wait(0.9)
    assert "did not follow" in bench.reason
    assert bench.arm.still_s < bench.time_s


def test_a_large_shake_gets_no_allowance_for_a_filter():
    bench = resting(filter_s=0.1)
    bench.shake(2.5, ShakeProfile(0.02))
    bench.wait(2)
    assert "did not follow" in bench.reason


@settings(max_examples=12)
@given(FREQUENCIES_HZ, st.just(0) | st.floats(0.6, 1.5), NOISES_RAD, SEEDS)
def test_a_blocked_joint_is_braked(frequency_hz, after_s, noise_rad, seed):
    bench = resting(noise_rad, seed)
    bench.shake(frequency_hz)
    bench.wait(after_s)
    bench.arm.block(bench.time_s)
    bench.wait(0.8 if after_s else 1.6)
    assert bench.outcomes == [
        ShakeState.STARTED,
        ShakeState.REFUSED if after_s else ShakeState.FAILED,
    ]
    assert bench.arm.still_s < bench.time_s


@settings(max_examples=8)
@given(st.floats(0.3, 5), st.sampled_from([0, 0.1]), SEEDS)
def test_a_lost_brake_is_an_error_and_is_sent_until_it_arrives(frequency_hz, filter_s, seed):
    bench = resting(2e-5, seed, filter_s)
    bench.shake(frequency_hz)
    bench.wait(1)
    bench.arm.loss = 1
    bench.cancel()
    for _ in range(150):
        bench.wait(0.02)
        assert bench.shaker.braking
    assert any("emergency stop" in reason for _, reason in bench.reports)
    bench.arm.loss = 0
    bench.wait(2.2)
    assert bench.arm.still_s < bench.time_s
    assert not (bench.shaker.braking or bench.shaker.problem)


@settings(max_examples=12)
@given(FREQUENCIES_HZ, st.floats(0.1, 1.5), st.sampled_from([0, 0.1]), NOISES_RAD, SEEDS)
def test_a_brake_that_arrives_is_confirmed(frequency_hz, after_s, filter_s, noise_rad, seed):
    bench = resting(min(noise_rad, 2e-5) if filter_s else noise_rad, seed, filter_s)
    bench.shake(frequency_hz)
    bench.wait(after_s)
    bench.arm.loss = 0.2
    bench.cancel()
    bench.wait(0.9)
    assert bench.commanded == pytest.approx(POSE, abs=2e-4)
    bench.wait(0.7)
    assert bench.outcomes == [ShakeState.STARTED]
    assert not (bench.shaker.braking or bench.shaker.problem)


@pytest.mark.parametrize(("amplitude_rad", "shakes"), [(0.001, False), (0.04, True)])
@pytest.mark.parametrize("cause", ["another program", "noise"])
def test_it_waits_for_a_rest_that_is_as_fine_as_the_shake(amplitude_rad, shakes, cause):
    bench = resting(noise_rad=2.5e-4 * (cause == "noise"))
    if cause == "another program":
        bench.measure = lambda q: q + 0.0008 * np.sin(25 * bench.time_s) * np.eye(3)[2]
    bench.wait(0.5)
    bench.shake(1.1 if shakes else 4.0, ShakeProfile(amplitude_rad))
    bench.wait(2.2)
    assert bench.outcomes == [ShakeState.STARTED if shakes else ShakeState.REFUSED]
    assert shakes or "would hide a shake of 1 mrad" in bench.reason


@pytest.mark.parametrize(("every", "refused"), [(1, False), (2, True)])
def test_joint_states_too_slow_for_a_shake_are_named(every, refused):
    bench = Bench(ceiling=Ceiling(frequency_hz=5.0, duration_s=6.0))
    for step in range(30):
        bench.streaming = step % every == 0
        bench.wait(0.02)
    setup = bench.shaker.readiness.ceiling.to_setup()
    assert not slosh_refusal(setup, 3.0)
    assert ("25 times a second, and a shake at 4 Hz needs 32" in slosh_refusal(setup, 4)) == refused
    bench.streaming = True
    bench.shake(4.0, LONG)
    assert bench.outcomes == [ShakeState.REFUSED if refused else ShakeState.STARTED]


@pytest.mark.parametrize("frequency_hz", [0.3, 1.1])
def test_an_arm_with_friction_follows_every_shake_that_its_ceiling_offers(frequency_hz):
    ceiling = Ceiling(dead_band_rad=0.0056)
    bench = Bench(ceiling=ceiling)
    bench.arm.dead_band_rad = ceiling.dead_band_rad
    bench.offer_state()
    gaps_rad = []
    for step, duration_s in enumerate([2.0, 2.4, 3.0]):
        profile = ShakeProfile(ceiling.smallest_amplitude_rad, duration_s, 0.5, 0.5)
        bench.shake(frequency_hz, profile, step=step)
        bench.wait(duration_s / 2)
        gaps_rad.append(abs(bench.arm.positions(bench.time_s)[0] - bench.commanded).max())
        bench.wait(duration_s / 2 + 0.6)
    assert bench.outcomes == [ShakeState.STARTED] * 3
    assert max(gaps_rad) == pytest.approx(0.0056, rel=0.02)
    assert "`dead_bands_rad: [0.0]`" in ceiling.flaw(ShakeProfile(0.015).at(1.0))


def test_friction_that_no_profile_states_stops_a_small_shake():
    bench = resting()
    bench.arm.dead_band_rad = 0.002
    bench.shake(4.0)
    bench.wait(1.5)
    assert "friction" in bench.reason
