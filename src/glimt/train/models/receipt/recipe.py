"""Training TinyReceiptVQA: what both of its networks share, and the one that its card describes."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean
from typing import Any, Self

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from glimt.receipt.operations import FAMILIES
from glimt.receipt.vqa.graphs import AUTO
from glimt.receipt.vqa.preprocessing import normalise
from glimt.receipt.vqa.rationale import parse, recomputed_answer
from glimt.receipt.vqa.tokenizer import Tokenizer
from glimt.synth.receipt import Receipt
from glimt.train.data import VALIDATION_SEED, UserData, hold_out
from glimt.train.models.receipt.data import QUESTIONS, Source, Tensors, longest, vocabulary
from glimt.train.models.receipt.data.annotations import Annotated, read_annotations
from glimt.train.models.receipt.export import export_release, recover
from glimt.train.models.receipt.loss import ModelWithLoss
from glimt.train.models.receipt.network import CARD_DROPOUT, SIZES, Config, ReceiptNet
from glimt.train.recipe import Batch, Checkpoint, ExportOptions, Options, Recipe, Sample, Stream

_LEAST_GUIDANCE = 0.1
_VALIDATION_CHUNK = 8


def first_vocabulary(options: Options) -> Tokenizer:
    """The vocabulary of a run from scratch."""
    if not options.new_vocabulary:
        return vocabulary.default()
    trained_on, _ = hold_out(read_annotations(options.data))
    own = [question for picture in trained_on for question in picture.questions]
    return vocabulary.rebuild(options.seed, own)


class QuestionRecipe(Recipe):
    """Every family and operation, in both languages, on synthetic receipts and the user's."""

    def __init__(self, tokenizer: Tokenizer, options: Options) -> None:
        self._tokenizer, self._options = tokenizer, options
        self._levels = torch.from_numpy(normalise(np.arange(256, dtype=np.uint8)))

    def vocabulary(self) -> Any:
        return self._tokenizer.vocab()

    def move_to(self, device: torch.device) -> None:
        super().move_to(device)
        self._levels = self._levels.to(device)

    def _pixels(self, images: Tensor) -> Tensor:
        """Bytes as the reader normalises them."""
        return self._levels[images.to(self.device).int()]

    @cached_property
    def _source(self) -> Source:
        own = UserData.split(read_annotations(self._options.data), self._options.data_share)
        longest(self._tokenizer, own.training + own.validation)  # refuses a row that is too long
        return Source(self._tokenizer, self._options, own)

    @cached_property
    def _validation(self) -> list[Receipt]:
        source = replace(self._source, own=UserData[Annotated].split([], 0))
        return next(source.receipts(VALIDATION_SEED, 64 if self.device.type == "cuda" else 16))

    def validate(self) -> dict[str, float]:
        own = self._source.own
        held_out = [each.receipt(each.questions[: 2 * QUESTIONS]) for each in own.validation]
        return UserData([], held_out, own.share).validate(self._measure, lambda: self._validation)

    def _measure(self, receipts: Sequence[Receipt]) -> dict[str, float]:
        asked = [question for receipt in receipts for question in receipt.questions]
        replies: list[tuple[str, str]] = []
        for start in range(0, len(receipts), _VALIDATION_CHUNK):
            replies += self._ask(receipts[start : start + _VALIDATION_CHUNK])
        answers, targets, families = [], [], []
        for question, (text, family) in zip(asked, replies, strict=True):
            answers.append(recomputed_answer(parse(text), published=False) == question.answer)
            targets.append(text == question.target)
            families.append(family == question.family)
        return {"exact": fmean(answers), "target_exact": fmean(targets), "routed": fmean(families)}

    @abstractmethod
    def _ask(self, receipts: Sequence[Receipt]) -> list[tuple[str, str]]:
        """The generated text and the router's family, for every question."""

    def samples(self) -> Iterator[Sample]:
        for (receipt,) in self._source.receipts(self._options.seed, 1):
            question = receipt.questions[0]
            label: dict[str, Any] = {
                "question": question.text,
                "answer": question.answer,
                "family": question.family,
                "target": question.target,
                "record": receipt.record,
            }
            yield Sample(Image.fromarray(receipt.image), label)


