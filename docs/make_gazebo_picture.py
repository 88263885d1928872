"""Renders docs/images/gazebo.png.

Run it as `.gazebo/bin/python docs/make_gazebo_picture.py`; it needs no display.
"""

import os
import time
from pathlib import Path

import numpy as np
from gz.msgs.image_pb2 import Image as ImageMessage
from gz.transport import Node
from PIL import Image

from active_tactile.simulation.conditions import GRASPED_AT_S
from active_tactile.simulation.gazebo.grasp import GazeboGrasp
from active_tactile.simulation.gazebo.processes import new_partition

IMAGES = Path(__file__).with_name("images")
VISCOSITY_CST, SEED = 60.0, 0
CAMERA = """
<plugin filename="gz-sim-sensors-system" name="gz::sim::systems::Sensors"/>
<model name="camera"><static>true</static><pose>{pose}</pose><link name="body">
  <sensor name="camera" type="camera"><topic>film</topic><update_rate>{rate}</update_rate><camera>
    <horizontal_fov>0.7</horizontal_fov><clip><near>0.05</near><far>30</far></clip>
    <image><width>{width}</width><height>{height}</height><anti_aliasing>4</anti_aliasing></image>
  </camera></sensor>
</link></model>
"""


class Film:
    """A grasp with a camera, whose pictures are kept by their time in the grasp."""

    def __init__(self, partition: str, **camera: object) -> None:
        self.pictures: dict[float, Image.Image] = {}
        self._node = Node()
        self._node.subscribe(ImageMessage, "/film", self._keep)
        additions = CAMERA.format(**camera)
        self.grasp = GazeboGrasp(VISCOSITY_CST, SEED, partition=partition, additions=additions)
        # Gazebo renders only once it has discovered the subscriber.
        self.grasp.advance(np.zeros_like, 0)
        time.sleep(3)

    def _keep(self, message: ImageMessage) -> None:
        time_s = GRASPED_AT_S + message.header.stamp.sec + message.header.stamp.nsec / 1e9
        size = (message.width, message.height)
        self.pictures[time_s] = Image.frombytes("RGB", size, message.data)


def save_still(partition: str) -> None:
    film = Film(partition, pose="1.85 -1.1 0.85 0 0.25 2.5", rate=2, width=900, height=560)
    with film.grasp:
        film.grasp.advance(np.zeros_like, 2)
    film.pictures[max(film.pictures)].quantize(128).save(IMAGES / "gazebo.png", optimize=True)


if __name__ == "__main__":
    os.environ.update(GZ_IP="127.0.0.1", GZ_PARTITION=new_partition())
    save_still(os.environ["GZ_PARTITION"])
