"""The loss of a network that reads cells: spell the label, guess ahead, count symbols."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.formula.release import RESERVED
from glimt.train.models.formula.batches import USUAL_TOKENS
from glimt.train.models.formula.network import FormulaNet
from glimt.train.models.formula.vocabulary import PAD

_COUNTING = 0.15  # the share of a run in which counts teach the CNN, before attention finds its way


def cell_loss(
    net: FormulaNet, ink: Tensor, tokens: Tensor, batch: int, progress: float
) -> tuple[Tensor, dict[str, Tensor]]:
    for module in net.cnn.modules():  # a batch holds one shape, so settle on the running statistics
        if isinstance(module, nn.BatchNorm2d):
            module.momentum, module.training = (0.1 if progress < 0.3 else 0.005), progress < 0.8
    cells, places = net.cells(ink.float() / 255)
    states, _ = net.decode(tokens[:, :-1], net.encode(cells, places))
    logits, targets = net.logits(states), tokens[:, 1:]
    real = targets != PAD
    total = _summed(logits, targets)
    exact = ((logits.argmax(-1) == targets) | ~real).all(1).float().mean()
    figures = {"loss": total / real.sum(), "exact": exact}
    if ahead := net.shape.lookahead:
        guesses = net.logits(net.lookahead(states).unflatten(-1, (ahead, -1)))
        missed = _summed(guesses, F.pad(targets, (0, ahead)).unfold(1, ahead + 1, 1)[..., 1:])
        total, figures["ahead"] = total + 0.08 * missed, missed / real.sum() / ahead
        if progress < _COUNTING:
            total = total + 0.5 * (1 - progress / _COUNTING) * _miscount(net, cells, targets)
    # A fixed divisor weighs every token alike, whatever its batch.
    return total / (batch * USUAL_TOKENS), figures


def _summed(logits: Tensor, targets: Tensor) -> Tensor:
    return F.cross_entropy(
        logits.flatten(0, -2).float(), targets.flatten(), ignore_index=PAD, reduction="sum"
    )


def _miscount(net: FormulaNet, cells: Tensor, targets: Tensor) -> Tensor:
    """The Poisson deviance of each lexeme's count."""
    rates: Tensor = net.count_head(cells).float().sigmoid().sum(1)
    counts = torch.zeros_like(rates).scatter_add_(
        1, net.lexeme_of_token[targets], (targets >= RESERVED).float()
    )
    return (rates - counts - counts * ((rates + 1e-6) / counts.clamp(min=1)).log()).sum()
