import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from rclpy.node import Node

from active_tactile.cli.main import main
from active_tactile.errors import InputError
from active_tactile.nodes.clients.stack import open_stack
from active_tactile.nodes.settings.launch_settings import resolve
from active_tactile.nodes.settings.unknown_parameters import refuse_strays
from active_tactile.resources import share_path
from active_tactile.tables.parameter_file import read_settings
from graph_probe import PATIENCE_S
from launching import installed, read_launch_file

SENSOR_FILES = sorted(share_path("config/sensors").glob("*.yaml"))


@pytest.fixture
def config(tmp_path):
    """Writes a parameter file from pairs of a heading and its one line."""

    def write(*sections, name="rig.yaml"):
        text = "".join(f"{head}:\n  ros__parameters:\n    {line}\n" for head, line in sections)
        (tmp_path / name).write_text(text)
        return str(tmp_path / name)

    return write


def value(node, name, launch="robot", **given):
    return resolve(launch, given).parameters[node][name].value


def test_a_given_argument_beats_the_users_file_which_beats_the_shipped_ones(config):
    file = config(("/**", "policy: random"), ("/**", "silence_s: 2"))
    assert value("action_selector", "policy", "sim") == "active"
    assert value("action_selector", "policy", "sim", config=file) == "random"
    assert value("action_selector", "policy", "sim", config=file, policy="active") == "active"
    assert value("action_selector", "silence_s", "sim", config=file) == 2
    # ROS would let the arm's `/**` win here, since config/sim.yaml has used this heading before.
    file = config(("/**/preprocessor", "rocking_joint: joint_6"))
    assert value("preprocessor", "rocking_joint", "sim", config=file) == "joint_6"


@pytest.mark.parametrize(
    ("launch", "given", "model"),
    [
        ("sim", {}, "sim"),
        ("sim", {"method": "gaussian"}, "paper"),
        ("sim", {"method": "gaussian", "model": "mine.npz"}, "mine.npz"),
        ("gazebo", {"method": "particle"}, "paper-gazebo"),
        ("gazebo", {"model": "paper"}, "paper-gazebo"),
        ("robot", {"method": "particle", "dry_run": "true"}, "paper"),
        ("robot", {"method": "particle"}, "none"),
    ],
)
def test_the_papers_methods_take_the_papers_model_unless_one_is_named(launch, given, model):
    for node in ("preprocessor", "belief_estimator", "action_selector"):
        assert value(node, "model", launch, **given) == model


def test_a_nodes_own_heading_beats_a_wildcard_wherever_it_stands(config):
    file = config(("/**/arm_shaker", "amplitude_rad: 2e-2"), ("/**", "amplitude_rad: 0.03"))
    assert value("arm_shaker", "amplitude_rad", config=file) == 0.02
    assert value("preprocessor", "amplitude_rad", config=file) == 0.03


@pytest.mark.parametrize("namespace", ["/", "/lab", "/lab/left"])
def test_a_heading_reaches_the_nodes_that_it_reaches_in_ros(config, namespace):
    headings = [
        "/**",
        "/*",
        "a",
        "/a",
        "b",
        "/**/a",
        "/*/a",
        "lab/a",
        "/lab/*",
        "/lab/**",
        "/*/*/a",
    ]
    file = config(*((heading, f"p{index}: 1") for index, heading in enumerate(headings)))
    ours = {one.name for one in read_settings(Path(file)) if one.reaches(namespace, "a")}
    with open_stack(namespace, [file]) as stack:
        node = stack.add(partial(Node, "a", automatically_declare_parameters_from_overrides=True))
        assert ours == {name for name in node.get_parameters_by_prefix("") if name[0] == "p"}


