"""From the errors that each possible state leaves to a belief."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from active_tactile.inference.arrays import Array
from active_tactile.inference.belief import Belief
from active_tactile.inference.channels import Calibration
from active_tactile.inference.joint.weight_posteriors import WILD_SQUARE
from active_tactile.inference.prior import Prior
from active_tactile.inference.sampler import Support


@dataclass(frozen=True)
class OtherErrors:
    """Squared errors that do not move the belief: of quiet channels, and wild readings' excess."""

    count: int = 0
    total: float = 0.0
    worst_excess: float = 0.0  # of any one step
    last_excess: float = 0.0

    def after(self, surprise: Array, quiet: Array) -> "OtherErrors":
        """With one more step's squared errors, of the modelled and the quiet channels."""
        excess = np.maximum(np.concatenate([surprise, quiet]) - WILD_SQUARE, 0).sum()
        total = self.total + excess + np.minimum(quiet, WILD_SQUARE).sum()
        return OtherErrors(self.count + len(quiet), total, max(self.worst_excess, excess), excess)


@dataclass(frozen=True, eq=False)
class JointPosterior:
    """The state of a run. Calibration tries other values on it without running it again."""

    prior: Prior
    calibration: Calibration
    support: Support
    steps: int
    squares: Array  # (m, n), as in WeightPosteriors
    log_spread: Array  # (n,)
    other_errors: OtherErrors

    @cached_property
    def log_likelihood(self) -> Array:
        """Each channel's errors share an unknown scale, which makes them Student-t: (n,)."""
        degrees = self.calibration.tail_degrees
        misses = (degrees + self.steps) * np.log1p(self.squares / degrees).sum(axis=0)
        return -0.5 * self.calibration.power(self.steps) * (misses + self.log_spread)

    @cached_property
    def weights(self) -> Array:
        return self.support.weights(self.log_likelihood)

    @cached_property
    def misfit(self) -> float:
        """The squared errors of the best trained state, over what chance passes once in 1000."""
        inside = self.prior.nearly_trained(self.support.states)
        if not inside.any():
            return np.inf
        other = self.other_errors
        # One wild step among several is a glitch, not a sign of another model.
        forgiven = other.worst_excess if self.steps > 2 else 0.0
        squares = self.squares.sum(axis=0)[inside].min() + other.total - forgiven
        degrees = self.steps * len(self.squares) + other.count
        # Wilson and Hilferty's approximation of the χ² quantile.
        spread = 2 / (9 * degrees)
        return float(squares / (degrees * (1 - spread + 3.09 * np.sqrt(spread)) ** 3))

    @cached_property
    def causes(self) -> tuple[str, ...]:
        """Why the run is outside the model, if it is."""
        if not self.steps:
            return ()
        causes = self.prior.out_of_range(self.support.states, self.weights)
        if self.misfit > self.calibration.misfit_limit:
            return ("no trained state explains the readings", *causes)
        return causes

    @cached_property
    def trusting_belief(self) -> Belief:
        """The belief if the model is right."""
        if not self.steps:
            return self.prior.belief
        return self.support.belief(self.log_likelihood, self.weights)

    @cached_property
    def belief(self) -> Belief:
        belief = self.trusting_belief
        return self.prior.checked(belief, self.causes) if self.steps else belief
