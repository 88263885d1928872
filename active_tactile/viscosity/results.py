"""A result in words, and as JSON."""

import math
from typing import Any

from active_tactile.probing import Estimate, Reading
from active_tactile.probing.reading import Measurement
from active_tactile.viscosity.quantities import (
    DECAY,
    FILL,
    MASS,
    RESONANCE,
    VISCOSITY,
    VOLUME,
    WIDTH,
)

_CONTENTS = {
    "liquid": "a liquid",
    "still": "still, as a solid, grains, a paste or a brimful bottle are",
    "empty": "empty",
}
# What a program asks first comes first: the amount, then the thickness.
_OF_A_CONTAINER = [one.name for one in (MASS, VOLUME, FILL, VISCOSITY, WIDTH, RESONANCE, DECAY)]


def findings(reading: Reading) -> list[str]:
    """A phrase for each quantity that is known."""
    found = [f"contents: {_CONTENTS[reading.contents]}"] if reading.contents else []
    if classes := reading.classification:
        ranked = sorted(classes.probabilities.items(), key=lambda item: -item[1])[:3]
        shown = ", ".join(f"{name} {percent(share)}" for name, share in ranked if share >= 0.005)
        found.append(f"{classes.quantity.title}: {shown}")
    first = _OF_A_CONTAINER if VISCOSITY.name in reading.estimates else []
    for name in dict.fromkeys([*first, *reading.estimates]):
        if (estimate := reading.estimates.get(name)) and not estimate.is_unknown:
            found.append(f"{_title(estimate)}: {_in_words(estimate)}")
    return found


def warnings(reading: Reading) -> tuple[str, ...]:
    """Why not to trust it. That still or empty contents have no viscosity is no such reason."""
    return reading.causes[:-1] if reading.contents in ("still", "empty") else reading.causes


def notes(reading: Reading) -> list[str]:
    found = [*reading.causes[len(warnings(reading)) :], *reading.notes]
    if reading.temperature_c:
        degrees = " to ".join(dict.fromkeys(f"{end:g}" for end in reading.temperature_c))
        found.append(f"the model was calibrated at {degrees} °C")
    return found


def summary(measurement: Measurement, container: str = "") -> dict[str, Any]:
    """A quantity NAME has the keys NAME and interval_NAME, but for the viscosity's interval_cst.

    What is not known is None, as is an end of an interval that is not finite.
    """
    reading, estimates = measurement.reading, measurement.reading.estimates
    found: dict[str, Any] = {}
    if VISCOSITY.name in estimates:
        found = {"container": container or None, "contents": reading.contents or None}
    for name in dict.fromkeys([*estimates, *(_OF_A_CONTAINER if found else [])]):
        interval = "interval_cst" if name == VISCOSITY.name else f"interval_{name}"
        found[name] = found[interval] = None
        if (estimate := estimates.get(name)) and not estimate.is_unknown:
            found[name] = estimate.value
            found[interval] = [end if math.isfinite(end) else None for end in estimate.interval]
    if classes := reading.classification:
        found[classes.quantity.name] = None if reading.outside_model else classes.likeliest
        found["probabilities"] = dict(classes.probabilities)
    return found | {
        "open_ends": {name: one.open_end for name, one in estimates.items() if one.open_end},
        "units": {name: estimate.quantity.unit for name, estimate in estimates.items()},
        "outside_model": reading.outside_model,
        "causes": list(reading.causes),
        "notes": list(reading.notes),
        "temperature_c": reading.temperature_c,
        "seconds": round(measurement.seconds, 3),
        "ending": measurement.ending,
        "shakes": [vars(shake) for shake in measurement.shakes],
    }


RESULT_KEYS = {
    *summary(Measurement(Reading(), (), 0.0)),
    "probabilities",
    "run_id",
    "labels",
    "runs",
}


def value_of(estimate: Estimate) -> str:
    low, high = estimate.interval
    return estimate.quantity.number(estimate.value, high - low)


def interval_of(estimate: Estimate) -> str:
    low, high = estimate.interval
    lower, upper = (estimate.quantity.number(end, high - low) for end in (low, high))
    ends = {"": f"{lower} to {upper}", "low": f"at most {upper}", "high": f"at least {lower}"}
    return ends[estimate.open_end]


def percent(share: float) -> str:
    return ">99%" if share > 0.99 else f"{share:.0%}"


def capital(phrase: str) -> str:
    return phrase[:1].upper() + phrase[1:]


def sentence(phrase: str) -> str:
    return f"{capital(phrase)}."


def _title(estimate: Estimate) -> str:
    titles = {DECAY.name: "decay of the slosh", RESONANCE.name: "resonance of the slosh"}
    return titles.get(estimate.quantity.name, estimate.quantity.title)


def _in_words(estimate: Estimate) -> str:
    quantity, (low, high) = estimate.quantity, estimate.interval
    if estimate.open_end:
        return f"{quantity.with_unit(interval_of(estimate))} (with 95% probability or more)"
    doubt = f"95% interval {interval_of(estimate)}" if low < high else "as given"
    return f"{quantity.with_unit(value_of(estimate))} ({doubt})"
