"""A steady tone in the signal, as a pump or a fan makes. It would pass for a very thin liquid."""

import math
from collections.abc import Iterator

import numpy as np

from active_tactile.viscosity.fit.solver import Solution
from active_tactile.viscosity.fit.window import Tone

SHORTEST_S = 4.0  # In less time, any misfit looks like a tone.
_LEAST_SHARE = 0.4  # of the misfit
_LEAST_CHI_SQUARED = 40.0  # The largest of a thousand peaks of white noise is about 15.
_UNDYING_PER_S = 0.1
_DISTINCT = 0.2


def clear_tone(solution: Solution) -> Tone | None:
    """What the slosh and the rig leave, if it is mostly a tone, in the window's drift or not."""
    window = solution.solver.window
    tone = window.tone(solution.sign * solution.solver.predict(solution.unknowns))
    misfit = solution.misfit * solution.power + tone.squares * bool(window.tone_hz)
    detuning = abs(math.tau * tone.frequency_hz / solution.slosh[1] - 1)
    if window.traces[0].is_ring_down and detuning < _DISTINCT:  # With no motion, that is the slosh.
        return None
    least = max(_LEAST_SHARE * misfit, _LEAST_CHI_SQUARED * solution.white**2)
    return tone if tone.squares > least and np.ptp(window.times_s) > SHORTEST_S else None


def hidden_tones(solution: Solution) -> Iterator[Tone]:
    """Those that a strained fit may have bent itself to follow, or taken for the slosh."""
    window, (decay, omega) = solution.solver.window, solution.slosh
    if np.ptp(window.times_s) <= SHORTEST_S or window.traces[0].is_ring_down:
        return
    # A score test at each frequency: of a tone, only what no unknown can imitate is left to see.
    free = solution.solver.free
    rows = np.vstack([solution.errors, solution.columns[free]]) / solution.noise
    frequencies_hz, spectra = window.spectra(rows)
    imitated = (spectra[1:].conj() * (solution.covariance[free][:, free] @ spectra[1:])).sum(axis=0)
    whole = np.sum(solution.noise**-2.0)
    scores = 2 * np.abs(spectra[0]) ** 2 / np.maximum(whole - imitated.real, whole / 100)
    peak = int(scores.argmax())
    inflation = np.mean(solution.noise**2) / solution.white**2
    misfit = solution.misfit * solution.power / solution.white**2
    if scores[peak] * inflation > max(_LEAST_CHI_SQUARED, _LEAST_SHARE / 2 * misfit):
        yield Tone(float(frequencies_hz[peak]), float(np.angle(spectra[0, peak])), 0.0)
    if decay < _UNDYING_PER_S:
        yield window.peak(window.signal, near_hz=omega / math.tau)
