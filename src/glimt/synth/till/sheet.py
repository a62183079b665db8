"""Rows of text whose parts are marked with roles, and what a recogniser makes of them."""

import re
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from glimt.ocr.detection import RotatedBox
from glimt.ocr.lines import Line
from glimt.ocr.recognition import Glyph
from glimt.receipt.locales.words import fold
from glimt.receipt.parsing.layout import GAP, Cell, Row
from glimt.receipt.tagging.roles import Role
from glimt.synth.rng import Rng

#: Marks a second printing, which may be given its role or none.
REPEAT = 64

_OPEN, _CLOSE = 0xE000, "\ue0ff"  # private characters, which no change of case touches
_MARKS = re.compile("[\ue000-\ue0ff]")
_COLUMN, _PITCH = 12, 30  # pixels
_ALIKE = {
    char: group
    for group in ("O0DQ", "o0ae", "l1Ii", "S58", "B83", "VUY", "MHN", "EFC", "rnt", ".,")
    for char in group
}
_JUNK = ("二二", "X", "口", "一", "火", "米米米米", "i", "wem", "EE", "111", "0")


def mark(role: int, text: object) -> str:
    return f"{chr(_OPEN + role)}{text}{_CLOSE}"


def is_plain(text: str) -> bool:
    return not _MARKS.search(text)


def width(text: str) -> int:
    """In columns, of which East Asian characters take two."""
    return sum(1 + (char >= "\u3000") for char in _MARKS.sub("", text))


class _Row(NamedTuple):
    text: str
    size: float
    space: float  # above it
    page: int
    is_blurred: bool


class Sheet:
    """A receipt on a grid of characters."""

    def __init__(self, rng: Rng, columns: int) -> None:
        self.rng, self.columns, self.page = rng, columns, 1
        self._rows: list[_Row] = []
        self._space = 0.0

    def add(self, text: str, align: float = 0, size: float = 1, is_blurred: bool = False) -> None:
        """A row. `align` runs from 0 for left to 1 for right, and a tab pushes the rest right."""
        if "\t" in text:
            share = max(1, (self.columns - width(text)) // text.count("\t") + 1)
            text = text.replace("\t", " " * share)
        indent = " " * max(0, round(align * (self.columns - width(text))))
        self._rows.append(_Row(indent + text, size, self._space, self.page, is_blurred))
        self._space = 0

    def side_by_side(self, *printers: Callable[[], None]) -> None:
        """What each of two functions prints, as a column."""
        start, columns = len(self._rows), []
        for printer in printers:
            printer()
            own, self._rows = self._rows[start:], self._rows[:start]
            columns.append(
                [row._replace(text=re.sub(" {3,}", "  ", row.text.strip())) for row in own]
            )
        edge = max([self.columns * 3 // 5, *(width(row.text) + 4 for row in columns[0])])
        for left, right in zip_longest(*columns, fillvalue=_Row("", 1, 0, self.page, False)):
            text = left.text + " " * (edge - width(left.text)) + right.text
            self._rows.append(left._replace(text=text, size=max(left.size, right.size)))

    def skip(self, chance: float = 1) -> None:
        """A blank line, or a rule, which is seldom read."""
        if self.rng.chance(chance):
            if self.rng.chance(0.06):
                self.add(self.rng.pick("*-=") * self.columns)
            self._space = self.rng.uniform(0.3, 1.5)

    def read(self) -> tuple[list[Row], list[list[int]]]:
        """The rows, and the mark of each character in their texts."""
        rng, rows, marks, y = self.rng, [], [], 0.0
        errors = rng.pick((0, 0, 0.003, 0.01, 0.03))
        pitch, wobble = rng.uniform(0.8, 1.4), rng.pick((0, 0.06, 0.12))
        for text, size, space, page, is_blurred in self._rows:
            y += _PITCH * (pitch * (1 + size) / 2 + space)
            if rng.chance(errors):
                text = f"{text}  {rng.pick(_JUNK)}" if rng.chance(0.6) else rng.pick(_JUNK)
            runs = list(self._runs(text, 0.06 if is_blurred else errors, size))
            # Curled paper, or a wide gap, can part an amount from its label.
            groups = [runs[:-1], runs[-1:]] if len(runs) > 1 and rng.chance(errors) else [runs]
            for group in filter(None, groups):
                cells = []
                for glyphs, _, start, end in group:
                    left, right = (
                        _COLUMN * side + rng.gauss(0, 30 * wobble) for side in (start, end)
                    )
                    right, height = max(right, left + 6), 28 * size * (1 + rng.gauss(0, wobble))
                    strip = RotatedBox((left + right) / 2, y, right - left, max(height, 9), 0)
                    cells.append(Cell(Line(strip, glyphs), left, right, y))
                if [cell.left for cell in cells] == sorted(cell.left for cell in cells):
                    rows.append(Row(cells, page))
                    marks.append([m for run in group for m in (*run[1], *[Role.OTHER] * len(GAP))])
        return rows, marks

    def _runs(
        self, text: str, errors: float, size: float
    ) -> Iterator[tuple[tuple[Glyph, ...], list[int], int, int]]:
        """Each stretch between wide gaps: its glyphs, their marks, and its columns."""
        rng, column, role = self.rng, 0, 0
        run: list[tuple[str, float, float, int]] = []
        spaces, widest = 0, rng.pick((1, 1, 1, 2, 3))
        errors *= 3 if size > 1.5 else 1  # logos are read worst
        for char in f"{text}{' ' * 4}\0":
            if _OPEN <= ord(char) <= ord(_CLOSE):
                role = 0 if char == _CLOSE else ord(char) - _OPEN
                continue
            start, column = column, column + 1 + (char >= "\u3000")
            if char == " ":
                spaces += 1
                continue
            if run and spaces > widest:
                first, last = round(run[0][2] - 0.5), round(run[-1][2] + 0.5)
                glyphs = (Glyph(c, p, (x - first) / max(last - first, 1)) for c, p, x, _ in run)
                yield tuple(glyphs), [each[3] for each in run], first, last
                run = []
            elif run and spaces and not (errors and rng.chance(3 * errors)):
                run.append((" ", 1.0, start - spaces / 2, 0))
            spaces, probability = 0, 1.0
            if errors and (draw := rng.random()) < 4 * errors:
                probability = rng.uniform(0.55, 0.99)
                if draw < errors * (0.25 if char.isdigit() else 1):
                    char = self._misread(char)
            if char:
                run.append((char, probability, (start + column) / 2, role))

    def _misread(self, char: str) -> str:
        rng = self.rng
        if rng.chance(0.25):
            return ""
        if "가" <= char <= "힣":  # another vowel or final consonant
            return chr(min(max(ord(char) + rng.pick((-28, 28, 1, -1, 588)), ord("가")), ord("힣")))
        return rng.pick(_ALIKE[char]) if char in _ALIKE else fold(char)[:1].upper()[:1]
