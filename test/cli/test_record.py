import json
import os
import subprocess
import time

import pytest

from active_tactile.cli.main import main
from active_tactile.recordings.options import ReadOptions
from active_tactile.recordings.reading import open_recording, read_grasps
from active_tactile.simulation.rig import CEILING, REVISION
from commands import COMMAND


@pytest.fixture
def record(capsys):
    def run(words, status=0):
        assert main(["record", *words.split()]) == status
        output = capsys.readouterr()
        assert status == 0 or len(output.err.splitlines()) == 1
        return output.err if status else output.out

    return run


@pytest.mark.parametrize(
    ("words", "grasps"),
    [
        ("--rig sim", 15),
        ("--rig robot", 15),
        ("--rig robot --calibration --viscosity 1,3,10,30,100,300,1000 --grasps 2", 42),
    ],
)
def test_a_calibration_takes_three_fills_and_fifteen_minutes_at_most(record, words, grasps):
    plan = json.loads(record(f"{words} --plan --json"))
    assert plan["grasps"] == grasps
    assert 10 * 60 < plan["seconds"] <= 15 * 60
    assert {specimen["fill"] for specimen in plan["specimens"]} == {0.3, 0.5, 0.7}
    most_rad, most_hz = (0.04, 1.1) if "robot" in words else (0.08, 2.5)
    assert max(shake["amplitude_rad"] for shake in plan["schedule"]) <= most_rad
    assert max(shake["frequency_hz"] for shake in plan["schedule"]) <= most_hz


def test_named_liquids_alone_get_five_grasps_of_ten_usual_shakes(record):
    said = record("--rig robot --viscosity 1,130 --label drink=water,oil --plan")
    assert "5 grasps of each" in said and "130 cSt, drink oil" in said
    assert said.count("0.040 rad for 5 s") == 10


@pytest.mark.parametrize(("sensor", "channels"), [("sdh", 486), ("wrist", 6)])
def test_a_bag_holds_the_plans_shakes_and_labels(record, tmp_path, sensor, channels):
    words = f"--rig sim --viscosity 40 --fill 0.35,0.6 --bottle 20x7 --sensor {sensor}"
    words += " --minutes 0.7 --temperature 21.5 --label batch=A --seed 1 --json"
    plan = json.loads(record(f"{words} --plan"))
    assert json.loads(record(f"{words} -o {tmp_path}/bag"))["shakes"] == plan["shakes"]
    low, high = read_grasps([tmp_path / "bag"])
    assert low.labels == {
        "viscosity_cst": 40,
        "fill": 0.35,
        "bottle": "20x7",
        "temperature_c": 21.5,
        "batch": "A",
        "mass_kg": pytest.approx(0.269, abs=0.001),
    }
    assert high.labels["fill"] == 0.6
    assert low.setup["simulator_revision"] == REVISION
    assert [vars(window.commanded) for window in low.windows] == plan["schedule"]
    assert not any(CEILING.flaw(window.commanded) for window in high.windows)
    assert high.windows[0].channels.shape[1] == channels


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--rig robot", "name the liquids"),
        ("--rig sim --fill 50", "share of the bottle"),
        ("--rig sim --fill 0.95", "0.1 to 0.9"),
        ("--rig sim --bottle 8x25", "wrong order"),
        ("--rig sim --label mass_kg=1,2", "add --viscosity"),
        ("--rig sim --viscosity 1,2,3 --label mass_kg=1,2", "mass_kg has 2 values"),
        ("--rig sim --viscosity 1,2 --label mass_kg=1,2kg", "numbers or as names"),
        ("--rig sim --viscosity 1 --label viscosity_cst=2", "twice"),
        ("--rig sim --viscosity 1 --label heavy", "NAME=VALUE"),
        ("--rig sim --viscosity 1 --temperature 294", "Celsius"),
        ("--rig sim --viscosity 1 --label bottle=20x7", "--bottle"),
        ("--rig sim --viscosity 5,5 --label temperature_c=20,30", "only in their temperature"),
        ("--rig sim --shakes 3", "plans its own"),
        ("--rig sim --grasps 5", "--minutes 19"),
        ("--rig sim --topic /camera", "--rig robot"),
        ("--rig robot --viscosity 1 --sensor wrist", "its launch"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_bag(record, tmp_path, words, cause):
    assert cause in record(f"{words} -o {tmp_path}/bag", status=2)
    assert not (tmp_path / "bag").exists()


def test_nothing_outlives_a_killed_recording_and_its_grasps_are_kept(tmp_path):
    bag = tmp_path / "bag"
    words = "record --rig sim --viscosity 30 --grasps 10000 --shakes 0 -o"
    with subprocess.Popen([COMMAND, *words.split(), bag], start_new_session=True) as recording:
        while sum(file.stat().st_size for file in bag.glob("*.mcap")) < 100_000:
            assert recording.poll() is None
            time.sleep(0.05)
        recording.kill()
    with pytest.raises(ProcessLookupError):
        os.killpg(recording.pid, 0)
    assert any(grasp.windows for grasp in read_grasps([bag]))


def test_an_upright_container_is_shaken_around_its_resonance_at_a_wrist(record, tmp_path):
    record(f"--rig sim --container box:7x7.5x20 --viscosity 40 --grasps 1 -o {tmp_path}/bag")
    with open_recording([tmp_path / "bag"], ReadOptions()) as recording:
        (recorded,) = recording.grasps()
    grasp = recorded.as_grasp()
    assert (recorded.container, grasp.labels["bottle"]) == ("upright", "box:7x7.5x20")
    assert len(grasp.windows) == 10 and grasp.windows[0].channels.shape[1] == 6
    assert grasp.windows[0].frequency_hz == pytest.approx(3.34, abs=0.02)
    assert "give one" in record("--rig sim --container upright --bottle 25x8 --plan", 2)
    assert "wrong order" in record("--rig sim --container upright:20x6.4 --plan", 2)
