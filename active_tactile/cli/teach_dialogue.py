"""The conversation of `teach`: a line is a step, an answer or a command."""

import readline
from contextlib import suppress

from rich.console import Console
from rich.table import Table
from rich.text import Text

from active_tactile.errors import InputError
from active_tactile.tasks import END, Question
from active_tactile.tasks.lesson import Lesson
from active_tactile.tasks.remarks import percent
from active_tactile.tasks.steps import Steps
from active_tactile.wording import counted

_COMMANDS = ("undo", "add", "show", "help", "quit")
_HELP = """\
Type each step as you do it, and `end` when the task is done. Tab completes.
  undo       take back the last step or answer
  add NAME   add a step (or `add NAME: what you do`)
  show       what I have learned
  quit       leave; everything is saved as you go
If a step has one of these names, put / before the command."""
_KEYS = {"yes": "y", "no": "n", "first": "1", "second": "2", "either": "e", "neither": "n"}
_DONT_KNOW = ("?", "i don't know", "don't know", "dont know")


class Dialogue:
    """Reads lines until `quit` or their end. Unless `interactive`, a mistake ends it too."""

    def __init__(self, lesson: Lesson, console: Console, interactive: bool) -> None:
        self._lesson, self._learner = lesson, lesson.learner
        self._console, self._interactive = console, interactive

    def run(self) -> None:
        self._greet()
        with suppress(EOFError):
            while True:
                try:
                    self._take(self._read())
                except InputError as error:
                    if not self._interactive:
                        raise
                    self._console.print(str(error), style="red")
        self._show()
        self._console.print(f"Saved in {self._lesson.path}", style="dim")

    def _greet(self) -> None:
        learner, say = self._learner, self._console.print
        say(f"Teaching {self._lesson.task.name}: {', '.join(learner.steps)}", style="bold")
        if learner.history:
            say(f"So far: {self._progress()}.")
        if learner.demonstration:
            say(f"In progress: {' → '.join(learner.demonstration)}")
        if self._interactive:
            say(_HELP, style="dim")
            readline.set_completer_delims("")
            readline.set_completer(self._complete)
            readline.parse_and_bind("tab: complete")

    def _read(self) -> str:
        if not self._interactive:
            return input().strip()
        prompt = "answer> "
        if self._learner.question is None:
            guess = self._learner.predict()
            low, high = guess.interval
            likely = f"({guess.step}? {guess.probability:.0%}, {low:.0%} to {high:.0%}) "
            prompt = f"{likely if self._learner.demonstrations else ''}step> "
        if self._console.stderr:  # `input` would prompt on standard output, which is the JSON's.
            return self._console.input(prompt, markup=False, emoji=False).strip()
        return input(prompt).strip()

    def _take(self, line: str) -> None:
        lesson, say = self._lesson, self._console.print
        question = self._learner.question
        command, _, rest = line.removeprefix("/").partition(" ")
        is_step = line.lower() == END or line in Steps(self._learner.steps)
        command = "" if is_step else command.lower()
        if not line:
            self._learner.dismiss()
        elif question and (answer := _as_answer(line, question)):
            say(lesson.answer(answer), style="green")
        elif command == "add" and rest:
            say(lesson.add(rest))
        elif command == "undo" and not rest:
            say(lesson.undo())
        elif command == "show" and not rest:
            self._show()
        elif command == "help" and not rest:
            say(_HELP)
        elif command == "quit" and not rest:
            raise EOFError
        elif question and not is_step:
            raise InputError(
                f"{line[:40]!r} is neither an answer ({', '.join(question.answers)}) "
                f"nor a step ({', '.join(self._learner.steps)})"
            )
        else:
            self._step(line)
        if question := self._learner.question:
            choices = zip(question.answers, question.labels, strict=True)
            say(question.text, style="bold cyan")
            keys = "   ".join(f"[{_KEYS.get(answer, '?')}] {label}" for answer, label in choices)
            say(f"  {keys}   [Enter] Skip", style="cyan")

    def _step(self, name: str) -> None:
        remark = self._lesson.show(name)
        self._console.print(remark, style="yellow" if self._learner.surprising else "")
        if not self._learner.demonstration and self._learner.can_stop:
            self._console.print("I have learned this well; you can stop.", style="green")

    def _show(self) -> None:
        learner = self._learner
        table = Table("After", "Comes", box=None, header_style="dim")
        rows = zip(("(start)", *learner.steps), learner.table(), learner.counts, strict=True)
        for after, chances, counts in rows:
            ranked = sorted(zip(chances, (*learner.steps, END), strict=True), key=lambda x: -x[0])
            likely = [f"{step} {percent(chance)}" for chance, step in ranked[:5] if chance >= 0.05]
            known = ", ".join(likely) or "anything"
            table.add_row(Text(after), Text(known if counts.any() else "not shown yet"))
        self._console.print(table)
        if sequence := learner.likeliest_sequence():
            self._console.print(f"Likeliest order: {' → '.join(sequence)}", style="bold")
        advice = "That is enough" if learner.can_stop else "More would help"
        self._console.print(f"{self._progress()}. {advice}.")

    def _progress(self) -> str:
        demonstrations = counted(self._learner.demonstrations, "demonstration")
        return f"{demonstrations} and {counted(self._learner.answers, 'answer')}"

    def _complete(self, typed: str, index: int) -> str | None:
        words = (*self._learner.steps, END, *_COMMANDS)
        matches = [word for word in words if word.casefold().startswith(typed.casefold())]
        return matches[index] if index < len(matches) else None


def _as_answer(line: str, question: Question) -> str | None:
    """An answer by its name, its key or its label. A bare step is the next step, not an answer."""
    typed = line.casefold()
    for answer, label in zip(question.answers, question.labels, strict=True):
        if typed in (answer, _KEYS.get(answer), label.casefold()):
            return answer
    return "unknown" if typed in _DONT_KNOW else None
