"""Several nodes on one executor, for commands that need no launcher."""

import gc
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from rclpy.context import Context
from rclpy.exceptions import InvalidNamespaceException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.validate_namespace import validate_namespace

from active_tactile.errors import InputError, RunError
from active_tactile.nodes.support.health import announce_leaving
from active_tactile.nodes.support.process import ros_context

N = TypeVar("N", bound=Node)
# Keeps a simulation's or a replay's global topics in its namespace, away from a real rig.
ISOLATION = ("/clock:=clock", "/diagnostics:=diagnostics")


class Stack:
    """Nodes that share a namespace, parameter files and an executor."""

    def __init__(self, context: Context, cleanup: ExitStack) -> None:
        self._context = context
        self._cleanup = cleanup
        self._executor = SingleThreadedExecutor(context=context)
        cleanup.callback(self._release_executor)

    def add(self, make_node: Callable[..., N], **parameters: Any) -> N:
        """Start a node. `parameters` take precedence over the files."""
        node = make_node(
            context=self._context,
            parameter_overrides=[
                Parameter(name, value=value) for name, value in parameters.items()
            ],
            # Each service slows every turn of the executor, and the parameters are read-only.
            start_parameter_services=False,
            enable_rosout=False,
        )

        def announce_unless_crashed(kind: type[BaseException] | None, *_: object) -> None:
            if kind is None or issubclass(kind, KeyboardInterrupt | InputError | RunError):
                announce_leaving(node)

        self._cleanup.callback(node.destroy_node)
        self._cleanup.push(announce_unless_crashed)
        self._executor.add_node(node)
        return node

    def spin_until(self, done: Callable[[], object], timeout_s: float = float("inf")) -> bool:
        """Run the nodes until `done()`, and say whether that came in time."""
        deadline = time.monotonic() + timeout_s
        while not done():
            if time.monotonic() > deadline:
                return False
            self._executor.spin_once(timeout_sec=0.05)
        return True

    def _release_executor(self) -> None:
        """An executor stopped mid-turn keeps destroyed nodes on the network until it is freed."""
        del self._executor
        gc.collect()


@contextmanager
def open_stack(
    namespace: str | None = None,
    files: Sequence[Path] = (),
    remappings: Sequence[str] = (),
    log_level: str = "info",
    domain_id: int | None = None,
) -> Iterator[Stack]:
    """A stack whose nodes are destroyed, last first, when the block ends."""
    arguments = ["--ros-args", "--log-level", log_level]
    if namespace is not None:
        arguments += ["-r", f"__ns:={absolute_namespace(namespace)}"]
    for file in files:
        arguments += ["--params-file", str(file)]
    for remapping in remappings:
        arguments += ["-r", remapping]
    with ros_context(arguments, domain_id) as context, ExitStack() as cleanup:
        yield Stack(context, cleanup)


def absolute_namespace(namespace: str) -> str:
    absolute = "/" + namespace.strip("/")
    try:
        validate_namespace(absolute)
    except InvalidNamespaceException:
        raise InputError(
            f"{namespace!r} is not a ROS namespace; use letters, digits, _ and /"
        ) from None
    return absolute
