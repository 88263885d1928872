"""The figures of the report. Call these under `plots.STYLE`."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from active_tactile.evaluation import plots
from active_tactile.evaluation.comparison import estimator_for, measure
from active_tactile.evaluation.grasps import Evaluation
from active_tactile.evaluation.outcome import INTERVAL_MASS, beliefs_after
from active_tactile.evaluation.prediction import predict_outputs
from active_tactile.inference import METHODS, Model
from active_tactile.inference.arrays import Array

_ACTIVE = [f"{method}/active" for method in METHODS]
_IN_CST = "Viscosity (cSt)"
_MOST_OUTPUTS, _MOST_DOTS, _MOST_BELIEFS = 3, 600, 10


def error_and_coverage(evaluation: Evaluation) -> Figure:
    figure = Figure(figsize=(7, 3.2))
    error, coverage = figure.subplots(1, 2)
    plots.draw_by_step(error, evaluation.outcomes, lambda outcome: outcome.squared_errors)
    plots.use_log_scale(error)
    error.set(xlabel="Shake", ylabel="Squared error in log₁₀ cSt")
    plots.draw_by_step(coverage, evaluation.outcomes, lambda outcome: 100 * outcome.covered)
    coverage.axhline(100 * INTERVAL_MASS, color="black", linewidth=0.6, zorder=0)
    floor = np.clip(coverage.get_ylim()[0], 0, 60)
    coverage.set(xlabel="Shake", ylabel="Intervals that hold the truth (%)", ylim=(floor, 101))
    plots.add_legend(figure, [error])
    return figure


def estimate_against_truth(evaluation: Evaluation) -> Figure:
    figure = Figure(figsize=(7, 2.7))
    panels = figure.subplots(1, 3, sharex=True, sharey=True)
    for axes, strategy in zip(panels, _ACTIVE, strict=True):
        outcome, colour = evaluation.outcomes[strategy], plots.colour_of(strategy)
        truth, held = _side_by_side(outcome.states[:, 0]), outcome.covered[:, -1] == 1
        axes.axline((0, 0), slope=1, color="black", linewidth=0.6)
        axes.vlines(truth, *outcome.intervals[:, -1, 0].T, color=colour, linewidth=0.6, alpha=0.5)
        axes.plot(truth[held], outcome.means[held, -1, 0], "o", ms=2.2, color=colour)
        axes.plot(truth[~held], outcome.means[~held, -1, 0], "x", ms=3, mew=0.7, color="black")
        axes.set(title=plots.label_of(strategy), xlabel="Truth (cSt)")
    limits = _state_limits(evaluation)
    panels[0].set(ylabel="Estimate (cSt)", xlim=limits, ylim=limits)
    _tick_in_cst(panels[0].xaxis)
    _tick_in_cst(panels[0].yaxis)
    return figure


def belief_narrowing(evaluation: Evaluation) -> Figure:
    """The thinnest, the middle and the thickest liquid, in the very runs that were scored."""
    specimens, strategy = list(evaluation.grasps.specimens.values()), _ACTIVE[0]
    order = np.argsort([specimen.state[0] for specimen in specimens], kind="stable")
    shown = list(dict.fromkeys(order[[0, len(order) // 2, -1]].tolist()))
    last = evaluation.outcomes[strategy].means.shape[1]
    steps = np.linspace(1, last, _MOST_BELIEFS).round().astype(int).tolist()
    figure = Figure(figsize=(7, 2.6))
    for axes, number in zip(figure.subplots(1, len(shown), squeeze=False)[0], shown, strict=True):
        specimen, model = specimens[number], evaluation.model
        estimator = estimator_for(model, strategy, evaluation.seed + number)
        beliefs = beliefs_after(estimator, measure(model, specimen, estimator, None, True), steps)
        plots.draw_beliefs(axes, beliefs, specimen.state[0], strategy)
        axes.set(title=f"{in_cst(specimen.state[0])} cSt", xlabel="Shake")
        _tick_in_cst(axes.yaxis)
    figure.axes[0].set_ylabel(_IN_CST)
    return figure


def frequencies_chosen(evaluation: Evaluation) -> Figure:
    figure = Figure(figsize=(7, 2.5))
    strategies = [*_ACTIVE, "joint/random"]
    panels = figure.subplots(1, len(strategies), sharey=True)
    for axes, strategy in zip(panels, strategies, strict=True):
        chosen = evaluation.outcomes[strategy].actions[..., 0]
        steps = np.broadcast_to(np.arange(chosen.shape[1]) + 1, chosen.shape)
        pairs = np.column_stack([steps.ravel(), (chosen.ravel() * 20).round() / 20])
        places, counts = np.unique(pairs[np.isfinite(pairs[:, 1])], axis=0, return_counts=True)
        axes.scatter(*places.T, 90 * counts / len(chosen), plots.colour_of(strategy), linewidths=0)
        axes.set(title=plots.label_of(strategy), xlabel="Shake", xmargin=0.08)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    panels[0].set_ylabel("Frequency (Hz)")
    return figure


def learned_model(evaluation: Evaluation) -> Figure:
    """The outputs that change most with the viscosity: the model's curves over the test shakes."""
    model, specimens = evaluation.model, evaluation.grasps.specimens.values()
    states = np.concatenate([np.full(len(s.actions), s.state[0]) for s in specimens])
    actions = np.concatenate([specimen.actions[:, 0] for specimen in specimens])
    values = np.concatenate([specimen.observations for specimen in specimens])
    dots = np.random.default_rng(0).permutation(len(states))[:_MOST_DOTS]

    state_axis, action_axis = (
        np.linspace(low, high, 41) for ((low, high),) in (model.state_range, model.action_range)
    )
    mean, std = _predict_on_grid(model, state_axis, action_axis)
    outputs = np.sort(np.argsort(-np.mean(mean.std(axis=0) / std.mean(axis=0), 0))[:_MOST_OUTPUTS])
    shade = ScalarMappable(
        Normalize(*model.state_range[0]),
        LinearSegmentedColormap.from_list("", colormaps["viridis"](np.linspace(0, 0.9))),
    )
    figure = Figure(figsize=(7, 0.5 + 1.9 * len(outputs)))
    rows = figure.subplots(len(outputs), 2, sharex="col", sharey="row", squeeze=False)
    for (by_action, by_state), output in zip(rows, outputs, strict=True):
        for axes, places in [(by_action, actions), (by_state, states)]:
            colours = shade.to_rgba(states[dots], alpha=0.5)
            axes.scatter(places[dots], values[dots, output], 5, colours, lw=0, rasterized=True)
        for row in range(0, len(state_axis), 10):
            by_action.plot(action_axis, mean[row, :, output], color=shade.to_rgba(state_axis[row]))
        for column, dashes in zip((0, 20, 40), (":", "-", "--"), strict=True):
            label = f"{action_axis[column]:.2f} Hz"
            by_state.plot(state_axis, mean[:, column, output], dashes, color="black", label=label)
        by_action.set_ylabel(model.output_names[output])
    by_action.set_xlabel("Frequency (Hz)")
    by_state.set_xlabel(_IN_CST)
    _tick_in_cst(by_state.xaxis)
    rows[0, 1].legend()
    _tick_in_cst(figure.colorbar(shade, ax=rows, label=_IN_CST, aspect=35, shrink=0.7).ax.yaxis)
    return figure


