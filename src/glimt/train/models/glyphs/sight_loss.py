"""Teaches the finder on windows of each picture, and the namer on what it gets wrong."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from glimt.receipt.vqa.preprocessing import HEIGHT, WIDTH
from glimt.receipt.vqa.tokenizer import PAD
from glimt.train.models.glyphs import sight
from glimt.train.models.glyphs.sight import ACROSS, DOWN, USUAL_SIZES, Finder, Found, Namer

#: Text fills little of a picture, so the finder learns from two windows that are placed on some.
_WINDOW_HEIGHT, _WINDOW_WIDTH = 96, 288
#: The namer is shown this many of the finder's peaks in a window, and of true glyphs anywhere.
_PEAKS, _GLYPHS = 28, 36
#: Most glyphs are soon named rightly. One is studied with a chance of its loss over `_HARD`.
_HARD, _LEAST_CHANCE = 0.25, 0.07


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
    corners = [
        (_corner(truth, truth.worth), _corner(truth, _narrowness(truth.span) ** 4))
        for truth in printed
    ]
    windows = [
        ink[:, top : top + _WINDOW_HEIGHT, left : left + _WINDOW_WIDTH]
        for ink, pair in zip(sight.evened(images), corners, strict=True)
        for left, top in pair
    ]
    maps = finder(torch.stack(windows))
    wanted, views, tokens, spaces = [], [], [], []
    for image, truth, pair, own in zip(images, printed, corners, maps[::2].detach(), strict=True):
        wanted += [_targets(truth, *corner) for corner in pair]
        for found, true in (_peaks(own, truth, *pair[0]), _glyphs(truth)):
            views.append(sight.views(image[None], found))
            tokens.append(torch.where(true >= 0, truth.token[true], PAD))
            spaces.append(truth.spaced[true])

    pixels = torch.cat(views)
    with torch.no_grad():
        logits, space = namer.eval()(pixels)
    named = Named(logits, space, torch.cat(tokens), torch.cat(spaces))
    chance = (_naming(named) / _HARD).clamp(_LEAST_CHANCE, 1)
    chance[:2] = 1  # BatchNorm needs two
    studied = torch.rand_like(chance) < chance
    logits, space = namer.train()(pixels[studied])
    again = Named(logits, space, named.token[studied], named.spaced[studied])

    figures = _finding(maps, torch.stack(wanted))
    figures["naming"] = 2 * (_naming(again) / chance[studied]).sum() / len(chance)
    loss = torch.stack(list(figures.values())).sum()
    figures["misnamed"] = (named.logits.argmax(-1) != named.token).float().mean()
    figures["studied"] = studied.float().mean()
    return loss, figures, named


def inexact(truth: Printed) -> Found:
    """The true glyphs, with about the finder's errors."""
    noise = torch.randn(5, len(truth.x), device=truth.x.device)
    x = truth.x + (0.2 + 0.025 * truth.span) * noise[0]
    y = truth.y + 0.03 * truth.height * noise[1]
    sizes = torch.stack([truth.height, truth.unit, truth.span]) * (0.05 * noise[2:]).exp()
    return Found(x, y, sizes[0], sizes[1], sizes[2], torch.zeros_like(x))


def _peaks(maps: Tensor, truth: Printed, left: int, top: int) -> tuple[Found, Tensor]:
    """Some of a window's peaks, and the true glyph that each stands for, or -1."""
    found = sight.peaks(maps)
    found = found._replace(x=found.x + left, y=found.y + top)
    found = found.take(_inside(found.x, found.y, left, top) & (found.score > sight.SPARE_SCORE))
    true = match(found, truth)
    chosen = _drawn(torch.where(true >= 0, truth.worth[true], 9.0), _PEAKS)
    return found.take(chosen), true[chosen]


def _glyphs(truth: Printed) -> tuple[Found, Tensor]:
    chosen = _drawn(truth.worth, _GLYPHS)
    return inexact(truth).take(chosen), chosen


def _drawn(weights: Tensor, count: int) -> Tensor:
    return (torch.empty_like(weights).exponential_() / weights).argsort()[:count]


def _naming(named: Named) -> Tensor:
    spacing = F.binary_cross_entropy_with_logits(named.space, named.spaced, reduction="none")
    naming = F.cross_entropy(named.logits, named.token, reduction="none")
    return naming + 0.5 * spacing * (named.token != PAD)


def match(found: Found, truth: Printed) -> Tensor:
    """For each glyph found, the true one that it stands for, or -1."""
    across = (found.x[:, None] - truth.x).abs() / (0.4 * truth.span + 0.5)
    down = (found.y[:, None] - truth.y).abs() / (0.35 * truth.height)
    distance = F.pad(across.square() + down.square(), (0, 0, 0, 1), value=9.0)
    least, nearest = distance[:-1].min(1)
    mutual = distance.argmin(0)[nearest] == torch.arange(len(nearest), device=nearest.device)
    return torch.where(mutual & (least < 1), nearest, -1)


def _narrowness(span: Tensor) -> Tensor:
    """From 1 to 3. A narrow glyph covers few places, and is easily lost in its neighbour."""
    return (USUAL_SIZES[2] / span).clamp(1, 3)


def _corner(truth: Printed, weights: Tensor) -> tuple[int, int]:
    glyph = torch.multinomial(weights, 1)
    across, down = torch.rand(2).tolist()
    left = int(float(truth.x[glyph]) - across * _WINDOW_WIDTH)
    top = int(float(truth.y[glyph]) - down * _WINDOW_HEIGHT)
    return min(max(left, 0), WIDTH - _WINDOW_WIDTH), min(max(top, 0), HEIGHT - _WINDOW_HEIGHT)


def _inside(x: Tensor, y: Tensor, left: int, top: int, margin: int = 0) -> Tensor:
    across = (x - left - _WINDOW_WIDTH / 2).abs() < _WINDOW_WIDTH / 2 - margin
    return across & ((y - top - _WINDOW_HEIGHT / 2).abs() < _WINDOW_HEIGHT / 2 - margin)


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
    narrowness = _narrowness(wanted[..., 4].exp() * USUAL_SIZES[2])
    emphasis = torch.where(heat > 0.02, narrowness.square(), 1)
    weights, total = heat.square() * narrowness, heat.square().sum().clamp(min=1)
    return {
        "finding": 2 * ((entropy - floor) * emphasis).sum() / total,
        "measuring": (errors @ maps.new_tensor([0.4, 0.4, 1.5, 1.5, 1.0]) * weights).sum() / total,
    }
