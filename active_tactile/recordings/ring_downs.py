"""The free ring-down in a recording that has no shake: what the sensor felt once the arm stood."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from active_tactile.features.glitches import false_angles
from active_tactile.features.refusals import BadSample, UnusableShake
from active_tactile.features.streams import Stream
from active_tactile.features.windows import MIN_FRAME_RATE_HZ, ShakeWindow
from active_tactile.recordings.shakes import RecordedShake
from active_tactile.sensors.sensor import Sensor

RING_DOWN_S = (1.5, 45.0)
_STILL_RAD = 0.002


def still_from_ns(stamps_ns: NDArray[np.int64], poses_rad: NDArray[np.float64]) -> int | None:
    """When the (states, joints) came to their last pose; None if they never moved."""
    sound = ~np.any([false_angles(stamps_ns, angles) for angles in poses_rad.T], axis=0)
    stamps_ns, poses_rad = stamps_ns[sound], poses_rad[sound]
    away = np.flatnonzero((np.abs(poses_rad - poses_rad[-1:]) > _STILL_RAD).any(axis=1))
    return int(stamps_ns[away[-1]]) if len(away) else None


def ring_down(
    samples: Iterable[tuple[int, NDArray[Any]]], sensor: Sensor, from_ns: int | None
) -> RecordedShake:
    """The samples from `from_ns` on, for the longest of RING_DOWN_S at most."""
    stream = Stream(sensor.noun, sensor.averaged_ns)
    shortest_ns, longest_ns = (round(span_s * 1e9) for span_s in RING_DOWN_S)
    for stamp_ns, values in samples:
        if stream.stamps and stamp_ns > stream.stamps[0] + longest_ns:
            break
        alike = not stream.values or len(values) == len(stream.values[0])
        if alike and (from_ns is None or stamp_ns > from_ns) and not sensor.sample_flaw(values):
            with suppress(BadSample):
                stream.add(stamp_ns, values.astype(float))
    if not stream.stamps or stream.stamps[-1] - stream.stamps[0] < shortest_ns:
        return RecordedShake(dropped=f"a ring-down needs {RING_DOWN_S[0]} s with the arm at rest")
    span = stream.stamps[0], stream.stamps[-1]
    try:
        stream.check(*span, MIN_FRAME_RATE_HZ)
        return RecordedShake.found(ShakeWindow.ring_down(*stream.between(*span), sensor))
    except UnusableShake as error:
        return RecordedShake(dropped=error.reason)
