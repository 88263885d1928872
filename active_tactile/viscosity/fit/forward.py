"""From the arm's motion to what a sensor feels: a multimodal slosh model, then rubber pads.

The surface is η = Σ aₙ cos nx and the flow u = Σ bₙ sin nx, in radians of equivalent tilt. They
obey the Boussinesq equations, cut to a few modes, with ω the resonance and φ the felt tilt:

    aₙ′ = −nω (bₙ + ε(ηu)ₙ),   bₙ′ = nωDₙ (aₙ − cₙφ + ε(u²/2)ₙ) − 2(γ√n + κn²|b₁|) bₙ.

Dₙ = tanh(nkH) / (n tanh kH) is dispersion, and cₙ is 1/n² for odd n. With ε and κ zero the first
mode is a damped oscillator, so γ is the decay that a vanishingly small slosh would have.

numba compiles the loops over time, which a fit runs some hundreds of times within one frame.
"""

import cmath
import math
from functools import partial

import numpy as np
from numba import njit
from numpy.typing import NDArray

STEP_S = 0.025
MODES = 6
CREEP_TIMES_S = (1.0, 4.0)
_BAND_RATIO = 3.0
_STATIC_MOMENT = sum(n**-4.0 for n in range(1, MODES + 1, 2))
_LARGEST_RAD = 0.5

Array = NDArray[np.float64]
# With a signature they are compiled, or read from the cache, on import and not during a run.
_compiled = partial(njit, cache=True, fastmath=True, error_model="numpy")


@njit(fastmath=True, forceinline=True)
def _quadratic_terms(state: Array, change: Array) -> None:
    """−n(ηu)ₙ and n(u²/2)ₙ."""
    for i in range(MODES):
        flux = energy = 0.0
        for j in range(i):
            flux += state[0, j] * state[1, i - j - 1]
            energy -= state[1, j] * state[1, i - j - 1] / 2
        for j in range(MODES - i - 1):
            flux += state[0, j] * state[1, i + j + 1] - state[0, i + j + 1] * state[1, j]
            energy += state[1, j] * state[1, i + j + 1]
        change[0, i], change[1, i] = -(i + 1) * flux / 2, (i + 1) * energy / 2


@_compiled("(f8[:, ::1], f8[:, :, ::1], f8[:, ::1])")
def slosh(tanks: Array, starts: Array, tilts_rad: Array) -> tuple[Array, Array]:
    """The liquid's first moment (tanks, steps), and its last state (tanks, 2, MODES).

    A row of `tanks` is γ, ω, kH, ε, κ; `starts` holds the first aₙ and bₙ. The linear part of a
    step is exact, and the rest is added by the midpoint rule.
    """
    moments, ends = np.zeros(tilts_rad.shape), np.empty(starts.shape)
    turn, strength, coupling = np.empty((4, MODES)), np.empty((2, MODES)), np.zeros(MODES)
    state, middle, change = np.empty((2, MODES)), np.empty((2, MODES)), np.empty((2, MODES))
    for tank in range(len(tanks)):
        decay, omega, depth, steepening, eddies = tanks[tank]
        for i in range(MODES):
            n = i + 1
            coupling[i] = n % 2 / n**2
            dispersion, own = math.tanh(n * depth) / (n * math.tanh(depth)), decay * math.sqrt(n)
            # The boundary layer slows a mode as much as it damps it, so the overtones less.
            dispersion *= (1 + min(decay / omega, 0.1) * (1 - n**-0.5)) ** 2
            strength[0, i] = steepening * omega * STEP_S
            strength[1, i] = dispersion * strength[0, i]
            ringing = cmath.sqrt((n * omega) ** 2 * dispersion - own**2 + 1e-12j)
            cos = math.exp(-own * STEP_S) * cmath.cos(ringing * STEP_S).real
            sin = math.exp(-own * STEP_S) * (cmath.sin(ringing * STEP_S) / ringing).real
            turn[0, i], turn[1, i] = cos + own * sin, -n * omega * sin
            turn[2, i], turn[3, i] = n * omega * dispersion * sin, cos - own * sin
            state[0, i], state[1, i] = starts[tank, 0, i], starts[tank, 1, i]

        for step in range(tilts_rad.shape[1] - 1):
            tilt = (tilts_rad[tank, step] + tilts_rad[tank, step + 1]) / 2
            speed = 0.0
            for i in range(MODES):
                speed += state[1, i] ** 2
            loss = 2 * eddies * math.sqrt(speed) * STEP_S
            for i in range(MODES):
                moments[tank, step] += coupling[i] * state[0, i] / _STATIC_MOMENT
                a, b = state[0, i] - coupling[i] * tilt, state[1, i] / (1 + loss * (i + 1) ** 2)
                state[0, i] = turn[0, i] * a + turn[1, i] * b + coupling[i] * tilt
                state[1, i] = turn[2, i] * a + turn[3, i] * b
            _quadratic_terms(state, change)
            for row in range(2):
                for i in range(MODES):
                    middle[row, i] = state[row, i] + change[row, i] * strength[row, i] / 2
            _quadratic_terms(middle, change)
            for row in range(2):
                for i in range(MODES):
                    moved = state[row, i] + change[row, i] * strength[row, i]
                    # A trial far from any real tank stays finite.
                    state[row, i] = min(max(moved, -_LARGEST_RAD), _LARGEST_RAD)
        for i in range(MODES):
            moments[tank, -1] += coupling[i] * state[0, i] / _STATIC_MOMENT
            ends[tank, 0, i], ends[tank, 1, i] = state[0, i], state[1, i]
    return moments, ends


