"""`glimt serve`: the page and the HTTP API."""

import secrets
from contextlib import suppress
from typing import Annotated

from typer import BadParameter, Option

from glimt.cli.console import tell
from glimt.cli.options import PrecisionOption
from glimt.cli.receipt import (
    CountryOption,
    CurrencyOption,
    DateOrderOption,
    HangulOption,
    TaggerOption,
)

ModelsOption = Annotated[
    list[str] | None,
    Option(
        "--model",
        metavar="M",
        help="A formula or TinyReceiptVQA release's folder or hub id. Repeat it to give both.",
        show_default="bundled",
    ),
]

_SHORTEST_TOKEN = 16


def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8642,
    host: Annotated[
        str, Option(help="The address to listen on. Any but loopback needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        Option(
            envvar="GLIMT_TOKEN",
            help="What callers must send as a bearer token.",
            show_default="none on loopback, else a new one",
        ),
    ] = None,
    model: ModelsOption = None,
    precision: PrecisionOption = None,
    date_order: DateOrderOption = None,
    currency: CurrencyOption = None,
    country: CountryOption = None,
    hangul_model: HangulOption = None,
    tagger_model: TaggerOption = None,
    workers: Annotated[
        int | None, Option(min=1, help="Pictures read at once.", show_default="one a core")
    ] = None,
    queue: Annotated[int, Option(min=0, help="Requests that may wait; more get 503.")] = 32,
) -> None:
    """Serve the page and the HTTP API, and print their address."""
    if token is not None and not (
        len(token) >= _SHORTEST_TOKEN and all("!" <= char <= "~" for char in token)
    ):
        raise BadParameter(f"The token needs {_SHORTEST_TOKEN} ASCII characters, and no space.")
    from glimt.batch.reading import Reading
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
        reading = Reading(date_order, currency, country, hangul_model, tagger_model)
        readers = Readers(sort_models(model or (), precision), reading)
        app = create_app(readers, workers or cores(), token, Limits(queue))
        tell("Open this address in a browser. Ctrl+C stops the server.")
        print(address, flush=True)
        quiet_server(app).run([listener])
