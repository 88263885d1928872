"""A trace's resonance and decay, by the one damped mode that explains it best."""

import math
from dataclasses import dataclass

import numpy as np

from active_tactile.features.oscillator import fit_oscillator
from active_tactile.features.pipeline import FeaturePipeline
from active_tactile.features.signal import detrended
from active_tactile.features.trace import Series, Trace
from active_tactile.viscosity.fit.ringdown import fit_ring_down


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
    """Needs no model. Raises UnusableShake for a ring-down that is too short."""
    times_s = trace.times_s
    if trace.is_ring_down:
        free = fit_ring_down(times_s, trace.signal)
        r2 = 1 - free.unexplained
        return Mode(free.resonance_hz, free.decay_per_s, r2, free.times_s, free.fitted)
    driven = fit_oscillator(trace)
    left = detrended(trace.signal - driven.response, times_s)
    r2 = float(1 - left.var() / detrended(trace.signal, times_s).var())
    resonance_hz = driven.resonance_rad_s / (2 * np.pi)
    return Mode(resonance_hz, float(driven.decay_per_s), r2, times_s, trace.signal - left)
