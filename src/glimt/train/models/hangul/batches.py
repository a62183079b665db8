"""Synthetic and photographed lines as the tensors of a training step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from glimt.synth.lines import HEIGHT
from glimt.synth.lines.alphabet import BLANK, INDEX
from glimt.synth.lines.lines import Line, LinePrinter
from glimt.synth.rng import Rng
from glimt.train.mixing import echoed, shuffled
from glimt.train.models.hangul.network import STRIDE
from glimt.train.models.hangul.photos import jitter, with_rough_centres
from glimt.train.models.hangul.wear import photo_heights
from glimt.train.recipe import Batch, Options, Stream

FREE = -1


class Tensors(NamedTuple):
    """A batch of N lines. Each has a short list of its own classes, the blank first."""

    #: Bytes [N, 1, 32, W]: clean ink where `printed`, else a photo.
    pixels: Tensor
    printed: Tensor
    widths: Tensor
    classes: Tensor
    #: Each line's text, as places in its list of classes.
    targets: Tensor
    lengths: Tensor
    #: For each frame, the place in that list of the class it shows, or FREE.
    guides: Tensor


@dataclass(frozen=True)
class Source:
    """Everything that a data worker needs."""

    options: Options
    corpus: Sequence[str]
    own: Sequence[Line]
    #: A new network needs to be told roughly where the characters of a photo lie, or it learns to
    #: write them anywhere. One that reads already knows better.
    guide_photos: bool = False

    @property
    def synthetic(self) -> bool:
        """Whether any line is synthesised."""
        return not self.own or self.options.data_share < 1

    def lines(self, seed: int, size: int) -> Iterator[list[Line]]:
        """Lists of `size` lines, for ever."""
        rng = Rng(seed)
        printer = LinePrinter(rng, self.options.fonts, self.corpus)
        own: Iterator[Line] = (jitter(rng, line) for line in shuffled(rng, self.own))
        if self.guide_photos:
            own = map(with_rough_centres, own)
        share = self.options.data_share if self.own else 0
        while True:
            yield [
                next(own) if rng.chance(share) else printer.line(height)
                for height in photo_heights(size)
            ]

    def batches(self, size: int, width_step: int, stream: Stream) -> Iterator[Batch]:
        """Batches of `size` lines, for ever."""
        made = (collate(lines, width_step) for lines in self.lines(stream.seed, size))
        return echoed(Rng(stream.seed), made, self.options.reuse)


def collate(lines: Sequence[Line], width_step: int = STRIDE) -> Tensors:
    """One batch, as wide as its widest line, rounded up to `width_step`."""
    widths = np.array([line.pixels.shape[1] for line in lines], np.int64)
    lengths = np.array([len(line.text) for line in lines], np.int64)
    width = -(-int(widths.max()) // width_step) * width_step
    pixels = np.zeros((len(lines), 1, HEIGHT, width), np.uint8)
    classes = np.full((len(lines), lengths.max() + 1), BLANK, np.int64)
    targets = np.zeros_like(classes)
    guides = np.full((len(lines), width // STRIDE), FREE, np.int64)
    for row, line in enumerate(lines):
        pixels[row, 0, :, : widths[row]] = line.pixels
        places = {BLANK: 0}
        spelled = [places.setdefault(INDEX[character], len(places)) for character in line.text]
        classes[row, : len(places)], targets[row, : len(spelled)] = list(places), spelled
        if line.centres is not None:
            guides[row] = _guide(spelled, line.centres, width // STRIDE)
    printed = np.array([line.printed for line in lines])
    arrays = (pixels, printed, widths, classes, targets, lengths, guides)
    return Tensors(*map(torch.from_numpy, arrays))


def _guide(spelled: list[int], centres: list[float], count: int) -> list[int]:
    """Each character at its middle frame, that frame's neighbours free, and the rest blank."""
    frames = [min(count - 1, max(0, int(centre / STRIDE))) for centre in centres]
    guide = [0] * (count + 1)
    for frame in frames:
        guide[frame - 1] = guide[frame + 1] = FREE
    for frame, place in zip(frames, spelled, strict=True):
        guide[frame] = place
    return guide[:count]
