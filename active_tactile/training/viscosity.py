"""From labelled grasps to a viscosity model, on whichever features serve the rig best."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from active_tactile.errors import InputError
from active_tactile.features.grasp import Grasp, grasp_features
from active_tactile.features.pipeline import FeaturePipeline
from active_tactile.setups import differences
from active_tactile.training.fit import Fit, fit_model

# Boundary-layer damping grows as √ν, so the features are far smoother in ν^¼ than in log ν.
STATE_WARP = 0.25
_CONTENDERS = {"default": ("oscillator", "fourier"), "paper": ("paper",)}
_PROGRESS_STEPS = 100

Progress = Callable[[int, int], None]


@dataclass(frozen=True, eq=False)
class ViscosityFit(Fit):
    features: str  # which features were kept and why, in words


def train_viscosity_model(
    grasps: Iterable[Grasp], preset: str = "default", progress: Progress | None = None
) -> ViscosityFit:
    """Fit a model to each kind of features, and keep the one that errs least on held-out grasps."""
    if preset not in _CONTENDERS:
        raise InputError(f"unknown preset {preset!r}: choose from {', '.join(_CONTENDERS)}")
    shaken, kinds = [grasp for grasp in grasps if grasp.windows], _CONTENDERS[preset]

    def report(finished: int, done: int, total: int) -> None:
        if progress is not None:
            progress(
                _PROGRESS_STEPS * (finished * total + done) // total, _PROGRESS_STEPS * len(kinds)
            )

    fits = {
        kind: fit_features(shaken, FeaturePipeline(kind), preset, partial(report, finished))
        for finished, kind in enumerate(kinds)
    }
    errors = {kind: fit.held_out.mse[0] for kind, fit in fits.items()}
    best, *others = sorted(errors, key=errors.__getitem__)
    words = f"Features: {best}, with a squared error of {errors[best]:.3g} on held-out grasps"
    words += "".join(f", against {errors[kind]:.3g} for {kind}" for kind in others) + "."
    if (
        left_out := sum(len(grasp.windows) for grasp in shaken)
        - fits[best].model.metadata["shakes"]
    ):
        words += f" {left_out} shakes with a weak, lost or slipping grip are left out."
    return ViscosityFit(fits[best].model, fits[best].held_out, words)


def fit_features(
    grasps: Sequence[Grasp],
    pipeline: FeaturePipeline,
    preset: str = "default",
    progress: Progress | None = None,
) -> Fit:
    """A model of log10 cSt on one kind of features, in which each grasp is a group."""
    usable = [(grasp, *grasp_features(grasp, pipeline)) for grasp in grasps]
    usable = [entry for entry in usable if len(entry[1])]
    if not usable:
        raise InputError("no grasp has a sound shake: `active-tactile inspect BAG` says why")
    kept, frequencies_hz, values = zip(*usable, strict=True)
    viscosities_cst = np.array([_label(grasp) for grasp in kept])
    if np.ptp(viscosities_cst) == 0:
        raise InputError(
            f"every usable grasp is of {viscosities_cst[0]:g} cSt: record at least two liquids"
        )
    groups = np.repeat(np.arange(len(kept)), [len(shakes) for shakes in frequencies_hz])
    return fit_model(
        np.log10(viscosities_cst)[groups, None],
        np.concatenate(frequencies_hz)[:, None],
        np.concatenate(values),
        groups,
        state_names=["log10_cst"],
        action_names=["frequency_hz"],
        output_names=pipeline.output_names,
        preset=preset,
        state_warp=STATE_WARP,
        metadata={
            "features": pipeline.to_dict(),
            "setup": _common_setup(kept),
            "groups": [grasp.run_id for grasp in kept],
            "liquids_cst": np.unique(viscosities_cst).tolist(),
            "shakes": len(groups),
        },
        progress=progress,
    )


def _label(grasp: Grasp) -> float:
    if grasp.viscosity_cst is None or not 0 < grasp.viscosity_cst < math.inf:
        raise InputError(
            f"the grasp {grasp.run_id!r} needs a positive viscosity as its label, "
            f"not {grasp.viscosity_cst}"
        )
    return grasp.viscosity_cst


def _common_setup(grasps: Sequence[Grasp]) -> dict[str, Any]:
    setup: dict[str, Any] = {}
    for grasp in grasps:
        if names := differences(setup, grasp.setup):
            raise InputError(
                f"the grasp {grasp.run_id!r} was recorded with another set-up than those before it "
                f"({names[0]} is {grasp.setup[names[0]]}, not {setup[names[0]]}): "
                "train one model for each set-up"
            )
        setup = grasp.setup | setup
    return setup
