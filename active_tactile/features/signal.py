"""From frames to one signal over time, in units that do not depend on the grip."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from active_tactile.features.refusals import UnusableShake
from active_tactile.features.windows import ShakeWindow

MIN_LOAD_COUNTS = 500.0
MIN_KEPT_LOAD = 0.5
MIN_LIKENESS = 0.9  # a slide of half a texel brings the imprints' cosine below this
_PARTS = 3


def drift_basis(times_s: NDArray[np.float64], degree: int = 1) -> NDArray[np.float64]:
    """(times, degree + 1) orthonormal polynomials, which take up the pads' offset and creep."""
    return np.linalg.qr(np.vander(times_s - times_s.mean(), degree + 1))[0]


def detrended(
    series: ArrayLike, times_s: NDArray[np.float64], degree: int = 1
) -> NDArray[np.float64]:
    """Series of shape (times, ...) less their polynomial trend."""
    basis, values = drift_basis(times_s, degree), np.asarray(series, dtype=float)
    return values - basis @ (basis.T @ values)


def first_component(frames: ArrayLike, times_s: NDArray[np.float64]) -> NDArray[np.float64]:
    """The unit direction over texels in which (times, texels) vary most once detrended."""
    counts = np.asarray(frames)
    varying = np.flatnonzero(counts.max(axis=0) > counts.min(axis=0))
    direction = np.zeros(counts.shape[1])
    if len(varying):
        changes = detrended(counts[:, varying], times_s, degree=2)
        direction[varying] = np.linalg.svd(changes, full_matrices=False)[2][0]
    return direction


@dataclass(frozen=True, eq=False)
class Grip:
    """What the opening shake tells of a grasp: its imprint, and how the texels answer the arm."""

    imprint: NDArray[np.float64]
    direction: NDArray[np.float64]
    counts_per_rad: float

    @classmethod
    def from_opening(cls, window: ShakeWindow) -> "Grip":
        """Raises UnusableShake if the hand held nothing, or let it slip."""
        imprint = window.texels.mean(axis=0)
        if imprint.sum() < MIN_LOAD_COUNTS:
            raise UnusableShake("the pads feel no grip: grasp the bottle more firmly")
        times_s = window.frame_times_s
        direction = first_component(window.texels, times_s)
        if not direction.any():
            raise UnusableShake("the tactile frames do not change: the sensor is stuck")
        signal, angles = (
            detrended(series, times_s, degree=2)
            for series in (window.texels @ direction, window.angles_at(times_s))
        )
        sign = 1 if signal @ angles >= 0 else -1
        grip = cls(imprint, sign * direction, float(signal.std() / angles.std()))
        grip.check(window)
        return grip

    def check(self, window: ShakeWindow) -> None:
        """Raise UnusableShake unless the bottle sat as in the opening shake throughout."""
        for part in np.array_split(window.texels, _PARTS):
            imprint = part.sum(axis=0, dtype=np.uint32) / len(part)
            if imprint.sum() < MIN_KEPT_LOAD * self.imprint.sum():
                raise UnusableShake("the grip was lost: grasp the bottle again")
            norms = np.linalg.norm(imprint) * np.linalg.norm(self.imprint)
            if imprint @ self.imprint < MIN_LIKENESS * norms:
                raise UnusableShake("the bottle slipped: grasp it again, more firmly")
        if (window.texels[0] == window.texels).all():
            raise UnusableShake("the tactile frames do not change: the sensor is stuck")

    def signal(self, window: ShakeWindow) -> NDArray[np.float64]:
        """(frames,), as the tilt in radians that gave as much in the opening shake."""
        used = np.flatnonzero(self.direction)
        return window.texels[:, used] @ self.direction[used] / self.counts_per_rad
