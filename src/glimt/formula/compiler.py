"""The only place that compiles a formula: guarded, and with one empty file as all it may read."""

import functools
import re
import threading
from pathlib import Path
from typing import Literal

import typst

from glimt.errors import InputError
from glimt.formula.guard import objection

PictureFormat = Literal["png", "svg", "pdf"]

_PAGE = """
#set page(width: auto, height: auto, margin: 6pt)
#set text(size: 14pt, top-edge: "bounds", bottom-edge: "bounds")
"""
# Typst's MathML leaves these elements out, so they are restated as ones that it keeps.
_RESTATED = r"""
#show math.overline: it => math.accent(it.body, "\u{305}")
#show math.underline: it => math.accent(it.body, "\u{332}")
#show math.cancel: it => math.accent(it.body, "\u{338}")
#show scale: it => it.body
#show move: it => it.body
#show box: it => it.body
#show rect: it => it.body
#show hide: none
"""
# It also leaves out the rules in a matrix, which a wrapper then names for `mathml.tree`.
_RULES = """
#show math.mat: it => if it.augment == none { it } else {
  let rules = if type(it.augment) == int { (vline: (it.augment,)) } else { it.augment }
  let places(kind) = rules.at(kind, default: ()).map(repr).join(" ", default: "")
  html.elem("mrow", attrs: (hline: places("hline"), vline: places("vline")), it)
}
"""
_LOCK = threading.Lock()


class CompileError(InputError):
    place: tuple[int, int] | None = None  # its line and column, from 1
    hints: tuple[str, ...] = ()  # Typst's own


@functools.lru_cache(256)  # zooms mostly agree, and a page repeats its symbols
def problem(formula: str) -> str | None:
    """Why the formula does not compile, or None if it does."""
    # Once it is evaluated, only a matrix's rules can still fail, and layout takes most of the time.
    head = "#context { let _ = measure($ " if "augment" in formula else "#{ let _ = ($ "
    try:
        _check(formula)
        _compile(f"{head}{formula}\n$) }}", "svg", "formula", head)
    except InputError as error:
        return str(error)
    return None


def render(formula: str, kind: PictureFormat) -> bytes:
    """The typeset formula. Raises InputError if it isn't plain math or does not compile."""
    _check(formula)
    return _compile(f"{_PAGE}$ {formula}\n$", kind, "formula", f"{_PAGE}$ ")[0]


def to_html(formula: str) -> tuple[str, list[str]]:
    """A page with the formula as MathML, and Typst's warnings."""
    _check(formula)
    head = f"{_RESTATED}{_RULES}$ "
    html, warnings = _compile(f"{head}{formula}\n$", "html", "formula", head)
    return html.decode(), warnings


def render_markup(markup: str, preamble: str) -> bytes:
    """One long page, as SVG. The markup must have been made safe by `page.markup.confining`."""
    head = f"#set page(width: 16cm, height: auto, margin: 0.8cm)\n{preamble}"
    return _compile(f"{head}{markup}", "svg", "text", head)[0]


def math_names() -> list[str]:
    """Every name that a formula may start a word with."""
    html, _ = _compile('#dictionary(math).keys().join(" ")', "html", "list", "")
    return re.findall(r"<p>(.*?)</p>", html.decode(), re.DOTALL)[0].split()  # type: ignore[no-any-return]


def _check(formula: str) -> None:
    if reason := objection(formula):
        raise InputError(f"The formula was not compiled: {reason}.")


def _compile(
    source: str, kind: PictureFormat | Literal["html"], what: str, head: str
) -> tuple[bytes, list[str]]:
    """`head` is the part of the source that comes before the user's."""
    with _LOCK:
        try:
            output, warnings = _compiler().compile_with_warnings(
                source.encode(), format=kind, ppi=200
            )
        except typst.TypstError as error:
            raise _explained(error, what, head) from None
    assert isinstance(output, bytes)
    return output, [warning.message for warning in warnings]


def _explained(error: typst.TypstError, what: str, head: str) -> CompileError:
    place = re.search(r"\.typ:(\d+):(\d+)", error.diagnostic)
    line, column = (int(place[1]) - head.count("\n"), int(place[2]) + 1) if place else (0, 0)
    column -= len(head.rpartition("\n")[2]) * (line == 1)
    failure = CompileError(f"The {what} does not compile: {error.message}.")
    failure.place, failure.hints = (line, max(column, 1)) if line > 0 else None, tuple(error.hints)
    return failure


@functools.cache
def _compiler() -> typst.Compiler:
    """A package can't hold an empty folder, so its root has that file."""
    return typst.Compiler(root=Path(__file__).with_name("typst-root"), ignore_system_fonts=True)
