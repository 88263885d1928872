"""What the rules let a robot do, although no demonstration did it and no answer allowed it.

A rule may be missing there, however unlikely the fitted weights find it: they know only tasks like
those they were fitted on. Each function gives such rules, first those whose denial clears the most.
"""

from collections.abc import Iterator

import numpy as np

from active_tactile.tasks.models.clauses import bits
from active_tactile.tasks.models.partial_order import Relation, closure
from active_tactile.tasks.models.rulebook import Rulebook, Words, clause_of
from active_tactile.tasks.questions import RuleQuery


def of_order(book: Rulebook, kept: Relation, words: Words) -> Iterator[RuleQuery]:
    """`kept[a, b]` says that a came before b in some demonstration."""
    itself, swapped = np.eye(len(kept), dtype=np.float32), kept.T.copy()
    for rule, holds in words.items():
        if rule.kind == "order" and not holds:
            swapped[rule.columns] = True
    # If b may come before a, then b's prerequisites may come before what must follow a.
    earlier, later = itself + book.prerequisites, itself + closure(book.order & book.needs[:-1])
    swapped = later.T @ swapped @ earlier.T > 0
    free = ~(book.order | book.order.T | book.apart | swapped) & (itself == 0)
    for pair in _ranked(free * (later @ free @ earlier)):
        yield RuleQuery("order", pair)


def of_presence(
    book: Rulebook, done: Relation, left_out: Relation, words: Words
) -> Iterator[RuleQuery]:
    """`done` and `left_out` are (demonstrations, steps). A rule forbids two facts together, where
    fact s is that step s is done, and fact `size + s` that it is left out."""
    size, always = book.clauses.size, book.needs[-1]
    needs, either = book.needs[:-1], np.zeros((size, size), bool)
    for step, others, _ in book.clauses.choices:
        if len(others) == 2 and (step == size or always[step]):
            either[others] = either[others[::-1]] = True
    implies = closure(np.block([[needs, book.apart], [either, needs.T]]))
    cases = [*np.hstack([done, left_out])]
    for step, others, apart in (clause_of(rule, size) for rule in words if not words[rule]):
        facts = [step] * (step < size) + [other + size * (not apart) for other in others]
        cases.append(implies[facts].any(0))
    seen, optional = np.array(cases, np.float32), np.tile(~always, 2)
    free = (seen.T @ seen == 0) & np.outer(optional, optional) & ~np.roll(implies, size, 1)
    hops = implies.astype(np.float32)
    for pair in _ranked(np.triu(free * (hops @ free @ hops.T))):
        have = sorted({fact for fact in pair if fact < size})
        lack = sorted({fact - size for fact in pair if fact >= size})
        kind = ("one_of" if lack[1:] else "always", "needs", "together")[len(have)]
        if (lack or have[1:]) and book.clauses.complete(bits(have), bits(lack)):
            yield RuleQuery(kind, (*have, *lack))


def _ranked(worth: np.ndarray) -> list[tuple[int, ...]]:
    pairs = np.argwhere(worth)[np.argsort(-worth[worth > 0], kind="stable")]
    return list(map(tuple, pairs.tolist()))
