"""The fixed shakes that the other solvers' upright containers get: 10 s, at up to 1.9 rad/s²."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from active_tactile.hardware.shake import Shake

ACCELERATION_RAD_S2 = 1.9
SAMPLE_S = 0.002
_STILL_S = 0.5  # before the first shake


def _hardest(frequency_hz: float, duration_s: float, rest_s: float) -> Shake:
    unit = Shake(frequency_hz, 1.0, duration_s, rest_s, fade_s=0.3)
    peak = np.abs(unit.motion(np.arange(0, duration_s, SAMPLE_S))[2]).max()
    return replace(unit, amplitude_rad=float(ACCELERATION_RAD_S2 / peak))


SHAKES = (
    _hardest(3.6, 1.0, 1.0),
    _hardest(3.0, 1.4, 1.0),
    _hardest(4.1, 1.4, 1.0),
    _hardest(3.4, 1.2, 2.0),
)
ONSETS_S = _STILL_S + np.cumsum([0, *(shake.period_s for shake in SHAKES)])
TIMES_S = np.arange(0, ONSETS_S[-1] + 0.1, SAMPLE_S)
MOTION: NDArray[np.float64] = np.sum(  # (3, times): the angle, speed and acceleration
    [shake.motion(TIMES_S - onset_s) for shake, onset_s in zip(SHAKES, ONSETS_S, strict=False)],
    axis=0,
)
