"""The shipped layouts of other programs name only topics and fields that exist."""

import re
from xml.etree import ElementTree

import yaml
from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import Image

from active_tactile.meters import open_meter, open_model
from active_tactile.nodes.interfaces import beliefs, topics
from active_tactile.nodes.sensing import sensor_views
from active_tactile.resources import share_path

TOPICS = {
    topic.name: topic
    for module in (topics, sensor_views)
    for topic in vars(module).values()
    if isinstance(topic, topics.Topic)
}


def test_each_rviz_display_gets_a_topic_of_its_type():
    manager = yaml.safe_load(share_path("config/viewers/active_tactile.rviz").read_text())
    manager = manager["Visualization Manager"]
    shown = {
        display["Class"]: TOPICS[display["Topic"]["Value"]].type
        for display in manager["Displays"]
        if "Topic" in display
    }
    assert shown == {
        "rviz_default_plugins/Image": Image,
        "rviz_default_plugins/Wrench": WrenchStamped,
    }
    frame = topics.wrench_message(0, [0] * 6).header.frame_id
    assert manager["Global Options"]["Fixed Frame"] == frame


def test_each_plotjuggler_curve_is_a_number_in_a_selected_topic():
    layout = ElementTree.parse(share_path("config/viewers/plotjuggler.xml"))
    selected = layout.find(".//selected_topics").get("value").split(";")
    messages = {name: TOPICS[name.removeprefix("/")].type() for name in selected}
    messages["/belief"] = beliefs.belief_message(open_meter(open_model("sim")).reading)
    assert messages["/belief"].marginals[1].name == "fill"
    curves = [curve.get("name") for curve in layout.iter("curve")]
    assert curves
    for curve in curves:
        (topic,) = (name for name in selected if curve.startswith(f"{name}/"))
        value = messages[topic]
        for part in re.findall(r"\w+", curve.removeprefix(topic)):
            value = value[int(part)] if part.isdigit() else getattr(value, part)
        assert isinstance(value, float), curve
