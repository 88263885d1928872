"""From a model and a user's settings to a meter and its closed loop."""

import pkgutil
from collections.abc import Mapping, Sequence
from typing import Any

from active_tactile.errors import InputError, RunError
from active_tactile.features import kinds
from active_tactile.features.pipeline import FeaturePipeline
from active_tactile.hardware.shake import Shake
from active_tactile.inference import METHODS, POLICIES, Model, load_model
from active_tactile.probing import ActionSpace, ClosedLoop, Limits, Meter, Reading, policies
from active_tactile.probing.estimator_meter import EstimatorMeter
from active_tactile.probing.stored import pipeline_of, quantities_of
from active_tactile.resources import model_path
from active_tactile.viscosity.migration import migrated
from active_tactile.viscosity.viscometer import Viscometer, measures_viscosity

Known = Mapping[str, float]


def open_model(name: str, features: str = "") -> Model:
    """A model of shakes, by its file or shipped name. `features` names a user's own, if it has."""
    if features:
        own_features(features)
    model = migrated(load_model(model_path(name)))
    pipeline_of(model)
    return model


def open_container(name: str) -> Model:
    """The uncalibrated model of a container, such as `upright`, `box:7x7.5x20` or `lying:25x8`."""
    # Not at the top, or every node would load scipy's splines.
    from active_tactile.viscosity.physical_model import container_model

    return container_model(name)


def open_meter(
    model: Model,
    method: str = "joint",
    policy: str = "active",
    seed: int = 0,
    known: Known | None = None,
) -> Meter:
    """A fresh meter of whatever the model measures."""
    if measures_viscosity(model):
        return Viscometer(model, method, policy, seed, known)
    return EstimatorMeter(model, method, policy, seed, known)


def methods_of(model: Model) -> tuple[str, ...]:
    """The paper's methods need GPs of numbers, and so take neither physics nor classes."""
    learnt = "physics" not in model.metadata
    return METHODS if learnt and not any(q.classes for q in quantities_of(model)) else METHODS[:1]


def open_loop(
    model: Model,
    limits: Limits | None = None,
    method: str = "joint",
    policy: str | policies.Policy = "active",
    seed: int = 0,
    known: Known | None = None,
) -> ClosedLoop:
    """A fresh run. `policy` may also be a user's own function, or name one as `module:function`."""
    if isinstance(policy, str) and policy in POLICIES:
        return ClosedLoop(open_meter(model, method, policy, seed, known), limits)
    meter, choose = open_meter(model, method, "active", seed, known), own_policy(policy)
    if opening_hz := pipeline_of(model).opening_hz:
        choose = policies.opening_with(meter.space.shakes[0].profile.at(opening_hz), choose)
    return ClosedLoop(meter, limits, choose)


def own_policy(given: str | policies.Policy) -> policies.Policy:
    """A user's function. Whatever goes wrong in it ends the run with one line."""
    form = f"policy must be {', '.join(POLICIES)} or module:function"
    function = _imported(given, form) if isinstance(given, str) else given
    name = given if isinstance(given, str) else getattr(given, "__name__", "given")

    def policy(space: ActionSpace, shakes: Sequence[Shake], reading: Reading) -> Shake | None:
        try:
            shake = function(space, shakes, reading) if space else None
        except Exception as error:
            raise RunError(f"the policy {name} raised {error!r}") from error
        if not isinstance(shake, Shake | None):
            raise RunError(f"the policy {name} returned a {type(shake).__name__}, not a Shake")
        return shake

    return policy


def own_features(name: str) -> type[FeaturePipeline]:
    """Import a user's kind of features and make it known to the models that have it."""
    kind = _imported(name, "features must be named as module:Class")
    if not (isinstance(kind, type) and issubclass(kind, FeaturePipeline)):
        raise InputError(f"{name} is no subclass of features.pipeline.FeaturePipeline")
    return kinds.register(kind)


def _imported(name: str, form: str) -> Any:
    if ":" not in name:
        raise InputError(f"{form}, not {name!r}")
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:
        raise InputError(
            f"cannot import {name} ({error}): check the name, and that its folder is on PYTHONPATH"
        ) from error
