import numpy as np
import pytest
from scipy.optimize import curve_fit

from active_tactile.hardware.shake import Shake
from active_tactile.simulation.conditions import Conditions, draw_grasp
from active_tactile.simulation.liquid import STEP_S
from active_tactile.simulation.load import HeldLoad
from active_tactile.simulation.rig import Samples, SimulatedGrasp
from active_tactile.simulation.upright import Upright, slosh_modes

CLEAN = {"film_ratio": 0, "contact_friction_rad": 0, "eddies_per_rad": 0, "grip_hz": np.inf}
SHAKE = Shake(3.7, 0.002, 1.0, 2.0, 0.25)
TIMES_S = np.arange(0, 6, STEP_S)


def pushes_n(name, viscosity_cst, shake=None, **changes):
    """The sideways force of a clean container that is shaken, or else knocked."""
    conditions = Conditions.holding(name, **CLEAN | changes)
    load = HeldLoad(viscosity_cst, conditions, draw_grasp(0, conditions))
    motion = shake.motion(TIMES_S) if shake else np.zeros((3, len(TIMES_S)))
    return load.advance(TIMES_S, motion)[0][:, 0], load


def ringing(name, viscosity_cst, guess_hz, span_s, **changes):
    """The decay and the undamped frequency after a knock."""
    force_n = pushes_n(name, viscosity_cst, knock_at_s=0.0, **{"knock_rad": 0.05} | changes)[0]
    late = (TIMES_S > 0.1) & (span_s > TIMES_S)

    def sine(t, a, b, decay, hz):
        return np.exp(-decay * t) * (
            a * np.cos(2 * np.pi * hz * t) + b * np.sin(2 * np.pi * hz * t)
        )

    *_, decay, hz = curve_fit(sine, TIMES_S[late], force_n[late], [0, 0.1, 0.5, guess_hz])[0]
    return decay, np.hypot(hz, decay / (2 * np.pi))


@pytest.mark.parametrize(
    ("viscosity_cst", "ratio", "shift"),
    [(10, 0.0205, 0.990), (150, 0.113, 0.983), (1000, 0.39, 0.982)],
)
def test_a_cylinder_rings_as_the_navier_stokes_equations_do(viscosity_cst, ratio, shift):
    """The figures are poles of benchmarks/upright/solver.py."""
    decay, hz = ringing("upright:6.4x20", viscosity_cst, 3.7, 6)
    assert decay == pytest.approx(ratio * 2 * np.pi * 3.781, rel=0.1)
    assert hz == pytest.approx(shift * 3.781, rel=0.015)


def test_a_box_rings_at_its_length_and_as_a_cylinder_of_its_round_width():
    box = Upright(0.07, 0.2, across_m=0.12)
    assert ringing("box:7x12x20", 1, 3.3, 6)[1] == pytest.approx(3.339, rel=0.005)
    alike = slosh_modes(1, Upright(box.round_width_m, 0.2))
    assert alike.rad_s[0] == pytest.approx(slosh_modes(1, box).rad_s[0], rel=0.001)


@pytest.mark.parametrize(("name", "hz"), [("upright:6.4x20", 3.77), ("lying:25x8", 1.06)])
@pytest.mark.parametrize(
    ("loss", "ratio"),
    [
        ({"film_ratio": 0.01}, lambda tilt, hz: 0.01),
        ({"foam_per_s": 0.1}, lambda tilt, hz: 0.1 / (2 * np.pi * hz)),
        ({"contact_friction_rad": 1e-4}, lambda tilt, hz: 1e-4 / tilt),
        ({"eddies_per_rad": 0.4}, lambda tilt, hz: 0.4 * tilt),
    ],
)
def test_each_of_the_walls_losses_adds_the_stated_damping(name, hz, loss, ratio):
    span_s, knock = 0.1 + 3 / hz, {"knock_rad": 0.03}
    clean, lossy = (ringing(name, 10, hz, span_s, **knock, **each)[0] for each in ({}, loss))
    tilt_rad = pushes_n(name, 10, knock_at_s=0.0, **knock)[1].steepest_rad
    tilt_rad *= np.exp(-lossy * span_s / 2)
    assert (lossy - clean) / (2 * np.pi * hz) == pytest.approx(ratio(tilt_rad, hz), rel=0.3)


def test_the_grasp_and_the_axis_decide_how_hard_the_slosh_is_driven():
    above, side, spun = (
        pushes_n("upright", 10, SHAKE, **changes)[1].steepest_rad
        for changes in ({}, {"grasp": "side"}, {"axis_tilt_rad": np.pi / 2})
    )
    assert 0.1 < above < 0.25 and 4 < above / side < 9 and spun < 1e-9


