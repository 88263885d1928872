"""The pads of the Schunk SDH."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from active_tactile.hardware.sdh.pads import MAX_COUNT, PADS, TEXELS
from active_tactile.sensors.sensor import Frames, Reader, Sensor

MIN_LOAD_COUNTS = 500.0
MIN_KEPT_LOAD = 0.5
MIN_LIKENESS = 0.9  # a slide of half a texel brings the imprints' cosine below this
MAX_LIFTED_SHARE = 0.05
# The ROS 1 driver's frames. Its package was renamed in 2011; the fields stayed.
SCHUNK_FRAMES = ("schunk_sdh/msg/TactileSensor", "cob_sdh/msg/TactileSensor")
# Where each pad of the wire stands in a message of the ROS 1 driver. Since September 2012 it
# lists the thumb first, and the message does not say so.
MATRIX_ORDERS = {"ros": (4, 5, 0, 1, 2, 3), "wire": (0, 1, 2, 3, 4, 5)}
_RELEASED_LOAD = 0.1
_PARTS = 3
_TOUCHING_COUNTS = 10  # the vendor's test for contact
_FINGER_STARTS = [pad.start for pad in PADS if pad.link == "proximal"]


@dataclass(frozen=True)
class SdhPads(Sensor):
    """Raw counts in the order of the wire, from our driver or from the ROS 1 one."""

    matrix_order: str = "ros"

    kind = "sdh"
    types = ("active_tactile/msg/TactileFrame", *SCHUNK_FRAMES)
    noun = "tactile frame"
    averaged_ns = 0
    channels_alike = True

    def reader(self, example: Any) -> Reader:
        if hasattr(example, "tactile_matrix"):
            return self._from_matrices
        return lambda frame: np.asarray(frame.texels)

    def names(self, example: Any) -> list[str]:
        return [f"texel_{index}" for index in range(TEXELS)]

    def sample_flaw(self, values: NDArray[Any]) -> str:
        if values.shape != (TEXELS,):
            return f"a tactile frame has {values.size} texels, not {TEXELS}"
        if not (values.max() <= MAX_COUNT and (values.dtype.kind == "u" or values.min() >= 0)):
            return f"a tactile frame holds a NaN or a count outside 0 to {MAX_COUNT}"
        return ""

    def grip_flaw(self, frames: Frames, imprint: NDArray[np.float64]) -> str:
        if imprint.sum() < MIN_LOAD_COUNTS:
            return "the pads feel no grip: grasp the bottle more firmly"
        for part in np.array_split(frames, _PARTS):
            mean = part.mean(axis=0)
            if mean.sum() < MIN_KEPT_LOAD * imprint.sum():
                return "the grip was lost: grasp the bottle again"
            if mean @ imprint < MIN_LIKENESS * np.linalg.norm(mean) * np.linalg.norm(imprint):
                return "the bottle slipped: grasp it again, more firmly"
        loads = np.add.reduceat(frames, _FINGER_STARTS, axis=1, dtype=float)
        lifted = (loads <= _TOUCHING_COUNTS).mean(axis=0)
        if (lifted[loads.max(axis=0) > 10 * _TOUCHING_COUNTS] > MAX_LIFTED_SHARE).any():
            return "the grip is too weak: a finger lifts off. Grasp more firmly"
        return ""

    def has_let_go(self, values: NDArray[Any], imprint: NDArray[np.float64]) -> bool:
        return bool(values.sum() < _RELEASED_LOAD * imprint.sum())

    def setup(self, channels: int) -> dict[str, Any]:
        return {"sensor": self.name}

    def _from_matrices(self, message: Any) -> NDArray[np.uint16]:
        pads, order = [m.tactile_array for m in message.tactile_matrix], MATRIX_ORDERS
        if len(pads) == len(PADS):
            pads = [pads[position] for position in order[self.matrix_order]]
        return np.concatenate(pads or [[]]).clip(0).astype(np.uint16)