@pytest.mark.parametrize("sensor", ["sdh", *(file.stem for file in SENSOR_FILES)])
def test_only_a_rig_with_an_sdh_starts_the_hands_nodes_and_waits_for_them(sensor):
    started = {node.name for node in read_launch_file("robot.launch.xml", sensor=sensor)}
    assert ("sdh_hand" in started) == ("sdh_tactile" in started) == (sensor == "sdh")
    assert {*value("action_selector", "required_nodes", sensor=sensor)} == started - {
        "action_selector"
    }
    assert not value("preprocessor", "sensor_topic", sensor=sensor, dry_run="true").startswith("/")


@pytest.mark.parametrize("kind", ["arm", "sensor"])
def test_every_setting_of_a_shipped_profile_reaches_a_node(kind):
    for file in share_path(f"config/{kind}s").glob("*.yaml"):
        assert not refuse_strays(read_settings(file), "/")


def test_a_port_for_every_node_is_the_consoles(config):
    file = config(("/**", "port: 8080"))
    assert value("console", "port", config=file) == 8080
    assert value("sdh_hand", "port", config=file) == "/dev/sdh_hand"


def test_no_file_lets_a_dry_run_reach_hardware(config):
    file = config(("/**", "isolated: false"), ("/**/sdh_hand", "port: /dev/ttyUSB1"))
    assert value("sdh_hand", "port", config=file) == "/dev/ttyUSB1"
    assert value("sdh_hand", "port", config=file, dry_run="true").startswith("/tmp/")
    assert value("arm_shaker", "isolated", config=file, dry_run="true")


@pytest.mark.parametrize(
    ("heading", "line", "words"),
    [
        ("/**/arm_shakr", "amplitude_rad: 0.02", "write `/**/arm_shaker`"),
        ("/**/selector", "policy: random", "write `/**/action_selector`"),
        ("/**/wiggler", "amplitude_rad: 0.02", "write `/**`"),
        ("active_tactile", "policy: random", "write `/**`"),
        ("/*", "amplitude_rad: 0.02", "write `/**`"),
        ("arm_shaker", "amplitude_rad: 0.02", "write `/**/arm_shaker`"),
        ("/lba/arm_shaker", "amplitude_rad: 0.02", "namespace /lab"),
        ("/**", "amp: 0.02", "write `amplitude_rad`"),
        ("/**", "Amplitude: 0.02", "write `amplitude_rad`"),
        ("/**", "amplitude_deg: 1", "write `amplitude_rad`"),
        ("/**", "polcy: random", "write `policy`"),
        ("/**/arm_shaker", "wobble: 1", "arm_shaker has no parameter `wobble`; the nearest"),
        ("/**/arm_shaker", "policy: random", "to reach action_selector"),
        ("/**", "amplitude_rad: 2", "must be 0.005 to 0.2 rad"),
        ("/**", "amplitude_rad: 0,02", 'not "0,02"'),
        ("/**", "amplitude_rad:", "has no value"),
        ("/**", "joints: lbr_A1", "must be a list"),
    ],
)
def test_a_setting_that_would_be_lost_stops_the_launch(config, heading, line, words):
    with pytest.raises(InputError, match=r"rig\.yaml, line 3") as refusal:
        resolve("robot", {"config": config((heading, line)), "namespace": "lab"})
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("amplitude_rad: 0.02", "not under a node's heading"),
        ("/**:\n  ros_parameters:\n    amplitude_rad: 0.02", "not under a node's heading"),
        ("/**:\n  ros__parameters:\n    rest_s: 1\n    rest_s: 2", "again"),
        ("/**:\n\tros__parameters:", "line 2 is not YAML"),
        ("&a {b: *a}", "nested"),
    ],
)
def test_a_file_that_is_laid_out_wrongly_is_named(tmp_path, text, words):
    (tmp_path / "rig.yaml").write_text(text)
    with pytest.raises(InputError, match=words):
        resolve("sim", {"config": str(tmp_path / "rig.yaml")})


