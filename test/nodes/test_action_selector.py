"""The closed loop in one process: the real nodes around the built-in simulator."""

import sys
import threading
from types import SimpleNamespace

import pytest
from rclpy.action import ActionClient

from active_tactile.action import EstimateViscosity
from active_tactile.errors import InputError, RunError
from active_tactile.nodes.action_selector import ActionSelector
from active_tactile.nodes.arm_shaker import ArmShaker
from active_tactile.nodes.belief_estimator import BeliefEstimator
from active_tactile.nodes.clients.goal import GoalClient
from active_tactile.nodes.clients.stack import ISOLATION, open_stack
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.preprocessor import Preprocessor
from active_tactile.nodes.sim_rig import SimRig
from active_tactile.resources import share_path
from active_tactile.simulation.rig import Samples
from graph_probe import PATIENCE_S, Probe


class FaultyRig(SimRig):
    frames = joints = True
    grip = 1

    def advance(self, commanded, duration_s):
        frame_stamps, texels, *joints = vars(super().advance(commanded, duration_s)).values()
        frames = [frame_stamps, texels * self.grip]
        return Samples(
            *(values[: None if self.frames else 0] for values in frames),
            *(values[: None if self.joints else 0] for values in joints),
        )


@pytest.fixture
def start(namespace):
    files = [share_path("config/sim.yaml"), share_path("config/arms/sim.yaml")]
    with open_stack(namespace, files, ISOLATION) as stack:

        def start_nodes(
            model="sim", ready=True, shake=(), preprocessor=(), arm=(), policy="active"
        ):
            rig = stack.add(FaultyRig, viscosity_cst=300, speed=50)
            stack.add(ArmShaker, **dict(shake) | dict(arm))
            stack.add(Preprocessor, **{"model": model} | dict(shake) | dict(preprocessor))
            stack.add(BeliefEstimator, model=model)
            stack.add(ActionSelector, model=model, policy=policy)
            client = stack.add(GoalClient)
            probe = Probe(stack, topics.TRAJECTORY, topics.INFORMATION)
            if ready:
                client.wait_until_ready(stack, PATIENCE_S)
            return SimpleNamespace(stack=stack, rig=rig, client=client, probe=probe)

        yield start_nodes


def test_a_goal_stops_once_its_interval_is_narrow_enough(start):
    loop, feedback = start(), []
    belief = loop.client.estimate(loop.stack, interval_ratio=3, on_feedback=feedback.append).belief
    low, high = belief.interval_cst
    assert low < 300 < high <= 3 * low
    assert len(belief.shakes) < 10
    loop.probe.until(lambda: len(feedback) == len(belief.shakes))


def test_a_second_goal_is_refused_and_the_first_can_be_cancelled(start):
    loop = start()
    other = ActionClient(loop.client, topics.ESTIMATE.type, topics.ESTIMATE.name)
    loop.probe.until(other.server_is_ready)
    first = other.send_goal_async(EstimateViscosity.Goal(max_shakes=500))
    loop.probe.until(lambda: first.done() and len(loop.probe.heard(topics.INFORMATION)) > 2)
    with pytest.raises(InputError, match="another goal is running"):
        loop.client.estimate(loop.stack)
    ended = first.result().get_result_async()
    first.result().cancel_goal_async()
    loop.probe.until(ended.done)
    assert ended.result().result.reason == "cancelled"
    assert ended.result().result.belief.shakes
    assert len(loop.client.estimate(loop.stack, max_shakes=2).belief.shakes) == 2


def test_goals_that_cannot_be_served_are_refused_and_move_nothing(start):
    loop = start(model="none")
    for goal, reason in [
        ({"max_shakes": 5000}, "at most 1000"),
        ({"interval_ratio": 0.5}, "above 1"),
        ({"interval_ratio": float("nan")}, "above 1"),
        ({"frequencies_hz": [9.0]}, "the goal asks for"),
        ({"frequencies_hz": [float("nan")]}, "0.3 Hz or more"),
        ({"container": "jar"}, "a container is upright, "),
        ({"container": "upright", "empty_g": -1.0}, "own mass in g"),
        ({}, "has no model"),
    ]:
        with pytest.raises(InputError, match=reason):
            loop.client.estimate(loop.stack, **goal)
    assert not loop.probe.heard(topics.TRAJECTORY)
    probe = Probe(loop.stack, topics.HEARTBEAT)  # So the console need not call it ready.
    probe.until(lambda: any("has no model" in one.setup for one in probe.heard(topics.HEARTBEAT)))

    feedback = []
    loop.client.estimate(loop.stack, frequencies_hz=[0.9], on_feedback=feedback.append)
    loop.probe.until(lambda: len(feedback) == 2)
    assert [one.shake.frequency_hz for one in feedback] == pytest.approx([0.5, 0.9], abs=0.01)


