"""A solution seen in other ways, all linearised: under another prior, or by parts of the run.

A flaw that has no name in the model rarely bends all parts of a run alike. So the decay is found
anew from the rests alone, from the small waves alone, and so on, and compared with the whole's by
Hausman's test: the variance of their difference is the difference of their variances.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import erfcx, softmax

from active_tactile.viscosity.fit.solver import Solution, Solver
from active_tactile.viscosity.fit.unknowns import AT, SHARED, Array, Gaussian, inverse, slosh_of
from active_tactile.viscosity.fit.window import MISFIT_WEIGHT

_LOSSES = AT["bores_per_s_rad"], AT["eddies_per_s_rad"], AT["contact_line_rad_per_s"]
_CHANCE = 9.0  # the chi-squared up to which a difference is put down to chance
_STILL_SHARE = 0.02  # of the largest acceleration
_KNOCKS = 24


class Estimate(NamedTuple):
    """Of all the unknowns, as a step from a solution."""

    step: Array
    covariance: Array


class Views:
    """`peaks` are the solutions from several starts, the most probable first.

    `opened` is the same window's solver for an open rig, or their own.
    """

    def __init__(self, peaks: Sequence[Solution], opened: Solver) -> None:
        self.solution = solution = peaks[0]
        self._peaks, self._opened, own = peaks, opened, solution.solver
        self._columns = solution.columns.copy()
        if (missing := opened.free & ~own.free).any():
            whiten = own.window.whitener(solution.noise)
            self._columns[missing] = whiten(own.jacobian(solution.unknowns, missing))
        self._information = self._columns @ self._columns.T
        self._slope = self._columns @ solution.errors
        self.whole = self._estimate(own, self._information, self._slope)
        self._open = self._estimate(opened, self._information, self._slope)

    def rivalry(self) -> Array:
        """What the other peaks add to the covariance of the decay and the log resonance."""
        weights = softmax([peak.log_mass for peak in self._peaks])
        decays, omegas = slosh_of(np.array([peak.unknowns for peak in self._peaks]))
        apart = np.array([decays - decays[0], np.log(omegas / omegas[0])])
        return apart * weights @ apart.T

    def gain_of_opening(self) -> float:
        """By how much the cost should fall for an open rig."""
        solution, step = self.solution, self._open.step
        residuals = (solution.errors - step @ self._columns) * solution.noise
        return solution.cost - self._opened.cost(solution.unknowns + step, residuals)

    def likelihood(self) -> Gaussian:
        """Of the shared unknowns, for the next window or for training."""
        own, unknowns = self.solution.solver, self.solution.unknowns
        windows = np.diag(np.r_[np.zeros(SHARED), own.own_spreads**-2])
        shift = self._information @ unknowns + self._slope
        return Gaussian(self._information + windows, shift).marginal(SHARED)

    def with_losses_positive(self) -> Estimate:
        """The whole's moments, for a prior in which a loss that would be negative is absent.

        That prior is a spike at 0 and a slab above. The spike's weight follows from the ratio of
        the posterior's density at 0 to the prior's (Savage-Dickey).
        """
        step, covariance = self.whole
        unknowns, rig = self.solution.unknowns, self.solution.solver.hypothesis.rig
        for at in _LOSSES:
            if not self.solution.solver.free[at]:
                continue
            spread, before = math.sqrt(covariance[at, at]), rig.spreads[at - 2]
            cut = np.clip(-(unknowns[at] + step[at]) / spread, -20, 100)
            # In deviations: the slab's mean, and the spike's odds.
            mean = _mean_above(cut)
            odds = mean * before / spread / _mean_above(rig.means(unknowns[:2])[at - 2] / before)
            spike = odds / (1 + odds)
            shift = spike * cut + (1 - spike) * mean
            variance = spike * cut**2 + (1 - spike) * (1 + cut * mean) - shift**2
            along = covariance[at] / spread
            step = step + shift * along
            covariance = covariance - (1 - max(variance, 1e-4)) * np.outer(along, along)
        return Estimate(step, covariance)

    def disagreement(self, wave: Array) -> tuple[float, Array]:
        """The worst chi-squared of a view, and the error of the first two unknowns that it shows.

        `wave` is the slosh's size at each frame.
        """
        own, errors = self.solution.solver, self.solution.errors
        window = own.window
        turning = np.abs(window.motion(self.solution.unknowns[[AT["delay_s"]]])[0, 2])
        lately = np.convolve(turning > _STILL_SHARE * turning.max(), np.ones(9), "same")
        views = [self._open]
        for part in (
            lately > 0,
            wave > np.median(wave),
            window.times_s > np.median(window.times_s),
        ):
            columns = self._columns[:, part]
            information, slope = columns @ columns.T, columns @ errors[part]
            views.append(self._estimate(own, information, slope))
            views.append(self._estimate(own, self._information - information, self._slope - slope))
        apart = np.array([view.step[:2] - self.whole.step[:2] for view in views])
        variance = self.whole.covariance[0, 0]
        chance = np.array([view.covariance[0, 0] - variance for view in views]).clip(variance / 4)
        # The noise overweighs a misfit, to be safe, which here would hide it.
        powers = np.mean(self.solution.noise**2), self.solution.white**2
        caution = powers[0] / (powers[1] + (powers[0] - powers[1]) / MISFIT_WEIGHT)
        squares = caution * apart[:, 0] ** 2 / chance
        shown = apart * np.sqrt(1 - _CHANCE / squares.clip(_CHANCE))[:, None]
        return float(squares.max()), shown[np.abs(shown[:, 0]).argmax()]

    def uncaused(self) -> float:
        """The largest sum of squares that a knock at any one time would take from the residuals."""
        solution, window = self.solution, self.solution.solver.window
        decay, omega = solution.slosh
        pole = 1j * math.sqrt(max(omega**2 - decay**2, 1)) - max(decay, 0)
        knocked_s = np.linspace(window.times_s[0], window.times_s[-1], _KNOCKS + 2)
        since_s = window.times_s - knocked_s[1:-1, None]
        rings = np.exp(np.complex64(pole) * since_s.clip(0).astype(np.float32)) * (since_s > 0)
        knocks = window.less_drift(np.r_[rings.real, rings.imag]).reshape(2, _KNOCKS, -1)
        explained = (knocks @ solution.residuals) ** 2 / (np.square(knocks).sum(axis=2) + 1e-30)
        return float(explained.sum(axis=0).max())

    def second_resonance(self) -> float:
        """The largest chi-squared of another driven oscillator that rings in the band.

        It is a score test: only what no unknown of an open rig can imitate is left to see.
        """
        solution = self.solution
        rows = solution.solver.window.whitener(solution.noise)(solution.resonators)
        shared = rows @ self._columns.T
        left = rows @ rows.swapaxes(1, 2) - shared @ self._open.covariance @ shared.swapaxes(1, 2)
        slopes = rows @ solution.errors - shared @ self._open.step
        return float(np.einsum("pi,pij,pj->p", slopes, np.linalg.pinv(left), slopes).max())

    def _estimate(self, solver: Solver, information: Array, slope: Array) -> Estimate:
        covariance = inverse(information + solver.precision)
        pull = solver.precision @ (solver.mean - self.solution.unknowns)
        return Estimate(covariance @ (slope + pull), covariance)


def _mean_above(cut: float) -> float:
    """Of a standard normal variable, given that it lies above the cut."""
    return math.sqrt(2 / math.pi) / float(erfcx(max(cut, -20) / math.sqrt(2)))
