"""Which strategy is best, and whether there are specimens enough to say."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from active_tactile.evaluation.evaluation import Evaluation
from active_tactile.evaluation.outcome import INTERVAL_MASS, Outcome
from active_tactile.inference.arrays import Array
from active_tactile.wording import counted

_LEVEL = 0.05
_FEWEST = 6  # With fewer pairs, no permutation test can reach that level.
_FLIPS = 4000
_MOST_ADVISED, _MOST_NAMED = 1000, 4


@dataclass(frozen=True)
class Verdict:
    """`best` has the least error, and chance could explain its lead over the `rivals`."""

    best: str
    rivals: tuple[str, ...]
    gaps: dict[str, Array]  # each strategy's error less the best's, on each specimen
    overconfident: tuple[str, ...]  # whose intervals hold too seldom to be called 95%
    sentences: tuple[str, ...]  # the answer, then what qualifies it


def judge(evaluation: Evaluation) -> Verdict:
    """By paired tests on the main quantity. A policy picked with hindsight cannot win."""
    outcomes = evaluation.judged()
    errors = {name: one.by_specimen(one.squared_errors[:, -1]) for name, one in outcomes.items()}
    fair = [name for name in errors if not name.endswith("/fixed")]
    best, *others = ranked = sorted(fair, key=lambda name: errors[name].mean())
    apart = told_apart(np.array([errors[name] for name in ranked]))[0, 1:]
    rivals = tuple(name for name, differs in zip(others, apart, strict=True) if not differs)
    gaps = {name: own - errors[best] for name, own in errors.items()}
    overconfident = tuple(name for name, outcome in outcomes.items() if _misses_often(outcome))

    noun = evaluation.terms.specimen
    count, after = len(errors[best]), f"after {evaluation.spending(evaluation.budget)}"
    tested = counted(count, noun)
    if count < _FEWEST:
        sentences = [
            f"{tested} {'is' if count == 1 else 'are'} too few to tell which strategy is best, "
            "or whether intervals hold.",
            f"Test on at least 20 {noun}s.",
        ]
    elif not others:
        sentences = [f"Only {best} applies to these {tested}, so there is nothing to compare."]
    elif not rivals:
        sentences = [f"{best} is best {after}, and {tested} are enough to say so."]
    elif not errors[rivals[0]].any():
        sentences = [f"Several strategies make no error {after} on {tested}."]
    elif np.allclose(errors[rivals[0]], errors[best], rtol=1e-3, atol=0):
        sentences = [f"{best} and {rivals[0]} err alike {after} on {tested}."]
    else:
        needed = [_needed(gaps[name], len(fair)) for name in rivals]
        unsure, whom = f"{tested} cannot tell", _series(rivals, "or")
        sentences = [
            f"{unsure} which strategy is best {after}; {best} has the least error."
            if len(rivals) == len(others)
            else f"{best} has the least error {after}, but {unsure} it from {whom}.",
            _advice(min(needed), max(needed), noun),
        ]
    if beaten := [
        name for name in errors.keys() - fair if errors[name].mean() < errors[best].mean()
    ]:
        sentences.append(f"{beaten[0]} does better still, but it was picked with hindsight.")
    if overconfident:
        ranges = "sets" if evaluation.quantities[0].classes else "intervals"
        sentences.append(f"The 95% {ranges} of {_series(overconfident, 'and')} hold too seldom.")
    return Verdict(best, rivals, gaps, overconfident, tuple(sentences))


def _series(names: tuple[str, ...], conjunction: str) -> str:
    if len(names) > _MOST_NAMED:
        names = (*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} others")
    return f" {conjunction} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def told_apart(errors: Array) -> NDArray[np.bool_]:
    """Which pairs of strategies differ, from their errors (strategies, specimens).

    The chance that any pair of equal ones is among them is 5%. This is Westfall and Young's (1993)
    step-down test on the largest of all pairs' t statistics. It flips the signs of the specimens'
    differences, since a few specimens can hold nearly all of a squared error.
    """
    apart, (first, second) = np.zeros((len(errors),) * 2, bool), np.triu_indices(len(errors), 1)
    gaps = errors[first] - errors[second]
    gaps /= np.maximum(np.linalg.norm(gaps, axis=1, keepdims=True), 1e-300)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (errors.shape[1], _FLIPS))
    seen, by_chance = np.abs(gaps.sum(axis=1)), np.abs(gaps @ signs)
    order = np.argsort(-seen)
    for place, pair in enumerate(order):
        if np.mean(by_chance[order[place:]].max(axis=0) >= seen[pair] * (1 - 1e-9)) >= _LEVEL:
            break
        apart[first[pair], second[pair]] = True
    return apart | apart.T


def _misses_often(outcome: Outcome) -> bool:
    held = outcome.by_specimen(outcome.covered[:, -1])
    return bool(stats.binom.cdf(round(held.sum()), len(held), INTERVAL_MASS) < _LEVEL / 2)


def _needed(gaps: Array, strategies: int) -> float:
    """The specimens that would show a lead of this size four times in five. These did not."""
    deviations = stats.norm.isf(_LEVEL / strategies / (strategies - 1)) + stats.norm.ppf(0.8)
    needed = (deviations * gaps.std(ddof=1) / gaps.mean()) ** 2 if gaps.mean() else math.inf
    return float(max(needed, 2 * len(gaps)))


def _advice(fewest: float, most: float, noun: str) -> str:
    if fewest > _MOST_ADVISED:
        return f"They are so close that over {_MOST_ADVISED} would be needed."
    whom, needed = ("them", most) if most <= _MOST_ADVISED else ("some of them", fewest)
    return f"If the lead is real, about {float(f'{needed:.2g}'):g} {noun}s would tell {whom} apart."
