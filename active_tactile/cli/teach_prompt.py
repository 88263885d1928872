"""Reading the lines of `teach`, from a person or from a pipe."""

import readline
import shlex
from abc import ABC, abstractmethod
from contextlib import suppress

from rich.console import Console

from active_tactile.errors import InputError
from active_tactile.tasks import END, TaskLearner
from active_tactile.tasks.steps import Steps


class Prompt(ABC):
    """Reads lines until `quit` or their end. Unless `interactive`, a mistake ends it too."""

    commands: tuple[str, ...]
    help: str

    def __init__(self, learner: TaskLearner, console: Console, interactive: bool) -> None:
        self._learner, self._console, self._interactive = learner, console, interactive

    @abstractmethod
    def _prompt(self) -> str: ...

    @abstractmethod
    def _take(self, line: str, command: str, rest: str) -> None:
        """`command` is the line's first word, unless the line is a step."""

    def _converse(self) -> None:
        if self._interactive:
            self._console.print(self.help, style="dim")
            readline.set_completer_delims("")
            readline.set_completer(self._complete)
            readline.parse_and_bind("tab: complete")
        with suppress(EOFError):
            while True:
                try:
                    self._dispatch(self._read())
                except InputError as error:
                    if not self._interactive:
                        raise
                    self._console.print(str(error), style="red")

    def _dispatch(self, line: str) -> None:
        command, _, rest = line.removeprefix("/").partition(" ")
        is_step = line.lower() == END or line in Steps(self._learner.steps)
        command = "" if is_step else command.lower()
        if (command, rest) == ("quit", ""):
            raise EOFError
        if (command, rest) == ("help", ""):
            self._console.print(self.help)
        else:
            self._take(line, command, rest.strip())

    def _names(self, text: str) -> list[str]:
        """One step's whole name, or several; those with spaces then need quotes."""
        if text in Steps(self._learner.steps):
            return [text]
        words = shlex.shlex(text, posix=True)
        words.whitespace_split, words.quotes, words.commenters = True, '"', ""
        try:
            return list(words)
        except ValueError:
            raise InputError('a quote is not closed; write "a name" with spaces so') from None

    def _read(self) -> str:
        if not self._interactive:
            return input().strip()
        if self._console.stderr:  # `input` would prompt on standard output, which is the JSON's.
            return self._console.input(self._prompt(), markup=False, emoji=False).strip()
        return input(self._prompt()).strip()

    def _complete(self, typed: str, index: int) -> str | None:
        words = (*self._learner.steps, END, *self.commands, "help", "quit")
        matches = [word for word in words if word.casefold().startswith(typed.casefold())]
        return matches[index] if index < len(matches) else None
