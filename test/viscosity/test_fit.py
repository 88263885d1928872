from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lsim

from active_tactile.features.trace import ANGLE_STEP_S, Trace
from active_tactile.hardware.shake import Shake
from active_tactile.viscosity.fit import forward
from active_tactile.viscosity.fit.features import RunFeatures, RunValues
from active_tactile.viscosity.fit.solver import Solver
from active_tactile.viscosity.fit.start import scanned_start
from active_tactile.viscosity.fit.unknowns import AT, RigPrior
from active_tactile.viscosity.fit.window import FitWindow

SHAKES = [Shake(1.7, 0.05, 2.0, 0.5, 0.5), Shake(1.0, 0.04, 1.0, 5.0, 0.5)]


def oscillator(decay, omega, tilts, times):
    return lsim(([omega**2], [1, 2 * decay, omega**2]), tilts, times)[1]


def spring_traces(shakes, decay=0.3, omega=7.0, delay_s=0.06, seed=0):
    """A mass on a spring, felt upside down by a clean sensor: nothing like the built-in liquid."""
    rng, onsets = np.random.default_rng(seed), np.cumsum([0] + [one.period_s for one in shakes])
    times = np.arange(0, onsets[-1], ANGLE_STEP_S)
    angles, _, turning = sum(one.motion(times - s) for one, s in zip(shakes, onsets, strict=False))
    load = oscillator(decay, omega, angles, times) - 0.005 * turning
    signal = 7 - 3 * np.interp(times - delay_s, times, load) + rng.normal(0, 0.006, len(times))
    traces = []
    for shake, onset in zip(shakes, onsets, strict=False):
        own = np.flatnonzero((times >= onset + 0.1) & (times < onset + shake.period_s - 0.25))
        series = times[own[::3]] - times[own[0]], signal[own[::3]], angles[own]
        traces.append(Trace(shake, *series, start_ns=round(times[own[0]] * 1e9)))
    return traces


@pytest.mark.parametrize("decay", [0.1, 9.0])
def test_a_small_slosh_is_a_damped_oscillator(decay):
    times = np.arange(400) * forward.STEP_S
    tilts, start = 0.01 * SHAKES[1].motion(times)[0], np.zeros((1, 2, forward.MODES))
    (moment,), _ = forward.slosh(np.array([[decay, 7, 0.4, 3, 0.3]]), start, tilts[None])
    expected = oscillator(decay, 7, tilts, times)
    assert np.abs(moment - expected).max() < 0.03 * np.abs(expected).max()


def test_the_jacobian_is_that_of_the_prediction():
    solver = Solver(FitWindow(spring_traces(SHAKES)), RigPrior.untrained().gaussian(), 0.0)
    unknowns = solver.solve(scanned_start(solver)).unknowns
    nudged = unknowns + 1e-6 * np.eye(len(unknowns))
    slow = (np.array([solver.predict(each) for each in nudged]) - solver.predict(unknowns)) / 1e-6
    assert solver.jacobian(unknowns) == pytest.approx(slow, abs=1e-4)


def test_a_long_run_keeps_narrowing_around_the_truth_whatever_the_sign_and_delay():
    rows = [RunValues(*row) for row in RunFeatures().values(spring_traces(SHAKES * 6))]
    assert rows[-1].decay_std_per_s < 0.7 * rows[1].decay_std_per_s
    for run in rows[1:]:
        assert run.decay_per_s == pytest.approx(0.3, abs=3 * run.decay_std_per_s)
        assert run.resonance_hz == pytest.approx(7 / 2 / np.pi, rel=0.01)


def test_shakes_out_of_order_are_fitted_each_from_an_unknown_slosh():
    traces = spring_traces(SHAKES * 2)
    run = RunValues(*RunFeatures().values([traces[index] for index in (3, 0, 2)])[-1])
    assert run.decay_per_s == pytest.approx(0.3, abs=3 * run.decay_std_per_s)


def test_noise_alone_gives_finite_values_and_no_evidence_of_a_slosh():
    rng = np.random.default_rng(0)
    noise = [
        replace(one, signal=rng.normal(0, 1, len(one.signal))) for one in spring_traces(SHAKES)
    ]
    values = RunFeatures().values(noise)
    assert np.isfinite(values).all()
    assert RunValues(*values[-1]).slosh_evidence < 20


def test_a_later_splash_leaves_the_signal_unexplained_but_the_slosh_seen():
    first, second = spring_traces(SHAKES)
    splash = replace(second, signal=second.signal + np.sin(2.5 * second.times_s**2))
    before, after = (RunValues(*row) for row in RunFeatures().values([first, splash]))
    assert before.sloshes and after.sloshes
    assert before.unexplained < 0.01 and after.unexplained > 0.5


def test_training_learns_that_a_spring_does_not_steepen_and_never_assumes_the_delay():
    hard = [SHAKES[0], replace(SHAKES[1], duration_s=2.0)]
    grasps = [spring_traces(hard, decay=0.15 + 0.05 * seed, seed=seed) for seed in range(5)]
    prior = RunFeatures().trained_on(grasps).prior
    means = prior.means(np.log([0.75, 1.03]))
    assert abs(means[AT["steepening"] - 2]) < 0.3
    assert means[AT["delay_s"] - 2] == pytest.approx(0.06, abs=0.015)
    assert prior.spreads[AT["delay_s"] - 2] >= 0.05
