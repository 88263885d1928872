import json
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest

from active_tactile.errors import InputError
from active_tactile.features.grasp import grasp_features
from active_tactile.features.kinds import KINDS, stored_pipeline
from active_tactile.features.pipeline import GraspFeatures
from active_tactile.features.signal import Grip, first_component
from active_tactile.features.windows import UnusableShake
from active_tactile.hardware.shake import Shake
from active_tactile.sensors.channels import noise_of
from active_tactile.sensors.sensor import Sensor
from active_tactile.simulation.conditions import Conditions
from active_tactile.simulation.recording import simulate_grasps
from active_tactile.viscosity.fit.features import RunFeatures

RUN = RunFeatures()
PIPELINES = [KINDS[kind]() for kind in ["oscillator", "fourier", "paper"]]


def grasp_of(**conditions):
    return next(simulate_grasps([30], [[0.5, 0.7, 1.0]], [3], conditions=Conditions(**conditions)))


@pytest.fixture(scope="module")
def grasp():
    return grasp_of()


def altered(grasp, change):
    return replace(grasp, windows=tuple(replace(w, **change(w)) for w in grasp.windows))


def extract_all(windows, pipeline=None):
    features = GraspFeatures(pipeline)
    return [features.extract(window, opening=not step) for step, window in enumerate(windows)]


@pytest.mark.parametrize("pipeline", PIPELINES, ids=lambda pipeline: pipeline.kind)
def test_features_depend_on_neither_the_texels_the_clock_nor_the_pose(grasp, pipeline):
    values = grasp_features(grasp, pipeline)[1]
    assert values.shape == (3, len(pipeline.output_names))
    assert extract_all(grasp.windows, pipeline) == pytest.approx(values, abs=1e-6)
    elsewhere = altered(
        grasp,
        lambda window: {
            "channels": 2 * window.channels[:, ::-1],
            "frame_stamps_ns": window.frame_stamps_ns + 10**18,
            "joint_stamps_ns": window.joint_stamps_ns + 10**18,
            "angles_rad": window.angles_rad - 2.5,
        },
    )
    assert grasp_features(elsewhere, pipeline)[1] == pytest.approx(values, abs=1e-5)


@pytest.mark.parametrize(
    "change",
    [
        lambda w: {"joint_stamps_ns": w.joint_stamps_ns[::8], "angles_rad": w.angles_rad[::8]},
        lambda w: {"angles_rad": np.random.default_rng(0).normal(w.angles_rad, 1e-4)},
        lambda w: {
            name: np.delete(getattr(w, name), [*range(5, 170, 9), *range(80, 88)], axis=0)
            for name in ("frame_stamps_ns", "channels")
        },
    ],
    ids=["slow joint states", "encoder noise", "lost frames"],
)
def test_poorer_streams_barely_move_the_features(grasp, change):
    difference = grasp_features(altered(grasp, change), RUN)[1] - grasp_features(grasp, RUN)[1]
    assert (np.abs(difference[-1, :2]) < [0.03, 0.004]).all()


def test_an_arm_that_arrives_small_and_late_gives_the_same_liquid(grasp):
    sluggish = grasp_of(arm_gain=0.8, arm_lag_s=(0.14, 0.14))
    found, expected = (grasp_features(each, RUN)[1][-1, :2] for each in (sluggish, grasp))
    assert found == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(
    ("conditions", "reason"),
    [
        ({"grip_n": 0.3}, "no grip"),
        ({"grip_n": 0.7}, "too weak"),
        ({"slip_texels_per_s": 0.1}, "slipped"),
    ],
)
def test_a_poor_grip_is_named(conditions, reason):
    with pytest.raises(UnusableShake, match=reason):
        extract_all(grasp_of(**conditions).windows)


def test_a_lost_grip_or_a_stuck_sensor_spoils_only_its_own_shake(grasp):
    opening, second, third = grasp.windows
    dropped = replace(
        second, channels=second.channels * (np.arange(len(second.channels)) < 130)[:, None]
    )
    dropped = replace(dropped, channels=dropped.channels.astype(np.uint16))
    stuck = replace(second, channels=np.broadcast_to(second.channels[0], second.channels.shape))
    for spoilt, reason in [(dropped, "grip was lost"), (stuck, "stuck")]:
        with pytest.raises(UnusableShake, match=reason):
            extract_all([opening, spoilt])
        frequencies_hz, _ = grasp_features(replace(grasp, windows=(opening, spoilt, third)), RUN)
        assert frequencies_hz == pytest.approx([0.5, 1.0], abs=1e-3)


def test_a_grasp_needs_its_opening_shake(grasp):
    with pytest.raises(UnusableShake, match="opening shake is missing"):
        GraspFeatures(PIPELINES[0]).extract(grasp.windows[1], opening=False)
    with pytest.raises(UnusableShake, match=r"must open with a shake at 0\.5 Hz"):
        GraspFeatures(PIPELINES[0]).extract(grasp.windows[1], opening=True)


@pytest.mark.parametrize("pipeline", PIPELINES, ids=lambda pipeline: pipeline.kind)
def test_a_pipeline_survives_storage(pipeline):
    restored = stored_pipeline(json.loads(json.dumps(pipeline.to_dict())))
    assert (restored, restored.name) == (pipeline, pipeline.name)


def test_features_of_another_rig_have_another_name():
    assert RUN.name != RunFeatures.for_resonances(*RUN.band, delay_s=(0.021, 0.06)).name


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"version": 3}, "upgrade"),
        ({"kind": "wavelet"}, "choose from"),
        ({"kind": ["run"]}, "choose from"),
        ({"kind": "slosh"}, "leave out --features"),
        ({"rig": {"delay_s": 0.02}}, "constants"),
        ({"rig": None}, "constants"),
    ],
)
def test_unknown_stored_features_are_refused(change, reason):
    with pytest.raises(InputError, match=reason):
        stored_pipeline(RUN.to_dict() | change)


def test_a_wrists_signal_favours_the_torque_of_the_slosh_over_that_of_the_hands_weight():
    shakes = [[Shake(1.65, 0.055, 2.0, 0.5, 0.5)]]
    (grasp,) = simulate_grasps([10], shakes, [0], conditions=Conditions(sensor="wrist"))
    (window,) = grasp.windows
    torques = window.channels[:, 3:]
    plain = first_component(torques / noise_of(torques), window.frame_stamps_ns / 1e9) ** 2
    assert Grip.from_opening(window).shares[5] > 1.5 * plain[2]


@pytest.mark.parametrize("gain", [0.0, 0.5])
def test_whether_a_sensor_feels_anything_is_judged_by_the_whole_shake(grasp, gain):
    window = grasp.windows[0]
    angles = np.interp(window.frame_stamps_ns, window.joint_stamps_ns, window.angles_rad)
    noise = np.random.default_rng(0).normal(size=(len(angles), 2))
    channels = noise + np.outer(angles / angles.std(), [2 * gain, 0])
    noisy = replace(window, channels=channels, sensor=Sensor())
    with nullcontext() if gain else pytest.raises(UnusableShake, match="only noise"):
        assert Grip.from_opening(noisy).shares[0] > 0.8