class ReceiptRecipe(QuestionRecipe):
    """The card's architecture, at any of its sizes."""

    name = "receipt"
    sizes = tuple(SIZES)
    learning_rate = 1.6e-3

    network: ModelWithLoss

    def __init__(
        self, net: ReceiptNet, tokenizer: Tokenizer, options: Options, recovered: bool = False
    ) -> None:
        """`recovered`: the network reads already, but its glyph heads are new."""
        super().__init__(tokenizer, options)
        self.network = ModelWithLoss(net)
        self._recovered = recovered
        self._lora = self._compiled = False
        if options.lora:
            self._add_lora()

    @classmethod
    def from_size(cls, size: str, options: Options) -> Self:
        return cls(ReceiptNet(SIZES[size]), first_vocabulary(options), options)

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, options: Options) -> Self:
        config = checkpoint.config or {"shape": asdict(SIZES["full"])}
        stored = checkpoint.vocabulary
        tokenizer = Tokenizer.from_vocab(stored) if stored else vocabulary.default()
        net = ReceiptNet(Config.from_json(config["shape"]))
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
        dimensions = asdict(self.network.net.config)
        return {"shape": dimensions, "lora": self._lora, "recovered": self._recovered}

    def move_to(self, device: torch.device) -> None:
        super().move_to(device)
        if device.type == "cuda":
            torch.backends.cudnn.benchmark = True
            net = self.network.net
            net.vision.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
            self._compiled = self._options.compile
            if self._compiled:
                for part in (net.vision, *net.encoder, *net.decoder):
                    part.compile(dynamic=False)

    def batches(self) -> Callable[[Stream], Iterator[Batch]]:
        lengths = longest(self._tokenizer, self._source.own.training)
        cuda = self.device.type == "cuda"
        size = self._options.batch or (64 if cuda else 8)
        # Compiled layers want one shape; a CPU is better off with less padding.
        return partial(self._source.batches, size, lengths if cuda else (0, 0))

    def loss(self, batch: Batch, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        tensors = Tensors(*batch)
        guidance = max(_LEAST_GUIDANCE, 0 if self._recovered else 1 - 2 * progress)
        guidance *= self._source.own.share < 1
        with self.autocast():
            loss, metrics = self.network(self._pixels(tensors.images), tensors, guidance)
        return loss, metrics

    def takes_muon(self, name: str, parameter: Tensor) -> bool:
        is_matrix = name.endswith("weight") and parameter.dim() > 1
        return is_matrix and ".name." not in name and "router" not in name

    def _ask(self, receipts: Sequence[Receipt]) -> list[tuple[str, str]]:
        net = self.network.net
        batch = Tensors(*(tensor.to(self.device) for tensor in self._source.collate(receipts)))
        counts = torch.tensor([len(receipt.questions) for receipt in receipts])
        # Compiled layers would be compiled again for every new shape.
        eager = torch.compiler.set_stance("force_eager") if self._compiled else nullcontext()
        with self.autocast(), eager:
            features, _ = net.vision(self._pixels(batch.images))
            features = features.repeat_interleave(counts.to(self.device), dim=0)
            routed = torch.full_like(batch.families, AUTO)
            memory, padding, _, families = net.encode(features, batch.questions, routed)
            ids = net.generate(memory, padding, families, limit=batch.targets.shape[1] - 1)
        texts = map(self._tokenizer.decode, ids.tolist())
        return list(zip(texts, (FAMILIES[family] for family in families.tolist()), strict=True))

    def export(self, folder: Path, options: ExportOptions) -> dict[str, float]:
        return export_release(self.network.net, self._tokenizer, folder, options)
