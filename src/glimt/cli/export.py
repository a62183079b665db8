"""`glimt export`: a training run becomes a release that the readers load."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from glimt.cli.train import require_train_extra


def export(
    run: Annotated[Path, typer.Argument(help="A run's folder, or a safetensors file.")],
    release: Annotated[Path, typer.Argument(help="A new folder for the release.")],
    precision: Annotated[
        Literal["fp32", "int8"] | None,
        typer.Option(help="Write only this one.", show_default="both"),
    ] = None,
    kv_cache: Annotated[bool, typer.Option(help="Give TinyReceiptVQA's decoder a cache.")] = True,
) -> None:
    """Export trained weights to ONNX, check the result, and print the checks' metrics."""
    require_train_extra()
    from glimt.train import runs
    from glimt.train.recipe import ExportOptions

    options = ExportOptions((precision,) if precision else ("fp32", "int8"), kv_cache)
    typer.echo(json.dumps(runs.export(run, release, options)))
