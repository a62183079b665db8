"""What every network that answers questions shares in training: its data and its validation."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from statistics import fmean
from typing import Any

import numpy as np
import torch
from PIL import Image

from glimt.errors import InputError
from glimt.receipt.vqa.preprocessing import normalise
from glimt.receipt.vqa.rationale import parse, recomputed_answer
from glimt.receipt.vqa.tokenizer import Tokenizer
from glimt.train.mixing import VALIDATION_SEED, hold_out
from glimt.train.models.receipt import vocabulary
from glimt.train.models.receipt.annotations import Annotated, pixels, read_annotations
from glimt.train.models.receipt.batches import QUESTIONS, Example, Source, as_seen, unworn
from glimt.train.recipe import Options, Recipe, Sample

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
        if options.corpus:
            raise InputError("Receipts take no --corpus; give annotated pictures with --data.")
        self._tokenizer, self._options = tokenizer, options
        self._levels = torch.from_numpy(normalise(np.arange(256, dtype=np.uint8)))

    def vocabulary(self) -> Any:
        return self._tokenizer.vocab()

    def move_to(self, device: torch.device) -> None:
        super().move_to(device)
        self._levels = self._levels.to(device)

    @cached_property
    def _own(self) -> tuple[list[Annotated], list[Annotated]]:
        """The user's pictures to train on, and to validate on."""
        return hold_out(read_annotations(self._options.data))

    @cached_property
    def _source(self) -> Source:
        return Source(self._tokenizer, self._options, self._own[0])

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

    @abstractmethod
    def _ask(self, examples: Sequence[Example]) -> list[tuple[str, str]]:
        """The generated text and the router's family, for every question."""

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
        for example in source.examples(seed):
            yield Example(as_seen(example, generator), worn=False)
