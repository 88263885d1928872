import time
from dataclasses import asdict
from functools import partial

import numpy as np
import pytest
from rclpy.node import Node

from active_tactile.errors import InputError
from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.shake import Shake, ShakeProfile
from active_tactile.msg import Run, ShakeCommand, ShakeStatus
from active_tactile.nodes.arm_shaker import ArmShaker, Settings
from active_tactile.nodes.clients.stack import open_stack
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.robot_emulator import RobotEmulator
from active_tactile.resources import share_path
from robot_bench import PATIENT

PATIENCE_S = 30
LIMITS = {
    "position_limits_deg": [120] * 7,
    "speed_limits_deg_s": [100] * 7,
    "acceleration_limits_deg_s2": [500] * 7,
}


def stack_for(namespace, arm):
    return open_stack(namespace, [share_path(f"config/arms/{arm}.yaml")])


def test_a_dlr_controller_is_sent_no_trajectory_but_is_watched(tmp_path, namespace):
    with stack_for(namespace, "dlr") as stack:
        shaker = stack.add(ArmShaker, **LIMITS, **PATIENT)
        arm = stack.add(RobotEmulator, ports=str(tmp_path), **LIMITS, **PATIENT)
        user, statuses = stack.add(partial(Node, "user")), []
        topics.STATUS.subscribe(user, statuses.append)
        runs, commands = topics.RUN.publisher(user), topics.COMMAND.publisher(user)
        user.create_timer(
            0.1, lambda: runs.publish(Run(run_id="run", running=True, arm_clock_s=time.monotonic()))
        )
        assert stack.spin_until(lambda: not shaker.health.problem, PATIENCE_S)
        commands.publish(ShakeCommand(run_id="run", frequency_hz=1.1))
        assert stack.spin_until(lambda: 0 < arm.controller.still_s - time.monotonic() < 3.5, 30)
        assert [status.state for status in statuses] == [ShakeStatus.STARTED]
        arm.driver.arm.block(time.monotonic())
        assert stack.spin_until(lambda: len(statuses) > 1, PATIENCE_S)
        assert statuses[1].state == ShakeStatus.REFUSED
        assert "did not follow" in statuses[1].reason
        assert not user.count_publishers(topics.TRAJECTORY.name)


def test_without_limits_it_does_not_start(namespace):
    with stack_for(namespace, "dlr") as stack, pytest.raises(InputError, match="without limits"):
        stack.add(ArmShaker)


def test_it_says_when_no_controller_listens(tmp_path, namespace):
    with stack_for(namespace, "lbr") as stack:
        shaker = stack.add(ArmShaker)
        stack.add(RobotEmulator, ports=str(tmp_path), trajectory_topic="elsewhere")
        assert stack.spin_until(
            lambda: "no controller listens" in shaker.health.problem, PATIENCE_S
        )


def test_two_emulators_cannot_share_their_ports(tmp_path, namespace):
    with stack_for(namespace, "lbr") as stack:
        stack.add(RobotEmulator, ports=str(tmp_path))
        with pytest.raises(InputError, match="another dry run"):
            stack.add(RobotEmulator, ports=str(tmp_path))


@pytest.mark.parametrize(
    ("arm", "fault", "reason"),
    [
        ("lbr", {"emulated_open_loop": True}, "runs open-loop"),
        ("lbr", {"emulated_inactive": True}, "is not active"),
        ("ur5e", {"emulated_speed_scale": 0.0}, "at 0% of its speed"),
        ("iiwa_ros2", {"emulated_speed_scale": 0.0}, "at 0% of its speed"),  # It has no slider.
        ("fr3", {"emulated_sag_rad": 0.03}, "declare the hand and the bottle as the payload"),
    ],
)
def test_a_driver_that_would_spoil_a_shake_refuses_goals(tmp_path, namespace, arm, fault, reason):
    with stack_for(namespace, arm) as stack:
        shaker = stack.add(ArmShaker)
        stack.add(RobotEmulator, ports=str(tmp_path), sensor="wrist", **fault)
        assert stack.spin_until(lambda: reason in shaker.health.problem, PATIENCE_S)


def test_an_open_loop_that_its_owner_allows_is_part_of_the_set_up(tmp_path, namespace):
    with stack_for(namespace, "lbr") as stack:
        shaker = stack.add(ArmShaker, allow_open_loop=True)
        stack.add(RobotEmulator, ports=str(tmp_path), sensor="wrist", emulated_open_loop=True)
        health = shaker.health
        assert stack.spin_until(
            lambda: health.setup.get("open_loop") and not health.problem, PATIENCE_S
        )


