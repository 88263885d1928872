"""Where a fit starts: the best of many linear sloshes and delays, sought in turn."""

from typing import NamedTuple

import numpy as np

from active_tactile.viscosity.fit.solver import GAIN, START, Solution, Solver, sensed, waves
from active_tactile.viscosity.fit.unknowns import AT, DELAYS_S, Array, place_of, slosh_of

_SCANNED_S = 8.0
# A resonance is about as wide as its decay, so a thin liquid needs the finest scan.
_DECAYS_PER_S = (0.4, 1.2, 3.0, 7.0)
_SPACING = 1.3  # of the trials' rad/s, in decays
_FEWEST = 7
_BROAD_PER_S, _CLOSE = 2.0, 20.0  # the latter in chi-squared
_DELAY_SPACING_RAD = 0.8  # at the highest resonance
_NONLINEAR = slice(AT["steepening"], AT["lever_s2"])
# Of each rigid load: its row of a window's `arm`, and its sign.
_RIGID = {
    AT["weight"]: (0, 1),
    AT["inertia_s2"]: (2, -1),
    AT["viscous_friction_s"]: (1, -1),
    AT["sliding_friction"]: (5, -1),
    AT["sticking_friction"]: (3, -1),
}


class _Best(NamedTuple):
    left: float  # the sum of squares
    place: int
    weights: Array


def scanned_starts(solver: Solver) -> list[Array]:
    """Each trial's gain, its slosh at the start and the rigid load are solved for."""
    rig, (low, high) = solver.hypothesis.rig, solver.hypothesis.band.searched_rad_s
    poles = [
        (decay, omega)
        for decay in _DECAYS_PER_S
        for omega in np.linspace(low, high, max(round((high - low) / decay / _SPACING), _FEWEST))
    ]
    places = place_of(*np.transpose(poles))
    trials = np.zeros((len(places), GAIN + 1))
    trials[:, : START.start] = np.c_[places, rig.means(places)]
    scan = _Scan(solver, trials.clip(*solver.bounds[:, : GAIN + 1]))
    reach_s = np.clip(2.5 * rig.spreads[AT["delay_s"] - 2] * np.array([-1, 1]), *DELAYS_S)
    first, last = (reach_s * high / _DELAY_SPACING_RAD).astype(int)
    late_s = np.arange(first, last + 1) * _DELAY_SPACING_RAD / high
    # The rigid load tells the delay where it dwarfs the slosh, and the slosh where it does not.
    delays = [-first] if solver.hypothesis.band.shallow else []
    if solver.hypothesis.is_open or not delays:
        sluggish = range(len(trials) - _FEWEST, len(trials), 3) if delays else [-1]
        delays += [scan.of_delays(trial, late_s).place for trial in sluggish]
    found = []
    for delay in set(delays):
        lefts = scan.of_trials(late_s[delay])
        found.append((scan.of_delays(int(lefts.argmin()), late_s), lefts))
    best, lefts = min(found, key=lambda each: each[0].left)
    if best.place not in delays and solver.hypothesis.is_open:
        lefts = scan.of_trials(late_s[best.place])
        best = scan.of_delays(int(lefts.argmin()), late_s)
    starts = [scan.start(int(lefts.argmin()), late_s, best)]
    # Noise fits a sharp resonance better than a broad one, which may be the more probable.
    broad = np.flatnonzero(slosh_of(trials)[0] > _BROAD_PER_S)
    rival = int(broad[lefts[broad].argmin()])
    if 0 < lefts[rival] - lefts.min() < _CLOSE * lefts.min() / scan.frames:
        starts.append(scan.start(rival, late_s, scan.of_delays(rival, late_s)))
    return starts


def with_levers_swapped(solution: Solution) -> Array:
    """The drive's lever and the sensor's give the same linear response, but other waves."""
    start, rig = solution.unknowns.copy(), solution.solver.hypothesis.rig
    start[AT["lever_s2"]] += start[AT["reach_s2"]]
    start[AT["reach_s2"]] *= -1
    start[_NONLINEAR] = rig.means(start[:2])[_NONLINEAR.start - 2 : _NONLINEAR.stop - 2]
    return start


