"""A wrist's force and torque in any frame: the direction of the slosh, and the rigid load."""

import numpy as np

from active_tactile.sensors.channels import noise_of, saturated
from active_tactile.viscosity.fit.solver import Solution
from active_tactile.viscosity.fit.unknowns import AT, Array
from active_tactile.viscosity.fit.window import FitWindow

_GRAVITY = 9.81
_FORCE_SHARE = 0.03
_ALIKE = 0.95
_STANDS_OUT = 3.0  # times the scatter of noise's principal components


def slosh_direction(window: FitWindow, wrench: Array) -> Array:
    """Weights for the six channels that give the slosh with the least noise, and a signal near 1.

    The slosh pushes along one direction, which is the principal one of what a rigid body does not
    explain. Where that is lost in the noise, the rigid load's torque takes its place, since a wrist
    feels a push at the hand's reach better by its torque.
    """
    noise = _noise(window)
    whole = window.less_drift((wrench - wrench[0]).T) / noise[:, None]
    rigid = _rigid(window, window.step_s)
    left = whole - np.linalg.lstsq(rigid.T, whole.T, rcond=1e-6)[0].T @ rigid
    # Neighbouring frames share the slosh, and not their noise.
    own, total = (each[:, 1:] @ each[:, :-1].T for each in (left, whole))
    total *= np.outer(*[np.repeat([_FORCE_SHARE, 1], 3)] * 2)
    scatter = _STANDS_OUT * np.sqrt(whole.size)
    mixed = own + total * scatter / max(np.trace(total), scatter)
    direction = np.linalg.eigh(mixed + mixed.T)[1][:, -1]
    return direction / noise / ((direction @ whole).std() or 1.0)


def refined_direction(solution: Solution, wrench: Array, direction: Array) -> Array | None:
    """The same, by the slosh of a fit along `direction`. None if it would gain too little."""
    window = solution.solver.window
    noise, rigid = _noise(window), _rigid(window, solution.unknowns[AT["delay_s"]])
    columns = np.r_[_unit(window.less_drift(solution.tilts)), rigid]
    weights = np.linalg.lstsq(columns.T, (wrench - wrench[0]) / noise, rcond=1e-6)[0]
    found, before = np.linalg.svd(weights[:2])[2][0], direction * noise
    kept = (found @ before) ** 2 / (before @ before)
    return None if kept > _ALIKE else found * (found @ before) / noise


def ringing(solution: Solution, wrench: Array) -> tuple[float, Array]:
    """The chi-squared of the likeliest oscillator beside a rigid load, and its direction.

    It is free to show in the rocking's force and in its torque at any size and phase, so it needs
    neither the fit's direction nor its model. Near the sensor a slosh's torque fits neither.
    """
    window = solution.solver.window
    rigid = np.linalg.qr(_rigid(window, solution.unknowns[AT["delay_s"]]).T)[0]
    whole = window.less_drift((wrench - wrench[0]).T)
    rocked = np.zeros((2, 6))
    for row, axes in enumerate((slice(3), slice(3, 6))):
        rocked[row, axes] = np.linalg.svd(whole[axes] @ rigid)[0][:, 0]
    left, rings = (
        each - each @ rigid @ rigid.T
        for each in (rocked @ whole, window.less_drift(solution.resonators))
    )
    noise = noise_of(left.T)[:, None]
    across = rings @ (left / noise).T
    squares = across.swapaxes(1, 2) @ np.linalg.pinv(rings @ rings.swapaxes(1, 2)) @ across
    best = squares[np.einsum("pii->p", squares).argmax()]
    return float(np.trace(best)), np.linalg.eigh(best)[1][:, -1] @ (rocked / noise)


def loads(solution: Solution, wrench: Array) -> dict[str, float]:
    """The fields of RunValues that need a wrench.

    A rigid load of mass M, a distance d below a level axis, pushes sideways by M(gφ + dφ″).
    """
    window = solution.solver.window
    moved = window.motion(solution.unknowns[[AT["delay_s"]]])[0]
    columns = window.less_drift(np.array([moved[0], moved[2], solution.tilts[0]]))
    covariance = np.linalg.pinv(_unit(columns) @ _unit(columns).T, rcond=1e-10)
    sizes = np.linalg.norm(columns, axis=1) + 1e-30
    signals = window.less_drift(wrench.T)
    weights = covariance @ _unit(columns) @ signals.T / sizes[:, None]
    left = signals - weights.T @ columns
    noise = np.abs(np.diff(left, 3)).mean(axis=1) * np.sqrt(np.pi / 2 / 20)
    noise *= np.sqrt(np.mean(solution.noise**2)) / solution.white  # A misfit hides slosh as well.
    force_noise = float(np.sqrt(np.mean(noise[:3] ** 2)))
    stds = force_noise * np.sqrt(np.diag(covariance)) / sizes
    (swing, push, slosh), turning = weights[:, :3], weights[1, 3:]
    first = window.shake_of_frame == 0
    rocked = np.array([moved[0], moved[2]])[:, first].mean(axis=1)
    force = wrench[first, :3].mean(axis=0) - rocked @ weights[:2, :3]
    largest = np.asarray(window.traces[0].wrench)[:, [np.abs(force).argmax()]]
    weight = float(np.linalg.norm([force, swing], axis=1).max()) + 1e-30
    axis = turning**2 / (turning @ turning) if turning.any() else np.full(3, 1 / 3)
    lever_m = _GRAVITY * (push @ swing) / (swing @ swing + 1e-30)
    # The weight's torque swings by r × swing. The load is taken to hang beyond the sensor.
    above_m = np.linalg.norm(np.cross(swing, weights[0, 3:])) / (swing @ swing + 1e-30)
    return {
        **dict(zip(("force_x_n", "force_y_n", "force_z_n"), force.tolist(), strict=True)),
        "stuck_force": float(not np.ptp(largest) or saturated(largest).item()),
        "force_noise_n": force_noise * np.sqrt(window.interval_s),
        "torque_noise_nm": np.sqrt(axis @ noise[3:] ** 2 * window.interval_s),
        "level": np.linalg.norm(swing) / weight,
        "level_std": min(stds[0] / weight, 1.0),
        "lever_m": lever_m,
        "sensor_m": lever_m - above_m,
        "slosh_n_per_rad": float(np.linalg.norm(slosh)),
        "slosh_std_n_per_rad": stds[2],
        "slosh_arm_m": np.linalg.norm(np.cross(slosh, weights[2, 3:])) / (slosh @ slosh + 1e-30),
    }


def _rigid(window: FitWindow, delay_s: float) -> Array:
    """Series that span a rigid load at about this delay."""
    moved = window.motion(delay_s + np.array([-1.5, 0, 1.5]) * window.step_s)[:, :3:2]
    return _unit(window.less_drift(moved.reshape(6, -1)))


def _noise(window: FitWindow) -> Array:
    each = [noise_of(one.wrench) ** 2 for one in window.traces if one.wrench is not None]
    return np.sqrt(np.mean(each, axis=0))


def _unit(rows: Array) -> Array:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-30)
