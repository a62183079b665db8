"""Trains the formula networks."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean
from typing import Any, Self

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from glimt.decoding import BOS, greedy
from glimt.errors import InputError, ModelError
from glimt.formula.graphs import Graphs
from glimt.formula.release import find_release
from glimt.synth.formula.generator import Picture
from glimt.train.models.formula import export
from glimt.train.models.formula.batches import (
    USUAL_TOKENS,
    KeypointBatch,
    grid_batches,
    keypoint_batches,
)
from glimt.train.models.formula.data import Example, PictureSource, prepare
from glimt.train.models.formula.loss import Loss, grid_loss, keypoint_loss
from glimt.train.models.formula.network import (
    KEYPOINTS,
    SIZES,
    Config,
    FormulaNet,
    GridNet,
    KeypointNet,
    build,
    optional_weights,
)
from glimt.train.models.formula.vocabulary import Vocabulary
from glimt.train.recipe import Batch, Checkpoint, ExportOptions, Options, Recipe, Sample, Stream

_ADAM_ONLY = ("embedding", "kinds", "relations.", "stem", "close.0", "finder.head", "coverage")
_GPU_BATCH, _CPU_BATCH = 300, 36
_GPU_VALIDATION, _CPU_VALIDATION = 16, 32  # a GPU is slow at one token a step
_CALIBRATION, _CHECKED_PICTURES, _CHECKED_TOKENS = 32, 4, 24
_TOLERANCE = 2e-3  # of an FP32 graph's token probabilities against torch's


class FormulaRecipe(Recipe):
    name = "formula"
    sizes = tuple(SIZES)
    network: FormulaNet

    def __init__(self, network: FormulaNet, vocabulary: Vocabulary, options: Options) -> None:
        self.network, self._vocabulary, self._options = network, vocabulary, options
        self.learning_rate = 3e-3 if network.config == SIZES["small"] else 2e-3

    @classmethod
    def from_size(cls, size: str, options: Options) -> Self:
        if SIZES[size].reads == KEYPOINTS and options.data and options.data_share == 1:
            raise InputError(
                f"The size {size} learns to find glyphs from synthetic pictures: "
                "lower --data-share, or start --from a trained model."
            )
        vocabulary = Vocabulary()
        return cls(build(SIZES[size], vocabulary), vocabulary, options)

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, options: Options) -> Self:
        # A bare file of weights is of whichever size it fits, and a release drops unused tokens.
        tokens = len(checkpoint.weights.get("lexeme_embedding", ()))
        vocabulary = Vocabulary(checkpoint.vocabulary or Vocabulary().pieces[:tokens])
        configs = [Config.from_json(checkpoint.config)] if checkpoint.config else SIZES.values()
        for config in configs:
            network = build(config, vocabulary)
            state, weights = network.state_dict(), optional_weights(network) | checkpoint.weights
            if all(name in weights and weights[name].shape == state[name].shape for name in state):
                network.load_state_dict({name: weights[name] for name in state})
                return cls(network, vocabulary, options)
        raise ModelError("The checkpoint's weights fit no size of the formula network.")

    @classmethod
    def from_release(cls, release: str | None, options: Options) -> Self:
        is_exact = release is not None and Path(release, "encoder.fp32.onnx").is_file()
        found = find_release(release, "fp32" if is_exact else None)
        if found.is_typlens:
            raise ModelError(f"{release} is a TypLens release without its model.safetensors.")
        return cls(*export.recover(found), options)

    def config(self) -> dict[str, Any]:
        return asdict(self.network.config)

    def vocabulary(self) -> Any:
        return [list(piece) for piece in self._vocabulary.pieces]

    def move_to(self, device: torch.device) -> None:
        super().move_to(device)
        if isinstance(self.network, KeypointNet):
            # oneDNN reads these when it is first used. Most of our shapes don't recur soon, and
            # their kernels in its usual caches would double the memory and slow each step.
            os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "288")
            os.environ.setdefault("LRU_CACHE_CAPACITY", "1")

    def batches(self) -> Callable[[Stream], Iterator[Batch]]:
        make = keypoint_batches if isinstance(self.network, KeypointNet) else grid_batches
        height = self.network.config.glyph_height
        return partial(make, self._source, self._vocabulary, height, self._batch_size)

    def loss(self, batch: Batch, progress: float) -> Loss:
        with self.autocast():
            if isinstance(self.network, KeypointNet):
                return keypoint_loss(self.network, KeypointBatch(*batch))
            assert isinstance(self.network, GridNet)
            total, metrics = grid_loss(self.network, batch[0], batch[1], progress)
        # A fixed divisor weighs every token alike, whatever its batch.
        return total / (self._batch_size * USUAL_TOKENS), metrics

    def takes_muon(self, name: str, parameter: Tensor) -> bool:
        return parameter.dim() > 1 and not any(part in name for part in _ADAM_ONLY)

    def validate(self) -> dict[str, float]:
        return self._source.user.validate(self._measure, lambda: self._validation)

    def _measure(self, pictures: Sequence[Picture]) -> dict[str, float]:
        examples = map(self._prepare, pictures)
        return {"exact": fmean(bool(example and self._reads(example)) for example in examples)}

    def _reads(self, example: Example) -> bool:
        """Whether greedy decoding gives the label; it stops at the first wrong token."""
        label = example.tokens
        step = self.network.start(self._pixels(example))
        generation = greedy(step, len(label) + 1, lambda tokens: tokens != label[: len(tokens)])
        return generation.complete and list(generation.tokens) == label

    def samples(self) -> Iterator[Sample]:
        for picture in self._source.stream(Stream(self._options.seed)):
            subset = picture.rendering.font if picture.rendering else "--data"
            yield Sample(Image.fromarray(picture.gray), {"typst": picture.label, "subset": subset})

    def export(self, folder: Path, options: ExportOptions) -> dict[str, float]:
        examples = list(filter(None, map(self._prepare, self._source.validation(_CALIBRATION))))
        pictures = [self._pixels(example).numpy()[None, None] for example in examples]
        export.write_release(self.network, self._vocabulary, folder, options, pictures)
        checked = examples[:_CHECKED_PICTURES]
        metrics = {
            f"{precision} probability error": self._error(folder, precision, checked)
            for precision in options.precisions
        }
        if not metrics.get("fp32 probability error", 0) <= _TOLERANCE:
            raise ModelError("The exported graphs don't compute what the network does.")
        return metrics

    def _error(self, folder: Path, precision: str, examples: Sequence[Example]) -> float:
        """The mean difference between the graphs' token probabilities and torch's."""
        graphs, differences = Graphs(find_release(folder, precision)), []
        for example in examples:
            pixels, tokens = self._pixels(example), [BOS, *example.tokens][:_CHECKED_TOKENS]
            exported = graphs.start(pixels.numpy()[None, None], drafts=False)
            found, expected = (
                torch.from_numpy(np.stack([step(token) for token in tokens])).softmax(-1)
                for step in (exported, self.network.start(pixels))
            )
            differences.append((found - expected).abs().sum(-1) / 2)
        return float(torch.cat(differences).mean())

    def _prepare(self, picture: Picture) -> Example | None:
        return prepare(picture, self._vocabulary, self.network.config.glyph_height, picture.em)

    def _pixels(self, example: Example) -> Tensor:
        return torch.from_numpy(example.ink).to(self.device) / 255

    @property
    def _batch_size(self) -> int:
        return self._options.batch or (_GPU_BATCH if self.device.type == "cuda" else _CPU_BATCH)

    @cached_property
    def _source(self) -> PictureSource:
        return PictureSource(self._options)

    @cached_property
    def _validation(self) -> list[Picture]:
        on_gpu = self.device.type == "cuda"
        return self._source.validation(_GPU_VALIDATION if on_gpu else _CPU_VALIDATION)
