"""Joins items into text, with a space wherever convention doesn't close it up."""

from glimt.synth.formula.text.labels.items import Item, Kind

_CALLABLE = frozenset({"letter", "digit", "group"})
_OPERAND = _CALLABLE | {"ordinary"}
_BEFORE_SIGN = frozenset({None, "relation", "punctuation", "gap", "binary", "opening", "slash"})
_BEFORE_BOTTOM = frozenset({None, "binary", "relation", "punctuation"})
_TAKES_SCRIPTS = _OPERAND | {"closing", "bar", "empty"}


def join(items: list[Item], tight_bars: bool = False, script: bool = False) -> str:
    """`tight_bars` is for the inside of a bra-ket, and `script` for a subscript or superscript."""
    parts: list[str] = []
    before: Kind | None = None
    corners = ""
    scripted = False  # the item before has scripts, primes aside
    signed = False  # the item before is a sign or a slash, which hugs its operand
    decimal = False  # the item before is a decimal point
    last = len(items) - 1
    for at, item in enumerate(items):
        kind, text, scripts = item.kind, item.text, item.scripts
        if item.grid:
            text = item.grid.spell()
        elif kind == "empty" and _belongs_to_next(items, at, before):
            corners = item.corners
            continue
        elif text == "perp" and not script and (before in _BEFORE_BOTTOM or at == last):
            kind, text = "ordinary", "bot"
        if corners:
            text, corners = f"attach({text}, {corners})", ""

        if before is None or kind == "punctuation" or (kind == "empty" and scripted):
            tight = True
        elif before == "bar" and kind in _OPERAND and not scripted and parts[-1] == "|":
            tight = tight_bars or any(later.char == "⟩" for later in items[at:])
        elif kind in ("letter", "ordinary"):
            tight = signed
        elif kind == "digit":
            tight = signed or (not scripted and (before == "digit" or decimal))
        elif kind == "group":
            tight = signed or (not scripted and before in _CALLABLE)
        elif kind == "point":
            tight = before != "point" and not parts[-1].endswith("|")
        elif kind == "postfix":
            tight = not scripted and (before in _CALLABLE or before == kind) and text != "degree"
        elif kind == "slash":
            tight = before in _OPERAND or before == "postfix"
        elif kind == "bar" and text == "|" and before in _OPERAND:
            tight = tight_bars or bool(scripts) or at == last or "chevron.l" in parts
        else:
            tight = False
        if not tight:
            parts.append(" ")
        parts.append(text + scripts)

        decimal = kind == "point" and not scripts and before == "digit" and not scripted
        scripted = bool(scripts.lstrip("'"))
        sign = kind == "binary" and text in ("+", "-") and not scripts and before in _BEFORE_SIGN
        signed = sign or (kind == "slash" and not scripted)
        before = kind
    return "".join(parts)


def _belongs_to_next(items: list[Item], at: int, before: Kind | None) -> bool:
    """Whether baseless scripts stand to the left of a letter, as an isotope's numbers do."""
    return (
        before not in _TAKES_SCRIPTS
        and at + 1 < len(items)
        and items[at + 1].kind == "letter"
        and "'" not in items[at].scripts
    )
