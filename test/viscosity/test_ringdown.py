import numpy as np
import pytest
from scipy.integrate import odeint

from active_tactile.features.refusals import UnusableShake
from active_tactile.features.trace import Trace
from active_tactile.hardware.shake import Shake
from active_tactile.viscosity.fit import checks
from active_tactile.viscosity.fit.features import RunFeatures, RunValues
from active_tactile.viscosity.fit.mode import fit_mode


def trace_of(times, signal):
    return Trace(Shake(0.0, 0.0, 0.0, times[-1]), times, signal, np.empty(0))


def fit_ring_down(times, signal):
    return RunValues(*RunFeatures().extract(trace_of(times, signal)))


def stds_of(fits):
    return np.array([[fit.decay_std_per_s, fit.log_resonance_std] for fit in fits])


def knocked(rng, rate_hz, decay=0.6, omega=7.0):
    times = np.arange(0, 7, 1 / rate_hz)
    since = np.maximum(times - 1, 0)
    knock = 2 * np.exp(-(((times - 1.1) / 0.05) ** 2))
    ringing = np.exp(-decay * since) * np.sin(omega * since)
    return times, 500 + 0.02 * times + knock + ringing + rng.normal(0, 0.03, len(times))


@pytest.mark.parametrize("rate_hz", [30, 1000])
def test_the_ringing_after_the_knock_is_found_with_honest_errors(rate_hz):
    rng = np.random.default_rng(0)
    signals = [knocked(rng, rate_hz) for _ in range(12)]
    fits = [fit_ring_down(*signal) for signal in signals]
    truth = [0.6, np.log(np.hypot(0.6, 7) / 2 / np.pi)]
    errors = np.array([[fit.decay_per_s, np.log(fit.resonance_hz)] for fit in fits]) - truth
    scores = errors / stds_of(fits)
    assert max(abs(fit_mode(trace_of(*each)).decay_per_s - 0.6) for each in signals) < 0.06
    assert 0.5 < np.sqrt(np.mean(scores**2)) < 1.5


def test_a_magnitude_is_not_read_as_twice_the_frequency():
    times = np.arange(0, 7, 1 / 60)
    signal = np.exp(-0.6 * times) * np.sin(7 * times) + np.random.default_rng(0).normal(
        0, 0.01, 420
    )
    assert fit_ring_down(times, signal - signal.min()).resonance_hz == pytest.approx(1.12, rel=0.02)
    with pytest.raises(UnusableShake, match="magnitude"):
        fit_ring_down(times, np.abs(signal))


def test_a_recording_that_ends_with_its_knock_is_refused():
    times, signal = knocked(np.random.default_rng(0), 30)
    with pytest.raises(UnusableShake, match="after its knock"):
        fit_ring_down(times[:60], signal[:60])


def with_quadratic_drag(rng, decay, drag, noise, overtone=0.0, omega=7.0):
    def rates(state, _):
        place, speed = state
        return speed, -(2 * decay + drag * abs(speed)) * speed - omega**2 * place

    times = np.arange(0, 10, 1 / 40)
    place = odeint(rates, [1, 0], times)[:, 0]
    return times, place + overtone * place**3 + rng.normal(0, noise, len(times))


@pytest.mark.parametrize(
    ("decay", "drag", "noise", "overtone"),
    [(0.1, 0.7, 0.003, 0), (0.3, 0.4, 0.01, 0.5), (0.3, 0, 0.05, 0), (2.5, 0, 0.01, 0)],
)
def test_the_decay_of_small_waves_is_found_with_honest_errors(decay, drag, noise, overtone):
    rng = np.random.default_rng(1)
    signals = [with_quadratic_drag(rng, decay, drag, noise, overtone) for _ in range(6)]
    fits = [fit_ring_down(*signal) for signal in signals]
    errors = np.array([[fit.decay_per_s, np.log(2 * np.pi * fit.resonance_hz)] for fit in fits])
    errors -= [decay, np.log(7)]
    # Strong drag also lowers the frequency, by a part in a thousand, which the fit leaves out.
    scores = errors / np.sqrt(stds_of(fits) ** 2 + [0, 1e-6])
    assert np.sqrt(np.mean(scores**2, axis=0)).max() < 2
    assert abs(errors[:, 0].mean()) < 0.05 + 0.15 * decay


def test_one_damped_sine_takes_the_loss_of_large_waves_for_decay():
    signal = with_quadratic_drag(np.random.default_rng(0), 0.1, 0.7, 0.003)
    assert fit_mode(trace_of(*signal)).decay_per_s > 0.3


@pytest.mark.parametrize("hz", [0.5, 3.0, 5.0])
def test_any_resonance_is_found_whatever_the_container(hz):
    signal = knocked(np.random.default_rng(0), 100, decay=0.15, omega=2 * np.pi * hz)
    run = fit_ring_down(*signal)
    assert run.is_ring_down and run.sloshes and not checks.causes(run) + checks.notes(run)
    assert run.resonance_hz == pytest.approx(hz, rel=0.01)
    assert fit_mode(trace_of(*signal)).resonance_hz == pytest.approx(hz, rel=0.01)


def test_a_second_knock_is_named():
    times, signal = knocked(np.random.default_rng(0), 100, decay=0.7)
    since = np.maximum(times - 3.6, 0)
    again = signal + 0.7 * np.exp(-0.7 * since) * np.sin(7 * since)
    assert "no motion" in checks.causes(fit_ring_down(times, again))[0]
