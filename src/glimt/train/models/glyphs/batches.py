"""A training step: pictures for the finder and the namer, and as many receipts without pixels."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor

from glimt.receipt.vqa.tokenizer import Tokenizer
from glimt.synth.receipt import Generator, Question, Receipt
from glimt.synth.rng import Rng
from glimt.train.mixing import echoed
from glimt.train.models.glyphs.lessons import Script, Sheet, script_of, sheet_of, stacked
from glimt.train.models.glyphs.sight_loss import Printed
from glimt.train.models.glyphs.tagger import Seen
from glimt.train.models.glyphs.truth import Truth, truth_of
from glimt.train.models.receipt.batches import QUESTIONS, Source
from glimt.train.recipe import Batch, Stream

_SORTED_BATCHES = 8  # receipts are sorted by length within this many batches, to pad less

Fields = TypeVar("Fields", Printed, Seen, Sheet, Script)


class Step(NamedTuple):
    #: [N, 1, H, W] bytes: the synthetic pictures, then the user's.
    images: Tensor
    #: Whether each is still to be worn.
    worn: Tensor
    #: Of the synthetic pictures.
    truths: list[Truth]
    questions: list[list[Question]]
    #: None where nothing is synthesised.
    lessons: tuple[Sheet, Script] | None


def batches(source: Source, size: int, stream: Stream) -> Iterator[Batch]:
    """Steps of `size` pictures."""
    return echoed(Rng(stream.seed), _steps(source, size, stream.seed), source.options.reuse)


def lessons(
    generator: Generator, tokenizer: Tokenizer, size: int, rng: Rng
) -> Iterator[tuple[Sheet, Script]]:
    """Batches of `size` receipts, for ever."""
    while True:
        pool: list[tuple[Sheet, Script]] = []
        while len(pool) < size * _SORTED_BATCHES:
            receipt = generator.sample(QUESTIONS)
            if truth := _truth(receipt, tokenizer):
                sheet, slots = sheet_of(truth)
                pool.append((sheet, script_of(tokenizer, receipt.questions, slots, True)))
        pool.sort(key=lambda lesson: len(lesson[0].real))
        for start in rng.sample(range(0, len(pool), size), _SORTED_BATCHES):
            sheets, scripts = zip(*pool[start : start + size], strict=True)
            yield together(sheets), together(scripts)


def together(rows: Sequence[Fields]) -> Fields:
    return type(rows[0])(*map(stacked, zip(*rows, strict=True)))


def on(device: torch.device, fields: Fields) -> Fields:
    return type(fields)(*(field.to(device) for field in fields))


def _steps(source: Source, size: int, seed: int) -> Iterator[Step]:
    tokenizer, examples = source.tokenizer, source.examples(seed)
    generator = Generator(seed + 2**32, source.options.fonts)
    sheets = lessons(generator, tokenizer, size, Rng(f"lessons {seed}"))
    while True:
        drawn = list(islice(examples, size))
        own = [each for each in drawn if each.receipt.seen is None]
        known = [(each, truth) for each in drawn if (truth := _truth(each.receipt, tokenizer))]
        if shown := [*(each for each, _ in known), *own]:
            yield Step(
                torch.stack([torch.from_numpy(each.receipt.image) for each in shown])[:, None],
                torch.tensor([each.worn for each in shown]),
                [truth for _, truth in known],
                [each.receipt.questions for each in shown],
                next(sheets) if source.synthetic else None,
            )


def _truth(receipt: Receipt, tokenizer: Tokenizer) -> Truth | None:
    """None for a user's picture, and for the rare window that shows next to no text."""
    if receipt.seen is None:
        return None
    truth = truth_of(receipt.glyphs, receipt.seen, tokenizer.stoi)
    return truth if len(truth.printed.x) > 4 else None
