"""Transformer layers whose attention can also see how two marks lie to each other."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

RELATION = 16  # features of a pair of marks


def sinusoids(places: Tensor, width: int, longest: float) -> Tensor:
    """[..., width]: all the sines, then all the cosines."""
    rates = longest ** -torch.linspace(0, 1, width // 2, device=places.device)
    angles = places[..., None] * rates * 1.5
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


def _split(x: Tensor, heads: int) -> Tensor:
    """[B, T, width] to [B, T, heads, size]. Tracing `unflatten` would freeze T."""
    return x.reshape(x.shape[0], x.shape[1], heads, -1)


class Attention(nn.Module):
    def __init__(self, width: int, heads: int, source_width: int, related: bool = False) -> None:
        super().__init__()
        self.width, self.heads = width, heads
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(source_width, 2 * width, bias=False)
        self.out = nn.Linear(width, width, bias=False)
        nn.init.normal_(self.out.weight, std=0.005)
        if related:
            self.relation_query = nn.Linear(width, heads * RELATION)
            self.relation_out = nn.Linear(heads * RELATION, width, bias=False)
            nn.init.normal_(self.relation_out.weight, std=0.01)

    def project(self, source: Tensor) -> tuple[Tensor, Tensor]:
        """Keys and values, each [B, heads, N, size]."""
        keys, values = (
            _split(self.key_value(source), 2 * self.heads).transpose(1, 2).split(self.heads, dim=1)
        )
        return keys, values

    def forward(
        self,
        x: Tensor,
        keys: Tensor,
        values: Tensor,
        *,
        causal: bool = False,
        relations: Tensor | None = None,
        absent: Tensor | None = None,
    ) -> Tensor:
        """`relations` is [B, T, N, RELATION]; `absent` [B, N] is added to the scores of padding."""
        query = _split(self.query(x), self.heads).transpose(1, 2)
        if relations is None:
            mixed = F.scaled_dot_product_attention(query, keys, values, is_causal=causal)
            plain: Tensor = self.out(mixed.transpose(1, 2).flatten(2))
            return plain
        wanted = _split(self.relation_query(x), self.heads) * RELATION**-0.5
        scores = (query * (self.width // self.heads) ** -0.5 @ keys.transpose(-1, -2)).transpose(
            1, 2
        ) + wanted @ relations.transpose(-1, -2)
        weights = (scores if absent is None else scores + absent[:, None, None]).softmax(-1)
        mixed = (weights.transpose(1, 2) @ values).transpose(1, 2)
        content: Tensor = self.out(mixed.flatten(2))
        places: Tensor = self.relation_out((weights @ relations).flatten(2))
        return content + places


class _Layer(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.self_norm, self.ffn_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.up, self.down = nn.Linear(width, hidden), nn.Linear(hidden, width, bias=False)
        nn.init.normal_(self.down.weight, std=0.005)

    def feed_forward(self, x: Tensor) -> Tensor:
        change: Tensor = self.down(F.gelu(self.up(self.ffn_norm(x))))
        return x + change


class EncoderLayer(_Layer):
    def __init__(self, width: int, heads: int, hidden: int, related: bool) -> None:
        super().__init__(width, hidden)
        self.self_attention = Attention(width, heads, width, related)

    def forward(self, x: Tensor, relations: Tensor | None, absent: Tensor | None) -> Tensor:
        normed = self.self_norm(x)
        keys, values = self.self_attention.project(normed)
        x = x + self.self_attention(normed, keys, values, relations=relations, absent=absent)
        return self.feed_forward(x)


class DecoderLayer(_Layer):
    def __init__(
        self, width: int, heads: int, hidden: int, memory_width: int, related: bool
    ) -> None:
        super().__init__(width, hidden)
        self.self_attention = Attention(width, heads, width)
        self.cross_norm = nn.LayerNorm(width)
        self.cross_attention = Attention(width, heads, memory_width, related)

    def forward(
        self, x: Tensor, memory: Tensor, relations: Tensor | None, absent: Tensor | None
    ) -> Tensor:
        normed = self.self_norm(x)
        x = x + self.self_attention(normed, *self.self_attention.project(normed), causal=True)
        keys, values = self.cross_attention.project(memory)
        x = x + self.cross_attention(
            self.cross_norm(x), keys, values, relations=relations, absent=absent
        )
        return self.feed_forward(x)
