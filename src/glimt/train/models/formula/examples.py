"""Training examples: worn pictures as the reader prepares them, with their tokens and marks."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from glimt.formula.preprocessing import BORDER, Gray, pad, scale_glyphs, to_ink
from glimt.synth.formula.alignment import NO_MARK
from glimt.synth.formula.text import tokenize
from glimt.synth.formula.wear import Points
from glimt.train.models.formula.pictures import Picture
from glimt.train.models.formula.vocabulary import Vocabulary

Indices = NDArray[np.int64]

MOST_TOKENS = 600


@dataclass(frozen=True)
class Truth:
    points: Points
    kinds: Indices
    pointers: Indices  # each token's mark


@dataclass(frozen=True)
class Example:
    ink: Gray
    tokens: list[int]
    truth: Truth | None


def prepare(picture: Picture, vocabulary: Vocabulary, glyph_height: float) -> Example | None:
    """By the reader's own preprocessing. None for a blank picture or a very long label."""
    scaled = scale_glyphs(to_ink(picture.gray), glyph_height)
    spellings = [vocabulary.spell(lexeme) for lexeme in tokenize(picture.label)]
    tokens = [token for spelling in spellings for token in spelling]
    if scaled is None or len(tokens) > MOST_TOKENS:
        return None
    if picture.rendering is None or picture.points is None:
        return Example(pad(scaled.ink), tokens, None)
    pointers = []
    for spelling, pointer in zip(spellings, picture.rendering.pointers, strict=True):
        pointers += [NO_MARK] * (len(spelling) - 1) + [pointer]
    points = (picture.points - scaled.box[:2]) / scaled.box[2:] * scaled.ink.shape[::-1] + BORDER
    kinds = np.array([mark.kind for mark in picture.rendering.marks])
    return Example(pad(scaled.ink), tokens, Truth(points, kinds, np.array(pointers)))
