"""The shakes that a physical model chooses among, and those that calibrate it."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from active_tactile.hardware.arm.limits import MAX_FREQUENCY_HZ
from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.shake import Shake
from active_tactile.probing.space import ActionSpace
from active_tactile.viscosity.fit.unknowns import Band

SMALLEST_SHAKE_RAD = 0.0012  # The arm's guards need a peak of 1 mrad.
# In units of the container's middle resonance. Shallow liquid is often best driven off it.
_SHALLOW_FREQUENCIES = np.array([0.3, 0.5, 0.7, 0.9, 1.1, 1.35, 1.65, 2.0, 2.5])
_DEEP_STEP_HZ, _DEEP_AMPLITUDE_RAD = 0.25, 0.04  # which the ceiling and the tilt's limit lower
# Under every resonance a shake may be as hard as the ceiling, and it tells the rigid load's lag.
_UNDER_ALL_HZ = 1.5
_SLOW = Shake(0.5, 0.015, 2.0, fade_s=1.0)
_DEEP_RESTS_S = (0.5, 1.5, 4.0)
# Duration, rest and fade. A sharp stop lets a thick liquid ring, and a smooth one stirs few others.
_DEEP_TIMINGS_S = [
    *((0.5, rest_s, 0.25) for rest_s in _DEEP_RESTS_S),
    *((1.0, rest_s, 0.5) for rest_s in _DEEP_RESTS_S),
    (1.0, 0.5, 0.25),
    (2.5, 0.5, 0.5),
    (2.5, 1.5, 0.25),
    (5.0, 0.5, 0.5),
]


@lru_cache(maxsize=16)
def candidates(band: Band) -> ActionSpace:
    """For a container whose resonance is in this band."""
    if band.shallow:
        scale = round(4 * math.sqrt(band.low_hz * band.high_hz)) / 4
        frequencies_hz = np.unique(
            (scale * _SHALLOW_FREQUENCIES).clip(max=MAX_FREQUENCY_HZ).round(2)
        )
        levels = frequencies_hz, (0.015, 0.035, 0.075), (1.0, 2.0, 4.0, 7.0), (0.5, 2.5, 7.0)
        return ActionSpace(ActionSpace.product(*levels, fade_s=0.5).shakes, unbounded=True)
    ends_hz = (
        min(band.low_hz, max(0.7 * band.low_hz, 2)),
        min(1.35 * band.high_hz, MAX_FREQUENCY_HZ),
    )
    ends = np.array(ends_hz) // _DEEP_STEP_HZ
    frequencies_hz = np.union1d(_DEEP_STEP_HZ * np.arange(ends[0], ends[1] + 1), _UNDER_ALL_HZ)
    fast = (
        Shake(frequency_hz, _DEEP_AMPLITUDE_RAD, *timing_s)
        for frequency_hz in frequencies_hz.tolist()
        for timing_s in _DEEP_TIMINGS_S
    )
    # A slow shake hardly stirs the liquid, so a run can listen on. It shows how the load hangs.
    slow = (replace(_SLOW, rest_s=rest_s) for rest_s in _DEEP_RESTS_S)
    return ActionSpace((*fast, *slow), unbounded=True)


# Like those that the policy chooses. A thin liquid needs small waves, and a thick one a hard drive.
_THICK_CST = 100.0
_FOR_THIN = (
    Shake(1.65, 0.055, 2.0, 0.5, 0.5),
    Shake(1.35, 0.015, 4.0, 0.5, 0.5),
    Shake(2.0, 0.045, 4.0, 2.5, 0.5),
    Shake(1.1, 0.035, 1.0, 5.0, 0.5),
    Shake(0.7, 0.015, 2.0, 2.5, 0.5),
    Shake(1.65, 0.035, 4.0, 2.5, 0.5),
    Shake(0.5, 0.03, 2.0, 0.5, 0.5),
    Shake(0.9, 0.03, 1.0, 2.5, 0.5),
)
_FOR_THICK = (
    Shake(0.9, 0.075, 1.0, 2.5, 0.5),
    Shake(1.35, 0.06, 4.0, 2.5, 0.5),
    Shake(1.65, 0.055, 2.0, 0.5, 0.5),
    Shake(1.1, 0.05, 4.0, 0.5, 0.5),
    Shake(0.7, 0.06, 2.0, 2.5, 0.5),
    Shake(2.5, 0.03, 1.0, 0.5, 0.5),
    Shake(0.3, 0.075, 2.0, 0.5, 0.5),
)


def calibration_shakes(ceiling: Ceiling, viscosity_cst: float = 1.0) -> list[Shake]:
    """The shakes for a grasp of this liquid, the most telling first, lowered to a rig's ceiling."""
    # Lowered to a ceiling of 1.1 Hz, the fast ones would all drive the resonance.
    planned = _FOR_THICK if viscosity_cst >= _THICK_CST else _FOR_THIN
    shakes = tuple(each for each in planned if each.frequency_hz <= max(ceiling.frequency_hz, 0.7))
    return list(ActionSpace(shakes, unbounded=True).within(ceiling).shakes)
