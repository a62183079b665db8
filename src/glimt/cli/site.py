"""`glimt site`: the page as static files."""

import shlex
from collections.abc import Sequence
from pathlib import Path

import click

from glimt.cli.console import tell
from glimt.cli.options import precision_option
from glimt.cli.serve import models_option


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@models_option
@precision_option
def site(folder: Path, model: Sequence[str], precision: str | None) -> None:
    """Write the web app as static files that need no server.

    FOLDER: A new or empty folder, or an earlier site.
    """
    from glimt.web.models import sort_models
    from glimt.web.site import write_site

    size = write_site(folder, sort_models(model, precision))
    tell(f"Wrote {size / 1e6:.0f} MB. Put the folder on any static host, or try it with:")
    tell(f"  python -m http.server --bind 127.0.0.1 --directory {shlex.quote(str(folder))}")
