"""The symbols, operators and letter styles that formulas may use, with their Typst spellings."""

import tomllib
from importlib.resources import files
from typing import Any


def load_data(name: str) -> dict[str, Any]:
    """One of the tables in the `data` folder."""
    return tomllib.loads((files(__package__) / "data" / f"{name}.toml").read_text("utf-8"))


_SYMBOLS: dict[str, dict[str, str]] = load_data("symbols")
GREEK = _SYMBOLS["greek"]
GREEK_CAPITALS = _SYMBOLS["greek_capitals"]
LETTERLIKE = _SYMBOLS["letterlike"]
ORDINARY = _SYMBOLS["ordinary"]
BINARY = _SYMBOLS["binary"]
RELATION = _SYMBOLS["relation"]
LARGE = _SYMBOLS["large"]
OPENING = _SYMBOLS["opening"]
CLOSING = _SYMBOLS["closing"]

HYPHEN = "‐"
"""In text, as opposed to the minus sign."""

_NAMES = load_data("names")
OPERATORS = frozenset(_NAMES["operators"].split())
LIMIT_OPERATORS = frozenset(_NAMES["limit_operators"].split())
ACCENTS = frozenset(_NAMES["accents"].split())
FUNCTIONS = frozenset(_NAMES["functions"].split())
LETTER_STYLES: dict[str, str] = _NAMES["letter_styles"]
WORD_STYLES: dict[str, str] = _NAMES["word_styles"]
