"""`glimt site`: the page as static files."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument

from glimt.cli.console import tell
from glimt.cli.options import PrecisionOption
from glimt.cli.serve import ModelsOption


def site(
    folder: Annotated[
        Path, Argument(file_okay=False, help="A new or empty folder, or an earlier site.")
    ],
    model: ModelsOption = None,
    precision: PrecisionOption = None,
) -> None:
    """Write the page as static files that run the models in the browser."""
    from glimt.web.models import sort_models
    from glimt.web.site import write_site

    size = write_site(folder, sort_models(model or (), precision))
    tell(f"Wrote {size / 1e6:.0f} MB. Put the folder on any static host, or try it with:")
    tell(f"  python -m http.server --bind 127.0.0.1 --directory {shlex.quote(str(folder))}")
