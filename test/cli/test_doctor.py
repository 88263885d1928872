import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_msgs.msg import String

from active_tactile.cli.main import main
from active_tactile.hardware.checks import findings
from active_tactile.inference import load_model
from active_tactile.nodes import arm_shaker
from active_tactile.nodes.clients import discovery
from active_tactile.nodes.clients.arm_checks import check_arm
from active_tactile.nodes.clients.checkup import Options, check_rig
from active_tactile.nodes.clients.model_checks import check_model
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.sdh_tactile import LATE
from active_tactile.nodes.settings.config_files import check_names, given_to
from active_tactile.nodes.support.health import Health, wall_timer
from active_tactile.resources import model_path, share_path
from active_tactile.simulation.hand_emulator import HandEmulator
from console_bench import spinning
from robot_bench import config_file, emulated

JOINTS = tuple("abcdefg")


@pytest.fixture(autouse=True)
def no_stack_to_wait_for(monkeypatch):
    monkeypatch.setattr(discovery, "DISCOVERY_S", 0.5)


def robot_model(folder, **setup):
    model = load_model(model_path("sim"))
    metadata = {**model.metadata, "setup": {"rig": "robot", "amplitude_rad": 0.04, **setup}}
    replace(model, metadata=metadata).save(folder / "model.npz")
    return str(folder / "model.npz")


def doctor(capsys, tactile, hand, *options):
    ports = ["--tactile-port", str(tactile), "--hand-port", str(hand)]
    status = main(["doctor", "--json", *ports, *options])
    report = json.loads(capsys.readouterr().out)
    assert all(one["remedy"] for one in report["findings"] if one["level"] != "ok")
    assert status == (not report["ready"])
    return [f"{one['level']}: {one['text']}: {one['remedy']}" for one in report["findings"]]


def troubles(found):
    return [f"{one.text}: {one.remedy}" for one in found if one.level != "ok"]


def test_a_sound_rig_passes_and_nothing_moves(tmp_path, namespace, capsys):
    model = robot_model(tmp_path, pose_rad=[0.01] * 7, sensitivity=0.5)
    with emulated(tmp_path, namespace) as rig:
        fingers_deg = rig.hand.joints.angles_deg
        options = ["--model", model, "--namespace", namespace]
        found = doctor(capsys, tmp_path / "tactile", tmp_path / "hand", *options)
        assert rig.controller.end_s == -np.inf
        assert (rig.hand.joints.angles_deg == fingers_deg).all()
        assert not [line for line in rig.hand.joints.commands if "=" in line]
    assert not [line for line in found if line.startswith("problem")]
    for fact in ("firmware", "frames a second", "none of them is dead", "7 joints", "0.6° from"):
        assert any(fact in line for line in found)


def test_frames_that_are_late_only_for_a_moment_are_waited_for(stack, namespace):
    node = stack.add(partial(Node, "sdh_tactile"))
    health = Health(node, LATE)
    topics.PARAMETERS.publisher(node).publish(
        String(data=json.dumps({"node": "sdh_tactile", "parameters": {}}))
    )
    wall_timer(node, 5.0, lambda: setattr(health, "problem", "the cable is loose"))
    with spinning(stack):
        first = next(check_rig(Options(namespace=namespace)))
    assert (first.level, first.text) == ("problem", "the cable is loose")


def test_swapped_cables_the_wrong_arm_and_a_simulators_model_are_named(tmp_path, namespace, capsys):
    with emulated(tmp_path, namespace, arm="iiwa_ros2"):
        options = ["--model", "sim", "--namespace", namespace]
        found = doctor(capsys, tmp_path / "hand", tmp_path / "tactile", *options)
    problems = [line for line in found if line.startswith("problem")]
    expected = ["swap", "swap", "uses /joint_states", "/iiwa_arm_controller/", "record --rig robot"]
    assert [fact in line for fact, line in zip(expected, problems, strict=True)] == [True] * 5


