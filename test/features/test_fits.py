import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from active_tactile.features import waves
from active_tactile.features.fourier import harmonics
from active_tactile.features.grasp import grasp_traces
from active_tactile.features.oscillator import fit_oscillator
from active_tactile.features.paper import magnitudes
from active_tactile.features.signal import first_component
from active_tactile.features.slosh import RigConstants, fit_slosh, learn_rig
from active_tactile.features.trace import Trace
from active_tactile.hardware.shake import Shake, ShakeProfile
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.recording import recording_schedule, simulate_grasps
from active_tactile.viscosity.damping import BottleSize, slosh_mode

# Uneven, with one frame lost and then six in a row.
TIMES_S = np.delete(
    np.cumsum(np.random.default_rng(0).normal(0.0316, 0.002, 176)), [9, *range(60, 66)]
)
RIG = RigConstants(1.0, 2.3, 0.95, 8.0, 0.004, 0.018, 0.33, 0.07)


def angle(frequency_hz, times_s):
    return ShakeProfile().motion(frequency_hz, times_s)[0]


def trace_of(frequency_hz, signal):
    return Trace(Shake(frequency_hz), TIMES_S, signal, angle(frequency_hz, np.arange(0, 5.7, 0.01)))


def oscillation(frequency_hz, decay, resonance, start, times_s=TIMES_S):
    def slope(time_s, state):
        pull = resonance**2 * (angle(frequency_hz, time_s) - state[0])
        return state[1], pull - 2 * decay * state[1]

    return solve_ivp(slope, (0, 6), [start, 0], "DOP853", times_s, rtol=1e-6, atol=1e-8).y[0]


@settings(max_examples=15)
@given(st.floats(0.3, 1.1), st.floats(0.1, 3), st.floats(5, 12), st.floats(0.01, 0.03))
def test_an_oscillator_is_recovered_through_carry_over_and_drift(
    frequency_hz, decay, resonance, start
):
    slosh = oscillation(frequency_hz, decay, resonance, start)
    signal = 0.7 * slosh + 0.1 * angle(frequency_hz, TIMES_S) + 3 + 0.01 * TIMES_S
    fit = fit_oscillator(trace_of(frequency_hz, signal))
    assert fit.decay_per_s == pytest.approx(decay, rel=0.03, abs=0.005)
    assert fit.resonance_rad_s == pytest.approx(resonance, rel=0.01)
    assert fit.static_gain == pytest.approx(0.8, rel=0.05)


def tanks(*rows):
    return waves.Tanks(*np.transpose(rows)[:, :, None])


def test_waves_that_do_not_steepen_are_the_oscillator():
    times_s = np.arange(220) * waves.STEP_S
    tilts = angle(0.8, times_s + waves.STEP_S / 2)[None]
    (moment,) = waves.moments(tanks([0.3, 6.7, 0, 0, 0, 0, 0, 0]), tilts)
    expected = oscillation(0.8, 0.3, np.hypot(0.3, 6.7), 0, times_s)
    assert np.std(moment - expected) < 0.02 * np.std(expected)


def test_steepening_damps_a_large_wave_more_than_a_small_one():
    starts = [1e-4, 0.05]
    steepening = tanks(*([0.05, 6.8, start, 0, 0, 2.2, 0.9, 0] for start in starts))
    moments = waves.moments(steepening, np.zeros((2, 220)))
    small, large = np.abs(moments[:, -40:]).max(axis=1) / starts
    assert small == pytest.approx(np.exp(-0.05 * 4.7), rel=0.03)
    assert large < 0.6 * small


@pytest.mark.parametrize("delay_s", [0.01, 0.08])
def test_slosh_finds_the_pads_constants_and_the_own_decay_of_liquids_thicker_than_water(delay_s):
    rng, liquids_cst = np.random.default_rng(0), [30, 30, 30, 200, 200, 200]
    schedules = [recording_schedule(9, rng) for _ in liquids_cst]
    grasps = simulate_grasps(
        liquids_cst, schedules, range(6), conditions=Conditions(tactile_delay_s=delay_s)
    )
    traces = [trace for grasp in grasps for trace in grasp_traces(grasp)]
    rig = learn_rig(traces)
    assert rig.delay_s == pytest.approx(delay_s, abs=0.01)
    assert rig.hysteresis == pytest.approx(1 / 3, abs=0.15)
    assert rig.dead_band_rad in (0.004, 0.008)

    own_decays = slosh_mode([30, 200], 0.5, BottleSize(), 0.05).decay_per_s
    decays = np.median(fit_slosh(traces, rig)[:, 0].reshape(2, -1), axis=1)
    assert decays == pytest.approx(own_decays, rel=0.2)
    assert np.diff(decays) == pytest.approx(np.diff(own_decays), rel=0.15)
    assert np.median([fit_oscillator(trace).decay_per_s for trace in traces[:30]]) > 0.6


def test_slosh_learns_that_a_mass_on_a_spring_has_no_bores_even_if_it_hits_its_stops():
    rng = np.random.default_rng(0)
    traces = [
        trace_of(hz, oscillation(hz, 0.1, 6.8, 0.02) + rng.normal(0, 0.002, len(TIMES_S)))
        for hz in np.linspace(0.3, 1.1, 12)
    ]
    splashes = [trace_of(1.0, oscillation(1.0, 0.1, 6.8, 0.02).clip(-0.15, 0.15))] * 2
    rig = learn_rig(traces + splashes)
    assert rig.steepening_per_rad < 0.3
    assert np.median(fit_slosh(traces, rig), axis=0) == pytest.approx([0.1, 6.8], abs=0.03)


@given(st.integers(0, 1000), st.sampled_from([0, 1e-9, 0.03, 30]))
def test_a_signal_of_no_liquid_still_gives_finite_features(seed, size):
    trace = trace_of(0.7, size * np.random.default_rng(seed).normal(size=len(TIMES_S)))
    assert np.isfinite(fit_slosh([trace], RIG)).all()


@given(st.floats(0.3, 1.1), st.floats(0.5, 2), st.floats(0, 0.05))
def test_the_first_harmonic_holds_the_gain_and_the_lag(frequency_hz, gain, lag_s):
    signal = gain * angle(frequency_hz, TIMES_S - lag_s) + 0.02 * TIMES_S
    first, *higher = harmonics(trace_of(frequency_hz, signal))
    assert first == pytest.approx(gain * np.exp(-2j * np.pi * frequency_hz * lag_s), rel=0.04)
    assert np.abs(higher).max() < 0.08 * gain


def test_magnitudes_ignore_the_phase_and_the_offset():
    found = magnitudes(TIMES_S, 5 + 2 * np.cos(2 * np.pi * 0.6 * TIMES_S + 1), 23, 5.0)
    assert found == pytest.approx(2 * (np.arange(1, 24) == 3), abs=0.02)


def test_the_first_component_follows_the_swing_rather_than_the_creep():
    frames = np.outer(np.sin(5 * TIMES_S), [3, -4, 0, 0]) + np.outer(TIMES_S, [50, 50, 50, 0])
    assert np.abs(first_component(frames, TIMES_S)) == pytest.approx([0.6, 0.8, 0, 0], abs=1e-6)
