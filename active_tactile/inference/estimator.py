"""Choosing actions, and updating a belief with what they bring."""

import math
import time
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from active_tactile.errors import InputError
from active_tactile.inference.arrays import Array
from active_tactile.inference.belief import Belief
from active_tactile.inference.classes import ClassMethod
from active_tactile.inference.formula.method import FormulaMethod
from active_tactile.inference.formula.model import FormulaModel
from active_tactile.inference.joint.method import JointMethod
from active_tactile.inference.method import Method
from active_tactile.inference.model import Model
from active_tactile.inference.paper.checked import CheckedMethod
from active_tactile.inference.stopping import Targets
from active_tactile.inference.units import Units

METHODS = ("joint", "gaussian", "particle")
POLICIES = ("active", "random")
# Candidates are rated this many at a time, which bounds the memory and lets a deadline cut in.
_BATCH = 256

# One for each candidate, one for each named action, or a function of an action.
Costs = ArrayLike | Mapping[str, float] | Callable[[Any], float]


class Estimator:
    """Estimates a hidden state (dθ,) from the observations (dy,) of actions (dx,) that it picks.

        while not estimator.stop_reason():
            action = estimator.next_action()           # the most information for its cost
            estimator.update(action, measure(action))  # Bayes' rule: see `JointMethod.update`

    The belief depends only on the model, the method, the prior, the seed and the `history`.
    `prior` is a Gaussian's (mean, std), an earlier belief, or the classes' probabilities; by
    default it is level on the trained range, with tails. `bounds` are hard limits: one pair, or
    one a state. With `time_budget_s`, a choice returns the best that it has found in that time.
    """

    def __init__(
        self,
        model: Model,
        method: str = "joint",
        policy: str = "active",
        seed: int = 0,
        prior: tuple[ArrayLike, ArrayLike] | Belief | Mapping[str, float] | None = None,
        time_budget_s: float | None = None,
        *,
        bounds: Any = None,
        history: Iterable[Mapping[str, Any]] = (),
    ) -> None:
        _check_settings(model, method, policy, seed, time_budget_s)
        self.model, self.method, self.policy, self._seed = model, method, policy, seed
        self._time_budget_s = math.inf if time_budget_s is None else time_budget_s
        self._units = Units(model)
        self._method = self._start(prior, bounds)
        self._seen: list[tuple[Array, Array]] = []
        self._belief: Belief | None = None
        self._choice_rng: np.random.Generator | None = None
        self._resume(history)

    def next_action(self, candidates: ArrayLike | None = None, costs: Costs | None = None) -> Any:
        """A row of `candidates` (k, dx), or one in the trained range; or an action's name."""
        deadline = time.monotonic() + self._time_budget_s
        actions = self._units.actions(candidates)
        if self.policy == "random":
            # Seeded afresh at each step, so that a resumed run goes on as it would have.
            self._choice_rng = self._choice_rng or np.random.default_rng(
                [self._seed, 1, self.steps]
            )
            best = actions[self._choice_rng.integers(len(actions))]
        elif costs is not None:
            prices = self._units.costs(costs, actions)
            best = actions[(_rate(self._method.worth, actions, deadline) / prices).argmax()]
        else:
            best = actions[_rate(self._method.criterion, actions, deadline).argmax()]
            if candidates is None and not self.model.action_column:
                best = self._method.refine(best, deadline)
        return self._units.user_action(best)

    def update(self, action: ArrayLike, observation: Any) -> None:
        """Take in what an action brought: values in the training data's order, or by their names.

        None or NaN stands for a missing value.
        """
        step = self._units.action(action), self._units.observation(observation)
        self._method.update(*step)
        self._seen.append(step)
        self._belief = self._choice_rng = None

    @property
    def belief(self) -> Belief:
        self._belief = self._belief or self._units.user_belief(self._method.belief())
        return self._belief

    def information(self, candidates: ArrayLike | None = None) -> Array:
        """What each candidate is expected to tell, in nats: (k,)."""
        return _rate(self._method.information, self._units.actions(candidates), math.inf)

    def stop_reason(
        self,
        candidates: ArrayLike | None = None,
        costs: Costs | None = None,
        *,
        width: ArrayLike | None = None,
        probability: float = 0.99,
        min_information: float | None = None,
    ) -> str | None:
        """Why to stop now, or None to go on.

        A run stops when each 95% interval is within `width`, or one class has `probability`; when
        no action would tell `min_information` nats for each unit of its cost (by default, when
        none would tell much); or when it stays outside the model.
        """
        rule = Targets(self.model.state_names, width, probability, min_information)
        actions = self._units.actions(candidates)
        prices = np.ones(len(actions)) if costs is None else self._units.costs(costs, actions)
        if self.steps < self._method.steps_to_check and not self.belief.outside_model:
            return None
        return rule.reason(self.belief, self.steps, self.information(candidates), prices)

    @property
    def steps(self) -> int:
        return len(self._seen)

    @property
    def history(self) -> list[dict[str, Any]]:
        """Every update so far, as plain JSON data."""
        names = self.model.output_names
        return [
            {
                "action": np.asarray(self._units.user_action(action)).tolist(),
                "observation": {
                    name: None if math.isnan(value) else value
                    for name, value in zip(names, observation.tolist(), strict=True)
                },
            }
            for action, observation in self._seen
        ]

    def plot(self, path: str | Path) -> None:
        """Draw the belief into a PNG, SVG or PDF file."""
        from active_tactile.inference.plot import plot_belief  # matplotlib is slow to load

        plot_belief(self.model, self.belief, self.steps, Path(path))

    def _start(self, prior: Any, bounds: Any) -> Method:
        if self.model.class_names and self.method == "joint":
            if bounds is not None:
                raise InputError("classes have no bounds: give a prior of the possible ones")
            return ClassMethod(self.model, self._units.class_prior(prior))
        start = self._units.prior(prior, bounds), np.random.default_rng([self._seed, 0])
        if self.method != "joint":
            return CheckedMethod(self.method, self.model, *start)
        if isinstance(self.model, FormulaModel):
            return FormulaMethod(self.model, *start)
        return JointMethod(self.model, *start)

    def _resume(self, history: Iterable[Mapping[str, Any]]) -> None:
        for number, step in enumerate(history, 1):
            if not isinstance(step, Mapping) or not {"action", "observation"} <= step.keys():
                raise InputError(f"step {number} of the history lacks its action or observation")
            try:
                self.update(step["action"], step["observation"])
            except InputError as error:
                raise InputError(f"step {number} of the history does not fit: {error}") from None


def _rate(rating: Callable[[Array], Array], actions: Array, deadline: float) -> Array:
    if len(actions) <= _BATCH:
        return rating(actions)
    ratings = np.full(len(actions), -np.inf)
    # Interleaved, so that the first batch already spans the whole list.
    batches = math.ceil(len(actions) / _BATCH)
    for batch in range(batches):
        ratings[batch::batches] = rating(actions[batch::batches])
        if time.monotonic() > deadline:
            break
    return ratings


def _check_settings(
    model: object, method: str, policy: str, seed: object, time_budget_s: object
) -> None:
    if not isinstance(model, Model):
        raise InputError(f"expected a Model, from load_model(path), not a {type(model).__name__}")
    for what, choice, choices in [("method", method, METHODS), ("policy", policy, POLICIES)]:
        if choice not in choices:
            raise InputError(f"unknown {what} {choice!r}: choose from {', '.join(choices)}")
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"the seed must be a whole number from 0 up, not {seed!r}")
    if time_budget_s is not None and not (
        isinstance(time_budget_s, Real) and float(time_budget_s) >= 0
    ):
        raise InputError(
            f"time_budget_s must be a number of seconds or None, not {time_budget_s!r}"
        )
