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
    figure, curves = _with_examples(examples, truth, "θ", "Step")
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
    """Viscosity: the posterior's deviation by shake, and one run on glycerine."""
    figure, curves = _with_examples(examples, truth, "log₁₀ cSt", "Shake")
    plots.draw_by_step(
        curves, _pooled(results, list(results)), lambda outcome: outcome.stds[..., 0]
    )
    _mark_published(curves, {name: std for name, (_, std) in PUBLISHED_VISCOSITY.items()}, step=10)
    curves.set(xlabel="Shake", ylabel="Posterior deviation, log₁₀ cSt", title="Simulated liquids")
    plots.use_log_scale(curves)
    plots.add_legend(figure, [curves])
    return figure


def _with_examples(examples: Examples, truth: float, state: str, step: str):
    """A figure with the example runs down its right side, and the panel left for curves."""
    figure = Figure(figsize=(7, 4.2))
    panels = figure.subplot_mosaic([["curves", strategy] for strategy in examples])
    for strategy, beliefs in examples.items():
        axes = panels[strategy]
        plots.draw_beliefs(axes, beliefs, truth, strategy)
        axes.set(ylabel=state, title=f"One run: {plots.label_of(strategy)}")
        axes.sharey(panels[next(iter(examples))])
    axes.autoscale()
    axes.set_xlabel(step)
    return figure, panels["curves"]


def _mark_published(axes, values: Mapping[str, float], step: int) -> None:
    for strategy, value in values.items():
        fill = "full" if strategy.endswith("/active") else "none"
        label, colour = f"paper: {plots.label_of(strategy)}", plots.colour_of(strategy)
        axes.plot(step, value, "o", ms=5, color=colour, fillstyle=fill, label=label, clip_on=False)


def _pooled(results: Mapping[str, Sequence[Outcome]], names: Sequence[str]) -> dict[str, Outcome]:
    return {strategy: Outcome.pool(results[strategy]) for strategy in names}
