"""The preview's child process: a line of JSON out for each line in, within a memory limit."""

import json
import re
import sys
from collections.abc import Callable
from contextlib import suppress

from glimt.errors import InputError
from glimt.formula.compiler import CompileError, render, render_markup
from glimt.formula.latex import to_latex
from glimt.formula.mathml import to_mathml
from glimt.page.joining import UNSPACED
from glimt.page.markup.confining import confined
from glimt.page.markup.typst import Typst

MEMORY_BYTES = 512 * 2**20

_EAST_ASIAN = f"[{UNSPACED}\u3131-\u318e가-힣]"
#: Typst's own fonts lack these, so each is a picture of text, which the browser draws in its own.
#: A rule on a regex would fail at its 512th match.
_IN_BROWSER_FONTS = f"""#let east-asian = regex("{_EAST_ASIAN}")
#let drawn(char) = box(baseline: 0.15em, image(width: 1em, bytes(
  "<svg xmlns='http://www.w3.org/2000/svg' width='20' height='20' font-size='20'>"
    + "<text y='17'>" + char + "</text></svg>"
)))
#show text: it => if not it.text.contains(east-asian) {{ it }} else {{
  for c in it.text.codepoints() {{ if c.contains(east-asian) {{ drawn(c) }} else {{ c }} }}
}}
"""
_FORMULA_PAGE = "#set page(width: auto, margin: 12pt)\n#set text(14pt)\n"


def main() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # macOS refuses a limit below what it has already reserved
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    render("x", "svg")  # loads the fonts, which is no part of any formula's deadline
    print("ready", flush=True)
    for line in sys.stdin:
        print(json.dumps(_typeset(*json.loads(line))), flush=True)


def _typeset(typst: str, is_markup: bool) -> dict[str, str | None]:
    try:
        if is_markup:
            svg = render_markup(confined(typst), _IN_BROWSER_FONTS + Typst.opening).decode()
            return {"svg": svg, "latex": None, "mathml": None}
        svg = render(typst, "svg").decode()  # it refuses all but plain math
        if re.search(_EAST_ASIAN, typst):
            svg = render_markup(f"$ {typst}\n$", _IN_BROWSER_FONTS + _FORMULA_PAGE).decode()
    except CompileError as error:
        hints = "".join(f" Hint: {hint.removeprefix('or ')}." for hint in error.hints)
        return {"error": f"{error}{_pointer(error, typst, is_markup)}{hints}"}
    except InputError as error:
        return {"error": str(error)}
    return {
        "svg": svg,
        "latex": _converted(to_latex, typst),
        "mathml": _converted(to_mathml, typst),
    }


def _pointer(error: CompileError, typst: str, is_markup: bool) -> str:
    """Confining keeps the lines of markup, but not its columns."""
    line, column = error.place or (0, 0)
    if not 0 < line <= typst.count("\n") + 1:
        return ""
    if is_markup:
        return f" See line {line}."
    return f" See line {line}, column {column}." if line > 1 else f" See character {column}."


def _converted(convert: Callable[[str], str], typst: str) -> str | None:
    try:
        return convert(typst)
    except InputError:
        return None


if __name__ == "__main__":
    main()
