"""Losses of the detector, on windows of each picture, and of the glyph encoder, on hard crops."""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from glimt.receipt.vqa.preprocessing import HEIGHT, WIDTH
from glimt.receipt.vqa.tokenizer import PAD
from glimt.train.models.glyphs.data.labels import TrueGlyphs, jittered
from glimt.train.models.glyphs.network import GlyphNet, vision
from glimt.train.models.glyphs.network.vision import ACROSS, DOWN, USUAL_SIZES, Detections

#: Text fills little of a picture, so the detector learns from two windows that are placed on some.
_WINDOW_HEIGHT, _WINDOW_WIDTH = 96, 288
#: The glyph encoder gets this many of the detector's peaks in a window, and of the true glyphs.
_PEAKS, _GLYPHS = 28, 36
#: Importance sampling: a crop gets a backward pass with a chance of its loss over `_HARD`.
_HARD, _LEAST_CHANCE = 0.25, 0.07

#: Makes the context for the CNNs. Coordinates and losses need float32, and stay outside it.
Autocast = Callable[[], torch.autocast]


class Predictions(NamedTuple):
    """The glyph encoder's outputs on some crops, and their labels."""

    logits: Tensor
    space: Tensor
    token: Tensor
    spaced: Tensor


def detection_loss(
    net: GlyphNet, images: Tensor, printed: list[TrueGlyphs], autocast: Autocast
) -> tuple[Tensor, dict[str, Tensor], Predictions]:
    """The loss on pictures [N, 1, H, W], its parts, and the glyph encoder's predictions."""
    corners = [
        (_corner(truth, truth.weight), _corner(truth, _narrowness(truth.width) ** 4))
        for truth in printed
    ]
    windows = [
        ink[:, top : top + _WINDOW_HEIGHT, left : left + _WINDOW_WIDTH]
        for ink, pair in zip(vision.normalise_contrast(images), corners, strict=True)
        for left, top in pair
    ]
    with autocast():
        maps = net.finder(torch.stack(windows)).float()
    wanted, crops, tokens, spaces = [], [], [], []
    for image, truth, pair, own in zip(images, printed, corners, maps[::2].detach(), strict=True):
        wanted += [_targets(truth, *corner) for corner in pair]
        for detected, true in (_peaks(own, truth, *pair[0]), _glyphs(truth)):
            crops.append(vision.crops(image[None], detected))
            tokens.append(torch.where(true >= 0, truth.token[true], PAD))
            spaces.append(truth.spaced[true])

    pixels = torch.cat(crops)
    with torch.no_grad(), autocast():
        logits, space = net.namer.eval()(pixels)
    predicted = Predictions(logits.float(), space.float(), torch.cat(tokens), torch.cat(spaces))
    chance = (_classification(predicted) / _HARD).clamp(_LEAST_CHANCE, 1)
    chance[:2] = 1  # BatchNorm needs two
    chosen = torch.rand_like(chance) < chance
    with autocast():
        logits, space = net.namer.train()(pixels[chosen])
    trained = Predictions(logits.float(), space.float(), *(each[chosen] for each in predicted[2:]))

    metrics = _detector_losses(maps, torch.stack(wanted))
    metrics["classification"] = 2 * (_classification(trained) / chance[chosen]).sum() / len(chance)
    loss = torch.stack(list(metrics.values())).sum()
    metrics["misclassified"] = (predicted.logits.argmax(-1) != predicted.token).float().mean()
    metrics["hard_share"] = chosen.float().mean()
    return loss, metrics, predicted


def _peaks(maps: Tensor, truth: TrueGlyphs, left: int, top: int) -> tuple[Detections, Tensor]:
    """Some of a window's peaks, and the true glyph that each stands for, or -1."""
    detected = vision.peaks(maps)
    detected = detected._replace(x=detected.x + left, y=detected.y + top)
    detected = detected.take(
        _inside(detected.x, detected.y, left, top) & (detected.score > vision.DUMMY_SCORE)
    )
    true = match(detected, truth)
    chosen = _weighted_sample(torch.where(true >= 0, truth.weight[true], 9.0), _PEAKS)
    return detected.take(chosen), true[chosen]


def _glyphs(truth: TrueGlyphs) -> tuple[Detections, Tensor]:
    chosen = _weighted_sample(truth.weight, _GLYPHS)
    return jittered(truth).take(chosen), chosen


