"""How clearly the shakes so far would have shown a slosh, had there been one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.constants import g
from scipy.special import ndtr

from active_tactile.hardware.shake import Shake
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.response import Array, Transform, angles_of
from active_tactile.viscosity.slosh_grid import SloshGrid

# A fit finds about half of a faint slosh's evidence, and noise alone gives it this much.
_FOUND_SHARE, _NOISE_EVIDENCE = 0.5, 7.0
_SURE_STDS = 2.5
# A point of the grid stands for the liquids around it, which may show this many times less.
_BETWEEN_POINTS = 1.5
_MOST_LEVEL_STD = 0.2
_STEPS_A_CYCLE = 4
# A rigid load with a delay and a spring answers with the angle and its first derivatives.
_RIGID_ORDERS = 5
# With no slosh to scale it by, a sensor's noise in radians rests on the usual size of the rigid
# load, and may be this many times more.
_UNSCALED_NOISE = 3.0
_UNLIKE_RIGID = 0.2  # about the share of a driven slosh's power that no rigid load explains
# Until it is measured: a UR5e's noise over one second, and its sensor below the fifth joint.
_USUAL_WRIST = RunValues(*[0.0] * 9)._replace(
    force_noise_n=0.009, torque_noise_nm=2.7e-4, sensor_m=0.1
)


def knows_pose(run: RunValues) -> bool:
    """Whether a shake was slow and large enough to show how the load hangs."""
    return 0 < run.level_std < _MOST_LEVEL_STD


def least_distance_m(run: RunValues) -> float:
    """A container hangs beyond the hand, so its liquid is farther from the axis than the load."""
    return abs(run.lever_m) * (1 - 2 * run.level_std) * knows_pose(run)


def sure_evidence(run: RunValues) -> float:
    """A slosh that should give this chi-squared is ruled out by the little that the run found.

    The root of a chi-squared scatters by 1 about its expectation.
    """
    return (np.sqrt(max(run.slosh_evidence, _NOISE_EVIDENCE) / _FOUND_SHARE) + _SURE_STDS) ** 2


def would_show(
    run: RunValues,
    shakes: Sequence[Shake],
    decay_per_s: ArrayLike,
    resonance_hz: ArrayLike,
    mass_kg: ArrayLike,
    distance_m: ArrayLike,
) -> Array:
    """For modes of this mass at this distance below the axis, which broadcast: 1 or more if sure.

    It is the chi-squared that no rigid load explains, over that which a fit is sure to notice.
    """
    shakes = shakes[-round(run.window_shakes) :]  # Each fit window's evidence stands alone.
    omega = 2 * np.pi * np.asarray(resonance_hz)
    step_s = 1 / (_STEPS_A_CYCLE * max(np.max(resonance_hz), *(s.frequency_hz for s in shakes)))
    times_s = np.arange(0, sum(shake.period_s for shake in shakes), step_s)
    transform = Transform(len(times_s), step_s)
    s, angles = transform.s, transform.forward(angles_of(shakes, times_s))
    rigid = np.linalg.qr(transform.inverse([angles * s**n for n in range(_RIGID_ORDERS)]).T)[0]

    # Every signal is a sum of these three series, by weights that follow from the distance.
    ringing = transform.resonator(decay_per_s, omega) * angles
    series = transform.inverse(np.stack([ringing, ringing * s**2, ringing * s**4], axis=-2))
    series = series.astype(float) - series @ rigid @ rigid.T
    gram = step_s * series @ series.swapaxes(-1, -2)

    def power(*weights: Array) -> Array:
        vector = np.stack(weights, axis=-1)
        return np.einsum("...i,...ij,...j->...", vector, gram, vector)

    lever = np.asarray(distance_m) / g
    arm = lever - run.sensor_m / g * knows_pose(run)
    moment = power(1 + 0 * lever, lever + arm, lever * arm)  # of (1 + arm s²)θ
    if not run.force_noise_n:
        return moment / (_UNSCALED_NOISE * run.noise_rad) ** 2 / sure_evidence(run)
    force = power(0 * lever, 1 + 0 * lever, lever)  # of s²θ
    evidence = force / run.force_noise_n**2 + moment * (g / run.torque_noise_nm) ** 2
    level = run.level if knows_pose(run) else 1
    return evidence * (level * g * np.asarray(mass_kg) / omega**2) ** 2 / sure_evidence(run)


def chance_of_hiding(run: RunValues, shakes: Sequence[Shake], *slosh: ArrayLike) -> Array:
    """That a slosh, given as for `would_show`, would have shown no more than the run found."""
    sure = np.sqrt(sure_evidence(run))
    return ndtr(sure - _SURE_STDS - sure * np.sqrt(would_show(run, shakes, *slosh).clip(0)))


def shown_on(grid: SloshGrid, run: RunValues | None, shakes: Sequence[Shake]) -> Array:
    """`would_show` at each point of the grid; 0 where the run cannot say."""
    slosh = grid.decays_per_s, grid.resonances_hz, grid.masses_kg, grid.distances_m
    if run and not run.is_ring_down and (grid.shallow or knows_pose(run)):
        return would_show(run, shakes, *slosh) / _BETWEEN_POINTS
    return np.zeros(np.broadcast(*slosh).shape)


def search_gains(
    grid: SloshGrid,
    run: RunValues | None,
    shown: Array,
    done: Sequence[Shake],
    candidates: Sequence[Shake],
) -> Array:
    """(candidates,): roughly the share of the grid's hidden points that each would expose."""
    omega = 2 * np.pi * grid.resonances_hz
    if run and not run.force_noise_n and grid.shallow and not run.is_ring_down:
        sensitivity = np.full(1, _UNSCALED_NOISE * run.noise_rad) ** -2
    else:
        wrist = run if run and knows_pose(run) else _USUAL_WRIST
        arm_m = grid.distances_m - wrist.sensor_m - g / omega**2
        per_newton = wrist.force_noise_n**-2 + (arm_m / wrist.torque_noise_nm) ** 2
        sensitivity = (g * grid.masses_kg) ** 2 * per_newton
    hidden = (shown < 1) & grid.sought & (grid.distances_m >= (least_distance_m(run) if run else 0))
    wanted, decays, sensitivity, ringing = (
        np.broadcast_to(each, shown.shape)[hidden]
        for each in (
            1 - shown,
            grid.decays_per_s,
            sensitivity / _BETWEEN_POINTS / sure_evidence(run or _USUAL_WRIST),
            grid.left_ringing(done),
        )
    )
    spans_s = {span_s for shake in candidates for span_s in (shake.rest_s, shake.period_s)}
    rung = {span_s: -np.expm1(-2 * decays * span_s) / (4 * decays) for span_s in spans_s}
    gains = []
    for shake in candidates:
        _, left, driven = grid.waves(shake)
        squares = _UNLIKE_RIGID * driven[hidden] + rung[shake.rest_s] * left[hidden] ** 2
        squares = shake.amplitude_rad**2 * squares + rung[shake.period_s] * ringing**2
        gains.append(np.minimum(sensitivity * squares, wanted).sum())
    return np.array(gains) / max(len(wanted), 1)
