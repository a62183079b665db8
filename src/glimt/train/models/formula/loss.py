"""The losses of the two formula networks."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from glimt.synth.formula.keypoints import UNKNOWN
from glimt.train.models.formula.batches import KeypointBatch
from glimt.train.models.formula.detection import IGNORED, Proposals, detection_loss, propose
from glimt.train.models.formula.layers import select
from glimt.train.models.formula.network import GridNet, KeypointNet, Memory
from glimt.train.models.formula.vision import STRIDE, WIDE, centred, crops
from glimt.train.models.formula.vocabulary import PAD

Loss = tuple[Tensor, dict[str, Tensor]]

# Two parts have few parameters, very many uses in a batch and a costly backward pass. So each
# learns from a sample: the glyph encoder's convolutions from some of the crops, and the embedding
# of the N x N relations from some of the batches.
_CROPS_SHARE, _RELATIONS_SHARE = 7 / 16, 1 / 4


def token_loss(logits: Tensor, targets: Tensor) -> Loss:
    """The summed cross-entropy; its mean, and the share of labels with every token right."""
    scores, real = logits.float().log_softmax(-1), targets != PAD
    own = scores.gather(-1, targets[..., None])[..., 0]
    total = -(own * real).sum()
    right = (own >= scores.detach().amax(-1)) | ~real
    return total, {"loss": total / real.sum(), "exact": right.all(1).float().mean()}


def keypoint_loss(net: KeypointNet, batch: KeypointBatch) -> Loss:
    """Each stage has its own: detection, glyph classes, pointers and tokens."""
    relations = [*net.relations.parameters(), net.pointer.read_embedding]
    with _frozen([] if batch.draw < _RELATIONS_SHARE else relations):
        return _keypoint_loss(net, batch)


@contextmanager
def _frozen(parameters: list[nn.Parameter]) -> Iterator[None]:
    for parameter in parameters:
        parameter.requires_grad_(False)
    try:
        yield
    finally:
        for parameter in parameters:
            parameter.requires_grad_(True)


def _keypoint_loss(net: KeypointNet, batch: KeypointBatch) -> Loss:
    ink = batch.mosaic / 255
    proposals = propose(net.finder, ink, batch)
    glyphs, classes = encode_glyphs(net, ink, batch, proposals)
    present = proposals.present
    padded = glyphs.index_select(0, (present.flatten().cumsum(0) - 1).clamp(min=0))
    padding = F.pad(~present, (1, 0)) * -1e4
    memory = net.encode(padded.view(*present.shape, -1), proposals.points, padding)

    tokens, targets = batch.tokens[:, :-1], batch.tokens[:, 1:]
    given = proposals.pointers[:, :-1].clamp(min=0)
    if batch.synthetic < len(tokens):
        given[batch.synthetic :] = _own_pointers(net, tokens, memory, batch.synthetic)
    states, scores = net.decode(tokens, given, memory)

    _, metrics = token_loss(net.logits(states), targets)
    count, keypoints = (targets != PAD).sum(), batch.counts[: batch.synthetic].sum().clamp(min=1)
    metrics |= {
        "classes": _summed(net.namer.kinds(glyphs), classes, UNKNOWN) / count,
        "pointers": _summed(scores, proposals.pointers[:, 1:], IGNORED) / count,
        "coverage": _coverage_loss(net, memory, proposals, batch.tokens) / count,
        "drafts": _draft_loss(net, memory, proposals, batch.tokens) / count,
        "detection": detection_loss(net.finder, ink, batch, proposals.missed),
        "missed": proposals.missed.sum() / keypoints,
        "detected": proposals.detected.sum() / max(batch.synthetic, 1),
    }
    guidance = 0.5 * (metrics["classes"] + metrics["pointers"]) + 0.25 * metrics["coverage"]
    # These two share no parameter with the rest, so their weight only counts in gradient clipping.
    return metrics["loss"] + guidance + 0.04 * (metrics["detection"] + metrics["drafts"]), metrics


def _draft_loss(net: KeypointNet, memory: Memory, proposals: Proposals, tokens: Tensor) -> Tensor:
    """Only the draft head learns from it."""
    assert memory.relations is not None and memory.padding is not None
    legs = net.drafts.legs(tokens, proposals.pointers)
    starts, ends = proposals.pointers.clamp(min=0), legs.ends.clamp(min=0)
    states, relations = memory.states.detach(), memory.relations.detach()
    x, relations, scores = net.drafts.point(states, relations, starts, legs.visits)
    markup, glyphs = net.drafts.spell(x, relations, states, ends)
    glyphs = glyphs + select(net.pointer.copy(states).detach(), ends)
    logits = F.linear(glyphs, net.table().detach(), net.output_bias.detach())
    return (
        _summed(scores + memory.padding[:, None], legs.ends, IGNORED)
        + _summed(markup, legs.markup, IGNORED)
        + _summed(logits, legs.tokens, IGNORED)
    )


def _coverage_loss(
    net: KeypointNet, memory: Memory, proposals: Proposals, tokens: Tensor
) -> Tensor:
    """Of which keypoints a token points at. Where a pointer is unknown, only those are scored."""
    logits = net.coverage(memory.states)[..., 0].float()
    pointed = torch.zeros_like(logits).scatter_(1, proposals.pointers.clamp(min=0), 1.0)
    is_known = ((proposals.pointers != IGNORED) | (tokens == PAD)).all(1, keepdim=True)
    scored = F.pad(proposals.present, (1, 0)) * pointed.maximum(is_known)
    return F.binary_cross_entropy_with_logits(logits, pointed, scored, reduction="sum")


def encode_glyphs(
    net: KeypointNet, ink: Tensor, batch: KeypointBatch, proposals: Proposals
) -> tuple[Tensor, Tensor]:
    """Features and classes of the batch's keypoints in one list, of length `batch.capacity`."""
    slots = torch.nonzero_static(proposals.present.flatten(), size=batch.capacity)[:, 0]
    real, slots = slots >= 0, slots.clamp(min=0)
    points = (proposals.points + batch.origins[:, None]).flatten(0, 1)[slots]
    x, y = points[:, 0].clamp(max=ink.shape[1] - 1), points[:, 1].clamp(max=ink.shape[0] - 1)
    close, wide = crops(ink, torch.stack([x, y], dim=1))
    # A wide crop reaches over the gap, into the mosaic's other pictures.
    owners = centred(batch.owners, torch.stack([y, x], dim=1) // STRIDE, WIDE)
    wide = wide * (owners == 1 + (slots // proposals.present.shape[1]).int()[:, None, None])
    glyphs = net.namer(close, wide, trained=int(_CROPS_SHARE * batch.scale))
    return glyphs, proposals.classes.flatten()[slots].where(real, UNKNOWN)


@torch.no_grad()
def _own_pointers(net: KeypointNet, tokens: Tensor, memory: Memory, first: int) -> Tensor:
    """For the user's pictures, from row `first` on: the keypoints that the network would choose."""
    assert memory.relations is not None and memory.padding is not None
    tokens = tokens[first:]
    memory = Memory(memory.states[first:], memory.relations[first:], memory.padding[first:])
    pointers = torch.zeros_like(tokens)
    for _ in range(tokens.shape[1]):  # each round settles at least one more; few are needed
        _, scores = net.decode(tokens, pointers, memory)
        chosen = F.pad(scores.argmax(-1)[:, :-1], (1, 0)) * (tokens != PAD)
        if chosen.equal(pointers):
            break
        pointers = chosen
    return pointers


def _summed(logits: Tensor, targets: Tensor, ignored: int) -> Tensor:
    logits = logits.flatten(0, -2).float()
    return F.cross_entropy(logits, targets.flatten(), ignore_index=ignored, reduction="sum")


def grid_loss(net: GridNet, ink: Tensor, tokens: Tensor, progress: float) -> Loss:
    """The summed loss of the tokens."""
    for module in net.cnn.modules():  # a batch holds one shape, so settle on the running statistics
        if isinstance(module, nn.BatchNorm2d):
            module.momentum, module.training = (0.1 if progress < 0.3 else 0.005), progress < 0.8
    states = net.decode(tokens[:, :-1], net.encode(ink / 255))
    return token_loss(net.logits(states), tokens[:, 1:])
