"""The planner, the tilt's limit and the test of stillness, against slow and obvious versions."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lsim

from active_tactile import meters
from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.shake import Shake
from active_tactile.viscosity import slosh_grid, tilt
from active_tactile.viscosity.detection import USUAL_WRIST, expected_evidence
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.fit.unknowns import RigPrior
from active_tactile.viscosity.physical_model import physical_model
from active_tactile.viscosity.planner import Guess, covariances
from active_tactile.viscosity.response import Transform, angles_of

FAST = Ceiling(frequency_hz=5.0)
NOTHING = RunValues(1, 3, 1, 1, 0, 1, 0, 0, 0, force_noise_n=0.01, torque_noise_nm=3e-4, level=1)
STEP_S = 0.004


def wave_of(shakes, decay_per_s, resonance_hz, distance_m):
    """The times, the angles and the equivalent tilt, by scipy's integrator."""
    times_s = np.arange(0, sum(shake.period_s for shake in shakes), STEP_S)
    angles, omega = angles_of(shakes, times_s), 2 * np.pi * resonance_hz
    system = [distance_m / 9.81 * omega**2 + 1e-9, 0, omega**2], [1, 2 * decay_per_s, omega**2]
    return times_s, angles, lsim(system, angles, times_s)[1]


def least_decay(resonance_hz):
    """The boundary layer's, for 0.5 cSt in the round container that rings so; or a lying one's."""
    omega = 2 * np.pi * resonance_hz
    return 1.2 * np.sqrt(0.5e-6 * omega / 8) * omega**2 / 9.81 if resonance_hz > 2 else 0.05


@given(st.floats(0.05, 8), st.floats(0.6, 4.8), st.floats(0.5, 5))
@settings(max_examples=10)
def test_the_transform_gives_a_resonators_response(decay_per_s, resonance_hz, frequency_hz):
    times_s, angles, slow = wave_of(
        [Shake(frequency_hz, 0.01, 2, 1, 0.5)], decay_per_s, resonance_hz, 0
    )
    transform = Transform(len(times_s), STEP_S)
    resonator = transform.resonator(decay_per_s, 2 * np.pi * resonance_hz)
    fast = transform.inverse(resonator * transform.forward(angles))
    assert np.abs(fast - slow).max() < 0.01 * np.abs(slow).max()


@pytest.mark.parametrize(
    ("name", "ceiling", "resonances_hz", "farthest_m"),
    [
        ("upright", FAST, (2.5, 4.8), slosh_grid.FARTHEST_UPRIGHT_M),
        ("box:7x7.5x20", FAST, (2.5, 4.8), slosh_grid.FARTHEST_UPRIGHT_M),
        ("lying:25x8", Ceiling(0.08, 2.5), (0.65, 1.4), slosh_grid.FARTHEST_LYING_M),
    ],
)
@given(seed=st.integers(0, 10**6))
@settings(max_examples=6)
def test_no_safe_shakes_tilt_any_liquid_too_far(name, ceiling, resonances_hz, farthest_m, seed):
    meter, rng, made = (
        meters.open_meter(meters.open_container(name)),
        np.random.default_rng(seed),
        [],
    )
    for _ in range(4):
        shakes = meter.safe(meter.space.within(ceiling), made).shakes
        made.append(shakes[rng.integers(len(shakes))])
    worst_hz = [np.clip(shake.frequency_hz, *resonances_hz) for shake in made]
    for resonance_hz, distance_m in zip(worst_hz, [farthest_m, 0] * 2, strict=True):
        wave = wave_of(made, least_decay(resonance_hz), resonance_hz, distance_m)[2]
        assert np.abs(wave).max() < tilt.STEEPEST_RAD


@pytest.mark.parametrize("policy", ["active", "random"])
def test_a_dropped_shake_counts_toward_the_tilt(policy):
    loop = meters.open_loop(meters.open_container("upright"), policy=policy)
    space, made = loop.meter.space.within(FAST), []
    for _ in range(2):
        made.append(loop.choose(space).shake)
        loop.drop("it slipped")
    made.append(loop.choose(space).shake)
    for resonance_hz in np.arange(2.5, 4.8, 0.1):
        wave = wave_of(
            made, least_decay(resonance_hz), resonance_hz, slosh_grid.FARTHEST_UPRIGHT_M
        )[2]
        assert np.abs(wave).max() < tilt.STEEPEST_RAD


