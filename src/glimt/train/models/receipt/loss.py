"""The card's loss, and auxiliary ones (the guidance) that teach a new network to read sooner."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.receipt.vqa.preprocessing import WIDTH
from glimt.receipt.vqa.tokenizer import PAD
from glimt.train.models.receipt.data import Tensors
from glimt.train.models.receipt.network import ReceiptNet

ROUTER_WEIGHT = 0.1

_SQUARE, _SQUARE_FEATURES = 8, 128


def _cross_entropy(logits: Tensor, wanted: Tensor, ignored: int) -> Tensor:
    """The mean over what is not `ignored`; 0 if all is, as for a user's pictures' glyphs."""
    total = F.cross_entropy(
        logits.flatten(0, -2).float(), wanted.flatten(), ignore_index=ignored, reduction="sum"
    )
    return total / (wanted != ignored).sum().clamp(min=1)


class _GlyphHead(nn.Module):
    """Classifies the character in each 8x8 square of a grid cell."""

    def __init__(self, width: int, vocabulary: int, stride: int) -> None:
        super().__init__()
        self.stride, self.side = stride, stride // _SQUARE
        self.split = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, self.side**2 * _SQUARE_FEATURES)
        )
        self.name = nn.Linear(_SQUARE_FEATURES, vocabulary)

    def forward(self, features: Tensor, glyphs: Tensor) -> Tensor:
        x, y, token = glyphs.unbind(-1)
        cell = y // self.stride * (WIDTH // self.stride) + x // self.stride
        row, column = y // _SQUARE % self.side, x // _SQUARE % self.side
        square = (cell * self.side + row) * self.side + column
        squares = self.split(features).reshape(len(features), -1, _SQUARE_FEATURES)
        chosen = squares.gather(1, square[..., None].expand(-1, -1, _SQUARE_FEATURES))
        return _cross_entropy(self.name(chosen), token, PAD)


class ModelWithLoss(nn.Module):
    """The network, with two glyph heads that only training uses."""

    def __init__(self, net: ReceiptNet) -> None:
        super().__init__()
        self.net = net
        self.coarse_head = _GlyphHead(net.config.width, net.config.vocabulary, 32)
        self.fine_head = _GlyphHead(net.config.width, net.config.vocabulary, 16)

    def forward(
        self, pixels: Tensor, batch: Tensors, guidance: float
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The loss and its parts. `guidance` weighs the glyph and pointer losses; 0 skips them."""
        features, fine = self.net.vision(pixels)
        each = len(batch.questions) // len(features)
        repeated = features[:, None].expand(-1, each, -1, -1).flatten(0, 1)
        memory, padding, routes, _ = self.net.encode(repeated, batch.questions, batch.families)
        logits, scores = self.net.decode(batch.targets[:, :-1], memory, padding, batch.families)

        wanted = batch.targets[:, 1:]
        right = (logits.argmax(-1) == wanted) | (wanted == PAD)
        metrics = {
            "loss": _cross_entropy(logits, wanted, PAD),
            "router": F.cross_entropy(routes.float(), batch.families),
            # The memory has no final LayerNorm, and must stay in a range that quantises well.
            "memory": memory.float().square().mean(),
            "forced_exact": right.all(1).float().mean(),
        }
        loss = metrics["loss"] + ROUTER_WEIGHT * metrics["router"] + 1e-3 * metrics["memory"]
        if not guidance:
            return loss, metrics

        attention = torch.cat(scores[1:], dim=1)  # the first layer is left free
        pointers = batch.pointers[:, None].expand(-1, attention.shape[1], -1)
        metrics["glyph"] = self.coarse_head(features, batch.glyphs)
        metrics["fine_glyph"] = self.fine_head(fine, batch.glyphs)
        metrics["pointer"] = _cross_entropy(attention, pointers, -1)
        guide = 0.5 * metrics["glyph"] + 0.25 * metrics["fine_glyph"] + 0.2 * metrics["pointer"]
        return loss + guidance * guide, metrics
