"""Synthetic captures as the tensors of a training step."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from glimt.formula.preprocessing import to_ink
from glimt.layout.network import STRIDE, to_input
from glimt.synth.formula.faces import installed_faces
from glimt.synth.page.generator import LARGEST, Capture, generate
from glimt.synth.page.prose import Prose, read_prose
from glimt.synth.page.typesetting import PageSetter
from glimt.synth.rng import Rng
from glimt.train.recipe import Batch, Options, Stream

_WIDTHS, _HEIGHTS = (128, 256, 384, 512, 704, LARGEST[0]), (32, 64, 96, 160, 288, LARGEST[1])
_USUAL_AREA = 96 * 384
_CAPTURES_PER_PAGE = 25


class Tensors(NamedTuple):
    ink: Tensor  # [B, 1, H, W], as the reader prepares it
    kinds: Tensor  # [B, H / STRIDE, W / STRIDE]
    poses: Tensor  # [B, 3, 3]


class Source:
    """Making one checks the user's fonts and corpus."""

    def __init__(self, options: Options) -> None:
        self._options, self._faces = options, installed_faces(options.fonts)
        self._corpus = read_prose(options.corpus)

    def captures(self, seed: int) -> Iterator[Capture]:
        rng, setter = Rng(seed), PageSetter(self._options.fonts, self._faces)
        reuse = _CAPTURES_PER_PAGE * (self._options.reuse or 1)
        return generate(setter, Prose(rng, self._corpus), rng, reuse)

    def batches(self, size: int, stream: Stream) -> Iterator[Batch]:
        """Captures of like shape. A batch of large ones has fewer, and one of small ones more."""
        waiting: dict[tuple[int, int], list[Capture]] = defaultdict(list)
        for capture in self.captures(stream.seed):
            waiting[shape := _shape(capture)].append(capture)
            if len(waiting[shape]) >= size * min(2, _USUAL_AREA / np.prod(shape)) ** 0.6:
                yield collate(waiting.pop(shape))


def _shape(capture: Capture) -> tuple[int, int]:
    rows, columns = capture.gray.shape
    return _HEIGHTS[bisect_left(_HEIGHTS, rows)], _WIDTHS[bisect_left(_WIDTHS, columns)]


def collate(captures: Sequence[Capture]) -> Tensors:
    rows, columns = np.max([_shape(capture) for capture in captures], axis=0)
    kinds = np.zeros((len(captures), rows // STRIDE, columns // STRIDE), np.uint8)
    for canvas, capture in zip(kinds, captures, strict=True):
        centres = capture.kinds[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE]
        canvas[: centres.shape[0], : centres.shape[1]] = centres
    ink = np.stack([to_input(to_ink(capture.gray), (rows, columns)) for capture in captures])
    poses = np.array([capture.pose for capture in captures], np.float32)
    return Tensors(*map(torch.from_numpy, (ink[:, None], kinds, poses)))
