"""What is true of each glyph of a synthetic receipt: its place, its token and its part."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from glimt.receipt.operations import derive
from glimt.receipt.vqa.tokenizer import UNK
from glimt.synth.receipt.facts import Facts
from glimt.train.models.glyphs.sight_loss import Printed
from glimt.train.models.glyphs.tags import FLAGS, MOST_ROWS, ROLES

_SPELLED_OUT = [ROLES.index(role) for role in ("store", "addr", "name")]


class Tags(NamedTuple):
    """What the tagger should say of each glyph."""

    role: Tensor
    #: The glyph's token in its field's value, where a decimal comma is a point.
    spelling: Tensor
    #: Its item's number among those in view, or 0.
    row: Tensor
    flags: Tensor


class Truth(NamedTuple):
    """One receipt's glyphs, less those that make up rules."""

    printed: Printed
    tags: Tags
    #: For each row of `Receipt.glyphs`, its row here or -1; and a last -1, for "not copied".
    renumbered: NDArray[np.int64]


def truth_of(glyphs: NDArray[np.float32], facts: Facts, tokens: Mapping[str, int]) -> Truth:
    """`glyphs` and `facts` are a synthetic receipt's, and `tokens` maps characters to ids."""
    x, y, codes, drop, height, unit, span, spaced, ruling = glyphs.T
    characters = [chr(int(code)) for code in codes]
    token = np.array([tokens.get(character, UNK) for character in characters], np.int64)
    role, spelling, row = np.zeros_like(token), token.copy(), np.zeros_like(token)
    flags = np.zeros((len(token), len(FLAGS)), np.float32)

    rows = sorted({int(key.partition(".")[0]) for key, _ in facts.marks if "." in key})
    # A field's lines are marked one by one, and then together if all are in view.
    for key, text in [*facts.marks, *facts.fields.items()]:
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

    hardness = [3 if each >= "가" else 0.7 if each.isdigit() else 1 for each in characters]
    worth = np.array(hardness, np.float32) * (1 + (role > 0) + 2 * np.isin(role, _SPELLED_OUT))
    kept = ruling == 0
    measures = (x, y + drop, height, unit, span, token, spaced, worth.astype(np.float32))
    return Truth(
        Printed(*(torch.from_numpy(column[kept]) for column in measures)),
        Tags(*(torch.from_numpy(column[kept]) for column in (role, spelling, row, flags))),
        np.append(np.where(kept, kept.cumsum() - 1, -1), -1),
    )


def _parts(facts: Facts) -> list[tuple[str, list[int]]]:
    """The glyphs that bear each of the flags that depend on more than their own mark."""
    parts = []
    if address := facts.fields.get("addr"):
        for op in ("street_no", "road_name"):
            places = derive(op, address.text)
            if places and not isinstance(places, str):
                parts.append((op, [address.glyphs[place] for place in places]))
    visible = [row.cells for row in facts.rows if row.cells]
    parts += [("price", cells["unit_price"].glyphs) for cells in visible if "unit_price" in cells]
    return parts