class _Scan:
    """Least squares over the window's first seconds, for many trials or many delays."""

    def __init__(self, solver: Solver, trials: Array) -> None:
        self._solver, self._window, self.trials = solver, solver.window, trials
        window, rig = solver.window, solver.hypothesis.rig
        self._frames = window.times_s < window.times_s[0] + _SCANNED_S
        self._times_s, drift = window.times_s[self._frames], window.drift[self._frames]
        self.frames = len(self._times_s)
        self._drift = np.linalg.qr(drift[:, np.abs(drift).max(axis=0) > 1e-9])[0]
        self._signal = window.signal[self._frames]
        self._signal = self._signal - self._drift @ (self._signal @ self._drift)
        linear = trials.copy()
        linear[:, _NONLINEAR] = 0
        self._slosh = waves(linear, window, self._times_s[-1] - DELAYS_S[0])[0]
        decays, omegas = slosh_of(trials)
        self._poles = 1j * np.sqrt(np.maximum(omegas**2 - decays**2, 1)) - decays
        phases, sizes = (
            np.outer(part, self._times_s).astype(np.float32)
            for part in (self._poles.imag, self._poles.real)
        )
        self._free = np.exp(sizes)[:, None] * np.stack([np.cos(phases), -np.sin(phases)], axis=1)
        start = solver.own_spreads[0] * max(abs(trials[0, AT["lever_s2"]]) * omegas.mean() ** 2, 1)
        self._loads = np.array(list(_RIGID)[: 5 if solver.hypothesis.is_open else 2])
        self._spreads = np.r_[np.inf, start, start, rig.spreads[self._loads - 2]]

    def start(self, trial: int, late_s: Array, best: _Best) -> Array:
        start, pole = self.trials[trial].copy(), self._poles[trial]
        shares = best.weights[1:] / (best.weights[0] + 1e-30 if self._solver.free[GAIN] else 1.0)
        start[AT["delay_s"]] += late_s[best.place]
        start[self._loads] += shares[2:]
        felt = 1 + (start[AT["lever_s2"]] + start[AT["reach_s2"]]) * pole**2
        wave = complex(*shares[:2]) / felt * np.exp(1j * pole.imag * start[AT["delay_s"]])
        start[START.start], start[START.start + 3] = wave.real, wave.imag
        if not self._solver.free[GAIN]:  # A knock's eddies would swamp the decay that was found.
            start[_NONLINEAR] = 0
        return start

    def of_trials(self, late_s: float) -> Array:
        """What each leaves at about this delay, which the slosh and the load may each miss."""
        driven = sensed(self.trials, self._slosh, self._window, self._times_s - late_s)[:, None]
        apart_s = self._window.step_s * np.array([-1, 0, 1])
        before, rigid, after = self._rigid(late_s + apart_s)
        own, shared = [driven, self._free], [rigid, (after - before)[:2]]
        spreads = [self._spreads[:3], self._spreads[3:], 2 * self._spreads[3:5]]
        if self._solver.hypothesis.band.shallow:
            own.append(np.gradient(driven, axis=2))
            spreads.insert(1, np.array([4.0]))
        if self._solver.free[AT["second_tap"]]:
            shared.append((before - 2 * rigid + after)[1:2])
            spreads.append(self._spreads[4:5])
        columns = np.concatenate(own, axis=1), np.concatenate(shared)[None]
        return self._solved(*columns, np.concatenate(spreads))[0]

    def of_delays(self, trial: int, late_s: Array) -> _Best:
        times_s = (self._times_s - late_s[:, None]).ravel()
        driven = sensed(self.trials[[trial]], self._slosh[[trial]], self._window, times_s)
        free = np.broadcast_to(self._free[trial], (len(late_s), *self._free.shape[1:]))
        own = [driven.reshape(len(late_s), 1, -1), free, self._rigid(late_s)]
        none = np.empty((1, 0, self.frames))
        left, weights = self._solved(np.concatenate(own, axis=1), none, self._spreads)
        return _Best(left.min(), int(left.argmin()), weights[left.argmin()])

    def _rigid(self, late_s: Array) -> Array:
        moved = self._window.motion(self.trials[0, AT["delay_s"]] + late_s)
        rows, signs = np.transpose([_RIGID[at] for at in self._loads])
        return moved[:, rows, : len(self._times_s)] * signs[:, None]

    def _solved(self, own: Array, shared: Array, spreads: Array) -> tuple[Array, Array]:
        """Columns are (candidates or 1, columns, frames). `spreads` are in units of the gain."""
        count, frames = own.shape[1], own.shape[2]
        known = np.vstack([shared[0], self._signal, self._drift.T])
        across = (own.reshape(-1, frames) @ known.T).reshape(len(own), count, -1)
        gram = np.empty((len(own), count + len(known), count + len(known)))
        gram[:, :count, :count], gram[:, count:, count:] = own @ own.swapaxes(1, 2), known @ known.T
        gram[:, :count, count:], gram[:, count:, :count] = across, across.swapaxes(1, 2)
        size = len(spreads)
        # A column may be all drift, as at a delay that leaves the motion outside the window.
        gram += np.eye(gram.shape[1]) * (1e-10 * gram + 1e-30)
        drifts = gram[:, :size, size + 1 :]
        right, gram = gram[:, :size, size], gram[:, :size, :size] - drifts @ drifts.swapaxes(1, 2)
        # The first pass finds the gain and the misfit, by which the second weighs the priors.
        power = self._signal @ self._signal + 1e-30
        gains, misfit = np.sqrt(power / gram[:, 0, 0]), 1e-4 * power
        for _ in range(2):
            ridge = (misfit / frames / gains**2)[:, None, None] * np.diag(spreads**-2)
            weights = np.linalg.solve(gram + ridge, right[..., None])[..., 0]
            left = power - (weights * right).sum(axis=1)
            gains = np.abs(weights[:, 0]) + 1e-30 if self._solver.free[GAIN] else gains * 0 + 1
            misfit = 3 * max(left.min(), 0)
        return left, weights
