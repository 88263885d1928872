"""Serves the page, keeps it up to date, and passes on its commands.

Only the newest value of each channel is kept, and a page gets an update only when it asks for the
next. So a slow or abandoned page skips values, and nothing queues up for it.
"""

import asyncio
import ipaddress
import json
import secrets
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from aiohttp import WSMsgType, web
from aiohttp.typedefs import Handler

from active_tactile.errors import InputError

MAX_PAGES = 32
MAX_COMMAND_BYTES = 4096
_STATIC = Path(__file__).with_name("static")
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class ConsoleServer:
    """A web server on its own thread, which calls `on_command` with each command of a page."""

    def __init__(self, host: str, port: int, on_command: Callable[[dict[str, Any]], None]) -> None:
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = socket.create_server((host or "127.0.0.1", port), family=family)
        except OSError as error:
            raise InputError(
                f"the console cannot listen on {host}, port {port}: {error.strerror}; "
                "choose another host or port"
            ) from None
        address, port = listener.getsockname()[:2]
        everywhere = ipaddress.ip_address(address).is_unspecified
        self._name = (socket.gethostname() if everywhere else host or address).lower()
        # In the path, the token goes with every request of the page. A cookie would also go to
        # whatever else this host serves.
        self._token = secrets.token_urlsafe(24)
        shown = f"[{self._name}]" if ":" in self._name else self._name
        self.url = f"http://{shown}:{port}/{self._token}/"

        self._on_command = on_command
        self._files = {path.name: path for path in _STATIC.iterdir() if path.suffix in _TYPES}
        self._channels: dict[str, str] = {}
        self._wakers: set[Callable[[], object]] = set()  # One for each page.
        self._closing: Future[None] = Future()
        self._thread = threading.Thread(
            target=asyncio.run, args=[self._serve(listener)], daemon=True
        )
        self._thread.start()

    @property
    def pages(self) -> int:
        """How many pages are connected."""
        return len(self._wakers)

    def publish(self, channel: str, value: object) -> None:
        """Replace a channel's value, from any thread."""
        self._channels[channel] = json.dumps(value, separators=(",", ":"), allow_nan=False)
        for wake in self._wakers.copy():
            wake()

    def close(self) -> None:
        self._closing.set_result(None)
        self._thread.join()

    async def _serve(self, listener: socket.socket) -> None:
        app = web.Application(middlewares=[self._guard], client_max_size=MAX_COMMAND_BYTES)
        app.router.add_get("/{token}/live", self._live)
        app.router.add_get("/{token}/{file:[^/]*}", self._file)
        app.router.add_get("/{token}", self._to_page)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, keepalive_timeout=15)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        await asyncio.wrap_future(self._closing)
        await runner.cleanup()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Refuse other hosts (DNS rebinding), other origins, and anyone without the token."""
        address = request.get_extra_info("sockname", ("0.0.0.0",))[0]
        names = {self._name, f"[{self._name}]", address, f"[{address}]"}
        if ipaddress.ip_address(address).is_loopback:
            names.add("localhost")
        host = request.headers.get("Host", "").lower()
        name, _, port = host.rpartition(":")
        if (name if port.isdecimal() else host) not in names:
            raise web.HTTPForbidden(text="Unknown host. Open the address that the console printed.")
        if request.headers.get("Origin", f"http://{host}").lower() != f"http://{host}":
            raise web.HTTPForbidden(text="Other sites may not use the console.")
        token = request.match_info.get("token", "")
        if not (token.isascii() and secrets.compare_digest(token, self._token)):
            raise web.HTTPForbidden(text="Open the whole address that the console printed.")
        return await handler(request)

    async def _to_page(self, request: web.Request) -> web.Response:
        raise web.HTTPFound(f"/{self._token}/")

    async def _file(self, request: web.Request) -> web.Response:
        if (path := self._files.get(request.match_info["file"] or "index.html")) is None:
            raise web.HTTPNotFound
        kind = _TYPES[path.suffix]
        return web.Response(
            body=path.read_bytes(), content_type=kind, charset="utf-8", headers=_HEADERS
        )

    async def _live(self, request: web.Request) -> web.WebSocketResponse:
        if self.pages >= MAX_PAGES:
            raise web.HTTPServiceUnavailable(text=f"{MAX_PAGES} pages are open; close one.")
        page = web.WebSocketResponse(heartbeat=20, max_msg_size=MAX_COMMAND_BYTES, compress=False)
        wants_more, published = asyncio.Event(), asyncio.Event()
        updates = asyncio.create_task(self._update(page, wants_more, published))
        wake = partial(asyncio.get_running_loop().call_soon_threadsafe, published.set)
        self._wakers.add(wake)
        try:
            await page.prepare(request)
            async for message in page:
                if message.data == "next":
                    wants_more.set()
                elif message.type is WSMsgType.TEXT and (command := _parse(message.data)):
                    self._on_command(command)
                else:
                    await page.close(code=1003, message=b"Expected a JSON object")
        finally:
            updates.cancel()
            self._wakers.remove(wake)
        return page

    async def _update(
        self, page: web.WebSocketResponse, wants_more: asyncio.Event, published: asyncio.Event
    ) -> None:
        sent: dict[str, str] = {}
        with suppress(ConnectionError):
            while await wants_more.wait():
                published.clear()
                newest = self._channels.copy()
                if news := [
                    f'"{key}":{text}' for key, text in newest.items() if sent.get(key) != text
                ]:
                    sent = newest
                    wants_more.clear()
                    await page.send_str("{" + ",".join(news) + "}")
                else:
                    await published.wait()


def _parse(text: str) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        if isinstance(command := json.loads(text), dict):
            return command
    return None
