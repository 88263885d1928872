from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from active_tactile.features.streams import Stream
from active_tactile.features.windows import BadSample, ShakeCutter, UnusableShake
from active_tactile.hardware.shake import Shake, ShakeProfile
from active_tactile.sensors.wrench import Wrench

PROFILE = ShakeProfile()
FRAME = np.full(486, 7, dtype=np.uint16)
EPOCH_NS = 1_800_000_000_123_456_789


def shaking(frequency_hz, start_s=1.0, gain=1.0):
    return lambda times_s: gain * PROFILE.motion(frequency_hz, times_s - start_s)[0]


def streams(motion, end_s=7.0, joint_hz=100, noise_rad=0.0, origin_ns=0):
    """Stamps of frames, and pairs of a stamp and an angle about a pose of 1.2 rad."""
    rng = np.random.default_rng(0)
    frame_times = np.cumsum(rng.normal(0.0316, 0.002, int(end_s * 32)))
    joint_times = np.arange(0, end_s + 1e-9, 1 / joint_hz)
    angles = rng.normal(1.2 + motion(joint_times), noise_rad)
    frames = [origin_ns + round(time_s * 1e9) for time_s in frame_times[frame_times <= end_s]]
    stamps = [origin_ns + round(time_s * 1e9) for time_s in joint_times]
    return frames, list(zip(stamps, angles, strict=True))


def run(cutter, frames, joints, order=lambda sample: sample[0]):
    """All that the cutter says, polled after every sample."""
    said = []
    for stamp_ns, angle in sorted([(stamp, None) for stamp in frames] + joints, key=order):
        if angle is None:
            cutter.add_frame(stamp_ns, FRAME)
        else:
            cutter.add_angle(stamp_ns, angle)
        try:
            said += filter(None, [cutter.poll()])
        except UnusableShake as unusable:
            said.append(unusable.reason)
    return said


def run_to_the_end(cutter, *samples):
    said = run(cutter, *samples)
    cutter.finish()
    return said + list(iter(cutter.poll, None))


def cut(frames, joints, frequency_hz=0.7, after_ns=1_000_000_000, **options):
    cutter = ShakeCutter(PROFILE)
    cutter.expect(after_ns, frequency_hz)
    (outcome,) = run(cutter, frames, joints, **options)
    return outcome


