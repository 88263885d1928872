"""The picture of `inspect --plot`: each shake's signal, fit and spectrum."""

from typing import Any, BinaryIO

import numpy as np
from matplotlib.figure import Figure
from scipy.signal import periodogram

from active_tactile.features.signal import detrended
from active_tactile.features.trace import Series, Trace
from active_tactile.viscosity.fit.mode import Mode

_SIGNAL, _FIT, _ARM = "#1f6fb4", "#d9661f", "#9a9a9a"
_RATE_HZ = 50


def draw_shakes(file: BinaryIO, form: str, shakes: list[tuple[str, Trace, Mode]]) -> None:
    """A row for each titled shake, in a format that matplotlib knows."""
    figure = Figure(figsize=(11, 0.4 + 2.3 * len(shakes)), layout="constrained")
    rows: Any = figure.subplots(len(shakes), 2, squeeze=False, width_ratios=(2.4, 1))
    for (course, spectrum), (title, trace, mode) in zip(rows, shakes, strict=True):
        times_s, level = trace.times_s, np.median(trace.signal)
        if not trace.is_ring_down:
            course.plot(times_s, trace.angles_at(times_s), color=_ARM, lw=1, label="arm's angle")
        course.plot(times_s, trace.signal - level, color=_SIGNAL, lw=1.2, label="signal")
        course.plot(mode.times_s, mode.fitted - level, "--", color=_FIT, lw=1.2, label="fit")
        course.set_title(f"{title}: r² {mode.r2:.2f}", loc="left", fontsize=10, parse_math=False)
        course.set(xlabel="time (s)", ylabel="deviations" if trace.is_ring_down else "rad")

        fitted = (times_s >= mode.times_s[0]) & (times_s <= mode.times_s[-1])
        frequencies_hz, amplitudes = _spectrum(times_s[fitted], trace.signal[fitted])
        spectrum.semilogy(frequencies_hz, amplitudes, color=_SIGNAL, lw=1.2)
        spectrum.semilogy(*_spectrum(mode.times_s, mode.fitted), "--", color=_FIT, lw=1.2)
        spectrum.axvline(mode.resonance_hz, color=_FIT, lw=0.8)
        found = f"resonance {mode.resonance_hz:.2f} Hz, decay {mode.decay_per_s:.2f}/s"
        spectrum.set_title(found, loc="left", fontsize=10)
        spectrum.set(xlabel="frequency (Hz)", ylabel="amplitude", xlim=(0, 6))
        spectrum.set_ylim(amplitudes.max() / 1000, amplitudes.max() * 2)
        for axes in (course, spectrum):
            axes.spines[["top", "right"]].set_visible(False)
    rows[0][0].legend(loc="lower right", bbox_to_anchor=(1, 0.97), ncols=3, frameon=False)
    figure.savefig(file, format=form, dpi=110)


def _spectrum(times_s: Series, signal: Series) -> tuple[Series, Series]:
    even_s = np.arange(times_s[0], times_s[-1], 1 / _RATE_HZ)
    even = np.interp(even_s, times_s, detrended(signal, times_s))
    frequencies_hz, power = periodogram(even, _RATE_HZ, ("tukey", 0.2), 4096, scaling="spectrum")
    return frequencies_hz, np.sqrt(2 * power)
