"""Examples gathered into tensors that need little padding. This runs in the data workers."""

import math
import random
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from glimt.decoding import BOS, EOS
from glimt.formula.preprocessing import BORDER, MAX_WIDTH
from glimt.formula.recognising import MOST_KEYPOINTS
from glimt.synth.formula.alignment import NO_KEYPOINT, UNMATCHED
from glimt.train.models.formula.data import Example, PictureSource, prepare
from glimt.train.models.formula.vision import STRIDE
from glimt.train.models.formula.vocabulary import PAD, Vocabulary
from glimt.train.recipe import Batch, Stream

USUAL_TOKENS, _USUAL_GRID = 44, 170  # of a typical picture
LEAST_MOSAIC_HEIGHT = 96

#: The upper ends of the buckets, in tokens and in keypoints.
_LENGTHS = [round(12 * 1.125**step) for step in range(35)]
_COUNTS = [round(10 * 1.2**step) for step in range(24)]
_USUAL_LENGTH = 52  # of a typical picture's bucket
_LARGE_BATCH, _SHORTEST = 96, 30
_MOSAIC_WIDTH = MAX_WIDTH + 2 * BORDER
_GAP = 3 * STRIDE  # the detector's largest dilation; with a border it also hides the close crop
_BY_EM_SHARE = 0.5  # of the pictures are scaled by their true type size, not by their ink
_SPARE = 1.1  # room for false detections
_HEIGHTS = (32, 48, 64, 80, 112, 160, 224, 320, 512)
_WIDTHS = (96, 160, 224, 320, 416, 544, 704, 896, 1152, 1536)


class KeypointBatch(NamedTuple):
    """B pictures with N slots for keypoints each. Its shapes fix those of the whole step."""

    tokens: Tensor  # [B, T], from BOS to EOS
    pointers: Tensor  # [B, T]: each token's true keypoint, NO_KEYPOINT or UNMATCHED
    mosaic: Tensor  # [H, W]: the ink of all the pictures, as bytes
    owners: Tensor  # [H / STRIDE, W / STRIDE]: 1 + the picture that lies there, or 0
    origins: Tensor  # [B, 2]: x and y of each picture in the mosaic
    points: Tensor  # [B, N, 2]: x and y of the true keypoints in their picture
    classes: Tensor  # [B, N]
    counts: Tensor  # [B]: the true keypoints; for a user's picture, the slots kept for it
    synthetic: int  # so many pictures come first, and have true keypoints
    capacity: int  # the keypoints that all pictures together may have
    draw: float  # uniform from 0 to 1, for what is done with only some batches

    @property
    def scale(self) -> int:
        """`capacity` down to a power of two: samples sized by it have one shape in most steps."""
        return 1 << (self.capacity.bit_length() - 1)


def _examples(
    source: PictureSource, vocabulary: Vocabulary, glyph_height: float, stream: Stream, reuse: float
) -> Iterator[Example]:
    """Each at a slightly different zoom."""
    rng = random.Random(f"zoom/{stream.seed}")
    for picture in source.stream(stream, reuse):
        height = glyph_height * math.exp(rng.gauss(0, 0.08))
        em = picture.em if rng.random() < _BY_EM_SHARE or not picture.rendering else None
        if example := prepare(picture, vocabulary, height, em):
            yield example


def keypoint_batches(
    source: PictureSource, vocabulary: Vocabulary, glyph_height: float, size: int, stream: Stream
) -> Iterator[Batch]:
    """Examples with like numbers of tokens and keypoints; as many tokens as `size` typical ones."""
    rng = random.Random(stream.seed)
    # Large batches are for a GPU, which doesn't mind padding. Narrow buckets would seldom fill.
    is_large = size >= _LARGE_BATCH
    lengths, counts = (_LENGTHS[::-4][::-1], []) if is_large else (_LENGTHS, _COUNTS)
    waiting: dict[tuple[int, int], list[Example]] = defaultdict(list)
    for example in _examples(source, vocabulary, glyph_height, stream, 1):
        length = bisect_left(lengths, len(example.tokens) + 1)
        bucket = length, bisect_left(counts, _slots(example))
        waiting[bucket].append(example)
        if len(waiting[bucket]) >= round(
            size * _USUAL_LENGTH / max(lengths[length], _SHORTEST * is_large)
        ):
            yield collate(waiting.pop(bucket), rng.random())


def _slots(example: Example) -> int:
    """Its true keypoints, or a generous guess where nobody knows them."""
    if example.keypoints:
        return len(example.keypoints.classes)
    return min(2 * len(example.tokens) + 8, MOST_KEYPOINTS)


