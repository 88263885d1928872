"""From the arm's motion to what a sensor feels: a multimodal slosh, a rigid load, and the sensor.

The surface is η = Σ aₙ cos nx and the flow u = Σ bₙ sin nx, in radians of equivalent tilt. They
obey the Boussinesq equations, cut to a few modes, with ω the resonance and φ the felt tilt:

    aₙ′ = −nω (bₙ + ε(ηu)ₙ),   bₙ′ = nωDₙ (aₙ − cₙφ + ε(u²/2)ₙ) − 2Γₙbₙ,
    Γₙ = γ√n + (κ + βn²)|b| + πf / 4|b|.

Dₙ = tanh(nkH) / (n tanh kH) is dispersion, and cₙ is 1/n² for odd n. The losses are linear (γ),
eddies (κ), bores (β) and friction at the contact line (f): a wave of size A loses γA + f +
0.85(κ + β)A² in a second. Deep liquid has no steepening ε; it softens instead, by −ωσa₁³ in b₁′.

numba compiles the loops over time, which a fit runs some hundreds of times within one frame.
"""

import cmath
import math

import numpy as np

from active_tactile.features.compiled import compiled
from active_tactile.viscosity.fit.unknowns import Array

MODES = 6
CREEP_TIMES_S = (1.0, 4.0)
TAP_STEPS = 3  # between the taps of the sensor's filter
_BAND_RATIO = 3.0
_STATIC_MOMENT = sum(n**-4.0 for n in range(1, MODES + 1, 2))
_LARGEST_RAD = 0.5
_STUCK_RAD = 0.001  # Friction fades below this flow, which keeps the equations smooth.


@compiled(fastmath=True, forceinline=True)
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


@compiled("(f8[:, ::1], f8[:, :, ::1], f8[:, ::1], f8)", fastmath=True, error_model="numpy")
def slosh(tanks: Array, starts: Array, arm: Array, step_s: float) -> tuple[Array, Array]:
    """The liquid's first moment (tanks, steps), and its last state (tanks, 2, MODES).

    A row of `tanks` is unpacked below, `starts` holds the first aₙ and bₙ, and `arm` is a fit
    window's. The linear part of a step is exact, and the rest is added by the midpoint rule.
    """
    steps = arm.shape[1]
    moments, ends = np.empty((len(tanks), steps)), np.empty(starts.shape)
    turn, strength, coupling = np.empty((4, MODES)), np.empty((2, MODES)), np.zeros(MODES)
    state, middle, change = np.empty((2, MODES)), np.empty((2, MODES)), np.empty((2, MODES))
    for tank in range(len(tanks)):
        decay, omega, depth, steepening, bores, eddies, friction = tanks[tank, :7]
        softening, lever, play = tanks[tank, 7:]
        for i in range(MODES):
            n = i + 1
            coupling[i] = n % 2 / n**2
            dispersion, own = math.tanh(n * depth) / (n * math.tanh(depth)), decay * math.sqrt(n)
            # The boundary layer slows a mode as much as it damps it, so the overtones less.
            dispersion *= (1 + min(decay / omega, 0.1) * (1 - n**-0.5)) ** 2
            strength[0, i] = steepening * omega * step_s
            strength[1, i] = dispersion * strength[0, i]
            ringing = cmath.sqrt((n * omega) ** 2 * dispersion - own**2 + 1e-12j)
            cos = math.exp(-own * step_s) * cmath.cos(ringing * step_s).real
            sin = math.exp(-own * step_s) * (cmath.sin(ringing * step_s) / ringing).real
            turn[0, i], turn[1, i] = cos + own * sin, -n * omega * sin
            turn[2, i], turn[3, i] = n * omega * dispersion * sin, cos - own * sin
            state[0, i], state[1, i] = starts[tank, 0, i], starts[tank, 1, i]

        tilts = arm[0] - play * arm[3] + lever * (arm[2] - play * arm[4])
        for step in range(steps):
            moment = state[0, 0] + state[0, 2] / 9 + state[0, 4] / 25
            moments[tank, step] = moment / _STATIC_MOMENT
            if step == steps - 1:
                break
            tilt, loss, drag = (tilts[step] + tilts[step + 1]) / 2, 0.0, 1.0
            if bores or eddies or friction:
                speed = _STUCK_RAD**2
                for i in range(MODES):
                    speed += state[1, i] ** 2
                speed = math.sqrt(speed)
                loss = 2 * bores * speed * step_s
                drag += (2 * eddies * speed + math.pi / 2 * friction / speed) * step_s
            state[1, 0] -= softening * omega * step_s * min(max(state[0, 0] ** 3, -0.1), 0.1)
            if not steepening:  # Then the even modes are idle, and the fifth is negligible.
                for i in (0, 2):
                    a, b = state[0, i] - coupling[i] * tilt, state[1, i] / (drag + loss)
                    state[0, i] = turn[0, i] * a + turn[1, i] * b + coupling[i] * tilt
                    state[1, i] = turn[2, i] * a + turn[3, i] * b
                continue
            for i in range(MODES):
                a, b = state[0, i] - coupling[i] * tilt, state[1, i] / (drag + loss * (i + 1) ** 2)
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
        ends[tank] = state
    return moments, ends


