"""The meter of a physical model: what a container holds, how much, and how thick it is."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from active_tactile.errors import InputError
from active_tactile.hardware.shake import Shake
from active_tactile.inference import POLICIES
from active_tactile.inference.arrays import as_vector
from active_tactile.inference.belief import Marginal
from active_tactile.probing import ActionSpace, Choice, Estimate, Reading
from active_tactile.viscosity import estimates, policy
from active_tactile.viscosity.checks import MEASURABLE_FILLS, causes_of, notes_of
from active_tactile.viscosity.contents import Stillness, hardest_state, judge_stillness
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.physical_model import PhysicalModel
from active_tactile.viscosity.posterior import Posterior
from active_tactile.viscosity.quantities import FILL, VISCOSITY
from active_tactile.viscosity.shakes import candidates
from active_tactile.viscosity.tilt import TiltLimit, resonances_of
from active_tactile.viscosity.weighing import KNOWN_NAMES, Weighing, weigh

# Only free ringing is beyond a rig's reach, so the fit's checks need a rest of this length, or of
# two decay times if that is less.
_RINGING_S = 1.5


class PhysicalMeter:
    """`known` may hold the `fill`, and the names of `weighing.KNOWN_NAMES`."""

    def __init__(
        self, model: PhysicalModel, policy_name: str, seed: int, known: Mapping[str, float]
    ) -> None:
        if policy_name not in POLICIES:
            raise InputError(f"unknown policy {policy_name!r}: choose from {', '.join(POLICIES)}")
        if others := set(known) - {FILL.name, *KNOWN_NAMES}:
            raise InputError(f"only the fill, empty_g and a tare can be known, not {min(others)}")
        if not np.isfinite(list(known.values())).all():
            raise InputError("what is known of the container must be finite numbers")
        fill, (low, high) = known.get(FILL.name), MEASURABLE_FILLS
        if fill is not None and model.observation_model.tells_fill and not low <= fill <= high:
            raise InputError(f"slosh can be read at fills of {low:g} to {high:g}, not {fill:g}")
        self._model, self._at_random, self._seed = model, policy_name == "random", seed
        self._known, self._fill = known, fill
        self._shakes: list[Shake] = []
        self._run: RunValues | None = None
        self._weighing = Weighing(np.empty(0))
        self._posterior = Posterior(model.observation_model, fill, None)
        self._stillness: Stillness | None = None
        self._tilt = TiltLimit(model)
        self.quantities = (VISCOSITY, model.observation_model.second)
        self.space = candidates(resonances_of(model))

    def update(self, shake: Shake, values: ArrayLike) -> None:
        run = RunValues(*as_vector(values, RunValues._fields, "the observation").tolist())
        spreads = run.decay_std_per_s, run.log_resonance_std
        if min(run.resonance_hz, *spreads) <= 0 or abs(run.correlation) > 1:
            raise InputError("the observation is not one of `run` features")
        self._shakes.append(shake)
        self._run, model = run, self._model
        self._weighing = weigh(run, self._known, self._shakes[0].period_s)
        self._posterior = Posterior(model.observation_model, self._fill, run, self._weighed_fill())
        self._stillness = (
            None if run.sloshes else judge_stillness(model, run, self._shakes, self._weighing)
        )
        vars(self).pop("reading", None)

    @cached_property
    def reading(self) -> Reading:
        model, run, posterior, still = self._model, self._run, self._posterior, self._stillness
        doubts = causes_of(model, run, posterior) if run else ()
        if still:
            found = [Estimate.unknown(VISCOSITY)]
            contents = "" if doubts else still.contents
        else:
            found = estimates.of_liquid(model, run, posterior, self._weighed_fill(), bool(doubts))
            contents = "liquid" if run and not doubts else ""
        if self._fill is not None:
            found.insert(1, Estimate.known(FILL, self._fill))
        found += estimates.of_amount(self._weighing, contents)
        notes = notes_of(model, run, posterior)
        if self._weighing.reason:
            notes += (f"there is no mass, because {self._weighing.reason}",)
        names = [estimate.quantity.name for estimate in found]
        two_states = not still and self._fill is None and self.quantities[1].name in names
        return Reading(
            dict(zip(names, found, strict=True)),
            joint=posterior.joint() if two_states else None,
            causes=(*doubts, still.cause) if still else doubts,
            notes=notes,
            temperature_c=model.temperature_c,
            contents=contents,
        )

    def safe(self, space: ActionSpace, made: Sequence[Shake]) -> ActionSpace:
        if not space.unbounded:  # These were recorded, and will move nothing.
            return space
        trusted = not (self._run and self._run.sloshes and self.reading.causes)
        return self._tilt.safe(space, made, self._run if trusted else None, self._shakes)

    def choose(self, space: ActionSpace, seconds_left: float) -> Choice:
        gentlest = min(space.shakes, key=lambda one: (one.frequency_hz, one.amplitude_rad))
        shakes = self.safe(space, self._shakes).shakes or (gentlest,)
        unchecked = bool(self._shakes) and max(s.rest_s for s in self._shakes) < self._ringing_s()
        if unchecked:
            shakes = tuple(s for s in shakes if s.rest_s >= self._ringing_s()) or shakes
        ratings = self._rate(shakes)
        index, reason = (
            ratings.per_second.argmax(),
            "it should tell most for the time that it takes",
        )
        if self._at_random:
            rng = np.random.default_rng([self._seed, len(self._shakes)])
            index, reason = rng.integers(len(shakes)), "it was drawn at random"
        frequencies_hz, groups = np.unique([s.frequency_hz for s in shakes], return_inverse=True)
        nats = np.zeros(len(frequencies_hz))
        np.maximum.at(nats, groups, ratings.nats)
        enough = self._stillness.settled if self._stillness else ratings.enough and not unchecked
        curve = tuple(frequencies_hz.tolist()), tuple(nats.tolist())
        return Choice(shakes[index], reason, enough, *curve)

    def _rate(self, shakes: tuple[Shake, ...]) -> policy.Ratings:
        model, run = self._model, self._run
        if run is None or run.is_ring_down:
            return policy.rate_first(model, shakes)
        state = self._posterior.best if run.sloshes else hardest_state(model)
        state = np.array([np.clip(state[0], -0.5, 3.5), state[1]])
        return policy.rate(model, state, run, self._shakes, shakes, self._fill is not None)

    def _ringing_s(self) -> float:
        run = self._run
        return min(_RINGING_S, 2 / max(run.decay_per_s, 1)) if run and run.sloshes else 0.0

    def _weighed_fill(self) -> Marginal | None:
        capacity_m3, volumes_ml = self._model.volume_m3, self._weighing.volumes_ml
        if not (capacity_m3 and len(volumes_ml)):
            return None
        return estimates.marginal_of(volumes_ml / (1e6 * capacity_m3))
