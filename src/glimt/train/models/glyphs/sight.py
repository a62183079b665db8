"""Finds the printed characters of a picture, and names each from a view centred on it."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.train.models.hangul.network import JAMO_PARTS, jamo_parts

#: The finder scores one place for each this many pixels.
ACROSS, DOWN = 2, 8
#: The sizes that a finder's output of 0 stands for: a line's height, its unit and a glyph's span.
USUAL_SIZES = (24.0, 12.0, 12.0)
MOST_GLYPHS = 640
#: The score of the spare first peak, which keeps every tensor of the graphs from being empty.
SPARE_SCORE = -100.0
FEATURES = 256

_LEAST_SCORE = -1.7  # the logit above which a peak is worth naming
_VIEW = 28  # pixels a side
_VIEW_UNITS, _VIEW_HEIGHTS = 3.0, 1.08


class Found(NamedTuple):
    """Glyphs of one picture: the middle of each one's ink across, and of its line down."""

    x: Tensor
    y: Tensor
    height: Tensor
    #: The width of an average Latin character in this print.
    unit: Tensor
    span: Tensor
    score: Tensor

    def take(self, rows: Tensor) -> "Found":
        return Found(*(column[rows] for column in self))


def _rectified(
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


def evened(image: Tensor) -> Tensor:
    """Pictures [N, 1, H, W] as ink of about the same contrast everywhere."""

    def nearby(x: Tensor) -> Tensor:
        coarse = F.avg_pool2d(F.avg_pool2d(x, 16), 3, 1, 1, count_include_pad=False)
        smooth: Tensor = F.interpolate(coarse, scale_factor=16.0, mode="bilinear")
        return smooth

    ink = nearby(image) - image
    return ink / (nearby(ink * ink) + 0.004).sqrt()


class Finder(nn.Module):
    """Scores places for being a glyph's centre, and measures the glyph there."""

    def __init__(self, width: int) -> None:
        super().__init__()
        broad = width * 4 // 3
        self.near = nn.Sequential(
            _rectified(1, width * 2 // 3, (8, 8), (4, 4)),
            _rectified(width * 2 // 3, width, (4, 3), (2, 1)),
            _rectified(width, width),
        )
        self.far = nn.Sequential(
            _rectified(width, broad, (4, 4), (2, 4)),
            _rectified(broad, broad, (3, 5)),
            _rectified(broad, broad, (3, 5)),
            nn.Conv2d(broad, width, 1),
        )
        self.along, self.around = _rectified(width, width, (1, 5)), _rectified(width, width)
        self.head = nn.Conv2d(width, 2 * len(Found._fields), 1)
        nn.init.normal_(self.head.weight, std=0.02)

    def forward(self, ink: Tensor) -> Tensor:
        """[N, H / DOWN, W / ACROSS, 6]: `Found`'s fields as offsets, log ratios and a logit."""
        x = self.near(_channels_last(ink[:, 0]))
        x = x + F.interpolate(self.far(x), scale_factor=(2.0, 4.0))
        x = x + self.along(x)
        maps: Tensor = self.head(x + self.around(x)).permute(0, 2, 3, 1)
        return maps.reshape(maps.shape[0], maps.shape[1], -1, len(Found._fields))


def peaks(maps: Tensor) -> Found:
    """The glyphs in one picture's output of the finder, after the spare peak."""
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
    found = Found(
        x, y, sizes[:, 0], sizes[:, 1], sizes[:, 2], torch.where(real, values[:, 5], SPARE_SCORE)
    )

    close = (x[:, None] - x).abs() < 0.25 * (found.span[:, None] + found.span)
    close = close & ((y[:, None] - y).abs() < 0.2 * (found.height[:, None] + found.height))
    beaten = (close & (found.score[:, None] < found.score)).float().sum(1) > 0
    return found.take((~beaten | ~real).nonzero()[: MOST_GLYPHS + 1, 0])


def views(image: Tensor, found: Found) -> Tensor:
    """[N, side, side]: each glyph of a picture [1, 1, H, W] at one size and contrast."""
    steps = (torch.arange(_VIEW, device=image.device) + 0.5) / _VIEW - 0.5
    xs = found.x[:, None] + steps * found.unit[:, None] * _VIEW_UNITS
    ys = found.y[:, None] + steps * found.height[:, None] * _VIEW_HEIGHTS
    xs, ys = (xs + 0.5) * 2 / image.shape[3] - 1, (ys + 0.5) * 2 / image.shape[2] - 1
    grid = torch.stack(
        [xs[:, None, :].expand(-1, _VIEW, -1), ys[:, :, None].expand(-1, -1, _VIEW)], dim=-1
    )
    pixels = F.grid_sample(
        image, grid.reshape(1, -1, _VIEW, 2), padding_mode="border", align_corners=False
    ).reshape(-1, _VIEW, _VIEW)
    ink = pixels.mean((1, 2), keepdim=True) - pixels
    return ink / ((ink * ink).mean((1, 2), keepdim=True) + 0.001).sqrt()


class Namer(nn.Module):
    """Says which token a view shows (<pad> for none), and whether a space comes before it.

    A syllable's output weights are built from its letters', so that rare ones are learned too.
    """

    jamo: Tensor
    _folded = False

    def __init__(self, channels: Sequence[int], tokens: Sequence[str]) -> None:
        super().__init__()
        stem, fine, middle, coarse = channels
        self.body = nn.Sequential(
            _rectified(1, stem, (6, 6), (2, 2)),
            _rectified(stem, fine),
            _rectified(fine, middle, stride=(2, 2)),
            _rectified(middle, middle),
            _rectified(middle, coarse, stride=(2, 2)),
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