@_compiled("(f8[:, ::1], f8[:, ::1], f8[:, ::1], f8[::1])")
def felt(rigs: Array, moments: Array, arm: Array, times_s: Array) -> Array:
    """What the sensor reads at `times_s`, (rigs, times), for moments at each step.

    `arm` is the angle and its acceleration, and a row of `rigs` is unpacked below. Hysteresis is a
    Prandtl-Ishlinskii sum of three play operators, and creep a sum of two lags.
    """
    steps = moments.shape[1]
    readings, series = np.empty((len(rigs), len(times_s))), np.empty(steps)
    quick_share, slow_share = STEP_S / CREEP_TIMES_S[0], STEP_S / CREEP_TIMES_S[1]
    for rig in range(len(rigs)):
        omega, lever, memory, weight, inertia, delay = rigs[rig, :6]
        band, narrow, usual, wide, quick, slow, square, cube = rigs[rig, 6:]
        moment, memory_share = moments[rig], 1 - math.exp(-omega * STEP_S)
        small = middle = large = quickly = slowly = remembered = 0.0
        for step in range(steps):
            inner = min(max(step, 1), steps - 2)
            curvature = (moment[inner - 1] - 2 * moment[inner] + moment[inner + 1]) / STEP_S**2
            remembered += memory_share * (moment[step] - remembered)
            load = moment[step] + lever * curvature + memory * (remembered - moment[step] / 2)
            load += weight * arm[0, step] - inertia * arm[1, step]
            small = min(max(small, load - band / _BAND_RATIO), load + band / _BAND_RATIO)
            middle = min(max(middle, load - band), load + band)
            large = min(max(large, load - band * _BAND_RATIO), load + band * _BAND_RATIO)
            quickly += quick_share * (load - quickly)
            slowly += slow_share * (load - slowly)
            lag = narrow * (small - load) + usual * (middle - load) + wide * (large - load)
            bend = load**2 * (square + cube * load)
            series[step] = load + lag + quick * quickly + slow * slowly + bend
        for frame in range(len(times_s)):
            place = min(max((times_s[frame] - delay) / STEP_S, 1.0), steps - 2.001)
            step, part = int(place), place - int(place)
            before, now, after = series[step - 1], series[step], series[step + 1]
            bow = part * (part - 1) / 4 * (before - now - after + series[step + 2])
            readings[rig, frame] = now + part * (after - now) + bow
    return readings
