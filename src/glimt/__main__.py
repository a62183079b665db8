"""Starts the command, so that Ctrl-C ends it at once and quietly, whatever it is doing."""

import atexit
import os
import signal
import sys
import threading
import traceback
from types import FrameType

_INTERRUPTED = 130


def main() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    finished = threading.Event()
    # This runs after all else has been cleaned up, and spares Python taking its modules apart.
    atexit.register(lambda: finished.is_set() and os._exit(0))
    from glimt import cli

    try:
        cli.main()
    except KeyboardInterrupt:
        _leave(_INTERRUPTED)
    except SystemExit as end:
        if isinstance(end.code, int) and end.code:
            _leave(end.code)
        if not end.code:
            finished.set()
        raise


def _interrupt(_: int, frame: FrameType | None) -> None:
    """A library that is stopped while it loads blames its installation, with a traceback."""
    if any("importlib" in each.f_code.co_filename for each, _ in traceback.walk_stack(frame)):
        os._exit(_INTERRUPTED)
    raise KeyboardInterrupt


def _leave(status: int) -> None:
    """Python would wait for threads that are still reading files, whose rows nobody wants."""
    if any(thread.name.startswith("ThreadPoolExecutor") for thread in threading.enumerate()):
        sys.stderr.flush()
        os._exit(status)
    sys.exit(status)


if __name__ == "__main__":
    main()
