"""How sure a prediction is, what is a surprise, and how much is left to learn."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, digamma

from active_tactile.tasks.models.chain import Array

# A step is surprising if it and all the less likely ones together have at most this probability.
SURPRISE_TAIL = 0.1
# Teaching can stop once the chain is expected to be this close to the teacher's, per step.
SETTLED_NATS = 0.05
FEWEST_DEMONSTRATIONS = 3


@dataclass(frozen=True)
class Prediction:
    """The likeliest next step, and an interval that holds its true frequency 9 times in 10."""

    step: str
    probability: float
    interval: tuple[float, float]


def interval(chance: float, habit: Array, variance: Array) -> tuple[float, float]:
    """The central 90% of a Beta around `chance`, as firm as the chain's entry for that step."""
    mean, strength = min(max(chance, 1e-9), 1 - 1e-9), _as_beta(habit, variance)[1]
    low, high = betaincinv(mean * strength, (1 - mean) * strength, [0.05, 0.95])
    return float(min(low, chance)), float(max(high, chance))


def is_surprising(probabilities: Array, column: int) -> bool:
    """Whether a step lies in the tail of its row."""
    as_rare = probabilities <= probabilities[column] * (1 + 1e-6)
    return bool(probabilities[as_rare].sum() <= SURPRISE_TAIL)


def expected_error(means: Array, variances: Array, counts: Array) -> float:
    """The expected KL(truth ‖ mean) of a step, in nats."""
    means, strengths = _as_beta(means, variances)
    errors = means * (digamma(means * strengths + 1) - digamma(strengths + 1) - np.log(means))
    # One step on from the visits so far, so that steps not yet shown count too.
    departures = counts.sum(1)
    visits = np.append(max(departures[0], 1), (departures @ means)[:-1])
    return float(visits @ errors.sum(1) / visits.sum())


def _as_beta(mean: Array, variance: Array) -> tuple[Array, Array]:
    mean = np.clip(mean, 1e-12, 1 - 1e-12)
    return mean, np.clip(mean * (1 - mean) / np.maximum(variance, 1e-30) - 1, 1e-3, 1e9)
