"""What `doctor` makes of a model, given how the rig is set up."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from active_tactile import meters, setups
from active_tactile.errors import InputError
from active_tactile.hardware.checks.findings import Finding
from active_tactile.nodes.settings.models import NO_MODEL


def check_model(
    name: str, setup: dict[str, Any], joints: tuple[str, ...], features: str = ""
) -> Iterator[Finding]:
    """Whether the model opens, and was recorded with this set-up and at this pose."""
    anew = "`active-tactile record --rig robot` and `active-tactile train`"
    if name == NO_MODEL:
        text = "none is given, so each goal must name its container"
        yield Finding(
            "model", "warning", text, f"give --container or --model, or make one with {anew}"
        )
        return
    try:
        model = meters.open_model(name, features)
    except (InputError, OSError) as reason:
        yield Finding("model", "problem", str(reason), f"correct --model, or make one with {anew}")
        return
    recorded = setups.of_rig(model.metadata.get("setup", {}))
    if "rig" in recorded:
        recorded.setdefault("sensor", "sdh")
    differing = setups.differences(recorded, setup)
    for key in ("rig", "sensor"):
        if key in differing:
            text = (
                f"{name} was recorded with the {key} `{recorded[key]}`, and this is `{setup[key]}`"
            )
            yield Finding("model", "problem", text, f"make one here with {anew}")
            return
    for key in differing:
        if key != "pose_rad" or len(recorded[key]) != len(joints):
            text = f"{name} was recorded with {key} {recorded[key]}, which is now {setup[key]}"
            yield Finding("model", "problem", text, f"restore it, or make a new model with {anew}")
    if set(differing) <= {"pose_rad"}:
        yield Finding("model", "ok", f"{name} suits these settings")
    if "pose_rad" in setup and len(recorded.get("pose_rad", ())) == len(joints):
        yield _judge_pose(np.degrees(recorded["pose_rad"]), np.degrees(setup["pose_rad"]), joints)


def _judge_pose(wanted_deg: Any, actual_deg: Any, joints: tuple[str, ...]) -> Finding:
    gaps_deg = np.abs(wanted_deg - actual_deg)
    far = np.flatnonzero(gaps_deg > np.degrees(setups.POSE_TOLERANCE_RAD))
    text = f"the arm is {gaps_deg.max():.1f}° from the model's pose"
    if not len(far):
        return Finding("pose", "ok", text)
    moves = (f"{joints[i]} from {actual_deg[i]:.1f}° to {wanted_deg[i]:.1f}°" for i in far)
    return Finding("pose", "problem", text, f"move {', '.join(moves)}")
