"""Writes the rationale a token at a time: a word of its own, or the glyph that it points at."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.receipt.operations import FAMILIES
from glimt.receipt.vqa.tokenizer import SPECIALS, TAGS
from glimt.train.models.glyphs.asking import LIKENESSES
from glimt.train.models.glyphs.blocks import HIDDEN, FeedForward, one_hot
from glimt.train.models.glyphs.memory import KEY_WIDTH, Memory

#: The special tokens and the tags have the ids up to this one.
LAST_TAG = len(SPECIALS) + len(TAGS) - 1

_RELATIONS = 7 + LIKENESSES
_RUNS = 10


class Steps(NamedTuple):
    """All that the writer knows before each of T steps, each field [B, T, ...]."""

    #: The token just written; or the vocabulary's size, if it was copied.
    token: Tensor
    #: The greatest `trace` of the tokens written so far, which says where in the output it stands.
    history: Tensor
    #: How many tokens have come since the last tag.
    run: Tensor
    #: The slot that was last copied, or 0.
    cursor: Tensor
    meaning: Tensor
    family: Tensor
    #: [B, T, LIKENESSES, slots]
    likeness: Tensor


class Written(NamedTuple):
    #: Logits of each token and, last, of copying.
    choices: Tensor
    #: Logits of the slots: the glyph to copy now or within two steps, or else slot 0.
    pointer: Tensor


class Writer(nn.Module):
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
        """The mark, from 0 to 1, that writing a token leaves in the history."""
        return F.embedding(token, self.traces).sigmoid()

    def forward(self, steps: Steps, memory: Memory) -> Written:
        history = self.history(torch.cat([steps.history, 3 * one_hot(steps.run, _RUNS)], dim=-1))
        x = F.embedding(steps.token, self.embedding) + history + steps.meaning
        x = x + F.embedding(steps.family, self.family_embedding)
        x = self.think(x + _at(memory.readings, steps.cursor))
        query, wanted = self.query(self.norm(x)).split([KEY_WIDTH, _RELATIONS], dim=-1)
        relations = torch.cat([_relations(memory.places, steps.cursor), steps.likeness], dim=2)
        pointer = query @ memory.keys.transpose(-1, -2) * KEY_WIDTH**-0.5
        pointer = pointer + 3 * (wanted[:, :, None] @ relations)[:, :, 0]
        pointer = pointer + (~memory.real[:, None]) * HIDDEN

        weights = pointer.softmax(-1)
        pointed = [weights @ memory.readings, 3 * (relations @ weights[..., None])[..., 0]]
        x = self.decide(x + self.read(torch.cat(pointed, dim=-1)))
        return Written(self.choices(x), pointer)


def probabilities(written: Written, memory: Memory) -> Tensor:
    """[B, vocabulary] after one step: each token's chance of being written, or of being copied."""
    choices = written.choices[:, 0].softmax(-1)
    glyphs = (written.pointer[:, 0] + (memory.spellings.sum(-1) == 0) * HIDDEN).softmax(-1)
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
