"""The rules in force as a planning domain and problem, in plain STRIPS, which every planner reads.

A step's action takes the step `open` to `done`, and closes those that it excludes and those that
must not come after it. What it calls for it marks as not `settled`, until a `check-` action finds
that done. Those are bookkeeping, and the rest of a plan is the run.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from active_tactile.tasks.learner import TaskLearner
from active_tactile.tasks.models.clauses import members
from active_tactile.tasks.models.guide import Guide
from active_tactile.tasks.models.orders import tallies


def names(steps: Iterable[str]) -> list[str]:
    """For each step a name that PDDL allows: its own where that is possible."""
    found: list[str] = []
    for step in steps:
        name = re.sub(r"[^a-z0-9_]+", "-", step.lower()).strip("-_")
        if not re.match("[a-z]", name) or name.startswith("check-") or name in ("and", "not", "or"):
            name = f"step-{name or len(found) + 1}"
        while name in found:
            name += f"-{len(found) + 1}"
        found.append(name)
    return found


@dataclass
class _Action:
    """The rules are in `needs`. `waits` only keeps repeats in the places where they were shown."""

    needs: list[str]
    waits: list[str]
    adds: list[str]
    deletes: list[str]

    def text(self, name: str) -> str:
        effects = " ".join([*self.adds, *(f"(not {fact})" for fact in self.deletes)])
        return (
            f"  (:action {name}\n    :parameters ()\n"
            f"    :precondition (and {' '.join(dict.fromkeys(self.needs + self.waits))})\n"
            f"    :effect (and {effects}))"
        )


class _Domain:
    """The `actions` by name, the facts that hold at the `start`, and the `goal`."""

    def __init__(self, guide: Guide, own: list[str]) -> None:
        self._guide, self._own, self._least = guide, own, guide.repeats.least.astype(int).tolist()
        self.actions: dict[str, _Action] = {}
        self.start = [self._open(s) for s in range(len(own)) if not guide.unknown >> s & 1]
        self.goal: list[str] = []
        run = _some_run(guide)
        self._times = np.maximum(guide.repeats.most, tallies([run], len(own))[0]).astype(int)
        for step in range(len(own)):
            self._add_step(step)
        self._add_calls()
        for step in np.flatnonzero(guide.repeats.least < guide.repeats.most).tolist():
            self._add_loop(step)
        self._admit(run)

    def _add_step(self, step: int) -> None:
        book, repeats = self._guide.rules.cautious, self._guide.repeats
        for count in range(1, self._times[step] + 1):
            before = np.minimum(repeats.waits_for(step, count), repeats.least).astype(int)
            if count == 1:
                waits = [self._reached(s, before[s]) for s in _columns(before)]
            else:
                waits = [self._done(s, before[s]) for s in _columns(before * book.needs[step])]
            adds = [self._done(step, count)]
            adds += [self._open(step, count + 1)] * int(count < self._times[step])
            open_ = self._open(step, count)
            self.actions[self._label(step, count)] = _Action([open_], waits, adds, [open_])
        first = self._action(step)
        first.needs += map(self._done, _columns(book.prerequisites[:, step]))
        first.deletes += map(self._open, _columns(book.apart[step] | book.order[:, step]))
        for count in range(2, self._least[step] + 1):
            self.start.append(reached := self._reached(step, count))
            self.goal.append(reached)
            first.deletes.append(reached)
            self._action(step, count).adds.append(reached)

    def _add_calls(self) -> None:
        """What each step, and the run itself, calls for: one of each tuple."""
        clauses, size = self._guide.rules.cautious.clauses, len(self._own)
        callers: dict[tuple[int, ...], list[int]] = {}
        for step in range(size + 1):
            for other in members(clauses.needs[step]):
                callers.setdefault((other,), []).append(step)
        for step, others, _ in clauses.choices:
            callers.setdefault(others, []).append(step)
        for n, (others, steps) in enumerate(callers.items()):
            self.goal.append(debt := f"(settled-{n})")
            if size not in steps:
                self.start.append(debt)
                for step in steps:
                    self._action(step).deletes.append(debt)
            for other in others:
                check = _Action([self._done(other)], [], [debt], [])
                self.actions[f"check-{n}-{self._own[other]}"] = check

    def _add_loop(self, step: int) -> None:
        """The shape of its rounds, as in `Loops`."""
        loops, order = self._guide.repeats.cautious, self._guide.rules.cautious.order
        name, (first, *repeats) = self._own[step], self._all(step)
        for other in _columns(loops.between[step]):
            since = f"(since-{step}-{self._own[other]})"
            for action in self._all(other):
                action.adds.append(since)
            for action in (first, *repeats):
                action.deletes.append(since)
            for action in repeats:
                action.waits.append(since)
        if callers := _columns(loops.calls[step]):
            closed, unbegun = f"(round-{name})", f"(unbegun-{name})"
            self.start += [closed, unbegun]
            self.goal.append(closed)
            for action in chain(*map(self._all, callers)):
                action.deletes.append(closed)
            for action in (first, *repeats):
                action.adds.append(closed)
            first.deletes.append(unbegun)
            self.actions[f"check-round-{name}"] = _Action([unbegun], [], [closed], [])
        self.start.append(looping := f"(looping-{name})")
        for other in _columns(loops.ends[step] & order[step]):
            self._action(other).deletes.append(looping)
        for action in repeats:
            action.waits.append(looping)

    def _admit(self, run: list[int]) -> None:
        """Where the rules make a follower's waits give way, so do a planner's."""
        state = set(self.start)
        for at, step in enumerate(run, 1):
            action = self._action(step, run[:at].count(step))
            action.waits = [fact for fact in action.waits if fact in state]
            state = state - {*action.deletes} | {*action.adds}

    def _reached(self, step: int, count: int) -> str:
        """The step has been done so often, or not at all."""
        return f"(reached-{count}-{self._own[step]})"

    def _all(self, step: int) -> list[_Action]:
        return [self._action(step, count + 1) for count in range(self._times[step])]

    def _action(self, step: int, count: int = 1) -> _Action:
        return self.actions[self._label(step, count)]

    def _label(self, step: int, count: int) -> str:
        return self._own[step] + f"--{count}" * (count > 1)

    def _open(self, step: int, count: int = 1) -> str:
        return f"(open-{count}-{self._own[step]})"

    def _done(self, step: int, count: int = 1) -> str:
        return f"(done-{f'{count}-' if count != self._least[step] else ''}{self._own[step]})"


def domain_and_problem(learner: TaskLearner, task: str) -> tuple[str, str]:
    own, (title,) = names(learner.steps), names([task])
    domain, steps = _Domain(learner.guide, own), dict(zip(own, learner.steps, strict=True))
    facts, lines = [*domain.start, *domain.goal], []
    for name, action in domain.actions.items():
        facts += action.needs + action.waits + action.adds + action.deletes
        lines += [f"  ; {steps[name]}", action.text(name)] if name in steps else [action.text(name)]
    head = (
        f"(define (domain {title})\n  (:requirements :strips)\n"
        f"  (:predicates {' '.join(dict.fromkeys(facts))})"
    )
    problem = (
        f"(define (problem {title}-run)\n  (:domain {title})\n  (:objects)\n"
        f"  (:init {' '.join(domain.start)})\n  (:goal (and {' '.join(domain.goal)})))\n"
    )
    return "\n".join([head, *lines, ")\n"]), problem


def _some_run(guide: Guide) -> list[int]:
    """A follower's, with few steps that it could do without."""
    run: list[int] = []
    while remaining := guide.remaining(run, (), ()):
        ready = guide.ready(run, (), ())
        run.append(next((step for step in remaining if step in ready), ready[0]))
    return run


def _columns(row: np.ndarray) -> list[int]:
    return list(map(int, np.flatnonzero(row)))
