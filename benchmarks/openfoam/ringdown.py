"""The decay and resonance of a ringing moment, read in the same way from every solver."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from active_tactile.viscosity.damping import Pole

# The tilt has ended by then, and the overtones of a thick liquid have died away.
SETTLED_S = 0.5


def fit_ringdown(times_s: NDArray[np.float64], moments_nm: NDArray[np.float64]) -> Pole:
    """The free oscillator that fits best. It may be overdamped."""
    late = times_s >= SETTLED_S
    t, moments = times_s[late] - SETTLED_S, moments_nm[late]
    size = moments.std()

    def misfit(mode: NDArray[np.float64]) -> NDArray[np.float64]:
        decay, omega = mode
        ringing = np.sqrt(complex(omega**2 - decay**2))
        waves = np.exp(-decay * t) * [np.cos(ringing * t), t * np.sinc(ringing * t / np.pi)]
        columns = np.c_[waves.real.T, np.ones_like(t)]
        return (columns @ np.linalg.lstsq(columns, moments, rcond=None)[0] - moments) / size

    fits = [least_squares(misfit, [1.0, omega], bounds=(0, 30)) for omega in (5.0, 9.0)]
    decay, omega = min(fits, key=lambda fit: fit.cost).x
    return Pole(decay, omega / (2 * np.pi))
