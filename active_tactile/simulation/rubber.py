"""Two laws for the hysteresis and creep of a pad's rubber. Nobody knows which a real pad obeys."""

import math
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from active_tactile.features.compiled import compiled

PadLaw = Literal["dead_band", "dahl"]

HYSTERESIS_SHARE = 1 / 3
BAND_SPREAD = 0.3
CREEP, CREEP_AFTER_S = 0.25, 9.0
# Each law's band of hysteresis in newtons, and the time constants that share its creep.
_LAWS: dict[PadLaw, tuple[float, tuple[float, ...]]] = {
    "dead_band": (0.03, (4.0,)),
    "dahl": (0.06, (0.05, 0.3, 2.0, 12.0)),
}


class Rubber:
    """The three fingertips' rubber, unloaded at `start_s`.

    `dead_band`: a share of the load lags by a fixed band, and the rest creeps slowly.
    `dahl`: the lag nears its band smoothly, by Dahl's law of friction, and the creep is nearly
    logarithmic in time, so that it also delays a shake's load by a few degrees.
    """

    def __init__(self, law: PadLaw, start_s: float, rng: np.random.Generator) -> None:
        band_n, creep_times_s = _LAWS[law]
        self._smooth = law == "dahl"
        self._band_n = band_n * rng.lognormal(0, BAND_SPREAD)
        self._creep_times_s = np.array(creep_times_s)
        self._creep = CREEP / -np.expm1(-CREEP_AFTER_S / self._creep_times_s).sum()
        self._last_s = start_s
        self._state = np.zeros((3, 2 + len(creep_times_s)))  # the last load, its lag, what crept

    def felt(
        self, times_s: NDArray[np.float64], loads_n: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """What passes through of the next loads, (n, 3)."""
        steps_s = np.diff(times_s, prepend=self._last_s)
        self._last_s = times_s[-1]
        settling = -np.expm1(-steps_s[:, None] / self._creep_times_s)
        return _felt(self._state, loads_n, settling, self._band_n, self._smooth, self._creep)


@compiled()
def _felt(
    states: NDArray[np.float64],
    loads_n: NDArray[np.float64],
    settling: NDArray[np.float64],
    band_n: float,
    smooth: bool,
    creep: float,
) -> NDArray[np.float64]:
    felt = np.empty(loads_n.shape)
    for scan in range(len(loads_n)):
        for tip in range(len(states)):
            load, state = loads_n[scan, tip], states[tip]
            change, lag = load - state[0], state[1]
            if smooth:
                lag -= (math.copysign(band_n, change) - lag) * math.expm1(-abs(change) / band_n)
            else:
                lag = min(max(lag + change, -band_n), band_n)
            state[0], state[1] = load, lag
            felt[scan, tip] = load - HYSTERESIS_SHARE * lag
            for term in range(settling.shape[1]):
                state[2 + term] += settling[scan, term] * (load - state[2 + term])
                felt[scan, tip] += creep * state[2 + term]
    return felt
