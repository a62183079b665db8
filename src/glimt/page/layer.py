"""A PDF's own text: what its fonts say about the ink, and the letters of a line."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from glimt.layout.network import Kind
from glimt.layout.pieces import Piece
from glimt.page.lines import Line
from glimt.page.paper import Paper
from glimt.pdf import Character, Print

_ACCENTS = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        strict=True,
    )
)
_ACCENTS |= {mark: mark for mark in _ACCENTS.values()}
_ABOVE = _ACCENTS.keys() - {"¸", "\u0327"}
_LIGATURES = str.maketrans(
    {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
)
_LARGEST_FIGURE, _FEW = 0.5, 60  # of the page; and so many characters are more than its labels
_SPACE, _NO_SPACE = 0.17, 0.04  # ems between two characters, whatever the PDF says of a space


class Letter(NamedTuple):
    text: str
    x: float
    probability: float = 1.0
    font: Character | None = None  # None if it was read by OCR


class Layer:
    """On one view of a page. A picture's has no characters.

    `pieces` are the paper's, with their kinds put right, and `typed` those in a typewriter's font.
    `pictures` are the boxes of its embedded figures.
    """

    def __init__(self, paper: Paper, page: Print) -> None:
        characters = self._characters = page.characters
        self._boxes = paper.placed([each.ink for each in characters])
        is_flat = self._boxes[:, 3] - self._boxes[:, 1] < 0.15 * paper.em
        self._boxes[is_flat] += (0, -1.5, 0, 1.5)  # a dash is drawn on whole pixels
        self.pictures = [
            box for box in paper.placed(page.pictures).tolist() if self._is_figure(box, paper)
        ]
        self.has_math_font = _has_math_font(characters)
        self.pieces: list[Piece] = []
        self.typed: set[Piece] = set()
        owners, in_word = self._owners(paper.layout.ink.shape), _in_words(characters)
        for piece in paper.sheet.pieces:
            owner = owners[int(piece.y), int(piece.x)] * (piece.bottom - piece.top < 2 * paper.em)
            self.pieces.append(
                _as_printed(piece, characters[owner - 1], in_word[owner - 1]) if owner else piece
            )
            if owner and characters[owner - 1].is_code:
                self.typed.add(self.pieces[-1])

    def letters(self, line: Line) -> list[Letter]:
        """None unless every piece that may be prose has a character."""
        if not len(self._boxes):
            return []
        pieces = np.array([(p.left, p.top, p.right, p.bottom) for p in line.pieces])
        x, y = ((self._boxes[:, at] + self._boxes[:, at + 2]) / 2 for at in (0, 1))
        near = np.flatnonzero(
            (line.left <= x) & (x <= line.right) & (line.top - 2 <= y) & (y <= line.bottom + 2)
        )
        boxes = self._boxes[near, None]
        shared = np.minimum(boxes[..., 2:], pieces[:, 2:]) - np.maximum(
            boxes[..., :2], pieces[:, :2]
        )
        sizes = np.minimum(boxes[..., 2:] - boxes[..., :2], pieces[:, 2:] - pieces[:, :2])
        touches = (shared >= 0.6 * sizes - 0.5).all(-1)
        is_prose = np.array(
            [p.math < 0.2 and p.bottom - p.top > 0.3 * line.size for p in line.pieces]
        )
        if (is_prose & ~touches.any(0)).any():
            return []
        letters = [
            Letter(
                self._characters[at].text.translate(_LIGATURES), x[at], 1.0, self._characters[at]
            )
            for at in sorted(near[touches.any(1)].tolist(), key=lambda at: x[at])
            if y[at] < line.baseline or self._characters[at].text not in _ABOVE  # the next line's
        ]
        letters = _with_spaces(_with_accents(letters, line.size), line.size)
        for piece, is_known in zip(line.pieces, touches.any(0), strict=True):
            if not is_known and letters and (sign := _as_sign(piece, line)):
                letters = _with_sign(letters, sign, piece.x)
        return letters

    def _is_figure(self, box: Sequence[float], paper: Paper) -> bool:
        """Whether an embedded picture stands among the text, and is not a scan or a background."""
        left, top, right, bottom = box
        x, y = self._boxes[:, 0], self._boxes[:, 1]
        inside = np.count_nonzero((left < x) & (x < right) & (top < y) & (y < bottom))
        is_part = (right - left) * (bottom - top) < _LARGEST_FIGURE * paper.layout.ink.size
        return bool(is_part and inside < _FEW < len(x) - inside)

    def _owners(self, shape: tuple[int, ...]) -> np.ndarray:
        """Each pixel's character, counted from 1. A small one is not hidden by a large one."""
        owners, boxes = np.zeros(shape, np.uint16), self._boxes.round().clip(0).astype(int)
        for at in np.argsort(-(boxes[:, 2:] - boxes[:, :2]).prod(1)).tolist():
            left, top, right, bottom = boxes[at]
            owners[top:bottom, left:right] = at + 1
        return owners


