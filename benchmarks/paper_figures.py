"""The paper's Figures 1, 2 and 4, redrawn with our default beside its methods."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from active_tactile.evaluation import plots
from active_tactile.evaluation.outcome import Outcome
from active_tactile.inference import Belief
from benchmarks.paper_tables import PUBLISHED_TABLE, PUBLISHED_VISCOSITY, Results

# For each strategy, one run's belief after some of its steps.
Examples = Mapping[str, Mapping[int, Belief]]
_OURS = "joint/active", "joint/random", "joint/fixed"


def figure_one(results: Results, examples: Examples, truth: float) -> Figure:
    """Function ii with high noise: the error by step, and one run's posterior."""
    figure, (curves,) = _with_examples(1, examples, truth, "θ", "Step")
    outcomes = _pooled(results["ii, high"], ["particle/active", "particle/random", *_OURS])
    plots.draw_by_step(curves, outcomes, lambda outcome: outcome.squared_errors)
    published = {name: PUBLISHED_TABLE[name][3] for name in outcomes if name in PUBLISHED_TABLE}
    _mark_published(curves, published, step=200)
    curves.set(xlabel="Step", ylabel="Squared error", title="Function ii, high noise")
    figure.axes[-1].set_ylim(-4, 4)
    for axis in "xy":
        plots.use_log_scale(curves, axis)
    plots.add_legend(figure, [curves])
    return figure


def figure_two(results: Results) -> Figure:
    """The posterior's deviation by step."""
    figure = Figure(figsize=(7, 3.1))
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (function, method) in zip(
        panels, [("i", "gaussian"), ("ii", "particle")], strict=True
    ):
        strategies = [f"{method}/active", f"{method}/random", *_OURS]
        outcomes = _pooled(results[f"{function}, high"], strategies)
        plots.draw_by_step(axes, outcomes, lambda outcome: outcome.stds[..., 0])
        axes.set(xlabel="Step", title=f"Function {function}, high noise")
    for axes in panels:
        for axis in "xy":
            plots.use_log_scale(axes, axis)
    panels[0].set_ylabel("Posterior deviation")
    plots.add_legend(figure, panels)
    return figure


def figure_four(
    results: Mapping[str, Sequence[Outcome]], examples: Examples, truth: float
) -> Figure:
    """Viscosity: the posterior's deviation and the error by shake, and one run on glycerine."""
    figure, curves = _with_examples(2, examples, truth, "log₁₀ cSt", "Shake")
    deviation, error = curves
    outcomes = _pooled(results, list(results))
    plots.draw_by_step(deviation, outcomes, lambda outcome: outcome.stds[..., 0])
    plots.draw_by_step(error, outcomes, lambda outcome: outcome.squared_errors)
    for column, axes in enumerate([error, deviation]):
        _mark_published(axes, {name: row[column] for name, row in PUBLISHED_VISCOSITY.items()}, 10)
        plots.use_log_scale(axes)
    deviation.set(ylabel="Posterior deviation", title="Simulated liquids, in log₁₀ cSt")
    error.set(xlabel="Shake", ylabel="Squared error")
    plots.add_legend(figure, curves)
    return figure


def _with_examples(curves: int, examples: Examples, truth: float, state: str, step: str):
    """A figure with the example runs down its right side, and panels for curves on its left."""
    figure = Figure(figsize=(7, 3.6 + 0.6 * curves))
    halves = figure.add_gridspec(1, 2)
    left = halves[0].subgridspec(curves, 1).subplots(squeeze=False)[:, 0]
    right = halves[1].subgridspec(len(examples), 1).subplots(sharey=True)
    for axes, (strategy, beliefs) in zip(right, examples.items(), strict=True):
        plots.draw_beliefs(axes, beliefs, truth, strategy)
        axes.set(ylabel=state, title=f"One run: {plots.label_of(strategy)}")
    right[-1].set_xlabel(step)
    return figure, list(left)


def _mark_published(axes, values: Mapping[str, float], step: int) -> None:
    for strategy, value in values.items():
        fill = "full" if strategy.endswith("/active") else "none"
        label, colour = f"paper: {plots.label_of(strategy)}", plots.colour_of(strategy)
        axes.plot(step, value, "o", ms=5, color=colour, fillstyle=fill, label=label, clip_on=False)


def _pooled(results: Mapping[str, Sequence[Outcome]], names: Sequence[str]) -> dict[str, Outcome]:
    return {strategy: Outcome.pool(results[strategy]) for strategy in names}
