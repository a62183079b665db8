"""Access control and limits: who may call, how many at once, how large and how slowly."""

import asyncio
import ipaddress
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from glimt import images
from glimt.web import HEADERS

_FORM_OVERHEAD = 1_000_000  # the questions, and the parts' own headers


@dataclass(frozen=True)
class Limits:
    #: Requests that have arrived whole and may wait for a worker.
    queue: int
    picture_bytes: int = images.MAX_BYTES
    json_bytes: int = 8_000_000
    #: Of all the bodies in memory at one time.
    held_bytes: int = 4 * images.MAX_BYTES
    #: How long an upload may take to grow by a thousandth, so that a trickle can't pin memory.
    stall_seconds: float = 30


def refusal(status: int, cause: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    """The form of every answer that is not a 200."""
    return JSONResponse({"error": cause.encode(errors="replace").decode()}, status, headers)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class AccessMiddleware:
    """The page's own files and /healthz need no token and take no slot."""

    def __init__(self, app: ASGIApp, token: str | None, workers: int, limits: Limits) -> None:
        self._app, self._token, self._limits = app, token, limits
        self._free_slots = workers + limits.queue
        self._held_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, is_api = Headers(scope=scope), scope["path"].startswith("/v1/")

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = {"Cache-Control": "no-store" if is_api else "no-cache"}
                MutableHeaders(scope=message).update(HEADERS | caching)
            await send(message)

        try:
            self._check_origin(headers)
            if not is_api:
                return await self._app(scope, receive, send_with_headers)
            self._check_token(headers)
            await self._call_within_limits(headers, scope, receive, send_with_headers)
        except HTTPException as error:
            response = refusal(error.status_code, error.detail, error.headers)
            await response(scope, receive, send_with_headers)

    def _check_origin(self, headers: Headers) -> None:
        """Another site's page shows in Origin or, if it has pointed its own name here, in Host."""
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            name = ""
        if self._token is None and not is_loopback(name):
            raise HTTPException(403, "Without a token, the server answers only as localhost.")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "Pages of other sites may not call this server.")

    def _check_token(self, headers: Headers) -> None:
        if self._token is None:
            return
        scheme, _, given = headers.get("authorization", "").partition(" ")
        matches = secrets.compare_digest(given.strip().encode(), self._token.encode())
        if scheme.lower() != "bearer" or not matches:
            cause = "The server's token is missing or wrong: send Authorization: Bearer TOKEN."
            raise HTTPException(401, cause, {"WWW-Authenticate": "Bearer"})

    async def _call_within_limits(
        self, headers: Headers, scope: Scope, receive: Receive, send: Send
    ) -> None:
        """A request takes a slot only once its body is whole, so slow uploads block nobody."""
        is_form = headers.get("content-type", "").lower().startswith("multipart/")
        stated = self._limits.picture_bytes if is_form else self._limits.json_bytes
        most = stated + _FORM_OVERHEAD * is_form
        too_large = HTTPException(413, f"The upload is larger than {stated / 1e6:g} MB.")
        busy = HTTPException(503, "The server is busy: try again shortly.", {"Retry-After": "1"})
        if int(headers.get("content-length", 0)) > most:
            raise too_large
        if not self._free_slots:
            raise busy
        clock = asyncio.get_running_loop().time
        size, has_slot = 0, False
        goal, deadline = 0, clock() + self._limits.stall_seconds

        async def receive_within_limits() -> Message:
            nonlocal size, has_slot, goal, deadline
            if has_slot:
                return await receive()
            try:
                async with asyncio.timeout_at(deadline):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, "The upload stalled before its end.") from None
            arrived = len(message.get("body", b""))
            size += arrived
            self._held_bytes += arrived
            if size > most:
                raise too_large
            if arrived and self._held_bytes > self._limits.held_bytes:
                raise busy
            if size > goal:
                goal, deadline = size + size // 1000, clock() + self._limits.stall_seconds
            if message["type"] == "http.request" and not message.get("more_body"):
                if not self._free_slots:
                    raise busy
                self._free_slots -= 1
                has_slot = True
            return message

        try:
            await self._app(scope, receive_within_limits, send)
        finally:
            self._free_slots += has_slot
            self._held_bytes -= size
