"""The loss of the kinds where there is ink, and of the sizes where there is text."""

import torch
import torch.nn.functional as F
from torch import Tensor

from glimt.layout.network import EM, PAPER, STRIDE, Kind
from glimt.train.models.layout.data import Tensors


def ink_weights(ink: Tensor) -> Tensor:
    """How much ink lies round the centre of each cell, from 0 to 1."""
    darkest = F.max_pool2d(ink.float(), STRIDE)[:, 0]
    return ((darkest - PAPER) / (255 - PAPER)).clamp(min=0)


def true_sizes(poses: Tensor, rows: int, columns: int) -> Tensor:
    """[B, rows, columns], from how each homography stretches the page at each cell."""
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
    height = direction[..., 0] * down[..., 1] - direction[..., 1] * down[..., 0]
    return (height.clamp(min=1e-3) / EM).log()


def layout_loss(logits: Tensor, sizes: Tensor, batch: Tensors) -> tuple[Tensor, dict[str, Tensor]]:
    kinds, weights = batch.kinds.long(), ink_weights(batch.ink)
    weights = weights * (1 + (kinds == Kind.INLINE))  # a formula among words may be one letter
    # Between a weight for each picture, which small crops need, and one for each cell.
    weights = weights / (weights.sum((1, 2), keepdim=True) + 10).sqrt()
    weights = weights / weights.sum()
    entropy = F.cross_entropy(logits.flatten(0, 2), kinds.flatten(), reduction="none")
    wanted = true_sizes(batch.poses, *kinds.shape[1:])
    errors = F.smooth_l1_loss(sizes, wanted, reduction="none", beta=0.02)
    is_sized = (kinds != Kind.CLUTTER) & (kinds != Kind.FIGURE) & (kinds != Kind.RECEIPT)
    metrics = {
        "loss": (entropy * weights.flatten()).sum(),
        "size": (errors * weights * is_sized).sum(),
        "ink": ((logits.argmax(-1) == kinds) * weights).sum(),
    }
    return metrics["loss"] + 0.5 * metrics["size"], metrics
