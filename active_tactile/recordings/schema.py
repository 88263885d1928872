"""What a bag of ours holds: its topics, their types and the format's version."""

from functools import cache

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from active_tactile.resources import share_path
from active_tactile.sensors.sdh import SCHUNK_FRAMES

FORMAT_VERSION = 3  # A run may name its container, which a reader of version 2 would overlook.
# Topics are stored in a namespace of their own, so that playing a bag cannot disturb a rig.
NAMESPACE = "/replay"
# Any sensor but the pads is stored under this name, in its own type.
SENSOR = "sensor"
# Topics that a user asked to keep are stored under this.
FURTHER = f"{NAMESPACE}/recorded/further/"

FRAME = "active_tactile/msg/TactileFrame"
CHANNELS = "active_tactile/msg/TactileChannels"
JOINT_STATE = "sensor_msgs/msg/JointState"
STATUS = "active_tactile/msg/ShakeStatus"
LABEL = "active_tactile/msg/Label"
RUN = "active_tactile/msg/Run"
FEATURES = "active_tactile/msg/Features"
BELIEF = "active_tactile/msg/Belief"
TEXT = "std_msgs/msg/String"
STARTED = 0  # ShakeStatus.state

TYPES = {
    "bag_format": TEXT,
    "parameters": TEXT,
    "tactile/frames": FRAME,
    "tactile/channels": CHANNELS,
    "wrist/wrench": "geometry_msgs/msg/WrenchStamped",
    "tactile/layout": "active_tactile/msg/TactileLayout",
    "joint_states": JOINT_STATE,
    "shake/status": STATUS,
    "label": LABEL,
    "run": RUN,
    "shake/command": "active_tactile/msg/ShakeCommand",
    "joint_trajectory": "trajectory_msgs/msg/JointTrajectory",
    "features": FEATURES,
    "belief": BELIEF,
    "information": "active_tactile/msg/Information",
}
# A listener that comes late still gets these, also from `ros2 bag play`.
LATCHED = {"bag_format", "parameters", "tactile/layout", "label", "belief", "information"}
# Commands, and conclusions that a replay draws afresh. No node listens to them under `recorded/`.
_SET_ASIDE = {"run", "shake/command", "joint_trajectory", "features", "belief", "information"}

_SCHUNK_MATRIX = "uint32 matrix_id\nint16 cells_x\nint16 cells_y\nint16[] tactile_array"
_SCHUNK_FRAME = "std_msgs/Header header\nTactileMatrix[] tactile_matrix"


def further_name(topic: str) -> str:
    """The name, for `stored_name`, of a topic that a user asked to keep."""
    return f"recorded/further{topic}"


def stored_name(topic: str) -> str:
    """The name under which a topic of the graph is stored."""
    return f"{NAMESPACE}/recorded/{topic}" if topic in _SET_ASIDE else f"{NAMESPACE}/{topic}"


@cache
def typestore(ros1: bool = False) -> Typestore:
    """The standard messages, ours and the old driver's."""
    definitions = {
        f"active_tactile/msg/{path.stem}": path.read_text(encoding="utf-8")
        for path in share_path("msg").glob("*.msg")
    }
    for name in SCHUNK_FRAMES:
        definitions[name] = _SCHUNK_FRAME
        definitions[name.replace("Sensor", "Matrix")] = _SCHUNK_MATRIX
    types = {}
    for name, definition in definitions.items():
        types.update(get_types_from_msg(definition, name))
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    store.register(types)
    return store
