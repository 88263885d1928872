"""The tables of the paper's reproduction. Standard errors are taken across training sets."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from active_tactile.evaluation.comparison import STRATEGIES
from active_tactile.evaluation.outcome import Outcome, standard_error
from active_tactile.inference.arrays import Array
from benchmarks import markdown
from benchmarks.paper_runs import PROBLEMS, TABLE

# For each problem and strategy, one outcome a training set.
Results = Mapping[str, Mapping[str, Sequence[Outcome]]]

# Saal, Ting and Vijayakumar (2010): Table 1, and the error and deviation of section 4.2.
PUBLISHED_TABLE = {
    "gaussian/active": (0.0001, 0.0005, 0.0018, 10.27, None, None),
    "gaussian/random": (0.0001, 0.0017, 5.0304, 15.94, None, None),
    "particle/active": (0.0002, 0.0019, 0.0006, 0.0011, 0.0032, 0.0594),
    "particle/random": (0.0004, 0.0018, 0.0013, 0.0062, 0.0035, 0.0833),
}
PUBLISHED_VISCOSITY = {
    "gaussian/active": (0.07, 0.15),
    "gaussian/random": (0.37, 0.26),
    "particle/active": (0.34, 0.24),
    "particle/random": (0.42, 0.31),
}


def table_one(results: Results) -> str:
    """The final squared error: the paper's, our rerun of its methods, and our default."""
    rows = []
    for strategy in sorted(STRATEGIES, key=lambda name: name not in PUBLISHED_TABLE):
        if strategy in PUBLISHED_TABLE:
            rows.append([f"{strategy}, paper", 10, *(v or "" for v in PUBLISHED_TABLE[strategy])])
        columns = [results[problem][strategy] for problem in TABLE]
        runs = sum(len(outcome.states) for outcome in columns[0])
        rows.append([f"{strategy}, ours", runs, *(_mean(c, lambda o: o.mse[-1]) for c in columns)])
    return markdown.table(["", "Runs", *TABLE], rows)


def policy_table(results: Results) -> str:
    """The default method's squared error early on, under each policy."""
    rows = []
    for problem in PROBLEMS:
        for step in (4, 10):
            errors = [
                np.array([outcome.mse[step - 1] for outcome in results[problem][f"joint/{policy}"]])
                for policy in ("active", "random", "fixed")
            ]
            ratio = errors[0].mean() / errors[1].mean()
            ratio_error = standard_error(errors[0] - ratio * errors[1]) / errors[1].mean()
            cells = (markdown.with_error(e.mean(), standard_error(e)) for e in errors)
            active, random = (
                np.median(Outcome.pool(results[problem][name]).squared_errors[:, step - 1])
                for name in ("joint/active", "joint/random")
            )
            ratios = markdown.with_error(ratio, ratio_error), f"{active / random:.2g}"
            rows.append([problem, step, *cells, *ratios])
    header = ["Problem", "Steps", "Active", "Random", "Best fixed", "Active ÷ random", "Of medians"]
    return markdown.table(header, rows)


def interval_table(*parts: Results) -> str:
    """The last step's intervals, against the paper's likelihood rescaled to the same coverage."""
    rows = []
    for problem in PROBLEMS:
        for results in (part[problem] for part in parts if problem in part):
            pooled = {strategy: Outcome.pool(outcomes) for strategy, outcomes in results.items()}
            ours = pooled["joint/active"]
            row = [problem, ours.means.shape[1]]
            row.append(_mean(results["joint/active"], lambda outcome: 100 * outcome.coverage[-1]))
            others = "joint/random", "joint/fixed", "particle/active", "particle/random"
            row += [f"{100 * pooled[strategy].coverage[-1]:.0f}" for strategy in others]
            rescaled = [pooled[strategy].width_at(ours.coverage[-1]) for strategy in others[2:]]
            row += [f"{width:.3g}" for width in (ours.width[-1], *rescaled)]
            narrower = pooled[others[2 + np.argmin(rescaled)]]
            ratio = ours.width[-1] / min(rescaled)
            of_medians = ratio * _median_over_mean(ours) / _median_over_mean(narrower)
            rows.append([*row, f"{ratio:.2f}", f"{of_medians:.2f}"])
    header = ["Problem", "Steps", "Held, %: joint/active", *others, "Width: joint/active"]
    header += [f"{name}, rescaled" for name in others[2:]]
    return markdown.table([*header, "joint ÷ the narrower", "Of medians"], rows)


def viscosity_table(results: Mapping[str, Sequence[Outcome]]) -> str:
    """After ten shakes: the paper's robot beside our simulator."""
    rows = [
        [
            strategy,
            *PUBLISHED_VISCOSITY.get(strategy, ("", "")),
            _mean(outcomes, lambda outcome: outcome.mse[-1]),
            _mean(outcomes, lambda outcome: outcome.stds[:, -1].mean()),
            _mean(outcomes, lambda outcome: 100 * outcome.coverage[-1]),
        ]
        for strategy, outcomes in sorted(results.items(), key=lambda item: "joint" in item[0])
    ]
    header = ["", "Paper: squared error", "deviation", "Simulated: squared error", "deviation"]
    return markdown.table([*header, "held, %"], rows)


def _median_over_mean(outcome: Outcome) -> float:
    """Of the last step's interval widths."""
    return float(np.median(np.diff(outcome.intervals[:, -1])) / outcome.width[-1])


def _mean(outcomes: Sequence[Outcome], statistic: Callable[[Outcome], Array]) -> str:
    values = np.array([statistic(outcome) for outcome in outcomes])
    return markdown.with_error(values.mean(), standard_error(values))
