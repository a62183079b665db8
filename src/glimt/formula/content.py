"""What a formula shows, as tokens: two formulas match in content when these are equal.

A formula is compiled to MathML by Typst itself and flattened to tokens, so
any spelling of the same content gives the same tokens.

Must match: symbols, font styles (italic, upright, bold, cal, scr, bb, frak, sans,
mono), indices, accents and their extent, roots, fractions, line breaks, and the
rows and columns of matrices.

Ignored: spacing, sizes, limits versus scripts, staggering of indices, alignment
points, grouping of upright words and digits, colour, frames, rules in matrices, and
whether closing punctuation stands beside a block of rows or on its last row.
Columns count as alignment unless the table has a delimiter on both sides. Code
points that print alike are equal (see ``_LOOKALIKES``), as are ``macron`` and
``overline``.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from glimt.errors import InputError
from glimt.formula.compiler import to_html
from glimt.formula.mathml import parse_body

_LEFT_OUT = re.compile(r"(.+) was ignored during")
_LOOKALIKES = str.maketrans(
    {
        "-": "−", "‐": "−", "–": "−", "*": "∗", "~": "∼", "·": "⋅", "∙": "•",
        "◦": "∘", "⚬": "∘", "◯": "○", "∶": ":", "∕": "/", "⁄": "/", "∖": "\\", "⧵": "\\",
        "∣": "|", "‖": "||", "∥": "||", "⦀": "|||", "⟂": "⊥", "⌀": "∅", "∆": "Δ",
        "µ": "μ", "ħ": "ℏ", "◻": "□", "◇": "⋄", "★": "⋆", "⊲": "◁", "⊳": "▷",
        "〈": "⟨", "〉": "⟩", "⟪": "⟨⟨", "⟫": "⟩⟩", "’": "'", "″": "′′", "‴": "′′′",
        "⁗": "′′′′", "…": "...", "⋯": "⋅⋅⋅", "≔": ":=", "≕": "=:", "⩴": "::=",
        "∷": "::", "‼": "!!", "∬": "∫∫", "∭": "∫∫∫", "⨌": "∫∫∫∫",
    }
)  # fmt: skip
_ACCENTS = {
    "\u0305": "\u0304", "¯": "\u0304", "‾": "\u0304", "^": "\u0302", "ˆ": "\u0302",
    "∼": "\u0303", "˜": "\u0303", "˙": "\u0307", "¨": "\u0308", "ˇ": "\u030c",
    "˘": "\u0306", "´": "\u0301", "`": "\u0300", "˚": "\u030a", "→": "\u20d7",
    "←": "\u20d6", "↔": "\u20e1", "_": "\u0332", "ˉ": "\u0304",
}  # fmt: skip
_ACCENTS_WHEN_STACKED = frozenset("→←↔∼")
_SHORT_ARROWS = dict(zip("⟶⟵⟷⟹⟸⟺⟼", "→←↔⇒⇐⇔↦", strict=True))
_DOTTED = dict(zip("𝚤𝚥ıȷ", "𝑖𝑗ij", strict=True))
_DELIMITERS = frozenset("()[]{}|⟨⟩⌊⌋⌈⌉⟦⟧")
_BRACES = frozenset("⏞⏟⎴⎵⏜⏝⏠⏡")
_ROUNDHAND = "\ufe01"
_END = "<end>"


@dataclass
class _Scripts:
    below: list[_Item]
    above: list[_Item]


@dataclass
class _Table:
    rows: list[list[list[_Item]]]
    has_columns: bool


_Item = str | _Scripts | _Table


def _symbols(text: str) -> list[_Item]:
    """Split text into one item for each visible symbol."""
    items: list[_Item] = []
    for char in unicodedata.normalize("NFD", text.translate(_LOOKALIKES)):
        if char == _ROUNDHAND and items:
            items[-1] = f"scr:{items[-1]}"
        elif char.isspace() or unicodedata.category(char) == "Cf" or "\ufe00" <= char <= "\ufe0f":
            continue
        elif char == "°":
            items.append(_Scripts([], ["∘"]))
        elif unicodedata.combining(char) and items:
            items[-1:] = _accented(items[-1:], char)
        else:
            items.append(char)
    return items


def _accented(base: list[_Item], mark: str) -> list[_Item]:
    mark = _ACCENTS.get(mark, mark)
    if len(base) == 1 and isinstance(base[0], str):
        base = [_DOTTED.get(base[0], base[0])]  # Typst drops the dot under an accent anyway.
    return [f"<{unicodedata.name(mark[0], mark).lower()}>", *base, _END]


def _attached(base: list[_Item], below: list[_Item], above: list[_Item]) -> list[_Item]:
    if not below and not above:
        return base
    if len(base) == 1 and isinstance(base[0], str):
        base = [_SHORT_ARROWS.get(base[0], base[0])]  # A labelled arrow's length is a size.
    return [*base, _Scripts(below, above)]


def _stacked(element: Element) -> list[_Item]:
    """Flatten ``mover`` or ``munder``, which hold either an accent or a limit."""
    base, script = map(_flatten, element)
    over = element.tag == "mover"
    mark = "".join(item for item in script if isinstance(item, str))
    is_accent = "true" in (element.get("accent"), element.get("accentunder"))
    on_letter = len(base) == 1 and isinstance(base[0], str) and base[0] not in "→⟶=←⟵"
    if mark and (
        is_accent or mark in _BRACES or (over and on_letter and mark in _ACCENTS_WHEN_STACKED)
    ):
        return _accented(base, mark)
    return _attached(base, [], script) if over else _attached(base, script, [])


def _multiscripts(element: Element) -> list[_Item]:
    base, *scripts = element
    split = next((i for i, s in enumerate(scripts) if s.tag == "mprescripts"), len(scripts))

    def attach(to: list[_Item], pairs: list[Element]) -> list[_Item]:
        return _attached(to, _flatten_all(pairs[0::2]), _flatten_all(pairs[1::2]))

    return attach([], scripts[split + 1 :]) + attach(_flatten(base), scripts[:split])


def _table(rows: list[list[list[_Item]]], has_columns: bool) -> list[_Item]:
    rows = [row for row in rows if any(row)]
    if not rows:
        return []
    if len(rows) == 1 and not has_columns:
        return [item for cell in rows[0] for item in cell]
    return [_Table(rows, has_columns)]


def _flatten_all(nodes: Iterable[Element]) -> list[_Item]:
    return [item for node in nodes for item in _flatten(node)]


def _contents(node: Element) -> list[_Item]:
    items = _symbols(node.text or "")
    for child in node:
        items += _flatten(child) + _symbols(child.tail or "")
    return items


def _flatten(node: Element) -> list[_Item]:
    match node.tag:
        case "mphantom" | "annotation":
            return []
        case "msub":
            base, below = map(_flatten, node)
            return _attached(base, below, [])
        case "msup":
            base, above = map(_flatten, node)
            return _attached(base, [], above)
        case "msubsup" | "munderover":
            return _attached(*map(_flatten, node))
        case "mover" | "munder":
            return _stacked(node)
        case "mmultiscripts":
            return _multiscripts(node)
        case "mfrac":
            top, bottom = map(_flatten, node)
            if node.get("linethickness") in ("0", "0px"):
                return _table([[top], [bottom]], has_columns=False)
            return ["<frac>", *top, "<over>", *bottom, _END]
        case "msqrt":
            return ["<root>", *_contents(node), _END]
        case "mroot":
            radicand, index = map(_flatten, node)
            return ["<root>", *([*index, "<of>"] if index else []), *radicand, _END]
        case "mtable":
            rows = [[_flatten(cell) for cell in row] for row in node]
            kinds = (node.get("class") or "").split()
            return _table(rows, has_columns=not {"cases", "multiline-equation"} & set(kinds))
        case "em" | "strong" | "sub" | "sup" | "u" | "s" | "img" | "svg":
            return [f"<{node.tag}>", *_contents(node), _END]
        case _:
            return _contents(node)


def _rows(table: _Table, delimited: bool) -> list[list[_Item]]:
    """Join each row's cells, marking the columns of a true matrix."""
    if not (delimited and table.has_columns):
        return [[item for cell in row for item in cell] for row in table.rows]
    used = sorted({i for row in table.rows for i, cell in enumerate(row) if cell})
    joined = []
    for row in table.rows:
        items: list[_Item] = []
        for i in used:
            items += [*(row[i] if i < len(row) else []), "<column>"]
        joined.append(items[:-1])
    return joined


