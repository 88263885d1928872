"""Features that assume no physics: Fourier components of the signal."""

import numpy as np
from numpy.typing import NDArray

from active_tactile.features.signal import drift_basis
from active_tactile.features.trace import Trace

HARMONICS = 3
_TAPER_S = 1.0


def magnitudes(
    times_s: NDArray[np.float64], signal: NDArray[np.float64], bins: int, duration_s: float
) -> NDArray[np.float64]:
    """The amplitudes in the first `bins` above zero, over the signal's first `duration_s`."""
    count = max(int(np.searchsorted(times_s, times_s[0] + duration_s)), 2 * bins + 1)
    even = np.interp(times_s[0] + np.arange(count) * duration_s / count, times_s, signal)
    return 2 * np.abs(np.fft.rfft(even)[1 : bins + 1]) / count


def harmonics(trace: Trace) -> NDArray[np.complex128]:
    """The signal at 1 to HARMONICS times the frequency, against the arm's amplitude and phase.

    Least squares in place of an FFT takes uneven and missing frames as they are.
    """
    times_s, orders = trace.times_s, np.arange(1, HARMONICS + 1)
    from_edge = np.minimum(times_s - times_s[0], times_s[-1] - _TAPER_S - times_s)
    taper = np.sin(np.pi / 2 * np.clip(from_edge / _TAPER_S, 0, 1)) ** 2
    waves = taper[:, None] * np.exp(2j * np.pi * trace.frequency_hz * times_s[:, None] * orders)
    columns = np.hstack([waves.real, -waves.imag, drift_basis(times_s)])
    series = np.stack([trace.signal, trace.angles_at(times_s)], axis=1)
    weights = np.linalg.lstsq(columns, series, rcond=None)[0]
    felt, (arm, *_) = (weights[:HARMONICS] + 1j * weights[HARMONICS : 2 * HARMONICS]).T
    return felt / abs(arm) * (abs(arm) / arm) ** orders
