"""One running stack with no model, a wrist sensor, and one container after another."""

import json
from types import SimpleNamespace

import pytest

from active_tactile.errors import InputError
from active_tactile.nodes.action_selector import ActionSelector
from active_tactile.nodes.arm_shaker import ArmShaker
from active_tactile.nodes.belief_estimator import BeliefEstimator
from active_tactile.nodes.clients.goal import GoalClient
from active_tactile.nodes.clients.stack import ISOLATION, open_stack
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.preprocessor import Preprocessor
from active_tactile.nodes.recorder import Recorder
from active_tactile.nodes.sim_rig import SimRig
from active_tactile.resources import share_path
from active_tactile.viscosity.containers import parse_container
from commands import printed_json
from graph_probe import PATIENCE_S, Probe

FILES = [share_path(f"config/{name}.yaml") for name in ("sim", "arms/sim", "sensors/wrist")]
HELD = {"container": "upright:7x15", "viscosity_cst": 150, "fill": 0.6, "empty_g": 40}


@pytest.fixture
def start(namespace):
    with open_stack(namespace, FILES, ISOLATION) as stack:

        def start_nodes(bag="", **arm):
            stack.add(SimRig, speed=50, **HELD)
            stack.add(ArmShaker, **arm)
            stack.add(Preprocessor)
            stack.add(BeliefEstimator)
            stack.add(ActionSelector, recorded=bool(bag))
            recorder = bag and stack.add(Recorder, bag=str(bag))
            client = stack.add(GoalClient)
            client.wait_until_ready(stack, PATIENCE_S)
            return SimpleNamespace(stack=stack, client=client, recorder=recorder)

        yield start_nodes


def test_a_bottle_a_carton_and_a_jar_are_measured_in_turn_and_again_from_the_bag(start, tmp_path):
    rig, live = start(tmp_path / "bag"), []
    for name in ("upright:6.4x20", "box:7x7.5x20", "upright"):
        assert "weighed" in rig.client.tare(rig.stack)
        belief = rig.client.estimate(rig.stack, container=name, empty_g=40.0).belief
        found = {one.name: one for one in belief.marginals}
        held = parse_container(HELD["container"] if name == "upright" else name)
        assert (belief.container, belief.contents, belief.causes) == (name, "liquid", [])
        assert belief.interval_cst[0] < 150 < belief.interval_cst[1]
        assert found["mass_g"].value == pytest.approx(0.6e6 * held.volume_m3, rel=0.15)
        assert json.loads(belief.known)["tare_age_s"] < 10
        live.append([belief.viscosity_cst, found["mass_g"].value])
    assert found["width_cm"].value == pytest.approx(7, rel=0.1)

    rig.recorder.close()
    for command in ("estimate", "replay"):
        runs = printed_json(command, tmp_path / "bag")["runs"]
        for run, (viscosity_cst, mass_g) in zip(runs, live, strict=True):
            assert [run["viscosity_cst"], run["mass_g"]] == pytest.approx([viscosity_cst, mass_g])


def test_a_container_that_rings_above_the_ceiling_is_refused_with_the_line_to_add(start):
    rig = start(max_frequency_hz=1.1)
    probe = Probe(rig.stack, topics.TRAJECTORY)
    with pytest.raises(InputError, match=r"add the line `max_frequency_hz: 5.0`"):
        rig.client.estimate(rig.stack, container="upright")
    assert not probe.heard(topics.TRAJECTORY)
    assert rig.client.estimate(rig.stack, max_shakes=1, container="lying:25x8").belief.shakes


def test_a_late_listener_learns_how_the_last_run_ended_but_hears_no_run(start):
    rig = start()
    result = rig.client.estimate(rig.stack, max_shakes=1, container="upright")
    late = Probe(rig.stack, topics.LAST_RUN, topics.BELIEF, topics.RUN, topics.COMMAND)
    late.until(lambda: late.heard(topics.LAST_RUN) and late.heard(topics.BELIEF))
    (run,) = late.heard(topics.LAST_RUN)
    assert (run.run_id, run.running, run.container) == (result.run_id, False, "upright")
    assert not late.heard(topics.RUN) + late.heard(topics.COMMAND)


def test_there_is_no_tare_while_a_goal_runs(start):
    rig = start()
    service, answers = rig.client.create_client(topics.TARE.type, topics.TARE.name), []
    assert rig.stack.spin_until(service.service_is_ready, PATIENCE_S)

    def ask(_):
        answers.append(service.call_async(topics.TARE.type.Request()))

    rig.client.estimate(rig.stack, max_shakes=4, container="upright", on_feedback=ask)
    assert rig.stack.spin_until(answers[0].done, PATIENCE_S)
    assert not answers[0].result().success
    assert "a goal is running" in answers[0].result().message
