"""The preview's child process: a line of JSON out for each line in, within a memory limit."""

import json
import sys
from collections.abc import Callable
from contextlib import suppress

from glimt.errors import InputError
from glimt.formula.compiler import render
from glimt.formula.latex import to_latex
from glimt.formula.mathml import to_mathml

MEMORY_BYTES = 512 * 2**20


def main() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # macOS refuses a limit below what it has already reserved
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    render("x", "svg")  # loads the fonts, which is no part of any formula's deadline
    print("ready", flush=True)
    for line in sys.stdin:
        print(json.dumps(_typeset(json.loads(line))), flush=True)


def _typeset(typst: str) -> dict[str, str | None]:
    try:
        svg = render(typst, "svg").decode()
    except InputError as error:
        return {"error": str(error)}
    return {
        "svg": svg,
        "latex": _converted(to_latex, typst),
        "mathml": _converted(to_mathml, typst),
    }


def _converted(convert: Callable[[str], str], typst: str) -> str | None:
    try:
        return convert(typst)
    except InputError:
        return None


if __name__ == "__main__":
    main()
