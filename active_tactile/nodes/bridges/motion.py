"""Moves the arm and the hand for a page, for as long as that page could stop them."""

import time
import uuid
from collections.abc import Callable
from typing import Any

from action_msgs.srv import CancelGoal
from rclpy.action import ActionClient
from rclpy.task import Future
from std_srvs.srv import Trigger
from unique_identifier_msgs.msg import UUID

from active_tactile.action import EstimateViscosity, Grasp
from active_tactile.console.calibration import Calibration, record_options
from active_tactile.console.pages import Request
from active_tactile.console.watch import SELECTOR, SHUT_DOWN, RunWatch
from active_tactile.errors import InputError
from active_tactile.hardware import confirmations
from active_tactile.nodes.bridges.bridge import Bridge
from active_tactile.nodes.interfaces import hand_topics, topics
from active_tactile.nodes.support.leases import LeaseHolder
from active_tactile.viscosity.containers import parse_container

_PAGE_GONE = "the page that started it was closed, or lost its link"
_TIMEOUTS_TO_RETURN = 2  # Long enough for a page to be reloaded.
_FAREWELL_S = 0.5


class _Action:
    """An action of one node, and the one goal that the console may have sent it."""

    def __init__(self, bridge: Bridge, action: topics.Interface, server: str) -> None:
        self._bridge, self.server = bridge, server
        self._client = ActionClient(bridge.node, action.type, action.name)
        # Unlike the action client, the bare service can also cancel a goal that another sent.
        self.cancels = bridge.node.create_client(CancelGoal, f"{action.name}/_action/cancel_goal")
        self._goal: UUID | None = None
        self._request: Request | None = None

    @property
    def is_served(self) -> bool:
        return self.server in self._bridge.stack and self._client.server_is_ready()

    @property
    def is_busy(self) -> bool:
        return self._goal is not None

    def send(self, goal: Any, request: Request, refusal_in: Callable[[Any], str]) -> None:
        """The page gets its receipt when the goal has ended."""
        if not self.is_served:  # A goal must never wait for a node that starts later.
            raise InputError(f"{self.server} is not running in this namespace.")
        self._goal = own = UUID(uuid=list(uuid.uuid4().bytes))
        self._request = request

        def on_result(future: Future) -> None:
            if self._goal is own:
                self._forget(refusal_in(future.result().result))

        def on_accepted(future: Future) -> None:
            if self._goal is not own:  # Its cancellation may have overtaken it.
                future.result().cancel_goal_async()
            future.result().get_result_async().add_done_callback(on_result)

        self._client.send_goal_async(goal, goal_uuid=own).add_done_callback(on_accepted)

    def abandon(self, refusal: str = "") -> None:
        """Cancel the console's own goal, if it has one."""
        if self._goal is not None:
            cancel = CancelGoal.Request()
            cancel.goal_info.goal_id = self._goal
            self.cancels.call_async(cancel)
            self._forget(refusal)

    def destroy(self) -> None:
        self._client.destroy()

    def _forget(self, refusal: str) -> None:
        assert self._request
        self._goal = None
        self._request.reply(refusal)


def _container_of(fields: dict[str, Any]) -> dict[str, Any]:
    """The goal's fields, from the page's. With no name, the launch's model measures."""
    name, empty_g = str(fields.get("container", "")), fields.get("empty_g", 0)
    if not (isinstance(empty_g, int | float) and 0 <= empty_g < 1e6):
        raise InputError("Give the container's own mass in grams, or leave it out.")
    return {"container": name and parse_container(name).name, "empty_g": float(empty_g)}


