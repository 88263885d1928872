from dataclasses import replace

import numpy as np
import pytest

from active_tactile.errors import InputError
from active_tactile.evaluation.simulated import Setting, closed_loop
from active_tactile.features.grasp import Grasp, grasp_features
from active_tactile.features.kinds import stored_pipeline
from active_tactile.features.oscillator import OscillatorFeatures
from active_tactile.features.paper import PaperFeatures
from active_tactile.features.windows import ShakeWindow
from active_tactile.inference import load_model
from active_tactile.probing import Limits
from active_tactile.sensors.wrench import Wrench
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.liquid import Bottle
from active_tactile.simulation.lying import BottleSize, slosh_mode
from active_tactile.simulation.recording import recording_schedule, simulate_grasps
from active_tactile.simulation.rig import CEILING
from active_tactile.training.grasps import TrainingSet
from active_tactile.training.learnt import train_learnt_model
from active_tactile.training.physical import train_physical_model
from active_tactile.viscosity import Viscometer, calibration_shakes, pipeline_of
from active_tactile.viscosity.containers import parse_container

BRIEF = Setting(Limits(seconds=20))


def recorded(viscosity_cst, fill, seed, conditions=Conditions()):  # noqa: B008
    schedule = calibration_shakes(CEILING, viscosity_cst)[:3]
    return next(
        simulate_grasps([viscosity_cst], [schedule], [seed], conditions=conditions.filled(fill))
    )


def record(liquids_cst, seed, shakes):
    rng, seeds = np.random.default_rng(seed), range(seed, seed + len(liquids_cst))
    return simulate_grasps(liquids_cst, [recording_schedule(shakes, rng) for _ in seeds], seeds)


@pytest.fixture(scope="module")
def grasps():
    states = [(cst, fill) for cst in (1, 30, 1000) for fill in (0.35, 0.65)]
    return [recorded(cst, fill, seed) for seed, (cst, fill) in enumerate(states)]


def test_six_grasps_calibrate_for_liquids_and_fills_between_them(grasps, tmp_path):
    warm = [replace(each, labels={**each.labels, "temperature_c": 21.0}) for each in grasps]
    empty = recorded(30, 0.5, 9, Conditions(contents="empty"))
    model, fit = train_physical_model(TrainingSet.of([*warm, empty]))
    assert "nothing sloshes" in fit.left_out[empty.run_id]
    assert fit.held_out.held == fit.held_out.grasps == 6
    assert "amplitude_rad" not in model.metadata["setup"]

    model.save(tmp_path / "model.npz")
    for cst in (6, 200):
        setting = replace(BRIEF, viscosity_cst=cst, fill=0.5)
        reading = closed_loop(load_model(tmp_path / "model.npz"), setting, 20).readings[-1]
        assert cst / 2.5 < reading.interval_cst[0] < cst < reading.interval_cst[1] < cst * 2.5
        assert reading.estimates["fill"].value == pytest.approx(0.5, abs=0.03)
        assert reading.temperature_c == (21, 21)


@pytest.mark.parametrize(("size", "sensor"), [("25x8", "sdh"), ("16x7", "wrist")])
def test_theory_alone_measures_a_thick_liquid_and_bounds_a_thin_one(size, sensor):
    model, _ = train_physical_model(TrainingSet(), parse_container(size))
    setting = replace(BRIEF, conditions=Conditions(bottle=Bottle.parse(size), sensor=sensor))
    thin, thick = (
        closed_loop(model, replace(setting, viscosity_cst=cst), 0).readings[-1] for cst in (3, 200)
    )
    assert model.metadata["setup"] == {}
    assert "uncalibrated" in thick.notes[0]
    assert thick.interval_cst[0] < 200 < thick.interval_cst[1]
    assert thick.viscosity_cst == pytest.approx(200, rel=0.4)
    assert thin.interval_cst[0] < 1.2
    assert 3 < thin.interval_cst[1] < 20


def ring_down(viscosity_cst, seed):
    """Of a bottle that training is not told of, whose wall damps much."""
    rng, times = np.random.default_rng(seed), np.arange(0, 6, 1 / 30)
    decay, hz = slosh_mode(viscosity_cst, 0.5, BottleSize(0.03, 0.18), rng.normal(0.4, 0.04))
    ringing = np.exp(-decay * times) * np.cos(np.sqrt((2 * np.pi * hz) ** 2 - decay**2) * times)
    channels = np.outer(ringing, np.ones(6)) + rng.normal(0, 0.02, (len(times), 6))
    window = ShakeWindow.ring_down((times * 1e9).astype(np.int64), channels, Wrench())
    return Grasp(str(seed), {"viscosity_cst": viscosity_cst, "fill": 0.5}, (window,))


def test_seven_ring_downs_of_an_unknown_bottle_give_honest_intervals(grasps):
    liquids = [ring_down(cst, seed) for seed, cst in enumerate([1, 2, 4, 6, 11, 60, 230])]
    model, _ = train_physical_model(TrainingSet.of(liquids))

    def reading(grasp):
        meter = Viscometer(model, known={"fill": 0.5})
        meter.update(grasp.windows[0].shake, grasp_features(grasp, meter.pipeline)[1][0])
        return meter.reading

    low, high = reading(ring_down(25, 9)).interval_cst
    assert 25 / 4 < low < 25 < high < 25 * 4
    assert "calibrated on ring-downs" in reading(grasps[2]).causes[0]
    with pytest.raises(InputError, match="one kind"):
        train_physical_model(TrainingSet.of([*liquids, grasps[0]]))


def test_the_papers_preset_takes_its_23_magnitudes_at_one_fill(grasps):
    with pytest.raises(InputError, match="need one fill"):
        train_learnt_model(TrainingSet.of(grasps), PaperFeatures(), "paper")
    rounds = TrainingSet.of(record([1, 130, 1300] * 2, seed=0, shakes=3))
    model = train_learnt_model(rounds, PaperFeatures(), "paper").model
    assert (pipeline_of(model).kind, len(model.output_names)) == ("paper", 23)
    assert "only a fill of 0.5" in Viscometer(model, known={"fill": 0.4}).reading.causes[0]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"labels": {}}, "has no label"),
        ({"labels": {"viscosity_cst": float("nan")}}, "positive viscosity"),
        ({"setup": {"rig": "gazebo"}}, "rig was sim and is now gazebo"),
    ],
)
def test_grasps_that_cannot_make_one_model_are_refused(grasps, change, reason):
    with pytest.raises(InputError, match=reason):
        TrainingSet.of([grasps[0], replace(grasps[1], **change)]).liquids()


def test_grasps_with_no_sound_shake_are_refused(grasps):
    blank = replace(grasps[0].windows[0], channels=0 * grasps[0].windows[0].channels)
    with pytest.raises(InputError, match="no sound shake to train on"):
        TrainingSet.of([replace(grasps[0], windows=(blank,))])


def test_learnt_oscillator_features_do_not_take_a_late_sensor_for_drag():
    (traces,) = TrainingSet.of(record([20], seed=3, shakes=3)).traces
    late = [replace(trace, times_s=trace.times_s + 0.1) for trace in traces]
    pipeline = stored_pipeline(OscillatorFeatures().trained_on([traces]).to_dict())
    assert pipeline.values(late) == pytest.approx(pipeline.values(traces), abs=0.05)
    as_released = stored_pipeline({"kind": "oscillator", "version": 1})
    assert np.abs(as_released.values(late) - as_released.values(traces)).max() > 0.5
