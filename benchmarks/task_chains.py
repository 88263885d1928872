"""The chains that the teaching benchmarks teach."""

import csv
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np

END = -1
START = -1
# Four habits over eight actions, in the manner of the paper's, which it does not publish.
_PATTERNS = [
    {START: {0: 1}, 0: {1: 1}, 1: {3: 1}, 3: {5: 1}, 5: {7: 1}},
    {START: {0: 1}, 0: {1: 0.5, 2: 0.5}, 1: {4: 1}, 2: {4: 1}, 4: {7: 1}},
    {START: {0: 1}, 0: {2: 1}, 2: {3: 0.7, 4: 0.3}, 3: {6: 1}, 4: {6: 1}, 6: {7: 0.5, END: 0.5}},
    {START: {0: 0.6, 1: 0.4}, 0: {3: 1}, 1: {3: 1}, 3: {5: 0.6, 6: 0.4}, 5: {6: 0.5, 7: 0.5}}
    | {6: {7: 1}},
]


def patterns():
    """Four tables. A step that a pattern does not continue from leads to the end."""
    tables = np.zeros((len(_PATTERNS), 9, 9))
    for table, pattern in zip(tables, _PATTERNS, strict=True):
        for step in range(START, 8):
            for successor, chance in pattern.get(step, {END: 1}).items():
                table[step + 1, successor] = chance
    return list(tables)


def recipes(annotations: Path, tuning: bool = False):
    """A table for each of half the CaptainCook4D recipes, counted from all of its recordings.

    In order of their ids, the first, third, … recipes were tuned on, and the others are held out.
    """
    recordings = defaultdict(lambda: defaultdict(list))
    with annotations.open(newline="") as file:
        for row in csv.DictReader(file):
            if (start := float(row["start_time"])) >= 0:
                recipe = int(row["recording_id"].split("_")[0])
                recordings[recipe][row["recording_id"]].append((start, int(row["step_id"])))
    chosen = sorted(recordings)[0 if tuning else 1 :: 2]
    return [_count(recordings[recipe].values()) for recipe in chosen]


def _count(recordings):
    orders = [[step for _, step in sorted(recording)] for recording in recordings]
    steps = sorted({step for order in orders for step in order})
    counts = np.zeros((len(steps) + 1, len(steps) + 1))
    for order in orders:
        for step, successor in pairwise([START, *map(steps.index, order), END]):
            counts[step + 1, successor] += 1
    return counts / counts.sum(1, keepdims=True)
