"""`active-tactile settings`: what a launch would give each node. Every launch begins with it."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from active_tactile.errors import InputError
from active_tactile.resources import share_path

_SUFFIX = ".launch.xml"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    launches = sorted(file.name for file in share_path("launch").glob(f"*{_SUFFIX}"))
    parser.epilog = "A parameter that is not shown keeps its default."
    parser.add_argument("launch", choices=launches, help="the launch file")
    parser.add_argument("given", nargs="*", metavar="NAME:=VALUE", help="its arguments")
    # For launch/include/settings.launch.py.
    parser.add_argument("--write-into", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--included", action="store_true", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> None:
    from active_tactile.nodes.settings.config_files import as_parameter_file
    from active_tactile.nodes.settings.launch_settings import resolve

    for word in arguments.given:
        if ":=" not in word:
            raise InputError(f"{word!r} is no launch argument; write NAME:=VALUE")
    given = dict(word.split(":=", 1) for word in arguments.given)
    settings = resolve(arguments.launch.removesuffix(_SUFFIX), given, arguments.included)
    for one in settings.left:
        print(f"{one.place}: `{one.name}` is left for other packages or rigs", file=sys.stderr)
    text = as_parameter_file(settings.parameters)
    if not arguments.write_into:
        print(text, end="")
        return
    with tempfile.NamedTemporaryFile(
        "w", -1, "utf-8", prefix="settings_", suffix=".yaml", dir=arguments.write_into, delete=False
    ) as file:
        file.write(text)
    print(json.dumps(settings.variables | {"parameters": file.name}))
