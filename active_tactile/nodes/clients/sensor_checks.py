"""What `doctor` makes of a sensor that has a driver of its own. It only listens."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rclpy.node import Node

from active_tactile.hardware.checks.findings import Finding, problem
from active_tactile.nodes.clients.stack import Stack
from active_tactile.nodes.sensing.sensor_input import SensorInput, SensorSettings
from active_tactile.sensors.channels import flaws
from active_tactile.sensors.clocks import MAX_OFFSET_S
from active_tactile.wording import listed

_WAIT_S, _LISTEN_S = 3.0, 3.0
_LEAST_RATE_HZ = 19.0  # 20, as a timer keeps it
_OTHERWISE = "correct `sensor_fields` in the file given as --sensor"
_JOINT_TORQUES = ("franka", "lbr", "iiwa_ros2")  # the shipped sensors that read one, in N·m


@dataclass(frozen=True)
class Heard:
    """A few seconds of a sensor at rest, and what a model depends on."""

    times_s: NDArray[np.float64]
    samples: NDArray[np.float64]
    setup: dict[str, Any]
    is_wrench: bool
    is_joint_torque: bool


def check_sensor(
    stack: Stack, node: Node, settings: SensorSettings
) -> tuple[list[Finding], Heard | None]:
    """The findings, and the samples if they are of use."""
    stamps_s: list[float] = []
    ages_s: list[float] = []
    samples: list[NDArray[Any]] = []

    def take(stamp_ns: int, channels: NDArray[Any]) -> None:
        stamps_s.append(stamp_ns / 1e9)
        ages_s.append(time.time() - stamp_ns / 1e9)
        samples.append(channels)

    def heard() -> bool:
        source.connect()
        return bool(samples or source.flaw)

    source = SensorInput(node, settings, take)
    if stack.spin_until(heard, _WAIT_S) and samples:
        stack.spin_until(lambda: False, _LISTEN_S)
    sensor, counts = source.reader.sensor, sorted({len(sample) for sample in samples})
    if len(samples) < 2:
        silence = f"no samples on {source.topic}: start the sensor's driver, or set `sensor_topic`"
        return [problem("sensor", source.flaw or silence, _OTHERWISE)], None
    if len(counts) > 1:
        text = f"the samples on {source.topic} have {counts[0]} to {counts[-1]} channels"
        return [Finding("sensor", "problem", text, _OTHERWISE)], None
    if flaw := sensor.sample_flaw(samples[0]):
        return [problem("sensor", flaw, _OTHERWISE)], None
    frames = np.array(samples, dtype=float)
    found = [*_judge_timing(source, stamps_s, min(ages_s), counts[0]), *_judge(frames)]
    is_wrench = sensor.wrenches(frames) is not None
    is_torque = not is_wrench and (sensor.kind == "efforts" or settings.sensor in _JOINT_TORQUES)
    return found, Heard(np.array(stamps_s), frames, sensor.setup(counts[0]), is_wrench, is_torque)


def _judge_timing(
    source: SensorInput, stamps_s: list[float], age_s: float, channels: int
) -> Iterator[Finding]:
    if (span_s := stamps_s[-1] - stamps_s[0]) <= 0:
        text = f"the stamps on {source.topic} do not advance"
        yield Finding("sensor", "problem", text, "have the driver stamp each sample, or none")
        return
    rate_hz = (len(stamps_s) - 1) / span_s
    text = f"{source.topic} gives {channels} channels, {rate_hz:.0f} times a second"
    if rate_hz < _LEAST_RATE_HZ:
        yield Finding("sensor", "problem", text, "publish them at 20 Hz or more")
    else:
        yield Finding("sensor", "ok", text + ", stamped on arrival" * (not source.stamped))
    if abs(age_s) > MAX_OFFSET_S:
        text = f"its stamps are {abs(age_s):.2f} s off this computer's clock"
        yield Finding("sensor", "warning", text, "synchronise the computers with chrony or PTP")


def _judge(frames: NDArray[Any]) -> Iterator[Finding]:
    """At rest, a sound channel may be constant or dwell at one value. Not all of them, though."""
    lost, constant, _ = flaws(frames).values()
    if lost.all():
        yield Finding("sensor", "problem", "every channel reads NaN", _OTHERWISE)
    elif (lost | constant).all():
        remedy = "tap the bottle while `ros2 topic echo` shows them, and turn off any dead band"
        yield Finding("sensor", "warning", "no channel changes, not even by noise", remedy)
    elif lost.any():
        text = f"channels {listed(np.flatnonzero(lost).tolist())} read NaN"
        yield Finding("sensor", "warning", text, "leave them out of `sensor_fields`")
