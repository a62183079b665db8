"""A picture to its lines of text, whichever way up it lies and in either script."""

from __future__ import annotations

import cmath
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from glimt.ocr.detection import Pixels, RotatedBox, detect_coarse, main_direction, refine
from glimt.ocr.recognition import Glyph, Recogniser, is_doubtful, is_hangul, merge
from glimt.runtime import Graph

ASKEW = math.radians(12)  # beyond this the detector does better on a levelled picture
SAMPLE = 8  # lines that settle the script and which way is up
HEAD = 5  # lines at the top, where the seller's name stands and no sum checks a letter
CLEAR = 0.9  # the probability of a character that is beyond doubt
SYLLABLE_GAP = 1.0  # line heights between two characters, from which a syllable may lie there


@dataclass(frozen=True)
class Line:
    """A run of text and where it lies."""

    strip: RotatedBox
    glyphs: tuple[Glyph, ...]

    @property
    def text(self) -> str:
        """The characters, in reading order."""
        return "".join(glyph.character for glyph in self.glyphs)


class LineReader:
    """The three networks. It keeps no state between pictures, so threads may share it."""

    def __init__(self, detector: Graph, latin: Graph, korean: Graph) -> None:
        self._detector = detector
        self._latin, self._korean = Recogniser(latin), Recogniser(korean)

    def read(self, picture: Pixels) -> list[Line]:
        """The lines of a BGR picture, in no particular order."""
        strips = sorted(self._find(picture), key=lambda s: -min(s.length / s.height, 12))
        sample = _spread(strips)
        readings, korean = self._try(picture, sample)
        if _clear_share(readings) < 0.85:
            turned, turned_korean = self._try(picture, [_half_turn(strip) for strip in sample])
            if _clear_count(turned) > _clear_count(readings):
                strips, readings, korean = list(map(_half_turn, strips)), turned, turned_korean
        known = {x.strip: x for x in readings if not (korean and is_doubtful(x.glyphs))}
        lines = [known.get(strip) or self._line(picture, strip, korean) for strip in strips]
        lines = list(filter(_is_legible, lines))
        return lines if korean else self._with_head_reread(picture, lines)

    def _find(self, picture: Pixels) -> list[RotatedBox]:
        strips = detect_coarse(self._detector, picture)
        direction = main_direction(strips)
        if abs(direction) < ASKEW:
            return refine(self._detector, picture, strips)
        level, back = _levelled(picture, direction)
        found = []
        for strip in refine(self._detector, level, detect_coarse(self._detector, level)):
            x, y = back @ (strip.x, strip.y, 1)
            found.append(replace(strip, x=float(x), y=float(y), angle=strip.angle + direction))
        return found

    def _try(self, picture: Pixels, strips: Sequence[RotatedBox]) -> tuple[list[Line], bool]:
        """Read a few lines with both recognisers, and say whether they are Korean."""
        latin = [self._latin.read(picture, strip) for strip in strips]
        both = [
            _tidy(strip, own)
            if _is_plain_latin(strip, own)
            else _merged(strip, self._korean.read(picture, strip, close=True), own)
            for strip, own in zip(strips, latin, strict=True)
        ]
        glyphs = [glyph for line in both for glyph in line.glyphs]
        syllables = sum(is_hangul(g.character) and g.probability > CLEAR for g in glyphs)
        # The Korean recogniser finds a few sure syllables in Chinese and Japanese too.
        others = sum(
            "\u3040" <= g.character <= "\u9fff" and g.probability > CLEAR
            for own in latin
            for g in own
        )
        if syllables >= min(4, 1 + len(glyphs) // 10) and syllables > others:
            return both, True
        return list(map(_tidy, strips, latin)), False

    def _line(self, picture: Pixels, strip: RotatedBox, korean: bool) -> Line:
        if not korean:
            return _tidy(strip, self._latin.read(picture, strip))
        glyphs = self._korean.read(picture, strip, close=True)
        if is_doubtful(glyphs) and any(is_hangul(glyph.character) for glyph in glyphs):
            glyphs = self._korean.reread(picture, strip, glyphs, close=True)
        line = _tidy(strip, glyphs)
        if re.fullmatch(r"(?=.*[가-힣])[가-힣 :/.,()\[\]※*]+", line.text):
            return line  # the costly recogniser would have nothing to add
        return _merged(strip, glyphs, self._latin.read(picture, strip))

    def _with_head_reread(self, picture: Pixels, lines: list[Line]) -> list[Line]:
        """PP-OCR's recogniser costs too much to read every doubtful line twice."""
        along = sum(cmath.rect(line.strip.length, line.strip.angle) for line in lines)
        head = sorted(lines, key=lambda x: x.strip.y * along.real - x.strip.x * along.imag)[:HEAD]
        again = {
            line.strip: _tidy(line.strip, self._latin.reread(picture, line.strip, line.glyphs))
            for line in head
            if is_doubtful(line.glyphs)
        }
        return [again.get(line.strip, line) for line in lines]


def _merged(strip: RotatedBox, korean: list[Glyph], latin: list[Glyph]) -> Line:
    return _tidy(strip, merge(korean, latin, strip.height / strip.length))


def _is_plain_latin(strip: RotatedBox, glyphs: Sequence[Glyph]) -> bool:
    """Whether clear ASCII fills the strip. Hangul would leave a gap, or be misread."""
    printed = [glyph for glyph in glyphs if glyph.character != " "]
    gap = np.diff([0, *(glyph.place for glyph in printed), 1]).max() * strip.length / strip.height
    return gap < SYLLABLE_GAP and all(
        g.character.isascii() and g.probability > CLEAR for g in printed
    )


def _spread(strips: list[RotatedBox]) -> list[RotatedBox]:
    """A sample from all over the page, of the longer half of the strips (which come first)."""
    longer = sorted(strips[: max(SAMPLE, len(strips) // 2)], key=lambda strip: strip.x + strip.y)
    return longer[:: max(1, len(longer) // SAMPLE)][:SAMPLE]


def _half_turn(strip: RotatedBox) -> RotatedBox:
    return replace(strip, angle=strip.angle + math.pi)


def _levelled(picture: Pixels, direction: float) -> tuple[Pixels, np.ndarray]:
    """The picture turned so that `direction` points right, and the map back from it."""
    height, width = picture.shape[:2]
    cos, sin = math.cos(direction), math.sin(direction)
    size = np.array([width * abs(cos) + height * abs(sin), width * abs(sin) + height * abs(cos)])
    turn = np.array([[cos, -sin], [sin, cos]])
    back = np.column_stack([turn, np.array([width, height]) / 2 - turn @ size / 2])
    level = cv2.warpAffine(
        picture,
        back,
        (round(size[0]), round(size[1])),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderValue=cv2.mean(picture),
    )
    return np.asarray(level, np.uint8), back


def _tidy(strip: RotatedBox, glyphs: Sequence[Glyph]) -> Line:
    """A line with single spaces, and none at its ends."""
    kept: list[Glyph] = []
    for glyph in glyphs:
        if not glyph.character.isspace():
            kept.append(glyph)
        elif kept and kept[-1].character != " ":
            kept.append(Glyph(" ", 1.0, glyph.place))
    return Line(strip, tuple(kept[:-1] if kept and kept[-1].character == " " else kept))


def _clear_count(lines: Sequence[Line]) -> int:
    return sum(g.probability > CLEAR and g.character.isalnum() for x in lines for g in x.glyphs)


def _clear_share(lines: Sequence[Line]) -> float:
    """The clear characters among those read, or among those there is room for if that is more."""
    read = sum(glyph.character.isalnum() for line in lines for glyph in line.glyphs)
    room = sum(0.8 * line.strip.length / line.strip.height for line in lines)
    return _clear_count(lines) / max(read, room, 1)


def _is_legible(line: Line) -> bool:
    """False for noise, and for a dashed rule that was read as one letter over and over."""
    if re.search(r"([^\x00-\x7f])\1{3}", line.text) and not re.search(r"[A-Za-z]{3}", line.text):
        return False
    return sum(glyph.probability - 0.4 for glyph in line.glyphs) > 0
