"""What LaTeX's commands stand for. Each table is keyed by a token, backslash included."""

from typing import Any

from glimt.synth.formula.text import tree
from glimt.synth.formula.text.symbols import load_data

_DATA = load_data("latex")


def _commands(name: str) -> frozenset[str]:
    return frozenset("\\" + command for command in _DATA[name].split())


def _table(name: str) -> dict[str, Any]:
    return {"\\" + command: value for command, value in _DATA[name].items()}


OPERATORS = _commands("operators")
IGNORED = _commands("ignored")
IGNORED_WITH_ARGUMENT = _commands("ignored_with_argument")
TRANSPARENT = _commands("transparent")

SYMBOLS: dict[str, str] = _table("symbols")
MACROS: dict[str, str] = _table("macros")
FONTS: dict[str, str] = _table("fonts")
FONT_SWITCHES: dict[str, str] = _table("font_switches")
TEXT_FONTS: dict[str, str] = _table("text_fonts")
ACCENTS: dict[str, str] = _table("accents")
ARROWS: dict[str, str] = _table("arrows")
SPACES: dict[str, float] = _table("spaces") | {"~": 0.33}

CHARACTERS: dict[str, str] = _DATA["characters"]
NEGATIONS: dict[str, str] = _DATA["negations"]
LINE_ENVIRONMENTS = frozenset(_DATA["line_environments"].split())
MATRIX_ENVIRONMENTS: dict[str, str] = _DATA["matrix_environments"]

FRACTIONS = {
    r"\frac": tree.NATURAL,
    r"\tfrac": tree.INLINE,
    r"\dfrac": tree.DISPLAY,
    r"\cfrac": tree.DISPLAY,
}
SIZED_DELIMITERS = {
    f"\\{name}{side}": size
    for size, name in enumerate(("big", "Big", "bigg", "Bigg"), 1)
    for side in ("", "l", "r", "m")
} | {r"\middle": tree.TALL}
EM_PER_UNIT = {"em": 1, "ex": 0.43, "pt": 0.1, "mm": 0.28, "cm": 2.8, "in": 7, "mu": 0.055}
