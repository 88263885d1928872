"""What a fit says of the run: the slosh, how sure it is, and the figures that the checks need."""

import numpy as np

from active_tactile.viscosity.fit import wrench
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.fit.solver import GAIN, Solution, waves
from active_tactile.viscosity.fit.tones import SHORTEST_S
from active_tactile.viscosity.fit.unknowns import (
    AT,
    LEARNT,
    SHARED,
    Array,
    slosh_of,
)
from active_tactile.viscosity.fit.views import Views
from active_tactile.viscosity.fit.window import FitWindow

# What the model gets wrong even where it fits well. Steep waves err in the decay, in 1/s, by this
# polynomial of their steepness. Beyond this damping ratio, little but ω²/γ shows.
_STEEP_ERROR = (1.0, 0.0, 0.02, 0.0)
_SLUGGISH, _SLUGGISH_ERROR = 0.7, 0.4
# Real eddies do not grow just as the wave does, so this share of their loss may be linear, or less.
_OTHER_ERROR = 0.1
# A rigid body in rubber with a hysteresis of 1 gives no more evidence than this share of the
# signal's power, or this many times what noise would: simulated solids and empty bottles.
_FALSE_SHARE, _FALSE_TIMES = 0.015, 3.0
_LIKE_A_TONE_PER_S = 0.3
_BEYOND_A_TONE = 4.0  # A tone explains up to three quarters of a thin liquid's ringing.
_FILTER_TAPS_S = np.linspace(-0.2, 0.2, 9)
_FELT_CHI_SQUARED = 40.0  # A fit takes about 25 from noise alone.
_RINGING_S = 1.5
_HYSTERESIS = slice(AT["narrow_hysteresis"], AT["wide_hysteresis"] + 1)
_FORCE = ("force_x_n", "force_y_n", "force_z_n", "stuck_force")
_BOUNDED = [1, AT["delay_s"], AT["steepening"]]


def summary(views: Views, earlier: RunValues | None, last: RunValues | None) -> RunValues:
    """`earlier` is the run as the window before ended, and `last` as it was one shake ago."""
    solution = views.solution
    solver, window, unknowns = solution.solver, solution.solver.window, solution.unknowns
    sizes = np.hypot(*solution.tilts)
    largest = max(np.abs(solution.tilts[0]).max(), earlier.largest_wave_rad if earlier else 0)
    disagreement, shown = views.disagreement(sizes)
    step, covariance = views.with_losses_positive()
    # A fit that has not settled is moved no further than its errors allow.
    reach = 3 * np.sqrt(np.diag(views.whole.covariance))
    best = unknowns + step.clip(-reach, reach)
    decay = float(slosh_of(unknowns)[0] + np.exp(unknowns[0]) * (best[0] - unknowns[0]))
    scales = np.array([np.exp(unknowns[0]), 1])
    covariance = (covariance[:2, :2] + np.outer(shown, shown)) * np.outer(scales, scales)
    bores, eddies, friction = best[AT["bores_per_s_rad"] : AT["softening_per_rad2"]].clip(0)
    other = 8 / (3 * np.pi) * (bores + eddies) * largest + friction / max(largest, 1e-3)
    # A calibration takes up some of those errors, but only for the rig that it saw.
    covariance += _model_errors(unknowns, largest) * (1 + 2 * solver.hypothesis.is_open)
    covariance += np.diag([_OTHER_ERROR * other, 0]) ** 2
    covariance += views.rivalry()
    stds = np.sqrt(np.diag(covariance))

    power, white = solution.power + 1e-30, solution.white
    left = solution.residuals @ solution.residuals
    departures = unknowns[2:SHARED] - solver.hypothesis.rig.means(unknowns[:2])
    departures = (departures / solver.hypothesis.rig.spreads)[: LEARNT - 2]
    evidence = _slosh_evidence(solution) + (earlier.slosh_evidence if earlier else 0)
    at_bound = (unknowns[_BOUNDED] == solver.bounds[:, _BOUNDED]).any(axis=0)
    run = RunValues(
        decay_per_s=max(decay, 0.0),
        resonance_hz=float(slosh_of(best)[1]) / (2 * np.pi),
        decay_std_per_s=stds[0],
        log_resonance_std=stds[1],
        correlation=covariance[0, 1] / stds.prod(),
        noise_rad=0.0,
        unexplained=solution.misfit,
        # Once clearly detected, slosh stays detected, though a later splash may spoil the fit.
        slosh_evidence=max(evidence, last.slosh_evidence if last and last.sloshes_clearly else 0),
        rig_surprise=float(departures @ departures),
        other_decay_per_s=other,
        tone_hz=window.tone_hz,
        disagreement=disagreement,
        uncaused=min(views.uncaused() / power, solution.misfit),
        on_bound=float(at_bound.argmax() + 1) * at_bound.any(),
    )
    if window.wrench is not None:
        run = run._replace(**wrench.loads(solution, window.wrench))
        if earlier:
            run = run._replace(**{name: getattr(earlier, name) for name in _FORCE})
    trace = window.traces[-1]
    if trace.is_ring_down:
        return run._replace(
            slosh_n_per_rad=0.0, level=0.0, level_std=0.0, lever_m=0.0, sensor_m=0.0
        )
    ended_s = window.start_of(trace) + trace.onset_s + trace.shake.period_s
    level, speed = waves(unknowns[None], window, ended_s)[1][0, :, 0]
    felt = (power - left) / white**2 > _FELT_CHI_SQUARED or (last and not last.unfelt)
    return run._replace(
        noise_rad=white * np.sqrt(window.interval_s) / np.exp(unknowns[GAIN]),
        wave_rad=np.hypot(level, speed),
        wave_phase_rad=np.arctan2(speed, level),
        largest_wave_rad=largest,
        delay_s=unknowns[AT["delay_s"]],
        unfelt=float(not felt),
        window_shakes=len(window.traces),
        unchecked=float(not (_can_be_checked(window) or (last and not last.unchecked))),
        steepening_shortfall=solution.steepening_shortfall,
        second_resonance=0.0 if solver.hypothesis.band.shallow else views.second_resonance(),
    )


