"""The order and the choices as a layered drawing, after Sugiyama: every arrow points down."""

import textwrap
from collections import defaultdict
from itertools import cycle, pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path
from rich.cells import cell_len
from scipy.interpolate import PchipInterpolator

from active_tactile.tasks import graph
from active_tactile.tasks.fonts import families_for
from active_tactile.tasks.learner import TaskLearner
from active_tactile.tasks.models.chain import Array
from active_tactile.wording import counted

# A step, or a point at which a long arrow crosses a layer.
_Place = str | tuple[int, int]
_SURE = 0.9
_MOST_ABREAST, _CHARACTERS_A_LINE, _SWEEPS = 8, 20, 8
# In inches.
_CHARACTER, _LINE, _GAP, _BETWEEN_LAYERS, _MARGIN = 0.082, 0.16, 0.22, 0.42, 0.54
_MOST_PIXELS = 12_000
_INK, _FAINT = "#1f2933", "#b45309"
_FILLS = {"once": "#e3eefb", "several": "#dff3e4", "optional": "white", "unseen": "#f1f1f1"}
# Of the first, second, … branch of a choice.
_BRANCHES = ("#fde9c8", "#eadcf8", "#d3f1ee", "#fbdde4")


def draw(learner: TaskLearner, task: str) -> Figure:
    edges, kinds, notes = graph.order(learner), learner.repeats(), graph.notes(learner)
    lines = {
        step: _wrapped(step) + textwrap.wrap(note and f"({note})", _CHARACTERS_A_LINE)
        for step, note in notes.items()
    }
    fills = {step: _FILLS[kind] for step, kind in kinds.items()}
    legend = [f"An arrow leads to a later step. A dashed one is less than {_SURE:.0%} sure."]
    for index, choice in enumerate(learner.choices()):
        ways = [f"({n}) {', '.join(branch)}" for n, branch in enumerate(choice.branches, 1)]
        legend += _wrapped(f"Choice {graph.title(index, choice)} of {' or '.join(ways)}", 90)
        for branch, fill in zip(choice.branches, cycle(_BRANCHES)):
            fills |= dict.fromkeys(branch, fill)
    widths: dict[_Place, float] = {
        s: _CHARACTER * max(map(cell_len, t)) + 0.2 for s, t in lines.items()
    }
    height = _LINE * max(map(len, lines.values())) + 0.14
    steps = list(dict.fromkeys([*learner.likeliest_sequence(), *learner.steps]))
    layers, routes = _layers(steps, [(str(edge.before), edge.after) for edge in edges])
    xs = _spread(layers, routes, widths)
    ys = {one: -at * (height + _BETWEEN_LAYERS) for at, layer in enumerate(layers) for one in layer}

    half = max(3.0, *(abs(xs[one]) + widths.get(one, 0) / 2 + _GAP for one in xs))
    top, bottom = height / 2 + _MARGIN + _LINE * len(legend), min(ys.values()) - height / 2 - _GAP
    size = (2 * half, top - bottom)
    figure = Figure(figsize=size, dpi=min(130, _MOST_PIXELS / max(size)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-half, half), ylim=(bottom, top))
    axes.set_axis_off()
    taught = (
        f"{counted(learner.demonstrations, 'demonstration')}, {counted(learner.answers, 'answer')}"
    )
    _write(axes, 0, top - 0.2, f"{textwrap.shorten(task, 40, placeholder='…')}: {taught}", 11)
    for row, line in enumerate(legend):
        _write(axes, 0, top - 0.44 - row * _LINE, line, 8)
    for step in steps:
        colour, style = fills[step], "dashed" if "optional" in notes[step] else "solid"
        corner = (xs[step] - widths[step] / 2, ys[step] - height / 2)
        rounded = "round,pad=0,rounding_size=0.07"
        axes.add_patch(FancyBboxPatch(corner, widths[step], height, rounded, fc=colour, ls=style))
        _write(axes, xs[step], ys[step], "\n".join(lines[step]), 9)
    for edge, route in zip(edges, routes, strict=True):
        corners = [(xs[one], ys[one] + side * height / 2) for one in route for side in (1, -1)]
        _arrow(axes, np.array(corners[1:-1]), edge.probability)
    return figure


def _layers(
    steps: list[str], pairs: list[tuple[str, str]]
) -> tuple[list[list[_Place]], list[list[_Place]]]:
    """Each step lies below its prerequisites. Each arrow's route has a place in every layer."""
    depth: dict[str, int] = {}
    layers: dict[int, list[_Place]] = defaultdict(list)
    while len(depth) < len(steps):
        for step in steps:
            needed = [before for before, after in pairs if after == step]
            if step not in depth and all(before in depth for before in needed):
                depth[step] = max((depth[before] + 1 for before in needed), default=0)
                while len(layers[depth[step]]) >= _MOST_ABREAST:
                    depth[step] += 1
                layers[depth[step]].append(step)
    routes: list[list[_Place]] = []
    for index, (before, after) in enumerate(pairs):
        crossings = [(index, layer) for layer in range(depth[before] + 1, depth[after])]
        routes.append([before, *crossings, after])
        for crossing in crossings:
            layers[crossing[1]].append(crossing)
    return [layers[at] for at in sorted(layers)], routes


def _spread(
    layers: list[list[_Place]], routes: list[list[_Place]], widths: dict[_Place, float]
) -> dict[_Place, float]:
    """Sweeps down and up, and moves each place towards the mean of its neighbours."""
    neighbours = defaultdict(list)
    for upper, lower in (pair for route in routes for pair in pairwise(route)):
        neighbours[upper].append(lower)
        neighbours[lower].append(upper)
    xs: dict[_Place, float] = {}
    for layer in (layers + layers[::-1]) * _SWEEPS:
        wish = {
            one: float(np.mean([xs[n] for n in neighbours[one] if n in xs] or xs.get(one, 0)))
            for one in layer
        }
        layer.sort(key=wish.__getitem__)
        room = np.array([widths.get(one, 0) + _GAP for one in layer])
        packed = room.cumsum() - room / 2
        slack = np.array([wish[one] for one in layer]) - packed
        rising = np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]
        xs.update(zip(layer, (packed + rising / 2).tolist(), strict=True))
    middle = (min(xs.values()) + max(xs.values())) / 2
    return {one: x - middle for one, x in xs.items()}


def _arrow(axes: Axes, corners: Array, probability: float) -> None:
    xs, ys = corners[::-1].T
    along = np.linspace(ys[-1], ys[0], 12 * len(ys))
    line = np.column_stack([PchipInterpolator(ys, xs)(along), along])
    colour, style = (_INK, "solid") if probability >= _SURE else (_FAINT, "dashed")
    axes.plot(*line.T, color=colour, ls=style, lw=1)
    head = Path(line[-3::2])
    axes.add_patch(FancyArrowPatch(path=head, arrowstyle="-|>", mutation_scale=11, color=colour))
    if probability < _SURE:
        backing = {"fc": "white", "ec": "none", "pad": 0.5}
        x, y = line[min(len(line) // 2, 8)]
        axes.text(
            x, y, f"{probability:.0%}", size=7, c=colour, ha="center", va="center", bbox=backing
        )


def _wrapped(text: str, width: int = _CHARACTERS_A_LINE) -> list[str]:
    """East Asian characters are twice as wide as others."""
    return textwrap.wrap(text, max(round(width * len(text) / max(cell_len(text), 1)), 1))


def _write(axes: Axes, x: float, y: float, text: str, size: int) -> None:
    style = {"size": size, "color": _INK, "family": families_for(text)}
    axes.text(x, y, text, style, ha="center", va="center", parse_math=False)
