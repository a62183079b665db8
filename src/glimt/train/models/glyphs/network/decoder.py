"""Writes the rationale a token at a time: generated, or copied from the glyph that it points at."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.receipt.operations import FAMILIES
from glimt.receipt.vqa.tokenizer import SPECIALS, TAGS
from glimt.train.models.glyphs.network.layers import MASKED, FeedForward, one_hot
from glimt.train.models.glyphs.network.memory import KEY_WIDTH, Memory
from glimt.train.models.glyphs.network.question import SIMILARITIES

#: The special tokens and the tags have the ids up to this one.
LAST_TAG = len(SPECIALS) + len(TAGS) - 1

_RELATIONS = 7 + SIMILARITIES
_RUNS = 10


class DecoderInput(NamedTuple):
    """All that the decoder knows before each of T steps, each field [B, T, ...]."""

    #: The token just written; or the vocabulary's size, if it was copied.
    token: Tensor
    #: The running maximum of the tokens' `trace`, which stands in for self-attention.
    history: Tensor
    #: How many tokens have come since the last tag.
    run: Tensor
    #: The slot that was last copied, or 0.
    cursor: Tensor
    intent: Tensor
    family: Tensor
    #: [B, T, SIMILARITIES, slots]
    similarity: Tensor


class DecoderOutput(NamedTuple):
    #: Logits of each token and, last, of copying.
    choices: Tensor
    #: Logits of the memory's slots: the glyph to copy now or within two steps, or else slot 0.
    pointer: Tensor


class PointerDecoder(nn.Module):
    def __init__(self, width: int, vocabulary: int) -> None:
        super().__init__()
        self.copy = vocabulary
        self.embedding = nn.Parameter(torch.randn(vocabulary + 1, width) * 0.3)
        self.traces = nn.Parameter(torch.randn(vocabulary + 1, width) * 1.5 - 2.5)
        self.history = nn.Linear(width + _RUNS, width)
        self.think = nn.Sequential(FeedForward(width), FeedForward(width))
        self.family_embedding = nn.Parameter(torch.zeros(len(FAMILIES), width))
        self.norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, KEY_WIDTH + _RELATIONS)
        self.read = nn.Linear(width + _RELATIONS, width)
        self.decide = nn.Sequential(FeedForward(width), nn.LayerNorm(width))
        self.choices = nn.Linear(width, vocabulary + 1)

    def trace(self, token: Tensor) -> Tensor:
        """A token's embedding, from 0 to 1, for the history."""
        return F.embedding(token, self.traces).sigmoid()

    def forward(self, steps: DecoderInput, memory: Memory) -> DecoderOutput:
        history = self.history(torch.cat([steps.history, 3 * one_hot(steps.run, _RUNS)], dim=-1))
        x = F.embedding(steps.token, self.embedding) + history + steps.intent
        x = x + F.embedding(steps.family, self.family_embedding)
        x = self.think(x + _at(memory.values, steps.cursor))
        query, wanted = self.query(self.norm(x)).split([KEY_WIDTH, _RELATIONS], dim=-1)
        relations = torch.cat([_relations(memory.places, steps.cursor), steps.similarity], dim=2)
        pointer = query @ memory.keys.transpose(-1, -2) * KEY_WIDTH**-0.5
        pointer = pointer + 3 * (wanted[:, :, None] @ relations)[:, :, 0]
        pointer = pointer + (~memory.real[:, None]) * MASKED

        weights = pointer.softmax(-1)
        pointed = [weights @ memory.values, 3 * (relations @ weights[..., None])[..., 0]]
        x = self.decide(x + self.read(torch.cat(pointed, dim=-1)))
        return DecoderOutput(self.choices(x), pointer)


def token_probabilities(output: DecoderOutput, memory: Memory) -> Tensor:
    """[B, vocabulary] after one step: each token's chance of being generated or copied."""
    choices = output.choices[:, 0].softmax(-1)
    glyphs = (output.pointer[:, 0] + (memory.spellings.sum(-1) == 0) * MASKED).softmax(-1)
    copies = (choices[:, -1:, None] * glyphs[..., None] * memory.spellings).flatten(1)
    return choices[:, :-1].scatter_add(1, memory.candidates.flatten(1), copies)


def _at(values: Tensor, slots: Tensor) -> Tensor:
    return values.gather(1, slots[..., None].expand(-1, -1, values.shape[2]))


def _relations(places: Tensor, cursor: Tensor) -> Tensor:
    """[B, T, 7, slots]: how each slot stands to the cursor."""
    role, cell, index, row = places[:, None].unbind(-1)
    own_role, own_cell, own_index, own_row = _at(places, cursor)[:, :, None].unbind(-1)
    ahead = torch.arange(places.shape[1], device=places.device) - cursor[..., None]
    same_role = (role == own_role) & (role > 0)
    same_cell = same_role & (cell == own_cell)
    relations = [
        same_cell & (index == own_index + 1),
        same_role & (cell == own_cell + 1) & (index == 0),
        same_cell,
        (row == own_row) & (row > 0),
        (row == own_row + 1) & (index == 0),
        ahead == 1,
        ahead > 0,
    ]
    return torch.stack(relations, dim=2).float()
