"""Holding out part of a real data set, and comparing policies and likelihoods on it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from active_tactile.evaluation.comparison import Specimen, compare, measure
from active_tactile.evaluation.outcome import Outcome
from active_tactile.inference import Estimator, Model
from active_tactile.inference.arrays import Array
from active_tactile.inference.belief import Marginal
from active_tactile.inference.prior import Prior

POLICIES = ("active", "random", "fixed")


@dataclass(frozen=True)
class Split:
    """A model, and specimens that it has not seen."""

    model: Model
    specimens: Sequence[Specimen]


@dataclass(frozen=True)
class PaperPosterior:
    """The paper's likelihood after one run: independent outputs and steps. Exact, on a grid."""

    truth: float
    states: Array
    log_prior: Array
    log_likelihood: Array

    @classmethod
    def after(
        cls,
        model: Model,
        truth: float,
        rows: Iterable[tuple[Array, Array]],
        cache: dict[bytes, tuple[Array, Array]],
    ) -> "PaperPosterior":
        prior = Prior.of(model)
        states = np.linspace(*prior.bounds[0], 1000)[:, None]
        logs = np.zeros(len(states))
        for action, observation in rows:
            if action.tobytes() not in cache:
                points = np.c_[states, np.tile(action, (len(states), 1))]
                cache[action.tobytes()] = model.plain.predict(points)
            mean, variance = cache[action.tobytes()]
            logs -= 0.5 * ((observation - mean) ** 2 / variance + np.log(variance)).sum(axis=1)
        return cls(truth, states[:, 0], prior.log_density(states), logs)

    def outcome(self, power: float) -> tuple[float, bool, float]:
        """Squared error, whether the 95% interval holds the truth, and its width."""
        logs = self.log_prior + power * self.log_likelihood
        marginal = Marginal(self.states, np.exp(logs - logs.max()))
        low, high = marginal.quantile([0.025, 0.975])
        return (marginal.moments()[0] - self.truth) ** 2, low <= self.truth <= high, high - low


def paper_figures(posteriors: Sequence[PaperPosterior], coverage: float) -> tuple[Array, Array]:
    """Squared error, coverage and mean width: as it is, and tempered to reach that coverage."""
    figures = []
    for power in 0.5 ** (np.arange(80) / 8):
        figures.append(np.mean([posterior.outcome(power) for posterior in posteriors], axis=0))
        if figures[-1][1] >= coverage:
            break
    return figures[0], figures[-1]


def report(splits: Sequence[Split], steps: Sequence[int], seed: int) -> None:
    """Print a Markdown table. The fixed action is the best, in hindsight, of each split."""
    names = [f"joint/{policy}" for policy in POLICIES]
    results = [
        compare(split.model, split.specimens, names, steps=max(steps), seed=seed, jobs=1)
        for split in splits
    ]
    errors = [
        specimen.state - Prior.of(split.model).mean
        for split in splits
        for specimen in split.specimens
    ]
    print(
        f"{len(errors)} held-out runs. The prior's RMSE is {np.sqrt(np.mean(np.square(errors))):.3g}.\n"
    )
    print(
        "| Steps | Method | RMSE | Coverage | Mean width | Outside the model |\n|---|---|---|---|---|---|"
    )
    for step in steps:
        for policy, name in zip(POLICIES, names, strict=True):
            outcome = Outcome.pool([result[name] for result in results])
            figures = outcome.mse[step - 1], outcome.coverage[step - 1], outcome.width[step - 1]
            _print_row(
                step,
                f"`joint`, {policy}",
                figures,
                f"{outcome.outside_model[:, step - 1].mean():.1%}",
            )
            if policy == "active":
                coverage = figures[1]
        plain, rescaled = paper_figures(_paper_posteriors(splits, step, seed), coverage)
        _print_row(step, "paper's likelihood", plain)
        _print_row(step, "the same, rescaled", rescaled)


def _paper_posteriors(splits: Sequence[Split], steps: int, seed: int) -> list[PaperPosterior]:
    """On the very measurements that `joint` chose."""
    posteriors = []
    for split in splits:
        cache: dict[bytes, tuple[Array, Array]] = {}
        for number, specimen in enumerate(split.specimens):
            estimator, rows = Estimator(split.model, seed=seed + number), []
            for _, row in zip(
                range(steps), measure(split.model, specimen, estimator), strict=False
            ):
                estimator.update(*row)
                rows.append(row)
            posteriors.append(PaperPosterior.after(split.model, specimen.state[0], rows, cache))
    return posteriors


def _print_row(step: int, name: str, figures: Iterable[float], outside: str = "") -> None:
    mse, coverage, width = figures
    print(f"| {step} | {name} | {np.sqrt(mse):.3g} | {coverage:.1%} | {width:.3g} | {outside} |")
