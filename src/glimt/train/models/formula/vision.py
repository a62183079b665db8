"""The convolutional parts: a glyph detector and a glyph encoder, or one CNN for grid features."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.formula.recognising import MOST_KEYPOINTS
from glimt.synth.formula.keypoints import CLASSES

STRIDE = 4  # of the detector's features, and of the wide crop's pixels
CLOSE, WIDE = 28, 20  # the sides of a keypoint's two crops
THRESHOLD = -2.5  # the logit above which a peak is a keypoint
OUTSIDE = -100.0  # the logit of a pixel that belongs to no picture


def _convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)
    )


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = _convolution(width, width), _convolution(width, width)
        nn.init.constant_(self.second.get_parameter("1.weight"), 0.2)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x + self.second(F.relu(self.first(x), inplace=True)), inplace=True)


def grid_cnn(channels: tuple[int, ...], blocks: tuple[int, ...]) -> nn.Sequential:
    """A CNN of three stages that gives one vector for each 16 x 16 pixels."""
    layers: list[nn.Module] = [nn.PixelUnshuffle(4)]
    for inputs, outputs, count, stride in zip(
        (16, *channels), channels, blocks, (1, 2, 2), strict=False
    ):
        layers += [_convolution(inputs, outputs, stride), nn.ReLU(inplace=True)]
        layers += [_Residual(outputs) for _ in range(count)]
    return nn.Sequential(*layers)


class GlyphDetector(nn.Module):
    """A heat map of keypoints: the centres of glyphs, and the ends of rules and large glyphs."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.stem = nn.Conv2d(1, width, 8, STRIDE, 2)
        self.body = nn.ModuleList(
            nn.Conv2d(width, width, 3, 1, gap, gap) for gap in (1, 2, 1, 1, 3, 1)
        )
        self.head = nn.Conv2d(width, STRIDE**2, 1)
        nn.init.constant_(self.head.get_parameter("bias"), -4.0)

    def forward(self, ink: Tensor, inside: Tensor | None = None) -> Tensor:
        """Ink [B, H, W] to logits of the same shape.

        For a mosaic, `inside` [B, H / STRIDE, W / STRIDE] is false between its pictures. Features
        stay zero there, like a convolution's padding, so each picture scores as it would alone.
        """
        x = self.stem(_one_channel(ink * 3)).contiguous(memory_format=torch.channels_last)
        mask = None if inside is None else torch.empty_like(x).copy_(inside[:, None])
        x = (x if mask is None else x.mul_(mask)).relu_()
        for convolution in self.body:
            x = convolution(x).add_(x)
            x = (x if mask is None else x.mul_(mask)).relu_()
        logits: Tensor = self.head(x)
        if mask is not None:
            logits = logits.add_(mask[:, :1] * -OUTSIDE + OUTSIDE)
        return F.pixel_shuffle(logits, STRIDE)[:, 0]

    def detect(self, ink: Tensor) -> Tensor:
        """The keypoints of one picture [H, W], as rows of x and y."""
        scores: Tensor = self(ink[None])[0]
        best = F.max_pool2d(scores[None, None], 5, 1, 2)[0, 0].clamp(min=THRESHOLD)
        return (scores >= best).nonzero().flip(1)[:MOST_KEYPOINTS]


def is_peak(scores: Tensor, places: Tensor) -> Tensor:
    """For each row and column, whether it has the best score within two pixels."""
    around = windows(F.pad(scores, (2, 2, 2, 2), value=OUTSIDE), places, 5, 5)
    return around.flatten(1).argmax(1) == 12


def windows(plane: Tensor, corners: Tensor, height: int, width: int) -> Tensor:
    """[N, height, width]: parts of a plane, by the row and column of their top left corners."""
    if not torch.onnx.is_in_onnx_export():  # a view needs no index for each pixel; ONNX lacks it
        return plane.unfold(0, height, 1).unfold(1, width, 1)[corners[:, 0], corners[:, 1]]
    offsets = torch.arange(height)[:, None] * plane.shape[1] + torch.arange(width)
    starts = corners[:, 0] * plane.shape[1] + corners[:, 1]
    places = (starts[:, None] + offsets.reshape(-1)).reshape(-1)
    return plane.reshape(-1).gather(0, places).reshape(-1, height, width)  # indexing is far slower


def centred(plane: Tensor, places: Tensor, side: int) -> Tensor:
    """[N, side, side]: squares centred on rows and columns, with zeros beyond the plane."""
    return windows(F.pad(plane, (side // 2,) * 4), places, side, side)


def crops(ink: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """The close and the wide crop round each point (x, y) of a picture [H, W]."""
    rows = ink.reshape(-1, STRIDE, ink.shape[1]).mean(1)  # faster than pooling, under ONNX Runtime
    places, small = points.flip(1), rows.reshape(rows.shape[0], -1, STRIDE).mean(2)
    return centred(ink, places, CLOSE), centred(small, places // STRIDE, WIDE)


def _one_channel(planes: Tensor) -> Tensor:
    """[N, H, W] as [N, 1, H, W], laid out so that convolutions keep their channels last."""
    return planes[..., None].permute(0, 3, 1, 2)


class GlyphEncoder(nn.Module):
    """A feature vector for each keypoint, from its two crops."""

    def __init__(self, channels: tuple[int, ...], width: int) -> None:
        super().__init__()
        first, second, third, hidden = channels
        self.close = nn.Sequential(
            nn.Conv2d(1, first, 6, 2, 1), nn.ReLU(inplace=True),
            nn.Conv2d(first, second, 3, 2), nn.ReLU(inplace=True),
            nn.Conv2d(second, third, 3), nn.ReLU(inplace=True),
        )  # fmt: skip
        self.join = nn.Linear(third * 16, hidden)
        self.wide = nn.Sequential(
            nn.Linear(WIDE * WIDE, hidden // 2), nn.ReLU(), nn.Linear(hidden // 2, hidden)
        )
        self.mix = nn.Sequential(
            nn.LayerNorm(hidden),
            nn.Linear(hidden, 2 * hidden),
            nn.GELU(),
            nn.Linear(2 * hidden, hidden),
        )
        self.out = nn.Sequential(nn.LayerNorm(hidden), nn.Linear(hidden, width))
        self.kinds = nn.Linear(width, CLASSES)  # classifies glyphs, for training only

    def forward(self, close: Tensor, wide: Tensor, trained: int | None = None) -> Tensor:
        """With `trained`, only that many crops, the first, give the convolutions a gradient."""
        if trained is None:
            maps = self._convolve(close)
        else:
            with torch.no_grad():
                others = self._convolve(close[trained:])
            maps = torch.cat([self._convolve(close[:trained]), others])
        x = self.join(maps) + self.wide(wide.flatten(1))
        features: Tensor = self.out(x + self.mix(x))
        return features

    def _convolve(self, close: Tensor) -> Tensor:
        maps: Tensor = self.close(_one_channel(close * 3))
        return maps.permute(0, 2, 3, 1).flatten(1)
