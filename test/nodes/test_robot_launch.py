import json
import shutil
import time
from contextlib import suppress
from pathlib import Path

import pytest

from active_tactile.cli.main import main
from active_tactile.errors import InputError, RunError
from active_tactile.nodes.clients.goal import GoalClient
from active_tactile.nodes.support.health import wall_timer
from active_tactile.recordings.reading import read_grasps
from graph_probe import PATIENCE_S
from launching import launched, read_launch_file
from robot_bench import PATIENT, config_file, robot_bench


def test_a_dry_run_gives_a_viscosity_and_reaches_no_topic_of_a_real_rig(
    tmp_path, namespace, stack, capsys
):
    arguments = {"dry_run": True, "namespace": namespace, "record": tmp_path / "bag"}
    config = config_file(tmp_path, PATIENT)
    with launched("robot.launch.xml", viscosity=130, config=config, **arguments):
        client = stack.add(GoalClient)
        client.wait_until_ready(stack, PATIENCE_S)
        assert main(["estimate", "--namespace", namespace, "--shakes", "2", "--json"]) == 0
        result = json.loads(capsys.readouterr().out)
        assert main(["doctor", "--namespace", namespace]) == 0, capsys.readouterr().out
        assert "sim suits" in capsys.readouterr().out
        assert main(["doctor", "--namespace", namespace, "--config", str(config)]) == 0
        used = {name for name, _ in client.get_topic_names_and_types()}
    shutil.rmtree(f"/tmp/active_tactile_{namespace}")
    assert {name for name in used if namespace not in name} <= {"/rosout", "/parameter_events"}
    low_cst, high_cst = result["interval_cst"]
    assert 13 < low_cst < high_cst < 1300
    (grasp,) = read_grasps([tmp_path / "bag"])
    assert (len(grasp.windows), grasp.setup["rig"]) == (2, "sim")


def test_the_optional_nodes_start_only_when_asked_for():
    usual = {node.name for node in read_launch_file("robot.launch.xml")}
    arguments = {"dry_run": True, "record": "bag", "console": True}
    every = {node.name for node in read_launch_file("robot.launch.xml", **arguments)}
    assert every - usual == {"robot_emulator", "recorder", "console"}


def test_a_mistyped_argument_starts_nothing():
    with pytest.raises(FileNotFoundError):
        read_launch_file("robot.launch.xml", config="no such file.yaml")
    with pytest.raises(ValueError, match="drivers"):
        read_launch_file("robot.launch.xml", part="driver")


def test_a_simulators_model_is_refused_on_the_robot(tmp_path, namespace):
    with robot_bench(tmp_path, namespace, parameters=PATIENT, model="sim") as bench:
        with pytest.raises(InputError, match=r"rig was sim and is now robot.*record --rig robot"):
            bench.client.estimate(bench.stack)
        assert bench.emulator.controller.end_s < 0


def test_a_launcher_that_is_killed_takes_its_nodes_along_and_the_arm_rests(tmp_path, namespace):
    parent = ["sh", "-c", '"$@"; exit', "sh"]  # For each node, in the launcher's place.
    options = {"parameters": PATIENT | {"duration_s": 10.0}, "sensor": "wrist", "prefix": parent}
    with robot_bench(tmp_path, namespace, **options) as bench:
        pids = [process.pid for process in bench.launch.processes.values()]
        nodes = [int(Path(f"/proc/{pid}/task/{pid}/children").read_text()) for pid in pids]
        killed = []

        def kill_mid_shake():
            if not killed and bench.is_mid_shake():
                killed.extend([time.monotonic(), bench.lost_s(nodes)])
                for name in bench.launch.nodes:
                    bench.launch.kill(name)

        wall_timer(bench.node, 0.02, kill_mid_shake)
        with pytest.raises(RunError):
            bench.shake_once()
        bench.wait(lambda: bench.arm.still_s < time.monotonic())
        assert bench.arm.still_s - killed[0] < 1 + bench.lost_s(nodes) - killed[1]
        bench.wait(lambda: not any(map(is_running, nodes)))


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False
