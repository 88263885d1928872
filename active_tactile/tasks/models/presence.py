"""Which steps need each other, which exclude each other, and of which one must be done.

The odds of a rule are a logistic function of clues from the demonstrations: how unlikely it is to
have been kept by chance, and whether its steps lie together, as the steps of a branch and the
branches of a choice mostly do. An answer is a noisy observation of one rule, and passes along
chains of needs to the others. The last row and column are the run itself, as in `clauses`.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, gammaln

from active_tactile.tasks.models.chain import Array
from active_tactile.tasks.models.clauses import Clause
from active_tactile.tasks.models.evidence import (
    chained,
    heard,
    is_variation,
    slip_log_odds,
    unless,
    weighed,
)
from active_tactile.tasks.models.orders import Order, places
from active_tactile.tasks.models.partial_order import Relation

# Log odds for each clue, fitted by `benchmarks.teaching_fit`.
WEIGHTS = {
    "always": {
        "constant": -0.58,
        "slips_explain": 2.29,
        "broken": 2.53,
        "replaced": -2.78,
    },
    "needs": {
        "constant": -1.12,
        "slips_explain": 0.14,
        "broken": -3.28,
        "no_coincidence": 1.03,
        "mutual": 0.87,
        "separated": -0.75,
        "replaced": -1.44,
        "other_is_universal": -1.28,
        "behind_a_common_step": -1.14,
        "done_with_a_rival": -2.18,
    },
    "apart": {
        "constant": 1.9,
        "slips_explain": 0.49,
        "broken": -3.05,
        "no_coincidence": 0.92,
        "complementary": 2.09,
        "separated": -3.22,
        "behind_a_common_step": -1.39,
        "in_a_whole_choice": -0.72,
        "done_with_a_rival": -2.58,
        "rivals": 2.08,
    },
}
# The log odds that a choice must be made, if a demonstration did not make it, and if all did.
_REQUIRED_LOG_ODDS = (-1.7, 0.5)
# Steps that the demonstrations show this surely apart stay a choice, if the teacher allows both.
_SHOWN_APART = 0.97


class Presence:
    """`needs[a, b]` is the probability that b is done whenever a is, and `apart[a, b]` that they
    are never both done.

    `existed[d, s]` says whether the task had step s at demonstration d. The votes are the answers
    for each rule less those against it.
    """

    def __init__(
        self, orders: Sequence[Order], existed: Relation, needs_votes: Array, apart_votes: Array
    ) -> None:
        size = existed.shape[1]
        first = places(orders, size, 1)[..., 0]
        self.done = np.column_stack([np.isfinite(first), np.ones(len(orders), bool)])
        existed = np.column_stack([existed, self.done[:, -1]])
        self.clues, self.possible = _clues(first, self.done, existed)
        own = {
            kind: expit(weighed(clues, WEIGHTS[kind])) * self.possible[kind]
            for kind, clues in self.clues.items()
        }
        own["needs"][-1], own["needs"][:, -1] = own["always"][-1], 0
        own["apart"][-1] = own["apart"][:, -1] = 0
        self._shown_apart = own["apart"] > _SHOWN_APART
        itself = np.eye(size + 1)
        itself[:, -1] = 1

        # A denial tells against each link of a chain that would imply the rule.
        links = np.maximum(heard(own["needs"], needs_votes), itself)
        needs, apart = own["needs"], own["apart"]
        if (denied := _strength(-needs_votes)).any():
            others = np.where(needs_votes < 0, itself, links)
            rest = chained(chained(others.T, denied), others.T)
            needs = np.where(needs_votes < 0, needs, unless(needs, rest))
        if (denied := _strength(-apart_votes)).any():
            rest = chained(chained(links.T, denied), links)
            apart = np.where(apart_votes < 0, apart, unless(apart, rest))

        # `own` leaves out that a step which is always done is needed by all.
        self.own_needs = heard(needs, needs_votes) * (1 - itself)
        by_all = np.where(needs_votes < 0, 0, self.own_needs[-1])
        self.needs: Array = 1 - (1 - self.own_needs) * (1 - by_all)
        self.needs[-1] = self.own_needs[-1]
        self.apart: Array = heard(apart, apart_votes) * (1 - np.eye(size + 1))

    def implied(self) -> tuple[Array, Array]:
        """How surely each need, and each exclusion, follows from other rules."""
        via_step = self.needs * (1 - np.eye(len(self.needs)))
        one_way = _best(via_step, self.apart)
        return _best(via_step, via_step), np.maximum(one_way, one_way.T)

    def choices(self, apart: Relation, needs: Relation) -> dict[Clause, float]:
        """Steps that exclude each other, and of which the demonstrations do one: all of them, or
        else those that do some other step. `apart` and `needs` are the rules in force."""
        counts = self.done.sum(0)
        found: dict[Clause, float] = {}
        groups = set()
        for table in (apart, self._shown_apart):
            for step in np.flatnonzero(
                (table if table is apart else table & ~apart).any(1)
            ).tolist():
                group, rivals = [step], table[step].copy()
                while rivals.any():
                    worth = rivals * counts * self.apart[group].min(0) ** 2
                    group.append(int(np.where(rivals, worth, -1).argmax()))
                    rivals &= table[group[-1]]
                groups.add(tuple(sorted(group, key=lambda one: (-counts[one], one))))
        for group_steps in sorted(groups):
            group = list(group_steps)
            covered = self.done[:, group].any(1)
            kept, broken = self.done[covered].sum(0), self.done[~covered].sum(0)
            chances = expit(slip_log_odds(broken, kept) + np.where(broken, *_REQUIRED_LOG_ODDS))
            chances *= ~is_variation(broken, kept)
            found[Clause(len(apart) - 1, group_steps)] = float(chances[-1])
            # A step outside the choice calls for it if two branches seem to need that step.
            near = self.needs[group].T * self.done[:, group].T.dot(1.0 * self.done).T.clip(max=1)
            calls = (broken == 0) & (np.sort(near, 1)[:, -2] > 0.3) & ~needs[:, group].any(1)
            for step in np.flatnonzero(calls[:-1] & (broken[-1] > 0)).tolist():
                found[Clause(step, group_steps)] = float(chances[step])
        return found


def _best(first: Array, second: Array) -> Array:
    """As `chained`, but the true maximum: a long branch has many weak chains."""
    return np.array([(row[:, None] * second).max(0) for row in first])


def _strength(votes: Array) -> Array:
    return np.where(votes > 0, heard(0.5, votes), 0)


def _clues(
    first: Array, done: Relation, existed: Relation
) -> tuple[dict[str, dict[str, Array]], dict[str, Relation]]:
    """For each kind of rule its clues, which broadcast to (steps + 1, steps + 1), and where it is
    possible at all."""
    ones, total = done.astype(float), len(done)
    counts, both = ones.sum(0), ones.T @ ones
    without = ones.T @ (existed & ~done)  # [a, b]: a was done, and b was not.
    led = np.zeros(both.shape)
    led[:-1, :-1] = ((first[:, :, None] < first[:, None]) & done[:, None, :-1]).sum(0)
    firm = 1.0 * (led > 4 * led.T)

    # Steps between a and b that are also done without b.
    far = 1.0 * (firm @ (firm * (without > 0)) + firm.T @ (firm.T * (without > 0)) > 0)
    # Rivals with no step between them are likely the branches of one choice.
    seen, hops = np.outer(counts, counts) > 0, firm @ firm
    rivals = 1.0 * (seen & (both == 0) & (hops + hops.T == 0))
    by_rival, barriers = np.log1p(rivals @ (both > 0)), (firm * (counts == total)) @ firm
    # Whether, where b is missing, a step is done that is never done with it.
    stand_ins = ones @ ((both == 0) & (counts > 0)) > 0
    replaced = ones.T @ (stand_ins & existed & ~done) / np.maximum(without, 1)

    mine, theirs = counts[:, None], counts[None]
    chance = _log_choose(theirs, both) + _log_choose(total - theirs, mine - both)
    surprise = np.minimum(_log_choose(total, mine) - chance, 12)
    expected = mine * theirs / max(total, 1)
    needs = {
        "constant": np.ones(1),
        "slips_explain": slip_log_odds(without, both),
        "broken": 1.0 * (without > 0),
        "replaced": replaced,
    }
    complementary = 1.0 * (mine + theirs - both == total)
    paired, alone = (rivals * complementary).max(1), np.minimum(mine, theirs) - both
    possible = dict.fromkeys(("always", "needs"), seen & (both > 0) & ~is_variation(without, both))
    possible["apart"] = seen & (alone > both) & ~is_variation(both, alone)
    clues = {
        "always": needs,
        "needs": needs
        | {
            "no_coincidence": surprise * np.sign(both - expected),
            "mutual": 1.0 * (without.T == 0),
            "separated": far,
            "behind_a_common_step": np.log1p(barriers + barriers.T),
            "done_with_a_rival": by_rival,
            "other_is_universal": 1.0 * (without[-1] == 0),
        },
        "apart": {
            "constant": np.ones(1),
            "slips_explain": slip_log_odds(both, alone),
            "broken": 1.0 * (both > 0),
            "no_coincidence": surprise * np.sign(expected - both),
            "complementary": complementary,
            "separated": np.maximum(far, far.T),
            "behind_a_common_step": np.log1p(barriers + barriers.T),
            "in_a_whole_choice": paired[:, None] + paired,
            "done_with_a_rival": by_rival + by_rival.T,
            "rivals": np.log1p(rivals.sum(0) + rivals.sum(1)[:, None]),
        },
    }
    return clues, possible


def _log_choose(many: Array | int, few: Array) -> Array:
    return np.asarray(gammaln(many + 1) - gammaln(few + 1) - gammaln(many - few + 1))
