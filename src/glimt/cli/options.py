"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option


class Precision(StrEnum):
    fp32 = "fp32"
    int8 = "int8"


JsonOption = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
ModelOption = Annotated[
    str | None,
    Option("--model", metavar="M", help="A release's folder or hub id.", show_default="bundled"),
]
LayoutOption = Annotated[
    str | None, Option("--layout-model", help="A release of the network that locates formulas.")
]
PrecisionOption = Annotated[
    Precision | None,
    Option("--precision", help="Which graphs to run.", show_default="int8, where there is one"),
]
OutputOption = Annotated[
    Path | None,
    Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Add results to this file as they come, skipping those that it already holds.",
        rich_help_panel="Batches",
    ),
]
WorkersOption = Annotated[
    int | None,
    Option(
        "--workers",
        min=1,
        help="Pictures read at once.",
        show_default="one a core",
        rich_help_panel="Batches",
    ),
]
RayOption = Annotated[
    str | None,
    Option(
        "--ray",
        metavar="ADDRESS",
        help="Run on this Ray cluster, or on a new one for 'local'.",
        rich_help_panel="Batches",
    ),
]
