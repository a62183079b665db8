"""The targets of the tagger and the decoder, which train without pixels.

Detecting a picture's glyphs costs more than all the rest. So they are taken from the generator, and
given errors like the detector's.
"""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor

from glimt.receipt.operations import ABSENT, FAMILIES
from glimt.receipt.vqa.tokenizer import BOS, EOS, PAD, TAGS, Tokenizer
from glimt.synth.receipt import Question
from glimt.train.models.glyphs.data.labels import Labels, Tags, jittered
from glimt.train.models.glyphs.network.decoder import LAST_TAG
from glimt.train.models.glyphs.network.order import arrange

IGNORED = -1

_PIECE = re.compile(f"({'|'.join(TAGS)})")
_LOOK_AHEAD = 2
_NO_SLOT = -1  # of a glyph that was missed; the decoder is taught to go on without it
_MISSED, _SPURIOUS = 0.003, 0.003  # shares of the glyphs
#: The decoder can't add, and the reader recomputes what it would have to.
_ARITHMETIC_WEIGHT = 0.05


class TagTargets(NamedTuple):
    """A receipt's glyphs in reading order. A spurious one has the token <pad>."""

    real: Tensor
    line: Tensor
    measures: Tensor
    token: Tensor
    spaced: Tensor
    role: Tensor
    spelling: Tensor
    row: Tensor
    flags: Tensor


class DecoderTargets(NamedTuple):
    """A receipt's Q questions, and the T steps that answer them one after another."""

    questions: Tensor
    #: 1 on the tokens of a name or an amount that is looked up, or IGNORED where that is unknown.
    mentioned: Tensor
    families: Tensor
    #: For each step: its question, and the decoder's inputs.
    owner: Tensor
    previous: Tensor
    run: Tensor
    cursor: Tensor
    #: The right outputs, and their weight in the loss.
    choice: Tensor
    pointer: Tensor
    weight: Tensor


def simulated_targets(truth: Labels) -> tuple[TagTargets, list[int]]:
    """The glyphs as the detector might give them, and the slot of each row of `Receipt.glyphs`."""
    printed = truth.printed
    count = len(printed.x)
    kept = ((truth.tags.role > 0) | (torch.rand(count) > _MISSED)).nonzero()[:, 0]
    spurious = (torch.rand(count) < _SPURIOUS * 2 * torch.rand(1)).nonzero()[:, 0]
    source = torch.cat([kept, spurious])
    true = torch.arange(len(source)) < len(kept)

    detected = jittered(printed).take(source)
    across, down = torch.randn(2, len(source)) * ~true
    stray = torch.rand(len(source)) < 0.4  # the others lie between two true glyphs
    x = detected.x + detected.width * (0.5 * across.sign() + stray * 5 * across)
    y = detected.y + stray * detected.height * down
    order, line, measures = arrange(detected._replace(x=x, y=y))

    return tag_targets(truth, torch.where(true, source, -1)[order], line, measures)


def tag_targets(
    truth: Labels, source: Tensor, line: Tensor, measures: Tensor
) -> tuple[TagTargets, list[int]]:
    """For glyphs that match the true ones at `source` (-1 for none): their tags, and the slots."""
    printed, true = truth.printed, source >= 0
    slots = torch.full((len(printed.x) + 1,), _NO_SLOT)
    slots[source[true]], slots[-1] = true.nonzero()[:, 0] + 1, 0
    role, spelling, row, flags = Tags(*(column[source] for column in truth.tags))
    token = torch.where(true, printed.token[source], PAD)
    labels = role * true, spelling, row * true, flags * true[:, None]
    tags = TagTargets(torch.ones_like(true), line, measures, token, printed.spaced[source], *labels)
    return tags, slots[truth.renumbered].tolist()


def decoder_targets(
    tokenizer: Tokenizer, questions: Sequence[Question], slots: Sequence[int], synthetic: bool
) -> DecoderTargets:
    """`slots` gives the memory's slot for each of the questions' `pointers`, and 0 for -1."""
    asked = [tokenizer.encode_question(question.text) for question in questions]
    steps: list[tuple[float, ...]] = []
    for owner, question in enumerate(questions):
        actions = _actions(tokenizer, question, slots)
        previous, run, cursor = BOS, 0, 0
        for index, (token, slot, weight) in enumerate(actions):
            coming = [each for _, each, _ in actions[index : index + 1 + _LOOK_AHEAD] if each]
            choice = len(tokenizer) if slot else token
            steps.append((owner, previous, run, cursor, choice, next(iter(coming), 0), weight))
            previous, run, cursor = choice, (run + 1) * (choice > LAST_TAG), slot or cursor
    mentioned = [
        _mentioned(tokenizer, ids, question.mention) if synthetic else [IGNORED] * len(ids)
        for ids, question in zip(asked, questions, strict=True)
    ]
    return DecoderTargets(
        stacked([torch.tensor(ids) for ids in asked]),
        stacked([torch.tensor(row) for row in mentioned]),
        torch.tensor([FAMILIES.index(question.family) for question in questions]),
        *(torch.tensor(column) for column in zip(*steps, strict=True)),
    )


def stacked(parts: Sequence[Tensor]) -> Tensor:
    """One tensor, in which each part is padded with zeros to the greatest size on every axis."""
    sizes = [max(each) for each in zip(*(part.shape for part in parts), strict=True)]
    whole = parts[0].new_zeros(len(parts), *sizes)
    for row, part in zip(whole, parts, strict=True):
        row[tuple(slice(size) for size in part.shape)] = part
    return whole


def _actions(
    tokenizer: Tokenizer, question: Question, slots: Sequence[int]
) -> list[tuple[int, int, float]]:
    """For each token of the target, its id, the slot that it is copied from or 0, and a weight."""
    actions: list[tuple[int, int, float]] = []
    pieces = [piece for piece in _PIECE.split(question.target) if piece]
    starts = accumulate(map(len, pieces), initial=0)
    for before, piece, start in zip(["", *pieces], pieces, starts, strict=False):
        sources = [slots[glyph] for glyph in question.pointers[start : start + len(piece)]]
        if any(sources):
            for character, slot in zip(piece, sources, strict=True):
                ids = [PAD] if slot else tokenizer.encode(character)
                actions += [(token, slot, 1.0) for token in ids if slot != _NO_SLOT]
        elif before != "<value>" or piece in TAGS or question.answer != ABSENT:
            # What is not printed can't be copied, so the value of a missing item is left empty.
            sums = question.family in ("item_math", "math") and question.answer != ABSENT
            weight = _ARITHMETIC_WEIGHT if sums and before == "<answer>" else 1.0
            actions += [(token, 0, weight) for token in tokenizer.encode(piece)]
    return [*actions, (EOS, 0, 1.0)]


def _mentioned(tokenizer: Tokenizer, ids: list[int], mention: str) -> list[int]:
    text = tokenizer.decode(ids)
    whole = re.search(rf"(?<![0-9A-Za-z]){re.escape(mention)}(?![0-9A-Za-z])", text)
    if not mention or not whole:
        return [IGNORED if mention else 0] * len(ids)
    starts = accumulate((tokenizer.lengths[token] for token in ids), initial=0)
    return [
        int(whole.start() <= start < whole.end()) for start, _ in zip(starts, ids, strict=False)
    ]
