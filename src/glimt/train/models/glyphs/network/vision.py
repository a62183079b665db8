"""Detects the printed characters of a picture, and classifies each from a crop centred on it."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.train.models.hangul.network import JAMO_PARTS, jamo_parts

#: The strides of the detector's output, in pixels.
ACROSS, DOWN = 2, 8
#: The sizes that a detector's output of 0 stands for: `height`, `unit` and `width`.
USUAL_SIZES = (24.0, 12.0, 12.0)
MOST_GLYPHS = 640
#: The score of a dummy first peak, which keeps the graphs' tensors from ever being empty.
DUMMY_SCORE = -100.0
FEATURES = 256

_LEAST_SCORE = -1.7  # the logit above which a peak is classified
_CROP = 28  # pixels a side
_CROP_UNITS, _CROP_HEIGHTS = 3.0, 1.08


class Detections(NamedTuple):
    """Glyphs of one picture. `x` is the middle of each one's ink, and `y` of its line."""

    x: Tensor
    y: Tensor
    height: Tensor
    #: The width of an average Latin character in this print.
    unit: Tensor
    width: Tensor
    score: Tensor

    def take(self, rows: Tensor) -> "Detections":
        return Detections(*(column[rows] for column in self))


def _conv_bn_relu(
    inputs: int, outputs: int, size: tuple[int, int] = (3, 3), stride: tuple[int, int] = (1, 1)
) -> nn.Sequential:
    padding = ((size[0] - stride[0] + 1) // 2, (size[1] - stride[1] + 1) // 2)
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, padding, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def _channels_last(planes: Tensor) -> Tensor:
    """[N, H, W] as [N, 1, H, W], laid out so that the convolutions after it keep channels last."""
    return planes[..., None].permute(0, 3, 1, 2)


def normalise_contrast(image: Tensor) -> Tensor:
    """Pictures [N, 1, H, W] as ink of about the same contrast everywhere."""

    def nearby(x: Tensor) -> Tensor:
        coarse = F.avg_pool2d(F.avg_pool2d(x, 16), 3, 1, 1, count_include_pad=False)
        smooth: Tensor = F.interpolate(coarse, scale_factor=16.0, mode="bilinear")
        return smooth

    ink = nearby(image) - image
    return ink / (nearby(ink * ink) + 0.004).sqrt()


class GlyphDetector(nn.Module):
    """Gives a heat map of glyph centres, and regresses the glyph's offset and size at each."""

    def __init__(self, width: int) -> None:
        super().__init__()
        broad = width * 4 // 3
        self.near = nn.Sequential(
            _conv_bn_relu(1, width * 2 // 3, (8, 8), (4, 4)),
            _conv_bn_relu(width * 2 // 3, width, (4, 3), (2, 1)),
            _conv_bn_relu(width, width),
        )
        self.far = nn.Sequential(
            _conv_bn_relu(width, broad, (4, 4), (2, 4)),
            _conv_bn_relu(broad, broad, (3, 5)),
            _conv_bn_relu(broad, broad, (3, 5)),
            nn.Conv2d(broad, width, 1),
        )
        self.along, self.around = _conv_bn_relu(width, width, (1, 5)), _conv_bn_relu(width, width)
        self.head = nn.Conv2d(width, 2 * len(Detections._fields), 1)
        nn.init.normal_(self.head.weight, std=0.02)

    def forward(self, ink: Tensor) -> Tensor:
        """[N, H / DOWN, W / ACROSS, 6]: `Detections` as offsets, log ratios and a logit."""
        x = self.near(_channels_last(ink[:, 0]))
        x = x + F.interpolate(self.far(x), scale_factor=(2.0, 4.0))
        x = x + self.along(x)
        maps: Tensor = self.head(x + self.around(x)).permute(0, 2, 3, 1)
        return maps.reshape(maps.shape[0], maps.shape[1], -1, len(Detections._fields))


def peaks(maps: Tensor) -> Detections:
    """The dummy, then the peaks of one picture's heat map after non-maximum suppression."""
    scores = maps[..., -1]
    best = F.max_pool2d(scores[None, None], 3, 1, 1)[0, 0]
    places = ((scores > _LEAST_SCORE) & (scores >= best)).nonzero()[: 2 * MOST_GLYPHS]
    places = F.pad(places, (0, 0, 1, 0))
    row, column = places.unbind(1)
    values = maps.flatten(0, 1)[row * maps.shape[1] + column]
    sizes = values[:, 2:5].clamp(-2, 2).exp() * values.new_tensor(USUAL_SIZES)
    x = (column + 0.5 + values[:, 0]) * ACROSS - 0.5
    y = (row + 0.5 + values[:, 1] / 2) * DOWN - 0.5
    real = torch.arange(places.shape[0], device=maps.device) > 0
    detected = Detections(
        x, y, sizes[:, 0], sizes[:, 1], sizes[:, 2], torch.where(real, values[:, 5], DUMMY_SCORE)
    )

    close = (x[:, None] - x).abs() < 0.25 * (detected.width[:, None] + detected.width)
    close = close & ((y[:, None] - y).abs() < 0.2 * (detected.height[:, None] + detected.height))
    beaten = (close & (detected.score[:, None] < detected.score)).float().sum(1) > 0
    return detected.take((~beaten | ~real).nonzero()[: MOST_GLYPHS + 1, 0])


def crops(image: Tensor, detected: Detections) -> Tensor:
    """[N, side, side]: each glyph of a picture [1, 1, H, W] at one size and contrast."""
    steps = (torch.arange(_CROP, device=image.device) + 0.5) / _CROP - 0.5
    xs = detected.x[:, None] + steps * detected.unit[:, None] * _CROP_UNITS
    ys = detected.y[:, None] + steps * detected.height[:, None] * _CROP_HEIGHTS
    xs, ys = (xs + 0.5) * 2 / image.shape[3] - 1, (ys + 0.5) * 2 / image.shape[2] - 1
    grid = torch.stack(
        [xs[:, None, :].expand(-1, _CROP, -1), ys[:, :, None].expand(-1, -1, _CROP)], dim=-1
    )
    pixels = F.grid_sample(
        image, grid.reshape(1, -1, _CROP, 2), padding_mode="border", align_corners=False
    ).reshape(-1, _CROP, _CROP)
    ink = pixels.mean((1, 2), keepdim=True) - pixels
    return ink / ((ink * ink).mean((1, 2), keepdim=True) + 0.001).sqrt()


class GlyphEncoder(nn.Module):
    """Classifies a crop as a token (<pad> for background), and says if a space comes before it.

    A syllable's output weights are built from its letters', so that rare ones are learned too.
    """

    jamo: Tensor
    _folded = False

    def __init__(self, channels: Sequence[int], tokens: Sequence[str]) -> None:
        super().__init__()
        stem, fine, middle, coarse = channels
        self.body = nn.Sequential(
            _conv_bn_relu(1, stem, (6, 6), (2, 2)),
            _conv_bn_relu(stem, fine),
            _conv_bn_relu(fine, middle, stride=(2, 2)),
            _conv_bn_relu(middle, middle),
            _conv_bn_relu(middle, coarse, stride=(2, 2)),
        )
        self.join = nn.Linear(coarse * 16, FEATURES)
        self.mix = nn.Sequential(
            nn.LayerNorm(FEATURES),
            nn.Linear(FEATURES, FEATURES),
            nn.GELU(),
            nn.Linear(FEATURES, FEATURES),
        )
        self.norm = nn.LayerNorm(FEATURES)
        self.name, self.space = nn.Linear(FEATURES, len(tokens)), nn.Linear(FEATURES, 1)
        self.parts = nn.Parameter(torch.randn(JAMO_PARTS, FEATURES) * 0.02)
        nn.init.normal_(self.name.weight, std=0.005)
        parts = [jamo_parts(token if len(token) == 1 else "") for token in tokens]
        jamo = F.one_hot(torch.tensor(parts), JAMO_PARTS).sum(1).float()
        self.register_buffer("jamo", jamo * (torch.arange(JAMO_PARTS) > 0), persistent=False)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Logits [N, tokens], and the logit [N] of a space."""
        x = self.join(self.body(_channels_last(pixels)).permute(0, 2, 3, 1).flatten(1))
        x = self.norm(x + self.mix(x))
        logits = self.name(x)
        if not self._folded:
            logits = logits + x @ self.parts.T @ self.jamo.T
        return logits, self.space(x)[:, 0]

    @torch.no_grad()
    def fold(self) -> None:
        """Add the letters' weights into their syllables', for export."""
        self.name.weight += self.jamo @ self.parts
        self.parts.zero_()
        self._folded = True