def test_a_file_may_serve_other_packages_hosts_and_rigs_too(config):
    file = config(
        ("/**", "robot_description: x"),
        ("/**", "use_sim_time: false"),
        ("/**/joint_trajectory_controller", "joints: [a, b]"),
        ("/**/arm_controller", "joints: [a, b]"),
        ("controller_manager", "update_rate: 100"),
        ("/camera/preprocessor", "gamma: 2.2"),
        ("/**/ft_driver", "frame_id: wrist"),
        ("/**/sim_rig", "speed: 2"),
        ("/**/preprocessor", "qos_overrides./x.subscription.depth: 5"),
        ("/left/sdh_hand", "port: /dev/left"),
        ("/right/sdh_hand", "port: /dev/right"),
    )
    settings = resolve("robot", {"config": file, "namespace": "left", "part": "estimation"})
    assert [setting.name for setting in settings.left] == ["robot_description", "port"]
    assert settings.parameters["sdh_hand"]["port"].value == "/dev/left"
    assert settings.parameters["preprocessor"]["qos_overrides./x.subscription.depth"].value == 5
    assert value("sdh_hand", "port", config=file, ros_namespace="/right", namespace="/right")


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"dryrun": "true"}, "the nearest is `dry_run`"),
        ({"dry_run": "ture"}, "true or false"),
        ({"amplitude_rad": "0.02"}, "config:=FILE"),
        ({"viscosity": "130"}, "dry_run:=true"),
        ({"sensor": "wrist", "hand_port": "/dev/x"}, "the SDH as its sensor"),
        ({"arm": "lrb"}, "one of dlr"),
        ({"method": "gauss"}, "one of joint"),
    ],
)
def test_an_argument_that_would_be_lost_stops_the_launch(given, words):
    with pytest.raises(InputError, match=words):
        resolve("robot", given)


def test_a_launch_file_that_includes_ours_keeps_its_own_arguments():
    resolve("robot", {"use_rviz": "true", "arm_ip": "x", "config_file": "y"}, included=True)
    assert "dry_run" not in resolve("teach", {"dry_run": "true"}, included=True).variables
    with pytest.raises(InputError, match="dry_run"):
        resolve("robot", {"dryrun": "true"}, included=True)


def test_an_arm_may_be_the_users_file_in_their_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    text = share_path("config/arms/lbr.yaml").read_text().replace("lbr_A", "mine_")
    (tmp_path / "arm.yaml").write_text(text, encoding="utf-8-sig")
    assert value("preprocessor", "rocking_joint", arm="~/arm.yaml") == "mine_7"
    with pytest.raises(FileNotFoundError):
        resolve("robot", {"config": "~$rig.yaml"})


@pytest.mark.parametrize("folder", ["0308", "1e3", "y", "null", "a: 'b\" #c", "Öl 🧴"])
def test_a_path_reaches_its_node_as_the_text_that_was_typed(tmp_path, folder, capsys):
    assert (
        main(["settings", "sim.launch.xml", f"record:={folder}", "--write-into", str(tmp_path)])
        == 0
    )
    variables = json.loads(capsys.readouterr().out)
    assert variables["recorded"] == "true"
    with open_stack("lab", [Path(variables["parameters"])]) as stack:
        node = partial(Node, "recorder", automatically_declare_parameters_from_overrides=True)
        assert stack.add(node).get_parameter("bag").value == folder


@pytest.mark.parametrize(
    "file", sorted(share_path("launch").glob("*.xml")), ids=lambda file: file.name
)
def test_every_node_of_a_launch_file_is_given_its_parameters(file):
    required = {"bag": "a bag"} if "replay" in file.name else {}
    assert read_launch_file(file.name, **required)


def test_a_node_that_is_run_by_itself_refuses_a_misspelt_parameter():
    script = installed("lib/active_tactile/preprocessor")
    command = [sys.executable, script, "--ros-args", "-p", "amp:=0.01", "-p", "speed:=2"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
    assert result.returncode == 2
    assert "preprocessor has no parameter `amp`; write `amplitude_rad`" in result.stderr
