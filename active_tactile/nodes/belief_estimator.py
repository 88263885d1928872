"""Turns the features of a run's shakes into a belief about what the model measures."""

import json
from dataclasses import dataclass
from typing import Any

from rclpy.node import Node

from active_tactile import setups
from active_tactile.errors import InputError
from active_tactile.inference import METHODS
from active_tactile.meters import open_meter
from active_tactile.msg import Features, Run
from active_tactile.nodes.interfaces import beliefs, topics
from active_tactile.nodes.settings.models import ModelSettings, identity, open_model
from active_tactile.nodes.settings.parameters import MAX_SEED, declare, parameter
from active_tactile.nodes.support.health import Health
from active_tactile.nodes.support.process import spin
from active_tactile.probing import Meter
from active_tactile.probing.sequence import RunSequence


@dataclass(frozen=True)
class Settings(ModelSettings):
    method: str = parameter("joint", "How the belief is kept", choices=tuple(METHODS))
    seed: int = parameter(0, "For particles and the random policy", low=0, high=MAX_SEED)


class BeliefEstimator(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("belief_estimator", **options)
        self._settings = settings = declare(self, Settings)
        model = open_model(settings)
        self.health = Health(self)
        self.health.setup = identity(model) | {"method": settings.method, "seed": settings.seed}
        self._sequence = RunSequence()
        self._shakes: list[Features] = []
        self._run = Run()  # The newest. A run that nobody announced has no known values.
        self._known = self._doubt = ""
        self._only_recorded: str | None = None  # A run on a set-up that the model does not suit.
        self._belief = topics.BELIEF.publisher(self)
        if model:
            self._model = model
            self._meter = self._open_meter("")  # Builds the model's tables now, not during a goal.
            topics.RUN.subscribe(self, self._on_live_run)
            topics.RECORDED_RUN.subscribe(self, self._on_run)
            topics.FEATURES.subscribe(self, self._on_features)

    def _open_meter(self, known: str) -> Meter:
        values = {name: float(value) for name, value in dict(json.loads(known or "{}")).items()}
        return open_meter(self._model, self._settings.method, "active", self._settings.seed, values)

    def _on_live_run(self, run: Run) -> None:
        if not run.model_hash:
            self._only_recorded = run.run_id
        self._on_run(run)

    def _on_run(self, run: Run) -> None:
        if run.run_id == self._run.run_id:
            return
        self._run = run
        if self._shakes and run.run_id == self._shakes[0].run_id:
            self._believe(self._shakes)  # Its shakes overtook it.

    def _on_features(self, shake: Features) -> None:
        if shake.dropped or shake.run_id == self._only_recorded:
            return
        if refusal := beliefs.flaw_of(shake, self._model) or self._admit(shake):
            self.health.warn(f"refused features: {refusal}")
        elif self._sequence.is_new_run or (not self._shakes and not shake.step):
            self._believe([shake])
        elif self._shakes:
            self._take([shake])

    def _admit(self, shake: Features) -> str:
        if refusal := self._sequence.admit(shake):
            return refusal
        if not self._sequence.is_new_run and self._shakes and shake.step == self._shakes[-1].step:
            return f"shake {shake.step + 1} is already in the belief"
        return ""

    def _believe(self, shakes: list[Features]) -> None:
        """Start afresh, with what the run of these shakes says of its set-up and knows."""
        self._shakes = []
        run = self._run if self._run.run_id == shakes[0].run_id else Run()
        self._known = run.known
        try:
            setup = dict(json.loads(run.setup or "{}"))
            self._doubt = setups.doubt(self._model.metadata.get("setup", {}), setup)
            self._meter = self._open_meter(self._known)
        except (TypeError, ValueError) as error:
            self.health.warn(f"refused a run's set-up or known values: {error}")
        else:
            self._take(shakes)

    def _take(self, shakes: list[Features]) -> None:
        for shake in shakes:
            try:
                self._meter.update(beliefs.shake_of(shake, self._model), shake.values)
            except InputError as refusal:
                self.health.warn(f"refused features: {refusal}")
                return
            self._shakes.append(shake)
        belief = beliefs.belief_message(
            self._meter.reading.doubted(self._doubt),
            header=shakes[-1].header,
            run_id=shakes[-1].run_id,
            model_hash=self._model.hash,
            method=self._settings.method,
            seed=self._settings.seed,
            known=self._known,
            shakes=self._shakes,
        )
        self._belief.publish(belief)
        self.health.values["shakes"] = len(self._shakes)


def main() -> None:
    spin(BeliefEstimator)
