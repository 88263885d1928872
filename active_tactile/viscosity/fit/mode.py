"""A trace's resonance and decay with no model, by the one damped mode that explains it best."""

import math
from dataclasses import dataclass, replace

import numpy as np

from active_tactile.features.oscillator import fit_oscillator
from active_tactile.features.pipeline import FeaturePipeline
from active_tactile.features.refusals import UnusableShake
from active_tactile.features.signal import detrended
from active_tactile.features.trace import Series, Trace

KNOCK_S = 0.6
SHORTEST_S = 1.5
_LONGEST_S = 30.0
_HIGHEST_RAD_S = 40.0


@dataclass(frozen=True, eq=False)
class Mode:
    """`r2` is the share that the fit explains of the signal's variance about its drift."""

    resonance_hz: float
    decay_per_s: float
    r2: float
    times_s: Series
    fitted: Series

    @property
    def ringing_hz(self) -> float:
        """The frequency at which it rings when left alone. Damping puts it below the resonance."""
        return math.sqrt(max(self.resonance_hz**2 - (self.decay_per_s / (2 * math.pi)) ** 2, 0))


class ModeFeatures(FeaturePipeline):
    """What `inspect --export` writes when it is given no model."""

    kind = "mode"
    output_names = ("asinh_decay", "log_resonance")

    def extract(self, trace: Trace) -> Series:
        mode = fit_mode(trace)
        return np.array([math.asinh(mode.decay_per_s), math.log(2 * math.pi * mode.resonance_hz)])


def fit_mode(trace: Trace) -> Mode:
    """Raises UnusableShake for a ring-down that is too short."""
    trace = ringing_part(trace) if trace.is_ring_down else trace
    fit, times_s = fit_oscillator(trace, _HIGHEST_RAD_S), trace.times_s
    left = detrended(trace.signal - fit.response, times_s)
    r2 = float(1 - left.var() / detrended(trace.signal, times_s).var())
    resonance_hz = fit.resonance_rad_s / (2 * np.pi)
    return Mode(resonance_hz, float(fit.decay_per_s), r2, times_s, trace.signal - left)


def ringing_part(trace: Trace) -> Trace:
    """A ring-down from KNOCK_S after its signal first swings out, when the knock should be over."""
    times_s, swing = trace.times_s, np.abs(trace.signal - np.median(trace.signal))
    start_s = times_s[np.argmax(swing >= swing.max() / 2)] + KNOCK_S
    if times_s[-1] - start_s < SHORTEST_S or not swing.any():
        raise UnusableShake(f"a ring-down must ring for {SHORTEST_S + KNOCK_S:g} s after its knock")
    kept = (times_s >= start_s) & (times_s < start_s + _LONGEST_S)
    if _is_magnitude(trace.signal[kept]):
        raise UnusableShake("the signal is a magnitude, which rings twice as fast: keep its sign")
    wrench = None if trace.wrench is None else trace.wrench[kept]
    return replace(trace, times_s=times_s[kept], signal=trace.signal[kept], wrench=wrench)


def _is_magnitude(signal: Series) -> bool:
    """It never changes sign, yet comes back to 0 throughout."""
    parts = np.array_split(np.abs(signal), 3)
    return signal.min() * signal.max() >= 0 and all(one.min() < one.max() / 10 for one in parts)
