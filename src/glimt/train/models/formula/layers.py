"""Transformer layers whose attention can also use the keypoints' relative positions."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

RELATION = 16  # features of a pair of keypoints
POINTER_WIDTH = 48


def sinusoids(places: Tensor, width: int, longest: float) -> Tensor:
    """[..., width]: all the sines, then all the cosines."""
    rates = longest ** -torch.linspace(0, 1, width // 2, device=places.device)
    angles = places[..., None] * rates * 1.5
    return torch.cat([angles.sin(), angles.cos()], dim=-1)


def select(x: Tensor, indices: Tensor) -> Tensor:
    """`x[b, indices[b]]` for each row `b`, with a far faster backward pass than indexing has."""
    if x.shape[0] == 1:  # as in a graph, where this is one operator
        return x.index_select(1, indices.reshape(-1))
    starts = torch.arange(x.shape[0], device=x.device)[:, None] * x.shape[1]
    chosen = x.flatten(0, 1).index_select(0, (starts + indices).flatten())
    return chosen.view(*indices.shape, *x.shape[2:])


def _split(x: Tensor, heads: int) -> Tensor:
    """[B, T, width] to [B, T, heads, size]. Tracing `unflatten` would freeze T."""
    return x.reshape(x.shape[0], x.shape[1], heads, -1)


def _join(x: Tensor) -> Tensor:
    """The reverse, in the form whose shape ONNX Runtime folds away."""
    return x.reshape(x.shape[0], x.shape[1], -1)


class Relations(nn.Module):
    """An embedding of each keypoint's offset from each other one."""

    def __init__(self) -> None:
        super().__init__()
        self.hidden, self.out = nn.Linear(6, 2 * RELATION), nn.Linear(2 * RELATION, RELATION)
        nn.init.normal_(self.hidden.weight, std=0.8)
        nn.init.normal_(self.out.weight, std=0.25)

    def forward(self, points: Tensor) -> Tensor:
        """[B, N, 2] to [B, N, N, RELATION]."""
        axes = points.permute(2, 0, 1).contiguous()  # x and y first, for long vector operations
        offsets = axes[:, :, None] - axes[..., None]
        distances = (offsets.abs() / 5 + 1).log()
        features = torch.cat([distances * offsets.sign(), distances - 1.5, (offsets / 4).tanh()])
        hidden = self.hidden(features.flatten(1).t()).relu_()
        embedded: Tensor = self.out(hidden)
        return embedded.reshape(points.shape[0], points.shape[1], points.shape[1], RELATION)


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
        padding: Tensor | None = None,
    ) -> Tensor:
        """`relations` is [B, T, N, RELATION]; `padding` [B, N] is added to the scores."""
        query = _split(self.query(x), self.heads).transpose(1, 2)
        if relations is None and not causal:
            mixed = F.scaled_dot_product_attention(query, keys, values)
            plain: Tensor = self.out(mixed.transpose(1, 2).flatten(2))
            return plain
        # Written out for a causal mask too: on short rows a CPU's fused kernel is the slower.
        scores = query * (self.width // self.heads) ** -0.5 @ keys.transpose(-1, -2)
        if relations is None:
            bias = torch.full(scores.shape[2:], -1e4, device=x.device).triu(1)
            weights = scores.add_(bias.to(scores.dtype)).float().softmax(-1)
            attended: Tensor = self.out((weights @ values).transpose(1, 2).flatten(2))
            return attended
        if padding is not None:
            scores = scores.add_(padding.to(scores.dtype)[:, None, None])
        wanted = _split(self.relation_query(x), self.heads) * RELATION**-0.5
        scores = wanted @ relations.transpose(-1, -2) + scores.transpose(1, 2)
        weights = scores.float().softmax(-1).to(values.dtype)
        mixed = (weights.transpose(1, 2) @ values).transpose(1, 2)
        content: Tensor = self.out(_join(mixed))
        places: Tensor = self.relation_out(_join(weights @ relations))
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

    def forward(self, x: Tensor, relations: Tensor | None, padding: Tensor | None) -> Tensor:
        normed = self.self_norm(x)
        keys, values = self.self_attention.project(normed)
        x = x + self.self_attention(normed, keys, values, relations=relations, padding=padding)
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
        self, x: Tensor, memory: Tensor, relations: Tensor | None, padding: Tensor | None
    ) -> Tensor:
        normed = self.self_norm(x)
        x = x + self.self_attention(normed, *self.self_attention.project(normed), causal=True)
        keys, values = self.cross_attention.project(memory)
        x = x + self.cross_attention(
            self.cross_norm(x), keys, values, relations=relations, padding=padding
        )
        return self.feed_forward(x)


class Pointer(nn.Module):
    """Scores the keypoints that the next token may stand for, and embeds the chosen one."""

    def __init__(self, width: int, memory_width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, POINTER_WIDTH + RELATION)
        self.key = nn.Linear(memory_width, POINTER_WIDTH, bias=False)
        self.copy = nn.Linear(memory_width, width, bias=False)  # into the next token's logits
        self.recall = nn.Linear(memory_width, width, bias=False)  # into the next step's input
        self.read_embedding = nn.Parameter(torch.randn(RELATION))
        nn.init.normal_(self.copy.weight, std=0.02)
        nn.init.normal_(self.recall.weight, std=0.01)

    def forward(self, x: Tensor, states: Tensor, relations: Tensor) -> Tensor:
        """Scores [B, T, N]."""
        return pointing(self.query(x), self.key(states), relations, 0.5)


def pointing(queries: Tensor, keys: Tensor, relations: Tensor, place_weight: float) -> Tensor:
    """Each keypoint's score [B, T, N], by what it is and by where it stands."""
    query, wanted = queries.split([POINTER_WIDTH, RELATION], dim=-1)
    by_content: Tensor = query @ keys.transpose(-1, -2) * POINTER_WIDTH**-0.5
    by_place: Tensor = (wanted[:, :, None] @ relations.transpose(-1, -2)).squeeze(2)
    return by_content.float() + by_place * place_weight
