"""Formulas as people write them: drawn from a corpus, or composed from idioms."""

import logging
from random import Random

from glimt.synth.formula.text import symbols, tree
from glimt.synth.formula.text.idioms import Idioms
from glimt.synth.formula.text.stored import has_table, read_tree
from glimt.synth.formula.text.tree import Row, UnusableFormula

_PREFER_LONG = 0.85  # how often the longer of two lines is taken; most formulas in print are short
_TRIES = 100

logger = logging.getLogger(__name__)


class FormulaSource:
    """Draws from `lines`, which are stored trees, with the chance `share`; else from the idioms."""

    def __init__(self, rng: Random, lines: list[bytes], share: float) -> None:
        self._rng, self._lines, self._share = rng, lines, share
        self._idioms = Idioms(rng)
        self._unusable: set[bytes] = set()

    def formula(self) -> Row:
        """A formula of any length and layout."""
        rng = self._rng
        if rng.random() < self._share:
            line = rng.choice(self._lines)
            if rng.random() < _PREFER_LONG:
                line = max(line, rng.choice(self._lines), key=len)
            if row := self._read(line):
                return row
        return self._idioms.formula()

    def short(self, most_bytes: int = 160) -> Row:
        """A formula of one line whose stored form is about this long at most."""
        if self._rng.random() < self._share:
            for _ in range(_TRIES):
                line = self._rng.choice(self._lines)
                if len(line) <= most_bytes and not has_table(line) and (row := self._read(line)):
                    return row
        return self._idioms.short(most_characters=most_bytes // 2)

    def side(self, most_bytes: int = 160) -> Row:
        """What stands between two relations of a short formula."""
        sides: list[Row] = [[]]
        for node in self.short(most_bytes):
            if isinstance(node, str) and (node in symbols.RELATION or node in ",;"):
                sides.append([])
            else:
                sides[-1].append(node)
        side = tree.trim(self._rng.choice(sides))
        while side and side[-1] == ".":
            side = tree.trim(side[:-1])
        return side or self.side(most_bytes + 10)

    def _read(self, line: bytes) -> Row:
        """Lines are parsed as they are drawn, so that a large corpus costs no time at the start."""
        try:
            return read_tree(line)
        except UnusableFormula as error:
            if line not in self._unusable:
                self._unusable.add(line)
                logger.warning("Left out the corpus line %.60r: %s.", line, error)
            return []
