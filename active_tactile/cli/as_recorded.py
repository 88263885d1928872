"""The settings that a recording was estimated with, which are the defaults for doing so again."""

import argparse
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from active_tactile import meters
from active_tactile.cli.bag_options import note
from active_tactile.errors import InputError
from active_tactile.inference import Model, load_model
from active_tactile.probing import Meter
from active_tactile.recordings import schema
from active_tactile.recordings.bag_recording import BagRecording
from active_tactile.recordings.options import ReadOptions
from active_tactile.recordings.paths import is_table
from active_tactile.recordings.reading import open_recording
from active_tactile.recordings.recording import Recording
from active_tactile.resources import SHIPPED_MODELS, model_name, model_path
from active_tactile.viscosity.known import can_weigh, known_in, vouched_for
from active_tactile.viscosity.quantities import FILL
from active_tactile.wording import printable


@dataclass(frozen=True)
class AsRecorded:
    """`model` serves the runs that name no container. It is empty if nothing says which it is."""

    arguments: argparse.Namespace  # the user's options, which win
    model: str
    method: str
    seed: int
    goals: Mapping[str, Any] = field(default_factory=dict)  # the Run messages, by run id

    @classmethod
    def of(cls, recording: Recording, arguments: argparse.Namespace) -> Self:
        if arguments.container and arguments.model:
            raise InputError("give --container or --model, not both: a model has its container")
        goals = {run.run_id: run for run in _messages(recording, schema.RUN)}
        beliefs = _messages(recording, schema.BELIEF)
        method, seed = (beliefs[-1].method, beliefs[-1].seed) if beliefs else ("joint", 0)
        seed = seed if arguments.seed is None else arguments.seed
        found = cls(arguments, "", arguments.method or method, seed, goals)
        if arguments.container:
            return replace(found, method=arguments.method or "joint")
        rig = str(recording.setup.get("rig"))
        if arguments.model:
            found = replace(found, model=model_name(arguments.model, rig=rig))
        elif hashes := [one.model_hash for one in beliefs if not found.container(one.run_id)]:
            found = replace(found, model=_model_with(hashes[-1], recording))
        elif rig in SHIPPED_MODELS:
            found = replace(found, model=model_name("", found.method, rig))
        if not found.model or found.method in meters.methods_of(found._opened):
            return found
        if arguments.method:
            return replace(found, model=model_name(arguments.model, found.method, rig))
        note(f"this was recorded with `{method}`, which the model does not have: `joint` is used")
        return replace(found, method="joint")

    def beside(self, parts: list[Path], options: ReadOptions) -> Self:
        """With the goals of a further recording. Only a model that the user names serves both."""
        goals = dict(self.goals)
        if not is_table(parts[0]):
            with open_recording(parts, options) as recording:
                goals |= {run.run_id: run for run in _messages(recording, schema.RUN)}
        return replace(self, goals=goals, model=self.model if self.arguments.model else "")

    def container(self, run_id: str) -> str:
        recorded = self.goals[run_id].container if run_id in self.goals else ""
        return str(self.arguments.container or ("" if self.arguments.model else recorded))

    def model_of(self, run_id: str) -> Model:
        container = self.container(run_id)
        return meters.open_container(container) if container else self._opened

    def goal_of(self, run_id: str) -> tuple[str, dict[str, float]]:
        """Its container, and what it knew."""
        known = known_in(self.goals[run_id].known) if run_id in self.goals else {}
        if not can_weigh(self.model_of(run_id)):
            known = {name: value for name, value in known.items() if name == FILL.name}
        given = vouched_for(self.arguments.known_fill, self.arguments.empty_g)
        return self.container(run_id), known | given

    def open_meter(self, run_id: str, tare: Mapping[str, float] | None = None) -> Meter:
        """With this tare in place of a recorded one."""
        known = self.goal_of(run_id)[1]
        if tare:
            known = {name: known[name] for name in known if not name.startswith("tare_")} | {**tare}
        return meters.open_meter(self.model_of(run_id), self.method, "active", self.seed, known)

    @cached_property
    def _opened(self) -> Model:
        if not self.model:
            raise InputError(
                "the recording names no container and no one model: give --container, such as "
                "`upright` or `lying:25x8`, or give --model"
            )
        return meters.open_model(self.model, self.arguments.features)


def _messages(recording: Recording, type_: str) -> list[Any]:
    """The last of each run."""
    if not isinstance(recording, BagRecording):
        return []
    decoded = recording.bag.decoded(recording.sources.companions(type_))
    return list({message.run_id: message for message in decoded}.values())


def _model_with(model_hash: str, recording: Recording) -> str:
    assert isinstance(recording, BagRecording)
    named = str(recording.parameters().get("belief_estimator", {}).get("model", ""))
    present = [name for name in (named, *SHIPPED_MODELS) if model_path(name).is_file()]
    for name in present:
        if load_model(model_path(name)).hash == model_hash:
            return name
    if named in present:
        note(f"the model {named} has changed since this recording, so the result may differ")
        return named
    raise InputError(
        f"the model that {recording.path} was recorded with ({printable(model_hash)}) "
        "is not here: give it, or another, with --model"
    )
