"""The visible pieces of a row, each already spelt in Typst."""

import re
from dataclasses import dataclass
from string import ascii_letters, digits
from typing import Literal

from glimt.synth.formula.text import symbols
from glimt.synth.formula.text.labels.tables import Grid

Kind = Literal[
    "letter",  # or anything else that a bracket may follow directly
    "digit",
    "ordinary",
    "group",  # in round or square brackets
    "binary",
    "relation",
    "large",
    "punctuation",
    "gap",
    "word",  # styled letters, not yet split into operators and text
    "table",
    "empty",  # the base of scripts that have none
    "opening",
    "closing",
    "bar",
    "slash",
    "postfix",
    "point",
]

# Commas and semicolons stay placeholders until it is known whether they need escaping.
_COMMA, _SEMICOLON = "\x01", "\x02"

_WORDLIKE = {  # what makes a run of styled letters a word rather than a product
    "rm": re.compile(""),
    "bf": re.compile(r"[A-Za-z][aeiou][a-z]|[AEIOUaeiou][a-z]{2}|[a-z]{4}"),
    "sf": re.compile(r"\w\w"),
    "tt": re.compile(r"\w\w"),
}


@dataclass(slots=True)
class Item:
    """One piece of a row. Items are shared, so none is changed once it is made."""

    kind: Kind
    text: str
    scripts: str = ""
    tall: bool = False
    char: str = ""
    """The character, if it is a single one."""
    style: str = ""
    """Of a word."""
    grid: Grid | None = None
    """Of a table, whose spelling waits for its delimiters."""
    corners: str = ""
    """Of an empty base: its scripts as arguments of `attach`, for the letter after it."""

    def with_scripts(self, scripts: str) -> "Item":
        return Item(self.kind, self.text, scripts, self.tall, self.char, self.style, self.grid)


_LETTERS = symbols.GREEK | symbols.GREEK_CAPITALS | symbols.LETTERLIKE | {"ο": "o"}
_SPELLINGS: dict[Kind, dict[str, str]] = {
    "letter": {letter: letter for letter in ascii_letters} | _LETTERS,
    "digit": {digit: digit for digit in digits},
    "ordinary": symbols.ORDINARY,
    "binary": symbols.BINARY | {symbols.HYPHEN: "-"},
    "relation": symbols.RELATION,
    "large": symbols.LARGE,
    "opening": symbols.OPENING,
    "closing": symbols.CLOSING,
    "bar": {"|": "|", "∣": "|", "‖": "parallel", "∥": "parallel"},
    "punctuation": {",": _COMMA, ";": _SEMICOLON},
    "slash": {"/": "\\/"},
    "postfix": {"!": "!", "%": "%"},
    "point": {".": "."},
}
CHARACTERS = {
    char: Item(kind, text, tall=kind == "large", char=char)
    for kind, spellings in _SPELLINGS.items()
    for char, text in spellings.items()
}
"""Every character that a tree may hold."""


def plain(text: str) -> str:
    """Text for a place where commas and semicolons separate nothing."""
    return text.replace(_COMMA, ",").replace(_SEMICOLON, ";")


def escaped(text: str) -> str:
    """Text for a function's argument."""
    return text.replace(_COMMA, "\\,").replace(_SEMICOLON, "\\;")


def spell_word(word: Item) -> list[Item]:
    """A run of styled letters as operators, single letters and quoted text."""
    style = word.style
    if style not in _WORDLIKE or not _WORDLIKE[style].search(word.text):
        parts = list(word.text.replace(" ", ""))
    else:
        parts = _split_off_operators(word.text) if style == "rm" else [word.text]
    items = [Item("letter", _spell_part(part, style)) for part in parts if part]
    items[-1] = items[-1].with_scripts(word.scripts)
    return items


def _split_off_operators(text: str) -> list[str]:
    """The operators and differentials at either end of upright text, and what lies between."""
    text = text.replace("argm", "arg m").replace("lim sup", "limsup").replace("lim inf", "liminf")
    words = text.split()
    prose = [at for at, word in enumerate(words) if word != "d" and word not in symbols.OPERATORS]
    if not prose:
        return words
    start, end = prose[0], prose[-1] + 1
    return [*words[:start], " ".join(words[start:end]), *words[end:]]


def _spell_part(part: str, style: str) -> str:
    if len(part) > 1 or (style == "rm" and not part.isascii()):
        predefined = style == "rm" and part in symbols.OPERATORS
        return part if predefined else symbols.WORD_STYLES[style].format(part)
    if style == "rm" and part == "d":
        return "dif"
    if style == "bb" and part.isupper():
        return part * 2
    if style == "frak" and part in "RI":
        return "Re" if part == "R" else "Im"
    return symbols.LETTER_STYLES[style].format(CHARACTERS[part].text)
