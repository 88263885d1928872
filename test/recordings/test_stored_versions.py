"""The numbers here are those that the release which wrote each bag computed from it."""

from dataclasses import astuple, replace
from pathlib import Path

import pytest

from active_tactile.errors import InputError
from active_tactile.features.grasp import grasp_features, grasp_traces
from active_tactile.features.kinds import kind_named
from active_tactile.inference import load_model
from active_tactile.recordings.bag import Bag
from active_tactile.recordings.reading import read_grasps
from active_tactile.viscosity import Viscometer
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.migration import migrated

BAG = Path(__file__).parents[1] / "fixtures/bag_v1"
FIRST_FEATURES = {
    "oscillator": [-0.21450426, 1.85449235],
    "fourier": [0.86792947, -0.18147549, 0.00226572, -0.21419891, 0.12200375, 0.04559236],
    "paper": [0.00316856, 0.01939547, 0.02493208, 0.00654451, 0.00644736, 0.00446739],
}


@pytest.fixture(scope="module")
def grasp():
    (grasp,) = read_grasps([BAG])
    return grasp


def test_every_message_is_decoded():
    with Bag(BAG) as bag:
        assert len(list(bag.decoded(list(bag.counts)))) == 794


def test_the_grasp_is_the_same(grasp):
    (window,) = grasp.windows
    assert (grasp.run_id, grasp.viscosity_cst, grasp.setup["rig"]) == ("sim-48884283", 130, "sim")
    assert window.frequency_hz == pytest.approx(0.49999985, abs=1e-6)
    assert (window.channels.shape, window.channels.sum()) == ((177, 486), 1594147)


@pytest.mark.parametrize("kind", FIRST_FEATURES)
def test_the_features_are_the_same(grasp, kind):
    (values,) = grasp_features(grasp, kind_named(kind)())[1]
    assert values[:6] == pytest.approx(FIRST_FEATURES[kind], rel=1e-4, abs=1e-6)


def test_a_slosh_model_is_migrated_and_reads_the_bag_of_its_release(grasp):
    stored = load_model(BAG.with_name("viscosity-model-v1.npz"))
    model, (trace,) = migrated(stored), grasp_traces(grasp)
    assert migrated(model) is model
    assert model.metadata["setup"] == {"rig": "sim"}
    assert model.metadata["liquids_cst"] == stored.metadata["liquids_cst"]
    meter = Viscometer(stored, known={"fill": 0.5})
    run = RunValues(*meter.pipeline.extract(trace))
    meter.update(trace.reported_shake, run._replace(unchecked=0))  # The bag has only one shake.
    low, high = meter.reading.interval_cst
    assert 130 / 2 < low < 130 < high < 130 * 2
    assert not meter.reading.outside_model


def test_a_slosh_model_of_another_quantity_says_how_to_replace_it():
    stored = load_model(BAG.with_name("viscosity-model-v1.npz"))
    with pytest.raises(InputError, match="train this one again"):
        migrated(replace(stored, state_names=("mass_kg",)))


def test_a_bag_of_version_2_keeps_its_sensor_its_shake_and_its_labels():
    (grasp,) = read_grasps([BAG.with_name("bag_v2")])
    (window,) = grasp.windows
    assert grasp.labels == {"viscosity_cst": 80, "fill": 0.4, "bottle": "25x8", "mass_kg": 0.5027}
    assert (grasp.setup["sensor"], window.channels.shape) == ("wrench", (303, 6))
    assert astuple(window.commanded) == pytest.approx((1.35, 0.0627, 1, 2.5, 0.5), abs=1e-4)
