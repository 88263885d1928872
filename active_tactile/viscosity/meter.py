"""The meter of a physical model: viscosity and fill from the decay and resonance of a run."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from active_tactile.errors import InputError
from active_tactile.hardware.shake import Shake
from active_tactile.inference import METHODS, POLICIES
from active_tactile.inference.arrays import as_vector
from active_tactile.inference.belief import Belief, Marginal
from active_tactile.probing import ActionSpace, Choice, Estimate, Reading
from active_tactile.viscosity import policy
from active_tactile.viscosity.checks import MEASURABLE_FILLS, causes_of, notes_of
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.observation_model import FILLS, LOG10_CST
from active_tactile.viscosity.physical_model import PhysicalModel
from active_tactile.viscosity.posterior import Posterior, best_of
from active_tactile.viscosity.quantities import FILL, VISCOSITY
from active_tactile.viscosity.shakes import PAPER_SPACE, SPACE

_ANYTHING = [Marginal(np.linspace(x[0], x[-1], 41), np.ones(41)) for x in (LOG10_CST, FILLS)]
_PARTICLES = 500


class PhysicalMeter:
    """The three methods share one likelihood, and differ in how they hold the belief.

    `joint` keeps it on a grid, and chooses the whole shake. The paper's two keep a Gaussian or 500
    particles, and choose the frequency of the rig's usual shake.
    """

    quantities = (VISCOSITY, FILL)

    def __init__(
        self,
        model: PhysicalModel,
        method: str,
        policy_name: str,
        seed: int,
        known_fill: float | None,
    ) -> None:
        if method not in METHODS or policy_name not in POLICIES:
            raise InputError(
                f"unknown method or policy, {method!r} and {policy_name!r}: choose from "
                f"{', '.join(METHODS)}, and from {', '.join(POLICIES)}"
            )
        low, high = MEASURABLE_FILLS
        if known_fill is not None and not low <= known_fill <= high:
            raise InputError(
                f"slosh can be read at fills of {low:g} to {high:g}, not {known_fill:g}"
            )
        self._model, self._method, self._at_random = model, method, policy_name == "random"
        self._seed, self._known_fill = seed, known_fill
        self._shakes: list[Shake] = []
        self._run: RunValues | None = None
        self._posterior = Posterior(model.law, known_fill, None)
        self.space = SPACE if method == "joint" else PAPER_SPACE

    def update(self, shake: Shake, values: ArrayLike) -> None:
        run = RunValues(*as_vector(values, RunValues._fields, "the observation").tolist())
        if (
            min(run.resonance_hz, run.decay_std_per_s, run.log_resonance_std) <= 0
            or abs(run.correlation) > 1
        ):
            raise InputError("the observation is not one of `run` features")
        self._shakes.append(shake)
        self._run, self._posterior = run, Posterior(self._model.law, self._known_fill, run)
        vars(self).pop("reading", None)

    @cached_property
    def reading(self) -> Reading:
        posterior, known = self._posterior, self._known_fill
        causes = causes_of(self._model, self._run, posterior) if self._run else ()
        estimates = {}
        for quantity, own, whole in zip(
            self.quantities, self._marginals(), _ANYTHING, strict=False
        ):
            shown = Marginal.mixture((0.5, own), (0.5, whole)) if causes else own
            estimates[quantity.name] = Estimate.from_states(
                quantity,
                best_of(own),
                shown.shortest_interval(0.95),
                shown.points,
                shown.density,
            )
        if known is not None:
            estimates[FILL.name] = Estimate.known(FILL, known)
        return Reading(
            estimates,
            joint=posterior.joint() if known is None else None,
            causes=causes,
            notes=notes_of(self._model, self._run, posterior),
            temperature_c=self._model.temperature_c,
        )

    def choose(self, space: ActionSpace, seconds_left: float) -> Choice:
        shakes, ratings = space.shakes, self.rate(space)
        best = int(ratings.per_second.argmax())
        shake, reason = shakes[best], "it should tell most for the time that it takes"
        if self._at_random:
            rng = np.random.default_rng([self._seed, len(self._shakes)])
            shake, reason = shakes[rng.integers(len(shakes))], "it was drawn at random"
        elif space.continuous and self._method != "joint":
            shake = policy.between_candidates(shakes, ratings.per_second)
        periods_s = np.array([each.period_s for each in shakes])
        frequencies_hz, groups = np.unique(
            [each.frequency_hz for each in shakes], return_inverse=True
        )
        nats = np.zeros(len(frequencies_hz))
        np.maximum.at(nats, groups, ratings.nats)
        enough = bool((ratings.nats / periods_s).max() < policy.ENOUGH_NATS_PER_S)
        return Choice(shake, reason, enough, tuple(frequencies_hz.tolist()), tuple(nats.tolist()))

    def rate(self, space: ActionSpace) -> policy.Ratings:
        law, rig = self._model.law, self._model.pipeline.prior
        if self._run is None or self._run.is_ring_down:
            return policy.rate_first(law, rig, space.shakes)
        state = self._posterior.best.clip([-0.5, 0.12], [3.5, 0.86])
        return policy.rate(law, rig, state, self._run, self._shakes, space.shakes)

    def _marginals(self) -> tuple[Marginal, ...]:
        """Of the states that are not known."""
        posterior, count = self._posterior, 2 if self._known_fill is None else 1
        if self._method == "gaussian":
            return posterior.as_gaussian()
        if self._method == "particle":
            particles = posterior.draw(_PARTICLES, np.random.default_rng(self._seed))[:, :count]
            return Belief.from_samples(particles, np.full(_PARTICLES, 1 / _PARTICLES)).marginals
        return posterior.marginals[:count]
