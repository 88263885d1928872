"""From a goal's message and a rig's set-up to the run that serves it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from active_tactile import meters, setups
from active_tactile.action import EstimateViscosity
from active_tactile.errors import InputError
from active_tactile.hardware.ceiling import Ceiling
from active_tactile.hardware.shake import (
    FREQUENCY_RANGE_HZ,
    OPENING_FREQUENCY_HZ,
    Shake,
    ShakeProfile,
)
from active_tactile.inference import POLICIES, Model
from active_tactile.probing import ActionSpace, ClosedLoop, Limits, policies
from active_tactile.probing.goal import Goal
from active_tactile.probing.loop import MAX_SHAKES

Setup = Mapping[str, Any]


@dataclass(frozen=True)
class Planner:
    """`setup` is always that of all heartbeats, which name the belief's method and seed too."""

    model: Model | None
    policy: str
    usual_shakes: int
    max_attempts: int

    def __post_init__(self) -> None:
        if self.policy not in POLICIES:
            meters.own_policy(self.policy)

    def warm_up(self, setup: Setup) -> None:
        """Build the model's tables and cut its shakes to the ceiling now, not during a goal."""
        if self.model:
            meter = meters.open_meter(self.model, **_method_and_seed(setup))
            if space := meter.space.within(_ceiling(setup)):
                meter.choose(space, math.inf)

    def refusal(self, setup: Setup) -> str:
        """Why this stack can only record, or nothing."""
        if self.model:
            return setups.mismatch(self.model.metadata.get("setup", {}), setup)
        return (
            "this stack has no model, so it can only record. Make one with `active-tactile "
            "record` and `active-tactile train`, then launch with model:=FILE"
        )

    def plan(self, request: EstimateViscosity.Goal, setup: Setup) -> Goal:
        """Raises InputError for a goal that cannot be served."""
        limits = Limits(
            request.max_shakes, request.seconds, request.interval_ratio, self.usual_shakes
        )
        known, ceiling = meters.known_fill(request.known_fill), _ceiling(setup)
        belief: dict[str, Any] = _method_and_seed(setup) | {"known": known}
        refusal = self.refusal(setup)
        if schedule := _schedule(request, ShakeProfile.from_setup(setup), ceiling):
            # Any set-up may be recorded, but a model of another one would only mislead.
            meter = meters.open_meter(self.model, **belief) if self.model and not refusal else None
            limits = replace(limits, usual_shakes=MAX_SHAKES)
            loop = ClosedLoop(meter, limits, policies.listed(schedule))
            return Goal(loop, ActionSpace(schedule), self.max_attempts)
        if refusal:
            raise InputError(refusal)
        assert self.model
        loop = meters.open_loop(self.model, limits, policy=self.policy, **belief)
        assert loop.meter
        if not (space := loop.meter.space.within(ceiling)):
            reason = ceiling.flaw(loop.meter.space.shakes[0])
            raise InputError(f"this rig allows none of the shakes that the model knows: {reason}")
        return Goal(loop, space, self.max_attempts)


def _ceiling(setup: Setup) -> Ceiling:
    try:
        ceiling = Ceiling.from_setup(setup)
        ceiling.flaw(ShakeProfile.from_setup(setup).at(OPENING_FREQUENCY_HZ))
    except (KeyError, TypeError, ValueError, RecursionError):
        raise InputError("a node's heartbeat states a malformed shake or ceiling") from None
    return ceiling


def _method_and_seed(setup: Setup) -> dict[str, Any]:
    return {key: setup[key] for key in ("method", "seed") if key in setup}


def _schedule(
    request: EstimateViscosity.Goal, usual: ShakeProfile, ceiling: Ceiling
) -> tuple[Shake, ...]:
    if request.shakes and request.frequencies_hz:
        raise InputError("give a goal `shakes` or `frequencies_hz`, not both")
    if max(len(request.shakes), len(request.frequencies_hz) + 1) > MAX_SHAKES:
        raise InputError(f"a run may have at most {MAX_SHAKES} shakes")
    frequencies_hz = request.frequencies_hz and [OPENING_FREQUENCY_HZ, *request.frequencies_hz]
    shakes = (*map(usual.at, frequencies_hz), *(Shake.of(one, usual) for one in request.shakes))
    low_hz, high_hz = FREQUENCY_RANGE_HZ[0], ceiling.frequency_hz
    for shake in shakes:
        if not low_hz - 1e-9 <= shake.frequency_hz <= high_hz + 1e-9:
            raise InputError(f"on this rig, frequencies lie between {low_hz} and {high_hz} Hz")
        if flaw := ceiling.flaw(shake):
            raise InputError(f"the goal asks for {shake}, but {flaw}")
    return shakes
