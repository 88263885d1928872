"""The chains that the teaching benchmarks teach."""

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
