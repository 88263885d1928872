"""From the belief and the weighing to the numbers that a user reads."""

import numpy as np

from active_tactile.inference.belief import Marginal
from active_tactile.probing import Estimate
from active_tactile.probing.quantity import Quantity
from active_tactile.probing.reading import Contents
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.observation_model import LOG10_CST
from active_tactile.viscosity.physical_model import PhysicalModel
from active_tactile.viscosity.posterior import Posterior, best_of
from active_tactile.viscosity.quantities import DECAY, MASS, RESONANCE, VISCOSITY, VOLUME, WIDTH
from active_tactile.viscosity.response import Array
from active_tactile.viscosity.weighing import Weighing

_BINS = 40
_STDS = np.linspace(-4, 4, 33)


def of_liquid(
    model: PhysicalModel,
    run: RunValues | None,
    posterior: Posterior,
    weighed_fill: Marginal | None,
    doubted: bool,
) -> list[Estimate]:
    """The viscosity first. If it is `doubted`, or the run is too short to be checked, half of each
    belief is spread over all its range."""
    doubted = doubted or bool(run and run.unchecked)
    observed, (viscosity, second) = model.observation_model, posterior.marginals
    found = [_of_marginal(VISCOSITY, viscosity, LOG10_CST if doubted else None)]
    whole = observed.nodes if doubted else None
    if len(second.points) > 1 and (observed.second == WIDTH or observed.tells_fill):
        found.append(_of_marginal(observed.second, second, whole))
    elif len(second.points) > 1 and weighed_fill:
        found.append(_of_marginal(observed.second, weighed_fill, whole))
    if run:
        stds = observed.fit_scales * [run.decay_std_per_s, run.resonance_hz * run.log_resonance_std]
        found.append(_of_gaussian(RESONANCE, run.resonance_hz, stds[1]))
        found.append(_of_gaussian(DECAY, run.decay_per_s, stds[0]))
    return found


def of_amount(weighing: Weighing, contents: Contents) -> list[Estimate]:
    """Only a liquid's density is known well enough for a volume."""
    draws = [(MASS, weighing.masses_g), (VOLUME, weighing.volumes_ml)][: 1 + (contents == "liquid")]
    return [_of_draws(quantity, each) for quantity, each in draws if len(each)]


def marginal_of(draws: Array) -> Marginal:
    heights, edges = np.histogram(draws, _BINS)
    return Marginal((edges[1:] + edges[:-1]) / 2, heights.astype(float))


def _of_marginal(quantity: Quantity, own: Marginal, whole: Array | None) -> Estimate:
    shown = own
    if whole is not None:
        level = Marginal(np.linspace(whole[0], whole[-1], 41), np.ones(41))
        shown = Marginal.mixture((0.5, own), (0.5, level))
    interval = shown.shortest_interval(0.95)
    return Estimate.from_states(quantity, best_of(own), interval, shown.points, shown.density)


def _of_gaussian(quantity: Quantity, mean: float, std: float) -> Estimate:
    bell = Marginal(mean + std * _STDS, np.exp(-(_STDS**2) / 2))
    interval = mean + std * np.array([-1.96, 1.96])
    return Estimate.from_states(quantity, mean, interval, bell.points, bell.density)


def _of_draws(quantity: Quantity, draws: Array) -> Estimate:
    marginal, interval = marginal_of(draws), np.quantile(draws, [0.025, 0.975])
    best = float(np.median(draws))
    return Estimate.from_states(quantity, best, interval, marginal.points, marginal.density)
