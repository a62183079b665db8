"""Respells a reading as a person would type it. What it shows stays the same."""

import re

from glimt.formula.result import Formula

_SIMPLE = r"\d+(?:\.\d+)?|[A-Za-z]+(?:\.alt)?"
_LETTER = r"[A-Za-z]+(?:\.alt)?|[a-z]+\((?:[A-Za-z]+|[a-z]+\([A-Za-z]+\))\)"
#: Strings and escapes come first, so that nothing inside them is taken for math.
_PATTERN = (
    r'"(?:[^"\\]|\\.)*"|\\.'
    rf"|(?<![A-Za-z0-9._^/])frac\(({_SIMPLE}), ({_SIMPLE})\)"
    r"(?![A-Za-z0-9_^'!(\[{]|\.[A-Za-z0-9]|\\/)"
    rf"|(?<![A-Za-z.])(overline)(?=\((?:{_LETTER})\))"
    r"|(?<![A-Za-z.])(dots\.h|tilde|[lg]t\.closed(?:\.eq)?|eq\.dot|tack\.rr\.not)"
    r"(?![A-Za-z(>]|\.[A-Za-z])"
)
_SPELLINGS = {"dots.h": "...", "tilde": "~", "overline": "macron"}
#: Typst 0.14 has no such names.
_SPELLINGS |= {"lt.closed": "⊲", "lt.closed.eq": "⊴", "gt.closed": "⊳", "gt.closed.eq": "⊵"}
_SPELLINGS |= {"eq.dot": "≐", "tack.rr.not": "⊭"}


def restyled(formula: Formula) -> Formula:
    for found in reversed(list(re.finditer(_PATTERN, formula.typst, re.ASCII))):
        if found.lastindex:
            text = f"{found[1]}/{found[2]}" if found[1] else _SPELLINGS[found[0]]
            formula = formula.edited(*found.span(), text)
    return formula
