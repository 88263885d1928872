"""What the hand's two drivers share: a lifecycle, and a thread that keeps a port connected."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn

from active_tactile.errors import InputError
from active_tactile.hardware.sdh.port import LinkError
from active_tactile.nodes.settings.parameters import declare, parameter
from active_tactile.nodes.support.health import Health

_RETRY_S = 0.25
# Ctrl-C does not wait for a TCP connection that hangs.
_EXIT_S = 1.5


@dataclass(frozen=True)
class DriverSettings:
    """The parameters of every driver."""

    port: str = parameter("", "The controller's serial device, or socket://HOST:PORT")
    autostart: bool = parameter(True, "Configure and activate with no lifecycle manager")
    isolated: bool = parameter(False, "The port is an emulator's, which may still be starting")


S = TypeVar("S", bound=DriverSettings)


class Driver(LifecycleNode, Generic[S]):
    """Holds its port while active, and reconnects for as long as it takes.

    `serve` runs on a thread of its own, so a silent controller never holds up the heartbeat. That
    thread may publish; all else it hands to the executor with `soon`.
    """

    def __init__(self, name: str, settings: type[S], **options: Any) -> None:
        super().__init__(name, **options)
        self.settings = declare(self, settings)
        if not self.settings.port:
            raise InputError(f"{name} needs the parameter `port`, such as /dev/ttyUSB0")
        self._inactive = f"{name} is not active: activate it with `ros2 lifecycle set`"
        self._connecting = f"{name} is still connecting to {self.settings.port}"
        self.health = Health(self, self._connecting if self.settings.autostart else self._inactive)
        self.stopping = threading.Event()
        self._thread: threading.Thread | None = None
        self._calls: deque[Callable[[], None]] = deque()
        self._called = self.create_guard_condition(self._run_calls)

    @property
    def active(self) -> bool:
        """Whether the driver holds its port, or is trying to."""
        return self._thread is not None

    def autostart(self) -> None:
        """Come up if the parameter says so. The last step of a driver's constructor."""
        if self.settings.autostart:
            self.trigger_configure()
            self.trigger_activate()

    def serve(self) -> None:
        """Connect and work until `stopping` is set. After a LinkError it is called again."""
        raise NotImplementedError

    def soon(self, call: Callable[..., None], *arguments: Any) -> None:
        """Have the executor make a call."""
        self._calls.append(partial(call, *arguments))
        self._called.trigger()

    def report_fault(self, error: LinkError) -> None:
        """Make a fault the node's problem, which stops the arm."""
        self.soon(setattr, self.health, "problem", str(error))

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.health.problem = self._connecting
        self.stopping.clear()
        self._thread = threading.Thread(target=self._keep_serving, daemon=True)
        self._thread.start()
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.stop()
        self.health.problem = self._inactive
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_error = on_deactivate

    def destroy_node(self) -> None:
        self.stop(_EXIT_S)
        super().destroy_node()

    def stop(self, timeout_s: float | None = None) -> None:
        """End `serve`, and wait until the port is free."""
        if self._thread:
            self.stopping.set()
            self._thread.join(timeout_s)
            self._thread = None
            self._run_calls()

    def _keep_serving(self) -> None:
        while self.settings.isolated and not Path(self.settings.port).exists():
            if self.stopping.wait(_RETRY_S):
                return
        while not self.stopping.is_set():
            try:
                self.serve()
            except LinkError as error:
                self.report_fault(error)
                self.stopping.wait(_RETRY_S)
            except Exception as error:
                # The heartbeat must not go on saying "ready" for a thread that has died.
                self.soon(_raise, error)
                return

    def _run_calls(self) -> None:
        while self._calls:
            self._calls.popleft()()


def _raise(error: Exception) -> None:
    raise error