def _has_math_font(characters: Sequence[Character]) -> bool:
    """Whether variables have a font of their own, so that other italics are prose."""
    own = sum(
        c.is_math and ((c.text.isascii() and c.text.islower()) or c.text >= "𝐴") for c in characters
    )
    italics = "".join(
        " " * c.after_space + (c.text if c.is_italic and not c.is_math else " ") for c in characters
    )
    return own > 2 * len(re.findall(r"\b[b-zB-HJ-Z]\b", italics))


def _in_words(characters: Sequence[Character]) -> list[bool]:
    """Which are of a word that is too long to be a product of variables, or an operator's name."""
    text = "".join(
        " " * c.after_space
        + ("a" if c.text.isalpha() and not (c.is_math or "Α" <= c.text <= "Ω") else ".")
        for c in characters
    )
    return [
        each == "w" for each in re.sub("a{5,}", lambda m: "w" * len(m[0]), text).replace(" ", "")
    ]


def _as_printed(piece: Piece, character: Character, is_in_word: bool) -> Piece:
    """A character is never clutter, code is never math, and a long word is not inline math."""
    kinds = [0.0] * len(Kind) if character.is_code else list(piece.kinds)
    kinds[Kind.INLINE] *= not is_in_word
    kinds[Kind.CLUTTER] = 0
    kinds[Kind.INLINE if character.is_math else Kind.PROSE] += 1 - sum(kinds)
    return replace(piece, kinds=kinds)


def _as_sign(piece: Piece, line: Line) -> str:
    """A sign that has no character. TeX draws an underscore as a rule."""
    width, height = (piece.right - piece.left) / line.size, (piece.bottom - piece.top) / line.size
    rise = (line.baseline - piece.y) / line.size
    if max(width, height) < 0.2 and abs(rise) < 0.12 and piece.math < 0.5:
        return "."
    if height > 0.14 or not 0.2 < width < 1.2 or not -0.15 < rise < 0.4:
        return ""
    if rise < 0.12:
        is_underline = any(p is not piece and p.left < piece.x < p.right for p in line.pieces)
        return "" if is_underline else "_"
    return "" if piece.math > 0.5 else "-" if width < 0.42 else "–" if width < 0.7 else "—"


def _with_sign(letters: list[Letter], sign: str, x: float) -> list[Letter]:
    """In place of the space that it left."""
    before = [each for each in letters if each.x < x]
    after = letters[len(before) :]
    if before and before[-1].text == " ":
        before.pop()
    if after and after[0].text == " ":
        after.pop(0)
    return [*before, (before[-1:] or after)[0]._replace(text=sign, x=x), *after]


def _with_accents(letters: Sequence[Letter], size: float) -> list[Letter]:
    """TeX draws an accent as a character of its own."""
    accents = [each for each in letters if each.text in _ACCENTS]
    plain = [each for each in letters if each.text not in _ACCENTS]
    for accent in accents:
        at = min(range(len(plain)), key=lambda at: abs(plain[at].x - accent.x), default=None)
        if at is not None and plain[at].text.isalpha() and abs(plain[at].x - accent.x) < 0.2 * size:
            text = plain[at].text.replace("ı", "i") + _ACCENTS[accent.text]
            plain[at] = plain[at]._replace(text=unicodedata.normalize("NFC", text))
        else:
            plain.append(accent)
    return sorted(plain, key=lambda each: each.x)


def _with_spaces(letters: Sequence[Letter], size: float) -> list[Letter]:
    """A PDF's spaces follow the order of drawing, which accents and indices upset."""
    spaced = list(letters[:1])
    for before, after in pairwise(letters):
        assert before.font and after.font
        (left, _, end, _), (start, _, right, _) = before.font.box, after.font.box
        scale = (after.x - before.x) / max(sum(after.font.ink[::2]) - sum(before.font.ink[::2]), 1)
        gap = 2 * scale * (start - end) / size
        is_sure = (
            before.text not in "([" and after.text not in ".,;:)]" and left < start and end < right
        )
        overhangs = "f" in (before.text[-1], after.text) or after.text == "j"
        if gap > _SPACE * (1 if is_sure else 1.3) or (
            after.font.after_space and is_sure and (gap > _NO_SPACE or overhangs)
        ):
            spaced.append(Letter(" ", (before.x + after.x) / 2))
        spaced.append(after)
    return spaced
