"""Options that several commands share."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
model_option = click.option(
    "--model", metavar="M", help="A release's folder or hub id.", show_default="bundled"
)
layout_option = click.option(
    "--layout-model", help="A release of the network that locates formulas."
)
precision_of = partial(click.option, "--precision", type=click.Choice(["fp32", "int8"]))
precision_option = precision_of(
    help="Which graphs to run.", show_default="int8, where there is one"
)
truths_argument = click.argument(
    "truths", type=click.Path(path_type=Path), nargs=-1, required=True, metavar="TRUTH.jsonl..."
)
output_to = partial(click.option, "--output", "-o", type=click.Path(path_type=Path), metavar="FILE")
output_option = output_to(
    help="Add results to this file as they come, skipping those that it already holds."
)
workers_option = click.option(
    "--workers",
    type=click.IntRange(min=1),
    help="Pictures read at once.",
    show_default="one a core",
)
ray_option = click.option(
    "--ray", metavar="ADDRESS", help="Run on this Ray cluster, or on a new one for 'local'."
)
_READING = (
    click.option(
        "--date-order",
        type=click.Choice(["dmy", "mdy", "ymd"]),
        help="How to read a date such as 03/04/25.",
        show_default="the receipt's own clues",
    ),
    click.option(
        "--currency", metavar="CODE", help="The currency of receipts that don't show theirs: EUR."
    ),
    click.option(
        "--country", metavar="CODE", help="The country of receipts that don't show theirs: GB."
    ),
    click.option(
        "--hangul-model",
        metavar="M",
        help="A retrained Korean line recogniser.",
        show_default="bundled",
    ),
    click.option("--tagger-model", metavar="M", help="A retrained tagger.", show_default="bundled"),
)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options for reading whole receipts, which the command gets as one `reading`."""

    @wraps(command)
    def with_reading(**options: Any) -> None:
        from glimt.batch.reading import Reading

        reading = Reading(**{field.name: options.pop(field.name) for field in fields(Reading)})
        command(reading=reading, **options)

    decorated: Callable[..., None] = with_reading
    for option in reversed(_READING):
        decorated = option(decorated)
    return decorated
