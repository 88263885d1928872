"""Picks the subcommand and turns failures into one line.

Each subcommand is a module with `add_arguments(parser)` and `run(arguments)`. Only the chosen one
is imported, which keeps `--help` instant.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn
from xml.etree import ElementTree

from threadpoolctl import threadpool_limits

from active_tactile.errors import InputError, RunError
from active_tactile.resources import share_path

COMMANDS = {
    "demo": "Find out what is in a simulated container, through the real nodes",
    "tare": "Weigh the empty hand of a running stack, so that goals give a mass",
    "estimate": "Find out what is in a container, on a running stack or from a recording",
    "record": "Collect labelled shakes into a bag",
    "train": "Fit a model from bags or a table",
    "evaluate": "Compare methods and policies on recorded shakes or a table",
    "measure": "Guide an experiment that is done by hand, with a model from a table",
    "replay": "Play a bag into the nodes",
    "inspect": "Say what a bag holds",
    "touch": "Show the tactile pads live",
    "hand": "Grasp or release the bottle",
    "doctor": "Check ports, hand, arm and model before a run",
    "settings": "Show and check what a launch would give each node",
    "teach": "Teach a task in the terminal",
}
# What a missing module means that the user has to install.
_REMEDIES = {
    "torch": "training needs torch and gpytorch: run `pip install '.[train]'` in the checkout",
    "rclpy": "this needs ROS 2: source your ROS, or run `pip install '.[ros]'` in the checkout",
}
_REMEDIES["gpytorch"] = _REMEDIES["torch"]
_WRONG_PATH = (FileNotFoundError, IsADirectoryError, NotADirectoryError)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


def main(argv: Sequence[str] | None = None) -> int:
    """Run one subcommand and return the exit status."""
    if argv is None:
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The reader, `head` for one, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except InputError as error:
        return _fail(str(error), 2)
    except RunError as error:
        return _fail(str(error), 1)
    except OSError as error:
        reason = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        return _fail(reason + "; check the path" * isinstance(error, _WRONG_PATH), 2)
    except ModuleNotFoundError as error:
        if error.name not in _REMEDIES:
            raise
        return _fail(_REMEDIES[error.name], 2)


def _dispatch(argv: list[str]) -> int:
    parser = _Parser(
        prog="active-tactile",
        description="Feel what is in a container by shaking it, and learn a task by asking.",
    )
    version = ElementTree.parse(share_path("package.xml")).findtext("version")
    parser.add_argument("--version", action="version", version=f"%(prog)s {version}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=f"{summary}.")
        if argv[:1] == [name]:
            command = import_module(f"active_tactile.cli.{name}")
            command.add_arguments(subparser)
    arguments = parser.parse_args(argv)
    # The matrices are small: a second BLAS thread only adds latency on a busy computer.
    with threadpool_limits(1):
        return command.run(arguments) or 0


def _fail(message: str, status: int) -> int:
    print("active-tactile:", " ".join(message.split()), file=sys.stderr)
    return status
