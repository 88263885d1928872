from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from active_tactile.errors import InputError
from active_tactile.evaluation.simulated import Setting, closed_loop
from active_tactile.features.grasp import grasp_traces
from active_tactile.features.pipeline import GraspFeatures
from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.shake import Shake
from active_tactile.inference import load_model
from active_tactile.probing import Limits
from active_tactile.recordings.reading import read_grasps
from active_tactile.resources import model_path
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.liquid import Bottle
from active_tactile.simulation.recording import cut_window
from active_tactile.simulation.rig import REVISION, SimulatedGrasp
from active_tactile.viscosity import Viscometer, pipeline_of
from active_tactile.viscosity.fit.features import RunValues

MODEL = load_model(model_path("sim"))
FIXTURES = Path(__file__).with_name("fixtures")
BRIEF = Setting(Limits(seconds=20))


def error_of(run):
    return np.log10(run.readings[-1].viscosity_cst / run.viscosity_cst)


def holds(run):
    low, high = run.readings[-1].interval_cst
    return low <= run.viscosity_cst <= high


def test_the_shipped_model_is_of_this_simulator():
    setup = MODEL.metadata["setup"]
    assert (setup["rig"], setup["simulator_revision"]) == ("sim", REVISION)


def test_viscosity_and_fill_are_found_within_twenty_seconds():
    runs = [closed_loop(MODEL, BRIEF, seed) for seed in range(32)]
    fills = [run.readings[-1].estimates["fill"].value - run.fill for run in runs]
    assert np.mean(np.square([error_of(run) for run in runs])) < 0.004
    assert np.sqrt(np.mean(np.square(fills))) < 0.02
    assert sum(map(holds, runs)) >= 29
    assert max(run.seconds[-1] for run in runs) <= 20
    assert not any(run.readings[-1].outside_model for run in runs)
    for reading in (reading for run in runs for reading in run.readings):
        assert reading.interval_cst[0] <= reading.viscosity_cst <= reading.interval_cst[1]


def test_a_known_fill_narrows_the_interval_and_a_wrong_one_is_flagged():
    run = closed_loop(MODEL, replace(BRIEF, viscosity_cst=300, fill=0.4), 1)

    def reading(known):
        meter = Viscometer(MODEL, known=known)
        meter.update(run.shakes[-1], run.values[-1])
        return meter.reading

    unknown, right, wrong = map(reading, (None, {"fill": 0.4}, {"fill": 0.55}))
    assert np.ptp(right.interval_cst) < 0.9 * np.ptp(unknown.interval_cst)
    assert "the fill is for" in unknown.notes[0]
    assert not right.outside_model
    assert "and the fill" in wrong.causes[0]


def test_rigs_a_little_unlike_the_models_do_not_mislead_it():
    rigs = [
        Conditions(bottle=Bottle(radius_m=0.0375)),
        Conditions(bottle=Bottle(length_m=0.26)),
        Conditions(bottle=Bottle(inertia_kgm2=0.008)),
        Conditions(tactile_delay_s=0.12),
        Conditions(tactile_delay_s=-0.08),
        Conditions(pad_law="dahl"),
    ]
    settings = [replace(BRIEF, conditions=rig) for rig in rigs * 4]
    runs = [closed_loop(MODEL, setting, seed) for seed, setting in enumerate(settings, 100)]
    assert sum(map(holds, runs)) >= 21
    assert sum(abs(error_of(run)) > np.log10(2) for run in runs) <= 1
    assert np.mean(np.square([error_of(run) for run in runs])) < 0.007
    assert not any(run.readings[-1].outside_model for run in runs)


@pytest.mark.parametrize(
    ("viscosity_cst", "contents"), [(30, "empty"), (30, "solid"), (50_000, "liquid")]
)
def test_what_does_not_slosh_has_no_viscosity_at_the_earliest_stop(viscosity_cst, contents):
    setting = Setting(Limits(2), Conditions(contents=contents), viscosity_cst=viscosity_cst)
    reading = closed_loop(MODEL, setting, 0).readings[-1]
    assert reading.outside_model
    assert reading.contents in ("still", "")
    assert np.isnan([reading.viscosity_cst, *reading.interval_cst]).all()


def test_a_run_with_no_limit_stops_by_itself():
    run = closed_loop(MODEL, Setting(viscosity_cst=200), 2)
    assert 2 <= len(run.shakes) < Limits().usual_shakes
    assert abs(error_of(run)) < 0.1


def test_thin_liquids_are_shaken_away_from_their_resonance_and_thick_ones_near_it():
    def drive(viscosity_cst):
        run = closed_loop(MODEL, replace(BRIEF, viscosity_cst=viscosity_cst, fill=0.5), 3)
        near = [shake for shake in run.shakes[1:] if 0.6 < shake.frequency_hz < 1.4]
        return sum(shake.amplitude_rad * shake.duration_s for shake in near)

    assert drive(600) > 2 * drive(2)