@pytest.mark.parametrize("text", [None, "joints: [a", "amplitude_rad: 0.1"])
def test_a_bad_config_file_gets_one_line(tmp_path, capfd, text):
    if text:
        (tmp_path / "rig.yaml").write_text(text)
    assert main(["doctor", "--config", str(tmp_path / "rig.yaml")]) == 2
    (line,) = capfd.readouterr().err.splitlines()
    assert "rig.yaml" in line


def test_a_misspelt_parameter_is_found(tmp_path, namespace):
    config = config_file(tmp_path, {"amplitude": 0.02, "max_shakes": 3, "use_sim_time": False})
    (finding,) = troubles(check_names(config, namespace))
    assert "`amplitude`" in finding and "write `amplitude_rad`" in finding


def test_faults_of_the_hand_are_found(tmp_path):
    rng = np.random.default_rng(0)
    pressed = np.zeros(486)
    pressed[282:300] = 1  # three rows of the thumb's tip
    pressed[290] = 0

    def source(_):
        return (pressed * rng.normal(1000, 10, 486)).astype(np.uint16)

    with HandEmulator(tmp_path / "t", tmp_path / "j", source, holding=True) as hand:
        hand.tactile.firmware, hand.joints.temperature_c = 250, 66
        hand.tactile.scanned[3] = False
        old, masked, broken = troubles(findings.check_tactile(hand.tactile.port))
        motors, heat = troubles(findings.check_joints(hand.joints.port, 65))
    assert "268 or later" in old
    assert "finger_0 proximal row 0 column 3" in masked
    assert "dead: thumb distal row 7 column 2" in broken
    assert "motors are on" in motors
    assert "66 °C" in heat
    assert "does not exist" in troubles(findings.check_tactile(hand.tactile.port))[0]
    assert "threshold" in findings.judge_frame_rate(16).remedy


def test_a_model_is_compared_by_name_and_joint_by_joint(tmp_path):
    model = robot_model(tmp_path, pose_rad=[0, 0.5, 0, 0, 0, 0, 0])
    setup = {"rig": "robot", "amplitude_rad": 0.03, "pose_rad": [0.0] * 7}
    amplitude, pose = troubles(check_model(model, setup, JOINTS))
    assert "amplitude_rad 0.04, which is now 0.03" in amplitude
    assert pose.endswith("move b from 0.0° to 28.6°")
    assert "absent.npz" in troubles(check_model(str(tmp_path / "absent.npz"), setup, JOINTS))[0]


def test_a_controller_that_would_ignore_or_jolt_is_found(stack):
    def controller(**options):
        node = Node("controller", **(options | {"start_parameter_services": True}))
        node.declare_parameter("joints", ["A1", "A2"])
        node.declare_parameter("open_loop_control", False)
        topics.TRAJECTORY.subscribe(node, print)
        states = topics.JOINT_STATES.publisher(node)
        message = topics.JOINT_STATES.type(name=["A1", "A2"], position=[0.0, 0.0])
        node.create_timer(0.02, lambda: states.publish(message))
        return node

    def report():
        values = [KeyValue(key="controller.state", value="inactive")]
        status = DiagnosticStatus(name="controller_manager: Controllers Activity", values=values)
        diagnostics.publish(DiagnosticArray(status=[status]))

    theirs = stack.add(controller)
    node, names = stack.add(partial(Node, "doctor")), ("lbr_A1", "lbr_A2")
    settings = arm_shaker.Settings(joints=names, rocking_joint="lbr_A2")
    assert "without limits" in troubles(check_arm(stack, node, settings)[0])[0]
    limits = ("position_limits_deg", "speed_limits_deg_s", "acceleration_limits_deg_s2")
    settings = replace(settings, **dict.fromkeys(limits, (100, 100)))
    names, unknown, ignored, jolt = troubles(check_arm(stack, node, settings)[0])
    assert "may not be an active controller" in unknown
    assert "lack lbr_A1, lbr_A2 and name A1, A2" in names
    assert "it drives A1, A2" in ignored
    assert "`open_loop_control` to true in the driver's controllers YAML" in jolt

    # Without control_msgs its state is of no known type, but its manager says what it is.
    theirs.create_publisher(topics.PARAMETERS.type, "controller_state", 1)
    diagnostics = topics.DIAGNOSTICS.publisher(theirs)
    theirs.create_timer(0.2, report)
    _, inactive, unread, *_ = troubles(check_arm(stack, node, settings)[0])
    assert "controller is not active" in inactive
    assert "install control_msgs" in unread


