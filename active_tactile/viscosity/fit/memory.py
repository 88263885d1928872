"""The fit of one grasp, carried from shake to shake. A ring-down is a run with no motion."""

from dataclasses import replace

import numpy as np

from active_tactile.features.signal import detrended
from active_tactile.features.trace import Trace
from active_tactile.viscosity.fit import hypotheses, wrench
from active_tactile.viscosity.fit.features import LEAST_SLOSH_EVIDENCE, RunValues
from active_tactile.viscosity.fit.mode import ringing_part
from active_tactile.viscosity.fit.search import Search
from active_tactile.viscosity.fit.solver import START, waves
from active_tactile.viscosity.fit.summary import summary
from active_tactile.viscosity.fit.unknowns import LEARNT, SHARED, Array, Band, Gaussian, RigPrior
from active_tactile.viscosity.fit.window import FitWindow

# These bound the time of a fit. Earlier windows count through their likelihood.
_LONGEST_WINDOW_S = 24.0
_MOST_SHAKES = 14
_LONGEST_GAP_S = 1.0  # A longer gap could hide a shake that was dropped.


class RunMemory:
    """Takes a grasp's traces in turn. One that does not adjoin the last begins a new window."""

    def __init__(self, rig: RigPrior, band: Band) -> None:
        self._rig, self._band = rig, band
        self.fitted: Array | None = None
        self._direction = np.zeros(6)  # of the slosh in a wrench
        self._grasp: list[Trace] = []
        self._traces: list[Trace] = []
        self._before: Trace | None = None
        self._earlier: RunValues | None = None  # as the last window ended
        self._run: RunValues | None = None

    def __call__(self, trace: Trace) -> Array:
        self._run = self._ring_down(trace) if trace.is_ring_down else self._shake(trace)
        self.fitted = self._fitted(trace)
        return np.array(self._run)

    @property
    def likelihood(self) -> Gaussian:
        """Of the unknowns that a calibration learns, by all the shakes so far."""
        precision, shift = self._all_windows()
        flaws = self._views.solution.solver.hypothesis.rig.spreads[LEARNT - 2 :]
        return Gaussian(precision + np.diag(np.r_[[0] * LEARNT, flaws**-2]), shift).marginal(LEARNT)

    def _shake(self, trace: Trace) -> RunValues:
        if not self._grasp:
            rigs = hypotheses.of_shakes(self._rig, self._band, trace.wrench is not None)
            self._search, self._run = Search(*rigs), None
        elif not self._continues(trace):
            self._begin_window(trace)
        self._grasp.append(trace)
        self._traces.append(trace)
        # One short shake may have misled the first fit, and a weak slosh may have hidden so far.
        clear = len(self._grasp) > 2 and self._run and self._run.sloshes_clearly
        scan = not (clear or self._search.earlier)
        window = self._read(FitWindow(self._traces, self._band.step_s, self._before), scan)
        self._views = self._search.best(window, window.start_of(self._grasp[0]), scan)
        run = self._values(self._grasp)
        if window.wrench is None:
            return run
        if scan and run.slosh_evidence > LEAST_SLOSH_EVIDENCE / 2:
            better = wrench.refined_direction(self._views.solution, window.wrench, self._direction)
            run = run if better is None else self._along(better, window, scan=False)
        if not run.sloshes:
            evidence, better = wrench.ringing(self._views.solution, window.wrench)
            run = self._along(better, window, scan=True) if evidence > LEAST_SLOSH_EVIDENCE else run
            run = run._replace(ringing_evidence=evidence)
        return run

    def _along(self, direction: Array, window: FitWindow, scan: bool) -> RunValues:
        """The fit again, with the wrench read along another direction."""
        self._direction, grasped_s = direction, window.start_of(self._grasp[0])
        self._views = self._search.best(self._read(window, False), grasped_s, scan)
        return self._values(self._grasp)

    def _ring_down(self, trace: Trace) -> RunValues:
        """Nobody measured the knock, so each stands alone."""
        free = hypotheses.of_ring_down()
        window = self._read(FitWindow([ringing_part(trace)], free.band.step_s), anew=True)
        scale = hypotheses.FIRST_SWING_RAD / (np.abs(window.signal).max() or 1.0)
        self._grasp, self._traces, self._before, self._earlier, self._run = [], [], None, None, None
        self._views = Search(free, free).best(window.reading(scale * window.signal), 0.0, True)
        return self._values([trace])

    def _read(self, window: FitWindow, anew: bool) -> FitWindow:
        """A wrench's six channels become one signal, along a direction that may be found anew."""
        if window.wrench is None:
            return window
        if anew:
            self._direction = wrench.slosh_direction(window, window.wrench)
        return window.reading((window.wrench - window.wrench[0]) @ self._direction)

    def _values(self, traces: list[Trace]) -> RunValues:
        run = summary(self._views, self._earlier, self._run)
        opened = self._views.solution.solver.hypothesis.is_open
        gain = self._search.opening_gain if opened else 0.0
        left_out = sum(one.left_out for one in traces)
        return run._replace(opened=float(opened), opening_gain=gain, left_out=left_out)

    def _adjoins(self, trace: Trace) -> bool:
        last = self._traces[-1]
        return 0 < trace.seconds_after(last) < last.times_s[-1] + _LONGEST_GAP_S

    def _continues(self, trace: Trace) -> bool:
        span_s = trace.seconds_after(self._traces[0]) + trace.times_s[-1]
        fits = span_s < _LONGEST_WINDOW_S and len(self._traces) < _MOST_SHAKES
        return self._adjoins(trace) and bool(fits)

    def _begin_window(self, trace: Trace) -> None:
        solution, adjoins = self._views.solution, self._adjoins(trace)
        window, state = solution.solver.window, np.zeros(START.stop - START.start)
        if adjoins:
            until_s = window.start_of(trace) - window.margin_s
            state = waves(solution.unknowns[None], window, until_s)[1][0, :, :3].ravel()
        starts = {key: np.r_[each[:SHARED], state, 0] for key, each in self._search.starts.items()}
        # A rig that was once opened stays so, since no later window sees all the evidence.
        known, earlier = solution.solver.hypothesis, self._all_windows()
        self._search = replace(self._search, known=known, earlier=earlier, starts=starts)
        if self._run and not self._run.sloshes:  # Then that likelihood is of a peak in the noise.
            self._search.earlier, self._run = None, self._run._replace(slosh_evidence=0.0)
        self._before = self._traces[-1] if adjoins else None
        self._traces, self._earlier = [], self._run

    def _all_windows(self) -> Gaussian:
        own, earlier = self._views.likelihood(), self._search.earlier
        return own.times(earlier) if earlier else own

    def _fitted(self, trace: Trace) -> Array:
        """The trace's own signal, which for a wrench is not the one that was fitted."""
        solution = self._views.solution
        window = solution.solver.window
        times_s = trace.times_s + window.start_of(trace)
        series = [window.signal - solution.residuals, *window.motion(np.zeros(1))[0, :3]]
        columns = np.transpose([np.interp(times_s, window.times_s, each) for each in series])
        columns, signal = (detrended(each, times_s, 2) for each in (columns, trace.signal))
        return trace.signal - signal + columns @ np.linalg.lstsq(columns, signal, rcond=None)[0]
