import signal
import subprocess
import sys

import numpy as np
import pytest
from rclpy.node import Node

import emulated_hand
from active_tactile.errors import InputError, RunError
from active_tactile.hardware.sdh.joint_protocol import JOINTS
from active_tactile.msg import Run
from active_tactile.nodes.clients.hand import HandClient
from active_tactile.nodes.interfaces import hand_topics, topics
from active_tactile.nodes.sdh_hand import SdhHand
from active_tactile.nodes.sdh_tactile import SdhTactile
from emulated_hand import PATIENCE_S, wait_for

emulator = emulated_hand.emulator


@pytest.fixture
def driver(emulator, stack):
    stack.add(SdhTactile, port=emulator.tactile.port, silence_s=2.0)
    node = stack.add(SdhHand, port=emulator.joints.port)
    assert stack.spin_until(lambda: "no grip" in node.health.problem, PATIENCE_S)
    return node


@pytest.fixture
def client(driver, stack, namespace):
    return HandClient(stack, namespace)


def test_the_hand_is_ready_only_between_a_grasp_and_a_release(emulator, driver, client):
    loads = []
    client.move(release=False, on_loads=loads.append)
    assert emulator.joints.holding and driver.health.problem == ""
    assert min(loads[-1]) > 4500

    client.move(release=True)
    assert not emulator.joints.motors_on and "no grip" in driver.health.problem


def test_joint_states_are_named_and_in_radians(emulator, driver, stack):
    listener = stack.add(lambda **options: Node("listener", **options))
    joints, states = [], []
    hand_topics.JOINT_STATES.subscribe(listener, joints.append)
    hand_topics.STATE.subscribe(listener, states.append)
    assert stack.spin_until(lambda: joints and states, PATIENCE_S)
    assert tuple(joints[-1].name) == JOINTS
    assert joints[-1].position == pytest.approx(np.radians(emulator.joints.angles_deg))
    assert list(states[-1].temperatures_c) == [42] * 9 and not states[-1].holding


def test_a_pulled_cable_ends_a_grasp_and_the_next_one_works(emulator, driver, client, stack):
    emulator.joints.bottle_deg = -30.0
    with pytest.raises(RunError, match="cable"):
        client.move(release=False, on_loads=lambda _: emulator.joints.unplug())
    assert "cable" in driver.health.problem
    with pytest.raises(RunError, match="cable"):
        client.move(release=False)

    emulator.joints.plug()
    assert stack.spin_until(lambda: "no grip" in driver.health.problem, PATIENCE_S)
    client.move(release=False)
    assert emulator.joints.holding


def test_the_hand_does_not_open_while_the_arm_shakes(emulator, driver, client, stack):
    emulator.joints.hold_bottle()
    selector = stack.add(lambda **options: Node("selector", **options))
    publisher = topics.RUN.publisher(selector)
    heard = []
    topics.RUN.subscribe(selector, heard.append)
    timer = selector.create_timer(0.05, lambda: publisher.publish(Run(running=True)))
    assert stack.spin_until(lambda: len(heard) > 3, PATIENCE_S)
    with pytest.raises(RunError, match="the arm is shaking"):
        client.move(release=True)
    assert emulator.joints.holding

    timer.cancel()
    client.move(release=True)
    assert not emulator.joints.holding


def test_ctrl_c_stops_the_fingers_where_they_are(emulator, driver, client, stack):

    def interrupt(_):
        if "m" in emulator.joints.commands:
            signal.raise_signal(signal.SIGINT)

    emulator.joints.bottle_deg = None
    with pytest.raises(KeyboardInterrupt):
        client.move(release=False, on_loads=interrupt)
    assert stack.spin_until(lambda: "no grip" in driver.health.problem, PATIENCE_S)
    assert emulator.joints.motors_on and emulator.joints.angles_deg[1] < -10


def test_stopping_keeps_the_bottle_and_a_restart_finds_the_grip(emulator, driver, stack):
    emulator.joints.hold_bottle()
    assert stack.spin_until(lambda: not driver.health.problem, PATIENCE_S)
    driver.trigger_deactivate()
    assert "not active" in driver.health.problem and emulator.joints.holding

    driver.trigger_activate()
    assert stack.spin_until(lambda: not driver.health.problem, PATIENCE_S)
    assert not any("=" in command for command in emulator.joints.commands)


def test_exiting_with_a_bottle_warns_that_the_motors_stay_on(emulator, namespace):

    emulator.joints.hold_bottle()
    code = "from active_tactile.nodes.sdh_hand import main; main()"
    arguments = ["-r", f"__ns:=/{namespace}", "-p", f"port:={emulator.joints.port}"]
    command = [sys.executable, "-c", code, "--ros-args", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_for(lambda: list(emulator.joints.commands).count("power") > 3)
        finally:
            process.send_signal(signal.SIGINT)
        _, log = process.communicate(timeout=PATIENCE_S)
    assert process.returncode == 0 and "motors stay on" in log and "Traceback" not in log
    assert emulator.joints.holding


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({}, "needs the parameter `port`"),
        ({"port": "unused", "open_pose_deg": [0.0, 1.0]}, "must be 7 angles"),
        ({"port": "unused", "closed_pose_deg": [0.0] + [-50.0] * 6}, "no smaller angle"),
    ],
)
def test_bad_parameters_are_refused_by_name(stack, parameters, message):
    with pytest.raises(InputError, match=message):
        stack.add(SdhHand, **parameters)
