"""Makes a person's markup safe to typeset, by writing it anew from the parts that we know.

Checking it would not do: raw text, links and comments can each make Typst and a checker disagree
about where code begins. So everything else is escaped or refused.
"""

import re

from glimt.errors import InputError
from glimt.formula.guard import MAX_DEPTH, objection
from glimt.page.markup.typst import quoted

MAX_LENGTH = 100_000
#: A formula in markup, with its `$` signs.
MATH = r'\$(?P<math>(?:\\.|"(?:\\.|[^"\\])*+"|[^$\\"])*+)\$'

_SIZE = r"\d{1,3}(?:\.\d{1,3})?em"
_FRAME = rf"rect\(width: {_SIZE}, height: {_SIZE}\)"
_TOKEN = re.compile(
    r"""(?P<kept>\\u\{[0-9a-fA-F]{1,6}\}|\\.|<[A-Za-z0-9:._-]+>)
    |(?P<fence>`{3,}+)[\w+-]*(?P<listing>.*?)(?P=fence)
    |`(?P<raw>[^`]+)`|(?P<string>\#raw\("(?:\\["\\]|[^"\\])*+"\))
    |(?P<comment>(?<!:)//[^\n]*|/\*.*?\*/)
    |"""
    + MATH
    + r"""
    |(?P<call>\#(?:strong|emph|footnote)\[)
    |(?P<table>\#table\(\s*columns:\ *\d{1,2}\s*,\s*\[)
    |(?P<code>[#$][\w.-]*)
    |.""",
    re.VERBOSE | re.DOTALL,
)
_PLACEHOLDER = re.compile(rf"#align\(center, {_FRAME}\)|#box\({_FRAME}, baseline: 25%\)")
_AFTER_CELL = re.compile(r"\s*,\s*\[|\s*,?\s*\)")


def confined(markup: str) -> str:
    """Markup that shows the same, line for line, and can run nothing. Raises InputError."""
    if len(markup) > MAX_LENGTH or re.search("[\ud800-\udfff]", markup):
        raise InputError(f"The preview takes up to {MAX_LENGTH:,} characters of valid Unicode.")
    parts, opened, at = [], list[str](), 0
    while found := _PLACEHOLDER.match(markup, at) or _TOKEN.match(markup, at):
        start, at, kind, text = at, found.end(), found.lastgroup, found[0]
        if found.re is _PLACEHOLDER:
            text += ";"
        elif kind == "listing":  # its first and last line breaks stay outside the string
            lines = re.fullmatch(r"( *\n)?(.*?)(\n *)?", found[kind], re.DOTALL)
            assert lines
            text = f"#raw({lines[1] or ''}{quoted(lines[2])}{lines[3] or ''}, block: true);"
        elif kind in ("raw", "string"):
            text = f"#raw({quoted(found[kind])});" if kind == "raw" else f"{text};"
        elif kind == "comment":
            text = "/*" + "\n" * text.count("\n") + "*/" if text[1] == "*" else " "
        elif kind == "math" and (reason := objection(found["math"])):
            raise _refusal(markup, start, reason)
        elif kind == "code":
            known = "a formula is not closed" if text[0] == "$" else f"it does not run {text}"
            raise _refusal(markup, start, known)
        elif kind in ("call", "table") or text == "[":
            opened.append(kind or "text")
            text = text if kind else "\\["
        elif text == "]" and opened[-1:] == ["table"]:
            if not (after := _AFTER_CELL.match(markup, at)):
                raise _refusal(markup, at, "a table may hold only cells in brackets")
            at, text = after.end(), f"]{after[0]}"
            text += ";" * (after[0][-1] == ")" and bool(opened.pop()))
        elif text == "]":
            text = "];" if opened and opened.pop() == "call" else "\\]"
            at += text == "];" and markup[at : at + 1] == ";"
        elif not kind and (text in "`@<\\" or (text == "/" and markup[at : at + 1] != " ")):
            text = f"\\{text}"
        if len(opened) > MAX_DEPTH:
            raise _refusal(markup, start, f"its brackets nest more than {MAX_DEPTH} deep")
        parts.append(text)
    return "".join(parts)


def _refusal(markup: str, at: int, reason: str) -> InputError:
    return InputError(f"Line {markup.count(chr(10), 0, at) + 1} is not previewed: {reason}.")
