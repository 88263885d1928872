"""A simulated grasp as the messages that a live graph would have sent."""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from active_tactile.recordings import schema
from active_tactile.recordings.writing import Entry

if TYPE_CHECKING:
    from active_tactile.simulation.rig import Samples

JOINTS = [f"joint_{number}" for number in range(1, 8)]


def encode(topic: str, stamp_ns: int, **fields: Any) -> Entry:
    """A message of one of the graph's topics. Every field but the header must be given."""
    store, type_ = schema.typestore(), schema.TYPES[topic]
    stamp = store.types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9))
    message = store.types[type_](header=store.types["std_msgs/msg/Header"](stamp, ""), **fields)
    return Entry(topic, stamp_ns, bytes(store.serialize_cdr(message, type_)))


def encode_frame(stamp_ns: int, texels: NDArray[np.uint16]) -> Entry:
    """A frame whose controller clock is that of its stamp."""
    clock_ms = stamp_ns // 10**6 % 2**32
    return encode("tactile/frames", stamp_ns, controller_time_ms=clock_ms, texels=texels)


def encode_joints(stamp_ns: int, names: list[str], angles_rad: NDArray[np.float64]) -> Entry:
    """A joint state with positions alone."""
    none = np.empty(0)
    return encode(
        "joint_states", stamp_ns, name=names, position=angles_rad, velocity=none, effort=none
    )


def encode_grasp(
    run_id: str,
    viscosity_cst: float,
    frequencies_hz: Sequence[float],
    starts_ns: Sequence[int],
    samples: "Samples",
    setup: Mapping[str, Any],
    offset_ns: int = 0,
) -> list[Entry]:
    """A labelled grasp, in the order of its stamps. The opening shake comes first."""
    run = {"run_id": run_id, "attempt": 0, "reason": ""}
    state = {"model_hash": "", "setup": json.dumps(dict(setup)), **run}
    entries = [
        encode("label", offset_ns, run_id=run_id, viscosity_cst=viscosity_cst, liquid=""),
        encode("run", offset_ns, running=True, step=0, **state),
    ]
    for step, (frequency_hz, start_ns) in enumerate(zip(frequencies_hz, starts_ns, strict=True)):
        shake = {"step": step, "frequency_hz": frequency_hz, "joint": JOINTS[-1], **run}
        entries.append(encode("shake/status", offset_ns + start_ns, state=schema.STARTED, **shake))
    for stamp_ns, texels in zip(samples.frame_stamps_ns.tolist(), samples.texels, strict=True):
        entries.append(encode_frame(offset_ns + stamp_ns, texels))
    poses = np.zeros((len(samples.angles_rad), len(JOINTS)))
    poses[:, -1] = samples.angles_rad
    for stamp_ns, pose in zip(samples.joint_stamps_ns.tolist(), poses, strict=True):
        entries.append(encode_joints(offset_ns + stamp_ns, JOINTS, pose))
    entries.sort(key=lambda entry: entry.time_ns)
    end_ns = entries[-1].time_ns
    return [*entries, encode("run", end_ns, running=False, step=len(starts_ns) - 1, **state)]
