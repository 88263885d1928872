"""Messages shaped as real drivers publish them, all of one grasp whose liquid is known.

Each stand-in turns the load on the sensor, in about ±1, into the fields of one message.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from rosbags import rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.signal import lsim

from active_tactile.hardware.shake import Shake
from active_tactile.recordings.definitions import build

SHAKE, START_S, LENGTH_S = Shake(0.9, 0.04, 2.0, 1.5, 0.5), 0.5, 4.2
RESONANCE_HZ, DECAY_PER_S = 1.2, 0.6
EPOCH_NS = 1_800_000_000 * 10**9
_XYZ = "{0} x\n{0} y\n{0} z"
_DEFINITIONS = {
    "xela_server_ros2/msg/Taxel": _XYZ.format("uint16"),
    "xela_server_ros2/msg/Forces": _XYZ.format("float32"),
    "xela_server_ros2/msg/SensorFull": "uint32 message\nfloat64 time\nstring model\n"
    "Taxel[] taxels\nForces[] forces",
    "xela_server_ros2/msg/SensStream": "SensorFull[] sensors",
    "papillarray_interfaces/msg/PillarState": "float32 dx\nfloat32 fx\nfloat32 fy\nfloat32 fz\n"
    "bool in_contact",
    "papillarray_interfaces/msg/SensorState": "std_msgs/Header header\nint64 tus\nfloat32 gfx\n"
    "PillarState[] pillars",
    "robotiq_tsf/msg/Taxels": "uint16[28] values",
    "robotiq_tsf/msg/StaticData": "Taxels[2] taxels",
    "robotiq_tsf/msg/Finger": "int16 value",
    "robotiq_tsf/msg/Dynamic": "Finger[2] data",
    "tactile_msgs/msg/TactileState": "std_msgs/Header header\nsensor_msgs/ChannelFloat32[] sensors",
    "lbr_fri_idl/msg/LBRState": "int8 session_state\nfloat64[7] measured_joint_position\n"
    "float64[7] external_torque",
}
_rng = np.random.default_rng(0)


class StandIn(NamedTuple):
    type: str
    rate_hz: float
    channels: int
    fill: object  # from the load to the message's fields
    fields: tuple = ()
    topic: str = "/sensor"
    file: str = ""  # the shipped sensor file that reads it
    best_effort: bool = False


def spread(load, count, offset=0.0, size=1.0):
    """Channels that answer the load with either sign, with noise."""
    return offset + size * (load * np.cos(np.arange(count) + 0.5) + _rng.normal(0, 0.02, count))


def xyz(values, kind=float):
    return dict(zip("xyz", map(kind, values), strict=True))


def wrench(load):
    # The bottle's weight swings the forces far more widely, and in step with the arm alone.
    return {"force": xyz(spread(0, 3, 9, 5)), "torque": xyz(spread(load, 3, 0.3, 0.05))}


def xela(load):
    taxels = [xyz(row, int) for row in spread(load, 12, 30_000, 500).reshape(4, 3)]
    return {"sensors": [{"message": int(_rng.integers(10**6)), "taxels": taxels}]}


def pillars(load):
    rows = spread(load, 27).reshape(9, 3).tolist()
    return {"pillars": [dict(zip(("fx", "fy", "fz"), row, strict=True)) for row in rows]}


def gel(load):
    shading = 120 + 30 * load * np.linspace(-1, 1, 64)[:, None] + _rng.normal(0, 3, (48, 64, 3))
    return {
        "height": 48,
        "width": 64,
        "step": 192,
        "encoding": "rgb8",
        "data": shading.ravel().astype("u1"),
    }


def markers(load):
    names = [f"marker_{what}_{axis}" for what in ("location", "offset") for axis in "xy"]
    points = np.c_[np.ones((20, 2)), spread(load, 40).reshape(20, 2)].astype("<f4")
    layout = [{"name": n, "offset": 4 * i, "datatype": 7, "count": 1} for i, n in enumerate(names)]
    return {
        "height": 1,
        "width": 20,
        "point_step": 16,
        "fields": layout,
        "data": points.view("u1").ravel(),
    }


def efforts(load):
    order = _rng.permutation(7)
    torques = np.r_[spread(0, 6, 2, 9), spread(load, 1)]
    return {"name": [f"fr3_joint{at + 1}" for at in order], "effort": torques[order]}


def last_joint(load):
    return np.r_[spread(0, 6, 2, 9), spread(load, 1)]


FLOATS = "std_msgs/msg/Float32MultiArray"
STAND_INS = {
    "Xela uSkin": StandIn(
        "xela_server_ros2/msg/SensStream", 60, 12, xela, topic="/xServTopic", file="xela"
    ),
    "PapillArray": StandIn(
        "papillarray_interfaces/msg/SensorState",
        250,
        27,
        pillars,
        topic="/hub_0/sensor_0",
        file="papillarray",
    ),
    "Robotiq static": StandIn(
        "robotiq_tsf/msg/StaticData",
        200,
        56,
        lambda load: {"taxels": [{"values": spread(load, 28, 900, 99)} for _ in "ab"]},
    ),
    "Robotiq dynamic": StandIn(
        "robotiq_tsf/msg/Dynamic",
        1000,
        2,
        lambda load: {"data": [{"value": int(v)} for v in spread(load, 2, 0, 999)]},
    ),
    "PaXini taxels": StandIn(
        FLOATS, 50, 5000, lambda load: {"data": spread(load, 5000)}, best_effort=True
    ),
    "PaXini resultant": StandIn(
        "geometry_msgs/msg/Vector3Stamped",
        20,
        3,
        lambda load: {"vector": xyz(spread(load, 3))},
        best_effort=True,
    ),
    "AnySkin": StandIn(FLOATS, 50, 5, lambda load: {"data": np.abs(spread(load, 5, 3))}),
    "GelSight image": StandIn(
        "sensor_msgs/msg/Image", 30, 2304, gel, topic="/gsmini_rawimg_0", file="gelsight_mini"
    ),
    "GelSight markers": StandIn(
        "sensor_msgs/msg/PointCloud2", 30, 40, markers, ("marker_offset_x", "marker_offset_y")
    ),
    "TactileState": StandIn(
        "tactile_msgs/msg/TactileState",
        100,
        8,
        lambda load: {"sensors": [{"name": n, "values": spread(load, 4, 2)} for n in "ab"]},
    ),
    "ros2_control wrench": StandIn(
        "geometry_msgs/msg/WrenchStamped",
        500,
        6,
        lambda load: {"wrench": wrench(load)},
        topic="/force_torque_sensor_broadcaster/wrench",
        file="force_torque",
    ),
    "Franka torques": StandIn(
        "sensor_msgs/msg/JointState",
        1000,
        1,
        efforts,
        topic="/franka_robot_state_broadcaster/external_joint_torques",
        file="franka",
        best_effort=True,
    ),
    "lbr state": StandIn(
        "lbr_fri_idl/msg/LBRState",
        100,
        1,
        lambda load: {"external_torque": last_joint(load)},
        topic="/lbr/lbr_state",
        file="lbr",
    ),
    "iiwa_ros2 torques": StandIn(
        "std_msgs/msg/Float64MultiArray",
        225,
        1,
        lambda load: {"data": last_joint(load)},
        topic="/ets_state_broadcaster/external_torques",
        file="iiwa_ros2",
    ),
}


@cache
def store():
    types = get_typestore(Stores.ROS2_JAZZY)
    for name, text in _DEFINITIONS.items():
        types.register(get_types_from_msg(text, name))
    return types


def angles_at(times_s):
    return SHAKE.motion(times_s - START_S)[0]


def loads_at(times_s):
    omega, fine_s = 2 * np.pi * RESONANCE_HZ, np.arange(0, LENGTH_S + 0.01, 0.005)
    slosh = lsim(([omega**2], [1, 2 * DECAY_PER_S, omega**2]), angles_at(fine_s), fine_s)[1]
    return np.interp(times_s, fine_s, slosh) * 10


def header(stamp_ns):
    return {"stamp": dict(zip(("sec", "nanosec"), divmod(stamp_ns, 10**9), strict=True))}


def samples(stand_in, origin_ns=EPOCH_NS):
    """(time in ns, topic, type, fields) of the sensor and the arm, in the order of time."""
    found, _rng.bit_generator.state = [], np.random.default_rng(0).bit_generator.state
    times_s = np.arange(0.0003, LENGTH_S, 1 / stand_in.rate_hz)
    for time_s, load in zip(times_s, loads_at(times_s), strict=True):
        found.append((time_s, stand_in.topic, stand_in.type, stand_in.fill(load)))
    times_s = np.arange(0, LENGTH_S, 0.02)
    for time_s, angle in zip(times_s, angles_at(times_s), strict=True):
        state = {"name": ["joint_7"], "position": [float(angle)]}
        found.append((time_s, "/joint_states", "sensor_msgs/msg/JointState", state))
    stamped = [(origin_ns + round(time_s * 1e9), *rest) for time_s, *rest in found]
    return [(*s[:3], {"header": header(s[0]), **s[3]}) for s in sorted(stamped, key=lambda s: s[0])]


def serialised(type_, fields):
    return bytes(store().serialize_cdr(build(store(), type_, fields), type_))


def write_bag(path, entries):
    connections = {}
    with rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin.MCAP) as writer:
        for time_ns, topic, type_, fields in entries:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, type_, typestore=store())
            writer.write(connections[topic], time_ns, serialised(type_, fields))
    return path
