"""Training the `glyphs` size."""

import math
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
from glimt.train.models.glyphs.batches import Step, batches, on
from glimt.train.models.glyphs.export import export_release, recover
from glimt.train.models.glyphs.network import SIZES, GlyphNet, Shape
from glimt.train.models.glyphs.reading_loss import Misreadings, reading_loss
from glimt.train.models.glyphs.seeing_loss import looked_at_loss, own_loss
from glimt.train.models.glyphs.sight_loss import sight_loss
from glimt.train.models.receipt.batches import Example, Tensors, longest
from glimt.train.models.receipt.teaching import QuestionRecipe, first_vocabulary
from glimt.train.models.receipt.wear import where_worn
from glimt.train.recipe import Batch, Checkpoint, ExportOptions, Options, Stream

#: After this much of a run, this share of the pictures goes through the whole network.
_LOOKING_BEGINS, _LOOKED_AT = 0.3, 0.25
#: Layers that take pixels or give logits, which AdamW suits better.
_ENDS = (
    *("finder.near.0.", "finder.head.", "namer.body.0.", "namer.name.", "namer.space."),
    *("tagger.tags.", "tagger.rows.2.", "asker.router.", "asker.mention.", "writer.choices."),
    ".along.weight",
)


class GlyphRecipe(QuestionRecipe):
    """Each stage learns from the generator's own truth about every glyph."""

    name = "glyphs"
    sizes = tuple(SIZES)
    learning_rate = 3e-3

    def __init__(self, net: GlyphNet, tokenizer: Tokenizer, options: Options) -> None:
        if options.lora:
            raise InputError("The glyphs size has no LoRA; leave out --lora.")
        super().__init__(tokenizer, options)
        self._net, self._misreadings = net, Misreadings(len(tokenizer))
        self.network = nn.ModuleDict({"net": net, "misreadings": self._misreadings})

    @classmethod
    def from_size(cls, size: str, options: Options) -> Self:
        tokenizer = first_vocabulary(options)
        return cls(GlyphNet(SIZES[size], tokenizer.itos), tokenizer, options)

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, options: Options) -> Self:
        assert checkpoint.config is not None  # a bare file of weights is never taken for this size
        tokenizer = Tokenizer.from_vocab(checkpoint.vocabulary)
        net = GlyphNet(Shape.from_json(checkpoint.config["shape"]), tokenizer.itos)
        recipe = cls(net, tokenizer, options)
        recipe.network.load_state_dict(checkpoint.weights)
        return recipe

    @classmethod
    def from_release(cls, release: str | None, options: Options) -> Self:
        return cls(*recover(release), options)

    def config(self) -> dict[str, Any]:
        return {"shape": asdict(self._net.shape)}

    def move_to(self, device: torch.device) -> None:
        super().move_to(device)
        for part in (self._net.finder, self._net.namer):
            part.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def batches(self) -> Callable[[Stream], Iterator[Batch]]:
        longest(self._tokenizer, [*self._own[0], *self._own[1]])
        return partial(batches, self._source, self._options.batch or 12)

    def loss(self, batch: Batch, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
        step, net = Step(*batch), self._net
        images = self._levels[where_worn(step.images, step.worn).int()]
        known = len(step.truths)
        loss = images.new_zeros(())
        figures: dict[str, Tensor] = {}
        if known:
            printed = [on(self.device, truth.printed) for truth in step.truths]
            loss, figures, named = sight_loss(net.finder, net.namer, images[:known], printed)
            self._misreadings.note(named)
        if step.lessons:
            sheet, script = on(self.device, step.lessons[0]), on(self.device, step.lessons[1])
            reading, parts = reading_loss(net, self._misreadings.seen(sheet), sheet, script)
            loss, figures = loss + reading, figures | parts
        if known and progress > _LOOKING_BEGINS:
            count = math.ceil(known * _LOOKED_AT)
            pictures = zip(images[:count], step.truths, step.questions, strict=False)
            reading, parts = looked_at_loss(net, self._tokenizer, list(pictures))
            loss, figures["seen_exact"] = loss + reading / 2, parts["forced_exact"]
        if known < len(images):
            own = zip(images[known:], step.questions[known:], strict=True)
            losses = torch.stack([own_loss(net, self._tokenizer, *picture) for picture in own])
            figures["data_loss" if step.lessons else "loss"] = losses.mean()
            loss = loss + losses.sum() / len(images)
        return loss, figures

    def takes_muon(self, name: str, parameter: Tensor) -> bool:
        is_matrix = name.endswith("weight") and parameter.dim() > 1
        return is_matrix and not any(end in name for end in _ENDS)

    def _ask(self, examples: Sequence[Example]) -> list[tuple[str, str]]:
        replies: list[tuple[str, str]] = []
        for example in examples:
            batch = Tensors(*(each.to(self.device) for each in self._source.collate([example])))
            seen, _ = self._net.see(self._levels[batch.images.int()])
            routed = torch.full_like(batch.families, AUTO)
            encoded, _ = self._net.encode(seen, batch.questions, routed)
            ids = self._net.generate(encoded, limit=2 * batch.targets.shape[1])
            families = (FAMILIES[family] for family in encoded.family.tolist())
            replies += zip(map(self._tokenizer.decode, ids.tolist()), families, strict=True)
        return replies

    def export(self, folder: Path, options: ExportOptions) -> dict[str, float]:
        return export_release(self._net, self._tokenizer, folder, options)
