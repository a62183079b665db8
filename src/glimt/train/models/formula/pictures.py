"""Labelled formula pictures for training: typeset and worn, or the user's own."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from glimt.errors import InputError
from glimt.formula.cleaning import clean, is_blank
from glimt.formula.compiler import problem
from glimt.formula.preprocessing import Gray
from glimt.images import open_image
from glimt.jsonl import read_rows
from glimt.synth.formula.text import Sampler
from glimt.synth.formula.typesetting import Rendering, Typesetter, font_weights
from glimt.synth.formula.wear import Points, wear
from glimt.train.recipe import Options, Stream

_PER_DOCUMENT = 16
_POOL = 4000  # renderings kept for wearing again
_VALIDATION, _VALIDATION_SEED = 128, 2**32


@dataclass(frozen=True)
class Picture:
    """Dark ink on light paper. Only a synthetic picture knows its marks."""

    gray: Gray
    label: str
    rendering: Rendering | None = None
    points: Points | None = None


class Pictures:
    def __init__(self, options: Options) -> None:
        """Checks the user's fonts and pictures, naming the first that is bad."""
        self.options = options
        self.weights = font_weights(options.fonts)
        self.own = [row for path in options.data for row in _labelled(path)]
        self.own_share = options.data_share if self.own else 0

    def stream(self, stream: Stream, reuse: float = 1) -> Iterator[Picture]:
        rng = random.Random(stream.seed)
        synthetic = self._synthetic(stream, self.options.reuse or reuse, rng)
        while True:
            yield (
                _opened(*rng.choice(self.own)) if rng.random() < self.own_share else next(synthetic)
            )

    def validation(self) -> list[Picture]:
        """The same pictures every time, mixed as in training; the user's own are not held out."""
        return list(islice(self.stream(Stream(_VALIDATION_SEED)), _VALIDATION))

    def _synthetic(self, stream: Stream, reuse: float, rng: random.Random) -> Iterator[Picture]:
        sampler = Sampler(self.options.corpus, stream.seed, stream.shard, stream.shards)
        typesetter = Typesetter(self.options.fonts, self.weights)
        pool: list[Rendering] = []
        while True:
            fresh = typesetter.typeset([sampler.sample() for _ in range(_PER_DOCUMENT)], rng)
            pool = pool[-_POOL:] + fresh
            for rendering in fresh + rng.choices(pool, k=round(len(fresh) * (reuse - 1))):
                points = np.array([(mark.x, mark.y) for mark in rendering.marks])
                gray, points = wear(rendering.ink, rendering.em, points, rng.choice(pool).ink, rng)
                yield Picture(gray, rendering.label, rendering, points)


def _labelled(path: Path) -> Iterator[tuple[Path, str]]:
    """Rows of `image` and `typst`, from a file or from a folder's labels.jsonl."""
    for line, row in read_rows(
        path / "labels.jsonl" if path.is_dir() else path, ("image", "typst")
    ):
        image, label = line.resolve(row["image"]), " ".join(row["typst"].split())
        try:
            if cause := problem(label) if label else "The formula is empty.":
                raise InputError(cause)
            _opened(image, label)
        except InputError as error:
            raise line.error(f"can't be trained on ({str(error).rstrip('.')})") from None
        yield image, label


def _opened(path: Path, label: str) -> Picture:
    gray = clean(open_image(path))
    if is_blank(gray):
        raise InputError("The picture is blank.")
    return Picture(gray, label)
