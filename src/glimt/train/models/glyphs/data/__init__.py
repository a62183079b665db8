"""A training step: pictures for the two CNNs, and as many receipts without pixels for the rest."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor

from glimt.receipt.vqa.tokenizer import Tokenizer
from glimt.synth.receipt import Generator, Question, Receipt
from glimt.synth.rng import Rng
from glimt.train.data import echoed
from glimt.train.models.glyphs.data.labels import Labels, TrueGlyphs, labels_of
from glimt.train.models.glyphs.data.targets import (
    DecoderTargets,
    TagTargets,
    decoder_targets,
    simulated_targets,
    stacked,
)
from glimt.train.models.glyphs.network.tagger import Glyphs
from glimt.train.models.receipt.data import QUESTIONS, Source
from glimt.train.recipe import Batch, Stream

_SORTED_BATCHES = 8  # receipts are sorted by length within this many batches, to pad less

Fields = TypeVar("Fields", TrueGlyphs, Glyphs, TagTargets, DecoderTargets)
Targets = tuple[TagTargets, DecoderTargets]


class Step(NamedTuple):
    #: [N, 1, H, W] bytes: the synthetic pictures, then the user's.
    images: Tensor
    #: Of the synthetic pictures.
    labels: list[Labels]
    questions: list[list[Question]]
    #: Of the receipts without pixels. None where nothing is synthesised.
    targets: Targets | None


def batches(source: Source, size: int, stream: Stream) -> Iterator[Batch]:
    """Steps of `size` pictures."""
    rng, generator = (
        Rng(f"targets {stream.seed}"),
        Generator(stream.seed + 2**32, source.options.fonts),
    )
    targets = echoed(rng, _targets(generator, source.tokenizer, size, rng), source.options.reuse)
    for receipts in source.receipts(stream.seed, size):
        labelled = [(each, it) for each in receipts if (it := _labels(each, source.tokenizer))]
        own = [each for each in receipts if each.facts is None]
        if shown := [*(each for each, _ in labelled), *own]:
            yield Step(
                torch.stack([torch.from_numpy(each.image) for each in shown])[:, None],
                [labels for _, labels in labelled],
                [each.questions for each in shown],
                next(targets) if source.own.share < 1 else None,
            )


def collate(rows: Sequence[Fields]) -> Fields:
    return type(rows[0])(*map(stacked, zip(*rows, strict=True)))


def to_device(device: torch.device, fields: Fields) -> Fields:
    return type(fields)(*(field.to(device) for field in fields))


def _targets(generator: Generator, tokenizer: Tokenizer, size: int, rng: Rng) -> Iterator[Targets]:
    while True:
        pool: list[Targets] = []
        while len(pool) < size * _SORTED_BATCHES:
            receipt = generator.sample(QUESTIONS)
            if labels := _labels(receipt, tokenizer):
                tags, slots = simulated_targets(labels)
                pool.append((tags, decoder_targets(tokenizer, receipt.questions, slots, True)))
        pool.sort(key=lambda targets: len(targets[0].real))
        for start in rng.sample(range(0, len(pool), size), _SORTED_BATCHES):
            tags_of_each, steps_of_each = zip(*pool[start : start + size], strict=True)
            yield collate(tags_of_each), collate(steps_of_each)


def _labels(receipt: Receipt, tokenizer: Tokenizer) -> Labels | None:
    """None for a user's picture, and for the rare window that shows next to no text."""
    if receipt.facts is None:
        return None
    labels = labels_of(receipt.glyphs, receipt.facts, tokenizer.stoi)
    return labels if len(labels.printed.x) > 4 else None
