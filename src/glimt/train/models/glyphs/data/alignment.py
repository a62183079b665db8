"""Finds a user's answers among the glyphs of their picture, so that they can be pointed at."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from glimt.receipt.operations import ABSENT
from glimt.synth.receipt import Question

_BLOCK = re.compile("<(value|answer)>(.*?)</")
_LEAST_SIMILARITY = 70  # percent


def aligned(question: Question, printed: str, cells: Sequence[Sequence[int]]) -> Question:
    """The question with pointers into `printed`, which has a character for each glyph.

    `cells` lists the glyphs of each tagged cell. A character that is not found keeps -1, and the
    decoder learns to generate it.
    """
    pointers = [-1] * len(question.target)
    lists = question.family in ("item_math", "math")
    for block in _BLOCK.finditer(question.target):
        # An answer may be a part of the value before it, and is looked for there first.
        copied = [glyph for glyph in pointers if glyph >= 0]
        for piece in re.finditer("[^,;*=]+" if lists else ".+", block[2]):
            start = block.start(2) + piece.start()
            places = [start + index for index, each in enumerate(piece[0]) if each != " "]
            wanted = piece[0].replace(" ", "")
            if wanted and wanted != ABSENT:
                for index, glyph in _find(wanted, printed, copied, cells).items():
                    pointers[places[index]] = glyph
    return replace(question, pointers=pointers)


def _find(
    wanted: str, printed: str, first: Sequence[int], cells: Sequence[Sequence[int]]
) -> dict[int, int]:
    def text(glyphs: Sequence[int]) -> str:
        return "".join(printed[glyph] for glyph in glyphs)

    if (start := text(first).find(wanted)) >= 0:
        return dict(enumerate(first[start : start + len(wanted)]))
    for cell in cells:
        if text(cell) == wanted:
            return dict(enumerate(cell))
    # Separators that a value leaves out would make a number look less like itself.
    glyphs = [glyph for glyph, each in enumerate(printed) if each.isalnum() or each in wanted]
    window = fuzz.partial_ratio_alignment(wanted, text(glyphs), score_cutoff=_LEAST_SIMILARITY)
    if window is None:
        return {}
    glyphs = glyphs[window.dest_start : window.dest_end]
    return {
        same.a + offset: glyphs[same.b + offset]
        for same in Levenshtein.editops(wanted, text(glyphs)).as_matching_blocks()
        for offset in range(same.size)
    }
