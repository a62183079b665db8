"""A convolutional line recogniser: 32 rows in, a class distribution for every 4 columns out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.synth.lines import HEIGHT
from glimt.synth.lines.alphabet import BLANK, CLASSES

STRIDE = 4

_STRIDES = {"keep": (1, 1), "halve": (2, 2), "lower": (2, 1)}
JAMO_PARTS = 204
_UPRIGHT_VOWELS, _FLAT_VOWELS = (0, 1, 2, 3, 4, 5, 6, 7, 20), (8, 12, 13, 17, 18)


@dataclass(frozen=True)
class Config:
    """The dimensions of a network. `dataclasses.asdict` gives its JSON form."""

    stem: int
    #: After the stem, each layer's kind and channels: `residual`, or a convolution with one of the
    #: strides above.
    layers: tuple[tuple[str, int], ...]
    channels: int
    contexts: int
    expansion: int
    #: If not 0, frames are cut down to this many features, and a syllable's weights are built from
    #: its letters'.
    jamo_features: int = 0

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        """The config that `asdict` wrote."""
        return cls(**{**values, "layers": tuple(map(tuple, values["layers"]))})


SIZES = {
    "tiny": Config(
        8, (("halve", 16), ("lower", 32)), channels=48, contexts=1, expansion=2, jamo_features=32
    ),
    "small": Config(
        24,
        (("halve", 48), ("residual", 48), ("lower", 96), ("keep", 96)),
        channels=192,
        contexts=3,
        expansion=2,
        jamo_features=128,
    ),
    "full": Config(
        32,
        (
            ("keep", 32),
            ("halve", 96),
            ("residual", 96),
            ("lower", 128),
            ("residual", 128),
            ("lower", 192),
        ),
        channels=256,
        contexts=4,
        expansion=3,
    ),
}


def standardise(gray: Tensor, inside: Tensor) -> Tensor:
    """Zero mean and unit spread over each crop. `inside` [N, 1, 1, W] is 0 on the padding."""
    count = inside.sum(3, keepdim=True).clamp(min=1)
    centred = (gray - (gray * inside).mean(2, keepdim=True).sum(3, keepdim=True) / count) * inside
    variance = (centred * centred).mean(2, keepdim=True).sum(3, keepdim=True) / count
    return centred / (variance + 1e-4).sqrt()


def _conv_bn(
    inputs: int, outputs: int, stride: tuple[int, int] = (1, 1), size: int = 3, gain: float = 1.0
) -> nn.Sequential:
    norm = nn.BatchNorm2d(outputs)
    nn.init.constant_(norm.weight, gain)
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), norm)


def _conv_bn_relu(
    inputs: int, outputs: int, stride: tuple[int, int] = (1, 1), size: int = 3
) -> nn.Sequential:
    return _conv_bn(inputs, outputs, stride, size).append(nn.ReLU(inplace=True))


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            _conv_bn_relu(channels, channels), _conv_bn(channels, channels, gain=0.3)
        )

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x + self.branch(x))


class _Context(nn.Module):
    """Mixes each frame with its neighbours along the line."""

    def __init__(self, channels: int, hidden: int) -> None:
        super().__init__()
        self.along = nn.Conv2d(
            channels, channels, (1, 9), padding=(0, 4), groups=channels, bias=False
        )
        self.branch = nn.Sequential(
            _conv_bn_relu(channels, hidden, size=1), _conv_bn(hidden, channels, size=1, gain=0.3)
        )

    def forward(self, x: Tensor) -> Tensor:
        return x.add(self.branch(x + self.along(x)))


def jamo_parts(character: str) -> list[int]:
    """Rows of the parts table, or zeros for anything but a syllable.

    They stand for its initial; its vowel, with or without a final; its final; and its initial
    in that arrangement.
    """
    if not "가" <= character <= "힣":
        return [0, 0, 0, 0]
    initial, rest = divmod(ord(character) - ord("가"), 21 * 28)
    vowel, final = divmod(rest, 28)
    vowel_kind = 0 if vowel in _UPRIGHT_VOWELS else 1 if vowel in _FLAT_VOWELS else 2
    arrangement = 2 * vowel_kind + (final > 0)
    return [1 + initial, 20 + vowel * 2 + (final > 0), 62 + final, 90 + initial * 6 + arrangement]


class LineNet(nn.Module):
    """Standardised crops [N, 1, 32, W] to logits [N, W / 4, classes]."""

    jamo: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.body = nn.Sequential(_conv_bn_relu(1, config.stem, (2, 2), size=5))
        channels, rows = config.stem, HEIGHT // 2
        for kind, outputs in config.layers:
            if kind == "residual":
                self.body.append(_Residual(outputs))
            else:
                self.body.append(_conv_bn_relu(channels, outputs, _STRIDES[kind]))
                rows //= _STRIDES[kind][0]
            channels = outputs
        self.body.append(nn.Conv2d(channels, config.channels, (rows, 1), bias=False))
        self.body.append(nn.BatchNorm2d(config.channels))
        for _ in range(config.contexts):
            self.body.append(_Context(config.channels, config.expansion * config.channels))

        self.head = nn.Linear(config.jamo_features or config.channels, len(CLASSES))
        nn.init.constant_(self.head.bias[BLANK], 7.0)  # most frames are blank
        if config.jamo_features:
            self.body.append(_conv_bn(config.channels, config.jamo_features, size=1))
            self.parts = nn.Embedding(JAMO_PARTS, config.jamo_features, padding_idx=0)
            nn.init.normal_(self.head.weight, std=0.01)
            nn.init.normal_(self.parts.weight[1:], std=0.03)
            self.register_buffer(
                "jamo", torch.tensor([jamo_parts(name) for name in CLASSES]), persistent=False
            )

    def forward(self, pixels: Tensor) -> Tensor:
        weight: Tensor = self.head.weight
        if self.config.jamo_features:
            weight = weight + self.parts(self.jamo).sum(1)
        return F.linear(self.body(pixels).squeeze(2).transpose(1, 2), weight, self.head.bias)


def frames_of(widths: Tensor) -> Tensor:
    """How many frames crops of these widths have."""
    return (widths + STRIDE - 1) // STRIDE


def greedy_decode(logits: Tensor, widths: Tensor) -> list[str]:
    """The text of each line: the best class of each frame, less repeats and blanks."""
    texts = []
    for best, frames in zip(logits.argmax(-1).cpu(), frames_of(widths), strict=True):
        labels = best[:frames].unique_consecutive().tolist()
        texts.append("".join(CLASSES[label] for label in labels))
    return texts
