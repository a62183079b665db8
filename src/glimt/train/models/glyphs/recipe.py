"""Training the `glyphs` size."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn

from glimt.errors import InputError
from glimt.receipt.operations import FAMILIES
from glimt.receipt.vqa.graphs import AUTO
from glimt.receipt.vqa.tokenizer import Tokenizer
from glimt.synth.receipt import Receipt
from glimt.train.models.glyphs.data import Step, batches
from glimt.train.models.glyphs.export import export_release, recover
from glimt.train.models.glyphs.loss import step_loss
from glimt.train.models.glyphs.loss.tagging import ConfusionBank
from glimt.train.models.glyphs.network import SIZES, Config, GlyphNet
from glimt.train.models.receipt.data import Tensors
from glimt.train.models.receipt.recipe import QuestionRecipe, first_vocabulary
from glimt.train.recipe import Batch, Checkpoint, ExportOptions, Options, Stream

#: Layers that take pixels or give logits, which AdamW suits better.
_ADAMW_LAYERS = (
    *("finder.near.0.", "finder.head.", "namer.body.0.", "namer.name.", "namer.space."),
    *("tagger.tags.", "tagger.rows.2.", "asker.router.", "asker.mention.", "writer.choices."),
    ".along.weight",
)


class GlyphRecipe(QuestionRecipe):
    """All stages train in one run, each on the generator's labels of every glyph."""

    name = "glyphs"
    sizes = tuple(SIZES)
    learning_rate = 3e-3

    def __init__(self, net: GlyphNet, tokenizer: Tokenizer, options: Options) -> None:
        if options.lora:
            raise InputError("The glyphs size has no LoRA; leave out --lora.")
        super().__init__(tokenizer, options)
        self._net, self._confusions = net, ConfusionBank(len(tokenizer))
        self.network = nn.ModuleDict({"net": net, "misreadings": self._confusions})

    @classmethod
    def from_size(cls, size: str, options: Options) -> Self:
        tokenizer = first_vocabulary(options)
        return cls(GlyphNet(SIZES[size], tokenizer.itos), tokenizer, options)

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, options: Options) -> Self:
        assert checkpoint.config is not None  # a bare file of weights is never taken for this size
        tokenizer = Tokenizer.from_vocab(checkpoint.vocabulary)
        net = GlyphNet(Config.from_json(checkpoint.config["shape"]), tokenizer.itos)
        recipe = cls(net, tokenizer, options)
        recipe.network.load_state_dict(checkpoint.weights)
        return recipe

    @classmethod
    def from_release(cls, release: str | None, options: Options) -> Self:
        return cls(*recover(release), options)

    def config(self) -> dict[str, Any]:
        return {"shape": asdict(self._net.config)}

    def move_to(self, device: torch.device) -> None:
        super().move_to(device)
        for part in (self._net.finder, self._net.namer):
            part.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def batches(self) -> Callable[[Stream], Iterator[Batch]]:
        return partial(batches, self._source, self._options.batch or 12)

    def loss(self, batch: Batch, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        step = Step(*batch)
        step = step._replace(images=self._pixels(step.images))
        return step_loss(
            self._net, self._confusions, self._tokenizer, step, progress, self.autocast
        )

    def takes_muon(self, name: str, parameter: Tensor) -> bool:
        is_matrix = name.endswith("weight") and parameter.dim() > 1
        return is_matrix and not any(end in name for end in _ADAMW_LAYERS)

    def _ask(self, receipts: Sequence[Receipt]) -> list[tuple[str, str]]:
        replies: list[tuple[str, str]] = []
        for receipt in receipts:
            batch = Tensors(*(each.to(self.device) for each in self._source.collate([receipt])))
            glyphs, _ = self._net.recognise(self._pixels(batch.images))
            routed = torch.full_like(batch.families, AUTO)
            encoded, _ = self._net.encode(glyphs, batch.questions, routed)
            ids = self._net.generate(encoded, limit=2 * batch.targets.shape[1])
            families = (FAMILIES[family] for family in encoded.family.tolist())
            replies += zip(map(self._tokenizer.decode, ids.tolist()), families, strict=True)
        return replies

    def export(self, folder: Path, options: ExportOptions) -> dict[str, float]:
        return export_release(self._net, self._tokenizer, folder, options)
