"""From a user's table to a model: what to refuse, what to infer, and what to say of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from active_tactile.errors import InputError
from active_tactile.inference.arrays import Array
from active_tactile.tables.measurements import Table
from active_tactile.training import screening
from active_tactile.training.classes import ClassFit, fit_classes
from active_tactile.wording import counted, listed

if TYPE_CHECKING:
    from active_tactile.training.fit import Fit

_MOST_FINGERPRINTS = 2000

Rows = NDArray[np.intp]
Bounds = Mapping[str, Sequence[float | None]]


@dataclass(frozen=True, eq=False)
class Experiment:
    """A table that has been screened. `notes` say what was inferred from it."""

    table: Table
    source: str  # the file, for messages
    groups: Rows | None
    logarithmic: tuple[str, ...]
    bounds: Bounds
    notes: tuple[str, ...]

    @classmethod
    def of(
        cls,
        table: Table,
        source: str,
        logarithmic: Sequence[str] | None = None,
        bounds: Bounds | None = None,
        infer_groups: bool = True,
    ) -> "Experiment":
        """Without `logarithmic`, each state and numeric action that spans decades is."""
        self = cls(table, source, table.groups, (), bounds or {}, ())
        settings = dict(zip(table.state_names, table.states.T, strict=True))
        if not self.named_actions:
            settings |= zip(table.action_names, table.actions.T, strict=True)
        settings = {name: values for name, values in settings.items() if name not in table.choices}
        if unknown := [name for name in logarithmic or () if name not in settings]:
            raise InputError(f"--log takes {listed(list(settings))}, not {unknown[0]!r}")
        for name, values in settings.items():
            self._check_limits(name, values, name in (logarithmic or ()))
            if logarithmic is None and self.bounds.get(name, (None, None))[1] is None:
                remedy = f"if it is right, give `--log {name}` or `--log none`; else correct"
                self._refuse(screening.wild_settings(values), name, values, remedy)
        for name, values in zip(table.output_names, table.observations.T, strict=True):
            self._refuse(screening.wild_readings(values), name, values, "correct or remove")

        notes, groups = [], self.groups
        if logarithmic is None:
            logarithmic = [name for name, own in settings.items() if screening.spans_decades(own)]
            notes += [
                f"{name} spans decades, so it is on a log scale; `--log none` keeps it linear."
                for name in logarithmic
            ]
        if groups is None and infer_groups:
            groups = screening.infer_groups(table.states, table.actions, classes=self.of_classes)
            if groups is not None:
                notes.append(
                    f"The rows seem to be of {counted(groups.max() + 1, 'specimen')}, which "
                    "are held out whole; --group names their column, or `none`."
                )
        return replace(self, groups=groups, logarithmic=tuple(logarithmic), notes=tuple(notes))

    @property
    def of_classes(self) -> bool:
        return self.table.state_names[0] in self.table.choices

    @property
    def named_actions(self) -> bool:
        return any(name in self.table.choices for name in self.table.action_names)

    @property
    def states(self) -> NDArray[Any]:
        """Numbers (n, dθ), or classes' names (n,)."""
        table = self.table
        return self._texts(table.state_names, table.states) if self.of_classes else table.states

    @property
    def actions(self) -> NDArray[Any]:
        """Numbers (n, dx); or, if any column holds text, each row's cells as one name (n,)."""
        table = self.table
        return (
            self._texts(table.action_names, table.actions) if self.named_actions else table.actions
        )

    @cached_property
    def fingerprints(self) -> NDArray[np.str_]:
        """One for each row, by which it is known in another table."""
        readings = self.table.observations[:, np.argsort(self.table.output_names)]
        rows = zip(self.states.tolist(), self.actions.tolist(), readings.tolist(), strict=True)
        return np.array([sha256(repr(row).encode()).hexdigest()[:12] for row in rows])

    def fit(
        self,
        rows: Rows | slice = slice(None),
        preset: str = "default",
        progress: Callable[[int, int], None] | None = None,
    ) -> "Fit | ClassFit":
        table = self.table
        # A group for each row says that no two belong together.
        groups = np.arange(len(table.lines)) if self.groups is None else self.groups
        columns = self.states[rows], self.actions[rows], table.observations[rows], groups[rows]
        source = {"rows": len(columns[0]), "table_sha256": table.digest}
        # Rows of coarse readings are equal by chance, so those that repeat show nothing.
        marks, counts = np.unique(self.fingerprints[rows], return_counts=True)
        source["fingerprints"] = marks[counts == 1][:_MOST_FINGERPRINTS].tolist()
        options: dict[str, Any] = {
            "action_names": ["/".join(table.action_names)]
            if self.named_actions
            else table.action_names,
            "output_names": table.output_names,
            "logarithmic": self.logarithmic,
            "metadata": {"source": source | {"actions": table.action_names}},
            "progress": progress,
        }
        if self.of_classes:
            return fit_classes(*columns, state_name=table.state_names[0], **options)

        from active_tactile.training.fit import fit_model  # Classes need no torch.

        return fit_model(
            *columns, state_names=table.state_names, preset=preset, bounds=self.bounds, **options
        )

    def doubts(self, fit: "Fit | ClassFit") -> list[str]:
        """The specimens and cells that a model of all rows could not reconcile with the others."""
        table, doubts = self.table, []
        for row, like in fit.held_out.suspects.items():
            label = ", ".join(map(_text, np.atleast_1d(self.states[row])))
            reads = ", ".join(f"{x:.3g}" for x in like) if isinstance(like, np.ndarray) else like
            rows = np.flatnonzero((table.states == table.states[row]).all(axis=1))
            rows = (
                np.array([row])
                if self.groups is None
                else rows[self.groups[rows] == self.groups[row]]
            )
            doubts.append(f"{self._place(rows)} is labelled {label}, but reads like {reads}")
        for row, column in () if isinstance(fit, ClassFit) else fit.odd_cells:
            doubts.append(
                f"{self._place(np.array([row]))}, column {table.output_names[column]!r}: "
                f"{table.observations[row, column]:g} is far from what the other rows suggest"
            )
        return doubts

    def _check_limits(self, name: str, values: Array, logarithmic: bool) -> None:
        low, high = self.bounds.get(name, (None, None))
        below = values <= 0 if logarithmic else np.zeros(len(values), bool)
        for rows, why in [
            (below, "has no logarithm"),
            (values < (-np.inf if low is None else low), "is below --bounds"),
            (values > (np.inf if high is None else high), "is above --bounds"),
        ]:
            if rows.any():
                first = np.flatnonzero(rows)[:1]
                raise InputError(
                    f"{self._place(first)}, column {name!r}: {values[first[0]]:g} {why}"
                )

    def _refuse(self, rows: Rows, name: str, values: Array, remedy: str) -> None:
        if len(rows):
            others = np.delete(values, rows)
            raise InputError(
                f"{self._place(rows)}, column {name!r}: {values[rows[0]]:g} is far beyond the "
                f"other values ({others.min():g} to {others.max():g}); {remedy} "
                f"{'that row' if len(rows) == 1 else 'those rows'}"
            )

    def _place(self, rows: Rows) -> str:
        table = self.table
        lines = f"row{'s' * (len(rows) > 1)} {listed([table.lines[row] for row in rows], 4)}"
        if table.groups is not None and len(rows) > 1 and np.ptp(table.groups[rows]) == 0:
            return f"{self.source}, specimen {table.group_names[table.groups[rows[0]]]!r} ({lines})"
        return f"{self.source}, {lines}"

    def _texts(self, names: Sequence[str], values: Array) -> NDArray[Any]:
        choices = self.table.choices
        columns = [
            [choices[name][int(x)] if name in choices else _text(x) for x in column]
            for name, column in zip(names, values.T, strict=True)
        ]
        return np.array(["/".join(cells) for cells in zip(*columns, strict=True)], dtype=object)


def _text(value: object) -> str:
    return value if isinstance(value, str) else f"{value:.12g}"
