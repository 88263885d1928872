import resource
import subprocess
import sys
from itertools import islice

import pytest

from active_tactile.errors import InputError, RunError
from active_tactile.nodes.clients.goal import GoalClient
from active_tactile.nodes.recorder import Recorder
from active_tactile.recordings.reading import read_grasps
from launching import launched


def test_every_finished_shake_survives_kill_9(tmp_path):
    bag, notes = tmp_path / "bag", []
    command = [sys.executable, "-uc", "from active_tactile.cli.main import main; main()"]
    with subprocess.Popen(
        [*command, "demo", "--shakes", "10", "--record", bag], stdout=subprocess.PIPE
    ) as demo:
        try:
            rows = (line.split() for line in demo.stdout)
            shown_hz = [float(row[1]) for row in islice(filter(is_shake, rows), 3)]
        finally:
            demo.kill()
    (grasp,) = read_grasps([bag], notify=notes.append)
    kept_hz = [window.frequency_hz for window in grasp.windows]
    assert len(shown_hz) == 3
    assert kept_hz[:3] == pytest.approx(shown_hz, abs=0.01)
    assert grasp.viscosity_cst == 30
    assert "cut short" in notes[0]


def is_shake(row):
    return row[0].isdigit()


def test_a_full_disk_ends_the_goal_and_keeps_the_bag(tmp_path, stack, namespace):
    bag, finished_hz = tmp_path / "bag", []

    def fill_disk_after_three(feedback):
        finished_hz.append(feedback.shake.frequency_hz)
        if len(finished_hz) == 3:
            size = (bag / "bag.mcap").stat().st_size + 5000
            resource.prlimit(launch.processes["recorder"].pid, resource.RLIMIT_FSIZE, (size, size))

    options = {"record": bag, "namespace": namespace, "model": "none", "speed": 50}
    with launched("sim.launch.xml", separately=True, **options) as launch:
        client = stack.add(GoalClient)
        client.wait_until_ready(stack, 120)
        with pytest.raises(RunError, match=r"cannot write to .*bag.* are kept"):
            client.estimate(
                stack, frequencies_hz=[0.6, 0.9] * 20, on_feedback=fill_disk_after_three
            )
    (grasp,) = read_grasps([bag])
    assert [window.frequency_hz for window in grasp.windows][:2] == finished_hz[:2]


def test_an_existing_bag_is_not_overwritten(tmp_path, stack):
    with pytest.raises(InputError, match="exists"):
        stack.add(Recorder, bag=str(tmp_path))
