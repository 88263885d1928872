import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

from active_tactile.errors import RunError
from active_tactile.features.finding import MAX_REST_S
from active_tactile.inference import load_model
from active_tactile.nodes.clients.goal import GoalClient
from active_tactile.nodes.interfaces import topics
from active_tactile.recordings.reading import read_grasps
from active_tactile.resources import model_path, share_path
from active_tactile.simulation.gazebo.processes import new_partition
from active_tactile.simulation.gazebo.server import find_bindings
from active_tactile.simulation.rig import CEILING
from active_tactile.viscosity import pipeline_of
from gazebo_control import eventually, processes_in, request
from launching import launched, read_launch_file

gazebo = pytest.mark.gazebo
START_S = 120


def command(line):
    program = Path(sys.executable).with_name("active-tactile")
    return subprocess.run([program, *line.split()], capture_output=True, text=True, timeout=240)


def ready_client(stack):
    client = stack.add(GoalClient)
    client.wait_until_ready(stack, START_S)
    return client


def test_all_but_the_rig_is_as_on_the_built_in_simulator():
    ours, theirs = (share_path(f"config/{rig}.yaml").read_text() for rig in ("gazebo", "sim"))
    ours, theirs = yaml.safe_load(ours), yaml.safe_load(theirs.replace("sim_rig", "gazebo_rig"))
    timeout_s = ours["/**/preprocessor"]["ros__parameters"]["sensor_timeout_s"]
    assert ours == theirs and timeout_s > CEILING.duration_s + MAX_REST_S
    ours, theirs = (
        {node.executable for node in read_launch_file(f"{rig}.launch.xml")}
        for rig in ("gazebo", "sim")
    )
    assert ours ^ theirs == {"gazebo_rig", "sim_rig"}


def test_the_shipped_model_is_of_gazebo_and_this_release_computes_its_features():
    model = load_model(model_path("gazebo"))
    assert model.metadata["setup"]["rig"] == "gazebo"
    assert pipeline_of(model).kind == "run"
    assert pipeline_of(model).output_names[: len(model.output_names)] == model.output_names


@pytest.mark.skipif(find_bindings() is not None, reason="Gazebo is installed")
@pytest.mark.parametrize("line", ["demo", "record --viscosity 30 -o {folder}/bag"])
def test_without_gazebo_a_command_says_how_to_get_it(line, tmp_path):
    done = command(f"{line.format(folder=tmp_path)} --rig gazebo")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.count("\n") == 1 and "`make gazebo`" in done.stderr
    assert not list(tmp_path.iterdir())


@gazebo
def test_two_demos_at_once_give_the_same_estimate_and_it_holds_the_truth():
    with ThreadPoolExecutor() as pool:
        line = "demo --rig gazebo --viscosity 60 --fill 0.4 --seed 7 --json"
        first, second = pool.map(command, [line] * 2)
    assert first.returncode == 0, first.stderr
    result = json.loads(first.stdout)
    assert first.stdout == second.stdout
    low, high = result["interval_cst"]
    assert 20 < low < 60 < high < 180
    assert result["fill"] == pytest.approx(0.4, abs=0.03) and not result["outside_model"]


@gazebo
def test_the_papers_method_takes_gazebos_own_model():
    done = command("demo --rig gazebo --method particle --viscosity 130 --shakes 4 --seed 1 --json")
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert 65 < result["viscosity_cst"] < 260
    assert "do not rely on this interval" in result["notes"][-1]


@gazebo
def test_a_recording_holds_labelled_grasps_of_gazebo(tmp_path):
    done = command(f"record --rig gazebo --viscosity 2,500 --grasps 1 --shakes 1 -o {tmp_path}/bag")
    assert done.returncode == 0, done.stderr
    grasps = list(read_grasps([tmp_path / "bag"]))
    assert [(one.viscosity_cst, len(one.windows), one.setup["rig"]) for one in grasps] == [
        (2, 2, "gazebo"),
        (500, 2, "gazebo"),
    ]


@gazebo
def test_a_launch_outlasts_a_pause_reports_a_crash_and_leaves_nothing(stack, namespace):
    partition = new_partition()
    with launched("gazebo.launch.xml", namespace=namespace, partition=partition, speed=5):
        client, ticks, drops = ready_client(stack), [], []
        topics.CLOCK.subscribe(client, lambda tick: ticks.append(topics.to_nanoseconds(tick.clock)))

        def pause():
            request(partition, "pause: true")
            time.sleep(1)
            first = len(ticks)
            time.sleep(11)  # Longer than any timeout by the wall's clock.
            frozen = set(ticks[first:])
            request(partition, "pause: false")
            return frozen

        with ThreadPoolExecutor() as pool:
            pauses = []

            def on_feedback(feedback):
                drops.append(feedback.shake.dropped)
                if not pauses:
                    pauses.append(pool.submit(pause))

            result = client.estimate(stack, 6, on_feedback=on_feedback)
        assert len(pauses[0].result()) == 1
        assert len(result.belief.shakes) == 6 and not any(drops)

        def crash(_):
            for pid in processes_in(partition):
                os.kill(pid, signal.SIGKILL)

        with pytest.raises(
            RunError, match=r"Gazebo crashed \(Killed\); start the simulation again"
        ):
            client.estimate(stack, on_feedback=crash)
    assert not processes_in(partition)


@gazebo
def test_a_weak_grip_ends_the_goal_and_gazebo_ends_with_the_launch(stack, namespace):
    partition = new_partition()
    with launched(
        "gazebo.launch.xml", namespace=namespace, partition=partition, speed=50, grip=0.4
    ):
        with pytest.raises(RunError, match=r"grip.* too weak"):
            ready_client(stack).estimate(stack, frequencies_hz=[1.0])
        assert processes_in(partition)
    assert eventually(lambda: not processes_in(partition))
