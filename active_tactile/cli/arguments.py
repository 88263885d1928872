"""Argument types and options that several commands share."""

import argparse
import math
from collections.abc import Callable
from contextlib import suppress


def number(allowed: Callable[[float], bool], wanted: str) -> Callable[[str], float]:
    """A type for finite numbers. `wanted` describes the `allowed` ones."""

    def parse(text: str) -> float:
        with suppress(ValueError):
            if math.isfinite(value := float(text)) and allowed(value):
                return value
        raise argparse.ArgumentTypeError(f"give {wanted}; got {text!r}")

    return parse


def whole_number(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.strip().isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(
                f"give a whole number from {low} to {high}; got {text!r}"
            )
        return int(text)

    return parse


seed = whole_number(0, 2**32 - 1)
viscosity_cst = number(lambda cst: cst > 0, "a positive number of cSt, such as 30")


def add_goal_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--shakes",
        type=whole_number(1, 1000),
        default=0,
        metavar="N",
        help="stop after this many shakes, the opening one included (default: 10)",
    )
    parser.add_argument(
        "--interval-ratio",
        type=number(lambda ratio: ratio > 1, "a ratio above 1, such as 1.5"),
        default=0.0,
        metavar="R",
        help="stop once the 95%% interval's upper bound is at most R times its lower",
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON alone")
