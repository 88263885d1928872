"""Recording labelled grasps on a running robot stack, for `record --rig robot`."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.node import Node

from active_tactile import msg
from active_tactile.errors import InputError, RunError
from active_tactile.features.grasp import Labels
from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.shake import Shake, ShakeProfile
from active_tactile.msg import Features, HandState, Label, Run
from active_tactile.nodes.clients.discovery import find_namespace
from active_tactile.nodes.clients.goal import GoalClient
from active_tactile.nodes.clients.hand import HandClient
from active_tactile.nodes.clients.stack import Stack
from active_tactile.nodes.interfaces import hand_topics, topics
from active_tactile.nodes.recorder import Recorder
from active_tactile.nodes.support.roster import Roster
from active_tactile.recordings.labels import REPEATED, label_fields
from active_tactile.setups import of_rig

_PATIENCE_S = 10.0
_BEATS_TO_MEET = 15


class RecordingClient:
    """The goals, a recorder of its own, and the `hand` if the rig has an SDH, all on `stack`."""

    def __init__(
        self, stack: Stack, namespace: str | None, bag: Path, resume: bool, further: Sequence[str]
    ) -> None:
        self._stack = stack
        namespace = namespace or find_namespace(stack)
        self.motors_on: bool | None = None
        self._label: Label | None = None
        self._recorder: Recorder | None = None
        settings = {"bag": str(bag), "resume": resume} | (
            {"further_topics": further} if further else {}
        )
        self._start_recorder = partial(
            stack.add, partial(Recorder, namespace=namespace), **settings
        )
        self._goals = stack.add(partial(GoalClient, namespace=namespace))
        node = stack.add(partial(Node, f"recording_client_{os.getpid()}", namespace=namespace))
        self._roster = Roster(node, ("recorder", "action_selector"), _PATIENCE_S, lambda: None)
        self._labels = topics.LABEL.publisher(node)
        self._heard: Counter[str] = Counter()
        topics.HEARTBEAT.subscribe(node, lambda beat: self._heard.update([beat.node]))
        topics.RUN.subscribe(node, self._on_run)
        hand_topics.STATE.subscribe(node, self._on_hand)
        if not stack.spin_until(self._has_met_the_stack, _PATIENCE_S):
            raise RunError(f"no whole stack answers in {namespace}: run `active-tactile doctor`")
        for rig in {"sim", "gazebo"} & {name.removesuffix("_rig") for name in self._heard}:
            raise InputError(f"{namespace} is a simulator's stack: record it with --rig {rig}")
        has_hand = self._heard["sdh_hand"] or self._heard["sdh_tactile"]
        self.hand = HandClient(stack, namespace) if has_hand else None
        if has_hand and not stack.spin_until(lambda: self.motors_on is not None, _PATIENCE_S):
            raise RunError(
                "the hand's joint controller does not answer: run `active-tactile doctor`"
            )

    @property
    def setup(self) -> dict[str, Any]:
        """What a model of this rig would depend on."""
        return of_rig(self._roster.setup)

    @property
    def ceiling(self) -> Ceiling:
        return Ceiling.from_setup(self._roster.setup)

    @property
    def usual(self) -> ShakeProfile:
        return ShakeProfile.from_setup(self._roster.setup)

    @property
    def bag_failure(self) -> str:
        return self._recorder.failure if self._recorder else ""

    def wait_until_ready(self) -> None:
        """Raise RunError unless a goal could run now."""
        self._goals.wait_until_ready(self._stack)

    def start_recording(self) -> None:
        """Make the bag. Doing so only once the stack is ready leaves no bag without frames."""
        self._recorder = self._recorder or self._start_recorder()
        if not self._stack.spin_until(lambda: not self._roster.problem(), _PATIENCE_S):
            raise RunError(self._roster.problem())

    def shake(
        self, labels: Labels, shakes: Sequence[Shake], on_shake: Callable[[Features], None]
    ) -> None:
        """Record one grasp. If it fails, its label says so."""
        self._label = Label(**label_fields(labels))
        try:
            self._goals.estimate(
                self._stack,
                shakes=[msg.Shake(**asdict(shake)) for shake in shakes],
                on_feedback=lambda feedback: on_shake(feedback.shake),
            )
        except RunError as failure:
            if str(failure) != "cancelled":  # It will be repeated, so nothing may train on it.
                self._label.others = label_fields({**labels, REPEATED: str(failure)})["others"]
                self._labels.publish(self._label)
            raise
        finally:
            self._label = None

    def _has_met_the_stack(self) -> bool:
        """Whether the arm's ceiling is known, and every node has had the time to be heard."""
        beats = min(self._heard["action_selector"], self._heard["preprocessor"])
        return beats >= _BEATS_TO_MEET

    def _on_run(self, run: Run) -> None:
        if self._label and run.running and run.run_id != self._label.run_id:
            self._label.header, self._label.run_id = run.header, run.run_id
            self._labels.publish(self._label)

    def _on_hand(self, state: HandState) -> None:
        self.motors_on = state.motors_on
