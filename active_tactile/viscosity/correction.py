"""Correcting the theory of slosh with labelled grasps: a Gaussian process on its residuals.

The hyperparameters are sampled, not optimised, so the result is as honest for one grasp as for
hundreds. The process is in weight space: a plane, and Gaussian bumps about it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import RectBivariateSpline
from scipy.linalg import cho_solve, solve_triangular

from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.observation_model import (
    FILLS,
    LOG10_CST,
    PARTS,
    ObservationModel,
    decay_offset,
    draw_ring_down_loss,
)
from active_tactile.viscosity.theory import (
    DECAY_UNCERTAINTY,
    RESONANCE_UNCERTAINTY,
    WALL_RATIO,
    WALL_RATIO_SPREAD,
    Theory,
)

Array = NDArray[np.float64]

_BUMP_WIDTHS = np.array([0.5, 0.2])
_BUMPS = np.array([(x, y) for x in np.arange(-1, 4.6, 0.5) for y in np.arange(0.1, 1, 0.2)])
_STEPS, _BURN_IN, _THINNING = 2400, 800, 16


class Hyperparameters(NamedTuple):
    """All but the decays are standard deviations of a logarithm."""

    plane: float  # the theory's error overall
    bumps: float  # and between one liquid and the next
    scatter: float  # between grasps
    fit_scale: float  # what a fit's own standard deviation is multiplied by
    surface_per_s: float = 0.0  # the decay that belongs to the container's wall
    surface_scatter: float = 0.0
    losses_per_s: Array | float = 0.0  # what each ring-down lost to its knock


class Hyperprior(NamedTuple):
    """Log-normal, for each hyperparameter that it lists."""

    medians: tuple[float, ...]
    spreads: tuple[float, ...]


# A calibration measures the wall's decay, so its prior may have a longer tail than theory's alone.
_DECAY_SPREADS = (0.7, 0.7, 0.8, 0.4, 1.5 * WALL_RATIO_SPREAD, 0.6)
_RESONANCE_SPREADS = (0.7, 0.8, 0.8, 0.4)
_KNOWN_SURFACE_PER_S = 0.02
_LEAST_FIT_SCALE = 0.7  # A later rig may use up the margins that the fit leaves.
_GUESSED = 3  # times the theory's error overall, for a container that has no name


def corrected(theory: Theory, states: Array, runs: Sequence[RunValues]) -> ObservationModel:
    """From at least one grasp, with (grasps, 2) log10 cSt and fills."""
    tables, doubt = theory.tables, 1 if theory.container.name else _GUESSED
    wall_per_s = WALL_RATIO * float(np.median(theory.modes.rad_s))
    priors = (
        Hyperprior((doubt * DECAY_UNCERTAINTY, 0.04, 0.03, 1.2, wall_per_s, 0.15), _DECAY_SPREADS),
        Hyperprior((doubt * 2 * RESONANCE_UNCERTAINTY, 0.006, 0.006, 1.2), _RESONANCE_SPREADS),
    )
    decay, resonance_hz, decay_std, resonance_std = np.reshape([run[:4] for run in runs], (-1, 4)).T
    offsets = decay_offset(decay, decay_std)
    outputs = [
        _Output(tables[0], states, decay, decay_std, offsets, any(r.is_ring_down for r in runs)),
        _Output(tables[1], states, resonance_hz, resonance_hz * resonance_std, 0 * offsets),
    ]
    decays, resonances = map(_Output.sample, outputs, priors)
    decays.sort(key=lambda sample: sample.surface_per_s)
    unsure = np.std([sample.surface_per_s for sample in decays]) > _KNOWN_SURFACE_PER_S
    size = len(decays) // (PARTS if unsure else 1)
    parts = [
        outputs[0].averaged(decays[first : first + size]) for first in range(0, len(decays), size)
    ]
    both = np.array([parts, [outputs[1].averaged(resonances)] * len(parts)])
    means, deviations = np.moveaxis(both, 2, 0)
    scales = [np.sqrt(np.mean([one.fit_scale**2 for one in each])) for each in (decays, resonances)]
    return theory.observation_model(means, deviations, np.maximum(scales, _LEAST_FIT_SCALE))


def _basis(states: Array) -> Array:
    """(states, 3 + bumps), each part with a variance of about 1 under unit weights."""
    bumps = np.exp(-0.5 * np.square((states[:, None] - _BUMPS) / _BUMP_WIDTHS).sum(axis=2))
    return np.c_[np.ones(len(states)), (states - [1.5, 0.5]) / [3, 0.4], bumps / np.sqrt(np.pi)]


_NODES = _basis(np.stack(np.meshgrid(LOG10_CST, FILLS, indexing="ij"), axis=-1).reshape(-1, 2))


@dataclass(eq=False)
class _Output:
    """A measured quantity is theory · exp(correction) + surface, compared as log(it + offset)."""

    table: Array
    states: Array
    measured: Array
    stds: Array
    offsets: Array
    knocked: bool = False  # whether each may hold a loss, as the decay of a ring-down does

    def __post_init__(self) -> None:
        self._theory = np.exp(RectBivariateSpline(LOG10_CST, FILLS, self.table).ev(*self.states.T))
        self._basis = _basis(self.states)

    def sample(self, prior: Hyperprior) -> list[Hyperparameters]:
        """Metropolis, one coordinate at a time, with steps of many sizes."""
        rng, medians, spreads = np.random.default_rng(0), *np.array(prior)

        def at(point: Array, losses: Array | float = 0.0) -> Hyperparameters:
            return Hyperparameters(*medians * np.exp(spreads * point))._replace(losses_per_s=losses)

        point, height, samples = np.zeros(len(medians)), -np.inf, []
        losses = np.zeros(len(self.states))
        for step in range(_STEPS):
            trial, trial_losses = point.copy(), losses.copy()
            if self.knocked and rng.random() < 0.5:  # Drawn from its prior, which so cancels.
                trial_losses[rng.integers(len(losses))] = draw_ring_down_loss(rng)
            else:
                trial[step % len(point)] += rng.normal() * 10 ** rng.uniform(-1.3, 0.4)
            trial_height = self._posterior(at(trial, trial_losses))[2] - float(trial @ trial) / 2
            if trial_height - height > np.log(rng.random()):
                point, losses, height = trial, trial_losses, trial_height
            if step >= _BURN_IN and step % _THINNING == 0:
                samples.append(at(point, losses))
        return samples

    def averaged(self, samples: Sequence[Hyperparameters]) -> Array:
        """The mean and standard deviation of the logarithm, over these samples."""
        means, variances = np.array([self._predict(sample) for sample in samples]).swapaxes(0, 1)
        return np.array([means.mean(axis=0), np.sqrt(variances.mean(axis=0) + means.var(axis=0))])

    def _predict(self, hyper: Hyperparameters) -> Array:
        """The mean and variance of the logarithm for a new grasp, at the tables' nodes."""
        weights, root, _ = self._posterior(hyper)
        nodes = _NODES * _amplitudes(hyper)
        own = np.exp(self.table.ravel() + nodes @ weights)
        total = own + hyper.surface_per_s
        unsure = np.square(solve_triangular(root, nodes.T, lower=True)).sum(axis=0)
        variance = (own**2 * unsure + _scatter(hyper, own)) / total**2
        return np.reshape([np.log(total), variance], (2, *self.table.shape))

    def _posterior(self, hyper: Hyperparameters) -> tuple[Array, Array, float]:
        """The weights, the Cholesky factor of their precision, and the log evidence."""
        basis = self._basis * _amplitudes(hyper)
        correction = np.zeros(len(basis))
        # The surface's decay makes the model slightly nonlinear in the weights.
        for _ in range(2 if hyper.surface_per_s else 1):
            own = self._theory * np.exp(correction)
            total = own + hyper.surface_per_s + hyper.losses_per_s + self.offsets
            fit_stds = hyper.fit_scale * self.stds / (self.measured + self.offsets)
            noise = np.sqrt(_scatter(hyper, own) / total**2 + fit_stds**2)
            rows = basis * (own / total / noise)[:, None]
            misses = (
                np.log((self.measured + self.offsets) / total) + own / total * correction
            ) / noise
            root = np.linalg.cholesky(rows.T @ rows + np.eye(rows.shape[1]))
            weights = cho_solve((root, True), rows.T @ misses, check_finite=False)
            correction = basis @ weights
        distance = np.square(misses - rows @ weights).sum() + weights @ weights
        return weights, root, -distance / 2 - np.log(noise).sum() - np.log(np.diag(root)).sum()


def _amplitudes(hyper: Hyperparameters) -> Array:
    return np.repeat([hyper.plane, hyper.bumps], [3, len(_BUMPS)])


def _scatter(hyper: Hyperparameters, own: Array) -> Array:
    return (hyper.scatter * own) ** 2 + (hyper.surface_scatter * hyper.surface_per_s) ** 2
