"""Showing a run in the terminal: a line for each shake, with the interval narrowing."""

import json
import math
from itertools import zip_longest

from rich.console import Console
from rich.text import Text

from active_tactile.cli.container_picture import picture
from active_tactile.hardware.shake import Shake
from active_tactile.probing import Estimate, Quantity, Reading
from active_tactile.probing.reading import Measurement
from active_tactile.viscosity import results
from active_tactile.viscosity.quantities import FILL, VISCOSITY, WIDTH
from active_tactile.wording import counted, printable

_DECADES = ("0.1", "1", "10", "100", "1k", "10k")
_LOWEST_DECADE, _CELLS_PER_DECADE = -1, 4
_SHAKE_HEADER = "shake    Hz     rad   s+rest"


class Narration:
    """With `as_json`, standard output gets the result alone."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._console = Console(stderr=as_json, highlight=False, markup=False, soft_wrap=True)
        self._shown = 0
        self._columns: list[Quantity] = []

    def begin(self, heading: str) -> None:
        """Start on a run."""
        self._shown = 0
        self._console.print(heading)

    def say(self, sentence: str, style: str = "") -> None:
        self._console.print(printable(sentence), style=style)

    def dropped(self, step: int, frequency_hz: float, reason: str) -> None:
        self.say(f"{step + 1:5}  {frequency_hz:4.2f}  dropped: {reason}", "yellow")

    def progress(self, measurement: Measurement) -> None:
        """Show the newest shake, unless it has been shown."""
        shakes, reading = measurement.shakes, measurement.reading
        if len(shakes) <= self._shown:
            return
        viscosity = reading.estimates.get(VISCOSITY.name)
        if not self._shown:
            names = [name for name in (FILL.name, WIDTH.name) if name in reading.estimates]
            names = [VISCOSITY.name, *names[:1]] if viscosity else list(reading.estimates)
            self._columns = [reading.estimates[name].quantity for name in names]
        cells = _cells(reading, self._columns)
        if not self._shown:
            axis = "".join(f"{decade:<{_CELLS_PER_DECADE}}" for decade in _DECADES if viscosity)
            self.say("  ".join([_SHAKE_HEADER, *cells, axis]).rstrip(), "dim")
        self._shown = len(shakes)
        line = printable("  ".join([_shake(len(shakes), shakes[-1]), *cells.values()]))
        bar = f"  {_bar(viscosity)}" if viscosity and not viscosity.is_unknown else ""
        self._console.print(Text.assemble(line if bar else line.rstrip(), (bar, "cyan")))

    def result(self, measurement: Measurement, container: str = "") -> None:
        self.conclude(measurement, container)
        if self._as_json:
            print(json.dumps(results.summary(measurement, container)))

    def conclude(self, measurement: Measurement, container: str = "") -> None:
        self.progress(measurement)  # The result can overtake the last feedback.
        reading = measurement.reading
        warnings = results.warnings(reading)
        rows = [] if warnings else picture(container, reading)
        margin, style = " " * len(rows[0]) if rows else "", "" if warnings else "bold"
        for row, finding in zip_longest(rows, results.findings(reading)):
            words = printable(results.capital(finding or ""))
            line = Text.assemble((row or margin, "cyan"), (words, style))
            line.rstrip()
            self._console.print(line)
        if warnings:
            self.say("Do not trust this. It is outside what the model knows:", "yellow")
        for cause in warnings:
            self.say(f"  {results.sentence(cause)}", "yellow")
        for note in results.notes(reading):
            self.say(results.sentence(note))
        noun = "shake" if measurement.shakes[0].duration_s else "ring-down"
        took = f"{counted(len(measurement.shakes), noun)} in {measurement.seconds:.1f} s"
        self.say(f"{took}; {measurement.ending}." if measurement.ending else f"{took}.", "dim")


def _cells(reading: Reading, quantities: list[Quantity]) -> dict[str, str]:
    """The cells of one line by their headings, both padded."""
    cells = {}
    if classes := reading.classification:
        width = max(map(len, classes.probabilities))
        share = results.percent(classes.probabilities[classes.likeliest])
        cells[f"{'likeliest':<{width + 5}}"] = f"{classes.likeliest:<{width}} {share:>4}"
    for quantity in quantities:
        estimate = reading.estimates.get(quantity.name, Estimate.unknown(quantity))
        value = "" if estimate.is_unknown else results.value_of(estimate)
        if quantity is quantities[0]:
            heading = f"{quantity.unit or quantity.title:>6}"
            cells[heading] = value.rjust(len(heading))
            interval = results.interval_of(estimate) if value else reading.contents
            cells[f"{'95% interval':14}"] = f"{interval:14}"
        else:
            heading = quantity.title.rjust(5 + len(quantity.unit))
            cells[heading] = (value and quantity.with_unit(value)).rjust(len(heading))
    return cells


def _shake(number: int, shake: Shake) -> str:
    if not shake.duration_s:
        return f"{number:5}  {f'rings for {shake.rest_s:.1f} s':>21}"
    timing = f"{round(shake.duration_s, 1):g}+{round(shake.rest_s, 1):g}"
    return f"{number:5}  {shake.frequency_hz:4.2f}  {shake.amplitude_rad:6.4f}  {timing:>7}"


def _bar(viscosity: Estimate) -> str:
    def cell(viscosity_cst: float) -> int:
        decades = math.log10(max(viscosity_cst, 10**_LOWEST_DECADE)) - _LOWEST_DECADE
        return round(min(decades, len(_DECADES) - 1) * _CELLS_PER_DECADE)

    low, centre, high = map(cell, (viscosity.interval[0], viscosity.value, viscosity.interval[1]))
    return " " * low + "-" * (centre - low) + "o" + "-" * (high - centre)
