"""The conversation of `teach`: a line is a step, an answer or a command."""

import re
import shlex

from rich.console import Console

from active_tactile.cli import teach_report
from active_tactile.cli.teach_prompt import Prompt
from active_tactile.errors import InputError
from active_tactile.tasks import Question
from active_tactile.tasks.lesson import Lesson
from active_tactile.tasks.questions import UNKNOWN, kind_and_answer
from active_tactile.tasks.steps import Steps

_KEYS = {"yes": "y", "no": "n", "first": "1", "second": "2", "either": "e", "neither": "n"}
_DONT_KNOW = ("?", "i don't know", "don't know", "dont know")


class Dialogue(Prompt):
    commands = (
        *("undo", "add", "rename", "remove", "discard", "list", "show"),
        *("tell", "answers", "change", "check"),
    )
    help = """\
Type each step as you do it, and `end` when the task is done. Tab completes.
  undo             take back the last change
  add NAME         add a step (or `add NAME: what you do`; put a name with a colon in "quotes")
  rename OLD NEW   rename a step
  remove NAME      take a step out of the task
  discard          forget this demonstration (or `discard N`, as `list` numbers them)
  tell RULE STEPS  state a rule: `order A B`, `needs A B`, `always A`, `not together A B`, …
  answers          list what you have said; `change N yes`, `no` or `?` changes or withdraws one
  check            let me ask about the rules that I still doubt
  show             what I have learned
  quit             leave; everything is saved as you go
If a step has one of these names, put / before the command."""

    def __init__(self, lesson: Lesson, console: Console, interactive: bool) -> None:
        super().__init__(lesson.learner, console, interactive)
        self._lesson = lesson
        self._checking: Question | None = None  # A question that `check` called for.
        self._passed: set[Question] = set()

    def run(self) -> None:
        learner, say = self._learner, self._console.print
        say(f"Teaching {self._lesson.task.name}: {', '.join(learner.steps)}", style="bold")
        if learner.history:
            say(f"So far: {teach_report.taught(learner)}.")
        if learner.demonstration:
            say(f"In progress: {' → '.join(learner.demonstration)}")
            say("Go on from there, or `discard` it to begin again.")
        self._converse()
        teach_report.show(learner, self._console)
        say(f"Saved in {self._lesson.path}", style="dim")

    def _prompt(self) -> str:
        if self._checking or self._learner.question:
            return "answer> "
        if not self._learner.demonstrations:
            return "step> "
        guess = self._learner.predict()
        low, high = guess.interval
        return f"({guess.step}? {guess.probability:.0%}, {low:.0%} to {high:.0%}) step> "

    def _take(self, line: str, command: str, rest: str) -> None:
        say, checking, self._checking = self._console.print, self._checking, None
        question = checking or self._learner.question
        answer = question and _as_answer(line, question)
        if checking and answer:
            self._passed.add(checking)
            if answer != UNKNOWN:
                say(self._lesson.tell(checking.kind, checking.options, answer), style="green")
            self._check()
        elif not line:
            self._learner.dismiss()
        elif answer:
            say(self._lesson.answer(answer), style="green")
        elif (command, rest) == ("check", ""):
            self._passed.clear()
            self._check()
        elif (command, rest) == ("answers", ""):
            teach_report.show_statements(self._learner, self._console)
        elif (command, rest) == ("show", ""):
            teach_report.show(self._learner, self._console)
        elif (command, rest) == ("list", ""):
            for number, steps in enumerate(self._learner.finished, 1):
                say(f"{number:3}  {' → '.join(steps)}")
        elif remark := self._mend(command, rest):
            say(remark)
        elif question and command:
            raise InputError(
                f"{line[:40]!r} is neither an answer ({', '.join(question.answers)}) "
                f"nor a step ({', '.join(self._learner.steps)})"
            )
        else:
            self._step(line)
        if question := self._checking or self._learner.question:
            choices = zip(question.answers, question.labels, strict=True)
            say(question.text, style="bold cyan")
            keys = "   ".join(f"[{_KEYS.get(answer, '?')}] {label}" for answer, label in choices)
            say(f"  {keys}   [Enter] Skip", style="cyan")

    def _check(self) -> None:
        self._learner.dismiss()
        doubts = (one for one in self._learner.doubts() if one not in self._passed)
        if (question := next(doubts, None)) is None:
            self._console.print(teach_report.progress(self._learner))
        self._checking = question

    def _mend(self, command: str, rest: str) -> str:
        """The remark, or nothing if the line is no such command."""
        lesson = self._lesson
        match command, bool(rest):
            case "undo", False:
                return lesson.undo()
            case "add", True:
                quoted = re.fullmatch(r'"(.+?)"(?:: (.*))?', rest)
                return lesson.add(*(quoted.groups("") if quoted else rest.split(": ", 1)))
            case "tell", _:
                if not (rule := re.fullmatch(r"((?:not +)?(?:one +)?\S+) +(.+)", rest, re.I)):
                    raise InputError("write `tell RULE STEPS`, as in `tell order boil pour`")
                kind, answer = kind_and_answer(rule[1])
                return lesson.tell(kind, self._names(rule[2]), answer)
            case "change", _:
                if not (change := re.fullmatch("([0-9]{1,9}) +(.+)", rest)):
                    raise InputError(
                        "write `change N ANSWER`, with the number that `answers` shows"
                    )
                question = self._learner.statement(number := int(change[1])).question
                return lesson.revise(number, _as_answer(change[2], question) or change[2])
            case "rename", _:
                return lesson.rename(*_old_and_new(rest, Steps(self._learner.steps)))
            case "remove", True:
                return lesson.remove(
                    rest if rest in Steps(self._learner.steps) else rest.strip('"')
                )
            case "discard", False:
                return lesson.discard()
            case "discard", True if re.fullmatch("[1-9][0-9]{0,8}", rest):
                return lesson.discard(int(rest))
            case "discard", True:
                raise InputError("give `discard` the number that `list` shows, or nothing")
        return ""

    def _step(self, name: str) -> None:
        learner, say = self._learner, self._console.print
        say(self._lesson.show(name), style="yellow" if learner.surprising else "")
        if learner.demonstration:
            return
        if learner.can_stop:
            say("I have learned this well; you can stop.", style="green")
        else:
            say(teach_report.progress(learner), style="dim")


def _old_and_new(text: str, steps: Steps) -> tuple[str, str]:
    """Two names, which need quotes only if more than one step could begin the text."""
    splits = [(text[:at], text[at + 1 :]) for at, letter in enumerate(text) if letter == " "]
    if len(fitting := [pair for pair in splits if pair[0] in steps]) == 1 and '"' not in text:
        return fitting[0]
    try:
        old, new = shlex.split(text)
    except ValueError:
        raise InputError('write `rename OLD NEW`, with "quotes" around each name') from None
    return old, new


def _as_answer(line: str, question: Question) -> str | None:
    """An answer by its name, its key or its label. A bare step is the next step, not an answer."""
    typed = line.casefold()
    for answer, label in zip(question.answers, question.labels, strict=True):
        if typed in (answer, _KEYS.get(answer), label.casefold()):
            return answer
    return UNKNOWN if typed in _DONT_KNOW else None
