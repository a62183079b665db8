"""The loss of partial labels: each word has one of its allowed roles, and each claim is met."""

import torch
import torch.nn.functional as F
from torch import Tensor

from glimt.train.models.tagger.data import Tensors

_CATEGORY = 2.0  # words' worth
_WORDS = 100  # in a usual receipt, which keeps the loss near that of one word
_SMOOTHING = 0.004


def is_right(roles: Tensor, batch: Tensors) -> Tensor:
    """[B, words]: whether the likeliest role is allowed. Padding is right."""
    chosen = batch.allowed.gather(2, roles.argmax(-1, keepdim=True))[..., 0]
    return chosen | ~batch.allowed.any(-1)


def tagger_loss(roles: Tensor, categories: Tensor, batch: Tensors) -> dict[str, Tensor]:
    logs, is_word = roles.log_softmax(-1), batch.allowed.any(-1)
    allowed = logs.masked_fill(~batch.allowed, -1e4).logsumexp(-1)
    words = -((allowed + _SMOOTHING * logs.mean(-1)) * is_word).sum()
    chances = torch.einsum("bwr,bcr->bcw", logs.exp(), batch.claimed_roles.float())
    best = (chances * batch.claimed_words).amax(-1).clamp(min=1e-9)
    claims = -(best.log() * batch.claimed_words.any(-1)).sum()
    category = F.cross_entropy(
        categories, batch.categories, ignore_index=-1, reduction="sum", label_smoothing=0.05
    )
    return {
        "loss": (words + claims + _CATEGORY * category) / (len(roles) * _WORDS),
        "words": (is_right(roles, batch) & is_word).sum() / is_word.sum(),
    }
