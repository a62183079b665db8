"""The glyph detector in a training step: its keypoints for a whole batch, and its loss.

No shape here depends on a tensor's values, so a GPU never has to report back during a step.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from glimt.synth.formula.alignment import NO_KEYPOINT
from glimt.synth.formula.keypoints import NOTHING, UNKNOWN
from glimt.train.models.formula.batches import LEAST_MOSAIC_HEIGHT, KeypointBatch
from glimt.train.models.formula.vision import (
    OUTSIDE,
    STRIDE,
    THRESHOLD,
    GlyphDetector,
    is_peak,
    windows,
)

IGNORED = -1

_REACH = 5.0  # how far, in pixels, a detection may lie from its true keypoint
_DETECTED_SHARE = 0.85  # of the pictures, at most
_MOST_MISSED = 0.15  # of one picture's keypoints
_JITTER = 0.45  # pixels
_SIGMA, _RADIUS = 1.3, 5  # of a keypoint's Gaussian in the target heat map
_PATCH, _PATCH_BORDER = (LEAST_MOSAIC_HEIGHT, 160), 16  # a border lacks context, and is not scored
_KEYPOINTS_PER_PATCH = 96
_HARD_WEIGHT = 0.3  # of a patch round a miss; more gives fewer misses and more false peaks
_MARGIN = 2.0  # by which a true keypoint's logit should clear the threshold


@dataclass(frozen=True)
class Proposals:
    """The keypoints that the rest of the network is trained on, with their targets."""

    points: Tensor  # [B, N, 2], whole pixels
    present: Tensor  # [B, N]
    classes: Tensor  # [B, N]
    pointers: Tensor  # [B, T]: 1 + each token's keypoint, 0 for none, or IGNORED
    missed: Tensor  # [B, N]: the true keypoints that were not detected
    detected: Tensor  # [B]: the pictures that have the detector's keypoints


@torch.no_grad()
def detect(
    detector: GlyphDetector, ink: Tensor, batch: KeypointBatch, slots: int
) -> tuple[Tensor, Tensor]:
    """`GlyphDetector.detect` for a mosaic: points [B, slots, 2], and counts that may be larger."""
    scores = detector(ink[None], batch.owners[None] > 0)[0]
    padded = F.pad(scores, (1, 1, 1, 1), value=OUTSIDE)
    beside = torch.maximum(padded[1:-1, :-2], padded[1:-1, 2:])
    beside = beside.clamp_(min=padded[:-2, 1:-1]).clamp_(min=padded[2:, 1:-1]).clamp_(min=THRESHOLD)
    places = torch.nonzero_static(scores >= beside, size=2 * batch.capacity)
    real, places = places[:, 0] >= 0, places.clamp(min=0)
    real &= is_peak(scores, places) & (scores[places[:, 0], places[:, 1]] > THRESHOLD)

    owners = batch.owners[places[:, 0] // STRIDE, places[:, 1] // STRIDE].long() * real
    owners, order = owners.sort(stable=True)
    ranks = torch.arange(len(owners), device=ink.device) - torch.searchsorted(owners, owners)
    pictures = len(batch.counts)
    points = places.new_zeros(1 + pictures, slots + 1, 2)  # row 0 and the last slot take the rest
    points[owners, ranks.clamp(max=slots)] = places[order].flip(1)
    counts = places.new_zeros(1 + pictures).scatter_add_(0, owners, torch.ones_like(owners))
    return (points[1:, :slots] - batch.origins[:, None]).clamp(min=0), counts[1:]


@torch.no_grad()
def propose(detector: GlyphDetector, ink: Tensor, batch: KeypointBatch) -> Proposals:
    """Most pictures get the detector's keypoints; the others get the true ones, jittered.

    So the decoder learns to cope with the detector's errors, and still learns while it is poor.
    """
    # Twice the slots, so that false peaks don't crowd out true ones and have them count as missed.
    ample = torch.arange(2 * batch.classes.shape[1], device=ink.device)
    detected, counts = detect(detector, ink, batch, len(ample))
    synthetic, true = _known(batch)
    distances = _distances(detected, ample < counts[:, None], batch.points, true)
    missed = true & (distances.amin(1) > _REACH)
    slots, detected = ample.chunk(2)[0], detected.chunk(2, dim=1)[0]

    surplus = (counts - batch.counts).clamp(min=0)
    usable = torch.maximum(missed.sum(1), surplus // 3) <= _MOST_MISSED * batch.counts
    usable &= (torch.rand(len(counts), device=ink.device) < _DETECTED_SHARE) & synthetic
    usable &= counts <= len(slots)
    usable &= (surplus * usable).cumsum(0) <= batch.capacity - batch.counts.sum()
    counts = torch.where(
        synthetic, counts.where(usable, batch.counts), counts.minimum(batch.counts)
    )
    jittered = (batch.points + _JITTER * torch.randn_like(batch.points)).clamp(min=0).long()
    points = torch.where((usable | ~synthetic)[:, None, None], detected, jittered)
    present = slots < counts[:, None]

    distances = _distances(points, present, batch.points, true)
    gap, nearest = distances.min(2)
    classes = torch.where(gap < _REACH, batch.classes.gather(1, nearest), NOTHING)
    classes = classes.where(present & synthetic[:, None], UNKNOWN)
    gap, nearest = distances.min(1)
    matches = torch.where(gap < 2.5 * _REACH, 1 + nearest, IGNORED)
    undrawn = torch.where(batch.pointers == NO_KEYPOINT, 0, IGNORED)
    pointers = matches.gather(1, batch.pointers.clamp(min=0)).where(batch.pointers >= 0, undrawn)
    return Proposals(points, present, classes, pointers, missed, usable)


def _known(batch: KeypointBatch) -> tuple[Tensor, Tensor]:
    """Which pictures [B] have true keypoints, and which slots [B, N] hold one."""
    rows, slots = (torch.arange(side, device=batch.counts.device) for side in batch.classes.shape)
    synthetic = rows < batch.synthetic
    return synthetic, (slots < batch.counts[:, None]) & synthetic[:, None]


def _distances(pixels: Tensor, present: Tensor, points: Tensor, true: Tensor) -> Tensor:
    """[B, pixels, points] from the centres of pixels to true keypoints; huge for an empty slot."""
    x, y = (pixels + 0.5).where(present[..., None], 1e4).unbind(-1)
    true_x, true_y = points.where(true[..., None], -1e4).unbind(-1)
    return ((x[..., None] - true_x[:, None]) ** 2 + (y[..., None] - true_y[:, None]) ** 2).sqrt()


def detection_loss(
    detector: GlyphDetector, ink: Tensor, batch: KeypointBatch, missed: Tensor
) -> Tensor:
    """The loss per keypoint, on patches of the mosaic: a quarter of them round missed ones."""
    true = _known(batch)[1].flatten()
    places = (batch.points + batch.origins[:, None]).flatten(0, 1).flip(1)
    count = 1 + batch.scale // _KEYPOINTS_PER_PATCH
    draws = torch.rand(2, len(true), device=ink.device) * true
    hard = (draws[0] + missed.flatten()).topk((count + 2) // 4).indices
    centres = places[torch.cat([hard, draws[1].topk(count - len(hard)).indices])]
    corners = []
    for axis, side in enumerate(_PATCH):
        before = _PATCH_BORDER + STRIDE + torch.rand(count, device=ink.device) * (side / 2 - STRIDE)
        corners.append((centres[:, axis] - before).clamp(0, ink.shape[axis] - side) // STRIDE)
    coarse = torch.stack(corners, dim=1).long()
    corner, (height, width) = coarse * STRIDE, _PATCH

    owners = windows(batch.owners, coarse, height // STRIDE, width // STRIDE)
    scores = detector(windows(ink, corner, height, width), owners > 0).float()
    scored = (owners > 0) & (owners <= batch.synthetic)
    # At the mosaic's own edge a patch lacks no context.
    border = _PATCH_BORDER // STRIDE
    for axis, side in enumerate(scored.shape[1:]):
        steps, start = torch.arange(side, device=ink.device), coarse[:, axis, None]
        near = (steps < border) & (start > 0)
        far = (steps >= side - border) & (start + side < batch.owners.shape[axis])
        scored &= ~(near | far).unsqueeze(2 - axis)
    weights = scored.repeat_interleave(STRIDE, 1).repeat_interleave(STRIDE, 2).float()
    weights[: len(hard)] *= _HARD_WEIGHT
    target = windows(_heat_map(places, true, ink.shape), corner, height, width).clamp(max=1)
    entropy = F.binary_cross_entropy_with_logits(scores, target, weights, reduction="sum")

    # A missed accent adds little to that sum but spoils its formula, so each peak has a hinge too.
    offsets = places.long() - corner[:, None]
    rows, columns = offsets[..., 0].clamp(0, height - 1), offsets[..., 1].clamp(0, width - 1)
    shown = true & (rows == offsets[..., 0]) & (columns == offsets[..., 1])
    pixels = rows * width + columns
    shown = shown * weights.flatten(1).gather(1, pixels)
    peaks = F.max_pool2d(scores, 3, 1, 1).flatten(1).gather(1, pixels)
    hinge = (F.relu(THRESHOLD + _MARGIN - peaks) * shown).sum()
    return (entropy + 6 * hinge) / (shown.sum() + count)


def _heat_map(places: Tensor, true: Tensor, shape: torch.Size) -> Tensor:
    """The sum of a Gaussian at each true row and column."""
    pixels = places.long()[..., None] + torch.arange(-_RADIUS, _RADIUS + 1, device=places.device)
    down, across = ((pixels + 0.5 - places[..., None]) ** 2 / (-2 * _SIGMA**2)).exp().unbind(1)
    rows, columns = (pixels + _RADIUS).unbind(1)
    height, width = (side + 2 * _RADIUS for side in shape)
    indices = rows[:, :, None] * width + columns[:, None]
    values = (down * true[:, None])[:, :, None] * across[:, None]
    heat = places.new_zeros(height * width).scatter_add_(0, indices.flatten(), values.flatten())
    return heat.view(height, width)[_RADIUS:-_RADIUS, _RADIUS:-_RADIUS]
