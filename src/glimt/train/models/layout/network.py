"""A U-Net that gives each 4 x 4 pixels a kind and a size of type."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.layout.network import STRIDE, Kind

#: Each stage's dilations, down and across. The last sees some twenty ems to either side.
_DILATIONS = (
    ((1, 1),),
    ((1, 1), (1, 2)),
    ((1, 1), (1, 2), (2, 1)),
    ((1, 1), (1, 3), (2, 2), (1, 6)),
)


@dataclass(frozen=True)
class Config:
    channels: tuple[int, ...]  # at strides 4, 8, 16 and 32

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(tuple(stored["channels"]))


SIZES = {"tiny": Config((8, 8, 16, 16)), "small": Config((32, 48, 80, 112))}


class _Residual(nn.Conv2d):
    """It has no normalisation, so a picture's result is the same in any batch."""

    def __init__(self, width: int, dilation: tuple[int, int] = (1, 1)) -> None:
        super().__init__(width, width, 3, 1, dilation, dilation)

    def forward(self, x: Tensor) -> Tensor:
        return (super().forward(x) + x).relu_()


class LayoutNet(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config, widths = config, config.channels
        entries = [nn.Conv2d(1, widths[0], 2 * STRIDE, STRIDE, STRIDE // 2)]
        entries += [nn.Conv2d(fine, coarse, 3, 2, 1) for fine, coarse in pairwise(widths)]
        self.down = nn.ModuleList(
            nn.Sequential(entry, nn.ReLU(inplace=True), *(_Residual(width, gap) for gap in gaps))
            for entry, width, gaps in zip(entries, widths, _DILATIONS, strict=True)
        )
        self.lateral = nn.ModuleList(
            nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(widths)
        )
        self.up = nn.ModuleList(_Residual(width) for width in widths[:-1])
        self.head = nn.Conv2d(widths[0], len(Kind) + 1, 1)
        self.coarse_size = nn.Conv2d(widths[2], 1, 1)

    def forward(self, ink: Tensor) -> tuple[Tensor, Tensor]:
        """Bytes [B, 1, H, W] to the kinds' logits, along the last axis, and the sizes."""
        x, stages = (ink.float() / 85).contiguous(memory_format=torch.channels_last), []
        for stage in self.down:
            stages.append(x := stage(x))
        for level in reversed(range(len(self.up))):
            coarse = F.interpolate(self.lateral[level](x), scale_factor=2.0)
            stages[level] = x = self.up[level](stages[level] + coarse)
        kinds, sizes = self.head(x).float().split([len(Kind), 1], dim=1)
        sizes = sizes + F.interpolate(self.coarse_size(stages[2]).float(), scale_factor=4.0)
        return kinds.permute(0, 2, 3, 1), sizes[:, 0]