def arm_troubles(stack, namespace, arm, **parameters):
    given = given_to("arm_shaker", f"/{namespace}", [share_path(f"config/arms/{arm}.yaml")])
    settings = arm_shaker.Settings(**given, **parameters)
    return troubles(check_arm(stack, stack.add(partial(Node, "doctor")), settings)[0])


@pytest.mark.parametrize(
    ("arm", "faults", "expected"),
    [
        (
            "lbr",
            {"inactive": True, "open_loop": True},
            ["`open_loop` to false in its lbr_system_config.yaml", "switch_controllers --activate"],
        ),
        ("ur5e", {"speed_scale": 0.5, "loss": 0.3}, ["at 50% of its speed", "messages are lost"]),
        ("fr3", {"sag_rad": 0.01}, ["sags 0.6° from its command: declare the hand"]),
    ],
)
def test_what_real_drivers_do_is_found(tmp_path, namespace, stack, arm, faults, expected):
    parameters = {f"emulated_{name}": value for name, value in faults.items()}
    with emulated(tmp_path, namespace, arm, sensor="wrist", **parameters):
        found = arm_troubles(stack, namespace, arm)
    assert [any(fact in line for line in found) for fact in expected] == [True] * len(expected)
    assert len([line for line in found if "lost" not in line and "clock" not in line]) <= len(
        expected
    )


def test_a_program_that_only_watches_the_topic_is_no_controller(tmp_path, namespace, stack):
    echo = stack.add(partial(Node, "_ros2cli_4711"))
    echo.create_subscription(
        topics.TRAJECTORY.type, "/iiwa_arm_controller/joint_trajectory", print, 1
    )
    with emulated(tmp_path, namespace, "iiwa_ros2", sensor="wrist", trajectory_topic="elsewhere"):
        assert "no controller listens" in arm_troubles(stack, namespace, "iiwa_ros2")[-1]


def test_a_rig_with_no_hand_is_checked_through_its_own_sensor(tmp_path, namespace, capsys):
    options = ["--sensor", "wrist", "--arm", "fr3", "--namespace", namespace]
    model = robot_model(tmp_path)
    with emulated(tmp_path, namespace, "fr3", sensor="wrist"):
        found = doctor(capsys, "absent", "absent", *options, "--model", model)
    assert "wrist/wrench gives 6 channels" in found[0]
    (problem,) = [line for line in found if line.startswith("problem")]
    assert "recorded with the sensor `sdh`, and this is `wrench`" in problem


@pytest.mark.parametrize("prepared", [False, True])
def test_an_upright_container_needs_the_wrist_joint_and_fast_shakes(
    tmp_path, namespace, capsys, prepared
):
    lines = {"rocking_joint": "wrist_2_joint", "max_frequency_hz": 4.0} if prepared else {}
    config, container = config_file(tmp_path, lines | {"seed": 0}), "upright:6.4x20"
    options = ["--sensor", "wrist", "--arm", "ur5e", "--namespace", namespace]
    options += ["--config", str(config), "--container", container]
    with emulated(tmp_path, namespace, "ur5e", config, sensor="wrist", container=container):
        found = doctor(capsys, "absent", "absent", *options)
    problems = [line for line in found if line.startswith("problem")]
    remedies = [] if prepared else ["`rocking_joint: wrist_2_joint`", "`max_frequency_hz: 4.0`"]
    assert len(problems) == len(remedies), problems
    assert all(remedy in line for remedy, line in zip(remedies, problems, strict=True))
    assert any("sloshes at 3.8 Hz" in line and "intervals will be wide" in line for line in found)
