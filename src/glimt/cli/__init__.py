"""The `glimt` command."""

import os
import sys
import warnings

from glimt.cli.commands import app
from glimt.cli.console import prepare_streams, tell
from glimt.errors import GlimtError


def main() -> None:
    prepare_streams()
    warnings.filterwarnings("ignore", module="PIL")  # glimt has its own limits and messages
    try:
        try:
            app()
        finally:
            sys.stdout.flush()
    except GlimtError as error:
        tell(f"glimt: {error}")
        sys.exit(1)
    except OSError as error:  # such as a full disk behind standard output
        # Python flushes once more as it leaves.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            where = f" ({error.filename})" if error.filename else ""
            tell(f"glimt: {error.strerror or error}{where}.")
        sys.exit(1)
