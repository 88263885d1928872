"""From labelled grasps to a viscosity model: a physical one, or one learnt on other features."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from active_tactile.errors import InputError
from active_tactile.features.grasp import Grasp, grasp_traces
from active_tactile.features.pipeline import FeaturePipeline
from active_tactile.features.slosh import SloshFeatures
from active_tactile.hardware.shake import ShakeProfile
from active_tactile.inference import Model
from active_tactile.probing import stored
from active_tactile.setups import joined
from active_tactile.training.physical import PhysicalFit, Progress, Specimen, fit_physical_model
from active_tactile.viscosity.damping import BottleSize
from active_tactile.viscosity.quantities import FILL, VISCOSITY

if TYPE_CHECKING:
    from active_tactile.training.fit import Fit

USUAL_FILL = 0.5


@dataclass
class TrainingSet:
    """What training keeps of grasps: traces, which take a twentieth of their frames' memory."""

    specimens: list[Specimen] = field(default_factory=list)
    setup: dict[str, Any] = field(default_factory=dict)
    bottles: set[str] = field(default_factory=set)
    temperatures_c: list[float] = field(default_factory=list)
    without_fill: int = 0  # grasps, which are taken to be half full
    unsound_shakes: int = 0

    @classmethod
    def of(cls, grasps: Iterable[Grasp], pipeline: FeaturePipeline | None = None) -> "TrainingSet":
        """Raises InputError unless they are labelled, and on one set-up."""
        recorded = cls()
        for grasp in grasps:
            recorded._add(grasp, pipeline)
        if recorded.unsound_shakes and not recorded.specimens:
            raise InputError("no grasp has a sound shake: `active-tactile inspect BAG` says why")
        return recorded

    @property
    def metadata(self) -> dict[str, Any]:
        return {"setup": self.setup, "groups": [each.name for each in self.specimens]}

    def _add(self, grasp: Grasp, pipeline: FeaturePipeline | None) -> None:
        if pipeline and pipeline.opening_hz and any(not w.shake.duration_s for w in grasp.windows):
            raise InputError(
                f"{grasp.run_id} is a free ring-down, and `{pipeline.kind}` features need shakes: "
                "leave out --features and --preset"
            )
        traces, labels = grasp_traces(grasp, pipeline), grasp.labels
        self.unsound_shakes += len(grasp.windows) - len(traces)
        if not traces:
            return
        if grasp.viscosity_cst is None or not 0 < grasp.viscosity_cst < math.inf:
            raise InputError(
                f"the grasp {grasp.run_id!r} needs a positive viscosity as its label, "
                f"not {grasp.viscosity_cst}"
            )
        self.setup = joined(self.setup, grasp.setup, grasp.run_id)
        self.without_fill += FILL.name not in labels
        if "bottle" in labels:
            self.bottles.add(str(labels["bottle"]))
        if "temperature_c" in labels:
            self.temperatures_c.append(float(labels["temperature_c"]))
        fill = float(labels.get(FILL.name, USUAL_FILL))
        self.specimens.append(Specimen(grasp.run_id, grasp.viscosity_cst, fill, traces))


def train_physical_model(
    recorded: TrainingSet, bottle: BottleSize | None = None, progress: Progress | None = None
) -> tuple[Model, PhysicalFit]:
    """The bottle defaults to the one in the labels. With no grasps the model is uncalibrated."""
    if len(recorded.bottles) > 1:
        raise InputError(
            f"the grasps are of several bottles ({', '.join(sorted(recorded.bottles))}): "
            "train one model for each"
        )
    bottle = bottle or next(map(BottleSize.parse, recorded.bottles), None)
    fit = fit_physical_model(recorded.specimens, bottle, progress)
    warmth = recorded.temperatures_c
    model = replace(fit.model, temperature_c=(min(warmth), max(warmth)) if warmth else None)
    # It understands any shake, so the rig's usual one is no part of its set-up.
    setup = {key: value for key, value in recorded.setup.items() if key not in vars(ShakeProfile())}
    return model.to_model(recorded.metadata | {"setup": setup}), fit


def train_learnt_model(
    recorded: TrainingSet,
    pipeline: FeaturePipeline,
    preset: str = "default",
    progress: Progress | None = None,
) -> "Fit":
    """GPs of each shake's features, over log10 cSt and the frequency. Needs torch."""
    specimens = recorded.specimens
    liquids_cst = sorted({each.viscosity_cst for each in specimens})
    fills = {each.fill for each in specimens}
    shakes = [trace.commanded or trace.shake for each in specimens for trace in each.traces]
    if len(liquids_cst) < 2:
        raise InputError(f"`{pipeline.kind}` features need grasps of at least two liquids")
    if len(fills) > 1 or len({shake.profile for shake in shakes}) > 1:
        raise InputError(
            f"`{pipeline.kind}` features need one fill, and shakes that differ only in frequency: "
            "record with `active-tactile record --viscosity …`"
        )
    from active_tactile.training.fit import fit_model

    pipeline = pipeline.trained_on([each.traces for each in specimens])
    groups = np.repeat(np.arange(len(specimens)), [len(each.traces) for each in specimens])
    metadata = recorded.metadata | stored.describe([VISCOSITY], shakes, recorded.temperatures_c)
    metadata |= {"features": pipeline.to_dict(), "liquids_cst": liquids_cst}
    return fit_model(
        np.log10([each.viscosity_cst for each in specimens])[groups, None],
        np.array([[trace.frequency_hz] for each in specimens for trace in each.traces]),
        np.vstack([pipeline.values(each.traces) for each in specimens]),
        groups,
        state_names=["log10_cst"],
        action_names=["frequency_hz"],
        output_names=pipeline.output_names,
        preset=preset,
        metadata=metadata | ({} if recorded.without_fill else {FILL.name: min(fills)}),
        progress=progress,
        **_assumptions(pipeline, len(liquids_cst)),
    )


def _assumptions(pipeline: FeaturePipeline, liquids: int) -> dict[str, Any]:
    """What physics tells the GP. Damping grows as √ν, so it takes a power of ν for its input."""
    if not isinstance(pipeline, SloshFeatures):
        return {"state_warp": 0.25}
    return {
        "state_warp": 0.5,
        # These features are nearly straight in √ν. Few liquids cannot show that, and would leave
        # the gaps between them unknown; more liquids can show the small bends.
        "shortest_state_scale": 12 / max(liquids - 1, 2) ** 2,
        # Their errors are independent as they stand: the fill moves the resonance alone.
        "mix_outputs": False,
    }
