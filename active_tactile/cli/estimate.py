"""`active-tactile estimate`: send a goal to a running stack, or estimate from a recording."""

import argparse

from active_tactile.cli.bag_options import add_bag_options
from active_tactile.cli.goal_options import (
    add_container_options,
    add_goal_options,
    add_model_options,
    send_goal,
)
from active_tactile.errors import InputError

_OF_A_LAUNCH = ("model", "features", "method", "seed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "recording", nargs="?", metavar="RECORDING", help="a bag or a trace; without, the arm moves"
    )
    add("--namespace", help="the stack's namespace, if several are running")
    add_container_options(add, "what is held, which then needs no model")
    add_goal_options(parser)
    _add_options_of_a_recording(parser)


def _add_options_of_a_recording(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("with a recording").add_argument
    add("--tare", metavar="EMPTY", help="a recording of the empty hand, at rest in the same pose")
    add_model_options(add, "as recorded")
    add_bag_options(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.recording is None:
        _refuse_options_of_a_recording(arguments)
        _on_the_stack(arguments)
    elif arguments.namespace or not arguments.recording:
        raise InputError("give a recording's path, or the --namespace of a stack, and not both")
    else:
        from active_tactile.cli import estimate_recording

        estimate_recording.run(arguments)


def _refuse_options_of_a_recording(arguments: argparse.Namespace) -> None:
    """Whoever gives one has forgotten the recording, and does not expect the arm to move."""
    of_a_recording = argparse.ArgumentParser()
    _add_options_of_a_recording(of_a_recording)
    for name, default in vars(of_a_recording.parse_args([])).items():
        if getattr(arguments, name) != default:
            otherwise = f"; a running stack takes {name}:= at its launch" * (name in _OF_A_LAUNCH)
            otherwise += "; for a running stack, use `active-tactile tare`" * (name == "tare")
            raise InputError(f"--{name.replace('_', '-')} needs a RECORDING{otherwise}")


def _on_the_stack(arguments: argparse.Namespace) -> None:
    from active_tactile.cli.narration import Narration
    from active_tactile.nodes.clients.goal import running_stack

    narration = Narration(arguments.json)
    with running_stack(arguments.namespace) as (client, stack):
        narration.begin(f"Shaking the container in {client.get_namespace()}. Ctrl-C stops the arm.")
        result = send_goal(client, stack, arguments, arguments.container, narration)
    narration.result(*result)