def content(window, origin_ns=0):
    stamps = np.r_[window.frame_stamps_ns, window.joint_stamps_ns, window.end_ns] - origin_ns
    return round(window.frequency_hz, 5), (stamps // 10**4).tolist(), window.angles_rad.tolist()


@settings(max_examples=25)
@given(
    frequency_hz=st.floats(0.3, 1.1),
    lag_s=st.floats(0, 0.15),
    gain=st.floats(0.6, 1.2),
    joint_hz=st.sampled_from([20, 100, 500]),
)
def test_a_late_small_noisy_shake_is_measured_by_the_end_of_its_rest(
    frequency_hz, lag_s, gain, joint_hz
):
    samples = streams(shaking(frequency_hz, 1 + lag_s, gain), joint_hz=joint_hz, noise_rad=1e-4)
    window = cut(*samples, frequency_hz)
    assert window.frequency_hz == pytest.approx(frequency_hz, abs=0.002)
    assert window.end_ns / 1e9 == pytest.approx(6.75 + lag_s, abs=0.01)
    assert window.frame_stamps_ns[0] / 1e9 > 1 + lag_s


@pytest.mark.parametrize("frequency_hz", [0.3, 0.7, 1.1])
def test_the_window_depends_only_on_the_samples(frequency_hz):
    samples = streams(shaking(frequency_hz), noise_rad=2e-4)
    expected = content(cut(*samples, frequency_hz))
    assert content(cut(*samples, frequency_hz, after_ns=400_000_000)) == expected
    for first in (True, False):
        order = lambda sample, first=first: ((sample[1] is None) != first, sample[0])  # noqa: E731
        assert content(cut(*samples, frequency_hz, order=order)) == expected

    later = streams(shaking(frequency_hz), noise_rad=2e-4, origin_ns=EPOCH_NS)
    assert content(cut(*later, frequency_hz, after_ns=EPOCH_NS), EPOCH_NS) == expected
    unannounced = ShakeCutter(PROFILE, unannounced=True)
    assert [content(w) for w in run_to_the_end(unannounced, *samples)] == [expected]

    told_late = ShakeCutter(PROFILE)
    assert run(told_late, *samples) == []
    told_late.expect(1_000_000_000, frequency_hz)
    assert content(told_late.poll()) == expected
    assert told_late.poll() is None


def test_unannounced_shakes_are_found_among_other_movements():
    def motion(times_s):
        travel = 0.1 * np.clip(times_s - 15, 0, 8)
        return shaking(0.5)(times_s) + shaking(1.1, 7)(times_s) + travel + shaking(0.3, 70)(times_s)

    first, second, other, last = run_to_the_end(
        ShakeCutter(PROFILE, unannounced=True), *streams(motion, 77)
    )
    assert [w.frequency_hz for w in (first, second, last)] == pytest.approx([0.5, 1.1, 0.3], 1e-3)
    assert "not a whole shake" in other


@pytest.mark.parametrize(
    ("motion", "reason"),
    [
        (np.zeros_like, "show no shake"),
        (shaking(0.9), "at 0.90 Hz, not 0.70 Hz"),
        (shaking(0.7, gain=0.3), "by 30% of 0.04 rad"),
        (shaking(0.7, gain=2), "by 200% of 0.04 rad"),
        (lambda t: shaking(0.7)(t) * (t < 3), "not a whole shake"),
        (lambda t: shaking(0.7)(t) + 0.05 * (t > 6), "left the shake"),
    ],
)
def test_an_arm_that_does_not_follow_is_named(motion, reason):
    assert reason in cut(*streams(motion))


def test_sparse_or_broken_streams_are_named_but_short_losses_are_borne():
    frames, joints = streams(shaking(0.7), end_s=8)
    assert "too few tactile frames" in cut(frames[::6], joints)
    assert "frames have a gap of 0.7 s" in cut(frames[:90] + frames[111:], joints)
    assert "too few joint states" in cut(frames, joints[::20])
    assert "joint states have a gap" in cut(frames, joints[:300] + joints[380:])
    assert len(cut(frames[:90] + frames[98:], joints[:300] + joints[310:]).channels) > 160


def test_a_sensor_that_stays_silent_ends_the_wait():
    assert "too few tactile frames: 0" in cut([], streams(shaking(0.7), 40, joint_hz=25)[1])


@pytest.mark.parametrize(
    ("add", "reason"),
    [
        (lambda cutter: cutter.add_frame(10**10, FRAME[:480]), "480 texels"),
        (lambda cutter: cutter.add_frame(10**10, FRAME * np.nan), "NaN"),
        (lambda cutter: cutter.add_frame(10**10, FRAME - 8.0), "outside 0 to 4095"),
        (lambda cutter: cutter.add_frame(10**10, FRAME + 5000), "outside 0 to 4095"),
        (lambda cutter: cutter.add_frame(5, FRAME), "late"),
        (lambda cutter: cutter.add_angle(10**10, np.nan), "NaN"),
        (lambda cutter: cutter.add_angle(3_000_000_000, 0.0), "repeats"),
    ],
)
def test_a_bad_sample_is_refused_and_changes_nothing(add, reason):
    frames, joints = streams(shaking(0.7))
    cutter = ShakeCutter(PROFILE)
    cutter.expect(0, 0.7)
    run(cutter, frames[:95], joints[:301])
    with pytest.raises(BadSample, match=reason):
        add(cutter)
    (window,) = run(cutter, frames[95:], joints[301:])
    assert content(window) == content(cut(frames, joints))


def test_a_clock_set_back_spoils_one_shake_only():
    cutter = ShakeCutter(PROFILE)
    cutter.expect(EPOCH_NS, 0.7)
    run(cutter, *streams(shaking(0.7), 3, origin_ns=EPOCH_NS))
    frames, joints = streams(shaking(0.7))
    for stamp_ns, joint in zip(frames[:4], joints[:4], strict=True):
        with pytest.raises(BadSample):
            cutter.add_frame(stamp_ns, FRAME)
        with pytest.raises(BadSample):
            cutter.add_angle(*joint)
    assert run(cutter, frames[4:10], joints[4:30]) == ["the stamps jumped back during the shake"]
    cutter.expect(1_000_000_000, 0.7)
    assert run(cutter, frames[10:], joints[30:])[0].frequency_hz == pytest.approx(0.7)


@pytest.mark.parametrize("frames_first", [True, False])
def test_unannounced_shakes_are_found_once_each_across_a_clock_set_back(frames_first):
    cutter = ShakeCutter(PROFILE, unannounced=True)
    said = run(cutter, *streams(shaking(0.7), 9, origin_ns=EPOCH_NS))
    frames, joints = streams(shaking(0.4))
    halves = [(frames[:5], []), ([], joints[:5])]
    for early_frames, early_joints in halves if frames_first else halves[::-1]:
        for sample in [([stamp], []) for stamp in early_frames] + [([], [j]) for j in early_joints]:
            with suppress(BadSample):
                said += run(cutter, *sample)
    said += run_to_the_end(cutter, frames[5:], joints[5:])
    assert [window.frequency_hz for window in said] == pytest.approx([0.7, 0.4], abs=1e-3)


def test_a_stream_keeps_only_its_recent_past():
    stream = Stream("sample")
    for step in range(30_000):
        stream.add(step * 10_000_000, step)
    assert 5000 <= len(stream.stamps) == len(stream.values) < 6500


@st.composite
def shakes(draw, shortest_rest_s=0.05):
    duration_s = draw(st.sampled_from([1.0, 1.5, 2.0, 3.0, 5.0, 10.0]))
    return Shake(
        frequency_hz=draw(st.floats(0.3, 2.5)),
        amplitude_rad=draw(st.floats(0.005, 0.15)),
        duration_s=duration_s,
        rest_s=draw(st.sampled_from([shortest_rest_s, 1.0, 4.0, 19.0])),
        fade_s=min(draw(st.sampled_from([0.25, 0.5, 1.0, 2.0])), duration_s / 2),
    )


def in_turn(schedule, lag_s=0.0, gain=1.0):
    """The start of each shake, and the samples up to the commanded end of the last."""
    starts_s = np.cumsum([1.0, *(shake.period_s for shake in schedule)])

    def motion(times_s):
        each = zip(schedule, starts_s, strict=False)
        return gain * sum(shake.motion(times_s - start_s - lag_s)[0] for shake, start_s in each)

    return starts_s[:-1], streams(motion, starts_s[-1], noise_rad=3e-5)


@given(st.lists(shakes(), min_size=2, max_size=2), st.floats(0, 0.15), st.floats(0.7, 1.2))
def test_any_shakes_are_cut_by_the_end_of_their_rest(schedule, lag_s, gain):
    starts_s, (frames, joints) = in_turn(schedule, lag_s, gain)
    cutter = ShakeCutter(PROFILE)
    for shake, start_s in zip(schedule, starts_s, strict=True):
        low, high = (round(time_s * 1e9) for time_s in (start_s, start_s + shake.period_s))
        cutter.expect(low, shake)
        own = [s for s in frames if low < s <= high], [j for j in joints if low < j[0] <= high]
        (window,) = run(cutter, *own)
        assert window.commanded == shake
        assert window.onset_ns / 1e9 == pytest.approx(start_s + lag_s, abs=0.02)
        assert window.frequency_hz == pytest.approx(shake.frequency_hz, abs=0.1 / shake.duration_s)


@given(st.lists(shakes(shortest_rest_s=0.3), min_size=2, max_size=2))
def test_any_shakes_are_found_unannounced_with_their_shape_and_rest(schedule):
    starts_s, samples = in_turn(schedule)
    windows = run_to_the_end(ShakeCutter(None, unannounced=True), *samples)
    for window, shake, start_s in zip(windows, schedule, starts_s, strict=True):
        assert window.onset_ns / 1e9 == pytest.approx(start_s, abs=0.05)
        assert window.frequency_hz == pytest.approx(shake.frequency_hz, abs=0.1 / shake.duration_s)
        assert window.shake.duration_s == pytest.approx(shake.duration_s, abs=0.1)
        assert window.shake.rest_s == pytest.approx(shake.rest_s, abs=0.8)


@pytest.mark.parametrize("stream", ["tactile frames", "joint states"])
def test_samples_that_were_held_up_and_stamped_late_spoil_the_shake(stream):
    def held(stamp_ns):
        inside = 3.0e9 < stamp_ns < 3.2e9
        return 3_199_000_000 + (stamp_ns - 3_000_000_000) // 1000 if inside else stamp_ns

    frames, joints = streams(shaking(0.7))
    if stream == "tactile frames":
        frames = list(map(held, frames))
    else:
        joints = [(held(stamp_ns), angle) for stamp_ns, angle in joints]
    assert f"timing was disturbed: {stream} were held up" in cut(frames, joints)


def test_the_cutter_knows_when_a_window_is_about_to_end():
    near = []
    for end_s in (0.5, 6.4, 6.7, 7.0):
        cutter = ShakeCutter(PROFILE)
        cutter.expect(0, 0.5)
        run(cutter, *streams(shaking(0.5), end_s))
        near.append(cutter.ends_within(0.15))
    assert near == [False, False, True, False]


FAST = Shake(4.0, 0.002, 2.0, 2.0, 0.25)


def wrist_streams(shake=FAST, pose_rad=1.2):
    """Lists of the stamped wrenches and angles of a shake that begins at 1 s."""
    rng, stamps = np.random.default_rng(0), np.arange(600) * 10**7 + 1
    angles = shake.motion(stamps / 1e9 - 1)[0]
    wrenches = rng.normal(size=(600, 6)) * 0.05 + 400 * angles[:, None] + 20
    return [*zip(stamps, wrenches, strict=True)], [*zip(stamps, angles + pose_rad, strict=True)]


def cut_wrist(frames, joints, unannounced=False):
    cutter = ShakeCutter(PROFILE, unannounced, Wrench())
    if not unannounced:
        cutter.expect(10**9, FAST)
    windows = []
    for frame, joint in zip(frames, joints, strict=True):
        cutter.add_frame(*frame)
        cutter.add_angle(*joint)
        windows += filter(None, [cutter.poll()])
    cutter.finish()
    (window,) = windows + list(iter(cutter.poll, None))
    return window


def spoilt(samples, start, count, value=None):
    """With `count` samples that read `value`, or that repeat the one before."""
    value = samples[start - 1][1] if value is None else value
    inside = range(start, start + count)
    return [(ns, value if at in inside else own) for at, (ns, own) in enumerate(samples)]


@pytest.mark.parametrize("unannounced", [False, True])
@pytest.mark.parametrize("filter_s", [1e-6, 0.1])
@pytest.mark.parametrize(
    "shake",
    [
        Shake(5.0, 0.001, 1.0, 0.5, 0.25),
        Shake(4.0, 0.001, 3.0, 0.5, 1.0),
        Shake(4.9, 0.0022, 0.5, 1.0, 0.25),
        Shake(2.9, 0.003, 1.5, 0.25, 0.75),
    ],
)
def test_a_fast_small_shake_is_cut_from_its_onset_also_through_a_filter(
    shake, filter_s, unannounced
):
    def motion(times_s):
        kept = np.exp(-0.01 / filter_s)
        return lfilter([1 - kept], [1, -kept], shake.motion(times_s - 1)[0])

    cutter = ShakeCutter(PROFILE, unannounced)
    if not unannounced:
        cutter.expect(10**9, shake)
    (window,) = run_to_the_end(cutter, *streams(motion, 1 + shake.period_s, noise_rad=1e-5))
    assert window.joint_stamps_ns[0] / 1e9 == pytest.approx(1, abs=0.07)
    assert window.end_ns / 1e9 > 1 + shake.period_s - 0.16
    assert window.frequency_hz == pytest.approx(shake.frequency_hz, abs=0.3 / shake.duration_s)
    assert window.left_out == 0


@pytest.mark.parametrize(
    ("start", "count", "value"),
    [
        (150, 1, np.full(6, 25.0)),
        (400, 1, np.full(6, 21.0)),
        (200, 3, np.zeros(6)),
        (250, 80, None),
    ],
)
def test_wild_and_frozen_samples_are_left_out_and_counted(start, count, value):
    frames, joints = wrist_streams()
    sound, window = (
        cut_wrist(frames, joints),
        cut_wrist(spoilt(frames, start, count, value), joints),
    )
    assert (sound.left_out, window.left_out) == (0, count)
    gone = set(sound.frame_stamps_ns) - set(window.frame_stamps_ns)
    assert gone == {ns for ns, _ in frames[start : start + count]}


def test_a_long_freeze_is_named():
    frames, joints = wrist_streams()
    with pytest.raises(UnusableShake, match=r"froze for 1\.\d s"):
        cut_wrist(spoilt(frames, 320, 280), joints)


@pytest.mark.parametrize(
    "read",
    [
        lambda wrenches: np.repeat(wrenches[::15], 15, axis=0),
        lambda wrenches: np.round(wrenches.mean(axis=1, keepdims=True) * 5) + np.zeros(6),
        lambda wrenches: np.outer(FAST.motion(np.arange(600) / 100 - 1)[0], np.ones(6)),
    ],
    ids=["slower than its driver", "coarse", "without noise"],
)
def test_a_sensor_that_repeats_itself_by_nature_is_not_frozen(read):
    frames, joints = wrist_streams()
    stamps, wrenches = zip(*frames, strict=True)
    assert cut_wrist([*zip(stamps, read(np.array(wrenches)), strict=True)], joints).left_out == 0


@pytest.mark.parametrize("unannounced", [False, True])
@pytest.mark.parametrize(
    ("pose_rad", "start", "count", "value"),
    [(1.2, 180, 1, 0.0), (0.02, 180, 1, 0.0), (1.2, 400, 20, 0.0), (1.2, 176, 25, None)],
)
def test_false_joint_states_are_replaced_by_the_shake(pose_rad, start, count, value, unannounced):
    frames, joints = wrist_streams(pose_rad=pose_rad)
    window = cut_wrist(frames, spoilt(joints, start, count, value), unannounced)
    assert count - 1 <= window.left_out <= count + 1 and window.left_out
    true_rad = pose_rad + FAST.motion(window.joint_stamps_ns / 1e9 - 1)[0]
    assert window.angles_rad == pytest.approx(true_rad, abs=2e-5)
    assert np.diff(window.joint_stamps_ns).max() < 1.1e7


@pytest.mark.parametrize("start", [0, 50])
def test_a_false_joint_state_before_a_shake_is_no_movement(start):
    frames, joints = wrist_streams()
    window = cut_wrist(frames, spoilt(joints, start, 1, 0.0), unannounced=True)
    assert window.onset_ns / 1e9 == pytest.approx(1, abs=0.01)


def test_shuffled_samples_give_the_same_window():
    rng = np.random.default_rng(1)
    order = np.concatenate([start + rng.permutation(20) for start in range(0, 600, 20)])
    frames, joints = wrist_streams()
    window = cut_wrist([frames[at] for at in order], [joints[at] for at in order])
    sound = cut_wrist(frames, joints)
    assert content(window) == content(sound)
    np.testing.assert_array_equal(window.channels, sound.channels)


@given(st.permutations(range(30)))
def test_a_stream_averages_the_same_samples_in_any_order(order):
    stream = Stream("sample", averaged_ns=10**7)
    for at in order:
        stream.add(at * 2 * 10**6, float(at))
    assert stream.values == pytest.approx([2, 7, 12, 17, 22, 27])


def test_a_clock_that_steps_back_a_little_is_not_sorted_into_the_past():
    frames, joints = wrist_streams()
    frames = [(ns - 305_000_000 * (at > 250), wrench) for at, (ns, wrench) in enumerate(frames)]
    with pytest.raises(UnusableShake, match="timing was disturbed"):
        cut_wrist(frames, joints)