class Motion:
    def __init__(self, bridge: Bridge, run: RunWatch) -> None:
        self._bridge, self._run = bridge, run
        self.arm = _Action(bridge, topics.ESTIMATE, SELECTOR)
        self.hand = _Action(bridge, hand_topics.GRASP, "sdh_hand")
        self._tares = bridge.node.create_client(Trigger, topics.TARE.name)
        self._lease = LeaseHolder(bridge.node)
        self._calibration: Calibration | None = None
        self._owner, self._owner_heard_s = "", 0.0
        self._was_open = False
        asked = {"start": confirmations.SHAKE, "grasp": confirmations.grasp()}
        asked |= {"release": confirmations.RELEASE, "tare": confirmations.TARE}
        bridge.server.publish("confirmations", {verb: one._asdict() for verb, one in asked.items()})

    @property
    def is_busy(self) -> bool:
        calibrating = bool(self._calibration and self._calibration.is_running)
        return self.arm.is_busy or self.hand.is_busy or calibrating

    def obey(self, request: Request) -> None:
        fields = request.fields
        match fields:
            case {"verb": "stop"}:
                self._stop(request)
                return
            case {"verb": "confirm"} if self._calibration:
                self._calibration.confirm(fields.get("question"))
                self._show_calibration()  # Before the receipt, or the question would come back.
                request.reply("")
            case {"verb": "choose"}:
                _container_of(fields)
                request.reply("")
                return
            case _ if self.is_busy or self._run.phase == "running":
                raise InputError("Something is already under way. Wait for it, or stop it.")
            case {"verb": "start"}:
                goal = EstimateViscosity.Goal(**_container_of(fields), lease=self._lease.take())
                self._was_open = False
                # A goal that became a run tells its reason there.
                self.arm.send(goal, request, lambda result: "" if result.run_id else result.reason)
            case {"verb": "tare"}:
                self._bridge.call(self._tares, Trigger.Request(), request)
            case {"verb": "grasp" | "release" as verb}:
                self.hand.send(
                    Grasp.Goal(release=verb == "release"), request, lambda end: end.reason
                )
            case {"verb": "calibrate", "form": dict(form)}:
                namespace = self._bridge.node.get_namespace()
                self._calibration = Calibration(record_options(form), namespace, self._patience_s)
                self._show_calibration()
                request.reply("")
            case _:
                raise InputError("The console does not know that command.")
        self._owner, self._owner_heard_s = request.page, request.clock_s

    def tick(self) -> None:
        server, calibration = self._bridge.server, self._calibration
        self._owner_heard_s = max(self._owner_heard_s, server.heard_s(self._owner))
        if time.monotonic() - self._owner_heard_s > self._patience_s:
            self._end_own(_PAGE_GONE, even_if_waiting=False)
        if not self.hand.is_served:
            self.hand.abandon("sdh_hand has fallen silent, and the fingers have stopped.")
        if self._was_open and not self._run.is_open:  # A selector that died sends no result.
            self.arm.abandon()
        elif not (self.arm.is_served or self._run.is_open):
            self.arm.abandon(f"{SELECTOR} fell silent before it began the run.")
        self._was_open = self._run.is_open
        if not self.arm.is_busy:
            self._lease.release()
        if calibration:
            calibration.keep_alive()
            self._show_calibration()

    def close(self, find_crash: Callable[[], str]) -> None:
        """End what the console began, and wait a moment to tell the pages how the run ended."""
        was_busy, deadline = self.is_busy, time.monotonic() + _FAREWELL_S
        was_running = self._run.is_open
        self._end_own(SHUT_DOWN)
        # A request that is not awaited can also be lost when the process ends.
        while (was_busy or self._run.is_open) and time.monotonic() < deadline:
            self._bridge.node.executor.spin_once(timeout_sec=0.02)
        if (crash := find_crash()) and was_running:
            self._run.crash(crash)
        if calibration := self._calibration:
            if crash and calibration.stopped_because == SHUT_DOWN:
                calibration.stopped_because = crash
            calibration.wait(4 * _FAREWELL_S)
            self._show_calibration()

    def destroy(self) -> None:
        self.arm.destroy()
        self.hand.destroy()

    def _show_calibration(self) -> None:
        assert self._calibration
        self._bridge.server.publish("calibration", self._calibration.view())

    @property
    def _patience_s(self) -> float:
        return _TIMEOUTS_TO_RETURN * self._bridge.timeout_s

    def _stop(self, request: Request) -> None:
        """Cancel every goal, whoever sent it."""
        self._end_own("cancelled")
        if self.hand.cancels.service_is_ready():
            self.hand.cancels.call_async(CancelGoal.Request())
        if self._run.is_open or self.arm.is_served:
            self._bridge.call(self.arm.cancels, CancelGoal.Request(), request)
        else:
            request.reply("")

    def _end_own(self, reason: str, even_if_waiting: bool = True) -> None:
        calibration = self._calibration
        if self._run.is_open and (self.arm.is_busy or (calibration and calibration.may_move)):
            self._run.blame(reason)
        self.arm.abandon()
        self._lease.release()
        self.hand.abandon(f"The fingers were stopped: {reason}.")
        if calibration and (even_if_waiting or calibration.may_move):
            calibration.end(reason)
