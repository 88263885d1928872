"""What each shake should tell: the Fisher information of the linear slosh, after the run so far.

The signal is ((1 + ℓs²)² ω² / (s² + 2γs + ω²) + w − Js²) e^(−sτ) φ, times a gain. Its derivatives
by the unknowns are inverse Laplace transforms, which add: what the earlier shakes left ringing, and
what the candidate drives. Steep waves count as noise.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from active_tactile.hardware.shake import Shake
from active_tactile.viscosity.fit.unknowns import GAIN_STEP, UNKNOWNS, RigPrior, place_of
from active_tactile.viscosity.response import Array, Spectra, Transform, angles_of

_STEPS_A_CYCLE = 4  # of the fastest candidate
_LATEST_SHAKES = 12
_UNSEEN_S = 0.25  # of each shake and its rest
_START_RAD, _LARGEST_START_RAD = 0.03, 0.06  # the slosh from picking the container up
_SETTLING_S = 4.0
# The decay's error in 1/s that is risked, for each radian of the largest wave times its steepening.
# `python -m benchmarks.viscosity tuning` compares other values.
WAVE_RISK = 0.07
_OF_BODY = ["weight", "inertia_s2", "delay_s", "quick_creep"]
_OF_RUBBER = [
    "hysteresis",
    "log_dead_band",
    "settling_gain",
    "drifting_gain_per_s",
    "cube_per_rad2",
]
# At a wrist the hand outweighs a deep slosh: 2 kg at 17 cm against the 50 g that a cup's slosh has.
_HAND_INERTIA_S2 = 7.0
_OPEN = np.array([1e3, 10.0, 0.05, 1e-3])  # the spreads of its weight, inertia, delay and spring


@dataclass(frozen=True)
class Guess:
    """Of the slosh, and of the sensor's noise over one second."""

    decay_per_s: float
    resonance_hz: float
    noise_rad: float
    lever_s2: float | None = None  # for a deep liquid; a shallow one's is the rig's
    wave: complex | None = None  # the slosh that was found as the last rest ended


def covariances(
    rig: RigPrior, guess: Guess, done: Sequence[Shake], candidates: Sequence[Shake]
) -> tuple[Array, Array]:
    """Of the decay and the log resonance: (2, 2) now, and (candidates, 2, 2) after each."""
    fastest_hz = max(guess.resonance_hz, *(shake.frequency_hz for shake in candidates))
    step_s = 1 / (_STEPS_A_CYCLE * max(math.ceil(2 * fastest_hz) / 2, 2.5))
    system, done = _System(rig, guess, step_s), done[-_LATEST_SHAKES:]
    ahead, spectra, motions, ends = _candidate_spectra(tuple(candidates), step_s)

    onsets_s = np.cumsum([0, *(shake.period_s for shake in done)])
    now = round(onsets_s[-1] / step_s)
    times_s = onsets_s[-1] + (np.arange(now + ahead.steps) - now) * step_s
    whole = Transform(len(times_s), step_s)
    history = system.responses(whole, whole.forward(angles_of(done, times_s)))
    if guess.wave is not None:
        history += system.picked_up(guess.wave, history[-1, now - 1 : now + 2], times_s, now)

    # The slosh at the start has two unknowns, and so has the gain of each shake but the last.
    columns, weights = system.columns(history[:, :now], times_s[:now])
    steps = (times_s[:now] >= onsets_s[:-1, None]) * columns[-1]
    rows = (np.vstack([columns[:-1], steps]) * weights).astype(float)
    held = np.r_[system.precisions, 1.0, [system.gain_step**-2] * len(done)]
    shared = len(system.precisions)
    precision = np.diag(held)
    precision[:-1, :-1] += rows @ rows.T
    total = np.eye(shared + 1, len(held))
    total[-1, shared:] = 1  # The next shake's gain is the sum of all the steps.
    before = total @ np.linalg.inv(precision) @ total.T

    driven = system.responses(ahead, spectra) + history[:, None, now:].astype(np.float32)
    columns, weights = system.columns(driven, times_s[now:])
    rows = (columns * weights).transpose(1, 0, 2).astype(float)
    information = np.empty((len(candidates), shared + 1, shared + 1))
    for end in np.unique(ends):
        seen = rows[motions[ends == end], :, :end]
        information[ends == end] = seen @ seen.transpose(0, 2, 1)
    first_two = np.eye(shared + 1, 2)[None]
    after = np.linalg.solve(information + np.linalg.inv(before), first_two)[:, :2]

    # What the wave model gets wrong grows with the largest wave, and more samples do not mend it.
    largest = np.abs(history[-1]).max()
    waves = np.abs(driven[-1]).max(axis=-1)[motions, None, None]
    risk = np.diag([WAVE_RISK * system.steepening, 0]) ** 2
    return before[:2, :2] + risk * largest**2, after + risk * np.maximum(waves, largest) ** 2


