"""Serves `estimate_viscosity`: asks for one shake after another, each where it should tell most."""

import json
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from threading import Thread
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rclpy.task import Future

from active_tactile import setups
from active_tactile.action import EstimateViscosity
from active_tactile.errors import InputError
from active_tactile.inference import Model
from active_tactile.msg import (
    Belief,
    Features,
    Information,
    Run,
    Shake,
    ShakeCommand,
    ShakeStatus,
    Tare,
)
from active_tactile.nodes.interfaces import beliefs, topics
from active_tactile.nodes.interfaces.plans import Planner, why_only_records
from active_tactile.nodes.settings.models import ModelSettings, identity, open_model
from active_tactile.nodes.settings.parameters import declare, parameter
from active_tactile.nodes.support.health import Health
from active_tactile.nodes.support.leases import Leases
from active_tactile.nodes.support.process import spin
from active_tactile.nodes.support.roster import Roster
from active_tactile.probing.goal import Goal
from active_tactile.probing.loop import ATTEMPTS, MAX_SHAKES, USUAL_SHAKES, Limits

_SLACK_S = 15.0  # How much longer than its own length a shake may take to yield a result.
_FAREWELL_S = 0.2  # For the executor to send a running goal's result before the node ends.
_SHUT_DOWN = "the stack was shut down"
_CANCELLED = "cancelled"


@dataclass(frozen=True)
class Settings(ModelSettings):
    policy: str = parameter("active", "`active`, `random`, or your own as `module:function`")
    max_shakes: int = parameter(
        USUAL_SHAKES, "For a goal that limits neither shakes nor seconds", low=1, high=MAX_SHAKES
    )
    max_attempts: int = parameter(
        ATTEMPTS, "Tries at one shake before the goal ends", low=1, high=10
    )
    required_nodes: tuple[str, ...] = parameter(
        ("arm_shaker", "preprocessor", "belief_estimator"),
        "Nodes without which no goal runs; the first one's problem is reported first",
    )
    recorded: bool = parameter(False, "Whether `recorder` is required too")
    silence_s: float = parameter(
        0.4, "A required node that is silent for longer ends the goal", unit="s", low=0.2, high=60
    )


@dataclass
class _Served:
    """A goal, and what ROS needs beside it."""

    goal: Goal
    model: Model | None
    handle: ServerGoalHandle
    run: Run
    due_ns: int = 0
    belief: Belief = field(default_factory=Belief)
    done: Future = field(default_factory=Future)
    deciding: bool = False  # While it is set, the goal is another thread's.

    def wants(self, message: Any) -> bool:
        same = topics.shake_id(message) == topics.shake_id(self.run)
        return same and not self.deciding and bool(self.goal.choice)

    def tell(self, shake: Features) -> None:
        self.handle.publish_feedback(EstimateViscosity.Feedback(belief=self.belief, shake=shake))


