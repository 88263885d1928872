"""Weakly nonlinear waves in a shallow, rocked tank: a forced Burgers equation in a few modes.

Mode n of the surface is Re Zₙ, in radians of equivalent tilt, and obeys

    Zₙ′ = λₙZₙ + forcing + (ε ω₀ R ∂R/∂x)ₙ,   λₙ = inω − γ√n,   R(x) = Σ Re Zₙe^(inx).

With ε = 0 the first mode is the damped oscillator. With ε > 0 crests steepen into bores, whose loss
grows with the slosh and far exceeds a thin liquid's own γ.
"""

import numpy as np
from numpy.typing import NDArray

STEP_S = 0.025
MODES = 8

_ORDERS = np.arange(1.0, MODES + 1)
# A tilt drives the odd modes by 1/n², and they bear on the moment by the same factor.
_COUPLING = _ORDERS % 2 / _ORDERS**2
# The last modes absorb what a bore would pass on to those left out.
_ABSORPTION_PER_S = 30.0 * ((_ORDERS - 1) / (MODES - 1)) ** 4
# Over three points a mode, the square of R is free of aliases.
_POINTS = 3 * MODES + 1
_WAVES = np.exp(2j * np.pi * np.arange(_POINTS)[:, None] / _POINTS * _ORDERS)
_TO_POINTS = _WAVES.conj().view(float).T.copy()
_TO_SLOPE = (1j * _ORDERS * _WAVES.conj() / _POINTS).view(float)


def moments(
    poles: NDArray[np.complex128],
    starts: NDArray[np.complex128],
    steepness: NDArray[np.float64],
    steepening: NDArray[np.float64],
    tilts_rad: NDArray[np.float64],
) -> NDArray[np.float64]:
    """(tanks, steps): the moment at each STEP_S, for tilts taken at the steps' middles.

    Each tank has its pole −γ + iω, its first mode at time 0, how near that wave is to a sawtooth
    (0 to 1), and its ε.
    """
    pole, start = poles[:, None], starts[:, None]
    rates = 1j * _ORDERS * pole.imag + np.sqrt(_ORDERS) * pole.real - _ABSORPTION_PER_S
    turn = np.exp(rates * STEP_S)
    drive = -1j * _COUPLING * np.abs(rates) ** 2 / rates.imag * (turn - 1) / rates
    strength = steepening[:, None] * np.abs(pole) * STEP_S

    modes = tilts_rad.T[:, :, None] * drive
    modes = np.concatenate([np.empty_like(modes[:1]), modes])
    modes[0] = start / _ORDERS * (1j * np.exp(1j * np.angle(start))) ** (_ORDERS - 1)
    modes[0, :, 1:] *= steepness[:, None]
    parts = modes.view(float)
    # A trial far from any real tank may overflow. Its moments are then wrong, but finite.
    with np.errstate(all="ignore"):
        for before, after, after_parts in zip(modes, modes[1:], parts[1:], strict=False):
            after += before * turn
            after_parts += strength * np.square(after_parts.dot(_TO_POINTS)).dot(_TO_SLOPE)
        return np.nan_to_num(np.clip(modes.real[:-1] @ _COUPLING, -1, 1)).T
