"""The report's figures. Each is a few small panels, which a page can set side by side or stacked.

Call these under `plots.STYLE`. No axis ever cuts a point off.
"""

from collections.abc import Callable, Iterator
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from active_tactile.evaluation import plots
from active_tactile.evaluation.evaluation import Evaluation, label_of, parts_of
from active_tactile.evaluation.outcome import INTERVAL_MASS, Outcome, standard_error
from active_tactile.evaluation.prediction import predict_outputs
from active_tactile.evaluation.verdict import judge
from active_tactile.inference.arrays import Array
from active_tactile.probing import Quantity

_GREY = "#8c959f"
_MOST_OUTPUTS, _MOST_DOTS = 3, 600
_MOST_NAMES, _LONGEST_NAME = 12, 18

Panels = Iterator[Figure]


def error(evaluation: Evaluation) -> Panels:
    """A panel for each method, all on one scale."""
    name, errors = evaluation.error_name, [one.mse for one in evaluation.judged().values()]
    for figure, axes in _by_method(evaluation, lambda outcome: outcome.mse):
        if np.min(errors) > 0 and not evaluation.quantities[0].classes:
            axes.set_ylim(np.min(errors) / 1.4, np.max(errors) * 1.4)
            plots.use_log_scale(axes)
        else:
            axes.set_ylim(_padded(np.append(errors, 0)))
        axes.set_ylabel(name[0].upper() + name[1:])
        yield figure


def paired(evaluation: Evaluation) -> Panels:
    """How much more each strategy errs than the best, on the same specimens."""
    verdict = judge(evaluation)
    gaps = {name: own for name, own in verdict.gaps.items() if name != verdict.best}
    if not gaps:
        return
    figure = Figure(figsize=(5.8, 1 + 0.22 * len(gaps)))
    axes = figure.add_subplot(title=f"against {label_of(verdict.best)}")
    for row, (name, own) in enumerate(gaps.items()):
        unsure = name in verdict.rivals or name.endswith("/fixed")
        colour = plots.colour_of(name)
        face, spread = "none" if unsure else colour, 2 * standard_error(own)
        axes.errorbar(own.mean(), row, xerr=spread, fmt="o", ms=4, color=colour, mfc=face)
    axes.axvline(0, color="black", linewidth=0.7)
    axes.set_yticks(range(len(gaps)), map(label_of, gaps))
    axes.set(xlabel=f"Added {evaluation.error_name}", ylim=(len(gaps) - 0.5, -0.5))
    yield figure


def coverage(evaluation: Evaluation) -> Panels:
    lowest = min(outcome.coverage.min() for outcome in evaluation.judged().values())
    for figure, axes in _by_method(evaluation, lambda outcome: 100 * outcome.coverage):
        axes.axhline(100 * INTERVAL_MASS, color=_GREY, linewidth=0.7, zorder=0)
        axes.set(ylabel="Hold the truth (%)", ylim=(min(100 * lowest - 4, 70), 102))
        yield figure


def estimate_against_truth(evaluation: Evaluation) -> Panels:
    """Each method's active policy on one scale; then the default's other quantities."""
    default = next(iter(evaluation.outcomes))
    for dimension, quantity in enumerate(evaluation.quantities):
        if quantity.classes:
            continue
        outcomes = {
            name: outcome
            for name, outcome in evaluation.judged(dimension).items()
            if name == default or (name.endswith("/active") and not dimension)
        }
        states = outcomes[default].states[:, 0]
        ends = [np.append(one.intervals[:, -1], one.means[:, -1]) for one in outcomes.values()]
        heights = _padded(np.concatenate([states, *ends], axis=None))
        truths = _side_by_side(states, float(np.ptp(states) or np.ptp(heights)))
        for name, outcome in outcomes.items():
            figure, axes = _panel(label_of(name), _titled(quantity, "True"))
            _draw_estimates(axes, truths, outcome, plots.colour_of(name))
            axes.set(ylabel=_titled(quantity, "Estimated"), ylim=heights)
            axes.set_xlim(_padded(truths) if np.ptp(states) else heights)
            _tick_in(quantity, axes.xaxis, axes.yaxis)
            yield figure


