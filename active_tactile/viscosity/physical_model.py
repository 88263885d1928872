"""What a physical model of liquids holds, and how a model file keeps it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from active_tactile.errors import InputError
from active_tactile.features.kinds import stored_pipeline
from active_tactile.inference import Model
from active_tactile.probing.stored import temperature_of
from active_tactile.viscosity.fit.features import RunFeatures
from active_tactile.viscosity.observation_model import ObservationModel
from active_tactile.viscosity.posterior import LIKELY_CST, LIKELY_FILLS
from active_tactile.viscosity.shakes import SPACE


@dataclass(frozen=True, eq=False)
class PhysicalModel:
    pipeline: RunFeatures
    law: ObservationModel
    bottle: str  # such as 25x8; empty if its size was not given
    liquids_cst: tuple[float, ...] = ()  # none if it is uncalibrated
    ring_downs: bool = False  # whether it was calibrated on those, and not on shakes
    temperature_c: tuple[float, float] | None = None

    def to_model(self, metadata: Mapping[str, Any]) -> Model:
        own: dict[str, Any] = {
            "features": self.pipeline.to_dict(),
            "liquids_cst": list(self.liquids_cst),
            "physics": {"bottle": self.bottle, "ring_downs": self.ring_downs},
        }
        if self.temperature_c:
            own["temperature_c"] = list(self.temperature_c)
        frequencies_hz = np.unique([shake.frequency_hz for shake in SPACE.shakes])
        return Model(
            ("log10_cst", "fill"),
            ("frequency_hz",),
            self.pipeline.output_names,
            np.array([np.log10(LIKELY_CST), LIKELY_FILLS]),
            frequencies_hz[None, [0, -1]],
            frequencies_hz[:, None],
            metadata={**metadata, **own},
            arrays=asdict(self.law),
        )


@lru_cache(maxsize=4)
def physical_model(model: Model) -> PhysicalModel:
    """The reverse of `to_model`."""
    stored = model.metadata
    try:
        pipeline = stored_pipeline(stored["features"])
        if not isinstance(pipeline, RunFeatures):
            raise TypeError(pipeline.kind)
        return PhysicalModel(
            pipeline,
            ObservationModel.from_arrays(model.arrays),
            str(stored["physics"]["bottle"]),
            tuple(map(float, stored["liquids_cst"])),
            bool(stored["physics"]["ring_downs"]),
            temperature_of(model),
        )
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InputError(
            "the model's description of the liquid is damaged: train it again"
        ) from None
