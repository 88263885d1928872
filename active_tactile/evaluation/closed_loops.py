"""Running one model's methods and policies in the loop that runs on a rig, whatever the rig."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from active_tactile import meters
from active_tactile.errors import InputError
from active_tactile.evaluation.comparison import FIXED, run_strategies
from active_tactile.evaluation.evaluation import Evaluation, Terms
from active_tactile.evaluation.outcome import Outcome, score_run
from active_tactile.features import kinds
from active_tactile.hardware.shake import Shake
from active_tactile.inference import POLICIES, Model
from active_tactile.inference.arrays import Array
from active_tactile.probing import ClosedLoop, Limits, Quantity, stored
from active_tactile.probing.loop import USUAL_SHAKES, Rig
from active_tactile.probing.policies import Policy

_TERMS = Terms("grasp", "shake", Quantity.named("frequency_hz"), seconds=True)
_OURS = (*POLICIES, "fixed")
# A worker gets a fresh copy of the model with each job, but should prepare each model only once.
_PREPARED: dict[str, Model] = {}

Start = Callable[[Model, str, str | Policy | Shake, int], tuple[ClosedLoop, Rig]]
"""A fresh run on one grasp, from a model, a method, a policy or a fixed shake, and a seed."""


@dataclass(frozen=True)
class Options:
    """What all runs of a comparison share. `policies` are the user's own, by name."""

    limits: Limits = field(default_factory=lambda: Limits(USUAL_SHAKES))
    policies: Mapping[str, str | Policy] = field(default_factory=dict)
    known: meters.Known = field(default_factory=dict)
    seed: int = 0
    jobs: int = -1
    progress: Callable[[int, int], None] | None = None

    def __post_init__(self) -> None:
        for name, policy in self.policies.items():
            if name in _OURS or "/" in name:
                raise InputError(f"a policy of your own cannot be called {name!r}: rename it")
            meters.own_policy(policy)  # Refuses one that cannot be imported.


def run_closed_loops(
    model: Model,
    grasps: Mapping[str, tuple[Array, Start]],
    options: Options,
    fixed: Sequence[Shake] = (),
    *,
    choosing: bool = True,
) -> Evaluation:
    """Every strategy on every grasp, which is its true state and the way to start a run on it.

    The best of the `fixed` shakes is a strategy too. Without `choosing`, all policies are alike.
    """
    meter = meters.open_meter(model, known=options.known)
    kind, own = type(stored.pipeline_of(model)), dict(options.policies)
    labelled = np.isfinite([state for state, _ in grasps.values()]).sum(axis=0)
    told = meter.reading.estimates.keys() - options.known.keys()
    shown = [0] + [
        n for n, one in enumerate(meter.quantities) if n and labelled[n] and one.name in told
    ]
    quantities = tuple(meter.quantities[index] for index in shown)
    steps = options.limits.most_shakes if choosing else 1

    def run(name: str, shake: Shake | None, seed: int, grasp: tuple[Array, Start]) -> Outcome:
        if kind.kind != "run":
            kinds.register(kind)  # A worker has not imported the user's own.
        if len(_PREPARED) > 8:
            _PREPARED.clear()
        (method, policy), (state, start) = name.split("/"), grasp
        prepared = _PREPARED.setdefault(model.hash, model)
        loop, rig = start(prepared, method, shake or own.get(policy, policy), seed)
        return score_run(loop, rig, quantities, state[shown], steps)

    policies = POLICIES if choosing else POLICIES[:1]
    ours, *papers = ([f"{one}/{policy}" for policy in policies] for one in meters.methods_of(model))
    if choosing:
        ours += [f"joint/{name}" for name in own] + [FIXED] * bool(fixed)
    outcomes = run_strategies(
        run,
        list(grasps.values()),
        sum(papers, ours),
        fixed,
        options.seed,
        options.jobs,
        options.progress,
    )
    if options.limits.seconds:
        made = max(np.isfinite(one.actions[..., 0]).sum(axis=1).max() for one in outcomes.values())
        if not made:
            raise InputError(f"no shake fits in {options.limits.seconds:g} s: allow more --seconds")
        outcomes = {name: outcome.until(made) for name, outcome in outcomes.items()}
    rig = model.metadata.get("setup", {}).get("rig")
    where = f", for the rig {rig}" if rig else ""
    description = f"Model {model.hash} on {kind.kind} features{where}. Seed {options.seed}."
    return Evaluation(
        quantities,
        list(grasps),
        outcomes,
        description,
        # Such as that the intervals are widened, without which their coverage would mislead.
        meter.reading.notes if model.channels else (),
        _TERMS,
        allowed=options.limits.seconds,
    )
