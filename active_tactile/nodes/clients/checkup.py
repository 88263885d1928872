"""The checks of `doctor`, before a launch or on a running stack.

Running drivers own their ports, so they are asked in their place; and a running stack's parameters
stand in for any option that was not given.
"""

import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from rclpy.node import Node

from active_tactile.hardware.checks import findings
from active_tactile.hardware.checks.findings import Finding
from active_tactile.hardware.checks.hand_probes import faulty_texels
from active_tactile.hardware.sdh.pads import TEXELS
from active_tactile.nodes import arm_shaker, preprocessor, sdh_hand, sdh_tactile
from active_tactile.nodes.clients.arm_checks import check_arm
from active_tactile.nodes.clients.container_checks import check_drive, check_feel
from active_tactile.nodes.clients.discovery import running_in, the_only
from active_tactile.nodes.clients.model_checks import check_model
from active_tactile.nodes.clients.sensor_checks import check_sensor
from active_tactile.nodes.clients.stack import Stack, open_stack
from active_tactile.nodes.interfaces import hand_topics, topics
from active_tactile.nodes.settings.config_files import (
    check_names,
    check_readable,
    given_to,
    profile_path,
)
from active_tactile.nodes.settings.models import NO_MODEL
from active_tactile.nodes.support.roster import setup_of
from active_tactile.viscosity.containers import Container, parse_container

T = TypeVar("T")
_PATIENCE_S = 10.0
_FRAMES = 32
_USUAL_CONTAINER = "upright:6.4x20"
_SET_BY_THE_LAUNCH = ("isolated", "rig")
_BESIDE_THE_RIG = ("sdh_tactile", "sdh_hand", "arm_shaker")


@dataclass(frozen=True)
class Options:
    """The arguments of robot.launch.xml. None is the running stack's value, or else the default."""

    tactile_port: str | None = None
    hand_port: str | None = None
    arm: str | None = None
    sensor: str | None = None
    config: Path | None = None
    model: str | None = None
    namespace: str | None = None
    container: str | None = None


def check_rig(options: Options) -> Iterator[Finding]:
    """Every finding, as soon as it is made. Nothing is moved, and no setting is changed."""
    files = [profile_path("arm", options.arm or "lbr")]
    files += [profile_path("sensor", options.sensor)] if options.sensor else []
    files += [options.config] if options.config else []
    for file in files:
        check_readable(file)
    container = parse_container(options.container) if options.container else None
    with open_stack(options.namespace, log_level="fatal") as stack:
        with_drivers = running_in(stack, _BESIDE_THE_RIG)
        namespace = options.namespace or the_only(with_drivers or ["/"])
        yield from _Checkup(stack, namespace, options, files).findings(container)


def _port(option: str | None, in_file: str, device: str) -> str:
    """As the launch chooses it. A file's `port` that is a number is the console's."""
    return option or in_file * (not in_file.isdigit()) or f"/dev/sdh_{device}"