class _System:
    """A shallow liquid's rig is as it was learnt, rubber and all. A deep one's is a plain wrist."""

    def __init__(self, rig: RigPrior, guess: Guess, step_s: float) -> None:
        self._decay = max(float(guess.decay_per_s), 0.05)
        self._omega, self._step_s = math.tau * float(guess.resonance_hz), step_s
        self._noise = float(guess.noise_rad) / math.sqrt(step_s)
        self._shallow = guess.lever_s2 is None
        if self._shallow:
            means = rig.means(place_of(self._decay, self._omega))
            self._rig = dict(zip(UNKNOWNS, means.tolist(), strict=True))
            self.steepening = abs(self._rig["steepening"]) / math.exp(self._rig["log_depth"])
            spreads = rig.spreads[[list(UNKNOWNS).index(name) for name in _OF_BODY + _OF_RUBBER]]
            self.gain_step = GAIN_STEP
        else:
            self._rig = {"lever_s2": guess.lever_s2, "weight": 0, "inertia_s2": _HAND_INERTIA_S2}
            self.steepening, spreads, self.gain_step = 0.0, _OPEN, GAIN_STEP / 100
        self.precisions = np.array([3, 0.3, *spreads, _START_RAD, _START_RAD]) ** -2.0

    def responses(self, transform: Transform, spectra: Spectra) -> Array:
        """(8, ..., steps): derivatives by six unknowns, then what has a gain, and the wave."""
        s, resonator = transform.s, transform.resonator(self._decay, self._omega)
        lever = 1 + self._rig["lever_s2"] * s**2
        slosh = lever**2 * resonator
        whole = slosh + self._rig["weight"] - self._rig["inertia_s2"] * s**2
        filters = [
            -2 * s * slosh * resonator / self._omega**2,
            2 * slosh * (1 - resonator),
            1 + 0 * s,
            -(s**2),
            -s * whole,
            whole / (s + 1) if self._shallow else s**4,
            whole if self._shallow else slosh,
            lever * resonator,
        ]
        return transform.inverse(np.reshape(filters, (8, *[1] * (spectra.ndim - 1), -1)) * spectra)

    def picked_up(self, wave: complex, surface: Array, times_s: Array, now: int) -> Array:
        """The responses of the free slosh that makes up the difference from the measured `wave`.

        `surface` is what the shakes alone would have left, at the steps around `now`.
        """
        pole = 1j * self._omega - self._decay
        flow = (surface[0] - surface[2]) / (2 * math.sin(self._omega * self._step_s))
        start = (wave - complex(surface[1], flow)) * np.exp(-pole.imag * 1j * times_s[now])
        size = min(abs(start) * math.exp(min(self._decay * times_s[now], 9)), _LARGEST_START_RAD)
        free = size * np.exp(1j * np.angle(start) + pole * times_s)
        felt = (1 - self._rig["lever_s2"] * self._omega**2) * free
        factors = [-times_s, 1j * self._omega * times_s, 0, 0, -pole, 1 / pole, 1]
        return np.real([*(factor * felt for factor in factors), free])

    def columns(self, responses: Array, times_s: Array) -> tuple[Array, Array]:
        """The derivatives by the shared unknowns and then the gain, and each sample's weight."""
        lag, _, signal, surface = responses[4:]
        times_s = times_s.astype(np.float32)
        ringing = np.exp((1j * self._omega - self._decay) * times_s).astype(np.complex64)
        columns = np.empty((len(self.precisions) + 1, *signal.shape), dtype=np.float32)
        columns[:6], columns[-3], columns[-2] = responses[:6], ringing.real, ringing.imag
        columns[-1] = signal
        if self._shallow:  # Swings within the pads' dead band have another gain and lag.
            lag, band = lag / self._omega, math.exp(self._rig["log_dead_band"])
            within = band / (np.sqrt(signal**2 + lag**2) + band)
            columns[6], columns[7] = lag * within, signal * within**2
            columns[8] = signal * np.exp(-times_s / _SETTLING_S)
            columns[9], columns[10] = signal * times_s, signal * signal**2
        return columns, 1 / np.sqrt(self._noise**2 + (self.steepening * surface**2) ** 2)


def _candidate_spectra(
    shakes: tuple[Shake, ...], step_s: float
) -> tuple[Transform, Spectra, NDArray[np.intp], NDArray[np.intp]]:
    """The distinct motions' spectra, each shake's motion, and the steps that are seen of it."""
    motions: dict[tuple[float, ...], int] = {}
    keys = ((s.amplitude_rad, s.frequency_hz, s.duration_s, s.fade_s) for s in shakes)
    places = [motions.setdefault(key, len(motions)) for key in keys]
    ends = np.array([max(round((shake.period_s - _UNSEEN_S) / step_s), 1) for shake in shakes])
    transform = Transform(int(ends.max()) + 1, step_s)
    angles = np.zeros((len(motions), transform.steps))
    for row, (amplitude_rad, *shape) in zip(angles, motions, strict=True):
        unit = _unit_angles(*shape, step_s)[: len(row)]
        row[: len(unit)] = amplitude_rad * unit
    return transform, transform.forward(angles), np.array(places), ends


@lru_cache(maxsize=1024)
def _unit_angles(frequency_hz: float, duration_s: float, fade_s: float, step_s: float) -> Array:
    return Shake(frequency_hz, 1, duration_s, 0, fade_s).motion(np.arange(0, duration_s, step_s))[0]
