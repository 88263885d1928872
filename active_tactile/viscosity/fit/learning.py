"""Learning a rig's prior from the fits of its grasps, without labels (empirical Bayes)."""

from collections.abc import Sequence

import numpy as np

from active_tactile.viscosity.fit.unknowns import HELD, UNKNOWNS, Gaussian, RigPrior, inverse

_EM_STEPS = 10
_PRIOR_GRASPS = 1 / 3  # what the spreads before any grasp count for
_LEAST_SPREADS = np.array([unknown.least_spread for unknown in UNKNOWNS.values()])


def learnt_prior(likelihoods: Sequence[Gaussian], prior: RigPrior, start: RigPrior) -> RigPrior:
    """The prior that explains these grasps best, sought from `prior`.

    `start` is the prior before any grasp, and few grasps move it little.
    """
    precisions, shifts = (np.array(each) for each in zip(*likelihoods, strict=True))
    free, restraint = start.spreads > HELD, np.repeat(start.spreads**-2, 3)
    for _ in range(_EM_STEPS):
        precision, shift = prior.gaussian()
        covariances = inverse(precisions + precision)
        means = np.einsum("gij,gj->gi", covariances, shifts + shift)
        inputs = np.c_[np.ones(len(means)), means[:, :2]]
        departures = (means[:, 2:] - prior.means(means[:, :2])) * free
        rows = np.c_[-prior.trends[:, 1:], np.eye(len(UNKNOWNS))]
        unsure = rows @ covariances @ rows.T
        # A Newton step for the trends, where EM would crawl: a grasp's information about them is
        # the variance that it removed.
        weights = prior.spreads**-2 * free
        information = np.diag(weights) - weights[:, None] * unsure * weights
        curvature = np.einsum("gij,ga,gb->iajb", information, inputs, inputs, optimize=True)
        slope = ((departures * weights).T @ inputs).ravel()
        slope += restraint * (start.trends - prior.trends).ravel()
        step = inverse(curvature.reshape(len(restraint), -1) + np.diag(restraint)) @ slope
        # MacKay's update for the spreads, in which a grasp counts by how much it could tell.
        told = np.einsum("gii->i", information) * prior.spreads**2
        squares = np.square(departures).sum(axis=0) + _PRIOR_GRASPS * start.spreads**2
        spreads = np.sqrt(squares / (told + _PRIOR_GRASPS)).clip(_LEAST_SPREADS, 3 * start.spreads)
        prior = RigPrior(prior.trends + step.reshape(-1, 3), np.where(free, spreads, HELD))
    return prior