def test_a_liquid_that_is_known_to_be_thick_may_be_shaken_harder():
    def largest_rad(decay_per_s):
        meter = meters.open_meter(meters.open_container("upright"))
        first = Shake(3.5, 0.002, 0.5, 1.5, 0.25)
        meter.update(first, RunValues(decay_per_s, 3.5, 0.02, 0.002, 0, 1e-3, 0, 1e4, 1))
        shakes = meter.safe(meter.space.within(FAST), [first]).shakes
        return max(
            (s.amplitude_rad for s in shakes if s.frequency_hz == 3.5 and s.duration_s > 2),
            default=0,
        )

    assert largest_rad(0.15) == 0
    assert largest_rad(4.0) >= 0.002


def test_a_rig_that_can_make_no_safe_shake_makes_none():
    loop = meters.open_loop(meters.open_container("upright"))
    soft = replace(FAST, dead_band_rad=0.0015, fast_acceleration_rad_s2=30)
    space = loop.meter.space.within(soft)
    resonant = tuple(shake for shake in space.shakes if 3 <= shake.frequency_hz <= 4)
    assert resonant
    assert loop.choose(replace(space, shakes=resonant)) is None
    assert "tilt the surface" in loop.ending


@pytest.mark.parametrize("decay", [1.5, 3.0, 5.0])
def test_the_evidence_to_expect_is_what_a_rigid_load_leaves_of_the_slosh(decay):
    shakes = [Shake(3.5, 0.002, 0.5, 1.5, 0.25), Shake(4.25, 0.002, 1, 0.5, 0.5)]
    hz, mass_kg, distance_m = 4.2, 0.022, 0.2
    _, angles, wave = wave_of(shakes, decay, hz, distance_m)
    moved = mass_kg * 9.81 * wave / (2 * np.pi * hz) ** 2
    force = np.gradient(np.gradient(moved, STEP_S), STEP_S)
    rigid = [angles]
    for _ in range(4):
        rigid.append(np.gradient(rigid[-1], STEP_S) / 25)
    signals = np.c_[force / 0.01, (9.81 * moved + distance_m * force) / 3e-4]
    slow = STEP_S * np.linalg.lstsq(np.transpose(rigid), signals, rcond=None)[1].sum()
    mode = slosh_grid.Modes(*np.c_[[decay, hz, mass_kg]])
    done = expected_evidence(mode, [distance_m], NOTHING, shakes).item()
    foreseen = expected_evidence(mode, [distance_m], NOTHING, shakes[:1], shakes[1:])[1].item()
    assert done == pytest.approx(slow, rel=0.1)
    assert foreseen == pytest.approx(done)


@pytest.mark.parametrize(("evidence", "others_remain"), [(35, True), (300, False)])
def test_a_faint_slosh_may_be_noise_and_a_steady_one_may_be_at_any_distance(
    evidence, others_remain
):
    grid = slosh_grid.grid_of(physical_model(meters.open_container("upright")))
    run = RunValues(0.1, 3.3, 0.1, 0.002, 0, 1, 0, evidence, 0, *USUAL_WRIST[9:])
    thinnest = tilt.still_possible(grid, run, 0, [Shake(3.5, 0.002, 0.5, 4, 0.25)], np.array(True))[
        :, 0
    ]
    assert thinnest[-1, np.abs(grid.resonances_hz - 3.3).argmin()]
    assert thinnest[:, -1].any() == others_remain


def test_a_shake_tells_most_of_a_thick_liquid_at_its_resonance_and_never_loses_information():
    shakes = [Shake(hz, 0.002, 1, 1.5, 0.25) for hz in (2.0, 3.5, 5.0)]
    before, after = covariances(RigPrior.untrained(), Guess(1.5, 3.5, 0.02, 0.025), [], shakes)
    assert after[:, 0, 0].argmin() == 1
    assert (np.linalg.eigvalsh(before - after) > -1e-9).all()


def test_a_long_rest_tells_more_of_a_thin_liquid_but_not_of_a_thick_one():
    def gain(decay_per_s):
        shakes = [Shake(3.5, 0.002, 1, rest_s, 0.25) for rest_s in (1.5, 4)]
        guess = Guess(decay_per_s, 3.5, 0.02, 0.025)
        short, long = covariances(RigPrior.untrained(), guess, [], shakes)[1][:, 0, 0]
        return short / long

    assert gain(0.15) > 3
    assert gain(4.0) < 1.2