def _can_be_checked(window: FitWindow) -> bool:
    """A tone takes time to show. A lag or friction needs a second shake, or free ringing."""
    varied = len(window.traces) > 1 or window.traces[0].shake.rest_s >= _RINGING_S
    return bool(varied and np.ptp(window.times_s) > SHORTEST_S)


def _model_errors(unknowns: Array, largest_rad: float) -> Array:
    """The covariance of the decay and the logarithm of the resonance that no misfit shows."""
    decay, omega = map(float, slosh_of(unknowns))
    steepness = largest_rad * abs(unknowns[AT["steepening"]]) / np.exp(unknowns[AT["log_depth"]])
    steep = np.array([np.polyval(_STEEP_ERROR, steepness) / (1 + max(decay, 0)), 0])
    sluggish = _SLUGGISH_ERROR * max(decay / omega - _SLUGGISH, 0) * np.array([decay, 0.5])
    return np.outer(steep, steep) + np.outer(sluggish, sluggish)


def _slosh_evidence(solution: Solution) -> float:
    """How much worse a body fits that only turns with the arm, in chi-squared."""
    window, left = solution.solver.window, solution.residuals @ solution.residuals
    hysteresis = abs(solution.unknowns[_HYSTERESIS].sum())
    left += _FALSE_SHARE * hysteresis * solution.power
    if window.traces[0].is_ring_down:
        gained = solution.power - left
    else:
        rigid = _rigid_body(solution)
        plain = _left_by(rigid, window.signal)
        gained = plain @ plain - left
        if solution.slosh[0] < _LIKE_A_TONE_PER_S:  # A steady tone would pass for such a liquid.
            hum = window.less_drift(window.peak(plain).columns(window.times_s))
            toned = _left_by(np.r_[rigid, hum], window.signal)
            gained = min(gained, _BEYOND_A_TONE * (toned @ toned - left))
    return max(float(gained / np.mean(solution.noise**2) / (1 + _FALSE_TIMES * hysteresis)), 0.0)


def _left_by(rows: Array, signal: Array) -> Array:
    return signal - np.linalg.lstsq(rows.T, signal, rcond=None)[0] @ rows


def _rigid_body(solution: Solution) -> Array:
    """Series that span it at its best delay. It may sway, creep or rub, if the hypothesis may."""
    solver, window = solution.solver, solution.solver.window
    delays_s = solution.unknowns[AT["delay_s"]] + window.step_s * np.arange(-8, 9)
    moved = window.less_drift(window.motion(delays_s))
    rows = [0, 2, *[1] * bool(solver.free[AT["quick_creep"]])]
    rows = list(range(moved.shape[1])) if solver.free[AT["sliding_friction"]] else rows
    sway = [moved[:-2, 2:3] + moved[2:, 2:3]] * bool(solver.free[AT["second_tap"]])
    columns = np.concatenate([moved[1:-1, rows], *sway], axis=1)
    sizes = np.linalg.norm(columns[0], axis=1, keepdims=True) + 1e-30
    columns = columns / sizes
    gram, right = columns @ columns.swapaxes(1, 2), columns @ window.signal
    weights = np.linalg.solve(gram + 1e-12 * np.eye(len(sizes)), right[..., None])[..., 0]
    best = (weights * right).sum(axis=1)[1:-1].argmax() + 1
    series = [columns[best], weights[best] @ columns[[best - 1, best + 1]]]
    if solver.hypothesis.is_open and solution.misfit and not solver.hypothesis.band.shallow:
        # Where the rigid load dwarfs the slosh, a filter's ripple would pass for a thick liquid.
        filtered = window.motion(solution.unknowns[AT["delay_s"]] + _FILTER_TAPS_S)[:, 2]
        series.append(window.less_drift(filtered) / sizes[2])
    return np.vstack(series)
