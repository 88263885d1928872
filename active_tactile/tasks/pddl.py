"""The rules in force as a planning domain and problem, in plain STRIPS, which every planner reads.

A step's action takes the step `open` to `done`, and closes those that it excludes and those that
must not come after it. What it calls for it marks as not `settled`, until a `settle` action finds
that done. Those, whose names begin with "check-", are bookkeeping; the rest of a plan is the run.
"""

import re
from collections.abc import Iterable

import numpy as np

from active_tactile.tasks.learner import TaskLearner
from active_tactile.tasks.models.clauses import members


def names(steps: Iterable[str]) -> list[str]:
    """For each step a name that PDDL allows: its own where that is possible."""
    found: list[str] = []
    for step in steps:
        name = re.sub(r"[^a-z0-9_-]+", "-", step.lower()).strip("-_")
        if not re.match("[a-z]", name) or name.startswith("check-") or name in ("and", "not", "or"):
            name = f"step-{name or len(found) + 1}"
        while name in found:
            name += f"-{len(found) + 1}"
        found.append(name)
    return found


def domain_and_problem(learner: TaskLearner, task: str) -> tuple[str, str]:
    guide, own, (title,) = learner.guide, names(learner.steps), names([task])
    book, size = guide.rules.cautious, len(own)
    # What each step, and the run itself, calls for: one of each tuple.
    calls: list[tuple[int, tuple[int, ...]]]
    calls = [(a, (b,)) for a in range(size + 1) for b in members(book.clauses.needs[a])]
    calls = [(a, bs) for a, bs in calls if a == size or not book.needs[-1, bs[0]]]
    calls += [(choice.step, choice.others) for choice in book.clauses.choices]
    debts = {
        others: f"(settled-{n})" for n, others in enumerate(dict.fromkeys(b for _, b in calls))
    }
    times = guide.repeats.least.astype(int).tolist()

    def done(step: int, count: int) -> str:
        return f"(done-{own[step]})" if count == times[step] else f"(done-{count}-{own[step]})"

    def open_(step: int, count: int = 1) -> str:
        return f"(open-{count}-{own[step]})"

    actions, goal = [], list(debts.values())
    start = [open_(step) for step in range(size) if not guide.unknown >> step & 1]
    start += [debt for others, debt in debts.items() if (size, others) not in calls]
    facts = [*goal]
    for step, name in enumerate(own):
        facts += [fact(step, n + 1) for n in range(times[step]) for fact in (open_, done)]
        if times[step] > 1:  # Once begun, all its rounds are owed.
            for listed in (facts, start, goal):
                listed.append(f"(whole-{name})")
        for count in range(1, times[step] + 1):
            before = guide.repeats.waits_for(step, count) * book.needs[step]
            needs = [
                done(s, min(int(before[s]), times[s])) for s in np.flatnonzero(before).tolist()
            ]
            adds, deletes = [done(step, count)], [open_(step, count)]
            if count == 1:
                needs += [done(s, 1) for s in np.flatnonzero(book.prerequisites[:, step]).tolist()]
                closed = book.apart[step] | book.order[:, step]
                deletes += [open_(s) for s in np.flatnonzero(closed).tolist()]
                deletes += [debts[others] for caller, others in calls if caller == step]
            if count < times[step]:
                adds.append(open_(step, count + 1))
                deletes.append(f"(whole-{name})")
            elif count > 1:
                adds.append(f"(whole-{name})")
            actions.append(f"  ; {learner.steps[step]}")
            label = name if count == 1 else f"{name}--{count}"
            actions.append(_action(label, [open_(step, count), *needs], adds, deletes))
    for n, (others, debt) in enumerate(debts.items()):
        actions += [_action(f"check-{n}-{own[s]}", [done(s, 1)], [debt], []) for s in others]
    head = f"(define (domain {title})\n  (:requirements :strips)\n  (:predicates {' '.join(facts)})"
    problem = (
        f"(define (problem {title}-run)\n  (:domain {title})\n  (:objects)\n"
        f"  (:init {' '.join(start)})\n  (:goal (and {' '.join(goal)})))\n"
    )
    return "\n".join([head, *actions, ")\n"]), problem


def _action(name: str, needs: list[str], adds: list[str], deletes: list[str]) -> str:
    effects = " ".join([*adds, *(f"(not {fact})" for fact in deletes)])
    return (
        f"  (:action {name}\n    :parameters ()\n"
        f"    :precondition (and {' '.join(dict.fromkeys(needs))})\n    :effect (and {effects}))"
    )
