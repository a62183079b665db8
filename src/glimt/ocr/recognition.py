"""Reads one line of text, with PP-OCR's recogniser, the Korean one, or both."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from glimt.ocr.detection import Pixels, RotatedBox
from glimt.runtime import Graph

HEIGHT, NARROWEST, WIDEST = 48, 32, 2400
DOUBTFUL = 0.8  # the chance that all of a line is right, below which it may be read again
STRETCH = 1.3  # of its width, for that second reading
FAINT_SPACE = 0.2  # the recogniser drops spaces, so it is believed at less than even odds


class Glyph(NamedTuple):
    """A character, its probability, and its place as a fraction of the line's length."""

    character: str
    probability: float
    place: float


class Recogniser:
    """A CTC line recogniser with RapidOCR's signature; its alphabet is in its metadata.

    If it has a second output, the column before the space's stands for the class that that names.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        alphabet = graph.metadata["character"]
        self._classes = ["", *alphabet.splitlines(), " "]

    def read(
        self, picture: Pixels, strip: RotatedBox, *, close: bool = False, stretch: float = 1
    ) -> list[Glyph]:
        """The characters in one strip of a BGR picture; `prepare` explains the options."""
        levels = prepare(picture, strip, close=close, stretch=stretch)
        (frames,), *rare = self._graph.run({"x": levels}).values()
        best = frames.argmax(1)
        # Where the odds are split between like characters, the blank wins with less than half.
        split = np.flatnonzero((best == 0) & (frames[:, 0] < 0.5))
        best[split] = frames[split, 1:].argmax(1) + 1
        space = frames.shape[1] - 1
        best[(best == 0) & (frames[:, space] > FAINT_SPACE)] = space
        classes = np.where(best == space - 1, rare[0], best) if rare else best
        labels = np.where(best == space, len(self._classes) - 1, classes).tolist()
        odds = frames[np.arange(len(best)), best].tolist()
        starts = [at for at, (a, b) in enumerate(pairwise([-1, *labels, -1])) if a != b]
        glyphs = [
            Glyph(self._classes[labels[start]], max(odds[start:end]), (start + end) / 2 / len(odds))
            for start, end in pairwise(starts)
            if labels[start]
        ]
        return _numbers_apart(_without_echoes(glyphs, 1.6 / len(frames)))

    def reread(
        self, picture: Pixels, strip: RotatedBox, first: Sequence[Glyph], *, close: bool = False
    ) -> list[Glyph]:
        """The clearer of a first reading and one of the strip drawn wider."""
        second = self.read(picture, strip, close=close, stretch=STRETCH)
        before, after = (sum(g.character.isalnum() for g in each) for each in (first, second))
        is_whole = after >= before  # a lost letter leaves no doubt behind
        return second if is_whole and _clarity(second) > _clarity(first) else list(first)


def is_doubtful(glyphs: Sequence[Glyph]) -> bool:
    """Whether these are words that are worth a second reading."""
    return sum(glyph.character.isalpha() for glyph in glyphs) > 2 and _clarity(glyphs) < DOUBTFUL


def _clarity(glyphs: Sequence[Glyph]) -> float:
    return math.prod(glyph.probability for glyph in glyphs if glyph.character.isalnum())


def prepare(
    picture: Pixels, strip: RotatedBox, *, close: bool = False, stretch: float = 1
) -> NDArray[np.float32]:
    """A recogniser's input for one strip.

    `close` cuts tighter, widens and sharpens, as dense Hangul needs. `stretch` scales the width.
    """
    width = round(HEIGHT * stretch * (1.25 if close else 1) * strip.length / strip.height / 8) * 8
    if close:
        x, y = strip.point(0.5, 0.54)
        strip = RotatedBox(x, y, strip.length, 0.87 * strip.height, strip.angle)
    crop = _cut(picture, strip, min(max(width, NARROWEST), WIDEST))
    if close:
        blurred = cv2.GaussianBlur(crop, (0, 0), 2)
        crop = np.asarray(cv2.addWeighted(crop, 1.8, blurred, -0.8, 0), np.uint8)
    return np.array(cv2.split(crop), np.float32)[None] / np.float32(127.5) - 1


def _without_echoes(glyphs: list[Glyph], reach: float) -> list[Glyph]:
    """Two syllables in neighbouring frames are two guesses at one; the likelier stays."""
    kept: list[Glyph] = []
    for glyph in glyphs:
        last = kept[-1] if kept else None
        if (
            not (last and is_hangul(last.character) and is_hangul(glyph.character))
            or glyph.place - last.place > reach
        ):
            kept.append(glyph)
        elif glyph.probability > last.probability:
            kept[-1] = glyph
    return kept


def _numbers_apart(glyphs: list[Glyph]) -> list[Glyph]:
    """Digits are evenly spaced, so a wide step between two is a space that was not read."""
    steps = {
        index: after.place - before.place
        for index, (before, after) in enumerate(pairwise(glyphs), 1)
        if before.character.isdigit() and after.character.isdigit()
    }
    usual = statistics.median(steps.values()) if len(steps) > 2 else 1
    for index, step in reversed(steps.items()):
        if step > 1.9 * usual:
            glyphs.insert(index, Glyph(" ", 1.0, glyphs[index].place - step / 2))
    return glyphs


def is_hangul(character: str) -> bool:
    """Whether this is a Hangul syllable, or the company sign that is printed as one."""
    return "가" <= character <= "힣" or character == "㈜"


def merge(korean: list[Glyph], latin: list[Glyph], cell: float) -> list[Glyph]:
    """One line from two readings: Hangul from the first, and what lies between from the second.

    `cell` is the line's height as a fraction of its length, which is about one syllable's width.
    """
    latin = [glyph for glyph in latin if glyph.character.isascii() or glyph.character in "₩×"]
    syllables = [
        glyph
        for glyph in korean
        if is_hangul(glyph.character) and not _outvoted(glyph, latin, 0.3 * cell)
    ]
    merged: list[Glyph] = []
    edges = [None, *syllables, None]
    for before, after in pairwise(edges):
        start, end = before.place if before else -1.0, after.place if after else 2.0
        ours = [glyph for glyph in korean if start < glyph.place < end]
        theirs = [g for g in latin if start + 0.25 * cell < g.place < end - 0.25 * cell]
        merged += _between(ours, theirs)
        merged += [after] if after else []
    return merged


def _outvoted(syllable: Glyph, latin: list[Glyph], reach: float) -> bool:
    """Whether a doubtful syllable lies on what the stronger recogniser is sure is not Hangul."""
    return syllable.probability < 0.6 and any(
        abs(glyph.place - syllable.place) < reach
        and glyph.probability > 0.95
        and glyph.character.isalnum()
        for glyph in latin
    )


def _between(ours: list[Glyph], theirs: list[Glyph]) -> list[Glyph]:
    """The better reading of a stretch without Hangul."""

    def weight(glyphs: list[Glyph]) -> float:
        return sum(g.probability - 0.6 for g in glyphs if g.character != " ")

    if all(glyph.character == " " for glyph in ours) and weight(theirs) < 0.7:
        return ours[:1]
    ours = [glyph for glyph in ours if not is_hangul(glyph.character)]
    if weight(ours) > weight(theirs) + 0.15:
        return ours
    lead = ours[:1] if ours and ours[0].character == " " else []
    trail = ours[-1:] if ours and ours[-1].character == " " else []
    return lead + theirs + trail


def _cut(picture: Pixels, strip: RotatedBox, width: int) -> Pixels:
    """The strip, level and at the recogniser's height."""
    across, down = max(2, round(strip.length)), max(2, round(strip.height))
    corners = np.array([strip.point(0, 0), strip.point(1, 0), strip.point(0, 1)], np.float32)
    target = np.array([(0, 0), (across, 0), (0, down)], np.float32)
    level = cv2.warpAffine(
        picture,
        cv2.getAffineTransform(corners - 0.5, target - 0.5),
        (across, down),
        flags=cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REPLICATE,
    )
    resampling = cv2.INTER_AREA if down > HEIGHT else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(level, (width, HEIGHT), interpolation=resampling), np.uint8)
