from dataclasses import replace

import numpy as np
import pytest
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState

from active_tactile.features.grasp import grasp_features
from active_tactile.inference import load_model
from active_tactile.msg import ShakeStatus
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.preprocessor import Preprocessor
from active_tactile.nodes.sensing.sensor_views import LIVE_SIGNAL, RAW_CHANNEL, BusiestChannel
from active_tactile.resources import model_path
from active_tactile.simulation.recording import simulate_grasps, simulate_samples
from active_tactile.viscosity import pipeline_of
from graph_probe import Probe

GRASP = ([100.0], [[0.5]], [5])
STARTED = ShakeStatus(run_id="a", state=ShakeStatus.STARTED, frequency_hz=0.5)


def joint_state(stamp_ns, angle_rad):
    state = JointState(name=["joint_7", "joint_1"], position=[float(angle_rad), 1.0])
    state.header.stamp = topics.to_stamp(stamp_ns)
    return state


@pytest.fixture
def streams():
    (samples,) = simulate_samples(*GRASP)
    frames = list(map(topics.frame_message, samples.frame_stamps_ns, samples.texels))
    return frames, list(map(joint_state, samples.joint_stamps_ns, samples.angles_rad))


def features_of(stack, frames, joint_states):
    stack.add(Preprocessor, model="sim", sensor_timeout_s=60)
    probe = Probe(stack, topics.FEATURES)
    probe.publish(topics.STATUS, STARTED)
    probe.publish(topics.FRAMES, *frames)
    probe.publish(topics.JOINT_STATES, *joint_states)
    probe.until(lambda: probe.heard(topics.FEATURES))
    return probe, probe.heard(topics.FEATURES)[0]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("size", "not 486"),
        ("nan", "NaN"),
        ("repeat", "refused a frame"),
        ("late", "refused a frame"),
    ],
)
def test_a_bad_sample_is_refused_and_the_features_equal_the_offline_ones(
    stack, streams, fault, reason
):
    frames, joint_states = streams
    if fault == "nan":
        joint_states.insert(50, joint_state(495_000_000, np.nan))
    else:
        wrong_size = topics.frame_message(1_600_000_001, np.ones(485))
        frames.insert(50, {"size": wrong_size, "repeat": frames[49], "late": frames[45]}[fault])
    probe, features = features_of(stack, frames, joint_states)

    probe.until_diagnosed(reason)
    (grasp,) = simulate_grasps(*GRASP)
    _, offline = grasp_features(grasp, pipeline_of(load_model(model_path("sim"))))
    assert features.values.tolist() == offline[0].tolist()


def test_a_shake_with_a_gap_is_dropped_with_its_reason(stack, streams):
    frames, joint_states = streams
    _, features = features_of(stack, frames[:60] + frames[100:], joint_states)
    assert "gap" in features.dropped
    assert not features.values


def test_a_shake_that_the_arm_gave_up_is_dropped(stack):
    stack.add(Preprocessor, model="sim")
    probe = Probe(stack, topics.FEATURES)
    failed = ShakeStatus(run_id="a", state=ShakeStatus.FAILED, reason="the arm stood still")
    probe.publish(topics.STATUS, STARTED, failed)
    probe.until(lambda: probe.heard(topics.FEATURES))
    assert probe.heard(topics.FEATURES)[0].dropped == "the arm stood still"


def test_a_best_effort_sensor_is_named_and_the_remedy_works(stack, namespace, streams):
    remedy = f"qos_overrides./{namespace}/tactile/frames.subscription.reliability"
    deaf = stack.add(Preprocessor)
    mended = stack.add(Preprocessor, **{remedy: "best_effort"})
    probe = Probe(stack)
    probe.publish(replace(topics.FRAMES, qos=qos_profile_sensor_data), *streams[0][:3])
    probe.until(lambda: remedy in deaf.health.problem and mended.health.values["frames"])
    assert deaf.health.values["frames"] == 0


def test_a_raw_channel_is_shown_until_the_first_shake_defines_the_signal(stack, streams):
    frames, joint_states = streams
    stack.add(Preprocessor, model="sim", sensor_timeout_s=60)
    probe = Probe(stack, topics.FEATURES, RAW_CHANNEL, LIVE_SIGNAL)
    early, late = iter(frames[:-1]), frames[-1]
    probe.publish(topics.STATUS, STARTED)
    while not any(sample.data for sample in probe.heard(RAW_CHANNEL)):
        probe.publish(topics.FRAMES, next(early))
        stack.spin_until(lambda: False, 0.05)
    assert not probe.heard(LIVE_SIGNAL)

    probe.publish(topics.FRAMES, *early)
    probe.publish(topics.JOINT_STATES, *joint_states)
    probe.until(lambda: probe.heard(topics.FEATURES))
    probe.publish(topics.FRAMES, late)
    probe.until(lambda: probe.heard(LIVE_SIGNAL))


def test_the_busiest_channel_is_followed_whatever_the_levels_and_the_dead_channels():
    wave = np.sin(2 * np.pi * np.arange(400) / 100)
    channels = np.c_[1000 + 0.1 * wave[::-1], np.full(400, np.nan), wave - 50]
    busiest = BusiestChannel()
    shown = [busiest.follow(values, 0.01) for values in channels]
    np.testing.assert_allclose(shown, wave, atol=0.2)
    assert busiest.follow(np.ones(2), 0.01) == 0
