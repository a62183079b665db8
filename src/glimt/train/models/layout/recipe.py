"""Training the layout network."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any, Self

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from glimt.layout.network import KINDS
from glimt.train.data import VALIDATION_SEED
from glimt.train.models.layout.data import Source, Tensors, collate
from glimt.train.models.layout.export import export_release, recover
from glimt.train.models.layout.loss import ink_weights, layout_loss
from glimt.train.models.layout.network import SIZES, Config, LayoutNet
from glimt.train.recipe import Batch, Checkpoint, ExportOptions, Options, Recipe, Sample, Stream

_GPU_BATCH, _CPU_BATCH = 48, 16
_VALIDATION = 96
_CALIBRATION = 32
_EXACT = 0.98  # the share of a picture's ink that must have its kind
#: The colour of each kind in a sample.
_COLOURS = np.array([
    (150, 150, 150), (0, 0, 0), (0, 150, 0), (0, 0, 255),
    (230, 0, 0), (230, 130, 0), (170, 0, 200), (0, 160, 170),
])  # fmt: skip


class LayoutRecipe(Recipe):
    name = "layout"
    sizes = tuple(SIZES)
    learning_rate = 1e-3

    network: LayoutNet

    def __init__(self, network: LayoutNet, options: Options) -> None:
        self.network, self._options = network, options

    @classmethod
    def from_size(cls, size: str, options: Options) -> Self:
        return cls(LayoutNet(SIZES[size]), options)

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, options: Options) -> Self:
        config = Config.from_json(checkpoint.config) if checkpoint.config else SIZES["small"]
        network = LayoutNet(config)
        checkpoint.load_into(network, "layout network")
        return cls(network, options)

    @classmethod
    def from_release(cls, release: str | None, options: Options) -> Self:
        return cls(recover(release), options)

    def config(self) -> dict[str, Any]:
        return asdict(self.network.config)

    def vocabulary(self) -> Any:
        return KINDS

    def move_to(self, device: torch.device) -> None:
        super().move_to(device)
        self.network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def batches(self) -> Callable[[Stream], Iterator[Batch]]:
        size = self._options.batch or (_GPU_BATCH if self.device.type == "cuda" else _CPU_BATCH)
        return partial(self._source.batches, size)

    def loss(self, batch: Batch, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        tensors = Tensors(*batch)
        with self.autocast():
            logits, sizes = self.network(tensors.ink)
        return layout_loss(logits, sizes, tensors)

    def takes_muon(self, name: str, parameter: Tensor) -> bool:
        return parameter.dim() == 4 and not name.startswith(("down.0.0", "head", "coarse_size"))

    def validate(self) -> dict[str, float]:
        shares = []
        for ink, kinds, _ in self._validation:
            found, weights = self.network(ink.to(self.device))[0].argmax(-1).cpu(), ink_weights(ink)
            shares.append(float((weights * (found == kinds)).sum() / weights.sum().clamp(min=1e-3)))
        return {"exact": fmean(share >= _EXACT for share in shares), "ink": fmean(shares)}

    def samples(self) -> Iterator[Sample]:
        """Ink in the colour of its kind."""
        for capture in self._source.captures(self._options.seed):
            light = capture.gray[..., None] / 255
            coloured = light * 255 + (1 - light) * _COLOURS[capture.kinds]
            kinds = [KINDS[kind].lower() for kind in np.unique(capture.kinds)]
            yield Sample(Image.fromarray(coloured.astype(np.uint8)), {"kinds": kinds})

    def export(self, folder: Path, options: ExportOptions) -> dict[str, float]:
        captures = islice(self._source.captures(VALIDATION_SEED), _CALIBRATION)
        return export_release(self.network, folder, options, [collate([c]).ink for c in captures])

    @cached_property
    def _source(self) -> Source:
        return Source(self._options)

    @cached_property
    def _validation(self) -> list[Tensors]:
        captures = islice(self._source.captures(VALIDATION_SEED), _VALIDATION)
        return [collate([capture]) for capture in captures]
