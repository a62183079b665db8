"""Teaches the tagger and the writer on what the finder and the namer really make of a picture."""

from collections.abc import Sequence

import torch
from torch import Tensor

from glimt.receipt.vqa.tokenizer import Tokenizer
from glimt.synth.receipt import Question
from glimt.train.models.glyphs.alignment import aligned
from glimt.train.models.glyphs.batches import on, together
from glimt.train.models.glyphs.lessons import Script, Sheet, labelled, script_of
from glimt.train.models.glyphs.network import GlyphNet
from glimt.train.models.glyphs.reading_loss import reading_loss, writing_loss
from glimt.train.models.glyphs.sight import Found
from glimt.train.models.glyphs.sight_loss import match
from glimt.train.models.glyphs.tagger import Seen
from glimt.train.models.glyphs.truth import Truth


def looked_at_loss(
    net: GlyphNet,
    tokenizer: Tokenizer,
    pictures: Sequence[tuple[Tensor, Truth, Sequence[Question]]],
) -> tuple[Tensor, dict[str, Tensor]]:
    """Of synthetic pictures, each with its truth and its questions."""
    seen, sheets, scripts = zip(*(lesson(net, tokenizer, *each) for each in pictures), strict=True)
    device = pictures[0][0].device
    return reading_loss(
        net, together(seen), on(device, together(sheets)), on(device, together(scripts))
    )


def lesson(
    net: GlyphNet, tokenizer: Tokenizer, image: Tensor, truth: Truth, questions: Sequence[Question]
) -> tuple[Seen, Sheet, Script]:
    seen, found = _look(net, image)
    source = match(found, on(image.device, truth.printed))
    sheet, slots = labelled(truth, source.cpu(), seen.line[0], seen.measures[0])
    return Seen(*(each[0] for each in seen)), sheet, script_of(tokenizer, questions, slots, True)


def own_loss(
    net: GlyphNet, tokenizer: Tokenizer, image: Tensor, questions: Sequence[Question]
) -> Tensor:
    """Of a user's picture. Nothing says where its glyphs lie, so it doesn't teach the sight."""
    seen, _ = _look(net, image)
    tagged = net.tagger(seen)
    best = tagged.token[seen.real]
    printed = "".join(tokenizer.itos[token][0] for token in best.flatten().tolist())
    cells = [row.nonzero()[:, 0].tolist() for row in tagged.together[0].unique(dim=0)]
    pointing = [aligned(question, printed, cells) for question in questions]
    script = script_of(tokenizer, pointing, [*range(1, len(printed) + 1), 0], False)
    losses, _ = writing_loss(net, tagged, seen.real, on(image.device, together([script])))
    return torch.stack(list(losses.values())).sum()


@torch.no_grad()
def _look(net: GlyphNet, image: Tensor) -> tuple[Seen, Found]:
    training = net.training
    looked = net.eval().see(image[None])
    net.train(training)
    return looked
