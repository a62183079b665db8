"""Synthetic receipts as the graphs take them, to check an export and to calibrate its INT8."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from glimt.receipt.vqa.graphs import AUTO, Graphs, encoder_inputs
from glimt.receipt.vqa.preprocessing import normalise
from glimt.receipt.vqa.tokenizer import BOS, MAX_TOKENS, Tokenizer
from glimt.runtime import Tensors
from glimt.synth.receipt import Generator, augmented
from glimt.synth.rng import Rng
from glimt.train.models.receipt.export.graphs import Pair
from glimt.train.quantisation import quantise_static

CALIBRATION_SEED, CHECK_SEED = 1, 2


@dataclass(frozen=True)
class Record:
    image: NDArray[np.float32]
    questions: list[list[int]]
    #: <bos> and the target's tokens: what the decoder is given when it answers rightly.
    prefixes: list[list[int]]


def synthetic_records(
    tokenizer: Tokenizer, seed: int, pictures: int, questions: int
) -> list[Record]:
    """Pictures with mild and with training's augmentation by turns."""
    generator, rng = Generator(seed), Rng(seed)
    records = []
    for index in range(pictures):
        receipt = augmented(rng, generator.sample(questions), mild=index % 2 == 0)
        asked = [tokenizer.encode_question(each.text) for each in receipt.questions]
        prefixes = [
            [BOS, *tokenizer.encode(each.target)][:MAX_TOKENS] for each in receipt.questions
        ]
        records.append(Record(normalise(receipt.image[None, None]), asked, prefixes))
    return records


def quantised(pair: Pair, graphs: Graphs, records: Sequence[Record], smallest: int = 0) -> Pair:
    """The INT8 form of a pair. `graphs` is that pair, loaded."""
    asked = (encoder_inputs(each.image, each.questions, _routed(each)) for each in records)
    return Pair(
        quantise_static(pair.encoder, asked, smallest),
        quantise_static(pair.decoder, _decoder_feeds(graphs, records), smallest),
    )


def _routed(record: Record) -> list[int]:
    return [AUTO] * len(record.questions)


def _decoder_feeds(graphs: Graphs, records: Sequence[Record]) -> Iterator[Tensors]:
    """What the FP32 decoder is given while it writes the records' prefixes."""
    for record in records:
        encoded = graphs.encode(record.image, record.questions, _routed(record))
        for question, prefix in zip(encoded, record.prefixes, strict=True):
            step = graphs.step(question)
            if graphs.cached:
                for token in prefix:
                    step(token)
                    yield dict(step.inputs)
            else:
                yield step.inputs | {"decoder_input_ids": np.array([prefix], np.int64)}
