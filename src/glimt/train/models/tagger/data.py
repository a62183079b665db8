"""Generated and real receipts as the tensors of a training step."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from glimt.receipt.tagging.features import MEANINGS, SPELLING
from glimt.receipt.tagging.roles import Role
from glimt.receipt.tagging.tagger import row_ends
from glimt.synth.rng import Rng
from glimt.synth.till.generator import generate
from glimt.train.data import UserData, echoed
from glimt.train.models.tagger.targets import Example, from_printed
from glimt.train.recipe import Batch, Stream

_JITTER = 0.05
_SORTED = 12  # batches' worth of receipts, among which those of like length go together


class Tensors(NamedTuple):
    ids: Tensor
    measures: Tensor
    rows: Tensor
    ends: Tensor
    allowed: Tensor  # [B, words, roles]; none for padding
    claimed_words: Tensor  # [B, claims, words]
    claimed_roles: Tensor  # [B, claims, roles]
    categories: Tensor


def generated(rng: Rng) -> Iterator[Example]:
    while True:
        if (example := from_printed(generate(rng))).features.words:
            yield example


def batches(
    data: UserData[Example], size: int, reuse: float | None, stream: Stream
) -> Iterator[Batch]:
    rng, noise = Rng(stream.seed), np.random.default_rng(stream.seed)
    examples = data.mix(rng, generated(rng))
    for pool in echoed(rng, iter(lambda: list(islice(examples, size * _SORTED)), None), reuse):
        pool.sort(key=lambda each: len(each.allowed))
        for start in rng.sample(range(0, len(pool), size), _SORTED):
            yield _forgetful(collate(pool[start : start + size]), noise)


def _forgetful(batch: Tensors, noise: np.random.Generator) -> Tensors:
    """Hide parts of some words, so that a new store is known by its place and its shape."""
    ids, measures = batch.ids.numpy(), batch.measures.numpy()
    shares = noise.choice([0, 0.05, 0.15, 0.4], (len(ids), 1))
    ids[..., SPELLING][noise.random(ids.shape[:2]) < shares] = 0
    ids[..., MEANINGS][noise.random(ids.shape[:2]) < shares / 2] = 0
    ids[..., SPELLING][noise.random(ids[..., SPELLING].shape) < shares[..., None]] = 0
    measures += _JITTER * noise.standard_normal(measures.shape, np.float32)
    return batch


def collate(examples: Sequence[Example]) -> Tensors:
    def padded(arrays: Sequence[np.ndarray]) -> Tensor:
        return pad_sequence([torch.from_numpy(each) for each in arrays], batch_first=True)

    features = [each.features for each in examples]
    allowed = padded([each.allowed for each in examples])
    shape = len(examples), max(1, *(len(each.claims) for each in examples))
    words, roles = (np.zeros((*shape, size), np.bool_) for size in (allowed.shape[1], len(Role)))
    for index, example in enumerate(examples):
        for at, (flags, claimed) in enumerate(example.claims):
            words[index, at, : len(flags)], roles[index, at, claimed] = flags, True
    return Tensors(
        padded([each.ids for each in features]),
        padded([each.measures for each in features]),
        padded([each.rows for each in features]),
        padded([row_ends(each.rows) for each in features]).cummax(1).values,
        allowed,
        torch.from_numpy(words),
        torch.from_numpy(roles),
        torch.tensor([each.category for each in examples]),
    )
