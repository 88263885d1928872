"""Comparing how a rig is set up with how a model was recorded."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from active_tactile.errors import InputError

# Gravity's direction on the bottle is what matters, and an operator sets the pose by hand.
POSE_TOLERANCE_RAD = 0.03
# Heartbeats carry these too, but they may change without changing what the sensor feels.
_NOT_OF_THE_RIG = (
    "model",
    "features",
    "method",
    "seed",
    "ceiling",
    "posture",
    "simulated_contents",
    "only_records",
)
# What holds for a set-up that names its rig, but not these.
_PADS = {"sensor": "sdh"}
_FIRST_REVISION = {"simulator_revision": 1}


def of_rig(setup: Mapping[str, Any]) -> dict[str, Any]:
    """The part of the heartbeats' set-up that a model depends on."""
    return {name: value for name, value in setup.items() if name not in _NOT_OF_THE_RIG}


def differences(expected: Mapping[str, Any], actual: Mapping[str, Any]) -> list[str]:
    """The settings that both hold, but with different values."""
    return [
        name
        for name, value in expected.items()
        if name in actual and not _same(name, value, actual[name])
    ]


def joined(so_far: Mapping[str, Any], setup: Mapping[str, Any], run_id: str) -> dict[str, Any]:
    """The set-up of some grasps and one more. Raises InputError if they differ."""
    if details := _details(so_far, setup, _PADS | _FIRST_REVISION):
        raise InputError(
            f"the grasp {run_id!r} was recorded with another set-up than those before it "
            f"({details}): train one model for each set-up"
        )
    return {**setup, **so_far}


def mismatch(recorded: Mapping[str, Any], actual: Mapping[str, Any]) -> str:
    """Why a model that was `recorded` so must not run on this rig; empty if it may."""
    unreported = dict.fromkeys(of_rig(recorded), "not reported")
    if not (details := _details(recorded, unreported | _with_implied(actual, _PADS), _PADS)):
        return ""
    rig = actual.get("rig", "robot")
    simulated_wrist = rig in ("sim", "gazebo") and actual.get("sensor") == "wrench"
    sensor = " --sensor wrist" if simulated_wrist else ""
    return (
        f"the model was recorded with another set-up: {details}. Restore that set-up, or make a "
        f"model for this one with `active-tactile record --rig {rig}{sensor}` "
        "and `active-tactile train`"
    )


def doubt(recorded: Mapping[str, Any], actual: Mapping[str, Any]) -> str:
    """Why a result from shakes on this set-up is not to be trusted, by what the set-up states."""
    details = _details(recorded, actual, _PADS | _FIRST_REVISION)
    return f"the model was recorded with another set-up: {details}" if details else ""


def _details(
    recorded: Mapping[str, Any], actual: Mapping[str, Any], implied: Mapping[str, Any]
) -> str:
    recorded, actual = _with_implied(of_rig(recorded), implied), _with_implied(actual, implied)
    names = differences(recorded, actual)
    # On another rig or sensor, the rest is beside the point.
    names = sorted({"rig", "sensor"}.intersection(names))[:1] or names
    return "; ".join(
        f"{name} was {_show(recorded[name])} and is now {_show(actual[name])}" for name in names
    )


def _with_implied(setup: Mapping[str, Any], implied: Mapping[str, Any]) -> dict[str, Any]:
    return {**implied, **setup} if "rig" in setup else dict(setup)


def _same(name: str, first: Any, second: Any) -> bool:
    if isinstance(first, str) or isinstance(second, str):
        return first == second
    tolerance = POSE_TOLERANCE_RAD if name == "pose_rad" else 1e-6
    return np.shape(first) == np.shape(second) and np.allclose(first, second, 0, tolerance)


def _show(value: Any) -> Any:
    return value if isinstance(value, str) else np.round(value, 3).tolist()
