"""Gazebo's server and window, as children that disturb nobody and never outlive their parent."""

import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from active_tactile.errors import InputError, RunError
from active_tactile.simulation.gazebo import server

SILENCE_S = 30.0
_POLL_S = 0.5
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")


def require_gazebo() -> None:
    if server.find_bindings() is None:
        raise InputError(
            "Gazebo is not installed for this Python: run `make gazebo` in the checkout, "
            "then use .gazebo/bin/active-tactile"
        )


def new_partition() -> str:
    """A name for gz-transport that no other simulation has."""
    return f"active_tactile_{secrets.token_hex(4)}"


def _environment(partition: str) -> dict[str, str]:
    """Loopback only, and what activating a conda environment would have set."""
    environment = dict(os.environ, GZ_PARTITION=partition, GZ_IP="127.0.0.1")
    environment["GZ_TRANSPORT_IMPLEMENTATION"] = "zeromq"  # GZ_IP means nothing to Zenoh.
    environment.pop("GZ_RELAY", None)
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    if (shaders := Path(sys.prefix, "lib", "OGRE-Next")).is_dir():
        environment.setdefault("OGRE2_RESOURCE_PATH", str(shaders))
    return environment


class Server:
    """The parent's end of `server.py`. Starting takes two seconds, for which nothing here waits."""

    def __init__(
        self,
        sdf: str,
        pose_rad: Mapping[str, float],
        driven: str,
        watched: Sequence[str],
        partition: str,
    ) -> None:
        require_gazebo()
        self.paused = False
        self._columns = 1 + len(watched)
        self._silent_s = 0.0
        self._checked_at = time.monotonic()
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", server.__file__, str(theirs.fileno())],
                env=_environment(partition),
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                start_new_session=True,  # Ctrl-C is for the parent, which ends in order.
            )
        self._socket = Connection(ours.detach())
        self._send((sdf, dict(pose_rad), driven, list(watched)))

    @property
    def pid(self) -> int:
        return self._process.pid

    def drive(self, angles_rad: NDArray[np.float64]) -> None:
        """Ask for one step for each angle of the driven joint."""
        self._silent_s, self._checked_at = 0.0, time.monotonic()
        self._send(angles_rad.tolist())

    def positions(self, wait_s: float) -> NDArray[np.float64] | None:
        """(steps, joints), the driven one first, or None if the steps are not done in `wait_s`."""
        deadline = time.monotonic() + wait_s
        while True:
            if self._socket.poll(min(max(deadline - time.monotonic(), 0), _POLL_S)):
                try:
                    answer = self._socket.recv()
                except (EOFError, OSError):
                    raise RunError(self._cause_of_death()) from None
                self._silent_s, self.paused = 0.0, answer is None
                if answer is not None:
                    return np.reshape(answer, (-1, self._columns))
            self._count_silence()
            if time.monotonic() >= deadline:
                return None

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._socket.close()
        self._log.close()

    def _send(self, message: object) -> None:
        with suppress(ConnectionError):  # `positions` tells of the death, and of its cause.
            self._socket.send(message)

    def _count_silence(self) -> None:
        """Count only time in which this process ran, so that a suspended parent blames nobody."""
        now = time.monotonic()
        self._silent_s += min(now - self._checked_at, 2 * _POLL_S)
        self._checked_at = now
        if self._silent_s > SILENCE_S:
            raise RunError(f"Gazebo has not answered for {SILENCE_S:g} s, and is not paused")

    def _cause_of_death(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_POLL_S)
        status = self._process.returncode or 0
        self._log.seek(0)
        last_words = _COLOURS.sub("", self._log.read()).strip().splitlines()[-1:]
        if status < 0:
            cause = f"crashed ({signal.strsignal(-status)})"
            return ": ".join(
                [f"Gazebo {cause}", *(last_words if status != -signal.SIGKILL else [])]
            )
        return ": ".join(["Gazebo stopped", *(last_words if status else [])])


class Window:
    """Gazebo's own window, on the simulation in `partition`, whose world must hold `additions`."""

    def __init__(self, partition: str) -> None:
        environment = _environment(partition)
        if not (environment.get("DISPLAY") or environment.get("WAYLAND_DISPLAY")):
            raise InputError("there is no display for Gazebo's window: run with gui:=false")
        if shutil.which("gz", path=environment["PATH"]) is None:
            raise InputError("the command `gz` is not on PATH: install it, or run with gui:=false")
        self.additions = Path(__file__).with_name("window.sdf").read_text(encoding="utf-8")
        # The shell ends its group when its input does, which even a killed parent brings about.
        self._guard = subprocess.Popen(
            ["sh", "-c", "gz sim -g & read -r _; kill -KILL 0"],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )

    def close(self) -> None:
        self._guard.communicate()
