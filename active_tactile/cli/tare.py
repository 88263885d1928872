"""`active-tactile tare`: weigh the empty hand of a running stack. It moves nothing."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--namespace", help="the stack's namespace, if several are running")


def run(arguments: argparse.Namespace) -> None:
    from active_tactile.nodes.clients.goal import running_stack
    from active_tactile.viscosity.results import sentence

    with running_stack(arguments.namespace) as (client, stack):
        print(sentence(client.tare(stack)), "Pick the container up, and measure it in this pose.")