def _weighted_sample(weights: Tensor, count: int) -> Tensor:
    return (torch.empty_like(weights).exponential_() / weights).argsort()[:count]


def _classification(predicted: Predictions) -> Tensor:
    spacing = F.binary_cross_entropy_with_logits(
        predicted.space, predicted.spaced, reduction="none"
    )
    classes = F.cross_entropy(predicted.logits, predicted.token, reduction="none")
    return classes + 0.5 * spacing * (predicted.token != PAD)


def match(detected: Detections, truth: TrueGlyphs) -> Tensor:
    """For each detection, the true glyph that it matches, or -1."""
    across = (detected.x[:, None] - truth.x).abs() / (0.4 * truth.width + 0.5)
    down = (detected.y[:, None] - truth.y).abs() / (0.35 * truth.height)
    distance = F.pad(across.square() + down.square(), (0, 0, 0, 1), value=9.0)
    least, nearest = distance[:-1].min(1)
    mutual = distance.argmin(0)[nearest] == torch.arange(len(nearest), device=nearest.device)
    return torch.where(mutual & (least < 1), nearest, -1)


def _narrowness(width: Tensor) -> Tensor:
    """From 1 to 3. A narrow glyph covers few places, and is easily lost in its neighbour."""
    return (USUAL_SIZES[2] / width).clamp(1, 3)


def _corner(truth: TrueGlyphs, weights: Tensor) -> tuple[int, int]:
    glyph = torch.multinomial(weights, 1)
    across, down = torch.rand(2).tolist()
    left = int(float(truth.x[glyph]) - across * _WINDOW_WIDTH)
    top = int(float(truth.y[glyph]) - down * _WINDOW_HEIGHT)
    return min(max(left, 0), WIDTH - _WINDOW_WIDTH), min(max(top, 0), HEIGHT - _WINDOW_HEIGHT)


def _inside(x: Tensor, y: Tensor, left: int, top: int, margin: int = 0) -> Tensor:
    across = (x - left - _WINDOW_WIDTH / 2).abs() < _WINDOW_WIDTH / 2 - margin
    return across & ((y - top - _WINDOW_HEIGHT / 2).abs() < _WINDOW_HEIGHT / 2 - margin)


def _targets(truth: TrueGlyphs, left: int, top: int) -> Tensor:
    """What the detector should give on a window, but with a probability for its score."""
    near = _inside(truth.x, truth.y, left, top, margin=-12)
    x, y, height, unit, width = (column[near] for column in truth[:5])
    columns = (torch.arange(_WINDOW_WIDTH // ACROSS, device=x.device) + 0.5) * ACROSS - 0.5 + left
    rows = (torch.arange(_WINDOW_HEIGHT // DOWN, device=x.device) + 0.5) * DOWN - 0.5 + top
    across = (x - columns[:, None]) / (0.13 * width + 0.55)
    heat = ((8 - (y - rows[:, None]).abs()) / 4).clamp(0, 1)[:, None] * (-across.square() / 2).exp()
    score, owner = heat.max(-1)
    sizes = (torch.stack([height, unit, width], dim=1) / x.new_tensor(USUAL_SIZES)).log()
    offsets = [(x[owner] - columns) / ACROSS, (y[owner] - rows[:, None]) / DOWN * 2]
    return torch.cat([torch.stack(offsets, dim=-1), sizes[owner], score[..., None]], dim=-1)


def _detector_losses(maps: Tensor, wanted: Tensor) -> dict[str, Tensor]:
    logits, heat = maps[..., -1], wanted[..., -1]
    entropy = F.binary_cross_entropy_with_logits(logits, heat, reduction="none")
    least = -torch.xlogy(heat, heat) - torch.xlogy(1 - heat, 1 - heat)
    errors = F.smooth_l1_loss(maps[..., :-1], wanted[..., :-1], reduction="none", beta=0.05)
    narrowness = _narrowness(wanted[..., 4].exp() * USUAL_SIZES[2])
    focus = torch.where(heat > 0.02, narrowness.square(), 1)
    weights, total = heat.square() * narrowness, heat.square().sum().clamp(min=1)
    return {
        "heat_map": 2 * ((entropy - least) * focus).sum() / total,
        "boxes": (errors @ maps.new_tensor([0.4, 0.4, 1.5, 1.5, 1.0]) * weights).sum() / total,
    }
