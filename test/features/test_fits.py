import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from active_tactile.features.fourier import harmonics
from active_tactile.features.oscillator import fit_oscillator
from active_tactile.features.paper import magnitudes
from active_tactile.features.signal import first_component
from active_tactile.features.trace import Trace
from active_tactile.hardware.shake import Shake, ShakeProfile

# Uneven, with one frame lost and then six in a row.
TIMES_S = np.delete(
    np.cumsum(np.random.default_rng(0).normal(0.0316, 0.002, 176)), [9, *range(60, 66)]
)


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
