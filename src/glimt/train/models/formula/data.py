"""Labelled formula pictures, synthetic or the user's own, and the examples made from them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from glimt.errors import InputError
from glimt.formula.cleaning import clean, is_blank
from glimt.formula.compiler import problem
from glimt.formula.preprocessing import BORDER, Gray, guess_em, pad, scale_glyphs, to_ink
from glimt.formula.words import FOREIGN, PLACEHOLDER
from glimt.images import open_image
from glimt.layout.reader import LayoutReader
from glimt.synth.formula.alignment import NO_KEYPOINT
from glimt.synth.formula.faces import installed_faces
from glimt.synth.formula.generator import Picture, generate
from glimt.synth.formula.text import Sampler, tokenize
from glimt.synth.formula.typesetting import Typesetter
from glimt.synth.rng import Rng
from glimt.train.data import VALIDATION_SEED, UserData, read_examples
from glimt.train.models.formula.vocabulary import Vocabulary
from glimt.train.recipe import Options, Stream

_MOST_TOKENS = 600


@dataclass(frozen=True)
class Keypoints:
    points: NDArray[np.floating]  # rows of x and y
    classes: list[int]
    pointers: list[int]  # each token's keypoint, NO_KEYPOINT or UNMATCHED


@dataclass(frozen=True)
class Example:
    """A picture as the reader prepares it. Only a synthetic one has keypoints."""

    ink: Gray
    tokens: list[int]
    keypoints: Keypoints | None


class PictureSource:
    """Making one checks the user's fonts and pictures, and names the first that is bad."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.faces = installed_faces(options.fonts)
        examples = read_examples(options.data, "typst", partial(_read, LayoutReader()))
        self.user = UserData.split(examples, options.data_share)

    def stream(self, stream: Stream, reuse: float = 1) -> Iterator[Picture]:
        return self.user.mix(Rng(stream.seed), self._synthetic(stream, self.options.reuse or reuse))

    def validation(self, count: int) -> list[Picture]:
        """Synthetic pictures that no run trains on; always the same ones."""
        return list(islice(self._synthetic(Stream(VALIDATION_SEED), 1), count))

    def _synthetic(self, stream: Stream, reuse: float) -> Iterator[Picture]:
        sampler = Sampler(self.options.corpus, stream.seed, stream.shard, stream.shards)
        typesetter = Typesetter(self.options.fonts, self.faces)
        yield from generate(sampler, typesetter, Rng(f"pictures/{stream.seed}"), reuse)


def _read(layouts: LayoutReader, path: Path, label: str) -> Picture:
    """With the size of type that the reader will find in it."""
    label = " ".join(label.split())
    if cause := problem(label) if label else "The formula is empty.":
        raise InputError(cause)
    gray = clean(open_image(path))
    if is_blank(gray):
        raise InputError("The picture is blank.")
    ink = to_ink(gray)
    layout = next(layouts.views(ink, guess_em(ink)))
    return Picture(gray, label, em=layout.em * float(np.hypot(*layout.to_source[:2, 0])))


def prepare(
    picture: Picture, vocabulary: Vocabulary, glyph_height: float, em: float | None = None
) -> Example | None:
    """By the reader's own preprocessing. None for a blank picture or a very long label."""
    ink = to_ink(picture.gray)
    scaled = scale_glyphs(ink, glyph_height, em or guess_em(ink))
    label = re.sub(FOREIGN, PLACEHOLDER, picture.label)
    spellings = [vocabulary.spell(lexeme) for lexeme in tokenize(label)]
    tokens = [token for spelling in spellings for token in spelling]
    if scaled is None or len(tokens) > _MOST_TOKENS:
        return None
    if picture.rendering is None or picture.points is None:
        return Example(pad(scaled.ink), tokens, None)
    pointers = []
    for spelling, pointer in zip(spellings, picture.rendering.pointers, strict=True):
        pointers += [NO_KEYPOINT] * (len(spelling) - 1) + [pointer]
    points = (picture.points - scaled.box[:2]) / scaled.box[2:] * scaled.ink.shape[::-1] + BORDER
    classes = [keypoint.kind for keypoint in picture.rendering.keypoints]
    return Example(pad(scaled.ink), tokens, Keypoints(points, classes, pointers))
