"""The layers that the tagger, the question encoder and the decoder are made of."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

HEADS = 4
MASKED = -1e4


class FeedForward(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.up, self.down = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        update: Tensor = self.down(F.gelu(self.up(self.norm(x))))
        return x + update


class Neighbours(nn.Module):
    """A depthwise convolution along a sequence, with a skip connection."""

    def __init__(self, width: int, reach: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.along = nn.Conv2d(width, width, (1, 2 * reach + 1), padding=(0, reach), groups=width)

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        """`real` [B, N, 1] is 0 on padding."""
        mixed: Tensor = self.along((self.norm(x) * real)[:, None].permute(0, 3, 1, 2))
        return x + mixed.permute(0, 2, 3, 1)[:, 0]


class Attention(nn.Module):
    """Self-attention with rotary positions."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.size = width // HEADS
        self.norm = nn.LayerNorm(width)
        self.inputs, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)

    def forward(self, x: Tensor, angles: Tensor, bias: Tensor) -> Tensor:
        """`angles` is [B, N, size / 2], and `bias` is added to the scores."""
        parts = self.inputs(self.norm(x)).reshape(x.shape[0], -1, 3, HEADS, self.size)
        queries, keys, values = parts.permute(2, 0, 3, 1, 4).unbind(0)
        cos, sin = angles.cos()[:, None], angles.sin()[:, None]

        def rotated(vectors: Tensor) -> Tensor:
            first, second = vectors.split(self.size // 2, dim=-1)
            return torch.cat([first * cos - second * sin, first * sin + second * cos], dim=-1)

        mixed = F.scaled_dot_product_attention(rotated(queries), rotated(keys), values, bias)
        update: Tensor = self.out(mixed.transpose(1, 2).flatten(2))
        return x + update


def one_hot(numbers: Tensor, count: int) -> Tensor:
    """Of whole numbers of any type; the last place stands for all the larger ones."""
    places = torch.arange(count, device=numbers.device)
    return (numbers.long().clamp(max=count - 1)[..., None] == places).float()
