"""The meter of a learnt model, on the GPs of a released one."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from active_tactile.errors import InputError
from active_tactile.evaluation.prediction import predict_outputs
from active_tactile.features.oscillator import OscillatorFeatures
from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.shake import RECORDED_HZ, Shake
from active_tactile.inference import METHODS, load_model
from active_tactile.probing import ClosedLoop, Limits, Quantity, stored
from active_tactile.probing.estimator_meter import EstimatorMeter
from active_tactile.viscosity.quantities import FILL, VISCOSITY

RELEASED = load_model(Path(__file__).parents[1] / "fixtures/viscosity-model-v1.npz")
# Its `slosh` features would make it a physical model. No trace is read here, so any others serve.
MODEL = replace(
    RELEASED,
    output_names=OscillatorFeatures.output_names,
    metadata=RELEASED.metadata | {"features": OscillatorFeatures().to_dict()},
)


class ModelRig:
    """It answers as the model expects of 5 cSt, plus an offset."""

    def __init__(self, space, offset):
        self.space, self._offset = space, offset

    def measure(self, shake):
        mean, _ = predict_outputs(MODEL, np.array([[0.7]]), np.array([[shake.frequency_hz]]))
        return shake, mean[0] + self._offset


def finished(method="joint", limits=None, model=MODEL, ceiling=None, offset=0.0):
    meter = EstimatorMeter(model, method, quantities=[VISCOSITY])
    loop = ClosedLoop(meter, limits or Limits(10))
    list(loop.run(ModelRig(meter.space.within(ceiling or Ceiling()), offset)))
    return loop


def frequencies_hz(loop):
    return [shake.frequency_hz for shake in loop.shakes]


def test_joint_opens_as_the_features_need_and_then_uses_every_recorded_shake_once():
    opening, *others = frequencies_hz(finished())
    assert (opening, sorted(others)) == (0.5, RECORDED_HZ.tolist())


@pytest.mark.parametrize("method", ["gaussian", "particle"])
def test_the_papers_methods_optimise_the_frequency_continuously_and_may_repeat_it(method):
    loop = finished(method)
    chosen, meter = np.array(frequencies_hz(loop)[1:]), loop.meter
    assert meter.choose(meter.space).shake.frequency_hz == meter.estimator.next_action()[0]
    if method == "particle":  # On this model, the other's optimum is the highest frequency.
        assert np.abs(chosen[:, None] - MODEL.candidates[:, 0]).min(axis=1).max() > 1e-3
    assert len(set(chosen.round(1))) < len(chosen)


@pytest.mark.parametrize("method", METHODS)
def test_no_shake_is_made_where_none_was_recorded_or_above_the_ceiling(method):
    recorded_hz = np.array([0.5, 0.85, 0.95, 1.05])
    described = stored.describe([VISCOSITY], map(Shake, recorded_hz), [])
    model = replace(MODEL, metadata=MODEL.metadata | described)
    for ceiling in (Ceiling(), Ceiling(frequency_hz=0.7)):
        loop = finished(method, Limits(6), model, ceiling)
        chosen = np.array(frequencies_hz(loop))
        assert np.abs(chosen[:, None] - recorded_hz).min(axis=1).max() < 0.052
        assert chosen.max() <= ceiling.frequency_hz
        assert not loop.reading.outside_model


@pytest.mark.parametrize("method", METHODS)
def test_every_method_flags_what_fits_no_liquid_and_does_not_stop_for_it(method):
    loop = finished(method, Limits(4, interval_ratio=3), offset=np.array([4.0, -1.0]))
    low, high = loop.reading.main.interval
    assert loop.reading.causes
    assert len(loop.shakes) == 4
    assert low <= loop.reading.main.value <= high > 100 * low


@pytest.mark.parametrize("shake", [Shake(1.6), Shake(0.8, amplitude_rad=0.02)])
def test_a_shake_unlike_the_recorded_ones_flags_the_result(shake):
    meter = finished(limits=Limits(1)).meter
    meter.update(shake, ModelRig(None, 0).measure(Shake(0.8))[1])
    assert f"no shake like {shake}" in meter.reading.causes[-1]


def test_a_model_of_another_state_is_not_read_as_a_viscosity():
    meter = EstimatorMeter(replace(MODEL, state_names=("depth",)))
    assert list(meter.reading.estimates) == ["depth"]
    with pytest.raises(InputError, match="no fill"):
        EstimatorMeter(MODEL, known={"fill": 0.5})


def test_a_models_description_survives_its_file_and_damage_is_named(tmp_path):
    quantities = (Quantity.named("mass_kg"), FILL, Quantity("kind", classes=("a", "b")))
    shakes = [Shake(0.499), Shake(0.503, 0.0395), Shake(0.5, 0.02), Shake(0.502)]
    replace(MODEL, metadata=stored.describe(quantities, shakes, [22, 20.5])).save(
        tmp_path / "m.npz"
    )
    model = load_model(tmp_path / "m.npz")
    assert stored.quantities_of(model) == quantities
    assert stored.space_of(model).shakes == (Shake(0.5, 0.02), Shake(0.5))
    assert stored.temperature_of(model) == (20.5, 22)
    with pytest.raises(InputError, match="quantities is damaged"):
        stored.quantities_of(replace(MODEL, metadata={"quantities": [3]}))
