"""What a sensor's own filters make of its readings, noise included."""

import math

import numpy as np
from numpy.typing import NDArray


class Filter:
    """A first-order low-pass and high-pass and a moving average, settled on the first value."""

    def __init__(
        self,
        rate_hz: float,
        low_pass_hz: float = math.inf,
        high_pass_hz: float = 0.0,
        average_s: float = 0.0,
    ) -> None:
        count = max(round(average_s * rate_hz), 1)
        self._above, self._below = np.full(count, 1 / count), np.ones(1)
        if low_pass_hz < rate_hz / 2:
            warped = math.tan(math.pi * low_pass_hz / rate_hz)
            self._chain([warped, warped], warped)
        if high_pass_hz:
            self._chain([1.0, -1.0], math.tan(math.pi * high_pass_hz / rate_hz))
        self.steady_gain = float(not high_pass_hz)
        self._state: NDArray[np.float64] | None = None

    def __call__(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """The next (n, channels)."""
        if len(self._above) == 1 or not len(values):
            return values
        from scipy.signal import lfilter, lfilter_zi  # 30 MB, which unfiltered pads need not load

        if self._state is None:
            self._state = np.outer(lfilter_zi(self._above, self._below), values[0])
        filtered, self._state = lfilter(self._above, self._below, values, axis=0, zi=self._state)
        return np.asarray(filtered)

    def _chain(self, above: list[float], warped: float) -> None:
        """Add a stage by the bilinear transform."""
        self._above = np.convolve(self._above, above)
        self._below = np.convolve(self._below, [warped + 1, warped - 1])
