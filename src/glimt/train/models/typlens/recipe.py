"""Trains TypLens's network on the formula pictures, prepared as its contract says."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any, Self

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import VisionEncoderDecoderModel

from glimt.decoding import BOS, EOS
from glimt.errors import ModelError
from glimt.formula.preprocessing import content_box
from glimt.synth.formula.generator import Picture
from glimt.train.models.formula.data import PictureSource
from glimt.train.models.formula.loss import token_loss
from glimt.train.models.formula.vocabulary import PAD
from glimt.train.models.typlens import export, network
from glimt.train.models.typlens.native import LabelTokenizer, write_native
from glimt.train.recipe import Batch, Checkpoint, ExportOptions, Options, Recipe, Sample, Stream

_GPU_BATCH, _CPU_BATCH = 64, 4
_SORTED_BATCHES = 4  # labels are sorted by length over this many batches, to pad them less
_USUAL_TOKENS = 50
_GPU_VALIDATION, _CPU_VALIDATION = 128, 16
_CHECKED_PICTURES = 4


class TypLensRecipe(Recipe):
    """Plain teacher forcing."""

    name = "typlens"
    sizes = tuple(network.SIZES)
    network: VisionEncoderDecoderModel

    def __init__(
        self, settings: dict[str, Any], tokenizer: LabelTokenizer, options: Options
    ) -> None:
        self.settings, self.tokenizer, self.options = settings, tokenizer, options
        self.network = network.build(settings)
        self.learning_rate = 0.23 / settings["encoder"]["hidden_size"]

    @classmethod
    def from_size(cls, size: str, options: Options) -> Self:
        return cls(network.SIZES[size], LabelTokenizer(), options)

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, options: Options) -> Self:
        assert checkpoint.config is not None  # `native.complete` has seen to bare weights
        recipe = cls(checkpoint.config, LabelTokenizer(checkpoint.vocabulary), options)
        network.load_weights(recipe.network, checkpoint.weights)
        return recipe

    @classmethod
    def from_release(cls, release: str | None, options: Options) -> Self:
        name = release or "The bundled model"
        raise ModelError(f"{name} has no model.safetensors of TypLens's network to start from.")

    def config(self) -> dict[str, Any]:
        return self.settings

    def vocabulary(self) -> Any:
        return self.tokenizer.stored

    def batches(self) -> Callable[[Stream], Iterator[Batch]]:
        size = self.options.batch or (_GPU_BATCH if self.device.type == "cuda" else _CPU_BATCH)
        return partial(_batches, self._source, self.tokenizer, size)

    def loss(self, batch: Batch, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        pixels, tokens = batch
        with self.autocast():
            logits = self.network(pixels, decoder_input_ids=tokens[:, :-1], use_cache=False).logits
        total, metrics = token_loss(logits, tokens[:, 1:])
        # A fixed divisor weighs every token alike, whatever its batch.
        return total / (len(tokens) * _USUAL_TOKENS), metrics

    def takes_muon(self, name: str, parameter: Tensor) -> bool:
        return parameter.dim() == 2 and "embed" not in name and "output_projection" not in name

    def validate(self) -> dict[str, float]:
        return self._source.user.validate(self._measure, lambda: self._validation)

    def _measure(self, pictures: Sequence[Picture]) -> dict[str, float]:
        longest = max(len(self.tokenizer.encode(picture.label)) for picture in pictures)
        with self.autocast():
            pixels = _pixels(pictures).to(self.device)
            readings = network.generate(
                self.network, pixels, min(longest + 1, network.POSITIONS - 1)
            )
        right = sum(
            tokens[-1] == EOS and self.tokenizer.decode(tokens) == picture.label
            for tokens, picture in zip(readings, pictures, strict=True)
        )
        return {"exact": right / len(pictures)}

    def samples(self) -> Iterator[Sample]:
        for picture in self._source.stream(Stream(self.options.seed)):
            square = np.rint((content_box(picture.gray)[0, 0] + 1) * 127.5).astype(np.uint8)
            yield Sample(Image.fromarray(square), {"typst": picture.label})

    def export(self, folder: Path, options: ExportOptions) -> dict[str, float]:
        write_native(folder, self.network.state_dict(), self.settings, self.tokenizer)
        export.write_onnx(self.network, folder, options)
        drawn = self._source.validation(_CHECKED_PICTURES)
        pictures = [content_box(picture.gray) for picture in drawn]
        return export.check(self.network, folder, options.precisions, pictures)

    @cached_property
    def _source(self) -> PictureSource:
        return PictureSource(self.options)

    @cached_property
    def _validation(self) -> list[Picture]:
        on_gpu = self.device.type == "cuda"
        return self._source.validation(_GPU_VALIDATION if on_gpu else _CPU_VALIDATION)


def _pixels(pictures: Sequence[Picture]) -> Tensor:
    return torch.from_numpy(np.concatenate([content_box(picture.gray) for picture in pictures]))


def _batches(
    source: PictureSource, tokenizer: LabelTokenizer, size: int, stream: Stream
) -> Iterator[Batch]:
    rng = Random(stream.seed)
    spelt = (([BOS, *tokenizer.encode(one.label), EOS], one) for one in source.stream(stream))
    fitting = (pair for pair in spelt if len(pair[0]) <= network.POSITIONS)
    while True:
        pool = sorted(islice(fitting, size * _SORTED_BATCHES), key=lambda pair: len(pair[0]))
        for index in rng.sample(range(_SORTED_BATCHES), _SORTED_BATCHES):
            chosen = pool[index * size : (index + 1) * size]
            tokens = [torch.tensor(tokens) for tokens, _ in chosen]
            padded = pad_sequence(tokens, batch_first=True, padding_value=PAD)
            yield _pixels([picture for _, picture in chosen]), padded
