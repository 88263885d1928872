"""One execution of a taught task: what may come now, what is likeliest, and what went wrong."""

from collections.abc import Callable, Iterable

from active_tactile.errors import InputError
from active_tactile.tasks import forecast
from active_tactile.tasks.forecast import Prediction
from active_tactile.tasks.models.chain import Array
from active_tactile.tasks.models.clauses import bits
from active_tactile.tasks.models.guide import Guide
from active_tactile.tasks.models.mixture import Mixture
from active_tactile.tasks.models.orders import Order
from active_tactile.tasks.questions import RuleQuery
from active_tactile.tasks.rules import Rule, joined, named, sentence
from active_tactile.tasks.steps import END, Steps, tidy


class Run:
    """Watches one execution, and learns nothing. `TaskLearner.follow` makes one."""

    def __init__(
        self,
        steps: Steps,
        habits: Callable[[int], tuple[Array, Array]],
        mixture: Mixture,
        guide: Guide,
        begun: Order = (),
        wanted: Iterable[str] = (),
    ) -> None:
        """`habits` gives the means and variances of a row of the chain."""
        self._steps, self._habits, self._mixture, self._guide = steps, habits, mixture, guide
        self._order = list(begun)
        self._missed = [0] * (len(begun) + 1)  # After each step, the set of those skipped so far.
        self._started: dict[int, str] = {}
        self._wanted = self._possible([wanted] if isinstance(wanted, str) else wanted)
        self.finished = False  # Whether "end" has been observed.
        self.broken: list[Rule] = []  # By the latest step, or by "end".

    def observe(self, step: str) -> list[str]:
        """Note that a step is done, and return its prerequisites that were skipped, the earliest
        first. For "end", those are the steps that the task still lacks."""
        column = self._open(step)
        if column == len(self._steps):
            self._blame(self._guide.check_end(self._order))
            self.finished = True
            return self.remaining
        skipped, broken = self._check(column)
        broken += self._with_started(column) if self._started else []
        self._blame([*dict.fromkeys(broken)])
        self._started.pop(column, None)
        self._order.append(column)
        self._missed.append(self._missed[-1] | bits(skipped))
        return self._names(skipped)

    def start(self, step: str, by: str = "") -> None:
        """Take a step on, so that it is ready for nobody else. `observe` finishes it.

        It is refused if someone has got there first: with this step, or with another branch.
        """
        column, steps = self._open(step), self._steps
        if column == len(steps):
            raise InputError('"end" cannot be started; observe it')
        if column in self._started:
            who = self._started[column] or "someone"
            raise InputError(f"{who} is doing {steps.name(column)} already; take another step")
        if rivals := self._with_started(column):
            raise InputError(f"{named(rivals[0], steps, self._guide)}; take another step")
        order = self._guide.rules.sure.order
        late = [RuleQuery("order", (column, one)) for one in self._started if order[column, one]]
        self._started[column] = tidy(by)
        self._blame(self._check(column)[1] + late * (column not in self._order))

    def fail(self, step: str) -> None:
        """Give up a step that was started, so that it is ready again."""
        if self._started.pop(column := self._open(step), None) is None:
            raise InputError(f"nobody has started {self._steps.name(column)}; start it first")
        self.broken = []

    def undo(self) -> str:
        """Take back the latest step that was done, and return it."""
        if not (self.finished or self._order):
            raise InputError("there is nothing to undo")
        step = END if self.finished else self._steps.name(self._order.pop())
        del self._missed[len(self._order) + 1 :]
        self.finished, self.broken = False, []
        return step

    @property
    def done(self) -> list[str]:
        """The steps so far."""
        return self._names(self._order)

    @property
    def started(self) -> dict[str, str]:
        """The steps that are being done, and by whom."""
        return {self._steps.name(column): by for column, by in self._started.items()}

    @property
    def wanted(self) -> list[str]:
        """The steps that the run was told to include."""
        return self._names(self._wanted)

    @property
    def ready(self) -> list[str]:
        """The steps after which the task can still be finished, the likeliest first. "End" is not
        among them."""
        ready = self._ready()
        if ready[1:]:
            ready.sort(key=(-self._chances()).__getitem__)
        return self._names(ready)

    @property
    def remaining(self) -> list[str]:
        """The steps that the task still lacks, the earliest first; at an open choice, those of the
        likeliest branch. It is empty only when the task may end."""
        return self._names(self._guide.remaining(self._order, [*self._started], self._wanted))

    def probabilities(self) -> dict[str, float]:
        """The chance that each step, or "end", is the next, given all that is done."""
        return dict(zip((*self._steps.names, END), self._chances().tolist(), strict=True))

    def predict(self) -> Prediction:
        """The likeliest of the ready steps, or "end" once none remains; no step, "", while all must
        wait for a started one. A robot that does as this says breaks no rule, and ends."""
        chances, end = self._chances(), len(self._steps)
        choices = self._ready()
        if not (choices or self.finished) and self._started:
            return Prediction("", 0.0, (0.0, 0.0))
        if not choices or (self._order and not self.remaining):
            choices.append(end)
        best = max(choices, key=lambda column: chances[column])
        means, variances = self._habits(self._row())
        interval = forecast.interval(chances[best], means[best], variances[best])
        return Prediction(self._steps.name(best), float(chances[best]), interval)

    def _possible(self, wanted: Iterable[str]) -> list[int]:
        columns, steps = list(dict.fromkeys(map(self._steps.column, wanted))), self._steps
        if not columns:
            return []
        if unknown := [c for c in columns if c == len(steps) or self._guide.unknown >> c & 1]:
            raise InputError(f"{steps.name(unknown[0])} was never taught as a step; want another")
        if (book := self._guide.rules.cautious).clauses.complete(bits(columns)) is None:
            pairs = [(a, b) for a in columns for b in columns if book.apart[a, b]]
            why = f": {sentence(RuleQuery('together', pairs[0]), steps)}" if pairs else ""
            raise InputError(f"no run has {joined(self._names(columns))}{why}; want fewer")
        return columns

    def _open(self, step: str) -> int:
        column = self._steps.column(step)
        if self.finished:
            raise InputError("this run has ended; start another")
        return column

    def _check(self, column: int) -> tuple[list[int], list[RuleQuery]]:
        return self._guide.check(self._order, column, self._missed[-1], self._wanted)

    def _with_started(self, column: int) -> list[RuleQuery]:
        """The rules that a step breaks whenever it comes, given all that is done or started."""
        taken = self._order + [one for one in self._started if one != column]
        broken = self._guide.check(taken, column, self._missed[-1], ())[1]
        return [rule for rule in broken if rule.kind in ("together", "once") and rule.when is None]

    def _blame(self, rules: list[RuleQuery]) -> None:
        self.broken = [named(rule, self._steps, self._guide) for rule in rules]

    def _names(self, columns: Iterable[int]) -> list[str]:
        return [self._steps.name(column) for column in columns]

    def _row(self) -> int:
        return self._order[-1] + 1 if self._order else 0

    def _chances(self) -> Array:
        habits, _ = self._habits(self._row())
        return self._mixture.probabilities(self._order, habits, self._guide.rules.precedence)

    def _ready(self) -> list[int]:
        if self.finished:
            return []
        return self._guide.ready(self._order, [*self._started], self._wanted)
