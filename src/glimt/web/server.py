"""Listen on an address, and run the app there."""

import logging
import os
import socket

import uvicorn
from starlette.types import ASGIApp

from glimt.errors import InputError


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes any free one."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(
            host, port, type=socket.SOCK_STREAM, proto=socket.IPPROTO_TCP
        )[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "The host is not known"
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
    config = uvicorn.Config(
        app,
        log_level="error",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=10,
    )
    return uvicorn.Server(config)
