"""Weakly nonlinear waves in a shallow, rocked tank: a forced Burgers equation in a few modes.

Mode n of the surface is Re Zₙ, in radians of equivalent tilt. With A = |Z₁|, it obeys

    Zₙ′ = λₙZₙ + forcing + (ε ω₀ R ∂R/∂x)ₙ + (iδnA² − κn²A)Zₙ,   R(x) = Σ Re Zₙe^(inx).

The boundary layer damps and slows each mode alike: λₙ = in(ω + γ) − (1 + i)γ√n. With ε, δ and κ
zero, the first mode is the damped oscillator. With ε > 0 crests steepen into bores, which lose far
more to the eddy viscosity κA than a thin liquid does to its own γ. δ lets large waves run faster.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

STEP_S = 0.025
MODES = 12

_ORDERS = np.arange(1.0, MODES + 1)
# A tilt drives the odd modes by 1/n², and they bear on the moment by the same factor.
_COUPLING = _ORDERS % 2 / _ORDERS**2
# Smaller waves have not grown their overtones by the end of a rest.
_STEEP_RAD = 0.025
# Over three points a mode, the square of R is free of aliases.
_POINTS = 3 * MODES + 1
_WAVES = np.exp(2j * np.pi * np.arange(_POINTS)[:, None] / _POINTS * _ORDERS)
_TO_POINTS = _WAVES.conj().view(float).T.copy()
_TO_SLOPE = (1j * _ORDERS * _WAVES.conj() / _POINTS).view(float)


class Tanks(NamedTuple):
    """Each field is of shape (tanks, 1)."""

    decay: NDArray[np.float64]  # γ
    omega: NDArray[np.float64]  # ω
    start_real: NDArray[np.float64]  # Z₁ at time 0
    start_imaginary: NDArray[np.float64]
    steepness: NDArray[np.float64]  # how near a large wave then is to a sawtooth, 0 to 1
    steepening: NDArray[np.float64]  # ε
    eddies: NDArray[np.float64]  # κ
    detuning: NDArray[np.float64]  # δ


def moments(tanks: Tanks, tilts_rad: NDArray[np.float64]) -> NDArray[np.float64]:
    """(tanks, steps): the moment at each STEP_S, for tilts taken at the steps' middles."""
    rates = 1j * _ORDERS * (tanks.omega + tanks.decay) - (1 + 1j) * np.sqrt(_ORDERS) * tanks.decay
    turn = np.exp(rates * STEP_S)
    drive = -1j * _COUPLING * np.abs(rates) ** 2 / rates.imag * (turn - 1) / rates
    strength = tanks.steepening * np.abs(rates[:, :1]) * STEP_S
    loss, haste = tanks.eddies * _ORDERS**2 * STEP_S, 1j * tanks.detuning * _ORDERS * STEP_S

    modes = tilts_rad.T[:, :, None] * drive
    modes = np.concatenate([np.empty_like(modes[:1]), modes])
    start = tanks.start_real + 1j * tanks.start_imaginary
    modes[0] = start / _ORDERS * (1j * np.exp(1j * np.angle(start))) ** (_ORDERS - 1)
    modes[0, :, 1:] *= tanks.steepness * np.tanh(np.abs(start) / _STEEP_RAD)
    parts = modes.view(float)
    # A trial far from any real tank may overflow. Its moments are then wrong, but finite.
    with np.errstate(all="ignore"):
        for before, after, after_parts in zip(modes, modes[1:], parts[1:], strict=False):
            after += before * turn
            after_parts += strength * np.square(after_parts.dot(_TO_POINTS)).dot(_TO_SLOPE)
            size = np.abs(after[:, :1])
            after /= 1 + size * (loss - size * haste)
        return np.nan_to_num(np.clip(modes.real[:-1] @ _COUPLING, -1, 1)).T
