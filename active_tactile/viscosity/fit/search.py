"""The best account of a fit window: by the rig that the model knows, or else by an open one."""

from dataclasses import dataclass, field

from active_tactile.viscosity.fit.hypotheses import Hypothesis
from active_tactile.viscosity.fit.solver import Solution, Solver
from active_tactile.viscosity.fit.start import scanned_start
from active_tactile.viscosity.fit.unknowns import Array, Gaussian
from active_tactile.viscosity.fit.views import Views
from active_tactile.viscosity.fit.window import FitWindow, Tone

# What an open rig or a tone must take from the cost. `benchmarks.flaws` shows how seldom a sound
# rig gets that far.
_CLEARLY_BETTER = 25.0
_POOR_FIT = 0.02  # of the signal's variance. So far off, a linearised model foresees nothing.
_TONE_SHARE = 0.25  # of the misfit
_TONE_CHI_SQUARED = 40.0  # The largest of a thousand peaks of white noise is about 15.


@dataclass
class Search:
    """Remembers each hypothesis's last solution, from which its next fit starts."""

    known: Hypothesis
    opened: Hypothesis
    earlier: Gaussian | None = None
    starts: dict[Hypothesis, Array] = field(default_factory=dict)
    tone: Tone | None = None

    def best(self, window: FitWindow, grasped_s: float, scan: bool) -> Views:
        """With `scan`, the fits start afresh too."""
        self._grasped_s = grasped_s
        if self.tone:
            window = window.without(self.tone)
        views = self._of_either(window, scan)
        solution = views.solution
        if self.tone:
            self.tone = self._tone(solution)
        elif solution.misfit > 0 and _is_clear(tone := self._tone(solution), solution):
            starts = dict(self.starts)
            other = self._of_either(window.without(tone), scan=solution.misfit > _POOR_FIT)
            if other.solution.cost < solution.cost - _CLEARLY_BETTER:
                self.tone, views = self._tone(other.solution), other
            else:
                self.starts = starts
        return views

    def _of_either(self, window: FitWindow, scan: bool) -> Views:
        known, opened = (
            Solver(window, each, self.earlier, self._grasped_s)
            for each in (self.known, self.opened)
        )
        views = Views(solution := self._solve(known, scan), opened)
        poor = solution.misfit > _POOR_FIT
        was_open = self.opened in self.starts
        if opened.hypothesis is known.hypothesis or not (
            poor or was_open or views.gain_of_opening() > _CLEARLY_BETTER
        ):
            return views
        self.starts.setdefault(self.opened, solution.unknowns)
        other = self._solve(opened, scan=poor and (scan or not was_open))
        if other.cost < solution.cost - _CLEARLY_BETTER:
            return Views(other, opened)
        del self.starts[self.opened]
        return views

    def _solve(self, solver: Solver, scan: bool) -> Solution:
        starts = [self.starts[solver.hypothesis]] if solver.hypothesis in self.starts else []
        if scan or not starts:
            starts.append(scanned_start(solver))
        solution = min(map(solver.solve, starts), key=lambda each: each.cost)
        self.starts[solver.hypothesis] = solution.unknowns
        return solution

    @staticmethod
    def _tone(solution: Solution) -> Tone:
        window = solution.solver.window
        return window.tone(solution.sign * solution.solver.predict(solution.unknowns))


def _is_clear(tone: Tone, solution: Solution) -> bool:
    signal = solution.solver.window.signal
    least = _TONE_SHARE * solution.misfit * (signal @ signal)
    return tone.squares > max(least, _TONE_CHI_SQUARED * solution.white**2)
