"""Puts glyphs in reading order, on a sheet that may be tilted and curled."""

import torch
import torch.nn.functional as F
from torch import Tensor

from glimt.receipt.vqa.preprocessing import HEIGHT, WIDTH
from glimt.train.models.glyphs.network.vision import Detections

#: How many numbers `arrange` gives about each glyph's place and size.
MEASURES = 14

#: The warp is fitted to pairs of glyphs that seem to share a line: neighbours, then farther ones.
_REACHES = (40, 110, 280, WIDTH)
#: The usual size in pixels of each term of `_terms`; it sets the fit's ridge penalty.
_USUAL_WARP = (15.0, 6.0, 2.0, 2.0, 4.0, 3.0, 1.0)


def arrange(detected: Detections) -> tuple[Tensor, Tensor, Tensor]:
    """The reading order; and in that order each glyph's line, and its measures, x first."""
    level = _dewarped(detected)
    level, downwards = level.sort()
    heights = detected.height[downwards]
    breaks = level - _shifted(level, 1) > 0.25 * torch.minimum(heights, _shifted(heights, 1))
    line = breaks.float().cumsum(0)
    across = (line * 2 * WIDTH + detected.x[downwards]).sort()[1]
    order, line, level = downwards[across], line[across], level[across]

    x, _, height, unit, width, _ = detected.take(order)
    first = (line != F.pad(line, (1, 0), value=-1.0)[:-1]).float()
    last = F.pad(first, (0, 1), value=1.0)[1:]
    gap = (x - _shifted(x, 1) - (width + _shifted(width, 1)) / 2) / unit * (1 - first)
    gap_after = _shifted(gap, -1) * (1 - last)
    above = (line[:, None] - 1 == line).float()
    rise = (above * (level[:, None] - level)).sum(1) / above.sum(1).clamp(min=1) / height
    measures = [
        *(x * 2 / WIDTH - 1, level * 2 / HEIGHT - 1, line / 8 - 1, first, last, rise.clamp(max=4)),
        *(3 * (height / height.mean()).log(), 3 * (unit / unit.mean()).log(), width / unit - 1),
        *(gap.tanh(), (gap / 5).tanh(), gap_after.tanh(), (gap_after / 5).tanh()),
        (line == line.max()).float(),
    ]
    return order, line, torch.stack(measures, dim=1)


def _shifted(values: Tensor, by: int) -> Tensor:
    """Each one's predecessor (1) or successor (-1); the one at that end stands for its own."""
    return torch.cat([values[:1], values[:-1]] if by > 0 else [values[1:], values[-1:]])


def _dewarped(detected: Detections) -> Tensor:
    """Each glyph's y on a flat, level sheet, by fitting a polynomial warp to the lines."""
    terms = _terms(detected.x * 2 / WIDTH - 1, detected.y * 2 / HEIGHT - 1)
    apart = (detected.x[:, None] - detected.x).abs()
    tolerance = 0.22 * torch.minimum(detected.height[:, None], detected.height)
    ridge = (
        torch.eye(len(_USUAL_WARP), device=terms.device) * 3 / terms.new_tensor(_USUAL_WARP) ** 2
    )

    def same_line(level: Tensor) -> Tensor:
        return (-((level[:, None] - level) / tolerance).square().clamp(max=30)).exp()

    level = detected.y
    for reach in _REACHES:
        pairs = same_line(level) * (apart < reach)
        differences = pairs.sum(1, keepdim=True) * terms - pairs @ terms
        warp = _solve(differences.T @ terms + ridge, differences.T @ detected.y[:, None])
        level = detected.y - (terms @ warp)[:, 0]
    pairs = same_line(level)
    return (pairs * level).sum(1) / pairs.sum(1)


def _terms(u: Tensor, v: Tensor) -> Tensor:
    square = u * u
    cube = square * u
    return torch.stack([u, square, cube, square * square, u * v, square * v, cube * v], dim=1)


def _solve(matrix: Tensor, wanted: Tensor) -> Tensor:
    """Gauss-Jordan elimination of a positive definite system, as ONNX has no solver."""
    system = torch.cat([matrix, wanted], dim=1)
    identity = torch.eye(len(_USUAL_WARP), device=matrix.device)
    for index in range(len(_USUAL_WARP)):
        pivot = system[index] / system[index, index]
        system = system - (system[:, index] - identity[index])[:, None] * pivot
    return system[:, -1:]
