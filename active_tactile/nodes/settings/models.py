"""The `model` parameter, which three nodes share."""

from dataclasses import dataclass

from active_tactile import meters
from active_tactile.inference import Model
from active_tactile.nodes.settings.parameters import parameter
from active_tactile.probing.stored import pipeline_of

NO_MODEL = "none"


@dataclass(frozen=True)
class ModelSettings:
    model: str = parameter(
        NO_MODEL, "For goals that name no container: a file, a shipped model, or `none`"
    )
    features: str = parameter("", "Your own features, as `module:Class`, if the model has them")


def open_model(settings: ModelSettings) -> Model | None:
    if settings.model == NO_MODEL:
        return None
    return meters.open_model(settings.model, settings.features)


def model_of_goal(container: str, launched: Model | None) -> Model | None:
    """Raises InputError for a name that is no container's."""
    return meters.open_container(container) if container else launched


def identity(model: Model | None) -> dict[str, str]:
    """What a node puts in its heartbeat, so that a stack with two models is noticed."""
    if model is None:
        return {"features": NO_MODEL, "model": NO_MODEL}
    return {"features": pipeline_of(model).name, "model": model.hash}
