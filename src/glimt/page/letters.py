"""The characters of a line: a PDF's own where they account for its ink, else OCR's."""

import re
from collections.abc import Sequence
from functools import cached_property
from threading import Lock

import numpy as np
from rapidfuzz import fuzz

from glimt.layout.pieces import bounds
from glimt.ocr import models
from glimt.ocr.detection import RotatedBox
from glimt.ocr.recognition import Glyph, Recogniser, is_hangul, merge
from glimt.page.layer import Layer, Letter
from glimt.page.lines import Line, gutters
from glimt.page.paper import Paper

#: Of the strip that OCR reads, and its middle over the baseline; in ems.
_HEIGHT, _MIDDLE = 1.4, 0.27
_LONGEST = 60  # ems in one strip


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
        middle, height = _strip(line, paper.em)
        letters = []
        for start, end in _stretches(line):
            strip = RotatedBox(
                (start + end) / 2 - left,
                middle - top,
                end - start,
                height,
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


def _strip(line: Line, em: float) -> tuple[float, float]:
    """Its middle and its height. Stacked strokes, as in Korean, pass for smaller type."""
    middle, half = line.baseline - _MIDDLE * line.size, _HEIGHT * line.size / 2
    _, top, _, bottom = bounds([piece for piece in line.pieces if piece.math < 0.3] or line.pieces)
    if bottom - top > 1.25 * max(em, line.size):  # it has limits, or a fraction
        return middle, 2 * half
    margin = 0.1 * (bottom - top)
    start, end = min(middle - half, top - margin), max(middle + half, bottom + margin)
    return (start + end) / 2, end - start


def _stretches(line: Line) -> list[tuple[float, float]]:
    """A long line is cut between words."""
    edges, spaces = [line.left - 0.3 * line.size], gutters(line.pieces, 0.2 * line.size)
    while line.right - edges[-1] > _LONGEST * line.size:
        end = edges[-1] + 0.7 * _LONGEST * line.size
        edges.append(max((x for x in spaces if edges[-1] + line.size < x < end), default=end))
    return list(zip(edges, [*edges[1:], line.right + 0.3 * line.size], strict=True))


class Letters:
    """Of one view of a page. A `sample` of lines settles the script and tests the PDF's text."""

    def __init__(self, paper: Paper, ocr: Ocr, layer: Layer, sample: Sequence[Line]) -> None:
        self._paper, self._ocr, self._is_korean = paper, ocr, False
        self._layer: Layer | None = layer
        self._known: dict[Line, list[Letter]] = {}
        if sample and (own := layer.letters(sample[0])):
            if (
                _is_foreign(own)
                or fuzz.ratio(_text(own), _text(ocr.read(paper, sample[0], False))) > 70
            ):
                self.clarity = 1.0
                return
            self._layer = None  # its fonts don't say which letters they draw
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
            (self._layer and self._layer.letters(line))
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


def _is_foreign(letters: Sequence[Letter]) -> bool:
    """Whether a PDF's text is in an alphabet that OCR can't check, and reads from the left."""
    text = _text(letters)
    return any(map(is_hangul, text)) or 2 * len(re.findall("[\u0370-\u058f]", text)) > len(text)


def _text(letters: Sequence[Letter]) -> str:
    return re.sub(r"\W", "", "".join(each.text for each in letters))