@compiled(fastmath=True, forceinline=True)
def _cubic(series: Array, place: float) -> float:
    """Through the four nearest values. Near and beyond the ends it is constant."""
    place = min(max(place, 1.0), len(series) - 2.001)
    step, part = int(place), place - int(place)
    before, now, after = series[step - 1], series[step], series[step + 1]
    bows = (2 - part) * (before - 2 * now + after)
    bows += (1 + part) * (now - 2 * after + series[step + 2])
    return now + part * (after - now) + part * (part - 1) / 6 * bows


@compiled("(f8[:, ::1], f8[:, ::1])", fastmath=True)
def interpolated(rows: Array, places: Array) -> Array:
    """(sets of places, rows, places). Building one of scipy's splines would cost far more."""
    values = np.empty((len(places), len(rows), places.shape[1]))
    for each in range(len(places)):
        for row, series in enumerate(rows):
            for frame, place in enumerate(places[each]):
                values[each, row, frame] = _cubic(series, place)
    return values


@compiled("(f8[:, ::1], f8[:, ::1], f8[:, ::1], f8, f8[::1])", fastmath=True, error_model="numpy")
def sensed(rigs: Array, moments: Array, arm: Array, step_s: float, times_s: Array) -> Array:
    """What the sensor reads at `times_s`, (rigs, times), for moments at each step.

    A row of `rigs` is unpacked below. Hysteresis is a Prandtl-Ishlinskii sum of three play
    operators, and creep a sum of two lags. Five taps stand for any smooth filter.
    """
    steps, pad = min(moments.shape[1], arm.shape[1]), 2 * TAP_STEPS
    readings = np.empty((len(rigs), len(times_s)))
    raw, series = np.empty(steps + 2 * pad), np.empty(steps)
    quick_share, slow_share = step_s / CREEP_TIMES_S[0], step_s / CREEP_TIMES_S[1]
    for rig in range(len(rigs)):
        omega, lever, memory, weight, inertia, delay = rigs[rig, :6]
        band, narrow, usual, wide, quick, slow, square, cube, second, fourth = rigs[rig, 6:16]
        play, viscous, sliding, sticking, third, high_pass = rigs[rig, 18:]
        moment, memory_share = moments[rig], 1 - math.exp(-omega * step_s)
        for step in range(steps):
            angle, turning = arm[0, step] - play * arm[3, step], arm[2, step] - play * arm[4, step]
            friction = viscous * arm[1, step] + sliding * arm[5, step] + sticking * arm[3, step]
            series[step] = weight * angle - inertia * turning - friction
        small = middle = large = quickly = slowly = remembered = blocked = 0.0
        for step in range(steps):
            inner = min(max(step, 1), steps - 2)
            curvature = (moment[inner - 1] - 2 * moment[inner] + moment[inner + 1]) / step_s**2
            wave = moment[step] + lever * curvature
            remembered += memory_share * (wave - remembered)
            load = series[step] + wave + memory * (remembered - wave / 2)
            small = min(max(small, load - band / _BAND_RATIO), load + band / _BAND_RATIO)
            middle = min(max(middle, load - band), load + band)
            large = min(max(large, load - band * _BAND_RATIO), load + band * _BAND_RATIO)
            quickly += quick_share * (load - quickly)
            slowly += slow_share * (load - slowly)
            lag = narrow * (small - load) + usual * (middle - load) + wide * (large - load)
            bend = load**2 * (square + cube * load)
            raw[pad + step] = load + lag + quick * quickly + slow * slowly + bend - blocked
            blocked += high_pass * step_s * raw[pad + step]
        raw[:pad], raw[-pad:] = raw[pad], raw[-pad - 1]
        for step in range(steps):
            series[step] = (
                (fourth - third / 2) * raw[step]
                + (second + third - 4 * fourth) * raw[step + TAP_STEPS]
                + (1 - 2 * second + 6 * fourth) * raw[step + 2 * TAP_STEPS]
                + (second - third - 4 * fourth) * raw[step + 3 * TAP_STEPS]
                + (fourth + third / 2) * raw[step + 4 * TAP_STEPS]
            )
        for frame in range(len(times_s)):
            readings[rig, frame] = _cubic(series, (times_s[frame] - delay) / step_s)
    return readings


@compiled("(f8[::1], f8)")
def slack(angles_rad: Array, play_rad: float) -> Array:
    """From −1 to 1: where a joint stands within a backlash of ±`play_rad`."""
    shares, follower = np.empty(len(angles_rad)), 0.0
    for step, angle in enumerate(angles_rad):
        follower = min(max(follower, angle - play_rad), angle + play_rad)
        shares[step] = (angle - follower) / play_rad
    return shares
