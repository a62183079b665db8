"""The parts of TinyReceiptVQA's network. Attribute names are the keys of stored checkpoints."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.receipt.operations import FAMILIES

#: Keys and values, each [batch, heads, length, head width].
KeysValues = tuple[Tensor, Tensor]

#: How many heads of each decoder layer the pointer loss guides.
POINTING_HEADS = 2


def _conv(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.GroupNorm(8, outputs)
    )


class Residual(nn.Module):
    """Two convolutions around a skip connection."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = _conv(width, width)
        self.second = _conv(width, width)
        nn.init.constant_(self.second.get_parameter("1.weight"), 0.3)

    def forward(self, x: Tensor) -> Tensor:
        return F.silu(x + self.second(F.silu(self.first(x))))


class Vision(nn.Module):
    """Five strided convolutions with four residual blocks between them."""

    def __init__(self, channels: Sequence[int], width: int) -> None:
        super().__init__()
        at_2, at_4, at_8 = channels
        self.to_16 = nn.Sequential(
            *(_conv(1, at_2, 2), nn.SiLU()),
            *(_conv(at_2, at_4, 2), nn.SiLU(), Residual(at_4)),
            *(_conv(at_4, at_8, 2), nn.SiLU(), Residual(at_8)),
            *(_conv(at_8, width, 2), nn.SiLU(), Residual(width)),
        )
        self.to_32 = nn.Sequential(_conv(width, width, 2), nn.SiLU(), Residual(width))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """Grid features at stride 32, and at 16 for the glyph loss; each [batch, cells, width]."""
        fine = self.to_16(image)
        coarse = self.to_32(fine)
        return coarse.permute(0, 2, 3, 1).flatten(1, 2), fine.permute(0, 2, 3, 1).flatten(1, 2)


class Attention(nn.Module):
    """Multi-head attention, in two halves so that keys and values can be cached."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.scale = (width // heads) ** -0.5
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.out = nn.Linear(width, width)
        nn.init.normal_(self.out.weight, std=0.005)

    def project(self, source: Tensor) -> KeysValues:
        keys, values = self.key_value(source).chunk(2, dim=-1)
        return self._by_head(keys), self._by_head(values)

    def forward(self, x: Tensor, source: KeysValues, bias: Tensor) -> tuple[Tensor, Tensor]:
        """What `x` reads from `source`, and its queries. `bias` is added to the scores."""
        queries = self._by_head(self.query(x))
        keys, values = source
        if torch.onnx.is_in_onnx_export():
            # The exporter's own spelling copies and rescales every cached key at every step.
            mixed = ((queries * self.scale) @ keys.transpose(2, 3) + bias).softmax(-1) @ values
        else:
            mixed = F.scaled_dot_product_attention(queries, keys, values, bias.to(queries.dtype))
        return self.out(mixed.transpose(1, 2).flatten(2)), queries

    def _by_head(self, x: Tensor) -> Tensor:
        return torch.unflatten(x, -1, (self.heads, -1)).transpose(1, 2)


class Layer(nn.Module):
    """What the pre-LayerNorm encoder and decoder layers have in common."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.self_norm = nn.LayerNorm(width)
        self.self_attention = Attention(width, heads)
        self.ffn_norm = nn.LayerNorm(width)
        self.linear1 = nn.Linear(width, 4 * width)
        self.linear2 = nn.Linear(4 * width, width)
        self.dropout = nn.Dropout(0.0)
        nn.init.normal_(self.linear2.weight, std=0.005)

    def attend(
        self, x: Tensor, bias: Tensor, past: KeysValues | None = None
    ) -> tuple[Tensor, KeysValues]:
        normed = self.self_norm(x)
        keys, values = self.self_attention.project(normed)
        if past is not None:
            keys, values = torch.cat([past[0], keys], dim=2), torch.cat([past[1], values], dim=2)
        read, _ = self.self_attention(normed, (keys, values), bias)
        return x + self.dropout(read), (keys, values)

    def feed_forward(self, x: Tensor) -> Tensor:
        hidden = self.dropout(F.gelu(self.linear1(self.ffn_norm(x))))
        update: Tensor = self.dropout(self.linear2(hidden))
        return x + update


class EncoderLayer(Layer):
    """Self-attention over picture and question together."""

    def forward(self, x: Tensor, bias: Tensor) -> Tensor:
        return self.feed_forward(self.attend(x, bias)[0])


class DecoderLayer(Layer):
    """Self-attention over the output so far, then attention to the memory."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__(width, heads)
        self.cross_norm = nn.LayerNorm(width)
        self.cross_attention = Attention(width, heads)

    def forward(
        self,
        x: Tensor,
        bias: Tensor,
        memory: KeysValues,
        memory_bias: Tensor,
        past: KeysValues | None = None,
    ) -> tuple[Tensor, KeysValues, Tensor]:
        """The new `x`, the longer cache, and the pointing heads' scores over the memory."""
        x, present = self.attend(x, bias, past)
        read, queries = self.cross_attention(self.cross_norm(x), memory, memory_bias)
        scores = queries[:, :POINTING_HEADS] @ memory[0][:, :POINTING_HEADS].transpose(2, 3)
        x = self.feed_forward(x + self.dropout(read))
        return x, present, scores * self.cross_attention.scale


class Adapters(nn.Module):
    """One residual bottleneck for each family. An untrained slot is an exact identity."""

    def __init__(self, width: int, bottleneck: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(len(FAMILIES), width, bottleneck) * 0.03)
        self.down_bias = nn.Parameter(torch.zeros(len(FAMILIES), 1, bottleneck))
        self.up = nn.Parameter(torch.zeros(len(FAMILIES), bottleneck, width))
        self.up_bias = nn.Parameter(torch.zeros(len(FAMILIES), 1, width))

    def forward(self, x: Tensor, family: Tensor) -> Tensor:
        def pick(table: Tensor) -> Tensor:
            # A product, since indexing has a slow backward pass when many rows pick the same slot.
            chosen = F.one_hot(family, len(FAMILIES)).to(table.dtype)
            return (chosen @ table.flatten(1)).view(-1, *table.shape[1:])

        hidden = F.gelu(x @ pick(self.down) + pick(self.down_bias))
        return x + hidden @ pick(self.up) + pick(self.up_bias)


class LoraLinear(nn.Linear):
    """A linear layer with the card's low-rank branch beside it, which starts at zero."""

    RANK, SCALE, DROPOUT = 8, 2.0, 0.05

    def __init__(self, base: nn.Linear) -> None:
        super().__init__(base.in_features, base.out_features, device="meta")
        self.weight, self.bias = base.weight, base.bias
        bound = base.in_features**-0.5
        self.lora_down = nn.Parameter(
            base.weight.new_empty(self.RANK, base.in_features).uniform_(-bound, bound)
        )
        self.lora_up = nn.Parameter(base.weight.new_zeros(base.out_features, self.RANK))
        self.train(base.training)

    def forward(self, x: Tensor) -> Tensor:
        narrow = F.linear(F.dropout(x, self.DROPOUT, self.training), self.lora_down)
        return super().forward(x) + self.SCALE * F.linear(narrow, self.lora_up)

    def folded(self) -> nn.Linear:
        """A plain layer that computes the same."""
        plain = nn.Linear(self.in_features, self.out_features, device="meta")
        plain.weight = nn.Parameter(
            (self.weight + self.SCALE * self.lora_up @ self.lora_down).detach()
        )
        plain.bias = self.bias
        return plain
