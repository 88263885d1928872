"""The next step, given all that is done: a softmax over clues (a conditional logit).

The Markov chain's habits are one clue. The others say what is still missing, what has been passed,
and where a step or its repeat stands in the demonstrations.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from active_tactile.tasks.models.chain import Array
from active_tactile.tasks.models.orders import Order, evenly, places
from active_tactile.tasks.models.precedence import Precedence
from active_tactile.tasks.models.repeats import DEPTH, Repeats

# A clue weighs w₀ + w₁ / √demonstrations. Fitted by `benchmarks.teaching_fit` on the tuning half of
# the recipes. The clues overlap, so a refit moves them, and predicts the same to 0.01 nats.
WEIGHTS = {
    "habit": (1.17, -0.25),
    "habit_if_new": (-0.94, 0.0),
    "same_again": (1.55, 1.63),
    "missing_and_due": (-1.88, 0.47),
    "nothing_missing": (-0.69, 0.62),
    "just_unblocked": (0.71, 0.28),
    "passed": (-1.3, 0.91),
    "outranked": (-0.33, -0.35),
    "usually_near": (0.67, -0.29),
    "usually_first": (0.88, -0.52),
    "usually_repeated_next": (0.9, 0.45),
}
_MOST_ORDERS = 30


class Memory:
    """What finished demonstrations say of the next step. "End" is the last of size + 1 columns."""

    def __init__(self, orders: Sequence[Order], size: int) -> None:
        self.repeats = Repeats(orders, size)
        self._fewness = len(orders) ** -0.5
        closed = [[*order, size] for order in evenly(orders, _MOST_ORDERS)]
        self._places = places(closed, size + 1, DEPTH + 1)
        self._places[..., DEPTH] = np.inf

    def scores(
        self, done: Array, last: NDArray[np.int_], habits: Array, rules: Precedence
    ) -> Array:
        """Log probabilities up to a constant. See `clues` for the arguments."""
        clues = self.clues(done, last, habits, rules)
        return np.asarray(
            sum((w[0] + w[1] * self._fewness) * clues[name] for name, w in WEIGHTS.items())
        )

    def openness(self, done: Array, rules: Precedence) -> Array:
        """The chance that neither a missing prerequisite nor its count bars each step."""
        counts, fresh = done[:, :-1].clip(0, DEPTH).astype(int), done[:, :-1] == 0
        unblocked = np.exp(fresh @ np.log1p(-0.99 * rules.needs))
        again = self.repeats.again[np.arange(counts.shape[1]), counts]
        return np.column_stack([np.where(fresh, unblocked, again), np.ones(len(done))]).clip(1e-3)

    def clues(
        self, done: Array, last: NDArray[np.int_], habits: Array, rules: Precedence
    ) -> dict[str, Array]:
        """Each is (moments, size + 1), as are `done`, which counts each step so far, and `habits`,
        the chain's probabilities. `last` is each moment's latest step, or -1 at the start."""
        size = len(rules.needs)
        ever = np.append(self.repeats.again[:, 0], 1)
        before, unblocks, kept = np.zeros((3, size + 1, size + 1))
        before[:-1, :-1], before[:-1, -1] = rules.precedes, ever[:-1]
        unblocks[:-1, :-1] = rules.precedes * rules.direct
        unblocks[:-1, -1] = 1 - rules.precedes.max(1)
        kept[:-1, :-1] = rules.kept
        usually = np.maximum(kept - kept.T, 0) / (kept + kept.T + 0.6)
        kept[:-1, -1] = np.isfinite(self._places[:, :-1, 0]).sum(0)
        odds_of_leading = (kept + 0.5) / (kept.T + 0.5) - np.eye(size + 1)

        fresh = done == 0
        due = fresh * ever * np.exp(-0.7 * (~fresh @ usually.T))
        habit = np.log(habits + 0.01)
        return {
            "habit": habit,
            "habit_if_new": fresh * habit,
            "same_again": 1.0 * (np.arange(size + 1) == last[:, None]),
            "missing_and_due": np.log1p(due @ before),
            "nothing_missing": fresh * np.exp(-2 * (fresh @ before)),
            "just_unblocked": fresh * unblocks[last],
            "passed": fresh * np.log1p(~fresh @ before.T),
            # Luce's rule makes a choice among all the steps that are due from those between two.
            "outranked": fresh * np.log1p(due @ odds_of_leading),
            **self._as_demonstrated(done.clip(0, DEPTH).astype(int), last),
        }

    def _as_demonstrated(
        self, counts: NDArray[np.int_], last: NDArray[np.int_]
    ) -> dict[str, Array]:
        """Where each step's next occurrence stands in the demonstrations. One that began with the
        same steps as this execution counts for more."""
        coming = self._places[:, np.arange(counts.shape[1]), counts]
        repeat = (counts[np.arange(len(last)), last] - 1).clip(0)
        here = self._places[:, last, repeat]
        here = np.where(np.isfinite(here), here, self._places[:, last, 0])
        here = np.where(last < 0, -1, np.where(np.isfinite(here), here, -np.inf))
        gaps = coming - here[..., None]
        ahead = np.where(gaps > 0, gaps, np.inf)
        nextness = np.isfinite(ahead) * 0.3 ** ahead.argsort(-1).argsort(-1)
        first = np.isfinite(coming) & (coming == coming.min(-1, keepdims=True))
        lacking = (coming < counts.sum(1, keepdims=True)).sum(-1, keepdims=True)
        alike = softmax(-0.7 * lacking, 0)
        return {
            "usually_near": np.log((alike / np.abs(gaps).clip(1)).sum(0) + 0.1),
            "usually_first": (alike * first).sum(0),
            "usually_repeated_next": (counts > 0) * np.log(nextness.mean(0) + 0.03),
        }


def moments(order: Order, size: int, which: Sequence[int]) -> tuple[Array, NDArray[np.int_]]:
    """`done` and `last`, as `Memory.clues` takes them, after so many steps of an order."""
    steps = np.array([-1, *order])
    done = [np.bincount(steps[1 : taken + 1], minlength=size + 1) for taken in which]
    return np.array(done, float), steps[list(which)]
