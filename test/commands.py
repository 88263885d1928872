"""Running `active-tactile` as users do."""

import io
import json
import subprocess
from contextlib import redirect_stdout

from active_tactile.cli.main import main
from active_tactile.nodes.clients.goal import GoalClient
from active_tactile.nodes.clients.stack import open_stack
from graph_probe import PATIENCE_S
from launching import installed

COMMAND = installed("bin/active-tactile")


def start(*words, prefix=()):
    return subprocess.Popen(
        [*prefix, COMMAND, *words], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def printed_json(*words):
    """In this process."""
    with redirect_stdout(io.StringIO()) as output:
        assert main([*map(str, words), "--json"]) == 0
    return json.loads(output.getvalue())


def result_of(process):
    output, errors = process.communicate(timeout=200)
    assert process.returncode == 0, errors
    return json.loads(output)


def wait_until_ready(namespace):
    with open_stack(namespace) as stack:
        stack.add(GoalClient).wait_until_ready(stack, PATIENCE_S)
