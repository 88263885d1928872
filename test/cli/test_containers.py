"""`--container` and `--tare`, in the demo and on files that others recorded."""

from pathlib import Path

import numpy as np
import pytest

import stand_ins
from active_tactile.cli.main import main
from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.shake import Shake
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.rig import SimulatedGrasp
from commands import printed_json

FIXTURES = Path(__file__).parents[1] / "fixtures"
TOLD = ("--container", "upright", "--empty-g", 30)


@pytest.fixture(scope="module")
def recorded():
    """Rows of time, angle and wrench: of the empty hand, and 10 s later of a shaken bottle."""
    grasp = SimulatedGrasp(150, 2, Conditions.holding("upright:6.4x20", fill=0.6))
    empty = grasp.empty_hand(age_s=10, duration_s=2)
    shakes = [Shake(hz, 1.0, 2.0, 1.5, 0.5) for hz in (3.4, 3.8, 3.6)]
    largest_rad = Ceiling(frequency_hz=5.0).largest_amplitude_rad
    loaded = [
        grasp.shake(Shake(one.frequency_hz, largest_rad(one), 2.0, 1.5, 0.5)) for one in shakes
    ]
    return rows_of(empty), np.vstack([rows_of(one) for one in loaded]), 1000 * grasp.contents_kg


def rows_of(samples):
    at_ns = samples.frame_stamps_ns
    angles_rad = np.interp(at_ns, samples.joint_stamps_ns, samples.angles_rad)
    return np.c_[100 + at_ns / 1e9, angles_rad, samples.channels]


def trace(path, rows):
    """The torques come first, since a wrench is known by its names."""
    header = "time_s,angle_rad,tx,ty,tz,fx,fy,fz"
    np.savetxt(path, rows[:, [0, 1, 5, 6, 7, 2, 3, 4]], "%.7f", ",", header=header, comments="")
    return path


def twist_bag(path, rows, finger_m):
    entries = []
    for time_s, angle_rad, *wrench in rows.tolist():
        time_ns = round(time_s * 1e9)
        header = {"header": stand_ins.header(time_ns)}
        twist = {"linear": stand_ins.xyz(wrench[:3]), "angular": stand_ins.xyz(wrench[3:])}
        joints = {"name": ["wrist", "left_finger"], "position": [angle_rad, finger_m]}
        entries.append(
            (time_ns, "/ft", "geometry_msgs/msg/TwistStamped", header | {"twist": twist})
        )
        entries.append((time_ns, "/joint_states", "sensor_msgs/msg/JointState", header | joints))
    return stand_ins.write_bag(path, entries)


@pytest.mark.parametrize("kind", ["trace", "bag"])
def test_a_recording_and_one_of_the_empty_hand_give_the_mass(tmp_path, recorded, kind):
    empty, loaded, mass_g = recorded
    if kind == "trace":
        files = trace(tmp_path / "empty.csv", empty), trace(tmp_path / "full.csv", loaded)
    else:
        files = twist_bag(tmp_path / "empty", empty, 0.1), twist_bag(tmp_path / "full", loaded, 0.0)
    found = printed_json("estimate", files[1], *TOLD, "--tare", files[0])
    assert (found["contents"], found["container"], found["causes"]) == ("liquid", "upright", [])
    assert found["interval_cst"][0] < 150 < found["interval_cst"][1]
    assert found["interval_mass_g"][0] < mass_g < found["interval_mass_g"][1] < 1.3 * mass_g
    assert found["width_cm"] == pytest.approx(6.4, rel=0.1)
    assert found["fill"] is None


@pytest.mark.parametrize(("column", "change", "why"), [(0, -3600, " old"), (1, 0.3, "pose")])
def test_a_stale_tare_or_one_from_another_pose_gives_no_mass(
    tmp_path, recorded, column, change, why
):
    empty, loaded = recorded[0].copy(), recorded[1]
    empty[:, column] += change
    files = trace(tmp_path / "empty.csv", empty), trace(tmp_path / "full.csv", loaded)
    found = printed_json("estimate", files[1], *TOLD, "--tare", files[0])
    assert (found["contents"], found["mass_g"], found["volume_ml"]) == ("liquid", None, None)
    assert any(why in note for note in found["notes"])


@pytest.mark.parametrize("share", [0.6, 1.0])
def test_a_saturated_force_gives_no_mass(tmp_path, recorded, share):
    loaded = recorded[1].copy()
    loaded[:, 4] = loaded[:, 4].clip(max=np.quantile(loaded[:, 4], 1 - share))
    files = trace(tmp_path / "empty.csv", recorded[0]), trace(tmp_path / "full.csv", loaded)
    found = printed_json("estimate", files[1], *TOLD, "--tare", files[0])
    assert found["mass_g"] is None
    assert any("stays at one value" in note for note in found["notes"])


def test_a_bag_of_version_3_names_its_container_and_keeps_its_tare():
    """It holds 573 g of 130 cSt, in `upright:9x15`."""
    found = printed_json("estimate", FIXTURES / "bag_v3")
    assert (found["container"], found["contents"], len(found["shakes"])) == ("upright", "liquid", 3)
    assert found["mass_g"] == pytest.approx(568.7, rel=0.01)
    assert found["interval_cst"][0] < 130 < found["interval_cst"][1]


@pytest.mark.parametrize("name", ["bag_v1", "bag_v2"])
def test_a_bag_of_an_earlier_version_takes_a_container_too(name):
    found = printed_json("estimate", FIXTURES / name, "--container", "lying:25x8")
    assert (found["container"], len(found["shakes"]), found["mass_g"]) == ("lying:25x8", 1, None)


@pytest.mark.parametrize(("contents", "named"), [("solid", "still"), ("empty", "empty")])
def test_the_demo_names_contents_that_do_not_slosh(contents, named):
    held = ["--container", "upright:11x25", "--fill", 0.8, "--contents", contents]
    found = printed_json("demo", *held, "--empty-g", 30)
    assert (found["contents"], found["container"]) == (named, "upright")
    assert (found["viscosity_cst"], found["outside_model"]) == (None, True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--tare", "empty.csv"], "use `active-tactile tare`"),
        (["--empty-g", "-1"], "mass in grams"),
        ([FIXTURES / "bag_v2", "--container", "upright:20x6.4"], "wrong order"),
        ([FIXTURES / "bag_v2", "--container", "upright", "--model", "sim"], "not both"),
        ([FIXTURES / "bag_v2", "--container", "25x8", "--tare", FIXTURES / "bag_v1"], "no wrench"),
    ],
)
def test_a_mistake_is_one_line(capsys, words, cause):
    assert main(["estimate", *map(str, words)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
