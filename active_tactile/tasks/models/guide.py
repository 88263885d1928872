"""What the rules make of a run so far: what may come, what remains, and what a step breaks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from active_tactile.tasks.models.chain import Array
from active_tactile.tasks.models.clauses import bits, members
from active_tactile.tasks.models.orders import Order, tallies
from active_tactile.tasks.models.repeats import Repeats
from active_tactile.tasks.models.rulebook import Rulebook, rule_of
from active_tactile.tasks.models.rules import Rules
from active_tactile.tasks.questions import RuleQuery


@dataclass(frozen=True)
class _Way:
    """The best way to finish, as sets of steps: those that the run is `bound` to, those that are
    `barred` from it, and one `whole` run. `overdue` steps were skipped, and must be made up."""

    bound: int
    barred: int
    whole: int
    overdue: int


class Guide:
    """`done` is the steps so far, `started` those that someone is doing, and `wanted` those that
    the run should include."""

    def __init__(self, rules: Rules, repeats: Repeats) -> None:
        self.rules, self.repeats, self._size = rules, repeats, len(repeats.shown)
        # Nothing is known of a step that was neither shown nor spoken of.
        spoken_of = bits(step for rule in rules.words for step in rule.columns)
        unshown = bits(np.flatnonzero(~repeats.shown).tolist()) if repeats.shown.any() else 0
        self.unknown = unshown & ~spoken_of

    def ready(self, done: Order, started: Order, wanted: Order) -> list[int]:
        """The steps after which the run can be finished without breaking a further rule."""
        book, counts = self.rules.cautious, self._counts(done)
        way, finished = self._way(book, [*done, *started], wanted), bits(done)
        free = (counts < self.repeats.most) & ~self.repeats.owed(counts).any(0)
        # Of two steps of which one waits for the other's repeats, only one can be under way.
        for step in (one for one in started if not counts[one]):
            free &= ~self.repeats.entangled[step] | (counts > 0)
        needed = book.clauses.needed(way.bound) | bits(started)
        loops, ready = self.repeats.cautious, []
        pending, ends = loops.pending(done), loops.ends & book.order
        # A loop is left between two rounds, and for good.
        free &= ~ends[:, [*done, *started]].any(1) | (counts == 0)
        free[[*pending]] = True
        short = (counts > 0) & (counts < self.repeats.least)
        free &= ~(ends[[*pending, *started]].any(0) | ends[short].any(0)) | (counts > 0)
        for step in np.flatnonzero(free & self.repeats.may_repeat(counts)).tolist():
            if counts[step] and loops.awaited(done, step):
                continue
            waiting = book.before[step] & ~finished
            if step in started or (waiting & needed and not counts[step]):
                continue
            if counts[step] or book.clauses.complete(way.bound | 1 << step, way.barred | waiting):
                ready.append(step)
        if not (ready or started):
            # The rules may leave no way to place repeats as they were shown. The place gives way.
            return sorted(self.remaining(done, (), wanted), key=lambda step: not counts[step])[:1]
        return [step for step in ready if way.overdue >> step & 1] or ready

    def remaining(self, done: Order, started: Order, wanted: Order) -> list[int]:
        """The steps that the best way to finish still has, the earliest first."""
        book, counts = self.rules.cautious, self._counts(done)
        whole = self._way(book, [*done, *started], wanted).whole | bits(started)
        pending = self.repeats.cautious.pending(done)
        return self.in_order(self._lacking(whole, counts) | bits([*started, *pending]))

    def check(
        self, done: Order, step: int, missed: int, wanted: Order
    ) -> tuple[list[int], list[RuleQuery]]:
        """The steps that a step skips, and the rules that it breaks. To make up one of the set that
        was `missed` before breaks none, and a skip is not told again behind a step that is done."""
        book, counts, finished = self.rules.sure, self._counts(done), bits(done)
        loops = self.repeats.sure
        pending, ends = loops.pending(done), loops.ends & book.order
        if counts[step]:
            if counts[step] >= self.repeats.most[step] == self.repeats.least[step]:
                return [], [RuleQuery("once", (step,))]
            if step in self.repeats.cautious.pending(done) and missed >> step & 1:
                return [], []
            late, awaited = [one for one in done if ends[step, one]], loops.awaited(done, step)
            if not (late or awaited) or step in self.ready(done, (), wanted):
                return [], []
            if late:
                return [], [RuleQuery("order", (step, late[0]))]
            awaited = self.in_order(bits(awaited))
            return awaited, [RuleQuery("once", (step,), one) for one in awaited[:1]]
        mixed = [one for one in dict.fromkeys(done) if book.apart[one, step]]
        lost = [one for one in wanted if book.apart[one, step] and not book.apart[one, done].any()]
        broken = [RuleQuery("together", tuple(sorted((one, step)))) for one in mixed or lost[:1]]
        if not (mixed or (missed and (missed | self._way(book, done, ()).overdue) >> step & 1)):
            overtaken = [one for one in dict.fromkeys(done) if book.order[step, one]]
            broken += [RuleQuery("order", (step, one)) for one in overtaken[:1]]

        whole = self._way(book, [*done, step], ()).whole | finished
        earlier = book.earlier(1 << step, whole)
        skipped = earlier & ~finished & ~book.earlier(earlier & finished, whole)
        owed = bits(np.flatnonzero(self.repeats.owed(counts)[:, step]).tolist())
        owed |= bits(one for one in pending if ends[one, step])
        needed = book.clauses.needed(finished | 1 << step)
        in_order = self.in_order(skipped | owed)
        broken += [RuleQuery("order", (one, step)) for one in in_order if needed >> one & 1]
        return in_order, broken + self._unmade(book, needed, skipped & ~needed)

    def check_end(self, done: Order) -> list[RuleQuery]:
        """The rules that ending now would break."""
        book, counts, finished = self.rules.sure, self._counts(done), bits(done)
        way = self._way(book, done, ())
        needed, broken = book.clauses.needed(way.bound), []
        for step in self.in_order(self._lacking(needed, counts)):
            callers = [one for one in done if book.needs[one, step] and one != step]
            if counts[step]:
                broken.append(RuleQuery("once", (step,)))
            elif book.needs[-1, step]:
                broken.append(RuleQuery("always", (step,)))
            else:
                broken.append(RuleQuery("needs", (callers[0], step)))
        for step, caller in self.repeats.sure.pending(done).items():
            broken.append(RuleQuery("needs", (caller, step)))
        return broken + self._unmade(book, needed | finished, way.whole & ~needed)

    def in_order(self, steps: int) -> list[int]:
        book, lateness = self.rules.cautious, self.rules.precedence.precedes.sum(0)
        within = steps & ~(1 << self._size)
        return sorted(
            members(within),
            key=lambda step: (book.earlier(1 << step, within).bit_count(), lateness[step]),
        )

    def _way(self, book: Rulebook, begun: Order, wanted: Order) -> _Way:
        """A step of another branch than the earlier ones binds the run to nothing. Steps whose
        time has passed are left out where the rules allow it, and else made up."""
        complete, taken, bound = book.clauses.complete, bits(begun), bits([*begun, *wanted])
        if complete(bound) is None:
            bound = 0
            for step in dict.fromkeys([*begun, *wanted]):
                bound |= 1 << step if complete(bound | 1 << step) else 0
        passed = 0
        for step in members(taken & bound):
            passed |= book.before[step]
        avoided = barred = (passed | self.unknown) & ~taken
        if (whole := complete(bound, barred)) is None:
            barred = 0
            for step in members(avoided):
                barred |= 1 << step if complete(bound, barred | 1 << step) else 0
            # Any branch may make up for a choice that was skipped.
            for choice in book.clauses.choices:
                if (options := bits(choice.others)) & avoided & ~barred and not options & bound:
                    barred &= ~book.clauses.needed(options & ~self.unknown)
            whole = complete(bound, barred) or 0
        return _Way(bound, barred, whole, passed & avoided & ~barred)

    def _unmade(self, book: Rulebook, steps: int, lacking: int) -> list[RuleQuery]:
        """For the steps that a run lacks by choice, the choices that it has not made."""
        found = []
        for choice in book.clauses.choices:
            if not choice.allows(steps) and (options := bits(choice.others)) & lacking:
                found.append(rule_of(choice, self._size))
                lacking &= ~book.clauses.needed(options)
        return found

    def _lacking(self, steps: int, counts: Array) -> int:
        return steps & bits(np.flatnonzero(counts < self.repeats.least).tolist())

    def _counts(self, done: Sequence[int]) -> Array:
        return tallies([done], self._size)[0]
