"""Fitting a shake to the measured joint angles: when it began, how fast and how large it was."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from active_tactile.hardware.shake import Shake

MAX_MISFIT = 0.25
# A window lies this far inside the measured shake and its rest. The end allows for the arm's lag
# and a few lost frames, so that the window is complete when the commanded rest is over.
START_MARGIN_S, END_MARGIN_S = 0.1, 0.25
# Stored models have learnt their features within those margins. None has seen a faster shake than
# this, so its window is as wide as the lag allows.
FAST_HZ, _FAST_MARGINS_S = 2.55, (0.0, 0.15)
LOOK_AHEAD_S = 0.25
_GLANCE_S = 0.1  # A shake of 4 Hz is back at its angle after LOOK_AHEAD_S, and not after this.
# The slowest shake at half its size changes by more than this share of its amplitude in that time.
MOVED_SHARE = 0.18
FREQUENCY_RANGE_HZ = (0.15, 6.0)
_STEP_S = 0.01
_LATEST_START_S = 0.7  # What moved first may have been the tail of the shake before.
_FITTED_POINTS = 400
_SHORTEST_FADE_S = 0.1
_SLIPPING_HZ = 2.0  # Above it, a fit with a free fade can settle a whole cycle off.
_SLOWEST_FILTER_S = 0.1  # of KUKA's lbr stack

Series = NDArray[np.float64]


@dataclass(frozen=True)
class Motion:
    """A shake about a pose, which began at `start_s` on the clock of the angles fitted."""

    shake: Shake
    start_s: float
    pose_rad: float = 0.0

    @property
    def end_s(self) -> float:
        return self.start_s + self.shake.duration_s

    def misfit(self, times_s: Series, angles_rad: Series) -> float:
        """What the shake leaves unexplained, as a share of the angles' deviation."""
        left = angles_rad - self.shake.motion(times_s - self.start_s)[0]
        return float(np.std(left) / max(np.std(angles_rad), 1e-12))

    def filled(self, times_s: Series, angles_rad: Series) -> tuple[Series, Series]:
        """The times and angles with their gaps bridged by the shake, where a line would cut it."""
        intervals_s = np.diff(times_s)
        usual_s = max(float(np.median(intervals_s)), _STEP_S)
        bridges = [
            np.linspace(times_s[at], times_s[at + 1], round(intervals_s[at] / usual_s) + 1)[1:-1]
            for at in np.flatnonzero(intervals_s > 1.75 * usual_s)
        ]
        if not bridges:
            return times_s, angles_rad
        all_s = np.sort(np.concatenate([times_s, *bridges]))
        left = angles_rad - self.shake.motion(times_s - self.start_s)[0]
        return all_s, self.shake.motion(all_s - self.start_s)[0] + np.interp(all_s, times_s, left)

    def gain(self, commanded: Shake) -> float:
        """Its size against the command's. Under one cycle, amplitudes alone do not compare."""
        times_s = np.linspace(0, commanded.duration_s, 200)
        own, asked = (np.linalg.norm(shake.motion(times_s)[0]) for shake in (self.shake, commanded))
        return float(np.copysign(own / asked, self.shake.amplitude_rad))


def margins_s(shake: Shake) -> tuple[float, float]:
    """What its window leaves out at the start, and at the end of the rest."""
    return _FAST_MARGINS_S if shake.frequency_hz > FAST_HZ else (START_MARGIN_S, END_MARGIN_S)


def least_change_rad(angles_rad: Series) -> float:
    """A change that the encoder's noise never makes."""
    if len(angles_rad) < 20:
        return math.inf
    return float(8 * 1.48 * np.median(np.abs(np.diff(angles_rad, 4))) / math.sqrt(70))


def filtered_gain(frequency_hz: float) -> float:
    """What is left of a shake by the slowest filter that an arm's driver puts on its commands."""
    return 1 / math.hypot(1, 2 * math.pi * frequency_hz * _SLOWEST_FILTER_S)


def first_movement(times_s: Series, angles_rad: Series, change_rad: float) -> int | None:
    """The index of the first angle that soon changes by this much.

    It looks only ahead, so it is the same however much stillness comes before.
    """
    ahead = np.searchsorted(times_s, times_s + np.array([[_GLANCE_S], [LOOK_AHEAD_S]]) - 1e-10)
    ahead = ahead[:, ahead[-1] < len(times_s)]
    moved = (np.abs(angles_rad[ahead] - angles_rad[: ahead.shape[1]]) > change_rad).any(axis=0)
    return int(moved.argmax()) if moved.any() else None


@lru_cache(maxsize=1024)
def latest_first_movement_s(shake: Shake) -> float:
    """How long after its start `first_movement` finds the shake, if it comes at half its size."""
    times_s = np.arange(-LOOK_AHEAD_S, shake.duration_s + LOOK_AHEAD_S, _STEP_S)
    index = first_movement(times_s, shake.motion(times_s)[0], 2 * MOVED_SHARE * shake.amplitude_rad)
    return shake.duration_s / 2 if index is None else float(times_s[index])


def match_shake(shape: Shake, times_s: Series, angles_rad: Series) -> Motion:
    """The start, frequency and size of a shake of this duration and fade. Time 0 is its first move.

    The frequency of `shape` is tried first, if it is not 0.
    """
    if shape.frequency_hz:
        found = _refined(_aligned(shape, times_s, angles_rad), times_s, angles_rad)
        if found.misfit(times_s, angles_rad) <= MAX_MISFIT:
            return found
    shape = replace(shape, frequency_hz=_strongest_hz(times_s, angles_rad))
    return _refined(_aligned(shape, times_s, angles_rad), times_s, angles_rad)


