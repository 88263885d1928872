"""Which steps come before which, when both are done: a mean-field posterior.

Step a precedes b either through a third step, or in its own right. The odds of the latter are a
logistic function of clues, some from the demonstrations and some from the belief about the other
pairs, so the whole is iterated. An answer is a noisy observation of one pair.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import expit

from active_tactile.tasks.models.chain import Array
from active_tactile.tasks.models.evidence import chained, heard, slip_log_odds, unless, weighed
from active_tactile.tasks.models.orders import Order, places, sample
from active_tactile.tasks.models.partial_order import closure

# Log odds for each clue, fitted by `benchmarks.teaching_fit`.
WEIGHTS = {
    "constant": -0.82,
    "slips_explain_reversals": 0.57,
    "reversed": -1.97,
    "reversed_by_a_careless_teacher": 2.6,
    "closeness": 1.84,
    "passed_by_one_step": 0.79,
    "across_a_swap": -0.62,
    "inside_a_swap": -0.67,
    "linked_by_swaps": -1.36,
    "a_rival_swaps": -2.27,
    "a_rival_keeps_it": 1.24,
    "all_move_freely": 0.44,
    "other_successors": -1.36,
    "other_predecessors": -0.4,
    "steps_before_first": 0.42,
}
_ITERATIONS, _DAMPING = 5, 0.3
# The log odds that a step which nearly always comes with another is needed by it.
_NEED_LOG_ODDS = 0.85
# A teacher who never varies may keep any order from mere habit, with at least this probability. It
# falls as they swap other steps, and as the inverse of the demonstrations once those are many.
_HABIT, _HABIT_FADES, _HABIT_OF_MANY = 0.12, 2.0, 1.5


class Precedence:
    """`precedes[a, b]` is the probability that a comes before b whenever both are done.

    `begun` is the demonstration in progress. `votes[a, b]` is the answers for that rule less those
    against it.
    """

    def __init__(self, orders: Sequence[Order], begun: Order, votes: Array) -> None:
        firsts = [list(dict.fromkeys(order)) for order in (*sample(orders), begun)]
        first = places(firsts, len(votes), 1)[..., 0]
        self._shown, self.kept, self._required = _demonstrated(first, votes)
        shown = weighed(self._shown, WEIGHTS)
        habit = min(_HABIT, _HABIT_OF_MANY / len(firsts))
        swaps = np.log1p(((self.kept > 0) & (self.kept.T > 0)).sum(1))
        habit *= np.exp(-_HABIT_FADES * swaps.mean())
        seen = np.isfinite(first).any(0)
        self.never_met = np.outer(seen, seen) & (self.kept + self.kept.T == 0)
        never_kept = np.where(votes > 0, expit(-3.0 * self.kept.T), 0)
        denied = np.where(votes < 0, heard(0.5, -votes), 0)

        self.precedes = heard((self.kept > 0) * expit(2 - 4 * self._shown["reversed"]), votes)
        for damping in (*[_DAMPING] * (_ITERATIONS - 1), 0):
            own = expit(shown + weighed(self._context(), WEIGHTS))
            own = np.where(self.kept, own, never_kept).clip(max=1 - habit)
            # An order through a step that can be left out is no rule, but it is a good guess.
            through = chained(self.precedes, self.precedes)
            if self.kept.T[through > 0.1].any():
                through = np.where(self.kept.T, self._through_a_needed_step(), through)
            prior = own + (1 - own) * through
            if denied.any():
                rest = self.precedes.T * self._required.T, self.precedes.T * self._required
                against = np.maximum(chained(denied, rest[0]), chained(rest[1], denied))
                prior = unless(prior, against * (votes == 0))
            updated = heard(prior, votes)
            updated /= np.maximum(updated + updated.T, 1)
            np.fill_diagonal(updated, 0)
            self.precedes = damping * self.precedes + (1 - damping) * updated

    def clues(self) -> dict[str, Array]:
        """What `WEIGHTS` weighs. Each broadcasts to (steps, steps)."""
        return self._shown | self._context()

    @cached_property
    def needs(self) -> Array:
        """The probability that b is never done without a before it, by the demonstrations."""
        return self.precedes * self._required

    @cached_property
    def direct(self) -> Array:
        """The probability that no third step must lie between two."""
        return 1 - self._through_a_needed_step()

    def _through_a_needed_step(self) -> Array:
        precedes, required = self.precedes, self._required
        return np.maximum(
            chained(precedes, precedes * required), chained(precedes * required.T, precedes)
        )

    def _context(self) -> dict[str, Array]:
        """A step that leads nowhere else is probably done for the one that follows it."""
        precedes = self.precedes
        successors = np.maximum(precedes @ (1 - precedes).T - precedes, 0)
        predecessors = np.maximum((1 - precedes).T @ precedes - precedes, 0)
        has_choices = np.triu(self.never_met, 1).any()
        return {
            "other_successors": np.log1p(successors) * (1 - has_choices),
            "other_predecessors": np.log1p(predecessors) * has_choices,
            "steps_before_first": np.log1p(precedes.sum(0))[:, None] * (1 - has_choices),
        }


def _demonstrated(first: Array, votes: Array) -> tuple[dict[str, Array], Array, Array]:
    """The clues, how often a came before b, and the probability that b requires a, given that it
    follows it. `first` has the steps' first places, its last row being the demonstration in
    progress."""
    done = np.isfinite(first)
    place = np.where(done, first, np.nan)
    gaps = place[:, None, :] - place[:, :, None]
    closeness = np.divide(1, gaps, out=np.zeros_like(gaps), where=gaps > 0)
    kept = (gaps > 0).sum(0)
    finished = done[:-1].astype(float)
    left_out = (1 - finished).T @ finished
    # A step that the demonstration in progress has passed over may yet come.
    reversals = kept.T + np.outer(~done[-1] & finished.any(0), done[-1])
    shown = finished[:, finished.any(0)]
    lacking = 1 - shown.sum(1) / max(shown.shape[1], 1)
    careless = min(20 * lacking[lacking < 0.5].sum() / max(len(shown), 1), 1)
    swapped = ((kept > 0) & (kept.T > 0) | (votes < 0)).astype(np.float32)
    swapped = np.maximum(swapped, swapped.T)
    # Parts that run side by side swap with each other, and the steps of a choice swap alike.
    passed, met = swapped @ swapped, kept + kept.T
    degrees = swapped.sum(1)[:, None] + swapped.sum(1)
    seen, itself = done.any(0), np.eye(len(kept), dtype=np.float32)
    rivals = ((met == 0) & np.outer(seen, seen)) * (1 - itself)
    # Rivals with no step between them take the same place, so what is known of one holds for both.
    firm = (kept > 0) * (1 - swapped)
    stand_ins = rivals * ((between := firm @ firm) + between.T == 0)
    support = firm * (kept + 3 * (votes > 0))  # A yes counts as three demonstrations.
    reversed_often = np.minimum(3 * reversals / np.maximum(kept, 1), 1) ** 2
    clues = {
        "constant": np.ones(1),
        "slips_explain_reversals": slip_log_odds(reversals, kept),
        "reversed": reversed_often,
        "reversed_by_a_careless_teacher": careless * reversed_often * (1 - rivals.max()),
        "closeness": np.log1p(closeness.sum(0)),
        "passed_by_one_step": np.log1p(passed),
        "across_a_swap": np.log1p(passed @ swapped - swapped * (degrees - 1)),
        "inside_a_swap": np.minimum((itself + firm.T) @ swapped @ (itself + firm.T), 1),
        "linked_by_swaps": 1.0 * closure(swapped > 0),
        "a_rival_swaps": np.minimum(rivals @ swapped + swapped @ rivals, 1) * (1 - rivals),
        "a_rival_keeps_it": np.log1p(stand_ins @ support + support @ stand_ins),
        "all_move_freely": np.log1p(swapped.sum(1)).mean(keepdims=True),
    }
    required = _is_rule(left_out, kept + kept.T)
    # What looks like carelessness may be a task with choices. Its usual order is then no rule.
    required *= 1 - careless * (1 - _is_rule(reversals, kept))
    return clues, kept, required


def _is_rule(broken: Array, kept: Array) -> Array:
    return np.where(broken > 0, expit(_NEED_LOG_ODDS + slip_log_odds(broken, kept)), 1)
