"""Showing a run in the terminal: a line for each shake, with the interval narrowing."""

import json
import math
from typing import Any

from rich.console import Console
from rich.text import Text

_DECADES = range(-1, 5)
_CELLS_PER_DECADE = 7


class Narration:
    """Shows Belief messages. With `as_json`, standard output gets the result alone."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._console = Console(stderr=as_json, highlight=False, markup=False, soft_wrap=True)
        self._shown = 0

    def say(self, sentence: str) -> None:
        self._console.print(sentence)

    def feedback(self, feedback: Any) -> None:
        if feedback.shake.dropped:
            self.dropped(feedback.shake)
        else:
            self.belief(feedback.belief)

    def dropped(self, shake: Any) -> None:
        line = f"{shake.step + 1:5}  {shake.frequency_hz:4.2f}  dropped: {shake.dropped}"
        self._console.print(line, style="yellow")

    def belief(self, belief: Any) -> None:
        """Show the newest shake, unless it has been shown."""
        if len(belief.shakes) <= self._shown:
            return
        if not self._shown:
            axis = "".join(f"{10.0**decade:<{_CELLS_PER_DECADE}g}" for decade in _DECADES)
            header = f"shake    Hz     cSt  {'95% interval':16} {axis}".rstrip()
            self._console.print(header, style="dim")
        self._shown, shake = len(belief.shakes), belief.shakes[-1]
        numbers = (
            f"{shake.step + 1:5}  {shake.frequency_hz:4.2f}  {_round(belief.viscosity_cst):>6}  "
            f"{_interval(belief):16} "
        )
        self._console.print(Text.assemble(numbers, (_bar(belief), "cyan")))

    def result(self, belief: Any) -> None:
        self.belief(belief)  # The result can overtake the last feedback.
        self._console.print(
            f"Viscosity: {_round(belief.viscosity_cst)} cSt (95% interval {_interval(belief)})",
            style="bold",
        )
        if belief.outside_model:
            self._console.print(
                "This is outside what the model knows, so the interval is wide: the bottle may be "
                "empty, solid or another one, or the liquid beyond the trained range.",
                style="yellow",
            )
        if self._as_json:
            print(json.dumps(summary(belief)))


def summary(belief: Any) -> dict[str, Any]:
    return {
        "viscosity_cst": belief.viscosity_cst,
        "interval_cst": [float(bound) for bound in belief.interval_cst],
        "outside_model": belief.outside_model,
        "shakes": [{"frequency_hz": shake.frequency_hz} for shake in belief.shakes],
    }


def _round(viscosity_cst: float) -> str:
    return f"{float(f'{viscosity_cst:.3g}'):g}"


def _interval(belief: Any) -> str:
    return " to ".join(_round(bound) for bound in belief.interval_cst)


def _bar(belief: Any) -> str:
    def cell(viscosity_cst: float) -> int:
        decades = min(max(math.log10(viscosity_cst), _DECADES[0]), _DECADES[-1]) - _DECADES[0]
        return round(decades * _CELLS_PER_DECADE)

    low, high = (cell(bound) for bound in belief.interval_cst)
    centre = cell(belief.viscosity_cst)
    return " " * low + "-" * (centre - low) + "o" + "-" * (high - centre)
