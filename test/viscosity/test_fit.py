from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lsim
from scipy.spatial.transform import Rotation

from active_tactile.features.grasp import grasp_traces
from active_tactile.features.kinds import stored_pipeline
from active_tactile.features.trace import ANGLE_STEP_S, Trace
from active_tactile.hardware.shake import Shake
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.recording import simulate_grasps
from active_tactile.simulation.upright import slosh_modes
from active_tactile.viscosity import Viscometer
from active_tactile.viscosity.fit import checks, forward, hypotheses
from active_tactile.viscosity.fit.features import RunFeatures, RunValues
from active_tactile.viscosity.fit.solver import Solver
from active_tactile.viscosity.fit.start import scanned_starts
from active_tactile.viscosity.fit.unknowns import AT, HELD, Band, RigPrior
from active_tactile.viscosity.fit.window import FitWindow
from active_tactile.viscosity.physical_model import container_model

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


@pytest.mark.parametrize(("decay", "steepening"), [(0.1, 3), (9.0, 3), (0.1, 0)])
def test_a_small_slosh_is_a_damped_oscillator(decay, steepening):
    times, arm = np.arange(400) * 0.025, np.zeros((6, 400))
    arm[0] = 0.01 * SHAKES[1].motion(times)[0]
    tank = np.array([[decay, 7, 0.4, steepening, 0.3, 0, 0, 0, 0, 0]])
    (moment,), _ = forward.slosh(tank, np.zeros((1, 2, forward.MODES)), arm, 0.025)
    expected = oscillator(decay, 7, arm[0], times)
    assert np.abs(moment - expected).max() < 0.03 * np.abs(expected).max()


def test_friction_takes_a_constant_amount_and_eddies_the_square_of_the_wave():
    starts = np.zeros((2, 2, forward.MODES))
    starts[:, 0, 0] = 0.1
    tanks = np.array([[0, 20, 2, 0, 0, 0, 0.01, 0, 0, 0], [0, 20, 2, 0, 0, 5, 0, 0, 0, 0]])
    ends = forward.slosh(tanks, starts, np.zeros((6, 401)), 0.01)[1]
    expected = [0.1 - 0.01 * 4, 1 / (1 / 0.1 + 0.85 * 5 * 4)]
    assert np.hypot(*ends[:, :, 0].T) == pytest.approx(expected, rel=0.02)


def test_the_jacobian_is_that_of_the_prediction():
    opened = hypotheses.of_shakes(RigPrior.untrained(), Band(), wrench=False)[1]
    solver = Solver(FitWindow(spring_traces(SHAKES), Band().step_s), opened)
    unknowns = solver.solve(scanned_starts(solver)[0]).unknowns
    nudged = unknowns + 1e-7 * np.eye(len(unknowns))[solver.free]
    slow = (np.array([solver.predict(each) for each in nudged]) - solver.predict(unknowns)) / 1e-7
    assert solver.jacobian(unknowns, solver.free) == pytest.approx(slow, abs=1e-4)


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
    run = RunValues(*values[-1])
    assert run.slosh_evidence < 20
    assert "feels no motion" in checks.causes(run)[0]


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.sampled_from([0, 1e-9, 30]), st.booleans())
def test_a_rumble_of_any_size_in_one_short_shake_gives_finite_values(seed, size, shallow):
    (trace,) = spring_traces([Shake(1.7, 0.05, 1.0, 0.5, 0.5)])
    rumble = np.random.default_rng(seed).normal(size=len(trace.signal)).cumsum()
    pipeline = RunFeatures() if shallow else UPRIGHT
    assert np.isfinite(pipeline.extract(replace(trace, signal=size * rumble))).all()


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


def test_a_prior_of_version_1_keeps_its_eddies_and_gains_no_freedom():
    rig = {name: [0.1, 0, 0, 0.1] for name in RunFeatures().constants() if name != "band"}
    for added in ("bores_per_s_rad", "eddies_per_s_rad", "contact_line_rad_per_s", "reach_s2"):
        del rig[added]
    stored = {"kind": "run", "version": 1, "rig": rig | {"log_eddies": [-1.0, 0.5, 0, 0.1]}}
    pipeline = stored_pipeline(stored)
    eddies = pipeline.prior.means(np.array([0.1, 0]))[AT["bores_per_s_rad"] - 2]
    assert eddies == pytest.approx(np.exp(-0.95), rel=0.01)
    assert pipeline.prior.spreads[AT["contact_line_rad_per_s"] - 2] == HELD
    assert stored_pipeline(pipeline.to_dict()).name == pipeline.name