class ActionSelector(Node):
    """It keeps a meter of its own, so that a command need not wait for `belief_estimator`."""

    def __init__(self, **options: Any) -> None:
        super().__init__("action_selector", **options)
        settings = declare(self, Settings)
        self._model = open_model(settings)
        limits = Limits(usual_shakes=settings.max_shakes, attempts=settings.max_attempts)
        self._planner = Planner(self._model, settings.policy, limits)
        self._tare: Tare | None = None
        self._served: _Served | None = None
        self._closing = self._warm = False
        self.health = Health(self, "waiting for the other nodes")
        self._runs = [topic.publisher(self) for topic in (topics.RUN, topics.LAST_RUN)]
        self._commands = topics.COMMAND.publisher(self)
        self._information = topics.INFORMATION.publisher(self)
        required = settings.required_nodes + ("recorder",) * settings.recorded
        self._roster = Roster(self, required, settings.silence_s, self._supervise)
        self._leases = Leases(self, settings.silence_s, self._end)
        topics.STATUS.subscribe(self, self._on_status)
        topics.FEATURES.subscribe(self, self._on_features)
        topics.BELIEF.subscribe(self, self._on_belief)
        topics.TARED.subscribe(self, partial(setattr, self, "_tare"))
        # Every goal is accepted and a bad one is then aborted, since a rejection carries no reason.
        self._server = ActionServer(
            self,
            topics.ESTIMATE.type,
            topics.ESTIMATE.name,
            self._execute,
            cancel_callback=self._on_cancel,
        )

    def destroy_node(self) -> None:
        self._closing = True
        if self._served:
            self._end(_SHUT_DOWN)
        # Also without a goal: one that has only just ended has not sent its result yet.
        deadline = time.monotonic() + _FAREWELL_S
        while time.monotonic() < deadline:
            self.executor.spin_once(timeout_sec=0.02)
        self._server.destroy()
        super().destroy_node()

    async def _execute(self, handle: ServerGoalHandle) -> EstimateViscosity.Result:
        try:
            served = self._served = self._accept(handle)
        except InputError as refusal:
            self.health.warn(f"refused a goal: {refusal}")
            handle.abort()
            return EstimateViscosity.Result(reason=str(refusal))
        self._leases.begin(handle.request.lease)
        self._allow(served, 0.0)
        self._decide(served, served.goal.advance)
        await served.done
        run = served.run
        if handle.is_cancel_requested:
            handle.canceled()
        elif run.reason:
            handle.abort()
        else:
            handle.succeed()
        outcome = {name: getattr(run, name) for name in ("run_id", "reason", "ending", "seconds")}
        return EstimateViscosity.Result(**outcome, belief=served.belief)

    def _accept(self, handle: ServerGoalHandle) -> _Served:
        if self._served:
            raise InputError("another goal is running; cancel it or wait for it")
        if problem := self._stack_problem() or self._leases.refusal(handle.request.lease):
            raise InputError(self.health.explain(problem))
        goal, model, known = self._planner.plan(handle.request, self._roster.setup, self._tare)
        run = Run(
            run_id=uuid.uuid4().hex[:12],
            running=True,
            model_hash=model.hash if model else "",
            container=handle.request.container,
            setup=json.dumps(setups.of_rig(self._roster.setup)),
            known=json.dumps(known),
            seconds_allowed=handle.request.seconds,
        )
        return _Served(goal, model, handle, run)

    def _stack_problem(self) -> str:
        if self._closing:
            return _SHUT_DOWN
        theirs, ours = self._roster.setup, identity(self._model)
        for key in setups.differences(ours, theirs):
            return f"another node has {key} `{theirs[key]}`, not `{ours[key]}`; give all one model"
        return self._roster.problem()

    def _decide(self, served: _Served, step: Callable[[], None]) -> None:
        """In a thread, since it may be slow, and the arm takes a silent `run` for a dead node."""

        def guarded() -> None:
            try:
                step()
            except Exception as error:
                served.goal.failure = f"the choice of a shake failed: {error!r}"
                raise
            finally:
                if served is self._served:
                    self.executor.create_task(self._proceed, served)

        served.deciding = True
        Thread(target=guarded, daemon=True).start()

    def _proceed(self, served: _Served) -> None:
        """Ask for the shake that the goal wants, or end it once its last belief is in."""
        if served is not self._served:
            return
        goal, run, served.deciding = served.goal, served.run, False
        run.seconds = goal.loop.seconds
        if choice := goal.choice:
            run.step, run.attempt = len(goal.loop.shakes), len(goal.loop.drops)
            self._allow(served, choice.shake.period_s)
            self._publish_run(run)
            which = {"header": run.header, "run_id": run.run_id, "step": run.step}
            shake = asdict(choice.shake)
            self._commands.publish(ShakeCommand(**which, attempt=run.attempt, **shake))
            why = Information(**which, shake=Shake(**shake), reason=choice.reason)
            why.frequencies_hz = list(map(float, choice.frequencies_hz))
            why.information_nats = list(map(float, choice.information_nats))
            self._information.publish(why)
        elif (
            goal.failure or not run.model_hash or len(served.belief.shakes) == len(goal.loop.shakes)
        ):
            self._end(goal.failure)

    def _allow(self, served: _Served, shake_s: float) -> None:
        served.due_ns = self.get_clock().now().nanoseconds + int((shake_s + _SLACK_S) * 1e9)

    def _on_status(self, status: ShakeStatus) -> None:
        if not self._served or status.run_id != self._served.run.run_id:
            return
        if status.state == ShakeStatus.REFUSED:
            self._end(f"arm_shaker: {status.reason}")
        elif status.state == ShakeStatus.STARTED:
            self._served.goal.started(topics.to_nanoseconds(status.header.stamp) / 1e9)

    def _on_features(self, shake: Features) -> None:
        if not (served := self._served) or not served.wants(shake):
            return
        if shake.dropped or not served.run.model_hash:
            served.tell(shake)
        if flaw := shake.dropped or (served.model and beliefs.flaw_of(shake, served.model)):
            self._decide(served, partial(served.goal.advance, flaw))
        else:
            end_s = topics.to_nanoseconds(shake.header.stamp) / 1e9
            made = beliefs.shake_of(shake, served.model)
            self._decide(served, partial(served.goal.measured, made, shake.values, end_s))

    def _on_belief(self, belief: Belief) -> None:
        served = self._served
        if not served or (belief.run_id, belief.known) != (served.run.run_id, served.run.known):
            return
        if len(belief.shakes) > len(served.belief.shakes):
            served.belief = belief
            served.tell(belief.shakes[-1])
            if not (served.deciding or served.goal.choice):
                self._proceed(served)

    def _on_cancel(self, handle: ServerGoalHandle) -> CancelResponse:
        if self._served and handle is self._served.handle:
            self._end(_CANCELLED)
        return CancelResponse.ACCEPT

    def _supervise(self) -> None:
        problem = self._stack_problem()
        if not (problem or self._warm):
            self._warm = True
            with suppress(InputError):  # A goal will be refused with the reason.
                self._planner.warm_up(self._roster.setup)
        if not problem:
            self.health.setup = {"only_records": why_only_records(self._model, self._roster.setup)}
        self.health.problem = problem
        if not (served := self._served):
            return
        if problem:
            self._end(problem)
        elif served.handle.is_cancel_requested:  # Before the goal had begun to run.
            self._end(_CANCELLED)
        elif self.get_clock().now().nanoseconds > served.due_ns:
            self._end(f"shake {served.run.step + 1} gave no result in time; see /diagnostics")
        else:
            self._publish_run(served.run)

    def _end(self, reason: str) -> None:
        assert self._served
        served, self._served = self._served, None
        self._leases.end()
        run = served.run
        run.reason = reason if reason in (_CANCELLED, _SHUT_DOWN) else self.health.explain(reason)
        run.running, run.ending = False, "" if reason else served.goal.loop.ending
        self._publish_run(run)
        if reason:
            self.health.warn(f"the goal ended early: {run.reason}")
        served.done.set_result(None)
        self.executor.wake()

    def _publish_run(self, run: Run) -> None:
        run.header.stamp = self.get_clock().now().to_msg()
        run.arm_clock_s = self._leases.arm_clock_s
        for publisher in self._runs:
            publisher.publish(run)


def main() -> None:
    spin(ActionSelector)
