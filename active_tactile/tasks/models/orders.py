"""Demonstrations as arrays: where each step came, and how often it was done."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from active_tactile.tasks.models.chain import Array

# The columns of a demonstration's steps, without "end".
Order = Sequence[int]
_Item = TypeVar("_Item")
_MOST_ORDERS = 100


def evenly(items: Sequence[_Item], most: int) -> list[_Item]:
    """At most so many items, evenly spaced and ending with the last. It bounds the work."""
    places = np.linspace(len(items) - 1, 0, min(most, len(items)))[::-1]
    return [items[round(place)] for place in places]


def sample(orders: Sequence[Order]) -> list[Order]:
    """About `_MOST_ORDERS` at most, among which every step that was shown appears."""
    chosen = evenly(orders, _MOST_ORDERS)
    if len(chosen) < len(orders):
        shown = set().union(*chosen)
        for order in orders:
            if not shown.issuperset(order):
                shown.update(order)
                chosen.append(order)
    return chosen


def tallies(orders: Sequence[Order], size: int) -> Array:
    """How often each step was done: (orders, size)."""
    counts = [np.bincount(np.array(order, int), minlength=size) for order in orders]
    return np.array(counts, float).reshape(-1, size)


def places(orders: Sequence[Order], size: int, depth: int) -> Array:
    """Where each step came for the first, second, … time, or infinity: (orders, size, depth)."""
    found = np.full((len(orders), size, depth), np.inf)
    for row, order in zip(found, orders, strict=True):
        steps = np.array(order, int)
        grouped = steps.argsort(kind="stable")
        steps = steps[grouped]
        repeat = np.arange(len(steps)) - np.searchsorted(steps, steps)
        kept = repeat < depth
        row[steps[kept], repeat[kept]] = grouped[kept]
    return found
