"""The loss of a network that reads marks: find them, name them, point at them, spell the label."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from glimt.decoding import BOS, EOS
from glimt.synth.formula.alignment import NO_MARK
from glimt.synth.formula.keypoints import NOTHING, UNKNOWN
from glimt.train.models.formula.examples import Example, Indices, Truth
from glimt.train.models.formula.network import FormulaNet, Memory
from glimt.train.models.formula.sight import LEAST_SCORE, views
from glimt.train.models.formula.vocabulary import PAD

_REACH = 5.0  # how far, in pixels, a found mark may lie from the true one
_SPREAD = 1.3  # of a mark's peak in the finder's target
_IGNORED = -1
_FOUND_SHARE, _MOST_MISSED = 0.85, 0.15  # of the pictures, and of one's marks
_MARGIN = 2.0  # by which a true mark's logit should clear the finder's threshold


@dataclass(frozen=True)
class _Seen:
    """One picture's marks as the network gets them. Pointers count from 1, and 0 is no mark."""

    close: Tensor
    wide: Tensor
    points: Tensor
    kinds: Tensor
    pointers: Tensor
    #: How many true marks the finder passed over.
    missed: int


def mark_loss(
    net: FormulaNet, examples: Sequence[Example], rng: np.random.Generator
) -> tuple[Tensor, dict[str, Tensor]]:
    """A picture mostly gets the finder's marks, if they will do; else true ones a bit off."""
    device = net.output_bias.device
    inks = [torch.from_numpy(example.ink).to(device)[None, None] / 255 for example in examples]
    seen = [_see(net, ink, example, rng) for ink, example in zip(inks, examples, strict=True)]
    described = net.namer(torch.cat([s.close for s in seen]), torch.cat([s.wide for s in seen]))
    counts = torch.tensor([len(s.points) for s in seen], device=device)
    present = torch.arange(int(counts.max()), device=device) < counts[:, None]
    memory = net.encode(
        described.new_zeros(*present.shape, described.shape[1]).index_put((present,), described),
        pad_sequence([s.points.float() for s in seen], batch_first=True),
        F.pad(~present, (1, 0)) * -1e4,
    )
    labels = [torch.tensor([BOS, *example.tokens, EOS], device=device) for example in examples]
    tokens = pad_sequence(labels, batch_first=True, padding_value=PAD)
    pointers = pad_sequence([s.pointers for s in seen], batch_first=True, padding_value=_IGNORED)
    given = pointers[:, :-1].clamp(min=0)
    if unknown := [row for row, example in enumerate(examples) if example.truth is None]:
        given[unknown] = _own_pointers(net, tokens[:, :-1], memory, unknown)
    states, scores = net.decode(tokens[:, :-1], memory, given)
    assert scores is not None

    real = tokens[:, 1:] != PAD
    logits, targets = net.logits(states[real]), tokens[:, 1:][real]
    kinds = torch.cat([s.kinds for s in seen])
    naming = F.cross_entropy(
        net.namer.kinds(described), kinds, ignore_index=UNKNOWN, reduction="sum"
    )
    pointing = F.cross_entropy(
        scores[real], pointers[:, 1:][real], ignore_index=_IGNORED, reduction="sum"
    )
    # The finder studies some of the pictures where it missed a mark, and some at random.
    known = [row for row, example in enumerate(examples) if example.truth]
    hardest = sorted(known, key=lambda row: not seen[row].missed)
    studied = dict.fromkeys(hardest[: 1 + len(known) // 5] + known[-1 - len(known) // 10 :])
    truths = [(inks[row], truth) for row in studied if (truth := examples[row].truth)]
    finding = [_finder_loss(net, ink, truth) for ink, truth in truths]
    figures = {
        "loss": F.cross_entropy(logits, targets),
        "naming": naming / len(targets),
        "pointing": pointing / len(targets),
        "finding": torch.stack(finding).mean() if finding else naming.new_zeros(()),
    }
    loss = (
        figures["loss"] + 0.5 * (figures["naming"] + figures["pointing"]) + 0.1 * figures["finding"]
    )
    figures["missed"] = torch.tensor(sum(s.missed for s in seen) / max(len(kinds), 1))
    wrong = torch.zeros_like(real).index_put((real,), logits.argmax(-1) != targets)
    return loss, figures | {"exact": 1 - wrong.any(1).float().mean()}


@torch.no_grad()
def _see(net: FormulaNet, ink: Tensor, example: Example, rng: np.random.Generator) -> _Seen:
    truth, points, missed = example.truth, net.finder.find(ink).cpu().numpy(), 0
    if truth:
        distances = np.linalg.norm(points[:, None] + 0.5 - truth.points, axis=-1)
        missed = int((distances.min(0, initial=np.inf) > _REACH).sum())
        astray = max(missed, (len(points) - len(truth.points)) // 3)
        if astray > _MOST_MISSED * len(truth.points) or rng.random() > _FOUND_SHARE:
            shaken = truth.points + rng.normal(0, 0.45, truth.points.shape)
            points = shaken.clip(0, np.array(example.ink.shape[::-1]) - 1).astype(np.int64)
    if truth is None or not len(points):
        kinds, pointers = np.full(len(points), UNKNOWN), np.full(len(example.tokens), _IGNORED)
    else:
        kinds, pointers = _match(points, truth)
    places, named, pointed = (
        torch.as_tensor(array, device=ink.device) for array in (points, kinds, np.pad(pointers, 1))
    )
    return _Seen(*views(ink, places), places, named, pointed, missed)


def _match(points: Indices, truth: Truth) -> tuple[Indices, Indices]:
    """The kind of each point, and each token's point."""
    distances = np.linalg.norm(points[:, None] + 0.5 - truth.points, axis=-1)
    kinds = np.where(distances.min(1) < _REACH, truth.kinds[distances.argmin(1)], NOTHING)
    nearest = np.where(distances.min(0) < 2.5 * _REACH, distances.argmin(0) + 1, _IGNORED)
    undrawn = np.where(truth.pointers == NO_MARK, 0, _IGNORED)
    return kinds, np.where(truth.pointers >= 0, nearest[truth.pointers.clip(0)], undrawn)


def _finder_loss(net: FormulaNet, ink: Tensor, truth: Truth) -> Tensor:
    x, y = torch.as_tensor(truth.points, dtype=torch.float32, device=ink.device).T
    down, across = (
        (
            (torch.arange(length, device=ink.device) + 0.5 - centres[:, None]) ** 2
            / (-2 * _SPREAD**2)
        )
        .clamp(min=-20)
        .exp()
        for length, centres in zip(ink.shape[2:], (y, x), strict=True)
    )
    target = (down.T @ across).clamp(max=1)
    scores = net.finder(ink)[0, 0].float()
    entropy = F.binary_cross_entropy_with_logits(scores, target, reduction="sum")
    # A missed accent is a few pixels to that sum, and the whole formula to its reader.
    peaks = F.max_pool2d(scores[None], 3, 1, 1)[0]
    own = peaks[y.long().clamp(0, len(peaks) - 1), x.long().clamp(0, peaks.shape[1] - 1)]
    return (entropy + 6 * F.relu(LEAST_SCORE + _MARGIN - own).sum()) / (len(x) + 5)


@torch.no_grad()
def _own_pointers(net: FormulaNet, tokens: Tensor, memory: Memory, rows: list[int]) -> Tensor:
    """For pictures whose marks nobody knows: the marks that the network itself would choose."""
    assert memory.relations is not None and memory.absent is not None
    tokens = tokens[rows]
    memory = Memory(memory.states[rows], memory.relations[rows], memory.absent[rows])
    pointers = torch.zeros_like(tokens)
    for _ in range(tokens.shape[1]):  # each round settles at least one more; few are needed
        _, scores = net.decode(tokens, memory, pointers)
        assert scores is not None
        chosen = F.pad(scores.argmax(-1)[:, :-1], (1, 0)) * (tokens != PAD)
        if chosen.equal(pointers):
            break
        pointers = chosen
    return pointers
