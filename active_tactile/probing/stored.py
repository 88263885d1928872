"""What a model's metadata says of its experiment: features, quantities, shakes, temperature."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, astuple
from typing import Any

import numpy as np

from active_tactile.errors import InputError
from active_tactile.features.kinds import stored_pipeline
from active_tactile.features.pipeline import FeaturePipeline
from active_tactile.hardware.shake import Shake, ShakeProfile
from active_tactile.inference import Model
from active_tactile.probing.quantity import Quantity
from active_tactile.probing.space import ActionSpace

_SAME_HZ = 0.015  # Measured frequencies of one commanded shake lie closer than this,
_SAME_SHAPE = 0.08  # and its other fields within this share.


def describe(
    quantities: Sequence[Quantity], shakes: Iterable[Shake], temperatures_c: Sequence[float]
) -> dict[str, Any]:
    """The metadata that the other functions here read."""
    described = {
        "quantities": [
            asdict(one) | {"bounds": [end if math.isfinite(end) else None for end in one.bounds]}
            for one in quantities
        ],
        "shakes": [list(astuple(shake)) for shake in distinct(shakes)],
    }
    if temperatures_c:
        return described | {"temperature_c": [min(temperatures_c), max(temperatures_c)]}
    return described


def pipeline_of(model: Model) -> FeaturePipeline:
    """The features that a model takes. Raises InputError for a model of a table."""
    stored = model.metadata.get("features")
    if not isinstance(stored, dict):
        raise InputError(
            "the model has no tactile features, so it cannot be used on shakes: "
            "train one from bags with `active-tactile train BAG -o model.npz`"
        )
    pipeline = stored_pipeline(stored)
    # A later version of the features may have added outputs after those that the model knows.
    known = len(model.output_names) or None
    if model.output_names != pipeline.output_names[:known]:
        raise InputError(
            f"the model's outputs do not match the preprocessor's `{pipeline.name}` features: "
            "train it again with `active-tactile train`"
        )
    return pipeline


def quantities_of(model: Model) -> tuple[Quantity, ...]:
    """A model that describes none has its states' names, without units."""
    with _reading("quantities"):
        found = tuple(_quantity(**one) for one in model.metadata.get("quantities", ()))
    return found or tuple(map(Quantity, model.state_names))


def space_of(model: Model) -> ActionSpace:
    """The shakes that a learnt model was trained on."""
    with _reading("shakes"):
        if "shakes" in model.metadata:
            return ActionSpace(tuple(Shake(*map(float, one)) for one in model.metadata["shakes"]))
        usual = ShakeProfile.from_setup(model.metadata.get("setup", {}))
        plain, channels = model.gps  # Their inputs are rows of the training set.
        frequencies_hz = np.r_[plain.inputs[:, -1], channels.gp.inputs[:, -1]].tolist()
        return ActionSpace(distinct(map(usual.at, frequencies_hz)))


def temperature_of(model: Model) -> tuple[float, float] | None:
    """The lowest and highest in the labels of its calibration, if they had any."""
    if "temperature_c" not in model.metadata:
        return None
    with _reading("temperature"):
        low, high = map(float, model.metadata["temperature_c"])
    return low, high


def distinct(shakes: Iterable[Shake]) -> tuple[Shake, ...]:
    """One of each, in round numbers: measured shakes scatter about those that were asked for."""
    rows, found = np.array([astuple(shake) for shake in shakes]), []
    while len(rows):
        tolerances = np.r_[_SAME_HZ, _SAME_SHAPE * rows[0, 1:]]
        same = (np.abs(rows - rows[0]) <= tolerances).all(axis=1)
        frequency_hz, *shape = np.median(rows[same], axis=0).tolist()
        found.append((round(frequency_hz, 2), *(float(f"{value:.3g}") for value in shape)))
        rows = rows[~same]
    return tuple(Shake(*fields) for fields in sorted(set(found)))


def _quantity(bounds: Sequence[float | None], classes: Sequence[str], **others: Any) -> Quantity:
    low, high = bounds
    ends = (-math.inf if low is None else low, math.inf if high is None else high)
    return Quantity(bounds=ends, classes=tuple(classes), **others)


@contextmanager
def _reading(what: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (KeyError, TypeError, ValueError):
        raise InputError(f"the model's record of its {what} is damaged: train it again") from None