class _Checkup:
    def __init__(self, stack: Stack, namespace: str, options: Options, files: list[Path]) -> None:
        self._stack, self._options, self._files = stack, options, files
        self._node = node = stack.add(partial(Node, f"doctor_{os.getpid()}", namespace=namespace))
        self._parameters: dict[str, dict[str, Any]] = {}
        self._beats: dict[str, Any] = {}
        self._frames: list[Any] = []
        self._hand_states: list[Any] = []
        topics.PARAMETERS.subscribe(node, self._on_parameters)
        topics.HEARTBEAT.subscribe(node, lambda beat: self._beats.update({beat.node: beat}))
        topics.FRAMES.subscribe(node, self._frames.append)
        hand_topics.STATE.subscribe(node, self._hand_states.append)
        stack.spin_until(self._has_heard_all, _PATIENCE_S)

    def findings(self, container: Container | None) -> Iterator[Finding]:
        options = self._options
        if options.config:
            yield from check_names(options.config, self._node.get_namespace())
        arm = self._settings("arm_shaker", arm_shaker.Settings, bool(options.arm))
        sensing = self._settings("preprocessor", preprocessor.Settings, bool(options.sensor))
        setup: dict[str, Any] = {"rig": sensing.rig or "robot"} | asdict(arm.profile)
        heard, felt = None, True
        if sensing.sensor == "sdh":
            yield from self._check_hand(setup)
        if sensing.sensor != "sdh" or sensing.sensor_topic:
            found, heard = check_sensor(self._stack, self._node, sensing)
            setup |= heard.setup if heard else {}
            felt = all(finding.level != "problem" for finding in found)
            yield from found
        found, of_arm, readiness = check_arm(self._stack, self._node, arm)
        yield from found
        if all(finding.level != "problem" for finding in found):  # It has watched for longer.
            yield from self._refusals("arm_shaker", "arm")
        ceiling = (readiness and readiness.ceiling) or arm.ceiling
        if container and readiness:
            yield from check_drive(
                container, ceiling, arm.arm.posture(readiness.pose.commanded_rad)
            )
        if felt and container:
            yield from check_feel(container, ceiling, heard)
        elif felt and heard and heard.is_wrench:  # Its job may be another, so nothing is a problem.
            for finding in check_feel(parse_container(_USUAL_CONTAINER), ceiling, heard):
                yield replace(finding, level="warning") if finding.level == "problem" else finding
        selector = self._parameters.get("action_selector", {})
        if self._beats:
            for name in dict.fromkeys([*selector.get("required_nodes", []), "action_selector"]):
                if name not in self._beats:
                    text, remedy = f"{name} is not running", "see the output of the launch"
                    yield Finding("stack", "problem", text, remedy)
        if not (options.config or options.sensor):
            for beat in self._beats.values():
                setup |= setup_of(beat) or {}
        model = options.model or selector.get("model", NO_MODEL)
        if model != NO_MODEL or not container:  # A goal that names its container needs no model.
            yield from check_model(model, setup | of_arm, arm.joints, sensing.features)

    def _check_hand(self, setup: dict[str, Any]) -> Iterator[Finding]:
        options = self._options
        tactile = self._settings("sdh_tactile", sdh_tactile.Settings)
        hand = self._settings("sdh_hand", sdh_hand.Settings)
        setup |= asdict(tactile) | asdict(hand) | {"sensor": "sdh"}
        if self._owns("sdh_tactile", options.tactile_port):
            yield from self._ask("sdh_tactile", "pads")
            yield from self._judge_frames()
        else:
            yield from findings.check_tactile(_port(options.tactile_port, tactile.port, "tactile"))
        if self._owns("sdh_hand", options.hand_port):
            yield from self._ask("sdh_hand", "hand")
            for state in self._hand_states[-1:]:
                yield findings.judge_heat(max(state.temperatures_c), hand.temperature_limit_c)
        else:
            port = _port(options.hand_port, hand.port, "hand")
            yield from findings.check_joints(port, hand.temperature_limit_c)

    def _has_heard_all(self) -> bool:
        topic = self._node.resolve_topic_name(topics.HEARTBEAT.name)
        running = {beat.node_name for beat in self._node.get_publishers_info_by_topic(topic)}
        pads = self._beats.get("sdh_tactile")
        if pads is not None and sdh_tactile.LATE in pads.problem:
            return False  # That passes within seconds, unless the computer stays overloaded.
        streaming = pads is not None and not pads.problem
        return running <= self._beats.keys() & self._parameters.keys() and (
            len(self._frames) >= _FRAMES or not streaming
        )

    def _on_parameters(self, text: Any) -> None:
        record = json.loads(text.data)
        self._parameters[record["node"]] = record["parameters"]

    def _settings(self, name: str, settings: type[T], other_profile: bool = False) -> T:
        running = self._parameters.get(name, {})
        imposed = {key: running[key] for key in _SET_BY_THE_LAUNCH if key in running}
        files = self._files
        if other_profile:
            running = {}
        elif running and not self._options.arm:
            files = files[1:]  # The usual arm stands in for no running one.
        values = running | given_to(name, self._node.get_namespace(), files) | imposed
        return settings(**{k: tuple(v) if isinstance(v, list) else v for k, v in values.items()})

    def _owns(self, driver: str, port: str | None) -> bool:
        theirs = self._parameters.get(driver, {}).get("port")
        same = port is None or (theirs and os.path.realpath(port) == os.path.realpath(theirs))
        return driver in self._beats and bool(same)

    def _refusals(self, name: str, subject: str) -> Iterator[Finding]:
        if name in self._beats and (reason := self._beats[name].problem):
            yield findings.problem(subject, reason, "see the output of the launch")

    def _ask(self, driver: str, subject: str) -> Iterator[Finding]:
        yield from self._refusals(driver, subject)
        if not self._beats[driver].problem:
            port = self._parameters.get(driver, {}).get("port", "its port")
            yield Finding(subject, "ok", f"{driver} is ready on {port}")

    def _judge_frames(self) -> Iterator[Finding]:
        frames = [frame for frame in self._frames if len(frame.texels) == TEXELS][-_FRAMES:]
        if len(frames) > _FRAMES // 4:
            first_ns, last_ns = (topics.to_nanoseconds(frames[i].header.stamp) for i in (0, -1))
            yield findings.judge_frame_rate((len(frames) - 1) * 1e9 / max(last_ns - first_ns, 1))
            texels = np.array([frame.texels for frame in frames])
            loaded = int(np.count_nonzero(texels.min(axis=0)))
            yield from findings.judge_texels(*faulty_texels(texels), loaded)
