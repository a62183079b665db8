"""Losses of the tagger and the decoder on glyphs that are really detected and classified."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from glimt.receipt.vqa.tokenizer import Tokenizer
from glimt.synth.receipt import Question
from glimt.train.models.glyphs.data import collate, to_device
from glimt.train.models.glyphs.data.alignment import aligned
from glimt.train.models.glyphs.data.labels import Labels
from glimt.train.models.glyphs.data.targets import decoder_targets, tag_targets
from glimt.train.models.glyphs.loss.detection import match
from glimt.train.models.glyphs.loss.tagging import decoder_losses, tagging_loss
from glimt.train.models.glyphs.network import GlyphNet
from glimt.train.models.glyphs.network.tagger import Glyphs
from glimt.train.models.glyphs.network.vision import Detections


def end_to_end_loss(
    net: GlyphNet,
    tokenizer: Tokenizer,
    pictures: Iterable[tuple[Tensor, Labels, Sequence[Question]]],
) -> tuple[Tensor, dict[str, Tensor]]:
    """Of synthetic pictures, each with its labels and its questions."""
    rows = []
    for image, labels, questions in pictures:
        glyphs, detected = _recognise(net, image)
        source = match(detected, to_device(image.device, labels.printed))
        tags, slots = tag_targets(labels, source.cpu(), glyphs.line[0], glyphs.measures[0])
        steps = decoder_targets(tokenizer, questions, slots, True)
        rows.append((Glyphs(*(each[0] for each in glyphs)), tags, steps))
    return tagging_loss(
        net, *(to_device(image.device, collate(column)) for column in zip(*rows, strict=True))
    )


def user_loss(
    net: GlyphNet, tokenizer: Tokenizer, image: Tensor, questions: Sequence[Question]
) -> Tensor:
    """Of a user's picture. Its glyphs have no labels, so the two CNNs learn nothing."""
    glyphs, _ = _recognise(net, image)
    tagged = net.tagger(glyphs)
    best = tagged.token[glyphs.real]
    printed = "".join(tokenizer.itos[token][0] for token in best.flatten().tolist())
    cells = [row.nonzero()[:, 0].tolist() for row in tagged.same_cell[0].unique(dim=0)]
    pointing = [aligned(question, printed, cells) for question in questions]
    steps = decoder_targets(tokenizer, pointing, [*range(1, len(printed) + 1), 0], False)
    losses, _ = decoder_losses(net, tagged, glyphs.real, to_device(image.device, collate([steps])))
    return torch.stack(list(losses.values())).sum()


@torch.no_grad()
def _recognise(net: GlyphNet, image: Tensor) -> tuple[Glyphs, Detections]:
    training = net.training
    result = net.eval().recognise(image[None])
    net.train(training)
    return result
