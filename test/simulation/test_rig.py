import numpy as np
import pytest

from active_tactile.errors import InputError
from active_tactile.hardware.shake import RECORDED_HZ, Shake
from active_tactile.simulation.conditions import Conditions, draw_grasp
from active_tactile.simulation.recording import recording_schedule, shake_command, simulate_samples
from active_tactile.simulation.rig import Samples, SimulatedGrasp


def two_shakes(times_s):
    return shake_command(0.5, 0)(times_s) + shake_command(1.1, 6)(times_s)


def assert_same(first, second):
    for name in ("frame_stamps_ns", "channels", "joint_stamps_ns"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name))
    np.testing.assert_allclose(first.angles_rad, second.angles_rad, rtol=0, atol=1e-12)


@pytest.mark.parametrize("kind", [{}, {"pad_law": "dahl"}, {"sensor": "wrist"}])
def test_how_time_is_cut_changes_nothing(kind):
    conditions = Conditions(encoder_noise_rad=1e-4, **kind)
    whole = SimulatedGrasp(3, 7, conditions).advance(two_shakes, 8)
    grasp = SimulatedGrasp(3, 7, conditions)
    durations = [0.01] * 30 + [0.002, 0.001, 0.697, 4.99, 0.01, 0.01, 1.99]
    assert_same(whole, Samples.joined([grasp.advance(two_shakes, each) for each in durations]))


def test_any_shakes_follow_one_another():
    first, second = Shake(2.5, 0.02, 1.5, 0.5, 0.5), Shake(0.8, 0.08, 3, 4)

    def both(times_s):
        return first.motion(times_s)[0] + second.motion(times_s - 2)[0]

    (scheduled,) = simulate_samples([30], [[first, second]], [5])
    assert_same(scheduled, SimulatedGrasp(30, 5).advance(both, 9))


def test_the_wrist_carries_the_weight_and_feels_the_moment_that_the_pads_feel():
    shake = Shake(0.9)
    pads = SimulatedGrasp(30, 1).shake(shake)
    full, empty = (
        SimulatedGrasp(30, 1, Conditions(sensor="wrist", contents=contents)).shake(shake)
        for contents in ("liquid", "empty")
    )
    weight_n = (full.channels - empty.channels)[:, 0].mean()
    assert weight_n == pytest.approx(9.81 * 0.628, rel=0.05)
    torques = np.interp(pads.frame_stamps_ns, full.frame_stamps_ns, full.channels[:, 5])
    fingers = pads.texels[:, :162].sum(axis=1, dtype=int) - pads.texels[:, 324:].sum(
        axis=1, dtype=int
    )
    assert np.corrcoef(torques, fingers)[0, 1] > 0.9


def test_the_wrist_is_noisy_biased_and_drifts():
    still = Conditions(sensor="wrist", contents="empty")
    torques = np.array(
        [
            SimulatedGrasp(1, seed, still).advance(np.zeros_like, 21).channels[:2000, 5]
            for seed in range(20)
        ]
    )
    assert np.diff(torques).std() / np.sqrt(2) == pytest.approx(0.006 / 5**0.5, rel=0.05)
    assert torques.mean(axis=1).std() == pytest.approx(0.06, rel=0.4)
    drifts = torques[:, -200:].mean(axis=1) - torques[:, :200].mean(axis=1)
    assert drifts.std() == pytest.approx(0.002, rel=0.4)


def test_another_seed_is_another_grasp():
    first, second = simulate_samples([30, 30], [[0.5], [0.5]], [1, 2])
    assert not np.array_equal(first.texels[0] > 0, second.texels[0] > 0)


def test_the_arm_arrives_late_and_reports_its_speed():
    conditions = Conditions(arm_gain=0.8)
    samples = SimulatedGrasp(30, 3, conditions).advance(two_shakes, 6)
    times_s, lag_s = samples.joint_stamps_ns / 1e9, draw_grasp(3, conditions).arm_lag_s
    assert np.diff(times_s) == pytest.approx(0.01)
    assert samples.angles_rad == pytest.approx(0.8 * two_shakes(times_s - lag_s), abs=1e-5)
    assert samples.speeds_rad_s == pytest.approx(np.gradient(samples.angles_rad, 0.01), abs=1e-3)


def test_grasps_differ_by_the_stated_amounts():
    draws = [draw_grasp(seed, Conditions()) for seed in range(1000)]
    assert np.std([np.log(draw.grip_n) for draw in draws]) == pytest.approx(0.2, rel=0.1)
    assert np.std([draw.fill / 0.5 for draw in draws]) == pytest.approx(0.01, rel=0.1)
    assert np.std([draw.pickup_rad for draw in draws]) == pytest.approx(0.03, rel=0.1)
    surface = [draw.bottle.surface_decay_per_s for draw in draws]
    assert (np.mean(surface), np.std(surface)) == pytest.approx((0.05, 0.005), rel=0.1)
    lags_s = [draw.arm_lag_s for draw in draws]
    assert (min(lags_s), max(lags_s)) == pytest.approx((0.02, 0.06), abs=0.001)


def test_picking_up_leaves_water_sloshing_but_not_a_solid():
    seed = max(range(20), key=lambda seed: abs(draw_grasp(seed, Conditions()).pickup_rad))

    def ripple(contents):
        samples = SimulatedGrasp(1, seed, Conditions(contents=contents)).advance(np.zeros_like, 2)
        fingers = samples.texels[:, :162].sum(axis=1).astype(float)
        times_s = samples.frame_stamps_ns / 1e9
        return np.std(fingers - np.polyval(np.polyfit(times_s, fingers, 1), times_s))

    assert ripple("liquid") > 3 * ripple("solid")


@pytest.mark.parametrize("viscosity_cst", [0, -1, float("nan"), float("inf")])
def test_an_impossible_viscosity_is_refused(viscosity_cst):
    with pytest.raises(InputError, match="positive number"):
        SimulatedGrasp(viscosity_cst, 0)


def test_a_schedule_opens_and_then_visits_every_frequency_each_round():
    opening, *rest = recording_schedule(20, np.random.default_rng(0))
    assert (opening, len(rest)) == (0.5, 20)
    assert sorted(rest[:9]) == sorted(rest[9:18]) == RECORDED_HZ.tolist()
    assert rest[:9] != rest[9:18]
