"""What stands of a history, once its later events have mended the earlier ones."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from active_tactile.errors import InputError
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
from active_tactile.tasks.questions import UNKNOWN, Question
from active_tactile.tasks.steps import END, Steps, key_of, tidy
from active_tactile.wording import counted


@dataclass(eq=False)
class Exchange:
    """A question that was put after so many steps had been shown, and its answer if it got one.

    One that was `stated` was never put. `time` is the answer's index in the history.
    """

    question: Question
    steps_shown: int
    answer: str | None = None
    time: int = 0
    stated: bool = False


@dataclass
class Demonstration:
    """Steps, each followed by its question if it had one. Once discarded, only questions are left.

    `table` is the index in the history of the table that it came from, if any, and `time` that
    of its end.
    """

    entries: list[str | Exchange] = field(default_factory=list)
    table: int | None = None
    time: int = 0

    @property
    def steps(self) -> list[str]:
        return [entry for entry in self.entries if isinstance(entry, str)]

    @property
    def exchanges(self) -> list[Exchange]:
        return [entry for entry in self.entries if isinstance(entry, Exchange)]

    @property
    def mentions(self) -> list[str]:
        """The steps that were shown or asked about."""
        return self.steps + [name for one in self.exchanges for name in one.question.options]


class Standing:
    """The steps, demonstrations and answers that count.

    Names stay unchecked text here, since a later event may rename or remove one that the task no
    longer lists.
    """

    def __init__(
        self, listed: Mapping[str, str], history: Iterable[Event] = (), rules: Iterable[Told] = ()
    ) -> None:
        self.steps = Steps(listed)
        self.in_file = [Exchange(one.question, 0, one.answer, stated=True) for one in rules]
        self.events: list[Event] = []
        self.past: list[Demonstration] = []
        self.begun = Demonstration()
        self.open: Exchange | None = None
        self.steps_shown = 0
        self.tables: dict[int, Recalled] = {}  # By their index in the history.
        self.added: dict[str, int] = {}  # By a step's key, its index in the history.
        for event in history:
            self.apply(event)

    @property
    def exchanges(self) -> list[Exchange]:
        return [exchange for one in (*self.past, self.begun) for exchange in one.exchanges]

    def apply(self, event: Event) -> None:
        """Take in an event, or raise and change nothing."""
        match event:
            case Shown(step, question):
                self._show(step)
                if question:
                    self.ask(question)
            case Answered(answer):
                if self.open is None:
                    raise InputError("no question is open; show the next step")
                one_of(self.open.question.answers, answer, "answer")
                self.open.answer, self.open.time, self.open = answer, len(self.events), None
            case Told(question, answer):
                self._tell(question, one_of(question.answers, answer, "answer"))
            case Added(step, phrase):
                if step not in self.steps:  # The task may have come to list it.
                    self.steps.add(step, phrase)
                self.added[key_of(step)] = len(self.events)
            case Recalled():
                self._recall(event)
            case Discarded(number):
                self._discard(number)
            case Renamed(step, name):
                self._rename(step, tidy(name))
            case Removed(step):
                self._rename(step, None)
        self.events.append(event)

    def ask(self, question: Question) -> None:
        """Open a question after the latest step."""
        self.open = Exchange(question, self.steps_shown)
        self.begun.entries.append(self.open)

    def _tell(self, question: Question, answer: str) -> None:
        for earlier in self.exchanges:
            if gist(earlier.question) == gist(question):
                earlier.answer = None
                self.open = None if self.open is earlier else self.open
        if answer != UNKNOWN:
            told = Exchange(question, self.steps_shown, answer, len(self.events), stated=True)
            self.begun.entries.append(told)

    def _show(self, step: str) -> None:
        self.open = None
        if key_of(step) != END:
            self.begun.entries.append(step)
            self.steps_shown += 1
        else:
            self.begun.time = len(self.events)
            self.past.append(self.begun)
            self.begun = Demonstration()

    def _recall(self, table: Recalled) -> None:
        rows = [
            list(row[:-1] if row and key_of(row[-1]) == END else row)
            for row in table.demonstrations
        ]
        if any(key_of(step) == END for step in {step for row in rows for step in row}):
            raise InputError('a demonstration goes on after "end"; split it there')
        self.past = [one for one in self.past if one.table not in table.replaces]
        self.past += [Demonstration([*row], len(self.events), len(self.events)) for row in rows]
        self.tables = {at: one for at, one in self.tables.items() if at not in table.replaces}
        self.tables[len(self.events)] = table

    def _discard(self, number: int) -> None:
        choices = [self.begun, *(one for one in self.past if one.steps)]
        if not 0 <= number < len(choices):
            there = counted(len(choices) - 1, "finished one")
            raise InputError(f"there is no demonstration {number}; the lesson has {there}")
        choices[number].entries = [*choices[number].exchanges]
        if number == 0:
            self.open = None

    def _rename(self, step: str, name: str | None) -> None:
        """For None, remove the step. The task's file may have been changed likewise already."""
        if key_of(step) == END:
            raise InputError('"end" closes every demonstration, and is no step')
        renaming = _Renaming(key_of(step), name)
        self.steps = renaming.steps(self.steps)
        if (time := self.added.pop(key_of(step), None)) is not None and name is not None:
            self.added[key_of(name)] = time
        for one in (*self.past, self.begun):
            one.entries = list(filter(None, map(renaming.entry, one.entries)))
        self.in_file = [one for one in self.in_file if renaming.entry(one)]
        for index, table in self.tables.items():
            rows = tuple(map(renaming.names, table.demonstrations))
            self.tables[index] = replace(table, demonstrations=rows)
        if self.open not in self.begun.entries:
            self.open = None


@dataclass(frozen=True)
class _Renaming:
    """Puts `name` in the place of the step with this key. What no longer makes sense is dropped."""

    key: str
    name: str | None

    def one(self, old: str) -> str | None:
        return self.name if key_of(old) == self.key else old

    def names(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(filter(None, map(self.one, names)))

    def steps(self, steps: Steps) -> Steps:
        listed = self.name is not None and self.name in steps and key_of(self.name) != self.key
        one = _Renaming(self.key, None).one if listed else self.one
        # The old words would go on naming the old step.
        phrases = {
            new: phrase if key_of(new) == key_of(old) else ""
            for old, phrase in steps.phrases.items()
            if (new := one(old)) is not None
        }
        if self.name is not None and not listed:
            phrases.setdefault(self.name, "")
        return Steps(phrases)

    def entry(self, entry: str | Exchange) -> str | Exchange | None:
        if isinstance(entry, str):
            return self.one(entry)
        old = entry.question
        after, options = old.after and self.one(old.after), self.names(old.options)
        entry.question = replace(old, after=after, options=options)
        whole = len(set(map(key_of, options))) == len(old.options)
        return entry if whole and bool(after) == bool(old.after) else None


def gist(question: Question) -> tuple[object, ...]:
    """What two wordings of one question have in common."""
    keys = [key_of(name) for name in question.options]
    if question.kind in ("together", "one_of"):
        keys.sort()
    return question.kind, question.after and key_of(question.after), question.adverb, *keys


def one_of(choices: Iterable[str], value: str, what: str) -> str:
    if value not in choices:
        raise InputError(f"unknown {what} {value[:40]!r}; choose from: {', '.join(choices)}")
    return value
