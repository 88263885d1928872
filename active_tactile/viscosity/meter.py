"""The meter of a physical model: what a container holds, how much, and how thick it is."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from active_tactile.errors import InputError
from active_tactile.hardware.shake import Shake
from active_tactile.inference import POLICIES
from active_tactile.inference.arrays import as_vector
from active_tactile.inference.belief import Marginal
from active_tactile.probing import ActionSpace, Choice, Estimate, Reading
from active_tactile.viscosity import estimates
from active_tactile.viscosity.checks import MEASURABLE_FILLS, causes_of, notes_of
from active_tactile.viscosity.choosing import Chooser
from active_tactile.viscosity.contents import Stillness, judge_stillness
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.physical_model import PhysicalModel
from active_tactile.viscosity.posterior import Posterior
from active_tactile.viscosity.quantities import FILL, VISCOSITY, WIDTH
from active_tactile.viscosity.shakes import candidates
from active_tactile.viscosity.slosh_grid import resonances_of
from active_tactile.viscosity.weighing import KNOWN_NAMES, NOT_WEIGHED, contradictions, weigh

_OF_POSE = ("level", "level_std", "lever_m", "sensor_m")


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
        self._weighing = NOT_WEIGHED
        self._posterior = Posterior(model.observation_model, fill, None)
        self._stillness: Stillness | None = None
        self._found = 0.0  # the most evidence of slosh so far, since a later fit may lose it
        self._doubts: tuple[str, ...] = ()
        self._chooser = Chooser(model, self._posterior.best, fill is not None)
        self.quantities = (VISCOSITY, model.observation_model.second)
        self.space = candidates(resonances_of(model))

    def update(self, shake: Shake, values: ArrayLike) -> None:
        run = RunValues(*as_vector(values, RunValues._fields, "the observation").tolist())
        spreads = run.decay_std_per_s, run.log_resonance_std
        if min(run.resonance_hz, *spreads) <= 0 or abs(run.correlation) > 1:
            raise InputError("the observation is not one of `run` features")
        if self._run and 0 < self._run.level_std < run.level_std:  # A slow shake is long past.
            run = run._replace(**{name: getattr(self._run, name) for name in _OF_POSE})
        self._shakes.append(shake)
        self._run, model = run, self._model
        self._weighing = weigh(run, self._known, self._shakes[0].period_s, model.volume_m3)
        self._posterior = Posterior(model.observation_model, self._fill, run, self._weighed_fill())
        found_more = run.most_evidence > self._found
        self._found = max(self._found, run.most_evidence)
        if run.sloshes:
            self._stillness = None
        elif found_more or not (self._stillness and self._stillness.contents):
            self._stillness = judge_stillness(model, run, self._shakes, self._weighing, self._found)
        self._doubts = causes_of(model, run, self._posterior) or self._contradictions(run)
        before = self._chooser.possible
        self._chooser = Chooser(model, self._posterior.best, self._fill is not None)
        if not run.is_ring_down:
            done, trusted = tuple(self._shakes), not self._doubts
            self._chooser = replace(
                self._chooser,
                done=done,
                run=run,
                trusted=trusted,
                weighing=self._weighing,
                possible_before=before,
            )
        vars(self).pop("reading", None)

    @cached_property
    def reading(self) -> Reading:
        model, run, posterior, still = self._model, self._run, self._posterior, self._stillness
        doubts = self._doubts
        if still:
            found = [Estimate.unknown(VISCOSITY)]
            contents = "" if doubts else still.contents
        else:
            found = estimates.of_liquid(model, run, posterior, self._weighed_fill(), bool(doubts))
            contents = "liquid" if run and not (doubts or run.unchecked) else ""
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
        return self._chooser.safe(space, made)

    def choose(self, space: ActionSpace, seconds_left: float) -> Choice:
        shakes, ratings = self._chooser.rate(space)
        shake = shakes[ratings.per_second.argmax()]
        reason = "it should tell most for the time that it takes"
        if self._at_random:
            rng = np.random.default_rng([self._seed, len(self._shakes)])
            shake, reason = shakes[rng.integers(len(shakes))], "it was drawn at random"
        frequencies_hz, groups = np.unique([s.frequency_hz for s in shakes], return_inverse=True)
        nats = np.zeros(len(frequencies_hz))
        np.maximum.at(nats, groups, ratings.nats)
        enough = self._stillness.settled if self._stillness else ratings.enough
        return Choice(shake, reason, enough, tuple(frequencies_hz.tolist()), tuple(nats.tolist()))

    def _contradictions(self, run: RunValues) -> tuple[str, ...]:
        width_cm = self._posterior.best[1] if self.quantities[1] == WIDTH else None
        said_ml = 1e6 * (self._fill or 0) * (self._model.volume_m3 or 0)
        return contradictions(self._weighing, width_cm, said_ml) if run.sloshes else ()

    def _weighed_fill(self) -> Marginal | None:
        capacity_m3, volumes_ml = self._model.volume_m3, self._weighing.volumes_ml
        if not (capacity_m3 and len(volumes_ml)):
            return None
        return estimates.marginal_of(volumes_ml / (1e6 * capacity_m3))
