"""The life of a process that runs nodes: start, Ctrl-C and a clean end."""

import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from threadpoolctl import threadpool_limits

from active_tactile.errors import InputError, RunError
from active_tactile.nodes import PARENT_PID
from active_tactile.nodes.settings.unknown_parameters import refuse_misspelt
from active_tactile.nodes.support.health import announce_leaving
from active_tactile.resources import share_path


@contextmanager
def ros_context(arguments: Sequence[str] = (), domain_id: int | None = None) -> Iterator[Context]:
    """A context that outlives Ctrl-C, so that nodes can still publish while they shut down."""
    os.environ.setdefault("FASTRTPS_DEFAULT_PROFILES_FILE", str(share_path("config/fastdds.xml")))
    context = Context()
    context.init(list(arguments), domain_id=domain_id)
    try:
        yield context
    finally:
        context.try_shutdown()


@contextmanager
def interruptions() -> Iterator[list[int]]:
    """Collect the signals that end a process in a list, so that they never break into a callback.

    A closed terminal counts as Ctrl-C, except under `nohup`.
    """
    received: list[int] = []
    hangup = [signal.SIGHUP] * (signal.getsignal(signal.SIGHUP) != signal.SIG_IGN)
    previous = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGINT, signal.SIGTERM, *hangup)
    }
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def spin(make_node: Callable[..., Node]) -> None:
    """Run one node until a signal, its launcher's death or SystemExit. Clean up in `destroy_node`.

    A launcher that is killed can signal nothing, but its nodes then get another parent.
    """
    # A launcher sends Ctrl-C on after the terminal did, which may be while the process is exiting.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The matrices are small: a second BLAS thread only adds latency on a busy computer.
    with interruptions() as received, ros_context(sys.argv) as context, threadpool_limits(1):
        try:
            node = make_node(context=context)
            executor = SingleThreadedExecutor(context=context)
            executor.add_node(node)
            try:
                refuse_misspelt(node)
                gc.freeze()  # A sweep of all that was imported would hold up even the heartbeat.
                while not received and os.getppid() == PARENT_PID:
                    executor.spin_once()  # The heartbeat wakes it ten times a second.
                announce_leaving(node)
            except SystemExit as end:
                if not end.code:
                    announce_leaving(node)
                raise
            finally:
                node.destroy_node()
        except (InputError, RunError, OSError) as error:
            print(f"active-tactile: {error}", file=sys.stderr)
            raise SystemExit(2 if isinstance(error, InputError) else 1) from None
