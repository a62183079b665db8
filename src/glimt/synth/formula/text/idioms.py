"""Composes plausible formulas from the idioms of mathematics and the sciences.

The rules are in `data/idioms.toml`, which explains its notation. They stand in for a corpus.
"""

import re
from random import Random

from glimt.synth.formula.text.latex import parse
from glimt.synth.formula.text.symbols import load_data
from glimt.synth.formula.text.tree import Row

_DATA = load_data("idioms")
_HOLE = re.compile(r"<([A-Za-z]+\d?)>")
_LETTERS: dict[str, list[str]] = {name: text.split() for name, text in _DATA["letters"].items()}
# Each alternative is split into text and the names of holes, by turns.
_RULES = {
    name: [_HOLE.split(line) for line in text.strip().splitlines()]
    for name, text in _DATA["rules"].items()
}
_NESTING = frozenset(_DATA["nesting"].split())
_PLAIN_ALTERNATIVES = 4  # a nesting rule's first few, to which a formula keeps once it is long


class Idioms:
    """Expands the rules at random."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._bound: dict[str, str] = {}
        self._room = 0

    def formula(self) -> Row:
        """A formula such as a book or paper might display."""
        return parse(self.latex())

    def short(self, most_characters: int) -> Row:
        """A formula of one line whose LaTeX is no longer than this."""
        while len(latex := self.latex("statement", room=most_characters // 20)) > most_characters:
            pass
        return parse(latex)

    def latex(self, rule: str = "formula", room: int | None = None) -> str:
        """One expansion of a rule, in which about `room` holes are filled freely."""
        self._bound = {}
        self._room = self._rng.choice((4, 8, 12, 20, 30)) if room is None else room
        return self._fill(rule)

    def _fill(self, name: str) -> str:
        rng = self._rng
        if name in self._bound:
            return self._bound[name]
        family = name.rstrip("0123456789")
        if family in _LETTERS:
            unused = [letter for letter in _LETTERS[family] if letter not in self._bound.values()]
            self._bound[name] = rng.choice(unused or _LETTERS[family])
            return self._bound[name]
        self._room -= 1
        alternatives = _RULES[family]
        if self._room < 0 and family in _NESTING:
            alternatives = alternatives[:_PLAIN_ALTERNATIVES]
        parts = rng.choice(alternatives).copy()
        for at in range(1, len(parts), 2):
            parts[at] = self._fill(parts[at])
        text = "".join(parts)
        if name != family:
            self._bound[name] = text
        return text
