from dataclasses import replace

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from active_tactile.hardware.arm.limits import start_s
from active_tactile.hardware.arm.posture import Posture, axis_directions
from active_tactile.hardware.ceiling import Ceiling, slosh_refusal
from active_tactile.hardware.shake import Shake
from active_tactile.resources import share_path
from active_tactile.simulation.controller import TrajectoryController
from arm_bench import ARM, POSE

SHAKES = st.builds(
    lambda hz, fade_s, more_s: Shake(hz, 1.0, 2 * fade_s + more_s, 0.5, fade_s),
    st.floats(1.11, 5),
    st.floats(0.25, 1),
    st.floats(0, 2),
)


def commanded(shake):
    controller = TrajectoryController(ARM.joints, POSE)
    controller.receive(ARM.shake(POSE, shake), 0)
    times_s = np.arange(0, shake.period_s, 0.001)
    return times_s, controller.command(times_s)[:, :, ARM.rocking]


@given(SHAKES, st.sampled_from([None, 1.0, 3.0]))
def test_a_fast_shake_has_the_acceleration_of_the_widest_at_1_1_hz_or_the_owners(shake, owners):
    ceiling = Ceiling(frequency_hz=5.0, fast_acceleration_rad_s2=owners)
    widest = replace(shake, amplitude_rad=ceiling.largest_amplitude_rad(shake))
    peak, most = np.abs(commanded(widest)[1][2]).max(), owners or 1.911
    assert peak <= 1.005 * most
    assert peak >= 0.99 * most or widest.amplitude_rad == ceiling.amplitude_rad
    assert not ceiling.flaw(widest)
    assert ceiling.flaw(replace(widest, amplitude_rad=1.001 * widest.amplitude_rad))
    assert Ceiling.from_setup(ceiling.to_setup()) == ceiling


@given(SHAKES)
def test_a_shake_gets_ten_points_a_cycle_and_is_drawn_as_intended(shake):
    shake = replace(shake, amplitude_rad=0.001)
    assert np.diff(ARM.shake(POSE, shake).times_s[:-1]).max() * shake.frequency_hz < 0.10001
    times_s, motion = commanded(shake)
    intended = shake.motion(times_s - start_s(shake))[0]
    assert motion[0] - POSE[2] == pytest.approx(intended, abs=1e-5 if start_s(shake) else 6e-5)


def test_a_real_rig_stays_slow_until_its_owner_adds_the_line_that_the_refusal_names():
    assert "add the line `max_frequency_hz: 4.0`" in slosh_refusal(Ceiling().to_setup(), 3.8)
    assert not slosh_refusal(Ceiling(frequency_hz=4.0).to_setup(), 3.8)
    assert not slosh_refusal(Ceiling(frequency_hz=5.0).to_setup(), 5.3)


def test_a_rest_too_short_for_the_arm_to_stop_is_refused():
    assert "`rest_s` must be 0.25" in Ceiling().flaw(Shake(1.0, rest_s=0.05))


@given(st.lists(st.tuples(st.sampled_from(["x", "y", "z", "-y"]), st.floats(-7, 7)), min_size=1))
def test_axes_turn_as_a_product_of_rotations(joints):
    names, angles = zip(*joints, strict=True)
    turn, directions = Rotation.identity(), axis_directions(names, np.array(angles))
    for name, angle, direction in zip(names, angles, directions, strict=True):
        axis = np.eye(3)["xyz".index(name[-1])] * (-1 if name[0] == "-" else 1)
        assert direction == pytest.approx(turn.apply(axis), abs=1e-9)
        turn = turn * Rotation.from_rotvec(angle * axis)


@pytest.mark.parametrize("arm", ["ur5e", "fr3", "lbr", "iiwa_ros2"])
def test_with_the_hand_down_the_last_joint_only_spins_and_the_one_before_rocks(arm):
    profile = yaml.safe_load(share_path(f"config/arms/{arm}.yaml").read_text())
    given = profile["/**"]["ros__parameters"]
    joints, axes, pose = given["joints"], given["joint_axes"], np.radians(given["hand_down_deg"])
    assert axis_directions(axes, pose)[-1] == pytest.approx([0, 0, -1], abs=1e-9)
    last, wrist = (Posture.of(joints, axes, len(joints) - back, pose) for back in (1, 2))
    assert f"add the line `rocking_joint: {joints[-2]}`" in last.fault
    assert not (wrist.fault or wrist.from_the_side)
    pose[-2] += np.pi / 2
    side = Posture.of(joints, axes, len(joints) - 1, pose)
    assert side.from_the_side
    assert not side.fault
