import subprocess
import sys

import pytest

import emulated_hand
from active_tactile.cli.main import main
from active_tactile.nodes.sdh_hand import SdhHand
from active_tactile.nodes.sdh_tactile import SdhTactile
from emulated_hand import PATIENCE_S

emulator = emulated_hand.emulator


@pytest.fixture
def hand_command(emulator, stack):
    stack.add(SdhTactile, port=emulator.tactile.port, silence_s=2.0)
    driver = stack.add(SdhHand, port=emulator.joints.port)
    assert stack.spin_until(lambda: "no grip" in driver.health.problem, PATIENCE_S)

    def run(*arguments, answer=""):
        code = "import sys; from active_tactile.cli.main import main; sys.exit(main())"
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [sys.executable, "-c", code, "hand", *arguments]
        with subprocess.Popen(command, text=True, **pipes) as process:
            process.stdin.write(answer)
            process.stdin.close()
            stack.spin_until(lambda: process.poll() is not None, 2 * PATIENCE_S)
            process.kill()
            return process.returncode, process.stdout.read(), process.stderr.read()

    return run


def test_it_grasps_and_opens_only_when_told_yes(emulator, hand_command, namespace):
    assert hand_command("grasp", "--json")[:2] == (0, '{"holding": true}\n')

    status, _, error = hand_command("release", "--namespace", namespace)
    assert status == 2 and "--yes" in error and emulator.joints.holding
    assert hand_command("release", "--namespace", namespace, answer="n\n")[0] == 1
    assert emulator.joints.holding

    assert hand_command("release", "--namespace", namespace, answer="y\n")[0] == 0
    assert not emulator.joints.motors_on


def test_a_bad_namespace_gets_one_line(capsys):
    assert main(["hand", "grasp", "--namespace", "my lab"]) == 2
    assert "is no namespace" in capsys.readouterr().err
