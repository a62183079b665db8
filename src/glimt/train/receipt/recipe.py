"""TinyReceiptVQA's side of training."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any, Self

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from glimt.errors import InputError
from glimt.receipt.operations import FAMILIES
from glimt.receipt.vqa.preprocessing import normalise
from glimt.receipt.vqa.rationale import parse, recomputed_answer
from glimt.receipt.vqa.tokenizer import Tokenizer
from glimt.train.mixing import VALIDATION_SEED, hold_out
from glimt.train.receipt import vocabulary
from glimt.train.receipt.annotations import Annotated, pixels, read_annotations
from glimt.train.receipt.batches import QUESTIONS, Example, Source, Tensors, longest, unworn
from glimt.train.receipt.export import export_release, recover
from glimt.train.receipt.losses import Trainee
from glimt.train.receipt.network import CARD_DROPOUT, SIZES, ReceiptNet, Shape
from glimt.train.receipt.wear import wear
from glimt.train.recipe import Batch, Checkpoint, ExportOptions, Options, Recipe, Sample, Stream

_LEAST_GUIDANCE = 0.1
_VALIDATION_CHUNK = 8


class ReceiptRecipe(Recipe):
    """Every family and operation, in both languages, on synthetic receipts and the user's."""

    name = "receipt"
    sizes = tuple(SIZES)
    learning_rate = 1.6e-3

    network: Trainee

    def __init__(
        self, net: ReceiptNet, tokenizer: Tokenizer, options: Options, recovered: bool = False
    ) -> None:
        """`recovered`: the network reads already, but its glyph heads are new."""
        if options.corpus:
            raise InputError("Receipts take no --corpus; give annotated pictures with --data.")
        self.network = Trainee(net)
        self._tokenizer, self._options, self._recovered = tokenizer, options, recovered
        self._lora = self._compiled = False
        self._levels = torch.from_numpy(normalise(np.arange(256, dtype=np.uint8)))
        if options.lora:
            self._add_lora()

    @classmethod
    def from_size(cls, size: str, options: Options) -> Self:
        recipe = cls(ReceiptNet(SIZES[size]), vocabulary.default(), options)
        if options.new_vocabulary:
            own = [question for picture in recipe._own[0] for question in picture.questions]
            recipe._tokenizer = vocabulary.rebuild(options.seed, own)
        return recipe

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, options: Options) -> Self:
        config = checkpoint.config or {"shape": asdict(SIZES["full"])}
        stored = checkpoint.vocabulary
        tokenizer = Tokenizer.from_vocab(stored) if stored else vocabulary.default()
        net = ReceiptNet(Shape.from_json(config["shape"]))
        as_stored = replace(options, lora=config.get("lora", False))
        recipe = cls(net, tokenizer, as_stored, config.get("recovered", False))
        recipe.network.load_state_dict(checkpoint.weights)
        if options.lora:
            recipe._add_lora()
        return recipe

    @classmethod
    def from_release(cls, release: str | None, options: Options) -> Self:
        return cls(*recover(release), options, recovered=True)

    def _add_lora(self) -> None:
        """As the card trains: LoRA beside a network that is all trainable, with dropout."""
        self.network.net.add_lora()
        self.network.net.set_dropout(CARD_DROPOUT)
        self._lora = True

    def config(self) -> dict[str, Any]:
        shape = asdict(self.network.net.shape)
        return {"shape": shape, "lora": self._lora, "recovered": self._recovered}

    def vocabulary(self) -> Any:
        return self._tokenizer.vocab()

    def move_to(self, device: torch.device) -> None:
        super().move_to(device)
        self._levels = self._levels.to(device)
        if device.type == "cuda":
            torch.backends.cudnn.benchmark = True
            net = self.network.net
            net.vision.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
            self._compiled = self._options.compile
            if self._compiled:
                for part in (net.vision, *net.encoder, *net.decoder):
                    part.compile(dynamic=False)

    @cached_property
    def _own(self) -> tuple[list[Annotated], list[Annotated]]:
        """The user's pictures to train on, and to validate on."""
        return hold_out(read_annotations(self._options.data))

    @cached_property
    def _source(self) -> Source:
        return Source(self._tokenizer, self._options, self._own[0])

    def batches(self) -> Callable[[Stream], Iterator[Batch]]:
        lengths = longest(self._tokenizer, [*self._own[0], *self._own[1]])
        cuda = self.device.type == "cuda"
        size = self._options.batch or (64 if cuda else 8)
        # Compiled layers want one shape; a CPU is better off with less padding.
        return partial(self._source.batches, size, lengths if cuda else (0, 0))

    def loss(self, batch: Batch, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        tensors = Tensors(*batch)
        images, guidance = tensors.images, 0.0
        if self._source.synthetic:
            images = _worn(tensors)
            guidance = max(_LEAST_GUIDANCE, 0 if self._recovered else 1 - 2 * progress)
        with self.autocast():
            loss, figures = self.network(self._levels[images.int()], tensors, guidance)
        return loss, figures

    def takes_muon(self, name: str, parameter: Tensor) -> bool:
        is_matrix = name.endswith("weight") and parameter.dim() > 1
        return is_matrix and ".name." not in name and "router" not in name

    @cached_property
    def _validation(self) -> list[Example]:
        count = 64 if self.device.type == "cuda" else 16
        source = Source(self._tokenizer, self._options, own=())
        return list(islice(self._seen(source, VALIDATION_SEED), count))

    def validate(self) -> dict[str, float]:
        own = [unworn(pixels(each.path), each.questions[: 2 * QUESTIONS]) for each in self._own[1]]
        if not self._source.synthetic:
            return self._measure(own)
        figures = self._measure(self._validation)
        return figures | {"data_exact": self._measure(own)["exact"]} if own else figures

    def _measure(self, examples: Sequence[Example]) -> dict[str, float]:
        asked = [question for receipt, _ in examples for question in receipt.questions]
        replies: list[tuple[str, str]] = []
        for start in range(0, len(examples), _VALIDATION_CHUNK):
            replies += self._ask(examples[start : start + _VALIDATION_CHUNK])
        answers, targets, families = [], [], []
        for question, (text, family) in zip(asked, replies, strict=True):
            answers.append(recomputed_answer(parse(text), published=False) == question.answer)
            targets.append(text == question.target)
            families.append(family == question.family)
        return {"exact": fmean(answers), "target_exact": fmean(targets), "routed": fmean(families)}

    def _ask(self, examples: Sequence[Example]) -> list[tuple[str, str]]:
        """The generated text and the router's family, for every question."""
        net = self.network.net
        batch = Tensors(*(tensor.to(self.device) for tensor in self._source.collate(examples)))
        counts = torch.tensor([len(receipt.questions) for receipt, _ in examples])
        # Compiled layers would be compiled again for every new shape.
        eager = torch.compiler.set_stance("force_eager") if self._compiled else nullcontext()
        with self.autocast(), eager:
            cells, _ = net.vision(self._levels[batch.images.int()])
            cells = cells.repeat_interleave(counts.to(self.device), dim=0)
            routed = torch.full_like(batch.families, -1)
            memory, padding, _, families = net.encode(cells, batch.questions, routed)
            ids = net.generate(memory, padding, families, limit=batch.targets.shape[1] - 1)
        texts = map(self._tokenizer.decode, ids.tolist())
        return list(zip(texts, (FAMILIES[family] for family in families.tolist()), strict=True))

    def samples(self) -> Iterator[Sample]:
        for receipt, _ in self._seen(self._source, self._options.seed):
            question = receipt.questions[0]
            label: dict[str, Any] = {
                "question": question.text,
                "answer": question.answer,
                "family": question.family,
                "target": question.target,
                "record": receipt.record,
            }
            yield Sample(Image.fromarray(receipt.image), label)

    @staticmethod
    def _seen(source: Source, seed: int) -> Iterator[Example]:
        """Examples as the network sees them, worn here and repeatably."""
        generator = torch.Generator().manual_seed(seed)
        for receipt, worn in source.examples(seed):
            image = receipt.image
            if worn:
                image = wear(torch.from_numpy(image)[None, None], generator)[0, 0].numpy()
            yield Example(replace(receipt, image=image), worn=False)

    def export(self, folder: Path, options: ExportOptions) -> dict[str, float]:
        return export_release(self.network.net, self._tokenizer, folder, options)


def _worn(batch: Tensors) -> Tensor:
    return torch.where(batch.worn.view(-1, 1, 1, 1), wear(batch.images), batch.images)
