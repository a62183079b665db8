"""The `glimt` command."""

import gc
import os
import sys
import warnings

from glimt.cli.console import prepare_streams, tell
from glimt.errors import GlimtError


def main() -> None:
    prepare_streams()
    warnings.filterwarnings("ignore", module="PIL")  # glimt has its own limits and messages
    try:
        try:
            _run(sys.argv[1:])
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


def _run(arguments: list[str]) -> None:
    match arguments:
        case ["formula", name] if not name.startswith("-") and os.path.isfile(name):  # noqa: PTH113
            gc.disable()  # it would search the modules as they load, and one picture leaves little
            from glimt.cli.one_formula import read_one

            read_one(name)
        case _:
            from glimt.cli.commands import app

            app()
