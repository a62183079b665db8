"""CTC, and an alignment loss that gets a new network reading within minutes."""

import torch
import torch.nn.functional as F
from torch import Tensor

from glimt.train.models.hangul.data import Tensors
from glimt.train.models.hangul.network import frames_of

#: The weight of the alignment loss falls to zero over this share of a run.
_ALIGNED_SHARE = 0.3
_BLANK_WEIGHT = 0.2


def line_loss(logits: Tensor, lines: Tensors, progress: float) -> tuple[Tensor, dict[str, Tensor]]:
    """The loss for each character, and its parts."""
    own_classes = lines.classes[:, None].expand(-1, logits.shape[1], -1)
    scores = logits.log_softmax(-1, dtype=torch.float32).gather(2, own_classes)
    characters = lines.lengths.sum().clamp(min=1)
    # A reader need not pad its crops, so nothing may be written in a line's padding.
    ctc = narrow_ctc(scores, lines.targets, frames_of(lines.widths), lines.lengths) / characters
    aligned = scores.gather(2, lines.alignments.clamp(min=0)[..., None])[..., 0]
    weights = (lines.alignments > 0) + _BLANK_WEIGHT * (lines.alignments == 0)
    alignment = -(aligned * weights).sum() / characters
    loss = ctc + max(0.0, 1 - progress / _ALIGNED_SHARE) * alignment
    return loss, {"loss": ctc, "alignment": alignment}


def narrow_ctc(scores: Tensor, targets: Tensor, frames: Tensor, lengths: Tensor) -> Tensor:
    """The summed CTC loss, from log-probabilities [N, T, K] of only the classes each line uses.

    Renormalising a frame scales every path alike, so taking the normalisers back out gives the
    exact loss. A line with more characters than its `frames` can hold counts for nothing.
    """
    renormalised = scores.log_softmax(-1).transpose(0, 1)
    losses = F.ctc_loss(
        renormalised, targets, frames, lengths, reduction="none", zero_infinity=True
    )
    inside = torch.arange(scores.shape[1], device=scores.device) < frames[:, None]
    repeats = (targets[:, 1:] == targets[:, :-1]) & (targets[:, 1:] > 0)
    possible = lengths + repeats.sum(1) <= frames
    return ((losses - (scores.logsumexp(-1) * inside).sum(1)) * possible).sum()
