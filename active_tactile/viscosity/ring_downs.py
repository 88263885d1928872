"""The likelihood of a free ring-down, whose decay bounds the viscosity mainly from above.

Nobody measured the knock, and its waves may spend themselves in the bottle's shoulder or neck: real
bottles of thin liquids have died away as fast as oil. Such a loss only ever adds to the decay.
"""

import numpy as np

from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.observation_model import Array, Expected, ObservationModel

# Round figures, from the thin liquids of benchmarks/results/real_liquids.md.
_LOSS_CHANCE = 0.2
_LOSSES_PER_S = (0.3, 1.0, 3.0)
_LOSS_SPREAD = 0.5


def compare_ring_down(
    law: ObservationModel, run: RunValues, expected: Expected
) -> tuple[Array, Array]:
    """As `ObservationModel.compare`, for a mixture of the law and of the law with each loss."""
    distance, likelihood = law.compare(run, expected)
    distances, likelihoods = np.swapaxes(
        [law.compare(run, _with_loss(expected, loss)) for loss in _LOSSES_PER_S], 0, 1
    )
    return (
        np.minimum(distance, distances.min(axis=0)),
        (1 - _LOSS_CHANCE) * likelihood + _LOSS_CHANCE * likelihoods.mean(axis=0),
    )


def draw_loss(rng: np.random.Generator) -> float:
    """In 1/s. A calibration's ring-downs have them too, or one would pass for the wall's decay."""
    if rng.random() > _LOSS_CHANCE:
        return 0.0
    return float(rng.choice(_LOSSES_PER_S) * rng.lognormal(0, _LOSS_SPREAD))


def _with_loss(expected: Expected, loss_per_s: float) -> Expected:
    decay = np.logaddexp(expected.decay, np.log(loss_per_s))
    own = np.exp(expected.decay - decay)
    return expected._replace(
        decay=decay,
        decay_variance=own**2 * expected.decay_variance + ((1 - own) * _LOSS_SPREAD) ** 2,
        covariance=own * expected.covariance,
    )
