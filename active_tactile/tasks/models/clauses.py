"""Which sets of steps make a whole run: clauses, and a search for a set that satisfies them.

A set of steps is an integer's bits. The bit after the last step is the run itself, which is in
every set, so that "always" is the run's need of a step.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from active_tactile.tasks.models.partial_order import Relation, closure

# The search gives up, and finds no set, after so many choices. A task of nested choices takes about
# as many as it has.
_MOST_TRIALS = 5000


class Clause(NamedTuple):
    """When `step` is done, so is one of the `others`, the likeliest first; or, if `apart`, none."""

    step: int
    others: tuple[int, ...]
    apart: bool = False

    def allows(self, steps: int) -> bool:
        return not steps >> self.step & 1 or bool(steps & _options(self.others)) != self.apart


class Clauses:
    """A conjunction of clauses over `size` steps."""

    def __init__(self, size: int, clauses: Iterable[Clause] = ()) -> None:
        self.size = size
        self.needs, self.apart = [0] * (size + 1), [0] * (size + 1)
        self.choices: list[Clause] = []
        for clause in clauses:
            self.add(clause)

    def add(self, clause: Clause) -> None:
        step, others, apart = clause
        vars(self).pop("tables", None)
        if apart:
            self.apart[step] |= 1 << others[0]
            self.apart[others[0]] |= 1 << step
        elif others[1:]:
            self.choices.append(clause)
        else:
            self.needs[step] |= 1 << others[0]

    def and_also(self, clause: Clause) -> "Clauses":
        both = Clauses(self.size)
        both.needs, both.apart, both.choices = [*self.needs], [*self.apart], [*self.choices]
        both.add(clause)
        return both

    @cached_property
    def tables(self) -> tuple[Relation, Relation]:
        """Which step needs which, and which exclude each other, directly or through needs."""
        count = self.size + 1
        needs, apart = (np.array([flags(s, count) for s in t]) for t in (self.needs, self.apart))
        needs[:, -1] = True
        hops = (needs := closure(needs | np.eye(count, dtype=bool))).astype(np.float32)
        return needs, hops @ apart @ hops.T > 0

    def needed(self, steps: int = 0) -> int:
        """These steps, the run, and all that they need."""
        return self._closed(0, 0, steps | 1 << self.size)[0]

    def complete(self, steps: int = 0, barred: int = 0, closed: int = 0) -> int | None:
        """A whole run with these steps, none that is barred, and no more than it must have.

        It backtracks, and first retries the choice that failed, so that independent ones are not
        enumerated. The needs and exclusions of the steps that are `closed` are known to be met.
        """
        agenda = [(1 << one.step, _options(one.others), one.others) for one in self.choices]
        trials = iter(range(_MOST_TRIALS))

        def search(taken: int, barred: int, new: int) -> int | None:
            taken, barred = self._closed(taken, barred, new)
            if taken & barred or next(trials, None) is None:
                return None
            for choice in agenda:
                if taken & choice[0] and not taken & choice[1]:
                    break
            else:
                return taken
            if (option := next((s for s in choice[2] if not barred >> s & 1), None)) is None:
                agenda.insert(0, agenda.pop(agenda.index(choice)))
                return None
            return search(taken, barred, 1 << option) or search(taken, barred | 1 << option, 0)

        return search(closed, barred, steps | 1 << self.size)

    def _closed(self, taken: int, barred: int, new: int) -> tuple[int, int]:
        while new := new & ~taken:
            step = new.bit_length() - 1
            taken |= 1 << step
            new |= self.needs[step]
            barred |= self.apart[step]
        return taken, barred


def bits(steps: Iterable[int]) -> int:
    found = 0
    for step in steps:
        found |= 1 << step
    return found


_options = lru_cache(4096)(bits)


def members(steps: int) -> Iterator[int]:
    while steps:
        yield (lowest := steps & -steps).bit_length() - 1
        steps ^= lowest


def rows(relation: Relation) -> list[int]:
    """Each row as a set."""
    packed = np.packbits(relation, axis=1, bitorder="little")
    return [int.from_bytes(row.tobytes(), "little") for row in packed]


def flags(steps: int, size: int) -> Relation:
    """A set as a row."""
    packed = np.frombuffer(steps.to_bytes(size // 8 + 1, "little"), np.uint8)
    return np.unpackbits(packed, count=size, bitorder="little").astype(bool)
