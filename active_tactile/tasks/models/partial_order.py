"""Partial orders as boolean matrices, in which [a, b] says that a comes before b."""

import numpy as np
from numpy.typing import NDArray

Relation = NDArray[np.bool_]


def closure(relation: Relation) -> Relation:
    """The transitive closure."""
    while ((wider := relation | _two_hops(relation)) != relation).any():
        relation = wider
    return relation


def reduction(order: Relation) -> Relation:
    """The direct pairs of a transitive order."""
    return order & ~_two_hops(order)


def path(relation: Relation, first: int, last: int) -> list[int]:
    """A shortest chain of at least one hop, with both its ends; empty if there is none."""
    layers, reached = [relation[first]], relation[first].copy()
    while not reached[last]:
        if not (layer := relation[layers[-1]].any(0) & ~reached).any():
            return []
        layers.append(layer)
        reached |= layer
    steps = [last]
    for layer in layers[-2::-1]:
        steps.append(int((layer & relation[:, steps[-1]]).argmax()))
    return [first, *steps[::-1]]


def _two_hops(relation: Relation) -> Relation:
    hops = relation.astype(np.float32)
    return hops @ hops > 0
