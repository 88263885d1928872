from dataclasses import asdict
from functools import partial

import numpy as np
import pytest
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import BatteryState

import stand_ins
from active_tactile.features.grasp import grasp_traces
from active_tactile.msg import ShakeStatus
from active_tactile.nodes.clients.sensor_checks import check_sensor
from active_tactile.nodes.interfaces import topics
from active_tactile.nodes.interfaces.message_types import definitions_of, message_class
from active_tactile.nodes.preprocessor import Preprocessor
from active_tactile.nodes.recorder import Recorder
from active_tactile.nodes.sensing.sensor_input import SensorInput, SensorSettings
from active_tactile.nodes.sensing.sensor_views import IMAGE, LIVE_SIGNAL
from active_tactile.recordings import definitions, schema
from active_tactile.recordings.options import ReadOptions, read_sensor_file
from active_tactile.recordings.reading import open_bag
from active_tactile.sensors.clocks import ClockOffset
from active_tactile.sensors.kinds import ChannelReader, sensor_for
from graph_probe import Probe
from stand_ins import STAND_INS, samples, serialised

INSTALLED = [n for n, s in STAND_INS.items() if s.type.startswith(("std_", "sensor_", "geometry_"))]
WRENCH = STAND_INS["ros2_control wrench"]._replace(topic="wrench", rate_hz=200)


def driver(stack, stand_in):
    qos = QoSProfile(depth=2000)
    if stand_in.best_effort:
        qos.reliability = ReliabilityPolicy.BEST_EFFORT
    node = stack.add(partial(Node, "driver"))
    return node, node.create_publisher(message_class(stand_in.type), "wrench", qos)


@pytest.mark.parametrize("name", INSTALLED)
def test_a_live_driver_gives_the_channels_that_its_bag_gives(stack, name):
    stand_in, heard = STAND_INS[name], []
    fields = tuple(read_sensor_file(stand_in.file)["sensor_fields"]) if stand_in.file else ()
    settings = SensorSettings("own", "wrench", fields or stand_in.fields)
    node, publisher = driver(stack, stand_in)
    source = SensorInput(node, settings, lambda *sample: heard.append(sample))
    data = serialised(stand_in.type, {"header": stand_ins.header(7), **stand_in.fill(0.5)})
    assert stack.spin_until(lambda: heard or source.connect() or publisher.publish(data), 30)

    decoded = stand_ins.store().deserialize_cdr(data, stand_in.type)
    expected = ChannelReader(sensor_for(stand_in.type, settings.sensor_fields))(decoded)
    assert len(expected) == stand_in.channels
    np.testing.assert_array_equal(heard[-1][1], expected)
    assert heard[-1][0] == (7 if hasattr(decoded, "header") else source.arrival_ns)


def test_a_wrist_sensor_is_cut_shown_and_recorded_with_a_further_topic(stack, tmp_path, namespace):
    node, publisher = driver(stack, WRENCH)
    battery = node.create_publisher(BatteryState, "battery", 10)
    preprocessor = stack.add(Preprocessor, sensor="own", sensor_topic="wrench", sensor_timeout_s=99)
    recorder = stack.add(Recorder, bag=str(tmp_path / "bag"), further_topics=["battery"])
    probe = Probe(stack, topics.FEATURES, topics.SIGNAL, LIVE_SIGNAL)
    probe.until(
        lambda: (publisher.get_subscription_count(), battery.get_subscription_count()) == (2, 1)
    )
    for topic in (topics.STATUS, topics.JOINT_STATES):
        probe.publish(topic)
    probe.until(lambda: not recorder.health.problem)
    status = ShakeStatus(run_id="a", joint="joint_7", **asdict(stand_ins.SHAKE))
    status.header.stamp = topics.to_stamp(stand_ins.EPOCH_NS)
    probe.publish(topics.STATUS, status)
    battery.publish(BatteryState(voltage=24.0))
    entries = samples(WRENCH)
    probe.publish(topics.JOINT_STATES, *(serialised(*e[2:]) for e in entries if e[1] != "wrench"))
    sent = [serialised(*entry[2:]) for entry in entries if entry[1] == "wrench"]
    for data in sent[:-4]:
        publisher.publish(data)
    probe.until(lambda: probe.heard(topics.SIGNAL))
    probe.until(lambda: probe.heard(LIVE_SIGNAL) or publisher.publish(sent[-1]))
    probe.until(lambda: preprocessor.health.values["frames"] == len(sent) - 3)

    (features,), (shown,) = probe.heard(topics.FEATURES), probe.heard(topics.SIGNAL)
    assert (features.dropped, features.duration_s) == ("", stand_ins.SHAKE.duration_s)
    assert abs(probe.heard(LIVE_SIGNAL)[0].data) < 0.1
    assert {"sensor": "wrench", "channels": 6}.items() <= preprocessor.health.setup.items()
    recorder.close()
    with open_bag(tmp_path / "bag", ReadOptions(frames_topic="wrench")) as recording:
        (trace,) = grasp_traces(next(recording.grasps()).as_grasp())
        (kept,) = recording.bag.of_type("sensor_msgs/msg/BatteryState")
        assert kept.name == f"{schema.FURTHER}{namespace}/battery"
        assert next(recording.bag.decoded([kept])).voltage == 24
    np.testing.assert_allclose(shown.signal, trace.signal - trace.signal.mean(), atol=1e-6)


def test_a_wrong_field_is_named_by_the_preprocessor_and_by_doctor(stack):
    node, publisher = driver(stack, WRENCH)
    node.create_timer(0.01, lambda: publisher.publish(serialised(WRENCH.type, WRENCH.fill(0))))
    preprocessor = stack.add(Preprocessor, sensor_topic="wrench", sensor_fields=["torque"])
    assert stack.spin_until(lambda: "it has wrench.force.x" in preprocessor.health.problem, 30)

    (wrong,), _ = check_sensor(stack, node, SensorSettings("own", "wrench", ("torque",)))
    assert (wrong.level, "it has wrench.force.x" in f"{wrong}") == ("problem", True)
    (right, *_), heard = check_sensor(stack, node, SensorSettings("own", "wrench"))
    assert "gives 6 channels" in right.text
    assert heard.setup == {"sensor": "wrench", "channels": 6}


def test_the_pads_are_drawn_on_a_rig_without_their_driver(stack):
    stack.add(Preprocessor)
    probe = Probe(stack, IMAGE)
    stamps = iter(range(1, 10**9))
    frame = partial(topics.frame_message, texels=np.full(486, 900))
    probe.until(lambda: probe.heard(IMAGE) or probe.publish(topics.FRAMES, frame(next(stamps))))
    assert max(probe.heard(IMAGE)[0].data) > 100


@pytest.mark.parametrize(
    "name",
    [
        "sensor_msgs/msg/PointCloud2",
        "sensor_msgs/msg/Imu",
        "rcl_interfaces/msg/ParameterDescriptor",
    ],
)
def test_an_installed_types_definition_is_the_standard_one(name):
    assert definitions.same_layout(name, definitions_of(name), schema.typestore())


def test_an_offset_between_the_clocks_is_named_but_a_stall_is_not():
    def said(lags_s):
        clocks = ClockOffset()
        for lag_s in lags_s:
            clocks.add_frame(0, round(lag_s * 1e9))
            clocks.add_angle(0, 0)
            words = clocks.check()
        return words

    assert "the arm is 2 s ahead of that of the sensor" in said([2] * 20)
    assert said([0.05] * 20) == said([0] + [2] * 19) == ""
