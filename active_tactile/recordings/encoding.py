"""A simulated grasp as the messages that a live graph would have sent."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from active_tactile.features.grasp import Labels
from active_tactile.hardware.shake import Shake
from active_tactile.recordings import definitions, schema
from active_tactile.recordings.labels import label_fields
from active_tactile.recordings.writing import Entry
from active_tactile.simulation.controller import JOINTS

if TYPE_CHECKING:
    from active_tactile.simulation.rig import Samples

_STAMP_AT = 4  # A header's stamp follows the four bytes that name the encoding.


def encode(topic: str, stamp_ns: int, **fields: Any) -> Entry:
    """A message of one of the graph's topics. Fields that are not given are zero or empty."""
    store, type_ = schema.typestore(), schema.TYPES[topic]
    stamp = store.types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9))
    header = store.types["std_msgs/msg/Header"](stamp, "")
    message = definitions.build(store, type_, {"header": header, **fields})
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


def encode_frames(stamps_ns: NDArray[np.int64], texels: NDArray[np.uint16]) -> Iterator[Entry]:
    """`encode_frame` of each row."""
    clocks_ms = (stamps_ns[:, None] // 10**6 % 2**32).astype("<u4")
    marks = np.arange(1, texels.shape[1] + 1, dtype="<u2")
    template = encode("tactile/frames", 0, controller_time_ms=2**32 - 1, texels=marks)
    columns = {b"\xff" * 4: clocks_ms, marks.tobytes(): texels.astype("<u2")}
    return _filled(template, stamps_ns, columns)


def encode_poses(
    stamps_ns: NDArray[np.int64], names: list[str], poses_rad: NDArray[np.float64]
) -> Iterator[Entry]:
    """`encode_joints` of each row."""
    marks = np.full(len(names), np.pi)
    return _filled(encode_joints(0, names, marks), stamps_ns, {marks.tobytes(): poses_rad})


def encode_wrenches(stamps_ns: NDArray[np.int64], wrenches: NDArray[np.float64]) -> Iterator[Entry]:
    """A wrist's wrench for each row of forces and torques."""
    types, marks = schema.typestore().types, np.full(6, np.pi)
    vector = types["geometry_msgs/msg/Vector3"](*marks[:3])
    template = encode("wrist/wrench", 0, wrench=types["geometry_msgs/msg/Wrench"](vector, vector))
    return _filled(template, stamps_ns, {marks.tobytes(): wrenches})


def _filled(
    template: Entry, stamps_ns: NDArray[np.int64], columns: Mapping[bytes, NDArray[Any]]
) -> Iterator[Entry]:
    """Copies of a message, each with its stamp, and its row of a column where the mark stood.

    Serialising every sample would take longer than simulating it.
    """
    rows = np.tile(np.frombuffer(template.data, np.uint8), (len(stamps_ns), 1))
    places = {template.data.index(mark): column for mark, column in columns.items()}
    places[_STAMP_AT] = np.column_stack(np.divmod(stamps_ns, 10**9)).astype("<i4")
    for start, column in places.items():
        data = np.ascontiguousarray(column).view(np.uint8)
        rows[:, start : start + data.shape[1]] = data
    return map(partial(Entry, template.topic), stamps_ns.tolist(), map(np.ndarray.tobytes, rows))


def encode_grasp(
    run_id: str,
    labels: Labels,
    shakes: Sequence[Shake],
    samples: "Samples",
    setup: Mapping[str, Any],
    offset_ns: int = 0,
    container: str = "",
) -> list[Entry]:
    """A labelled grasp whose shakes follow one another at once, in the order of its stamps."""
    state = {"run_id": run_id, "setup": json.dumps(dict(setup)), "container": container}
    entries = [
        encode("label", offset_ns, run_id=run_id, **label_fields(labels)),
        encode("run", offset_ns, running=True, **state),
    ]
    start_ns = offset_ns
    for step, shake in enumerate(shakes):
        status = {"run_id": run_id, "step": step, "joint": JOINTS[-1], **asdict(shake)}
        entries.append(encode("shake/status", start_ns, state=schema.STARTED, **status))
        start_ns += round(shake.period_s * 1e9)
    poses = np.zeros((len(samples.angles_rad), len(JOINTS)))
    poses[:, -1] = samples.angles_rad
    encode_sensor = encode_wrenches if samples.channels.dtype.kind == "f" else encode_frames
    entries += encode_sensor(offset_ns + samples.frame_stamps_ns, samples.channels)
    entries += encode_poses(offset_ns + samples.joint_stamps_ns, JOINTS, poses)
    entries.sort(key=lambda entry: entry.time_ns)
    end_ns = entries[-1].time_ns
    return [*entries, encode("run", end_ns, running=False, step=len(shakes) - 1, **state)]
