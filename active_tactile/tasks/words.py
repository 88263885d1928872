"""What the teacher has said of the rules, and where the demonstrations contradict it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from active_tactile.tasks.history import Exchange, Standing
from active_tactile.tasks.models.orders import Order
from active_tactile.tasks.models.rules import Word
from active_tactile.tasks.questions import (
    PREREQUISITE,
    UNKNOWN,
    Question,
    RuleQuery,
    imposes,
    locate,
)

# A rule that was stated unasked is no slip of the finger: it counts as so many answers.
STATED_VOTES = 3


@dataclass(frozen=True)
class Source:
    """The answer behind a word, and the steps of its demonstration that came before it. `time` is
    None for a rule of the task file."""

    question: Question
    time: int | None
    begun: Order = ()


class Testimony:
    """`words` has the latest first, after those of the task file, which always stand."""

    def __init__(self, standing: Standing, orders: Sequence[Order]) -> None:
        self._orders, self._steps = orders, standing.steps
        self._times = [one.time for one in standing.past if one.steps]
        said = [(one, Source(one.question, one.time, begun)) for one, begun in _answers(standing)]
        said += [(one, Source(one.question, None)) for one in standing.in_file]
        votes: Counter[RuleQuery] = Counter()
        words: dict[RuleQuery, Word] = {}
        self.sources: dict[RuleQuery, Source] = {}
        for exchange, source in said:
            holds = imposes(exchange.question.kind, str(exchange.answer))
            for rule in self._meaning(exchange.question, holds):
                sign = 1 if holds else -1
                votes[rule] = STATED_VOTES * sign if exchange.stated else votes[rule] + sign
                words.pop(rule, None)
                # After a change of mind, the two answers would cancel.
                words[rule] = Word(holds, sign * max(sign * votes[rule], 1))
                self.sources[rule] = source
        self.words = dict(reversed(words.items()))

    def breaches(self, rule: RuleQuery, since_said: bool = True) -> list[int]:
        """The finished demonstrations that break a rule, counted from 1."""
        source = self.sources.get(rule) if since_said else None
        time, begun = (source.time or 0, list(source.begun)) if source else (0, [])
        known = rule.kind in ("order", "together", "once") and breaks(begun, rule)
        return [
            number
            for number, (order, ended) in enumerate(zip(self._orders, self._times, strict=False), 1)
            if ended >= time
            and breaks(order, rule)
            and not (known and order[: len(begun)] == begun)
        ]

    def kept(self, rule: RuleQuery) -> int:
        """How many finished demonstrations could have broken a rule, and did not."""
        first, last = rule.columns[0], rule.columns[-1]
        tested = {
            "order": lambda order: first in order and last in order,
            "together": lambda order: first in order or last in order,
            "needs": lambda order: first in order,
        }.get(rule.kind, lambda order: True)
        return sum(tested(order) and not breaks(order, rule) for order in self._orders)

    def _meaning(self, question: Question, holds: bool) -> list[RuleQuery]:
        rule = locate(question, self._steps)
        assert isinstance(rule, RuleQuery)
        if rule.kind != PREREQUISITE:
            return [rule]
        order, need = RuleQuery("order", rule.columns), RuleQuery("needs", rule.columns[::-1])
        if holds:
            return [order, need]
        # One of the two fails. It is the order, unless a demonstration shows that it is the need.
        return [need if any(breaks(one, need) for one in self._orders) else order]


def breaks(order: Order, rule: RuleQuery) -> bool:
    """Whether a whole demonstration breaks a rule."""
    done = [column in order for column in rule.columns]
    match rule.kind:
        case "order":
            return all(done) and order.index(rule.columns[0]) > order.index(rule.columns[1])
        case "together":
            return all(done)
        case "needs":
            return done == [True, False]
        case "once":
            return order.count(rule.columns[0]) > 1
    return not any(done)


def _answers(standing: Standing) -> Iterator[tuple[Exchange, Order]]:
    """Each yes or no about a rule, with the steps of its demonstration that came before it."""
    for demonstration in (*standing.past, standing.begun):
        begun: list[int] = []
        for entry in demonstration.entries:
            if isinstance(entry, str):
                begun.append(standing.steps.column(entry))
            elif not entry.question.is_habit and entry.answer not in (None, UNKNOWN):
                yield entry, begun.copy()
