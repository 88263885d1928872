from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from active_tactile.errors import InputError
from active_tactile.features.grasp import grasp_traces
from active_tactile.hardware.shake import RECORDED_HZ
from active_tactile.inference import load_model
from active_tactile.recordings.reading import read_grasps
from active_tactile.resources import model_path
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.liquid import Bottle
from active_tactile.simulation.recording import simulated_setup
from active_tactile.viscosity import Viscometer, pipeline_of
from benchmarks.viscosity_runs import beliefs, closed_loop

MODEL = load_model(model_path("sim"))


def reading_after(run):
    meter = Viscometer(MODEL)
    for (frequency_hz,), values in run:
        meter.update(frequency_hz, values)
    return meter.reading


def test_the_shipped_model_knows_six_liquids_on_the_default_rig():
    assert MODEL.metadata["setup"] == simulated_setup()
    assert len(MODEL.metadata["liquids_cst"]) == 6


def test_a_viscosity_model_of_format_version_1_still_understands_the_features():
    fixtures = Path(__file__).with_name("fixtures")
    meter = Viscometer(load_model(fixtures / "viscosity-model-v1.npz"))
    (grasp,) = read_grasps([fixtures / "bag_v1"])
    (trace,) = grasp_traces(grasp)
    meter.update(trace.frequency_hz, *meter.pipeline.values([trace]))
    assert meter.reading.interval_cst == pytest.approx((117.5, 167.6), rel=0.01)


def test_the_shipped_model_estimates_unseen_liquids_in_closed_loop():
    liquids_cst = np.geomspace(1.5, 1000, 12).tolist()
    runs = closed_loop(MODEL, "joint/active", liquids_cst, seed=900)
    outcome = beliefs(MODEL, runs, liquids_cst)
    assert outcome.mse[-1] < 0.01
    assert outcome.covered[:, -1].sum() >= 10
    assert not outcome.outside_model[:, -1].any()

    reading = reading_after(runs[6])
    low, high = reading.interval_cst
    assert liquids_cst[6] / 1.5 < low < reading.viscosity_cst < high < 1.5 * liquids_cst[6]
    assert 10 ** reading.log10_cst[reading.density.argmax()] == pytest.approx(liquids_cst[6], 0.3)


def test_the_active_policy_does_not_read_a_thin_liquid_too_thick():
    liquids_cst = [8] * 12
    outcome = beliefs(MODEL, closed_loop(MODEL, "joint/active", liquids_cst, 900), liquids_cst)
    assert outcome.means[:, -1].mean() == pytest.approx(np.log10(8), abs=0.06)


@pytest.mark.parametrize(
    ("viscosity_cst", "conditions"),
    [
        (30, Conditions(contents="empty")),
        (30, Conditions(contents="solid")),
        (30, Conditions(bottle=Bottle(length_m=0.2))),
        (30, Conditions(bottle=Bottle(fill=0.45))),
        (30_000, Conditions()),
    ],
    ids=["empty", "solid", "another bottle", "underfilled", "far thicker"],
)
def test_what_the_model_never_felt_is_flagged_with_a_wide_interval(viscosity_cst, conditions):
    (run,) = closed_loop(MODEL, "joint/active", [viscosity_cst], 900, conditions)
    reading = reading_after(run)
    assert len(run) == 10
    assert reading.outside_model
    assert reading.interval_cst[1] > 1000 * reading.interval_cst[0]


@pytest.mark.parametrize("policy", ["active", "random"])
def test_a_run_keeps_to_the_rounds_of_a_recording(policy):
    meter, chosen = Viscometer(MODEL, policy=policy), []
    meter.update(0.5, [0.3, 1.9])
    for _ in range(18):
        chosen.append(meter.next_frequency())
        meter.update(chosen[-1] + 0.002, [0.3, 1.9])
    assert sorted(chosen[:9]) == sorted(chosen[9:]) == RECORDED_HZ.tolist()


@pytest.mark.parametrize(
    ("trained_hz", "offered_hz"), [((0.401, 0.698), [0.4, 0.5, 0.6, 0.7]), ((0.53, 0.55), [0.5])]
)
def test_frequencies_beyond_the_trained_ones_are_not_offered(trained_hz, offered_hz):
    meter = Viscometer(replace(MODEL, action_range=np.array([trained_hz])))
    assert meter.frequencies_hz.tolist() == offered_hz


def test_the_first_choice_is_the_most_informative():
    meter = Viscometer(MODEL)
    frequencies_hz, nats = meter.information()
    assert meter.next_frequency() == frequencies_hz[nats.argmax()]


def test_a_model_of_something_else_is_refused():
    with pytest.raises(InputError, match="no tactile features"):
        Viscometer(replace(MODEL, metadata={}))
    with pytest.raises(InputError, match="do not match"):
        pipeline_of(replace(MODEL, metadata={"features": {"kind": "fourier", "version": 1}}))
