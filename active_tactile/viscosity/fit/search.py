"""The best account of a fit window: by the rig that the model knows, or else by an open one."""

from dataclasses import dataclass, field
from typing import NamedTuple

from active_tactile.viscosity.fit.hypotheses import Hypothesis
from active_tactile.viscosity.fit.solver import Solution, Solver
from active_tactile.viscosity.fit.start import scanned_starts, with_levers_swapped
from active_tactile.viscosity.fit.tones import clear_tone, hidden_tones
from active_tactile.viscosity.fit.unknowns import Array, Gaussian
from active_tactile.viscosity.fit.views import Views
from active_tactile.viscosity.fit.window import FitWindow, Tone

# What an open rig or a tone must take from the cost. `benchmarks.flaws` shows how seldom a sound
# rig gets that far.
_CLEARLY_BETTER = 30.0
_POOR_FIT = 0.02  # of the signal's variance. So far off, a linearised model foresees nothing.
_MOVED_CYCLES = 0.15
_SHORTFALL = 0.25  # of the steepening. Sound rigs stay under it.


class _Account(NamedTuple):
    views: Views
    cost: float
    tone: Tone | None  # if one was allowed for, and is clear
    starts: dict[Hypothesis, Array]


@dataclass
class Search:
    """Remembers each hypothesis's last solution, from which its next fit starts."""

    known: Hypothesis
    opened: Hypothesis
    earlier: Gaussian | None = None
    starts: dict[Hypothesis, Array] = field(default_factory=dict)
    tone: Tone | None = None
    opening_gain: float = 0.0  # what an open rig last took from the cost
    _grasped_s: float = 0.0
    _misfit: float = 0.0  # of the last open fit

    def best(self, window: FitWindow, grasped_s: float, scan: bool) -> Views:
        """With `scan`, the fits start afresh too."""
        self._grasped_s = grasped_s
        toned = [self._account(window, self.tone, scan)] if self.tone else []
        if toned and toned[0].tone and not toned[0].views.solution.misfit:
            return self._kept(toned[0])
        plain = self._account(window, None, scan)
        solution = plain.views.solution
        strained = solution.misfit > _POOR_FIT or solution.solver.hypothesis.is_open
        for tone in hidden_tones(solution) if strained else filter(None, [clear_tone(solution)]):
            self.starts = dict(plain.starts)
            toned.append(self._account(window, tone, strained))
        clear = [one for one in toned if one.tone and one.cost < plain.cost - _CLEARLY_BETTER]
        return self._kept(min([plain, *clear], key=lambda one: one.cost))

    def _kept(self, account: _Account) -> Views:
        self.tone, self.starts = account.tone, account.starts
        return account.views

    def _account(self, window: FitWindow, tone: Tone | None, scan: bool) -> _Account:
        """A tone that is then found to have moved is fitted once more."""
        views = self._of_either(window.without(tone) if tone else window, scan)
        found = clear_tone(views.solution) if tone else None
        moved_hz = abs(found.frequency_hz - tone.frequency_hz) if found and tone else 0.0
        if found and moved_hz * window.times_s[-1] > _MOVED_CYCLES:
            views = self._of_either(window.without(found), False)
            found = clear_tone(views.solution)
        return _Account(views, views.solution.cost, found, dict(self.starts))

    def _of_either(self, window: FitWindow, scan: bool) -> Views:
        known, opened = (
            Solver(window, each, self.earlier, self._grasped_s)
            for each in (self.known, self.opened)
        )
        views = Views(self._peaks(known, scan), opened)
        solution, was_open = views.solution, self.opened in self.starts
        poor, gain = solution.misfit > _POOR_FIT, views.gain_of_opening()
        if self.opened is self.known or not (poor or was_open or gain > _CLEARLY_BETTER):
            return views
        self.starts.setdefault(self.opened, solution.unknowns)
        peaks = self._peaks(opened, scan or (poor and (not was_open or self._misfit > _POOR_FIT)))
        if was_open and gain > _CLEARLY_BETTER > solution.cost - peaks[0].cost:
            self.starts[self.opened] = solution.unknowns  # Its own start has led it astray.
            peaks = self._peaks(opened, scan=False)
        self._misfit, self.opening_gain = peaks[0].misfit, solution.cost - peaks[0].cost
        if self.opening_gain > _CLEARLY_BETTER:
            return Views(peaks, opened)
        del self.starts[self.opened]
        return views

    def _peaks(self, solver: Solver, scan: bool) -> list[Solution]:
        starts = [self.starts[solver.hypothesis]] if solver.hypothesis in self.starts else []
        if scan or not starts:
            starts += scanned_starts(solver)
        peaks = sorted(map(solver.solve, starts), key=lambda peak: -peak.log_mass)
        if solver.hypothesis.is_open and peaks[0].steepening_shortfall > _SHORTFALL:
            peaks.append(solver.solve(with_levers_swapped(peaks[0])))
            peaks.sort(key=lambda peak: -peak.log_mass)
        self.starts[solver.hypothesis] = peaks[0].unknowns
        return peaks
