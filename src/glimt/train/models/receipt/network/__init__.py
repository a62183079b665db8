"""TinyReceiptVQA's network: at full size and with LoRA, the card's 21,834,104 parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.receipt.operations import FAMILIES
from glimt.receipt.vqa.preprocessing import HEIGHT, WIDTH
from glimt.receipt.vqa.tokenizer import BOS, EOS, MAX_TOKENS, PAD, SIZE
from glimt.train.models.receipt.network.layers import (
    Adapters,
    DecoderLayer,
    EncoderLayer,
    KeysValues,
    Layer,
    LoraLinear,
    Vision,
)

ROWS, COLUMNS = HEIGHT // 32, WIDTH // 32
CELLS = ROWS * COLUMNS
#: The card's; an endless stream of synthetic receipts needs none.
CARD_DROPOUT = 0.1

_MASKED = -1e9


@dataclass(frozen=True)
class Config:
    """The dimensions of a network; the defaults are the card's. `asdict` gives its JSON form."""

    width: int = 320
    heads: int = 8
    encoder_layers: int = 6
    decoder_layers: int = 4
    #: Of the CNN at strides 2, 4 and 8; from there on it has `width`.
    channels: tuple[int, ...] = (48, 96, 192)
    bottleneck: int = 64
    vocabulary: int = SIZE

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        return cls(**{**values, "channels": tuple(values["channels"])})


SIZES = {
    "tiny": Config(
        width=64, heads=2, encoder_layers=1, decoder_layers=2, channels=(8, 8, 16), bottleneck=8
    ),
    "small": Config(
        width=192, heads=6, encoder_layers=4, decoder_layers=3, channels=(24, 48, 96), bottleneck=32
    ),
    "full": Config(),
}


