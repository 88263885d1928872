import copy
import dataclasses
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from active_tactile.errors import InputError
from active_tactile.features.kinds import kind_named
from active_tactile.features.pipeline import GraspFeatures
from active_tactile.features.refusals import UnusableShake
from active_tactile.recordings import schema
from active_tactile.recordings.bag import Bag
from active_tactile.recordings.encoding import encode_frame, encode_joints
from active_tactile.recordings.options import ReadOptions, read_corrections
from active_tactile.recordings.paths import find_recordings
from active_tactile.recordings.plan import Plan, specimens_of
from active_tactile.recordings.reading import read_grasps
from active_tactile.recordings.simulated import record_simulated
from active_tactile.recordings.sources import Sources
from active_tactile.recordings.writing import BagWriter
from active_tactile.sensors.fields import stamp_of
from lab_bags import SENSORS, cut_short, messages_of, shift, write_ros1, write_ros2

START_S, PERIOD_S, SECOND_GRASP_S = 30, 6, 78


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    path = tmp_path_factory.mktemp("bags") / "ours"
    record_simulated(
        path, "sim", Plan(specimens_of({"viscosity_cst": [1.0, 130.0]}), shakes=2, seed=4)
    )
    return path


@pytest.fixture(scope="module")
def grasps(ours):
    return list(read_grasps([ours]))


@pytest.fixture
def messages(ours):
    return [entry for entry in messages_of(ours) if entry[1].__msgtype__ != schema.TEXT]


@pytest.fixture
def sensors(ours):
    return messages_of(ours, SENSORS)


def read(path, notes=None, **options):
    notify = None if notes is None else notes.append
    return list(read_grasps([path], ReadOptions(**options), notify=notify))


def seconds(message):
    return stamp_of(message) / 1e9


def fingerprints(grasps):
    return [
        [(round(w.frequency_hz, 4), w.channels.tobytes()) for w in grasp.windows]
        for grasp in grasps
    ]


def assert_only_true_windows(found, grasps):
    """Each grasp has only windows of one true grasp."""
    for windows in fingerprints(found):
        assert any(set(windows) <= set(truth) for truth in fingerprints(grasps))


def test_a_recording_gives_its_labelled_grasps(grasps):
    assert [(grasp.viscosity_cst, len(grasp.windows)) for grasp in grasps] == [(1, 3), (130, 3)]
    assert [grasp.windows[0].frequency_hz for grasp in grasps] == pytest.approx([0.5] * 2, abs=1e-3)
    assert grasps[0].setup["rig"] == "sim"


def test_a_bag_of_format_version_1_opens():
    (grasp,) = read(Path(__file__).parents[1] / "fixtures/bag_v1")
    assert (grasp.viscosity_cst, len(grasp.windows), grasp.setup["duration_s"]) == (130, 1, 5)


def test_shakes_and_grasps_are_found_in_the_motion_alone(tmp_path, sensors, grasps):
    found = read(write_ros2(tmp_path / "lab", sensors, "SQLITE3"), labels={"viscosity_cst": 12.0})
    assert fingerprints(found) == fingerprints(grasps)
    assert [grasp.viscosity_cst for grasp in found] == [12, 12]


def test_a_bag_written_topic_by_topic_is_read_by_time(tmp_path, messages, grasps):
    messages.sort(key=lambda entry: entry[0])
    found = read(write_ros2(tmp_path / "lab", messages, log_time=stamp_of))
    assert fingerprints(found) == fingerprints(grasps)


def test_letting_go_ends_a_grasp_that_no_pause_ends(tmp_path, sensors, grasps):
    for _, message in sensors:
        if seconds(message) >= SECOND_GRASP_S:
            shift(message, -28)
    first = [entry for entry in sensors if seconds(entry[1]) <= 48]
    empty = copy.deepcopy(next(e for e in reversed(first) if e[1].__msgtype__ == schema.FRAME))
    empty[1].texels = np.zeros(486, dtype=np.uint16)
    shift(empty[1], 1)
    found = read(write_ros2(tmp_path / "lab", [*first, empty, *sensors[len(first) :]]))
    assert fingerprints(found) == fingerprints(grasps)


@pytest.mark.parametrize(
    ("package", "order", "option"),
    [("schunk_sdh", (2, 3, 4, 5, 0, 1), "ros"), ("cob_sdh", range(6), "wire")],
)
def test_the_old_drivers_pads_are_put_in_wire_order(
    tmp_path, sensors, grasps, package, order, option
):
    path = write_ros1(tmp_path / "old.bag", sensors, order, package)
    assert fingerprints(read(path, matrix_order=option)) == fingerprints(grasps)


