"""Turns the features of a run's shakes into a belief about what the model measures."""

import json
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from rclpy.node import Node

from active_tactile import setups
from active_tactile.errors import InputError
from active_tactile.inference import METHODS, Model
from active_tactile.meters import open_meter
from active_tactile.msg import Features, Run
from active_tactile.nodes.interfaces import beliefs, topics
from active_tactile.nodes.settings.models import ModelSettings, identity, model_of_goal, open_model
from active_tactile.nodes.settings.parameters import MAX_SEED, declare, parameter
from active_tactile.nodes.support.health import Health
from active_tactile.nodes.support.process import spin
from active_tactile.probing import Meter
from active_tactile.probing.loop import MAX_SHAKES
from active_tactile.probing.sequence import RunSequence
from active_tactile.viscosity.known import container_of, known_in


@dataclass(frozen=True)
class Settings(ModelSettings):
    method: str = parameter("joint", "How the belief is kept", choices=tuple(METHODS))
    seed: int = parameter(0, "For particles and the random policy", low=0, high=MAX_SEED)


@dataclass
class _Believed:
    """One run's belief, and the shakes that are in it."""

    run: Run
    meter: Meter
    doubt: str
    shakes: list[Features] = field(default_factory=list)


class BeliefEstimator(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("belief_estimator", **options)
        self._settings = settings = declare(self, Settings)
        self._launched = model = open_model(settings)
        self.health = Health(self)
        self.health.setup = identity(model) | {"method": settings.method, "seed": settings.seed}
        self._sequence = RunSequence()
        self._run = Run()  # The newest. A run that nobody announced names and knows nothing.
        self._unannounced: deque[Features] = deque(maxlen=MAX_SHAKES)
        self._only_recorded: str | None = None  # A run on a set-up that the model does not suit.
        self._believed: _Believed | None = None
        self._belief = topics.BELIEF.publisher(self)
        if model:
            self._begin(Run(), model)  # Builds the model's tables now, not during a goal.
        topics.RUN.subscribe(self, self._on_live_run)
        topics.RECORDED_RUN.subscribe(self, self._on_run)
        topics.FEATURES.subscribe(self, self._on_features)

    def _on_live_run(self, run: Run) -> None:
        if not run.model_hash:
            self._only_recorded = run.run_id
        self._on_run(run)

    def _on_run(self, run: Run) -> None:
        if run.run_id == self._run.run_id:
            return
        self._run = run
        with suppress(InputError):  # Its features will be refused with the reason.
            model_of_goal(run.container, None)  # Built while the first shake is under way.
        if overtaken := [shake for shake in self._unannounced if shake.run_id == run.run_id]:
            self._sequence = RunSequence()
            for shake in overtaken:
                self._on_features(shake)
        self._unannounced.clear()

    def _on_features(self, shake: Features) -> None:
        if shake.dropped or shake.run_id == self._only_recorded:
            return
        run = self._run if self._run.run_id == shake.run_id else Run(run_id=shake.run_id)
        if run is not self._run:
            self._unannounced.append(shake)
        try:
            if model := model_of_goal(run.container, self._launched):
                self._take(shake, run, model)
        except InputError as refusal:
            self.health.warn(f"refused features: {refusal}")

    def _take(self, shake: Features, run: Run, model: Model) -> None:
        if refusal := beliefs.flaw_of(shake, model) or self._sequence.admit(shake):
            raise InputError(refusal)
        if self._sequence.is_new_run:
            self._believed = None  # Also if the new run cannot begin.
        believed = self._believed = self._believed or self._begin(run, model)
        if believed.shakes and shake.step == believed.shakes[-1].step:
            raise InputError(f"shake {shake.step + 1} is already in the belief")
        believed.meter.update(beliefs.shake_of(shake, model), shake.values)
        believed.shakes.append(shake)
        belief = beliefs.belief_message(
            believed.meter.reading.doubted(believed.doubt),
            header=shake.header,
            run_id=shake.run_id,
            container=container_of(model),
            model_hash=model.hash,
            method=self._settings.method,
            seed=self._settings.seed,
            known=believed.run.known,
            shakes=believed.shakes,
        )
        self._belief.publish(belief)
        self.health.values["shakes"] = len(believed.shakes)

    def _begin(self, run: Run, model: Model) -> _Believed:
        """A fresh belief, with what the run says of its set-up and knows."""
        try:
            setup = dict(json.loads(run.setup or "{}"))
            doubt = setups.doubt(model.metadata.get("setup", {}), setup)
        except (TypeError, ValueError) as error:
            raise InputError(f"their run's set-up is malformed: {error}") from None
        known = known_in(run.known)
        meter = open_meter(model, self._settings.method, "active", self._settings.seed, known)
        return _Believed(run, meter, doubt)


def main() -> None:
    spin(BeliefEstimator)
