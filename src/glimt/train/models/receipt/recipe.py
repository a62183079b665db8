"""Training TinyReceiptVQA as its card describes it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from glimt.receipt.operations import FAMILIES
from glimt.receipt.vqa.tokenizer import Tokenizer
from glimt.train.models.receipt import vocabulary
from glimt.train.models.receipt.batches import Example, Tensors, longest
from glimt.train.models.receipt.export import export_release, recover
from glimt.train.models.receipt.losses import Trainee
from glimt.train.models.receipt.network import CARD_DROPOUT, SIZES, ReceiptNet, Shape
from glimt.train.models.receipt.teaching import QuestionRecipe, first_vocabulary
from glimt.train.models.receipt.wear import where_worn
from glimt.train.recipe import Batch, Checkpoint, ExportOptions, Options, Stream

_LEAST_GUIDANCE = 0.1


class ReceiptRecipe(QuestionRecipe):
    """The card's architecture, at any of its sizes."""

    name = "receipt"
    sizes = tuple(SIZES)
    learning_rate = 1.6e-3

    network: Trainee

    def __init__(
        self, net: ReceiptNet, tokenizer: Tokenizer, options: Options, recovered: bool = False
    ) -> None:
        """`recovered`: the network reads already, but its glyph heads are new."""
        super().__init__(tokenizer, options)
        self.network = Trainee(net)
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
        lengths = longest(self._tokenizer, [*self._own[0], *self._own[1]])
        cuda = self.device.type == "cuda"
        size = self._options.batch or (64 if cuda else 8)
        # Compiled layers want one shape; a CPU is better off with less padding.
        return partial(self._source.batches, size, lengths if cuda else (0, 0))

    def loss(self, batch: Batch, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        tensors = Tensors(*batch)
        images, guidance = tensors.images, 0.0
        if self._source.synthetic:
            images = where_worn(images, tensors.worn)
            guidance = max(_LEAST_GUIDANCE, 0 if self._recovered else 1 - 2 * progress)
        with self.autocast():
            loss, figures = self.network(self._levels[images.int()], tensors, guidance)
        return loss, figures

    def takes_muon(self, name: str, parameter: Tensor) -> bool:
        is_matrix = name.endswith("weight") and parameter.dim() > 1
        return is_matrix and ".name." not in name and "router" not in name

    def _ask(self, examples: Sequence[Example]) -> list[tuple[str, str]]:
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

    def export(self, folder: Path, options: ExportOptions) -> dict[str, float]:
        return export_release(self.network.net, self._tokenizer, folder, options)
