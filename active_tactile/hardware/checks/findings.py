"""What `doctor` makes of the hand: findings, each with its remedy."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from active_tactile.hardware.checks.hand_probes import (
    probe_joints,
    probe_tactile,
    texel_name,
)
from active_tactile.hardware.sdh.pads import FRAME_RATE_HZ
from active_tactile.hardware.sdh.port import LinkError

_WARM_C = 5.0  # below the limit
_TEXELS_NAMED = 4
_COLON_OUTSIDE_CODE = re.compile(r": (?=(?:[^`]*`[^`]*`)*[^`]*$)")


@dataclass(frozen=True)
class Finding:
    """A `problem` stops a run or spoils it; a `warning` deserves a look."""

    subject: str
    level: Literal["ok", "warning", "problem"]
    text: str
    remedy: str = ""


def problem(subject: str, reason: str, otherwise: str) -> Finding:
    """From a reason worded as `cause: remedy`; `otherwise` is the remedy if it names none."""
    *causes, remedy = _COLON_OUTSIDE_CODE.split(reason)
    parts = (": ".join(causes), remedy) if causes else (reason, otherwise)
    return Finding(subject, "problem", *parts)


def check_tactile(port: str) -> Iterator[Finding]:
    """Connect to the tactile controller and stream for a second."""
    try:
        report = probe_tactile(port)
    except LinkError as error:
        yield problem("pads", str(error), "check the cable")
        return
    info = report.info
    yield Finding("pads", "ok", f"{port}: serial {info.serial_number}, firmware {info.firmware}")
    if info.threshold is None:
        yield Finding(
            "pads", "warning", "this firmware cannot set a threshold", "ask SCHUNK for 268 or later"
        )
    if report.damaged_packets:
        yield Finding(
            "pads",
            "warning",
            f"{report.damaged_packets} packets in a second were damaged",
            "check the cable's shield and ground, and keep it away from the motors' cables",
        )
    if report.masked_texels:
        yield Finding(
            "texels",
            "problem",
            f"switched off in the controller: {_named(report.masked_texels)}",
            "switch the hand off and on, which clears the mask",
        )
    yield judge_frame_rate(report.frame_rate_hz)
    yield from judge_texels(report.stuck_texels, report.dead_texels, report.loaded_texels)


def judge_frame_rate(rate_hz: float) -> Finding:
    text = f"{rate_hz:.1f} frames a second"
    if rate_hz >= 0.85 * FRAME_RATE_HZ:
        return Finding("pads", "ok", text)
    return Finding(
        "pads",
        "problem",
        f"{text}, not {FRAME_RATE_HZ}",
        "noise on untouched texels fills the line, so raise `threshold`; or mend the cable",
    )


def judge_texels(stuck: Sequence[int], dead: Sequence[int], loaded: int) -> Iterator[Finding]:
    for fault, texels in (("stuck", stuck), ("dead", dead)):
        if texels:
            yield Finding(
                "texels",
                "warning",
                f"{fault}: {_named(texels)}",
                "grasp the bottle elsewhere on that pad, or have the pad replaced",
            )
    if not loaded:
        yield Finding(
            "texels",
            "warning",
            "nothing touches the pads, and a dead texel shows only under load",
            "repeat this with the bottle held, or stroke each pad under `active-tactile touch`",
        )
    elif not (stuck or dead):
        yield Finding("texels", "ok", f"{loaded} are loaded, and none of them is dead or stuck")


def check_joints(port: str, limit_c: float) -> Iterator[Finding]:
    """Connect to the joint controller and read it."""
    try:
        report = probe_joints(port)
    except LinkError as error:
        yield problem("hand", str(error), "check the cable")
        return
    yield Finding("hand", "ok", f"{port}: firmware {report.firmware}")
    if not report.pose_mode:
        yield Finding(
            "hand",
            "warning",
            "another program left it in a velocity mode",
            "take out whatever it holds; sdh_hand selects pose mode before it moves",
        )
    if report.motors_on:
        yield Finding(
            "hand",
            "warning",
            "its motors are on, and nothing watches their heat",
            "launch the stack; `active-tactile hand release` switches them off",
        )
    yield judge_heat(max(report.temperatures_c.values()), limit_c)


def judge_heat(hottest_c: float, limit_c: float) -> Finding:
    text = f"{hottest_c:.0f} °C at its hottest; shaking stops at {limit_c:.0f} °C"
    if hottest_c < limit_c - _WARM_C:
        return Finding("hand", "ok", text)
    level: Literal["warning", "problem"] = "warning" if hottest_c < limit_c else "problem"
    return Finding("hand", level, text, "take the bottle, release, and let the hand cool")


def _named(texels: Sequence[int]) -> str:
    more = len(texels) - _TEXELS_NAMED
    names = "; ".join(texel_name(index) for index in texels[:_TEXELS_NAMED])
    return f"{names} and {more} more" if more > 0 else names
