"""Text for a person. What a picture or file name holds never reaches the terminal as a command."""

import io
import sys

_CONTROLS = {
    code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160)) if code not in (9, 10)
}


def prepare_streams() -> None:
    """Pipes and files get UTF-8; a console keeps its encoding and shows escapes for the rest."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
            )


def harmless(text: str) -> str:
    return text.translate(_CONTROLS)


def say(text: str) -> None:
    """A result."""
    print(harmless(text))


def tell(text: str) -> None:
    """Anything else."""
    print(harmless(text), file=sys.stderr)
