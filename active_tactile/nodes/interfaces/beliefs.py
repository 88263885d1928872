"""Between a meter's readings and the messages that carry them."""

import math
from array import array
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from active_tactile import msg
from active_tactile.hardware.shake import Shake, ShakeProfile
from active_tactile.inference import Model
from active_tactile.nodes.interfaces import topics
from active_tactile.probing import Estimate, Quantity, Reading
from active_tactile.probing.reading import Classification, Measurement
from active_tactile.probing.stored import pipeline_of
from active_tactile.viscosity.quantities import FILL, VISCOSITY

_NO_INTERVAL = [math.nan, math.nan]


def shake_of(features: msg.Features, model: Model | None) -> Shake:
    setup = model.metadata.get("setup", {}) if model else {}
    return Shake.of(features, ShakeProfile.from_setup(setup))


def flaw_of(features: msg.Features, model: Model) -> str:
    """Why a model cannot take these features, or nothing."""
    pipeline = pipeline_of(model)
    name, count = pipeline.name, len(pipeline.output_names)
    if features.pipeline != name or len(features.values) != count:
        return (
            f"the model takes {count} `{name}` features, but got {len(features.values)} "
            f"`{features.pipeline}` ones. Give the preprocessor the same model"
        )
    shape = list(vars(shake_of(features, model)).values())
    if not np.isfinite([*shape, *features.values]).all():
        return f"shake {features.step + 1} holds a value that is not a finite number"
    if min(shape) < 0:
        return f"shake {features.step + 1} has a negative frequency, amplitude or time"
    return ""


def belief_message(reading: Reading, **fields: Any) -> msg.Belief:
    belief = msg.Belief(
        marginals=[_marginal(estimate) for estimate in reading.estimates.values()],
        contents=reading.contents,
        outside_model=reading.outside_model,
        causes=reading.causes,
        notes=reading.notes,
        temperature_c=_doubles(reading.temperature_c or ()),
        viscosity_cst=math.nan,
        interval_cst=_NO_INTERVAL,
        **fields,
    )
    if classes := reading.classification:
        named = msg.Marginal(name=classes.quantity.name, value=math.nan, interval=_NO_INTERVAL)
        named.classes = list(classes.probabilities)
        named.probabilities = _doubles(list(classes.probabilities.values()))
        belief.marginals.insert(0, named)
    if joint := reading.joint:
        belief.joint_first, belief.joint_second = _doubles(joint.first), _doubles(joint.second)
        belief.joint_density = array("f", np.asarray(joint.density, np.float32).tobytes())
    for one in belief.marginals:
        if one.name == VISCOSITY.name:
            belief.viscosity_cst, belief.interval_cst = one.value, one.interval
            belief.log10_cst, belief.density = one.states, one.density
    return belief


def measurement_of(belief: msg.Belief, seconds: float = 0.0, ending: str = "") -> Measurement:
    """Without the joint density. `seconds` default to what the shakes and their stamps show."""
    estimates, classification = {}, None
    for one in belief.marginals:
        if one.classes:
            probabilities = dict(zip(one.classes, one.probabilities, strict=True))
            quantity = Quantity(one.name, classes=tuple(one.classes))
            classification = Classification(quantity, probabilities)
        else:
            quantity = Quantity(one.name, one.unit, one.logarithmic)
            estimates[one.name] = Estimate(
                FILL if one.name == FILL.name else quantity,
                one.value,
                (float(one.interval[0]), float(one.interval[1])),
                np.asarray(one.states),
                np.asarray(one.density),
                one.open_end,
            )
    warm = belief.temperature_c
    temperature_c = (warm[0], warm[-1]) if warm else None
    causes, notes = tuple(belief.causes), tuple(belief.notes)
    reading = Reading(
        estimates, classification, None, causes, notes, temperature_c, belief.contents
    )
    shakes = tuple(map(Shake.of, belief.shakes))
    if shakes and not seconds:
        first, last = (topics.to_nanoseconds(belief.shakes[i].header.stamp) for i in (0, -1))
        between_s = shakes[0].period_s + (last - first) / 1e9
        seconds = max(between_s, sum(shake.period_s for shake in shakes))
    return Measurement(reading, shakes, seconds, ending)


def _marginal(estimate: Estimate) -> msg.Marginal:
    return msg.Marginal(
        name=estimate.quantity.name,
        unit=estimate.quantity.unit,
        value=float(estimate.value),
        interval=[float(end) for end in estimate.interval],
        open_end=estimate.open_end,
        logarithmic=estimate.quantity.logarithmic,
        states=_doubles(estimate.states),
        density=_doubles(estimate.density),
    )


def _doubles(values: ArrayLike) -> "array[float]":
    """rclpy takes an `array` as it is, and checks anything else value by value."""
    return array("d", np.asarray(values, dtype=np.float64).tobytes())