def collate(examples: Sequence[Example], draw: float = 0.0) -> KeypointBatch:
    examples = sorted(examples, key=lambda example: example.keypoints is None)
    counts = [_slots(example) for example in examples]
    slots = _round_up(int(_SPARE * max(counts)) + 3, 4) - 1  # the network adds one
    tokens = _padded_tokens(examples)
    pointers = np.full(tokens.shape, UNMATCHED)
    points = np.zeros((len(examples), slots, 2), np.float32)
    classes = np.zeros((len(examples), slots), np.int64)
    for row, example in enumerate(examples):
        pointers[row, [0, len(example.tokens) + 1]] = NO_KEYPOINT
        if keypoints := example.keypoints:
            pointers[row, 1 : len(example.tokens) + 1] = keypoints.pointers
            last = np.subtract(example.ink.shape[::-1], 0.5)
            points[row, : counts[row]] = keypoints.points.clip(0, last)
            classes[row, : counts[row]] = keypoints.classes

    origins, height = _pack([example.ink.shape for example in examples])
    mosaic = np.zeros((max(_round_up(height, 32), LEAST_MOSAIC_HEIGHT), _MOSAIC_WIDTH), np.uint8)
    owners = np.zeros(np.floor_divide(mosaic.shape, STRIDE), np.int32)
    for row, (example, (left, top)) in enumerate(zip(examples, origins, strict=True)):
        bottom, right = top + example.ink.shape[0], left + example.ink.shape[1]
        mosaic[top:bottom, left:right] = example.ink
        owners[top // STRIDE : bottom // STRIDE, left // STRIDE : right // STRIDE] = 1 + row
    return KeypointBatch(
        tokens=tokens,
        pointers=torch.from_numpy(pointers),
        mosaic=torch.from_numpy(mosaic),
        owners=torch.from_numpy(owners),
        origins=torch.tensor(origins),
        points=torch.from_numpy(points),
        classes=torch.from_numpy(classes),
        counts=torch.tensor(counts),
        synthetic=sum(example.keypoints is not None for example in examples),
        capacity=_round_up(int(_SPARE * sum(counts)), 48),
        draw=draw,
    )


def _pack(shapes: Sequence[tuple[int, ...]]) -> tuple[list[tuple[int, int]], int]:
    """Each picture's x and y in a mosaic, and its height. First fit, tallest first."""
    origins, height = [(0, 0)] * len(shapes), 0
    free: list[tuple[int, int, int, int]] = []  # left, top, rows, columns
    for index in sorted(range(len(shapes)), key=shapes.__getitem__, reverse=True):
        rows, columns = (side + _GAP for side in shapes[index])
        box = next((box for box in free if box[2] >= rows and box[3] >= columns), None)
        if box is None:
            box, height = (0, height, rows, _MOSAIC_WIDTH + _GAP), height + rows
        else:
            free.remove(box)
        left, top = origins[index] = box[:2]
        free.append((left, top + rows, box[2] - rows, columns))
        free.append((left + columns, top, box[2], box[3] - columns))
    return origins, height - _GAP


def _round_up(count: int, step: int) -> int:
    """Few distinct shapes, because oneDNN and cuDNN compile a kernel for each."""
    while 16 * step < count:
        step *= 2
    return -(-count // step) * step


def _padded_tokens(examples: Sequence[Example]) -> Tensor:
    tokens = np.full((len(examples), 2 + max(len(example.tokens) for example in examples)), PAD)
    for row, example in zip(tokens, examples, strict=True):
        row[: len(example.tokens) + 2] = [BOS, *example.tokens, EOS]
    return torch.from_numpy(tokens)


def grid_batches(
    source: PictureSource, vocabulary: Vocabulary, glyph_height: float, size: int, stream: Stream
) -> Iterator[Batch]:
    """Ink [B, 1, H, W] in a few shapes, with the area of `size` typical pictures; and tokens."""
    rng = random.Random(stream.seed)
    waiting: dict[tuple[int, int], list[Example]] = defaultdict(list)
    for example in _examples(source, vocabulary, glyph_height, stream, 3):
        rows, columns = example.ink.shape
        shape = _HEIGHTS[bisect_left(_HEIGHTS, rows)], _WIDTHS[bisect_left(_WIDTHS, columns)]
        waiting[shape].append(example)
        if len(waiting[shape]) < max(2, size * _USUAL_GRID // (math.prod(shape) // 256 + 40)):
            continue
        group = waiting.pop(shape)
        ink = np.zeros((len(group), 1, *shape), np.uint8)
        for canvas, member in zip(ink[:, 0], group, strict=True):
            top, left = (
                rng.randint(0, min(room, 8)) for room in np.subtract(shape, member.ink.shape)
            )
            canvas[top : top + member.ink.shape[0], left : left + member.ink.shape[1]] = member.ink
        yield torch.from_numpy(ink), _padded_tokens(group)
