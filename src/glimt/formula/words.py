"""OCR reads the words in a formula that are not plain ASCII.

The formula network spells accented words less well, and only marks the places of characters in
Chinese, Japanese or Korean.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from threading import Lock

import numpy as np
from rapidfuzz.distance import Levenshtein

from glimt.decoding import Generation
from glimt.formula.preprocessing import Gray
from glimt.ocr import models
from glimt.ocr.detection import RotatedBox
from glimt.ocr.recognition import Recogniser

FOREIGN = "[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]"  # slow to compile, and seldom needed
PLACEHOLDER = "〓"  # the printer's mark for a character that the font lacks

_LEGIBLE = 0.5  # the probability at which OCR is believed
_INDEX = 0.7  # the size of an index, in ems


class WordReader:
    """Its networks load when a formula first needs them."""

    def __init__(self, threads: int | None) -> None:
        self._threads, self._loading = threads, Lock()

    def correct(
        self,
        generation: Generation,
        texts: Sequence[str],
        places: Sequence[tuple[float, float]],
        ink: Gray,
        em: float,
    ) -> tuple[Generation, list[str]]:
        """The tokens' probabilities and texts, with a word's on its first token.

        `places` has each token's place in `ink`. A placeholder that can't be read stays, at 0.
        """
        texts, probabilities = list(texts), list(generation.probabilities)
        quotes = [at for at, text in enumerate(texts) if text.strip() == '"']
        for opening, end in zip(quotes[::2], quotes[1::2], strict=False):
            start, word = opening + 1, "".join(texts[opening + 1 : end])
            if word.isascii():
                continue
            is_index = "".join(texts[:opening]).endswith(("_", "^", "_(", "^("))
            letters = [places[at] for at in range(start, end) if texts[at].strip()]
            strip = _strip(letters, size := em * _INDEX if is_index else em, word)
            if set(word) == {PLACEHOLDER}:  # the network miscounts them, but they are square
                word = PLACEHOLDER * round(strip.length / size)
            found, probability = self._read(ink, strip, word)
            if probability > _LEGIBLE:
                texts[start:end] = [found, *[""] * (end - start - 1)]
                probabilities[start:end] = [probability, *[1.0] * (end - start - 1)]
            elif PLACEHOLDER in word:
                probabilities[start] = 0.0
        return replace(generation, probabilities=tuple(probabilities)), texts

    def _read(self, ink: Gray, strip: RotatedBox, word: str) -> tuple[str, float]:
        """By whichever recogniser is surer. Signs that the strip cuts off beside it are dropped."""
        with self._loading:
            recognisers = [self._latin, self._korean] if PLACEHOLDER in word else [self._latin]
        picture = np.dstack([np.pad(~ink, 1, constant_values=255)] * 3)
        readings = [("", 0.0)]
        for recogniser in recognisers:
            glyphs = recogniser.read(picture, strip)
            found = re.search(
                r"[^\W\d_](?:[^\"\\]*[^\W\d_])?", "".join(g.character for g in glyphs)
            )
            if found and _agrees(text := found[0].replace("'", "’"), word):
                own = glyphs[found.start() : found.end()]
                readings.append((text, math.prod(g.probability for g in own if g.character != " ")))
        return max(readings, key=lambda reading: reading[1])

    @cached_property
    def _latin(self) -> Recogniser:
        return Recogniser(models.pp_ocr("rec", self._threads))

    @cached_property
    def _korean(self) -> Recogniser:
        return Recogniser(models.hangul(None, self._threads))


def _agrees(text: str, word: str) -> bool:
    """Whether two readings are of one word, by their lengths and scripts."""
    if PLACEHOLDER in word:
        return bool(re.search(FOREIGN, text)) and abs(len(text) - len(word)) <= 1 + len(word) // 3
    return not text.isascii() and Levenshtein.distance(text, word) <= 1 + len(word) // 3


def _strip(places: Sequence[tuple[float, float]], size: float, word: str) -> RotatedBox:
    """A placeholder's character is square; a letter is about half as wide."""
    xs, ys = np.transpose(places) + 1
    ends = (size if char == PLACEHOLDER else 0.7 * size for char in (word[0], word[-1]))
    left, right = xs.min() - 0.55 * next(ends), xs.max() + 0.55 * next(ends)
    height = (1.2 if PLACEHOLDER in word else 1.3) * size
    return RotatedBox(float(left + right) / 2, float(ys.mean()), float(right - left), height, 0.0)
