"""The line recogniser's side of training."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean
from typing import Any, Self

import torch
import torch.nn.functional as F
from PIL import Image
from rapidfuzz.distance import Levenshtein
from torch import Tensor

from glimt.errors import InputError, ModelError
from glimt.synth.lines import HEIGHT, STRETCH
from glimt.synth.lines.alphabet import CHARACTERS
from glimt.synth.lines.lines import Line
from glimt.synth.lines.words import read_corpus
from glimt.train.mixing import VALIDATION_SEED, hold_out
from glimt.train.models.hangul.batches import Source, Tensors, collate
from glimt.train.models.hangul.export import export_release, recover
from glimt.train.models.hangul.network import (
    SIZES,
    STRIDE,
    LineNet,
    Shape,
    frames_of,
    read,
    standardise,
)
from glimt.train.models.hangul.photos import read_photos
from glimt.train.models.hangul.wear import wear
from glimt.train.recipe import Batch, Checkpoint, ExportOptions, Options, Recipe, Sample, Stream

#: The share of a run in which the frames are told where each character lies.
_GUIDED_SHARE = 0.3
_CHUNK, _CUDA_WIDTH_STEP = 32, 64


class HangulRecipe(Recipe):
    """CTC on synthetic receipt lines and the user's."""

    name = "hangul"
    sizes = tuple(SIZES)

    network: LineNet

    def __init__(self, network: LineNet, options: Options, new: bool = False) -> None:
        if options.lora or options.new_vocabulary:
            raise InputError("--lora and --new-vocabulary are only for the receipt model.")
        self.network, self._options, self._new = network, options, new
        self.learning_rate = 2.5e-3 if network.shape == SIZES["full"] else 4e-3

    @classmethod
    def from_size(cls, size: str, options: Options) -> Self:
        return cls(LineNet(SIZES[size]), options, new=True)

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, options: Options) -> Self:
        if checkpoint.config is None:
            shape = SIZES["small" if "parts.weight" in checkpoint.weights else "full"]
        else:
            shape = Shape.from_json(checkpoint.config["shape"])
        network = LineNet(shape)
        try:
            network.load_state_dict(checkpoint.weights)
        except RuntimeError:
            raise ModelError("The weights are not those of a line recogniser.") from None
        return cls(network, options)

    @classmethod
    def from_release(cls, release: str | None, options: Options) -> Self:
        return cls(recover(release), options)

    def config(self) -> dict[str, Any]:
        return {"shape": asdict(self.network.shape)}

    def vocabulary(self) -> Any:
        return CHARACTERS

    def move_to(self, device: torch.device) -> None:
        super().move_to(device)
        self.network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        torch.backends.cudnn.benchmark = True

    @cached_property
    def _own(self) -> tuple[list[Line], list[Line]]:
        """The user's lines to train on, and to validate on."""
        return hold_out(read_photos(self._options.data))

    @cached_property
    def _source(self) -> Source:
        return Source(self._options, read_corpus(self._options.corpus), self._own[0], self._new)

    def batches(self) -> Callable[[Stream], Iterator[Batch]]:
        cuda = self.device.type == "cuda"
        size = self._options.batch or (256 if cuda else 32)
        # cuDNN tunes itself anew for every width, so it gets few.
        return partial(self._source.batches, size, _CUDA_WIDTH_STEP if cuda else STRIDE)

    def loss(self, batch: Batch, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        lines = Tensors(*batch)
        photos = _photographed(lines) if self._source.synthetic else lines.pixels / 255
        logits = self._logits(photos, lines.widths)
        own_classes = lines.classes[:, None].expand(-1, logits.shape[1], -1)
        scores = logits.log_softmax(-1, dtype=torch.float32).gather(2, own_classes)
        characters = lines.lengths.sum().clamp(min=1)
        guided = scores.gather(2, lines.guides.clamp(min=0)[..., None])[..., 0]
        guide = -(guided * ((lines.guides > 0) + 0.2 * (lines.guides == 0))).sum() / characters
        # A reader need not pad its crops, so nothing may be written in a line's padding.
        ctc = narrow_ctc(scores, lines.targets, frames_of(lines.widths), lines.lengths) / characters
        guidance = max(0.0, 1 - progress / _GUIDED_SHARE)
        return ctc + guidance * guide, {"loss": ctc, "guide": guide}

    def _logits(self, photos: Tensor, widths: Tensor) -> Tensor:
        inside = torch.arange(photos.shape[3], device=self.device) < widths.view(-1, 1, 1, 1)
        pixels = standardise(photos, inside.float())
        with self.autocast():
            logits: Tensor = self.network(pixels)
        return logits

    def takes_muon(self, name: str, parameter: Tensor) -> bool:
        return parameter.dim() == 4

    def fresh_lines(self, count: int) -> list[Line]:
        """Worn synthetic lines that no run has trained on; always the same ones."""
        lines = _seen(Source(self._options, self._source.corpus, own=()), VALIDATION_SEED)
        return [next(lines) for _ in range(count)]

    @cached_property
    def _validation(self) -> list[Line]:
        return self.fresh_lines(1024 if self.device.type == "cuda" else 128)

    def validate(self) -> dict[str, float]:
        own = self._own[1]
        if not self._source.synthetic:
            return self.measure(own)
        figures = self.measure(self._validation)
        return figures | {"data_exact": self.measure(own)["exact"]} if own else figures

    def measure(self, lines: Sequence[Line]) -> dict[str, float]:
        """The share of lines read exactly, and 1 less the character error rate."""
        found: list[str] = []
        for start in range(0, len(lines), _CHUNK):
            batch = collate(lines[start : start + _CHUNK])
            photos, widths = batch.pixels.to(self.device) / 255, batch.widths.to(self.device)
            found += read(self._logits(photos, widths), batch.widths)
        edits = [Levenshtein.distance(a, b.text) for a, b in zip(found, lines, strict=True)]
        error_rate = sum(edits) / max(1, sum(len(line.text) for line in lines))
        return {"exact": fmean(count == 0 for count in edits), "characters": max(0, 1 - error_rate)}

    def samples(self) -> Iterator[Sample]:
        for line in _seen(self._source, self._options.seed):
            # Without the stretch, which reading the picture as --data applies again.
            size = (round(line.pixels.shape[1] / STRETCH), HEIGHT)
            yield Sample(Image.fromarray(line.pixels).resize(size), {"text": line.text})

    def export(self, folder: Path, options: ExportOptions) -> dict[str, float]:
        lines = collate(self.fresh_lines(8)).pixels / 255
        return export_release(self.network, folder, options, lines)


def _photographed(lines: Tensors, generator: torch.Generator | None = None) -> Tensor:
    printed = lines.printed.view(-1, 1, 1, 1)
    return torch.where(printed, wear(lines.pixels, generator), lines.pixels / 255)


def _seen(source: Source, seed: int) -> Iterator[Line]:
    """Lines as the network sees them, worn here and repeatably."""
    generator = torch.Generator().manual_seed(seed)
    for lines in source.lines(seed, 16):
        photos = (_photographed(collate(lines), generator) * 255).round().to(torch.uint8).numpy()
        for photo, line in zip(photos, lines, strict=True):
            yield Line(photo[0, :, : line.pixels.shape[1]], line.text)


def narrow_ctc(scores: Tensor, targets: Tensor, frames: Tensor, lengths: Tensor) -> Tensor:
    """The summed CTC loss, from log-probabilities [N, T, K] of only the classes each line uses.

    Renormalising a frame scales every path alike, so taking the normalisers back out gives the
    exact loss. A line with more characters than its `frames` can hold counts for nothing.
    """
    renormalised = scores.log_softmax(-1).transpose(0, 1)
    losses = F.ctc_loss(
        renormalised, targets, frames, lengths, reduction="none", zero_infinity=True
    )
    inside = torch.arange(scores.shape[1], device=scores.device) < frames[:, None]
    repeats = (targets[:, 1:] == targets[:, :-1]) & (targets[:, 1:] > 0)
    possible = lengths + repeats.sum(1) <= frames
    return ((losses - (scores.logsumexp(-1) * inside).sum(1)) * possible).sum()
