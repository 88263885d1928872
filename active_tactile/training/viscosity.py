"""From labelled grasps to a viscosity model, on whichever features serve the rig best."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from active_tactile.errors import InputError
from active_tactile.features.grasp import Grasp, grasp_traces
from active_tactile.features.pipeline import FeaturePipeline
from active_tactile.features.trace import Trace
from active_tactile.setups import differences
from active_tactile.training.fit import Fit, fit_model

_CONTENDERS = {"default": ("slosh", "oscillator", "fourier"), "paper": ("paper",)}
# Damping in a boundary layer grows as √ν, so the GP takes a power of ν in place of its logarithm.
_USUAL_FIT: dict[str, Any] = {"state_warp": 0.25}
# The slosh features are nearly straight in √ν, which lets three liquids span the range. Their
# errors are independent as they stand: the fill moves the resonance, and the pads the decay.
_SLOSH_FIT: dict[str, Any] = {"state_warp": 0.5}
_PROGRESS_STEPS = 100

Progress = Callable[[int, int], None]


@dataclass(frozen=True, eq=False)
class ViscosityFit(Fit):
    features: str  # which features were kept and why, in words


@dataclass
class TrainingShakes:
    """What training keeps of grasps: traces, which take a twentieth of their frames' memory."""

    traces: list[Trace] = field(default_factory=list)
    groups: list[int] = field(default_factory=list)  # each trace's grasp
    run_ids: list[str] = field(default_factory=list)
    viscosities_cst: list[float] = field(default_factory=list)
    setup: dict[str, Any] = field(default_factory=dict)
    left_out: int = 0

    @classmethod
    def of(cls, grasps: Iterable[Grasp]) -> "TrainingShakes":
        """Raises InputError unless they are of two liquids or more, on one set-up."""
        shakes = cls()
        for grasp in grasps:
            shakes._add(grasp)
        if not shakes.traces:
            raise InputError("no grasp has a sound shake: `active-tactile inspect BAG` says why")
        if len(set(shakes.viscosities_cst)) == 1:
            raise InputError(
                f"every usable grasp is of {shakes.viscosities_cst[0]:g} cSt: "
                "record at least two liquids"
            )
        return shakes

    def _add(self, grasp: Grasp) -> None:
        traces = grasp_traces(grasp)
        self.left_out += len(grasp.windows) - len(traces)
        if not traces:
            return
        if grasp.viscosity_cst is None or not 0 < grasp.viscosity_cst < math.inf:
            raise InputError(
                f"the grasp {grasp.run_id!r} needs a positive viscosity as its label, "
                f"not {grasp.viscosity_cst}"
            )
        if names := differences(self.setup, grasp.setup):
            raise InputError(
                f"the grasp {grasp.run_id!r} was recorded with another set-up than those before it "
                f"({names[0]} is {grasp.setup[names[0]]}, not {self.setup[names[0]]}): "
                "train one model for each set-up"
            )
        self.setup = grasp.setup | self.setup
        self.traces += traces
        self.groups += [len(self.run_ids)] * len(traces)
        self.run_ids.append(grasp.run_id)
        self.viscosities_cst.append(grasp.viscosity_cst)


def train_viscosity_model(
    grasps: Iterable[Grasp], preset: str = "default", progress: Progress | None = None
) -> ViscosityFit:
    """Fit a model to each kind of features, and keep the one that errs least on held-out grasps."""
    if preset not in _CONTENDERS:
        raise InputError(f"unknown preset {preset!r}: choose from {', '.join(_CONTENDERS)}")
    shakes, kinds = TrainingShakes.of(grasps), _CONTENDERS[preset]

    def report(finished: int, done: int, total: int) -> None:
        if progress is not None:
            steps = _PROGRESS_STEPS * (finished * total + done) // total
            progress(steps, _PROGRESS_STEPS * len(kinds))

    report(0, 0, 1)
    fits = {
        kind: fit_features(shakes, kind, preset, partial(report, finished))
        for finished, kind in enumerate(kinds)
    }
    errors = {kind: fit.held_out.mse[0] for kind, fit in fits.items()}
    best, *others = sorted(errors, key=errors.__getitem__)
    words = f"Features: {best}, with a squared error of {errors[best]:.3g} on held-out grasps"
    if others:
        words += ", against " + " and ".join(f"{errors[kind]:.3g} for {kind}" for kind in others)
    if shakes.left_out:
        words += f". Left out for a weak, lost or slipping grip: {shakes.left_out} of the shakes"
    return ViscosityFit(fits[best].model, fits[best].held_out, words + ".")


def fit_features(
    shakes: TrainingShakes, kind: str, preset: str = "default", progress: Progress | None = None
) -> Fit:
    """A model of log10 cSt on one kind of features, in which each grasp is a group."""
    pipeline = FeaturePipeline(kind).trained_on(shakes.traces)
    return fit_model(
        np.log10(shakes.viscosities_cst)[shakes.groups, None],
        [[trace.frequency_hz] for trace in shakes.traces],
        pipeline.values(shakes.traces),
        shakes.groups,
        state_names=["log10_cst"],
        action_names=["frequency_hz"],
        output_names=pipeline.output_names,
        preset=preset,
        metadata={
            "features": pipeline.to_dict(),
            "setup": shakes.setup,
            "groups": shakes.run_ids,
            "liquids_cst": sorted(set(shakes.viscosities_cst)),
        },
        progress=progress,
        **(_SLOSH_FIT if kind == "slosh" else _USUAL_FIT),
    )
