"""How a linear slosh answers shakes, by a numerical Laplace transform.

Rocking by φ about an axis ℓg above the liquid makes the wave (1 + ℓs²) ω²/(s² + 2γs + ω²) φ.
Its size is its equivalent tilt: the slope of a flat surface with the same moment.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from active_tactile.hardware.shake import Shake

Array = NDArray[np.float64]
Spectra = NDArray[np.complex64]

_WRAP_AROUND = 1e-3


class Transform:
    """Of series with this many steps. `s` is shifted, so that the FFT's wrap-around is slight."""

    def __init__(self, steps: int, step_s: float) -> None:
        self.steps, self._length = steps, 32 * (steps // 24 + 1)
        self.s, self._growth = _laplace(self._length, step_s)

    def forward(self, series: ArrayLike) -> Spectra:
        """Along the last axis."""
        faded = np.asarray(series) / self._growth[: self.steps]
        return np.fft.rfft(faded, self._length).astype(np.complex64)

    def inverse(self, spectra: ArrayLike) -> Array:
        faded = np.fft.irfft(np.asarray(spectra, dtype=np.complex64))
        return faded[..., : self.steps] * self._growth[: self.steps]

    def resonator(self, decay_per_s: ArrayLike, omega_rad_s: ArrayLike) -> Spectra:
        """ω²/(s² + 2γs + ω²), along a new last axis."""
        decay, omega = np.asarray(decay_per_s)[..., None], np.asarray(omega_rad_s)[..., None]
        return (omega**2 / (self.s**2 + 2 * decay * self.s + omega**2)).astype(np.complex64)


def angles_of(shakes: Sequence[Shake], times_s: Array) -> Array:
    """Of shakes that follow each other without a pause, from time 0."""
    onsets_s = np.cumsum([0, *(shake.period_s for shake in shakes)])
    each = (shake.motion(times_s - s)[0] for shake, s in zip(shakes, onsets_s, strict=False))
    return sum(each, np.zeros_like(times_s))


@lru_cache(maxsize=64)
def _laplace(length: int, step_s: float) -> tuple[Spectra, NDArray[np.float32]]:
    shift = -np.log(_WRAP_AROUND) / (length * step_s)
    growth = np.exp(shift * step_s * np.arange(length)).astype(np.float32)
    return (shift + 2j * np.pi * np.fft.rfftfreq(length, step_s)).astype(np.complex64), growth
