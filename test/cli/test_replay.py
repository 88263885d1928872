import time
from functools import partial

import pytest
from rclpy.node import Node

from active_tactile import meters
from active_tactile.cli.main import main
from active_tactile.errors import InputError
from active_tactile.nodes.belief_estimator import BeliefEstimator
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.player import Player
from active_tactile.nodes.preprocessor import Preprocessor
from active_tactile.recordings import schema
from active_tactile.recordings.bag import Bag
from active_tactile.recordings.reading import open_bag
from commands import printed_json
from lab_bags import SENSORS, messages_of, write_ros1, write_ros2
from launching import launched


def numbers(result):
    frequencies = [shake["frequency_hz"] for shake in result["shakes"]]
    return [result["viscosity_cst"], *result["interval_cst"], *frequencies]


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    bag = tmp_path_factory.mktemp("bags") / "live"
    return bag, printed_json("demo", "--viscosity", 80, "--shakes", 2, "--seed", 5, "--record", bag)


def test_a_live_bag_holds_the_whole_run(live):
    bag, result = live
    beliefs = [message for _, message in messages_of(bag, [schema.BELIEF])]
    assert [len(belief.shakes) for belief in beliefs] == [1, 2]
    assert beliefs[-1].viscosity_cst == result["viscosity_cst"]
    assert {run.model_hash for _, run in messages_of(bag, [schema.RUN])} == {beliefs[0].model_hash}
    with open_bag(bag) as recording:
        assert recording.parameters()["belief_estimator"]["seed"] == 5
        assert [grasp.labels["viscosity_cst"] for grasp in recording.grasps()] == [80]


def test_playing_a_bag_as_it_is_commands_no_arm(live):
    with Bag(live[0]) as bag:
        commands = bag.of_type(schema.TYPES["shake/command"], schema.TYPES["joint_trajectory"])
        assert [bag.counts[topic] >= 2 for topic in commands] == [True, True]
        assert all("/recorded/" in topic.name for topic in commands + bag.of_type(schema.RUN))
        assert all(topic.name.startswith("/replay/") for topic in bag.counts)


@pytest.mark.parametrize("rate", ["3", "unlimited"])
def test_a_replay_gives_the_live_belief(live, rate):
    bag, result = live
    started_s = time.monotonic()
    replayed = printed_json("replay", bag, "--rate", rate)
    assert numbers(replayed) == pytest.approx(numbers(result), rel=0, abs=1e-9)
    shaken_s = sum(shake["duration_s"] for shake in result["shakes"])
    assert rate == "unlimited" or time.monotonic() - started_s > shaken_s / float(rate)


def test_a_method_of_the_paper_takes_the_papers_model_unless_one_is_named(tmp_path, capsys):
    words = ["--method", "gaussian", "--shakes", 2]
    result = printed_json("demo", *words, "--record", tmp_path / "paper")
    (model_hash,) = {one.model_hash for _, one in messages_of(tmp_path / "paper", [schema.BELIEF])}
    assert model_hash == meters.open_model("paper").hash
    for command in ("replay", "estimate"):
        assert numbers(printed_json(command, tmp_path / "paper")) == pytest.approx(numbers(result))
        assert main([command, str(tmp_path / "paper"), "--model=sim", "--method=particle"]) == 2
        assert "paper" in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize("command", ["replay", "estimate"])
def test_a_bag_of_the_imitated_method_is_read_with_joint_and_says_so(
    tmp_path, capsys, live, command
):
    messages = messages_of(live[0], [*SENSORS, schema.STATUS, schema.RUN, schema.BELIEF])
    for _, message in messages:
        if message.__msgtype__ == schema.BELIEF:
            message.method = "gaussian"
    again = printed_json(command, write_ros2(tmp_path / "imitated", messages))
    assert numbers(again) == pytest.approx(numbers(live[1]))
    assert "recorded with `gaussian`" in capsys.readouterr().err


