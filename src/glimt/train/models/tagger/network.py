"""Convolutions along a receipt's words and down its rows, by turns. Its cost is linear in both."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.receipt.fields import CATEGORIES
from glimt.receipt.tagging.features import BUCKETS, MEASURES
from glimt.receipt.tagging.roles import Role

_DILATIONS = (1, 2, 1, 4)  # down the rows, in each stage
_DROPOUT = 0.1


@dataclass(frozen=True)
class Config:
    embedding: int
    width: int
    stages: int

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**stored)


SIZES = {"tiny": Config(8, 16, 1), "small": Config(64, 128, 2)}


def _take(x: Tensor, index: Tensor) -> Tensor:
    return x.gather(1, index[..., None].expand(-1, -1, x.shape[-1]))


class _Residual(nn.Module):
    """Mixes each position with the two that are `gap` away. Padding reads as the sequence's end."""

    def __init__(self, width: int, gap: int = 1) -> None:
        super().__init__()
        self.gap, self.norm = gap, nn.LayerNorm(width)
        self.mix, self.out = nn.Linear(3 * width, width), nn.Linear(width, width)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        own = self.norm(x) * mask
        padded = F.pad(own, (0, 0, self.gap, self.gap))
        around = torch.cat([padded[:, : -2 * self.gap], own, padded[:, 2 * self.gap :]], -1)
        change: Tensor = self.out(self.mix(around).relu())
        return x + change


class _Stage(nn.Module):
    """Words make their rows, rows look up and down, and each word learns of its row."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.words = _Residual(width)
        self.norm, self.row_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.pool, self.spread = nn.Linear(3 * width, width), nn.Linear(width, width)
        self.summary, self.context = nn.Linear(width, width), nn.Linear(2 * width, width)
        self.rows = nn.ModuleList(_Residual(width, gap) for gap in _DILATIONS)

    def forward(
        self, x: Tensor, lines: Tensor | float, rows: Tensor, ends: Tensor, masks: list[Tensor]
    ) -> tuple[Tensor, Tensor]:
        x = self.words(x, masks[0])
        normal, starts = self.norm(x).float(), F.pad(ends, (1, 0))[:, :-1]
        sums = F.pad(normal.cumsum(1), (0, 0, 1, 0))
        counts = (ends - starts).clamp(min=1)
        pooled = (_take(sums, ends) - _take(sums, starts)) / counts[..., None].float().sqrt()
        edges = [_take(normal, at) for at in (ends - counts, ends - 1)]
        y = self.pool(torch.cat([pooled, *edges], -1)) + lines
        for index, layer in enumerate(self.rows):
            if index == len(self.rows) // 2:  # all that stands above a row, and all below
                seen = self.summary(self.row_norm(y)).relu().float() * masks[1]
                above = seen.cumsum(1)
                y = y + self.context(
                    torch.cat([above - seen, above[:, -1:] - above], -1).div(8).tanh()
                )
            y = layer(y, masks[1])
        return x + _take(self.spread(y), rows), y


class TaggerNet(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.table = nn.Parameter(0.05 * torch.randn(BUCKETS, config.embedding))
        self.spelling, self.measures = (
            nn.Linear(config.embedding, width),
            nn.Linear(MEASURES, width),
        )
        self.first, self.last = _Residual(width), _Residual(width)
        self.stages = nn.ModuleList(_Stage(width) for _ in range(config.stages))
        self.norm, self.head = nn.LayerNorm(width), nn.Linear(width, len(Role))
        self.topic = nn.Linear(width + config.embedding, width)
        self.category_head = nn.Linear(width, len(CATEGORIES))

    def forward(
        self, ids: Tensor, measures: Tensor, rows: Tensor, ends: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Logits of each word's role and of the category. Padding has no ids; its ends repeat."""
        is_word = (ids.sum(-1, keepdim=True) > 0).float()
        is_row = (ends > F.pad(ends, (1, 0))[:, :-1])[..., None].float()
        spelt = F.dropout(self._embed(ids), _DROPOUT, self.training)
        x = self.first(self.spelling(spelt) + self.measures(measures), is_word)
        lines: Tensor | float = 0.0
        for stage in self.stages:
            x, lines = stage(x, lines, rows, ends, [is_word, is_row])
        last = self.norm(self.last(x, is_word))
        topic = (self.topic(torch.cat([last, spelt], -1)).relu() * is_word).amax(1)
        return self.head(last).float(), self.category_head(topic).float()

    def _embed(self, ids: Tensor) -> Tensor:
        if self.training:  # faster, but exported as a loop
            bags = F.embedding_bag(ids.flatten(0, 1), self.table, mode="sum", padding_idx=0)
            return bags.view(*ids.shape[:2], -1)
        return (F.embedding(ids, self.table) * (ids > 0)[..., None]).sum(2)