def test_two_candidates_are_listed_and_an_option_chooses(tmp_path, sensors, grasps):
    second = [("/left/pads", m) for _, m in sensors[:50] if m.__msgtype__ == schema.FRAME]
    path = write_ros2(tmp_path / "lab", second + sensors)
    with pytest.raises(InputError, match=r"/left/pads, /replay/tactile/frames.*--frames-topic"):
        read(path)
    with pytest.raises(InputError, match=r"no topic /pads .*/left/pads"):
        read(path, frames_topic="/pads")
    assert fingerprints(read(path, frames_topic="replay/tactile/frames")) == fingerprints(grasps)


def test_the_rocking_joint_is_found_by_name_among_others(tmp_path, sensors, grasps):
    mixed = []
    for index, (topic, message) in enumerate(sensors):
        if message.__msgtype__ == schema.JOINT_STATE:
            turn = index // 1000
            message.name = list(np.roll([f"A{n}" for n in (1, 2, 3, 4, 7, 6, 5)], turn))
            message.position = np.roll(message.position, turn)
            if index % 50 == 0:
                hand = dataclasses.replace(message, name=["sdh_thumb_2_joint"])
                mixed += [("/sdh/joint_states", hand), (topic, hand)]
        mixed.append((topic, message))
    path = write_ros2(tmp_path / "lab", mixed)
    assert fingerprints(read(path)) == fingerprints(grasps)
    with pytest.raises(InputError, match="no joint 'A9'; it has A1, A2"):
        read(path, joint="A9")


def test_the_quick_decoding_of_joint_states_agrees_with_rosbags(tmp_path):
    with BagWriter(tmp_path / "bag") as writer:
        writer.write(*encode_frame(0, np.zeros(486, dtype=np.uint16)))
        writer.write(*encode_joints(0, ["rock"], np.zeros(1)))

    @given(st.lists(st.text(max_size=9), max_size=5), st.text(max_size=9), st.data())
    def check(others, frame_id, data):
        names = data.draw(st.permutations([*others, "rock"]))
        for stamp_ns in (-5, 1_700_000_000_123_456_789):  # The second takes the quick path.
            angles = np.random.default_rng(abs(stamp_ns)).normal(size=len(names))
            message = bag.decode(sensors.joints, encode_joints(stamp_ns, names, angles).data)
            message.header.frame_id = frame_id
            encoded = bytes(schema.typestore().serialize_cdr(message, schema.JOINT_STATE))
            assert sensors.angle(encoded) == (stamp_ns, angles[names.index("rock")])

    with Bag(tmp_path / "bag") as bag:
        sensors = Sources(bag, ReadOptions(joint="rock"), {})
        check()


@pytest.mark.parametrize("kept", ["messages", "sensors"])
def test_a_grasp_without_its_first_shake_keeps_the_others(tmp_path, request, kept, grasps):
    late = [entry for entry in request.getfixturevalue(kept) if seconds(entry[1]) > START_S + 2]
    first, second = read(write_ros2(tmp_path / "lab", late))
    assert fingerprints([first]) == [fingerprints(grasps)[0][1:]]
    with pytest.raises(UnusableShake, match=r"must open with a shake at 0\.5 Hz"):
        GraspFeatures(kind_named("fourier")()).extract(first.windows[0], opening=True)
    assert fingerprints([second]) == fingerprints(grasps[1:])


@pytest.mark.parametrize("log_time", [None, stamp_of], ids=["steady log", "log jumps too"])
@pytest.mark.parametrize("kept", ["messages", "sensors"])
def test_stamps_that_jump_back_give_a_reason_and_no_wrong_window(
    tmp_path, request, kept, log_time, grasps
):
    entries, notes = request.getfixturevalue(kept), []
    for _, message in entries:
        if seconds(message) > START_S + PERIOD_S + 3:
            shift(message, -7)
    found = read(write_ros2(tmp_path / "lab", entries, log_time=log_time), notes)
    assert_only_true_windows(found, grasps)
    assert any(grasp.dropped for grasp in found)
    assert any("jump back" in note for note in notes)
    assert fingerprints(found[-1:]) == fingerprints(grasps[1:])