def test_a_known_fill_is_taken_from_the_bag_or_from_the_option(tmp_path, capsys, live):
    words = ["--viscosity", 80, "--shakes", 2, "--seed", 5, "--known-fill", 0.5]
    told = printed_json("demo", *words, "--record", tmp_path / "told")
    assert numbers(printed_json("replay", tmp_path / "told")) == pytest.approx(numbers(told))

    for bag in (live[0], tmp_path / "told"):
        replayed = printed_json("replay", bag, "--known-fill", 0.48)
        assert replayed["fill"] == 0.48
        offline = printed_json("estimate", bag, "--known-fill", 0.48, "--shakes", 2)
        assert numbers(replayed) == pytest.approx(numbers(offline))

    assert main(["replay", str(live[0]), "--known-fill", "0.99"]) == 2
    assert "not 0.99" in capsys.readouterr().err


def test_a_ros_1_bag_of_the_sensors_alone_gives_much_the_same_belief_flagged(tmp_path, live):
    bag, result = live
    sensors = messages_of(bag, SENSORS)
    for _, message in sensors:
        if message.__msgtype__ == schema.JOINT_STATE:
            message.name = [f"lwr_a{number}" for number in range(1, 8)]
    replayed = printed_json("replay", write_ros1(tmp_path / "old.bag", sensors))
    # Where a rest ends is found only to a few frames.
    assert numbers(replayed) == pytest.approx(numbers(result), rel=0.1)
    assert "rig was sim and is now not named" in replayed["causes"][-1]


def test_a_bag_whose_shakes_are_all_spoiled_gives_a_reason_and_no_estimate(tmp_path, capsys, live):
    messages = messages_of(live[0], [*SENSORS, schema.STATUS])
    sparse = [e for at, e in enumerate(messages) if e[1].__msgtype__ != schema.FRAME or at % 7 == 0]
    path = write_ros2(tmp_path / "spoiled", sparse)
    assert main(["replay", str(path), "--json"]) == 2
    output = capsys.readouterr()
    assert output.out == ""
    assert "too few tactile frames" in output.err


def test_the_launch_file_loses_no_message_and_publishes_no_command(live, stack, namespace):
    bag, result = live
    listener, beliefs, receipts = stack.add(partial(Node, "listener")), [], []
    topics.BELIEF.subscribe(listener, beliefs.append)
    topics.RECEIPT.subscribe(listener, receipts.append)
    published = set()

    def over():
        published.update(
            name
            for name, _ in listener.get_topic_names_and_types()
            if listener.count_publishers(name)
        )
        return launch.processes["player"].poll() is not None

    options = {"bag": bag, "rate": 0, "namespace": namespace}
    with launched("replay.launch.xml", separately=True, **options) as launch:
        assert stack.spin_until(over, 120)
        assert launch.processes["player"].returncode == 0
        samples = len(messages_of(bag, SENSORS))
        assert stack.spin_until(lambda: len(receipts) == samples // topics.SAMPLES_PER_RECEIPT, 30)
        assert stack.spin_until(lambda: beliefs and len(beliefs[-1].shakes) == 2, 30)
    assert beliefs[-1].viscosity_cst == pytest.approx(result["viscosity_cst"], rel=0, abs=1e-9)
    assert f"/{namespace}/clock" in published
    commands = {f"/{namespace}/{t.name}" for t in (topics.RUN, topics.COMMAND, topics.TRAJECTORY)}
    assert not published & {*commands, "/clock"}


def test_a_replay_refuses_the_namespace_of_a_running_rig(live, stack):
    topics.JOINT_STATES.publisher(stack.add(partial(Node, "arm")))
    stack.add(Preprocessor, model="sim")
    stack.add(BeliefEstimator, model="sim")
    player = stack.add(Player, bag=str(live[0]))
    with pytest.raises(InputError, match="a rig or another replay is running"):
        stack.spin_until(lambda: player.finished, 60)
    assert player.sent == 0
