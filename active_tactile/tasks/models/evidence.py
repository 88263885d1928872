"""What the beliefs about all kinds of rule share: slips, wrong answers, and chains of rules."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, expit, logit

from active_tactile.tasks.models.chain import Array
from active_tactile.tasks.models.partial_order import Relation

# The share of answers that are taken to be wrong.
WRONG_ANSWERS = 0.08
# What happens in a smaller share of the demonstrations may be a slip.
SLIP_SHARE = 0.15
# The Beta prior of how often a teacher breaks a true rule.
_SLIPS = (0.5, 25)
# The best path of two hops, as a matrix product: this norm is near the maximum.
_NORM = 6


def slip_log_odds(broken: ArrayLike, kept: ArrayLike) -> Array:
    """The log Bayes factor of a rule with slips against a free choice at an unknown rate."""
    broken, kept = np.asarray(broken, int), np.asarray(kept, int)
    # Tabulated, since the counts are small and the pairs many.
    often, held = np.ogrid[: broken.max() + 1, : kept.max() + 1]
    slipping = betaln(_SLIPS[0] + often, _SLIPS[1] + held) - betaln(*_SLIPS)
    return np.asarray((slipping - betaln(1 + often, 1 + held))[broken, kept])


def is_variation(broken: Array, kept: Array) -> Relation:
    """Whether a rule was broken too often for slips, whatever else speaks for it."""
    return (broken > 1) & (broken > SLIP_SHARE * (broken + kept))


def weighed(clues: Mapping[str, Array], weights: Mapping[str, float]) -> Array:
    """Log odds."""
    return np.asarray(sum(weights[name] * clue for name, clue in clues.items()))


def heard(prior: ArrayLike, votes: ArrayLike) -> Array:
    """The posterior of a rule, for which so many more answers spoke than against it."""
    log_odds = logit(np.clip(prior, 1e-4, 0.999)) - logit(WRONG_ANSWERS) * np.asarray(votes)
    return np.asarray(expit(log_odds))


def chained(first: Array, second: Array) -> Array:
    """[a, c]: the probability of the likeliest b for which first[a, b] and second[b, c] hold."""
    left, right = (one.astype(np.float32).clip(0.01) ** _NORM for one in (first, second))
    return np.minimum((left @ right) ** (1 / _NORM) - 0.02, 0.995).clip(0).astype(float)


def unless(prior: Array, rest: Array) -> Array:
    """The posterior of a rule that cannot hold along with others, of probability `rest`."""
    return prior * (1 - rest) / (1 - prior * rest)
