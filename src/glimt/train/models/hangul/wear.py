"""What paper, light and a phone camera do to printed lines, for a whole batch at once."""

import math
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from glimt.synth.lines import HEIGHT
from glimt.train.noise import Noise

#: A crop's height in its photo, and the sixteenths of a batch that have it. The rest have the full
#: height.
_LOW_RESOLUTIONS = ((16, 1), (20, 2), (24, 3))


def photo_heights(count: int) -> list[int]:
    """How many pixels high each crop of a batch is in its photo."""
    heights = [height for height, share in _LOW_RESOLUTIONS for _ in range(count * share // 16)]
    return heights + [HEIGHT] * (count - len(heights))


@torch.no_grad()
def wear(clean: Tensor, generator: torch.Generator | None = None) -> Tensor:
    """Ink as bytes [N, 1, 32, W] to a photo in 0..1."""
    noise = Noise(clean, generator)
    ink = _print(clean.float() / 255, noise)
    contrast = noise.between(0.22, 0.6, 0.3, 0.8) * noise.between(0.8, 1.2)
    return _photograph(_light(ink, contrast, noise), contrast, noise).clamp(0, 1)


def _print(ink: Tensor, noise: Noise) -> Tensor:
    between, field = noise.between, noise.field
    reverse = F.avg_pool2d(ink.roll(1, 0).flip(3).roll(9, 2), 3, 1, 1)
    ink = ink * (1 - between(0.3, 0.9, 0.25) * (field(20, 200) > 0.64))  # broken strokes
    ink = ink * (1 - between(0.4, 1, 0.2) * field(1, 240) ** 5)  # weak dots in the print head
    ink = ink * (1 - between(0.2, 0.6, 0.1) * field(24, 1) ** 3)  # uneven paper feed
    sigma = between(0.4, 1.15, 0.65, 0.3)
    ink = _blur(ink, sigma * between(0.8, 1.3), sigma * between(0.8, 1.15))
    ink = (ink * between(1, 1.9, 0.4, 1)).clamp(0, 1) ** between(1, 1.7, 0.25, 1)  # stroke weight
    ink = ink * (1 - between(0.2, 0.75, 0.3) * field(2, 9))  # fading
    ink = ink.maximum(between(0.04, 0.2, 0.15) * reverse)  # print on the back
    return ink.maximum(between(0.2, 0.8, 0.1) * (field(16, 160) > 0.94))  # dirt


def _light(ink: Tensor, contrast: Tensor, noise: Noise) -> Tensor:
    between, field = noise.between, noise.field
    x = 1 - ink * contrast
    x = torch.where(between(1, 1, 0.02) > 0, 2 - contrast - x, x)  # light on dark
    edge = torch.sigmoid((field(2, 4) - 0.5) * between(6, 50))
    x = (
        x
        * (1 - contrast * between(0.1, 0.65, 0.3) * edge)
        * (1 - between(0.03, 0.3, 0.5) * field(2, 5))
    )  # shadows
    return (
        x * (1 - contrast * between(0.03, 0.25, 0.35) * field(5, 36)) * between(0.5, 1.05)
    )  # creases, exposure


def _photograph(x: Tensor, contrast: Tensor, noise: Noise) -> Tensor:
    """Sensor noise, sharpening and compression, each at the crop's resolution in its photo."""
    grain, sharpening = noise.between(0, 0.05, 0.7) * contrast, noise.between(0.3, 1.5, 0.3)
    compression = noise.between(0.15, 1.6, 0.55, 0.02) * contrast
    heights, width = photo_heights(len(x)), x.shape[3]
    parts = []
    for rows in sorted(set(heights)):
        chosen = slice(heights.index(rows), heights.index(rows) + heights.count(rows))
        part = F.interpolate(x[chosen], (rows, width * rows // HEIGHT), mode="bilinear")
        part = part + grain[chosen] * noise.grain(part)
        part = part + sharpening[chosen] * (
            part - F.avg_pool2d(part, 3, 1, 1, count_include_pad=False)
        )
        parts.append(
            F.interpolate(_jpeg(part, compression[chosen]), (HEIGHT, width), mode="bicubic")
        )
    return torch.cat(parts)


def _blur(x: Tensor, across: Tensor, down: Tensor) -> Tensor:
    """A Gaussian blur with its own widths for each crop."""
    taps = torch.exp(
        torch.arange(-3, 4, device=x.device, dtype=x.dtype).square() * (-0.5 / across.square())
    )
    windows = F.pad(x, (3, 3, 0, 0), mode="replicate").unfold(3, 7, 1)
    x = (windows * (taps / taps.sum(-1, keepdim=True))[:, :, :, None]).sum(-1)
    rows = torch.arange(x.shape[2], device=x.device, dtype=x.dtype)
    weights = torch.exp((rows[:, None] - rows).square() * (-0.5 / down.square()))
    return (weights / weights.sum(-1, keepdim=True)) @ x


@cache
def _jpeg_tables(device: torch.device) -> tuple[Tensor, Tensor]:
    """The 8x8 cosine transform as one matrix, and quanta near JPEG's at quality 50."""
    steps = torch.arange(8.0)
    basis = torch.cos((2 * steps + 1) * steps[:, None] * math.pi / 16) / 2
    basis[0] /= math.sqrt(2)
    return torch.kron(basis, basis).to(device), (
        (12 + 7 * (steps + steps[:, None])) / 255
    ).flatten().to(device)


def _jpeg(x: Tensor, strength: Tensor) -> Tensor:
    """JPEG's loss, on the batch's own device."""
    cosines, quanta = _jpeg_tables(x.device)
    height, width = x.shape[2:]
    x = F.pad(x, (3, -(width + 3) % 8, 2, -(height + 2) % 8), mode="replicate")
    blocks = F.pixel_unshuffle(x, 8).permute(0, 2, 3, 1)
    quanta = quanta * strength
    blocks = ((blocks @ cosines.T / quanta).round() * quanta) @ cosines
    return F.pixel_shuffle(blocks.permute(0, 3, 1, 2).contiguous(), 8)[
        :, :, 2 : 2 + height, 3 : 3 + width
    ]
