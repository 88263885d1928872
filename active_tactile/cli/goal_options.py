"""The options of the commands that estimate, and the goal that they stand for."""

import argparse
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from active_tactile.cli.arguments import number, seed, whole_number
from active_tactile.inference import METHODS
from active_tactile.probing.loop import MAX_SHAKES
from active_tactile.viscosity.known import HEAVIEST_G

if TYPE_CHECKING:
    from active_tactile.cli.narration import Narration
    from active_tactile.nodes.clients.goal import GoalClient
    from active_tactile.nodes.clients.stack import Stack
    from active_tactile.probing.reading import Measurement

AddArgument = Callable[..., Any]
share = number(lambda share: 0 < share < 1, "a share between 0 and 1, such as 0.5")


def add_model_options(add: AddArgument, default_model: str) -> None:
    add(
        "--model",
        metavar="M",
        help=f"a file, `sim`, `gazebo` or `paper` (default: {default_model})",
    )
    add_features_option(add)
    add("--method", choices=METHODS, help="joint (default), or one of the paper's, on its model")
    add("--seed", type=seed, metavar="N", help="of all that is random")


def add_features_option(add: AddArgument) -> None:
    add("--features", metavar="MODULE:CLASS", default="", help="your own, if the model has them")


def add_container_options(add: AddArgument, purpose: str) -> None:
    add(
        "--container",
        default="",
        metavar="C",
        help=f"{purpose}: `upright` for any that stands, or with inner sizes in cm, as "
        "upright:6.4x20, box:7x7.5x20 or lying:25x8",
    )
    add(
        "--empty-g",
        type=number(lambda g: 0 < g <= HEAVIEST_G, "a mass in grams, such as 25"),
        default=0.0,
        metavar="G",
        help="the container's own mass, which narrows that of the contents",
    )


def add_known_fill_option(add: AddArgument) -> None:
    add(
        "--known-fill",
        type=share,
        default=0.0,
        metavar="SHARE",
        help="vouch for this weighed fill and for the model's bottle, which narrows the interval",
    )


def add_goal_options(parser: argparse.ArgumentParser) -> None:
    add_known_fill_option(parser.add_argument)
    parser.add_argument("--json", action="store_true", help="print the result as JSON alone")
    add = parser.add_argument_group(
        "limits (with none, a run stops once more shaking would tell little)"
    ).add_argument
    add(
        "--shakes",
        type=whole_number(1, MAX_SHAKES),
        default=0,
        metavar="N",
        help="stop after this many shakes",
    )
    add(
        "--seconds",
        type=number(lambda seconds: seconds > 0, "a positive number of seconds, such as 20"),
        default=0.0,
        metavar="S",
        help="the most robot time to use",
    )
    add(
        "--interval-ratio",
        type=number(lambda ratio: ratio > 1, "a ratio above 1, such as 1.5"),
        default=0.0,
        metavar="R",
        help="stop once the 95%% interval's upper bound is at most R times its lower",
    )


def send_goal(
    client: "GoalClient",
    stack: "Stack",
    arguments: argparse.Namespace,
    container: str,
    narration: "Narration",
) -> tuple["Measurement", str]:
    """Run the goal that the options ask for, and narrate its shakes. With the model's container."""
    from active_tactile.nodes.interfaces.beliefs import measurement_of

    def narrate(feedback: Any) -> None:
        shake = feedback.shake
        if shake.dropped:
            narration.dropped(shake.step, shake.frequency_hz, shake.dropped)
        else:
            narration.progress(measurement_of(feedback.belief))

    result = client.estimate(
        stack,
        arguments.shakes,
        arguments.interval_ratio,
        on_feedback=narrate,
        seconds=arguments.seconds,
        known_fill=arguments.known_fill,
        container=container,
        empty_g=arguments.empty_g,
    )
    return measurement_of(result.belief, result.seconds, result.ending), result.belief.container
