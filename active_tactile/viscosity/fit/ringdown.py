"""A free ring-down, for which no motion was recorded: one damped sine on a straight drift."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares
from scipy.special import erfcx, exprel

from active_tactile.features.refusals import UnusableShake
from active_tactile.features.signal import detrended

Array = NDArray[np.float64]

KNOCK_S = 0.6
SHORTEST_S = 1.5
_LONGEST_S = 30.0
_FITTED_RATE_HZ = 40.0
_STARTS = [(decay, omega) for decay in (0.4, 2.0) for omega in np.geomspace(2.5, 25, 50)]
_BOUNDS = ([-0.1, 1.0], [20.0, 30.0])
# Standard deviations of the priors.
_OVERTONE_SPREAD = 0.3  # as a share of the first swing
_BREAKING_SPREADS = np.array([2.0, 0.4])  # of b in 1/s and of log p


class Slosh(NamedTuple):
    """As in RingDown."""

    decay_per_s: float
    resonance_hz: float
    covariance: Array


@dataclass(frozen=True, eq=False)
class RingDown:
    decay_per_s: float
    resonance_hz: float  # √(γ² + ω²) / 2π, where ω is the rate at which it rings
    covariance: Array  # of the decay and the logarithm of the resonance
    times_s: Array  # the stretch that was fitted
    signal: Array
    fitted: Array
    unexplained: float  # the share of the variance about the drift
    evidence: float  # how much worse the drift alone fits, in chi-squared


def fit_ring_down(times_s: Array, signal: Array) -> RingDown:
    """It begins KNOCK_S after the signal first swings out, when the knock is taken to be over."""
    swing = np.abs(signal - np.median(signal))
    start_s = times_s[np.argmax(swing >= swing.max() / 2)] + KNOCK_S
    if times_s[-1] - start_s < SHORTEST_S or not swing.any():
        raise UnusableShake(f"a ring-down must ring for {SHORTEST_S + KNOCK_S:g} s after its knock")
    kept = (times_s >= start_s) & (times_s < start_s + _LONGEST_S)
    times_s, signal = thinned(times_s[kept], signal[kept], 1 / _FITTED_RATE_HZ)
    since_s, scale = times_s - start_s, signal.std() or 1.0
    drift = np.stack([np.ones_like(since_s), since_s], axis=1)

    def left_by(columns: Array) -> Array:
        return (signal - columns @ np.linalg.lstsq(columns, signal, rcond=None)[0]) / scale

    def residuals(pole: Array) -> Array:
        ringing = np.exp((1j * pole[1] - pole[0]) * since_s)
        return left_by(np.c_[ringing.real, ringing.imag, drift])

    start = min(np.array(_STARTS), key=lambda pole: float(np.square(residuals(pole)).sum()))
    best = least_squares(residuals, start, bounds=_BOUNDS)
    left, total = best.fun @ best.fun + 1e-12, np.square(left_by(drift)).sum() + 1e-12
    variance = _noise_variance(best.fun)
    covariance = variance * np.linalg.inv(best.jac.T @ best.jac + 1e-12 * np.eye(2))
    return RingDown(
        *_slosh_of(best.x, covariance),
        times_s,
        signal,
        signal - scale * best.fun,
        float(left / total),
        float((total - left) / variance),
    )


def small_slosh(ring_down: RingDown) -> Slosh:
    """The slosh that the ring-down tends to as its waves grow small, which theory describes.

    Large waves steepen and break, so the amplitude A follows A′ = −γA − bA¹⁺ᵖ from A = 1, with
    b ≥ 0 and p near 1, and the signal has overtones. A short or noisy ring-down cannot tell γ
    from b, and the covariance then says so.
    """
    since_s = ring_down.times_s - ring_down.times_s[0]
    drift = np.c_[np.ones_like(since_s), since_s]
    signal = ring_down.signal / (np.abs(detrended(ring_down.fitted, since_s)).max() or 1.0)
    overtones = np.diag([0, 1, 1, 0, 1, 1, 0, 0]) / _OVERTONE_SPREAD

    def residuals(unknowns: Array, noise: float) -> Array:
        decay, omega, breaking, power = *unknowns[:3], np.exp(unknowns[3])
        lost = 1 + power * breaking * since_s * exprel(-power * decay * since_s)
        ringing = np.exp((1j * omega - decay) * since_s) / lost ** (1 / power)
        tones = ringing[:, None] ** [1, 2, 3]
        columns = np.r_[np.c_[tones.real, tones.imag, drift] / noise, overtones]
        wanted = np.r_[signal / noise, np.zeros(len(overtones))]
        left = wanted - columns @ np.linalg.lstsq(columns, wanted, rcond=None)[0]
        return np.r_[left, unknowns[2:] / _BREAKING_SPREADS]

    decay = ring_down.decay_per_s
    omega = np.sqrt((2 * np.pi * ring_down.resonance_hz) ** 2 - decay**2)
    bounds = np.c_[_BOUNDS, [0, np.inf], [-2, 2]]
    unknowns, noise = np.clip([decay, omega, 0.1, 0], *bounds), 0.1
    for _ in range(2):
        noise = np.sqrt(_noise_variance(noise * residuals(unknowns, noise)[: len(signal)]))
        best = least_squares(residuals, unknowns, bounds=bounds, args=(noise,))
        unknowns = best.x

    # The Gaussian that would hold without b ≥ 0, and then its moments once it is cut there.
    covariance = np.linalg.inv(best.jac.T @ best.jac + 1e-6 * np.eye(4))
    means, spread = unknowns - covariance[2] * best.grad[2], np.sqrt(covariance[2, 2])
    cut = -means[2] / spread
    shift = np.sqrt(2 / np.pi) / erfcx(cut / np.sqrt(2))
    along, gained = covariance[:2, 2] / spread, np.clip(shift * (shift - cut), 0, 1)
    return _slosh_of(
        means[:2] + shift * along, covariance[:2, :2] - gained * np.outer(along, along)
    )


def _slosh_of(pole: Array, covariance: Array) -> Slosh:
    """From the decay and the rate at which it rings."""
    resonance = np.hypot(*pole)
    change = np.array([[1, 0], pole / resonance**2])
    return Slosh(float(pole[0]), float(resonance / (2 * np.pi)), change @ covariance @ change.T)


def _noise_variance(residuals: Array) -> float:
    """Residuals that are alike from sample to sample hide more than white noise would."""
    left = residuals @ residuals + 1e-12
    likeness = np.clip(residuals[1:] @ residuals[:-1] / left, 0, 0.8)
    return float(left / len(residuals) * (1 + likeness) / (1 - likeness))


def thinned(times_s: Array, signal: Array, interval_s: float) -> tuple[Array, Array]:
    """Times and signal, averaged down to about one sample in each interval."""
    size = max(round(interval_s * len(times_s) / np.ptp(times_s)), 1)
    both = np.stack([times_s, signal])[:, : len(times_s) // size * size]
    times_s, signal = both.reshape(2, -1, size).mean(axis=2)
    return times_s, signal
