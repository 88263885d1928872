"""Samples that a driver got wrong: wild values, freezes and false joint states.

The thresholds lie so far out that Gaussian noise and sines of up to 5 Hz never reach them.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, median_filter

Mask = NDArray[np.bool_]
Stamps = NDArray[np.int64]

LONGEST_FALSE_NS = 500_000_000  # A joint that reads otherwise for longer has moved, or stood.
_SHORTEST_FREEZE_NS, _LONGEST_CREST_NS = 100_000_000, 250_000_000
_MOST_WILD_SHARE = 0.05  # More are how that channel behaves.
_ROUGH_SHARE = 0.3  # of a channel's deviation: a fourth difference that only noise gives
# No smaller step of a joint is a jump. Within these limits it is three steps of the encoder.
_JUMP_RANGE_RAD = (1e-4, 5e-3)


def glitched_frames(stamps_ns: Stamps, frames: NDArray[Any], channels_alike: bool) -> Mask:
    """Which of a sensor's (frames, channels) are wild, or repeat the one before in a freeze."""
    values = np.nan_to_num(frames[:, (frames != frames[0]).any(axis=0)], posinf=0, neginf=0)
    values, whole = values.astype(float), np.isfinite(frames).mean(axis=1)
    glitched = np.zeros(len(frames), dtype=bool)
    judged = np.flatnonzero(whole >= np.median(whole))  # A passing NaN is left out later.
    if values.shape[1] and len(judged) > 8:
        glitched[judged] = _frozen(stamps_ns[judged], values[judged])
        judged = judged[~glitched[judged]]
        glitched[judged] = _wild(values[judged], channels_alike)
    return glitched


def false_angles(stamps_ns: Stamps, angles_rad: NDArray[np.float64]) -> Mask:
    """Which joint states jump away and soon back, or stand still in the middle of a motion."""
    false = np.zeros(len(angles_rad), dtype=bool)
    changes = np.flatnonzero(np.diff(angles_rad)) + 1
    if not len(changes):
        return false
    steps, intervals = angles_rad[changes] - angles_rad[changes - 1], np.diff(stamps_ns)
    least_rad = np.clip(3 * np.abs(steps).min(), *_JUMP_RANGE_RAD)
    sizes = np.abs(steps) / np.maximum(intervals[changes - 1] / np.median(intervals), 1)
    usual = np.maximum(
        median_filter(sizes, 9, mode="constant"), np.median(np.r_[sizes, np.zeros(20)])
    )
    jumps = np.flatnonzero(sizes > 8 * usual + least_rad)
    for count, jump in enumerate(jumps):
        start, soon_ns = changes[jump], stamps_ns[changes[jump]] + LONGEST_FALSE_NS
        if false[start - 1]:
            continue
        later = jumps[count:][stamps_ns[changes[jumps[count:]]] <= soon_ns]
        if (back := np.abs(steps[later].cumsum()) < abs(steps[jump]) / 2).any():
            false[start : changes[later[back.argmax()]]] = True
        elif stamps_ns[start] - stamps_ns[0] < LONGEST_FALSE_NS:
            false[:start] = True
        elif stamps_ns[-1] < soon_ns:
            false[start:] = True

    moving = sizes > np.maximum(maximum_filter1d(np.minimum(sizes, 2 * usual), 9) / 2, least_rad)
    for run in _long_runs(np.diff(stamps_ns[changes]), 0):
        start, end = changes[run : run + 2]
        if moving[run : run + 2].any() and stamps_ns[end] - stamps_ns[start] <= LONGEST_FALSE_NS:
            false[start + 1 : end] = True
    return false


def _long_runs(lengths_ns: Stamps, shortest_ns: int) -> NDArray[np.intp]:
    """Values that stay far longer than those around, unlike a slow or a coarse sensor's."""
    if len(lengths_ns) < 2:
        return np.zeros(0, dtype=int)
    around = median_filter(lengths_ns, 5, mode="mirror")
    return np.flatnonzero(lengths_ns > np.maximum(4 * around, shortest_ns))


def _frozen(stamps_ns: Stamps, values: NDArray[np.float64]) -> Mask:
    frozen = np.zeros(len(values), dtype=bool)
    starts = np.flatnonzero(np.r_[True, np.diff(values, axis=0).any(axis=1)])
    ends = np.r_[starts[1:], len(values)]
    lengths_ns = np.diff(stamps_ns[starts], append=stamps_ns[-1])
    for run in _long_runs(lengths_ns, _SHORTEST_FREEZE_NS):
        value = values[starts[run]]
        saturated = ((value == values.min(axis=0)) | (value == values.max(axis=0))).all()
        steps = np.abs(np.diff(values[starts], axis=0))
        least = np.where(steps > 0, steps, np.inf).min(axis=0)
        by_one_step = (steps[max(run - 1, 0) : run + 1] < 1.5 * least).all(axis=1).any()
        # A sensor with next to no noise stands still at a crest, and in the rest at the end.
        if run == len(starts) - 1:
            still = by_one_step or _is_smooth(values[starts])
        else:
            still = by_one_step and lengths_ns[run] < _LONGEST_CREST_NS
        frozen[starts[run] + 1 : ends[run]] = not (saturated or still)
    return frozen


def _is_smooth(values: NDArray[np.float64]) -> bool:
    if len(values) < 8:
        return True
    rough = np.median(np.abs(np.diff(values, 4, axis=0)), axis=0)
    return bool((rough <= _ROUGH_SHARE * values.std(axis=0)).all())


def _wild(values: NDArray[np.float64], channels_alike: bool) -> Mask:
    """Hampel's filter, on a scale that grows with the signal's own slope and curvature."""
    if len(values) < 8:
        return np.zeros(len(values), dtype=bool)
    slopes = np.abs(np.diff(values, axis=0, append=values[-2:-1]))
    bends = np.abs(np.diff(values, 2, axis=0, prepend=values[1:2], append=values[-2:-1]))
    roughness = 4 * bends + 3 * slopes
    usual = np.median(roughness, axis=0)
    usual = np.full_like(usual, usual.max()) if channels_alike else usual
    suspect = (usual > 0) & (slopes.max(axis=0) > usual)
    values, roughness = values[:, suspect], roughness[:, suspect]
    allowed = np.maximum(median_filter(roughness, (15, 1), mode="mirror"), usual[suspect])
    wild = np.abs(values - median_filter(values, (7, 1), mode="mirror")) > allowed
    return np.asarray(wild[:, wild.mean(axis=0) <= _MOST_WILD_SHARE].any(axis=1))