UPRIGHT = RunFeatures.for_resonances(2.1, 5.5, shallow=False)
FAST = [
    Shake(3.2, 0.002, 0.5, 2.0, 0.25),
    Shake(0.6, 0.03, 2.0, 0.5, 0.75),
    Shake(3.2, 0.002, 1.0, 4.0, 0.25),
    Shake(2.6, 0.004, 1.0, 1.5, 0.25),
]
SLOW = [
    Shake(1.65, 0.055, 2.0, 0.5, 0.5),
    Shake(1.1, 0.025, 1.0, 5.0, 0.5),
    Shake(0.7, 0.04, 2.0, 2.5, 0.5),
]


def simulated(viscosity_cst, shakes, conditions):
    return grasp_traces(*simulate_grasps([viscosity_cst], [shakes], [1], conditions=conditions))


def fitted(pipeline, traces):
    return RunValues(*pipeline.values(traces)[-1])


@pytest.mark.parametrize("viscosity_cst", [2, 60, 400])
def test_the_linear_decay_of_an_upright_container_is_told_from_friction_and_eddies(viscosity_cst):
    conditions = Conditions.holding("upright:10x20", film_ratio=0.0, eddies_per_rad=0.3)
    modes = slosh_modes(viscosity_cst, conditions.bottle)
    run = fitted(UPRIGHT, simulated(viscosity_cst, FAST, conditions))
    assert run.sloshes and not checks.causes(run) + checks.notes(run)
    assert run.decay_per_s == pytest.approx(modes.decay_per_s[0], abs=2.5 * run.decay_std_per_s)
    assert run.decay_std_per_s < 0.1 + 0.1 * modes.decay_per_s[0]
    assert run.resonance_hz == pytest.approx(modes.rad_s[0] / 2 / np.pi, rel=0.02)
    assert viscosity_cst > 2 or run.other_decay_per_s > 0.2


def test_a_wrench_may_be_in_any_frame_and_have_any_bias():
    conditions = Conditions.holding("upright:9x20")
    traces, turn = simulated(30, FAST, conditions), Rotation.random(random_state=0).as_matrix()
    turned = [replace(one, wrench=one.wrench @ np.kron(np.eye(2), turn) + 3) for one in traces]
    plain, run = fitted(UPRIGHT, traces), fitted(UPRIGHT, turned)
    assert run.decay_per_s == pytest.approx(plain.decay_per_s, abs=plain.decay_std_per_s / 2)
    forces = [[one.force_x_n, one.force_y_n, one.force_z_n] for one in (plain, run)]
    assert forces[1] == pytest.approx(forces[0] @ turn + 3, abs=1e-3)
    assert plain.level == pytest.approx(1, abs=0.15)
    assert run.sensor_m == pytest.approx(0.1, abs=0.02)
    mass_kg = slosh_modes(30, conditions.bottle).mass_kg[0]
    assert run.slosh_n_per_rad == pytest.approx(9.81 * mass_kg, rel=0.4)


@pytest.mark.parametrize("contents", ["solid", "empty"])
@pytest.mark.parametrize("upright", [True, False])
def test_a_solid_or_an_empty_container_gives_values_with_no_slosh(contents, upright):
    rig = Conditions.holding("upright") if upright else Conditions()
    traces = simulated(1, FAST if upright else SLOW, replace(rig, contents=contents))
    run = fitted(UPRIGHT if upright else RunFeatures(), traces)
    assert len(traces) >= 3 and not run.sloshes and not checks.causes(run)


def test_one_steady_shake_of_a_thick_liquid_is_not_taken_for_a_tone():
    traces = simulated(500, [Shake(0.5), Shake(0.8)], Conditions())
    run = fitted(RunFeatures(), traces[1:])
    assert run.sloshes and run.window_shakes == 1


def test_a_steady_tone_is_no_liquid():
    conditions = Conditions(sensor="wrist", contents="empty", tone_nm=0.01)
    assert not fitted(RunFeatures(), simulated(1, SLOW, conditions)).sloshes


@pytest.mark.parametrize(
    ("flaw", "note"),
    [
        ({"tactile_delay_s": 0.5}, "0.50 s behind"),
        ({"tactile_delay_s": 1.3}, "about 1.3"),
        ({"low_pass_hz": 2.0}, "not as the model knows"),
        ({"high_pass_hz": 0.5}, "not as the model knows"),
        ({"average_s": 0.3}, "not as the model knows"),
        ({"friction_nm": 0.02}, "not as the model knows"),
        ({"drag_nm_s": 0.1}, "not as the model knows"),
        ({"backlash_rad": 0.003}, ""),
        ({"below_axis_m": 0.1}, ""),
        ({"tone_nm": 0.01, "tone_hz": 1.4}, "tone of 1.40 Hz"),
    ],
    ids=str,
)
def test_a_flawed_rig_gives_the_decay_of_a_sound_one(flaw, note):
    sound, run = (
        fitted(RunFeatures(), simulated(40, SLOW, Conditions(sensor="wrist", **changes)))
        for changes in ({}, flaw)
    )
    assert run.sloshes and not checks.causes(run)
    assert run.decay_per_s == pytest.approx(sound.decay_per_s, rel=0.15)
    assert note in " ".join(checks.notes(run))


