"""Where a fit starts: the best of many linear sloshes and delays, sought in turn."""

import numpy as np

from active_tactile.viscosity.fit.solver import GAIN, START, Solver, sensed, waves
from active_tactile.viscosity.fit.unknowns import AT, LONGEST_DELAY_S, Array, place_of, slosh_of

_SCANNED_S = 8.0
# A resonance is about as wide as its decay, so a thin liquid needs the finest scan.
_DECAYS_PER_S = (0.4, 1.2, 3.0, 7.0)
_SPACING = 1.3  # of the trials' rad/s, in decays
_DELAY_SPACING_RAD = 0.8  # at the highest resonance
_NONLINEAR = slice(AT["steepening"], AT["lever_s2"])
_RIGID = np.array([AT["weight"], AT["inertia_s2"]])


def scanned_start(solver: Solver) -> Array:
    """Each trial's gain, its slosh at the start and the rigid load are solved for."""
    rig, (low, high) = solver.hypothesis.rig, solver.hypothesis.band.searched_rad_s
    poles = [
        (decay, omega)
        for decay in _DECAYS_PER_S
        for omega in np.linspace(low, high, max(round((high - low) / decay / _SPACING), 7))
    ]
    places = place_of(*np.transpose(poles))
    trials = np.zeros((len(places), GAIN + 1))
    trials[:, : START.start] = np.c_[places, rig.means(places)]
    scan = _Scan(solver, trials.clip(*solver.bounds[:, : GAIN + 1]))
    reach_s = min(2.5 * rig.spreads[AT["delay_s"] - 2], LONGEST_DELAY_S)
    count = int(reach_s * high / _DELAY_SPACING_RAD)
    late_s = np.arange(-count, count + 1) * _DELAY_SPACING_RAD / high
    # The rigid load tells the delay where it dwarfs the slosh, and the slosh where it does not.
    delay = count if solver.hypothesis.band.shallow else scan.of_delays(-1, late_s)[0]
    for _ in range(1 + (reach_s > LONGEST_DELAY_S / 2)):
        best = scan.of_trials(late_s[delay])
        delay, weights = scan.of_delays(best, late_s)

    start = scan.trials[best].copy()
    shares = weights[1:] / (weights[0] + 1e-30 if solver.free[GAIN] else 1.0)
    start[AT["delay_s"]] += late_s[delay]
    start[_RIGID] += shares[2:4]
    pole = scan.poles[best]
    felt = 1 + (start[AT["lever_s2"]] + start[AT["reach_s2"]]) * pole**2
    wave = complex(*shares[:2]) / felt * np.exp(1j * pole.imag * start[AT["delay_s"]])
    start[START.start], start[START.start + 3] = wave.real, wave.imag
    return start


class _Scan:
    """Least squares over the window's first seconds, for many trials or many delays."""

    def __init__(self, solver: Solver, trials: Array) -> None:
        self._solver, self._window, self.trials = solver, solver.window, trials
        window, rig = solver.window, solver.hypothesis.rig
        self._frames = window.times_s < window.times_s[0] + _SCANNED_S
        self._times_s, drift = window.times_s[self._frames], window.drift[self._frames]
        self._drift = np.linalg.qr(drift[:, np.abs(drift).max(axis=0) > 1e-9])[0]
        self._signal = window.signal[self._frames]
        self._signal = self._signal - self._drift @ (self._signal @ self._drift)
        linear = trials.copy()
        linear[:, _NONLINEAR] = 0
        self._slosh = waves(linear, window, self._times_s[-1] + LONGEST_DELAY_S / 2)[0]
        decays, omegas = slosh_of(trials)
        self.poles = 1j * np.sqrt(np.maximum(omegas**2 - decays**2, 1)) - decays
        phases, sizes = (
            np.outer(part, self._times_s).astype(np.float32)
            for part in (self.poles.imag, self.poles.real)
        )
        self._free = np.exp(sizes)[:, None] * np.stack([np.cos(phases), -np.sin(phases)], axis=1)
        start = solver.own_spreads[0] * max(abs(trials[0, AT["lever_s2"]]) * omegas.mean() ** 2, 1)
        self._spreads = np.r_[np.inf, start, start, rig.spreads[_RIGID - 2]]

    def of_trials(self, late_s: float) -> int:
        """The best at about this delay: the slosh and the rigid load may each be a little off."""
        driven = sensed(self.trials, self._slosh, self._window, self._times_s - late_s)[:, None]
        apart_s = self._window.step_s * np.array([-1, 0, 1])
        before, rigid, after = self._rigid(late_s + apart_s)
        own, shared = [driven, self._free], [rigid, after - before]
        spreads = [self._spreads[:3], self._spreads[3:], 2 * self._spreads[3:]]
        if self._solver.hypothesis.band.shallow:
            own.append(np.gradient(driven, axis=2))
            spreads.insert(1, np.array([4.0]))
        if self._solver.free[AT["second_tap"]]:
            shared.append((before - 2 * rigid + after)[1:])
            spreads.append(self._spreads[4:])
        columns = np.concatenate(own, axis=1), np.concatenate(shared)[None]
        return self._best(*columns, np.concatenate(spreads))[0]

    def of_delays(self, trial: int, late_s: Array) -> tuple[int, Array]:
        """The index of the best, and the weights of its columns."""
        times_s = (self._times_s - late_s[:, None]).ravel()
        driven = sensed(self.trials[[trial]], self._slosh[[trial]], self._window, times_s)
        free = np.broadcast_to(self._free[trial], (len(late_s), *self._free.shape[1:]))
        own = [driven.reshape(len(late_s), 1, -1), free, self._rigid(late_s)]
        return self._best(
            np.concatenate(own, axis=1), np.empty((1, 0, free.shape[2])), self._spreads
        )

    def _rigid(self, late_s: Array) -> Array:
        moved = self._window.motion(self.trials[0, AT["delay_s"]] + late_s)
        return moved[:, :3:2, self._frames] * [[1], [-1]]

    def _best(self, own: Array, shared: Array, spreads: Array) -> tuple[int, Array]:
        """Columns are (candidates or 1, columns, frames). `spreads` are in units of the gain."""
        count, frames = own.shape[1], own.shape[2]
        known = np.vstack([shared[0], self._signal, self._drift.T])
        across = (own.reshape(-1, frames) @ known.T).reshape(len(own), count, -1)
        gram = np.empty((len(own), count + len(known), count + len(known)))
        gram[:, :count, :count], gram[:, count:, count:] = own @ own.swapaxes(1, 2), known @ known.T
        gram[:, :count, count:], gram[:, count:, :count] = across, across.swapaxes(1, 2)
        size = len(spreads)
        drifts = gram[:, :size, size + 1 :]
        right, gram = gram[:, :size, size], gram[:, :size, :size] - drifts @ drifts.swapaxes(1, 2)
        gram += np.eye(size) * (1e-10 * gram + 1e-30)
        # The first pass finds the gain and the misfit, by which the second weighs the priors.
        power, gains = (
            self._signal @ self._signal,
            np.sqrt(self._signal @ self._signal / gram[:, 0, 0]),
        )
        misfit = 1e-4 * power
        for _ in range(2):
            ridge = (misfit / frames / gains**2)[:, None, None] * np.diag(spreads**-2)
            weights = np.linalg.solve(gram + ridge, right[..., None])[..., 0]
            left = power - (weights * right).sum(axis=1)
            gains = np.abs(weights[:, 0]) + 1e-30 if self._solver.free[GAIN] else gains * 0 + 1
            misfit = 3 * max(left.min(), 0)
        return int(left.argmin()), weights[left.argmin()]
