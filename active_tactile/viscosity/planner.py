"""What each shake should tell: the Fisher information of the linear slosh, after the run so far.

The signal is g·((1 + ℓs²)² ω² / (s² + 2γs + ω²) + w − Js²) e^(−sτ) φ. Its derivatives by the
unknowns are inverse Laplace transforms, which add: what the earlier shakes left ringing, and what
the candidate drives. Large waves break and count as noise; swings within the pads' dead band have
another gain, which is one more unknown.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from active_tactile.hardware.shake import Shake
from active_tactile.viscosity.fit.unknowns import GAIN_STEP, UNKNOWNS, RigPrior, place_of

Array = NDArray[np.float64]

STEP_S = 0.1
_LATEST_SHAKES = 12
_UNSEEN_S = 0.35  # of each shake and its rest
_WRAP_AROUND = 1e-3
_START_RAD = 0.03
_LARGEST_START_RAD = 0.06
_SETTLING_S = 4.0
# The decay's error in 1/s that is risked, for each radian of the largest wave times its steepening.
# It was tuned in closed loop on the simulator.
_WAVE_RISK = 0.07
# Of the surface's tilt. Larger waves may strike the bottle's roof or shoulder, and spoil the fit.
_LARGEST_WAVE_RAD = 0.12
_NUISANCES = [
    "weight",
    "inertia_s2",
    "delay_s",
    "quick_creep",
    "hysteresis",
    "log_dead_band",
    "settling_gain",
    "drifting_gain_per_s",
    "cube_per_rad2",
]


@dataclass(frozen=True)
class Slosh:
    """A guess of the liquid, and of the sensor's noise over one second."""

    decay_per_s: float
    resonance_hz: float
    noise_rad: float
    wave: complex | None = None  # the slosh that was found as the last rest ended


def covariances(
    rig: RigPrior, slosh: Slosh, done: Sequence[Shake], candidates: Sequence[Shake]
) -> tuple[Array, Array]:
    """Of the decay and the log resonance: (2, 2) now, and (candidates, 2, 2) after each."""
    system, done = _System(rig, slosh), done[-_LATEST_SHAKES:]
    spectra, motions, ends = _candidate_spectra(tuple(candidates))
    ahead = int(ends.max()) + 1

    onsets_s = np.cumsum([0, *(shake.period_s for shake in done)])
    now = round(onsets_s[-1] / STEP_S)
    times_s = onsets_s[-1] + (np.arange(now + ahead) - now) * STEP_S
    angles = sum(
        (shake.motion(times_s - s)[0] for shake, s in zip(done, onsets_s, strict=False)),
        0 * times_s,
    )
    history = system.responses(_spectra(angles), len(times_s))
    if slosh.wave is not None:
        history += system.picked_up(slosh.wave, history[-1, now - 1 : now + 2], times_s, now)

    # The slosh at the start has two unknowns, and so has the gain of each shake but the last.
    columns, weights = system.columns(history[:, :now], times_s[:now])
    steps = (times_s[:now] >= onsets_s[:-1, None]) * columns[-1]
    rows = np.vstack([columns[:-1], steps]) * weights
    held = np.r_[system.precisions, 1.0, [GAIN_STEP**-2] * len(done)]
    shared = len(system.precisions)
    precision = np.diag(held)
    precision[:-1, :-1] += rows @ rows.T
    total = np.eye(shared + 1, len(held))
    total[-1, shared:] = 1  # The next shake's gain is the sum of all the steps.
    before = total @ np.linalg.inv(precision) @ total.T

    driven = system.responses(spectra, ahead) + history[:, None, now:].astype(np.float32)
    columns, weights = system.columns(driven, times_s[now:])
    rows = (columns * weights).transpose(1, 0, 2)
    information = np.empty((len(candidates), shared + 1, shared + 1))
    for end in np.unique(ends):
        seen = rows[motions[ends == end], :, :end]
        information[ends == end] = seen @ seen.transpose(0, 2, 1)
    first_two = np.eye(shared + 1, 2)[None]
    after = np.linalg.solve(information + np.linalg.inv(before), first_two)[:, :2]

    # What the wave model gets wrong grows with the largest wave, and more samples do not mend it.
    largest = np.abs(history[-1]).max()
    waves = np.abs(driven[-1]).max(axis=-1)[motions, None, None]
    flaw = np.diag([_WAVE_RISK * system.steepening, 0]) ** 2
    known = before[:2, :2] + flaw * largest**2
    after = after + flaw * np.maximum(waves, largest) ** 2
    return known, np.where(waves > _LARGEST_WAVE_RAD, known, after)


