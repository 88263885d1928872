"""What the preprocessor publishes only to be looked at: the signal, and the pads' image."""

from array import array
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Float64, Header

from active_tactile.features.pipeline import GraspFeatures
from active_tactile.features.signal import Grip
from active_tactile.features.windows import ShakeCutter
from active_tactile.hardware.sdh.pad_image import pad_image
from active_tactile.msg import ShakeSignal, ShakeStatus
from active_tactile.nodes.interfaces import topics
from active_tactile.sensors.sdh import SdhPads

IMAGE = topics.Topic(
    "tactile/image", Image, "The pads as a picture, for RViz and Foxglove", topics.NEWEST
)
LIVE_SIGNAL = topics.Topic(
    "tactile/signal",
    Float64,
    "The sensor's channels reduced to one, in rad, from a grasp's second shake on",
    topics.EVENTS,
)
RAW_CHANNEL = topics.Topic(
    "tactile/raw_channel",
    Float64,
    "Until `tactile/signal` begins: the channel that varies most, less its level, in its own units",
    topics.EVENTS,
)
_IMAGE_SCALE = 6
_MEMORY_S = 2.0
_POWER_TO_TAKE_OVER = 2.0


def image_message(header: Header, texels: NDArray[np.uint16]) -> Image:
    pixels = pad_image(texels, _IMAGE_SCALE)
    height, width, _ = pixels.shape
    image = Image(header=header, height=height, width=width, step=3 * width, encoding="rgb8")
    image.data = array("B", pixels.tobytes())
    return image


class BusiestChannel:
    """Stands in for the signal, whose direction and scale only a whole first shake can give."""

    def __init__(self) -> None:
        self._levels = self._powers = np.empty(0)
        self._index = 0

    def follow(self, values: NDArray[Any], elapsed_s: float) -> float:
        """Its departure from its recent level, so that a change of channel makes no step."""
        values = np.nan_to_num(values.astype(float), posinf=0, neginf=0)
        if len(values) != len(self._levels) or not 0 < elapsed_s < _MEMORY_S:
            self._levels, self._powers, self._index = values, np.zeros(len(values)), 0
            return 0.0
        departures, share = values - self._levels, elapsed_s / _MEMORY_S
        self._levels += share * departures
        self._powers += share * (departures**2 - self._powers)
        if self._powers.max() > _POWER_TO_TAKE_OVER * self._powers[self._index]:
            self._index = int(self._powers.argmax())
        return float(departures[self._index])


class SensorViews:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._image = IMAGE.publisher(node)
        self._live = LIVE_SIGNAL.publisher(node)
        self._raw, self._busiest = RAW_CHANNEL.publisher(node), BusiestChannel()
        self._shake = topics.SIGNAL.publisher(node)
        self._shown_ns = 0

    def show_newest(self, cutter: ShakeCutter, grip: Grip | None) -> None:
        frames = cutter.frames
        if not frames.stamps or frames.stamps[-1] == self._shown_ns:
            return
        elapsed_s = (frames.stamps[-1] - self._shown_ns) / 1e9
        self._shown_ns, newest = frames.stamps[-1], frames.values[-1]
        if grip and len(newest) == len(grip.imprint) and self._live.get_subscription_count():
            self._live.publish(Float64(data=float(grip.signal((newest - grip.imprint)[None])[0])))
        elif not grip and self._raw.get_subscription_count():
            felt = newest[cutter.sensor.signal_channels(len(newest))]
            self._raw.publish(Float64(data=self._busiest.follow(felt, elapsed_s)))
        # The hand's driver draws its own pads, also where no preprocessor runs.
        if isinstance(cutter.sensor, SdhPads) and self._image.get_subscription_count():
            header = Header(stamp=topics.to_stamp(self._shown_ns), frame_id="sdh_palm_link")
            if self._node.count_publishers(self._image.topic_name) == 1:
                self._image.publish(image_message(header, newest))

    def show_shake(self, status: ShakeStatus, grasp: GraspFeatures) -> None:
        trace = grasp.last_trace
        assert trace
        level = trace.signal.mean()
        shown = ShakeSignal(
            header=Header(stamp=topics.to_stamp(trace.start_ns)),
            times_s=_floats(trace.times_s),
            angles_rad=_floats(trace.angles_at(trace.times_s)),
            signal=_floats(trace.signal - level),
            fit=_floats([] if grasp.fitted is None else grasp.fitted - level),
        )
        shown.run_id, shown.step, shown.attempt = topics.shake_id(status)
        self._shake.publish(shown)


def _floats(values: ArrayLike) -> "array[float]":
    return array("f", np.asarray(values, dtype=np.float32).tobytes())
