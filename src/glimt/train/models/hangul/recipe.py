"""Training the line recogniser."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any, Self

import torch
from PIL import Image
from rapidfuzz.distance import Levenshtein
from torch import Tensor

from glimt.synth.lines import HEIGHT, STRETCH, Line
from glimt.synth.lines.alphabet import CHARACTERS
from glimt.synth.lines.text import read_corpus
from glimt.train.data import VALIDATION_SEED, UserData
from glimt.train.models.hangul.data import Source, Tensors, collate, read_photos
from glimt.train.models.hangul.export import export_release, recover
from glimt.train.models.hangul.loss import line_loss
from glimt.train.models.hangul.network import (
    SIZES,
    STRIDE,
    Config,
    LineNet,
    greedy_decode,
    standardise,
)
from glimt.train.recipe import Batch, Checkpoint, ExportOptions, Options, Recipe, Sample, Stream

_CHUNK, _CUDA_WIDTH_STEP = 32, 64


class HangulRecipe(Recipe):
    """CTC on synthetic receipt lines and the user's."""

    name = "hangul"
    sizes = tuple(SIZES)

    network: LineNet

    def __init__(self, network: LineNet, options: Options, new: bool = False) -> None:
        self.network, self._options, self._new = network, options, new
        self.learning_rate = 2.5e-3 if network.config == SIZES["full"] else 4e-3

    @classmethod
    def from_size(cls, size: str, options: Options) -> Self:
        return cls(LineNet(SIZES[size]), options, new=True)

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, options: Options) -> Self:
        if checkpoint.config is None:
            config = SIZES["small" if "parts.weight" in checkpoint.weights else "full"]
        else:
            config = Config.from_json(checkpoint.config["shape"])
        network = LineNet(config)
        checkpoint.load_into(network, "line recogniser")
        return cls(network, options)

    @classmethod
    def from_release(cls, release: str | None, options: Options) -> Self:
        return cls(recover(release), options)

    def config(self) -> dict[str, Any]:
        return {"shape": asdict(self.network.config)}

    def vocabulary(self) -> Any:
        return CHARACTERS

    def move_to(self, device: torch.device) -> None:
        super().move_to(device)
        self.network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        torch.backends.cudnn.benchmark = True

    @cached_property
    def _source(self) -> Source:
        options = self._options
        own = UserData.split(read_photos(options.data), options.data_share)
        return Source(options, read_corpus(options.corpus), own, align_photos=self._new)

    def batches(self) -> Callable[[Stream], Iterator[Batch]]:
        cuda = self.device.type == "cuda"
        size = self._options.batch or (256 if cuda else 32)
        # cuDNN tunes itself anew for every width, so it gets few.
        return partial(self._source.batches, size, _CUDA_WIDTH_STEP if cuda else STRIDE)

    def loss(self, batch: Batch, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        lines = Tensors(*batch)
        return line_loss(self._logits(lines), lines, progress)

    def _logits(self, lines: Tensors) -> Tensor:
        photos, widths = lines.pixels.to(self.device) / 255, lines.widths.to(self.device)
        inside = torch.arange(photos.shape[3], device=self.device) < widths.view(-1, 1, 1, 1)
        pixels = standardise(photos, inside.float())
        with self.autocast():
            logits: Tensor = self.network(pixels)
        return logits

    def takes_muon(self, name: str, parameter: Tensor) -> bool:
        return parameter.dim() == 4

    def fresh_lines(self, count: int) -> list[Line]:
        """Augmented synthetic lines that no run has trained on; always the same ones."""
        options, nothing = replace(self._options, reuse=None), UserData[Line].split([], 0)
        return next(Source(options, self._source.corpus, nothing).lines(VALIDATION_SEED, count))

    @cached_property
    def _validation(self) -> list[Line]:
        return self.fresh_lines(1024 if self.device.type == "cuda" else 128)

    def validate(self) -> dict[str, float]:
        return self._source.own.validate(self.measure, lambda: self._validation)

    def measure(self, lines: Sequence[Line]) -> dict[str, float]:
        """The share of lines read exactly, and 1 less the character error rate."""
        found: list[str] = []
        for start in range(0, len(lines), _CHUNK):
            batch = collate(lines[start : start + _CHUNK])
            found += greedy_decode(self._logits(batch), batch.widths)
        edits = [Levenshtein.distance(a, b.text) for a, b in zip(found, lines, strict=True)]
        error_rate = sum(edits) / max(1, sum(len(line.text) for line in lines))
        return {"exact": fmean(count == 0 for count in edits), "characters": max(0, 1 - error_rate)}

    def samples(self) -> Iterator[Sample]:
        for line in chain.from_iterable(self._source.lines(self._options.seed, _CHUNK)):
            # Without the stretch, which reading the picture as --data applies again.
            size = (round(line.pixels.shape[1] / STRETCH), HEIGHT)
            yield Sample(Image.fromarray(line.pixels).resize(size), {"text": line.text})

    def export(self, folder: Path, options: ExportOptions) -> dict[str, float]:
        lines = collate(self.fresh_lines(8)).pixels / 255
        return export_release(self.network, folder, options, lines)
