"""Synthetic and annotated receipts as the tensors of a training step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from glimt.errors import GlimtError
from glimt.receipt.operations import FAMILIES
from glimt.receipt.vqa.tokenizer import BOS, EOS, MAX_TOKENS, PAD, Tokenizer
from glimt.synth.receipt import Generator, Question, Receipt, augmented
from glimt.synth.rng import Rng
from glimt.train.data import UserData, echoed, shuffled, unusable
from glimt.train.models.receipt.data.annotations import Annotated
from glimt.train.models.receipt.network import COLUMNS
from glimt.train.recipe import Batch, Options, Stream

#: The CNN runs once for this many questions.
QUESTIONS = 4
#: The most ids of a synthetic question with its <eos>, and of a target with its <bos> and <eos>.
QUESTION_LENGTH, TARGET_LENGTH = 50, 129

_GLYPHS = 256


class Tensors(NamedTuple):
    """A batch of N pictures with Q questions each. The last four have N * Q rows."""

    images: Tensor
    #: [N, 256, 3]: x, y and token of some printed characters; the token is PAD in spare rows.
    glyphs: Tensor
    families: Tensor
    questions: Tensor
    targets: Tensor
    #: For each target token after <bos>, the grid cell that it is copied from, or -1.
    pointers: Tensor


@dataclass(frozen=True)
class Source:
    """Everything that a data worker needs."""

    tokenizer: Tokenizer
    options: Options
    own: UserData[Annotated]

    def receipts(self, seed: int, size: int) -> Iterator[list[Receipt]]:
        """Lists of `size` augmented receipts for ever, each with the same number of questions."""
        rng, generator = Rng(f"mix {seed}"), Generator(seed, self.options.fonts)
        count = QUESTIONS
        if self.own.share == 1:
            count = min(count, max(len(picture.questions) for picture in self.own.training))
        synthetic = iter(lambda: generator.sample(count, accept=self._fits), None)
        mixed = (
            each.receipt(list(islice(shuffled(rng, each.questions), count)))
            if isinstance(each, Annotated)
            else each
            for each in self.own.mix(rng, synthetic)
        )
        for clean in echoed(rng, iter(lambda: list(islice(mixed, size)), None), self.options.reuse):
            yield [augmented(rng, receipt) for receipt in clean]

    def batches(self, size: int, lengths: tuple[int, int], stream: Stream) -> Iterator[Batch]:
        """Batches of `size` pictures, whose questions and targets are padded to `lengths`."""
        return (self.collate(receipts, lengths) for receipts in self.receipts(stream.seed, size))

    def collate(self, receipts: Sequence[Receipt], lengths: tuple[int, int] = (0, 0)) -> Tensors:
        """One batch, with questions and targets padded to their longest or to `lengths`."""
        glyphs = np.zeros((len(receipts), _GLYPHS, 3), np.int64)
        families, questions, targets, pointers = [], [], [], []
        for row, receipt in zip(glyphs, receipts, strict=True):
            found = receipt.glyphs[:, :3].astype(np.int64)
            found[:, 2] = self._token_of[found[:, 2]]
            chosen = found[np.linspace(0, len(found) - 1, min(len(found), _GLYPHS)).astype(int)]
            row[: len(chosen)] = chosen
            cells = [*(found[:, 1] // 32 * COLUMNS + found[:, 0] // 32).tolist(), -1]
            for question in receipt.questions:
                ids = self.tokenizer.encode(question.target)
                families.append(FAMILIES.index(question.family))
                questions.append(self.tokenizer.encode_question(question.text))
                targets.append([BOS, *ids, EOS])
                pointers.append([cells[glyph] for glyph in self._pointers(question, ids)])
        padded_targets = _padded(targets, lengths[1], PAD)
        return Tensors(
            torch.from_numpy(np.stack([receipt.image for receipt in receipts]))[:, None],
            torch.from_numpy(glyphs),
            torch.tensor(families),
            _padded(questions, lengths[0], PAD),
            padded_targets,
            _padded(pointers, padded_targets.shape[1] - 1, -1),
        )

    def _fits(self, question: Question) -> bool:
        encode = self.tokenizer.encode
        return (
            len(encode(question.text)) < QUESTION_LENGTH
            and len(encode(question.target)) <= TARGET_LENGTH - 2
        )

    def _pointers(self, question: Question, ids: list[int]) -> list[int]:
        """For each token, the glyph that it starts with, or -1."""
        lengths = [self.tokenizer.lengths[token] for token in ids]
        starts = accumulate(lengths, initial=0)
        return [
            question.pointers[start] if length else -1
            for start, length in zip(starts, lengths, strict=False)
        ]

    @cached_property
    def _token_of(self) -> NDArray[np.int64]:
        """By code point, the token that is just that character, or PAD."""
        table = np.full(0x10000, PAD, np.int64)
        for token, index in self.tokenizer.stoi.items():
            if len(token) == 1 and ord(token) < len(table):
                table[ord(token)] = index
        return table


def longest(tokenizer: Tokenizer, own: Sequence[Annotated]) -> tuple[int, int]:
    """The most ids of any question and of any target. A row past the model's limit is refused."""
    question_length, target_length = QUESTION_LENGTH, TARGET_LENGTH
    for picture in own:
        for question, row in zip(picture.questions, picture.rows, strict=True):
            try:
                question_ids = tokenizer.encode_question(question.text)
                target_ids = [BOS, *tokenizer.encode(question.target), EOS]
            except GlimtError as error:
                raise row.error(unusable(error)) from None
            if len(target_ids) > MAX_TOKENS:
                raise row.error(f"has a target of over {MAX_TOKENS - 2} tokens")
            question_length = max(question_length, len(question_ids))
            target_length = max(target_length, len(target_ids))
    return question_length, target_length


def _padded(rows: list[list[int]], length: int, filler: int) -> Tensor:
    array = np.full((len(rows), max(length, *map(len, rows))), filler, np.int64)
    for line, row in zip(array, rows, strict=True):
        line[: len(row)] = row
    return torch.from_numpy(array)
