"""Reads the ink of one formula with one of our own releases, at as many zooms as it takes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from glimt.decoding import Generation, greedy
from glimt.errors import DecodingError, InputError
from glimt.formula.graphs import Decoding, Graphs
from glimt.formula.preprocessing import BORDER, Gray, Scaled, scale_glyphs, to_pixels
from glimt.formula.release import Release
from glimt.formula.result import Formula
from glimt.formula.style import restyled
from glimt.formula.text import is_looping, spell, to_formula

if TYPE_CHECKING:
    from glimt.formula.words import WordReader

MAX_TOKENS, MOST_KEYPOINTS = 1023, 600
ZOOMS = (1.0, 1.12, 0.9)
SURE = 0.9  # no more zooms are tried after a reading with this probability
_RIDDLED = 5  # nor after a first with so many doubts, as no zoom gets them all right
_AGREED = 0.5  # nor after two alike whose probabilities add up to this
UNREAD = 0.5  # the probability that a keypoint needed a token, at which it is marked

BLANK = "The picture is blank."

_HOPELESS = 0.1  # of the best probability so far, below which a reading is given up
#: So is one whose probability is below the first, times the second for each of its tokens.
_GIBBERISH, _HALTING = 1e-4, 0.85
_PLAUSIBLE = 0.01  # the confidence of a reading that is worth offering
_UNREAD_INK = "Some ink is not accounted for in the reading: compare it with the picture."
_TOO_LARGE = f"The formula has over {MOST_KEYPOINTS} symbols: crop the picture to a part of it."


@dataclass(frozen=True)
class _Trace:
    """A reading's tokens, and where each stands in the ink. The next zoom takes it as a draft."""

    tokens: Sequence[int]
    places: NDArray[np.float64]


class Recogniser:
    def __init__(self, release: Release, graphs: Graphs, threads: int | None) -> None:
        assert release.glyph_height is not None
        self._pieces, self._glyph_height = release.pieces, release.glyph_height
        self._graphs, self._threads = graphs, threads

    def read(self, ink: Gray, em: float, least: float = 0) -> Formula:
        """The text with the most probability over the zooms tried; its mean is the confidence.

        Only one is tried if its reading has a confidence below `least`.
        """
        readings, errors, trace = [], [], None
        votes: dict[str, float] = defaultdict(float)
        for zoom in ZOOMS:
            floor = _HOPELESS * max([least, *votes.values()])
            try:
                reading, trace = self._read_at(ink, em, zoom, floor, trace)
            except DecodingError as error:
                errors.append(error)
                continue
            readings.append(reading)
            votes[reading.typst] += reading.confidence
            if _is_settled(readings) or readings[0].confidence < least:
                break
        if not readings:
            raise errors[0]
        readings.sort(key=lambda one: (-votes[one.typst], -one.confidence, not one.complete))
        best, *others = readings
        alternatives = dict.fromkeys(one.typst for one in others if one.confidence > _PLAUSIBLE)
        return replace(
            best,
            confidence=votes[best.typst] / (len(readings) + len(errors)),
            alternatives=tuple(text for text in alternatives if text != best.typst),
        )

    @cached_property
    def _words(self) -> "WordReader":
        from glimt.formula.words import WordReader

        return WordReader(self._threads)

    def _read_at(
        self, ink: Gray, em: float, zoom: float, floor: float, earlier: _Trace | None
    ) -> tuple[Formula, _Trace | None]:
        scaled = scale_glyphs(ink, zoom * self._glyph_height, em)
        if scaled is None:
            raise InputError(BLANK)
        decoding = self._graphs.start(to_pixels(scaled.ink))
        if decoding.keypoints >= MOST_KEYPOINTS:
            raise InputError(_TOO_LARGE)
        origin, scale = _placing(scaled)
        if earlier:
            decoding.follow(earlier.tokens, (earlier.places - origin) / scale)
        generation = greedy(
            decoding, MAX_TOKENS, is_looping, lambda count: max(floor, _GIBBERISH * _HALTING**count)
        )
        texts = spell(generation, self._pieces)
        trace = None
        if decoding.places:
            places = origin + scale * decoding.places
            trace = _Trace(generation.tokens, places)
            if not "".join(texts).isascii():
                generation, texts = self._words.correct(generation, texts, places.tolist(), ink, em)
            generation = _with_unread(generation, texts, decoding)
        reading = to_formula(generation, texts)
        if decoding.places and reading.compiles and (decoding.unread()[:, 2] > UNREAD).any():
            reading = replace(reading, warnings=(_UNREAD_INK,))
        return (restyled(reading), trace) if reading.compiles else (reading, earlier or trace)


def _is_settled(readings: Sequence[Formula]) -> bool:
    """Whether another zoom could hardly change the outcome, for the better or the worse."""
    *earlier, last = readings
    if last.confidence >= SURE:
        return True
    if not earlier:
        return len(last.doubts) >= _RIDDLED
    is_confirmed = any(
        one.typst == last.typst and one.confidence + last.confidence > _AGREED for one in earlier
    )
    return is_confirmed or all(map(_is_illegible, readings))


def _is_illegible(reading: Formula) -> bool:
    """One that only fails to compile may be a bracket away from being right."""
    return reading.confidence < _PLAUSIBLE if reading.compiles else not reading.complete


def _with_unread(generation: Generation, texts: Sequence[str], decoding: Decoding) -> Generation:
    """A glyph that no token pointed at makes the nearest token less probable."""
    shown = [at for at, text in enumerate(texts) if text.strip()]
    places, probabilities = np.array(decoding.places)[shown], list(generation.probabilities)
    for x, y, needed in decoding.unread().tolist() if shown else ():
        probabilities[shown[np.hypot(*(places - (x, y)).T).argmin()]] *= 1 - needed
    return replace(generation, probabilities=tuple(probabilities))


def _placing(scaled: Scaled) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The origin and the scale, as x and y, from a keypoint's place to that in the given ink."""
    scale = np.divide(scaled.box[2:], scaled.ink.shape[::-1])
    return scaled.box[:2] + (0.5 - BORDER) * scale, scale