def _predict_on_grid(model: Model, states: Array, actions: Array) -> tuple[Array, Array]:
    """The mean and deviation: (states, actions, dy)."""
    column = actions[:, None]
    rows = [predict_outputs(model, np.full_like(column, state), column) for state in states]
    mean, variance = np.swapaxes(rows, 0, 1)
    return mean, np.sqrt(variance)


def _state_limits(evaluation: Evaluation) -> tuple[float, float]:
    states = np.append(evaluation.outcomes[_ACTIVE[0]].states, evaluation.model.state_range)
    return states.min() - 0.7, states.max() + 0.5


def _side_by_side(states: Array) -> Array:
    """Spreads the grasps of one liquid a little, so that their intervals can be told apart."""
    places = states.copy()
    for state in np.unique(states):
        count = np.sum(states == state)
        places[states == state] += (np.arange(count) - (count - 1) / 2) * min(0.03, 0.2 / count)
    return places


def _tick_in_cst(axis: Axis) -> None:
    """For an axis in log10 cSt: ticks at round viscosities."""
    low, high = axis.get_view_interval()
    if high - low > 0.8:
        marks = [1] if high - low > 2.2 else [1, 2, 5]
        decades = np.arange(np.floor(low), high, np.ceil((high - low) / 8))
        ticks = (decades[:, None] + np.log10(marks)).ravel()
    else:
        ticks = np.log10(
            [t for t in MaxNLocator(5, steps=[1, 2, 5]).tick_values(10**low, 10**high) if t > 0]
        )
    axis.set_ticks(ticks[(low <= ticks) & (ticks <= high)])
    axis.set_major_formatter(FuncFormatter(lambda value, _: in_cst(value)))


def in_cst(log10_cst: float) -> str:
    """To three digits."""
    return f"{float(f'{10**log10_cst:.3g}'):g}"
