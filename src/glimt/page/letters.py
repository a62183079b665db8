"""The characters of a line: a PDF's own where they account for its ink, else OCR's."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from threading import Lock
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz

from glimt.ocr import models
from glimt.ocr.detection import RotatedBox
from glimt.ocr.recognition import Glyph, Recogniser, is_hangul, merge
from glimt.page.lines import Line, gutters
from glimt.page.paper import Paper
from glimt.pdf import Character

_HEIGHT, _MIDDLE = (
    1.4,
    0.27,
)  # of the strip that OCR reads, and its middle over the baseline; in ems
_LONGEST = 60  # ems in one strip
_ACCENTS = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        strict=True,
    )
)
_LIGATURES = str.maketrans(
    {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
)


class Letter(NamedTuple):
    text: str
    x: float
    probability: float = 1.0
    font: Character | None = None  # None if it was read by OCR


class Ocr:
    """Its networks load when a line first needs them. One may serve several threads."""

    def __init__(self, threads: int | None) -> None:
        self._threads, self._loading = threads, Lock()

    def read(self, paper: Paper, line: Line, korean: bool) -> list[Letter]:
        with self._loading:
            latin, hangul = self._latin, self._hangul if korean else None
        cutout, size = paper.sheet.cut(line.pieces), line.size
        margin = round(2 * size)
        picture = np.dstack([np.pad(~cutout.ink, margin, constant_values=255)] * 3)
        left, top = cutout.origin[0] - margin, cutout.origin[1] - margin
        letters = []
        for start, end in _stretches(line):
            strip = RotatedBox(
                (start + end) / 2 - left,
                line.baseline - _MIDDLE * size - top,
                end - start,
                _HEIGHT * size,
                0,
            )
            glyphs: Sequence[Glyph] = latin.read(picture, strip)
            if hangul:
                glyphs = merge(
                    hangul.read(picture, strip, close=True),
                    list(glyphs),
                    strip.height / strip.length,
                )
            letters += [
                Letter(g.character, start + g.place * (end - start), g.probability) for g in glyphs
            ]
            letters.append(Letter(" ", end))
        return letters

    @cached_property
    def _latin(self) -> Recogniser:
        return Recogniser(models.pp_ocr("rec", self._threads))

    @cached_property
    def _hangul(self) -> Recogniser:
        return Recogniser(models.hangul(None, self._threads))


def _stretches(line: Line) -> list[tuple[float, float]]:
    """A long line is cut between words."""
    edges, spaces = [line.left - 0.3 * line.size], gutters(line.pieces, 0.2 * line.size)
    while line.right - edges[-1] > _LONGEST * line.size:
        end = edges[-1] + 0.7 * _LONGEST * line.size
        edges.append(max((x for x in spaces if edges[-1] + line.size < x < end), default=end))
    return list(zip(edges, [*edges[1:], line.right + 0.3 * line.size], strict=True))


class Letters:
    """Of one view of a page. A `sample` of lines settles the script and tests the PDF's text."""

    def __init__(
        self, paper: Paper, ocr: Ocr, characters: Sequence[Character], sample: Sequence[Line]
    ) -> None:
        self._paper, self._ocr, self._characters = paper, ocr, characters
        self._boxes, self._is_korean = paper.placed(characters), False
        self._known: dict[Line, list[Letter]] = {}
        if sample and (own := self._from_layer(sample[0])):
            texts = (_text(letters) for letters in (own, ocr.read(paper, sample[0], False)))
            if any(map(is_hangul, _text(own))) or fuzz.ratio(*texts) > 70:
                self.clarity = 1.0
                return
            self._boxes = self._boxes[:0]  # its fonts don't say which letters they draw
        self._known = {line: ocr.read(paper, line, False) for line in sample}
        self.clarity = self._clarity()
        if self.clarity < 0.9:
            latin, self._known = self._known, {line: ocr.read(paper, line, True) for line in sample}
            syllables = sum(
                is_hangul(e.text) and e.probability > 0.9
                for own in self._known.values()
                for e in own
            )
            self._is_korean = syllables > 3 and self._clarity() > self.clarity
            self._known = self._known if self._is_korean else latin
            self.clarity = self._clarity()

    def of(self, line: Line) -> list[Letter]:
        return (
            self._from_layer(line)
            or self._known.get(line)
            or self._ocr.read(self._paper, line, self._is_korean)
        )

    def _clarity(self) -> float:
        """The share of the sample's width that was read surely, roughly."""
        sure = [
            e for own in self._known.values() for e in own if e.probability > 0.9 and e.text != " "
        ]
        width = sum(1.0 if each.text >= "\u3000" else 0.55 for each in sure)
        ems = sum((line.right - line.left) / line.size for line in self._known)
        return min(1.0, width / (0.8 * ems)) if ems else 1.0

    def _from_layer(self, line: Line) -> list[Letter]:
        """None unless every piece that may be prose has a character."""
        if not len(self._boxes):
            return []
        pieces = np.array([(p.left, p.top, p.right, p.bottom) for p in line.pieces])
        x, y = ((self._boxes[:, at] + self._boxes[:, at + 2]) / 2 for at in (0, 1))
        near = np.flatnonzero(
            (line.left <= x) & (x <= line.right) & (line.top <= y) & (y <= line.bottom)
        )
        boxes = self._boxes[near, None]
        shared = np.minimum(boxes[..., 2:], pieces[:, 2:]) - np.maximum(
            boxes[..., :2], pieces[:, :2]
        )
        sizes = np.minimum(boxes[..., 2:] - boxes[..., :2], pieces[:, 2:] - pieces[:, :2])
        touches = (shared >= 0.6 * sizes).all(-1)
        is_prose = np.array(
            [p.math < 0.2 and p.bottom - p.top > 0.3 * line.size for p in line.pieces]
        )
        if (is_prose & ~touches.any(0)).any():
            return []
        own = sorted(near[touches.any(1)].tolist(), key=lambda at: x[at])
        letters = [
            Letter(
                self._characters[at].text.translate(_LIGATURES), x[at], 1.0, self._characters[at]
            )
            for at in own
        ]
        return _with_spaces(_with_accents(letters, line.size))


def _with_accents(letters: Sequence[Letter], size: float) -> list[Letter]:
    """TeX's older fonts draw an accent as a character of its own."""
    plain = [each for each in letters if each.text not in _ACCENTS]
    for accent in (each for each in letters if each.text in _ACCENTS):
        at = min(range(len(plain)), key=lambda at: abs(plain[at].x - accent.x), default=None)
        if at is not None and plain[at].text.isalpha() and abs(plain[at].x - accent.x) < 0.2 * size:
            text = unicodedata.normalize(
                "NFC", plain[at].text.replace("ı", "i") + _ACCENTS[accent.text]
            )
            plain[at] = plain[at]._replace(text=text)
        else:
            plain.append(accent)
    return sorted(plain, key=lambda each: each.x)


def _with_spaces(letters: Sequence[Letter]) -> list[Letter]:
    spaced: list[Letter] = []
    for letter in letters:
        if spaced and letter.font and letter.font.after_space:
            spaced.append(Letter(" ", (spaced[-1].x + letter.x) / 2))
        spaced.append(letter)
    return spaced


def _text(letters: Sequence[Letter]) -> str:
    return re.sub(r"\W", "", "".join(each.text for each in letters))
