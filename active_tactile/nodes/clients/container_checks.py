"""What `doctor` makes of a container: whether the arm can drive a slosh, and a sensor feel it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from active_tactile import meters
from active_tactile.hardware.arm.limits import MAX_FREQUENCY_HZ
from active_tactile.hardware.arm.posture import Posture
from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.checks.findings import Finding, problem
from active_tactile.nodes.clients.sensor_checks import Heard
from active_tactile.probing.stored import pipeline_of
from active_tactile.viscosity.containers import Container
from active_tactile.viscosity.feasibility import (
    GOOD_RATIO,
    LEAST_RATIO,
    USABLE_UPRIGHT_SHARE,
    YARDSTICK_CST,
    ExpectedSlosh,
    amplitude_noise,
)
from active_tactile.viscosity.fit.features import RunFeatures

_BETTER = "use a force-torque sensor at the wrist with less noise, or a wider container"


def check_drive(
    container: Container, ceiling: Ceiling, posture: Posture | None
) -> Iterator[Finding]:
    """The same reasons for which a goal is refused, and a grasp that only weakens the slosh."""
    upright = container.kind != "lying"
    fit = pipeline_of(meters.open_container(container.name))
    assert isinstance(fit, RunFeatures)
    unfit = [] if fit.band.shallow else ceiling.unfit_for(fit.band.high_hz)
    reasons = [posture.fault if posture else "", *unfit]
    for reason in filter(None, reasons):
        yield problem("container", reason, "")
    if posture is None:
        text = "without `joint_axes` and the arm at rest, the pose cannot be judged"
        yield Finding("container", "warning", text, "see that the rocking joint's axis is level")
    elif upright and posture.from_the_side and not posture.fault:
        text = "held from the side, an upright container sloshes about a seventh as much"
        remedy = f"grasp it from above, and add the line `rocking_joint: {posture.wrist_joint}`"
        yield Finding("container", "warning", text, remedy)
    elif not any(reasons):
        text = f"{posture.rocking_joint} can drive the slosh of {container} in this pose"
        yield Finding("container", "ok", text)


def check_feel(container: Container, ceiling: Ceiling, heard: Heard | None) -> Iterator[Finding]:
    """`heard` is None for the SDH's pads."""
    upright = container.kind != "lying"
    if heard is None or not (heard.is_wrench or heard.is_joint_torque):
        if upright:
            text = "touch has a dead band that may be larger than an upright container's slosh"
            remedy = "use a force-torque sensor at the wrist, or lay a long bottle on its side"
            yield Finding("sensor", "warning", text, remedy)
        return
    # A ceiling that is too low is named elsewhere, and is not the sensor's fault.
    raised = replace(ceiling, frequency_hz=MAX_FREQUENCY_HZ) if upright else ceiling
    slosh = ExpectedSlosh.of(container, raised)
    noise = amplitude_noise(heard.times_s, np.nan_to_num(heard.samples), slosh.resonance_hz)
    # Which axis will feel the slosh is not known yet, so the middle one of each kind stands in.
    if heard.is_wrench:
        signals, noise = [slosh.force_n, slosh.wrist_torque_nm], np.median(noise.reshape(2, 3), 1)
    else:
        signals, noise = [slosh.joint_torque_nm], np.median(noise, keepdims=True)
    if (noise < 1e-9).all():
        text = "it shows no noise at rest, so a dead band may hide the slosh"
        yield Finding("sensor", "warning", text, "turn that off in its driver")
        return
    ratio = (USABLE_UPRIGHT_SHARE if upright else 1) * float(
        np.linalg.norm(np.divide(signals, noise, np.zeros(len(noise)), where=noise > 1e-9))
    )
    text = (
        f"half full of {YARDSTICK_CST:g} cSt, {container} sloshes at {slosh.resonance_hz:.1f} Hz "
        f"with up to {1e3 * signals[-1]:.0f} mN·m, and a run would see {ratio:.0f} times its noise"
    )
    if ratio < LEAST_RATIO:
        yield Finding("sensor", "problem", f"{text}, too little for a viscosity", _BETTER)
    elif ratio < GOOD_RATIO:
        yield Finding("sensor", "warning", f"{text}, so intervals will be wide", _BETTER)
    elif heard.is_wrench:
        yield Finding("sensor", "ok", f"{text}, which is enough")
    if heard.is_joint_torque:
        hidden = "but a joint's friction, which no rest shows, may be several times that slosh"
        text = f"{text}, {hidden}" if ratio >= GOOD_RATIO else hidden.removeprefix("but ")
        yield Finding("sensor", "warning", text, "prefer a force-torque sensor at the wrist")
