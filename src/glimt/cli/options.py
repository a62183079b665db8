"""Options that several commands share."""

from pathlib import Path

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
model_option = click.option(
    "--model", metavar="M", help="A release's folder or hub id.", show_default="bundled"
)
layout_option = click.option(
    "--layout-model", help="A release of the network that locates formulas."
)
precision_option = click.option(
    "--precision",
    type=click.Choice(["fp32", "int8"]),
    help="Which graphs to run.",
    show_default="int8, where there is one",
)
output_option = click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Add results to this file as they come, skipping those that it already holds.",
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