def belief_narrowing(evaluation: Evaluation) -> Panels:
    """The default's runs on the lowest, the middle and the highest specimen."""
    quantity, (name, whole) = evaluation.quantities[0], next(iter(evaluation.outcomes.items()))
    outcome, colour = whole.of(0), plots.colour_of(name)
    order = np.argsort(outcome.states[:, 0], kind="stable")
    for run in dict.fromkeys([] if quantity.classes else order[[0, len(order) // 2, -1]]):
        truth, spent = outcome.states[run, 0], outcome.spent[run]
        title = quantity.with_unit(quantity.number(float(quantity.from_state(truth))))
        figure, axes = _panel(f"truth: {title}", _spent_label(evaluation))
        axes.vlines(spent, *outcome.intervals[run, :, 0].T, color=colour, alpha=0.6)
        axes.plot(spent, outcome.means[run, :, 0], "o", ms=3, color=colour)
        axes.axhline(truth, color="black", linewidth=0.7, linestyle="--")
        axes.set(ylabel=_titled(quantity), xlim=(0, spent[-1] * 1.06))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        _tick_in(quantity, axes.yaxis)
        yield figure


def actions_chosen(evaluation: Evaluation) -> Panels:
    action = evaluation.terms.action
    active = {
        name: action.to_state(outcome.actions[..., 0])
        for name, outcome in evaluation.outcomes.items()
        if not name.endswith(("/random", "/fixed"))
    }
    everything = np.concatenate(list(active.values()))
    if not (grain := (np.nanmax(everything) - np.nanmin(everything)) / 48):
        return
    for name, chosen in active.items():
        steps = np.broadcast_to(np.arange(chosen.shape[1]) + 1, chosen.shape)
        above = ((chosen - np.nanmin(everything)) / grain).round() * grain
        pairs = np.column_stack([steps.ravel(), above.ravel() + np.nanmin(everything)])
        places, counts = np.unique(pairs[np.isfinite(pairs[:, 1])], axis=0, return_counts=True)
        figure, axes = _panel(label_of(name), evaluation.terms.step.capitalize())
        sizes = 90 * counts / len(chosen)
        axes.scatter(places[:, 0], places[:, 1], sizes, plots.colour_of(name), linewidths=0)
        axes.set(ylabel=_titled(action), xlim=(0.3, chosen.shape[1] + 0.7))
        axes.set_ylim(_padded(everything))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        _tick_in(action, axes.yaxis)
        yield figure


def learned_model(evaluation: Evaluation) -> Panels:
    """The outputs that change most with the state: the model's curves over the test data."""
    model, specimens, quantity = evaluation.model, evaluation.specimens, evaluation.quantities[0]
    if not (model and specimens):
        return
    states = np.concatenate([np.full(len(one.actions), one.state[0]) for one in specimens])
    values = np.concatenate([one.observations for one in specimens])
    dots = np.random.default_rng(0).permutation(len(states))[:_MOST_DOTS]
    (low, high), (slowest, fastest) = model.state_range[0], model.action_range[0]
    line, actions = np.linspace(low, high, 41)[:, None], np.linspace(slowest, fastest, 3)
    predictions = [predict_outputs(model, line, np.full_like(line, action)) for action in actions]
    mean, variance = np.swapaxes(predictions, 0, 1)
    telling = np.mean(mean.std(axis=1) / np.sqrt(variance).mean(axis=1), axis=0)
    for output in np.sort(np.argsort(-telling)[:_MOST_OUTPUTS]):
        figure, axes = _panel(model.output_names[output], _titled(quantity))
        axes.scatter(states[dots], values[dots, output], 6, _GREY, lw=0, alpha=0.6)
        for action, curve, dashes in zip(actions, mean[..., output], (":", "-", "--"), strict=True):
            axes.plot(line, curve, dashes, color="#0072b2", label=f"{action:.3g}")
        axes.legend(title=_titled(evaluation.terms.action))
        _tick_in(quantity, axes.xaxis)
        yield figure


def _panel(title: str, across: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(2.9, 2.6))
    return figure, figure.add_subplot(title=title, xlabel=across)


def _by_method(
    evaluation: Evaluation, values: Callable[[Outcome], Array]
) -> Iterator[tuple[Figure, Axes]]:
    outcomes, budgets = evaluation.judged(), evaluation.budgets
    for panel, names in groupby(outcomes, lambda name: parts_of(name)[:2]):
        figure, axes = _panel(label_of("/".join([*panel, ""])), _spent_label(evaluation))
        for place, name in enumerate(names):
            look = plots.look_of(name, place)
            policy = _shortened(label_of(f"/{parts_of(name)[2]}"))
            marker = plots.marker_of(name) if len(budgets) <= 12 else ""
            axes.plot(budgets, values(outcomes[name]), marker=marker, ms=3.5, label=policy, **look)
        axes.set_xlim(0, budgets[-1] * 1.06)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        plots.add_legend(figure, [axes], columns=2)
        yield figure, axes


def _draw_estimates(axes: Axes, truths: Array, outcome: Outcome, colour: str) -> None:
    means, flagged = outcome.means[:, -1, 0], outcome.outside_model[:, -1]
    held = (outcome.covered[:, -1] == 1) & ~flagged
    missed = ~held & ~flagged
    axes.axline((truths[0], truths[0]), slope=1, color="black", linewidth=0.6)
    axes.vlines(truths, *outcome.intervals[:, -1, 0].T, color=colour, linewidth=0.7, alpha=0.5)
    axes.plot(truths[held], means[held], "o", ms=2.6, color=colour)
    axes.plot(truths[flagged], means[flagged], "o", ms=4, mfc="none", mew=0.8, color=colour)
    axes.plot(truths[missed], means[missed], "x", ms=4, mew=0.9, color="black")


def _spent_label(evaluation: Evaluation) -> str:
    terms = evaluation.terms
    return "Robot time (s)" if terms.seconds else f"{terms.step.capitalize()}s"


def _titled(quantity: Quantity, before: str = "") -> str:
    title, unit = f"{before} {quantity.title}".strip(), quantity.with_unit("").strip()
    return title[0].upper() + title[1:] + (f" ({unit})" if unit else "")


def _shortened(name: str) -> str:
    """In the middle, since names often differ only at one end."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


def _padded(values: Array) -> tuple[float, float]:
    low, high = np.nanmin(values), np.nanmax(values)
    margin = 0.07 * (high - low) or 0.1 * abs(high) or 0.1
    return float(low - margin), float(high + margin)


def _side_by_side(states: Array, width: float) -> Array:
    """Spreads the specimens of one state a little, so that their intervals can be told apart."""
    places = states.copy()
    for state in np.unique(states):
        count = np.sum(states == state)
        apart = width * min(0.01, 0.06 / count)
        places[states == state] += (np.arange(count) - (count - 1) / 2) * apart
    return places


def _tick_in(quantity: Quantity, *axes: Axis) -> None:
    """For axes in states: ticks at round values of the quantity."""
    for axis in axes:
        low, high = axis.get_view_interval()
        if names := quantity.classes:
            named = range(0, len(names), -(-len(names) // _MOST_NAMES))
            axis.set_ticks(named, [_shortened(names[index]) for index in named])
            continue
        if quantity.logarithmic and high - low > 0.8:
            marks = [1] if high - low > 2.2 else [1, 3] if high - low > 1.5 else [1, 2, 5]
            decades = np.arange(np.floor(low), high, np.ceil((high - low) / 6))
            ticks = (decades[:, None] + np.log10(marks)).ravel()
        else:
            values = MaxNLocator(5, steps=[1, 2, 5]).tick_values(*quantity.from_state([low, high]))
            ticks = quantity.to_state([v for v in values if v > 0 or not quantity.logarithmic])
        ticks = ticks[(low <= ticks) & (ticks <= high)]
        shown = quantity.from_state(ticks)
        apart = np.diff(shown).min(initial=np.inf)
        axis.set_ticks(ticks, [quantity.number(value, apart) for value in shown])
