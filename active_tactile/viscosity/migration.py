"""A stored model of `slosh` features, which the one fit has replaced, as a physical model."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np

from active_tactile.errors import InputError
from active_tactile.hardware.shake import ShakeProfile
from active_tactile.inference import Model
from active_tactile.probing.stored import temperature_of
from active_tactile.viscosity.fit.features import RunValues
from active_tactile.viscosity.fit.unknowns import UNKNOWNS
from active_tactile.viscosity.quantities import FILL

_USUAL_FILL = 0.5
_FREQUENCIES = 9
# How far the logarithms of its decay and resonance are from the one fit's, on the same shakes.
_FITS_DIFFER = (0.03, 0.015)
_DEAD_BAND_RAD = 0.006  # The first release stored none, and had this.
_SLOW_CREEP_S = 4.0
# It learnt no depth, but how near a large wave comes to a sawtooth, as only very shallow ones do.
# A full sawtooth moves these unknowns so far: `train` finds that on the first release's bags.
_AT_SAWTOOTH = {"log_depth": -1.1, "steepening": -0.45, "lever_s2": -0.003}
_WAVE_SPREADS = (0.3, 0.08)  # Smooth waves say less of these than a sawtooth does.
# Unknowns of the one fit that it did not have. Their effects are in what it learnt of the decay.
_LACKED = (
    "narrow_hysteresis",
    "wide_hysteresis",
    "quick_creep",
    "eddies_per_s_rad",
    "contact_line_rad_per_s",
)


def migrated(model: Model) -> Model:
    """Any other model is returned as it is."""
    features = model.metadata.get("features")
    if not (isinstance(features, dict) and features.get("kind") == "slosh"):
        return model
    if model.state_names != ("log10_cst",) or len(model.action_names) > 1:
        raise InputError(
            "`slosh` features are gone, and only a model of the viscosity can be carried over: "
            "train this one again from its bags, without --features"
        )
    try:
        return _as_physical(model)
    except (KeyError, TypeError, ValueError):
        raise InputError("the model's record of its liquids is damaged: train it again") from None


@lru_cache(maxsize=4)
def _as_physical(model: Model) -> Model:
    """What it learnt of each liquid's decay and resonance stands for one calibrating grasp."""
    # Not at the top, or all who open a model would load scipy's splines.
    from active_tactile.viscosity.correction import corrected
    from active_tactile.viscosity.physical_model import PhysicalModel
    from active_tactile.viscosity.theory import theory_that_rings_so

    stored, (process, _) = model.metadata, model.gps
    liquids_cst = tuple(map(float, stored["liquids_cst"]))
    fill = float(stored.get(FILL.name, _USUAL_FILL))
    states = np.array([[np.log10(cst), fill] for cst in liquids_cst])
    (low_hz, high_hz), runs = model.action_range[0], []
    frequencies_hz = np.linspace(low_hz, high_hz, _FREQUENCIES)
    for log10_cst in states[:, 0]:
        means, variances = process.predict(np.c_[np.full(_FREQUENCIES, log10_cst), frequencies_hz])
        asinh_decay, log_rad_s = np.median(means, axis=0)
        stds = np.sqrt(variances.mean(axis=0) / _FREQUENCIES) * [np.cosh(asinh_decay), 1]
        pole = np.sinh(asinh_decay), np.exp(log_rad_s) / (2 * np.pi)
        runs.append(RunValues(*pole, stds[0], stds[1], 0, 1, 0, np.inf, 0))
    theory = theory_that_rings_so(states, np.array([run.resonance_hz for run in runs]))
    observed = corrected(theory, states, runs)
    deviations = np.hypot(observed.deviations.T, _FITS_DIFFER).T
    physical = replace(
        PhysicalModel.of(theory),
        pipeline=theory.pipeline(**_rig(stored["features"]["rig"])),
        observation_model=replace(observed, deviations=deviations),
        liquids_cst=liquids_cst,
        temperature_c=temperature_of(model),
    )
    setup = {k: v for k, v in stored.get("setup", {}).items() if k not in vars(ShakeProfile())}
    return physical.to_model({"setup": setup, "groups": stored.get("groups", [])})


def _rig(learnt: Mapping[str, float]) -> dict[str, tuple[float, float]]:
    """What it learnt of the sensor and the waves, as the fit's unknowns."""
    sawtooth = min(max(learnt["steepness"], 0), 1)
    spread = float(np.interp(sawtooth, (0, 1), _WAVE_SPREADS))
    waves = {
        name: (UNKNOWNS[name].mean + sawtooth * step, min(UNKNOWNS[name].spread, spread))
        for name, step in _AT_SAWTOOTH.items()
    }
    # Its eddies are the fit's bores, of which a cycle feels 8/3π.
    waves["bores_per_s_rad"] = learnt["eddies_per_rad_s"] * 3 * np.pi / 8, spread
    means = {
        "delay_s": learnt["delay_s"],
        "hysteresis": learnt["hysteresis"],
        "log_dead_band": np.log(learnt.get("dead_band_rad", _DEAD_BAND_RAD)),
        "slow_creep": learnt["creep_per_s"] * _SLOW_CREEP_S,
    } | dict.fromkeys(_LACKED, 0.0)
    return waves | {name: (mean, UNKNOWNS[name].least_spread) for name, mean in means.items()}
