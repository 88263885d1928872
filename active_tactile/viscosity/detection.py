"""How clearly shakes would show a slosh: the chi-squared of it that no rigid load explains.

A mode with the pole p answers the angle φ with Im z, where z′ = pz + φω²/Im p. A sensor feels
Im N(p)z of it, plus what a rigid load might give, so the sums of z serve every mass and distance.
The pauses between shakes are not known, so their waves add in power.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.constants import g
from scipy.integrate import trapezoid

from active_tactile.hardware.shake import Shake
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.response import Array
from active_tactile.viscosity.slosh_grid import Modes

_MOST_LEVEL_STD = 0.2
_STEP_S = 0.02  # ten to a cycle of the fastest shake
# With no slosh to scale it by, a sensor's noise in radians rests on the usual size of the rigid
# load, and may be this many times more.
_UNSCALED_NOISE = 3.0
# Until they are measured: a UR5e's noise over one second, and a hand below its fifth joint.
USUAL_WRIST = RunValues(*[0.0] * 9)._replace(
    force_noise_n=0.009,
    torque_noise_nm=2.7e-4,
    level=1.0,
    level_std=0.1,
    lever_m=0.18,
    sensor_m=0.1,
)


class _Sums(NamedTuple):
    """Integrals over time. r holds the series that span a rigid load with a delay and a spring."""

    power: NDArray[Any]  # of |z|², for each mode
    square: NDArray[Any]  # of z²
    across: NDArray[Any]  # of zr
    rigid: NDArray[Any]  # of rrᵀ


def knows_pose(run: RunValues) -> bool:
    """Whether a shake was slow and large enough to show how the load hangs."""
    return 0 < run.level_std < _MOST_LEVEL_STD


def least_distance_m(run: RunValues) -> float:
    """A container hangs beyond the hand, so its liquid is farther from the axis than the load."""
    return abs(run.lever_m) * (1 - 2 * run.level_std) * knows_pose(run)


def expected_evidence(
    modes: Modes,
    distances_m: ArrayLike,
    run: RunValues,
    done: Sequence[Shake],
    candidates: Sequence[Shake] = (),
) -> Array:
    """(1 + candidates, distances, *modes): of the shakes done, and then with each candidate.

    The distances are below the axis, and `run` gives the sensor's noise and the pose.
    """
    done = done[-round(run.window_shakes) :]  # Each fit window's evidence stands alone.
    poles, omega = modes.poles, 2 * np.pi * modes.resonances_hz
    sums, ringing = _Sums(*(0 * each for each in _unit_shake(modes, 1, 1, 1, 0.5)[0])), np.zeros(1)
    for shake in done:
        sums, ringing = _after(modes, sums, ringing, shake)
    options = [sums, *(_after(modes, sums, ringing, shake)[0] for shake in candidates)]
    power, square, across, rigid = map(np.array, zip(*options, strict=True))
    explained = np.linalg.pinv(rigid, rcond=1e-10, hermitian=True) @ across
    power = power - (explained.conj() * across).real.sum(axis=1).reshape(power.shape)
    square = square - (explained * across).sum(axis=1).reshape(square.shape)

    drive = g + np.asarray(distances_m) * poles**2
    torque = drive - run.sensor_m * knows_pose(run) * poles**2
    if run.force_noise_n:
        drive = drive * (run.level if knows_pose(run) else 1) * modes.masses_kg / omega**2
        felt = [drive * poles**2 / run.force_noise_n, drive * torque / run.torque_noise_nm]
    else:
        felt = [drive * torque / g**2 / (_UNSCALED_NOISE * run.noise_rad)]
    evidence = power[:, None] * sum(np.abs(each) ** 2 for each in felt)
    evidence -= (square[:, None] * sum(each**2 for each in felt)).real
    return evidence.clip(0) / 2


def _after(modes: Modes, sums: _Sums, ringing: Array, shake: Shake) -> tuple[_Sums, Array]:
    """The sums and the |z|² that is left, one shake later."""
    timing_s = shake.duration_s, shake.rest_s, shake.fade_s
    own, left = _unit_shake(modes, round(shake.frequency_hz, 2), *timing_s)
    size, kept = shake.amplitude_rad**2, np.exp(-2 * modes.decays_per_s * shake.period_s)
    power, *others = (before + size * added for before, added in zip(sums, own, strict=True))
    power += ringing * (1 - kept) / (2 * modes.decays_per_s)
    return _Sums(power, *others), ringing * kept + size * left


@lru_cache(maxsize=1024)
def _unit_shake(modes: Modes, frequency_hz: float, *timing_s: float) -> tuple[_Sums, Array]:
    """The sums over a shake of one radian and its rest, and the |z|² that it leaves."""
    shake, poles = Shake(frequency_hz, 1, *timing_s), modes.poles
    times_s = np.arange(-_STEP_S, shake.duration_s + 2 * _STEP_S, _STEP_S)
    angles, speeds, turning = shake.motion(times_s + _STEP_S * np.array([[-1], [0], [1]]))
    rigid = np.array([angles[1], speeds[1], *turning]) / np.array([[1], [10], *[[100]] * 3])
    turn, push = np.exp(poles * _STEP_S), _STEP_S * np.abs(poles) ** 2 / poles.imag
    z = np.multiply.outer(angles[1], push + 0j)
    for step in range(1, len(z)):
        z[step] += turn * z[step - 1]
    z -= np.multiply.outer(angles[1], push / 2)  # the trapezoidal rule
    decays, rest_s = modes.decays_per_s, max(shake.period_s - times_s[-1], 0)
    end, size = z[-1], np.abs(z[-1]) ** 2
    return _Sums(
        trapezoid(np.abs(z) ** 2, dx=_STEP_S, axis=0)
        - size * np.expm1(-2 * decays * rest_s) / (2 * decays),
        trapezoid(z**2, dx=_STEP_S, axis=0) + end**2 * np.expm1(2 * poles * rest_s) / (2 * poles),
        _STEP_S * rigid @ z.reshape(len(z), -1),
        _STEP_S * rigid @ rigid.T,
    ), size * np.exp(-2 * decays * rest_s)
