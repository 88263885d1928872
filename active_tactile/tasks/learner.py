"""The learner that users hold: steps and answers in, questions and predictions out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from active_tactile.errors import InputError
from active_tactile.tasks import forecast, outline, statements
from active_tactile.tasks.belief import PRESETS, TaskBelief
from active_tactile.tasks.events import (
    Added,
    Answered,
    Discarded,
    Event,
    Recalled,
    Removed,
    Renamed,
    Shown,
    Told,
)
from active_tactile.tasks.following import Run
from active_tactile.tasks.forecast import Prediction
from active_tactile.tasks.history import Standing, one_of
from active_tactile.tasks.models import sequence
from active_tactile.tasks.models.chain import Array
from active_tactile.tasks.models.guide import Guide
from active_tactile.tasks.models.partial_order import reduction
from active_tactile.tasks.outline import Choice
from active_tactile.tasks.questions import Question, Stated, locate, rule_question, word
from active_tactile.tasks.rules import Rule, Statement, named
from active_tactile.tasks.steps import END, Steps

ASKING = ("threshold", "always", "random", "never")


class TaskLearner:
    """Learns the rules of a task, how often each step is done, and a person's habits.

    `steps` lists names, or maps each to a phrase that can follow "do you". `history` resumes
    from the `history` of another learner. `rules` always stand; each is the arguments of `tell`.
    """

    surprising: bool  # Whether the step just observed was unexpected.
    _belief: TaskBelief

    def __init__(
        self,
        steps: Iterable[str] | Mapping[str, str],
        preset: str = "default",
        asking: str = "threshold",
        seed: int = 0,
        history: Iterable[Event] = (),
        rules: Iterable[Stated] = (),
    ) -> None:
        listed = Steps(steps)
        self._listed, self._stated = listed.phrases, statements.checked(rules, listed)
        self.preset = one_of(PRESETS, preset, "preset")
        self.asking = one_of(ASKING, asking, "way of asking")
        if seed < 0:
            raise InputError(f"the seed is {seed}; give 0 or more")
        self._seed = seed
        self._dismissed: set[int] = set()  # Questions, by how many steps had been shown.
        self._rebuild(history)

    def observe(self, step: str) -> Question | None:
        """Watch a step, and perhaps ask about it. A question still open is dropped."""
        standing, belief = self._standing, self._belief
        column = standing.steps.column(step)
        step = standing.steps.name(column)
        if step == END and not belief.begun:
            return None
        self.surprising = belief.would_surprise(column)
        standing.apply(Shown(step))
        belief.observe(column)
        rng = np.random.default_rng([self._seed, len(self.history)])
        if query := belief.choose(standing.steps_shown, rng):
            belief.asked(query, standing.steps_shown)
            question = word(query, standing.steps, self.preset == "paper")
            standing.ask(question)
            standing.events[-1] = Shown(step, question)
        return self.question

    def answer(self, answer: str) -> None:
        """Answer the open question with one of its `answers`."""
        if (question := self.question) is None:
            raise InputError("no question is open; show the next step")
        answer = str(answer).strip().lower()
        self._standing.apply(Answered(answer))
        self._belief.learn(locate(question, self._standing.steps), answer)
        self.surprising = False

    def tell(self, kind: str, steps: Sequence[str], answer: str = "yes") -> None:
        """State a rule, as the answer to the question of that kind; "unknown" withdraws it.

        It is refused if it clashes with what was said before.
        """
        self._tell(rule_question(kind, steps, self._standing.steps), answer)

    def revise(self, number: int, answer: str) -> None:
        """Change one of the `statements`, counted from 1; "unknown" withdraws it."""
        self._tell(self.statement(number).question, answer)

    def statement(self, number: int) -> Statement:
        """One of the `statements`, counted from 1."""
        if not 1 <= number <= len(said := self.statements):
            raise InputError(f"there is no answer {number}; the lesson has {len(said)}")
        return said[number - 1]

    def dismiss(self) -> None:
        """Drop the open question unanswered."""
        if self._standing.open:
            self._dismissed.add(self._standing.steps_shown)

    def finish(self) -> None:
        """End the demonstration with a step to "end". An empty one is ignored."""
        self.observe(END)

    def recall(
        self,
        demonstrations: Iterable[Sequence[str]],
        source: str = "",
        replaces: Iterable[int] = (),
    ) -> None:
        """Learn from whole past demonstrations, without asking. They are undone as one.

        They take the place of those of the `tables` whose keys are in `replaces`.
        """
        rows = tuple(tuple(steps) for steps in demonstrations)
        self._mend(Recalled(rows, source, tuple(replaces)))

    def add_step(self, step: str, phrase: str = "") -> None:
        """Add a step, as if the task had listed it from the start."""
        Steps(self._standing.steps.phrases).add(step, phrase)
        self._mend(Added(step, phrase))

    def rename_step(self, step: str, name: str) -> None:
        """Give a step another name, and keep all that was taught of it."""
        self._standing.steps.column(step)
        self._standing.steps.without(step).add(name)
        self._mend(Renamed(step, name))

    def remove_step(self, step: str) -> None:
        """Take a step out of the task, its demonstrations and their questions."""
        self._standing.steps.column(step)
        self._mend(Removed(step))

    def discard(self, number: int | None = None) -> None:
        """Forget a demonstration, counted from 1: by default the one in progress, or else the last.

        The answers that were given during it still count.
        """
        if number is None and not (self.demonstration or self.demonstrations):
            raise InputError("there is no demonstration to discard")
        if number is not None and number < 1:
            raise InputError(f"there is no demonstration {number}; they are counted from 1")
        self._mend(Discarded(number or (0 if self.demonstration else self.demonstrations)))

    def undo(self) -> Event:
        """Take back the latest event and return it. A question that it closed is open again."""
        if not self.history:
            raise InputError("there is nothing to undo")
        *kept, undone = self.history
        self._rebuild(kept)
        self._dismissed.discard(self._standing.steps_shown + 1)
        return undone

    def follow(self, wanted: Iterable[str] = ()) -> Run:
        """Watch one execution by what is known now. It learns nothing, and later teaching does not
        change it. The run includes the `wanted` steps, which so choose its branches."""
        return self._belief.follow(wanted)

    @property
    def history(self) -> list[Event]:
        """The events that rebuild this learner."""
        return self._standing.events

    @property
    def question(self) -> Question | None:
        """The open one."""
        standing = self._standing
        if standing.open is None or standing.steps_shown in self._dismissed:
            return None
        query = locate(standing.open.question, standing.steps)
        question = word(query, standing.steps, self.preset == "paper")
        reason = statements.reason(query, self._belief, standing.steps)
        return replace(question, text=f"{reason} {question.text}".lstrip())

    @property
    def steps(self) -> tuple[str, ...]:
        """The steps' names, the added ones last."""
        return self._standing.steps.names

    @property
    def demonstration(self) -> list[str]:
        """The steps so far of the one in progress."""
        return self._names(self._belief.begun)

    @property
    def demonstrations(self) -> int:
        """How many demonstrations have been finished."""
        return len(self._belief.orders)

    @property
    def finished(self) -> list[list[str]]:
        """The finished demonstrations, as `discard` counts them."""
        return [self._names(order) for order in self._belief.orders]

    @property
    def tables(self) -> Mapping[int, Recalled]:
        """The recalled tables that still count, by their index in `history`."""
        return self._standing.tables

    @property
    def answers(self) -> int:
        """How many questions have been answered."""
        return self._belief.answers

    @property
    def answered(self) -> list[tuple[Question, str]]:
        """Each question that still counts, with its answer."""
        exchanges = self._standing.exchanges
        return [(one.question, one.answer) for one in exchanges if one.answer is not None]

    @property
    def statements(self) -> list[Statement]:
        """The teacher's latest word on each question, those of `rules` first."""
        return statements.standing(self._standing, self._belief, self.preset == "paper")

    @property
    def counts(self) -> Array:
        """How often each transition was demonstrated, laid out as `table`."""
        return self._belief.chain.counts.copy()

    def probabilities(self, after: str | None = None) -> dict[str, float]:
        """The habit: the chance of each step, and of "end", right after a step, whatever else is
        done; at the start for None."""
        means, _ = self._belief.habits(self._standing.steps.row(after))
        return dict(zip((*self.steps, END), means.tolist(), strict=True))

    def table(self) -> Array:
        """All habits. Rows: the start, then each step. Columns: each step, then "end"."""
        return self._belief.chain.moments(range(len(self.steps) + 1))[0]

    @property
    def guide(self) -> Guide:
        """The rules and repeats that a run keeps, by the steps' indices."""
        return self._belief.guide

    def rules(self) -> list[Rule]:
        """The rules in force, without those that follow from others."""
        steps, guide = self._standing.steps, self._belief.guide
        return [named(rule, steps, guide) for rule in outline.essential(guide.rules.cautious)]

    def choices(self) -> list[Choice]:
        """The branches of which a run takes at most one, the outer choices first."""
        return outline.choices(self.guide.rules.cautious, self.steps)

    def doubts(self) -> list[Question]:
        """What is still worth checking, the worst first. `tell` answers it."""
        return [word(one.rule, self._standing.steps) for one in self._belief.doubts]

    def prerequisites(self) -> list[tuple[str, str]]:
        """The likely pairs (before, after) of which the second is never done without the first
        before it, without those that others imply."""
        pairs = np.argwhere(reduction(self._belief.rules.sure.prerequisites)).tolist()
        return [(self.steps[before], self.steps[after]) for before, after in pairs]

    def prerequisite_table(self) -> Array:
        """The probability that a row's step must be done before a column's, directly or not."""
        return self._belief.rules.prerequisite_chances()

    def repeats(self) -> dict[str, str]:
        """How often each step is done: `once`, `optional`, `several`, or as yet `unseen`."""
        repeats, always = self._belief.repeats, self._belief.rules.selection.cautious.needs[-1]
        cases = [~repeats.shown, repeats.most > 1, ~always]
        kinds = np.select(cases, ["unseen", "several", "optional"], "once").tolist()
        return dict(zip(self.steps, kinds, strict=True))

    def expected(self) -> dict[str, float]:
        """The chance that each step, or "end", comes next in the demonstration in progress."""
        return dict(zip((*self.steps, END), self._belief.chances().tolist(), strict=True))

    def predict(self) -> Prediction:
        """The likeliest next step of the demonstration in progress."""
        return self._belief.in_progress().predict()

    def likeliest_sequence(self) -> list[str]:
        """The most probable whole demonstration; empty until one has been finished."""
        return self._names(sequence.likeliest(self.table(), self.guide))

    def expected_error(self) -> float:
        """How far from the teacher's habits the learner believes it is, in nats a step."""
        return self._belief.expected_error()

    @property
    def progress(self) -> float:
        """Towards enough, from 0 to 1. It falls when a step is added or a doubt arises."""
        shown = float(self._belief.repeats.shown.mean())
        times = min(self.demonstrations / forecast.FEWEST_DEMONSTRATIONS, 1)
        return shown * times * self._belief.settled() if times else 0.0

    @property
    def can_stop(self) -> bool:
        """Whether every step has been shown, and no rule rests on little evidence and no answer."""
        return self.progress == 1

    def _names(self, columns: Iterable[int]) -> list[str]:
        return [self.steps[column] for column in columns]

    def _tell(self, question: Question, answer: str) -> None:
        told = Told(question, str(answer).strip().lower())
        standing, belief = self._built([*self.history, told])
        statements.check(told, belief, self._belief, standing.steps)
        self._standing, self._belief, self.surprising = standing, belief, False

    def _mend(self, event: Event) -> None:
        self._rebuild([*self.history, event])

    def _rebuild(self, history: Iterable[Event]) -> None:
        """Become the learner of a history, or raise and change nothing."""
        (self._standing, self._belief), self.surprising = self._built(history), False

    def _built(self, history: Iterable[Event]) -> tuple[Standing, TaskBelief]:
        standing = Standing(self._listed, history, self._stated)
        if not standing.steps:
            raise InputError("the task has no steps; list at least one")
        return standing, TaskBelief(standing, self.preset, self.asking)
