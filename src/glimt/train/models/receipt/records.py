"""Synthetic receipts as the graphs take them, for calibrating and checking an export."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from glimt.receipt.vqa.preprocessing import normalise
from glimt.receipt.vqa.tokenizer import BOS, MAX_TOKENS, Tokenizer
from glimt.synth.receipt import Generator
from glimt.train.models.receipt.wear import wear


@dataclass(frozen=True)
class Record:
    image: NDArray[np.float32]
    questions: list[list[int]]
    #: <bos> and the target's tokens: what the decoder is given when it answers rightly.
    prefixes: list[list[int]]


def synthetic_records(
    tokenizer: Tokenizer, seed: int, pictures: int, questions: int
) -> list[Record]:
    """Clean and worn pictures by turns, as training has both."""
    generator, noise = Generator(seed), torch.Generator().manual_seed(seed)
    records = []
    for index in range(pictures):
        receipt = generator.sample(questions)
        pixels = torch.from_numpy(receipt.image)[None, None]
        records.append(
            Record(
                normalise((wear(pixels, noise) if index % 2 else pixels).numpy()),
                [tokenizer.encode_question(question.text) for question in receipt.questions],
                [
                    [BOS, *tokenizer.encode(question.target)][:MAX_TOKENS]
                    for question in receipt.questions
                ],
            )
        )
    return records