@pytest.mark.parametrize(
    ("given", "ceiling"),
    [
        ({}, (0.04, 1.1, 5)),
        ({"amplitude_rad": 0.06, "duration_s": 8}, (0.06, 1.1, 8)),
        ({"max_amplitude_rad": 0.08, "max_frequency_hz": 2, "max_duration_s": 9}, (0.08, 2, 9)),
        ({"max_amplitude_rad": 0.08, "amplitude_rad": 0.04}, (0.04, 1.1, 5)),
        ({"max_amplitude_rad": 0.02}, (0.02, 1.1, 5)),
    ],
)
def test_the_ceiling_is_what_the_owner_set_and_no_more(given, ceiling):
    assert Settings(**given).ceiling == Ceiling(*ceiling)


def test_a_dlr_controller_is_asked_for_nothing_but_frequencies_by_default():
    assert Settings(controller="external").ceiling.only == ShakeProfile()
    assert Settings(controller="external", free_shakes=True).ceiling.only is None


def test_a_copy_of_the_joints_must_keep_off_the_relay_but_a_gripper_may_stay(tmp_path, namespace):
    with stack_for(namespace, "fr3") as stack:
        shaker = stack.add(ArmShaker, **PATIENT)
        stack.add(RobotEmulator, ports=str(tmp_path), sensor="wrist")
        other, sent = stack.add(partial(Node, "joint_state_publisher")), []
        publisher, state = topics.JOINT_STATES.publisher(other), topics.JOINT_STATES.type()
        other.create_timer(0.03, lambda: sent.append(publisher.publish(state)))
        state.name, state.position = ["fr3_finger_joint1"], [0.0]
        assert stack.spin_until(lambda: len(sent) > 20 and not shaker.health.problem, PATIENCE_S)
        state.name = ["fr3_joint7"]
        reason = "joint_state_publisher reports fr3_joint7"
        assert stack.spin_until(lambda: reason in shaker.health.problem, PATIENCE_S)


@pytest.mark.parametrize(
    ("arm", "joint"), [("iiwa_ros2", "joint_a7"), ("ur5e", "wrist_2_joint"), ("fr3", "fr3_joint6")]
)
def test_each_profile_rocks_the_joint_that_it_is_told_to(tmp_path, namespace, arm, joint):
    parameters = {"rocking_joint": joint, **PATIENT}
    with stack_for(namespace, arm) as stack:
        shaker = stack.add(ArmShaker, **parameters)
        driver = stack.add(RobotEmulator, ports=str(tmp_path), sensor="wrist", **parameters).driver
        driver.order.reverse()
        user, statuses = stack.add(partial(Node, "user")), []
        topics.STATUS.subscribe(user, statuses.append)
        runs, commands = topics.RUN.publisher(user), topics.COMMAND.publisher(user)
        assert stack.spin_until(lambda: not shaker.health.problem, PATIENCE_S)
        shake = Shake(1.0, 0.02, duration_s=1.0, rest_s=0.3, fade_s=0.25)
        runs.publish(Run(run_id="run", running=True, arm_clock_s=time.monotonic()))
        commands.publish(ShakeCommand(run_id="run", **asdict(shake)))
        assert stack.spin_until(lambda: 0 < driver.arm.still_s < time.monotonic(), PATIENCE_S)
    assert (statuses[0].state, Shake.of(statuses[0], ShakeProfile())) == (
        ShakeStatus.STARTED,
        shake,
    )
    angles = driver.arm.commanded(driver.arm.still_s - np.linspace(0, 1, 101))
    expected = [0.04 * (name == joint) for name in shaker.settings.joints]
    assert np.ptp(angles, axis=0) == pytest.approx(expected, abs=0.001)


def test_the_emulated_hand_holds_a_container_only_during_a_goal(tmp_path, namespace):
    with stack_for(namespace, "ur5e") as stack:
        held = {"sensor": "wrist", "container": "upright:6.4x20", "fill": 0.6, "empty_g": 30.0}
        stack.add(RobotEmulator, ports=str(tmp_path), **held)
        user, forces_n = stack.add(partial(Node, "user")), []
        topics.WRENCH.subscribe(user, lambda message: forces_n.append(message.wrench.force.z))
        runs = topics.RUN.publisher(user)

        def weight_g():
            forces_n.clear()
            assert stack.spin_until(lambda: len(forces_n) > 60, PATIENCE_S)
            return 1000 * np.mean(forces_n[-30:]) / 9.81

        empty_g = weight_g()
        for name, expected_g in [("upright", 416), ("box:7x7.5x20", 660)]:
            runs.publish(Run(run_id=name, running=True, container=name))
            assert abs(weight_g() - empty_g) == pytest.approx(expected_g, rel=0.1)
            runs.publish(Run(run_id=name))
            assert weight_g() == pytest.approx(empty_g, abs=20)
