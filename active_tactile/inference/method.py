"""What `Estimator` asks of an inference method."""

from typing import Protocol

import numpy as np

from active_tactile.inference.arrays import Array
from active_tactile.inference.belief import Belief
from active_tactile.inference.model import Model
from active_tactile.inference.prior import Prior


class Method(Protocol):
    """Keeps a belief and rates actions. Its inputs are already checked, and in the user's units."""

    def __init__(self, model: Model, prior: Prior, rng: np.random.Generator) -> None:
        """Only this and `update` may draw from `rng`, so that choosing never changes the belief."""

    def update(self, action: Array, observation: Array) -> None:
        """Take in the observation (dy,) that an action (dx,) brought."""

    def belief(self) -> Belief:
        """The posterior now."""

    def information(self, candidates: Array) -> Array:
        """What each action of (k, dx) is expected to tell: (k,), larger is better."""

    def refine(self, action: Array, deadline: float) -> Array:
        """An action at least as informative, found before `time.monotonic()` passes `deadline`."""
