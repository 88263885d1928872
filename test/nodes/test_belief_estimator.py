import pytest

from active_tactile.features.grasp import grasp_features
from active_tactile.inference import load_model
from active_tactile.msg import Features
from active_tactile.nodes.belief_estimator import BeliefEstimator
from active_tactile.nodes.interfaces import topics
from active_tactile.resources import model_path
from active_tactile.simulation.recording import simulate_grasps
from active_tactile.viscosity import Viscometer, pipeline_of
from graph_probe import Probe

MODEL = load_model(model_path("sim"))


@pytest.fixture(scope="module")
def shake():
    (grasp,) = simulate_grasps([100.0], [[0.5, 1.0, 0.8]], [5])
    frequencies_hz, values = grasp_features(grasp, pipeline_of(MODEL))

    def message(step, run_id="b", **changes):
        fields = {
            "frequency_hz": frequencies_hz[step],
            "pipeline": pipeline_of(MODEL).name,
            "values": values[step].tolist(),
        }
        return Features(run_id=run_id, step=step, **fields | changes)

    return message


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (lambda shake: shake(1), "came twice"),
        (lambda shake: shake(0), "came late"),
        (lambda shake: shake(1, attempt=1), "already in the belief"),
        (lambda shake: shake(1, run_id="a"), "run a is over"),
        (lambda shake: shake(1, run_id="c"), "opening shake of run c was missed"),
        (lambda shake: shake(2, frequency_hz=float("nan")), "not a finite number"),
        (lambda shake: shake(2, values=[1.0]), "Give the preprocessor the same model"),
        (lambda shake: shake(2, pipeline="paper/1"), "Give the preprocessor the same model"),
    ],
)
def test_bad_features_change_nothing_and_the_run_goes_on(stack, shake, bad, reason):
    stack.add(BeliefEstimator, model="sim")
    probe = Probe(stack, topics.BELIEF)
    probe.publish(topics.FEATURES, shake(0, run_id="a"), shake(0), shake(1), bad(shake), shake(2))
    probe.until_diagnosed(reason)
    beliefs = probe.heard(topics.BELIEF)
    probe.until(lambda: beliefs and len(beliefs[-1].shakes) == 3)

    expected = Viscometer(MODEL)
    for step in range(3):
        expected.update(shake(step).frequency_hz, shake(step).values)
    assert beliefs[-1].viscosity_cst == expected.reading.viscosity_cst
    assert (beliefs[-1].run_id, beliefs[-1].model_hash) == ("b", MODEL.hash)
