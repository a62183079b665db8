"""The labels of each glyph of a synthetic receipt: its box, its token and its tags."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from glimt.receipt.operations import derive
from glimt.receipt.vqa.tokenizer import UNK
from glimt.synth.receipt.facts import Facts
from glimt.train.models.glyphs.network.tagger import FLAGS, MOST_ROWS, ROLES
from glimt.train.models.glyphs.network.vision import Detections

_SPELLED_OUT = [ROLES.index(role) for role in ("store", "addr", "name")]


class TrueGlyphs(NamedTuple):
    """The true glyphs of one picture. The first five are as in `Detections`."""

    x: Tensor
    y: Tensor
    height: Tensor
    unit: Tensor
    width: Tensor
    token: Tensor
    spaced: Tensor
    #: For sampling: higher for a glyph that is hard or often asked for.
    weight: Tensor


class Tags(NamedTuple):
    """What the tagger should say of each glyph."""

    role: Tensor
    #: The glyph's token in its field's value, where a decimal comma is a point.
    spelling: Tensor
    #: Its item's number among those in view, or 0.
    row: Tensor
    flags: Tensor


class Labels(NamedTuple):
    """One receipt's glyphs, less those that make up rules."""

    printed: TrueGlyphs
    tags: Tags
    #: For each row of `Receipt.glyphs`, its row here or -1; and a last -1, for "not copied".
    renumbered: NDArray[np.int64]


def labels_of(glyphs: NDArray[np.float32], facts: Facts, tokens: Mapping[str, int]) -> Labels:
    """`glyphs` and `facts` are a synthetic receipt's, and `tokens` maps characters to ids."""
    x, y, codes, drop, height, unit, width, spaced, ruling = glyphs.T
    characters = [chr(int(code)) for code in codes]
    token = np.array([tokens.get(character, UNK) for character in characters], np.int64)
    role, spelling, row = np.zeros_like(token), token.copy(), np.zeros_like(token)
    flags = np.zeros((len(token), len(FLAGS)), np.float32)

    rows = sorted({int(key.partition(".")[0]) for key, _ in facts.spans if "." in key})
    # A field's lines are labelled one by one, and then together if all are in view.
    for key, text in [*facts.spans, *facts.fields.items()]:
        number, _, name = key.rpartition(".")
        for index, (character, glyph) in enumerate(zip(*text, strict=True)):
            if glyph >= 0:
                role[glyph] = ROLES.index("amount" if number and name == "total" else name)
                spelling[glyph] = tokens.get(character, UNK)
                row[glyph] = min(rows.index(int(number)) + 1, MOST_ROWS) if number else 0
                flags[glyph, FLAGS.index("begins")] = index == 0
                flags[glyph, FLAGS.index("spaced")] = text.text[index - 1 : index] == " "
    for flag, copied in _parts(facts):
        flags[[glyph for glyph in copied if glyph >= 0], FLAGS.index(flag)] = 1

    difficulty = [3 if each >= "가" else 0.7 if each.isdigit() else 1 for each in characters]
    weight = np.array(difficulty, np.float32) * (1 + (role > 0) + 2 * np.isin(role, _SPELLED_OUT))
    kept = ruling == 0
    columns = (x, y + drop, height, unit, width, token, spaced, weight.astype(np.float32))
    return Labels(
        TrueGlyphs(*(torch.from_numpy(column[kept]) for column in columns)),
        Tags(*(torch.from_numpy(column[kept]) for column in (role, spelling, row, flags))),
        np.append(np.where(kept, kept.cumsum() - 1, -1), -1),
    )


def jittered(truth: TrueGlyphs) -> Detections:
    """The true glyphs, with about the detector's errors."""
    noise = torch.randn(5, len(truth.x), device=truth.x.device)
    x = truth.x + (0.2 + 0.025 * truth.width) * noise[0]
    y = truth.y + 0.03 * truth.height * noise[1]
    sizes = torch.stack([truth.height, truth.unit, truth.width]) * (0.05 * noise[2:]).exp()
    return Detections(x, y, sizes[0], sizes[1], sizes[2], torch.zeros_like(x))


def _parts(facts: Facts) -> list[tuple[str, list[int]]]:
    """The glyphs that bear each of the flags that depend on more than their own span."""
    parts = []
    if address := facts.fields.get("addr"):
        for op in ("street_no", "road_name"):
            places = derive(op, address.text)
            if places and not isinstance(places, str):
                parts.append((op, [address.glyphs[place] for place in places]))
    visible = [row.cells for row in facts.rows if row.cells]
    parts += [("price", cells["unit_price"].glyphs) for cells in visible if "unit_price" in cells]
    return parts