def test_a_solid_on_a_soft_grip_rings_at_the_grips_frequency():
    conditions = {"contents": "solid", "grip_hz": 3.0}
    grip_hz = draw_grasp(0, Conditions(**conditions)).grip_hz
    assert ringing("upright", 1, grip_hz, 3, **conditions)[1] == pytest.approx(grip_hz, rel=0.01)


@pytest.mark.parametrize("viscosity_cst", [1e-3, 1e9])
def test_any_viscosity_is_stable(viscosity_cst):
    conditions = Conditions.holding("box:4x3x50", fill=0.1, grip_hz=30, contact_friction_rad=0.01)
    channels = SimulatedGrasp(viscosity_cst, 0, conditions).shake(SHAKE).channels
    assert np.ptp(channels, axis=0).max() < 3


def test_the_weight_less_the_tare_is_the_containers_but_for_drift_and_gain():
    def errors_n(age_s):
        for seed in range(60):
            grasp = SimulatedGrasp(99, seed, Conditions.holding("upright", density=1200))
            held, empty = grasp.advance(np.zeros_like, 1), grasp.empty_hand(age_s, 1)
            assert grasp.contents_kg == pytest.approx(1200 * grasp.contents_m3)
            weight_n = held.channels[:, 2].mean() - empty.channels[:, 2].mean()
            yield weight_n - 9.81 * (grasp.contents_kg + 0.03)

    fresh, stale = (np.sqrt(np.mean(np.square([*errors_n(age_s)]))) for age_s in (3, 120))
    assert 0.04 < fresh < 0.11
    assert stale == pytest.approx(0.42, rel=0.25)


def test_a_wrist_keeps_its_bias_and_gains_from_one_grasp_to_the_next():
    first, second = (SimulatedGrasp(30, seed, Conditions.holding("upright")) for seed in (1, 2))
    first.put_down()
    before = first.advance(np.zeros_like, 1).channels[20:].mean(axis=0)
    second.follow(first)
    second.put_down()
    after = second.advance(np.zeros_like, 1).channels[20:].mean(axis=0)
    assert after == pytest.approx(before, abs=0.06)


FLAWS = [
    {"tactile_delay_s": 2.0},
    {"low_pass_hz": 2.0},
    {"high_pass_hz": 0.5},
    {"average_s": 0.3},
    {"friction_nm": 0.02},
    {"drag_nm_s": 0.1},
    {"backlash_rad": 0.003},
    {"tone_nm": 0.01},
    {"below_axis_m": 0.1},
    {"off_level_rad": 0.17},
    {"foam_per_s": 0.3},
    {"knock_rad": 0.05, "knock_at_s": 1.5},
]


@pytest.mark.parametrize(
    ("name", "sensor", "shake", "order"),
    [
        ("25x8", "sdh", Shake(1.0, 0.04, 2.0), (1, 0, 2)),
        ("25x8", "wrist", Shake(1.0, 0.04, 2.0), (1, 2, 0, 4, 5, 3)),
        ("upright", "wrist", SHAKE, (1, 2, 0, 4, 5, 3)),
    ],
)
def test_each_flaw_reaches_the_sensor_and_not_the_joint_however_time_is_cut(
    name, sensor, shake, order
):
    def felt(durations_s, **flaw):
        grasp = SimulatedGrasp(5, 3, Conditions.holding(name, sensor=sensor, **flaw))
        return Samples.joined([grasp.advance(lambda t: shake.motion(t)[0], s) for s in durations_s])

    sound = felt([3])
    for flaw in [*FLAWS, {"channel_order": order}]:
        whole, pieces = felt([3], **flaw), felt([0.002, 0.698, 0.82, 1.48], **flaw)
        np.testing.assert_allclose(whole.channels, pieces.channels, atol=1e-9, err_msg=str(flaw))
        np.testing.assert_array_equal(whole.angles_rad, sound.angles_rad)
        assert (
            np.mean(whole.channels[:80] != sound.channels[:80]) > 0.005
            or (whole.channels[-40:] != sound.channels[-40:]).any()
        ), flaw


def test_a_bottle_off_level_begins_at_rest():
    force_n, load = pushes_n("25x8", 1, off_level_rad=0.17)
    assert np.ptp(force_n) < 0.01
    assert load.steepest_rad == pytest.approx(0.17, rel=0.1)


def test_a_joints_torque_is_one_channel_with_its_friction():
    solid = Conditions.holding("upright", wrist="panda", contents="solid")
    samples = SimulatedGrasp(1, 0, solid).shake(Shake(0.3, 0.01, 10.0))
    speeds = np.interp(samples.frame_stamps_ns, samples.joint_stamps_ns, samples.speeds_rad_s)
    (torques,) = samples.channels.T
    assert torques[speeds < -0.01].mean() - torques[speeds > 0.01].mean() == pytest.approx(
        2 * 0.278, rel=0.1
    )
