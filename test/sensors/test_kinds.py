import re
import sys
from pathlib import Path

import pytest

import stand_ins
from active_tactile import sensors
from active_tactile.features.pipeline import GraspFeatures
from active_tactile.features.refusals import UnusableShake
from active_tactile.recordings.reading import read_grasps
from active_tactile.sensors.kinds import kinds


def test_the_documented_file_adds_a_kind_of_sensor(tmp_path, monkeypatch, request):
    page = (Path(__file__).parents[2] / "docs/robot.md").read_text()
    (tmp_path / "cup.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    monkeypatch.setattr(sensors, "__path__", [*sensors.__path__, str(tmp_path)])
    kinds.cache_clear()
    request.addfinalizer(kinds.cache_clear)
    request.addfinalizer(lambda: sys.modules.pop("active_tactile.sensors.cup"))

    cup = stand_ins.StandIn(
        "sensor_msgs/msg/FluidPressure", 50, 2, lambda load: {"fluid_pressure": 9e4 + load}
    )
    (grasp,) = read_grasps([stand_ins.write_bag(tmp_path / "bag", stand_ins.samples(cup))])
    assert grasp.setup["sensor"] == "cup"
    with pytest.raises(UnusableShake, match="the vacuum is lost"):
        GraspFeatures(None).trace(grasp.windows[0], opening=True)
