"""The loss of the kinds where there is ink, and of the pose where there is text."""

import torch
import torch.nn.functional as F
from torch import Tensor

from glimt.layout.network import EM, PAPER, STRIDE, Kind
from glimt.train.models.layout.data import Tensors


def ink_weights(ink: Tensor) -> Tensor:
    """How much ink lies round the centre of each cell, from 0 to 1."""
    darkest = F.max_pool2d(ink.float(), STRIDE)[:, 0]
    return ((darkest - PAPER) / (255 - PAPER)).clamp(min=0)


def true_pose(poses: Tensor, rows: int, columns: int) -> Tensor:
    """[B, rows, columns, 4], from how each homography stretches the page at each cell."""
    y, x = ((torch.arange(side, device=poses.device) + 0.5) * STRIDE for side in (rows, columns))
    places = torch.stack(torch.meshgrid(x, y, indexing="xy"), dim=-1)
    depth = torch.linalg.cross(poses[:, :, 0], poses[:, :, 1])  # the inverse's last row, scaled
    depth = depth / (depth * poses[:, :, 2]).sum(1, keepdim=True)
    nearness = torch.einsum("yxc,bc->byx", F.pad(places, (0, 1), value=1.0), depth)[..., None]
    along, down = (
        (poses[:, None, None, :2, axis] - places * poses[:, None, None, 2:, axis]) * nearness
        for axis in (0, 1)
    )
    direction = F.normalize(along, dim=-1)
    height = (direction[..., 0] * down[..., 1] - direction[..., 1] * down[..., 0]).clamp(min=1e-3)
    slant = torch.atan2((direction * down).sum(-1), height)
    return torch.cat([direction, slant[..., None], (height / EM).log()[..., None]], dim=-1)


def layout_loss(logits: Tensor, pose: Tensor, batch: Tensors) -> tuple[Tensor, dict[str, Tensor]]:
    kinds, weights = batch.kinds.long(), ink_weights(batch.ink)
    # Between a weight for each picture, which small crops need, and one for each cell.
    weights = weights / (weights.sum((1, 2), keepdim=True) + 10).sqrt()
    weights = weights / weights.sum()
    entropy = F.cross_entropy(logits.flatten(0, 2), kinds.flatten(), reduction="none")
    errors = F.smooth_l1_loss(
        pose, true_pose(batch.poses, *kinds.shape[1:]), reduction="none", beta=0.02
    )
    on_text = weights * (kinds != Kind.CLUTTER) * (kinds != Kind.FIGURE)
    metrics = {
        "loss": (entropy * weights.flatten()).sum(),
        "direction": (errors[..., :2].sum(-1) * on_text).sum(),
        "slant": (errors[..., 2] * on_text).sum(),
        "size": (errors[..., 3] * on_text * (kinds != Kind.RECEIPT)).sum(),
        "ink": ((logits.argmax(-1) == kinds) * weights).sum(),
    }
    return metrics["loss"] + 0.5 * (metrics["direction"] + metrics["size"]) + metrics[
        "slant"
    ], metrics
