"""The two formula networks, which share a transformer and differ in what it attends to.

`KeypointNet` detects each glyph, encodes it from crops centred on it, and decodes with a cursor:
every token points at the keypoint that it stands for, and attention sees each keypoint's offset
from the cursor and whether it has been read. The decoder is also given the bracket that it is
inside, which so small a network would otherwise lose count of.

`GridNet` attends to a CNN's grid features, and needs far more training.

The attributes' names, such as `finder` and `namer`, are keys of checkpoints.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from glimt.decoding import Step
from glimt.train.models.formula.drafts import DraftHead
from glimt.train.models.formula.layers import (
    RELATION,
    DecoderLayer,
    EncoderLayer,
    Pointer,
    Relations,
    select,
    sinusoids,
)
from glimt.train.models.formula.vision import GlyphDetector, GlyphEncoder, crops, grid_cnn
from glimt.train.models.formula.vocabulary import Vocabulary

KEYPOINTS, GRID = "marks", "cells"  # as checkpoints and manifests call the two networks

_POSITIONS = 1024


@dataclass(frozen=True)
class Config:
    reads: str  # KEYPOINTS or GRID
    glyph_height: int
    channels: tuple[int, ...]  # of the detector and the glyph encoder, or of the CNN's stages
    blocks: tuple[int, ...]  # residual blocks in each of the CNN's stages
    encoder: tuple[int, int, int]  # layers, width, heads
    decoder: tuple[int, int, int]
    expansion: int
    row_width: int  # how much of a position's encoding goes to its row

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        values = (stored[field.name] for field in fields(cls))
        arguments: list[Any] = [tuple(v) if isinstance(v, list) else v for v in values]
        return cls(*arguments)


SIZES = {
    "tiny": Config(GRID, 12, (8, 16, 32), (0, 0, 0), (1, 64, 2), (1, 64, 2), 2, 16),
    "small": Config(KEYPOINTS, 14, (32, 24, 48, 64, 256), (), (2, 160, 5), (3, 160, 5), 2, 48),
    "large": Config(KEYPOINTS, 14, (48, 32, 64, 96, 320), (), (4, 224, 7), (3, 224, 7), 3, 64),
    "full": Config(GRID, 12, (64, 128, 256), (1, 2, 2), (4, 384, 6), (6, 256, 8), 4, 128),
    "small-cells": Config(GRID, 12, (32, 64, 128), (0, 1, 1), (1, 160, 5), (3, 160, 5), 2, 48),
}


@dataclass(frozen=True)
class Memory:
    """What the decoder attends to."""

    states: Tensor  # [B, N, width]
    relations: Tensor | None = None  # [B, N, N, RELATION]
    padding: Tensor | None = None  # [B, N], very negative on empty slots
    points: Tensor | None = None  # [B, N, 2]


class FormulaNet(nn.Module, ABC):
    """The transformer and the token embeddings."""

    lexeme_of_token: Tensor
    positions: Tensor

    def __init__(self, config: Config, vocabulary: Vocabulary, related: bool) -> None:
        super().__init__()
        self.config = config
        layers, memory_width, heads = config.encoder
        self.encoder = nn.ModuleList(
            EncoderLayer(memory_width, heads, config.expansion * memory_width, related)
            for _ in range(layers)
        )
        self.memory_norm = nn.LayerNorm(memory_width)
        layers, width, heads = config.decoder
        lexemes = vocabulary.lexemes()  # a token shares an embedding with its form without a space
        self.register_buffer("lexeme_of_token", torch.tensor(lexemes))
        positions = sinusoids(torch.arange(_POSITIONS), width, 2000.0)
        self.register_buffer("positions", positions, persistent=False)
        self.lexeme_embedding = nn.Parameter(torch.randn(len(lexemes), width) * 0.03)
        self.token_embedding = nn.Parameter(torch.randn(len(lexemes), width) * 0.015)
        self.decoder = nn.ModuleList(
            DecoderLayer(width, heads, config.expansion * width, memory_width, related)
            for _ in range(layers)
        )
        self.output_norm = nn.LayerNorm(width)
        self.output_bias = nn.Parameter(torch.zeros(len(lexemes)))

    @abstractmethod
    def encode_picture(self, ink: Tensor) -> Memory:
        """The memory of one picture [H, W]."""

    @abstractmethod
    def start(self, ink: Tensor) -> Step:
        """Encode one picture [H, W] for the greedy loop. Each step decodes the whole prefix."""

    def table(self) -> Tensor:
        return self.token_embedding + self.lexeme_embedding.index_select(0, self.lexeme_of_token)

    def logits(self, states: Tensor) -> Tensor:
        return F.linear(states, self.table(), self.output_bias)

    def _position(self, points: Tensor) -> Tensor:
        rows, width = self.config.row_width, self.config.encoder[1]
        down = sinusoids(points[..., 1] / 16, rows, 100.0)
        return torch.cat([down, sinusoids(points[..., 0] / 16, width - rows, 300.0)], dim=-1)

    def _run_encoder(
        self, x: Tensor, position: Tensor, relations: Tensor | None, padding: Tensor | None
    ) -> Memory:
        for layer in self.encoder:
            x = layer(x, relations, padding)
        return Memory(self.memory_norm(x) + 0.5 * position, relations, padding)

    def _embed(self, tokens: Tensor) -> Tensor:
        return F.embedding(tokens, self.table()) * 16 + 0.5 * self.positions[: tokens.shape[1]]

    def _run_decoder(self, x: Tensor, memory: Memory, relations: Tensor | None) -> Tensor:
        for layer in self.decoder:
            x = layer(x, memory.states, relations, memory.padding)
        normed: Tensor = self.output_norm(x)
        return normed


class KeypointNet(FormulaNet):
    """Slot 0 of its memory is no keypoint: tokens that draw nothing point at it."""

    nesting: Tensor

    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary, related=True)
        memory_width, width = config.encoder[1], config.decoder[1]
        self.finder = GlyphDetector(config.channels[0])
        self.namer = GlyphEncoder(config.channels[1:], memory_width)
        self.relations = Relations()
        self.no_mark = nn.Parameter(torch.randn(memory_width) * 0.5)
        self.pointer = Pointer(width, memory_width)
        self.enclosing = nn.Linear(width, width, bias=False)
        # Whether a token should point at a keypoint. Until it is trained, it says so of none.
        self.coverage = nn.Linear(memory_width, 1)
        nn.init.zeros_(self.coverage.weight)
        nn.init.constant_(self.coverage.bias, -6.0)
        self.drafts = DraftHead(memory_width, vocabulary)
        self.register_buffer("nesting", torch.tensor(vocabulary.nesting()), persistent=False)

    def encode(self, glyphs: Tensor, points: Tensor, padding: Tensor | None = None) -> Memory:
        """Glyph features [B, N, width] at their points [B, N, 2]. `padding` is [B, 1 + N]."""
        x = torch.cat([self.no_mark.expand(glyphs.shape[0], 1, -1), glyphs.float()], dim=1)
        points = F.pad(points.float(), (0, 0, 1, 0))
        position = self._position(points)
        memory = self._run_encoder(x + 0.2 * position, position, self.relations(points), padding)
        return replace(memory, points=points)

    def encode_picture(self, ink: Tensor) -> Memory:
        points = F.pad(self.finder.detect(ink), (0, 0, 1, 0))  # no operator gets an empty tensor
        return self.encode(self.namer(*crops(ink, points))[None, 1:], points[None, 1:])

    def decode(self, tokens: Tensor, pointers: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        """The state after each token, and the scores of the next token's keypoint.

        `pointers` [B, T] gives each token's own keypoint.
        """
        assert memory.relations is not None
        steps = torch.arange(tokens.shape[1], device=tokens.device)
        cursors = pointers.gather(1, (steps * (pointers > 0)).cummax(1).values)
        relations = select(memory.relations, cursors)
        slots = torch.arange(relations.shape[2], device=tokens.device)
        read = ((pointers[..., None] == slots).cumsum(1) > 0).to(relations.dtype)
        embedding = self.pointer.read_embedding[None]
        relations = relations.view(-1, RELATION).addmm(read.view(-1, 1), embedding)
        relations = relations.view(*read.shape, RELATION)

        x = self._embed(tokens) + select(self.pointer.recall(memory.states), cursors)
        x = x + self.enclosing(select(x, self._openers(tokens)))
        x = self._run_decoder(x, memory, relations)
        scores = self.pointer(x, memory.states, relations)
        if memory.padding is not None:
            scores = scores + memory.padding[:, None]
        return x + scores.softmax(-1) @ self.pointer.copy(memory.states), scores

    def _openers(self, tokens: Tensor) -> Tensor:
        """After each token, where the innermost bracket that is still open stands."""
        nesting = self.nesting[tokens]
        depths, steps = nesting.cumsum(1), torch.arange(tokens.shape[1], device=tokens.device)
        opens = (nesting[:, None] > 0) & (depths[:, None] == depths[:, :, None])
        return (opens.tril() * steps).amax(-1)

    @torch.no_grad()
    def start(self, ink: Tensor) -> Step:
        memory, tokens, pointers = self.encode_picture(ink), [], [0]

        @torch.no_grad()
        def step(token: int) -> NDArray[np.float32]:
            tokens.append(token)
            prefix, pointed = torch.tensor([[tokens], [pointers]], device=ink.device)
            states, scores = self.decode(prefix, pointed, memory)
            pointers.append(int(scores[0, -1].argmax()))
            return self.logits(states[0, -1]).cpu().numpy()

        return step


class GridNet(FormulaNet):
    def __init__(self, config: Config, vocabulary: Vocabulary) -> None:
        super().__init__(config, vocabulary, related=False)
        self.cnn = grid_cnn(config.channels, config.blocks)
        self.project = nn.Linear(config.channels[-1], config.encoder[1])

    def encode(self, ink: Tensor) -> Memory:
        """Pictures [B, 1, H, W], with one slot of memory for each 16 x 16 pixels."""
        maps = self.cnn[1:](self.cnn[0](ink).contiguous(memory_format=torch.channels_last))
        rows, columns = (torch.arange(side, device=ink.device) * 16.0 for side in maps.shape[2:])
        points = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), dim=-1)
        position = self._position(points.flatten(0, 1)[None])
        x = self.project(maps.permute(0, 2, 3, 1).flatten(1, 2))
        return self._run_encoder(x + position, position, None, None)

    def encode_picture(self, ink: Tensor) -> Memory:
        return self.encode(ink[None, None])

    def decode(self, tokens: Tensor, memory: Memory) -> Tensor:
        """The state after each token."""
        return self._run_decoder(self._embed(tokens), memory, None)

    @torch.no_grad()
    def start(self, ink: Tensor) -> Step:
        memory, tokens = self.encode_picture(ink), []

        @torch.no_grad()
        def step(token: int) -> NDArray[np.float32]:
            tokens.append(token)
            states = self.decode(torch.tensor([tokens], device=ink.device), memory)
            return self.logits(states[0, -1]).cpu().numpy()

        return step


def optional_weights(net: FormulaNet) -> dict[str, Tensor]:
    """Those that a stored network may lack, with their untrained values."""
    heads = "coverage.", "drafts."
    return {name: x.clone() for name, x in net.state_dict().items() if name.startswith(heads)}


def build(config: Config, vocabulary: Vocabulary) -> FormulaNet:
    return (KeypointNet if config.reads == KEYPOINTS else GridNet)(config, vocabulary)