def _merged(items: Sequence[_Item], raised: bool) -> list[_Item]:
    """Join neighbours that differ from one item only in their placement."""
    merged: list[_Item] = []
    for item in items:
        if item == "′" and not raised:
            item = _Scripts([], [item])
        last = merged[-1] if merged else None
        if isinstance(item, _Scripts) and isinstance(last, _Scripts):
            merged[-1] = _Scripts(last.below + item.below, last.above + item.above)
        else:
            merged.append(item)
    match merged:
        case [*before, _Table([*rows, [*cells, cell]], has_columns), "." | "," | ";" as stop]:
            return [*before, _Table([*rows, [*cells, [*cell, stop]]], has_columns)]
    return merged


def _tokens(items: Sequence[_Item], raised: bool = False) -> list[str]:
    merged = _merged(items, raised)

    def is_delimiter(index: int) -> bool:
        found = merged[index] if 0 <= index < len(merged) else None
        return isinstance(found, str) and found in _DELIMITERS

    tokens: list[str] = []
    for index, item in enumerate(merged):
        if isinstance(item, str):
            tokens.append(item)
        elif isinstance(item, _Scripts):
            for name, script in (("<sub>", item.below), ("<sup>", item.above)):
                if script:
                    tokens += [name, *_tokens(script, raised=name == "<sup>"), _END]
        else:
            first, *rest = _rows(item, is_delimiter(index - 1) and is_delimiter(index + 1))
            body = _tokens(first)
            for row in rest:
                body += ["<row>", *_tokens(row)]
            tokens += ["<rows>", *body, _END] if rest else body
    return tokens


def content(formula: str) -> list[str] | None:
    """The formula's content tokens, or None if it does not compile."""
    try:
        html, warnings = to_html(formula)
    except InputError:
        return None
    # Whatever else the export left out is still visible, so it must not match by absence.
    left_out = (_LEFT_OUT.match(warning) for warning in warnings)
    tokens = _tokens(_flatten(parse_body(html)))
    return tokens + sorted({f"<{found[1]}>" for found in left_out if found})
