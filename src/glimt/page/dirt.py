"""Tells a page's small marks from its specks, slivers and stray lines."""

from collections.abc import Sequence

import numpy as np

from glimt.layout.network import Kind
from glimt.layout.pieces import Piece, rows_of
from glimt.page.paper import Paper

_ROUNDS = 4  # flat strokes, as in 二三, are each kept for the sake of the one before


def without_dirt(pieces: Sequence[Piece], paper: Paper) -> list[Piece]:
    """Any small mark beside a letter is kept."""
    kept = {p for p in pieces if p.kinds[Kind.CLUTTER] < 0.5 and p.size > 0.25 * paper.em}
    letters = list(kept)
    for _ in range(_ROUNDS):
        boxes = np.array([(p.left, p.top, p.right, p.bottom) for p in letters]).reshape(-1, 4)
        marks = [p for p in pieces if p not in kept and _is_mark(p, boxes, paper)]
        kept.update(marks)
        letters = [piece for piece in marks if piece.size > 0.4 * paper.em]
    return [piece for piece in pieces if piece in kept]


def small_print(dirt: Sequence[Piece], em: float) -> list[list[Piece]]:
    """Blocks of letters that passed for specks beside much larger type, as on a slide."""
    marks = [piece for piece in dirt if piece.kinds[Kind.CLUTTER] < 0.5]

    rows = rows_of(marks, 0.5 * em)  # the dots of a table of contents are all alike
    return [
        row
        for row in rows
        if len({(p.right - p.left, p.bottom - p.top) for p in row if p.size > 4}) > 8
    ]


def _is_mark(piece: Piece, letters: np.ndarray, paper: Paper) -> bool:
    em, (rows, columns), (left, top, right, bottom) = paper.em, paper.layout.ink.shape, letters.T
    if piece.bottom - piece.top < 0.17 * em < piece.right - piece.left < 1.4 * em:
        is_level = (top < piece.top) & (piece.bottom < bottom + 0.15 * em)
        if (is_level & (left < piece.left) & (piece.left < right + 0.45 * em)).any():
            return True  # a dash or an underscore
    is_clutter = piece.kinds[Kind.CLUTTER] >= 0.5
    is_inside = piece.left and piece.top and piece.right < columns and piece.bottom < rows
    if piece.kinds[Kind.CLUTTER] >= 0.9 or (
        is_clutter and (piece.size > 1.2 * em or not is_inside)
    ):
        return False
    reach = (0.5 if is_clutter else 3 if piece.math > 0.5 else 1.5) * em  # as the dots of a matrix
    near = (left - reach < piece.right) & (piece.left < right + reach)
    return bool((near & (top - reach / 2 < piece.y) & (piece.y < bottom + reach / 2)).any())