def test_a_clock_that_restarts_with_a_new_run_mixes_no_grasps(tmp_path, messages, grasps):
    for _, message in messages:
        if seconds(message) >= SECOND_GRASP_S:
            shift(message, START_S - SECOND_GRASP_S)
    assert fingerprints(read(write_ros2(tmp_path / "lab", messages))) == fingerprints(grasps)


def test_a_shake_that_the_live_run_repeated_counts_once(tmp_path, messages, grasps):
    statuses = [message for _, message in messages if message.__msgtype__ == schema.STATUS]
    statuses[2].step, statuses[2].attempt = 1, 1
    first, _ = read(write_ros2(tmp_path / "lab", messages))
    assert fingerprints([first]) == [fingerprints(grasps)[0][::2]]
    assert [dropped.reason for dropped in first.dropped] == ["the live run repeated this shake"]


def test_a_bag_cut_short_gives_its_finished_shakes(tmp_path, ours, grasps):
    path, notes = shutil.copytree(ours, tmp_path / "cut"), []
    cut_short(path, 0.75)
    found = read(path, notes)
    assert [len(grasp.windows) for grasp in found] in ([3, 1], [3, 2])
    assert_only_true_windows(found, grasps)
    assert "cut short" in notes[0]


def test_corrections_change_labels_and_leave_grasps_out(tmp_path, ours, grasps):
    first, second = (grasp.run_id for grasp in grasps)
    file = tmp_path / "corrections.yaml"
    file.write_text(f"{first}: Leave out\r\n{second}: 1.2e2  # measured again\r\n", "utf-8-sig")
    (kept,) = read(ours, corrections=read_corrections(file))
    assert (kept.run_id, kept.viscosity_cst) == (second, 120)
    file.write_text(f"ours: {{viscosity_cst: 5, fill: 0.4, oil: olive}}\n{first}: 2\n")
    assert [grasp.labels for grasp in read(ours, corrections=read_corrections(file))] == [
        grasps[0].labels | {"viscosity_cst": cst, "fill": 0.4, "oil": "olive"} for cst in (2, 5)
    ]
    with pytest.raises(InputError, match="no grasp or recording is named 'typo'"):
        read(ours, corrections={"typo": None})


@pytest.mark.parametrize(
    "text",
    [
        "a: -3",
        "a: oil",
        "[1, 2]",
        "a: [",
        "a: 5\na: 7",
        "a: 1.300",
        "a: 1,300",
        "a: {fill: 50}",
        "a: {fill: 0,5}",
        "a: {fill: 0.5, fill: 0.4}",
        "a: {mass_kg: [1]}",
    ],
)
def test_bad_corrections_are_refused(tmp_path, text):
    (tmp_path / "corrections.yaml").write_text(text)
    with pytest.raises(InputError, match=r"corrections\.yaml"):
        read_corrections(tmp_path / "corrections.yaml")


def test_a_copy_of_a_bag_does_not_double_its_grasps(tmp_path, ours):
    notes = []
    copied = shutil.copytree(ours, tmp_path / "copy")
    assert len(list(read_grasps([ours, copied], notify=notes.append))) == 2
    assert len(notes) == 2


def test_the_parts_of_a_split_ros_1_bag_are_one_recording(tmp_path, sensors, grasps):
    spans_s = {"00-00_0": (0, 39), "00-09_1": (39, 60), "01-00_2": (60, 999)}
    for name, (first_s, last_s) in spans_s.items():
        part = [entry for entry in sensors if first_s <= seconds(entry[1]) < last_s]
        write_ros1(tmp_path / f"oil_2024-03-01-10-{name}.bag", part)
    files = sorted(tmp_path.iterdir())
    assert find_recordings([tmp_path]) == [files[:2], files[2:]]
    assert fingerprints(read_grasps(files)) == fingerprints(grasps)


def test_a_shake_that_the_user_stopped_is_not_blamed_on_the_arm(tmp_path, messages):
    stop_s = START_S + PERIOD_S + 2
    kept = [entry for entry in messages if seconds(entry[1]) < stop_s]
    ended = copy.deepcopy(next(e for e in messages if e[1].__msgtype__ == schema.RUN))
    ended[1].running, ended[1].reason = False, "cancelled"
    (grasp,) = read(write_ros2(tmp_path / "lab", [*kept, ended]))
    assert len(grasp.windows) == 1
    assert [d.reason for d in grasp.dropped] == ["the run was stopped during this shake: cancelled"]
