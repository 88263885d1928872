import numpy as np
import pytest

from active_tactile.errors import InputError, RunError
from active_tactile.evaluation.comparison import REPEATS
from active_tactile.evaluation.simulated import Setting, closed_loop
from active_tactile.evaluation.strategies import evaluate
from active_tactile.hardware.shake import Shake
from active_tactile.meters import open_model
from active_tactile.probing import Limits
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.recording import simulate_grasps


def between(space, shakes, reading):
    return Shake(0.77)


def test_models_and_policies_get_the_same_simulated_grasps_and_any_shake():
    found = evaluate(["sim", "paper"], 2, [between], seconds=12, jobs=1)
    assert {"sim/joint/between", "paper/joint/between", "paper/particle/active"} < {*found.outcomes}
    assert "sim/gaussian/active" not in found.outcomes
    assert ([one.name for one in found.quantities], found.budget) == (["viscosity_cst"], 12)
    truths = found.outcomes["sim/joint/active"].states
    assert truths[0] != truths[1]
    for outcome in found.outcomes.values():
        assert (outcome.states[:: outcome.repeats] == truths).all()
        assert outcome.spent.max() <= 12
    own = found.outcomes["paper/joint/between"]
    np.testing.assert_allclose(own.actions[..., 0], [[0.5, 0.77]] * 2, atol=0.01)
    drawn = found.outcomes["paper/gaussian/random"]
    assert drawn.repeats == REPEATS
    assert np.ptp(drawn.actions[:REPEATS, 1, 0]) > 0.01


def test_on_a_recording_a_policy_gets_the_nearest_unused_shake():
    grasps = simulate_grasps([130], [[0.5, 0.3, 1.0, 0.8]], [7])
    found = evaluate(["paper"], grasps, {"mine": between}, steps=3, jobs=1)
    chosen = found.outcomes["joint/mine"].actions[0, :, 0]
    np.testing.assert_allclose(chosen, [0.5, 0.8, 1.0], atol=0.01)


def test_a_run_without_an_answer_counts_with_the_priors_guess():
    solid = Setting(conditions=Conditions(contents="solid"))
    found = evaluate(["sim"], 1, {"idle": lambda *_: None}, steps=2, setting=solid, jobs=1)
    idle, active = found.outcomes["joint/idle"].of(0), found.outcomes["joint/active"].of(0)
    assert not idle.spent.any()
    assert active.outside_model[0, -1]
    assert active.mse[-1] == idle.mse[-1] > 0


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"policies": {"mine": lambda *_: 1 / 0}}, RunError, "ZeroDivisionError"),
        ({"policies": {"random": between}}, InputError, "rename it"),
        ({"policies": [between, between]}, InputError, "given twice"),
        ({"seconds": 2}, InputError, "no shake fits"),
    ],
)
def test_a_mistake_ends_the_comparison(options, error, cause):
    with pytest.raises(error, match=cause):
        evaluate(["paper"], 1, steps=2, jobs=1, **options)


@pytest.mark.parametrize("method", ["gaussian", "particle"])
def test_the_shipped_paper_model_measures_a_trained_liquid(method):
    setting = Setting(Limits(5), viscosity_cst=130, fill=0.5, method=method)
    run = closed_loop(open_model("paper"), setting, 3)
    assert run.values[0].shape == (23,)
    assert 65 < run.readings[-1].viscosity_cst < 260
