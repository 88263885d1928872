"""What the page is told of a measurement, whatever its sensor and its quantities."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from contourpy import contour_generator
from numpy.typing import ArrayLike

from active_tactile.console.container_view import container_view
from active_tactile.console.task_views import View, fields
from active_tactile.hardware.sdh.pads import COLUMNS, PADS
from active_tactile.probing import Estimate
from active_tactile.probing.reading import JointDensity, Measurement
from active_tactile.viscosity import results

REGIONS = (0.95, 0.8, 0.5)
_UNSHOWN_TAIL = 0.002
_MARGIN = 0.15
_CURVE_POINTS = 160
_SIGNAL_S, _SIGNAL_POINTS_PER_S = 45.0, 40


def belief(measurement: Measurement, joint: JointDensity | None, container: str = "") -> View:
    reading = measurement.reading
    classes = reading.classification
    if any(one.is_unknown for one in list(reading.estimates.values())[:2]):
        joint = None
    return {
        "contents": reading.contents,
        "container": container_view(container, reading),
        "estimates": [_estimate(one) for one in reading.estimates.values() if not one.is_unknown],
        "classes": classes
        and {
            "title": classes.quantity.title,
            "ranked": sorted(classes.probabilities.items(), key=lambda item: -item[1]),
        },
        "regions": [_outlines(joint, mass) for mass in REGIONS] if joint else [],
        "causes": results.warnings(reading),
        "notes": results.notes(reading),
        "shakes": len(measurement.shakes),
        "seconds": measurement.seconds,
    }


def _estimate(estimate: Estimate) -> View:
    low, high = estimate.interval
    quantity = replace(estimate.quantity, unit=estimate.quantity.unit.replace("1/", "per "))
    value = {"low": high, "high": low}.get(estimate.open_end, estimate.value)
    view = fields(quantity, "name", "title", "unit", "logarithmic", "is_share") | {
        "value": estimate.value,
        "interval": estimate.interval,
        "bound": {"low": "at most", "high": "at least"}.get(estimate.open_end, ""),
        "text": quantity.with_unit(quantity.number(value, high - low)),
        "span": quantity.span(low, high) if low < high else "",
    }
    if len(estimate.states) < 2:
        return view
    states = np.linspace(*_where_it_lies(estimate), _CURVE_POINTS)
    density = np.interp(states, estimate.states, estimate.density, 0, 0)
    return view | {
        "range": states[[0, -1]].tolist(),
        "density": _rounded(density / (density.max() or 1)),
    }


def _where_it_lies(estimate: Estimate) -> tuple[float, float]:
    """The states that hold nearly all the mass, and the interval, with a margin."""
    mass = np.cumsum(estimate.density * np.gradient(estimate.states))
    tails = np.interp([_UNSHOWN_TAIL, 1 - _UNSHOWN_TAIL], mass / mass[-1], estimate.states)
    ends = np.append(tails, estimate.quantity.to_state(estimate.interval))
    margin = _MARGIN * np.ptp(ends)
    return max(ends.min() - margin, estimate.states[0]), min(
        ends.max() + margin, estimate.states[-1]
    )


def _outlines(joint: JointDensity, mass: float) -> list[list[list[float]]]:
    """Closed outlines of the smallest region that holds this share of the mass."""
    order = np.argsort(-joint.density, axis=None)
    masses = joint.density * np.outer(np.gradient(joint.first), np.gradient(joint.second))
    held = np.cumsum(masses.ravel()[order])
    level = joint.density.ravel()[order][np.searchsorted(held, mass * held[-1])]
    # A rim of zeros closes the outlines that meet the grid's edge.
    first, second = (np.pad(states, 1, "edge") for states in (joint.first, joint.second))
    contours = contour_generator(first, second, np.pad(joint.density.T, 1))
    return [np.asarray(line).tolist() for line in contours.lines(0.999 * level)]


def signal(shakes: Sequence[tuple[float, Any]]) -> View:
    """The last of one run's ShakeSignals, each with the time of its stamp in seconds."""
    first_s, last_s = shakes[0][0], shakes[-1][0]
    shown = []
    for stamp_s, shake in shakes:
        if last_s - stamp_s < _SIGNAL_S and len(shake.times_s) > 1:
            times_s = np.asarray(shake.times_s, float) + (stamp_s - first_s)
            every = max(round(len(times_s) / (_SIGNAL_POINTS_PER_S * np.ptp(times_s) + 1)), 1)
            curves = fields(shake, "angles_rad", "signal", "fit") | {"times_s": times_s}
            thinned = {name: _rounded(values[::every]) for name, values in curves.items()}
            shown.append(thinned | {"step": shake.step})
    return {"run_id": shakes[-1][1].run_id, "shakes": shown}


def information(message: Any) -> View:
    return fields(message, "run_id", "step", "reason") | {
        "shake": fields(message.shake, "frequency_hz", "amplitude_rad", "duration_s", "rest_s"),
        "frequencies_hz": _rounded(message.frequencies_hz),
        "nats": _rounded(message.information_nats),
    }


def features(message: Any) -> View:
    return fields(message, "run_id", "step", "dropped")


def layout() -> list[View]:
    return [
        fields(pad, "finger", "link", "start", "rows")
        | {"columns": COLUMNS, "exists": pad.exists.ravel().tolist()}
        for pad in PADS
    ]


def _rounded(values: ArrayLike) -> list[float]:
    """JSON has no NaN or infinity."""
    finite = np.nan_to_num(np.asarray(values, dtype=float), posinf=0, neginf=0)
    return [float(f"{value:.5g}") for value in finite]
