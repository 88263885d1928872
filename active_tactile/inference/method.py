"""What `Estimator` asks of an inference method."""

from abc import ABC, abstractmethod

from active_tactile.inference.arrays import Array
from active_tactile.inference.belief import Belief


class Method(ABC):
    """Keeps a belief and rates actions. Its inputs are already checked, and in the model's units.

    Only `update` may draw random numbers, so that choosing never changes the belief.
    """

    steps_to_check = 0  # A run that fits its model does not stop before this many.

    @abstractmethod
    def update(self, action: Array, observation: Array) -> None:
        """Take in the observation (dy,) that an action (dx,) brought. NaN marks a missing value."""

    @abstractmethod
    def belief(self) -> Belief:
        """The posterior now."""

    @abstractmethod
    def information(self, candidates: Array) -> Array:
        """What each action of (k, dx) is expected to tell, in nats: (k,)."""

    def worth(self, candidates: Array) -> Array:
        """What is weighed against the actions' costs: (k,)."""
        return self.information(candidates)

    def criterion(self, candidates: Array) -> Array:
        """What the method chooses by when all actions cost the same: (k,), larger is better."""
        return self.worth(candidates)

    def refine(self, action: Array, deadline: float) -> Array:
        """An action at least as informative, found before `time.monotonic()` passes `deadline`."""
        return action
