"""A comparison with all that is needed to show it, whatever was measured."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import PurePath
from typing import TYPE_CHECKING

import numpy as np

from active_tactile.errors import InputError
from active_tactile.evaluation.outcome import Outcome
from active_tactile.inference import Model
from active_tactile.inference.arrays import Array
from active_tactile.probing import Quantity

if TYPE_CHECKING:
    from active_tactile.evaluation.comparison import Specimen

_ACTION = Quantity("action")


@dataclass(frozen=True)
class Terms:
    """What the experiment calls things."""

    specimen: str = "specimen"
    step: str = "measurement"
    action: Quantity = _ACTION  # its first dimension; named actions are its classes
    seconds: bool = False  # whether outcomes are spent in robot time, and not in steps


@dataclass(frozen=True)
class DroppedShake:
    """Why a shake is not used, and what the sensor felt if it has frames."""

    run_id: str
    reason: str
    pads: Array | None = None  # an SDH's mean texels in the first and in the last tenth
    load: Array | None = None  # (frames, 2): seconds, and the sum of all channels


@dataclass(frozen=True)
class Evaluation:
    """Outcomes are by "method/policy" or "model/method/policy", the default first.

    Their specimens are those of `names`. With a `model` and the `specimens` that it was tested on,
    the report draws one over the other.
    """

    quantities: tuple[Quantity, ...]
    names: Sequence[str]
    outcomes: Mapping[str, Outcome]
    description: str  # of the model and the seed, in a sentence or two
    warnings: Sequence[str] = ()
    terms: Terms = Terms()
    dropped: Sequence[DroppedShake] = ()
    model: Model | None = None
    specimens: Sequence["Specimen"] = ()
    allowed: float = 0.0  # what each run could spend, if there was a limit

    @staticmethod
    def merged(by_model: Mapping[str, "Evaluation"]) -> "Evaluation":
        """On the specimens and the quantities that all of these have."""
        first, *others = parts = list(by_model.values())
        if not others:
            return first
        mains = {
            (part.quantities[0].name, part.quantities[0].logarithmic, part.quantities[0].classes)
            for part in parts
        }
        if len(mains) > 1:
            told = (
                f"{name} estimates {'log10 ' * main.logarithmic}{main.name}"
                for name, main in zip(by_model, (one.quantities[0] for one in parts), strict=True)
            )
            raise InputError(
                f"models must estimate the same thing on one scale, but {', '.join(told)}"
            )
        shared = set.intersection(*({one.name for one in part.quantities} for part in parts))
        quantities = tuple(one for one in first.quantities if one.name in shared)
        # Several specimens of a table may share a name, so each is told by its occurrence.
        places = [{key: n for n, key in enumerate(_numbered(part.names))} for part in parts]
        common = [key for key in places[0] if all(key in own for own in places)]
        if not common:
            raise InputError(f"no {first.terms.specimen} is usable by all of the models")
        outcomes, warnings = {}, []
        for (model, part), own in zip(by_model.items(), places, strict=True):
            names = [one.name for one in part.quantities]
            columns, rows = [names.index(one.name) for one in quantities], [own[k] for k in common]
            for strategy, outcome in part.outcomes.items():
                outcomes[f"{model}/{strategy}"] = outcome.only(columns).among(rows)
            for text in part.warnings:
                of_all = all(text in other.warnings for other in parts)
                warnings.append(text if of_all else f"{model}: {text}")
        if any(len(own) > len(common) for own in places):
            warnings.append(f"only the {len(common)} that every model can use are compared")
        return replace(
            first,
            quantities=quantities,
            names=[name for name, _ in common],
            outcomes=outcomes,
            description=" ".join(f"{name}: {part.description}" for name, part in by_model.items()),
            warnings=list(dict.fromkeys(warnings)),
        )

    @cached_property
    def budget(self) -> float:
        """Strategies are judged on the same: what is allowed, or what the thriftiest spends."""
        spent = [outcome.spent for outcome in self.outcomes.values()]
        least = self.allowed or min(float(np.median(each[:, -1])) for each in spent)
        return max(least, *(float(each[:, 0].max()) for each in spent))

    @cached_property
    def budgets(self) -> Array:
        """Those up to `budget` at which a belief changes, from when every run has one."""
        spent = [outcome.spent for outcome in self.outcomes.values()]
        first = max(each[:, 0].max() for each in spent)
        changes = np.unique(
            np.concatenate([*spent, self.budget], axis=None).clip(first, self.budget)
        )
        return np.quantile(changes, np.linspace(0, 1, min(len(changes), 60)), method="nearest")

    def judged(self, dimension: int = 0) -> dict[str, Outcome]:
        """One quantity's outcomes, with `budgets` for steps."""
        return {name: one.of(dimension).at(self.budgets) for name, one in self.outcomes.items()}

    def spending(self, budget: float) -> str:
        if self.terms.seconds:
            return f"{budget:.3g} s"
        return f"{budget:g} {self.terms.step}{'' if budget == 1 else 's'}"

    @property
    def error_name(self) -> str:
        return error_name(self.quantities[0])


def error_name(quantity: Quantity) -> str:
    if quantity.classes:
        return "share of wrong answers"
    unit = quantity.unit or quantity.title
    return f"squared error in {'log10 ' * quantity.logarithmic}{unit}"


def parts_of(strategy: str) -> tuple[str, str, str]:
    """Its model, which may be empty or a path, its method and its policy."""
    model, method, policy = ["", *strategy.rsplit("/", 2)][-3:]
    return model, method, policy


def label_of(strategy: str) -> str:
    model, method, policy = parts_of(strategy)
    names = PurePath(model).name, method, "best fixed" if policy == "fixed" else policy
    return ", ".join(filter(None, names))


def _numbered(names: Sequence[str]) -> list[tuple[str, int]]:
    counters: defaultdict[str, Iterator[int]] = defaultdict(count)
    return [(name, next(counters[name])) for name in names]
