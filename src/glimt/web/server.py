"""Listen on an address, and run the app there."""

import asyncio
import logging
import socket
from typing import Any

import uvicorn
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from glimt.errors import InputError
from glimt.web.middleware import refusal

_GRACE_SECONDS = 10  # for the requests in hand when the server is stopped


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes any free one."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(
            host, port, type=socket.SOCK_STREAM, proto=socket.IPPROTO_TCP
        )[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        if isinstance(error, socket.gaierror | UnicodeError):
            cause = "The host is not known"
        else:  # `create_server` adds the address to the system's own words
            cause = (error.strerror or str(error)).partition(" (while ")[0].rstrip(".")
        raise InputError(f"The server can't listen on {host}, port {port}: {cause}.") from None
    # asyncio turns off the 40 ms delay of small writes only where a socket names TCP.
    return socket.socket(family, kind, protocol, listener.detach())


def address_of(listener: socket.socket) -> str:
    """What to open in a browser."""
    host, port = listener.getsockname()[:2]
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname()
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def quiet_server(app: ASGIApp) -> uvicorn.Server:
    """A server that logs its own faults, and nothing of any request."""
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it quotes bytes of a form
    return _Server(app)


class _Server(uvicorn.Server):
    """On stopping, answers 503 to unfinished uploads at once, and to the rest after the grace."""

    def __init__(self, app: ASGIApp) -> None:
        config = uvicorn.Config(
            self._run_cancellably,
            interface="asgi3",
            log_level="error",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        super().__init__(config)
        self._app = app
        self._uploads: set[asyncio.Task[Any]] = set()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for upload in self._uploads:
            upload.cancel()
        await super().shutdown(sockets)
        if self.force_exit:  # uvicorn skips this, and then logs the lifespan's cancellation
            await self.lifespan.shutdown()

    async def _run_cancellably(self, scope: Scope, receive: Receive, send: Send) -> None:
        task, has_answered = asyncio.current_task(), False
        if scope["type"] != "http" or task is None:
            return await self._app(scope, receive, send)

        async def receive_body() -> Message:
            message = await receive()
            if not message.get("more_body"):
                self._uploads.discard(task)
            return message

        async def send_answer(message: Message) -> None:
            nonlocal has_answered
            has_answered = True
            await send(message)

        if scope["method"] == "POST":
            self._uploads.add(task)
        try:
            await self._app(scope, receive_body, send_answer)
        except asyncio.CancelledError:  # uvicorn would log it with a traceback
            if not has_answered:
                await refusal(503, "The server is stopping.")(scope, receive, send)
        finally:
            self._uploads.discard(task)
