"""Synthetic receipts as the graphs take them, for calibrating and checking an export."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from glimt.receipt.vqa.preprocessing import normalise
from glimt.receipt.vqa.tokenizer import BOS, MAX_TOKENS, Tokenizer
from glimt.train.receipt.synth import Generator


@dataclass(frozen=True)
class Record:
    image: NDArray[np.float32]
    questions: list[list[int]]
    #: <bos> and the target's tokens: what the decoder is given when it answers rightly.
    prefixes: list[list[int]]


def synthetic_records(
    tokenizer: Tokenizer, seed: int, pictures: int, questions: int
) -> list[Record]:
    generator = Generator(seed)
    records = []
    for _ in range(pictures):
        receipt = generator.sample(questions)
        records.append(
            Record(
                normalise(receipt.image)[None, None],
                [tokenizer.encode_question(question.text) for question in receipt.questions],
                [
                    [BOS, *tokenizer.encode(question.target)][:MAX_TOKENS]
                    for question in receipt.questions
                ],
            )
        )
    return records
