"""The formula network, at named sizes.

A size either reads a grid of cells, which suits a GPU, or reads marks, which learns far more from
an hour of CPU. Reading marks, it finds each glyph, describes it from a centred view, and decodes
with a cursor: every token points at the mark that it stands for, and attention sees where each
mark lies from the cursor and whether it has been read. The decoder is also shown the bracket that
it is inside, which so small a network would otherwise lose count of.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from glimt.decoding import Step
from glimt.train.models.formula.layers import RELATION, DecoderLayer, EncoderLayer, sinusoids
from glimt.train.models.formula.sight import Finder, Namer, Relations, cell_network, views
from glimt.train.models.formula.vocabulary import Vocabulary

LONGEST = 1024
POINTER_WIDTH = 48


@dataclass(frozen=True)
class Shape:
    reads: str  # "marks" or "cells"
    glyph_height: int
    channels: tuple[int, ...]  # of the finder and the namer, or of the cell network's stages
    blocks: tuple[int, ...]  # residual blocks in each stage of the cell network
    encoder: tuple[int, int, int]  # layers, width, heads
    decoder: tuple[int, int, int]
    expansion: int
    row_width: int  # how much of a place's encoding goes to its row
    lookahead: int = 0

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        values: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()
        }
        return cls(**values)


SIZES = {
    "tiny": Shape("cells", 12, (8, 16, 32), (0, 0, 0), (1, 64, 2), (1, 64, 2), 2, 16),
    "small": Shape("marks", 14, (32, 24, 48, 64, 256), (), (2, 160, 5), (3, 160, 5), 2, 48),
    "full": Shape("cells", 12, (64, 128, 256), (1, 2, 2), (4, 384, 6), (6, 256, 8), 4, 128, 3),
    "small-cells": Shape("cells", 12, (32, 64, 128), (0, 1, 1), (1, 160, 5), (3, 160, 5), 2, 48),
}


@dataclass(frozen=True)
class Memory:
    """What the decoder reads. Mark 0 is no mark: tokens that draw nothing point at it."""

    states: Tensor  # [B, N, width]
    relations: Tensor | None = None  # [B, N, N, RELATION]
    absent: Tensor | None = None  # [B, N], very negative on padding


class Pointer(nn.Module):
    """Chooses the mark that the next token stands for, and carries it to the token after."""

    def __init__(self, width: int, memory_width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, POINTER_WIDTH + RELATION)
        self.key = nn.Linear(memory_width, POINTER_WIDTH, bias=False)
        self.copy = nn.Linear(memory_width, width, bias=False)
        self.recall = nn.Linear(memory_width, width, bias=False)
        self.read_embedding = nn.Parameter(torch.randn(RELATION))
        nn.init.normal_(self.copy.weight, std=0.02)
        nn.init.normal_(self.recall.weight, std=0.01)

    def forward(self, x: Tensor, states: Tensor, relations: Tensor) -> Tensor:
        """Scores [B, T, N]."""
        query, wanted = self.query(x).split([POINTER_WIDTH, RELATION], dim=-1)
        by_content: Tensor = query @ self.key(states).transpose(-1, -2) * POINTER_WIDTH**-0.5
        by_place: Tensor = (wanted[:, :, None] @ relations.transpose(-1, -2))[:, :, 0] * 0.5
        return by_content + by_place


class FormulaNet(nn.Module):
    lexeme_of_token: Tensor
    nesting: Tensor
    positions: Tensor

    def __init__(self, shape: Shape, vocabulary: Vocabulary) -> None:
        super().__init__()
        lexemes = vocabulary.lexemes()  # a token shares an embedding with its form without a space
        self.shape, marks = shape, shape.reads == "marks"
        layers, memory_width, heads = shape.encoder
        if marks:
            self.finder = Finder(shape.channels[0])
            self.namer = Namer(shape.channels[1:], memory_width)
            self.relations = Relations()
            self.no_mark = nn.Parameter(torch.randn(memory_width) * 0.5)
            self.pointer = Pointer(shape.decoder[1], memory_width)
            self.enclosing = nn.Linear(shape.decoder[1], shape.decoder[1], bias=False)
            self.register_buffer("nesting", torch.tensor(vocabulary.nesting()), persistent=False)
        else:
            self.cnn = cell_network(shape.channels, shape.blocks)
            self.project = nn.Linear(shape.channels[-1], memory_width)
        self.encoder = nn.ModuleList(
            EncoderLayer(memory_width, heads, shape.expansion * memory_width, marks)
            for _ in range(layers)
        )
        self.memory_norm = nn.LayerNorm(memory_width)
        layers, width, heads = shape.decoder
        self.register_buffer("lexeme_of_token", torch.tensor(lexemes))
        self.register_buffer(
            "positions", sinusoids(torch.arange(LONGEST), width, 2000.0), persistent=False
        )
        self.lexeme_embedding = nn.Parameter(torch.randn(len(lexemes), width) * 0.03)
        self.token_embedding = nn.Parameter(torch.randn(len(lexemes), width) * 0.015)
        self.decoder = nn.ModuleList(
            DecoderLayer(width, heads, shape.expansion * width, memory_width, marks)
            for _ in range(layers)
        )
        self.output_norm = nn.LayerNorm(width)
        self.output_bias = nn.Parameter(torch.zeros(len(lexemes)))
        if shape.lookahead:
            self.lookahead = nn.Sequential(
                nn.Linear(width, 512), nn.GELU(), nn.Linear(512, shape.lookahead * width)
            )
            self.count_head = nn.Linear(shape.channels[-1], len(lexemes))  # for training only
            nn.init.constant_(self.count_head.bias, -8.0)

    def cells(self, ink: Tensor) -> tuple[Tensor, Tensor]:
        """[B, 1, H, W] to the cells [B, N, C] and their places [1, N, 2], as x and y in pixels."""
        maps = self.cnn[1:](self.cnn[0](ink).contiguous(memory_format=torch.channels_last))
        rows, columns = (
            torch.arange(length, device=ink.device) * 16.0 for length in maps.shape[2:]
        )
        places = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), dim=-1)
        return maps.permute(0, 2, 3, 1).flatten(1, 2), places.flatten(0, 1)[None]

    def encode(self, described: Tensor, points: Tensor, absent: Tensor | None = None) -> Memory:
        """Cells or described marks [B, N, C] at their points; `absent` [B, 1 + N] marks padding."""
        relations = None
        if self.shape.reads == "marks":
            x = torch.cat([self.no_mark.expand(described.shape[0], 1, -1), described], dim=1)
            points = F.pad(points, (0, 0, 1, 0))
            relations = self.relations(points)
        else:
            x = self.project(described)
        row_width = self.shape.row_width
        rows = sinusoids(points[..., 1] / 16, row_width, 100.0)
        place = torch.cat(
            [rows, sinusoids(points[..., 0] / 16, self.shape.encoder[1] - row_width, 300.0)], dim=-1
        )
        x = x + (place if relations is None else 0.2 * place)
        for layer in self.encoder:
            x = layer(x, relations, absent)
        return Memory(self.memory_norm(x) + 0.5 * place, relations, absent)

    def table(self) -> Tensor:
        return self.token_embedding + F.embedding(self.lexeme_of_token, self.lexeme_embedding)

    def decode(
        self, tokens: Tensor, memory: Memory, pointers: Tensor | None = None
    ) -> tuple[Tensor, Tensor | None]:
        """The state after each token and, for marks, the scores of the next token's mark.

        `pointers` [B, T] gives each token's own mark.
        """
        x = F.embedding(tokens, self.table()) * 16 + 0.5 * self.positions[: tokens.shape[1]]
        relations = None
        if memory.relations is not None and pointers is not None:
            rows = torch.arange(len(tokens), device=tokens.device)[:, None]
            steps = torch.arange(tokens.shape[1], device=tokens.device)
            cursors = pointers.gather(1, (steps * (pointers > 0)).cummax(1).values)
            read = F.one_hot(pointers, memory.states.shape[1]).cummax(1).values.to(x.dtype)
            relations = (
                memory.relations[rows, cursors] + read[..., None] * self.pointer.read_embedding
            )
            x = x + self.pointer.recall(memory.states)[rows, cursors]
            x = x + self.enclosing(x[rows, self._openers(tokens)])
        for layer in self.decoder:
            x = layer(x, memory.states, relations, memory.absent)
        x = self.output_norm(x)
        if relations is None:
            return x, None
        scores = self.pointer(x, memory.states, relations)
        if memory.absent is not None:
            scores = scores + memory.absent[:, None]
        return x + scores.softmax(-1) @ self.pointer.copy(memory.states), scores

    def _openers(self, tokens: Tensor) -> Tensor:
        """After each token, where the innermost bracket that is still open stands."""
        nesting = self.nesting[tokens]
        depths, steps = nesting.cumsum(1), torch.arange(tokens.shape[1], device=tokens.device)
        opens = (nesting[:, None] > 0) & (depths[:, None] == depths[:, :, None])
        return (opens.tril() * steps).amax(-1)

    def logits(self, states: Tensor) -> Tensor:
        return F.linear(states, self.table(), self.output_bias)

    @torch.no_grad()
    def start(self, ink: Tensor) -> Step:
        """Encode one picture [1, 1, H, W] for the greedy loop. Each step decodes anew."""
        if self.shape.reads == "marks":
            points = self.finder.find(ink)
            memory = self.encode(self.namer(*views(ink, points))[None], points[None].float())
        else:
            memory = self.encode(*self.cells(ink))
        tokens, pointers = [], [0]

        @torch.no_grad()
        def step(token: int) -> NDArray[np.float32]:
            tokens.append(token)
            prefix, marks = torch.tensor([[tokens], [pointers]], device=ink.device)
            states, scores = self.decode(prefix, memory, marks)
            pointers.append(0 if scores is None else int(scores[0, -1].argmax()))
            return self.logits(states[0, -1]).cpu().numpy()

        return step
