"""The card's loss, and the guidance that lets a new network learn to read in minutes."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.receipt.vqa.preprocessing import WIDTH
from glimt.receipt.vqa.tokenizer import PAD
from glimt.train.models.receipt.batches import Tensors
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
    """Names the character in each 8x8 square of a cell."""

    def __init__(self, width: int, vocabulary: int, stride: int) -> None:
        super().__init__()
        self.stride, self.side = stride, stride // _SQUARE
        self.split = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, self.side**2 * _SQUARE_FEATURES)
        )
        self.name = nn.Linear(_SQUARE_FEATURES, vocabulary)

    def forward(self, cells: Tensor, glyphs: Tensor) -> Tensor:
        x, y, token = glyphs.unbind(-1)
        cell = y // self.stride * (WIDTH // self.stride) + x // self.stride
        row, column = y // _SQUARE % self.side, x // _SQUARE % self.side
        square = (cell * self.side + row) * self.side + column
        squares = self.split(cells).reshape(len(cells), -1, _SQUARE_FEATURES)
        chosen = squares.gather(1, square[..., None].expand(-1, -1, _SQUARE_FEATURES))
        return _cross_entropy(self.name(chosen), token, PAD)


class Trainee(nn.Module):
    """The network, with two glyph heads that only training uses."""

    def __init__(self, net: ReceiptNet) -> None:
        super().__init__()
        self.net = net
        self.coarse_head = _GlyphHead(net.shape.width, net.shape.vocabulary, 32)
        self.fine_head = _GlyphHead(net.shape.width, net.shape.vocabulary, 16)

    def forward(
        self, pixels: Tensor, batch: Tensors, guidance: float
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The loss and its parts. `guidance` weighs the glyph and pointer losses; 0 skips them."""
        cells, fine = self.net.vision(pixels)
        each = len(batch.questions) // len(cells)
        repeated = cells[:, None].expand(-1, each, -1, -1).flatten(0, 1)
        memory, padding, routes, _ = self.net.encode(repeated, batch.questions, batch.families)
        logits, looks = self.net.decode(batch.targets[:, :-1], memory, padding, batch.families)

        wanted = batch.targets[:, 1:]
        right = (logits.argmax(-1) == wanted) | (wanted == PAD)
        figures = {
            "loss": _cross_entropy(logits, wanted, PAD),
            "router": F.cross_entropy(routes.float(), batch.families),
            # The memory has no final LayerNorm, and must stay in a range that quantises well.
            "memory": memory.float().square().mean(),
            "forced_exact": right.all(1).float().mean(),
        }
        loss = figures["loss"] + ROUTER_WEIGHT * figures["router"] + 1e-3 * figures["memory"]
        if not guidance:
            return loss, figures

        look = torch.cat(looks[1:], dim=1)  # the first layer is left free
        pointers = batch.pointers[:, None].expand(-1, look.shape[1], -1)
        figures["glyph"] = self.coarse_head(cells, batch.glyphs)
        figures["fine_glyph"] = self.fine_head(fine, batch.glyphs)
        figures["pointer"] = _cross_entropy(look, pointers, -1)
        guide = 0.5 * figures["glyph"] + 0.25 * figures["fine_glyph"] + 0.2 * figures["pointer"]
        return loss + guidance * guide, figures
