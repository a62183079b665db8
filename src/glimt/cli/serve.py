"""`glimt serve`: the page and the HTTP API."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from glimt.cli.console import tell
from glimt.cli.options import precision_option, reading_options

if TYPE_CHECKING:
    from glimt.batch.reading import Reading


models_option = click.option(
    "--model",
    multiple=True,
    metavar="M",
    help="A formula or TinyReceiptVQA release's folder or hub id. Repeat it to give both.",
    show_default="bundled",
)

_SHORTEST_TOKEN = 16


@click.command()
@click.option(
    "--port", type=click.IntRange(min=0, max=65535), default=8642, help="0 takes any free port."
)
@click.option(
    "--host", default="127.0.0.1", help="The address to listen on. Any but loopback needs a token."
)
@click.option(
    "--token",
    envvar="GLIMT_TOKEN",
    help="What callers must send as a bearer token.",
    show_default="none on loopback, else a new one",
)
@models_option
@precision_option
@reading_options
@click.option(
    "--workers",
    type=click.IntRange(min=1),
    help="Pictures read at once.",
    show_default="one a core",
)
@click.option(
    "--queue", type=click.IntRange(min=0), default=32, help="Requests that may wait; more get 503."
)
def serve(
    port: int,
    host: str,
    token: str | None,
    model: Sequence[str],
    precision: str | None,
    reading: "Reading",
    workers: int | None,
    queue: int,
) -> None:
    """Serve the web app and the HTTP API, and print their address."""
    if token is not None and not (
        len(token) >= _SHORTEST_TOKEN and all("!" <= char <= "~" for char in token)
    ):
        raise click.UsageError(f"The token needs {_SHORTEST_TOKEN} ASCII characters, and no space.")
    from glimt.runtime import cores
    from glimt.web.app import create_app
    from glimt.web.middleware import Limits, is_loopback
    from glimt.web.models import sort_models
    from glimt.web.readers import Readers
    from glimt.web.server import address_of, listen, quiet_server

    with listen(host, port) as listener, suppress(KeyboardInterrupt):
        address = address_of(listener)
        if not is_loopback(listener.getsockname()[0]):
            tell("Other machines can reach this server, and its traffic is not encrypted.")
            if token is None:
                token = secrets.token_urlsafe(24)
                address += f"#token={token}"
        readers = Readers(sort_models(model, precision), reading)
        app = create_app(readers, workers or cores(), token, Limits(queue))
        tell("Open this address in a browser. Ctrl+C stops the server.")
        print(address, flush=True)
        quiet_server(app).run([listener])
