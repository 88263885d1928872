"""The marks that the report and the benchmarks' figures share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from active_tactile.evaluation.evaluation import label_of, parts_of
from active_tactile.evaluation.outcome import Outcome, standard_error
from active_tactile.inference import Belief
from active_tactile.inference.arrays import Array

# For `matplotlib.rc_context`. Sizes suit a figure 7 inches wide, the width of a printed page.
STYLE: dict[Any, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.4,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "text.parse_math": False,  # names from a user's file stay text
    "text.usetex": False,
    "svg.hashsalt": "",  # the same data give the same file
}
# Okabe and Ito's colours, which readers with colour blindness can tell apart.
_COLOURS = {"joint": "#0072b2", "gaussian": "#d55e00", "particle": "#009e73"}
_OWN_COLOUR = "#cc79a7"  # of a user's policy
_DASHES = {"active": "-", "random": "--", "fixed": ":"}
_MARKERS = {"active": "o", "random": "x", "fixed": "+"}


def colour_of(strategy: str) -> str:
    _, method, policy = parts_of(strategy)
    return _COLOURS[method] if policy in _DASHES else _OWN_COLOUR


def look_of(strategy: str, place: int = 0) -> dict[str, Any]:
    """A line's colour tells its method and its dashes its policy, or else its place in a panel."""
    dashes = _DASHES.get(parts_of(strategy)[2], (0, (5, 1, *[1, 1] * max(place - 1, 0))))
    return {"color": colour_of(strategy), "linestyle": dashes}


def marker_of(strategy: str) -> str:
    return _MARKERS.get(parts_of(strategy)[2], "s")


def draw_by_step(
    axes: Axes, outcomes: Mapping[str, Outcome], values: Callable[[Outcome], Array]
) -> None:
    """The mean over runs of (runs, steps) values, in a band of one standard error."""
    for strategy, outcome in outcomes.items():
        runs, colour = outcome.by_specimen(values(outcome)), colour_of(strategy)
        steps, mean, error = np.arange(runs.shape[1]) + 1, runs.mean(axis=0), standard_error(runs)
        axes.plot(steps, mean, label=label_of(strategy), **look_of(strategy))
        # The floor keeps a band that one outlier makes from stretching a logarithmic axis.
        low = np.maximum(mean - error, mean / 3)
        axes.fill_between(steps, low, mean + error, color=colour, alpha=0.12, linewidth=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.margins(x=0.02)


def draw_beliefs(axes: Axes, beliefs: Mapping[int, Belief], truth: float, strategy: str) -> None:
    """The density after some steps, each drawn to the same width, and the truth as a line."""
    for place, belief in enumerate(beliefs.values()):
        points, density = belief.density()
        half = 0.42 * density / density.max()
        shown = np.convolve(half > 2e-3, np.ones(3), "same") > 0
        colour = colour_of(strategy)
        axes.fill_betweenx(points, place - half, place + half, shown, color=colour, linewidth=0.4)
    axes.axhline(truth, color="black", linewidth=0.7, linestyle="--")
    axes.set_xticks(range(len(beliefs)), [str(step) for step in beliefs])


def use_log_scale(axes: Axes, which: str = "y") -> None:
    """With ticks as plain numbers."""
    axes.set(**{f"{which}scale": "log"})
    axis = getattr(axes, f"{which}axis")
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 200 * low else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def add_legend(figure: Figure, panels: Sequence[Axes], columns: int = 4) -> None:
    """One legend below all panels."""
    entries: dict[str, Artist] = {}
    for axes in panels:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    place: Any = "outside lower center"  # missing from matplotlib's type hints
    figure.legend(entries.values(), entries.keys(), loc=place, ncols=columns, columnspacing=1)
