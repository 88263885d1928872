"""The best account of a fit window: by the rig that the model knows, or else by an open one."""

from dataclasses import dataclass, field

from active_tactile.viscosity.fit.hypotheses import Hypothesis
from active_tactile.viscosity.fit.solver import Solution, Solver
from active_tactile.viscosity.fit.start import scanned_starts
from active_tactile.viscosity.fit.tones import clear_tone, hidden_tones
from active_tactile.viscosity.fit.unknowns import Array, Gaussian
from active_tactile.viscosity.fit.views import Views
from active_tactile.viscosity.fit.window import FitWindow, Tone

# What an open rig or a tone must take from the cost. `benchmarks.flaws` shows how seldom a sound
# rig gets that far.
_CLEARLY_BETTER = 30.0
_POOR_FIT = 0.02  # of the signal's variance. So far off, a linearised model foresees nothing.
_MOVED_CYCLES = 0.15


@dataclass
class Search:
    """Remembers each hypothesis's last solution, from which its next fit starts."""

    known: Hypothesis
    opened: Hypothesis
    earlier: Gaussian | None = None
    starts: dict[Hypothesis, Array] = field(default_factory=dict)
    tone: Tone | None = None
    _misfit: float = 0.0  # of the last open fit

    def best(self, window: FitWindow, grasped_s: float, scan: bool) -> Views:
        """With `scan`, the fits start afresh too."""
        self._grasped_s = grasped_s
        if self.tone:
            views, self.tone = self._with_tone(window, self.tone, scan)
            if self.tone and not views.solution.misfit:
                return views
        toned = (views, self.tone, dict(self.starts)) if self.tone else None
        views = self._of_either(window, scan)
        plain, best = views.solution, (views, None, dict(self.starts))
        strained = plain.misfit > _POOR_FIT or plain.solver.hypothesis.is_open
        found = [toned] if toned else []
        for tone in hidden_tones(plain) if strained else filter(None, [clear_tone(plain)]):
            self.starts = dict(best[2])
            found.append((*self._with_tone(window, tone, strained), dict(self.starts)))
        clear = [
            one for one in found if one[1] and one[0].solution.cost < plain.cost - _CLEARLY_BETTER
        ]
        views, self.tone, self.starts = min([best, *clear], key=lambda one: one[0].solution.cost)
        return views

    def _with_tone(self, window: FitWindow, tone: Tone, scan: bool) -> tuple[Views, Tone | None]:
        """And the tone as it is then found, if it is clear. One that has moved is fitted again."""
        views = self._of_either(window.without(tone), scan)
        found = clear_tone(views.solution)
        if (
            found
            and abs(found.frequency_hz - tone.frequency_hz) * window.times_s[-1] > _MOVED_CYCLES
        ):
            views = self._of_either(window.without(found), False)
            found = clear_tone(views.solution)
        return views, found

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
        self._misfit = peaks[0].misfit
        if peaks[0].cost < solution.cost - _CLEARLY_BETTER:
            return Views(peaks, opened)
        del self.starts[self.opened]
        return views

    def _peaks(self, solver: Solver, scan: bool) -> list[Solution]:
        starts = [self.starts[solver.hypothesis]] if solver.hypothesis in self.starts else []
        if scan or not starts:
            starts += scanned_starts(solver)
        peaks = sorted(map(solver.solve, starts), key=lambda peak: -peak.log_mass)
        self.starts[solver.hypothesis] = peaks[0].unknowns
        return peaks
