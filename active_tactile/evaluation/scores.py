"""An evaluation's figures as plain data and as a table in the terminal."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Column, Table

from active_tactile.evaluation.evaluation import Evaluation, error_name
from active_tactile.evaluation.outcome import Outcome, standard_error
from active_tactile.evaluation.verdict import judge
from active_tactile.inference.arrays import Array
from active_tactile.wording import counted, printable

_LONGEST_NAME = 26  # that leaves room for an early error in 80 columns


def summary(evaluation: Evaluation) -> dict[str, Any]:
    """`results` are the main quantity's, with one value a step; `others` hold the rest."""
    verdict = judge(evaluation)
    first, *others = (
        {name: by_step(one.of(index), evaluation) for name, one in evaluation.outcomes.items()}
        for index in range(len(evaluation.quantities))
    )
    names = [quantity.name for quantity in evaluation.quantities]
    return {
        "quantity": names[0],
        "results": first,
        "others": dict(zip(names[1:], others, strict=True)),
        "best": verdict.best,
        "not_told_apart": list(verdict.rivals),
        "above_best": {
            name: {"mse": float(gaps.mean()), "mse_standard_error": float(standard_error(gaps))}
            for name, gaps in verdict.gaps.items()
        },
        "warnings": list(evaluation.warnings),
    }


def by_step(outcome: Outcome, evaluation: Evaluation) -> dict[str, list[float]]:
    seconds = {"seconds": outcome.spent.mean(axis=0).tolist()} if evaluation.terms.seconds else {}
    return {
        "mse": outcome.mse.tolist(),
        "mse_standard_error": outcome.mse_error.tolist(),
        "coverage": outcome.coverage.tolist(),
        "interval_width": outcome.width.tolist(),
        **seconds,
    }


def print_scores(evaluation: Evaluation) -> None:
    console = Console(highlight=False, markup=False)
    verdict = judge(evaluation)
    for sentence in verdict.sentences:
        console.print(sentence, style="bold")
    for dimension in range(len(evaluation.quantities)):
        console.print()
        console.print(_table(evaluation, dimension, {} if dimension else verdict.gaps))
    console.print(
        "± one standard error. Above best: the paired difference at the end. "
        "Held: the 95% intervals that hold the truth."
        + " Fixed: the action that is best with hindsight."
        * any(name.endswith("/fixed") for name in evaluation.outcomes),
        style="dim",
    )


def figure(value: float) -> str:
    """An error, to two digits."""
    return f"{float(f'{value:.2g}'):g}"


def _table(evaluation: Evaluation, dimension: int, gaps: Mapping[str, Array]) -> Table:
    outcomes, budgets = evaluation.judged(dimension), evaluation.budgets
    count = next(iter(outcomes.values())).specimens
    shares = [0.3, 1] if max(map(len, outcomes)) <= _LONGEST_NAME else [1]
    shown = np.unique(np.searchsorted(budgets, np.multiply(shares, budgets[-1] - 1e-6)))
    unit = " s" * evaluation.terms.seconds
    titles = [f"After {budgets[index]:.3g}{unit}" for index in shown]
    titles += ["Above best"] * bool(gaps) + ["Held"]
    name = printable(error_name(evaluation.quantities[dimension]))
    table = Table(
        Column("Strategy", overflow="fold"),
        *(Column(title, justify="right", no_wrap=True) for title in titles),
        title=f"{name[0].upper()}{name[1:]}, on {counted(count, evaluation.terms.specimen)}",
        box=box.SIMPLE_HEAD,
        padding=(0, 0, 0, 1),
        show_edge=False,
        min_width=50,
    )
    for strategy, outcome in outcomes.items():
        pairs = list(zip(outcome.mse[shown], outcome.mse_error[shown], strict=True))
        if gaps:
            pairs.append((gaps[strategy].mean(), standard_error(gaps[strategy])))
        # One specimen has no spread, and ± 0 would claim certainty.
        cells = [figure(mean) + f" ± {figure(error)}" * bool(error) for mean, error in pairs]
        table.add_row(printable(strategy), *cells, f"{outcome.coverage[-1]:.0%}")
    return table
