"""From a goal's message and a rig's set-up to the run that serves it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from active_tactile import meters, setups
from active_tactile.action import EstimateViscosity
from active_tactile.errors import InputError
from active_tactile.hardware.ceiling import Ceiling, slosh_refusal
from active_tactile.hardware.shake import (
    FREQUENCY_RANGE_HZ,
    OPENING_FREQUENCY_HZ,
    Shake,
    ShakeProfile,
)
from active_tactile.inference import POLICIES, Model
from active_tactile.msg import Tare
from active_tactile.nodes.settings.models import model_of_goal
from active_tactile.probing import ActionSpace, ClosedLoop, Limits, policies
from active_tactile.probing.goal import Goal
from active_tactile.probing.loop import MAX_SHAKES
from active_tactile.probing.stored import pipeline_of
from active_tactile.sensors.tare import as_known
from active_tactile.viscosity.fit.features import RunFeatures
from active_tactile.viscosity.known import can_weigh, vouched_for

Setup = Mapping[str, Any]


class Plan(NamedTuple):
    goal: Goal
    model: Model | None  # None for a run that only records
    known: dict[str, float]


@dataclass(frozen=True)
class Planner:
    """`setup` is always that of all heartbeats, which name the belief's method and seed too."""

    launched: Model | None
    policy: str
    limits: Limits  # what holds for every goal

    def __post_init__(self) -> None:
        if self.policy not in POLICIES:
            meters.own_policy(self.policy)

    def warm_up(self, setup: Setup) -> None:
        """Build the model's tables and cut its shakes to the ceiling now, not during a goal."""
        if self.launched:
            meter = meters.open_meter(self.launched, **_method_and_seed(setup))
            if space := meter.space.within(_ceiling(setup)):
                meter.choose(space, math.inf)

    def plan(self, request: EstimateViscosity.Goal, setup: Setup, tare: Tare | None) -> Plan:
        """Raises InputError for a goal that cannot be served."""
        limits = replace(
            self.limits,
            shakes=request.max_shakes,
            seconds=request.seconds,
            interval_ratio=request.interval_ratio,
        )
        model, ceiling = model_of_goal(request.container, self.launched), _ceiling(setup)
        known = vouched_for(request.known_fill, request.empty_g)
        if tare and model and can_weigh(model):
            known |= as_known(tare.force_n, tare.std_n, tare.age_s, tare.moved_rad)
        belief: dict[str, Any] = _method_and_seed(setup) | {"known": known}
        refusal = why_only_records(model, setup)
        if schedule := _schedule(request, ShakeProfile.from_setup(setup), ceiling):
            # Any set-up may be recorded, but a model of another one would only mislead.
            model = None if refusal else model
            meter = meters.open_meter(model, **belief) if model else None
            limits = replace(limits, usual_shakes=MAX_SHAKES)
            loop = ClosedLoop(meter, limits, policies.listed(schedule))
            return Plan(Goal(loop, ActionSpace(schedule)), model, known)
        if refusal:
            raise InputError(refusal)
        assert model
        loop = meters.open_loop(model, limits, policy=self.policy, **belief)
        assert loop.meter
        if isinstance(fit := pipeline_of(model), RunFeatures):
            # A shallow liquid is felt from below its resonance too, by the fades of wide shakes.
            needed_hz = FREQUENCY_RANGE_HZ[0] if fit.band.shallow else fit.band.high_hz
            if reason := slosh_refusal(setup, needed_hz):
                raise InputError(reason)
        if not (space := loop.meter.space.within(ceiling)):
            reason = ceiling.flaw(loop.meter.space.shakes[0])
            raise InputError(f"this rig allows none of the shakes that the model knows: {reason}")
        return Plan(Goal(loop, space), model, known)


def why_only_records(model: Model | None, setup: Setup) -> str:
    """Why a goal with this model cannot measure, or nothing."""
    if model:
        return setups.mismatch(model.metadata.get("setup", {}), setup)
    return (
        "this stack has no model, so a goal must name its container, as `--container upright` "
        "does. For a calibrated model, launch with model:=FILE"
    )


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
    for shake in shakes:
        if not shake.frequency_hz >= FREQUENCY_RANGE_HZ[0] - 1e-9:
            raise InputError(f"a shake's frequency is {FREQUENCY_RANGE_HZ[0]} Hz or more")
        if flaw := ceiling.flaw(shake):
            raise InputError(f"the goal asks for {shake}, but {flaw}")
    return shakes
