"""Which question the default preset puts, and whether it may interrupt at all."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from active_tactile.tasks.forecast import FEWEST_DEMONSTRATIONS
from active_tactile.tasks.models.orders import Order
from active_tactile.tasks.models.rules import Rules
from active_tactile.tasks.questions import RULES, Query, RuleQuery
from active_tactile.tasks.words import Testimony, breaks

# The budget holds for the lesson as a whole, so questions can be saved.
STEPS_PER_QUESTION = 3
# They are spent at one in so many steps, and at most one ahead of that: never four in a row.
_PACE_STEPS = 2
# With so many questions saved, one can be spent on a habit.
_PLENTY = 3
# A rule is in doubt, and worth an interruption, if it is this likely to be wrong.
DOUBTFUL = 0.1
# About how often a rule holds that the weights do not doubt, but that nothing has tested.
_UNTESTED = 0.03
# A task that goes round freely never runs out of doubts. One that is expected to spoil a smaller
# share of its runs waits until the teacher asks to be checked.
LOOP_COST = 0.06
# A lone answer is confirmed if it drops a rule that so many demonstrations kept and none broke.
MANY_DEMONSTRATIONS = 4
_CONFIRM = 0.3
# While a step has not been shown, only a need that is this doubtful is asked about. So is one that
# the demonstration in progress has just passed over.
_VERY_DOUBTFUL = 0.4
# Words that keep clashing are asked about at most so often.
_MOST_ASKS = 4


@dataclass(frozen=True)
class Doubt:
    """A rule to check: the chance that the robot has it `wrong`, and the share of runs that this
    is expected to spoil. Both are 1 for a contradiction."""

    rule: RuleQuery
    wrong: float = 1
    cost: float = 1


def doubts(rules: Rules, testimony: Testimony, begun: Order) -> list[Doubt]:
    """The rules that rest on little evidence, and the answers that are contradicted or would drop
    a well kept rule; the costliest first. Once there are none, the rules that may be missing."""
    tables = {kind: table.copy() for kind, table in rules.doubts().items()}
    tables["together"][np.ix_(begun, begun)] = 0
    shown, book = np.asarray(rules.selection.belief.done[:, :-1].any(0)), rules.cautious
    # What seems needed may have an alternative among the steps that are still to be shown. The
    # teacher would deny the need, and the robot would do neither.
    if not shown.all():
        for kind in ("needs", "always"):
            tables[kind][tables[kind] < _VERY_DOUBTFUL] = 0
    if shown[list(begun)].all():
        passed = book.needs[-1] & book.order[:, list(begun)].any(1)
        passed[list(begun)] = False
        tables["always"][passed] = tables["always"][passed].clip(_VERY_DOUBTFUL)
    found, clashes, stakes = [], rules.clashes, rules.stakes()
    for rule, word in testimony.words.items():
        wrong = 0.0
        if testimony.sources[rule].time is None:
            pass
        elif rule in clashes or (word.holds and testimony.breaches(rule)):
            found.append(Doubt(rule))
        elif word.votes == -1 and rule.kind in tables:
            # A rule that was imposed by mistake will be broken, but none will miss a dropped one.
            wrong = max(rules.probability(rule), _CONFIRM * is_well_kept(rule, testimony))
        if rule.kind in tables:
            tables[rule.kind][rule.columns] = wrong
    for kind, table in tables.items():
        costs = np.where(table >= DOUBTFUL, table * stakes[kind], 0)
        # The worst few of each kind will do, and a long task has thousands.
        for at in np.argsort(-costs, axis=None, kind="stable")[: 4 * len(table)].tolist():
            if not costs.flat[at]:
                break
            rule = RuleQuery(kind, divmod(at, len(table)) if table.ndim == 2 else (at,))
            found.append(Doubt(rule, float(table.flat[at]), float(costs.flat[at])))
    if not found and shown.all() and len(rules.selection.belief.done) >= FEWEST_DEMONSTRATIONS:
        untested = [rule for rule in rules.untested() if rule not in testimony.words]
        shown_now = [rule for rule in untested if rule.kind == "together" and breaks(begun, rule)]
        return [Doubt(rule, _UNTESTED, _UNTESTED) for rule in untested if rule not in shown_now]
    return sorted(found, key=lambda one: -one.cost)


def is_well_kept(rule: RuleQuery, testimony: Testimony) -> bool:
    return testimony.kept(rule) >= MANY_DEMONSTRATIONS and not testimony.breaches(rule, False)


class Interviewer:
    """Three steps earn one question. Habits get those that the rules leave over."""

    def __init__(self, asking: str) -> None:
        self._asking = asking
        self._asks: Counter[RuleQuery] = Counter()
        self._unanswered: set[RuleQuery] = set()
        self._spent = 0  # Steps whose earnings have gone on questions.
        self._due = 0  # After how many steps the pace would put the next question.

    def asked(self, query: Query | RuleQuery, steps_shown: int) -> None:
        """Note that a question was put, whether or not it gets an answer."""
        # Both are capped, so that a lesson begun with another way of asking leaves no debt.
        self._spent = min(self._spent + STEPS_PER_QUESTION, steps_shown)
        self._due = min(max(self._due, steps_shown), steps_shown + _PACE_STEPS) + _PACE_STEPS
        if isinstance(query, RuleQuery):
            self._asks[query] += 1
            self._unanswered.add(query)

    def answered(self, rule: RuleQuery) -> None:
        """Only a question that got a yes or a no may be put again."""
        self._unanswered.discard(rule)

    def may_ask(self, steps_shown: int, begun: Order, early: bool) -> bool:
        """The `early` demonstrations get one question, since the next will answer many for free.
        That ends when one repeats a step, as a loop does."""
        if self._asking != "threshold":
            return True
        if early and self._spent and len(set(begun)) == len(begun):
            return False
        return self._due - steps_shown <= _PACE_STEPS and self._saved(steps_shown) >= 1

    def has_spare(self, steps_shown: int) -> bool:
        return self._asking != "threshold" or self._saved(steps_shown) >= _PLENTY

    def may_put(self, rule: RuleQuery) -> bool:
        fresh = rule not in self._unanswered and self._asks[rule] < _MOST_ASKS
        return fresh and rule.kind in RULES

    def _saved(self, steps_shown: int) -> int:
        return (steps_shown - self._spent) // STEPS_PER_QUESTION