def test_a_knock_that_the_joint_does_not_show_is_named():
    knocked = Conditions(knock_rad=0.05, knock_at_s=6.0)
    assert "no motion" in checks.causes(fitted(RunFeatures(), simulated(40, SLOW, knocked)))[0]


@pytest.mark.parametrize("later_per_s", [1.2, 1.6])
def test_a_decay_that_changes_during_the_run_widens_the_fit_or_flags_it(later_per_s):
    early, late = (spring_traces(SHAKES * 2, decay=decay) for decay in (0.8, later_per_s))
    steady, run = (fitted(RunFeatures(), each) for each in (early, early[:2] + late[2:]))
    assert not checks.causes(steady) and run.disagreement > 3 * steady.disagreement
    assert checks.causes(run) or run.decay_std_per_s > 3 * steady.decay_std_per_s


def test_a_gap_is_bridged_and_its_samples_are_counted():
    traces = simulated(30, FAST, Conditions.holding("upright:9x20"))
    kept = (traces[2].times_s < 0.6) | (traces[2].times_s > 1.4)
    series = {name: getattr(traces[2], name)[kept] for name in ("times_s", "signal", "wrench")}
    run = fitted(UPRIGHT, [*traces[:2], replace(traces[2], **series, left_out=80), traces[3]])
    whole = fitted(UPRIGHT, traces)
    assert run.decay_per_s == pytest.approx(whole.decay_per_s, abs=2 * run.decay_std_per_s)
    assert checks.notes(run) == ("80 wild, frozen or false samples were left out",)


def read(container, traces):
    meter = Viscometer(container_model(container))
    for trace, values in zip(traces, meter.pipeline.values(traces), strict=True):
        meter.update(trace.reported_shake, values)
    return meter.reading


@pytest.mark.parametrize("solid", [True, False])
def test_a_solid_that_sways_at_a_liquids_resonance_is_told_by_its_mass(solid):
    changes = {"contents": "solid", "grip_hz": 3.1} if solid else {}
    traces = simulated(30, FAST, Conditions.holding("upright:9x20", **changes))
    assert any("soft grip" in cause for cause in read("upright:9x20", traces).causes) == solid


@pytest.mark.parametrize(
    ("changes", "solid"),
    [({"contents": "solid", "grip_hz": 1.05}, True), ({}, False), ({"below_axis_m": 0.1}, False)],
)
def test_a_solid_that_sways_in_a_lying_bottle_is_told_by_not_steepening(changes, solid):
    reading = read("lying:25x8", simulated(30, SLOW, Conditions(sensor="wrist", **changes)))
    assert ["soft grip" in cause for cause in reading.causes] == [True] * solid


def test_a_run_stays_wide_until_it_is_long_enough_to_be_checked():
    late = Conditions(sensor="wrist", tactile_delay_s=0.22)
    traces = simulated(30, [Shake(0.5), Shake(1.0)], late)
    first, both = (read("lying:25x8", traces[:count]) for count in (1, 2))
    assert first.interval_cst[0] < 1 and first.interval_cst[1] > 3000
    assert "too short" in " ".join(first.notes) and "too short" not in " ".join(both.notes)
    assert 3 < both.interval_cst[0] < 30 < both.interval_cst[1] < 100
    assert not fitted(RunFeatures(), simulated(30, SLOW[1:2], late)).unchecked


def test_the_mass_that_swings_tells_a_flat_carton_from_a_round_container():
    flat, rounded = (
        read("upright", simulated(100, FAST, Conditions.holding(name))).viscosity_cst
        for name in ("box:10x5x20", "upright:10x20")
    )
    assert 0.6 < flat / rounded < 1.7  # Its wall alone would make it 2.5.


@pytest.mark.parametrize(
    ("contents", "cause"), [("liquid", "else swings"), ("solid", "too little")]
)
def test_a_tube_that_swings_on_an_upright_container_is_named(contents, cause):
    def held(name, viscosity_cst, **changes):
        return simulated(viscosity_cst, FAST, Conditions.holding(name, **changes))

    # What a small slosh at 2.6 Hz adds to a rigid load stands for the tube.
    tube, rigid = (held("box:11x3x20", 20, contents=each) for each in ("liquid", "solid"))
    traces = [
        replace(own, wrench=own.wrench + 0.5 * (swung.wrench - still.wrench))
        for own, swung, still in zip(
            held("upright:9x20", 30, contents=contents), tube, rigid, strict=True
        )
    ]
    assert cause in " ".join(read("upright", traces).causes)
