"""The far end of a serial cable, played by a thread on a pseudo-terminal."""

import os
import select
import threading
import time
import tty
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import Self

from active_tactile.errors import InputError

_IDLE_S = 0.05


class SerialDevice(ABC):
    """A device that drivers open at `port`, a link that keeps its name when the cable is pulled.

    Set `silent` to pull the cable at the hand's end, where the port stays but carries nothing.
    Every method may be called from any thread.
    """

    def __init__(self, path: Path | str) -> None:
        self.port = str(path)
        self.silent = False
        self._lock = threading.RLock()
        self._terminal: tuple[int, int] | None = None
        self._wake = os.pipe()
        os.set_blocking(self._wake[1], False)
        self._closed = False
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self.plug()
        self._thread.start()

    def plug(self) -> None:
        """Plug the USB adapter in: the port appears."""
        link = Path(self.port)
        with self._lock:
            if self._terminal:
                return
            if link.is_symlink() and link.readlink().parent == Path("/dev/pts"):
                link.unlink()  # left by an emulator that was killed
            if os.path.lexists(link):
                raise InputError(f"{link} exists: give the emulated port another path")
            link.parent.mkdir(parents=True, exist_ok=True)
            # The driver's end stays open here too, or this end would fail between drivers.
            self._terminal = device_end, driver_end = os.openpty()
            tty.setraw(driver_end)
            os.set_blocking(device_end, False)
            link.symlink_to(os.ttyname(driver_end))
        self._notify()

    def unplug(self) -> None:
        """Pull the USB adapter out: the port vanishes, and reads from it fail."""
        with self._lock:
            if self._terminal:
                Path(self.port).unlink(missing_ok=True)
                for descriptor in self._terminal:
                    os.close(descriptor)
                self._terminal = None
        self._notify()

    def transmit(self, data: bytes) -> None:
        """Put bytes on the line. As on a real one, they are lost if the host does not keep up."""
        with self._lock, suppress(BlockingIOError):
            if self._terminal and not self.silent:
                os.write(self._terminal[0], data)

    def close(self) -> None:
        """Stop the device and remove its port."""
        if self._closed:
            return
        self._closed = True
        self.unplug()
        self._thread.join()
        for descriptor in self._wake:
            os.close(descriptor)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def _receive(self, data: bytes, now_s: float) -> None:
        """Act on bytes from the host."""

    def _advance(self, now_s: float) -> float:
        """Do what is due, and say when to be called next."""
        return now_s + _IDLE_S

    def _notify(self) -> None:
        with self._lock, suppress(BlockingIOError):
            if not self._closed:
                os.write(self._wake[1], b".")

    def _serve(self) -> None:
        while not self._closed:
            with self._lock:
                wait_s = self._advance(time.monotonic()) - time.monotonic()
                watched = [self._wake[0], *(self._terminal or ())[:1]]
            # The terminal may be closed while this waits on it.
            with suppress(OSError):
                ready, _, _ = select.select(watched, [], [], min(max(wait_s, 0), _IDLE_S))
                if self._wake[0] in ready:
                    os.read(self._wake[0], 4096)
                with self._lock:
                    if self._terminal and self._terminal[0] in ready:
                        data = os.read(self._terminal[0], 4096)
                        if not self.silent:
                            self._receive(data, time.monotonic())
