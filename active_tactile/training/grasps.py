"""The training set: labelled grasps, and the quantities that their labels name."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from active_tactile import setups
from active_tactile.errors import InputError
from active_tactile.features.grasp import Grasp, Labels, grasp_traces
from active_tactile.features.pipeline import FeaturePipeline
from active_tactile.features.trace import Trace
from active_tactile.probing.quantity import Quantity, class_name
from active_tactile.recordings.labels import TEMPERATURE
from active_tactile.viscosity.quantities import FILL, VISCOSITY
from active_tactile.wording import listed, printable

USUAL_FILL = 0.5  # of a grasp whose labels have none
_NEVER_NEGATIVE = ("kg", "g", "ml", "L")
_LOGARITHMIC_SPAN = 100


@dataclass
class TrainingSet:
    """What training keeps of grasps: traces, which take a twentieth of their frames' memory."""

    traces: list[list[Trace]] = field(default_factory=list)
    run_ids: list[str] = field(default_factory=list)
    labels: list[Labels] = field(default_factory=list)
    setup: dict[str, Any] = field(default_factory=dict)
    unusable: list[str] = field(default_factory=list)  # why, for each such shake

    @classmethod
    def of(cls, grasps: Iterable[Grasp], pipeline: FeaturePipeline | None = None) -> Self:
        """Raises InputError unless they have sound shakes, all on one set-up."""
        kept = cls()
        for grasp in grasps:
            traces = grasp_traces(grasp, pipeline)
            kept.unusable += [dropped.reason for dropped in grasp.dropped]
            kept.unusable += ["the grip or the sensor is unsound"] * (
                len(grasp.windows) - len(traces)
            )
            if (
                pipeline
                and pipeline.opening_hz
                and any(not w.shake.duration_s for w in grasp.windows)
            ):
                raise InputError(
                    f"{grasp.run_id} is a free ring-down, and `{pipeline.kind}` features need "
                    "shakes: leave out --features and --preset"
                )
            if traces:
                kept.setup = setups.joined(kept.setup, grasp.setup, grasp.run_id)
                kept.traces.append(traces)
                kept.run_ids.append(grasp.run_id)
                kept.labels.append(grasp.labels)
        if not kept.traces:
            raise InputError(
                ": ".join(
                    ["there is no sound shake to train on", *map(printable, kept.unusable[:1])]
                )
                + ". `active-tactile inspect BAG` shows what a bag holds"
            )
        return kept

    @property
    def metadata(self) -> dict[str, Any]:
        return {"setup": self.setup, "groups": self.run_ids}

    @property
    def temperatures_c(self) -> list[float]:
        return [float(labels[TEMPERATURE]) for labels in self.labels if TEMPERATURE in labels]

    @property
    def without_fill(self) -> int:
        return sum(FILL.name not in labels for labels in self.labels)

    def liquids(self) -> NDArray[np.float64]:
        """(grasps, 2): the viscosity in cSt and the fill. Raises InputError for a bad label."""
        for run_id, labels in zip(self.run_ids, self.labels, strict=True):
            if VISCOSITY.name not in labels:
                raise InputError(
                    f"the grasp {run_id!r} has no label: give --viscosity CST, or "
                    "--label NAME=CST for a grasp or a bag, or --leave-out NAME"
                )
            if not 0 < float(labels[VISCOSITY.name]) < math.inf:
                raise InputError(
                    f"the grasp {run_id!r} needs a positive viscosity as its label, "
                    f"not {labels[VISCOSITY.name]}"
                )
        rows = [(each[VISCOSITY.name], each.get(FILL.name, USUAL_FILL)) for each in self.labels]
        return np.array(rows, dtype=float).reshape(-1, 2)

    def quantities(self, names: Sequence[str] = (), classes: bool = False) -> tuple[Quantity, ...]:
        """Those of the labels `names`, by default of the one that differs between the grasps.

        Text names a class, and so does a number with `classes`.
        """
        found = tuple(_quantity(name, self, classes) for name in names or [_varying(self)])
        if len(found) > 1 and any(quantity.classes for quantity in found):
            raise InputError("a model estimates numbers or one class, not both: train one for each")
        return found


def _varying(grasps: TrainingSet) -> str:
    names = {name for labels in grasps.labels for name in labels} - {TEMPERATURE}
    varying = sorted(n for n in names if len({labels.get(n) for labels in grasps.labels}) > 1)
    if len(varying) > 1:
        raise InputError(f"the labels {listed(varying)} all vary: choose with --state or --classes")
    if not varying:
        raise InputError("no label differs between the grasps: record at least two objects")
    return varying[0]


def _quantity(name: str, grasps: TrainingSet, classes: bool) -> Quantity:
    for run_id, labels in zip(grasps.run_ids, grasps.labels, strict=True):
        if name not in labels:
            has = f"only {listed(list(labels))}" if labels else "none at all"
            raise InputError(f"the grasp {run_id!r} has no label {name}, {has}: see --corrections")
    values = [labels[name] for labels in grasps.labels]
    if len(set(values)) == 1:
        raise InputError(f"every grasp has the same {name}: record at least two objects")
    texts = [value for value in values if isinstance(value, str)]
    if classes or len(texts) == len(values):
        return Quantity(name, classes=tuple(dict.fromkeys(map(class_name, values))))
    if texts:
        raise InputError(f"{name} is a number for some grasps, but {texts[0]!r} for another")
    if usual := {quantity.name: quantity for quantity in (VISCOSITY, FILL)}.get(name):
        return usual
    quantity, low, high = Quantity.named(name), min(map(float, values)), max(map(float, values))
    if low > 0 and high > _LOGARITHMIC_SPAN * low:
        return replace(quantity, logarithmic=True)
    positive = low >= 0 and quantity.unit in _NEVER_NEGATIVE
    return replace(quantity, bounds=(0.0, math.inf)) if positive else quantity