def test_waters_decay_is_the_same_in_shakes_that_make_steep_waves_and_that_do_not():
    def decay_per_s(frequency_hz):
        shakes = [Shake(0.5), Shake(frequency_hz), Shake(frequency_hz, rest_s=5)]
        setting = Setting(viscosity_cst=1, fill=0.5, schedule=lambda _: shakes)
        return np.median([closed_loop(MODEL, setting, seed).values[-1][0] for seed in range(4)])

    assert decay_per_s(0.8) == pytest.approx(decay_per_s(0.4), abs=0.025)


@pytest.mark.parametrize("policy", ["active", "random"])
def test_no_policy_makes_a_wave_that_could_strike_the_bottles_roof(policy):
    for seed in range(4):
        grasps = []
        setting = replace(BRIEF, policy=policy, known=lambda g, kept=grasps: kept.append(g) or {})
        closed_loop(MODEL, setting, seed)
        assert grasps[0].steepest_rad < 0.2


def test_a_real_rigs_ceiling_is_kept():
    run = closed_loop(MODEL, replace(BRIEF, ceiling=Ceiling()), 4)
    asked = [replace(shake, frequency_hz=round(shake.frequency_hz, 1)) for shake in run.shakes]
    assert not any(map(Ceiling().flaw, asked))
    assert holds(run)


@pytest.mark.parametrize("method", ["gaussian", "particle"])
def test_the_papers_methods_are_refused_with_a_physical_model(method):
    with pytest.raises(InputError, match="--model paper"):
        Viscometer(MODEL, method)


@pytest.mark.parametrize("known", [{}, {"fill": 0.5}, {"fill": 0.7}])
def test_the_papers_model_says_that_it_is_overconfident_whatever_is_known(known):
    meter = Viscometer(load_model(model_path("paper")), "gaussian", known=known)
    assert "do not rely on this interval" in meter.reading.notes[-1]


def test_a_program_that_speaks_only_of_frequencies_still_runs():
    meter, grasp, frequency_hz = Viscometer(MODEL), SimulatedGrasp(60, 0), 0.5
    features = GraspFeatures(meter.pipeline)
    for step in range(3):
        window = cut_window(grasp.shake(Shake(frequency_hz)), frequency_hz)
        meter.update(window.frequency_hz, features.extract(window, opening=step == 0))
        frequency_hz = meter.next_frequency()
        assert 0.3 <= frequency_hz <= 1.1
    assert meter.reading.viscosity_cst == pytest.approx(60, rel=0.3)


def test_a_model_of_format_version_1_reads_its_bag_of_one_shake_rightly_but_stays_wide():
    meter = Viscometer(load_model(FIXTURES / "viscosity-model-v1.npz"), known={"fill": 0.5})
    (trace,) = grasp_traces(*read_grasps([FIXTURES / "bag_v1"]))
    meter.update(trace.frequency_hz, meter.pipeline.extract(trace))
    assert meter.reading.viscosity_cst == pytest.approx(140, rel=0.1)
    assert meter.reading.interval_cst[0] < 1 and meter.reading.interval_cst[1] > 3000
    assert "too short to check the rig" in meter.reading.notes[0]


def test_a_model_of_format_version_1_is_about_as_sure_as_it_was_once_a_run_is_checked():
    model = load_model(FIXTURES / "viscosity-model-v1.npz")
    (trace,) = grasp_traces(*read_grasps([FIXTURES / "bag_v1"]))
    for known in ({"fill": 0.5}, None):
        meter = Viscometer(model, known=known)
        run = RunValues(*meter.pipeline.extract(trace))
        meter.update(trace.frequency_hz, run._replace(unchecked=0))  # The bag has only one shake.
        low, high = meter.reading.interval_cst
        assert meter.reading.viscosity_cst == pytest.approx(140, rel=0.1)
        assert low < 130 < high < 4 * low
        assert meter.reading.estimates["fill"].value == pytest.approx(0.5, abs=0.02)


def test_a_model_of_format_version_2_reads_a_slosh_as_it_did():
    meter = Viscometer(load_model(FIXTURES / "viscosity-model-v2.npz"))
    meter.update(1.0, RunValues(0.8, 1.0, 0.02, 0.002, 0, 5e-4, 0, 1e4, 1))
    # Its release gave 111.2 to 151.0, with no allowance for a loss such as foam's.
    assert meter.reading.interval_cst == pytest.approx((109.0, 151.0), rel=0.01)
    assert meter.reading.estimates["fill"].value == pytest.approx(0.492, abs=0.002)


def test_a_model_of_something_else_or_a_damaged_one_is_refused():
    with pytest.raises(InputError, match="no tactile features"):
        Viscometer(replace(MODEL, metadata={}))
    with pytest.raises(InputError, match="do not match"):
        pipeline_of(replace(MODEL, metadata={"features": {"kind": "fourier", "version": 1}}))
    with pytest.raises(InputError, match="estimates mass_kg, not a viscosity"):
        Viscometer(replace(MODEL, state_names=("mass_kg", "fill")))
    with pytest.raises(InputError, match="damaged"):
        Viscometer(replace(MODEL, arrays={}))
    with pytest.raises(InputError, match="damaged"):
        Viscometer(replace(MODEL, metadata=MODEL.metadata | {"physics": 3}))
