"""Teaches the finder on windows of a picture, and the namer on what the finder finds there."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from glimt.receipt.vqa.preprocessing import HEIGHT, WIDTH
from glimt.receipt.vqa.tokenizer import PAD
from glimt.train.receipt.glyphs import sight
from glimt.train.receipt.glyphs.sight import ACROSS, DOWN, USUAL_SIZES, Finder, Found, Namer

#: Text fills little of a picture, so the finder learns from windows that are placed on some.
_WINDOW_HEIGHT, _WINDOW_WIDTH = 96, 288
_WINDOWS = 3
_NAMED = 84  # glyphs of a picture that the namer learns from


class Printed(NamedTuple):
    """The true glyphs of one picture. The first five are as in `Found`."""

    x: Tensor
    y: Tensor
    height: Tensor
    unit: Tensor
    span: Tensor
    token: Tensor
    spaced: Tensor
    #: How much there is to gain from learning this glyph: hard or often asked for.
    worth: Tensor


class Named(NamedTuple):
    """What the namer made of some glyphs, and their truth."""

    logits: Tensor
    space: Tensor
    token: Tensor
    spaced: Tensor


def sight_loss(
    finder: Finder, namer: Namer, images: Tensor, printed: list[Printed]
) -> tuple[Tensor, dict[str, Tensor], Named]:
    """The loss on pictures [N, 1, H, W], its parts, and the namer's readings."""
    ink = sight.evened(images)
    corners = [[_corner(truth) for _ in range(_WINDOWS)] for truth in printed]
    windows = [
        plane[:, top : top + _WINDOW_HEIGHT, left : left + _WINDOW_WIDTH]
        for plane, own in zip(ink, corners, strict=True)
        for left, top in own
    ]
    maps = finder(torch.stack(windows)).float()

    wanted, views, tokens, spaces, missed = [], [], [], [], []
    outputs = iter(maps.detach())
    for image, truth, own in zip(images, printed, corners, strict=True):
        for left, top in own:
            wanted.append(_targets(truth, left, top))
            found = sight.peaks(next(outputs))
            found = found._replace(x=found.x + left, y=found.y + top)
            found = found.take(_inside(found.x, found.y, left, top) & (found.score > -100))
            nearest = match(found, truth)
            unmatched = _inside(truth.x, truth.y, left, top, margin=8)
            unmatched = unmatched.index_fill(0, nearest[nearest >= 0], False)
            missed.append(unmatched.sum())

            worth = torch.where(nearest >= 0, truth.worth[nearest], 1.0)
            chosen = (worth / torch.empty_like(worth).exponential_()).argsort(descending=True)
            chosen = chosen[: _NAMED // _WINDOWS]
            views.append(sight.views(image[None], found.take(chosen)))
            tokens.append(torch.where(nearest >= 0, truth.token[nearest], PAD)[chosen])
            spaces.append(truth.spaced[nearest][chosen])

    figures = _finding(maps, torch.stack(wanted))
    figures["missed"] = torch.stack(missed).float().mean()
    # BatchNorm needs two views, and an untrained finder may find none.
    pixels = torch.cat([*views, sight.views(images[:1], _corner_views(images))])
    logits, space = namer(pixels)
    named = Named(logits[:-2].float(), space[:-2].float(), torch.cat(tokens), torch.cat(spaces))
    count, real = max(len(named.token), 1), named.token != PAD
    figures["naming"] = F.cross_entropy(named.logits, named.token, reduction="sum") / count
    spacing = F.binary_cross_entropy_with_logits(named.space, named.spaced, reduction="none")
    figures["spacing"] = (spacing * real).sum() / count
    figures["misnamed"] = (named.logits.argmax(-1) != named.token).sum() / count
    loss = sum(figures[name] for name in ("finding", "measuring", "naming", "spacing"))
    return torch.as_tensor(loss), figures, named


def match(found: Found, truth: Printed) -> Tensor:
    """For each glyph found, the true one that it stands for, or -1."""
    across = (found.x[:, None] - truth.x).abs() / (0.4 * truth.span + 0.5)
    down = (found.y[:, None] - truth.y).abs() / (0.35 * truth.height)
    distance = F.pad(across.square() + down.square(), (0, 0, 0, 1), value=9.0)
    least, nearest = distance[:-1].min(1)
    mutual = distance.argmin(0)[nearest] == torch.arange(len(nearest), device=nearest.device)
    return torch.where(mutual & (least < 1), nearest, -1)


def _corner(truth: Printed) -> tuple[int, int]:
    glyph = torch.multinomial(truth.worth, 1)
    across, down = torch.rand(2).tolist()
    left = int(float(truth.x[glyph]) - across * _WINDOW_WIDTH)
    top = int(float(truth.y[glyph]) - down * _WINDOW_HEIGHT)
    return min(max(left, 0), WIDTH - _WINDOW_WIDTH), min(max(top, 0), HEIGHT - _WINDOW_HEIGHT)


def _inside(x: Tensor, y: Tensor, left: int, top: int, margin: int = 0) -> Tensor:
    across = (x - left - _WINDOW_WIDTH / 2).abs() < _WINDOW_WIDTH / 2 - margin
    return across & ((y - top - _WINDOW_HEIGHT / 2).abs() < _WINDOW_HEIGHT / 2 - margin)


def _corner_views(images: Tensor) -> Found:
    return Found(*images.new_tensor([0.0, 0.0, *USUAL_SIZES, 0.0])[:, None].expand(-1, 2))


def _targets(truth: Printed, left: int, top: int) -> Tensor:
    """What the finder should give on a window, but with a probability for its score."""
    near = _inside(truth.x, truth.y, left, top, margin=-12)
    x, y, height, unit, span = (column[near] for column in truth[:5])
    columns = (torch.arange(_WINDOW_WIDTH // ACROSS, device=x.device) + 0.5) * ACROSS - 0.5 + left
    rows = (torch.arange(_WINDOW_HEIGHT // DOWN, device=x.device) + 0.5) * DOWN - 0.5 + top
    across = (x - columns[:, None]) / (0.13 * span + 0.55)
    heat = ((8 - (y - rows[:, None]).abs()) / 4).clamp(0, 1)[:, None] * (-across.square() / 2).exp()
    score, owner = heat.max(-1)
    sizes = (torch.stack([height, unit, span], dim=1) / x.new_tensor(USUAL_SIZES)).log()
    offsets = [(x[owner] - columns) / ACROSS, (y[owner] - rows[:, None]) / DOWN * 2]
    return torch.cat([torch.stack(offsets, dim=-1), sizes[owner], score[..., None]], dim=-1)


def _finding(maps: Tensor, wanted: Tensor) -> dict[str, Tensor]:
    logits, heat = maps[..., -1], wanted[..., -1]
    entropy = F.binary_cross_entropy_with_logits(logits, heat, reduction="none")
    floor = -torch.xlogy(heat, heat) - torch.xlogy(1 - heat, 1 - heat)
    errors = F.smooth_l1_loss(maps[..., :-1], wanted[..., :-1], reduction="none", beta=0.05)
    weights, total = heat.square(), heat.square().sum().clamp(min=1)
    return {
        "finding": 2 * (entropy - floor).sum() / total,
        "measuring": (errors @ maps.new_tensor([0.4, 0.4, 1.5, 1.5, 1.0]) * weights).sum() / total,
    }
