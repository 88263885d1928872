"""`estimate` on recordings, beside the run that made them."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from active_tactile.cli.main import main
from active_tactile.hardware.shake import Shake
from active_tactile.inference import load_model
from active_tactile.resources import model_path
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.rig import SimulatedGrasp
from commands import printed_json

WITHOUT_ROS = (
    "import sys; sys.modules['rclpy'] = None; from active_tactile.cli.main import main; "
    "sys.exit(main(sys.argv[1:]))"
)


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    bag = tmp_path_factory.mktemp("estimate") / "run"
    truth = ["--viscosity", 130, "--fill", 0.4, "--known-fill", 0.4, "--seed", 3]
    return bag, printed_json("demo", *truth, "--seconds", 14, "--record", bag)


def test_a_goal_keeps_to_its_seconds_and_reports_each_shake(live):
    found = live[1]
    periods_s = [shake["duration_s"] + shake["rest_s"] for shake in found["shakes"]]
    assert 7 < sum(periods_s) <= found["seconds"] + 1e-3 < 14.1
    assert all(0 < shake["amplitude_rad"] <= 0.08 for shake in found["shakes"])
    assert (found["fill"], found["interval_fill"]) == (0.4, [0.4, 0.4])
    assert found["interval_cst"][0] < 130 < found["interval_cst"][1] < 260
    assert not found["outside_model"]


def test_a_bag_gives_the_live_result_with_no_ros(live):
    command = [sys.executable, "-c", WITHOUT_ROS, "estimate", live[0], "--json"]
    printed = subprocess.run(command, capture_output=True, check=True, text=True)
    again = json.loads(printed.stdout)
    assert "Warning" not in printed.stderr
    for key in ("viscosity_cst", "interval_cst", "fill", "shakes"):
        assert again[key] == (live[1][key] if key == "shakes" else pytest.approx(live[1][key]))
    assert again["labels"]["viscosity_cst"] == 130


def test_a_replay_knows_the_fill_that_the_goal_knew(live):
    again = printed_json("replay", live[0])
    assert again["interval_fill"] == [0.4, 0.4]
    assert again["interval_cst"] == pytest.approx(live[1]["interval_cst"])


def test_limits_cut_a_recording_short(live):
    assert len(printed_json("estimate", live[0], "--shakes", 1)["shakes"]) == 1


def test_a_model_of_another_set_up_flags_the_result(live, tmp_path):
    model = load_model(model_path("sim"))
    setup = model.metadata["setup"] | {"rig": "gazebo"}
    replace(model, metadata=model.metadata | {"setup": setup}).save(tmp_path / "other.npz")
    found = printed_json("estimate", live[0], "--model", tmp_path / "other.npz")
    assert found["outside_model"]
    assert "rig was gazebo and is now sim" in found["causes"][0]


def test_a_trace_needs_a_model_of_its_sensor_and_then_gives_its_liquid(tmp_path, capsys):
    grasp, rows = SimulatedGrasp(200, 5, Conditions(sensor="wrist")), []
    for frequency_hz in (0.5, 1.0, 0.8):
        samples = grasp.shake(Shake(frequency_hz))
        at_ns = samples.frame_stamps_ns
        angles = np.interp(at_ns, samples.joint_stamps_ns, samples.angles_rad)
        rows.append(np.c_[at_ns / 1e9, angles, samples.channels[:, 3:]])
    trace = tmp_path / "oil.csv"
    np.savetxt(trace, np.vstack(rows), "%.6f", ",", header="time_s,angle_rad,x,y,z", comments="")
    assert main(["estimate", str(trace)]) == 2
    assert "give --model" in capsys.readouterr().err
    assert "the SDH pads" in printed_json("estimate", trace, "--model", "sim")["causes"][0]
    assert main(["train", "--bottle", "25x8", "-o", f"{tmp_path}/bottle.npz"]) == 0
    found = printed_json("estimate", trace, "--model", tmp_path / "bottle.npz")
    assert found["interval_cst"][0] < 200 < found["interval_cst"][1] < 1000
    assert not found["outside_model"]
    assert [one["frequency_hz"] for one in found["shakes"]] == pytest.approx(
        [0.5, 1, 0.8], abs=0.01
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--model", "sim"], "needs a RECORDING"),
        (["--ring-down"], "needs a RECORDING"),
        (["bag", "--namespace", "sim"], "not both"),
        ([""], "recording's path"),
        (["--known-fill", "50"], "between 0 and 1"),
        (["--seconds", "0"], "positive number"),
        (["missing.csv"], "missing.csv"),
    ],
)
def test_a_mistake_is_one_line_and_sends_no_goal(capsys, words, cause):
    assert main(["estimate", *words]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
