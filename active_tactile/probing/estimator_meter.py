"""The meter of any quantity or class, on a model that was learnt from labelled grasps."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from active_tactile.errors import InputError
from active_tactile.hardware.shake import Shake
from active_tactile.inference import Estimator, Model
from active_tactile.inference.arrays import Array
from active_tactile.probing import stored
from active_tactile.probing.meter import Choice
from active_tactile.probing.quantity import Quantity
from active_tactile.probing.reading import Classification, Estimate, JointDensity, Reading
from active_tactile.probing.space import ActionSpace

LITTLE_NATS = 0.03  # A shake that tells this much narrows an interval by 3%.
_NEAR_HZ = 0.051  # Half the step between the paper's frequencies.
_SHAPE_TOLERANCE = 0.1
_WHAT_TO_CHECK = "; the object may be empty, of another kind, or held in another way"
_KNOWN_WITHIN = 0.005  # of the trained range


class EstimatorMeter:
    """An Estimator that speaks of shakes and quantities. `quantities` default to the model's."""

    def __init__(
        self,
        model: Model,
        method: str = "joint",
        policy: str = "active",
        seed: int = 0,
        known: Mapping[str, float] | None = None,
        quantities: Sequence[Quantity] = (),
    ) -> None:
        self.quantities = tuple(quantities) or stored.quantities_of(model)
        self.pipeline = stored.pipeline_of(model)
        self.space = stored.space_of(model)
        self._model, self._known = model, dict(known or {})
        self.estimator = Estimator(model, method, policy, seed, self._prior())
        self._recorded_hz = np.unique([shake.frequency_hz for shake in self.space.shakes])
        self._shakes: list[Shake] = []
        self._reading: Reading | None = None

    def update(self, shake: Shake, values: ArrayLike) -> None:
        self.estimator.update(self._actions([shake])[0], values)
        self._shakes.append(shake)
        self._reading = None

    def choose(self, space: ActionSpace, seconds_left: float = math.inf) -> Choice:
        if not self._shakes and (opening_hz := self.pipeline.opening_hz):
            opening = min(space.shakes, key=lambda shake: abs(shake.frequency_hz - opening_hz))
            return Choice(opening, "these features scale every grasp by this opening shake")
        offered = [shake for shake in space.shakes if self._is_recorded(shake)] or space.shakes
        nats = self.estimator.information(self._actions(offered))
        if self.estimator.method == "joint":
            shake = self._pick(self._least_used(offered))
        else:
            shake = self._optimised(space) or self._pick(offered)
        active = self.estimator.policy == "active"
        reason = "it is expected to tell most" if active else "it was drawn at random"
        curve = tuple(shake.frequency_hz for shake in offered), tuple(nats.tolist())
        return Choice(shake, reason, bool(nats.max() < LITTLE_NATS), *curve)

    def safe(self, space: ActionSpace, made: Sequence[Shake]) -> ActionSpace:
        """A learnt model cannot tell what a shake stirs up."""
        return space

    @property
    def reading(self) -> Reading:
        self._reading = self._reading or self._read()
        return self._reading

    def _pick(self, shakes: Sequence[Shake]) -> Shake:
        actions = self._actions(shakes)
        chosen = self.estimator.next_action(actions)
        return shakes[int(np.abs(actions - chosen).sum(axis=1).argmin())]

    def _least_used(self, shakes: Sequence[Shake]) -> list[Shake]:
        """A learnt model has not seen the slosh that builds up when a few shakes are repeated."""
        chosen = self._shakes[bool(self.pipeline.opening_hz) :]
        used = Counter((self._place(shake), shake.profile) for shake in chosen)
        uses = [used[self._place(shake), shake.profile] for shake in shakes]
        return [shake for shake, count in zip(shakes, uses, strict=True) if count == min(uses)]

    def _optimised(self, space: ActionSpace) -> Shake | None:
        """As in the paper: any frequency in the trained range, even one that was used before."""
        if not space.continuous or self._model.action_names != ("frequency_hz",):
            return None
        frequency_hz = np.clip(self.estimator.next_action()[0], *space.ranges["frequency_hz"])
        shake = replace(space.shakes[0], frequency_hz=float(frequency_hz))
        return shake if self._is_recorded(shake) else None

    def _place(self, shake: Shake) -> int:
        return int(np.abs(self._recorded_hz - shake.frequency_hz).argmin())

    def _is_recorded(self, shake: Shake) -> bool:
        near = abs(self._recorded_hz[self._place(shake)] - shake.frequency_hz) <= _NEAR_HZ
        return bool(near) and self.space.spans(shake, _SHAPE_TOLERANCE)

    def _actions(self, shakes: Sequence[Shake]) -> Array:
        names = self._model.action_names
        return np.array([[getattr(shake, name) for name in names] for shake in shakes])

    def _prior(self) -> tuple[Array, Array] | None:
        if not self._known:
            return None
        names = [quantity.name for quantity in self.quantities]
        mean, std = self._model.state_range.mean(axis=1), np.ptp(self._model.state_range, axis=1)
        for name, value in self._known.items():
            if name not in names[1:]:
                raise InputError(f"this model has no {name} beside its {names[0]} to be told")
            index = names.index(name)
            mean[index] = self.quantities[index].to_state(value)
            std[index] *= _KNOWN_WITHIN
        return mean, std

    def _read(self) -> Reading:
        belief, causes = self.estimator.belief, list(self.estimator.belief.causes)
        for name, quantity in zip(self._model.state_names, self.quantities, strict=True):
            causes = [
                cause.replace(f"{name} seems", f"the {quantity.title} seems") for cause in causes
            ]
        if causes:
            causes[-1] += _WHAT_TO_CHECK
        if strange := next((one for one in self._shakes if not self._is_recorded(one)), None):
            causes.append(f"the model was trained on no shake like {strange}")
        reading = Reading(causes=tuple(causes), temperature_c=stored.temperature_of(self._model))
        if self.quantities[0].classes:
            classes = Classification(self.quantities[0], dict(belief.probabilities))
            return replace(reading, classification=classes)
        estimates = {}
        for index, (quantity, ends) in enumerate(
            zip(self.quantities, belief.interval(), strict=True)
        ):
            found = Estimate.from_states(quantity, belief.mean[index], ends, *belief.density(index))
            estimates[quantity.name] = (
                Estimate.known(quantity, self._known[quantity.name])
                if quantity.name in self._known
                else replace(found, open_end=belief.open_ends.get(index, ""))
            )
        joint = len(estimates) > 1 and not self._known
        return replace(
            reading,
            estimates=estimates,
            joint=JointDensity(*belief.joint_density()) if joint else None,
        )
