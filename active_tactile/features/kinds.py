"""The kinds of features that a model may name."""

import pkgutil
from collections.abc import Mapping
from typing import Any

from active_tactile.errors import InputError
from active_tactile.features.fourier import FourierFeatures
from active_tactile.features.oscillator import OscillatorFeatures
from active_tactile.features.paper import PaperFeatures
from active_tactile.features.pipeline import FeaturePipeline
from active_tactile.features.response import ResponseFeatures

KINDS: dict[str, type[FeaturePipeline]] = {
    each.kind: each
    for each in (OscillatorFeatures, FourierFeatures, PaperFeatures, ResponseFeatures)
}
# Loaded on demand, since they belong to a package above this one.
_OF_LIQUIDS = {"run": "active_tactile.viscosity.fit.features:RunFeatures"}


def register(kind: type[FeaturePipeline]) -> type[FeaturePipeline]:
    """A class decorator that makes a user's own features known under their `kind`."""
    if kind.kind in _OF_LIQUIDS or KINDS.setdefault(kind.kind, kind) is not kind:
        raise InputError(f"there are features called {kind.kind!r} already: choose another `kind`")
    return kind


def kind_named(name: object) -> type[FeaturePipeline]:
    if isinstance(name, str) and name in _OF_LIQUIDS:
        return pkgutil.resolve_name(_OF_LIQUIDS[name])
    if name == "slosh":
        raise InputError("`slosh` features are part of the physical model: leave out --features")
    if not isinstance(name, str) or name not in KINDS:
        raise InputError(
            f"unknown features {name!r}: choose from {', '.join(_OF_LIQUIDS | KINDS)}, "
            "or name the module that registers them"
        )
    return KINDS[name]


def stored_pipeline(stored: Mapping[str, Any]) -> FeaturePipeline:
    """The reverse of `to_dict`. Raises InputError for features that this release cannot compute."""
    kind = kind_named(stored.get("kind"))
    if stored.get("version") not in (kind.version, *kind.earlier_versions):
        raise InputError(
            f"the model's features are version {stored.get('version')!r}, and this release "
            f"computes version {kind.version}: upgrade active_tactile, or train the model again"
        )
    try:
        return kind.from_constants(stored.get("rig", {}))
    except (KeyError, TypeError, ValueError):
        raise InputError("the model's features lack the rig's constants: train it again") from None
