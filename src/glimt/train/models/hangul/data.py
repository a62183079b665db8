"""Synthetic lines and the user's photographed ones, as the tensors of a training step."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from glimt.errors import InputError
from glimt.images import on_paper, open_image
from glimt.synth.lines import HEIGHT, STRETCH, Line, augmented, crops
from glimt.synth.lines.alphabet import BLANK, INDEX, NARROW
from glimt.synth.lines.text import tidy, unknown
from glimt.synth.rng import Rng
from glimt.train.data import UserData, echoed, read_examples
from glimt.train.models.hangul.network import STRIDE
from glimt.train.recipe import Batch, Options, Stream

#: A frame that the alignment loss ignores.
FREE = -1
#: The longest line that is taken, in times its height.
_MOST_ASPECT = 50


class Tensors(NamedTuple):
    """A batch of N lines. Each has a short list of its own classes, the blank first."""

    #: Bytes [N, 1, 32, W].
    pixels: Tensor
    widths: Tensor
    classes: Tensor
    #: Each line's text, as indices into its list of classes.
    targets: Tensor
    lengths: Tensor
    #: For each frame, the index in that list of the class it shows, or FREE.
    alignments: Tensor


@dataclass(frozen=True)
class Source:
    """Everything that a data worker needs."""

    options: Options
    corpus: Sequence[str]
    own: UserData[Line]
    #: A new network must be told roughly where the characters of a photo lie, or it learns to
    #: write them in the wrong frames. A trained one knows better than this estimate.
    align_photos: bool = False

    def lines(self, seed: int, size: int) -> Iterator[list[Line]]:
        """Lists of `size` augmented lines, for ever."""
        rng = Rng(seed)
        mixed = self.own.mix(rng, crops(rng, self.options.fonts, self.corpus))
        for clean in echoed(rng, iter(lambda: list(islice(mixed, size)), None), self.options.reuse):
            lines = [augmented(rng, line) for line in clean]
            yield [_with_centres(line) for line in lines] if self.align_photos else lines

    def batches(self, size: int, width_step: int, stream: Stream) -> Iterator[Batch]:
        """Batches of `size` lines, for ever."""
        return (collate(lines, width_step) for lines in self.lines(stream.seed, size))


def collate(lines: Sequence[Line], width_step: int = STRIDE) -> Tensors:
    """One batch, as wide as its widest line, rounded up to `width_step`."""
    widths = np.array([line.pixels.shape[1] for line in lines], np.int64)
    lengths = np.array([len(line.text) for line in lines], np.int64)
    width = -(-int(widths.max()) // width_step) * width_step
    pixels = np.zeros((len(lines), 1, HEIGHT, width), np.uint8)
    classes = np.full((len(lines), lengths.max() + 1), BLANK, np.int64)
    targets = np.zeros_like(classes)
    alignments = np.full((len(lines), width // STRIDE), FREE, np.int64)
    for row, line in enumerate(lines):
        pixels[row, 0, :, : widths[row]] = line.pixels
        places = {BLANK: 0}
        spelled = [places.setdefault(INDEX[character], len(places)) for character in line.text]
        classes[row, : len(places)], targets[row, : len(spelled)] = list(places), spelled
        if line.centres is not None:
            alignments[row] = _alignment(spelled, line.centres, width // STRIDE)
    return Tensors(*map(torch.from_numpy, (pixels, widths, classes, targets, lengths, alignments)))


def _alignment(spelled: list[int], centres: list[float], count: int) -> list[int]:
    """Each character at its middle frame, that frame's neighbours free, and the rest blank."""
    frames = [min(count - 1, max(0, int(centre / STRIDE))) for centre in centres]
    alignment = [0] * (count + 1)
    for frame in frames:
        alignment[frame - 1] = alignment[frame + 1] = FREE
    for frame, place in zip(frames, spelled, strict=True):
        alignment[frame] = place
    return alignment[:count]


def read_photos(paths: Iterable[Path]) -> list[Line]:
    """The user's rows of `image` and `text`."""
    return read_examples(paths, "text", lambda path, text: _read(path, tidy(text)))


def _read(path: Path, text: str) -> Line:
    if strange := unknown(text):
        raise InputError(f"The recogniser has no class for {strange!r}.")
    image = on_paper(open_image(path)).convert("L")
    if image.width > _MOST_ASPECT * image.height:
        raise InputError(f"The picture is over {_MOST_ASPECT} times as wide as high; split it.")
    width = max(STRIDE, round(HEIGHT * STRETCH * image.width / image.height))
    if len(text) > width // STRIDE:
        raise InputError("The picture is too narrow for its text; it must show one level line.")
    return Line(np.array(image.resize((width, HEIGHT), Image.Resampling.BILINEAR)), text)


def _with_centres(line: Line) -> Line:
    """Unknown centres are spread over the inked columns, a syllable taking two shares."""
    if line.centres is not None:
        return line
    contrast = line.pixels.std(axis=0)
    inked = np.flatnonzero(contrast >= 0.25 * contrast.max())
    shares = np.array(
        [0 if letter == " " else 1 if letter in NARROW else 2 for letter in line.text]
    )
    middles = (shares.cumsum() - shares / 2) / max(1, shares.sum())
    centres = np.quantile(inked, middles)
    for space in np.flatnonzero(shares == 0):
        centres[space] = (centres[space - 1] + centres[space + 1]) / 2
    return replace(line, centres=centres.tolist())
