"""What a physical model of liquids holds, and how a model file keeps it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from active_tactile.errors import InputError
from active_tactile.features.kinds import stored_pipeline
from active_tactile.inference import Model
from active_tactile.probing.stored import temperature_of
from active_tactile.viscosity.containers import ANY_UPRIGHT, Container, parse_container
from active_tactile.viscosity.fit.features import RunFeatures
from active_tactile.viscosity.modes import Array, Mode
from active_tactile.viscosity.observation_model import FILLS, ObservationModel
from active_tactile.viscosity.posterior import LIKELY_CST
from active_tactile.viscosity.quantities import FILL, WIDTH
from active_tactile.viscosity.theory import Theory, theory_of, theory_that_rings_so

# Of the metadata's `physics`. Version 1 named a lying bottle, and held no modes.
VERSION = 2


@dataclass(frozen=True, eq=False)
class PhysicalModel:
    """It holds all that is needed of its container, which may have come from a mesh."""

    pipeline: RunFeatures
    observation_model: ObservationModel
    container: str  # its name; empty if it was guessed from its resonance
    modes: Mode  # at the observation model's nodes
    outline_m: Array  # (corners, 2), as a Container's
    volume_m3: float | None  # None unless its size was given
    liquids_cst: tuple[float, ...] = ()  # none if it is uncalibrated
    ring_downs: bool = False  # whether it was calibrated on those, and not on shakes
    temperature_c: tuple[float, float] | None = None

    @classmethod
    def of(cls, theory: Theory) -> Self:
        """Uncalibrated."""
        own = theory.container
        volume_m3 = own.volume_m3 if own.name and own.sized else None
        parts = theory.pipeline(), theory.uncalibrated(), own.name, theory.modes, own.outline_m
        return cls(*parts, volume_m3)

    def mode_at(self, seconds: ArrayLike) -> Mode:
        """At these fills; or at these widths in cm, for a deep liquid."""
        return Mode(*np.inner(self.modes, self.observation_model.at_nodes(seconds)))

    def to_model(self, metadata: Mapping[str, Any]) -> Model:
        observed = self.observation_model
        own: dict[str, Any] = {
            "features": self.pipeline.to_dict(),
            "liquids_cst": list(self.liquids_cst),
            "physics": {
                "version": VERSION,
                "container": self.container,
                "volume_m3": self.volume_m3,
                "ring_downs": self.ring_downs,
            },
        }
        if self.temperature_c:
            own["temperature_c"] = list(self.temperature_c)
        band_hz = np.array([[self.pipeline.band.low_hz, self.pipeline.band.high_hz]])
        shape = {"modes": np.array(self.modes), "outline_m": self.outline_m}
        return Model(
            ("log10_cst", observed.second.name),
            ("frequency_hz",),
            self.pipeline.output_names,
            np.array([np.log10(LIKELY_CST), observed.likely]),
            band_hz,
            band_hz.T,
            metadata={**metadata, **own},
            arrays=observed.to_arrays() | shape,
        )


def container_model(name: str) -> Model:
    """The uncalibrated model of a named container, for any rig and sensor."""
    return _uncalibrated(parse_container(name))


@lru_cache(maxsize=16)
def _uncalibrated(container: Container) -> Model:
    return PhysicalModel.of(theory_of(container)).to_model({"setup": {}})


@lru_cache(maxsize=16)
def physical_model(model: Model) -> PhysicalModel:
    """The reverse of `to_model`."""
    try:
        return _physical_model(model)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InputError(
            "the model's description of the liquid is damaged: train it again"
        ) from None


def _physical_model(model: Model) -> PhysicalModel:
    stored, arrays = model.metadata["physics"], model.arrays
    pipeline = stored_pipeline(model.metadata["features"])
    if not isinstance(pipeline, RunFeatures):
        raise TypeError(pipeline.kind)
    if stored.get("version", 1) > VERSION:
        raise InputError("the model's physics is newer than this release: upgrade active_tactile")
    second = WIDTH if stored.get("container") == ANY_UPRIGHT else FILL
    observed = ObservationModel.from_arrays(arrays, second, pipeline.band.shallow)
    if "bottle" in stored:
        shape = PhysicalModel.of(_theory_of_version_1(stored["bottle"], observed))
        name, modes, outline_m, volume_m3 = (
            shape.container,
            shape.modes,
            shape.outline_m,
            shape.volume_m3,
        )
    else:
        name, volume_m3 = str(stored["container"]), stored["volume_m3"]
        modes = Mode(*arrays["modes"].reshape(len(Mode._fields), len(FILLS)))
        outline_m = arrays["outline_m"].reshape(-1, 2)
    return PhysicalModel(
        pipeline,
        observed,
        name,
        modes,
        outline_m,
        float(volume_m3) if volume_m3 else None,
        tuple(map(float, model.metadata["liquids_cst"])),
        bool(stored["ring_downs"]),
        temperature_of(model),
    )


def _theory_of_version_1(bottle: str, observed: ObservationModel) -> Theory:
    if bottle:
        return theory_of(parse_container(bottle))
    state = np.array([[1.0, 0.5]])
    resonance = observed.expected(state[:, 0], state[:, 1]).resonance
    return theory_that_rings_so(state, np.exp(resonance[0, 0]))
