"""Printing results as Markdown, ready for the results page."""

from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def with_error(value: float, error: float) -> str:
    """Two significant digits, and the standard error to the same place."""
    exponent = int(f"{value:.1e}".split("e")[1])
    places = max(1 - exponent, 0)
    return f"{value:.{places}f} ± {error:.{places}f}"
