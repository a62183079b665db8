"""`glimt export`: a training run becomes a release that the readers load."""

import json
from pathlib import Path

import click

from glimt.cli.options import precision_of
from glimt.cli.train import require_train_extra


@click.command()
@click.argument("run", type=click.Path(path_type=Path))
@click.argument("release", type=click.Path(path_type=Path))
@precision_of(help="Write only this one.", show_default="both")
@click.option(
    "--kv-cache/--no-kv-cache", default=True, help="Give TinyReceiptVQA's decoder a cache."
)
def export(run: Path, release: Path, precision: str | None, kv_cache: bool) -> None:
    """Export trained weights to ONNX, and print its checks' metrics.

    RUN: A run's folder, or a safetensors file.

    RELEASE: A new folder for the release.
    """
    require_train_extra()
    from glimt.train import runs
    from glimt.train.recipe import ExportOptions

    options = ExportOptions((precision,) if precision else ("fp32", "int8"), kv_cache)
    print(json.dumps(runs.export(run, release, options)))
