"""`active-tactile record --rig robot`: walks an operator through the specimens and the grasps."""

from __future__ import annotations

import argparse
import os
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any, NamedTuple

from active_tactile.cli.operators import Operator, PageOperator
from active_tactile.errors import InputError, RunError
from active_tactile.features.grasp import Labels
from active_tactile.hardware import confirmations
from active_tactile.hardware.shake import Shake
from active_tactile.recordings.plan import Plan, describe, identity
from active_tactile.setups import differences

if TYPE_CHECKING:
    from active_tactile.nodes.clients.recording import RecordingClient

_FAILURES_IN_A_ROW = 5
_HANDLING_S = 20.0  # a first guess at changing the grasp; after that it is measured


class _Grasp(NamedTuple):
    specimen: Labels
    number: int  # from 0
    shakes: list[Shake]


class _Recorded(NamedTuple):
    labels: Labels
    shakes: int
    setup: dict[str, Any]


def run(plan: Plan, arguments: argparse.Namespace) -> int:
    """Record what the bag still lacks of the plan, and return the plan's number of shakes."""
    from active_tactile.nodes.clients.recording import RecordingClient
    from active_tactile.nodes.clients.stack import open_stack
    from active_tactile.nodes.support.process import interruptions

    bag, namespace = arguments.output, arguments.namespace
    recorded = _recorded_so_far(bag, arguments.resume)
    with interruptions() as interrupted, open_stack(namespace, log_level="fatal") as stack:
        operator = (
            PageOperator(stack, interrupted, arguments.attended)
            if arguments.attended
            else Operator(stack, interrupted)
        )
        client = RecordingClient(stack, namespace, bag, arguments.resume, arguments.topic)
        planned = [
            _Grasp(specimen, number, plan.schedule(specimen, number, client.ceiling, client.usual))
            for specimen in plan.specimens
            for number in range(plan.grasps)
        ]
        if todo := [grasp for grasp in planned if not _is_among(grasp, recorded)]:
            setup = recorded[0].setup if recorded else {}
            _Session(client, operator, plan.grasps, setup).record(todo)
    return sum(len(grasp.shakes) for grasp in planned)


def _recorded_so_far(bag: Path, resume: bool) -> list[_Recorded]:
    from active_tactile.recordings.reading import read_grasps

    if not os.path.lexists(bag):
        return []
    if not resume:
        raise InputError(
            f"{bag} exists, and no recording is overwritten: add --resume to go on with it, "
            "or choose another name"
        )
    return [_Recorded(each.labels, len(each.windows), each.setup) for each in read_grasps([bag])]


def _is_among(grasp: _Grasp, recorded: list[_Recorded]) -> bool:
    whole = (each for each in recorded if each.shakes >= len(grasp.shakes))
    return grasp.number < sum(identity(each.labels) == identity(grasp.specimen) for each in whole)


class _Session:
    def __init__(
        self, client: RecordingClient, operator: Operator, grasps: int, setup: dict[str, Any]
    ) -> None:
        self._client, self._operator, self._grasps = client, operator, grasps
        self._setup = setup
        self._handling_s: list[float] = []

    def record(self, todo: list[_Grasp]) -> None:
        try:
            self._check_setup()
            for index, grasp in enumerate(todo):
                self._persist(grasp, todo[index + 1 :])
        except EOFError:
            self._farewell()
            raise InputError("nobody answered: this command needs an operator") from None
        except (KeyboardInterrupt, RunError):
            self._farewell()
            raise
        try:
            self._release()
        except (EOFError, KeyboardInterrupt, RunError):
            self._warn_of_motors()

    def _persist(self, grasp: _Grasp, later: list[_Grasp]) -> None:
        for failures in range(1, _FAILURES_IN_A_ROW + 1):
            self._operator.say(
                f"\n{describe(grasp.specimen)}, grasp {grasp.number + 1} of {self._grasps}; "
                f"{self._time_left([grasp, *later])}"
            )
            try:
                self._grasp(grasp, later)
            except (InputError, RunError) as reason:
                if self._client.bag_failure or failures == _FAILURES_IN_A_ROW:
                    raise RunError(self._client.bag_failure or str(reason)) from None
                self._operator.say(f"This grasp must be repeated: {reason}", warning=True)
            else:
                return

    def _grasp(self, grasp: _Grasp, later: list[_Grasp]) -> None:
        client, operator = self._client, self._operator
        began_s = time.monotonic()
        self._mount(f"the container of {describe(grasp.specimen)}")
        operator.confirm(confirmations.SHAKE)
        client.wait_until_ready()
        self._check_setup()
        self._setup = self._setup or client.setup
        client.start_recording()
        self._handling_s.append(time.monotonic() - began_s)

        def show(made: Any) -> None:
            left = self._time_left(later, grasp.shakes[made.step + 1 :])
            operator.say(
                f"  shake {made.step + 1} of {len(grasp.shakes)}, {made.frequency_hz:.2f} Hz: "
                + (f"dropped: {made.dropped}" if made.dropped else left)
            )

        operator.heed_interruption()  # One that came while the recorder started.
        client.shake(grasp.specimen, grasp.shakes, show)

    def _mount(self, bottle: str) -> None:
        if self._client.hand is None:
            self._operator.confirm(confirmations.mount(bottle))
            return
        self._release()
        self._operator.confirm(confirmations.grasp(bottle))
        self._client.hand.move(release=False)

    def _release(self) -> None:
        if self._client.hand and self._client.motors_on:
            self._operator.confirm(confirmations.RELEASE)
            self._client.hand.move(release=True)

    def _check_setup(self) -> None:
        now = self._client.setup
        for name in differences(self._setup, now):
            raise InputError(
                f"the grasps so far were recorded with {name} {self._setup[name]}, which is now "
                f"{now[name]}: restore it, or record into a new bag"
            )

    def _time_left(self, grasps: list[_Grasp], shakes: Sequence[Shake] = ()) -> str:
        shakes = [*shakes, *(shake for grasp in grasps for shake in grasp.shakes)]
        seconds = sum(shake.period_s for shake in shakes)
        seconds += len(grasps) * median(self._handling_s or [_HANDLING_S])
        return f"about {seconds / 60:.0f} min left" if seconds > 90 else f"{seconds:.0f} s left"

    def _farewell(self) -> None:
        self._operator.say(f"Nothing recorded is lost. To go on, {self._operator.RESUMING}.")
        self._warn_of_motors()

    def _warn_of_motors(self) -> None:
        if self._client.motors_on:
            self._operator.say(
                f"The hand stays closed, and its motors heat: {self._operator.RELEASING}.",
                warning=True,
            )
