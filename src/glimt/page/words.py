"""Cuts a line into words, and measures their slant and weight."""

import math
import re
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise
from statistics import fmean

import numpy as np

from glimt.layout.network import Kind
from glimt.layout.pieces import Piece, area
from glimt.page.joining import UNSPACED
from glimt.page.layer import Letter
from glimt.page.lines import Line, gaps
from glimt.page.paper import Paper

_SPACE, _THIN = 0.3, 0.06  # ems: a gap that parts words, and one that does if OCR sees a space
_SLANT = 0.23  # of italics
STROKE = 0.1  # the weight that stands for a PDF's plain font


@dataclass(frozen=True, eq=False)
class Word:
    pieces: Sequence[Piece]
    letters: Sequence[Letter]
    is_spaced: bool = True  # whether a space comes before it
    slant: float = 0.0  # above 0 it looks italic
    weight: float = 0.0  # the width of its strokes, in ems
    is_math: bool = False
    is_code: bool = False  # in a picture; a PDF's fonts say so of each letter

    @cached_property
    def text(self) -> str:
        return "".join(each.text for each in self.letters)

    @property
    def is_exact(self) -> bool:
        """Whether it is a PDF's own text."""
        return any(each.font for each in self.letters)

    @property
    def looks_like_math(self) -> float:
        mass = sum(p.area * (p.math + p.kinds[Kind.NUMBER] / 2) for p in self.pieces)
        return mass / max(area(self.pieces), 1)


def share_read(words: Sequence[Word], size: float) -> float:
    """How much of the prose in a picture OCR has a letter for. It skips those it doesn't know."""
    prose = [word for word in words if word.looks_like_math < 0.5 and not word.is_exact]
    shapes = sum(p.bottom - p.top > 0.35 * size for word in prose for p in word.pieces)
    letters = sum(1 + 3 * _script(each)[0] for word in prose for each in word.letters)
    return min(1, (letters + 2) / (shapes + 2))


def find_words(paper: Paper, line: Line, letters: Sequence[Letter]) -> list[Word]:
    size = max(paper.em, line.size / 1.15)
    return [_measured(paper, word, size) for word in _split(line, letters)]


def _split(line: Line, letters: Sequence[Letter]) -> list[Word]:
    """At wide gaps, at the gap nearest to each space, and where the script changes."""
    blanks, shown = gaps(line.pieces), [each for each in letters if each.text.strip()]
    is_exact = any(each.font for each in shown)
    cuts = {
        (a + b) / 2: True for a, b in blanks if b - a > (2 if is_exact else 1) * _SPACE * line.size
    }
    spaces = [each.x for each in letters if not each.text.strip()]
    for before, after in pairwise(shown):
        is_spaced = bisect(spaces, before.x) < bisect(spaces, after.x)
        is_dash = "—" in (before.text, after.text)
        if not (is_spaced or is_dash or _script(before) != _script(after)) or any(
            before.x < x < after.x for x in cuts
        ):
            continue
        reach = 0 if is_exact else 0.12 * line.size  # OCR's places are rough
        between = [
            (b - a, (a + b) / 2)
            for a, b in blanks
            if before.x - reach < (a + b) / 2 < after.x + reach
        ]
        width, x = max(between, default=(0, (before.x + after.x) / 2))
        if is_exact or not is_spaced or width > _THIN * line.size or before.text in "f,.":
            cuts[x] = is_spaced
    edges = sorted(cuts)
    parts: list[tuple[list[Piece], list[Letter]]] = [([], []) for _ in range(len(edges) + 1)]
    for piece in line.pieces:
        parts[bisect(edges, piece.x)][0].append(piece)
    for token in _tokens(letters):
        places = [bisect(edges, letter.x) for letter in token]
        if len(token) > 2 and all(each.text.isalpha() and each.text < "\u3000" for each in token):
            inner = places[1:-1]  # a narrow letter at a word's end may be placed beyond it
            places = (
                [inner[0], *inner, inner[-1]]
                if min(abs(e.x - x) for e in (token[0], token[-1]) for x in [*edges, 0])
                < 0.2 * line.size
                else places
            )
        for letter, place in zip(token, places, strict=True):
            parts[place][1].append(letter)
    words: list[Word] = []
    for (pieces, own), is_spaced in zip(parts, [True, *map(cuts.__getitem__, edges)], strict=True):
        if pieces:
            words += _with_skipped(Word(pieces, own, is_spaced), line.size)
        elif words and own:  # its ink runs into its neighbour's
            words[-1] = replace(
                words[-1], letters=[*words[-1].letters, *[Letter(" ", own[0].x)] * is_spaced, *own]
            )
    return words


def _with_skipped(word: Word, size: float) -> list[Word]:
    """In East Asian text, OCR may pass over math that touches a word."""
    if word.is_exact or not any(_script(each)[0] for each in word.letters):
        return [word]
    start, end = word.letters[0].x - 0.55 * size, word.letters[-1].x + 0.55 * size
    before, after = [p for p in word.pieces if p.x < start], [p for p in word.pieces if p.x > end]
    before, after = (
        own if own and Word(own, []).looks_like_math > 0.4 else [] for own in (before, after)
    )
    rest = [piece for piece in word.pieces if piece not in before and piece not in after]
    parts = (
        [(before, ()), (rest, word.letters), (after, ())] if rest else [(word.pieces, word.letters)]
    )
    words = [Word(pieces, letters, False) for pieces, letters in parts if pieces]
    return [replace(words[0], is_spaced=word.is_spaced), *words[1:]]


def _script(letter: Letter) -> tuple[bool, bool]:
    """Whether it is East Asian, and whether it is code."""
    is_code = bool(letter.font and letter.font.is_code)
    return bool(re.match(f"[{UNSPACED}가-힣]", letter.text)), is_code


def _tokens(letters: Sequence[Letter]) -> list[list[Letter]]:
    return [
        list(own) for is_shown, own in groupby(letters, lambda each: each.text != " ") if is_shown
    ]


def _measured(paper: Paper, word: Word, size: float) -> Word:
    """Italic stems line up in columns once they are sheared upright."""
    fonts = [each.font for each in word.letters if each.font and each.text.isalpha()]
    fonts = fonts or [each.font for each in word.letters if each.font]
    if fonts:
        italic = fmean(font.is_italic for font in fonts)
        bold = fmean(font.is_bold or "𝐀" <= font.text <= "𝐳" for font in fonts)
        return replace(word, slant=italic - 0.5, weight=STROKE * (1 + bold / 2))
    ink = paper.sheet.ink_of(word.pieces).astype(np.float32)
    rows, columns = np.nonzero(ink)
    sharpness = []
    for shear in (0, _SLANT):
        places = columns + shear * rows + 0.25
        whole, levels = places.astype(np.intp), ink[rows, columns]
        sums = np.bincount(
            np.append(whole, whole + 1), np.append(levels * (1 - places % 1), levels * (places % 1))
        )
        sharpness.append(
            np.square(np.diff(np.convolve(sums, (1, 1)), prepend=0, append=0)).sum() + 1
        )
    outline = np.hypot(*np.gradient(np.pad(ink, 2))).sum()
    weight = 2 * ink.sum() / max(outline, 1) / size
    return replace(word, slant=math.log(sharpness[1] / sharpness[0]), weight=float(weight))