def match_any_shake(times_s: Series, angles_rad: Series, moving_s: float) -> Motion:
    """The same with the duration and the fade unknown too. It moved for about `moving_s`."""
    strongest_hz = _strongest_hz(times_s, angles_rad)
    # The periodogram of one swing or two peaks too high.
    shares = (1.0, 0.7, 0.5) if strongest_hz * moving_s < 2 else (1.0,)
    guesses = [
        _aligned(Shake(share * strongest_hz, 1.0, duration_s, 0.0, fade_s), times_s, angles_rad)
        for share in shares
        for fade_s in (0.25, 0.5, 1.0, 2.0, 4.0)
        for duration_s in (max(moving_s - LOOK_AHEAD_S, 0.5), moving_s + fade_s / 2)
        if 2 * fade_s <= duration_s
    ]
    guesses.sort(key=lambda guess: np.square(_projected(guess, times_s, angles_rad)[0]).sum())
    fits = [
        _refined(guess, times_s, angles_rad, free_shape=True)
        for guess in guesses[: 1 + len(shares)]
    ]
    best = min(fits, key=lambda fit: fit.misfit(times_s, angles_rad))
    if best.shake.frequency_hz < _SLIPPING_HZ:
        return best
    fits = [best, *(_refined(_slipped(best, n), times_s, angles_rad, True) for n in (-1, 1))]
    return min(fits, key=lambda fit: fit.misfit(times_s, angles_rad))


def _slipped(motion: Motion, cycles: int) -> Motion:
    """Begun some cycles earlier, with fades that pass their middles at the same times."""
    shake, earlier_s = motion.shake, cycles / motion.shake.frequency_hz
    duration_s, fade_s = shake.duration_s + 2 * earlier_s, shake.fade_s + 2 * earlier_s
    return Motion(replace(shake, duration_s=duration_s, fade_s=fade_s), motion.start_s - earlier_s)


def _even(times_s: Series, angles_rad: Series) -> Series:
    even = np.interp(np.arange(0, times_s[-1], _STEP_S), times_s, angles_rad)
    return even - even.mean()


def _strongest_hz(times_s: Series, angles_rad: Series) -> float:
    """The peak of the periodogram."""
    even, size = _even(times_s, angles_rad), 2**14
    frequencies_hz = np.fft.rfftfreq(size, _STEP_S)
    inside = (frequencies_hz >= FREQUENCY_RANGE_HZ[0]) & (frequencies_hz <= FREQUENCY_RANGE_HZ[1])
    return float(frequencies_hz[inside][np.abs(np.fft.rfft(even, size))[inside].argmax()])


def _aligned(shake: Shake, times_s: Series, angles_rad: Series) -> Motion:
    """The start at which the shake correlates best with the angles."""
    even = _even(times_s, angles_rad)
    longest_lead_s = min(1.5 * shake.fade_s + LOOK_AHEAD_S, shake.duration_s / 2)
    leads = np.arange(-round(_LATEST_START_S / _STEP_S), round(longest_lead_s / _STEP_S))
    template = shake.motion((leads[0] + np.arange(len(leads) + len(even) - 1)) * _STEP_S)[0]
    sums, squares = (np.correlate(template**power, np.ones_like(even)) for power in (1, 2))
    scores = np.correlate(template, even) / np.sqrt(
        np.maximum(squares - sums**2 / len(even), 1e-12)
    )
    return Motion(shake, -float(leads[scores.argmax()]) * _STEP_S)


def _projected(motion: Motion, times_s: Series, angles_rad: Series) -> tuple[Series, Motion]:
    """The residuals, and the motion, with the amplitude and pose that fit best."""
    unit = replace(motion.shake, amplitude_rad=1.0).motion(times_s - motion.start_s)[0]
    centred = unit - unit.mean()
    amplitude_rad = float(centred @ angles_rad / (centred @ centred + 1e-30))
    pose_rad = float(angles_rad.mean() - amplitude_rad * unit.mean())
    fitted = Motion(replace(motion.shake, amplitude_rad=amplitude_rad), motion.start_s, pose_rad)
    return angles_rad - pose_rad - amplitude_rad * unit, fitted


def _refined(guess: Motion, times_s: Series, angles: Series, free_shape: bool = False) -> Motion:
    """Least squares by variable projection."""
    stride = max(len(times_s) // max(_FITTED_POINTS, round(25 * times_s[-1])), 1)
    times_s, angles, shake = times_s[::stride], angles[::stride], guess.shake

    def fitted(unknowns: Series) -> tuple[Series, Motion]:
        frequency_hz, start_s, *shape = unknowns.tolist()
        trial = replace(shake, frequency_hz=abs(frequency_hz))
        if shape:
            duration_s = max(shape[0], 2 * _SHORTEST_FADE_S)
            fade_s = min(max(shape[1], _SHORTEST_FADE_S), duration_s / 2)
            trial = replace(trial, duration_s=duration_s, fade_s=fade_s)
        # The start is counted from -1 s, since finite differences are relative.
        return _projected(Motion(trial, start_s - 1), times_s, angles)

    first = [shake.frequency_hz, guess.start_s + 1, *[shake.duration_s, shake.fade_s] * free_shape]
    return fitted(least_squares(lambda x: fitted(x)[0], first, method="lm", max_nfev=150).x)[1]
