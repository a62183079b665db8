"""Trains the formula network, whether it reads marks or cells."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from glimt.decoding import BOS, greedy
from glimt.errors import InputError, ModelError
from glimt.formula.graphs import Graphs
from glimt.formula.release import find_release
from glimt.train.models.formula import export
from glimt.train.models.formula.batches import cell_batches, mark_batches
from glimt.train.models.formula.cell_loss import cell_loss
from glimt.train.models.formula.examples import Example, prepare
from glimt.train.models.formula.mark_loss import mark_loss
from glimt.train.models.formula.network import SIZES, FormulaNet, Shape
from glimt.train.models.formula.pictures import Pictures
from glimt.train.models.formula.vocabulary import Vocabulary
from glimt.train.recipe import Batch, Checkpoint, ExportOptions, Options, Recipe, Sample, Stream

_ADAM_ONLY = ("embedding", "kinds", "count_head", "relations.", "stem", "close.0", "finder.head")
_CHECKED_PICTURES, _CHECKED_TOKENS = 4, 24
_TOLERANCE = 2e-3  # of an FP32 graph's token probabilities against torch's


class FormulaRecipe(Recipe):
    name = "formula"
    sizes = tuple(SIZES)
    network: FormulaNet

    def __init__(self, network: FormulaNet, vocabulary: Vocabulary, options: Options) -> None:
        self.network, self.words, self.options = network, vocabulary, options
        self.reads_marks = network.shape.reads == "marks"
        self.learning_rate = 3e-3 if self.reads_marks else 2e-3
        self.rng = np.random.default_rng(options.seed)

    @classmethod
    def from_size(cls, size: str, options: Options) -> Self:
        if SIZES[size].reads == "marks" and options.data and options.data_share == 1:
            raise InputError(
                f"The size {size} learns to find glyphs from synthetic pictures: "
                "lower --data-share, or start --from a trained model."
            )
        vocabulary = Vocabulary()
        return cls(FormulaNet(SIZES[size], vocabulary), vocabulary, options)

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, options: Options) -> Self:
        weights, vocabulary = checkpoint.weights, Vocabulary(checkpoint.vocabulary)
        shapes = (
            SIZES.values() if checkpoint.config is None else [Shape.from_json(checkpoint.config)]
        )
        for shape in shapes:  # a bare file of weights is of whichever size it fits
            network = FormulaNet(shape, vocabulary)
            state = network.state_dict()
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
        return asdict(self.network.shape)

    def vocabulary(self) -> Any:
        return [list(piece) for piece in self.words.pieces]

    def batches(self) -> Callable[[Stream], Iterator[Batch]]:
        make = mark_batches if self.reads_marks else cell_batches
        return partial(
            make, self._pictures, self.words, self.network.shape.glyph_height, self._batch
        )

    def loss(self, batch: Batch, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        with self.autocast():
            if self.reads_marks:
                return mark_loss(self.network, batch[0], self.rng)
            return cell_loss(self.network, batch[0], batch[1], self._batch, progress)

    def takes_muon(self, name: str, parameter: Tensor) -> bool:
        return parameter.dim() > 1 and not any(part in name for part in _ADAM_ONLY)

    def validate(self) -> dict[str, float]:
        examples = self._validation[: None if self.device.type == "cuda" else 32]
        return {"exact": sum(map(self._reads, examples)) / len(examples)}

    def _reads(self, example: Example) -> bool:
        """Whether greedy decoding gives the label; it stops at the first wrong token."""
        label = example.tokens
        step = self.network.start(self._pixels(example))
        generation = greedy(step, len(label) + 1, lambda tokens: tokens != label[: len(tokens)])
        return generation.complete and list(generation.tokens) == label

    def samples(self) -> Iterator[Sample]:
        for picture in self._pictures.stream(Stream(self.options.seed)):
            subset = picture.rendering.font if picture.rendering else "--data"
            yield Sample(Image.fromarray(picture.gray), {"typst": picture.label, "subset": subset})

    def export(self, folder: Path, options: ExportOptions) -> dict[str, float]:
        export.write_release(
            self.network, self.words, folder, options.precisions, dict(options.training)
        )
        figures = {
            f"{precision} probability error": self._error(folder, precision)
            for precision in options.precisions
        }
        if figures.get("fp32 probability error", 0) > _TOLERANCE:
            raise ModelError("The exported graphs don't compute what the network does.")
        return figures

    def _error(self, folder: Path, precision: str) -> float:
        """The mean difference between the graphs' token probabilities and torch's."""
        graphs, differences = Graphs(find_release(folder, precision)), []
        for example in self._validation[:_CHECKED_PICTURES]:
            pixels, tokens = self._pixels(example), [BOS, *example.tokens][:_CHECKED_TOKENS]
            exported, expected = (
                torch.from_numpy(np.stack([step(token) for token in tokens])).softmax(-1)
                for step in (graphs.start(pixels.numpy()), self.network.start(pixels))
            )
            differences.append((exported - expected).abs().sum(-1) / 2)
        return float(torch.cat(differences).mean())

    def _pixels(self, example: Example) -> Tensor:
        return torch.from_numpy(example.ink).to(self.device)[None, None] / 255

    @property
    def _batch(self) -> int:
        return self.options.batch or (36 if self.reads_marks or self.device.type != "cuda" else 256)

    @cached_property
    def _pictures(self) -> Pictures:
        return Pictures(self.options)

    @cached_property
    def _validation(self) -> list[Example]:
        height = self.network.shape.glyph_height
        examples = (prepare(picture, self.words, height) for picture in self._pictures.validation())
        return [example for example in examples if example]