def test_a_model_of_another_set_up_is_refused_by_name(start):
    loop = start("paper", shake={"amplitude_rad": 0.03})
    with pytest.raises(InputError, match=r"amplitude_rad was 0.04 and is now 0.03.*record --rig"):
        loop.client.estimate(loop.stack)


@pytest.mark.parametrize(
    ("preprocessor", "reason"), [({"model": "none"}, "features"), ({"rest_s": 2}, "rest_s")]
)
def test_nodes_that_disagree_run_no_goal(start, preprocessor, reason):
    loop = start(ready=False, preprocessor=preprocessor)
    loop.probe.until(lambda: f"disagree on `{reason}`" in loop.client.problem)
    with pytest.raises(InputError, match=reason):
        loop.client.estimate(loop.stack)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("frames", "tactile frames"), ("joints", "joint"), ("grip", "dropped 3 times.*grip")],
)
def test_a_fault_ends_the_goal_with_its_reason_and_the_next_goal_works(start, fault, reason):
    loop = start(preprocessor={"sensor_timeout_s": 1.0})
    with pytest.raises(RunError, match=reason):
        loop.client.estimate(loop.stack, on_feedback=lambda _: setattr(loop.rig, fault, 0))
    loop.probe.until(lambda: fault == "grip" or loop.client.problem)
    setattr(loop.rig, fault, 1)
    loop.client.wait_until_ready(loop.stack, PATIENCE_S)
    assert len(loop.client.estimate(loop.stack, max_shakes=2).belief.shakes) == 2


def test_another_set_up_may_be_recorded_but_gives_no_belief(start):
    loop = start("paper", shake={"amplitude_rad": 0.03})
    beliefs, feedback = Probe(loop.stack, topics.BELIEF), []
    result = loop.client.estimate(loop.stack, frequencies_hz=[0.9], on_feedback=feedback.append)
    beliefs.until(lambda: len(feedback) == 2)
    assert (result.belief.shakes, beliefs.heard(topics.BELIEF)) == ([], [])


def test_free_shakes_keep_under_the_rigs_ceiling_and_each_says_why(start):
    loop = start(arm={"max_amplitude_rad": 0.03, "max_frequency_hz": 1.1, "max_duration_s": 3.0})
    result = loop.client.estimate(loop.stack, max_shakes=4)
    shakes, reasons = result.belief.shakes, loop.probe.heard(topics.INFORMATION)
    assert all(
        one.amplitude_rad <= 0.03 and one.frequency_hz < 1.15 and one.duration_s <= 3
        for one in shakes
    )
    loop.probe.until(lambda: len(reasons) == len(shakes))
    assert all(one.reason for one in reasons)
    assert [one.name for one in result.belief.marginals[:2]] == ["viscosity_cst", "fill"]
    size = len(result.belief.joint_first) * len(result.belief.joint_second)
    assert len(result.belief.joint_density) == size > 0


def test_a_goal_with_no_limit_stops_by_itself_and_says_so(start):
    loop = start()
    result = loop.client.estimate(loop.stack)
    assert "tell little" in result.ending
    assert 2 <= len(result.belief.shakes) < 10
    assert result.seconds >= sum(one.duration_s + one.rest_s for one in result.belief.shakes) - 1e-6


def test_the_run_stays_alive_while_a_slow_policy_thinks(start, monkeypatch):
    go_on = threading.Event()

    def policy(space, shakes, reading):
        assert go_on.wait(PATIENCE_S)
        return space.shakes[-1]

    monkeypatch.setitem(sys.modules, "thoughtful", SimpleNamespace(policy=policy))
    loop = start(policy="thoughtful:policy")
    probe = Probe(loop.stack, topics.RUN, topics.COMMAND)
    client = ActionClient(loop.client, topics.ESTIMATE.type, topics.ESTIMATE.name)
    probe.until(client.server_is_ready)
    client.send_goal_async(EstimateViscosity.Goal(max_shakes=1))
    runs = probe.heard(topics.RUN)
    probe.until(lambda: len(runs) > 3)
    assert not probe.heard(topics.COMMAND)
    go_on.set()
    probe.until(lambda: not runs[-1].running)
    assert (runs[-1].reason, len(probe.heard(topics.COMMAND))) == ("", 1)
