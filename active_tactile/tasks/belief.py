"""All that is believed of a task, by the steps' columns: the method, with its maths in `models`."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from active_tactile.tasks import asking, forecast
from active_tactile.tasks.asking import Doubt, Interviewer
from active_tactile.tasks.following import Run
from active_tactile.tasks.history import Demonstration, Standing
from active_tactile.tasks.models.chain import Array, Chain
from active_tactile.tasks.models.dirichlet import DirichletChain
from active_tactile.tasks.models.guide import Guide
from active_tactile.tasks.models.mixture import Mixture
from active_tactile.tasks.models.repeats import Repeats, is_whole
from active_tactile.tasks.models.rules import Rules, Selection
from active_tactile.tasks.models.sparse import SparseChain
from active_tactile.tasks.questions import UNKNOWN, Query, RuleQuery, locate
from active_tactile.tasks.steps import Steps, key_of
from active_tactile.tasks.words import Testimony

PRESETS: dict[str, Callable[[int], Chain]] = {"default": SparseChain, "paper": DirichletChain}
# What must be worked out anew after a step, and after an answer or the end of a demonstration.
_AFTER_A_STEP = ("rules", "guide", "doubts")
_AFTER_MORE = (*_AFTER_A_STEP, "testimony", "_selection", "repeats")


class TaskBelief:
    """A `chain` of habits, the `rules` that a run must keep, and the `mixture` that predicts from
    both. The paper's preset predicts and asks by its chain alone."""

    def __init__(self, standing: Standing, preset: str, how: str) -> None:
        self._standing = standing
        self._steps = Steps(standing.steps.phrases)
        self._size, self._remembers, self._asking = len(self._steps), preset != "paper", how
        self.chain = PRESETS[preset](self._size)
        self._interviewer = Interviewer(how)
        self.orders: list[list[int]] = []
        self.begun: list[int] = []
        self.answers = 0
        for demonstration in standing.past:
            self._replay(demonstration)
            if self.begun:
                self._take(self._size)
        self._replay(standing.begun)
        self.mixture = Mixture(self.orders, self._size, self._remembers)

    @cached_property
    def testimony(self) -> Testimony:
        return Testimony(self._standing, self.orders)

    @cached_property
    def rules(self) -> Rules:
        return Rules(self.orders, self.begun, self.testimony.words, self._selection)

    @cached_property
    def repeats(self) -> Repeats:
        words = self.testimony.words.items()
        once = {rule.columns[0]: word.holds for rule, word in words if rule.kind == "once"}
        return Repeats(self.orders, self._size, once)

    @cached_property
    def guide(self) -> Guide:
        return Guide(self.rules, self.repeats)

    @cached_property
    def doubts(self) -> list[Doubt]:
        return asking.doubts(self.rules, self.testimony, self.begun)

    @property
    def is_loop(self) -> bool:
        return self.mixture.loop_share > 0.9

    def observe(self, column: int) -> None:
        self._take(column)
        if not self.begun:
            self.mixture = Mixture(self.orders, self._size, self._remembers)
            # The end shifts every model. Catch up now, while nobody waits for a question.
            self.chances()

    def choose(self, steps_shown: int, rng: np.random.Generator) -> Query | RuleQuery | None:
        """The question to put after the latest step, if any."""
        interviewer = self._interviewer
        if self._asking == "never" or not self.begun:
            return None
        if not self._remembers:
            return self._habit(rng)
        # A task that has not shown all its steps has choices, and needs more demonstrations.
        early = len(self.orders) < 2 and not self.repeats.shown.all()
        if not interviewer.may_ask(steps_shown, self.begun, early):
            return None
        doubts = [one for one in self.doubts if interviewer.may_put(one.rule)]
        # A loop is predicted by its habits, so only a contradiction comes before them.
        if self.is_loop and not (doubts and doubts[0].wrong == 1) and (habit := self._habit(rng)):
            return habit
        least = asking.LOOP_COST * (self.is_loop and self._asking == "threshold")
        rules = [one.rule for one in doubts if one.cost > least or one.rule in self.testimony.words]
        if len(self.orders) < forecast.FEWEST_DEMONSTRATIONS:  # Too few to tell a choice.
            rules = [one for one in rules if one.kind == "order" or one in self.testimony.words]
        if rules and self._asking != "random":
            return rules[0]
        if rules and rng.random() < 0.5:
            return rules[rng.integers(len(rules))]
        return self._habit(rng) if interviewer.has_spare(steps_shown) else None

    def asked(self, query: Query | RuleQuery, steps_shown: int) -> None:
        self._interviewer.asked(query, steps_shown)
        if isinstance(query, Query):
            self.chain.asked(query)

    def learn(self, query: Query | RuleQuery, answer: str) -> None:
        self.answers += 1
        if isinstance(query, Query):
            self.chain.learn(query, answer)
        elif answer != UNKNOWN:
            self._interviewer.answered(query)
            self._forget((*_AFTER_A_STEP, "testimony") if query.kind == "order" else _AFTER_MORE)

    def habits(self, row: int) -> tuple[Array, Array]:
        """The means and variances of a row of the chain."""
        (means,), (variances,) = self.chain.moments([row])
        return means, variances

    def in_progress(self) -> Run:
        """The demonstration in progress, good until the next change."""
        return Run(self._steps, self.habits, self.mixture, self.guide, self.begun)

    def follow(self, wanted: Iterable[str]) -> Run:
        means, variances = self.chain.moments(range(self._size + 1))
        known = (self.mixture, self.guide)
        return Run(self._steps, lambda row: (means[row], variances[row]), *known, wanted=wanted)

    def chances(self) -> Array:
        """Of each step and "end" to come next in the demonstration in progress."""
        habits, _ = self.habits(self._row())
        if not (self._remembers and self.orders):
            return habits
        return self.mixture.probabilities(self.begun, habits, self.rules.precedence)

    def would_surprise(self, column: int) -> bool:
        known = bool(self.chain.counts[self._row()].any())
        return known and forecast.is_surprising(self.chances(), column)

    def expected_error(self) -> float:
        return forecast.expected_error(
            *self.chain.moments(range(self._size + 1)), self.chain.counts
        )

    def settled(self) -> float:
        """How near the models that matter here are to their goals; 1 once they are there."""
        doubt = sum(one.wrong for one in self.doubts) if self._remembers else 0
        shares = [1 / (1 + 4 * doubt / self._size)]
        if self.is_loop or not self._remembers:
            shares.append(forecast.SETTLED_NATS / self.expected_error())
        return min(shares)

    @cached_property
    def _selection(self) -> Selection:
        added = [self._standing.added.get(key_of(name), -1) for name in self._steps.names]
        ended = np.array([one.time for one in self._standing.past if one.steps])
        whole = is_whole(self.orders)
        orders = [order for order, counts in zip(self.orders, whole, strict=True) if counts]
        return Selection(orders, ended[whole, None] > np.array(added), self.testimony.words)

    def _habit(self, rng: np.random.Generator) -> Query | None:
        offer = self.chain.choose(self._row(back=1), self.begun[-1], self._asking, rng)
        return offer.query if offer else None

    def _forget(self, names: Iterable[str]) -> None:
        for name in names:
            vars(self).pop(name, None)

    def _row(self, back: int = 0) -> int:
        return self.begun[-1 - back] + 1 if len(self.begun) > back else 0

    def _take(self, column: int) -> None:
        self.chain.observe(self._row(), column)
        if column < self._size:
            self.begun.append(column)
        else:
            self.orders.append(self.begun)
            self.begun = []
        self._forget(_AFTER_A_STEP if self.begun else _AFTER_MORE)

    def _replay(self, demonstration: Demonstration) -> None:
        for entry in demonstration.entries:
            if isinstance(entry, str):
                self._take(self._steps.column(entry))
                continue
            query = locate(entry.question, self._steps)
            if not entry.stated:
                self.asked(query, entry.steps_shown)
            if entry.answer is not None:
                self.learn(query, entry.answer)
