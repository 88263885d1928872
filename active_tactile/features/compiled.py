"""numba's compiler, for the loops over time that a fit or a simulator runs."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])

# numba imports `coverage` if it can, only to report on compiled code, and fails on its releases up
# to 7.4.4, such as Ubuntu 24.04's. None in sys.modules makes that import fail, which numba accepts.
_coverage = sys.modules.get("coverage")
sys.modules["coverage"] = None  # type: ignore[assignment]
try:
    from numba import njit
finally:
    del sys.modules["coverage"]
    if _coverage:
        sys.modules["coverage"] = _coverage


def compiled(signature: str | None = None, **options: Any) -> Callable[[_Function], _Function]:
    """`numba.njit`, cached on disk. With a signature it compiles on import, not during a run."""

    def compile_(function: _Function) -> Any:
        try:
            return njit(signature, cache=True, **options)(function)
        except RuntimeError:  # Neither the install nor the home can be written to.
            return njit(signature, **options)(function)

    return compile_