def _sinusoids(length: int, width: int, longest: float) -> Tensor:
    angles = torch.arange(length)[:, None] * longest ** -torch.linspace(0, 1, width // 2) * 1.5
    return torch.cat([angles.sin(), angles.cos()], dim=1)


def _bias(padding: Tensor) -> Tensor:
    """Attention scores that hide the padding."""
    return padding[:, None, None, :].float() * _MASKED


class ReceiptNet(nn.Module):
    """CNN, multimodal encoder, router, 16 adapters, and a decoder with a tied head."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        width = config.width
        rows = _sinusoids(ROWS, width // 2, 30.0)[:, None].expand(-1, COLUMNS, -1)
        columns = _sinusoids(COLUMNS, width // 2, 50.0)[None].expand(ROWS, -1, -1)
        self.vision = Vision(config.channels, width)
        self.token_embedding = nn.Parameter(torch.randn(config.vocabulary, width) * 0.03)
        self.image_position = nn.Parameter(torch.cat([rows, columns], dim=-1).flatten(0, 1) * 0.7)
        self.question_position = nn.Parameter(_sinusoids(MAX_TOKENS, width, 300.0) * 0.3)
        self.target_position = nn.Parameter(_sinusoids(MAX_TOKENS, width, 300.0) * 0.4)
        self.type_embedding = nn.Parameter(torch.randn(2, width) * 0.1)
        self.router = nn.Sequential(
            nn.Linear(width, width // 2), nn.GELU(), nn.Linear(width // 2, len(FAMILIES))
        )
        self.encoder = nn.ModuleList(
            EncoderLayer(width, config.heads) for _ in range(config.encoder_layers)
        )
        self.decoder = nn.ModuleList(
            DecoderLayer(width, config.heads) for _ in range(config.decoder_layers)
        )
        self.memory_adapters = Adapters(width, config.bottleneck)
        self.decoder_adapters = Adapters(width, config.bottleneck)
        self.output_norm = nn.LayerNorm(width)
        self.output_bias = nn.Parameter(torch.zeros(config.vocabulary))

    def set_dropout(self, rate: float) -> None:
        """Dropout in every encoder and decoder layer. A new network has none."""
        for layer in self._layers():
            layer.dropout.p = rate

    def add_lora(self) -> None:
        """Put a rank-8 branch beside every FFN matrix. All else stays trainable, as in the card."""
        for layer in self._layers():
            if not isinstance(layer.linear1, LoraLinear):
                layer.linear1, layer.linear2 = LoraLinear(layer.linear1), LoraLinear(layer.linear2)

    def fold_lora(self) -> None:
        """Merge any LoRA branches into their dense weights."""
        for layer in self._layers():
            if isinstance(layer.linear1, LoraLinear) and isinstance(layer.linear2, LoraLinear):
                layer.linear1, layer.linear2 = layer.linear1.folded(), layer.linear2.folded()

    def encode(
        self, features: Tensor, question: Tensor, family: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The memory, its padding mask, the router's logits and the selected family.

        `features` comes from `vision`, with a row for each question. `question` is tokens, <eos>,
        then padding. A `family` of -1 asks the router.
        """
        real = (question != PAD)[..., None].float()
        words = (
            self._embed(question)
            + self.question_position[: question.shape[1]]
            + self.type_embedding[1]
        )
        routes = self.router((words * real).sum(1) / real.sum(1))
        family = torch.where(family < 0, routes.argmax(-1), family)
        x = torch.cat([features + self.image_position + self.type_embedding[0], words], dim=1)
        padding = F.pad(question, (CELLS, 0), value=BOS) == PAD
        bias = _bias(padding)
        for layer in self.encoder:
            x = layer(x, bias)
        return self.memory_adapters(x, family), padding, routes, family

    def decode(
        self, prefix: Tensor, memory: Tensor, padding: Tensor, family: Tensor
    ) -> tuple[Tensor, list[Tensor]]:
        """The logits after every token, and each layer's pointing scores [batch, 2, T, M]."""
        order = torch.arange(prefix.shape[1], device=prefix.device)
        causal = (order[None, :] > order[:, None]).float() * _MASKED
        memory_bias = _bias(padding)
        x = self._embed(prefix) + self.target_position[: prefix.shape[1]]
        scores = []
        for layer, cross in zip(self.decoder, self.cross(memory), strict=True):
            x, _, score = layer(x, causal, cross, memory_bias)
            scores.append(score)
        return self.head(self.output_norm(self.decoder_adapters(x, family))), scores

    def cross(self, memory: Tensor) -> list[KeysValues]:
        """The memory as each decoder layer reads it."""
        return [cast(DecoderLayer, layer).cross_attention.project(memory) for layer in self.decoder]

    def step(
        self,
        token: Tensor,
        position: Tensor,
        family: Tensor,
        padding: Tensor,
        present_padding: Tensor,
        cross: Sequence[KeysValues],
        past: Sequence[KeysValues],
    ) -> tuple[Tensor, list[KeysValues]]:
        """The logits after one more token [batch, 1], and the cache with that token added."""
        bias, memory_bias = _bias(present_padding), _bias(padding)
        x = self._embed(token) + F.embedding(position[:, None], self.target_position)
        present = []
        for layer, memory, cache in zip(self.decoder, cross, past, strict=True):
            x, longer, _ = layer(x, bias, memory, memory_bias, cache)
            present.append(longer)
        return self.head(self.output_norm(self.decoder_adapters(x, family))), present

    def head(self, x: Tensor) -> Tensor:
        """Logits, by the token embedding's own weights."""
        return F.linear(x, self.token_embedding, self.output_bias)

    @torch.no_grad()
    def generate(
        self, memory: Tensor, padding: Tensor, family: Tensor, limit: int = MAX_TOKENS - 1
    ) -> Tensor:
        """Up to `limit` greedy ids a row, without <bos>; a row that ends early repeats <eos>."""
        cross = self.cross(memory)
        past = [(keys[:, :, :0], values[:, :, :0]) for keys, values in cross]
        tokens = torch.full_like(family, BOS)[:, None]
        for position in range(limit):
            last = tokens[:, -1:]
            positions, unpadded = (
                torch.full_like(family, position),
                torch.zeros_like(tokens, dtype=torch.bool),
            )
            logits, past = self.step(last, positions, family, padding, unpadded, cross, past)
            tokens = torch.cat([tokens, torch.where(last == EOS, EOS, logits.argmax(-1))], dim=1)
            if (tokens[:, -1] == EOS).all():
                break
        return tokens[:, 1:]

    def _embed(self, ids: Tensor) -> Tensor:
        scale: float = self.config.width**0.5
        return F.embedding(ids, self.token_embedding) * scale

    def _layers(self) -> list[Layer]:
        return [module for module in self.modules() if isinstance(module, Layer)]
