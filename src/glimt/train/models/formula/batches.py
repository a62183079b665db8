"""Examples gathered into batches that need little padding."""

import math
import random
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from glimt.decoding import BOS, EOS
from glimt.train.models.formula.examples import Example, prepare
from glimt.train.models.formula.pictures import Pictures
from glimt.train.models.formula.vocabulary import PAD, Vocabulary
from glimt.train.recipe import Batch, Stream

USUAL_TOKENS, _USUAL_CELLS = 44, 170  # of a typical picture
_SORTED_BATCHES = 24
_HEIGHTS = (32, 48, 64, 80, 112, 160, 224, 320, 512)
_WIDTHS = (96, 160, 224, 320, 416, 544, 704, 896, 1152, 1536)


def _examples(
    pictures: Pictures, vocabulary: Vocabulary, glyph_height: float, stream: Stream, reuse: float
) -> Iterator[Example]:
    """Each at a slightly different zoom."""
    rng = random.Random(stream.seed)
    for picture in pictures.stream(stream, reuse):
        if example := prepare(picture, vocabulary, glyph_height * math.exp(rng.gauss(0, 0.07))):
            yield example


def mark_batches(
    pictures: Pictures, vocabulary: Vocabulary, glyph_height: float, size: int, stream: Stream
) -> Iterator[Batch]:
    """Lists of examples of like length, with as many tokens as `size` typical ones."""
    rng, examples = (
        random.Random(stream.seed),
        _examples(pictures, vocabulary, glyph_height, stream, 1),
    )
    while True:
        pool = sorted(
            islice(examples, size * _SORTED_BATCHES), key=lambda example: len(example.tokens)
        )
        groups: dict[int, list[Example]] = defaultdict(list)
        total = sum(len(example.tokens) + 1 for example in pool)
        before = 0
        for example in pool:
            groups[before * _SORTED_BATCHES // total].append(example)
            before += len(example.tokens) + 1
        for group in rng.sample(list(groups.values()), len(groups)):
            yield [rng.sample(group, len(group))]


def cell_batches(
    pictures: Pictures, vocabulary: Vocabulary, glyph_height: float, size: int, stream: Stream
) -> Iterator[Batch]:
    """Ink [B, 1, H, W] in a few shapes, with as many cells as `size` typical pictures; tokens."""
    rng = random.Random(stream.seed)
    waiting: dict[tuple[int, int], list[Example]] = defaultdict(list)
    for example in _examples(pictures, vocabulary, glyph_height, stream, 3):
        rows, columns = example.ink.shape
        shape = _HEIGHTS[bisect_left(_HEIGHTS, rows)], _WIDTHS[bisect_left(_WIDTHS, columns)]
        waiting[shape].append(example)
        if len(waiting[shape]) < max(2, size * _USUAL_CELLS // (math.prod(shape) // 256 + 40)):
            continue
        group = waiting.pop(shape)
        ink = np.zeros((len(group), 1, *shape), np.uint8)
        for canvas, member in zip(ink[:, 0], group, strict=True):
            top, left = (
                rng.randint(0, min(room, 8)) for room in np.subtract(shape, member.ink.shape)
            )
            canvas[top : top + member.ink.shape[0], left : left + member.ink.shape[1]] = member.ink
        labels = [torch.tensor([BOS, *member.tokens, EOS]) for member in group]
        yield torch.from_numpy(ink), pad_sequence(labels, batch_first=True, padding_value=PAD)