class _System:
    def __init__(self, rig: RigPrior, slosh: Slosh) -> None:
        self._decay, self._omega = (
            max(float(slosh.decay_per_s), 0.05),
            math.tau * float(slosh.resonance_hz),
        )
        self._noise = float(slosh.noise_rad) / math.sqrt(STEP_S)
        place = place_of(self._decay, self._omega)
        self._rig = dict(zip(UNKNOWNS, rig.means(place).tolist(), strict=True))
        self.steepening = abs(self._rig["steepening"]) / math.exp(self._rig["log_depth"])
        spreads = dict(zip(UNKNOWNS, rig.spreads, strict=True))
        own = [spreads[name] for name in _NUISANCES]
        self.precisions = np.array([3, 0.3, *own, _START_RAD, _START_RAD]) ** -2.0

    def responses(self, spectra: NDArray[np.complex64], steps: int) -> Array:
        """(columns, ..., steps): derivatives, then the signal and the surface's tilt."""
        s, growth = _laplace(2 * (spectra.shape[-1] - 1))
        lever = 1 + self._rig["lever_s2"] * s**2
        poles = s**2 + 2 * self._decay * s + self._omega**2
        wave = lever * self._omega**2 / poles
        whole = lever * wave + self._rig["weight"] - self._rig["inertia_s2"] * s**2
        filters = [
            -2 * s * lever * wave / poles,
            2 * lever * wave * (1 - self._omega**2 / poles),
            1 + 0 * s,
            -(s**2),
            -s * whole,
            whole / (s + 1),
            whole,
            wave,
        ]
        shaped = np.array(filters, dtype=np.complex64).reshape(
            len(filters), *[1] * (spectra.ndim - 1), -1
        )
        return np.fft.irfft(shaped * spectra)[..., :steps] * growth[:steps]

    def picked_up(self, wave: complex, surface: Array, times_s: Array, now: int) -> Array:
        """The responses of the free slosh that makes up the difference from the measured `wave`.

        `surface` is what the shakes alone would have left, at the steps around `now`.
        """
        pole = 1j * self._omega - self._decay
        flow = (surface[0] - surface[2]) / (2 * math.sin(self._omega * STEP_S))
        start = (wave - complex(surface[1], flow)) * np.exp(-pole.imag * 1j * times_s[now])
        size = min(abs(start) * math.exp(min(self._decay * times_s[now], 9)), _LARGEST_START_RAD)
        free = size * np.exp(1j * np.angle(start) + pole * times_s)
        felt = (1 - self._rig["lever_s2"] * self._omega**2) * free
        none = 0 * free
        return np.real(
            [
                -times_s * felt,
                1j * self._omega * times_s * felt,
                none,
                none,
                -pole * felt,
                felt / pole,
                felt,
                free,
            ]
        )

    def columns(self, responses: Array, times_s: Array) -> tuple[Array, Array]:
        """The derivatives by the shared unknowns and then the gain, and each sample's weight."""
        lag, _, signal, surface = responses[4:]
        lag, band = lag / self._omega, math.exp(self._rig["log_dead_band"])
        within = band / (np.sqrt(signal**2 + lag**2) + band)
        ringing = np.exp((1j * self._omega - self._decay) * times_s).astype(np.complex64)
        columns = np.empty((len(self.precisions) + 1, *signal.shape), dtype=np.float32)
        columns[:6] = responses[:6]
        columns[6], columns[7] = lag * within, signal * within**2
        columns[8] = signal * np.exp(-times_s / _SETTLING_S).astype(np.float32)
        columns[9], columns[10] = signal * times_s.astype(np.float32), signal * signal**2
        columns[11], columns[12], columns[13] = ringing.real, ringing.imag, signal
        broken = self.steepening * surface**2
        return columns, 1 / np.sqrt(self._noise**2 + broken**2)


@lru_cache(maxsize=64)
def _laplace(length: int) -> tuple[NDArray[np.complex128], NDArray[np.float32]]:
    """Values of s, shifted so that the FFT's wrap-around is slight, and what undoes that shift."""
    shift = -np.log(_WRAP_AROUND) / (length * STEP_S)
    growth = np.exp(shift * STEP_S * np.arange(length)).astype(np.float32)
    return shift + 2j * np.pi * np.fft.rfftfreq(length, STEP_S), growth


def _spectra(angles: Array) -> NDArray[np.complex64]:
    length = 32 * (angles.shape[-1] // 24 + 1)
    return np.fft.rfft(angles / _laplace(length)[1][: angles.shape[-1]], length).astype(
        np.complex64
    )


@lru_cache(maxsize=32)
def _candidate_spectra(
    shakes: tuple[Shake, ...],
) -> tuple[NDArray[np.complex64], NDArray[np.intp], NDArray[np.intp]]:
    """The distinct motions' spectra, each shake's motion, and the steps that are seen of it."""
    motions: dict[Shake, int] = {}
    places = [motions.setdefault(replace(shake, rest_s=0), len(motions)) for shake in shakes]
    ends = np.array([max(round((shake.period_s - _UNSEEN_S) / STEP_S), 1) for shake in shakes])
    times_s = np.arange(ends.max() + 1) * STEP_S
    return (
        _spectra(np.array([motion.motion(times_s)[0] for motion in motions])),
        np.array(places),
        ends,
    )
