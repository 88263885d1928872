"""The conversation of `measure`: it names an action, and a line gives the readings."""

import argparse
import json
import re
from contextlib import suppress
from typing import Any

import numpy as np

from active_tactile.cli.bag_options import note
from active_tactile.errors import InputError
from active_tactile.inference import Estimator, Model
from active_tactile.probing import Quantity
from active_tactile.storage import replacing
from active_tactile.tables.numbers import parse_number
from active_tactile.tables.text import read_text
from active_tactile.wording import counted, listed, printable

FORMAT_VERSION = 1
_HELP = """\
Type the readings on one line, with spaces between them and ? for one that is missing.
  at ACTION  you are taking another action than the one named
  undo       take back the last step
  quit       leave; everything is saved as you go"""


class Dialogue:
    """Reads lines until `quit` or their end. Unless `interactive`, a mistake ends it too."""

    def __init__(self, model: Model, arguments: argparse.Namespace, interactive: bool) -> None:
        self._model, self._options, self._interactive = model, arguments, interactive
        choices = model.action_names if model.action_column else ()
        if unknown := [name for name, _ in arguments.cost if name not in choices]:
            known = listed(choices) or "none, as its actions are numbers"
            raise InputError(
                f"--cost names {unknown[0]!r}, but the model's named actions are {known}"
            )
        if arguments.width and model.class_names:
            raise InputError("classes have no interval: give --probability in place of --width")
        self._costs = dict.fromkeys(choices, 1.0) | dict(arguments.cost) if arguments.cost else None

    def run(self) -> None:
        self._start(self._saved())
        print(_HELP)
        if self._estimator.steps:
            print(f"Resuming after {counted(self._estimator.steps, 'step')}.")
        self._report()
        with suppress(EOFError):
            while (line := input(self._prompt()).strip()).lower() != "quit":
                try:
                    self._take(line)
                except InputError as error:
                    if not self._interactive:
                        raise
                    print(printable(str(error)))
        print(f"\n{self._conclusion()}")
        if self._estimator.steps:
            print(f"Saved in {self._options.run}; the same command resumes.")

    def _take(self, line: str) -> None:
        word, _, rest = line.partition(" ")
        if word.lower() == "at":
            self._action = self._parsed_action(rest.strip())
        elif line.lower() == "undo":
            if not self._estimator.steps:
                raise InputError("there is no step to take back")
            self._start(self._estimator.history[:-1])
            self._save()
        elif line.lower() == "help":
            print(_HELP)
        elif line:
            self._estimator.update(self._action, _numbers(line, self._model.output_names))
            self._save()

    def _start(self, history: Any) -> None:
        self._estimator = Estimator(self._model, bounds=self._options.bounds, history=history)

    def _saved(self) -> Any:
        path = self._options.run
        if not path.exists():
            return []
        try:
            run = json.loads(read_text(path))
            version, model, history = int(run["format_version"]), run["model"], list(run["history"])
        except (ValueError, KeyError, TypeError, RecursionError):
            raise InputError(f"{path} is not a run of `measure`: name another file") from None
        if version > FORMAT_VERSION:
            raise InputError(f"{path} is of a newer release: upgrade active_tactile")
        if model != self._model.hash:
            note(f"{path} was begun with another model; its readings are weighed afresh")
        return history

    def _save(self) -> None:
        run = {"format_version": FORMAT_VERSION, "model": self._model.hash}
        with replacing(self._options.run) as file:
            file.write(json.dumps(run | {"history": self._estimator.history}, indent=1).encode())
        self._report()

    def _report(self) -> None:
        estimator, options = self._estimator, self._options
        self._action = self._rounded(estimator.next_action(costs=self._costs))
        if options.plot:
            estimator.plot(options.plot)
        if estimator.steps:
            print(f"  {self._conclusion()}")
        if reason := estimator.stop_reason(width=options.width, probability=options.probability):
            verdict = (
                "Check the specimen and the readings"
                if estimator.belief.outside_model
                else f"That is enough: {reason}"
            )
            print(f"{verdict}. Type quit, or go on.")

    def _conclusion(self) -> str:
        belief, names = self._estimator.belief, self._model.state_names
        if not self._estimator.steps:
            return "Nothing was measured."
        if belief.outside_model:
            answer = "none of these" if belief.probabilities else "outside the model"
            return printable(f"{', '.join(names)}: {answer} ({'; '.join(belief.causes)})")
        if belief.probabilities:
            ranked = sorted(belief.probabilities.items(), key=lambda pair: -pair[1])
            shares = [
                f"{name} {min(share, 0.999):.1%}" for name, share in ranked[:3] if share > 0.001
            ]
            return printable(f"{names[0]}: {', '.join(shares)}")
        parts = []
        for index, (low, high) in enumerate(belief.interval()):
            quantity = Quantity(names[index])
            answer = {
                "low": f"at most {quantity.number(high)}",
                "high": f"at least {quantity.number(low)}",
                "": f"{quantity.number(belief.mean[index], high - low)} "
                f"(95% interval {quantity.span(low, high)})",
            }[belief.open_ends.get(index, "")]
            parts.append(f"{names[index]}: {answer}")
        return printable("; ".join(parts))

    def _prompt(self) -> str:
        model, outputs = self._model, self._model.output_names
        names, values = model.action_names, self._action
        settings = (
            [(model.action_column, values)]
            if model.action_column
            else zip(names, (f"{x:.12g}" for x in values), strict=True)
        )
        action = ", ".join(f"{name} = {value}" for name, value in settings)
        wanted = " ".join(outputs if len(outputs) <= 6 else (outputs[0], "…", outputs[-1]))
        return printable(f"Step {self._estimator.steps + 1}: {action}. Readings ({wanted}): ")

    def _rounded(self, action: Any) -> Any:
        """To what a person would dial: a thousandth of the range, or four digits on a log scale."""
        if self._model.action_column:
            return action
        model = self._model
        places = 3 - np.floor(np.log10(np.ptp(model.action_range, axis=1))).astype(int)
        return [
            float(f"{x:.4g}") if name in model.logarithmic else round(float(x), int(digits))
            for name, x, digits in zip(model.action_names, action, places, strict=True)
        ]

    def _parsed_action(self, text: str) -> Any:
        names = self._model.action_names
        action: Any = {name.casefold(): name for name in names}.get(text.casefold(), text)
        if not self._model.action_column:
            action = _numbers(text, names)
        self._estimator.information([action])  # refuses what the model cannot take
        return action


def _numbers(line: str, names: tuple[str, ...]) -> list[float | None]:
    words = [word for word in re.split(r"[,;]?\s+|;", line) if word]
    if len(words) != len(names):
        raise InputError(
            f"give {counted(len(names), 'number')} ({listed(names, 6)}), with spaces between "
            f"them, not {line[:40]!r}; or type help"
        )
    return [
        None if word == "?" else parse_number(word, None if "," in word else ".") for word in words
    ]
