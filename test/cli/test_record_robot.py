import json
import os
import select
import signal
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pytest

from active_tactile.cli import operators, record_robot
from active_tactile.cli.main import main
from active_tactile.errors import InputError
from active_tactile.hardware import confirmations
from active_tactile.recordings.reading import read_grasps
from commands import COMMAND, wait_until_ready
from launching import launched
from robot_bench import PATIENT, SHORT_SHAKES, config_file, robot_bench


class Operator:
    """Runs the command, and presses Enter only after being asked."""

    def __init__(self, *arguments):
        command = [COMMAND, *map(str, arguments)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(command, text=True, **pipes)
        self.seen = ""

    def read_until(self, words):
        while words not in (line := self.process.stderr.readline()):
            self.seen += line
            assert line and "repeated" not in line, f"never asked {words!r}:\n{self.seen}"
        self.seen += line

    def enter(self):
        print(file=self.process.stdin, flush=True)

    def answer(self, *requests):
        for request in requests:
            self.read_until(request)
            self.enter()

    def finish(self):
        output, rest = self.process.communicate(timeout=60)
        self.seen += rest
        return self.process.returncode, output


@pytest.fixture
def operate():
    operators = []
    yield lambda *arguments: operators.append(Operator(*arguments)) or operators[-1]
    for operator in operators:
        operator.process.kill()
        operator.process.wait()


def test_an_interrupted_recording_resumes_where_it_stopped(tmp_path, namespace, operate):
    bag = tmp_path / "bag"
    command = ["record", "--rig", "robot", "--viscosity", "1,130", "--grasps", 1, "--shakes", 1]
    command += ["-o", bag, "--namespace", namespace, "--json"]
    with robot_bench(tmp_path, namespace, "iiwa_ros2", SHORT_SHAKES | PATIENT) as bench:
        first = operate(*command)
        first.read_until("open the hand")
        assert bench.hand.joints.holding
        first.enter()
        first.answer("container of 1 cSt")
        first.read_until("stand clear")
        assert bench.emulator.controller.end_s < 0, "the arm waits for the operator"
        first.enter()
        first.answer("open the hand", "container of 130 cSt", "stand clear")
        bench.wait(bench.is_mid_shake)
        first.process.send_signal(signal.SIGINT)
        interrupted_s = time.monotonic()
        assert first.finish() == (130, "")
        assert bench.emulator.controller.still_s < interrupted_s + 1
        assert bench.hand.joints.holding
        assert "s left" in first.seen
        assert "--resume" in first.seen

        second = operate(*command, "--resume")
        second.answer("open the hand", "container of 130 cSt", "stand clear", "open the hand")
        status, output = second.finish()
        assert (status, json.loads(output)["grasps"]) == (0, 2)
        assert not bench.hand.joints.motors_on

    whole = [grasp for grasp in read_grasps([bag]) if len(grasp.windows) == 2]
    assert [grasp.viscosity_cst for grasp in whole] == [1, 130]
    setup = whole[0].setup
    assert (setup["rig"], setup["pose_rad"], setup["duration_s"]) == ("robot", [0] * 7, 2)
    assert {"amplitude_rad", "sensitivity", "threshold", "grip_counts"} < set(setup)


def test_a_grasp_that_must_be_repeated_is_not_trained_on(tmp_path, namespace, operate):
    bag, notes = tmp_path / "bag", []
    command = ["record", "--rig", "robot", "--viscosity", "1", "-o", bag, "--namespace", namespace]
    with robot_bench(tmp_path, namespace, "iiwa_ros2", SHORT_SHAKES | PATIENT) as bench:
        operator = operate(*command)
        operator.answer("open the hand", "container of 1 cSt", "stand clear")
        bench.wait(bench.is_mid_shake)
        bench.hand.grip = 0.1
        operator.read_until("must be repeated")
        operator.read_until("open the hand")
        operator.process.send_signal(signal.SIGINT)
        operator.finish()
    assert list(read_grasps([bag], notify=notes.append)) == []
    assert any("failed, so is left out" in note for note in notes)


def test_a_rig_with_no_hand_records_any_label_and_a_further_topic(tmp_path, namespace, operate):
    bag = tmp_path / "bag"
    command = ["record", "--rig", "robot", "--label", "mass_kg=0.6", "--grasps", 1, "--shakes", 0]
    command += ["--temperature", 20, "--topic", "heartbeat", "-o", bag, "--namespace", namespace]
    config = config_file(tmp_path, SHORT_SHAKES | PATIENT)
    arguments = {"namespace": namespace, "config": config, "sensor": "wrist", "dry_run": True}
    with launched("robot.launch.xml", arm="iiwa_ros2", **arguments):
        wait_until_ready(namespace)
        operator = operate(*command)
        operator.answer("Fix the container of mass_kg 0.6", "stand clear")
        assert operator.finish()[0] == 0, operator.seen
    assert "hand" not in operator.seen
    (grasp,) = read_grasps([bag])
    assert grasp.labels == {"mass_kg": 0.6, "temperature_c": 20}
    assert (grasp.setup["sensor"], grasp.windows[0].channels.shape[1]) == ("wrench", 6)
    assert "further/" in (bag / "metadata.yaml").read_text()


def test_an_enter_pressed_before_the_question_is_no_answer(stack, monkeypatch):
    keys, terminal = os.openpty()
    asked_s = time.monotonic()
    with os.fdopen(terminal) as stdin, os.fdopen(keys, "wb", buffering=0) as keyboard:
        monkeypatch.setattr(sys, "stdin", stdin)
        keyboard.write(b"\n\n")
        assert select.select([stdin], [], [], 30)[0]
        threading.Timer(0.3, keyboard.write, [b"\n"]).start()
        operators.Operator(stack, []).confirm(confirmations.RELEASE)
    assert time.monotonic() - asked_s >= 0.3


def test_a_recording_does_not_go_on_with_another_set_up():
    client = SimpleNamespace(setup={"amplitude_rad": 0.02})
    session = record_robot._Session(client, None, None, {"amplitude_rad": 0.04})
    with pytest.raises(InputError, match=r"amplitude_rad 0\.04, which is now 0\.02"):
        session.record([])


@pytest.mark.parametrize(("options", "cause"), [([], "add --resume"), (["--resume"], "bag")])
def test_a_folder_that_is_no_recording_is_left_alone(tmp_path, capsys, options, cause):
    command = ["record", "--rig", "robot", "--viscosity", "1", "-o", str(tmp_path), *options]
    assert main(command) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
