"""The default method: the joint distribution of all of a run's observations, at each state."""

import numpy as np

from active_tactile.inference.arrays import Array
from active_tactile.inference.belief import Belief
from active_tactile.inference.joint.expansion import expansion_of
from active_tactile.inference.joint.grid import Grid
from active_tactile.inference.joint.posterior import JointPosterior, OtherErrors
from active_tactile.inference.joint.weight_posteriors import History, WeightPosteriors
from active_tactile.inference.method import Method
from active_tactile.inference.model import Model
from active_tactile.inference.prior import Prior
from active_tactile.inference.sampler import Particles, Support

# A grid has as many nodes as keep the covariances that a step updates in the processor's cache.
_STEP_ENTRIES = 200_000


class JointMethod(Method):
    """At each of many states, a Bayesian linear model of the readings. See docs/method.md."""

    posterior: JointPosterior

    def __init__(self, model: Model, prior: Prior, rng: np.random.Generator) -> None:
        self._calibration, self._prior, self._model = model.calibration, prior, expansion_of(model)
        self._history, self._other_errors = History(), OtherErrors()
        self._support: Support
        if (dimensions := len(model.state_names)) == 1:
            self._support = Grid(
                prior, min(max(_STEP_ENTRIES // self._model.entries_per_state, 64), 128)
            )
        else:
            self._support = Particles(prior, rng, 512 if dimensions == 2 else 1024)
        self._fits = self._model.starting_posteriors(self._support.states)
        self._weigh()

    def update(self, action: Array, observation: Array) -> None:
        """Condition each state's model, weigh it by its prediction, and redraw if needed."""
        row, quiet_readings = self._model.row(action, observation)
        # One wild step is likely a glitch. With more, it may be the belief that is wrong.
        distrust = 1 if self._other_errors.worst_excess else 2
        row, surprise = self._fits.observe(row, self.posterior.weights, distrust)
        self._other_errors = self._other_errors.after(surprise, quiet_readings**2)
        self._history.add(row)
        if self._fits.mean.dtype != self._model.precision(self._history.count):
            self._fits = self.fits_at(self._support.states)
        self._support.follow(self._weigh(), self.posterior.weights, self._move_to)

    def belief(self) -> Belief:
        return self.posterior.belief

    def information(self, candidates: Array) -> Array:
        basis = self._model.candidate_basis(candidates)
        power = self._calibration.power(self._history.count + 1)
        return self._fits.information(basis, self.posterior.weights, power)

    def fits_at(self, states: Array) -> WeightPosteriors:
        """The linear models of any states (n, dθ), given all observations so far."""
        return self._history.replay(self._model.posteriors(states, self._history.count))

    def _move_to(self, support: Support) -> Array:
        self._support, self._fits = support, self.fits_at(support.states)
        return self._weigh()

    def _weigh(self) -> Array:
        self.posterior = JointPosterior(
            self._prior,
            self._calibration,
            self._support,
            self._history.count,
            self._fits.squares.copy(),
            self._fits.log_spread.copy(),
            self._other_errors,
        )
        return self.posterior.log_likelihood
