"""A model that is a function and a noise level."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from active_tactile.errors import InputError
from active_tactile.inference.arrays import LARGEST, Array, as_each, as_numbers
from active_tactile.inference.model import Model

MAX_STATES, MAX_ACTIONS, MAX_OUTPUTS = 8, 16, 200
_CANDIDATES = 256
# Of a range's width. A formula often divides by a state whose range starts at 0.
_INSET = 1e-9

Ranges = Mapping[str, tuple[float, float]]


class FormulaModel(Model):
    """Readings are `predict(states, action)` plus independent Gaussian noise.

    `predict` maps states (n, dθ) and one action (dx,) to readings (n, dy), or (n,) for one output.
    `states` and `actions` give each one's (low, high), and `predict` gets no state beyond them.
    `noise` is a standard deviation, one for each output, or None to estimate it from the readings.
    """

    def __init__(
        self,
        predict: Callable[[Array, Array], ArrayLike],
        states: Ranges,
        actions: Ranges,
        noise: ArrayLike | None = None,
        outputs: Sequence[str] = (),
    ) -> None:
        self._predict = predict
        self._title = f"the formula {getattr(predict, '__name__', '')}".strip()
        state_range = _ranges(states, "states", MAX_STATES)
        action_range = _ranges(actions, "actions", MAX_ACTIONS)
        self.domain = state_range + np.diff(state_range) * [_INSET, -_INSET]
        self._names = (*states, *actions)
        candidates = _spread(action_range)
        # Two sizes, since a slip in broadcasting gives as many outputs as states.
        low, high = self.domain.T
        trial = np.random.default_rng(0).uniform(low, high, (7, len(states)))
        count = self._checked(trial, candidates[0], len(outputs)).shape[1]
        self._checked(trial[:5], candidates[-1], count)
        if count > MAX_OUTPUTS:
            raise InputError(f"{self._title} has {count} outputs, and {MAX_OUTPUTS} are allowed")
        names = tuple(outputs) or (("y",) if count == 1 else tuple(f"y{n}" for n in range(count)))
        self.noise = None if noise is None else as_each(noise, names, "the noise")
        if self.noise is not None and (self.noise < 1 / LARGEST).any():
            raise InputError(f"the noise must be a positive deviation, or None, not {noise!r}")
        super().__init__(
            tuple(states), tuple(actions), names, state_range, action_range, candidates
        )

    def predict(self, states: Array, action: Array) -> Array:
        """The formula's readings (n, dy). Raises InputError if it fails."""
        return self._checked(states, action, len(self.output_names))

    def save(self, path: str | Path) -> None:
        raise InputError("a formula is code, and has no file: keep the estimator's `history`")

    def _checked(self, states: Array, action: Array, outputs: int) -> Array:
        """With any number of outputs if that is 0."""
        try:
            # Copies, which the formula may write into. A column is contiguous.
            with np.errstate(all="ignore"):
                result = np.asarray(self._predict(states.copy("F"), action.copy()))
        except Exception as error:
            said = " ".join(str(error).split())[:200]
            raise InputError(
                f"{self._title} raised {type(error).__name__} ({said}): it gets states "
                f"{states.shape} and an action {action.shape}, and must work on all rows at once"
            ) from error
        if result.dtype.kind not in "fiub":
            raise InputError(f"{self._title} must return real numbers, not {result.dtype} values")
        values = (result[:, None] if result.ndim == 1 else result).astype(float, copy=False)
        if values.ndim != 2 or values.shape != (len(states), outputs or max(values.shape[1], 1)):
            raise InputError(
                f"{self._title} returned the shape {result.shape} for {len(states)} states: "
                f"return ({len(states)}, {outputs or 'outputs'}), a row for each state"
            )
        if not np.abs(values).max() < LARGEST:
            row, column = np.argwhere(~(np.abs(values) < LARGEST))[0]
            place = zip(self._names, np.r_[states[row], action], strict=True)
            raise InputError(
                f"{self._title} returned {values[row, column]:g} at ".replace(" nan ", " NaN ")
                + ", ".join(f"{name} = {value:.4g}" for name, value in place)
                + ": correct it, or narrow the ranges"
            )
        return values


def _ranges(ranges: Any, what: str, most: int) -> Array:
    form = f'the {what} must map 1 to {most} names to (low, high), as in {{"x": (0, 6)}}'
    if not isinstance(ranges, Mapping) or not 0 < len(ranges) <= most:
        raise InputError(form)
    for name, ends in ranges.items():
        pair = as_numbers(ends, f"the range of {name}")
        if not isinstance(name, str) or pair.shape != (2,) or pair[0] >= pair[1]:
            raise InputError(f"{form}, unlike {name!r}: {ends!r}")
    return np.array(list(ranges.values()), float)


def _spread(ranges: Array) -> Array:
    """The default actions: a grid, or random points where a grid would be too coarse."""
    low, high = ranges.T
    if len(ranges) > 3:
        return np.random.default_rng(0).uniform(low, high, (2 * _CANDIDATES, len(ranges)))
    count = round((_CANDIDATES * len(ranges)) ** (1 / len(ranges)))
    return np.array(list(product(*np.linspace(low, high, count).T)))
