"""The fit of one grasp, carried from shake to shake."""

from typing import NamedTuple

import numpy as np

from active_tactile.features.trace import Trace
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.fit.forward import Array
from active_tactile.viscosity.fit.ringdown import fit_ring_down, small_slosh
from active_tactile.viscosity.fit.solver import GAIN, Solution, Solver
from active_tactile.viscosity.fit.start import scanned_start
from active_tactile.viscosity.fit.unknowns import (
    AT,
    DECAY_OFFSET_PER_S,
    SHARED,
    RigPrior,
    slosh_of,
)
from active_tactile.viscosity.fit.window import MARGIN_S, FitWindow

# These bound the time of a fit. Earlier stretches count through their posterior, the next prior.
_LONGEST_STRETCH_S = 24.0
_MOST_SHAKES = 8
# A longer gap could hide a shake that was dropped.
_LONGEST_GAP_S = 1.0
# What the model gets wrong even where it fits well. Steep waves err in the decay, in 1/s, by this
# polynomial of their steepness. Beyond this damping ratio, little but ω²/γ shows.
_STEEP_FLAW = (1.0, 0.0, 0.02, 0.0)
_SLUGGISH, _SLUGGISH_FLAW = 0.7, 0.4
# A sensor's flaws can pass for a slosh with this share of the power: a line in its hysteresis.
_FALSE_SLOSH = (0.04, 0.001)


class _Totals(NamedTuple):
    evidence: float = 0.0
    steepest: float = 0.0


class RunMemory:
    """Takes a grasp's traces in turn. One that does not adjoin the last begins a new stretch."""

    def __init__(self, rig: RigPrior) -> None:
        self._rig = rig
        self._prior = self.posterior = rig.gaussian()
        self.fitted: Array | None = None
        self._traces: list[Trace] = []
        self._last: tuple[Solver, Solution] | None = None
        self._shakes = 0
        self._earlier = self._totals = _Totals()

    def __call__(self, trace: Trace) -> Array:
        return np.array(_of_ring_down(trace) if trace.is_ring_down else self._add(trace))

    def _add(self, trace: Trace) -> RunValues:
        starts = []
        if self._last is None:
            self._first = trace
        elif self._continues(trace):
            starts.append(self._last[1].unknowns)
        else:
            solver, unknowns = self._last[0], self._last[1].unknowns
            adjoins = self._adjoins(trace)
            state = (
                solver.state_at(unknowns, solver.stretch.start_of(trace) - MARGIN_S)
                if adjoins
                else np.zeros(6)
            )
            starts.append(np.r_[unknowns[:SHARED], state])
            self._prior, self._traces, self._earlier = self.posterior, [], self._totals
        self._traces.append(trace)
        self._shakes += 1
        stretch = FitWindow(self._traces)
        solver = Solver(stretch, self._prior, -stretch.start_of(self._first))
        if self._shakes <= 2:  # One short shake may have misled the first fit.
            starts.append(scanned_start(solver))
        solution = min(map(solver.solve, starts), key=lambda each: each.cost)
        self._last, self.posterior = (solver, solution), solution.shared
        times_s = trace.times_s + stretch.start_of(trace)
        self.fitted = trace.signal - np.interp(times_s, stretch.times_s, solution.residuals)
        return self._values(solver, solution)

    def _adjoins(self, trace: Trace) -> bool:
        last = self._traces[-1]
        return 0 < trace.seconds_after(last) < last.times_s[-1] + _LONGEST_GAP_S

    def _continues(self, trace: Trace) -> bool:
        span_s = trace.seconds_after(self._traces[0]) + trace.times_s[-1]
        fits = span_s < _LONGEST_STRETCH_S and len(self._traces) < _MOST_SHAKES
        return self._adjoins(trace) and bool(fits)

    def _values(self, solver: Solver, solution: Solution) -> RunValues:
        stretch, unknowns, last = solver.stretch, solution.unknowns, self._traces[-1]
        power, left = (float(each @ each) for each in (stretch.signal, solution.residuals))
        hysteresis = abs(unknowns[AT["narrow_hysteresis"] : AT["wide_hysteresis"] + 1].sum())
        false_slosh = float(np.polyval(_FALSE_SLOSH, hysteresis)) * power
        gained = max(stretch.rigid_misfit() - left - false_slosh, 0)
        evidence = self._earlier.evidence + gained / float(np.mean(solution.noise**2))
        self._totals = _Totals(
            # A later splash may spoil the fit, but it cannot unsay a slosh that was seen.
            max(self._totals.evidence, evidence),
            max(self._earlier.steepest, solver.steepest(unknowns)),
        )
        decay, omega = map(float, slosh_of(unknowns))
        covariance = self._covariance(decay, omega)
        decay_std, resonance_std = np.sqrt(np.diag(covariance))
        white = solution.noise.min()
        departures = (unknowns[2:SHARED] - self._rig.means(unknowns[:2])) / self._rig.spreads
        ended_s = stretch.start_of(last) + last.onset_s + last.shake.period_s
        level, flow = solver.state_at(unknowns, ended_s)[::3]
        return RunValues(
            decay,
            omega / (2 * np.pi),
            decay_std,
            resonance_std,
            correlation=covariance[0, 1] / (decay_std * resonance_std),
            noise_rad=white * np.sqrt(stretch.interval_s) / np.exp(unknowns[GAIN]),
            unexplained=max(left - len(stretch.signal) * white**2, 0) / (power + 1e-30),
            slosh_evidence=self._totals.evidence,
            rig_surprise=float(departures @ departures),
            wave_rad=np.hypot(level, flow),
            wave_phase_rad=np.arctan2(flow, level),
        )

    def _covariance(self, decay: float, omega: float) -> Array:
        """Of the decay and the logarithm of the resonance."""
        scales = np.array([decay + DECAY_OFFSET_PER_S, 1])
        fitted = np.linalg.inv(self.posterior.precision)[:2, :2] * np.outer(scales, scales)
        steep = np.array([np.polyval(_STEEP_FLAW, self._totals.steepest) / (1 + max(decay, 0)), 0])
        sluggish = _SLUGGISH_FLAW * max(decay / omega - _SLUGGISH, 0) * np.array([decay, 0.5])
        return fitted + np.outer(steep, steep) + np.outer(sluggish, sluggish)


def _of_ring_down(trace: Trace) -> RunValues:
    fit = fit_ring_down(trace.times_s, trace.signal)
    decay, resonance_hz, covariance = small_slosh(fit)
    stds = np.sqrt(np.diag(covariance))
    slosh = decay, resonance_hz, stds[0], stds[1], covariance[0, 1] / stds.prod()
    return RunValues(*slosh, 0.0, fit.unexplained, fit.evidence, 0.0)
